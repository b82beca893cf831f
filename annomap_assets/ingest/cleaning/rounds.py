"""The round of each vote: from a column, else from the times, else from the files."""

import re
from pathlib import PurePath

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.timestamps import moments
from annomap_assets.ingest.cleaning.votes import SheetVotes
from annomap_assets.ingest.detection.roles import Roles
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.paths import natural_key
from annomap_assets.ingest.sheet import SOURCE
from annomap_assets.ingest.spelling import clean, label_key
from annomap_assets.store.frames import frame_of
from annomap_assets.store.tables.votes import VOTE_ROUNDS

MOST_ROUNDS, MOST_PERIODS = 200, 30
_PERIODS = (("1w", "week of %F"), ("1d", "%F"), ("1mo", "%Y-%m"), ("1y", "%Y"))
_SPLIT = r"(?i)(^|[\W_])(train|dev|val|validation|test)($|[\W_])"


def round_frame(votes: SheetVotes, roles: Roles, times: pl.Series | None) -> pl.DataFrame:
    """`times` has one for each row of the sheet."""
    times = None if times is None else times.gather(votes.row)
    names: pl.Series | None
    if column := roles.settings.round:
        names = _named(votes, votes.sheet.column(column, "--round"))
    elif times is None or (names := _periods(times)) is None:
        names = _files(votes, roles)
    if names is None:
        return frame_of(VOTE_ROUNDS)
    rows = votes.frame().select("item_id", "annotator_id", round=names, time=times).drop_nulls("round")
    starts = dict(rows.group_by("round").agg(pl.col("time").cast(pl.Int64).median()).rows())
    order = sorted(starts, key=_natural)
    if None in starts.values():
        as_written = names.gather(votes.row.argsort()).drop_nulls().unique(maintain_order=True)
        starts = _starts(as_written.to_list(), is_column=bool(column))
    order.sort(key=lambda name: starts.get(name, 0))
    return rows.drop("time").with_columns(position=pl.col("round").cast(pl.Enum(order)).to_physical())


def _starts(names: list[str], is_column: bool) -> dict[str, int]:
    """What orders rounds that have no times: dates in their names, or for mere words their order in the table."""
    words = [re.split(r"[ _]+", name) for name in names]
    shared = set.intersection(*map(set, words)) if words else set()
    for cells in (names, [" ".join(word for word in each if word not in shared) for each in words]):
        if any(re.fullmatch(r"[\d.]{1,5}", cell) for cell in cells):
            break  # Numbers and versions: 1.10 is after 1.9.
        dates = moments(pl.Series(cells, dtype=pl.String))
        if dates is not None and not dates.has_nulls():
            return dict(zip(names, dates.cast(pl.Int64), strict=True))
    if is_column and not all(re.search(r"\d", name) for name in names):
        return {name: at for at, name in enumerate(names)}
    return {}


def _natural(name: str) -> str:
    """With `batch 2` before `batch 10`."""
    return natural_key(name.casefold())


def _named(votes: SheetVotes, column: str) -> pl.Series:
    cells = clean(votes.sheet.rows[column].gather(votes.row))
    spellings = cells.drop_nulls().unique().sort()
    if len(spellings) > MOST_ROUNDS:
        raise AnnomapError(
            f"{votes.sheet.name}: {quote(column)} has {len(spellings):,} values, and there can be at most "
            f"{MOST_ROUNDS} rounds.\nName a column of batches with --round, or give a column of times as --time."
        )
    usual = {label_key(cell): cell for cell in spellings.reverse()}
    return cells.replace({cell: usual[label_key(cell)] for cell in spellings})


def _periods(times: pl.Series) -> pl.Series | None:
    """Weeks if there are several but not too many, else days, months or years."""
    for every, spelling in _PERIODS:
        if 1 < (starts := times.dt.truncate(every)).drop_nulls().n_unique() <= MOST_PERIODS:
            return starts.dt.strftime(spelling)
    return None


def _files(votes: SheetVotes, roles: Roles) -> pl.Series | None:
    """Not where each is an annotator's or a split of one corpus, nor where a name could give someone away."""
    sources = votes.sheet.rows[SOURCE].gather(votes.row)
    paths = sources.unique().sort(descending=False).to_list()
    if not 1 < len(paths) <= MOST_ROUNDS or SOURCE in roles.layout.annotators:
        return None
    names = pl.Series([PurePath(path).name for path in paths])
    people = pl.DataFrame({"file": sources, "who": votes.annotator.codes}).group_by("file").n_unique()["who"]
    if names.is_duplicated().any() or names.str.contains(_SPLIT).any() or (people < 2).any():
        return None
    if roles.settings.anonymize:
        order = sorted(paths, key=_natural)
        names = pl.Series([f"file {order.index(path) + 1}" for path in paths])
    return sources.replace(paths, names)
