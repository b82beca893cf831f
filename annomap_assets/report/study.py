"""A study's page: its questions side by side, and what only shows when they are taken together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from annomap_assets.report.blocks import Block, Cell, Figure, Figures, Link, Listing, Notice, Section
from annomap_assets.report.charts.rows import Mark, intervals
from annomap_assets.report.findings import findings as findings_of
from annomap_assets.report.findings.agreement import TENTATIVE_ALPHA, headline_alpha
from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.html import render
from annomap_assets.report.privacy import Privacy
from annomap_assets.report.stored import Row, Stored, run_command, where
from annomap_assets.report.view import LINK_LENGTH
from annomap_assets.report.wording import (
    COEFFICIENTS,
    NONE,
    clipped,
    counted,
    decimal,
    estimate,
    listed,
    percent,
    spelled_out,
    whole,
)
from annomap_assets.store.tables.consensus import REVIEW_QUEUE
from annomap_assets.store.tables.labels import DATASET_STATISTICS
from annomap_assets.store.tables.progress import ROUND_AGREEMENTS
from annomap_assets.store.tables.studies import INFERRED_TAGS, STUDY_ANNOTATORS, TAG_AGREEMENTS

MOST_DRAWN, MOST_LISTED, QUEUE_ROWS = 24, 300, 50
URGENCY = ("ignores the items", "check some questions", "below the others", "reliable", "too few votes")
_TOPICS = {
    "progress": ("Progress", "details"),
    "agreement": ("Agreement", "questions"),
    "review": ("Labels", "review"),
    "annotators": ("Annotators", "annotators"),
}


@dataclass(frozen=True)
class Question:
    """One of the study's datasets."""

    title: str
    group: str
    """The name that the tags of one question share."""
    stored: Stored
    url: str | None

    @cached_property
    def alpha(self) -> Row | None:
        return headline_alpha(self.stored)

    @property
    def agreement(self) -> float | None:
        return self.alpha["value"] if self.alpha else None

    @property
    def cell(self) -> Cell:
        return Link(self.title, self.url) if self.url else self.title


