"""The commands that `annomap add` suggests, each of which it has tried."""

import shlex
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import click

from annomap_assets.cli.add_summary import counts_of
from annomap_assets.ingest.messages import Unclear
from annomap_assets.library.add import Doubt, other_readings, refined
from annomap_assets.library.add_request import Request

_MOST_READINGS_SHOWN = 3


def with_suggestions(error: Unclear, request: Request) -> str:
    """The error's message, ending in a command that works if one was found."""
    doubted = error.reading.main if isinstance(error, Doubt) else None
    readings = islice(other_readings(error, request), _MOST_READINGS_SHOWN)
    found = [(change, counts_of(dataset)) for change, dataset in readings]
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
        better, _ = refined(doubted, {}, request)
        lines.append(f"Run: {_command(request.changed(better))} --yes")
    return "\n".join(lines)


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
