import contextlib
import json

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annomap_assets.errors import AnnomapError
from annomap_tests.ingest.formats.test_tables import ROWS, write_workbook
from annomap_tests.ingest.support import CLEAN, delimited, json_lines
from annomap_tests.ingest.tools import test_exports as exports

in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
COLUMNS = ["item_id", "text", "annotator", "label"]
IDS = ["1", "01", "1.1", "1.10", "a", "A", "é", "x y"]
PEOPLE = ["ann", "bob", "007"]


@st.composite
def tables(draw):
    awkward = st.text(',;|"\n\t é字x', max_size=6)
    texts = {item: f"a{draw(awkward)}z" for item in IDS}
    labels = st.sampled_from(["yes", "Yes", "no", "2", "n°3"])
    votes = draw(
        st.dictionaries(st.tuples(st.sampled_from(IDS), st.sampled_from(PEOPLE)), labels, min_size=1)
    )
    return [[item, texts[item], who, label] for (item, who), label in votes.items()]


def everything(found, but=None):
    return {name: frame.rows() for name, frame in found.tables.items() if name != but}


@in_one_folder
@given(rows=tables(), data=st.data())
def test_row_order_changes_nothing(files, rows, data):
    rows = rows + rows[:2]
    shuffled = data.draw(st.permutations(rows))
    assert everything(files.read(delimited([COLUMNS, *rows]))) == everything(
        files.read(delimited([COLUMNS, *shuffled]))
    )


@in_one_folder
@given(rows=tables())
def test_the_format_changes_nothing(files, rows):
    expected = files.read(delimited([COLUMNS, *rows]))
    assert {(item, who, label.lower()) for item, who, label in expected.votes} == {
        (r[0], r[2], r[3].lower()) for r in rows
    }
    assert expected.texts == {row[0]: row[1] for row in rows}
    records = [dict(zip(COLUMNS, row, strict=True)) for row in rows]
    pl.DataFrame(records).write_parquet(files.folder / "v.parquet")
    for name in (
        files.write("v.tsv", delimited([COLUMNS, *rows], "\t")),
        files.write("v.json", records),
        files.write("v.jsonl", json_lines(*records)),
        write_workbook(files.folder / "v.xlsx", votes=[COLUMNS, *rows]),
        "v.parquet",
    ):
        assert everything(files.read(files=name)) == everything(expected), name

    cells = {(item, who): label for item, _, who, label in rows}
    wide = [
        [item, text, *(cells.get((item, who)) for who in PEOPLE)] for item, text in expected.texts.items()
    ]
    tasks = [
        exports.task(exports.annotation(who, exports.choice(label)), id=item, data={"text": text})
        for item, text, who, label in rows
    ]
    for found in (
        files.read(delimited([["id", "text", *PEOPLE], *wide]), label=PEOPLE),
        files.read(tasks, "v.json"),
    ):
        assert everything(found, but="ingest_notes") == everything(expected, but="ingest_notes")


RECORDS = {
    "plain": [{"id": 1, "text": "Fine", "votes": [{"annotator": "a", "label": "x"}]}],
    "parallel": [{"id": 1, "annotators": ["a", "b"], "labels": ["x", "y"]}],
    "label_studio": [exports.task(exports.annotation(1, exports.choice("pos")), drafts=[{}])],
    "prodigy": [
        exports.prodigy("A", "accept", accept=["x"], _timestamp=1),
        exports.prodigy("A", "accept", accept=["y"]),
    ],
    "doccano": [{"id": 1, "text": "Fine", "label": ["pos"]}],
    "argilla": [{"id": "r1", "fields": {"text": "Fine"}, "responses": {"mood": exports.RESPONSES[:1]}}],
    "argilla_flat": [exports.ARGILLA_FLAT],
    "lewidi": {
        "1": {"text": "Fine", "annotators": "A,B", "annotations": "0,1", "other_info": {"domain": "x"}}
    },
}


def with_one_change(value):
    """Every way to replace one part of a document with a value of another type, or to leave it out."""
    yield from (None, "x", 1, [], {}, [[1]], {"a": {}})
    if isinstance(value, dict):
        for key in value:
            yield {other: part for other, part in value.items() if other != key}
            yield from (value | {key: changed} for changed in with_one_change(value[key]))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in with_one_change(value[0]))


@pytest.mark.parametrize("kind", RECORDS)
def test_a_misshapen_record_gives_votes_or_a_message(files, kind):
    assert files.read(RECORDS[kind], "v.json").votes
    for document in with_one_change(RECORDS[kind]):
        with contextlib.suppress(AnnomapError):
            assert files.read(json.dumps(document), "v.json").votes


def sample(files, name):
    if name == "v.xlsx":
        write_workbook(files.folder / name, votes=ROWS)
    elif name == "v.parquet":
        pl.DataFrame(ROWS[1:], COLUMNS, orient="row").write_parquet(files.folder / name)
    else:
        texts = {"v.csv": CLEAN, "mturk.csv": exports.MTURK, "toloka.tsv": exports.TOLOKA}
        files.write(name, texts.get(name, RECORDS["label_studio"]))
    return (files.folder / name).read_bytes()


@pytest.mark.parametrize("name", ["v.csv", "mturk.csv", "toloka.tsv", "v.json", "v.xlsx", "v.parquet"])
@in_one_folder
@given(
    place=st.floats(0, 1),
    lost=st.sampled_from([0, 1, 7, 10**6]),
    noise=st.lists(st.sampled_from(b'",\t\n\r\0\xff{[ 1'), max_size=3),
)
def test_damaged_bytes_give_votes_or_a_message(files, name, place, lost, noise):
    content = sample(files, name)
    at = int(place * len(content))
    with contextlib.suppress(AnnomapError):
        assert files.read(content[:at] + bytes(noise) + content[at + lost :], name).votes
