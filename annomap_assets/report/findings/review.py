"""Which labels are probably wrong, which classes are mixed up, and whether to believe us."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from annomap_assets.report.findings.agreement import can_tell
from annomap_assets.report.findings.annotators import SPAM_VERDICTS
from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.wording import (
    LEAD,
    clipped,
    counted,
    decimal,
    interval,
    listed,
    percent,
    points,
    side,
    whole,
)
from annomap_assets.store.tables.consensus import REVIEW_QUEUE, REVIEW_YIELDS
from annomap_assets.store.tables.truth import CONFUSIONS, INFERENCE_SCORES

REVIEW_BUDGET = 0.05
SUSPECT, DISAGREEMENT = "majority label suspect", "honest disagreement"
MOST_PAIRS, EXAMPLES, EXAMPLE_LENGTH = 3, 2, 70
# A pair of classes is worth a word in the guidelines if one gets the other's label this often.
CONFUSED = 0.1


def findings(stored: Stored, texts: bool) -> Iterator[Finding]:
    if can_tell(stored) and (yields := stored.rows(REVIEW_YIELDS)):
        yield _mistakes(min(yields, key=lambda row: abs(row["budget"] - REVIEW_BUDGET)), stored)
    if majority := stored.first(INFERENCE_SCORES, method="majority", metric="accuracy"):
        yield _on_trusted_labels(
            stored.rows(INFERENCE_SCORES, method="inferred", metric="accuracy")[0], majority
        )
    if can_tell(stored) and (pairs := confused_pairs(stored, EXAMPLES)):
        yield _confusions(pairs, texts)


def confused_pairs(stored: Stored, examples: int) -> list[list[Row]]:
    """The worst first, each as the rows of its examples."""
    if not stored.files(CONFUSIONS):
        return []
    limits = {"least_rate": CONFUSED, "pairs": MOST_PAIRS, "examples": examples}
    rows = stored.query("report/confused_pairs", None, spam=list(SPAM_VERDICTS), **limits)
    return [list(pair) for _, pair in groupby(rows.to_dicts(), lambda row: (row["true_label"], row["label"]))]


def _mistakes(row: Row, stored: Stored) -> Finding:
    verdicts = stored.counts(REVIEW_QUEUE, "verdict")
    form = whole if row["expected_errors_at_random"] >= 1 else partial(decimal, places=1)
    first, expected = f"the first {counted(row['items'], 'item')} of the review queue", row["expected_errors"]
    advice = (
        f"Start with {first}: about {form(expected)} should prove to have a wrong label, against "
        f"{form(row['expected_errors_at_random'])} if the items were picked at random."
        if expected >= 0.5
        else f"A review of {first} would probably find no wrong label."
    )
    if SUSPECT in verdicts:
        advice += f" The final label already overrules the majority on {counted(verdicts[SUSPECT], 'item')}."
    if DISAGREEMENT in verdicts:
        advice += (
            f" People honestly disagree on {counted(verdicts[DISAGREEMENT], 'item')}, where clearer guidelines "
            "would keep the dispute from coming back."
        )
    whole_queue = max(stored.rows(REVIEW_YIELDS), key=lambda row: row["budget"])
    wrong = round(whole_queue["expected_errors"])
    return Finding(
        "review",
        f"About {wrong:,} of the {whole_queue['items']:,} final labels {'is' if wrong == 1 else 'are'} probably wrong."
        if wrong
        else "Probably no final label is wrong.",
        f"That leaves out mistakes that all the annotators share. {advice}",
    )


def _on_trusted_labels(final: Row, majority: Row) -> Finding:
    conclusion, advice = {
        1: ("The final labels are right more often than the majority.", "Use the table final_labels."),
        0: (
            "Your trusted labels show no clear gap between the final labels and the majority.",
            "Use the table final_labels. On public data it is usually the better.",
        ),
        -1: (
            "The majority matches your trusted labels more often than the final labels do.",
            "Give more trusted labels, on items picked at random, so that the final labels can learn from them.",
        ),
    }[side(majority, "difference_")]
    return Finding(
        "review",
        conclusion,
        f"On {counted(majority['n'], 'trusted label')}, each hidden in its turn, the final label is right "
        f"{percent(final['value'])} of the time and the majority {percent(majority['value'])}. The gap is "
        f"{points(majority['difference'])} percentage points"
        f"{interval(majority, points, 'difference_', LEAD)}. {advice}",
    )


def _confusions(pairs: list[list[Row]], texts: bool) -> Finding:
    worst = pairs[0][0]
    shown = (
        f"“{clipped(row['text'], EXAMPLE_LENGTH)}”" if row["text"] else f"item {row['item_id']}"
        for row in pairs[0]
    )
    others = [f'"{pair[0]["true_label"]}" with "{pair[0]["label"]}"' for pair in pairs[1:]]
    return Finding(
        "review",
        f'Annotators mix up "{worst["true_label"]}" and "{worst["label"]}".',
        f'Items that are really "{worst["true_label"]}" get the vote "{worst["label"]}" '
        f"{percent(worst['probability'])} of the time, and the reverse happens "
        f"{percent(worst['probability_back'])} of the time. "
        + ("That is without the annotators who ignore the items. " if worst["has_spammers"] else "")
        + (f"People also mix up {listed(others)}. " if others else "")
        + "Say in the guidelines where the line runs"
        + (f", with examples such as {listed(list(shown))}." if texts else "."),
        is_main=False,
    )
