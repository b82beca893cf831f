"""How good the machine labellers are."""

from collections.abc import Iterator

from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import Row, Stored, distinct, where
from annomap_assets.report.wording import ESTIMATORS, interval, percent, points, spelled_out
from annomap_assets.store.tables.judging import LABELLER_COMPARISONS, LABELLER_EVALUATIONS


def best_estimate(rows: list[Row]) -> Row | None:
    """Among one labeller's rows, its accuracy by the most trustworthy estimator that the data supports."""
    known = {row["estimator"]: row for row in where(rows, label=None, metric="agreement")}
    return next((row for name in ESTIMATORS if (row := known.get(name)) and row["value"] is not None), None)


def findings(stored: Stored) -> Iterator[Finding]:
    machines = stored.rows(LABELLER_EVALUATIONS, role="machine")
    for labeller in distinct(machines, "labeller"):
        if (best := best_estimate(where(machines, labeller=labeller))) is None:
            yield Finding(
                "labellers", f'"{labeller}" cannot be scored.', "Have people label some of its items."
            )
            continue
        gap = stored.first(
            LABELLER_COMPARISONS, **{k: best[k] for k in ("labeller", "estimator", "label", "metric")}
        )
        evidence = f"By {ESTIMATORS[best['estimator']]}, its accuracy is {spelled_out(best, form=percent)}."
        if gap and gap["difference"] is not None:
            lead = f"{points(gap['difference'])} points{interval(gap, points)}"
            evidence += f" Its lead over a typical annotator is {lead}."
        if best["estimator"] != "audit":
            evidence += " To find mistakes that people share with it, start with `annomap audit plan`."
        yield Finding(
            "labellers",
            f'The machine labeller "{labeller}" is right about {percent(best["value"])} of the time.',
            evidence,
        )
