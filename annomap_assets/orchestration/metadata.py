"""What an asset's page in the UI shows."""

import dagster as dg

from annomap_assets.orchestration.graph import ASSET_OF, Asset
from annomap_assets.orchestration.report_server import chart_url, report_url
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import partitions_of
from annomap_assets.steps.pipeline import MAKERS
from annomap_assets.store.catalog import StoredFile
from annomap_assets.store.frames import scan_table
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.tables import all_tables

PREVIEW_ROWS = 8
PREVIEW_CHARACTERS = 160
MOST_CHARTS = 6


def description(project: Project, asset: Asset, table: Table) -> str:
    """Markdown, which the UI shows without a click. The charts are fetched, so they are the last report's."""
    if table.name != asset.name:
        return table.description
    others = [f"`{each.name}`" for step in asset.steps for each in step.writes if each is not table]
    shown = partitions_of(project, table.scope, Partition())[:MOST_CHARTS] if asset.chart else []
    charts = [
        f"`{each}`\n\n![{table.name}]({url})"
        for each in shown
        if (url := chart_url(project, all_tables()[str(asset.chart)], each))
    ]
    return "\n\n".join(
        [table.description, *charts, *([f"Built with it: {', '.join(others)}."] if others else [])]
    )


def definition_metadata(table: Table) -> dict[str, object]:
    columns = [
        dg.TableColumn(each.name, each.type, each.description, dg.TableColumnConstraints(each.nullable))
        for each in table.all_columns
    ]
    link = {"Reports": dg.MetadataValue.url(url)} if (url := report_url()) else {}
    return {"dagster/column_schema": dg.TableSchema(columns), "dagster/table_name": table.name, **link}


def materialization_metadata(
    state: ProjectState, name: str, partition: Partition, was_rebuilt: bool
) -> dict[str, dg.MetadataValue]:
    table = all_tables()[name]
    if not (file := state.catalog.get(table, partition)):
        return {}
    asset = ASSET_OF[MAKERS[table].name]
    tables = [each for step in asset.steps for each in step.writes] if name == asset.name else [table]
    files = [found for each in tables for found in state.catalog.current(each, [partition])]
    made = file.record.provenance
    notes = {
        "empty": made.left_empty.get(name, made.skipped),
        "warnings": "\n".join(dict.fromkeys(w for each in files for w in each.record.provenance.warnings)),
        "rows": ", ".join(f"{each.table.name} {each.record.rows:,}" for each in files if each.record.rows),
    }
    return {
        "dagster/row_count": dg.MetadataValue.int(file.record.rows),
        "preview": _preview(file),
        "rebuilt": dg.MetadataValue.bool(was_rebuilt),
        **{title: dg.MetadataValue.text(note) for title, note in notes.items() if note},
    }


def _preview(file: StoredFile) -> dg.MetadataValue:
    """A table rather than Markdown, so that users' text is never rendered."""
    head = scan_table(file.table, [file.path]).head(PREVIEW_ROWS).collect().drop(file.table.scope.columns)
    records = [dg.TableRecord({name: _cell(value) for name, value in row.items()}) for row in head.to_dicts()]
    schema = dg.TableSchema([dg.TableColumn(name) for name in head.columns])
    return dg.MetadataValue.table(records, schema)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return "" if value is None else str(value)[:PREVIEW_CHARACTERS]
