"""From annotation files to one long table of votes. `questions/reading.py` shows the stages in their order."""
