"""Options without which a reading works, but takes a slider for classes, or a language model for a person."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.cleaning.cells import SHORT_SCALE
from annomap_assets.ingest.cleaning.tags import names_with_commas, split_tags
from annomap_assets.ingest.detection.layout import is_derived
from annomap_assets.ingest.detection.pairs import pair_options
from annomap_assets.ingest.detection.roles import Roles
from annomap_assets.ingest.messages import Change
from annomap_assets.ingest.reading import IngestedDataset
from annomap_assets.ingest.spelling import label_key, number
from annomap_assets.project.datasets import SCALE_SETTINGS
from annomap_assets.project.studies import Member
from annomap_assets.store.tables.votes import ANNOTATIONS, MACHINE_LABELS

# A plain "model" more often says which system wrote the text.
_SYSTEM = re.compile(r"model(.|id|name|version)?")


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
    counted = {who.strip() for who in everyone or layout.labels}
    counted -= {*roles.settings.machine, *roles.settings.exclude}
    machines = sorted(filter(names.is_machine, counted))
    if machines:  # Beside another model, Claude is seldom a person.
        machines += sorted(who for who in counted - {*machines} if "claude" in who.lower() and "@" not in who)
    if not machines or len(machines) == len(counted):
        return {}
    change: Change = {"machine": machines}
    if not layout.annotators and not roles.settings.rows:
        change["label"] = [column for column in layout.labels if column not in machines]
    return change


def ordered_scale(roles: Roles) -> list[str]:
    """The order that the label columns' own type declares, unless the settings say what kind of answer it is."""
    settings = roles.settings
    orders = [roles.votes.sheet.orders.get(column) for column in roles.layout.labels]
    if settings.model_fields_set & set(SCALE_SETTINGS) or any(order != orders[0] for order in orders):
        return []
    mapped = {label_key(old): new for old, new in settings.label_map.items()}
    return list(dict.fromkeys(filter(None, (mapped.get(label_key(each), each) for each in orders[0] or ()))))


def told_by_the_files(roles: Roles) -> Iterator[Change]:
    """Settings that need no option: the order of an ordered column, and unused columns that are a model's."""
    sheet, settings = roles.votes.sheet, roles.settings
    if order := ordered_scale(roles):
        yield {"order": order}
    if sheet.export or settings.machine or settings.interval or settings.cut:
        return  # Any column of numbers would pass for a slider's.
    taken = {*map(sheet.find, settings.other_columns), *chain(*roles.used.values())}
    unused = [c for c in sheet.columns if c not in taken and not _SYSTEM.fullmatch(names.name_key(c))]
    if machines := [column for column in unused if names.is_machine(column) and not is_derived(column)]:
        yield {"machine": machines}


def are_labellers(machines: Sequence[str], dataset: IngestedDataset) -> bool:
    """Whether most of what each of these wrote is a class, unlike the names of models or their scores."""
    found = dataset.tables[MACHINE_LABELS]
    shares = dict(found.group_by("labeller").agg(pl.col("label").is_not_null().mean()).rows())
    return all(shares.get(name, 0) > 0.5 for name in machines)
