"""How far the annotators agree."""

from collections.abc import Iterator
from functools import partial
from statistics import fmean

import polars as pl

from annomap_assets.report.findings.finding import Finding, sentences
from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.wording import COEFFICIENTS, percent, rating, side, spelled_out
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS
from annomap_assets.store.tables.spans import SPAN_AGREEMENTS
from annomap_assets.store.tables.studies import RATER_SCALES
from annomap_assets.store.tables.truth import FINAL_LABELS
from annomap_assets.store.tables.votes import ANNOTATIONS

# Krippendorff's bounds for firm and for tentative conclusions.
FIRM_ALPHA, TENTATIVE_ALPHA = 0.8, 0.667
SLIGHT_ALPHA, FEWEST_ITEMS = 0.2, 20
ALPHA_SCALE = f"where guessing scores 0, perfect agreement 1 and the usual minimum is {TENTATIVE_ALPHA}"
_finding = partial(Finding, "agreement")


def headline_alpha(stored: Stored) -> Row | None:
    """The one that suits the scale."""
    if stored.kind == "spans":
        return stored.first(SPAN_AGREEMENTS, coefficient="alpha_unitized", label=None)
    ordinal = stored.first(AGREEMENT_COEFFICIENTS, coefficient="alpha_ordinal")
    other = "alpha_interval" if stored.kind == "interval" else "alpha_nominal"
    is_ordinal = ordinal and ordinal["value"] is not None
    return ordinal if is_ordinal else stored.first(AGREEMENT_COEFFICIENTS, coefficient=other)


def can_tell(stored: Stored) -> bool:
    """Unless the votes agree beyond chance, they cannot show which labels are wrong, or whom to trust."""
    alpha = headline_alpha(stored)
    return alpha is None or (side(alpha) > 0 and not _is_too_few(stored, alpha))


def _is_too_few(stored: Stored, alpha: Row) -> bool:
    if side(alpha) == 0:
        return alpha["ci_high"] is None or alpha["ci_high"] >= TENTATIVE_ALPHA
    if alpha["ci_low"] != alpha["ci_high"]:
        return False
    # Resampling a few items that are all alike gives an interval of no width.
    shared = stored.scan(ANNOTATIONS).group_by("item_id").len().filter(pl.col("len") > 1)
    return shared.collect(engine="streaming").height < FEWEST_ITEMS


def findings(stored: Stored) -> Iterator[Finding]:
    alpha = headline_alpha(stored)
    cannot = "The votes cannot show which labels are wrong, or whom to trust."
    remedy = "Have a varied sample of the items labelled by several annotators."
    if not alpha:
        if stored.kind == "spans" and stored.files(SPAN_AGREEMENTS):
            why = "No text with a span was seen by two annotators."
            yield _finding("Agreement cannot be measured.", why, remedy)
    elif alpha["value"] is None:
        why = sentences(alpha.get("reason"), cannot)
        yield _finding("Agreement beyond chance cannot be measured.", why, remedy)
    elif _is_too_few(stored, alpha):
        yield _finding("There are too few items to tell how well the annotators agree.", cannot, remedy)
    else:
        conclusion, action = _reading(stored, alpha)
        score = f"With luck taken away, {COEFFICIENTS[alpha['coefficient']]} is {spelled_out(alpha)}, {ALPHA_SCALE}."
        yield _finding(conclusion, sentences(_in_plain_terms(stored), score), action)


def usual_distance(stored: Stored) -> float | None:
    """On a slider, between a vote and the mean of the others."""
    people = [row for row in stored.rows(RATER_SCALES, role="annotator") if row["votes"]]
    return fmean([row["distance"] for row in people], [row["votes"] for row in people]) if people else None


def _in_plain_terms(stored: Stored) -> str | None:
    if stored.kind == "spans":
        [exact] = stored.rows(SPAN_AGREEMENTS, coefficient="f1_exact", label=None)
        return f"A second annotator marks just the same span {percent(exact['value'])} of the time."
    if (distance := usual_distance(stored)) is not None:
        return f"A vote lies {rating(distance)} from the mean of the others, on average."
    raw = stored.first(AGREEMENT_COEFFICIENTS, coefficient="raw_agreement")
    return f"Two votes on the same item match {percent(raw['value'])} of the time." if raw else None


def _reading(stored: Stored, alpha: Row) -> tuple[str, str]:
    export = f"Export the final labels with {stored.typed('export', 'training-set', 'labels.jsonl')}."
    if stored.why_empty(FINAL_LABELS):
        export = f"Export the majority with {stored.typed('export', 'majority_labels', 'majority.csv')}."
    clarify = "Clarify the guidelines, and label a sample again."
    of_mean = stored.first(AGREEMENT_COEFFICIENTS, coefficient="icc_1k")  # Only a slider has one.
    if side(alpha) < 0:
        return (
            "Do not use the labels yet: the annotators agree less often than chance.",
            "Check that everyone reads the labels the same way round.",
        )
    if side(alpha) == 0:
        return "Do not use the labels yet: the annotators agree no better than chance, so far.", clarify
    if alpha["value"] >= FIRM_ALPHA and (alpha["ci_low"] or 0) < TENTATIVE_ALPHA:
        return "The annotators agree well so far, but on few items.", "Have more items labelled twice."
    if alpha["value"] >= FIRM_ALPHA:
        return "The labels are fit to use: the annotators agree well.", export
    if of_mean and (of_mean["value"] or 0) >= FIRM_ALPHA:
        return "Single votes vary, but the items' scores are steady enough to use.", export
    if alpha["value"] >= TENTATIVE_ALPHA:
        return "The labels support tentative conclusions: the annotators agree fairly well.", export
    if alpha["value"] < SLIGHT_ALPHA:
        return "Do not rely on the labels yet: the annotators agree very little.", clarify
    return (
        "Use the labels with care: the annotators agree only in part.",
        "Rely on labels that rest on several votes, and never on a single vote.",
    )
