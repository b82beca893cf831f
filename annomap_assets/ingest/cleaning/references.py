"""Labels that are not votes: machines', gold, trusted and corrected ones, and reviews that come back."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import names
from annomap_assets.ingest.cleaning.coding import BLANK, Coded, Codes
from annomap_assets.ingest.cleaning.context import Cleaning
from annomap_assets.ingest.cleaning.labels import LabelReader, cut_position, not_a_class
from annomap_assets.ingest.cleaning.notes import Notes
from annomap_assets.ingest.cleaning.outputs import read_confidences
from annomap_assets.ingest.cleaning.reviews import (
    UNDECIDED,
    cut_in_words,
    outcome_in,
    settled_labels,
    with_standings,
)
from annomap_assets.ingest.cleaning.votes import SheetVotes, latest, relabel
from annomap_assets.ingest.messages import BadCell, quote, quote_all
from annomap_assets.ingest.paths import is_file_name, stem
from annomap_assets.ingest.sheet import SOURCE, Column
from annomap_assets.ingest.spelling import label_key, number, plain_key, undecorated
from annomap_assets.project.layout import DECISIONS

Reader = Callable[[str], str | None]
_REMARKS = ("cause", "note")
_NO_VOTES = pl.DataFrame(schema=dict.fromkeys(("item_id", "annotator_id", "label"), pl.String))
_KEY = ["item_id", "annotator_id"]


class ReferenceReader:
    """Reads further labels into the classes that the votes have fixed."""

    def __init__(self, job: Cleaning, labels: LabelReader, classes: list[str]) -> None:
        self.job, self.labels, self.classes = job, labels, classes
        self.roles, self.items, self.notes = job.roles, job.index, job.notes
        self._mapped = set(map(label_key, job.roles.settings.label_map))
        undecorated_too = {plain_key(label): label for label in classes}
        self._by_key = undecorated_too | {label_key(label): label for label in classes}

    def machine_labels(self, votes: SheetVotes) -> tuple[pl.DataFrame, pl.Series]:
        """With the items that any machine answered, if only to refuse. `votes` are the machine annotators'."""
        asked, (answers, failures) = [votes.item.codes], self._machine_answers(votes, has_own_rows=True)
        kept, failed = latest(answers, self.roles.time, self.notes), [failures, self._blank_rows(votes)]
        frames = [
            self._with_confidence(kept.take(kept.annotator.codes == code), name)
            for code, name in enumerate(kept.annotator.names)
            if name in self.roles.machines
        ]
        for name, column in self.roles.machines.items():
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
            frames.append(self._with_confidence(answers, name))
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
        answered = pl.concat([self.items.ids.gather(np.concatenate(asked)), non_answers["item_id"]])
        return labels, answered.unique()

    def reference_labels(self, reviews: pl.DataFrame) -> pl.DataFrame:
        """The reviewers' verdict on an item takes the place of its trusted label."""
        frames = []
        for kind, column in self.roles.references.items():
            votes, cut = self._of_column(column, kind), self.roles.settings.gold_cut
            cells = votes.label_counts()
            read = self._score_reader(cut) if cut and kind == "gold" else self._reader(cells)
            frames.append(relabel(votes, cells, read).frame())
        labels = pl.concat([*frames, settled_labels(reviews)])
        return labels.rename({"annotator_id": "kind"}).unique(["item_id", "kind"], keep="last")

    def reviews(self, annotators: pl.Series) -> pl.DataFrame:
        none = _NO_VOTES.with_columns(pl.lit(None, pl.String).alias(name) for name in _REMARKS)
        answers = [self._of_review(column, annotators) for column in self.roles.reviews]
        rows = with_standings(pl.concat([none, *answers]), self.notes)
        excluded = pl.Series(self.roles.settings.exclude, dtype=pl.String)
        people = {*annotators, *rows["annotator_id"], *excluded, *self.job.pseudonyms(excluded)}
        return rows.with_columns(self.job.pseudonyms.within(rows[name], people) for name in _REMARKS)

    def _with_confidence(self, votes: SheetVotes, machine: str) -> pl.DataFrame:
        if not (column := self.roles.confidences.get(machine)):
            return votes.frame().with_columns(confidence=pl.lit(None, pl.Float64))
        notes = None if self.roles.settings.confidence else self.notes
        return votes.frame().with_columns(read_confidences(column, votes.row, notes))

    def control_votes(self) -> pl.DataFrame:
        """An answer that is no class tells nothing of how the classes are confused, and is passed over."""
        cells = self.roles.controls
        given = pl.concat([cells["label"], cells["true_label"]]).unique()
        read, classes = self._reader(given.to_list()), {}
        for cell in given:
            with suppress(BadCell):
                classes[cell] = read(cell)
        labels = pl.col("label", "true_label").replace_strict(classes, default=None, return_dtype=pl.String)
        votes = cells.with_columns(labels, annotator_id=self.job.pseudonyms(cells["annotator_id"]))
        return votes.drop_nulls().sort(votes.columns).unique(_KEY, keep="first", maintain_order=True)

    def _of_column(self, column: Column, name: str) -> SheetVotes:
        """One cell per item, under this name."""
        cells, rows = self.items.values(column, f"{quote(column.name)} value", label_key)
        self.notes.add("empty_column", not cells.count(), [quote(name)])
        who = Coded(np.zeros(len(rows), np.int32), pl.Series([name]))
        every = Coded(np.arange(len(rows), dtype=np.int32), self.items.ids)
        votes = SheetVotes(column.table.sheet, rows, every, who, Coded.of(cells))
        return votes.take(votes.label.codes != BLANK)

    def _blank_rows(self, votes: SheetVotes) -> pl.DataFrame:
        """The rows that name a machine as their annotator, and hold no label."""
        blanks = [_NO_VOTES.select(_KEY)]
        if self.roles.machines and len(self.roles.layout.annotators) == 1:
            who = Coded.of_ids(votes.sheet.rows[self.roles.layout.annotators[0]])
            for name in filter(votes.annotator.names.__contains__, self.roles.machines):
                own = self.items.coded.codes[who.codes == who.names.index_of(name)]
                filled = votes.item.codes[votes.annotator.codes == votes.annotator.names.index_of(name)]
                blanks.append(self._blanks(own, filled, name))
        return pl.concat(blanks)

    def _blanks(self, own: Codes, filled: Codes, labeller: str) -> pl.DataFrame:
        """A machine that has a row of its own for an item was asked. An empty list of tags is no failure, though."""
        can_fail = len(filled) and not self.labels.holds_lists
        blank = np.setdiff1d(own, np.append(filled, BLANK)) if can_fail else own[:0]
        self.notes.add("machine_no_answer", len(blank), ['""'])
        return self.items.ids.gather(blank).to_frame("item_id").with_columns(annotator_id=pl.lit(labeller))

    def _machine_answers(self, votes: SheetVotes, *, has_own_rows: bool) -> tuple[SheetVotes, pl.DataFrame]:
        """The answers that are classes, and who gave another, such as a refusal. To give only those is a mistake."""
        counts = votes.label_counts()
        read, classes, strays = self._reader(counts), {}, []
        for cell, count in counts.items():
            try:
                may_be_prose = self.labels.holds_lists and names.is_sentence(cell)
                if may_be_prose and not self.labels.is_like_a_vote(cell):
                    raise not_a_class(self.classes)
                classes[cell] = label = read(cell)
            except BadCell:
                strays.append(cell)
                continue
            if label is None and has_own_rows and plain_key(cell) not in self._mapped:
                strays.append(cell)
            if label and label_key(cell) != plain_key(cell) == label_key(label):
                self.notes.add("merged_label", count, [f"{quote(cell)} into {quote(label)}"])
        if not any(classes.values()):
            return relabel(votes, counts, read), _NO_VOTES.select(_KEY)
        self.notes.add("machine_no_answer", sum(counts[cell] for cell in strays), map(quote, strays))
        failures = votes.take(votes.label.is_in(strays))
        return relabel(votes, classes, classes.get), failures.frame().select(_KEY)

    def _class_named(self, cell: str) -> str | None:
        found = self.labels.own_class(cell) or self._by_key.get(label_key(cell))
        return found or self._by_key.get(plain_key(cell))

    def _reader(self, cells: Collection[str]) -> Reader:
        """Reads cells as the votes were read, unless they can only be the classes themselves."""
        settings = self.roles.settings
        # A stray answer says nothing of how the others are written.
        cells = [
            undecorated(cell) for cell in cells if self._class_named(cell) or self.labels.is_like_a_vote(cell)
        ]
        are_classes = bool(cells) and all(map(self._class_named, cells))
        if are_classes and settings.cut and all(number(cell) is not None for cell in cells):
            are_classes = len({cut_position(cell, settings.cut) for cell in cells}) == 1
        elif are_classes and not settings.cut:
            are_classes = self.labels.holds_lists or self._mapped.isdisjoint(map(label_key, cells))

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

    def _of_review(self, column: Column, annotators: pl.Series) -> pl.DataFrame:
        sheet, items = column.table.sheet, Coded(self.items.codes(column.table), self.items.ids)
        who = (sheet.export and sheet.export.annotator) or sheet.find("reviewer")
        files = sheet.rows[SOURCE].str.extract("([^/]*)$")
        people = sheet.rows[who] if who else files if sheet.export else pl.repeat("", len(files), eager=True)
        reviewers = Coded.of(people.str.strip_chars().replace("", None).fill_null("reviewer"))
        if sheet.export:
            # Every install of Label Studio numbers its users from 1, so the same number is not the same person.
            ids = reviewers.names
            is_taken = ids.str.contains(r"^\d+$") & self.job.pseudonyms(ids).is_in(annotators.implode())
            reviewers = reviewers.renamed(("reviewer " + ids).zip_with(is_taken, ids))
            renamed = self.job.pseudonyms("reviewer " + ids.filter(is_taken))
            self.notes.add("renamed_reviewer", len(renamed), map(quote, renamed))
        rows = np.arange(sheet.rows.height, dtype=np.int32)
        reviewers = reviewers.renamed(self.job.pseudonyms(reviewers.names))
        votes = SheetVotes(sheet, rows, items, reviewers, Coded.of(column.cells))
        votes = votes.take((votes.item.codes != BLANK) & (votes.label.codes != BLANK))
        # In a live project, reviewers answer the very question that the voters did.
        read = self._reader([]) if sheet.find("written_as") else self._reviewed_class
        if sheet.path.match(DECISIONS):
            votes = self._without_outdated(votes)
        votes = relabel(
            votes, votes.label_counts(), lambda cell: outcome_in(cell, self._by_key) or read(cell)
        )
        if sheet.export:  # Any other file has the oldest answer first.
            votes = latest(votes, sheet.export.time, Notes())
        return votes.frame().with_columns(
            sheet.cells(name).gather(votes.row).alias(name) for name in _REMARKS
        )

    def _without_outdated(self, votes: SheetVotes) -> SheetVotes:
        """The page saves only classes. One that has gone since is no typing mistake, and counts as taken back."""
        answers, cuts = votes.frame()["label"], votes.sheet.cells("cut").gather(votes.row).fill_null("")
        # "1" may be a class both before and after.
        still_holds = (cuts == cut_in_words(self.roles.settings.cut)) | answers.str.starts_with("(")
        votes = replace(votes, label=Coded.of(answers.zip_with(still_holds, answers + " under another cut")))
        cells, last = votes.label_counts(), latest(votes, None, Notes()).label_counts()
        gone = set(cells)
        for cell in cells:
            with suppress(BadCell):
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
            raise BadCell("holds several labels.\nKeep one of them.")
        for choice in choices:
            if found := self._class_named(choice):
                return found
            if self.roles.settings.cut or self.labels.holds_lists:
                raise not_a_class(self.classes)
            return self._reader([choice])(choice)
        return None
