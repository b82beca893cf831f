import shlex
import subprocess
import sys

import pytest

from annomap_assets.cli.summary import print_summary
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.status import publish_project


def test_a_built_in_dataset_and_a_preset_join_the_settings(annomap):
    annomap("run", "--dataset", "demo", "--model", "soft", "--asset", "items")
    settings = Project.load(annomap.folder).settings
    assert (list(settings.datasets), list(settings.models)) == (["demo"], ["quick", "disco", "soft"])
    assert annomap.rows("select count(*) as n from majority_labels") == [{"n": 0}]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "annomap add"),
        (["--asset", "items"], "annomap add"),
        (["--dataset", "Demo"], 'Did you mean "demo"'),
        (["--dataset", "demo", "--model", "bert"], "roberta"),
        (["--asset", "data_map"], 'Did you mean "data_maps"'),
    ],
)
def test_a_wrong_name_changes_nothing(annomap, arguments, words):
    assert words in annomap("run", *arguments, fails=True)
    assert not list(annomap.folder.iterdir())


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("cli.main, annomap_assets.cli.sql", {"torch", "dagster", "scipy", "altair"}),
        ("cli.run; annomap_assets.cli.run.tables_named([])", {"torch", "dagster", "sklearn", "altair"}),
    ],
)
def test_starting_up_imports_nothing_heavy(modules, unwanted):
    code = f"import sys, annomap_assets.{modules}; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not unwanted & set(imported.split())


def test_status_says_that_there_is_no_dataset(annomap):
    assert "annomap add" in annomap("status")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["--model", "quick"], "models.quick.datasets"), (["--asset", "data_maps"], "needs a model")],
)
def test_what_cannot_be_built_does_not_pass_as_up_to_date(annomap, arguments, words):
    annomap.configure('[datasets.demo]\n[datasets.mda]\n[models.quick]\ndatasets = ["mda"]')
    assert words in annomap("run", "--dataset", "demo", *arguments, fails=True)


@pytest.mark.parametrize("name", ["ours", "Ann's $5"])
def test_the_suggested_review_is_of_one_dataset(annomap, capsys, name):
    annomap.configure(f'[datasets.demo]\n[datasets."{name}"]\nfiles = "votes.csv"')
    publish_project(Project.load(annomap.folder))
    print_summary(Project.load(annomap.folder), [name])
    (line,) = (line for line in capsys.readouterr().out.splitlines() if " review " in line)
    assert shlex.split(line)[-3:] == ["review", "--dataset", name]


def test_a_command_takes_the_short_option_for_help(annomap):
    assert "--no-training" in annomap("run", "-h")
