"""The next tasks as a sheet that, once filled in, is one more of the dataset's own files."""

import polars as pl

from annomap_assets.ingest.blinding import code_of
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.settings import Settings
from annomap_assets.project.studies import Member

# Not the dataset's own column of texts: a copy that a spreadsheet has touched would contradict the original.
SHOWN = "text to read"


def can_be_read_back(settings: Settings, dataset: str) -> bool:
    """Only files with a row for each vote can take more rows. To a question of tags, every blank would be a vote."""
    own = settings.datasets[dataset]
    study = settings.members_of(own.study).values() if isinstance(own, Member) else ()
    has_tags = any(each.present for each in (own, *(() if own.question_column else study)))
    is_a_row_a_vote = len(own.annotator) == len(own.label) == 1 and not (own.rows or own.no_header)
    return is_a_row_a_vote and not has_tags and bool(own.item or len(own.text) == 1)


def own_sheet(tasks: pl.DataFrame, own: DatasetSettings, pairs: pl.DataFrame) -> pl.DataFrame:
    """Under the dataset's column names, with whatever a row needs in order to be read. The first column is the id."""
    blank = pl.lit(None, pl.String)
    columns = {own.item or own.text[0]: pl.col("given_id" if own.pair else "item_id")}
    if own.item and tasks["text"].count():
        columns[SHOWN] = pl.col("text")
    if own.pair:
        tasks = tasks.join(pairs, on="item_id", maintain_order="left")
        for name, side in zip(own.pair, ("left_system", "right_system"), strict=True):
            columns[name] = pl.lit(
                pl.Series([code_of(*row) for row in tasks["given_id", side].rows()], dtype=pl.String)
            )
    if isinstance(own, Member) and own.question_column:
        columns[own.question_column] = pl.lit(own.question)
    columns |= {own.annotator[0]: pl.col("annotator"), own.label[0]: blank}
    if own.round:
        columns.setdefault(own.round, blank)
    for condition in own.where:
        name, _, value = condition.partition("=")
        columns.setdefault(name, pl.lit(value))
    return tasks.select(each.alias(name) for name, each in columns.items())
