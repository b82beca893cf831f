"""The pipeline: what each table reads, and which function or SQL makes it."""
