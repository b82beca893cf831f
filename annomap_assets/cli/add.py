"""annomap add"""

import re
import shlex
from pathlib import Path
from typing import Any

import click
import tomlkit

from annomap_assets.cli.add_summary import print_dataset, print_log
from annomap_assets.cli.terminal import Terminal
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.detection.layout import UnclearColumns
from annomap_assets.ingest.paths import is_file_name, stored_path
from annomap_assets.ingest.reading import IngestedDataset, read_dataset
from annomap_assets.ingest.training_logs.dynamics import read_dynamics
from annomap_assets.project.datasets import BUILT_IN_DATASETS, DatasetSettings
from annomap_assets.project.editing import editing, set_table
from annomap_assets.project.folder import Project, read_settings_text
from annomap_assets.project.settings import Settings, parse_settings
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES

# Giving the files again starts a dataset's options afresh, but for these.
LASTING = ("description", "encoder", "held_out", "anonymize", "label_map", "reviews")
PATH_OPTIONS = ("item_files", "annotator_files")
COLUMN_OR_FILE_OPTIONS = ("machine", "gold", "trusted", "corrected")


def _label_map(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write OLD=NEW, or OLD= to drop the label.")
    return dict(pair.rsplit("=", 1) for pair in pairs)


def _order(_: click.Context, __: click.Parameter, text: str | None) -> list[str]:
    if ends := re.fullmatch(r"(-?\d{1,3})\.\.(-?\d{1,3})", text or ""):
        if points := range(int(ends[1]), int(ends[2]) + 1):
            return list(map(str, points))
        raise click.BadParameter("put the lower number first.")
    return [label.strip() for label in text.split(",")] if text else []


class _Remembering(click.Command):
    """Keeps its arguments as they were typed, to suggest them again with more."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["typed"] = list(args)
        return super().parse_args(ctx, args)


@click.command("add", cls=_Remembering)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--name", required=True, help="The dataset's name.")
@click.option("--item", metavar="COL", help="Item ids. With none, the text is the id.")
@click.option("--text", metavar="COL", multiple=True, help="Texts. Repeat for pairs.")
@click.option("--annotator", metavar="COL", multiple=True, help="Annotator ids. Repeat for vote slots.")
@click.option("--label", metavar="COL", multiple=True, help="Labels, or a question. Repeat for a wide sheet.")
@click.option("--time", metavar="COL", help="Timestamps, which tell the later of two votes.")
@click.option("--topic", metavar="COL", help="The items' topics.")
@click.option("--target", metavar="COL", multiple=True, help="The groups that a text is aimed at.")
@click.option("--attribute", metavar="COL", multiple=True, help="An annotator's demographics.")
@click.option("--item-file", "item_files", metavar="PATH", multiple=True, help="Texts and more, by item id.")
@click.option(
    "--annotator-file", "annotator_files", metavar="PATH", multiple=True, help="Demographics, by id."
)
@click.option(
    "--map", "label_map", metavar="OLD=NEW", multiple=True, callback=_label_map, help="Rename a label."
)
@click.option("--cut", type=float, multiple=True, help="Turn numbers into classes at this point.")
@click.option("--order", metavar="A,B,C", callback=_order, help="An ordinal scale, or one such as 1..5.")
@click.option("--present", metavar="LABEL", help="Analyse one label of a multi-label question.")
@click.option(
    "--machine", metavar="NAME", multiple=True, help="A machine labeller: annotator, column or file."
)
@click.option("--gold", metavar="COL|FILE", help="Adjudicated labels, or a score.")
@click.option("--gold-cut", type=float, multiple=True, help="Turn the gold score into classes at this point.")
@click.option("--trusted", metavar="COL|FILE", help="Experts' labels for a few items.")
@click.option("--corrected", metavar="COL|FILE", help="Labels recoded after disagreeing with a machine.")
@click.option(
    "--keep", type=click.Choice(["rejected", "control_task"]), multiple=True, help="Count these too."
)
@click.option("--sheet", metavar="NAME", multiple=True, help="The worksheet to read.")
@click.option("--encoding", help="The encoding of text files, if not UTF-8.")
@click.option("--held-out", type=float, help="The share of items that no model trains on.  [default: 0.2]")
@click.option("--anonymize", is_flag=True, default=None, help="Store annotators under pseudonyms.")
@click.option("--reviewed", is_flag=True, help="PATH is a filled-in review queue of the dataset.")
@click.option("--dynamics-of", metavar="DATASET", help="PATH is a training log, and --name its model's name.")
@click.pass_obj
def command(
    folder: Path,
    /,
    paths: tuple[str, ...],
    name: str,
    reviewed: bool,
    dynamics_of: str | None,
    **options: Any,
) -> None:
    """Read annotation files, show what was understood, and add them to annomap.toml.

    A PATH is a file, a folder or a glob. Known exports and obvious column names need no options.
    With no PATH, the options change a dataset that is already there.
    """
    project = Project.load(folder)
    files = [stored_path(project.folder, path) for path in paths]
    given = _as_settings(project.folder, options)
    if reviewed and not files:
        raise click.UsageError("--reviewed needs the PATH of the filled-in sheet.")
    if dynamics_of:
        if len(files) != 1 or given or reviewed:
            raise click.UsageError(
                "--dynamics-of takes one PATH, a file or a folder, and no option but --name."
            )
        _add_log(project, name, files[0], dynamics_of)
        return
    values = _merged(project, name, [] if reviewed else files, given)
    if reviewed:
        values["reviews"] = [*(each for each in values.get("reviews", []) if each not in files), *files]
    dataset = _read(project, _checked("datasets", name, values).datasets[name])
    with editing(project.folder) as document:
        set_table(document, "datasets", name, values | _chosen_columns(dataset, values))
    print_dataset(
        name, dataset, is_replaced=bool(files) and not reviewed and name in project.settings.datasets
    )


def _as_settings(folder: Path, options: dict[str, Any]) -> dict[str, Any]:
    def stored(key: str, value: Any) -> Any:
        if isinstance(value, tuple):
            each = [stored(key, part) for part in value]
            return sorted(each) if key.endswith("cut") else each
        is_path = key in PATH_OPTIONS or (key in COLUMN_OR_FILE_OPTIONS and is_file_name(value))
        return stored_path(folder, value) if is_path else value

    given = (key for key in DatasetSettings.model_fields if options.get(key) not in (None, (), [], {}))
    return {key: stored(key, options[key]) for key in given}


def _merged(project: Project, name: str, files: list[str], given: dict[str, Any]) -> dict[str, Any]:
    """The dataset's table in annomap.toml, as it is to be."""
    before = tomlkit.parse(read_settings_text(project.folder)).unwrap().get("datasets", {}).get(name, {})
    for key in ("machine", "reviews"):
        if isinstance(before.get(key), str):
            before[key] = [before[key]]
    if files:
        before = {"files": files} | {key: before[key] for key in LASTING if key in before}
    elif name not in project.settings.datasets and name not in BUILT_IN_DATASETS:
        raise _no_dataset(project, name)
    values: dict[str, Any] = before | given
    if "machine" in given:
        values["machine"] = list(dict.fromkeys([*before.get("machine", []), *given["machine"]]))
    if "label_map" in given:
        values["label_map"] = before.get("label_map", {}) | given["label_map"]
    return values


def _no_dataset(project: Project, name: str) -> AnnomapError:
    known = ", ".join(dict.fromkeys([*project.settings.datasets, *BUILT_IN_DATASETS]))
    return AnnomapError(
        f'There is no dataset "{name}", only {known}.\nAdd its votes with: annomap add PATH --name {shlex.quote(name)}'
    )


def _checked(section: str, name: str, values: dict[str, Any]) -> Settings:
    return parse_settings(tomlkit.dumps({section: {name: values}}), "The options")


def _read(project: Project, settings: DatasetSettings) -> IngestedDataset:
    try:
        with Terminal() as terminal:
            return read_dataset(project, settings, terminal.progressed)
    except UnclearColumns as error:
        context = click.get_current_context()
        place = [] if context.obj == Path.cwd() else ["--project", str(context.obj)]
        again = shlex.join(["annomap", *place, "add", *context.meta["typed"], *error.options])
        raise AnnomapError(f"{error.reason}\nRun: {again}") from error


def _chosen_columns(dataset: IngestedDataset, values: dict[str, Any]) -> dict[str, Any]:
    """Guesses are written down, so that a file which loses a column fails and is not read another way.

    A wide sheet's annotators are not, so that a new one is picked up.
    """
    if "files" not in values or dataset.roles.votes.sheet.export:
        return {}
    keys = ["item", "text"] + (["annotator", "label"] if len(dataset.roles.used["label"]) == 1 else [])
    chosen = {key: dataset.roles.used[key] for key in keys if key not in values and dataset.roles.used[key]}
    return {key: columns[0] if len(columns) == 1 else columns for key, columns in chosen.items()}


def _add_log(project: Project, name: str, path: str, dataset_name: str) -> None:
    values = {"log": path, "datasets": [dataset_name]}
    _checked("models", name, {"log": path})
    if name in project.settings.models and not project.settings.models[name].log:
        raise AnnomapError(f'"{name}" is already a model that is trained here.\nChoose another --name.')
    is_new = dataset_name not in project.settings.datasets
    if is_new and dataset_name not in BUILT_IN_DATASETS:
        raise _no_dataset(project, dataset_name)
    settings = _checked("datasets", dataset_name, {}) if is_new else project.settings
    tables = _read(project, settings.datasets[dataset_name]).tables
    remarks: list[str] = []
    naming = project.secret if settings.datasets[dataset_name].anonymize else None
    log = read_dynamics(project.folder / path, tables[ANNOTATIONS], tables[CLASSES], remarks.append, naming)
    with editing(project.folder) as document:
        if is_new:
            set_table(document, "datasets", dataset_name, {})
        set_table(document, "models", name, values)
    print_log(name, dataset_name, log, remarks)
