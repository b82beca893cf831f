"""annomap sql"""

import csv
import json
import math
import os
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

import click
import duckdb

from annomap_assets.cli.text import print_table, printable
from annomap_assets.errors import AnnomapError
from annomap_assets.steps.cache.freshness import database_for

TABLE_ROWS = 200
FETCH_ROWS = 10_000


@click.command("sql", context_settings={"ignore_unknown_options": True})  # A query may begin with a comment.
@click.argument("query")
@click.option(
    "--format", "form", type=click.Choice(["table", "csv", "json"], case_sensitive=False), default="table"
)
@click.pass_obj
def command(folder: Path, query: str, form: str) -> None:
    """Run a read-only QUERY on annomap.duckdb, or the queries in the file of that name.

    As a table, every result is shown. As CSV or JSON, the last one is. Tables that are out of date are named on stderr.
    """
    if os.path.isfile(query):  # noqa: PTH113 (Path.is_file raises for a query too long to be a name)
        query = Path(query).read_text(encoding="utf-8-sig")
    elif query.lower().endswith(".sql"):
        raise AnnomapError(f"There is no file {query}.")
    with database_for(folder, query) as (connection, notices):
        for notice in notices:
            click.echo(printable(f"Warning: {notice}"), err=True)
        try:
            statements = connection.extract_statements(query)
            if not statements:
                raise AnnomapError('The query is empty. Try: annomap sql "show tables"')
            for statement in statements:
                connection.execute(statement)
                if form == "table" or statement is statements[-1]:
                    columns = [column[0] for column in connection.description]
                    {"table": _table, "csv": _csv, "json": _json}[form](columns, connection)
        except duckdb.Error as error:
            raise AnnomapError(str(error)) from error


def _table(columns: list[str], result: duckdb.DuckDBPyConnection) -> None:
    rows = result.fetchmany(TABLE_ROWS + 1)
    print_table(columns, rows[:TABLE_ROWS])
    if len(rows) > TABLE_ROWS:
        click.echo(f"The first {TABLE_ROWS} rows. For all of them, use --format csv.")


def _csv(columns: list[str], result: duckdb.DuckDBPyConnection) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    while rows := result.fetchmany(FETCH_ROWS):
        writer.writerows(rows)


def _json(columns: list[str], result: duckdb.DuckDBPyConnection) -> None:
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise AnnomapError(
            f'Two columns are named "{repeated[0]}", and JSON can hold only one. Rename one with AS.'
        )
    separator = ""
    sys.stdout.write("[")
    while rows := result.fetchmany(FETCH_ROWS):
        for row in rows:
            record = _plain(dict(zip(columns, row, strict=True)))
            sys.stdout.write(separator + json.dumps(record, ensure_ascii=False, default=str))
            separator = ",\n"
    sys.stdout.write("]\n")


def _plain(value: Any) -> Any:
    """JSON has no decimal type, NaN or infinity."""
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value
