"""Annotators: their pseudonyms and their demographics."""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.notes import Notes
from annomap_assets.ingest.cleaning.votes import SheetVotes
from annomap_assets.ingest.detection.roles import Roles
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.paths import TABLES
from annomap_assets.ingest.spelling import clean, whole_ids
from annomap_assets.project.pseudonyms import pseudonym, renamed

MOST_WORDS_IN_ID = 5


@dataclass(frozen=True)
class Pseudonyms:
    """How annotator ids are stored: as they are, or as pseudonyms under the project's secret."""

    secret: Callable[[], bytes] | None = None

    def __call__(self, ids: pl.Series) -> pl.Series:
        if self.secret is None:
            return ids
        key = self.secret()
        distinct = ids.drop_nulls().unique().to_list()
        return ids.replace(distinct, [pseudonym(key, each) for each in distinct])

    def within(self, remarks: pl.Series, stored: Container[str]) -> pl.Series:
        """A reviewer may write about an annotator by name. `stored` are the pseudonyms that are in use."""
        if self.secret is None:
            return remarks
        key, distinct = self.secret(), remarks.drop_nulls().unique().to_list()
        phrases = {phrase for remark in distinct for phrase in _possible_ids(remark)}
        names = {phrase: name for phrase in sorted(phrases) if (name := pseudonym(key, phrase)) in stored}
        return remarks.replace(distinct, [renamed(remark, names) for remark in distinct])


def _possible_ids(remark: str) -> set[str]:
    """Each short run of words, in the usual cases."""
    words = list(re.finditer(r"\w+", remark))
    runs = (
        remark[first.start() : last.end()]
        for at, first in enumerate(words)
        for last in words[at : at + MOST_WORDS_IN_ID]
    )
    return {spelled for run in runs for spelled in (run, run.lower(), run.title(), run.upper())}


def without_names(message: str, files: Sequence[Path]) -> str:
    """An error message without what may name an annotator: files, folders, columns and quoted values."""
    message = re.sub(r'"[^\n]*"', '"…"', message)
    message = re.sub(r"(There is no table at|For this file alone,|or --sheet) .*", r"\1 …", message)
    for number, path in sorted(enumerate(files, 1), key=lambda pair: -len(pair[1].name)):
        # A message may give any ending of the path, and a member of an archive after it.
        endings = "|".join(re.escape(Path(*path.parts[at:]).as_posix()) for at in range(len(path.parts)))
        message = re.sub(rf"(?:{endings})(?:/[^\n]*?\.\w+\b)?", f"file {number}", message)
    if any(path.suffix.lower() == ".zip" for path in files):
        message = re.sub(rf"[^\n,:]*\w({'|'.join(map(re.escape, TABLES))})\b", "a packed file", message)
    return message


def note_similar_ids(ids: pl.Series, pseudonyms: Pseudonyms, notes: Notes) -> None:
    """Ids keep their case, but `Ann` and `ann.` are more often one person than two."""
    plain = ids.str.normalize("NFKC").str.to_lowercase().str.strip_chars(" .,")
    similar = ids.filter(plain.is_duplicated())
    notes.add("similar_annotators", len(similar), map(quote, pseudonyms(similar)))


def attribute_frame(roles: Roles, voters: pl.Series, pseudonyms: Pseudonyms, notes: Notes) -> pl.DataFrame:
    """Each voter's commonest value of each attribute."""
    frames = [pl.DataFrame(schema={"annotator_id": str, "value": str, "len": pl.UInt32, "attribute": str})]
    for column in (*roles.attributes, *roles.conditions):
        pairs = (
            pl.DataFrame({"annotator_id": column.table.ids, "value": column.cells}).group_by(pl.all()).len()
        )
        value = clean(pairs["value"]).str.replace(r"^(\d+)\.0$", "${1}")
        pairs = pairs.with_columns(
            pseudonyms(whole_ids(clean(pairs["annotator_id"]))), value, attribute=pl.lit(column.name)
        )
        pairs = pairs.filter(pl.col("annotator_id").is_in(voters.implode()))
        if pairs.is_empty():
            raise AnnomapError(
                f"{column.table.sheet.name}: no id in its column {quote(column.table.ids.name)} is an annotator of the "
                "votes.\nCheck that it belongs to this dataset, and that ids are spelled alike."
            )
        frames.append(pairs.drop_nulls())
    key = ["annotator_id", "attribute"]
    counted = pl.concat(frames).group_by(*key, "value").agg(pl.col("len").sum())
    ranked = counted.sort(*key, "len", "value", descending=[False, False, True, False])
    changed = ranked.filter(ranked.select(key).is_duplicated()).unique(key)
    is_condition = pl.col("attribute").is_in([column.name for column in roles.conditions])
    for who, name in changed.filter(is_condition).sort(key).head(1).select(key).rows():
        raise AnnomapError(
            f"The annotator {quote(who)} has several values of {quote(name)}, but a condition needs one for each "
            "annotator.\nCorrect the file or, if people changed from one to another, give it as --round."
        )
    notes.add("changed_attribute", changed.height, map(quote, changed["attribute"].unique()))
    commonest = ranked.unique(key, keep="first", maintain_order=True)
    return commonest.drop("len").with_columns(is_condition=is_condition)


def without_excluded(
    votes: SheetVotes, excluded: Sequence[str], pseudonyms: Pseudonyms, notes: Notes
) -> tuple[SheetVotes, SheetVotes]:
    """The votes that count, and those that do not. In an anonymized dataset, an id or its pseudonym will do."""
    known, given = votes.annotator.names, pl.Series(excluded, dtype=pl.String)
    named = given.zip_with(given.is_in(known.implode()), pseudonyms(given))
    is_excluded = votes.annotator.is_in(named.to_list())
    unknown = named.filter(~named.is_in(known.implode()))
    notes.add("unknown_excluded", len(unknown), map(quote, unknown))
    notes.add("excluded", int(is_excluded.sum()))
    if is_excluded.all():
        raise AnnomapError(
            f"Every annotator of {votes.sheet.name} is excluded.\nTake one back with --include."
        )
    return votes.take(~is_excluded), votes.take(is_excluded)
