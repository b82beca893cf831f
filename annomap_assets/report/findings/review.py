"""Which labels to look at again."""

from collections.abc import Iterator
from functools import partial

from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import Stored
from annomap_assets.report.wording import LEAD, counted, decimal, interval, whole
from annomap_assets.store.tables.consensus import REVIEW_QUEUE, REVIEW_YIELDS

REVIEW_BUDGET = 0.05
SUSPECT = "majority label suspect"


def findings(stored: Stored) -> Iterator[Finding]:
    if not (yields := stored.rows(REVIEW_YIELDS)):
        return
    row = min(yields, key=lambda row: abs(row["budget"] - REVIEW_BUDGET))
    verdicts = stored.counts(REVIEW_QUEUE, "verdict")
    form = whole if row["expected_changes"] >= 10 else partial(decimal, places=1)
    yield Finding(
        "review",
        f"The majority label is suspect on {counted(verdicts[SUSPECT], 'item')}."
        if SUSPECT in verdicts
        else "No majority label is suspect.",
        f"People honestly disagree on {counted(verdicts.get('honest disagreement', 0), 'item')}. Check the "
        f"first {counted(row['items'], 'item')} of the review queue: about {form(row['expected_changes'])} "
        f"of those labels should change{interval(row, form, lead=LEAD)}, against "
        f"{form(row['expected_changes_at_random'])} if the items were picked at random.",
    )
