"""Potato: each user's user_state.json, and its CSV, TSV and JSON Lines exports."""

from collections import defaultdict
from collections.abc import Iterator

from annomap_assets.ingest.formats.json_records import JsonObject, JsonRecords
from annomap_assets.ingest.shapes.choice_columns import Choices, fold_choices, is_choice
from annomap_assets.ingest.sheet import Export, Kind, Sheet

TOOL = "Potato"
_LABELS = "instance_id_to_label_to_value"
_FREE: dict[str, Kind] = {"slider": "number", "text_box": "text", "free_response": "text"}


def from_records(records: JsonRecords) -> Sheet | None:
    """The user states, as the flat export has them."""
    if not records.have(_LABELS, "user_id"):
        return None

    def rows_of(state: JsonObject) -> Iterator[JsonObject]:
        for item, pairs in state[_LABELS].items():
            answers = {f"{label['schema']}.{label['name']}": value for label, value in pairs}
            yield {"instance_id": item, "user_id": state["user_id"], **answers}

    return _as_export(records.table(rows_of, TOOL), "instance_id", "user_id")


def from_table(sheet: Sheet) -> Sheet | None:
    item, annotator = sheet.find("instance_id"), sheet.find("user_id")
    others = [column for column in sheet.columns if column not in (item, annotator, "links")]
    dotted = [column for column in others if "." in column]
    # Other tables have these two ids as well, but no columns named after a question and one of its choices.
    schemas = {column.partition(".")[0] for column in dotted}
    if not (item and annotator and dotted) or not schemas.issuperset(set(others) - set(dotted)):
        return None
    return _as_export(sheet, item, annotator)


def _as_export(sheet: Sheet, item: str, annotator: str) -> Sheet:
    groups: defaultdict[str, Choices] = defaultdict(dict)
    free = []  # Sliders, text boxes and the rows of a grid hold their own values.
    for column in sheet.columns:
        schema, _, name = (
            column.removeprefix("labels.").partition(".") if "JSON" in sheet.format else column.partition(".")
        )
        if not name or name == "_spans" or schema in ("spans", "links"):
            continue
        if name.casefold() in _FREE or not (
            is_choice(sheet, column, name) or sheet.rows[column].drop_nulls().n_unique() == 1
        ):
            free.append(column)
        else:
            groups[schema][column] = name.removeprefix("scale_")
    resolved = {schema: sheet.rows[schema] for schema in groups if schema in sheet.columns}
    sheet, kinds = fold_choices(sheet, groups)
    # Where a single choice was stored twice, the export adds a column with the final answer.
    sheet = sheet.with_columns(*(cells.fill_null(sheet.rows[schema]) for schema, cells in resolved.items()))
    kinds |= {column: _FREE.get(column.rpartition(".")[2].casefold(), "choice") for column in free}
    questions = [name for name, kind in kinds.items() if kind != "text"] or free
    return sheet.as_export(Export(TOOL, item, annotator, questions, [], kinds=kinds))
