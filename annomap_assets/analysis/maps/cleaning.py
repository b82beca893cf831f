"""Whether a model learns more from cleaned labels, judged on the same held-out items."""

from collections.abc import Mapping, Sequence

import numpy as np

from annomap_assets.analysis.bootstrap import Bootstrap, Row, interval, ratio
from annomap_assets.analysis.votes import NO_LABEL, Floats, Integers

FEWEST_TRUSTED = 20


def cleaning_rows(predictions: Mapping[str, Sequence[Floats]], votes: Floats, trusted: Integers) -> list[Row]:
    """For each way of training, each seed's probabilities by held-out item and class. `votes` counts the same."""
    bootstrap, known = Bootstrap(np.arange(len(votes))), trusted != NO_LABEL

    def scores(predicted: Floats) -> dict[str, Floats]:
        top, total = predicted.argmax(axis=1), bootstrap.total(votes.sum(axis=1))
        found = {
            "vote_accuracy": ratio(bootstrap.total(votes[np.arange(len(top)), top]), total),
            "vote_log_loss": ratio(bootstrap.total(-(votes * np.log(predicted + 1e-9)).sum(axis=1)), total),
        }
        if known.sum() >= FEWEST_TRUSTED:
            found["trusted_accuracy"] = bootstrap.mean((top == trusted)[known].astype(float), known)
        return found

    rng, means = np.random.default_rng(0), {}
    for way, seeds in predictions.items():
        by_seed = [scores(each) for each in seeds]
        for metric in by_seed[0]:
            # Another seed would give another model, so the seeds are resampled as well as the items.
            values = np.array([each[metric] for each in by_seed])
            drawn = rng.integers(len(values), size=values.shape)
            drawn[:, 0] = np.arange(len(values))
            means[way, metric] = np.take_along_axis(values, drawn, axis=0).mean(axis=0)
    rows = []
    for (way, metric), value in means.items():
        n = int(known.sum()) if metric == "trusted_accuracy" else len(votes)
        row = {"trained_on": way, "metric": metric, **interval(value), "seeds": len(predictions[way]), "n": n}
        if way != "majority":
            row |= interval(value - means["majority", metric], "difference", "difference_")
        rows.append(row)
    return rows
