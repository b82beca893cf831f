"""How far the annotators agree."""

from collections.abc import Iterator, Mapping

from annomap_assets.report.blocks import Block, Figure, Listing
from annomap_assets.report.charts.rows import Mark, bars, intervals
from annomap_assets.report.sections import groups
from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.view import View
from annomap_assets.report.wording import COEFFICIENTS, estimate, percent, whole
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS, AGREEMENT_LEVELS, CLASS_SHARES
from annomap_assets.store.tables.spans import SPAN_AGREEMENTS

MOST_CLASSES = 15
_CAPTIONS = {
    "interval": "These set the distance between votes on one item against that between any two votes. If you use "
    "the scores and not single votes, go by the ICC of the mean.",
    "spans": "F1 is how often a second annotator marks the same span: with the same edges, or anywhere on it. Alpha "
    "allows for chance, and counts a long span for more.",
}
_CAPTION = (
    "Raw agreement is how often two votes on an item match, and the others take luck away. When one class is rare, "
    "alpha and kappa come out low even for careful annotators, so read AC1 beside them."
)


def blocks(view: View) -> Iterator[Block]:
    stored = view.stored
    table = SPAN_AGREEMENTS if stored.kind == "spans" else AGREEMENT_COEFFICIENTS
    overall = {row["coefficient"]: row for row in stored.rows(table) if row.get("label") is None}
    rows = {name: overall.get(key) for key, name in COEFFICIENTS.items()}
    yield from coefficients("agreement", "Agreement coefficients", _CAPTIONS.get(stored.kind, _CAPTION), rows)
    if stored.kind == "spans":
        yield _span_labels(stored)
    elif stored.kind != "interval":
        yield from (_levels(stored), *_classes(stored), *groups.figures(stored, of_annotators=False))


def coefficients(name: str, title: str, caption: str, rows: Mapping[str, Row | None]) -> Iterator[Figure]:
    if marks := [Mark.of(each, row) for each, row in rows.items() if row and row["value"] is not None]:
        yield Figure(name, title, f"{caption} Lines are 95% intervals.", intervals(marks, "Agreement"))


def _levels(stored: Stored) -> Figure:
    marks = [Mark(band, items, whole(items)) for band, items in stored.query("report/agreement_bands").rows()]
    caption = "The share of an item's votes that its majority label took."
    return Figure("agreement-levels", "Items by agreement", caption, bars(marks, "Items"), AGREEMENT_LEVELS)


def _classes(stored: Stored) -> Iterator[Figure]:
    shares = {row["label"]: row["vote_share"] for row in stored.rows(CLASS_SHARES)}
    common = sorted(shares, key=shares.__getitem__, reverse=True)[:MOST_CLASSES]
    drawn = [label for label in stored.labels if label in common]
    if marks := [Mark(label, shares[label], percent(shares[label])) for label in drawn]:
        caption = f"The {len(common)} most common of {len(shares):,} classes." * (len(shares) > len(common))
        yield Figure("classes", "Votes by class", caption, bars(marks, "Share of the votes", axis=".0%"))


def _span_labels(stored: Stored) -> Listing:
    rows = (
        {"Label": row["label"], "Spans": whole(row["spans"])}
        | {
            COEFFICIENTS[each["coefficient"]]: estimate(each)
            for each in stored.rows(SPAN_AGREEMENTS, label=row["label"])
        }
        for row in sorted(stored.rows(SPAN_AGREEMENTS, coefficient="f1_exact"), key=lambda row: row["value"])
        if row["label"] is not None
    )
    return Listing("Each label", "The least agreed come first. Brackets hold 95% intervals.", rows)
