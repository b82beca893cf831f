"""A choice of one class. Every other kind of question says only how it differs from this."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.sax.saxutils import quoteattr

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.annotators import Pseudonyms
from annomap_assets.ingest.cleaning.dataset import clean_dataset
from annomap_assets.ingest.cleaning.items import ItemIndex
from annomap_assets.ingest.cleaning.labels import LabelReader
from annomap_assets.ingest.detection.layout import Reshaped
from annomap_assets.ingest.detection.reshaping import by_shape
from annomap_assets.ingest.detection.roles import Roles
from annomap_assets.ingest.quoting import quote
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.store.schema import Table
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES

Tables = Mapping[Table, pl.DataFrame]
SHOWN_CLASSES = 30


class Question:
    reader = LabelReader
    alpha = "alpha_nominal"
    """The coefficient that speaks for its agreement."""
    knows_annotators = True
    answers_with_a_class = True
    """Whether a reviewer picks one of the classes."""
    how_to_review = ""
    why_no_more_votes = "each is settled, or one on which people honestly disagree"

    def __init__(self, settings: DatasetSettings) -> None:
        self.settings = settings

    # How it is read.

    def reshaped(self, sheet: Sheet) -> Reshaped:
        return by_shape(sheet, self.settings)

    def cleaned(
        self, roles: Roles, index: ItemIndex, pseudonyms: Pseudonyms, folder: Path
    ) -> dict[Table, pl.DataFrame]:
        return clean_dataset(roles, index, pseudonyms, folder, self.reader)

    # How it is shown.

    def described(self, tables: Tables) -> Iterator[tuple[str, str]]:
        """What `add` says of the answers that it read, under headings."""
        classes, counts = tables[CLASSES], dict(tables[ANNOTATIONS]["label"].value_counts().rows())
        is_ordinal = classes["is_ordinal"][0]
        shown = [
            f"{quote(label)} ({counts.get(label, 0):,})" for label in classes["label"].head(SHOWN_CLASSES)
        ]
        more = f" and {classes.height - SHOWN_CLASSES:,} more" if classes.height > SHOWN_CLASSES else ""
        yield "classes", (" < " if is_ordinal else ", ").join(shown) + more
        are_numbers = not classes["label"].cast(pl.Float64, strict=False).has_nulls()
        if are_numbers and not is_ordinal and classes.height > 2:
            yield "", "They are unordered. If they are a scale, give --order."

    def in_words(self, answer: str, text: str) -> str:
        return answer

    def control(self, name: str, key: str, classes: Sequence[str]) -> tuple[str, Sequence[str]]:
        """Label Studio's control for a review, and the choices that each task gives it under `key`."""
        return f'<Choices name={quoteattr(name)} toName="text" value="${key}" choice="single"/>', classes

    # How it is reviewed. The `options` are the classes or the tags.

    def checked(self, answer: str, options: Sequence[str], text: str) -> str:
        """Spelled one way. What is saved must never make a later run fail."""
        if answer not in options:
            raise AnnomapError("That is not one of this question's labels. Reload the page.")
        return answer

    def has(self, label: str) -> pl.Expr:
        """Whether a final label is this one, or includes it."""
        return pl.col("label") == label

    def differs(self, answer: str, label: str, options: Sequence[str]) -> bool:
        return answer != label
