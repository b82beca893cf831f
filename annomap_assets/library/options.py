"""The options of `annomap add`, which are also the keywords of `analyze`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, TypedDict, get_args

from annomap_assets.errors import AnnomapError

Names: TypeAlias = str | Sequence[str]
Numbers: TypeAlias = float | Sequence[float]
Kept: TypeAlias = Literal["rejected", "control_task"]
Data: TypeAlias = Any
"""A polars, pandas or Arrow table, a Hugging Face dataset, or a path."""


@dataclass(frozen=True)
class Flag:
    help: str


@dataclass(frozen=True)
class One:
    metavar: str
    help: str
    setting: str = ""
    """Its key in annomap.toml, where that is another word."""


class Many(One):
    """It may be given several times."""


class Options(TypedDict, total=False):
    item: Annotated[
        Names, Many("COL", "Item ids. Repeat if it takes several. With none, the text is the id.")
    ]
    text: Annotated[Names, Many("COL", "Texts. Repeat for pairs.")]
    annotator: Annotated[Names, Many("COL", "Annotator ids. Repeat for vote slots.")]
    label: Annotated[Names, Many("COL", "Labels, or a question. Repeat for a wide sheet.")]
    question: Annotated[Names, Many("COL", "Each of these is a question of the study.")]
    all_questions: Annotated[bool, Flag("Every question of an export or a table.")]
    question_column: Annotated[str, One("COL", "Its value names the row's question, as in a rubric.")]
    tags: Annotated[bool, Flag("The label is a set of tags.")]
    tag: Annotated[Names, Many("COL", "A tick-box column for one tag.")]
    interval: Annotated[bool, Flag("The label is a number on a scale.")]
    spans: Annotated[bool, Flag("The answers are spans in the text.")]
    pair: Annotated[Sequence[str], Many("COL", "The left system, then the right one.")]
    count: Annotated[Sequence[str], Many("COL", "The number of votes for a class.")]
    where: Annotated[Names, Many("COL=VALUE", "Read only these rows.")]
    rows: Annotated[Literal["items", "annotators"], One("", "What each row of a matrix is.")]
    no_header: Annotated[bool, Flag("The first row is data.")]
    annotator_from: Annotated[
        Literal["file", "folder", "shared-name"], One("", "Name annotators after these.")
    ]
    time: Annotated[str, One("COL", "When each vote was cast.")]
    round: Annotated[str, One("COL", "The batch or guideline version of each vote.")]
    exclude: Annotated[
        Names | int | Sequence[int], Many("ANNOTATOR", "Keep their votes, but do not count them.")
    ]
    topic: Annotated[str, One("COL", "The items' topics.")]
    date: Annotated[str, One("COL", "The items' dates, for shares by week or month.")]
    split: Annotated[str, One("COL", "Your own train, validation and test parts.")]
    target: Annotated[Names, Many("COL", "The groups that a text is aimed at.")]
    attribute: Annotated[Names, Many("COL", "An annotator's demographics.")]
    condition: Annotated[Names, Many("COL", "An annotator's team or condition, which is never withheld.")]
    item_file: Annotated[Data, Many("PATH", "Texts and more, by item id.", setting="item_files")]
    annotator_file: Annotated[Data, Many("PATH", "Demographics, by id.", setting="annotator_files")]
    embeddings: Annotated[Data, One("COL|FILE", "Your own, as lists or .npy, in place of the encoder.")]
    probabilities: Annotated[Data, One("COL|FILE", "Out-of-sample class probabilities, used likewise.")]
    multilingual: Annotated[bool, Flag("Use an encoder that knows 50 languages.")]
    encoder: Annotated[str, One("NAME", "Use this Hugging Face encoder, or none.")]
    map: Annotated[
        Mapping[Any, Any],
        Many("OLD=NEW", "Rename a label. With no OLD, the empty cell.", setting="label_map"),
    ]
    cut: Annotated[Numbers, Many("", "Turn numbers into classes at this point.")]
    order: Annotated[str | Sequence[str | float], One("A,B,C", "An ordinal scale, or one such as 1..5.")]
    present: Annotated[str, One("LABEL", "Analyse one label of a multi-label question.")]
    machine: Annotated[Data, Many("NAME", "A machine labeller: annotator, column or file.")]
    confidence: Annotated[Names, Many("COL", "How sure machines were, or each in turn.")]
    gold: Annotated[Data, One("COL|FILE", "Adjudicated labels, or a score.")]
    gold_cut: Annotated[Numbers, Many("", "Turn the gold score into classes at this point.")]
    trusted: Annotated[Data, One("COL|FILE", "Experts' labels for a few items.")]
    corrected: Annotated[Data, One("COL|FILE", "Labels recoded after disagreeing with a machine.")]
    keep: Annotated[Kept | Sequence[Kept], Many("", "Count these too.")]
    sheet: Annotated[Names, Many("[FILE=]NAME", "The worksheet to read.")]
    encoding: Annotated[Names, Many("[FILE=]NAME", "The encoding of text files, if not UTF-8.")]
    held_out: Annotated[float, One("", "The share of items that no model trains on.  [default: 0.2]")]
    anonymize: Annotated[bool, Flag("Store annotators under pseudonyms.")]
    yes: Annotated[bool, Flag("Add it even if it looks misread, as with one vote on every item.")]
    reviewed: Annotated[Data, Flag("PATH is a filled-in review queue of the dataset.")]


@dataclass(frozen=True)
class Option:
    keyword: str
    hint: Any
    form: Flag | One

    @property
    def flag(self) -> str:
        return "--" + self.keyword.replace("_", "-")

    @property
    def key(self) -> str:
        return getattr(self.form, "setting", "") or self.keyword


OPTIONS = {keyword: Option(keyword, *get_args(hint)) for keyword, hint in Options.__annotations__.items()}


def scale_of(text: str) -> list[str]:
    """The classes that `low,high` or `1..5` stands for."""
    if ends := re.fullmatch(r"(-?\d{1,3})\.\.(-?\d{1,3})", text):
        if points := range(int(ends[1]), int(ends[2]) + 1):
            return list(map(str, points))
        raise AnnomapError(f"The order {text} runs backwards. Put the lower number first.")
    return [label.strip() for label in text.split(",")] if text else []
