"""What Dagster's runs cost, beside the same functions called directly.

python -m annomap_tests.benchmarks.orchestration [ROUNDS]

Each contender is a new process, on a new project of synthetic votes, and they take turns.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from annomap_assets.ingest.corpora.demo import generate
from annomap_tests.benchmarks.many_datasets import write_project
from annomap_tests.benchmarks.study import QUESTIONS, synthetic_votes
from annomap_tests.benchmarks.training_commands import timed
from annomap_tests.benchmarks.training_contenders import spread
from annomap_tests.orchestration.support import Daemon
from annomap_tests.support import Annomap

DIRECT = """
from annomap_assets.cli.main import main
from annomap_assets.cli.refresh import Refresh
from annomap_tests.support import DirectRuns
Refresh.runs = property(DirectRuns)
main()
"""
# The tests' helpers cost an import, which both contenders then pay.
THROUGH_DAGSTER = DIRECT.replace("Refresh.runs = property(DirectRuns)", "")


def demo(annomap):
    annomap.configure("[datasets.demo]")


def small(annomap):
    write_project(annomap.folder, 1)


def study(annomap):
    synthetic_votes(generate().truth["text"].unique().sort(), 2).drop("text").write_csv(
        annomap.folder / "votes.csv"
    )
    annomap(
        "add", annomap.folder / "votes.csv", "--name=study", *(f"--question=q{at}" for at in range(QUESTIONS))
    )


def first_and_idle(prepare, program):
    with tempfile.TemporaryDirectory() as folder:
        prepare(annomap := Annomap(Path(folder)))
        annomap.configure("[schedule]\nsettle_seconds = 0")
        first = timed([sys.executable, "-c", program, "--project", folder, "run", "--jobs=1"])[0]
        return first, timed(annomap.command_line("run"))[0]


def tick(datasets=100):
    """Seconds for the sensor to look at datasets that have all been built, and whose files have all changed."""
    with tempfile.TemporaryDirectory() as folder:
        write_project((annomap := Annomap(Path(folder))).folder, datasets)
        annomap.configure("[schedule]\nsettle_seconds = 0")
        timed(annomap.command_line("run"))
        for path in annomap.folder.glob("*.csv"):
            path.write_text(path.read_text().replace("yes", "no", 5))
        shutil.rmtree(annomap.folder / ".annomap" / "dagster")
        daemon, started = Daemon(annomap), time.perf_counter()
        assert daemon.sense().run_requests
        return time.perf_counter() - started


if __name__ == "__main__":
    rounds = range(int(sys.argv[1]) if sys.argv[1:] else 3)
    print(
        "| Seconds | Called directly | Dagster adds | Times as long | Nothing to do |\n|---|--:|--:|--:|--:|"
    )
    for name, prepare in {
        "1,000 votes": small,
        "The demo, with two models": demo,
        "20 questions": study,
    }.items():
        pairs = [
            (first_and_idle(prepare, DIRECT)[0], *first_and_idle(prepare, THROUGH_DAGSTER)) for _ in rounds
        ]
        columns = zip(
            *((direct, ours - direct, ours / direct, idle) for direct, ours, idle in pairs), strict=True
        )
        print(f"| {name} | {' | '.join(spread(each, '.2f') for each in columns)} |", flush=True)
    print(f"A tick of the sensor over 100 stale datasets: {tick():.1f} s")
