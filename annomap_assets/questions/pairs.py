"""Which of two systems won, or that they tied."""

from collections.abc import Iterator

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.cleaning.context import Cleaning
from annomap_assets.ingest.cleaning.labels import LabelReader
from annomap_assets.ingest.detection.layout import Reshaped, with_columns_named
from annomap_assets.ingest.detection.pairs import GIVEN_ID, LEFT, RIGHT, side_named
from annomap_assets.ingest.detection.reshaping import by_shape
from annomap_assets.ingest.messages import BadCell, quote_all
from annomap_assets.ingest.sheet import Column, Sheet
from annomap_assets.questions.classes import Question, Tables
from annomap_assets.store.frames import frame_of
from annomap_assets.store.tables.studies import PAIRS
from annomap_assets.store.tables.votes import MACHINE_LABELS


class _SideReader(LabelReader):
    finds_classes = False

    @property
    def scale(self) -> list[str]:
        return ["left", "tie", "right"]

    def _is_new_answer(self, cell: str) -> bool:
        return bool(side_named(cell, self.settings.pair))

    def _classify(self, label: str, written: str, votes: int) -> str:
        if side := side_named(label, self.settings.pair):
            return side
        raise BadCell(
            'is not "left", "right", "tie" or the name of one of its two systems.\n'
            "Say what it means, such as --map 1=left --map 2=right --map 0=tie."
        )


class Pairs(Question):
    reader = _SideReader
    consensus_reads = (MACHINE_LABELS,)

    def reshaped(self, sheet: Sheet) -> Reshaped:
        winner = [] if self.settings.label or sheet.export else names.named(sheet.columns, names.WINNER)[:1]
        return by_shape(sheet, with_columns_named(self.settings, label=winner))

    def cleaned(self, job: Cleaning) -> Tables:
        return super().cleaned(job) | {PAIRS: _pair_frame(job)}

    def described(self, tables: Tables) -> Iterator[tuple[str, str]]:
        yield from super().described(tables)
        yield "systems", quote_all(sorted({*tables[PAIRS]["left_system"], *tables[PAIRS]["right_system"]}), 6)


def _pair_frame(job: Cleaning) -> pl.DataFrame:
    """A machine's own file may show pairs that nobody voted on."""
    columns = {"left_system": LEFT, "right_system": RIGHT, "given_id": GIVEN_ID}
    index, roles = job.index, job.roles
    frames = [frame_of(PAIRS)]
    for table in (roles.votes, *(column.table for column in roles.machines.values() if column)):
        if LEFT in table.sheet.rows.columns:
            values = {name: index.values(Column(table, c), "system", str)[0] for name, c in columns.items()}
            frames.append(pl.DataFrame({"item_id": index.ids, **values}).drop_nulls())
    return pl.concat(frames).unique("item_id", keep="first", maintain_order=True)
