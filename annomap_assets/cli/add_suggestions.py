"""The commands that `annomap add` suggests, each of which it has tried."""

import glob
import shlex
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import click

from annomap_assets.cli.add_request import Request
from annomap_assets.cli.add_summary import counts_of
from annomap_assets.ingest.checks.suggestions import refined, working_changes
from annomap_assets.ingest.paths import is_file_name, matching
from annomap_assets.ingest.reading import IngestedDataset
from annomap_assets.ingest.unclear import Change, Unclear

_MOST_READINGS_SHOWN = 3


def with_suggestions(error: Unclear, request: Request, doubted: IngestedDataset | None = None) -> str:
    """The error's message, ending in a command that works if one was found. `doubted` can be confirmed."""

    def read(change: Change) -> IngestedDataset:
        return request.changed(change).read().main

    if not doubted:
        error = Unclear(str(error), *error.changes, *_with_subfolders(request))
    found = [
        (change, counts_of(dataset))
        for change, dataset in islice(working_changes(error, read), _MOST_READINGS_SHOWN)
    ]
    lines = [str(error)]
    if doubted:
        lines.append("Nothing was stored. If it really is so, give --yes.")
    for change, counts in found[1:]:
        lines.append(f"Another reading, {shlex.join(_words(change))}, gives {counts}.")
    if found:
        change, counts = found[0]
        if {"pair", "label_map"} <= change.keys():
            lines.append(
                "The file does not say which number is which side. Check --map below, and correct it."
            )
        lines += [f"This command reads {counts}.", f"Run: {_command(request.changed(change))}"]
    elif doubted:
        better, _ = refined(doubted, {}, read)
        lines.append(f"Run: {_command(request.changed(better))} --yes")
    return "\n".join(lines)


def _with_subfolders(request: Request) -> list[Change]:
    """A folder's subfolders are not read if it has tables of its own, which may be only the texts."""
    if len(request.paths) != 1 or request.is_review or not (folder := Path(request.paths[0])).is_dir():
        return []
    below = {path.suffix for path in matching(folder, "*/*") if is_file_name(path.name)}
    globs = [f"{glob.escape(str(folder))}/*/*{suffix}" for suffix in sorted(below)]
    return [{"paths": [str(folder), *globs]}] if globs else []


def _command(request: Request) -> str:
    folder = click.get_current_context().obj
    place = [] if folder == Path.cwd() else ["--project", str(folder)]
    own = _words({"name": request.name, **request.options, "reviewed": request.is_review or None})
    return shlex.join(["annomap", *place, "add", *request.paths, *own])


def _words(options: Mapping[str, Any]) -> list[str]:
    """Options as they are typed."""
    words = []
    for option in click.get_current_context().command.params:
        value = options.get(str(option.name))
        if isinstance(value, dict):
            value = [f"{old}={new}" for old, new in value.items()]
        elif option.name == "order":
            value = ",".join(value or []) or None
        for each in value if isinstance(value, tuple | list) else [value]:
            if each is not None:
                words += [option.opts[0]] if each is True else [option.opts[0], str(each)]
    return words
