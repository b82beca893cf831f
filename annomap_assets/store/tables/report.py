"""The findings in words, and the files that show them."""

from annomap_assets.store.schema import Column, Scope, Table
from annomap_assets.store.tables.common import ANNOTATOR_ID

TOPICS = ("rankings", "progress", "agreement", "review", "annotators", "labellers")

FINDINGS = Table(
    "findings",
    "One row per finding that the report opens with, at most five. Unlike the page, it gives annotators' own ids.",
    scope=Scope.DATASET,
    key=("position",),
    columns=(
        Column("position", "INTEGER", "Its place in the list, from 0."),
        Column("topic", "VARCHAR", "What it is about.", one_of=TOPICS),
        Column(
            "sentence", "VARCHAR", "The finding in plain words, with its evidence and the one thing to do."
        ),
    ),
)

_FILE = (
    Column("path", "VARCHAR", "The file, from the project folder."),
    Column("format", "VARCHAR", "Its format.", one_of=("html", "svg", "png", "pdf")),
    Column("title", "VARCHAR", "What it shows."),
)

REPORT = Table(
    "report",
    "One row per file of a dataset's report: the page, and each figure in each format.",
    scope=Scope.DATASET,
    key=("path",),
    columns=_FILE,
)

OVERVIEW = Table(
    "overview",
    "One row per file of the overview, the page that sets the datasets and models side by side.",
    scope=Scope.PROJECT,
    key=("path",),
    columns=_FILE,
)

PSEUDONYMS = Table(
    "pseudonyms",
    "One row per annotator: the name that the report gives them. It stays the same from one refresh to the next.",
    scope=Scope.DATASET,
    key=("annotator_id",),
    columns=(
        ANNOTATOR_ID,
        Column("number", "BIGINT", "Their number, from 1."),
        Column(
            "pseudonym",
            "VARCHAR",
            "Their name in the report, such as Annotator Heron. It follows from `number`.",
        ),
    ),
)
