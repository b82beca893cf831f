"""An upgrade rebuilds what its code would now compute differently, and nothing else."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from annomap_assets.engine.code import PACKAGE
from annomap_assets.store.sql import SQL_FOLDER
from annomap_tests.support import small_project

HASHES = """
import json, pathlib
from annomap_assets.engine.code import code_hash
from annomap_assets.steps import pipeline
print(json.dumps({
    step.name: code_hash(step.compute, "ingest" if step.trains else None, pathlib.Path("cache"))
    for step in pipeline().steps
}))
"""
TRAINING = {"epoch_probabilities", "control_probabilities", "seed_probabilities", "cleaning_scores"}


class Release:
    """A copy of the product, to change."""

    def __init__(self, folder):
        self.folder = folder
        for source in (PACKAGE, SQL_FOLDER):
            shutil.copytree(source, folder / source.name)

    def edit(self, name, old, new):
        (path,) = self.folder.glob(name)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def python(self, *arguments):
        env = os.environ | {"PYTHONPATH": str(self.folder)}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.folder, env=env, check=True, capture_output=True, text=True
        ).stdout

    def hashes(self):
        return json.loads(self.python("-c", HASHES))


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release")).hashes()


@pytest.fixture
def release(tmp_path):
    return Release(tmp_path / "release")


def changed(release, before):
    return {name for name, value in release.hashes().items() if value != before[name]}


def test_new_sql_and_a_new_function_rebuild_their_steps_and_what_follows_but_no_model(
    annomap, tiny_encoder, release
):
    wanted = ("run", "--asset", "correlation_reports", "--asset", "agreement_coefficients")
    small_project(annomap, tiny_encoder)(*wanted)
    release.edit(
        "sql/agreement/agreement_levels.sql", "from annotations", "from annotations where item_id <> 'i0'"
    )
    release.edit("annomap_assets/analysis/bootstrap.py", "[0.025, 0.975]", "[0.25, 0.75]")
    intervals = (
        "select ci_high - ci_low as width from agreement_coefficients where coefficient = 'alpha_nominal'"
    )
    (wide,) = annomap.rows(intervals)
    output = release.python("-m", "annomap_assets", "--project", annomap.folder, *wanted)
    assert set(re.findall(r"✓ \S+: (\w+)", output)) == {
        "agreement_levels",
        "agreement_coefficients",
        "correlation_reports",
    }
    assert annomap.rows("select count(*) as n from agreement_levels") == [{"n": 29}]
    assert annomap.rows(intervals)[0]["width"] < wide["width"] / 2


def test_comments_docstrings_and_layout_change_nothing(release, before):
    release.edit("sql/agreement/majority_labels.sql", "\nselect", "\n-- A comment.\n\n    select")
    release.edit("annomap_assets/training/loop.py", "\ndef train(", "\n# A comment.\ndef train(\n")
    release.edit("annomap_assets/training/model.py", '"""It learns', '"""It also learns')
    release.edit("annomap_assets/store/tables/votes.py", "One row per item", "A row per item")
    assert changed(release, before) == set()


def test_the_reports_code_and_files_reach_no_other_step(release, before):
    release.edit("annomap_assets/report/static/report.css", "{", "{ color: red;")
    assert changed(release, before) == {"report", "study_reports", "overview"}


def test_a_model_that_is_loaded_by_its_name_counts(release, before):
    release.edit("annomap_assets/training/models/disco.py", "\nMODEL = ", "\nEXTRA = 1\nMODEL = ")
    assert changed(release, before) == TRAINING
