"""A live Label Studio project as a source of votes, and as a place to send work."""
