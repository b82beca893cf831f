"""After each fault the last good results are whole, the message names the cause, and the next run recovers."""

import os
import shutil
import signal
import subprocess
import sys

import polars as pl
import pytest

from annomap_assets.store.record import read_record
from annomap_tests.support import Annomap, analyst, edit_settings, small_project, write_votes

MAP = ("run", "--asset", "data_maps")
LEVELS = ("run", "--asset", "agreement_levels")

# Runs the command, but dies on a given call of a given function.
DIE_AT = """
import importlib, os, signal, sys
from annomap_assets.cli.main import main
module, name, calls = importlib.import_module(sys.argv[1]), sys.argv[2], [int(sys.argv[3])]
real = getattr(module, name)
def dying(*arguments, **options):
    result = real(*arguments, **options)
    calls[0] -= 1
    if calls[0] == 0:
        os.kill(os.getpid(), signal.SIGKILL)
    return result
setattr(module, name, dying)
main(sys.argv[4:])
"""


def kill_at(annomap, module, function, call, arguments):
    command = [sys.executable, "-c", DIE_AT, f"annomap_assets.{module}", function, str(call)]
    done = subprocess.run([*command, "--project", annomap.folder, *arguments], capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL, done.stdout + done.stderr


def items_in(annomap, table="agreement_levels"):
    return annomap.rows(f"select count(*) as n from {table}")[0]["n"]


def the_map(annomap):
    return annomap.rows("select * from data_maps order by dataset, model, item_id")


@pytest.fixture
def grown(annomap):
    """Thirty items are stored, and the file now has forty."""
    small_project(annomap)(*LEVELS)
    write_votes(annomap.folder / "votes.csv", items=40)
    return annomap


@pytest.fixture
def mapped(annomap, tiny_encoder):
    small_project(annomap, tiny_encoder)(*MAP)
    return annomap


def test_kill_during_ingest(grown):
    kill_at(grown, "store.writing", "write_rows", 3, LEVELS)
    assert (items_in(grown, "items"), items_in(grown)) == (30, 30)
    assert "was killed" in grown("status")
    grown(*LEVELS)
    assert items_in(grown) == 40
    assert not list(grown.folder.rglob("*.partial"))


def test_kill_during_publishing(grown):
    kill_at(grown, "store.publishing", "_patch", 1, LEVELS)
    assert (items_in(grown, "items"), items_in(grown)) == (30, 30)
    assert "annomap.duckdb is behind" in grown("status")
    grown(*LEVELS)
    assert items_in(grown) == 40
    assert "behind" not in grown("status")


def test_kill_during_training_resumes_to_the_same_map(mapped):
    before = the_map(mapped)
    edit_settings(mapped, "epochs = 3", "epochs = 4")
    command = [sys.executable, "-c", KILL_IN_THIRD_EPOCH, "--project", mapped.folder, *MAP]
    assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
    assert the_map(mapped) == before
    assert "was killed" in mapped("status")
    assert list((mapped.folder / ".annomap" / "work").rglob("*.*"))
    mapped(*MAP)
    resumed = the_map(mapped)
    mapped(*MAP, "--asset", "epoch_probabilities", "--force")
    assert resumed == the_map(mapped) != before


KILL_IN_THIRD_EPOCH = """
import os, signal, sys
from annomap_assets.cli.main import main
from annomap_assets.cli.terminal import Terminal
def progressed(self, what, done, total):
    if what.startswith("Training") and done / total > 0.6:
        os.kill(os.getpid(), signal.SIGKILL)
Terminal.progressed = progressed
main(sys.argv[1:])
"""


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", disk]
    if (
        os.geteuid() != 0
        or not shutil.which("mount")
        or subprocess.run(mount, capture_output=True).returncode
    ):
        pytest.skip("mounting a small disk needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("free_kilobytes", [0, 100, 1500])
def test_full_disk(small_disk, free_kilobytes, real_runs):
    annomap = small_project(Annomap(small_disk))
    annomap(*LEVELS)
    write_votes(small_disk / "votes.csv", items=40)
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - free_kilobytes * 1024))
    assert "is full" in annomap(*LEVELS, fails=True)
    assert (items_in(annomap, "items"), items_in(annomap)) == (30, 30)
    (small_disk / "filler").unlink()
    annomap(*LEVELS)
    assert items_in(annomap) == 40


@pytest.mark.parametrize("read_only", [True, False])
def test_an_analyst_holds_the_database_open(grown, read_only):
    with analyst(grown.folder / "annomap.duckdb", read_only) as ask:
        grown(*LEVELS)
        assert ask("select count(*) from agreement_levels") == [[30]]
        assert items_in(grown) == 40


def test_two_runs_at_once_build_each_step_once(annomap):
    small_project(annomap)
    runs = [
        subprocess.Popen(annomap.command_line(*LEVELS), stdout=subprocess.PIPE, text=True) for _ in range(2)
    ]
    output = "".join(run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0]
    assert output.count("✓ votes: annotations") == 1
    assert items_in(annomap) == 30


@pytest.mark.parametrize("kept_bytes", [None, 0, 500], ids=["gone", "emptied", "cut short"])
def test_source_file_is_truncated_or_gone(grown, kept_bytes):
    path = grown.folder / "votes.csv"
    whole = path.read_bytes()
    path.unlink()
    if kept_bytes is not None:
        path.write_bytes(whole[: whole.index(b"room", kept_bytes) if kept_bytes else 0])
    assert "votes.csv" in grown(*LEVELS, fails=True)
    assert items_in(grown) == 30
    (failed,) = grown.rows("select state, reason from status where asset = 'annotations'")
    assert failed["state"] == "failed"
    assert "votes.csv" in failed["reason"]
    path.write_bytes(whole)
    grown(*LEVELS)
    assert items_in(grown) == 40


