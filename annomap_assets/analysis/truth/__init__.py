"""The right answer to each item, and how annotators miss it."""
