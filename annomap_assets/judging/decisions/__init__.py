"""What a team decides about machine labellers: which to use, for which items, and what their labels show."""
