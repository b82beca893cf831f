"""Which column is what. Nothing here opens a file or changes a value."""