class StudyPage:
    def __init__(self, name: str, questions: list[Question], whole_project: Stored, privacy: Privacy) -> None:
        self.name, self.stored, self.privacy = name, whole_project, privacy
        self.unbuilt = [each for each in questions if not each.stored.rows(DATASET_STATISTICS)]
        built = (each for each in questions if each not in self.unbuilt)
        self.questions = sorted(built, key=lambda each: (each.agreement is None, each.agreement or 0))
        self.titles = {each.stored.dataset: each.title for each in questions}
        self.groups = list(dict.fromkeys(each.group for each in questions))
        self.noun = "tag" if len(self.groups) == 1 and questions[0].stored.kind == "tag" else "question"

    def findings(self, name: Callable[[str], str]) -> list[Finding]:
        found = [
            *self._changes(name),
            *self._agreement(),
            *self._tag_findings(),
            *self._mistakes(),
            *self._people(name),
        ]
        return sorted(found, key=lambda each: list(_TOPICS).index(each.topic))

    def html(self, description: str) -> str:
        found = self.findings(self.privacy.name)
        topics = {each.topic: [one for one in found if one.topic == each.topic] for each in found}
        sections = [self._side_by_side(), self._review(), self._annotators(), self._each_question()]
        votes = sum(each.stored.rows(DATASET_STATISTICS)[0]["votes"] for each in self.questions)
        return render(
            "dataset.html",
            title=self.name,
            description=description,
            sizes=[
                counted(len(self.titles), self.noun),
                counted(self._queue.height, "item"),
                counted(votes, "answer"),
                counted(len(self.privacy.pseudonyms), "annotator"),
            ],
            findings=[(*_TOPICS[topic], group) for topic, group in topics.items()],
            command=run_command(self.name),
            sections=sections,
            data=None,
        )

    @cached_property
    def _queue(self) -> pl.DataFrame:
        return self.stored.query("studies/review_items", datasets=list(self.titles))

    @cached_property
    def _people_rows(self) -> list[Row]:
        rows = self.stored.rows(STUDY_ANNOTATORS, dataset=self.name)
        return sorted(rows, key=lambda row: (URGENCY.index(row["verdict"]), row["skill"] or 0))

    @cached_property
    def _sets(self) -> list[Row]:
        return [row for group in self.groups for row in self.stored.rows(TAG_AGREEMENTS, dataset=group)]

    def _changes(self, name: Callable[[str], str]) -> Iterator[Finding]:
        rounds = {each.title: each.stored.rows(ROUND_AGREEMENTS, change="fell") for each in self.questions}
        if not (
            fallen := {
                title: max(rows, key=lambda row: row["position"]) for title, rows in rounds.items() if rows
            }
        ):
            return
        places = listed([f'"{title}" (in "{row["round"]}")' for title, row in fallen.items()])
        people = sorted(
            {name(row["annotator_id"]) for rows in rounds.values() for row in rows if row["annotator_id"]}
        )
        who = f"Beside their colleagues on the same items, {listed(people)} got worse. " * bool(people)
        yield Finding(
            "progress",
            f"From one round to another, agreement fell on {counted(len(fallen), self.noun)}.",
            f"It fell for everyone or for some annotator on {places}. {who}Each {self.noun}'s own page has the chart.",
        )

    def _agreement(self) -> Iterator[Finding]:
        if not (measured := [each for each in self.questions if each.agreement is not None]):
            return
        weak = [f'"{each.title}"' for each in measured if (each.agreement or 0) < TENTATIVE_ALPHA]
        worst, best = measured[0], measured[-1]
        yield Finding(
            "agreement",
            f"The annotators agree too little on {len(weak)} of {counted(len(measured), self.noun)}."
            if weak
            else f"The annotators agree well enough on every {self.noun}.",
            f'They agree least on "{worst.title}", at {spelled_out(worst.alpha or {})}, and most on "{best.title}", at '
            f"{decimal(best.agreement)}. That is Krippendorff's alpha, where guessing scores 0, perfect agreement 1 "
            f"and the usual minimum is {TENTATIVE_ALPHA}."
            + (
                f" Clarify the guidelines for {listed(weak)}, or use several votes for each item."
                if weak
                else ""
            ),
        )

    def _tag_findings(self) -> Iterator[Finding]:
        for row in where(self._sets, coefficient="alpha_masi"):
            if row["value"] is not None:
                yield Finding(
                    "agreement",
                    f"On whole sets of tags{self._of(row['dataset'])}, they score {decimal(row['value'])}.",
                    "That is the same alpha, with part credit for sets that overlap (MASI).",
                )
        for group in self.groups:
            sets = self.stored.scan(INFERRED_TAGS).filter(dataset=group)
            counts = sets.select(pl.len(), pl.col("wrongly_given", "missed").list.len().sum()).collect()
            items, wrong, missed = counts.row(0)
            if items and (wrong or missed):
                yield Finding(
                    "review",
                    f"{counted(wrong, 'tag')} that someone gave{self._of(group)} may not apply.",
                    f"Most annotators left out {counted(missed, 'tag')} that should be there. "
                    "Take each item's set from the table inferred_tags, which lists both.",
                )

    def _of(self, group: str) -> str:
        return "" if group == self.name else f' for "{group.removeprefix(self.name + ".")}"'

    def _mistakes(self) -> Iterator[Finding]:
        if self._queue.is_empty():
            return
        top, suspect = self._queue.head(-(-self._queue.height // 20)), int((self._queue["suspect"] > 0).sum())
        at_random = self._queue["expected_errors"].sum() * top.height / self._queue.height
        yield Finding(
            "review",
            f"{counted(suspect, 'item has', 'items have')} a suspect majority label."
            if suspect
            else "No majority label is suspect.",
            f"Start with the first {counted(top.height, 'item')} of the study's review sheet: about "
            f"{top['expected_errors'].sum():,.0f} of their labels should prove wrong, against {at_random:,.0f} if the "
            "items were picked at random.",
        )

    def _people(self, name: Callable[[str], str]) -> Iterator[Finding]:
        if not (rows := self._people_rows):
            return
        blind, partly, weak, _, unjudged = (
            [name(r["annotator_id"]) for r in where(rows, verdict=v)] for v in URGENCY
        )
        sentences = {
            f"Over all their answers, the votes of {listed(blind)} are about as far from the others' as blind ones "
            "would be. Read some before you act.": blind,
            f"Only some {self.noun}s seem to be ignored by {listed(partly)}.": partly,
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

    def _side_by_side(self) -> Section:
        blocks: list[Block] = [
            Notice(f"{each.title}: not built yet, or out of date. To build it, run:", each.stored.command())
            for each in self.unbuilt
        ]
        drawn: dict[str, list[tuple[str, Row | None]]] = {
            f"Agreement by {self.noun}": [(each.title, each.alpha) for each in self.questions[:MOST_DRAWN]],
            "Agreement on whole sets of tags": [
                (COEFFICIENTS[row["coefficient"]] + self._of(row["dataset"]), row) for row in self._sets
            ],
        }
        headings = [
            self.noun.capitalize(),
            "Kind",
            "Alpha",
            "Items",
            "Votes",
            "Suspect labels",
            "Disputed items",
        ]
        blocks += [
            Figures([figure for title, rows in drawn.items() if (figure := _alphas(title, rows))]),
            Listing(
                f"Each {self.noun}",
                "A name opens its own page, with its items and data map.",
                headings,
                list(map(_row, self.questions)),
                folds=False,
            ),
        ]
        return Section(
            "questions",
            f"The {self.noun}s side by side",
            "The worst agreement comes first. On a scale, alpha goes by the distance between votes. Brackets and lines "
            "are 95% intervals. A rare answer lowers alpha even for careful annotators.",
            blocks,
        )

    def _review(self) -> Section:
        def shown(row: Row) -> str:
            return (
                clipped(row["text"] or f"Item {row['item_id']}", LINK_LENGTH) if self.privacy.texts else NONE
            )

        rows = [
            [
                whole(row["rank"]),
                shown(row),
                decimal(row["expected_errors"], 1),
                listed([self.titles[each] for each in row["doubtful"]]),
            ]
            for row in self._queue.head(QUEUE_ROWS).to_dicts()
        ]
        listing = Listing(
            "The first items",
            "",
            ["Rank", "Item", "Wrong labels to expect", "Check"],
            rows,
            prose=["Item", "Check"],
        )
        return Section(
            "review",
            "What to review",
            "Items are ranked by how many of their labels should prove wrong. One sheet covers the whole study, with a "
            "row for each item: `annomap export review-sheet` writes it.",
            [listing if rows else Notice("The review queue is not built yet. Run:", run_command(self.name))],
        )

    def _annotators(self) -> Section:
        rows = [
            [
                self.privacy.name(row["annotator_id"]),
                row["verdict"],
                estimate(row, "skill", percent),
                percent(row["usual_skill"]),
                whole(row["votes"]),
                listed([self.titles[each] for each in row["flagged_on"]]) or NONE,
            ]
            for row in self._people_rows[:MOST_LISTED]
        ]
        headings = ["Annotator", "Verdict", "Skill", "Usual skill", "Answers", "Seems to ignore"]
        return Section(
            "annotators",
            "Annotators",
            "This pools all of each annotator's answers. Skill is how much nearer they are to the others' than blind "
            "answers with the same habits would be: 0% is blind, and 100% is identical. Someone can also score low by "
            "holding another view, so read their votes before you act.",
            [
                Listing("Each annotator", "Those who need a look come first.", headings, rows)
                if rows
                else Notice("No item has votes by two annotators.")
            ],
        )

    def _each_question(self) -> Section:
        def said(question: Question) -> str:
            found = findings_of(question.stored, self.privacy.name, self.privacy.texts)
            return " ".join(each.conclusion for each in found if each.is_main)

        rows = [[each.cell, said(each)] for each in self.questions]
        listing = Listing(
            "In short", "", [self.noun.capitalize(), "Findings"], rows, prose=["Findings"], folds=False
        )
        return Section(
            "details", f"Findings for each {self.noun}", "Their own pages hold the evidence.", [listing]
        )


def _alphas(title: str, rows: list[tuple[str, Row | None]]) -> Figure | None:
    marks = [
        Mark(name, row["value"], decimal(row["value"]), row["ci_low"], row["ci_high"])
        for name, row in rows
        if row and row["value"] is not None
    ]
    return Figure(title, title, "", intervals(marks, "Krippendorff's alpha")) if marks else None


def _row(question: Question) -> list[Cell]:
    stored = question.stored
    size, verdicts = stored.rows(DATASET_STATISTICS)[0], stored.counts(REVIEW_QUEUE, "verdict")
    counts = (
        verdicts.get(each, 0) if verdicts else None
        for each in ("majority label suspect", "honest disagreement")
    )
    return [
        question.cell,
        stored.kind,
        estimate(question.alpha),
        *map(whole, (size["items"], size["votes"], *counts)),
    ]
