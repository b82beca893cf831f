"""How far annotators agree: over a dataset, by group and from one refresh to the next."""
