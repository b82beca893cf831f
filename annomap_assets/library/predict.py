"""Labelling new texts with a trained model, and saving that model."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from annomap_assets.errors import AnnomapError, only_one, require_known
from annomap_assets.ingest.texts import read_texts
from annomap_assets.library.exports.kinds import check_replaceable
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.state import ProjectState
from annomap_assets.steps.prediction import Predictor
from annomap_assets.store.exporting import WRITERS, require_suffix, write_batches
from annomap_assets.store.schema import Partition
from annomap_assets.store.tables.votes import ITEMS


def predictor_of(project: Project, dataset: str | None, model: str) -> Predictor:
    require_known("dataset", filter(None, [dataset]), project.settings.names)
    among = project.settings.datasets_in(dataset) if dataset else list(project.settings.datasets)
    dataset = only_one("dataset", None, among)
    require_known("model", [model], project.models_of(dataset))
    return Predictor(ProjectState(project), Partition(dataset, model))


def save(predictor: Predictor, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise AnnomapError(f"{folder} is not empty. Choose a new folder.")
    predictor.model().save(folder, predictor.labels.to_list())


def predict(
    predictor: Predictor,
    source: Path,
    target: Path,
    columns: Sequence[str],
    encoding: str,
    sheet: str | None,
    *,
    overwrite: bool,
) -> int:
    """Writes the table `source` to `target` with its labels, and gives the number of texts."""
    require_suffix(target, *WRITERS)
    if target.exists():
        check_replaceable(predictor.ctx.project, target, overwrite)
    are_pairs = predictor.ctx.scan(ITEMS).select(pl.col("second_text_start").count()).collect().item() > 0
    rows, texts = read_texts(source, columns, predictor.ctx.dataset, are_pairs, encoding, sheet)
    found = predictor.predict([text for text in texts if text])
    places = pl.Series([bool(text) for text in texts])
    found = found.select(pl.all().gather(pl.when(places).then(places.cum_sum().cast(int) - 1)))
    found = found.rename(lambda name: _free(name, {column.casefold() for column in rows.columns}))
    write_batches(iter([rows.hstack(found)]), target)
    return int(places.sum())


def _free(name: str, taken: set[str]) -> str:
    return _free(f"predicted_{name}", taken) if name.casefold() in taken else name
