"""SageMaker Ground Truth's job folder: the workers' responses, and the manifest for its texts."""

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.formats.json_records import JsonObject, JsonRecords
from annomap_assets.ingest.shapes.choice_columns import with_questions
from annomap_assets.ingest.sheet import ROW, Export, Sheet

TOOL = "SageMaker Ground Truth"


def from_records(records: JsonRecords) -> Sheet | None:
    if records.path.suffix == ".manifest":
        return _texts(records)
    if not records.have("answerContent", "workerId"):
        return None

    if not records.path.parent.name.isdecimal():
        raise AnnomapError(
            f"{records.path.name} holds responses from {TOOL}, whose item only their numbered folder tells.\n"
            "Add the job's output folder as it was written."
        )

    def rows_of(answer: JsonObject) -> list[JsonObject]:
        about = {key: answer.get(key) for key in ("workerId", "submissionTime")}
        return [{"item_id": records.path.parent.name, **about, "answerContent": answer["answerContent"]}]

    sheet = records.table(rows_of, TOOL)
    sheet, questions, kinds = with_questions(sheet, sheet.starting("answercontent"))
    return sheet.as_export(Export(TOOL, "item_id", "workerId", questions, [], "submissionTime", kinds=kinds))


def _texts(manifest: JsonRecords) -> Sheet:
    """An item's folder is named after its line, from 0. The label here is a consolidation, and no vote."""
    sheet = manifest.table(lambda line: [{"text": line.get("source")}], TOOL)
    return sheet.with_columns(pl.col(ROW).cast(pl.String).alias("item_id"))
