"""Interval questions: scores, and how raters use the scale."""
