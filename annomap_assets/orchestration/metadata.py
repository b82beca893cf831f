"""What an asset's page in the UI shows."""

import base64
from pathlib import Path

import dagster as dg

from annomap_assets.engine.state import ProjectState
from annomap_assets.orchestration.exhibits import exhibits_of, report_url
from annomap_assets.project.folder import Project
from annomap_assets.store.catalog import StoredFile
from annomap_assets.store.frames import scan_table
from annomap_assets.store.schema import Table

PREVIEW_ROWS = 8
PREVIEW_CHARACTERS = 160


def definition_metadata(project: Project, table: Table) -> dict[str, object]:
    columns = [
        dg.TableColumn(each.name, each.type, each.description, dg.TableColumnConstraints(each.nullable))
        for each in table.all_columns
    ]
    return {
        "dagster/column_schema": dg.TableSchema(columns),
        "dagster/table_name": table.name,
        "All reports": dg.MetadataValue.url(report_url(project)),
    }


def materialization_metadata(
    state: ProjectState, file: StoredFile, was_rebuilt: bool
) -> dict[str, dg.MetadataValue]:
    made, project = file.record.provenance, state.project
    notes = {"skipped": made.skipped, "warnings": "\n".join(made.warnings)}
    exhibits = exhibits_of(state, file.table, file.partition)
    return {
        **{each.title: _exhibit(project, project.folder / each.path) for each in exhibits},
        "dagster/row_count": dg.MetadataValue.int(file.record.rows),
        "preview": _preview(file),
        "rebuilt": dg.MetadataValue.bool(was_rebuilt),
        **{title: dg.MetadataValue.text(note) for title, note in notes.items() if note},
    }


def _exhibit(project: Project, path: Path) -> dg.MetadataValue:
    if path.suffix == ".png":
        picture = base64.b64encode(path.read_bytes()).decode()
        return dg.MetadataValue.md(f"![chart](data:image/png;base64,{picture})")
    return dg.MetadataValue.url(report_url(project, path.relative_to(project.reports).as_posix()))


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
