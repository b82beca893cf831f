"""Judging labellers against imperfect gold labels, and the simulation that shows why."""
