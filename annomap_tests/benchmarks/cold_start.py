"""Seconds from a new Python process to a first answer, beside crowd-kit.

python -m annomap_tests.benchmarks.cold_start [VOTES.csv]
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 7
PROGRAMS = {
    "import annomap": "import annomap",
    "import crowd-kit": "from crowdkit.aggregation import DawidSkene",
    "annomap: agreement and inferred labels": """
import sys, annomap
result = annomap.analyze(sys.argv[1])
assert result["agreement_coefficients"].height and result["inferred_labels"].height
assert not {"dagster", "torch"} & set(sys.modules)
""",
    "crowd-kit: Dawid-Skene": """
import sys, pandas
from crowdkit.aggregation import DawidSkene
DawidSkene().fit_predict(pandas.read_csv(sys.argv[1]).rename(columns={"item": "task", "annotator": "worker"}))
""",
}


def main():
    path = sys.argv[1] if sys.argv[1:] else Path(os.environ["ANNOMAP_CORPORA"]) / "truth/rte/votes.csv"
    seconds = {name: [] for name in PROGRAMS}
    for _ in range(ROUNDS):
        for name, program in PROGRAMS.items():
            started = time.perf_counter()
            subprocess.run([sys.executable, "-c", program, path], check=True)
            seconds[name].append(time.perf_counter() - started)
    for name, times in seconds.items():
        print(f"| {name} | {statistics.median(times):.2f} ({min(times):.2f} to {max(times):.2f}) |")


if __name__ == "__main__":
    main()
