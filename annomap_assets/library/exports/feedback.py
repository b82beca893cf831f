"""A page for each annotator: their own votes that a person overruled, with the notes, and nobody else's name."""

import re
from itertools import count

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.library.exports.request import Export
from annomap_assets.project.atomic import write_text
from annomap_assets.project.pseudonyms import renamed
from annomap_assets.project.studies import Member
from annomap_assets.report.html import render


def feedback(export: Export) -> None:
    settings, name = export.project.settings, export.one_name()
    datasets = {each: settings.datasets[each] for each in settings.datasets_in(name)}
    if not all(export.question(each).knows_annotators for each in datasets):
        raise AnnomapError(f"The files of {name} give only counts, so nobody's own votes are known.")
    votes = pl.concat(
        export.frame("feedback", dataset=dataset).with_columns(
            question=pl.lit(own.title if isinstance(own, Member) else ""), dataset=pl.lit(dataset)
        )
        for dataset, own in datasets.items()
    )
    reviewers = {who for each in datasets for who in export.table("reviews", each)["annotator_id"]}
    excluded = {who for each in datasets for who in export.table("excluded_votes", each)["annotator_id"]}
    everyone = dict.fromkeys({*votes["annotator_id"], *excluded, *reviewers - {"reviewer"}}, "someone")
    taken: set[str] = set()
    for (who,), own in votes.sort("annotator_id", "item_id", "question").group_by(
        "annotator_id", maintain_order=True
    ):
        overruled = own.filter("is_overruled").to_dicts()
        for row in overruled:
            row["notes"] = [renamed(note, everyone | {who: who}) for note in row["notes"] or ()]
            question = export.question(row["dataset"])
            row |= {key: question.in_words(row[key], row["text"] or "") for key in ("vote", "label")}
        values = {"votes": own.height, "checked": own["is_checked"].sum(), "overruled": overruled}
        page = render("feedback.html", title=f"{name}: feedback for {who}", **values)
        write_text(export.path / f"{_free_name(who, taken)}.html", page)
    export.say(f"There is a page for each of {len(taken):,} annotators. Read the notes before you send them.")


def _free_name(annotator: str, taken: set[str]) -> str:
    """A file's name that no other annotator has, even where case does not count."""
    stem = re.sub(r"[^\w@-]+", "_", annotator).encode()[:100].decode(errors="ignore")
    name = next(each for at in count(1) if (each := stem + f"-{at}" * (at > 1)).casefold() not in taken)
    taken.add(name.casefold())
    return name
