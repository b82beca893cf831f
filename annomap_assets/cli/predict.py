"""annomap predict"""

from pathlib import Path

import click
import polars as pl

from annomap_assets.cli.exports.kinds import check_replaceable
from annomap_assets.cli.selection import only_one, require_known
from annomap_assets.cli.terminal import Terminal
from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.texts import read_texts
from annomap_assets.project.folder import Project
from annomap_assets.steps import state_of
from annomap_assets.steps.prediction import Predictor
from annomap_assets.store.exporting import WRITERS, require_suffix, write_batches
from annomap_assets.store.schema import Partition
from annomap_assets.store.tables.votes import ITEMS

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("predict")
@click.argument("source", metavar="[TEXTS]", type=_FILE, required=False)
@click.argument("target", metavar="[RESULT]", type=_FILE, required=False)
@click.option("--dataset", metavar="D", help="The dataset that the model learnt.")
@click.option("--model", metavar="M", default="quick", show_default=True, help="The model.")
@click.option(
    "--text", "columns", metavar="COL", multiple=True, help="The column of texts. Repeat for pairs."
)
@click.option("--encoding", metavar="NAME", default="utf-8", show_default=True, help="The encoding of TEXTS.")
@click.option("--sheet", metavar="NAME", help="The worksheet of TEXTS to read.")
@click.option(
    "--save-model",
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save it for transformers.",
)
@click.option("--overwrite", is_flag=True, help="Replace RESULT if it exists.")
@click.pass_obj
def command(
    folder: Path,
    source: Path | None,
    target: Path | None,
    dataset: str | None,
    model: str,
    columns: tuple[str, ...],
    encoding: str,
    sheet: str | None,
    save_model: Path | None,
    overwrite: bool,
) -> None:
    """Label the texts in the table TEXTS with a model that has been trained, and write them to RESULT.

    Each row gains a label, its probabilities, and the chance that two annotators would disagree on it.
    RESULT is .csv, .xlsx, .parquet or .jsonl, and by default TEXTS-predicted.csv.
    """
    if not (source or save_model):
        raise click.UsageError("Give a table of texts to label, or --save-model.")
    project = Project.load(folder)
    require_known("dataset", filter(None, [dataset]), project.settings.names)
    among = project.settings.datasets_in(dataset) if dataset else list(project.settings.datasets)
    dataset = only_one("dataset", None, among)
    require_known("model", [model], project.models_of(dataset))
    predictor = Predictor(state_of(project), Partition(dataset, model))
    if save_model:
        if save_model.exists() and any(save_model.iterdir()):
            raise AnnomapError(f"{save_model} is not empty. Choose a new folder.")
        predictor.model().save(save_model, predictor.labels.to_list())
        click.echo(f"Saved the model in {save_model}. Load it with AutoModelForSequenceClassification.")
    if source:
        target = target or source.with_name(f"{source.stem}-predicted.csv")
        require_suffix(target, *WRITERS)
        if target.exists():
            check_replaceable(project, target, overwrite)
        are_pairs = predictor.ctx.scan(ITEMS).select(pl.col("second_text_start").count()).collect().item() > 0
        rows, texts = read_texts(source, columns, predictor.ctx.dataset, are_pairs, encoding, sheet)
        with Terminal() as terminal:
            predictor.ctx.progress = terminal.progressed
            found = predictor.predict([text for text in texts if text])
        places = pl.Series([bool(text) for text in texts])
        found = found.select(pl.all().gather(pl.when(places).then(places.cum_sum().cast(int) - 1)))
        found = found.rename(lambda name: _free(name, {column.casefold() for column in rows.columns}))
        write_batches(iter([rows.hstack(found)]), target)
        click.echo(f"Wrote {target}, with {places.sum():,} model-labelled texts.")
        if predictor.ctx.dataset.interval:
            click.echo(f"Each label is the likeliest of the scale's points {', '.join(predictor.labels)}.")


def _free(name: str, taken: set[str]) -> str:
    return _free(f"predicted_{name}", taken) if name.casefold() in taken else name
