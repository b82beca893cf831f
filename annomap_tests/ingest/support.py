"""Writing small files, and reading them as a dataset."""

import contextlib
import csv
import io
import json
import shlex
from collections import Counter

import krippendorff
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from annomap_assets.cli.main import main
from annomap_assets.errors import AnnomapError
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.folder import Project
from annomap_assets.questions.reading import read_dataset
from annomap_tests.support import Annomap

HEADER = "item_id,text,annotator,label\n"
CLEAN = HEADER + '1,"Good, very good",ann,yes\n1,"Good, very good",bob,no\n2,Café,ann,no\n2,Café,bob,no\n'
CLEAN_VOTES = [("1", "ann", "yes"), ("1", "bob", "no"), ("2", "ann", "no"), ("2", "bob", "no")]


def long(*rows):
    return "item_id,annotator,label\n" + "".join(f"{row}\n" for row in rows)


def delimited(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def json_lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


class Result:
    def __init__(self, dataset):
        self.tables = {table.name: frame for table, frame in dataset.tables.items()}
        self.votes = self.rows("annotations")
        self.texts = dict(self.tables["items"].select("item_id", "text").rows())
        self.classes = self.tables["classes"]["label"].to_list()
        self.notes = {kind: count for kind, count, _ in self.rows("ingest_notes")}
        self.details = {kind: detail for kind, _, detail in self.rows("ingest_notes")}

    def rows(self, table):
        return self.tables[table].rows()

    @property
    def labels(self):
        return [label for *_, label in self.votes]

    def ties(self):
        counts = self.tables["annotations"].group_by("item_id", "label").len()
        leading = counts.filter(pl.col("len") == pl.col("len").max().over("item_id"))
        return sum(count > 1 for count in Counter(leading["item_id"]).values())

    def alpha(self, level="nominal"):
        """From an independent library."""
        items = {item: row for row, item in enumerate(self.texts)}
        counts = np.zeros((len(items), len(self.classes)), int)
        for item, _, label in self.votes:
            counts[items[item], self.classes.index(label)] += 1
        domain = range(len(self.classes)) if level == "nominal" else self.tables["classes"]["value"]
        return krippendorff.alpha(value_counts=counts, value_domain=list(domain), level_of_measurement=level)


class Files:
    """A project folder. Content is text, bytes, or a list or dict that is written as JSON."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content) if isinstance(content, list | dict) else content
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def read(self, content=None, name="votes.csv", **settings):
        if content is not None:
            settings["files"] = self.write(name, content)
        return Result(read_dataset(Project.load(self.folder), DatasetSettings(**settings)))

    def add(self, *options, fails=False):
        """What `annomap add` prints. Paths are relative to the project."""
        with contextlib.chdir(self.folder):
            return Annomap(self.folder)("add", *options, "--name", "mine", fails=fails)

    def study(self):
        """Each dataset of annomap.toml by its tag, question or name."""
        project = Project.load(self.folder)
        datasets = project.settings.datasets
        return {
            getattr(each, "title", name): Result(read_dataset(project, each))
            for name, each in datasets.items()
        }

    def add_as_told(self, *options):
        """Adds the files, by the suggested command if they are refused."""
        with contextlib.chdir(self.folder):
            result = CliRunner().invoke(
                main, ["add", *map(str, options), "--name", "mine"], catch_exceptions=False
            )
        if result.exit_code:
            assert "--yes" not in self.suggested(*options)

    def added(self):
        """The dataset as a run reads it from annomap.toml."""
        project = Project.load(self.folder)
        return Result(read_dataset(project, project.settings.datasets["mine"]))

    def suggested(self, *options):
        """The options of the command that a refused `add` suggests, once it has been seen to work."""
        words = shlex.split(self.add(*options, fails=True).partition("Run: annomap add")[2])
        at = words.index("--name")
        self.add(*words[:at], *words[at + 2 :])
        return shlex.join(words[at + 2 :])

    def refusal(self, *arguments, **settings):
        with pytest.raises(AnnomapError) as caught:
            self.read(*arguments, **settings)
        return str(caught.value)
