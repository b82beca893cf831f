"""The rows of a review sheet. A study's has a row per item, and a column to fill in for each question."""

from collections import defaultdict
from collections.abc import Mapping

import polars as pl

from annomap_assets.library.exports.request import DEFAULT_TOP, Export
from annomap_assets.store.sql import batches_of, sql_text


def review_rows(export: Export) -> pl.DataFrame:
    top = export.top or DEFAULT_TOP
    if not (members := export.members()):
        return queue_rows(export, export.one_dataset(), top)
    for name in members:
        export.require("review_queue", name)
    ranked = export.database.sql(sql_text("studies/review_items"), params={"datasets": list(members)})
    titles = {name: member.title for name, member in members.items()}
    items = pl.concat(batches_of(ranked)).head(top)
    sheet = items.select(
        "rank",
        "item_id",
        "text",
        check=pl.col("doubtful").list.eval(pl.element().replace(titles)).list.join("; "),
        **dict.fromkeys(("reviewer", "cause", "note"), pl.lit(None, pl.String)),
    )
    questions: dict[str, dict[str, pl.DataFrame]] = defaultdict(dict)
    for name, member in members.items():
        chosen = {"top": top, "verdict": None, "items": items["item_id"].to_list()}
        questions[member.question_name][name] = export.frame("review_sheet", dataset=name, **chosen)
    for parts in questions.values():
        member = members[next(iter(parts))]
        answers = next(iter(parts.values()))
        if member.tags or member.tag:
            answers = _tag_sets({str(members[name].present): part for name, part in parts.items()})
        columns = {
            member.review_column: pl.lit(None, pl.String),
            f"label: {member.question or 'tags'}": pl.col("label"),
            f"votes: {member.question or 'tags'}": pl.col("votes"),
        }
        sheet = sheet.join(
            answers.select("item_id", **columns), on="item_id", how="left", maintain_order="left"
        )
    return sheet


def queue_rows(export: Export, dataset: str, top: int | None, verdict: str | None = None) -> pl.DataFrame:
    export.require("review_queue", dataset)
    return export.frame("review_sheet", dataset=dataset, top=top, verdict=verdict, items=None)


def _tag_sets(tags: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """The tags' rows as one for each item."""
    rows = pl.concat(part.with_columns(tag=pl.lit(tag)) for tag, part in tags.items())
    given = pl.col("votes").str.extract(r"present: (\d+)")
    return rows.group_by("item_id").agg(
        label=pl.col("tag").filter(pl.col("label") == "present").str.join("; ").replace("", "none"),
        votes=pl.format("{}: {}", "tag", given).drop_nulls().str.join("; "),
    )
