"""Who ignores the items, who sides with whom, and which groups differ."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import floor

from annomap_assets.report.findings.agreement import can_tell
from annomap_assets.report.findings.finding import Finding, Urgency, sentences
from annomap_assets.report.stored import Row, Stored, distinct, typed, where
from annomap_assets.report.wording import (
    counted,
    listed,
    p_value,
    percent,
    points,
    spelled_out,
    whole,
)
from annomap_assets.store.tables.consensus import ACCUSING_VERDICTS, ANNOTATOR_REPORTS, CAMPS
from annomap_assets.store.tables.labels import GROUP_AGREEMENTS
from annomap_assets.store.tables.spans import SPAN_RATERS
from annomap_assets.store.tables.studies import RATER_SCALES
from annomap_assets.store.tables.themes import GROUP_EFFECTS

SIGNIFICANCE = 0.05
ACCUSED = (*ACCUSING_VERDICTS, "ignores the items")
SUSPECTED = ("probably random", "probably careless", "check some questions")
HABITS = {
    "reversed": "The scale seems to be read the wrong way round by {}.",
    "erratic": "The votes of {} follow the items only loosely.",
    "below the others": "The votes of {} follow the items, but less than is usual.",
    "dissents": "The votes of {} often take another view.",
    "misses spans": "Spans are often missed by {}.",
    "marks too much": "Too much is marked by {}.",
    "edges differ": "The spans of {} often have other edges.",
    "labels differ": "The spans of {} often have other labels.",
}
LEANS = ("strict", "lenient", "rates high", "rates low")
UNJUDGED = ("too few votes", "too few spans")
_URGENCY = (*ACCUSED, *SUSPECTED, *HABITS, *LEANS, "reliable", "like the others", *UNJUDGED)
_finding = partial(Finding, "annotators")


def raters(stored: Stored, role: str) -> list[Row]:
    """Those of a slider or of spans, who are scored alike whether they are people or machines."""
    rows = stored.rows(SPAN_RATERS if stored.kind == "spans" else RATER_SCALES, role=role)
    return [row | {"annotator_id": row["rater"]} for row in rows]


def people(stored: Stored) -> list[Row]:
    return by_urgency(stored.rows(ANNOTATOR_REPORTS) or raters(stored, "annotator"))


def by_urgency(rows: Sequence[Row]) -> list[Row]:
    def urgency(row: Row) -> tuple[float, ...]:
        # The last keeps the order from following the real ids.
        score = next((row[each] for each in ("lean", "distance", "f1", "skill") if row.get(each)), 0)
        spam = round(row.get("spam_probability", 0), 2)
        return _URGENCY.index(row["verdict"]), -spam, -row.get("votes", 0), score

    return sorted(rows, key=urgency)


def findings(stored: Stored, name: Callable[[str], str]) -> Iterator[Finding]:
    rows, groups = people(stored), list(_groups(stored))
    if not rows or not (can_tell(stored) or rows[0]["verdict"] in ACCUSED):
        yield from groups
    elif rows[0]["verdict"] in (*ACCUSED, *SUSPECTED):
        yield from (attention(rows, [stored], name), *groups)
    else:
        yield from (*groups, attention(rows, [stored], name))


def attention(rows: list[Row], datasets: Sequence[Stored], name: Callable[[str], str]) -> Finding:
    """Takes the annotators of any kind of question, or of a study, by urgency."""

    def named(*verdicts: str) -> list[str]:
        return [name(row["annotator_id"]) for row in rows if row["verdict"] in verdicts]

    accused, suspects, odd = (named(*each) for each in (ACCUSED, SUSPECTED, HABITS))
    # Some tables have no row for one who shares no item.
    everyone = len({*named(*_URGENCY), *(name(who) for each in datasets for who in each.annotators)})
    unjudged = everyone - len(rows) + len(named(*UNJUDGED))
    lacking = f"There are too few telling votes to judge {unjudged:,} of {everyone:,} annotators."
    lacking *= bool(unjudged)
    read = "Read some of their votes before you drop anyone with `annomap add --exclude`."
    maybe = f"Some or all of the votes of {listed(suspects)} may be random{' too' * bool(accused)}."
    maybe *= bool(suspects)
    if accused:
        least = min(row.get("spam_probability", 0) for row in rows[: len(accused)])
        sure = f", with a chance of at least {min(floor(100 * least), 99)}%" * bool(least)
        conclusion = f"{counted(len(accused), 'annotator seems', 'annotators seem')} to ignore the items."
        evidence = sentences(f"That goes for {listed(accused)}{sure}.", maybe, lacking)
        return _finding(conclusion, evidence, read)
    if suspects:
        conclusion = f"{counted(len(suspects), 'annotator')} may be ignoring the items."
        return _finding(conclusion, sentences(maybe, lacking), read)
    if odd:
        habits = (words.format(listed(who)) for each, words in HABITS.items() if (who := named(each)))
        return _finding(
            f"{counted(len(odd), 'annotator works', 'annotators work')} unlike the others.",
            sentences(*habits, lacking),
            "Go through a few of their items with them, and keep their votes until then.",
            Urgency.ALL_CLEAR if odd == named("dissents") else Urgency.ACT,
        )
    if 2 * unjudged >= everyone:
        conclusion = "No annotator is shown to ignore the items, but many cannot be judged."
        conclusion = "No annotator can be judged." if unjudged == everyone else conclusion
        return _finding(conclusion, lacking, "Give each more items that others label too.", Urgency.ALL_CLEAR)
    conclusion = "No annotator seems to ignore the items."
    evidence = lacking or "Each has enough votes to tell."
    return _finding(conclusion, evidence, "Keep all their votes.", Urgency.ALL_CLEAR)


def effects(stored: Stored) -> list[Row]:
    """The surest first. Of two classes, each mirrors the other, so only the last is given."""
    mirror = stored.labels[0] if len(stored.labels) == 2 else ""
    rows = [row for row in stored.rows(GROUP_EFFECTS) if row["label"] != mirror]
    return sorted(
        rows,
        key=lambda row: (1 if row["p_adjusted"] is None else round(row["p_adjusted"], 12), -row["effect"]),
    )


def is_clear(effect: Row) -> bool:
    return effect["p_adjusted"] is not None and effect["p_adjusted"] < SIGNIFICANCE


def _groups(stored: Stored) -> Iterator[Finding]:
    choose = "Agree with both sides whether the guidelines should choose one reading, or the data keep both."
    if clear := list(filter(is_clear, effects(stored))):
        yield _finding(*_effect(clear[0]), choose)
    declare = _declaring(stored)
    if camps := stored.rows(CAMPS):
        in_camps = (row for row in stored.rows(GROUP_EFFECTS) if row["camp"])
        links = {(row["attribute"], row["subgroup"]): row for row in in_camps}
        members = (
            f'Camp {row["camp"]} holds {percent(row["camp_share"])} of those whose {attribute} is "{subgroup}", and '
            f"{percent(row['camp_share_others'])} of the others."
            for (attribute, subgroup), row in list(links.items())[:3]
        )
        yield _finding(
            f"The annotators form {counted(len(camps), 'camp')}, of "
            f"{listed([whole(camp['annotators']) for camp in camps])} people, who read the same items differently.",
            sentences(f"That is more than chance ({p_value(camps[0]['p_value'])}).", *members),
            declare or choose,
            Urgency.BACKGROUND if clear else Urgency.ACT,
        )
    elif declare:
        conclusion, why = "Some groups of annotators were not compared.", "A figure could single someone out."
        yield _finding(conclusion, why, declare, Urgency.BACKGROUND)


def _declaring(stored: Stored) -> str | None:
    """How to compare the groups of an attribute that is wholly withheld."""
    groups = stored.rows(GROUP_AGREEMENTS, grouping="demographic")
    shown = distinct(where(groups, is_suppressed=False), "attribute")
    if not (hidden := next((row["attribute"] for row in groups if row["attribute"] not in shown), None)):
        return None
    return (
        f'If the column "{hidden}" is a team or a condition, and nothing personal, compare its small groups: run '
        f"{typed('add', '--name', stored.dataset, '--condition', hidden)}, and then `annomap run`."
    )


def _effect(row: Row) -> tuple[str, str]:
    who, is_above = f'Annotators whose {row["attribute"]} is "{row["subgroup"]}"', row["effect"] > 0
    if row["label"] is None:
        does = f"rate {'higher' if is_above else 'lower'}"
        gap = f"{spelled_out(row, 'effect')} points"
    else:
        does = f'say "{row["label"]}" {"more" if is_above else "less"} often'
        gap = f"{spelled_out(row, 'effect', points)} percentage points"
    return (
        f"{who} {does} than the others.",
        f"On the same {counted(row['items'], 'item')}, the gap is {gap}. That is more than chance, even allowing "
        f"for the number of groups ({p_value(row['p_adjusted'])}).",
    )
