"""What an asset's page in the UI shows."""

import dagster as dg

from annomap_assets.engine.context import Exhibit
from annomap_assets.orchestration.partitions import key_of
from annomap_assets.store.catalog import StoredFile
from annomap_assets.store.frames import scan_table
from annomap_assets.store.schema import Table

PREVIEW_ROWS = 8
PREVIEW_CHARACTERS = 160


def column_schema(table: Table) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(
                each.name, each.type, each.description, dg.TableColumnConstraints(nullable=each.nullable)
            )
            for each in table.all_columns
        ]
    )


def materialization_metadata(file: StoredFile, was_rebuilt: bool) -> dict[str, dg.MetadataValue]:
    made = file.record.provenance
    notes = {"skipped": made.skipped, "warnings": "\n".join(made.warnings)}
    return {
        "dagster/row_count": dg.MetadataValue.int(file.record.rows),
        "preview": _preview(file),
        "rebuilt": dg.MetadataValue.bool(was_rebuilt),
        **{title: dg.MetadataValue.text(note) for title, note in notes.items() if note},
    }


def observation(exhibit: Exhibit) -> dg.AssetObservation:
    value = dg.MetadataValue.url(exhibit.url) if exhibit.url else dg.MetadataValue.md(exhibit.markdown or "")
    return dg.AssetObservation(
        exhibit.table.name, partition=key_of(exhibit.partition), metadata={exhibit.title: value}
    )


def _preview(file: StoredFile) -> dg.MetadataValue:
    """A table rather than Markdown, so that users' text is never rendered."""
    head = scan_table(file.table, [file.path]).head(PREVIEW_ROWS).collect().drop(file.table.scope.value)
    records = [dg.TableRecord({name: _cell(value) for name, value in row.items()}) for row in head.to_dicts()]
    schema = dg.TableSchema([dg.TableColumn(name) for name in head.columns])
    return dg.MetadataValue.table(records, schema)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return "" if value is None else str(value)[:PREVIEW_CHARACTERS]
