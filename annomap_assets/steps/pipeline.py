"""The steps, in the order in which they run."""

from collections.abc import Iterable
from itertools import groupby

from annomap_assets.steps import (
    cleaning,
    consensus,
    history,
    ingest,
    judging,
    labels,
    maps,
    report,
    studies,
    training,
    truth,
)
from annomap_assets.steps.step import Part, Step
from annomap_assets.store.schema import Table

STEPS = [
    judging.simulation_scores,
    # For each dataset:
    ingest.annotations,
    labels.majority_labels,
    labels.agreement_levels,
    consensus.consensus,
    truth.final_labels,
    truth.next_votes,
    judging.labeller_evaluations,
    consensus.hidden_vote_scores,
    # For each dataset and model:
    training.epoch_probabilities,
    maps.data_maps,
    training.control_probabilities,
    cleaning.cleaning_scores,
    maps.correlation_reports,
    # For each dataset, with all its models:
    history.refresh_history,
    report.report,
    # For the project:
    studies.study_annotators,
    studies.overview,
]
STAGES = [list(steps) for _, steps in groupby(STEPS, lambda step: step.scope)]
"""Steps with different partitions cannot share a run."""
MAKERS = {table: step for step in STEPS for table in step.writes}
PARTS: dict[Table, Part] = {table: part for step in STEPS for part in step.parts for table in part.tables}


def makers_of(tables: Iterable[Table]) -> list[Step]:
    return list(dict.fromkeys(MAKERS[table] for table in tables))
