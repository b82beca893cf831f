"""The parts of `training` that time the command itself, each in a fresh project."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import click

from annomap_assets.training import hub
from annomap_tests.benchmarks.training_contenders import ENCODERS, peak_gigabytes, spread


@contextmanager
def fresh_project():
    """Yields the command line, with a cache of its own."""
    with tempfile.TemporaryDirectory() as folder:
        yield ["env", "-u", "ANNOMAP_CACHE", sys.executable, "-m", "annomap_assets", "--project", folder]


def timed(command):
    """Seconds and peak gigabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"This failed: {' '.join(command)}")
    return time.perf_counter() - started, peak_gigabytes(usage)


def cold_map(analysis=""):
    """Seconds, peak gigabytes and the number of training items."""
    hub.locate(ENCODERS["minilm"])
    with fresh_project() as annomap:
        Path(annomap[-1], "annomap.toml").write_text(f"[analysis]\n{analysis}", encoding="utf-8")
        result = timed([*annomap, "run", "--dataset", "mda", "--model", "quick", "--asset", "data_maps"])
        query = "select count(*) as n from data_maps where not is_held_out"
        return *result, json.loads(subprocess.check_output([*annomap, "sql", query, "--format", "json"]))[0][
            "n"
        ]


def print_commands(rounds):
    commands = {
        "run, with nothing changed": ["run"],
        "sql": ["sql", "select count(*) from items"],
        "--help": ["--help"],
    }
    with fresh_project() as annomap:
        timed([*annomap, "run", "--dataset", "demo"])
        seconds = [[timed([*annomap, *each])[0] for each in commands.values()] for _ in range(rounds)]
    click.echo("\n| On the demo, annomap | Seconds, median (range) |\n|---|--:|")
    for name, each in zip(commands, zip(*seconds, strict=True), strict=True):
        click.echo(f"| {name} | {spread(each, '.2f')} |")
