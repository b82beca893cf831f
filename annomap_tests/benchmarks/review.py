"""The review page's speed on MDA and on ten copies of it, and its count of wrong labels against experts'.

python -m annomap_tests.benchmarks.review [speed|remaining]
"""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

import annomap as library
from annomap_tests.benchmarks.consensus_peers import print_table
from annomap_tests.benchmarks.truth import EBCC
from annomap_tests.review.support import desk_of, serving
from annomap_tests.support import Annomap, require_program, small_project

CORPORA, DECISIONS, SHARES = Path(os.environ["ANNOMAP_CORPORA"]).resolve(), 100, (0, 0.1, 0.3)
# From a key to the next item in the document, in milliseconds.
PRESS = """() => new Promise((done) => {
    const started = performance.now();
    const observer = new MutationObserver(() => done(performance.now() - started));
    observer.observe(document.getElementById("main"), { childList: true });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "1", bubbles: true }));
})"""


@contextmanager
def project_of(votes):
    with tempfile.TemporaryDirectory() as folder:
        (place := Path(folder, "project")).mkdir()
        votes.write_parquet(place / "votes.parquet")
        annomap = small_project(Annomap(place), datasets=())
        annomap("add", place / "votes.parquet", "--name", "votes", "--yes")
        annomap("run", "--asset", "review_queue")
        yield annomap


def speed():
    votes = library.analyze(CORPORA / "mda").sql(
        "select item_id, annotator_id, label, text from annotations join items using (item_id)"
    )
    rows = []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=require_program("chromium")) as browser,
    ):
        for copies in (1, 10):
            many = pl.concat(votes.with_columns(pl.col("item_id") + f"-{at}") for at in range(copies))
            with project_of(many) as annomap:
                for state in ("up to date", "with decisions not yet in the tables"):
                    page, started = browser.new_page(), time.perf_counter()
                    with serving(annomap) as server:
                        page.goto(server.url)
                        page.wait_for_selector("blockquote")
                        first, times = (
                            time.perf_counter() - started,
                            [page.evaluate(PRESS) for _ in range(DECISIONS)],
                        )
                    items = f"{many['item_id'].n_unique():,}"
                    rows.append(
                        [items, state, f"{first:.1f}", *(f"{np.quantile(times, q):.0f}" for q in (0.5, 0.95))]
                    )
                    time.sleep(2)
    print_table(["Items", "Project", "First item, s", "Next item, median ms", "95th percentile"], rows)


def remaining():
    """Only the items with an expert's label are counted, and each is answered with that label."""
    rows = []
    for name in EBCC:
        truth = dict(pl.read_csv(CORPORA / "truth" / name / "truth.csv", infer_schema=False).rows())
        with project_of(pl.read_csv(CORPORA / "truth" / name / "votes.csv", infer_schema=False)) as annomap:
            desk, queue = (
                desk_of(annomap),
                annomap.rows("from review_queue order by rank"),
            )
            known = [row for row in queue if truth.get(row["item_id"]) in desk.questions[0].options]
            unknown = sum(row["probability_error"] for row in queue) - sum(
                row["probability_error"] for row in known
            )
            cells, done = [], 0
            for share in SHARES:
                for row in known[done : (done := round(share * len(known)))]:
                    desk.decide(row["item_id"], 0, truth[row["item_id"]], "expert", {})
                real = sum(row["label"] != truth[row["item_id"]] for row in known[done:])
                cells.append(f"{desk.view({})['progress']['remaining'] - unknown:.0f} / {real}")
            rows.append([name, len(known), *cells])
    print_table(["Said / real", "Items", *(f"After {share:.0%}" for share in SHARES)], rows)


if __name__ == "__main__":
    for each in (speed, remaining):
        if each.__name__ in (sys.argv[1:] or [each.__name__]):
            each()
