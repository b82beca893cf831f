"""How good a preset's map is, over several seeds.

python -m annomap_tests.benchmarks.quality [CORPUS]... [--preset quick] [--seeds 3] [--floats]
    [--set 'KEY = VALUE']...
"""

import os
import tempfile
from pathlib import Path

import click
import polars as pl

from annomap_tests.judging.corpora import LLMS
from annomap_tests.support import Annomap

FILES = {
    "sbic": [
        "sbic/SBIC.v2.dev.csv",
        "--item",
        "post",
        "--text",
        "post",
        "--label",
        "intentYN",
        "--cut",
        "0.5",
    ],
    "politeness": ["politeness/wikipedia.annotated.csv", "--cut", "13"],
    "hs_brexit": ["hs_brexit"],
    "csc": ["csc"],
    "cebab": [
        "judges/cebab_stars.csv",
        *("--item", "item", "--item-file", "{corpora}/judges/cebab_texts.csv"),
        *(f"--machine={each}" for each in LLMS),
    ],
}
# In the published map, these items' texts run on into the fields that follow them.
GARBLED = {
    "dev": [11, 387, 454, 473, 486, 763, 920, 1095],
    "test": [418, 473, 767, 1183, 1263, 1368, 1526, 1669, 1688, 2176, 2201, 2568, 2747, 2803, 3035],
}
SCORES = """
select model, r, max(value) filter (level = 'item') as f1, max(value) filter (level <> 'item') as vote_f1
from correlation_reports join model_scores using (dataset, model)
where method = 'pearson' and measure = 'confidence' and against = 'agreement'
    and metric = 'weighted_f1'
group by all
order by model
"""


def spearman_with_the_paper(annomap, model, corpora):
    """Of confidence, over the items that both models were trained on."""
    garbled = [f"{key}_{split}" for split, keys in GARBLED.items() for key in keys]
    theirs = pl.read_csv(corpora / "reference" / "mda_roberta_cartography.csv")
    theirs = theirs.filter(~pl.col("comment_id").is_in(garbled)).select(
        item_id="comment_id", theirs="confidence"
    )
    query = f"select item_id, confidence from data_maps where dataset = 'mda' and model = '{model}' and not is_held_out"
    both = pl.DataFrame(annomap.rows(query)).join(theirs, on="item_id")
    return both.select(pl.corr("confidence", "theirs", method="spearman")).item()


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(["mda", *FILES]))
@click.option("--preset", default="quick")
@click.option("--seeds", default=3)
@click.option("--set", "changes", multiple=True, help="A line for the model's table in annomap.toml.")
@click.option("--floats", is_flag=True, help="No 8-bit integers.")
def main(names, preset, seeds, changes, floats):
    corpora = Path(os.environ["ANNOMAP_CORPORA"])
    click.echo(
        "| Corpus | Seed | r | F1 of items, of votes | Spearman with the paper |\n|---|--:|--:|--:|--:|"
    )
    for name in names or ("mda", "sbic", "politeness"):
        with tempfile.TemporaryDirectory() as folder:
            annomap = Annomap(Path(folder))
            annomap.configure("[analysis]\nquantize = false" * floats)
            for seed in range(seeds):
                annomap.configure(
                    "\n".join([f'[models.seed{seed}]\npreset = "{preset}"\nseed = {seed}', *changes])
                )
            if name in FILES:
                path, *options = (each.format(corpora=corpora) for each in FILES[name])
                annomap("add", corpora / path, *options, "--name", name)
            annomap("run", "--dataset", name, "--asset", "correlation_reports", "--asset", "model_scores")
            for seed, row in enumerate(annomap.rows(SCORES)):
                rho = (
                    f"{spearman_with_the_paper(annomap, row['model'], corpora):.3f}"
                    if name == "mda" and "disco" not in preset
                    else ""
                )
                click.echo(
                    f"| {name} | {seed} | {row['r']:.3f} | {row['f1']:.3f}, {row['vote_f1']:.3f} | {rho} |"
                )


if __name__ == "__main__":
    main()
