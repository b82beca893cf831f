"""Adding a study, and building only the tables that a test asks for."""

import contextlib
import csv

import numpy as np

from annomap_assets.library.building import select_tasks
from annomap_assets.project.folder import Project
from annomap_assets.steps.cache.building import Listener, build_in_turn
from annomap_assets.store.files import Store
from annomap_assets.store.frames import scan_table
from annomap_assets.store.tables import all_tables


def add(annomap, *options, name="s", fails=False):
    if not (annomap.folder / "annomap.toml").exists():
        annomap.configure('[analysis]\nencoder = "none"\n[report]\nfigures = []\n[models]')
    with contextlib.chdir(annomap.folder):
        return annomap("add", *options, "--name", name, fails=fails)


def built(annomap, name):
    project, table = Project.load(annomap.folder), all_tables()[name]
    build_in_turn(project, select_tasks(project, tables=[table]), Listener())
    return scan_table(table, sorted(Store(project.folder).root.rglob(f"{name}.parquet"))).collect()


def values(frame, *key):
    return {row[:-1] if len(key) > 1 else row[0]: row[-1] for row in frame.select(*key, "value").rows()}


def write(annomap, name, rows):
    with (annomap.folder / name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(row.split(",") if isinstance(row, str) else row for row in rows)
    return name


def mixed_rows(items=40, seed=0):
    """Synthetic answers to a choice, a slider, and tags that are only asked for after a yes. "eve" reads nothing."""
    rng = np.random.default_rng(seed)
    yield "item", "text", "annotator", "rude", "anger", "targets"
    for item in range(items):
        for who in ("ann", "bob", "cat", "dan", "eve"):
            seen = int(rng.integers(items)) if who == "eve" else item
            is_rude = (seen % 2 == 0) != (rng.random() < 0.05)
            targets = ["age", "faith", "age;faith", ""][seen // 2 % 4] if is_rude else ""
            anger = round(float(np.clip(100 * seen / items + rng.normal(0, 5), 0, 100)))
            yield f"i{item}", f"the text of item {item}", who, "yes" if is_rude else "no", anger, targets
