"""A study's stored tables, as its findings and its page read them."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from annomap_assets.report.blocks import Cell, Link
from annomap_assets.report.findings.agreement import headline_alpha
from annomap_assets.report.stored import Row, Stored
from annomap_assets.store.tables.labels import DATASET_STATISTICS
from annomap_assets.store.tables.studies import STUDY_ANNOTATORS, TAG_AGREEMENTS

URGENCY = ("ignores the items", "check some questions", "below the others", "reliable", "too few votes")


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


class StoredStudy:
    def __init__(self, name: str, questions: list[Question], whole_project: Stored) -> None:
        self.name, self.stored = name, whole_project
        self.unbuilt = [each for each in questions if not each.stored.rows(DATASET_STATISTICS)]
        built = (each for each in questions if each not in self.unbuilt)
        self.questions = sorted(built, key=lambda each: (each.agreement is None, each.agreement or 0))
        self.titles = {each.stored.dataset: each.title for each in questions}
        self.groups = list(dict.fromkeys(each.group for each in questions))
        self.noun = "tag" if len(self.groups) == 1 and questions[0].stored.kind == "tag" else "question"

    @cached_property
    def queue(self) -> pl.DataFrame:
        return self.stored.query("studies/review_items", datasets=list(self.titles))

    @cached_property
    def people(self) -> list[Row]:
        rows = self.stored.rows(STUDY_ANNOTATORS, dataset=self.name)
        return sorted(rows, key=lambda row: (URGENCY.index(row["verdict"]), row["skill"] or 0))

    @cached_property
    def sets(self) -> list[Row]:
        return [row for group in self.groups for row in self.stored.rows(TAG_AGREEMENTS, dataset=group)]

    def of(self, group: str) -> str:
        return "" if group == self.name else f' for "{group.removeprefix(self.name + ".")}"'
