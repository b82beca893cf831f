"""Who ignores the items, and who sides with whom."""

from collections.abc import Callable, Iterator
from math import floor
from statistics import fmean

from annomap_assets.report.findings.agreement import can_tell
from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import Row, Stored, where
from annomap_assets.report.wording import counted, listed, p_value, percent, whole
from annomap_assets.store.tables.consensus import ANNOTATOR_REPORTS, CAMPS

SPAM_VERDICTS = ("random", "constant", "gave up")
SUSPECT_VERDICTS = ("probably random", "probably careless")


def findings(stored: Stored, name: Callable[[str], str]) -> Iterator[Finding]:
    rows = stored.rows(ANNOTATOR_REPORTS)
    if rows and (can_tell(stored) or any(row["verdict"] in SPAM_VERDICTS for row in rows)):
        yield _attention(rows, name)
    if camps := stored.rows(CAMPS):
        within, between = camps[0]["agreement_within"], camps[0]["agreement_between"]
        # Camps are found on disputed items, so their agreement over all items need not show them.
        rates = (
            f"Members of the largest agree with each other {percent(within)} of the time, and with outsiders "
            f"{percent(between)}"
            if None not in (within, between) and within >= between + 0.01
            else "Members of a camp part from the others on the same items"
        )
        yield Finding(
            "annotators",
            f"The annotators form {counted(len(camps), 'camp')}, of "
            f"{listed([whole(camp['annotators']) for camp in camps])} people, who read the same items differently.",
            f"{rates}, which is more than chance ({p_value(camps[0]['p_value'])}). "
            "Decide whether the guidelines should choose one reading, or the data should keep both.",
            is_main=False,
        )


def _attention(rows: list[Row], name: Callable[[str], str]) -> Finding:
    judged = [row for row in rows if row["verdict"] != "too few votes"]
    spammers = [row for row in judged if row["verdict"] in SPAM_VERDICTS]
    conclusion = "No annotator seems to ignore the items." if judged else "No annotator can be judged."
    if 0 < len(judged) <= len(rows) / 2:
        conclusion = "No annotator is shown to ignore the items, but many cannot be judged."
    evidence = []
    if spammers:
        conclusion = f"{counted(len(spammers), 'annotator seems', 'annotators seem')} to ignore the items."
        evidence.append(
            _against_the_rest(spammers, [r for r in judged if r["verdict"] not in SPAM_VERDICTS], name)
        )
    if suspects := [row for row in judged if row["verdict"] in SUSPECT_VERDICTS]:
        names = listed(
            [name(row["annotator_id"]) for row in sorted(suspects, key=lambda row: -row["spam_probability"])]
        )
        if not spammers:
            conclusion = f"{counted(len(suspects), 'annotator')} may be ignoring the items."
        evidence.append(
            f"Some or all of the votes of {names} are probably random{' too' if spammers else ''}, but that is not "
            "certain. The report lists ten votes of each to check."
        )
    if len(judged) < len(rows):
        unjudged = whole(len(rows) - len(judged)) if judged else "any"
        evidence.append(
            f"There are too few telling votes to judge {unjudged} of the {len(rows):,} annotators."
        )
    if dissenters := len(where(rows, verdict="dissents")):
        who = counted(
            dissenters,
            "annotator reads the items but often takes",
            "annotators read the items but often take",
        )
        evidence.append(f"{who} another view, which is no reason to drop their votes.")
    return Finding("annotators", conclusion, " ".join(evidence) or "Each has enough votes to tell.")


def _against_the_rest(spammers: list[Row], others: list[Row], name: Callable[[str], str]) -> str:
    def matching(rows: list[Row]) -> float:
        return fmean([row["agreement_with_others"] for row in rows], [row["votes"] for row in rows])

    ranked = sorted(spammers, key=lambda row: (-row["spam_probability"], -row["votes"]))
    least = min(floor(100 * ranked[-1]["spam_probability"]), 99)
    against = f", against {percent(matching(others))} for the rest" if others else ""
    if others and matching(spammers) >= matching(others):
        against += ", but choosing the commonest label can do that without reading"
    return (
        f"That is at least {least}% likely. Their votes match the others' {percent(matching(spammers))} of the "
        f"time{against}. Read some votes of {listed([name(row['annotator_id']) for row in ranked])} before you act."
    )
