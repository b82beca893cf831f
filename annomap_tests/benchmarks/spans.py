"""The final spans against experts' and planted ones, and the time of a run. Needs ANNOMAP_CORPORA.

python -m annomap_tests.benchmarks.spans [accuracy] [speed]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

import annomap
from annomap_assets.analysis.spans.marks import SPAN
from annomap_tests.ingest.support import json_lines
from annomap_tests.spans.crowds import best_threshold, characters, crowd, f1
from annomap_tests.support import Annomap


def lines(name, part):
    path = Path(os.environ["ANNOMAP_CORPORA"], "spans", name, f"{part}.jsonl")
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def accuracy():
    crowds = {
        name: (
            lines(name, "votes"),
            {(row["item"], *span.values()) for row in lines(name, "truth") for span in row["spans"]},
        )
        for name in ("ner", "oei")
    }
    crowds["synthetic, short"] = crowd(300, seed=1)
    crowds["synthetic, long"] = crowd(100, (6, 30), sloppy=0.5, words=250, each=6, people=30, seed=1)
    lazy = {f"p{at}": (0.3 + at / 60, 0.3, 0.3 + at * 7 % 10 / 15) for at in range(25)}
    crowds["synthetic, long and often missed"] = crowd(100, (6, 30), 0, 250, 6, people=0, seed=1, habits=lazy)
    print(
        "Pairwise F1 | exact F1 (best threshold) | by character (best threshold) | precision, mean probability"
    )
    for name, (votes, truth) in crowds.items():
        result = annomap.analyze(pl.DataFrame(votes))
        agreed = result["span_agreements"].filter(pl.col("label").is_null(), coefficient="f1_exact")["value"][
            0
        ]
        found = set((final := result["final_spans"])[SPAN].rows())
        print(
            f"{name}: {agreed:.4f} | {f1(found, truth):.3f} ({best_threshold(votes, truth):.3f}) | "
            f"{f1(characters(found), characters(truth)):.3f} ({best_threshold(votes, truth, characters):.3f}) | "
            f"{len(found & truth) / len(found):.3f}, {final['probability'].mean():.3f}"
        )


def speed():
    ner = lines("ner", "votes")
    sizes = {
        "ner": ner,
        "ner ten times": (vote | {"item": f"{vote['item']}/{at}"} for at in range(10) for vote in ner),
        "one text of 100,000 characters": crowd(1, words=22_000, each=5)[0],
    }
    for name, votes in sizes.items():
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "votes.jsonl")).write_text(json_lines(*votes))
            started, usages = time.perf_counter(), []
            for arguments in (["add", path, "--name", "spans"], ["run", "--no-training"]):
                process = subprocess.Popen(
                    Annomap(folder).command_line(*arguments), stdout=subprocess.DEVNULL
                )
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = status
                assert status == 0
                usages.append(usage)
            cpu, peak = (
                sum(each.ru_utime + each.ru_stime for each in usages),
                max(each.ru_maxrss for each in usages),
            )
            print(f"{name}: {time.perf_counter() - started:.0f} s, {cpu:.0f} s of CPU, {peak / 1e6:.2f} GB")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["accuracy", "speed"]:
        {"accuracy": accuracy, "speed": speed}[part]()
