"""brat's standoff files: a folder for each annotator, with NAME.ann beside each NAME.txt."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.formats.opening import SourceFile
from annomap_assets.ingest.messages import quote
from annomap_assets.ingest.sheet import ROW, Export, Sheet

_SPAN = re.compile(r"T\S*\t(\S+) (\d+ \d+(?:;\d+ \d+)*)(?:\t(.*))?")


def read_brat(files: Sequence[SourceFile]) -> Sheet:
    """Relations, events and notes are passed over."""
    by_path, marked = {file.path: file for file in files}, [file for file in files if file.suffix == ".ann"]
    root = Path(os.path.commonpath([file.path.parent for file in marked]))
    root = root.parent if any(file.path.parent == root for file in marked) else root
    rows = []
    for file in marked:
        if not (source := by_path.get(file.path.with_suffix(".txt"))):
            raise AnnomapError(
                f"{file.name} needs {file.path.stem}.txt beside it.\nAdd the folder that holds both."
            )
        with source.open_text() as content:
            text = content.read()
        with file.open_text() as content:
            lines = [(at, line.rstrip("\r\n")) for at, line in enumerate(content, 1) if line.startswith("T")]
        spans = [span for at, line in lines for span in _spans(line, text, f"{file.name}, line {at}")]
        annotator, *item = file.path.relative_to(root).with_suffix("").parts
        rows.append(("/".join(item), text, annotator, json.dumps(spans)))
    table = pl.DataFrame(rows, ["id", "text", "annotator", "spans"], orient="row").with_row_index(ROW)
    export = Export("brat", "id", "annotator", ["spans"], ["text"])
    return Sheet(table, root, "standoff files", lambda row: marked[row].name, export)


def _spans(line: str, text: str, place: str) -> list[dict[str, object]]:
    """brat also breaks a span at a line end, which it may count as one. Pieces with words between stay apart."""
    if not (found := _SPAN.fullmatch(line)):
        raise AnnomapError(f"{place}: {quote(line)} is not a span as brat writes it.\nCorrect the line.")
    pieces: list[list[int]] = []
    for start, end in sorted([*map(int, each.split())] for each in found[2].split(";")):
        if pieces and not all(
            each[pieces[-1][1] : start].strip() for each in (text, text.replace("\r\n", "\n"))
        ):
            pieces[-1][1] = end
        else:
            pieces.append([start, end])
    quoted = found[3] if len(pieces) == 1 else None
    return [{"start": start, "end": end, "label": found[1], "text": quoted} for start, end in pieces]
