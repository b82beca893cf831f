"""Each cell of spans, written one way: as JSON in order, with offsets into the stored text."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import polars as pl

from annomap_assets.analysis.spans.marks import NOTHING, Span, as_json
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import limits
from annomap_assets.ingest.cleaning.coding import BLANK
from annomap_assets.ingest.cleaning.context import Cleaning
from annomap_assets.ingest.cleaning.items import item_frame
from annomap_assets.ingest.messages import BadCell, quote, quote_all
from annomap_assets.ingest.shapes.spans import Given, edge_columns, spans_in
from annomap_assets.ingest.sheet import SOURCE, Column, Sheet
from annomap_assets.ingest.spans.offsets import CODE_POINTS, UTF_16, countings, ink, misfits, nearest, placed
from annomap_assets.ingest.spelling import MISSING, clean, label_key, stated

# These store the offsets that JavaScript gives them, so an emoji counts as two.
_COUNT_IN_THE_BROWSER = ("doccano", "Argilla")


class SpanReader:
    def __init__(self, job: Cleaning) -> None:
        self.index, self.roles, self.notes = job.index, job.roles, job.notes
        self.spellings: dict[str, str] = {}
        """The labels so far, by their keys."""
        if not self.roles.texts:
            raise AnnomapError(
                f"{self.roles.votes.sheet.name}: spans need their texts, and no column holds them.\n"
                "Name it with --text, or give the texts as --item-file."
            )
        self.stored: list[str | None] = item_frame(self.index, self.roles.texts, None)["text"].to_list()
        self._mapped = {label_key(old): new.strip() for old, new in self.roles.settings.label_map.items()}
        rows = (self.index.values(each, "text", lambda _: "")[1] for each in self.roles.texts)
        self._as_given = [
            each.cells.gather(pl.Series(at).replace(BLANK, None))
            for each, at in zip(self.roles.texts, rows, strict=True)
        ]

    def read(self, column: Column, is_machine: Sequence[bool] = ()) -> pl.Series:
        """A machine's answer that cannot be read counts as marking nothing, if it has spans that can."""
        sheet, items = column.table.sheet, self.index.codes(column.table)
        given: dict[int, list[Given]] = {}
        failures: dict[int, BadCell] = {}
        cells: list[str | None] = clean(column.cells).to_list()  # One with no item is refused or noted later.
        for row, cell in enumerate(cells):
            if cell and MISSING.fullmatch(cell) and not (is_machine and is_machine[row]):
                cells[row] = None
            elif cell and items[row] != BLANK:
                try:
                    given[row] = spans_in(cell)
                except BadCell as error:
                    failures[row] = error
        parts = list(zip(*self._texts(column), strict=True))
        chosen = self._countings(sheet, given, parts)
        self._learn(span.label for spans in given.values() for span in spans)
        cuts_a_word = Counter[bool]()
        for row, spans in given.items():
            text = self.stored[items[row]]
            try:
                cells[row] = as_json(found := list(self._placed(spans, parts[row], chosen[row], text)))
            except BadCell as error:
                failures[row] = error
                continue
            if not any(span.text for span in spans):
                cuts_a_word.update(misfits([Given(*span)], text or "") > 0 for span in found)
        self.notes.add("cut_words", cuts_a_word[True] * (cuts_a_word[True] > cuts_a_word[False]))
        has_spans = is_machine and any(is_machine[row] and given[row] for row in given.keys() - failures)
        for row, failure in sorted(failures.items()):
            if not (has_spans and is_machine[row]):
                others = f"\nIn all, {len(failures):,} answers cannot be read." * (len(failures) > 1)
                item = quote(self.index.ids[int(items[row])], 30)
                raise AnnomapError(f"{sheet.place(row)}, item {item}: {failure}{others}")
            cells[row] = NOTHING
        self.notes.add("unread_spans", len(failures))
        return pl.Series(column.name, cells, pl.String)

    def _texts(self, column: Column) -> Iterable[pl.Series]:
        """Offsets count in the row's own copy of the text, if it has one."""
        sheet, items = column.table.sheet, pl.Series(self.index.codes(column.table)).replace(BLANK, None)
        for text, as_given in zip(self.roles.texts, self._as_given, strict=True):
            usual = as_given.gather(items)
            own = sheet.rows[name] if (name := sheet.find(text.name)) else usual
            yield own.zip_with(clean(own).is_not_null(), usual).fill_null("")

    def _countings(
        self, sheet: Sheet, given: dict[int, list[Given]], parts: list[tuple[str, ...]]
    ) -> list[str]:
        """Each row's: its tool's, unless another fits the spans of its file more than twice as well."""
        usual = UTF_16 if sheet.export and sheet.export.tool in _COUNT_IN_THE_BROWSER else CODE_POINTS
        files, found = sheet.rows[SOURCE].to_list(), defaultdict[str, Counter[str]](Counter)
        for row, spans in given.items():
            text, *further = parts[row]
            if spans and not further and (not text.isascii() or "\n" in text):
                off = {each: misfits(spans, each) for each in set(countings(text).values())}
                found[files[row]].update({name: off[each] for name, each in countings(text).items()})
        chosen = {}
        for file, counts in found.items():
            best = min(counts, key=lambda name: (counts[name], not name.startswith(usual)))
            if 2 * counts[best] < counts[usual]:
                chosen[file] = best
                self.notes.add("other_offsets", 1, [best])
        return [chosen.get(file, usual) for file in files]

    def _learn(self, labels: Iterable[str]) -> None:
        """A new label keeps its commonest spelling."""
        counts = Counter(labels)
        for label in sorted(counts, key=lambda each: (-counts[each], each)):
            if label_key(label) in self._mapped:
                self.notes.mapped.add(label_key(label))
                self.notes.add("mapped_label", counts[label])
            if name := self._mapped.get(label_key(label), clean(pl.Series([label]))[0]):
                kept = self.spellings.setdefault(label_key(name), name)
                self.notes.add(
                    "merged_label", counts[label] * (kept != name), [f"{quote(name)} into {quote(kept)}"]
                )
        if len(self.spellings) > limits.QUESTIONS:
            raise AnnomapError(
                f"{self.roles.votes.sheet.name}: {len(self.spellings):,} labels of spans, such as "
                f"{quote_all(list(self.spellings.values())[-3:])}, are over the limit of {limits.QUESTIONS}.\n"
                "Group them into fewer, with --map OLD=NEW."
            )

    def label(self, given: str) -> str | None:
        return self.spellings.get(label_key(self._mapped.get(label_key(given), given)))

    def _placed(
        self, spans: list[Given], parts: Sequence[str], counting: str, stored: str | None
    ) -> Iterable[Span]:
        if not spans:
            return
        if stored is None:
            raise BadCell("it has spans, but no text.\nFill in the text.")
        if parts[0] != stored and sum(ink(part)[-1] for part in parts) != ink(stored)[-1]:
            raise BadCell(f"its text is not the annotators', which is {quote(stored)}.\nMark the same text.")
        if len(parts) > 1 and any(span.text is None for span in spans):
            raise BadCell(
                "the item has two texts, and the span does not say which it is in.\nChoose one with --text."
            )
        counted = [part if counting == CODE_POINTS else countings(part)[counting] for part in parts]
        for span in spans:
            if label := self.label(span.label):
                place = self._checked(span, counted, parts, stored)
                self.notes.add("empty_span", place is None)
                if place:
                    yield *place, label

    def _checked(
        self, span: Given, counted: list[str], parts: Sequence[str], stored: str
    ) -> tuple[int, int] | None:
        """Where a span quotes its text, that decides."""
        if not span.text:
            return placed(span, counted[0], stored)
        others = ([countings(part)[name] for part in parts] for name in countings(""))
        for texts in chain([counted], others):
            for at, text in enumerate(texts):
                if not misfits([span], text):
                    return placed(span, text, stored, sum(ink(each)[-1] for each in parts[:at]))
        if not (place := nearest(span.text, stored, span.start)):
            raise BadCell(
                f"the span from {span.start:,} to {span.end:,} quotes {quote(span.text)}, which is not in its "
                "text.\nCheck that it is the text that was marked (--text)."
            )
        self.notes.add("moved_span", 1, [quote(span.text, 30)])
        return place


def row_per_span(sheet: Sheet, label: str) -> pl.Series | None:
    """For a table with a row for each span: each row's as a list of one."""
    if not (edges := edge_columns(sheet)) or sheet.rows[label].str.starts_with("[").any():
        return None
    start, end, known = (stated(sheet.rows[column]) for column in (*edges, label))
    rows = zip(start, end, clean(sheet.rows[label]), known, strict=True)
    return pl.Series(label, [json.dumps([(a, b, name)] * any((a, b, said))) for a, b, name, said in rows])
