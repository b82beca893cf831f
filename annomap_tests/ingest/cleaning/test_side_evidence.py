"""What is kept beside the votes to judge annotators by: times, and answers to control tasks."""

from datetime import datetime

import pytest

NOON = datetime(2024, 3, 14, 12)


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-03-14 12:00:00",
        "2024-03-14T12:00:00.000Z",
        "2024-03-14T13:00:00+01:00",
        "2024-03-14 12:00",
        "14.03.2024 12:00",
        "3/14/2024 12:00 PM",
        "Thu Mar 14 05:00:00 PDT 2024",
        "1710417600",
        "1710417600000",
        "45365.5",
    ],
)
def test_a_time_is_the_same_however_it_is_spelt(files, stamp):
    found = files.read(
        f"item,annotator,label,time\n1,ann,yes,{stamp}\n1,bob,no,\n2,bob,no,soon\n", time="time"
    )
    assert found.rows("vote_times") == [("1", "ann", NOON)]


def test_dates_that_could_be_either_way_round_are_not_used_and_that_is_said(files):
    found = files.read("item,annotator,label,time\n1,ann,yes,03/04/2024\n1,bob,no,04/03/2024\n", time="time")
    assert (found.rows("vote_times"), found.notes["ambiguous_dates"]) == ([], 2)


def test_control_tasks_are_no_votes_and_keep_their_right_answers(files):
    found = files.read(
        "INPUT:text\tOUTPUT:tone\tGOLDEN:tone\tASSIGNMENT:task_id\tASSIGNMENT:worker_id\n"
        "good\tkind\t\t1\tann\nbad\trude\t\t2\tann\nfine\tRude\tkind\t3\tann\nfine\tkind\tkind\t3\tbob\n",
        name="votes.tsv",
    )
    assert len(found.votes) == 2
    assert found.rows("control_votes") == [("3", "ann", "rude", "kind"), ("3", "bob", "kind", "kind")]


def test_every_control_answer_of_a_real_toloka_export_is_kept(files, corpora):
    found = files.read(files=str(corpora / "exports" / "toloka"))
    assert found.tables["control_votes"].height == 1095
    assert found.tables["control_votes"]["item_id"].n_unique() == 30
