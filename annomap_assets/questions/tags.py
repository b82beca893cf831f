"""Tags, of which any number may apply. Each is a dataset of its own, with the classes absent and present."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from xml.sax.saxutils import quoteattr

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.cells import choices_in
from annomap_assets.ingest.cleaning.labels import LabelReader
from annomap_assets.ingest.cleaning.tags import names_with_commas
from annomap_assets.ingest.detection.layout import Reshaped, with_columns_named
from annomap_assets.ingest.messages import BadCell, quote, quote_all
from annomap_assets.ingest.shapes.choice_columns import is_choice, ticked
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.ingest.spelling import label_key, plain_key, undecorated
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.questions.classes import Question

PRESENCE = ("absent", "present")
TICKED = "ticked tags"


class TagReader(LabelReader):
    finds_classes = False
    holds_lists = True

    @property
    def scale(self) -> list[str]:
        return list(PRESENCE)

    @property
    def _tag(self) -> str:
        return self.settings.present or ""

    @cached_property
    def _listed(self) -> set[str]:
        return set(map(label_key, [*self.settings.tags, *self.settings.seen_tags]))

    @cached_property
    def _whole(self) -> frozenset[str]:
        """The tags that are not to be cut, whatever separators they hold."""
        listed = [*self.settings.tags, *self.settings.tag, self._tag]
        named = (key for key in (*map(label_key, listed), *self._map) if not key.replace(" ", "").isalnum())
        return names_with_commas(self._cells).union(filter(lambda key: key.strip("\0"), named))

    def _parts(self, cell: str) -> list[str]:
        if label_key(cell) == label_key(self._tag):
            return [cell]
        # In "a", "b" the marks belong to each tag, and in "a, b" to the whole answer.
        is_each_marked = not cell[:1].isalnum() and cell[:1] in undecorated(cell)[1:]
        return choices_in(cell if is_each_marked else self._plain(cell), self._whole, always_split=True)

    def read(self, cell: str, votes: int = 0) -> str | None:
        choices, labels = self.choices(cell), self.labels_in(cell, votes)
        for key in labels.keys() - self._listed if self.settings.tags else ():
            self._notes.add("new_tag", votes, [quote(labels[key][0])])
        wanted = {label_key(self._tag), plain_key(self._tag)}
        return PRESENCE[bool(wanted & labels.keys())] if labels or not choices else None


class _OneTagReader(TagReader):
    def check_votes(self, voted: pl.Series, source: str) -> None:
        if "present" not in voted:
            labels = sorted({each for cell in self._cells for each in self.choices(cell)})
            raise AnnomapError(
                f"{source}: no vote holds {quote(self._tag)}. The labels are {quote_all(labels)}.\nCorrect --present."
            )


class _TagSetReader(TagReader):
    def reviewed(self, cell: str) -> str:
        """The reviewer lists all the tags that apply, or writes "none"."""
        tags = self.settings.tags or self.settings.tag
        known = set(map(label_key, tags))
        parts = [cell] if label_key(cell) in known else choices_in(cell, known, always_split=True)
        given = {label_key(part.strip().removeprefix("'")) for part in parts}
        if not given <= known and given != {"none"}:
            raise BadCell(f'is not a list of {quote_all(tags, 12)}.\nPart tags by ";", or write "none".')
        return PRESENCE[label_key(self._tag) in given]


class Tag(Question):
    """One tag that was asked for alone."""

    reader = _OneTagReader


class TagSet(Question):
    """One of a question's tags, which are reviewed together. An answer is then a JSON list of them."""

    reader = _TagSetReader
    answers_with_a_class = False
    how_to_review = 'For tags, list all that apply, parted by ";", or write "none".'

    def reshaped(self, sheet: Sheet) -> Reshaped:
        return _ticked_tags(sheet, self.settings) if self.settings.tag else super().reshaped(sheet)

    def in_words(self, answer: str, text: str) -> str:
        return ("; ".join(json.loads(answer)) or "no tag") if answer.startswith("[") else answer

    def control(self, name: str, key: str, classes: Sequence[str]) -> tuple[str, Sequence[str]]:
        control = f'<Choices name={quoteattr(name)} toName="text" value="${key}" choice="multiple"/>'
        return control, [*(self.settings.tags or self.settings.tag), "none"]

    def checked(self, answer: str, options: Sequence[str], text: str) -> str:
        tags = {Question.checked(self, tag, options, text) for tag in json.loads(answer)}
        return json.dumps(sorted(tags), ensure_ascii=False)

    def has(self, label: str) -> pl.Expr:
        return pl.col("label").str.contains(json.dumps(label, ensure_ascii=False), literal=True)


def _ticked_tags(sheet: Sheet, settings: DatasetSettings) -> Reshaped:
    """The tick-box columns as one column, which lists those that each row ticked."""
    choices = {sheet.column(tag, "--tag"): tag for tag in settings.tag}
    for column, tag in choices.items():
        if not is_choice(sheet, column, tag):
            raise AnnomapError(
                f"{sheet.name}: {quote(column)} is no tick box, since it holds "
                f"{quote_all(sheet.rows[column].drop_nulls().unique().sort(), 6)}.\n"
                "Write 1 or 0, or give it as --question in place of --tag."
            )
    cells = [json.dumps(tags) for tags in ticked(sheet, choices)]
    sheet = replace(sheet.with_columns(pl.Series(TICKED, cells, pl.String)), shape="one column per tag")
    return sheet, with_columns_named(settings, label=[TICKED])
