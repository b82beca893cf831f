"""What only shows when a study's questions are taken together."""

from collections.abc import Callable, Iterator

import polars as pl

from annomap_assets.report.findings.agreement import ALPHA_SCALE, SLIGHT_ALPHA, TENTATIVE_ALPHA, can_tell
from annomap_assets.report.findings.annotators import attention
from annomap_assets.report.findings.finding import Finding, headlines, sentences
from annomap_assets.report.findings.review import mistakes
from annomap_assets.report.stored_study import StoredStudy, counted_parts
from annomap_assets.report.wording import counted, decimal, listed, quoted, spelled_out
from annomap_assets.store.tables.progress import ROUND_AGREEMENTS
from annomap_assets.store.tables.studies import INFERRED_TAGS


def findings(study: StoredStudy, name: Callable[[str], str]) -> list[Finding]:
    found = [*_changes(study, name), *_agreement(study)]
    if study.queue.height and any(can_tell(each.stored) for each in study.questions):
        found.append(mistakes(study.stored, study.queue["expected_errors"], study.total("items")))
    if study.people:
        found.append(attention(study.people, [each.stored for each in study.questions], name))
    return headlines([*found, *_tags(study)])


def _changes(study: StoredStudy, name: Callable[[str], str]) -> Iterator[Finding]:
    rounds = [(each, each.stored.rows(ROUND_AGREEMENTS, change="fell")) for each in study.questions]
    if not (fallen := [(each, max(rows, key=lambda row: row["position"])) for each, rows in rounds if rows]):
        return
    places = listed([f'"{each.title}" (in "{row["round"]}")' for each, row in fallen])
    people = sorted({name(row["annotator_id"]) for _, rows in rounds for row in rows if row["annotator_id"]})
    yield Finding(
        "progress",
        f"Over time, agreement fell on {counted_parts([each for each, _ in fallen])}.",
        sentences(
            f"It fell for everyone or for some annotator on {places}.",
            f"Beside their colleagues on the same items, {listed(people)} got worse." * bool(people),
        ),
        "Read some of that work.",
    )


def _agreement(study: StoredStudy) -> Iterator[Finding]:
    if not (measured := [each for each in study.questions if each.agreement is not None]):
        return
    weak = [each for each in measured if (each.agreement or 0) < TENTATIVE_ALPHA]
    worst, best = measured[0], measured[-1]
    advice = "Use the labels with care"
    if (best.agreement or 0) < SLIGHT_ALPHA:
        advice = "Do not rely on the labels yet"
    yield Finding(
        "agreement",
        f"{advice}: the annotators agree too little on {counted_parts(weak)}."
        if weak
        else "The labels are fit to use: the annotators agree well enough throughout.",
        f'They agree least on "{worst.title}", at {spelled_out(worst.alpha or {})}, and most on "{best.title}", at '
        f"{decimal(best.agreement)}. That is Krippendorff's alpha, {ALPHA_SCALE}.",
        f"Clarify the guidelines for {quoted([each.title for each in weak])}."
        if weak
        else "Export each question's final labels with `annomap export training-set`.",
    )


def _tags(study: StoredStudy) -> Iterator[Finding]:
    for group in study.groups:
        sets = study.stored.scan(INFERRED_TAGS).filter(dataset=group)
        wrong, missed = sets.select(pl.col("wrongly_given", "missed").list.len().sum()).collect().row(0)
        if wrong or missed:
            yield Finding(
                "review",
                f"The final sets{study.of(group)} drop {counted(wrong, 'tag')} that someone gave.",
                f"They keep {counted(missed, 'tag') if missed else 'no tag'} that most annotators left out.",
                "Read a few in the table inferred_tags, which lists both.",
            )
