"""An audit of a machine labeller: planning it, drawing its sheet, and reading the answers back."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from annomap_assets.errors import AnnomapError, only_one, require_known
from annomap_assets.judging.audit_design import DESIGN, draw, sample_of, stratify
from annomap_assets.judging.audit_files import AuditFiles, Sampling
from annomap_assets.judging.audit_plan import Forecast, forecast
from annomap_assets.judging.panel import MISSING, Panel
from annomap_assets.library.audit_sheet import blind_sheet, read_answers
from annomap_assets.library.building import Update, reader_of
from annomap_assets.project.folder import Project
from annomap_assets.steps.decisions import judged_sources, panel_to_judge
from annomap_assets.steps.judging import labeller_evaluations
from annomap_assets.store.sheets import write_sheet
from annomap_assets.store.tables.judging import LABELLER_EVALUATIONS, LEFT_OUT_ANNOTATORS

PANEL_TABLES = [*labeller_evaluations.reads, LEFT_OUT_ANNOTATORS]


class Audit:
    """One dataset's, over labels that are brought up to date first."""

    def __init__(self, project: Project, dataset: str | None, update: Update) -> None:
        if not (names := list(project.settings.datasets)):
            raise AnnomapError(
                f"{project.folder} has no dataset yet.\nAdd one with `annomap add FILE --machine NAME`."
            )
        self.dataset = only_one("dataset", dataset, names)
        require_known("dataset", [self.dataset], names)
        update(project, PANEL_TABLES, self.dataset)
        self._project, self._update = project, update
        self._tables = reader_of(project, self.dataset, PANEL_TABLES)
        self._files = AuditFiles(project, self.dataset)

    def forecast(self, labels: Sequence[str]) -> tuple[Forecast, int]:
        """What further rows would give for these classes or for all, and how many rows are answered."""
        panel = self._panel()
        require_known("class", labels, panel.classes)
        design, sampling = self._files.design()
        design = stratify(panel, design, sampling.seed)
        sample = sample_of(panel, self._files.frame(self._tables.sources(), design))
        if isinstance(sample, str):
            raise AnnomapError(sample)
        classes = [panel.classes.index(label) for label in labels or panel.classes]
        return forecast(panel, design, sample, classes), int((sample.truth != MISSING).sum())

    def export(self, path: Path, *, new: bool, **given: Any) -> tuple[pl.DataFrame, pl.DataFrame, Sampling]:
        """Draws or enlarges the sample. Gives all the items, the sheet's rows, and how they were drawn."""
        if path.suffix.lower() not in (".csv", ".xlsx"):
            raise AnnomapError(f"{path} must end in .xlsx or .csv.")
        if path.exists():
            raise AnnomapError(f"{path} exists, and may hold answers.\nGive another name, or remove it.")
        ctx, files, panel = self._tables, self._files, self._panel()
        with files.lock():
            is_new = new or not files.paths()
            stored, before = (DESIGN.to_frame(), Sampling()) if is_new else files.design()
            sampling = replace(before, **{k: v for k, v in given.items() if v is not None})
            if sampling.seed != before.seed and not is_new:
                raise AnnomapError(
                    f"The audit was drawn with seed {before.seed}.\nTo start another, add --new."
                )
            design = stratify(panel, stored, sampling.seed)
            design = draw(design, sampling.agreements, sampling.disagreements, sampling.seed)
            frame = files.frame(ctx.sources(), design, is_new=is_new)
            sheet = blind_sheet(frame, panel.classes)
            if ctx.dataset.pair and "text" in sheet.columns:  # A pair's id may name its systems.
                sheet = sheet.drop("item_id")
            # The sheet comes first: one that cannot be written must not leave an audit behind.
            if sheet.height:
                write_sheet(sheet, path)
            if not design.equals(stored):
                files.add_design(design, sampling, is_new=is_new)
        return frame, sheet, sampling

    def read_back(self, paths: Sequence[Path], encoding: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Stores the sheets' answers. Gives them all, and those that are new or changed."""
        with self._files.lock():
            if not self._files.paths():
                raise AnnomapError(f"{self.dataset} has no audit.\nDraw one with `annomap audit export`.")
            classes = self._panel().classes
            drawn = self._files.drawn(self._tables.sources())
            answers = read_answers(paths, encoding, drawn, self._tables.dataset, classes)
            if (news := answers.filter(pl.col("label").ne_missing(pl.col("previous")))).height:
                self._files.add_answers(news, paths)
        return answers, news

    def frame(self) -> pl.DataFrame:
        return self._files.frame(self._tables.sources())

    def estimates(self) -> pl.DataFrame:
        self._update(self._project, [LABELLER_EVALUATIONS], self.dataset)
        rows = reader_of(self._project, self.dataset, [LABELLER_EVALUATIONS]).read(LABELLER_EVALUATIONS)
        return rows.filter(role="machine", estimator="audit")

    def _panel(self) -> Panel:
        return panel_to_judge(self._tables, judged_sources(self._tables))
