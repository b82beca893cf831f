"""Answers that are spans: from each tool's offsets to those of the stored text."""
