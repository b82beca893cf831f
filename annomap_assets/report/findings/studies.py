"""What only shows when a study's questions are taken together."""

from collections.abc import Callable, Iterator

import polars as pl

from annomap_assets.report.findings.agreement import TENTATIVE_ALPHA
from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import where
from annomap_assets.report.stored_study import URGENCY, StoredStudy
from annomap_assets.report.wording import (
    counted,
    decimal,
    listed,
    spelled_out,
)
from annomap_assets.store.tables.progress import ROUND_AGREEMENTS
from annomap_assets.store.tables.studies import INFERRED_TAGS

TOPICS = ("progress", "agreement", "review", "annotators")


def findings(study: StoredStudy, name: Callable[[str], str]) -> list[Finding]:
    found = [
        *_changes(study, name),
        *_agreement(study),
        *_tag_findings(study),
        *_mistakes(study),
        *_people(study, name),
    ]
    return sorted(found, key=lambda each: TOPICS.index(each.topic))


def _changes(study: StoredStudy, name: Callable[[str], str]) -> Iterator[Finding]:
    rounds = {each.title: each.stored.rows(ROUND_AGREEMENTS, change="fell") for each in study.questions}
    fallen = {title: max(rows, key=lambda row: row["position"]) for title, rows in rounds.items() if rows}
    if not fallen:
        return
    places = listed([f'"{title}" (in "{row["round"]}")' for title, row in fallen.items()])
    people = sorted(
        {name(row["annotator_id"]) for rows in rounds.values() for row in rows if row["annotator_id"]}
    )
    who = f"Beside their colleagues on the same items, {listed(people)} got worse. " * bool(people)
    yield Finding(
        "progress",
        f"From one round to another, agreement fell on {counted(len(fallen), study.noun)}.",
        f"It fell for everyone or for some annotator on {places}. {who}Each {study.noun}'s own page has the chart.",
    )


def _agreement(study: StoredStudy) -> Iterator[Finding]:
    if not (measured := [each for each in study.questions if each.agreement is not None]):
        return
    weak = [f'"{each.title}"' for each in measured if (each.agreement or 0) < TENTATIVE_ALPHA]
    worst, best = measured[0], measured[-1]
    yield Finding(
        "agreement",
        f"The annotators agree too little on {len(weak)} of {counted(len(measured), study.noun)}."
        if weak
        else f"The annotators agree well enough on every {study.noun}.",
        f'They agree least on "{worst.title}", at {spelled_out(worst.alpha or {})}, and most on "{best.title}", at '
        f"{decimal(best.agreement)}. That is Krippendorff's alpha, where guessing scores 0, perfect agreement 1 "
        f"and the usual minimum is {TENTATIVE_ALPHA}."
        + (
            f" Clarify the guidelines for {listed(weak)}, or use several votes for each item." if weak else ""
        ),
    )


def _tag_findings(study: StoredStudy) -> Iterator[Finding]:
    for row in where(study.sets, coefficient="alpha_masi"):
        if row["value"] is not None:
            yield Finding(
                "agreement",
                f"On whole sets of tags{study.of(row['dataset'])}, they score {decimal(row['value'])}.",
                "That is the same alpha, with part credit for sets that overlap (MASI).",
            )
    for group in study.groups:
        sets = study.stored.scan(INFERRED_TAGS).filter(dataset=group)
        counts = sets.select(pl.len(), pl.col("wrongly_given", "missed").list.len().sum()).collect()
        items, wrong, missed = counts.row(0)
        if items and (wrong or missed):
            yield Finding(
                "review",
                f"{counted(wrong, 'tag')} that someone gave{study.of(group)} may not apply.",
                f"Most annotators left out {counted(missed, 'tag')} that should be there. "
                "Take each item's set from the table inferred_tags, which lists both.",
            )


def _mistakes(study: StoredStudy) -> Iterator[Finding]:
    if study.queue.is_empty():
        return
    top, suspect = study.queue.head(-(-study.queue.height // 20)), int((study.queue["suspect"] > 0).sum())
    at_random = study.queue["expected_errors"].sum() * top.height / study.queue.height
    yield Finding(
        "review",
        f"{counted(suspect, 'item has', 'items have')} a suspect majority label."
        if suspect
        else "No majority label is suspect.",
        f"Start with the first {counted(top.height, 'item')} of the study's review sheet: about "
        f"{top['expected_errors'].sum():,.0f} of their labels should prove wrong, against {at_random:,.0f} if the "
        "items were picked at random.",
    )


def _people(study: StoredStudy, name: Callable[[str], str]) -> Iterator[Finding]:
    if not (rows := study.people):
        return
    blind, partly, weak, _, unjudged = (
        [name(r["annotator_id"]) for r in where(rows, verdict=v)] for v in URGENCY
    )
    sentences = {
        f"Over all their answers, the votes of {listed(blind)} are about as far from the others' as blind ones "
        "would be. Read some before you act.": blind,
        f"Only some {study.noun}s seem to be ignored by {listed(partly)}.": partly,
        f"The votes of {listed(weak)} follow the items, but clearly less than is usual.": weak,
        f"There are too few telling votes to judge {len(unjudged):,} of the {len(rows):,} annotators.": unjudged,
    }
    conclusion = (
        "No annotator can be judged."
        if len(unjudged) == len(rows)
        else "No annotator seems to ignore the items throughout."
    )
    yield Finding(
        "annotators",
        f"{counted(len(blind), 'annotator seems', 'annotators seem')} to ignore the items."
        if blind
        else conclusion,
        " ".join(sentence for sentence, names in sentences.items() if names)
        or f"All {len(rows):,} have enough votes to tell.",
    )
