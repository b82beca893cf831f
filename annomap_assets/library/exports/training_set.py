"""The finished dataset: each item's text with its final label."""

import json

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.library.exports.request import Export
from annomap_assets.library.exports.spans import span_corpus
from annomap_assets.store.exporting import WRITERS, Batches, require_suffix, write_batches, write_parquet

_FIRST = ("item_id", "text", "label_text", "probability", "source", "verdict", "split")
_PER_CLASS = ("soft_label", "vote_counts")


def training_set(export: Export) -> None:
    tags = export.project.settings.members_of(name := export.one_name())
    if len(tags) > 1 and {each.question_name for each in tags.values()} == {name} and not export.region:
        names = [str(each.present) for each in tags.values()]
        for tag in tags:
            export.require("final_labels", tag)
        rows = export.rows("tag_sets", datasets=list(tags), tags=names)
        return _write(export, rows, names, {"feature": _class_label(names), "_type": "LargeList"})
    export.require("final_labels", dataset := export.one_dataset())
    if export.project.settings.datasets[dataset].spans:
        return span_corpus(export, dataset)
    parameters = {"dataset": dataset, "model": _model_of_region(export), "region": export.region}
    if export.project.settings.datasets[dataset].interval:
        return _write(export, export.rows("scores", **parameters), [], None)
    classes = export.classes(dataset)
    rows, pairs = export.rows("training_set", **parameters), export.table("pairs", dataset)
    if pairs.height:
        systems = pairs.select("item_id", "left_system", "right_system")
        rows = (batch.join(systems, on="item_id", how="left", maintain_order="left") for batch in rows)
    return _write(export, rows, classes, _class_label(classes))


def _model_of_region(export: Export) -> str | None:
    if not export.region:
        if export.model:
            raise AnnomapError("--model chooses whose map --region refers to. Give both, or neither.")
        return None
    export.require("data_maps", dataset := export.one_dataset(), model := export.one_model())
    query = "select count(annotator_id) from data_maps where dataset = ? and model = ?"
    if export.database.execute(query, [dataset, model]).fetchall()[0][0]:
        raise AnnomapError(f"{model} maps votes, not items. Name a Single-GT model, or export data_maps.")
    return model


def _class_label(names: list[str]) -> dict[str, object]:
    return {"names": names, "_type": "ClassLabel"}


def _write(export: Export, rows: Batches, names: list[str], feature: dict[str, object] | None) -> None:
    """`feature` tells Hugging Face datasets what the numbers in `label` stand for."""
    require_suffix(export.path, *WRITERS)
    suffix = export.path.suffix.lower()
    if suffix == ".parquet":
        info = {"info": {"features": {"label": feature} if feature else {}}}
        write_parquet(rows, export.path, {"huggingface": json.dumps(info)})
    elif suffix == ".jsonl":
        write_batches(rows, export.path)
    else:
        write_batches((_for_a_sheet(batch, names) for batch in rows), export.path)
    if suffix == ".csv":
        export.say(
            "In CSV, a text that starts with =, +, - or @ gets an apostrophe before it, so that no spreadsheet "
            "runs it. The other formats keep every text as it is."
        )


def _for_a_sheet(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """A column for each class in place of the lists. A class's number is left out, or it would pass for a rating."""
    spread = {
        f"{column}: {name}": pl.col(column).list.get(at)
        for column in _PER_CLASS
        if column in rows.columns
        for at, name in enumerate(names)
    }
    first = [column for column in _FIRST if column in rows.columns]
    return rows.select(*first, pl.exclude(*first, *_PER_CLASS, "label", "tags", "all_tags"), **spread)
