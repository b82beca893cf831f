"""What the machines get wrong."""

from collections.abc import Iterator

import polars as pl

from annomap_assets.report.blocks import Block, Cells, Figure, Listing
from annomap_assets.report.charts.matrix import confusion_matrix
from annomap_assets.report.findings.labellers import form_of
from annomap_assets.report.sections.review import MOST_CLASSES_DRAWN, theme_name, with_examples
from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.view import View
from annomap_assets.report.wording import called, counted, estimate, percent, whole
from annomap_assets.store.tables.decisions import GOLD_DOUBTS, LABELLER_WEAKNESSES
from annomap_assets.store.tables.themes import LABELLER_CHANGES, LABELLER_CONFUSIONS, LABELLER_THEMES

MOST_DRAWN, EXAMPLES = 3, 3
NO_ANSWER = "(no answer)"
CHANGES = ("fixed", "broken", "both wrong")


def blocks(view: View, names: list[str]) -> Iterator[Block]:
    """`names` has the best machine first."""
    stored = view.stored
    against = f"The right answer is {'your gold label, or else ' * stored.has_gold}the final label."
    for name in names[:MOST_DRAWN] if len(stored.labels) <= MOST_CLASSES_DRAWN else ():
        if rows := stored.rows(LABELLER_CONFUSIONS, labeller=name):
            cells = [row | {"label": row["label"] or NO_ANSWER} for row in rows]
            chart = confusion_matrix(cells, stored.labels, "The machine's label")
            yield Figure(f"confusions-{name}", f"How the labels of {name} fall", against, chart)
    yield from (_themes(view, names, against), _changes(view, names, against), _weaknesses(stored, names))
    if stored.has_gold:
        yield _doubts(view)


def _themes(view: View, names: list[str], against: str) -> Listing:
    def about(row: Row) -> Cells:
        return {
            "Labeller": row["labeller"],
            "Theme": theme_name(row, view.privacy.texts),
            "Items": whole(row["items"]),
            "Right": percent(row["agreement"]),
            "Elsewhere": percent(row["agreement_elsewhere"]),
            "Usual mistake": f'"{row["label"] or NO_ANSWER}" for "{row["true_label"]}"',
        }

    themes = (row for name in names for row in view.stored.rows(LABELLER_THEMES, labeller=name))
    rows = (cells for row in themes for cells in with_examples(view, about(row), row["examples"]))
    return Listing("On which texts does it go wrong?", f"{against} Add such cases to its prompt.", rows)


def _changes(view: View, names: list[str], against: str) -> Listing:
    changes = view.stored.scan(LABELLER_CHANGES).filter(labeller=names[0]).sort("item_id").collect()
    rows: list[Cells] = []
    for other in names[1:]:
        for change in CHANGES:
            if len(items := changes.filter(other_labeller=other, change=change)):
                about = {"From": other, "Change": change, "Items": whole(len(items))}
                examples = [row["item_id"] for row in view.held(items.lazy(), EXAMPLES)]
                rows += with_examples(view, about, examples)
    caption = f"{against} The table labeller_changes has every item, for any two machines."
    return Listing(f"What does moving to {names[0]} fix and break?", caption, rows, folds=len(names) > 2)


def _weaknesses(stored: Stored, names: list[str]) -> Listing:
    rows = (
        {
            "Labeller": name,
            "Weak on": called(row["subgroup"], "topic")
            if row["grouping"] == "topic"
            else f'the class "{row["subgroup"]}"',
            "There": estimate(row, form=form_of(row)),
            "Elsewhere": form_of(row)(row["elsewhere"]),
            "People there": form_of(row)(row["human_value"]),
            "Usually says instead": row["usual_mistake"],
        }
        for name in names
        for row in stored.rows(LABELLER_WEAKNESSES, labeller=name, is_weak=True)
    )
    caption = "Scored as in the ranking. Where people are weak too, look at the guidelines before the prompt."
    return Listing("Where is each one weak?", caption, rows)


def _doubts(view: View) -> Listing:
    doubts = view.stored.scan(GOLD_DOUBTS).sort("rank")
    rows = [
        {
            "Item": row["link"],
            "Gold label": row["gold_label"],
            "Machines' label": row["machine_label"],
            "People who gave it": f"{row['votes_for_machine']} of {row['votes']}",
            "Chance that it is right": row["probability"] and percent(min(row["probability"], 0.99)),
        }
        for row in view.held(doubts)
    ]
    caption = (
        f"This lists {len(rows)} of {counted(doubts.select(pl.len()).collect().item(), 'item')} on which the evidence "
        "favours the machines' label. Correcting only these would flatter the machines, so measure them by an audit."
    )
    return Listing("Where might the gold label be wrong?", caption, rows)
