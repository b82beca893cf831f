"""What an asset's page in the UI shows."""

import os
from urllib.parse import quote

import dagster as dg

from annomap_assets.orchestration.graph import ASSET_OF, Asset
from annomap_assets.orchestration.report_server import URL_VARIABLE
from annomap_assets.project.folder import Project
from annomap_assets.report.paths import OVERVIEW_PAGE
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.cache.task import partitions_of
from annomap_assets.steps.pipeline import MAKERS
from annomap_assets.steps.report import chart_path
from annomap_assets.store.catalog import StoredFile
from annomap_assets.store.frames import scan_table
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.tables import all_tables

PREVIEW_ROWS = 8
PREVIEW_CHARACTERS = 160
MOST_CHARTS = 6


def description(asset: Asset, table: Table) -> str:
    others = [f"`{each.name}`" for step in asset.steps for each in step.writes if each is not table]
    has_others = others and table.name == asset.name
    return table.description + (f"\n\nBuilt with it: {', '.join(others)}." if has_others else "")


def definition_metadata(project: Project, asset: Asset, table: Table) -> dict[str, object]:
    columns = [
        dg.TableColumn(each.name, each.type, each.description, dg.TableColumnConstraints(each.nullable))
        for each in table.all_columns
    ]
    shown: dict[str, object] = {
        "dagster/column_schema": dg.TableSchema(columns),
        "dagster/table_name": table.name,
    }
    if url := os.environ.get(URL_VARIABLE):
        shown["Reports"] = dg.MetadataValue.url(f"{url}/{OVERVIEW_PAGE}")
        # The UI shows Markdown without a click only if it is short, so a chart is fetched and not embedded.
        for each in partitions_of(project, table.scope, Partition())[:MOST_CHARTS] if asset.chart else ():
            place = chart_path(project, all_tables()[str(asset.chart)], each).relative_to(project.hidden)
            image = f"![{table.name}]({url}/{quote(place.as_posix())})"
            shown[f"Chart of {each}"] = dg.MetadataValue.md(image)
    return shown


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
        "rows of each table": ", ".join(
            f"{each.table.name} {each.record.rows:,}" for each in files if each.record.rows
        ),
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
