"""The largest input that is read. docs/your-data.md states the same figures."""

from annomap_assets.errors import AnnomapError

GIGABYTE = 10**9
TABLE_BYTES = 8 * GIGABYTE
DOCUMENT_BYTES = 1 * GIGABYTE  # Excel, and JSON that is not a record per line: both are parsed whole
UNPACKED_BYTES = 1 * GIGABYTE  # a gzip or zip file: low enough to find out in a few seconds
TEXT_CHARACTERS = 1_000_000
LABEL_CHARACTERS = 500
CLASSES = 2_000
COLUMNS = 20_000
QUESTIONS = 200  # of a study, and tags of a question
COUNTED_VOTES = 20_000_000
NESTING = 32


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise AnnomapError(
            f"{name} holds {size / GIGABYTE:.1f} GB, and the limit for its format is "
            f"{limit / GIGABYTE:g} GB.\nSplit it into several files, or drop the columns that are not needed."
        )


def check_columns(place: str, count: int) -> None:
    if count > COLUMNS:
        raise AnnomapError(
            f"{place}: {count:,} columns are over the limit of {COLUMNS:,}.\nSave the votes with one row each."
        )
