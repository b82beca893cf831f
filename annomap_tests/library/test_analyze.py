"""`analyze` and `open` beside the command."""

import gc
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import altair as alt
import datasets
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import polars.selectors as cs
import pytest
from polars.testing import assert_frame_equal

import annomap as library
from annomap_assets.store.schema import Scope
from annomap_assets.store.tables import all_tables
from annomap_tests.studies.support import mixed_rows
from annomap_tests.support import small_project, write_votes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

STUDY = pl.DataFrame(list(mixed_rows())[1:], next(mixed_rows()), orient="row")
PAIRS = pl.DataFrame(
    [
        (at, who, f"s{at % 3}", f"s{(at + 1) % 3}", "left" if at % 3 < 2 else "right")
        for at in range(30)
        for who in "ab"
    ],
    ["item", "judge", "l", "r", "winner"],
    orient="row",
)
COUNTS = pl.DataFrame({"item": range(30), "yes": np.arange(30) % 6, "no": 5 - np.arange(30) % 6})
KINDS = {
    "choice, interval and tags": (STUDY, {"all_questions": True}, ["--all-questions"]),
    "ordinal": (STUDY, {"label": "anger", "cut": [30, 60]}, ["--label", "anger", "--cut", 30, "--cut", 60]),
    "pair": (PAIRS, {"pair": ["l", "r"]}, ["--pair", "l", "--pair", "r"]),
    "count": (COUNTS, {"count": ["yes", "no"]}, ["--count", "yes", "--count", "no"]),
}


@pytest.fixture
def votes(tmp_path):
    return pl.read_csv(write_votes(tmp_path / "votes.csv"))


def assert_same_tables(result, folder):
    """Returns the names of those that have rows."""
    filled = set()
    with duckdb.connect(folder / "annomap.duckdb", read_only=True) as published:
        # The models' tables are last, so that the others are first built without them.
        for name in sorted(
            set(result) - {"status"}, key=lambda name: all_tables()[name].scope is Scope.MODEL
        ):
            ours, theirs = (
                each.drop("refreshed_at", strict=False)
                for each in (result[name], published.sql(f"from {name}").pl())
            )
            ours = ours.with_columns(cs.by_name("item_id", require_all=False).cast(str))
            assert_frame_equal(ours, theirs, check_row_order=False, check_dtypes=False, abs_tol=1e-6)
            filled |= {name} if ours.height else set()
    return filled


@pytest.mark.parametrize("kind", KINDS)
def test_every_table_equals_the_commands(annomap, kind):
    frame, keywords, options = KINDS[kind]
    frame.write_csv(annomap.folder / "votes.csv")
    annomap("add", annomap.folder / "votes.csv", "--name", "votes", "--encoder", "none", *options)
    result = library.analyze(frame, encoder="none", **keywords)
    # All of a run but its pages, which are slow to draw.
    annomap("run", *(f"--asset={name}" for name in result if name != "status"))
    assert len(assert_same_tables(result, annomap.folder)) > 15


def test_the_four_kinds_of_table_give_the_same_rows():
    items, names = [10, 10, 10, 11, 11, 11, 12, 12, 12], ["bad", "good"]
    labels = [0, 1, 1, 0, 0, None, 1, 1, 1]
    words = [None if at is None else names[at] for at in labels]
    columns = {"item": items, "annotator": [1, 2, 3] * 3, "gold": [1, 1, 1, None, None, None, 0, 0, 0]}
    frame = pl.DataFrame(columns | {"label": pl.Series(words, dtype=pl.Categorical)})
    numbered = datasets.Dataset.from_dict(columns | {"label": [-1 if at is None else at for at in labels]})
    given = [
        frame.lazy(),
        frame.to_arrow(),
        pd.DataFrame(columns | {"label": pd.Categorical(words)}),
        pd.DataFrame(columns | {"label": words}).convert_dtypes().set_index(["item", "annotator"]),
        numbered.cast_column("label", datasets.ClassLabel(names=names)).shuffle(seed=1),
    ]

    def tables(data):
        result = library.analyze(data, gold="gold", map={0: "bad", 1: "good"})
        return [result[name] for name in ("annotations", "reference_labels", "inferred_labels")]

    expected = tables(frame)
    assert expected[0].select("item_id", "annotator_id", "label").rows()[:2] == [
        (10, 1, "bad"),
        (10, 2, "good"),
    ]
    assert (expected[0].height, expected[1].height) == (8, 2)
    for data in given:
        for ours, theirs in zip(tables(data), expected, strict=True):
            assert_frame_equal(ours, theirs, check_row_order=False)


def test_a_pivoted_pandas_table_keeps_its_items_and_its_whole_numbers():
    long = pd.DataFrame({"item": [*"aabbcd"], "who": [7, 8, 7, 8, 7, 8], "label": [1, 2, 2, 2, 1, 1]})
    wide = long.pivot(index="item", columns="who", values="label")
    rows = (
        library.analyze(wide, label=[7, 8])["annotations"].select("item_id", "annotator_id", "label").rows()
    )
    assert sorted(rows) == sorted(map(tuple, long.astype(str).to_numpy()))


