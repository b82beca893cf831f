"""The [datasets.NAME] tables of annomap.toml."""

# pydantic copies a mutable default.
# ruff: noqa: RUF012

import re
from itertools import combinations, pairwise
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from annomap_assets.project.kinds import Kind
from annomap_assets.project.section import Section

BuiltIn = Literal["demo", "mda", "sbic", "mhs"]
BUILT_IN_DATASETS: tuple[str, ...] = get_args(BuiltIn)

_ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
Strings = Annotated[list[str], _ONE_OR_MORE]
CutPoints = Annotated[list[float], _ONE_OR_MORE]

JOINT = " + "  # between the columns of an id that takes several

# The settings of a dataset that can name no annotator and quote no text.
IMPERSONAL = (
    "builtin",
    "cut",
    "gold_cut",
    "order",
    "present",
    "keep",
    "anonymize",
    "held_out",
    "interval",
    "spans",
)
# These say what kind of answer a label is.
SCALE_SETTINGS = ("order", "cut", "interval", "present", "tags", "pair", "spans")
# No two of these go together, but for those that are compatible.
_EXCLUSIVE = (*SCALE_SETTINGS, "tag", "count")
_COMPATIBLE = ({"cut", "order"}, {"count", "order"}, {"count", "cut"})


def file_and_value(setting: str) -> tuple[str, str]:
    """The parts of `FILE=VALUE`. The file is empty for a value that holds for every file."""
    match = re.fullmatch(r"(.*?\.\w{2,8})=(.+)", setting)
    return (match[1], match[2]) if match else ("", setting)


def check_encoding(encoding: str, error: type[Exception] = ValueError) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise error(f'"{encoding}" is not a text encoding. Try cp1252 or utf-16.') from None
    return encoding


