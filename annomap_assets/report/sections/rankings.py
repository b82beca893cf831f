"""The systems of a side-by-side question, ranked by people and by each machine judge."""

from collections.abc import Iterator

from annomap_assets.report.blocks import Block, Figure, Listing
from annomap_assets.report.charts.rows import Mark, intervals
from annomap_assets.report.findings.rankings import ranked
from annomap_assets.report.stored import Row, Stored, distinct, where
from annomap_assets.report.view import View
from annomap_assets.report.wording import NONE, estimate, percent, whole
from annomap_assets.store.tables.studies import RANKING_COMPARISONS, SIDE_PREFERENCES

MOST_DRAWN, MOST_MACHINES = 10, 3
PEOPLE = "People"
LEADS = {True: "clearly ahead", False: "too close to call", None: NONE}
Judges = dict[str, dict[str, Row]]


def blocks(view: View) -> Iterator[Block]:
    stored = view.stored
    if rows := ranked(stored):
        machines = distinct(stored.rows(RANKING_COMPARISONS), "labeller")
        judges = {name: {row["system"]: row for row in ranked(stored, name)} for name in machines}
        yield from (_scores(where(rows, league=1), judges), *_sides(stored))
        yield from (_listing(rows, judges), _one_sided(view))


def _scores(rows: list[Row], judges: Judges) -> Figure:
    drawn = {PEOPLE: {row["system"]: row for row in rows}} | dict(list(judges.items())[:MOST_MACHINES])
    marks = [
        Mark.of(system, own[system], "score", series=who * bool(judges))
        for system in distinct(rows[:MOST_DRAWN], "system")
        for who, own in drawn.items()
        if system in own
    ]
    caption = f"The first {MOST_DRAWN} of {len(rows):,}. " * (len(rows) > MOST_DRAWN)
    caption += "Lines are 95% intervals."
    return Figure("ranking", "The systems' scores", caption, intervals(marks, "Score", span=(0, 0)))


def _sides(stored: Stored) -> Iterator[Figure]:
    rows = [row for row in stored.rows(SIDE_PREFERENCES) if row["left_advantage"] is not None]
    if marks := [Mark.of(row["rater"] or PEOPLE, row, "left_advantage", percent) for row in rows]:
        chart = intervals(marks, "Chance that the left wins", span=(0.3, 0.7))
        caption = "Between two equal systems, where 0.5 is fair. A tie counts half."
        yield Figure("sides", "Preference for a side", caption, chart)


def _listing(rows: list[Row], judges: Judges) -> Listing:
    has_leagues = rows[-1]["league"] > 1
    cells = (
        {
            "League": str(row["league"]) * has_leagues,
            "Rank": str(row["rank"]),
            "System": row["system"],
            "Score": estimate(row, "score"),
            "Against the next": LEADS[row["beats_next"]],
            "Votes": whole(row["votes"]),
            **{
                f"Rank by {who}": whole(own.get(row["system"], {}).get("rank")) for who, own in judges.items()
            },
        }
        for row in rows
    )
    caption = "A score comes from wins, ties and losses, allowing for whom a system met (Bradley-Terry). 0 is average."
    caption += " Scores compare only within a league, which is a group that comparisons link." * has_leagues
    return Listing("Each system", caption, cells)


def _one_sided(view: View) -> Listing:
    rows = (
        {
            "Annotator": view.privacy.name(row["rater"]),
            "Side": row["always"],
            "Votes for the left": percent(row["left_share"]),
            "Votes": whole(row["votes"]),
        }
        for row in view.stored.rows(SIDE_PREFERENCES, role="annotator")
        if row["always"]
    )
    caption = "The others did not choose that side so often on the same pairs. Ties are not counted."
    return Listing("Annotators who nearly always click one side", caption, rows)
