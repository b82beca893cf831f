"""Several datasets at once, each in a process of its own."""

import shutil

import psutil

from annomap_tests.support import Annomap, background, small_project, wait_until


def test_the_tables_are_those_of_one_process_and_a_failure_holds_back_no_other(annomap, tmp_path):
    small_project(annomap, datasets=("first", "second", "third"))
    (annomap.folder / "third.csv").write_text("")
    alone = Annomap(shutil.copytree(annomap.folder, tmp_path / "alone"))

    said = annomap("run", "--asset", "review_queue", "--jobs", 2, fails=True)
    alone("run", "--asset", "review_queue", "--jobs", 1, fails=True)

    assert "third: annotations failed.\n" in said
    rows = annomap.rows("from review_queue order by all")
    assert len(rows) == 60
    assert rows == alone.rows("from review_queue order by all")


def test_a_killed_run_leaves_no_process_behind(annomap, tmp_path):
    small_project(annomap, datasets=("first", "second"))
    with background(annomap.command_line("run", "--jobs", 2), tmp_path / "run.log") as run:
        wait_until(lambda: "annotations" in (tmp_path / "run.log").read_text(), "a dataset is read")
        children = psutil.Process(run.pid).children()
        run.kill()
        assert len(children) >= 2
        wait_until(lambda: not any(map(is_alive, children)), "its processes have ended", seconds=30)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
