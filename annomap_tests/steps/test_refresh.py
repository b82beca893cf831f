"""What is rebuilt, and what the database shows meanwhile."""

import re

import pytest

from annomap_tests.orchestration.support import Daemon
from annomap_tests.support import built, edit_settings, small_project, write_votes

MAP = ("run", "--asset", "data_maps")


@pytest.fixture
def mapped(annomap, tiny_encoder):
    small_project(annomap, tiny_encoder)(*MAP)
    return annomap


def test_nothing_runs_twice(mapped):
    assert "Everything is up to date" in mapped(*MAP)


def test_the_same_votes_in_another_order_are_read_and_train_nothing(mapped):
    header, *rows = (mapped.folder / "votes.csv").read_text().splitlines()
    (mapped.folder / "votes.csv").write_text("\n".join([header, *reversed(rows)]))
    assert built(mapped(*MAP)) == {"votes: annotations"}


def test_a_models_setting_rebuilds_that_model_alone(mapped):
    edit_settings(mapped, "epochs = 3", "epochs = 2")
    assert re.search(r"tiny +stale +epoch_probabilities +Settings changed: epochs", mapped("status"))
    assert built(mapped(*MAP)) == {"votes/tiny: epoch_probabilities", "votes/tiny: data_maps"}
    assert mapped.rows("select max(epoch) as last from epoch_probabilities") == [{"last": 2}]


def test_a_map_of_old_votes_does_not_pass_as_current(mapped):
    write_votes(mapped.folder / "votes.csv", items=40)
    mapped("run", "--asset", "majority_labels")
    counts = (
        "select (select count(*) from data_maps) as shown, (select count(*) from stale.data_maps) as kept"
    )
    assert mapped.rows(counts) == [{"shown": 0, "kept": 30}]
    assert mapped.rows("select state from status where asset = 'data_maps'") == [{"state": "stale"}]
    mapped(*MAP)
    assert mapped.rows(counts) == [{"shown": 40, "kept": 0}]


def test_a_removed_model_leaves_the_database_and_its_files_go_only_on_command(mapped):
    count = "select count(*) as n from data_maps"
    edit_settings(mapped, "[models.tiny]", "[models.other]")
    mapped("run", "--asset", "items")
    assert mapped.rows(count) == [{"n": 0}]
    edit_settings(mapped, "[models.other]", "[models.tiny]")
    assert not built(mapped(*MAP))
    assert mapped.rows(count) == [{"n": 30}]
    edit_settings(mapped, "[models.tiny]", "[models.other]")
    assert "votes/tiny" in mapped("clean", "--yes")
    assert not list(mapped.folder.rglob("data_maps.parquet"))
    assert mapped.rows("select count(*) as n from items") == [{"n": 30}]


def test_one_class_skips_training_and_the_run_goes_on(annomap, tiny_encoder, real_runs):
    small_project(annomap, tiny_encoder)
    path = annomap.folder / "votes.csv"
    path.write_text(path.read_text().replace(",no\n", ",yes\n"))
    assert "class" in annomap("run")
    assert annomap.rows("select state from status where asset = 'data_maps'") == [{"state": "skipped"}]
    assert annomap.rows("select * from status where state not in ('current', 'skipped')") == []


def test_history_keeps_each_refresh_and_a_check_warns_when_agreement_drops(annomap):
    def refresh(noise):
        write_votes(annomap.folder / "votes.csv", noise=noise)
        assets = ("agreement_coefficients", "refresh_history")
        output = annomap("run", *(f"--asset={asset}" for asset in assets))
        checks = Daemon(annomap).by_hand("report", "votes").get_asset_check_evaluations()
        return output, {check.check_name: check.passed for check in checks}["agreement_holds"]

    small_project(annomap)
    assert refresh(noise=0)[1]
    output, holds = refresh(noise=0.4)
    assert not holds
    assert "alpha fell from 1.000" in output
    history = annomap.rows(
        "select value from refresh_history where metric = 'alpha_nominal' order by refresh"
    )
    assert history[0] == {"value": 1}
    assert [row["value"] < 0.5 for row in history] == [False, True]


def test_clean_deletes_the_checkpoints_of_a_model_that_never_finished(annomap):
    work = small_project(annomap).folder / ".annomap" / "work" / "votes.d"
    for place in ("gone.d/epoch_probabilities", "consensus"):
        (work / place).mkdir(parents=True)
    assert "votes/gone" in annomap("clean", "--yes")
    assert [path.name for path in work.iterdir()] == ["consensus"]
