"""A study's page, which sets its questions side by side."""

from dataclasses import dataclass

from annomap_assets.report.blocks import Block, Cell, Figure, Figures, Listing, Notice, Section
from annomap_assets.report.charts.rows import Mark, intervals
from annomap_assets.report.findings import findings as findings_of
from annomap_assets.report.findings import studies
from annomap_assets.report.html import render
from annomap_assets.report.privacy import Privacy
from annomap_assets.report.stored import Row, run_command
from annomap_assets.report.stored_study import Question, StoredStudy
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
    whole,
)
from annomap_assets.store.tables.consensus import REVIEW_QUEUE
from annomap_assets.store.tables.labels import DATASET_STATISTICS

MOST_DRAWN, MOST_LISTED, QUEUE_ROWS = 24, 300, 50
_TOPICS = {
    "progress": ("Progress", "details"),
    "agreement": ("Agreement", "questions"),
    "review": ("Labels", "review"),
    "annotators": ("Annotators", "annotators"),
}


@dataclass(frozen=True)
class StudyPage:
    study: StoredStudy
    privacy: Privacy

    def html(self, description: str) -> str:
        found = studies.findings(self.study, self.privacy.name)
        topics = {each.topic: [one for one in found if one.topic == each.topic] for each in found}
        sections = [self._side_by_side(), self._review(), self._annotators(), self._each_question()]
        votes = sum(each.stored.rows(DATASET_STATISTICS)[0]["votes"] for each in self.study.questions)
        return render(
            "dataset.html",
            title=self.study.name,
            description=description,
            sizes=[
                counted(len(self.study.titles), self.study.noun),
                counted(self.study.queue.height, "item"),
                counted(votes, "answer"),
                counted(len(self.privacy.pseudonyms), "annotator"),
            ],
            findings=[(*_TOPICS[topic], group) for topic, group in topics.items()],
            command=run_command(self.study.name),
            sections=sections,
            data=None,
        )

    def _side_by_side(self) -> Section:
        blocks: list[Block] = [
            Notice(f"{each.title}: not built yet, or out of date. To build it, run:", each.stored.command())
            for each in self.study.unbuilt
        ]
        drawn: dict[str, list[tuple[str, Row | None]]] = {
            f"Agreement by {self.study.noun}": [
                (each.title, each.alpha) for each in self.study.questions[:MOST_DRAWN]
            ],
            "Agreement on whole sets of tags": [
                (COEFFICIENTS[row["coefficient"]] + self.study.of(row["dataset"]), row)
                for row in self.study.sets
            ],
        }
        headings = [
            self.study.noun.capitalize(),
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
                f"Each {self.study.noun}",
                "A name opens its own page, with its items and data map.",
                headings,
                list(map(_row, self.study.questions)),
                folds=False,
            ),
        ]
        return Section(
            "questions",
            f"The {self.study.noun}s side by side",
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
                listed([self.study.titles[each] for each in row["doubtful"]]),
            ]
            for row in self.study.queue.head(QUEUE_ROWS).to_dicts()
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
            [
                listing
                if rows
                else Notice("The review queue is not built yet. Run:", run_command(self.study.name))
            ],
        )

    def _annotators(self) -> Section:
        rows = [
            [
                self.privacy.name(row["annotator_id"]),
                row["verdict"],
                estimate(row, "skill", percent),
                percent(row["usual_skill"]),
                whole(row["votes"]),
                listed([self.study.titles[each] for each in row["flagged_on"]]) or NONE,
            ]
            for row in self.study.people[:MOST_LISTED]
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

        rows = [[each.cell, said(each)] for each in self.study.questions]
        listing = Listing(
            "In short", "", [self.study.noun.capitalize(), "Findings"], rows, prose=["Findings"], folds=False
        )
        return Section(
            "details", f"Findings for each {self.study.noun}", "Their own pages hold the evidence.", [listing]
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
