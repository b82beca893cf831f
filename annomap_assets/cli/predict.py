"""annomap predict"""

from pathlib import Path

import click

from annomap_assets.cli.terminal import Terminal
from annomap_assets.library.predict import predict, predictor_of, save
from annomap_assets.project.folder import Project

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
    predictor = predictor_of(Project.load(folder), dataset, model)
    if save_model:
        save(predictor, save_model)
        click.echo(f"Saved the model in {save_model}. Load it with AutoModelForSequenceClassification.")
    if source:
        target = target or source.with_name(f"{source.stem}-predicted.csv")
        with Terminal() as terminal:
            predictor.ctx.progress = terminal.progressed
            count = predict(predictor, source, target, columns, encoding, sheet, overwrite=overwrite)
        click.echo(f"Wrote {target}, with {count:,} model-labelled texts.")
        if predictor.ctx.dataset.interval:
            click.echo(f"Each label is the likeliest of the scale's points {', '.join(predictor.labels)}.")
