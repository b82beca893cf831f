"""What `annomap add` understood, in words."""

import shlex
from collections.abc import Mapping, Sequence
from itertools import chain

import click
import polars as pl

from annomap_assets.cli.text import printable
from annomap_assets.ingest.cleaning.notes import WARNINGS
from annomap_assets.ingest.messages import quote, quote_all
from annomap_assets.ingest.reading import IngestedDataset
from annomap_assets.project.studies import Member
from annomap_assets.questions import question_of
from annomap_assets.report.wording import counted
from annomap_assets.store.tables import votes


def _say(heading: str, text: str) -> None:
    click.echo(printable(f"  {heading:<12}{text}"))


def counts_of(dataset: IngestedDataset) -> str:
    annotations = dataset.tables[votes.ANNOTATIONS]
    counts = {
        "item": dataset.tables[votes.ITEMS].height,
        "annotator": annotations["annotator_id"].n_unique(),
        "vote": annotations.height,
    }
    if not question_of(dataset.roles.settings).knows_annotators:
        del counts["annotator"]
    return ", ".join(counted(count, noun) for noun, count in counts.items())


def print_reading(
    name: str, datasets: Mapping[str, IngestedDataset], warnings: Sequence[str], *, is_replaced: bool
) -> None:
    first = next(iter(datasets.values()))
    is_study = isinstance(first.roles.settings, Member)
    size = f"a study of {counted(len(datasets), 'dataset')}" if is_study else counts_of(first)
    click.echo(f"{'Replaced ' if is_replaced else ''}{name}: {size}")
    sheet = first.roles.votes.sheet
    tool = f"{sheet.export.tool} export, " if sheet.export else ""
    _say("format", f"{tool}{sheet.format}, {sheet.shape or first.roles.layout.shape}")
    kinds = sheet.export.kinds if sheet.export else {}
    if len(kinds) > 1 and (not is_study or "regions" in kinds.values()):
        _say("questions", ", ".join(f"{quote(question)} ({kind})" for question, kind in kinds.items()))
    _print_columns(first)
    rounds = first.tables[votes.VOTE_ROUNDS].unique("position").sort("position")["round"]
    if len(rounds) > 1:
        _say("rounds", f"{quote_all(rounds, 12)}, taken to be in this order")
    notes: dict[str, list[str]] = {}
    for own_name, dataset in datasets.items():
        if is_study:
            click.echo(printable(f"{own_name} ({dataset.roles.settings.kind}): {counts_of(dataset)}"))
        _print_labels(dataset)
        for kind, count, detail in dataset.tables[votes.INGEST_NOTES].rows():
            note = f"{'Warning' if kind in WARNINGS else 'Note'}: {count:,} {kind}. {detail}"
            notes.setdefault(note, []).append(own_name)
    for note in sorted(notes, key=lambda note: note.startswith("Warning")):
        where = f" (in {quote_all(notes[note], 3)})" if len(notes[note]) < len(datasets) else ""
        click.echo(printable(note + where))
    for warning in warnings:
        click.echo(printable(f"Warning: {warning}"))
    click.echo(f"Saved in annomap.toml. Next: annomap run --dataset {shlex.quote(name)}")


def _print_labels(dataset: IngestedDataset) -> None:
    settings, tables = dataset.roles.settings, dataset.tables
    question, annotations = question_of(settings), tables[votes.ANNOTATIONS]
    is_reshaped = dataset.roles.layout.shape == "one file per annotator" or dataset.roles.votes.sheet.shape
    if is_reshaped and question.knows_annotators and not isinstance(settings, Member):
        _say("annotators", quote_all(annotations["annotator_id"].unique().sort(), 12))
    if settings.asked_if:
        _say("asked if", " or ".join(map(quote, settings.asked_if)))
    for heading, text in question.described(tables):
        _say(heading, text)
    for labeller, count in tables[votes.MACHINE_LABELS]["labeller"].value_counts().sort("labeller").rows():
        _say("machine", f"{quote(labeller)}, {counted(count, 'label')}")
    reviewed = tables[votes.REVIEWS].with_columns(kind=pl.lit("trusted"))
    given = tables[votes.REFERENCE_LABELS].join(reviewed, on=["item_id", "kind"], how="anti")
    for kind, count in given["kind"].value_counts().sort("kind").rows():
        _say(kind, counted(count, "label"))


def _print_columns(dataset: IngestedDataset) -> None:
    used, sheet = dataset.roles.used, dataset.roles.votes.sheet
    otherwise = {
        "item": "the text" if used["text"] else "the row number",
        "text": "none found"
        if used["embeddings"]
        else "none found, so no model is trained (name one with --text)",
    }
    settings = dataset.roles.settings
    shown = used | {"label": settings.count or settings.tag or used["label"]}
    if not question_of(settings).knows_annotators:
        del shown["annotator"]
    if isinstance(settings, Member) and settings.question and not settings.question_column:
        del shown["label"]
    for role, columns in shown.items():
        if columns or role in otherwise:
            _say(role, quote_all(columns, 12) or otherwise[role])
    taken = {*map(sheet.find, settings.other_columns), *chain(*used.values(), shown.get("label", []))}
    offered = [*sheet.export.questions, *sheet.export.fields] if sheet.export else sheet.columns
    if unused := [column for column in offered if column not in taken]:
        _say("not used", quote_all(unused, 12))


def print_log(name: str, dataset: str, log: pl.DataFrame, remarks: Sequence[str]) -> None:
    rows = log.select("item_id", "annotator_id").n_unique()
    noun = "vote" if log["annotator_id"].count() else "item"
    click.echo(f"{name}: {counted(log['epoch'].n_unique(), 'epoch')} on {counted(rows, noun)} of {dataset}")
    for remark in remarks:
        click.echo(printable(f"Warning: {remark}"))
    click.echo(
        f"Saved in annomap.toml. Next: annomap run --dataset {shlex.quote(dataset)} --model {shlex.quote(name)}"
    )
