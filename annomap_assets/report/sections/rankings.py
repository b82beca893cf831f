"""The systems of a side-by-side question, ranked by people and by each machine judge."""

from annomap_assets.report.blocks import Block, Figure, Figures, Listing, Section, missing
from annomap_assets.report.charts.rows import Mark, intervals
from annomap_assets.report.findings.rankings import ranked
from annomap_assets.report.stored import Row, Stored, distinct, where
from annomap_assets.report.view import View
from annomap_assets.report.wording import NONE, decimal, estimate, percent, whole
from annomap_assets.store.tables.studies import RANKING_COMPARISONS, RANKINGS, SIDE_PREFERENCES

MOST_DRAWN, MOST_MACHINES = 10, 3
PEOPLE = "People"


def section(view: View) -> Section:
    stored = view.stored
    blocks: list[Block] = [missing(stored, RANKINGS, "The ranking")]
    if rows := ranked(stored):
        blocks = [
            Figures([ranking_figure(stored), *_sides(stored)]),
            _listing(stored, rows),
            _one_sided(view),
        ]
    return Section(
        "ranking",
        "Ranking of the systems",
        "Each system gets a score from its wins, ties and losses, allowing for whom it met (Bradley-Terry). 0 is "
        "average, and a lead of 1 means winning 73% of the time.",
        blocks,
    )


def _judges(stored: Stored) -> dict[str, dict[str, Row]]:
    machines = distinct(stored.rows(RANKING_COMPARISONS), "labeller")
    return {name: {row["system"]: row for row in ranked(stored, name)} for name in machines}


def ranking_figure(stored: Stored) -> Figure:
    rows, judges = where(ranked(stored), league=1), list(_judges(stored).items())[:MOST_MACHINES]
    marks = [
        Mark(
            row["system"],
            each["score"],
            decimal(each["score"]),
            each["ci_low"],
            each["ci_high"],
            who * bool(judges),
        )
        for row in rows[:MOST_DRAWN]
        for who, each in [(PEOPLE, row), *((name, own.get(row["system"])) for name, own in judges)]
        if each
    ]
    cut = f"The first {MOST_DRAWN} of {len(rows):,}. " if len(rows) > MOST_DRAWN else ""
    caption = f"{cut}Lines are 95% intervals, from resampling items."
    return Figure("ranking", "The systems' scores", caption, intervals(marks, "Score", span=(0, 0)), RANKINGS)


def _sides(stored: Stored) -> list[Figure]:
    marks = [
        Mark(row["rater"] or PEOPLE, value, percent(value), row["ci_low"], row["ci_high"])
        for row in stored.rows(SIDE_PREFERENCES)
        if (value := row["left_advantage"]) is not None
    ]
    if not marks:
        return []
    chart = intervals(marks, "Chance that the left wins", span=(0.3, 0.7))
    caption = "Between two equal systems, where 0.5 is fair. A tie counts half."
    return [Figure("sides", "Preference for a side", caption, chart, SIDE_PREFERENCES)]


def _listing(stored: Stored, rows: list[Row]) -> Listing:
    judges, league = _judges(stored), ["League"] if rows[-1]["league"] > 1 else []
    gaps = {True: "clearly ahead", False: "too close to call", None: NONE}
    return Listing(
        "Each system",
        "Scores compare only within a league, which is a group that comparisons link." if league else "",
        [
            *league,
            "Rank",
            "System",
            "Score",
            "Against the next",
            "Votes",
            *(f"Rank by {name}" for name in judges),
        ],
        [
            [
                *(str(row["league"]) for _ in league),
                str(row["rank"]),
                row["system"],
                estimate(row, "score"),
                gaps[row["beats_next"]],
                whole(row["votes"]),
                *(whole(own.get(row["system"], {}).get("rank")) for own in judges.values()),
            ]
            for row in rows
        ],
    )


def _one_sided(view: View) -> Listing:
    return Listing(
        "Annotators who nearly always click one side",
        "The others did not choose that side so often on the same pairs. Ties are not counted.",
        ["Annotator", "Side", "Votes for the left", "Votes"],
        [
            [view.privacy.name(row["rater"]), row["always"], percent(row["left_share"]), whole(row["votes"])]
            for row in view.stored.rows(SIDE_PREFERENCES, role="annotator")
            if row["always"]
        ],
    )