def test_votes_that_have_gone_from_a_file_are_warned_of_but_excluded_ones_are_not(grown):
    assert "Warning" not in grown(*LEVELS)
    grown("add", "--name", "votes", "--exclude", "a0")
    assert "Warning" not in grown(*LEVELS)
    write_votes(grown.folder / "votes.csv", items=10)
    assert "30 votes, and held 120" in grown(*LEVELS)


def test_broken_settings(grown):
    edit_settings(grown, "[analysis]", "[analysis")
    assert "annomap.toml is not valid TOML" in grown(*LEVELS, fails=True)
    assert items_in(grown) == 30
    edit_settings(grown, "[analysis", "[analysis]")
    grown(*LEVELS)
    assert items_in(grown) == 40


def test_a_model_that_cannot_be_downloaded_holds_back_neither_the_others_nor_the_report(mapped, tiny_encoder):
    before = the_map(mapped)
    mapped.configure('[models.absent]\nencoder = "no-one/no-model"')
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run(mapped.command_line("run"), env=offline, capture_output=True, text=True)
    assert done.returncode == 1
    assert "no-one/no-model" in done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    assert the_map(mapped) == before
    assert mapped.rows("select distinct model from status where state not in ('current', 'skipped')") == [
        {"model": "absent"}
    ]
    edit_settings(mapped, "no-one/no-model", str(tiny_encoder))
    mapped(*MAP)
    assert items_in(mapped, "data_maps") == 60


def test_loss_turns_nan(mapped, real_runs):
    before = the_map(mapped)
    edit_settings(mapped, "epochs = 3", "epochs = 3\nlearning_rate = 1e30")
    assert "learning_rate" in mapped(*MAP, fails=True)
    assert the_map(mapped) == before
    edit_settings(mapped, "1e30", "1e-3")
    mapped(*MAP)
    assert len(the_map(mapped)) == 30
    assert the_map(mapped) != before


def test_project_folder_was_moved(mapped, tmp_path, real_runs):
    before = the_map(mapped)
    moved = Annomap(mapped.folder.rename(tmp_path / "else where"))
    assert the_map(moved) == before
    assert "Everything is up to date" in moved(*MAP)
    write_votes(moved.folder / "votes.csv", items=40)
    moved(*MAP)
    assert len(the_map(moved)) == 40
    assert not mapped.folder.exists()


@pytest.mark.parametrize("arguments", [LEVELS, ("status",), ("sql", "select 1"), ("clean", "--yes")])
def test_a_project_of_a_newer_format_is_refused_untouched(annomap, arguments):
    (annomap.folder / ".annomap").mkdir()
    (annomap.folder / ".annomap" / "format").write_text("99\n")
    assert "newer annomap" in annomap(*arguments, fails=True)
    assert sorted(path.name for path in annomap.folder.rglob("*")) == [".annomap", "format"]


def test_settings_that_are_gone_do_not_empty_the_database(grown):
    (grown.folder / "annomap.toml").unlink()
    for command in ("run", "status"):
        assert "annomap.toml is gone" in grown(command, fails=True)
    assert items_in(grown) == 30


def test_a_damaged_file_of_a_step_that_reads_its_last_result(annomap):
    history = ("run", "--asset", "dataset_statistics", "--asset", "refresh_history")
    small_project(annomap)(*history)
    (path,) = annomap.folder.rglob("refresh_history.parquet")
    path.write_bytes(b"damaged")
    assert "refresh_history.damaged" in annomap(*history)
    assert path.with_suffix(".damaged").read_bytes() == b"damaged"
    assert items_in(annomap, "refresh_history where metric = 'votes'") == 1


def test_a_stored_file_with_any_byte_of_its_rows_changed_is_built_again(annomap):
    small_project(annomap)(*LEVELS)
    (path,) = annomap.folder.rglob("annotations.parquet")
    whole, before = path.read_bytes(), pl.read_parquet(path)
    for at in range(len(whole) - int.from_bytes(whole[-8:-4], "little") - 8):
        (copy := annomap.folder / f"{at}.parquet").write_bytes(
            whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
        )
        assert read_record(copy) is None
    copy.replace(path)
    assert "✓ votes: annotations" in annomap(*LEVELS)
    assert pl.read_parquet(path).equals(before)


def test_a_source_file_with_a_hole_is_refused(grown):
    path = grown.folder / "votes.csv"
    whole = path.read_bytes()
    start, end = whole.index(b"room", 200), whole.index(b"room", 900)
    path.write_bytes(whole[:start] + bytes(end - start) + whole[end:])
    assert "votes.csv, line 7: the file is damaged" in grown(*LEVELS, fails=True)
    assert items_in(grown) == 30


def test_a_database_that_is_damaged_in_the_middle_is_published_again(annomap):
    small_project(annomap)(*LEVELS)
    path = (annomap.folder / "annomap.duckdb").resolve()
    whole = path.read_bytes()
    path.write_bytes(whole[:20_000] + bytes(len(whole) - 20_000))
    assert "`annomap run`" in annomap("sql", "from items", fails=True)
    annomap(*LEVELS)
    assert items_in(annomap) == 30


def test_status_gives_the_remedy_for_a_deleted_database(annomap):
    small_project(annomap)(*LEVELS)
    (annomap.folder / "annomap.duckdb").unlink()
    assert "annomap.duckdb is missing. `annomap run`" in annomap("status")
    assert "Everything is up to date" in annomap(*LEVELS)
    assert items_in(annomap) == 30
