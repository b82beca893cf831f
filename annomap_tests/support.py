"""What tests of several folders use."""

import csv
import json
import os
import random
import re
import shutil
import signal
import socket
import string
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from click.testing import CliRunner

from annomap_assets.cli.main import main
from annomap_assets.steps.cache.building import build_in_turn


class Annomap:
    """The command, run in this process on one project folder."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, fails=False):
        """Returns what it printed. An exception that would reach the user as a traceback fails the test."""
        result = CliRunner().invoke(main, self._arguments(arguments), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result.output

    def rows(self, query):
        result = CliRunner().invoke(
            main, self._arguments(["sql", query, "--format", "json"]), catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    def configure(self, text):
        """Appends to annomap.toml."""
        with (self.folder / "annomap.toml").open("a", encoding="utf-8") as file:
            file.write(f"\n{text}\n")

    def command_line(self, *arguments):
        """The same command for a process of its own."""
        return [sys.executable, "-m", "annomap_assets", *self._arguments(arguments)]

    def _arguments(self, arguments):
        return ["--project", str(self.folder), *map(str, arguments)]


class DirectRuns:
    """In place of a command's Dagster runs: the same functions, called directly."""

    def __init__(self, refresh):
        self.refresh = refresh

    def carry_out(self, runs, forced):
        for run in runs:
            build_in_turn(self.refresh.project, run.tasks, self.refresh, forced)


def built(output):
    """The steps that a command said it built."""
    return set(re.findall(r"✓ (\S+: \w+)", output))


def require_program(name, path=None):
    """Where a system program is. Without it the test is skipped."""
    found = shutil.which(name, path=path)
    if not found:
        pytest.skip(f"{name} is not installed")
    return found


def make_tiny_encoder(folder, layers=2):
    """A BERT with random weights, whose vocabulary holds the demo's words."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    from annomap_assets.ingest.corpora.demo import generate

    words = set(re.findall(r"[a-z]{2,}", " ".join(generate().truth["text"]).lower()))
    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *string.punctuation]
    tokens += [*(f"##{letter}" for letter in letters), *sorted(words)]
    BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(tokens), num_hidden_layers=layers, **sizes)).save_pretrained(folder)
    return folder


def write_votes(path, items=30, annotators=4, noise=0.1, seed=0):
    """Synthetic votes on whether a text is kind, as a long CSV file."""
    rng = random.Random(seed)
    rows = [("item", "text", "annotator", "label")]
    for item in range(items):
        text = f"the room was {('awful', 'lovely')[item % 2]} on day {item}"
        for annotator in range(annotators):
            label = (item + (rng.random() < noise)) % 2
            rows.append((f"i{item}", text, f"a{annotator}", ("no", "yes")[label]))
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def small_project(annomap, encoder=None, datasets=("votes",)):
    """Synthetic datasets and, given an encoder, the one model "tiny"."""
    annomap.configure('[analysis]\nencoder = "none"\n[report]\nfigures = []')
    annomap.configure("[scenarios.study]\nreplications = 10")
    annomap.configure(f'[models.tiny]\nencoder = "{encoder}"\nepochs = 3' if encoder else "[models]")
    for seed, name in enumerate(datasets):
        annomap("add", write_votes(annomap.folder / f"{name}.csv", seed=seed), "--name", name)
    return annomap


def edit_settings(annomap, old, new):
    path = annomap.folder / "annomap.toml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, what, seconds=240):
    """The limit only keeps a broken product from hanging the tests."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting until {what}"
        time.sleep(0.3)
    return result


@contextmanager
def background(command, log, **options):
    """A process with all that it starts, which ends with the block."""
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(15)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print(f"--- {log.name}\n{log.read_text(errors='replace')[-4000:]}")


_ANALYST = """
import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
for query in sys.stdin:
    print(json.dumps(connection.execute(query).fetchall()), flush=True)
"""


@contextmanager
def analyst(database, read_only):
    """Another process that keeps the database open, as a notebook does. Yields a way to query through it."""
    command = [sys.executable, "-c", _ANALYST, str(database), str(read_only)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(query):
            print(query, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        ask("select 1")
        yield ask
