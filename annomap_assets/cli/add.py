"""annomap add"""

import re
import sys
from pathlib import Path
from typing import Any

import click

from annomap_assets.cli.add_request import Reading, Request, checked, no_dataset
from annomap_assets.cli.add_suggestions import with_suggestions
from annomap_assets.cli.add_summary import print_log, print_reading
from annomap_assets.cli.terminal import Terminal
from annomap_assets.cli.text import printable
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.reading import IngestedDataset, read_dataset
from annomap_assets.ingest.training_logs.dynamics import read_dynamics
from annomap_assets.ingest.unclear import Unclear
from annomap_assets.label_studio.mirror import Mirror
from annomap_assets.project.datasets import BUILT_IN_DATASETS, JOINT, DatasetSettings
from annomap_assets.project.editing import editing, set_table
from annomap_assets.project.folder import Project
from annomap_assets.project.layout import DATABASE
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES


def _label_map(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write OLD=NEW, or OLD= to drop the label.")
    label_map = dict(pair.rsplit("=", 1) for pair in pairs)
    if len(label_map) < len(set(pairs)):
        raise click.BadParameter("one label is given two new names. Keep one of them.")
    return label_map


def _joint(_: click.Context, __: click.Parameter, columns: tuple[str, ...]) -> str | None:
    return JOINT.join(dict.fromkeys(columns)) or None


def _order(_: click.Context, __: click.Parameter, text: str | None) -> list[str]:
    if ends := re.fullmatch(r"(-?\d{1,3})\.\.(-?\d{1,3})", text or ""):
        if points := range(int(ends[1]), int(ends[2]) + 1):
            return list(map(str, points))
        raise click.BadParameter("put the lower number first.")
    return [label.strip() for label in text.split(",")] if text else []


@click.command("add")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--name", required=True, help="The dataset's or the study's name.")
@click.option(
    "--item",
    metavar="COL",
    multiple=True,
    callback=_joint,
    help="Item ids. Repeat if it takes several. With none, the text is the id.",
)
@click.option("--text", metavar="COL", multiple=True, help="Texts. Repeat for pairs.")
@click.option("--annotator", metavar="COL", multiple=True, help="Annotator ids. Repeat for vote slots.")
@click.option("--label", metavar="COL", multiple=True, help="Labels, or a question. Repeat for a wide sheet.")
@click.option("--question", metavar="COL", multiple=True, help="Each of these is a question of the study.")
@click.option("--all-questions", is_flag=True, default=None, help="Every question of an export or a table.")
@click.option("--question-column", metavar="COL", help="Its value names the row's question, as in a rubric.")
@click.option("--tags", is_flag=True, default=None, help="The label is a set of tags.")
@click.option("--tag", metavar="COL", multiple=True, help="A tick-box column for one tag.")
@click.option("--interval", is_flag=True, default=None, help="The label is a number on a scale.")
@click.option("--spans", is_flag=True, default=None, help="The answers are spans in the text.")
@click.option("--pair", metavar="COL", multiple=True, help="The left system, then the right one.")
@click.option("--count", metavar="COL", multiple=True, help="The number of votes for a class.")
@click.option("--where", metavar="COL=VALUE", multiple=True, help="Read only these rows.")
@click.option("--rows", type=click.Choice(["items", "annotators"]), help="What each row of a matrix is.")
@click.option("--no-header", is_flag=True, default=None, help="The first row is data.")
@click.option(
    "--annotator-from",
    type=click.Choice(["file", "folder", "shared-name"]),
    help="Name annotators after these.",
)
@click.option("--time", metavar="COL", help="When each vote was cast.")
@click.option("--round", metavar="COL", help="The batch or guideline version of each vote.")
@click.option(
    "--exclude", metavar="ANNOTATOR", multiple=True, help="Keep their votes, but do not count them."
)
@click.option("--include", metavar="ANNOTATOR", multiple=True, help="Undo --exclude.")
@click.option("--topic", metavar="COL", help="The items' topics.")
@click.option("--split", metavar="COL", help="Your own train, validation and test parts.")
@click.option("--target", metavar="COL", multiple=True, help="The groups that a text is aimed at.")
@click.option("--attribute", metavar="COL", multiple=True, help="An annotator's demographics.")
@click.option("--item-file", "item_files", metavar="PATH", multiple=True, help="Texts and more, by item id.")
@click.option(
    "--annotator-file", "annotator_files", metavar="PATH", multiple=True, help="Demographics, by id."
)
@click.option("--embeddings", metavar="COL|FILE", help="Your own, as lists or .npy, in place of the encoder.")
@click.option("--probabilities", metavar="COL|FILE", help="Out-of-sample class probabilities, used likewise.")
@click.option("--multilingual", is_flag=True, default=None, help="Use an encoder that knows 50 languages.")
@click.option("--encoder", metavar="NAME", help="Use this Hugging Face encoder, or none.")
@click.option(
    "--map",
    "label_map",
    metavar="OLD=NEW",
    multiple=True,
    callback=_label_map,
    help="Rename a label. With no OLD, the empty cell.",
)
@click.option("--cut", type=float, multiple=True, help="Turn numbers into classes at this point.")
@click.option("--order", metavar="A,B,C", callback=_order, help="An ordinal scale, or one such as 1..5.")
@click.option("--present", metavar="LABEL", help="Analyse one label of a multi-label question.")
@click.option(
    "--machine", metavar="NAME", multiple=True, help="A machine labeller: annotator, column or file."
)
@click.option("--confidence", metavar="COL", multiple=True, help="How sure machines were, or each in turn.")
@click.option("--gold", metavar="COL|FILE", help="Adjudicated labels, or a score.")
@click.option("--gold-cut", type=float, multiple=True, help="Turn the gold score into classes at this point.")
@click.option("--trusted", metavar="COL|FILE", help="Experts' labels for a few items.")
@click.option("--corrected", metavar="COL|FILE", help="Labels recoded after disagreeing with a machine.")
@click.option(
    "--keep", type=click.Choice(["rejected", "control_task"]), multiple=True, help="Count these too."
)
@click.option("--sheet", metavar="[FILE=]NAME", multiple=True, help="The worksheet to read.")
@click.option(
    "--encoding", metavar="[FILE=]NAME", multiple=True, help="The encoding of text files, if not UTF-8."
)
@click.option("--held-out", type=float, help="The share of items that no model trains on.  [default: 0.2]")
@click.option("--anonymize", is_flag=True, default=None, help="Store annotators under pseudonyms.")
@click.option("--yes", is_flag=True, help="Add it even if it looks misread, as with one vote on every item.")
@click.option("--reviewed", is_flag=True, help="PATH is a filled-in review queue of the dataset.")
@click.option("--dynamics-of", metavar="DATASET", help="PATH is a training log, and --name its model's name.")
@click.pass_obj
def command(
    folder: Path,
    /,
    paths: tuple[str, ...],
    name: str,
    reviewed: bool,
    yes: bool,
    dynamics_of: str | None,
    **options: Any,
) -> None:
    """Read annotation files, show what was understood, and add them to annomap.toml.

    A PATH is a file, a folder, a glob, or the address of a live Label Studio project.
    Known exports and obvious column names need no options.
    With no PATH, the options change a dataset that is already there, or one question of a study.
    """
    project = Project.load(folder)
    if len(paths) == 1 and re.match(r"(?i)https?://", paths[0]):
        checked("datasets", name, {"files": paths[0]})
        mirror = Mirror(project, name, paths[0])
        click.echo(mirror.pull())
        paths, options["label_studio"] = (str(project.folder / mirror.votes_file),), mirror.server.address
    request = Request(project, name, paths, options, is_review=reviewed)
    if reviewed and not paths:
        raise click.UsageError("--reviewed needs the PATH of the filled-in sheet.")
    if dynamics_of:
        if len(paths) != 1 or request.given or reviewed:
            raise click.UsageError(
                "--dynamics-of takes one PATH, a file or a folder, and no option but --name."
            )
        _add_log(project, name, request.files[0], dynamics_of)
        return
    try:
        with Terminal() as terminal:
            reading = request.read(terminal.progressed)
    except Unclear as error:
        raise AnnomapError(with_suggestions(error, request)) from error
    if not yes and (doubt := request.doubt(reading)):
        _confirm(doubt, request, reading)
    with editing(project.folder) as document:
        set_table(document, "datasets", request.table, reading.values)
    is_replaced = bool(paths) and not reviewed and name in project.settings.names
    print_reading(request.table, reading.datasets, request.idle_options(reading), is_replaced=is_replaced)
    if (folder / DATABASE).exists():  # Its table `status` must not go on saying that all is current.
        from annomap_assets.steps.status import publish_project

        for notice in publish_project(project):
            click.echo(notice)


def _read(project: Project, settings: DatasetSettings) -> IngestedDataset:
    with Terminal() as terminal:
        return read_dataset(project, settings, terminal.progressed)


def _confirm(doubt: Unclear, request: Request, reading: Reading) -> None:
    """Returns only if someone at the terminal says that the reading is right."""
    message = with_suggestions(doubt, request, reading.main)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise AnnomapError(message)
    click.echo(printable(message))
    click.confirm("Add it as it was read?", abort=True)


def _add_log(project: Project, name: str, path: str, dataset_name: str) -> None:
    values = {"log": path, "datasets": [dataset_name]}
    checked("models", name, {"log": path})
    if name in project.settings.models and not project.settings.models[name].log:
        raise AnnomapError(f'"{name}" is already a model that is trained here.\nChoose another --name.')
    is_new = dataset_name not in project.settings.datasets
    if is_new and dataset_name not in BUILT_IN_DATASETS:
        raise no_dataset(project, dataset_name)
    settings = checked("datasets", dataset_name, {}) if is_new else project.settings
    tables = _read(project, settings.datasets[dataset_name]).tables
    remarks: list[str] = []
    naming = project.secret if settings.datasets[dataset_name].anonymize else None
    log = read_dynamics(project.folder / path, tables[ANNOTATIONS], tables[CLASSES], remarks.append, naming)
    with editing(project.folder) as document:
        if is_new:
            set_table(document, "datasets", dataset_name, {})
        set_table(document, "models", name, values)
    print_log(name, dataset_name, log, remarks)