def test_tables_in_memory_serve_where_the_command_takes_files(votes):
    texts = votes.select("item", "text").unique()
    machine = texts.select("item", label=pl.lit("yes"))
    result = library.analyze(votes.drop("text"), item_file=texts, machine=machine.to_pandas(), encoder="none")
    assert result.sql('select count(text) as texts, (select count(*) from "machine_labels") from Items').row(
        0
    ) == (30, 30)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"label": "--kind"}, r'votes.parquet has no column "--kind".*\n.* as --label,.*\nIn Python, an'),
        ({"lable": "label"}, "Did you mean label="),
        ({"annotator": "item", "item": "annotator", "text": "item"}, "two different texts.*\n.*with --item"),
        ({"interval": True, "order": ["no", "yes"]}, "do not go together"),
        ({"order": ["a", "b"]}, "--map OLD=NEW"),
        ({"held_out": 2}, "held_out: .* less than 1"),
        ({"models": "quik"}, 'Did you mean "quick"'),
        ({"trusted": [1, 0]}, "`trusted` must be a polars"),
        ({"where": {"annotator": "a0"}}, 'such as where="split=train"'),
        ({"topic": ["item", "text"]}, "topic= takes one value"),
        ({"order": {"no", "yes"}}, "a set has none"),
        ({"logs": "folder"}, "a name for each model"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing(votes, keywords, message, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "tmp"))
    scratch.mkdir()
    with pytest.raises(library.AnnomapError, match=message):
        library.analyze(votes, **keywords)
    assert not list(scratch.iterdir())


def test_options_may_be_arrays_and_numpys_numbers():
    wide = STUDY.to_pandas().pivot(index="item", columns="annotator", values="anger")
    result = library.analyze(
        wide, label=wide.columns, cut=np.array([49.5]), exclude={"eve"}, held_out=np.float32(0.25)
    )
    high = STUDY.filter(pl.col("annotator") != "eve", pl.col("anger") >= 50).height
    assert sorted(result["annotations"]["label"].value_counts()["count"]) == sorted([high, 160 - high])


def test_two_labels_beside_an_annotator_column_are_offered_as_questions():
    with pytest.raises(library.AnnomapError, match=r"read with question=\['rude', 'anger'\]"):
        library.analyze(STUDY, label=["rude", "anger"])


def test_a_doubtful_reading_needs_a_yes(votes):
    single = votes.unique("item", maintain_order=True)
    with pytest.raises(library.AnnomapError, match="give yes=True"):
        library.analyze(single)
    assert library.analyze(single, yes=True)["annotations"].height == 30


def test_findings_charts_and_the_report(votes, tmp_path):
    result = library.analyze(votes.with_columns(pl.col("label").replace("no", "<b>no")), encoder="none")
    shown = result._repr_html_()
    assert "alpha" in shown
    assert "<b>" not in shown
    assert all(isinstance(result.chart(name), alt.TopLevelMixin) for name in result.charts())
    assert len(result.charts()) > 1
    assert "30 items" in result.report(tmp_path / "out" / "votes.html").read_text()
    with pytest.warns(UserWarning, match="silhouettes is empty. A silhouette needs"):
        assert result["silhouettes"].is_empty()
    with pytest.warns(UserWarning, match="--interval` reads.\nIn Python"):
        assert result["item_scores"].is_empty()


def test_its_folder_goes_with_the_result(votes, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = library.analyze(votes)
    assert list(tmp_path.glob("annomap-*"))
    del result
    gc.collect()
    assert not list(tmp_path.glob("annomap-*"))


def test_open_builds_nothing(annomap):
    small_project(annomap)("run", "--asset", "majority_labels")
    result = library.open(annomap.folder)
    assert result["majority_labels"].height == 30
    with pytest.raises(library.AnnomapError, match="annomap run --asset review_queue"):
        result["review_queue"]


def test_a_first_answer_loads_neither_dagster_nor_torch_and_leaves_no_file(tmp_path):
    path = write_votes(tmp_path / "votes.csv")
    pl.read_csv(path).drop("text").write_csv(path)
    program = """
import gc, sys
before = gc.get_threshold()
import annomap
assert "polars" not in sys.modules
result = annomap.analyze("votes.csv")
sizes = result["agreement_coefficients"].height > 0, result["inferred_labels"].height
assert gc.get_threshold() == before
print(*sizes, {"dagster", "torch", "pandas"} & set(sys.modules))
"""
    places = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME"), str(tmp_path))
    environment = {key: value for key, value in os.environ.items() if key != "ANNOMAP_CACHE"} | places
    printed = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True
    )
    assert printed == "True 60 set()\n"
    assert list(tmp_path.iterdir()) == [path]


def test_the_example_notebook_runs(tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(Path(__file__).parents[2] / "docs/examples/first_look.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path)
    shown = [
        output["data"] for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output
    ]
    assert "What was found" in shown[0]["text/html"]
    assert "vega" in shown[-1]["text/html"]


def test_reviews_come_as_tables_or_paths_and_the_later_one_counts(votes, tmp_path):
    first = pd.DataFrame({"item_id": ["i0", "i1", "i2"], "reviewed_label": ["yes", "yes", None]})
    (tmp_path / "second.csv").write_text("item_id,reviewed_label\ni1,no\n")
    alone = library.analyze(votes, encoder="none", reviewed=first)
    both = library.analyze(votes, encoder="none", reviewed=[first, tmp_path / "second.csv"])
    assert dict(alone["reviews"]["item_id", "label"].rows()) == {"i0": "yes", "i1": "yes"}
    assert dict(both["reviews"]["item_id", "label"].rows()) == {"i0": "yes", "i1": "no"}
