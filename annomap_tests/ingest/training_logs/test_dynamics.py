"""Training logs made elsewhere."""

import math

import pytest

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.training_logs.dynamics import read_dynamics
from annomap_tests.ingest.support import json_lines, long

VOTES = long("1,ann,yes", "1,bob,yes", "2,ann,no", "2,bob,no")
OF_YES = {"1": [0.2, 0.6], "2": [0.3, 0.1]}
EXPECTED = [("1", 1, "yes", 0.2), ("1", 2, "yes", 0.6), ("2", 1, "no", 0.7), ("2", 2, "no", 0.9)]


def write_cartography(files, order=("no", "yes")):
    for epoch in (0, 1):
        records = []
        for item, gold in [("1", "yes"), ("2", "no")]:
            logits = {"yes": 3 + math.log(OF_YES[item][epoch]), "no": 3 + math.log(1 - OF_YES[item][epoch])}
            records.append(
                {
                    "guid": int(item),
                    f"logits_epoch_{epoch}": [logits[name] for name in order],
                    "gold": order.index(gold),
                }
            )
        files.write(f"run/training_dynamics/dynamics_epoch_{epoch}.jsonl", json_lines(*records))
    files.write("run/td_metrics.jsonl", json_lines({"guid": 1, "confidence": 0.4}))
    return "run"


def read(files, name):
    tables, warnings = files.read(VOTES).tables, []
    return read_dynamics(
        files.folder / name, tables["annotations"], tables["classes"], warnings.append
    ), warnings


def assert_expected(log):
    assert [
        (*row[:3], round(row[3], 4)) for row in log.select("item_id", "epoch", "label", "probability").rows()
    ] == EXPECTED
    assert log["log_probabilities"][0].to_list() == pytest.approx([math.log(0.8), math.log(0.2)])


def test_cartography_logs_become_epoch_probabilities(files):
    log, warnings = read(files, write_cartography(files))
    assert_expected(log)
    assert not warnings


def test_classes_numbered_in_another_order_are_matched_by_the_votes(files):
    log, warnings = read(files, write_cartography(files, order=("yes", "no")))
    assert_expected(log)
    assert warnings == ['The log numbers its classes as "yes", "no", judging by the votes.']


@pytest.mark.parametrize(
    "table",
    [
        "id,epoch,p_yes,p_no\n1,1,.2,.8\n1,2,.6,.4\n2,1,.3,.7\n2,2,.1,.9\n",
        "id,epoch,label,probability\n1,0,yes,.2\n1,1,yes,.6\n2,0,No,.7\n2,1,No,.9\n",
        "id,epoch,label,probs\n1,1,yes,[.8 .2]\n1,2,yes,[.4 .6]\n2,1,no,[.7 .3]\n2,2,no,[.9 .1]\n",
    ],
)
def test_any_table_of_probabilities_is_read(files, table):
    assert_expected(read(files, files.write("log.csv", table))[0])


def test_a_log_of_votes_keeps_its_annotators_and_tells_what_it_lacks(files):
    log, warnings = read(
        files, files.write("log.csv", "id,annotator,epoch,no,yes\n2,bob,1,.7,.3\n9,bob,1,.5,.5\n")
    )
    assert log.select("item_id", "annotator_id", "label").rows() == [("2", "bob", "no")]
    assert [warning[:8] for warning in warnings] == ["1 rows o", "3 of the"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,1,.2,.8\n1,2,.6,.4\n2,1,.3,.7\n", "line 4: this item is not in all 2 epochs"),
        ("1,1,.2,.8\n1,1,.6,.4\n", "line 2: this item is logged more than once"),
        ("1,1,.2,.8\n1,2,.2,.8\n1,4,.2,.8\n", "lacks epoch 3"),
        ("1,1,2,8\n", "line 2: the probabilities"),
        ("1,1,nan,.8\n", "line 2: an output is missing"),
        ("1,first,.2,.8\n", "line 2: the epoch is not a number"),
        ("x,1,.2,.8\n", "none of its item_id values"),
    ],
)
def test_a_broken_log_gets_a_message(files, rows, message):
    with pytest.raises(AnnomapError, match=message):
        read(files, files.write("log.csv", "id,epoch,p_yes,p_no\n" + rows))


def test_an_imported_log_gets_a_data_map(annomap, files):
    annomap("add", files.folder / files.write("votes.csv", VOTES), "--name", "mine")
    assert "2 epochs on 2 items" in annomap(
        "add", files.folder / write_cartography(files), "--name", "old", "--dynamics-of", "mine"
    )
    annomap("run", "--model", "old", "--asset", "data_maps")
    rows = annomap.rows("select confidence from data_maps order by item_id")
    assert [row["confidence"] for row in rows] == pytest.approx([0.4, 0.8])
