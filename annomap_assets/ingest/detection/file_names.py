"""Annotators who are named by their files or folders."""

import re
from pathlib import PurePosixPath

import polars as pl

from annomap_assets.ingest.sheet import SOURCE, Sheet

_BATCH = r"((batch|part|round|set|wave|day|week|chunk|pilot)[-_ ]?\d+|20\d\d-?[01]\d-?[0-3]\d)"
# The last is what Label Studio calls an export.
_NOBODY = rf"(?i){_BATCH}|train|dev|test|project-\d+-at-.*"
_WORD = r"[^\W_]+"
_FIRST_AND_LAST_WORDS = (
    rf"({_WORD})[\W_].*",
    rf"(.*[^\W_])[\W_]+{_WORD}\W*",
    rf".*[\W_]({_WORD})\W*",
    rf"{_WORD}[\W_]+(.*)",
    r"(.*\D)\d+",
)


def shared_names(items: pl.Series, files: pl.Series) -> dict[str, str] | None:
    """The name that each file shares with others, if those have no item in common, as maria_1 and maria_2."""
    votes, names = pl.DataFrame({"item": items, "file": files}).unique(), files.unique()
    for pattern in _FIRST_AND_LAST_WORDS:
        naming = {name: match[1] if (match := re.fullmatch(pattern, name)) else name for name in names}
        people = set(naming.values())
        if (
            1 < len(people) < len(names)
            and not any(name.isdecimal() or re.fullmatch(_NOBODY, name) for name in people)
            and votes.with_columns(pl.col("file").replace_strict(naming)).n_unique() == votes.height
        ):
            return naming
    return None


def annotators_of_files(sheet: Sheet, items: pl.Series, level: str | None) -> pl.Series:
    """Each row's annotator. Unless `level` says `file` or `folder`, the naming with the fewest repeated votes.

    `ann/batch1.csv` and `batch1/ann.csv` are both ann's, since only so does each annotator label an item once.
    """
    paths = {source: PurePosixPath(source).parts for source in sheet.rows[SOURCE].unique()}
    stems = {source: parts[-1] for source, parts in paths.items()}
    unbatched = {
        s: re.sub(rf"(?i)(^|[-_ ]){_BATCH}($|(?=[-_ .]))", "", stem).strip("-_ .") or stem
        for s, stem in stems.items()
    }
    folders = [{source: parts[-depth:][0] for source, parts in paths.items()} for depth in (2, 3, 4)]
    namings = {"file": [stems, unbatched], "folder": folders}.get(level or "", [stems, unbatched, *folders])
    namings = [each for each in namings if len(set(each.values())) > 1] or namings[:1]
    if any(naming != namings[0] for naming in namings):
        votes = pl.DataFrame({"item": items, "source": sheet.rows[SOURCE]}).unique()

        def cost(naming: dict[str, str]) -> tuple[bool, int, bool, int]:
            people = set(naming.values())
            are_batches = all(re.fullmatch(_NOBODY, name) for name in people)
            repeats = votes.height - votes.with_columns(pl.col("source").replace_strict(naming)).n_unique()
            # A folder that the names of its files do not mention may be a team's.
            is_other = any(name not in stems[source] for source, name in naming.items())
            return are_batches, repeats, is_other, len(people)

        namings.sort(key=cost)
    people = sheet.rows[SOURCE].replace_strict(namings[0], return_dtype=pl.String)
    return people.replace(shared_names(items, people) or {}) if level == "shared-name" else people