class DatasetSettings(Section):
    """Where a dataset's votes are, and how to read them. A list of one may be written without brackets."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    builtin: BuiltIn | None = None
    """One of the built-in datasets, in place of files."""
    files: Strings = []
    """Files, folders or globs that hold the votes, relative to the project."""
    label_studio: str | None = None
    """The address of a live Label Studio project, from which `annomap pull` and the schedule renew the files."""
    description: str = ""
    """Shown at the top of the report."""
    item: str | None = None
    """The column of item ids. With no such column, the text is the id. `doc + sentence` is two together."""
    text: Strings = []
    """The column of texts, or two for pairs."""
    annotator: Strings = []
    """The column of annotator ids, or one for each vote slot."""
    label: Strings = []
    """The column of labels, or an export's question. Several are vote slots, or else one per annotator."""
    where: Strings = []
    """Reads only the rows in which `COLUMN=VALUE`. Several values of one column are alternatives."""
    rows: Literal["items", "annotators"] | None = None
    """What each row of a matrix of labels is, or each outer key of a JSON mapping. The columns are the other."""
    no_header: bool = False
    """The first row of the votes is data. Their columns are then named `column 1`, `column 2` and so on."""
    annotator_from: Literal["file", "folder", "shared-name"] | None = None
    """Takes each vote's annotator from the name of its file or of its folder, and not from a column.
    With `shared-name`, `ann_1.csv` and `ann_2.csv` are both ann's."""
    time: str | None = None
    """The column of timestamps, which tell the later of two votes on an item, and who gave up partway."""
    round: str | None = None
    """The column of each vote's batch or guideline version. Without it, rounds follow the times or the files."""
    exclude: Strings = []
    """Annotators whose votes stay stored, in `excluded_votes`, and count for nothing."""
    topic: str | None = None
    """The column of the items' topics."""
    date: str | None = None
    """The column of the items' dates, for the classes' shares by week or month."""
    split: str | None = None
    """The column of your own train, validation and test parts. Models train on the first, and hold out the rest."""
    target: Strings = []
    """Columns that name the groups a text is aimed at, or are true where it is aimed at their own."""
    attribute: Strings = []
    """Columns of annotator demographics."""
    condition: Strings = []
    """Columns that give each annotator's team, or their condition in the study. No group is withheld as too small."""
    item_files: Strings = []
    """Tables with a row per item, such as its text, joined by item id."""
    annotator_files: Strings = []
    """Tables with a row per annotator, joined by annotator id."""
    label_map: dict[str, str] = {}
    """Labels to rename before anything else is done. One mapped to "" is not a vote, and "" is the empty cell."""
    cut: CutPoints = []
    """Turns numbers into the classes 0, 1, …: how many cut points the value exceeds."""
    order: Strings = []
    """The classes of an ordinal scale, lowest first. With `cut`, the names of its classes."""
    present: str | None = None
    """One label of a multi-label question, which gives the classes `present` and `absent`."""
    tags: Strings = []
    """The tags of a multi-label question. Each is a dataset, NAME.TAG. `annomap add --tags` lists them."""
    tag: Strings = []
    """One tick-box column per tag. Each is a dataset, NAME.TAG."""
    interval: bool = False
    """The label is a number on a scale, such as a slider."""
    spans: bool = False
    """Each answer is a list of spans in the text. `annomap add` sets this where it finds them."""
    pair: Strings = []
    """The columns that name the left and the right system. The label says which won, or that they tied."""
    count: Strings = []
    """Columns that each hold the number of votes for a class. The annotators are unknown."""
    question_column: str | None = None
    """The column whose value names each row's question, as in a rubric."""
    questions: dict[str, dict[str, Any]] = {}
    """A table for each question, under its column or its value in `question_column`. Each is a dataset,
    NAME.QUESTION, and may have a scale, `label_map`, `asked_if` and reference labels of its own."""
    seen_questions: Strings = []
    """The questions that the files have held. A run takes any other into `questions`. Without it, none."""
    seen_tags: Strings = []
    """The same for `tags`. So one that you delete from those stays out."""
    asked_if: Strings = []
    """The question was shown only after one of these answers, each `QUESTION=ANSWER`. Other blanks are no votes."""
    machine: Strings = []
    """Machine labellers, each an annotator, a column or a file. They are judged, and do not vote."""
    confidence: Strings = []
    """The column in which machines say how sure they were, or one for each `machine`. Higher is surer. One named
    `confidence`, or `NAME_confidence` after its machine, is found by itself."""
    gold: str | None = None
    """A column or file of adjudicated labels. Single-GT models learn these in place of the majority."""
    gold_cut: CutPoints = []
    """Cut points that turn `gold` from a score into the classes, in their order."""
    trusted: str | None = None
    """A column or file of experts' labels for a few items, which the consensus relies on."""
    corrected: str | None = None
    """A column or file of labels recoded after they disagreed with a machine labeller."""
    reviews: Strings = []
    """Filled-in exports of the review queue, oldest first."""
    keep: Annotated[list[Literal["rejected", "control_task"]], _ONE_OR_MORE] = []
    """Work to count as votes, though it is left out by default."""
    sheet: Strings = []
    """The worksheets to read from an Excel file. `FILE=NAME` is for one file of several."""
    encoding: Strings = ["utf-8"]
    """The encoding of CSV, TSV and JSON files, such as cp1252 or utf-16. `FILE=NAME` is for one file of several."""
    anonymize: bool = False
    """Replaces annotator ids with keyed pseudonyms before anything is stored."""
    held_out: float = Field(0.2, ge=0, lt=1)
    """The share of items that no model trains on. If it is given, it decides in place of `split`."""
    encoder: str | None = None
    """Takes the place of `analysis.encoder` for this dataset."""
    embeddings: str | None = None
    """Your own embeddings of the items, in place of the encoder's: a column of lists, or a `.npy` file."""
    probabilities: str | None = None
    """A model's class probabilities for items that it did not train on, given and used as `embeddings` are."""

    @field_validator("cut", "gold_cut")
    @classmethod
    def _cut_points_rise(cls, points: list[float]) -> list[float]:
        if any(low >= high for low, high in pairwise(points)):
            raise ValueError("give each cut point once, lowest first")
        return points

    @field_validator("encoding")
    @classmethod
    def _encodings_exist(cls, encodings: list[str]) -> list[str]:
        for _, encoding in map(file_and_value, encodings):
            check_encoding(encoding)
        return encodings

    @field_validator("where", "asked_if")
    @classmethod
    def _conditions_name_a_column(cls, conditions: list[str]) -> list[str]:
        if any(condition.find("=") < 1 for condition in conditions):
            raise ValueError("write COLUMN=VALUE")
        return conditions

    @property
    def other_columns(self) -> list[str]:
        """The names that are given to anything but the annotators and their labels."""
        about = (self.item, self.time, self.round, self.topic, self.date, self.split)
        return [
            *filter(None, (*about, self.gold, self.trusted, self.corrected)),
            *(self.item.split(JOINT) if self.item and JOINT in self.item else ()),
            *self.vectors,
            *self.text,
            *self.target,
            *self.attribute,
            *self.condition,
            *self.machine,
            *self.confidence,
            *self.pair,
            *filter(None, [self.question_column]),
        ]

    @property
    def vectors(self) -> list[str]:
        """The columns and files that take the encoder's place."""
        return list(filter(None, (self.embeddings, self.probabilities)))

    @property
    def is_study(self) -> bool:
        """Whether it stands for several datasets."""
        return bool(self.questions or ((self.tags or self.tag) and not self.present))

    @property
    def kind(self) -> Kind:
        kinds: dict[Kind, object] = {
            "count": self.count,
            "spans": self.spans,
            "tag": self.present,
            "interval": self.interval,
            "pair": self.pair,
            "ordinal": self.order or len(self.cut) > 1,
        }
        return next((kind for kind, is_so in kinds.items() if is_so), "choice")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = [key for key in _EXCLUSIVE if getattr(self, key)]
        clashes = [pair for pair in combinations(given, 2) if set(pair) not in _COMPATIBLE]
        # Counts and tick boxes are the labels, and counts have no annotators.
        for key, others in (
            ("count", ("label", "annotator", "annotator_from", "attribute", "exclude", "rows", "questions")),
            ("count", ("condition",)),
            ("tag", ("label", "rows", "questions")),
            ("builtin", ("questions", "question_column", "tags", "tag", "count", "pair", "spans")),
            ("questions", ("rows", *([] if self.question_column else ["label"]))),
        ):
            clashes += [(other, key) for other in others if getattr(self, key) and getattr(self, other)]
        for one, other in clashes:
            raise ValueError(f"{one} and {other} do not go together. Drop {one}, or else {other}")
        return self

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        faults = {
            "give either files or builtin": bool(self.files) == bool(self.builtin),
            "give one annotator column for each label column": len(self.annotator) > 1
            and len(self.annotator) != len(self.label),
            "order must name one class more than cut has points": self.cut
            and len(self.order) not in (0, len(self.cut) + 1),
            "give pair twice: the left system's column, then the right's": len(set(self.pair)) not in (0, 2),
            "give count for each class, so at least twice": len(set(self.count)) == 1,
            "give either annotator or annotator_from": self.annotator and self.annotator_from,
            "with rows = annotators, the headings are the items, so give no item": self.rows == "annotators"
            and self.item,
            "with rows = items, the headings are the annotators, so give no annotator": self.rows == "items"
            and (self.annotator or self.annotator_from),
            "confidence needs machine": self.confidence and not self.machine,
            "gold_cut needs gold": self.gold_cut and not (self.gold or self.builtin),
        }
        for remedy, is_broken in faults.items():
            if is_broken:
                raise ValueError(remedy)
        return self
