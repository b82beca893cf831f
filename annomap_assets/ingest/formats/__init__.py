"""Bytes to a sheet, or to JSON records. Nothing here knows what a vote is."""
