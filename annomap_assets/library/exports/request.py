"""One export's options, and the rows that it reads."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl

from annomap_assets.errors import AnnomapError, only_one
from annomap_assets.project.folder import Project
from annomap_assets.project.studies import Member
from annomap_assets.questions import question_of
from annomap_assets.questions.classes import Question
from annomap_assets.store.exporting import Batches
from annomap_assets.store.sql import batches_of, sql_text

DEFAULT_TOP = 100


@dataclass(frozen=True)
class Export:
    database: duckdb.DuckDBPyConnection
    project: Project
    path: Path
    dataset: str | None
    model: str | None
    top: int | None
    region: str | None
    budget: int | None
    say: Callable[[str], None] = lambda _: None
    """Takes what to do next with the file."""

    def one_dataset(self) -> str:
        return only_one("dataset", None, self.project.settings.datasets_in(self.one_name()))

    def one_name(self) -> str:
        """A dataset, or a study or question that stands for several."""
        return only_one("dataset", self.dataset, list(self.project.settings.tables))

    def members(self) -> dict[str, Member]:
        """What a reviewer answers: a tag goes with the other tags of its question."""
        chosen = self.project.settings.members_of(self.one_name()).values()
        questions = dict.fromkeys(member.question_name for member in chosen)
        return {name: each for q in questions for name, each in self.project.settings.members_of(q).items()}

    def question(self, dataset: str) -> Question:
        return question_of(self.project.settings.datasets[dataset])

    def within(self, dataset: str | None, model: str | None) -> tuple[str, dict[str, object]]:
        """A condition on the rows, and its parameters."""
        settings = self.project.settings
        inside = [name for each in settings.datasets_in(dataset or "") for name in settings.names_of(each)]
        names = [name for name in inside if name.startswith(dataset or "") or name in settings.datasets]
        chosen: dict[str, object] = {
            name: value for name, value in (("dataset", names), ("model", [model] * bool(model))) if value
        }
        return " and ".join(f"list_contains(${name}, {name})" for name in chosen) or "true", chosen

    def one_model(self) -> str:
        query = "select distinct model from data_maps where dataset = ? order by model"
        mapped = [row[0] for row in self.database.execute(query, [self.one_dataset()]).fetchall()]
        return only_one("model", self.model, mapped or self.project.models_of(self.one_dataset()))

    def require(self, asset: str, dataset: str | None, model: str | None = None) -> None:
        """An asset that was skipped, or whose model never ran, must not be exported as if it were empty."""
        datasets = self.project.settings.datasets_in(dataset) if dataset else None
        parameters = {"asset": asset, "datasets": datasets, "model": model}
        absent = self.database.execute(sql_text("export/not_current"), parameters).fetchall()
        condition, values = self.within(dataset, model)
        any_row = f'from "{asset}" where {condition} limit 1'
        if absent and not self.database.execute(any_row, values).fetchall():
            state, reason = absent[0]
            if state == "skipped":
                raise AnnomapError(
                    f"This export needs the table {asset}, which is empty here. {reason or ''}"
                )
            remedy = f"Build it with `annomap run --asset {asset}`."
            raise AnnomapError(f"{asset} has no current rows. {reason or ''}\n{remedy}")

    def next_tasks(self) -> pl.DataFrame:
        """The items to send out, each with an annotator who has not seen it, if there is one."""
        from annomap_assets.analysis.truth.next_votes import assign

        self.require("next_votes", dataset := self.one_dataset())
        tasks = self.frame("next_tasks", dataset=dataset, budget=self.budget or DEFAULT_TOP)
        weights = dict(self.frame("suitable_annotators", dataset=dataset).rows())
        chosen = pl.Series(assign(tasks["seen_by"].to_list(), weights), dtype=pl.String)
        return tasks.select("item_id", "text", annotator=chosen)

    def table(self, name: str, dataset: str) -> pl.DataFrame:
        return pl.concat(batches_of(self.database.sql(f'from "{name}" where dataset = ?', params=[dataset])))

    def classes(self, dataset: str) -> list[str]:
        return self.table("classes", dataset).sort("position")["label"].to_list()

    def frame(self, name: str, **parameters: object) -> pl.DataFrame:
        return pl.concat(self.rows(name, **parameters))

    def rows(self, name: str, **parameters: object) -> Batches:
        return batches_of(self.database.sql(sql_text(f"export/{name}"), params=parameters))
