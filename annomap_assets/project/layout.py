"""The names of what a project folder holds. Cheap to import, for commands that must start at once."""

from pathlib import Path

SETTINGS_FILE = "annomap.toml"
DATABASE = "annomap.duckdb"
REPORTS = "reports"
AUDITS = "audits"
DECISIONS = "reviews/*.decisions.jsonl"  # The review page's, with a dataset's name for the star.
HIDDEN = ".annomap"
SCRATCH = "scratch"  # In HIDDEN. It marks a project that does not outlive its process.


def is_scratch(folder: Path) -> bool:
    return (folder / HIDDEN / SCRATCH).exists()
