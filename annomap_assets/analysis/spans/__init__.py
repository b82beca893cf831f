"""Marked stretches of text: agreement on them, the right ones, and who marks how."""
