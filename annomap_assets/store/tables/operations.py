"""What the pipeline records about itself."""

from annomap_assets.store.schema import Column, Scope, Table

STATUS = Table(
    "status",
    "One row per asset and partition: its state, and how it was made. `annomap sql` and `annomap.open` give "
    "the state now. Other programs see it as it was when the database was published.",
    scope=Scope.PROJECT,
    key=("dataset", "model", "asset"),
    columns=(
        Column("dataset", "VARCHAR", "The dataset. Null for an asset of the whole project.", nullable=True),
        Column(
            "model",
            "VARCHAR",
            "The model. Null for an asset that is not partitioned by model.",
            nullable=True,
        ),
        Column("asset", "VARCHAR", "The asset, which is also its table's name."),
        Column(
            "state",
            "VARCHAR",
            "Whether the stored rows follow from today's files and settings. skipped: the data cannot support it.",
            one_of=("current", "skipped", "stale", "running", "failed"),
        ),
        Column("reason", "VARCHAR", "Why it is not current.", nullable=True),
        Column("row_count", "BIGINT", "The number of stored rows.", nullable=True),
        Column(
            "fingerprint", "VARCHAR", "A hash of the data, settings and code behind the rows.", nullable=True
        ),
        Column("settings", "VARCHAR", "The settings that shaped them, as JSON.", nullable=True),
        Column("versions", "VARCHAR", "The versions of annomap and its libraries, as JSON.", nullable=True),
        Column("warnings", "VARCHAR[]", "What the step warned of.", nullable=True),
        Column("built_at", "TIMESTAMP", "When the step started, in UTC.", nullable=True),
        Column("seconds", "DOUBLE", "How long it took.", nullable=True),
    ),
)

REFRESH_HISTORY = Table(
    "refresh_history",
    "One row per headline figure and refresh that changed any of them.",
    scope=Scope.DATASET,
    key=("refresh", "model", "metric"),
    accumulates=True,
    columns=(
        Column("refresh", "INTEGER", "The refresh's number, from 1."),
        Column("refreshed_at", "TIMESTAMP", "When it happened, in UTC."),
        Column("model", "VARCHAR", "The model. Null for a figure of the votes alone.", nullable=True),
        Column(
            "metric",
            "VARCHAR",
            "items, annotators, votes or an agreement coefficient. For a model: r, Pearson's correlation of "
            "confidence with agreement, or weighted_f1 on the held-out items.",
        ),
        Column("value", "DOUBLE", "The figure."),
    ),
)
