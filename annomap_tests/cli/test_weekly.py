"""The commands of docs/weekly.md, on three synthetic weeks."""

import random
import re
import shlex

import polars as pl

from annomap_tests.reference_docs import DOCS


def write_weeks(folder):
    """In the third week, a5 votes at random."""
    rng = random.Random(0)
    folder.mkdir()
    for week in (1, 2, 3):
        rows = [
            (
                f"i{week}-{item}",
                f"the room was {('awful', 'lovely')[item % 2]} on day {week}{item}",
                f"a{who}",
                label,
            )
            for item in range(120)
            for who in rng.sample(range(6), 4)
            for label in [
                ("no", "yes")[(item + (rng.random() < (0.5 if (week, who) == (3, 5) else 0.06))) % 2]
            ]
        ]
        pl.DataFrame(rows, ["id", "review", "rater", "label"], orient="row").write_csv(
            folder / f"week{week}.csv"
        )


def test_the_weekly_routine_runs_as_written(annomap, tiny_encoder, monkeypatch):
    monkeypatch.chdir(annomap.folder)
    annomap.configure(
        f'[analysis]\nencoder = "none"\n[report]\nfigures = []\n[models.quick]\nencoder = "{tiny_encoder}"\nepochs = 1'
    )
    write_weeks(annomap.folder / "exports")
    (annomap.folder / "new-texts.csv").write_text("review\nthe room was lovely\n")
    page = (DOCS / "weekly.md").read_text(encoding="utf-8")
    lines = [line for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL) for line in block.splitlines()]
    printed = " ".join(" ".join(annomap(*shlex.split(line)[1:]) for line in lines).split())

    assert " ".join(re.findall(r"^> (.*)", page, re.MULTILINE)) in printed
    assert "You have excluded 1 annotator" in printed
    (alpha,) = annomap.rows("select before, after from exclusion_effects where metric = 'alpha_nominal'")
    assert alpha["after"] > alpha["before"] + 0.03
    tasks = pl.read_csv(annomap.folder / "exports" / "week4.csv")
    voted = {(row["item_id"], row["annotator_id"]) for row in annomap.rows("from annotations")}
    assert tasks.height
    assert not voted & set(tasks["id", "rater"].rows())
    assert "a5" not in tasks["rater"]
    assert pl.read_csv(annomap.folder / "labelled.csv")["label"].item() in ("no", "yes")

    tasks.with_columns(label=pl.lit("yes")).write_csv(annomap.folder / "exports" / "week4.csv")
    annomap("run", "--asset", "annotations")
    assert len(annomap.rows("from annotations")) == len(voted) + tasks.height
