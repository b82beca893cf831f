"""What the numbers of an interval question show. All of it is said in distances."""

from collections.abc import Callable, Iterator
from statistics import fmean

import polars as pl

from annomap_assets.report.findings.agreement import can_tell, reading, unmeasured
from annomap_assets.report.findings.annotators import SUSPECT_VERDICTS
from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import Row, Stored, where
from annomap_assets.report.wording import counted, decimal, listed, rating, spelled_out
from annomap_assets.store.tables.consensus import ACCUSING_VERDICTS, REVIEW_QUEUE
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS
from annomap_assets.store.tables.studies import ITEM_SCORES, OUTLYING_VOTES, RATER_SCALES


def findings(stored: Stored, name: Callable[[str], str]) -> Iterator[Finding]:
    people = [row for row in stored.rows(RATER_SCALES, role="annotator") if row["votes"]]
    usual = fmean([row["distance"] for row in people], [row["votes"] for row in people]) if people else None
    if alpha := stored.first(AGREEMENT_COEFFICIENTS, coefficient="alpha_interval"):
        yield _agreement(stored, alpha, usual)
    if people and can_tell(stored):
        yield _review(stored)
        yield _annotators(people, name)
    if usual is not None and (
        machines := [r for r in stored.rows(RATER_SCALES, role="machine") if r["votes"]]
    ):
        best = min(machines, key=lambda row: row["distance"])
        yield Finding(
            "labellers",
            f'The machine labeller "{best["rater"]}" rates {rating(best["distance"])} away from the people'
            f"{', the nearest of ' + str(len(machines)) if len(machines) > 1 else ''}.",
            f"An annotator is usually {rating(usual)} away from the others. The machine is {rating(abs(best['bias']))} "
            f"too {'high' if best['bias'] > 0 else 'low'} on average, which you can take off its numbers.",
        )


def _agreement(stored: Stored, alpha: Row, distance: float | None) -> Finding:
    if instead := unmeasured(stored, alpha):
        return instead
    of_mean = stored.rows(AGREEMENT_COEFFICIENTS, coefficient="icc_1k")[0]
    usual = (
        ""
        if distance is None
        else f"A vote lies {rating(distance)} from the mean of the others, on average. "
    )
    advice = (
        reading(alpha)[1]
        if not can_tell(stored)
        else "The scores in final_labels are steady enough to use."
        if (of_mean["value"] or 0) >= 0.8
        else "Collect more votes on each item, or anchor the scale with examples."
    )
    return Finding(
        "agreement",
        f"The annotators agree {reading(alpha)[0]}.",
        f"{usual}On a scale where guessing scores 0 and perfect agreement 1, single votes score {spelled_out(alpha)} "
        f"by Krippendorff's interval alpha, and the items' means {decimal(of_mean['value'])} by the ICC. {advice}",
    )


def _review(stored: Stored) -> Finding:
    outliers = sum(stored.counts(OUTLYING_VOTES, "annotator_id").values())
    disputed = stored.counts(REVIEW_QUEUE, "verdict").get("honest disagreement", 0)
    margin = (
        stored.scan(ITEM_SCORES)
        .select(((pl.col("ci_high") - pl.col("ci_low")) / 2).median())
        .collect()
        .item()
    )
    return Finding(
        "review",
        f"{counted(outliers, 'vote lies', 'votes lie')} far from the others on the same item."
        if outliers
        else "No vote lies far from the others on its item.",
        ("Check those in the table outlying_votes for slips. " if outliers else "")
        + (
            f"On {counted(disputed, 'item')} all the votes lie far apart, which calls for clearer guidelines. "
            if disputed
            else ""
        )
        + f"A typical score is known to within {rating(margin)} either way. "
        "The review queue starts with the least certain.",
    )


def _annotators(people: list[Row], name: Callable[[str], str]) -> Finding:
    def named(*verdicts: str) -> list[str]:
        return [name(row["rater"]) for row in people if row["verdict"] in verdicts]

    blind, biased = named(*ACCUSING_VERDICTS), named("rates high", "rates low")
    sentences = [
        f"The numbers of {listed(blind)} do not rise and fall with the others'. Read some before you act."
    ] * bool(blind)
    if suspects := named(*SUSPECT_VERDICTS):
        sentences.append(f"The numbers of {listed(suspects)} may be partly or wholly random. Read some.")
    if reverse := named("reversed"):
        sentences.append(f"Check which way round the scale was read by {listed(reverse)}.")
    if erratic := named("erratic"):
        sentences.append(f"The votes of {listed(erratic)} stray much further than is usual.")
    if biased:
        sentences.append(
            f"{counted(len(biased), 'annotator rates', 'annotators rate')} steadily higher or lower than the rest, "
            "which the scores allow for."
        )
    if unjudged := len(where(people, verdict="too few votes")):
        sentences.append(
            f"There are too few telling votes to judge {unjudged:,} of the {len(people):,} annotators."
        )
    conclusion = (
        "No annotator can be judged."
        if unjudged == len(people)
        else f"{counted(len(suspects), 'annotator')} may be ignoring the items."
        if suspects
        else "No annotator is shown to ignore the items, but many cannot be judged."
        if 2 * unjudged >= len(people)
        else "No annotator seems to ignore the items."
    )
    return Finding(
        "annotators",
        f"{counted(len(blind), 'annotator seems', 'annotators seem')} to ignore the items."
        if blind
        else conclusion,
        " ".join(sentences) or "All of them use the scale alike.",
    )
