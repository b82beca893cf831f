"""Bias and coverage of each estimator, over simulated studies whose machine's scores are known.

python -m annomap_tests.benchmarks.estimators [--replications N]
"""

from collections import defaultdict

import click
import numpy as np

from annomap_assets.judging.audit import from_audit
from annomap_assets.judging.latent_class import from_latent_class
from annomap_assets.judging.metrics import interval, score
from annomap_assets.judging.panel import ScoredLabels, UnidentifiedError
from annomap_assets.judging.references import against_corrected, against_gold
from annomap_tests.judging.studies import Study, audited

STUDIES = {
    "2,000 items": Study(),
    "10% mislead everyone": Study(misleading=0.1),
    "200 items": Study(items=200),
    "Prevalence 0.02": Study(shares=(0.02, 0.98)),
    "Three classes": Study(shares=(0.2, 0.3, 0.5)),
}
ESTIMATORS = {
    "gold": lambda panel, truth, rng: against_gold(panel, rng),
    "corrected": lambda panel, truth, rng: against_corrected(panel, rng),
    "latent_class": lambda panel, truth, rng: from_latent_class(panel, "llm", rng),
    "audit": lambda panel, truth, rng: from_audit(panel, audited(panel, truth, rng.integers(2**32)), rng),
}
MAIN_ROWS = {("2,000 items", "latent_class"), ("2,000 items", "audit"), ("10% mislead everyone", "audit")}


def measure(study, estimator, replications, seed):
    """For recall and precision of the rarest class: (estimate, low, high) in each replication."""
    results, warned = defaultdict(list), 0
    for replication in range(replications):
        rng = np.random.default_rng([seed, replication])
        panel, truth = study.draw(rng)
        try:
            fitted = ESTIMATORS[estimator](panel, truth, rng)
        except UnidentifiedError:
            continue
        if 0 in fitted.unknown_classes:
            continue
        warned += bool(fitted.warnings)
        scores = score(fitted.tally(ScoredLabels.machine(panel, "llm"))[0], rng)
        for metric in ("recall", "precision"):
            results[metric].append(interval(scores[metric][:, 0]))
    return {metric: np.array(rows) for metric, rows in results.items()}, warned


def table_row(name, estimator, replications, seed):
    study = STUDIES[name]
    results, warned = measure(study, estimator, replications, seed)
    if not results:
        return f"| {name} | `{estimator}` | refused in all {replications:,} runs |"
    cells = []
    for metric, rows in results.items():
        true, (value, low, high) = study.true_scores()[metric][0], rows.T
        covered = ((low <= true) & (true <= high)).mean()
        cells += [f"{value.mean() - true:+.3f}", f"{covered:.1%}", f"{(high - low).mean():.2f}"]
    cells += [f"{len(rows):,}", f"{warned / len(rows):.1%}"]
    return f"| {name} | `{estimator}` | {' | '.join(cells)} |"


@click.command(help=__doc__)
@click.option(
    "--replications", default=2000, show_default=True, help="For the three main rows; a quarter for the rest."
)
@click.option("--seed", default=0, show_default=True)
def main(replications, seed):
    scores = "bias | coverage | width"
    print(f"| Study | Estimator | Recall: {scores} | Precision: {scores} | Runs | Warned |")
    print("|---|---|" + "--:|" * 8)
    for position, name in enumerate(STUDIES):
        # The biased estimators are shown for contrast, which two studies are enough for.
        for estimator in list(ESTIMATORS)[0 if position < 2 else 2 :]:
            runs = replications if (name, estimator) in MAIN_ROWS else replications // 4
            print(table_row(name, estimator, runs, seed), flush=True)


if __name__ == "__main__":
    main()
