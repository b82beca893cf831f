"""annomap add"""

import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click

from annomap_assets.cli.add_suggestions import with_suggestions
from annomap_assets.cli.add_summary import print_log, print_reading
from annomap_assets.cli.terminal import Terminal
from annomap_assets.cli.text import printable
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.messages import Unclear
from annomap_assets.library.add import Doubt, add, add_log, follow, store
from annomap_assets.library.add_request import Request
from annomap_assets.library.options import OPTIONS, Flag, Many, scale_of
from annomap_assets.project.datasets import JOINT
from annomap_assets.project.folder import Project
from annomap_assets.project.layout import DATABASE


def _label_map(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write OLD=NEW, or OLD= to drop the label.")
    label_map = dict(pair.rsplit("=", 1) for pair in pairs)
    if len(label_map) < len(set(pairs)):
        raise click.BadParameter("one label is given two new names. Keep one of them.")
    return label_map


def _joint(_: click.Context, __: click.Parameter, columns: tuple[str, ...]) -> str | None:
    return JOINT.join(dict.fromkeys(columns)) or None


_CALLBACKS = {"item": _joint, "map": _label_map, "order": lambda _, __, text: scale_of(text or "")}


def _declared_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(OPTIONS.values()):
        form = option.form
        callback = _CALLBACKS.get(option.keyword)
        declare = partial(click.option, option.flag, option.key, help=form.help, callback=callback)
        if isinstance(form, Flag):
            declare(is_flag=True, default=None)(function)
        else:
            is_many = isinstance(form, Many)
            declare(metavar=form.metavar or None, multiple=is_many, type=_type_of(option.hint))(function)
    return function


def _type_of(hint: Any) -> Any:
    """On the command line, a value is of the first type that its keyword takes."""
    first = get_args(hint)[0] if get_origin(hint) in (Union, UnionType) else hint
    return click.Choice(get_args(first)) if get_origin(first) is Literal else float if first is float else str


@click.command("add")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--name", required=True, help="The dataset's or the study's name.")
@_declared_options
@click.option("--include", metavar="ANNOTATOR", multiple=True, help="Undo --exclude.")
@click.option("--dynamics-of", metavar="DATASET", help="PATH is a training log, and --name its model's name.")
@click.pass_obj
def command(
    folder: Path,
    /,
    paths: tuple[str, ...],
    name: str,
    reviewed: bool | None,
    yes: bool | None,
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
        file, options["label_studio"] = follow(project, name, paths[0], click.echo)
        paths = (file,)
    request = Request(project, name, paths, options, is_review=bool(reviewed))
    if reviewed and not paths:
        raise click.UsageError("--reviewed needs the PATH of the filled-in sheet.")
    if dynamics_of:
        if len(paths) != 1 or request.given or reviewed:
            raise click.UsageError(
                "--dynamics-of takes one PATH, a file or a folder, and no option but --name."
            )
        with Terminal() as terminal:
            log, remarks = add_log(project, name, request.files[0], dynamics_of, terminal.progressed)
        print_log(name, dynamics_of, log, remarks)
        return
    try:
        with Terminal() as terminal:
            reading = add(request, terminal.progressed, yes=bool(yes))
    except Doubt as doubt:
        _confirm(doubt, request)
        store(request, reading := doubt.reading)
    except Unclear as error:
        raise AnnomapError(with_suggestions(error, request)) from error
    is_replaced = bool(paths) and not reviewed and name in project.settings.names
    print_reading(request.table, reading.datasets, request.idle_options(reading), is_replaced=is_replaced)
    if (folder / DATABASE).exists():  # Its table `status` must not go on saying that all is current.
        from annomap_assets.steps.cache.status import publish_project

        for notice in publish_project(project):
            click.echo(notice)


def _confirm(doubt: Doubt, request: Request) -> None:
    """Returns only if someone at the terminal says that the reading is right."""
    message = with_suggestions(doubt, request)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise AnnomapError(message)
    click.echo(printable(message))
    click.confirm("Add it as it was read?", abort=True)
