"""Which system wins side by side, whether the side matters, and whether a machine judge agrees."""

from collections.abc import Callable, Iterator
from functools import partial

from annomap_assets.report.findings.finding import Finding, Urgency, sentences
from annomap_assets.report.stored import Row, Stored, where
from annomap_assets.report.wording import counted, decimal, listed, percent, spelled_out
from annomap_assets.store.tables.studies import RANKING_COMPARISONS, RANKINGS, SIDE_PREFERENCES

_finding = partial(Finding, "rankings")
# The share of the humans' clear verdicts that a machine must repeat to stand in for them.
FAITHFUL = 0.95


def ranked(stored: Stored, labeller: str | None = None) -> list[Row]:
    return sorted(stored.rows(RANKINGS, labeller=labeller), key=lambda row: (row["league"], row["rank"]))


def findings(stored: Stored, name: Callable[[str], str]) -> Iterator[Finding]:
    if not (rows := ranked(stored)):
        return
    yield _leader(rows)
    yield _sides(stored, name)
    for row in stored.rows(RANKING_COMPARISONS):
        yield _machine(row, stored.rows(SIDE_PREFERENCES, role="machine", rater=row["labeller"])[0])


def _leader(rows: list[Row]) -> Finding:
    main, leagues = where(rows, league=1), rows[-1]["league"]
    rivals, close = len(main) - 1 - main[0]["clearly_ahead_of"], len(where(main, beats_next=False))
    how = "clearly ahead of the rest"
    if rivals:
        how = f"but {counted(rivals, 'other')} cannot be told apart from it"
    evidence = (
        f'Its score is {spelled_out(main[0], "score")}, against {decimal(main[1]["score"])} for "{main[1]["system"]}". '
        "A lead of 1 means winning 73% of the time."
    )
    action = "Quote the order as it is: every system is clearly ahead of the next."
    if close:
        cases = counted(len(main) - 1, "case")
        evidence += f" In {close:,} of {cases} a system is too close to the next to call."
        action = "Collect more votes on those before you quote their order."
    if leagues > 1:
        evidence += f" The systems fall into {leagues} leagues that never met, and these are the largest's."
        action = "Compare some across leagues to rank them together."
    return _finding(f'"{main[0]["system"]}" ranks first of {len(main):,} systems, {how}.', evidence, action)


def favoured_side(row: Row) -> str | None:
    if row["left_advantage"] is None:
        return None
    return "left" if row["ci_low"] > 0.5 else "right" if row["ci_high"] < 0.5 else None


def _sides(stored: Stored, name: Callable[[str], str]) -> Finding:
    humans, action = stored.rows(SIDE_PREFERENCES, role="humans")[0], "Show each pair in both orders."
    conclusion = "A preference for one side cannot be told from the ranking."
    evidence, urgency = "The systems always appear on the same sides.", Urgency.ACT
    if humans["left_advantage"] is not None:
        side = favoured_side(humans)
        conclusion = (
            f"People favour the {side} side." if side else "People show no clear preference for a side."
        )
        chance = spelled_out(humans, "left_advantage", percent)
        evidence = f"Between equal systems the left would win {chance} of the time."
        urgency = Urgency.ACT if side else Urgency.BACKGROUND
    people = stored.rows(SIDE_PREFERENCES, role="annotator")
    if habits := [name(row["rater"]) for row in people if row["always"]]:
        evidence += f" One side is nearly always clicked by {counted(len(habits), 'annotator')}."
        action, urgency = f"Check the work of {listed(habits)}.", Urgency.ACT
    return _finding(conclusion, evidence, action, urgency)


def _machine(row: Row, sides: Row) -> Finding:
    if not row["clear_pairs"]:
        conclusion = f'The ranking by "{row["labeller"]}" cannot be checked yet.'
        why = "People tell no two of its systems clearly apart."
        return Finding("labellers", conclusion, why, "Collect more votes.")
    is_faithful = row["same_order"] >= FAITHFUL * row["clear_pairs"]
    side, how = favoured_side(sides), "much as" if is_faithful else "differently from how"
    return Finding(
        "labellers",
        f'The machine judge "{row["labeller"]}" ranks the systems {how} people do.',
        sentences(
            f"Of the {counted(row['clear_pairs'], 'pair')} of systems that people clearly tell apart, it puts "
            f"{percent(row['same_order'] / row['clear_pairs'])} in the same order (Kendall's tau over all is "
            f"{decimal(row['kendall_tau'])}).",
            row["overrated"]
            and f'It overrates "{row["overrated"]}" most, and underrates "{row["underrated"]}".',
            side
            and f"It favours the {side} side: between equals, the left wins {percent(sides['left_advantage'])}.",
        ),
        "Keep people for the close calls." if is_faithful else "Do not let it rank them alone.",
    )
