"""Numbers on a scale, whose distance counts."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from xml.sax.saxutils import quoteattr

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.cleaning.cells import SHORT_SCALE
from annomap_assets.ingest.cleaning.context import Cleaning
from annomap_assets.ingest.cleaning.labels import LabelReader, class_frame
from annomap_assets.ingest.messages import BadCell
from annomap_assets.ingest.spelling import THOUSANDS_OR_DECIMAL, number, undecorated
from annomap_assets.questions.classes import Inputs, Question, Tables
from annomap_assets.store.frames import Rows
from annomap_assets.store.sql import stream_sql
from annomap_assets.store.tables.studies import ITEM_SCORES, RATINGS
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, MACHINE_LABELS, REFERENCE_LABELS

_MOST_STEPS = 5


class _RatingReader(LabelReader):
    finds_classes = False
    takes_numbers = True

    def _classify(self, label: str, written: str, votes: int) -> str:
        return _rating_of(label)

    def own_class(self, cell: str) -> str | None:
        with suppress(BadCell):
            return _rating_of(cell)
        return None


class Slider(Question):
    reader = _RatingReader
    alpha = watched_alpha = "alpha_interval"
    inferred_in = ITEM_SCORES
    is_ordered = True
    answers_with_a_class = False
    why_no_more_votes = "the scores are trusted, or all alike"

    def cleaned(self, job: Cleaning) -> Tables:
        return _with_ratings(super().cleaned(job))

    def majority_labels(self, inputs: Inputs) -> Rows:
        return inputs.sql("scales/majority_labels")

    def agreement_levels(self, inputs: Inputs) -> Iterable[pl.DataFrame]:
        levels = pl.concat(super().agreement_levels(inputs))
        return stream_sql("scales/agreement_levels", inputs.sources() | {"levels": levels})

    def coefficients(self, inputs: Inputs) -> list[dict[str, object]]:
        from annomap_assets.analysis.agreement.intervals import interval_coefficients

        return interval_coefficients(inputs.read(RATINGS).filter(role="vote"))

    def numbers(self, inputs: Inputs) -> pl.LazyFrame:
        return inputs.scan(RATINGS).filter(role="vote").select("item_id", "value", annotator_id="rater")

    def queue_and_labels(self, inputs: Inputs) -> tuple[pl.DataFrame, pl.DataFrame]:
        rows = inputs.query("scales/review_queue")
        return rows, rows

    def next_votes(self, inputs: Inputs, unvoted: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
        from annomap_assets.analysis.scales.next_votes import next_vote_tables
        from annomap_assets.analysis.scales.scores import Ratings

        given = inputs.read(RATINGS)
        ratings = Ratings.of(given.filter(role="vote"))
        trusted = given.filter(role="reference", rater="trusted")
        ids = pl.concat([ratings.frame["item_id"].unique(maintain_order=True), unvoted])
        return next_vote_tables(ratings, ids.is_in(trusted["item_id"].implode()).to_numpy(), ids)

    def described(self, tables: Tables) -> Iterator[tuple[str, str]]:
        values = tables[RATINGS].filter(role="vote")["value"].sort()
        yield "scale", f"numbers from {values[0]:g} to {values[-1]:g}"

    def control(self, name: str, key: str, classes: Sequence[str]) -> tuple[str, Sequence[str]]:
        return f'<Number name={quoteattr(name)} toName="text"/>', classes

    def checked(self, answer: str, options: Sequence[str], text: str) -> str:
        low, high = float(options[0]), float(options[-1])
        with suppress(ValueError):
            if abs(float(answer) - (low + high) / 2) <= 1.5 * (high - low or abs(high) + 1):
                return f"{float(answer) + 0:.12g}"
        raise AnnomapError(
            f"The answer must be a number near the votes, which run from about {low:g} to {high:g}."
        )

    def differs(self, answer: str, label: str, options: Sequence[str]) -> bool:
        """By over a tenth of the scale, as in the queue's chances."""
        return abs(float(answer) - float(label)) > (float(options[-1]) - float(options[0])) / 10


def _rating_of(label: str) -> str:
    """The number, spelled one way."""
    if THOUSANDS_OR_DECIMAL.fullmatch(label):
        raise BadCell("may have a thousands or a decimal comma.\nSave numbers as 1234.5.")
    if (value := number(undecorated(label).removesuffix("%"))) is None:
        raise BadCell(
            "is not a number, which --interval needs.\nWrite it as 1234.5, or drop it with --map LABEL=."
        )
    return f"{value.normalize() + 0:f}"


def _with_ratings(exact: Tables) -> Tables:
    """The numbers go to `ratings`. As labels, those of a long scale are rounded to a few points."""
    value = pl.col("label").cast(pl.Float64)
    parts = {
        "vote": exact[ANNOTATIONS].select("item_id", rater="annotator_id", value=value),
        "machine": exact[MACHINE_LABELS].select("item_id", rater="labeller", value=value),
        "reference": exact[REFERENCE_LABELS].select("item_id", rater="kind", value=value),
    }
    ratings = pl.concat(part.with_columns(role=pl.lit(role)) for role, part in parts.items())
    points = pl.Series(_points(parts["vote"]["value"]), dtype=pl.Float64)
    names = pl.Series([_rating_of(f"{point:.12g}") for point in points])
    borders = (points.head(-1) + points.tail(-1)) / 2

    def rounded(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(
            pl.when(pl.col(column).is_not_null())
            .then(names.gather(borders.search_sorted(frame[column].cast(pl.Float64), "right")))
            .alias(column)
            for column in ("label", "true_label")
            if column in frame.columns and frame.height
        )

    classes = class_frame(names.to_list(), points.to_list())
    return {table: rounded(frame) for table, frame in exact.items()} | {CLASSES: classes, RATINGS: ratings}


def _points(values: pl.Series) -> list[float]:
    """Round numbers at even steps, between which the values lie."""
    distinct: list[float] = values.unique().sort().to_list()
    if len(distinct) <= SHORT_SCALE:
        return distinct
    least = (distinct[-1] - distinct[0]) / _MOST_STEPS
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(each * unit for each in (1, 2, 2.5, 5, 10) if each * unit >= least * (1 - 1e-9))
    first, last = (math.floor(end / step + 0.5) for end in (distinct[0], distinct[-1]))
    return [float(f"{at * step:.12g}") for at in range(first, last + 1)]
