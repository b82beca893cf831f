"""What a user waits for on `mda`: a cold run beside the cold map alone, and a refresh after 1% more votes.

python -m annomap_tests.benchmarks.whole_run [cold] [refresh]
"""

import re
import subprocess
import sys
import time
from pathlib import Path

import duckdb

from annomap_assets.cli.refresh import FIRST_PUBLISHED, SECOND_PUBLISHED
from annomap_tests.benchmarks.training_commands import cold_map, fresh_project, timed
from annomap_tests.benchmarks.training_contenders import spread

ROUNDS = 5
VOTES = "select item_id, text, topic, annotator_id, label from annotations join items using (item_id)"
SLOW_STEP = re.compile(r"✓ (.+) \(([1-9][\d.]+) s\)")


def narrated(command):
    """Runs it, and prints its steps of a second or more and when it publishes. Returns its seconds."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        for line in map(str.strip, process.stdout):
            if step := SLOW_STEP.match(line):
                print(f"  {step[1]}: {step[2]} s")
            elif line in (FIRST_PUBLISHED, SECOND_PUBLISHED):
                print(f"  After {time.perf_counter() - started:.1f} s: {line}")
    assert process.returncode == 0
    return time.perf_counter() - started


def cold():
    rounds = []
    for _ in range(ROUNDS):
        alone = cold_map()[0]
        with fresh_project() as annomap:
            whole = narrated([*annomap, "run", "--dataset", "mda"])
        rounds.append((whole, alone, whole / alone))
        print(f"The whole run: {whole:.0f} s. The quick map alone: {alone:.0f} s. Ratio: {whole / alone:.2f}")
    wholes, alones, ratios = zip(*rounds, strict=True)
    print(
        f"Medians: {spread(wholes, '.0f')} s, {spread(alones, '.0f')} s, and a ratio of {spread(ratios, '.2f')}"
    )


def rows(annomap, query):
    with duckdb.connect(Path(annomap[-1], "annomap.duckdb"), read_only=True) as database:
        return database.sql(query).pl()


def refresh():
    with fresh_project() as source, fresh_project() as daily, fresh_project() as once:
        timed([*source, "run", "--dataset", "mda", "--asset", "items"])
        votes = rows(source, f"{VOTES} order by all").sample(fraction=1, shuffle=True, seed=0)
        for annomap, given in ((daily, votes.head(len(votes) * 100 // 101)), (once, votes)):
            given.write_csv(Path(annomap[-1], "votes.csv"))
            timed([*annomap, "add", f"{annomap[-1]}/votes.csv", "--name", "votes"])
        timed([*daily, "run", "--no-training"])
        first = timed([*once, "run", "--no-training"])[0]
        votes.write_csv(Path(daily[-1], "votes.csv"))
        again = narrated([*daily, "run", "--no-training"])
        print(f"Cold: {first:.0f} s. After 1% more votes: {again:.0f} s. Ratio: {again / first:.2f}")
        for table in ("consensus", "inferred_labels"):
            query = f"select probability from {table} order by item_id, label"
            gap = (rows(daily, query) - rows(once, query)).to_series().abs().max()
            print(f"The largest difference in {table} from a project built at once: {gap:.2g}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("cold", "refresh"):
        {"cold": cold, "refresh": refresh}[part]()
