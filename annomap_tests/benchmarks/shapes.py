"""What the shape of a study does to its cost. Each figure is a new process on one thread, and the votes are synthetic.

python -m annomap_tests.benchmarks.shapes [classes | small | votes | odd | accuracy]... [--most-votes 10000000]

A child's peak memory starts from its parent's, so this module imports nothing large until a child needs it.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import click

VOTES, ANNOTATORS, CLASSES = 30_000, 200, 10
ROUNDS = 11
THREADS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
FIRST_ANSWERS = {
    "annomap": "import annomap; assert annomap.analyze(votes)['final_labels'].height",
    "crowd-kit": "from crowdkit.aggregation import DawidSkene; "
    "DawidSkene().fit_predict(votes.rename(columns={'item': 'task', 'annotator': 'worker'}))",
}
ODD_STUDIES = """
import sys, warnings, annomap
from annomap_tests.analysis.test_odd_studies import accuracy, shapes, study
warnings.simplefilter("ignore")
votes, truth = study(**shapes(100)[sys.argv[1]])
result = annomap.analyze(votes, yes=True)
assert result["findings"].height
print(f"{votes.height:,} | {accuracy(result, truth):.1%}")
"""


def python(*arguments):
    """The process's CPU seconds, its peak gigabytes and its output."""
    with tempfile.TemporaryFile("w+") as errors:
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(
            command, env=os.environ | THREADS, stdout=subprocess.PIPE, stderr=errors, text=True
        )
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            raise click.ClickException(output + errors.read())
    return (
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024),
        output,
    )


def write_project(folder, votes, annotators, classes):
    import polars as pl

    from annomap_tests.analysis.consensus.crowds import simulate

    made, _ = simulate(votes // 5, annotators, classes)
    rows = pl.DataFrame({"item": made.item, "annotator": made.annotator, "label": made.label})
    rows.select(pl.format(f"{name} {{}}", name).alias(name) for name in rows.columns).write_csv(
        Path(folder, "votes.csv")
    )
    Path(folder, "annomap.toml").write_text('[datasets.votes]\nfiles = "votes.csv"\n', encoding="utf-8")


def written(folder, *shape):
    python("-c", f"from {__spec__.name} import write_project; write_project({folder!r}, *{shape})")
    return folder


def whole_runs(*shapes):
    """Each shape's `annomap run --no-training`, beside the first's."""
    click.echo(
        "| Votes | Annotators | Classes | CPU seconds | Times the first | Peak GB | |\n"
        + "|--:" * 6
        + "|---|"
    )
    first = None
    for shape in shapes:
        with tempfile.TemporaryDirectory() as folder:
            seconds, peak, output = python(
                "-m", "annomap_assets", "--project", written(folder, *shape), "run", "--no-training"
            )
        first, sizes = first or seconds, " | ".join(f"{each:,}" for each in shape)
        note = "The consensus is refused." * ("takes at most" in " ".join(output.split()))
        click.echo(f"| {sizes} | {seconds:.1f} | {seconds / first:.2f} | {peak:.2f} | {note} |")


def small_data():
    click.echo("| Classes | CPU seconds: annomap | crowd-kit | Ratio |\n" + "|--:" * 4 + "|")
    for classes in (2, CLASSES):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(written(folder, VOTES, ANNOTATORS, classes), "votes.csv")
            start = f"import pandas; votes = pandas.read_csv({str(path)!r}); "
            rounds = [
                [python("-c", start + each)[0] for each in FIRST_ANSWERS.values()] for _ in range(ROUNDS)
            ]
        columns = [*zip(*rounds, strict=True), [ours / theirs for ours, theirs in rounds]]
        cells = (f"{statistics.median(each):.2f} ({min(each):.2f} to {max(each):.2f})" for each in columns)
        click.echo(f"| {classes} | {' | '.join(cells)} |")


def odd_studies():
    click.echo(
        "| Study, up to its findings | Votes | Right | CPU seconds | Peak GB |\n|---" + "|--:" * 4 + "|"
    )
    names = python(
        "-c", "from annomap_tests.analysis.test_odd_studies import shapes; print(*shapes(1), sep='\\n')"
    )[2]
    for name in names.splitlines():
        seconds, peak, output = python("-c", ODD_STUDIES, name)
        click.echo(f"| {name} | {output.strip()} | {seconds:.1f} | {peak:.1f} |")


def compare_models():
    """The models for many classes beside those for few, on the same crowds. Three of an item's six votes are hidden."""
    from unittest.mock import patch

    import numpy as np

    from annomap_assets.analysis.consensus.estimate import estimate
    from annomap_assets.analysis.consensus.hidden_votes import HiddenVotes
    from annomap_assets.analysis.truth.answers import possible_labels
    from annomap_assets.analysis.truth.inference import Observations, infer
    from annomap_tests.analysis.consensus.crowds import crowd, no_content

    def scores(votes, truth):
        is_shown = (
            np.random.default_rng(0).permuted(np.tile(np.arange(6) < 3, (len(truth), 1)), axis=1).ravel()
        )
        test = HiddenVotes(shown := votes.where(is_shown), votes.where(~is_shown))
        found = estimate(shown, no_content(shown))
        forecast = test.predict(found, 3)
        inferred = infer(Observations(shown, forecast.probabilities, found.crowd_choice()))
        right = np.where(possible_labels(shown), inferred, -1).argmax(axis=1) == truth
        brier = ((inferred - np.eye(votes.n_classes)[truth]) ** 2).sum(axis=1)
        return np.array([right.mean(), brier.mean(), *(each[0] for each in test.score(forecast).values())])

    print("| Sparse less dense | Accuracy | Brier score | Log loss | AUROC |\n|---" + "|--:" * 4 + "|")
    for kind in ("confusable", "shared", "skill", "spam", "one-sided"):
        gains = []
        for seed, design in enumerate([(3000, 20, 25), (1500, 100, 30), (1500, 30, 50), (1000, 50, 100)]):
            votes, truth = crowd(kind, *design, per_item=6, is_skewed=seed % 2, seed=seed)
            with patch("annomap_assets.analysis.votes.MANY_CLASSES", votes.n_classes):
                dense = scores(votes, truth)
            gains.append(scores(votes, truth) - dense)
        cells = (
            f"{each.mean():+.3f} ({each.min():+.3f} to {each.max():+.3f})" for each in np.transpose(gains)
        )
        print(f"| {kind} | {' | '.join(cells)} |")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["classes", "small", "votes", "odd", "accuracy"]))
@click.option("--most-votes", default=1_000_000, help="The largest study of the part `votes`.")
def main(parts, most_votes):
    others = [(ANNOTATORS, CLASSES), (ANNOTATORS, 100), (2_000, CLASSES), (ANNOTATORS, 1_000), (5_000, 1_000)]
    sizes = [size for size in (10**5, 10**6, 10**7) if size <= most_votes]
    every = {
        "classes": lambda: whole_runs(*((VOTES, *other) for other in others)),
        "small": small_data,
        "votes": lambda: whole_runs(*((size, ANNOTATORS, CLASSES) for size in sizes)),
        "odd": odd_studies,
        "accuracy": lambda: click.echo(
            python("-c", f"import {__spec__.name} as it; it.compare_models()")[2], nl=False
        ),
    }
    for part in parts or every:
        every[part]()
        click.echo()


if __name__ == "__main__":
    main()
