"""One whole `annomap run` on many synthetic votes: each step's seconds and peak memory.

python -m annomap_tests.benchmarks.scale [VOTES]... [--keep FOLDER]

The votes have texts, topics, demographics and a machine labeller. Training is kept short: the encoder is one
random layer, 32 wide, batches are large, and the Single-GT model has two epochs. A step's peak is the
highest sample since the step before it ended.
"""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import click
import psutil

from annomap_tests.benchmarks.training_contenders import peak_gigabytes

SETTINGS = """
[datasets.large]
files = "votes.csv"
item_files = "items.csv"
annotator_files = "annotators.csv"
machine = "model_label"
[analysis]
encoder = "encoder"
[models.disco]
batch_size = 2000
[models.quick]
batch_size = 500
epochs = 2
"""
ANNOTATORS = 5_000
FINISHED = re.compile(r"✓ (?:large: |large/|project: )(.+) \(([\d.]+) s\)")
SAMPLE_SECONDS = 0.02


def write_project(folder, count):
    import numpy as np
    import polars as pl

    from annomap_tests.analysis.consensus.crowds import simulate
    from annomap_tests.support import make_tiny_encoder

    votes, truth = simulate(count // 5, ANNOTATORS, 3)
    item, who = pl.format("item{}", "item"), pl.format("worker{}", "who")
    label = pl.col("label").replace_strict({0: "negative", 1: "neutral", 2: "positive"})
    mood = pl.col("truth").replace_strict({0: "awful", 1: "fine", 2: "lovely"})
    text = pl.format(
        "The room was {} on the day of this synthetic visit, which has the number {}.", mood, "item"
    )
    pl.LazyFrame(
        {"item": votes.item, "who": votes.annotator, "label": votes.label, "truth": truth[votes.item]}
    ).select(item_id=item, text=text, annotator=who, label=label).sink_csv(folder / "votes.csv")
    slips = np.random.default_rng(1).random(len(truth)) < 0.1
    pl.LazyFrame({"label": (truth + slips) % 3}).with_row_index("item").select(
        item_id=item, topic=pl.format("topic{}", pl.col("item") % 20), model_label=label
    ).sink_csv(folder / "items.csv")
    pl.LazyFrame({"who": range(ANNOTATORS)}).select(
        annotator=who, region=pl.format("region{}", pl.col("who") % 4)
    ).sink_csv(folder / "annotators.csv")
    make_tiny_encoder(folder / "encoder", layers=1)
    (folder / "annomap.toml").write_text(SETTINGS, encoding="utf-8")


def watch(process, samples):
    """Notes the resident gigabytes until the process ends."""
    while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
        samples.append(process.memory_info().rss / 1e9)
        time.sleep(SAMPLE_SECONDS)


def measure(folder):
    """Yields each step's name, seconds and peak gigabytes, and lastly the whole command's."""
    environment = {name: value for name, value in os.environ.items() if name != "ANNOMAP_CACHE"}
    command = [sys.executable, "-u", "-m", "annomap_assets", "--project", folder, "run"]
    started, samples, seen, in_steps = time.perf_counter(), [], 1, 0
    process = psutil.Popen(command, env=environment, stdout=subprocess.PIPE, encoding="utf-8")
    watcher = threading.Thread(target=watch, args=(process, samples))
    watcher.start()
    for line in process.stdout:
        if step := FINISHED.match(line):
            yield step[1], float(step[2]), max(samples[seen - 1 :])
            seen, in_steps = len(samples), in_steps + float(step[2])
        elif " skipped. " in line:
            click.echo(line, nl=False, err=True)
    watcher.join()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        code = os.waitstatus_to_exitcode(status)
        raise click.ClickException(
            f"The run ended with status {code}, after a peak of {max(samples):.1f} GB."
        )
    total = time.perf_counter() - started
    yield "Planning and publishing", total - in_steps, max(samples[seen - 1 :])
    yield "The whole command", total, peak_gigabytes(usage)


@click.command(help=__doc__)
@click.argument("counts", nargs=-1, type=int)
@click.option("--keep", type=click.Path(path_type=Path), help="Leave the projects in this folder.")
def main(counts, keep):
    click.echo("| Votes | Step | Seconds | Peak GB |\n|--:|---|--:|--:|")
    for count in counts or (1_000_000, 10_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            folder = (keep or Path(scratch)) / str(count)
            if folder.exists():
                raise click.UsageError(f"{folder} is left from another run. Remove it.")
            folder.mkdir(parents=True)
            # A child's peak memory starts from its parent's, so this process must stay small.
            code = f"from {__spec__.name} import *; write_project(Path(sys.argv[1]), {count})"
            subprocess.run([sys.executable, "-c", code, folder], check=True)
            for name, seconds, gigabytes in measure(folder):
                click.echo(f"| {count:,} | {name} | {seconds:.0f} | {gigabytes:.1f} |")
            click.echo(f"The report has {(folder / 'reports' / 'large.html').stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
