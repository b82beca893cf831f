import os
import sys

import pytest

from annomap_tests.orchestration.support import keep_steps

# From the votes to the overview, through every change of partitions.
STEPS = (
    *("ingest", "majority_labels", "agreement_levels", "dataset_statistics", "pseudonyms"),
    *("epoch_probabilities", "data_maps", "report", "overview"),
)
IN_EVERY_PROCESS = f"""
from annomap_assets.steps import Pipeline, pipeline
vars(pipeline()).update(vars(Pipeline(step for step in pipeline().steps if step.name in {STEPS})))
"""


@pytest.fixture(autouse=True)
def startup(tmp_path, monkeypatch):
    """The file that every Python which the test starts will run first.

    Dagster's records of all the steps take minutes, so only a few are kept unless $ANNOMAP_TESTS_ALL_STEPS is set.
    """
    path = tmp_path / "sitecustomize.py"
    path.touch()
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
    if not os.environ.get("ANNOMAP_TESTS_ALL_STEPS"):
        keep_steps(monkeypatch, *STEPS)
        path.write_text(IN_EVERY_PROCESS)
    return path
