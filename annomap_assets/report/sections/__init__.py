"""The blocks of a dataset's page, each from its stored tables. A section without any is left out."""
