"""Options without which a reading works, but takes a slider for classes, or a language model for a person."""

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.cleaning.kinds import SHORT_SCALE
from annomap_assets.ingest.cleaning.tags import names_with_commas, split_tags
from annomap_assets.ingest.detection.pairs import pair_options
from annomap_assets.ingest.reading import IngestedDataset
from annomap_assets.ingest.spelling import label_key, number
from annomap_assets.ingest.unclear import Change
from annomap_assets.project.studies import Member
from annomap_assets.store.tables.votes import ANNOTATIONS


def kind_of_answer(dataset: IngestedDataset) -> Change:
    roles, votes = dataset.roles, dataset.tables[ANNOTATIONS]
    if roles.settings.kind != "choice" or roles.settings.cut or isinstance(roles.settings, Member):
        return {}
    if len(roles.layout.labels) == 1 and (pair := pair_options(roles.votes.sheet, roles.layout.labels[0])):
        return pair
    counts = dict(votes["label"].value_counts().rows())
    if None not in map(number, counts):
        return {"interval": True} if len(counts) > SHORT_SCALE and _are_amounts(votes) else {}
    whole = names_with_commas(counts)
    tags = {label_key(tag) for cell in counts for tag in split_tags(cell, whole)}
    # Sets are many for the few tags that they are made of. Remarks have more pieces than there are remarks.
    return {"tags": True} if 1 < len(tags) < len(counts) else {}


def _are_amounts(votes: pl.DataFrame) -> bool:
    """Where the votes on an item differ, amounts lie near each other, unlike the numbers of a codebook."""
    values = votes.select("item_id", value=pl.col("label").cast(pl.Float64, strict=False).rank()).unique()
    within = values.group_by("item_id").agg(pl.col("value").var()).select(pl.col("value").mean()).item()
    return within is None or bool(within < 0.85 * values.select(pl.col("value").var()).item())


def machines_apart(dataset: IngestedDataset) -> Change:
    """Annotators who are named as language models are, among others who are not."""
    roles = dataset.roles
    layout, rows = roles.layout, roles.votes.sheet.rows
    everyone = {who for column in layout.annotators for who in rows[column].drop_nulls().unique()}
    counted = {who.strip() for who in everyone or layout.labels} - {
        *roles.settings.machine,
        *roles.settings.exclude,
    }
    machines = sorted(filter(names.is_machine, counted))
    if machines:  # Beside another model, Claude is seldom a person.
        machines += sorted(who for who in counted - {*machines} if "claude" in who.lower() and "@" not in who)
    if not machines or len(machines) == len(counted):
        return {}
    change: Change = {"machine": machines}
    if not layout.annotators and not roles.settings.rows:
        change["label"] = [column for column in layout.labels if column not in machines]
    return change
