"""Themes and group effects that are planted in MD-Agreement's real votes, and how often chance makes one."""

import click
import numpy as np
import polars as pl

import annomap
from annomap_assets.analysis.annotators.group_effects import group_effects
from annomap_assets.analysis.themes import theme_rows
from annomap_assets.ingest.corpora.catalog import local_files
from annomap_assets.store.sql import run_sql

PLANTED = ("mask", "vote", "police", "biden", "vaccine", "media", "money", "because")
NO_CAMPS = pl.DataFrame(schema={"annotator_id": pl.String, "camp": pl.Int32})


@click.command()
@click.option("--tries", default=20)
def main(tries):
    result = annomap.analyze(local_files("mda"), encoder="none")
    items, votes, classes = result["items"], result["annotations"], result["classes"]
    items, votes = (each.with_columns(pl.col("item_id").cast(str)) for each in (items, votes))
    rng = np.random.default_rng(0)

    def themes(votes):
        disputes = run_sql("themes/vote_disputes", {"annotations": votes, "classes": classes})
        return [row["word"] for row in theme_rows(items, disputes)]

    def redrawn(where, labels):
        return votes.with_columns(
            label=pl.Series(np.where(where, labels, votes["label"].to_numpy())).cast(str)
        )

    click.echo(f"As they are: {themes(votes)}")
    for word in PLANTED:
        holding = items.filter(pl.col("text").str.contains(rf"(?i)\b{word}\b"))["item_id"]
        for share in (1, 0.5):
            hit = votes["item_id"].is_in(holding.implode()).to_numpy() & (rng.random(votes.height) < share)
            found = themes(redrawn(hit, rng.choice(["0", "1"], votes.height)))
            place = found.index(word) + 1 if word in found else None
            click.echo(
                f"{share:.0%} of the votes on the {len(holding)} texts with {word!r} tossed: rank {place}"
            )
    ids = items["item_id"]
    shuffles = {
        "Single votes": lambda seed: votes.with_columns(pl.col("label").shuffle(seed)),
        "Items' votes": lambda seed: votes.with_columns(pl.col("item_id").replace(ids, ids.shuffle(seed))),
    }
    for name, shuffled in shuffles.items():
        count = sum(not themes(shuffled(seed)) for seed in range(tries))
        click.echo(f"{name} shuffled: no theme in {count} of {tries}")

    people = votes.select(pl.col("annotator_id").unique().sort(), attribute=pl.lit("team"))
    for share in (0, 0.1, 0.2):
        signs = []
        for _ in range(tries):
            teams = people.with_columns(value=rng.choice(list("abc"), people.height))
            members = teams.filter(value="a")["annotator_id"].implode()
            hit = votes["annotator_id"].is_in(members).to_numpy() & (rng.random(votes.height) < share)
            rows = [row for row in group_effects(redrawn(hit, "1"), teams, NO_CAMPS) if row["label"] == "1"]
            clear = {row["subgroup"]: np.sign(row["effect"]) for row in rows if row["p_adjusted"] < 0.05}
            signs.append(clear.get("a") == 1 if share else not clear)
        what = (
            f"{share:.0%} of a team's votes set to 1: found with its sign"
            if share
            else "Random teams: no effect"
        )
        click.echo(f"{what} in {sum(signs)} of {tries}")


if __name__ == "__main__":
    main()
