"""Annotation tools' exports. A reader gives a row per annotation, or None for a file that is not its own."""
