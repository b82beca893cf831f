"""The review page: its routes, its state and its script."""
