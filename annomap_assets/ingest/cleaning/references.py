"""Labels that are not votes: machines', gold, trusted and corrected ones, and reviews that come back."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.annotators import Pseudonyms
from annomap_assets.ingest.cleaning.cells import BadLabel
from annomap_assets.ingest.cleaning.coding import BLANK, Coded
from annomap_assets.ingest.cleaning.items import ItemIndex
from annomap_assets.ingest.cleaning.labels import LabelReader, cut_position, not_a_class
from annomap_assets.ingest.cleaning.notes import EXAMPLES, Notes
from annomap_assets.ingest.cleaning.votes import SheetVotes, latest, relabel
from annomap_assets.ingest.detection.columns import Column
from annomap_assets.ingest.detection.roles import Roles
from annomap_assets.ingest.paths import is_file_name
from annomap_assets.ingest.quoting import quote, quote_all
from annomap_assets.ingest.spelling import label_key, number

Reader = Callable[[str], str | None]
_NO_VOTES = pl.DataFrame(schema=dict.fromkeys(("item_id", "annotator_id", "label"), pl.String))


@dataclass(frozen=True)
class ReferenceReader:
    """Reads further labels into the classes that the votes have fixed."""

    items: ItemIndex
    labels: LabelReader
    classes: list[str]
    notes: Notes

    def machine_labels(self, votes: SheetVotes, roles: Roles) -> pl.DataFrame:
        """`votes` are those of the annotators that are machines."""
        cells = list(votes.label_counts())
        frames = [latest(relabel(votes, cells, self._reader(cells)), roles.time, self.notes).frame()]
        for name, column in roles.machines.items():
            if name in votes.annotator.names:
                continue
            if column is None:
                raise AnnomapError(
                    f"The machine labeller {quote(name)} is not an annotator, a column or a file of "
                    f"{votes.sheet.name}.\nCorrect --machine (machine in annomap.toml)."
                )
            frames.append(self._of_column(column, Path(name).stem if is_file_name(name) else name))
        labels = pl.concat(frames).rename({"annotator_id": "labeller"})
        if (twice := labels.filter(labels.select("item_id", "labeller").is_duplicated())).height:
            raise AnnomapError(
                f"Two machine labellers are named {quote(twice['labeller'][0])}.\nRename one's file."
            )
        return labels

    def reference_labels(self, reviews: pl.DataFrame, roles: Roles) -> pl.DataFrame:
        """The reviewers' verdict on an item takes the place of its trusted label."""
        cuts = {"gold": self.labels.settings.gold_cut}
        frames = [
            self._of_column(column, kind, cuts.get(kind, ())) for kind, column in roles.references.items()
        ]
        labels = pl.concat([*frames, _verdicts(reviews, self.notes)])
        return labels.rename({"annotator_id": "kind"}).unique(["item_id", "kind"], keep="last")

    def reviews(self, roles: Roles, pseudonyms: Pseudonyms) -> pl.DataFrame:
        votes = pl.concat([_NO_VOTES, *(self._of_review(column, pseudonyms) for column in roles.reviews)])
        return votes.unique(["item_id", "annotator_id"], keep="last")

    def _of_column(self, column: Column, name: str, cut: Sequence[float] = ()) -> pl.DataFrame:
        """One label per item, under this name. With `cut`, the column is a score."""
        cells, rows = self.items.values(column, f"{quote(column.name)} value", label_key)
        who = Coded(np.zeros(len(rows), np.int32), pl.Series([name]))
        every = Coded(np.arange(len(rows), dtype=np.int32), self.items.ids)
        votes = SheetVotes(column.table.sheet, rows, every, who, Coded.of(cells))
        votes = votes.take(votes.label.codes != BLANK)
        distinct = list(votes.label_counts())
        return relabel(votes, distinct, self._score_reader(cut) if cut else self._reader(distinct)).frame()

    def _reader(self, cells: Collection[str]) -> Reader:
        """Reads cells as the votes were read, unless they can only be the classes themselves."""
        by_key = {label_key(label): label for label in self.classes}
        settings = self.labels.settings
        are_classes = all(label_key(cell) in by_key for cell in cells)
        if are_classes and settings.cut and all(number(cell) is not None for cell in cells):
            are_classes = len({cut_position(cell, settings.cut) for cell in cells}) == 1
        elif are_classes and not (settings.cut or settings.present):
            are_classes = not set(map(label_key, settings.label_map)) & set(map(label_key, cells))

        def read(cell: str) -> str | None:
            label = cell if are_classes else self.labels.read(cell)
            if label is not None and label_key(label) not in by_key:
                raise not_a_class(self.classes)
            return label and by_key[label_key(label)]

        return read

    def _score_reader(self, cut: Sequence[float]) -> Reader:
        if len(cut) != len(self.classes) - 1:
            raise AnnomapError(
                f"The classes {quote_all(self.classes)} need {len(self.classes) - 1} cut points for the gold score, "
                f"not {len(cut)}.\nCorrect --gold-cut (gold_cut in annomap.toml)."
            )
        if not self.labels.scale and any(number(label) is None for label in self.classes):
            raise AnnomapError(
                f"A gold score needs the order of the classes {quote_all(self.classes)}.\nGive --order."
            )
        return lambda cell: None if cell.lower() in ("nan", "na") else self.classes[cut_position(cell, cut)]

    def _of_review(self, column: Column, pseudonyms: Pseudonyms) -> pl.DataFrame:
        sheet, items = column.table.sheet, Coded(self.items.codes(column.table), self.items.ids)
        who = (sheet.export and sheet.export.annotator) or sheet.find("reviewer")
        people = sheet.rows[who] if who else pl.repeat("", sheet.rows.height, eager=True)
        reviewers = Coded.of(people.str.strip_chars().replace("", None).fill_null("reviewer"))
        rows = np.arange(sheet.rows.height, dtype=np.int32)
        votes = SheetVotes(
            sheet, rows, items, reviewers.renamed(pseudonyms(reviewers.names)), Coded.of(column.cells)
        )
        votes = votes.take((votes.item.codes != BLANK) & (votes.label.codes != BLANK))
        votes = relabel(votes, votes.label_counts(), self._reviewed_class)
        return latest(votes, sheet.export.time if sheet.export else None, self.notes).frame()

    def _reviewed_class(self, cell: str) -> str | None:
        """Reviewers were shown the classes, so those come before any label map or cut."""
        by_key = {label_key(label): label for label in self.classes}
        choices = [c if label_key(c) in by_key else c.removeprefix("'") for c in self.labels.choices(cell)]
        if len(choices) > 1:
            raise BadLabel("holds several labels.\nKeep one of them.")
        for choice in choices:
            if label_key(choice) in by_key:
                return by_key[label_key(choice)]
            if self.labels.settings.cut or self.labels.settings.present:
                raise not_a_class(self.classes)
            return self._reader([choice])(choice)
        return None


def with_reviews(annotations: pl.DataFrame, reviews: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """A review replaces the same person's earlier vote."""
    key = ["item_id", "annotator_id"]
    replaced = annotations.join(reviews, on=key).filter(pl.col("label") != pl.col("label_right"))
    notes.add("superseded", replaced.height)
    notes.add("reviewed", reviews.height)
    return pl.concat([annotations.join(reviews, on=key, how="anti"), reviews]).sort(key)


def _verdicts(reviews: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """The label that most of an item's reviewers chose."""
    counts = reviews.group_by("item_id", "label").len()
    leading = counts.filter(pl.col("len") == pl.col("len").max().over("item_id"))
    tied = leading.filter(pl.col("item_id").is_duplicated())["item_id"].unique().sort()
    notes.add("reviewers_tied", len(tied), map(quote, tied.head(EXAMPLES)))
    return leading.filter(pl.col("item_id").is_unique()).select(
        "item_id", annotator_id=pl.lit("trusted"), label="label"
    )
