"""What every section of a page draws on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from annomap_assets.report.blocks import ItemLink
from annomap_assets.report.privacy import Privacy
from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.wording import clipped
from annomap_assets.store.tables.labels import DATASET_STATISTICS
from annomap_assets.store.tables.training import EPOCH_PROBABILITIES

# The explorer's share of a page that should stay under 10 MB, to pass as an e-mail attachment.
PAGE_BYTES = 8_500_000
QUEUE_HEAD, MOST_ITEMS = 500, 50
TEXT_LENGTH, ID_LENGTH, LINK_LENGTH = 50_000, 80, 200
# Roughly what each takes as JSON, beside its texts.
ITEM_BYTES, VOTE_BYTES, DOT_BYTES, EPOCH_BYTES = 40, 8, 22, 4


@dataclass(frozen=True)
class View:
    stored: Stored
    privacy: Privacy
    settings: Mapping[str, object]
    """The tables of annomap.toml that all datasets share."""

    @cached_property
    def statistics(self) -> Row:
        return self.stored.rows(DATASET_STATISTICS)[0]

    @cached_property
    def extents(self) -> dict[str, Row]:
        return {row["model"]: row for row in self.stored.query("report/map_extents").to_dicts()}

    @cached_property
    def items(self) -> pl.DataFrame:
        """Those that the page holds, in the order of the review queue. `item` is the place among them."""
        shown = self.stored.query(
            "report/items",
            page_bytes=PAGE_BYTES,
            queue_head=QUEUE_HEAD,
            texts=self.privacy.texts,
            text_length=TEXT_LENGTH,
            id_length=ID_LENGTH,
            item_bytes=ITEM_BYTES + self._dot_bytes(multi_gt=False),
            vote_bytes=VOTE_BYTES + self._dot_bytes(multi_gt=True),
        )
        # An id can be the text, or lead to it.
        name = pl.col("item_id").str.slice(0, ID_LENGTH) if self.privacy.texts else pl.col("number")
        return shown.with_row_index("item").with_columns(name=name.cast(pl.String))

    def link(self, item_id: str) -> ItemLink | None:
        """None for an item that the page does not hold."""
        return next(map(link_to, self.items.filter(item_id=item_id).to_dicts()), None)

    def held(self, rows: pl.LazyFrame, most: int = MOST_ITEMS) -> list[Row]:
        """The first rows whose item the page holds, each with its `link`."""
        items = self.items.lazy().select("item_id", "item", "name", "text")
        found = rows.join(items, on="item_id", maintain_order="left").head(most).collect()
        return [row | {"link": link_to(row)} for row in found.to_dicts()]

    @property
    def is_sample(self) -> bool:
        return bool(self.items.height < self.statistics["items"])

    def _dot_bytes(self, *, multi_gt: bool) -> int:
        return sum(
            DOT_BYTES + EPOCH_BYTES * file.record.rows // self.extents[model]["n"]
            for model, kind in self.stored.is_multi_gt.items()
            for file in self.stored.files(EPOCH_PROBABILITIES, model)
            if kind == multi_gt
        )


def link_to(item: Row) -> ItemLink:
    return ItemLink(clipped(item["text"] or f"Item {item['name']}", LINK_LENGTH), item["item"])
