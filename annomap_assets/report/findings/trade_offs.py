"""What one labeller is better and worse at than another, class by class."""

from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.wording import percent
from annomap_assets.store.tables.decisions import LABELLER_TRADE_OFFS

# A rare class has too few items to prove a gap in recall, and one of this size still matters.
NOTABLE, FEWEST_ITEMS = 0.05, 5
SKILLS = {"recall": "finding {}", "precision": "avoiding false alarms on {}", "f1": "the class {}"}


def skill(row: Row) -> str:
    """What follows "better at"."""
    return SKILLS[row["metric"]].format(f'"{row["label"]}"')


def gaps(stored: Stored, labeller: str, verdict: str, **other: object) -> list[Row]:
    """Where it is better, or worse: clear gaps before likely ones, recall before precision, the widest first."""
    sign = 1 if verdict == "better" else -1
    rows = [
        row
        for row in stored.rows(LABELLER_TRADE_OFFS, labeller=labeller, **other)
        if row["verdict"] == verdict
        or (row["metric"] == "recall" and row["n"] >= FEWEST_ITEMS and sign * row["lead"] >= NOTABLE)
    ]
    return sorted(
        rows, key=lambda row: (row["metric"] != "recall", row["verdict"] != verdict, -abs(row["lead"]))
    )


def figures(row: Row) -> str:
    other = f'"{row["other"]}"' if row["other_role"] == "machine" else "a typical annotator"
    ours, theirs, label = percent(row["value"]), percent(row["other_value"]), f'"{row["label"]}"'
    doubt = ", though so few items cannot prove the gap" if row["verdict"] == "unclear" else ""
    if row["metric"] == "recall":
        return f"It finds {ours} of the items that are {label}, against {theirs} for {other}{doubt}."
    return f"When it says {label} it is right {ours} of the time, against {theirs} for {other}."
