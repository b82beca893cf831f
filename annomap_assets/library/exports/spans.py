"""A finished corpus of spans, and spans for Label Studio."""

import json
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import polars as pl

from annomap_assets.analysis.spans.marks import WORD
from annomap_assets.errors import AnnomapError
from annomap_assets.library.exports.request import Export
from annomap_assets.project.atomic import write_text
from annomap_assets.report.stored import Row
from annomap_assets.report.wording import counted
from annomap_assets.store.exporting import write_batches

SPAN_FORMATS = (".conll", ".json")


def span_corpus(export: Export, dataset: str) -> None:
    if export.region or export.model:
        raise AnnomapError("--region and --model do not apply to spans. Export span_maps for their map.")
    batches, suffix = export.rows("span_corpus", dataset=dataset), export.path.suffix.lower()
    if suffix == ".conll":
        _write_conll(export, pl.concat(batches).to_dicts())
    elif suffix == ".json":
        tasks = [
            {
                "id": at,
                "data": {"item_id": row["item_id"], "text": row["text"] or ""},
                "annotations": [{"result": _results(row, "label")}],
            }
            for at, row in enumerate(pl.concat(batches).to_dicts(), 1)
        ]
        write_text(export.path, json.dumps(tasks, ensure_ascii=False, indent=1))
        control, _ = export.question(dataset).control("label", "", export.classes(dataset))
        export.say(
            f'Its labelling interface is:\n<View>\n  {control}\n  <Text name="text" value="$text"/>\n</View>'
        )
    else:
        as_text = pl.format(
            "[{}]", pl.col("spans").list.eval(pl.element().struct.json_encode()).list.join(", ")
        )
        is_flat = suffix in (".csv", ".xlsx")
        write_batches(
            (each.with_columns(spans=as_text) if is_flat else each for each in batches), export.path
        )


def _write_conll(export: Export, rows: Sequence[Row]) -> None:
    """A tag cannot hold two spans, so of those that overlap, the longer stays."""
    lines, lost = [], 0
    for row in rows:
        text, spans = row["text"] or "", sorted(row["spans"], key=lambda span: span["start"] - span["end"])
        tokens = list(_tokens(text, sorted({span[edge] for span in spans for edge in ("start", "end")})))
        tags = ["O"] * len(tokens)
        for span in spans:
            first, stop = (bisect_left(tokens, (span[edge],)) for edge in ("start", "end"))
            if set(tags[first:stop]) == {"O"}:
                label = "_".join(span["label"].split())
                tags[first:stop] = [f"B-{label}"] + [f"I-{label}"] * (stop - first - 1)
            else:
                lost += 1
        lines += [f"{text[start:end]}\t{tag}\n" for (start, end), tag in zip(tokens, tags, strict=True)]
        lines.append("\n")
    write_text(export.path, "".join(lines))
    if lost:
        export.say(
            f"CoNLL leaves out {counted(lost, 'span')} that overlapped a longer one. The other formats keep all."
        )


def _tokens(text: str, edges: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Words, cut wherever a span starts or ends inside one."""
    for word in WORD.finditer(text):
        inside = edges[bisect_left(edges, word.start() + 1) : bisect_left(edges, word.end())]
        yield from pairwise([word.start(), *inside, word.end()])


def with_predictions(
    export: Export, tasks: list[dict[str, Any]], asked: Mapping[str, str]
) -> list[dict[str, Any]]:
    """Review tasks that open with their final spans, to be corrected. `asked` has each control's dataset."""
    by_item = {task["data"]["item_id"]: task for task in tasks}
    for control, dataset in asked.items():
        if export.project.settings.datasets[dataset].spans:
            rows = export.frame("span_corpus", dataset=dataset)
            for row in rows.filter(pl.col("item_id").is_in(list(by_item))).to_dicts():
                (prediction,) = by_item[row["item_id"]].setdefault(
                    "predictions", [{"model_version": "annomap", "result": []}]
                )
                prediction["result"] += _results(row, control)
    return tasks


def _results(row: Row, control: str) -> list[Row]:
    return [
        {
            "from_name": control,
            "to_name": "text",
            "type": "labels",
            "value": {key: span[key] for key in ("start", "end", "text")} | {"labels": [span["label"]]},
        }
        for span in row["spans"]
    ]
