"""From annotation files to one long table of votes. `reading.py` shows the stages in their order."""
