"""Prevalence intervals beside ppi-python's, and routing, when people label only a random sample.

python -m annomap_tests.benchmarks.decisions [--draws N] [--only prevalence|routing]
"""

import os
from pathlib import Path

import click
import numpy as np

from annomap_assets.judging.decisions.prevalence import prevalences
from annomap_assets.judging.decisions.routing import joint_labels, mistakes, route
from annomap_tests.judging.corpora import corpus_of, read_judges

SETS = ("cebab_aspects", "cebab_stars", "summeval")
ONE = "gpt-4o"


def samples(coders, machines, options, size, draws):
    """Corpora whose first `size` items are a random draw, each with its order."""
    for seed in range(draws):
        order = np.random.default_rng(seed).permutation(coders.shape[1])
        shuffled = {name: said[order] for name, said in machines.items()}
        yield corpus_of(coders[:, order], shuffled, voted=size, **options), order


def span(values, form):
    low, high = format(min(values), form), format(max(values), form)
    return low if low == high else f"{low} to {high}"


def prevalence_rows(folder, name, draws):
    from ppi_py import ppi_mean_ci

    coders, llms, options = read_judges(folder, name)
    whole = corpus_of(coders, llms, **options)
    quantities = dict(zip(whole.panel.classes, np.eye(options["classes"]), strict=True))
    quantities |= {None: whole.scale} if options["is_scale"] else {}
    labels = {label: whole.human_mean(values) for label, values in quantities.items()}
    useless = {ONE: np.random.default_rng(0).permutation(llms[ONE])}
    for title, machines in [(ONE, {ONE: llms[ONE]}), ("useless", useless), ("all six", llms)]:
        found = {label: [] for label in quantities}
        for corpus, order in samples(coders, machines, options, 150, draws):
            for row in prevalences(corpus, None, ONE):
                if row["estimator"] == "combined":
                    human, machine = labels[row["label"]], quantities[row["label"]][machines[ONE][order]]
                    low, high = np.ravel(
                        ppi_mean_ci(human[order[:150]], machine[:150], machine[150:], alpha=0.05)
                    )
                    ours, true = (row["ci_low"], row["ci_high"]), human.mean()
                    covers = ours[0] <= true <= ours[1], low <= true <= high
                    found[row["label"]].append((*covers, ours[1] - ours[0], high - low, row["worth"]))
        groups = {"mean": [found.pop(None)]} if options["is_scale"] else {}
        for what, results in (groups | {"shares": list(found.values())}).items():
            ours, theirs, width, peer_width, worth = np.mean(results, axis=1).T
            cells = (
                span(ours, ".1%"),
                span(theirs, ".1%"),
                span(width / peer_width, ".3f"),
                span(worth, ".0f"),
            )
            yield f"| {name}, {what} | {title} | {' | '.join(cells)} |"


def routing_rows(folder, name, draws):
    coders, llms, options = read_judges(folder, name)
    whole = corpus_of(coders, llms, **options)
    is_wrong = mistakes(whole, joint_labels(whole).label, 1)
    for size in (150, 400):
        cells = []
        for target in (0.05, 0.1, 0.2, 0.4):
            results = []
            for corpus, order in samples(coders, llms, options, size, draws):
                is_left = (route(corpus, target, 1)[1]["route"] == "machine").to_numpy()[size:]
                errors = is_wrong[order[size:]][is_left]
                results.append((errors.sum() <= target * len(errors), is_left.any(), is_left.mean()))
            cells.append("{:.1%}, {:.0%}, {:.0%}".format(*np.mean(results, axis=0)))
        yield f"| {name} | {size} | {' | '.join(cells)} |"


@click.command(help=__doc__)
@click.option("--draws", default=500, show_default=True)
@click.option("--only", type=click.Choice(["prevalence", "routing"]))
def main(draws, only):
    tables = {
        "prevalence": (prevalence_rows, "Set | Machines | Coverage | ppi-python's | Width over its | Worth"),
        "routing": (
            routing_rows,
            "Target met, threshold found, work saved | Labelled | 5% | 10% | 20% | 40%",
        ),
    }
    for rows, header in [tables[only]] if only else tables.values():
        print(f"\n| {header} |\n|---|---|--:|--:|--:|--:|")
        for name in SETS:
            for row in rows(Path(os.environ["ANNOMAP_CORPORA"]), name, draws):
                print(row, flush=True)


if __name__ == "__main__":
    main()
