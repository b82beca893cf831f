"""Labels that are not votes: machines', gold, trusted and corrected ones, and reviews that come back."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import names
from annomap_assets.ingest.cleaning.annotators import Pseudonyms
from annomap_assets.ingest.cleaning.cells import BadLabel
from annomap_assets.ingest.cleaning.coding import BLANK, Coded, Codes
from annomap_assets.ingest.cleaning.confidences import read_confidences
from annomap_assets.ingest.cleaning.items import ItemIndex
from annomap_assets.ingest.cleaning.labels import LabelReader, cut_position, not_a_class
from annomap_assets.ingest.cleaning.notes import Notes
from annomap_assets.ingest.cleaning.reviews import (
    UNDECIDED,
    cut_in_words,
    outcome_in,
    settled_labels,
    with_standings,
)
from annomap_assets.ingest.cleaning.votes import SheetVotes, latest, relabel
from annomap_assets.ingest.detection.columns import Column
from annomap_assets.ingest.detection.roles import Roles
from annomap_assets.ingest.paths import is_file_name, stem
from annomap_assets.ingest.quoting import quote, quote_all
from annomap_assets.ingest.sheet import SOURCE
from annomap_assets.ingest.spelling import clean, label_key, number, undecorated
from annomap_assets.project.layout import DECISIONS

Reader = Callable[[str], str | None]
_REMARKS = ("cause", "note")
_NO_VOTES = pl.DataFrame(schema=dict.fromkeys(("item_id", "annotator_id", "label"), pl.String))

_KEY = ["item_id", "annotator_id"]


@dataclass(frozen=True)
class ReferenceReader:
    """Reads further labels into the classes that the votes have fixed."""

    items: ItemIndex
    labels: LabelReader
    classes: list[str]
    notes: Notes

    def machine_labels(self, votes: SheetVotes, roles: Roles) -> tuple[pl.DataFrame, pl.Series]:
        """With the items that any machine answered, if only to refuse. `votes` are the machine annotators'."""
        asked, (answers, failures) = [votes.item.codes], self._machine_answers(votes, has_own_rows=True)
        kept, failed = latest(answers, roles.time, self.notes), [failures, self._blank_rows(votes, roles)]
        frames = [
            self._with_confidence(kept.take(kept.annotator.codes == code), roles.confidences.get(name))
            for code, name in enumerate(kept.annotator.names)
            if name in roles.machines
        ]
        for name, column in roles.machines.items():
            if name in votes.annotator.names:
                continue
            if column is None:
                raise AnnomapError(
                    f"The machine labeller {quote(name)} is not an annotator, a column or a file of "
                    f"{votes.sheet.name}.\nCorrect --machine (machine in annomap.toml)."
                )
            labeller = stem(Path(name)) if is_file_name(name) else name
            cells = self._of_column(column, labeller)
            answers, failures = self._machine_answers(cells, has_own_rows=is_file_name(name))
            asked.append(cells.item.codes)
            frames.append(self._with_confidence(answers, roles.confidences.get(name)))
            failed.append(failures)
            if is_file_name(name):
                failed.append(self._blanks(self.items.codes(column.table), cells.item.codes, labeller))
        labels = pl.concat([_NO_VOTES.with_columns(confidence=pl.lit(None, pl.Float64)), *frames])
        # An answer at another attempt makes up for a failure.
        non_answers = pl.concat(failed).unique().join(labels, on=_KEY, how="anti")
        labels = pl.concat([labels, non_answers], how="diagonal").rename({"annotator_id": "labeller"})
        if (twice := labels.filter(labels.select("item_id", "labeller").is_duplicated())).height:
            raise AnnomapError(
                f"Two machine labellers are named {quote(twice['labeller'][0])}.\nRename one's file."
            )
        return labels, pl.concat(
            [self.items.ids.gather(np.concatenate(asked)), non_answers["item_id"]]
        ).unique()

    def reference_labels(self, reviews: pl.DataFrame, roles: Roles) -> pl.DataFrame:
        """The reviewers' verdict on an item takes the place of its trusted label."""
        frames = []
        for kind, column in roles.references.items():
            votes, cut = (
                self._of_column(column, kind),
                self.labels.settings.gold_cut if kind == "gold" else (),
            )
            cells = votes.label_counts()
            frames.append(
                relabel(votes, cells, self._score_reader(cut) if cut else self._reader(cells)).frame()
            )
        labels = pl.concat([*frames, settled_labels(reviews)])
        return labels.rename({"annotator_id": "kind"}).unique(["item_id", "kind"], keep="last")

    def reviews(self, roles: Roles, pseudonyms: Pseudonyms, annotators: pl.Series) -> pl.DataFrame:
        none = _NO_VOTES.with_columns(pl.lit(None, pl.String).alias(name) for name in _REMARKS)
        answers = [self._of_review(column, pseudonyms, annotators) for column in roles.reviews]
        rows = with_standings(pl.concat([none, *answers]), self.notes)
        excluded = pl.Series(roles.settings.exclude, dtype=pl.String)
        people = {*annotators, *rows["annotator_id"], *excluded, *pseudonyms(excluded)}
        return rows.with_columns(pseudonyms.within(rows[name], people) for name in _REMARKS)

    def _with_confidence(self, votes: SheetVotes, column: Column | None) -> pl.DataFrame:
        if column is None:
            return votes.frame().with_columns(confidence=pl.lit(None, pl.Float64))
        notes = None if self.labels.settings.confidence else self.notes
        return votes.frame().with_columns(
            read_confidences(column.cells.gather(votes.row), votes.sheet, votes.row, notes)
        )

    def control_votes(self, cells: pl.DataFrame, pseudonyms: Pseudonyms) -> pl.DataFrame:
        """An answer that is no class tells nothing of how the classes are confused, and is passed over."""
        given = pl.concat([cells["label"], cells["true_label"]]).unique()
        read, classes = self._reader(given.to_list()), {}
        for cell in given:
            with suppress(BadLabel):
                classes[cell] = read(cell)
        labels = pl.col("label", "true_label").replace_strict(classes, default=None, return_dtype=pl.String)
        votes = cells.with_columns(labels, annotator_id=pseudonyms(cells["annotator_id"])).drop_nulls()
        return votes.sort(votes.columns).unique(
            ["item_id", "annotator_id"], keep="first", maintain_order=True
        )

    def _of_column(self, column: Column, name: str) -> SheetVotes:
        """One cell per item, under this name."""
        cells, rows = self.items.values(column, f"{quote(column.name)} value", label_key)
        who = Coded(np.zeros(len(rows), np.int32), pl.Series([name]))
        every = Coded(np.arange(len(rows), dtype=np.int32), self.items.ids)
        votes = SheetVotes(column.table.sheet, rows, every, who, Coded.of(cells))
        return votes.take(votes.label.codes != BLANK)

    def _blank_rows(self, votes: SheetVotes, roles: Roles) -> pl.DataFrame:
        """The rows that name a machine as their annotator, and hold no label."""
        blanks = [_NO_VOTES.select(_KEY)]
        if roles.machines and len(roles.layout.annotators) == 1:
            who = Coded.of_ids(votes.sheet.rows[roles.layout.annotators[0]])
            for name in filter(votes.annotator.names.__contains__, roles.machines):
                own = self.items.coded.codes[who.codes == who.names.index_of(name)]
                filled = votes.item.codes[votes.annotator.codes == votes.annotator.names.index_of(name)]
                blanks.append(self._blanks(own, filled, name))
        return pl.concat(blanks)

    def _blanks(self, own: Codes, filled: Codes, labeller: str) -> pl.DataFrame:
        """A machine that has a row of its own for an item was asked. An empty list of tags is no failure, though."""
        blank = (
            own[:0]
            if self.labels.holds_lists or not len(filled)
            else np.setdiff1d(own, np.append(filled, BLANK))
        )
        self.notes.add("machine_no_answer", len(blank), ['""'])
        return self.items.ids.gather(blank).to_frame("item_id").with_columns(annotator_id=pl.lit(labeller))

    def _machine_answers(self, votes: SheetVotes, *, has_own_rows: bool) -> tuple[SheetVotes, pl.DataFrame]:
        """The answers that are classes, and who gave another, such as a refusal. To give only those is a mistake."""
        dropped = set(map(label_key, self.labels.settings.label_map))
        counts = votes.label_counts()
        read, classes, strays = self._reader(counts), {}, []
        for cell, count in counts.items():
            try:
                if (
                    self.labels.holds_lists
                    and names.is_sentence(cell)
                    and not self.labels.is_like_a_vote(cell)
                ):
                    raise not_a_class(self.classes)
                classes[cell] = label = read(cell)
            except BadLabel:
                strays.append(cell)
                continue
            if label is None and has_own_rows and label_key(undecorated(cell)) not in dropped:
                strays.append(cell)
            if label and label_key(cell) != label_key(undecorated(cell)) == label_key(label):
                self.notes.add("merged_label", count, [f"{quote(cell)} into {quote(label)}"])
        if not any(classes.values()):
            return relabel(votes, counts, read), _NO_VOTES.select(_KEY)
        self.notes.add("machine_no_answer", sum(counts[cell] for cell in strays), map(quote, strays))
        failures = votes.take(votes.label.names.is_in(strays).to_numpy()[votes.label.codes])
        return relabel(votes, classes, classes.get), failures.frame().select(_KEY)

    def _class_named(self, cell: str) -> str | None:
        keys = self._by_key
        return (
            self.labels.own_class(cell) or keys.get(label_key(cell)) or keys.get(label_key(undecorated(cell)))
        )

    @cached_property
    def _by_key(self) -> dict[str, str]:
        undecorated_too = {label_key(undecorated(label)): label for label in self.classes}
        return undecorated_too | {label_key(label): label for label in self.classes}

    def _reader(self, cells: Collection[str]) -> Reader:
        """Reads cells as the votes were read, unless they can only be the classes themselves."""
        settings = self.labels.settings
        # A stray answer says nothing of how the others are written.
        cells = [
            undecorated(cell) for cell in cells if self._class_named(cell) or self.labels.is_like_a_vote(cell)
        ]
        are_classes = bool(cells) and all(map(self._class_named, cells))
        if are_classes and settings.cut and all(number(cell) is not None for cell in cells):
            are_classes = len({cut_position(cell, settings.cut) for cell in cells}) == 1
        elif are_classes and not settings.cut:
            are_classes = self.labels.holds_lists or not set(map(label_key, settings.label_map)) & set(
                map(label_key, cells)
            )

        def read(cell: str) -> str | None:
            if are_classes and (found := self._class_named(cell)):
                return found
            if (label := self.labels.read(cell)) is None:
                return None
            if not (found := self._class_named(label)) or (are_classes and self.labels.holds_lists):
                raise not_a_class(self.classes)
            return found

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

    def _of_review(self, column: Column, pseudonyms: Pseudonyms, annotators: pl.Series) -> pl.DataFrame:
        sheet, items = column.table.sheet, Coded(self.items.codes(column.table), self.items.ids)
        who = (sheet.export and sheet.export.annotator) or sheet.find("reviewer")
        files = sheet.rows[SOURCE].str.extract("([^/]*)$")
        people = sheet.rows[who] if who else files if sheet.export else pl.repeat("", len(files), eager=True)
        reviewers = Coded.of(people.str.strip_chars().replace("", None).fill_null("reviewer"))
        if sheet.export:
            # Every install of Label Studio numbers its users from 1, so the same number is not the same person.
            ids = reviewers.names
            is_taken = ids.str.contains(r"^\d+$") & pseudonyms(ids).is_in(annotators.implode())
            reviewers = reviewers.renamed(("reviewer " + ids).zip_with(is_taken, ids))
            self.notes.add(
                "renamed_reviewer",
                int(is_taken.sum()),
                map(quote, pseudonyms("reviewer " + ids.filter(is_taken))),
            )
        rows = np.arange(sheet.rows.height, dtype=np.int32)
        votes = SheetVotes(
            sheet, rows, items, reviewers.renamed(pseudonyms(reviewers.names)), Coded.of(column.cells)
        )
        votes = votes.take((votes.item.codes != BLANK) & (votes.label.codes != BLANK))
        # In a live project, reviewers answer the very question that the voters did.
        read = self._reader([]) if sheet.find("written_as") else self._reviewed_class
        classes = self._by_key
        if sheet.path.match(DECISIONS):
            votes = self._without_outdated(votes)
        votes = relabel(votes, votes.label_counts(), lambda cell: outcome_in(cell, classes) or read(cell))
        if sheet.export:  # Any other file has the oldest answer first.
            votes = latest(votes, sheet.export.time, Notes())
        remarks = {name: sheet.find(name) for name in _REMARKS}
        return votes.frame().with_columns(
            (clean(sheet.rows[column].gather(votes.row)) if column else pl.lit(None, pl.String)).alias(name)
            for name, column in remarks.items()
        )

    def _without_outdated(self, votes: SheetVotes) -> SheetVotes:
        """The page saves only classes. One that has gone since is no typing mistake, and counts as taken back."""
        column = votes.sheet.find("cut")
        cuts = votes.sheet.rows[column].fill_null("") if column else pl.Series([""] * votes.sheet.rows.height)
        answers = votes.frame().select(
            pl.when(
                (cuts.gather(votes.row) == cut_in_words(self.labels.settings.cut))
                | pl.col("label").str.starts_with("(")
            )
            .then("label")
            .otherwise(pl.col("label") + " under another cut")  # "1" may be a class both before and after.
        )
        votes = replace(votes, label=Coded.of(answers.to_series()))
        cells, last = votes.label_counts(), latest(votes, None, Notes()).label_counts()
        gone = set(cells)
        for cell in cells:
            with suppress(BadLabel):
                if outcome_in(cell, self._by_key) or self._reviewed_class(cell):
                    gone.remove(cell)
        for cell in gone.intersection(last):
            self.notes.add("outdated_decision", last[cell], [quote(cell)])
        return relabel(votes, cells, lambda cell: UNDECIDED if cell in gone else cell)

    def _reviewed_class(self, cell: str) -> str | None:
        """Reviewers were shown the classes, so those come before any label map or cut."""
        if found := self.labels.reviewed(cell):
            return found
        choices = [c if self._class_named(c) else c.removeprefix("'") for c in self.labels.choices(cell)]
        if len(choices) > 1:
            raise BadLabel("holds several labels.\nKeep one of them.")
        for choice in choices:
            if found := self._class_named(choice):
                return found
            if self.labels.settings.cut or self.labels.holds_lists:
                raise not_a_class(self.classes)
            return self._reader([choice])(choice)
        return None
