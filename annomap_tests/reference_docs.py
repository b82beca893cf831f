"""The pages of docs/ that are generated from declarations. Run as a program, it writes them."""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path

import click
from pydantic_core import to_jsonable_python

from annomap_assets.cli.main import COMMANDS, main
from annomap_assets.project.settings import Settings, section_of
from annomap_assets.steps.pipeline import STEPS
from annomap_assets.store.tables.operations import STATUS

DOCS = Path(__file__).resolve().parents[1] / "docs"
GENERATED = "<!-- Generated from the code by `make docs`. -->"


def _cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def tables_page():
    groups = {step.name: step.writes for step in STEPS} | {"every run": [STATUS]}
    lines = [
        "# Tables",
        GENERATED,
        "",
        "The tables of `annomap.duckdb`, by the step that builds them. Ids and labels are text.",
        "A `?` marks a column that can be null. The key is in bold. The database holds these descriptions as comments.",
        "",
        *(f"- {name}: " + ", ".join(f"[{t.name}](#{t.name})" for t in each) for name, each in groups.items()),
    ]
    for table in (table for _, tables in groups.items() for table in tables):
        partition = " and ".join(f"`{name}`" for name in table.scope.columns)
        lines += [
            "",
            f"## {table.name}",
            "",
            table.description + (f" Partitioned by {partition}." if partition else ""),
        ]
        lines += ["", "| Column | Type | Meaning |", "|---|---|---|"]
        for column in table.columns:
            name = f"**`{column.name}`**" if column.name in table.key else f"`{column.name}`"
            values = (
                f" One of: {', '.join(f'`{value}`' for value in column.one_of)}." if column.one_of else ""
            )
            lines.append(
                f"| {name} | {column.type}{'?' * column.nullable} | {_cell(column.description + values)} |"
            )
    return lines


def sections(parent=Settings, prefix=""):
    """Each table of annomap.toml, with its heading."""
    for name, field in parent.model_fields.items():
        if section := section_of(field.annotation):
            heading = prefix + name + (".NAME" if "dict[" in str(field.annotation) else "")
            yield heading, section
            yield from sections(section, f"{heading}.")


def docstrings(section):
    """Each field's. Pydantic can read them too, but every start of annomap would then parse the source."""
    return {
        field.target.id: inspect.cleandoc(text.value.value)
        for each in reversed(section.__mro__)
        if each.__module__.startswith("annomap_assets")
        for field, text in pairwise(ast.parse(inspect.getsource(each)).body[0].body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def settings_page():
    lines = [
        "# Settings",
        GENERATED,
        "",
        "Every key of `annomap.toml`. An unknown key is an error that names it.",
    ]
    for heading, section in sections():
        lines += [
            "",
            f"## [{heading}]",
            "",
            _cell(section.__doc__),
            "",
            "| Key | Default | Meaning |",
            "|---|---|---|",
        ]
        meanings = docstrings(section)
        for name, field in section.model_fields.items():
            default = (
                None
                if field.is_required()
                else to_jsonable_python(field.get_default(call_default_factory=True))
            )
            shown = "" if default in (None, "", [], {}) else f"`{json.dumps(default)}`"
            lines.append(f"| `{name}` | {shown} | {_cell(meanings[name])} |")
    return [*lines, "", *ENVIRONMENT.splitlines()]


ENVIRONMENT = """\
## Environment variables

| Variable | Meaning |
|---|---|
| `ANNOMAP_PROJECT` | The project folder, unless `--project` is given. |
| `ANNOMAP_CORPORA` | A folder with a subfolder per built-in corpus, read in place of a download. |
| `ANNOMAP_CACHE` | Where downloads, tokens and encoder outputs are kept. By default, `.annomap/cache`. |
"""


def commands(group=main, parent=None):
    """Each command's context."""
    context = parent or click.Context(
        main, info_name="annomap", terminal_width=100, max_content_width=100, **main.context_settings
    )
    for name in COMMANDS if parent is None else group.commands:
        command = group.get_command(context, name)
        child = click.Context(command, parent=context, info_name=name)
        yield from commands(command, child) if isinstance(command, click.Group) else [child]


def commands_page():
    lines = ["# Commands", GENERATED, "", "`--project DIR` goes before the command's name."]
    for context in commands():
        lines += ["", f"## {context.command_path}", "", "```", context.get_help(), "```"]
    return lines


def pages():
    made = {"tables.md": tables_page(), "settings.md": settings_page(), "commands.md": commands_page()}
    return {DOCS / name: "\n".join(lines) + "\n" for name, lines in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
