"""The command and its subcommands, each imported only when it is used."""

import atexit
import gc
import importlib
import os
from pathlib import Path
from typing import Any

import click

from annomap_assets.errors import AnnomapError
from annomap_assets.store.format import check_project_format

COMMANDS = {
    "add": "Read annotation files, and add them as a dataset.",
    "run": "Build whatever is missing or out of date.",
    "status": "Show what is current, stale, running or failed.",
    "sql": "Query the results.",
    "report": "Write a dataset's HTML report.",
    "review": "Settle doubtful labels in the browser.",
    "export": "Write a table, a review sheet or a training set to a file.",
    "predict": "Label new texts with a trained model, or save that model.",
    "pull": "Fetch new annotations from a live Label Studio project.",
    "push": "Send the review queue or the next tasks to that project.",
    "audit": "Plan, export and read back an audit of a machine labeller.",
    "simulate": "Simulate judging a labeller against imperfect gold labels.",
    "ui": "Start the web UI, the schedule and the file sensor.",
    "worker": "Start a worker of a cluster.",
    "clean": "Delete the stored files of removed datasets and models.",
}


def _refuse_repeats(command: click.Command, parent: click.Context, args: list[str]) -> None:
    """Of an option that takes one value and is given twice, click would keep the last in silence."""
    ctx = click.Context(command, parent, resilient_parsing=True)
    _, rest, given = command.make_parser(ctx).parse_args(list(args))
    for option in given:
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if takes_one and given.count(option) > 1:
            raise click.UsageError(
                f"{option.opts[0]} takes one value, and was given twice. Keep one of them."
            )
    if isinstance(command, click.Group) and rest and (inner := command.get_command(ctx, rest[0])):
        _refuse_repeats(inner, ctx, rest[1:])


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"annomap_assets.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _refuse_repeats(command, ctx, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AnnomapError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error}.\nCheck the path, its permissions and the free space."
            ) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--project",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    envvar="ANNOMAP_PROJECT",
    help="The project folder. Else $ANNOMAP_PROJECT, else the current one.",
)
@click.version_option(package_name="annomap")
@click.pass_context
def main(ctx: click.Context, project: Path) -> None:
    """Data maps, consensus and labeller evaluation for texts with several annotators."""
    # Importing makes a million lasting objects, which the collector would otherwise search again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Its last search alone would take up to two seconds.
    # PyTorch's threads would spin 300 times as long for each other, and on a busy machine train half as fast.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    check_project_format(project)
    ctx.obj = project
