"""annomap simulate"""

from pathlib import Path

import click
import polars as pl

from annomap_assets.cli.refresh import update
from annomap_assets.cli.text import print_table
from annomap_assets.errors import require_known
from annomap_assets.judging.simulation import METRICS
from annomap_assets.project.folder import Project
from annomap_assets.project.simulation import with_study
from annomap_assets.store.files import Store
from annomap_assets.store.frames import scan_table
from annomap_assets.store.schema import Partition
from annomap_assets.store.tables.judging import SIMULATION_SCORES, SIMULATION_SWEEPS


@click.command("simulate")
@click.option("--scenario", "names", multiple=True, metavar="S", help="Show only this one. May be repeated.")
@click.pass_obj
def command(folder: Path, names: tuple[str, ...]) -> None:
    """Simulate judging machine labellers against imperfect gold labels.

    Runs the default scenario, study, and each [scenarios.NAME] of annomap.toml.
    """
    project = Project.load(folder)
    scenarios = with_study(project.settings.scenarios)
    require_known("scenario", names, scenarios)
    update(project, [SIMULATION_SCORES])
    scores = scan_table(SIMULATION_SCORES, [Store(folder).path(SIMULATION_SCORES, Partition())]).collect()
    for name in names or scenarios:
        scenario = scenarios[name]
        click.echo(
            f"\n{name}: {scenario.replications:,} replications of {scenario.items:,} items "
            f"at prevalence {scenario.prevalence:g}. Mean ± standard deviation (closed form)."
        )
        groups = scores.filter(scenario=name).group_by("labeller", "role", "reference", maintain_order=True)
        rows = [(labeller, reference, *_cells(rows)) for (labeller, _, reference), rows in groups]
        print_table(("labeller", "reference", *METRICS), rows)
    click.echo(f"\nStored in {SIMULATION_SCORES.name}, with a sweep in {SIMULATION_SWEEPS.name}.")


def _cells(rows: pl.DataFrame) -> list[str]:
    return [
        "undefined" if None in figures else "{:.3f} ± {:.3f} ({:.3f})".format(*figures)
        for figures in rows.select("mean", "sd", "closed_form").iter_rows()
    ]
