"""Training logs that were made elsewhere."""
