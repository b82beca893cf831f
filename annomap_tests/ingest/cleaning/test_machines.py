"""Items that only machines labelled, and machines' confidence."""

import pytest

from annomap_tests.ingest.support import CLEAN, CLEAN_VOTES

WIDE = "id,ann,bob,gpt,{}\n1,yes,no,yes,{}\n2,no,no,yes,\n0,,,no,0.5\n9,,,,\n"
PEOPLE = {"label": ["ann", "bob"]}
LABELS = [("0", "gpt", "no", 0.5), ("1", "gpt", "yes", 0.9), ("2", "gpt", "yes", None)]
LONG = (
    "item,annotator,label,confidence\n1,ann,yes,sure\n1,bob,no,\n2,ann,no,\n2,bob,no,\n"
    "1,gpt,no,0.1\n1,gpt,yes,0.9\n2,gpt,yes,\n0,gpt,no,0.5\n"
)


def test_items_with_only_a_machines_label_are_kept_apart_in_every_layout(files):
    side = files.write("gpt.csv", "item_id,answer,Confidence\n1.0,yes,90%\n2.0,yes,NA\n0.0,no,50 %\n")
    for found in (
        files.read(LONG, machine="gpt"),
        files.read(WIDE.format("GPT confidence", '"0,9"'), **PEOPLE, machine="gpt"),
        files.read(WIDE.format("p", ".9"), label=["ann", "bob", "gpt"], machine="gpt", confidence="p"),
        files.read(CLEAN, machine=side),
    ):
        assert found.votes == CLEAN_VOTES
        assert found.rows("machine_labels") == LABELS
        assert [[row[0] for row in found.rows(table)] for table in ("items", "unvoted_items")] == [
            ["1", "2"],
            ["0"],
        ]


def test_a_bad_confidence_is_refused_if_asked_for_and_else_noted(files):
    content = WIDE.format("confidence", "dunno")
    assert 'line 2: the confidence "dunno" is not a number' in files.refusal(
        content, **PEOPLE, machine="gpt", confidence="confidence"
    )
    found = files.read(content, **PEOPLE, machine="gpt")
    assert {row[3] for row in found.rows("machine_labels")} == {None}
    assert "unread_confidence" in [row[0] for row in found.rows("ingest_notes")]


def with_confidences(cells):
    return "id,ann,gpt,confidence\n" + "".join(
        f"{at},{'ab'[at % 2]},a,{cell}\n" for at, cell in enumerate(cells.split())
    )


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("0.9 85 60% 1 0", [0.9, None, 0.6, 1, 0]),
        ("95 80 1 90% 10", [95, 80, 1, 90, 10]),
        ("100% 85 70", [100, 85, 70]),
        ("95 80 1 0.9 60", [95, 80, 1, None, 60]),
        ("0.9 0.8 0.7 0.6 85 5", [None] * 6),
        ("-0.1 -2.3 0", [-0.1, -2.3, 0]),
        ("85 60 1 0", [85, 60, 1, 0]),
        ("0.5 2.5 14 -3", [0.5, 2.5, 14, -3]),
        ("0.9 0.8 high 0.99 0.7", [0.9, 0.8, None, 0.99, 0.7]),
        ("low high 0.99 high Medium", [2, 4, None, 4, 3]),
        ("90% 80% 7 60% 0.5", [0.9, 0.8, None, 0.6, 0.5]),
        ("0.9 high 0.8 low", [None] * 4),
    ],
)
def test_confidences_are_kept_on_one_scale(files, cells, expected):
    found = files.read(with_confidences(cells), label="ann", machine="gpt")
    assert [row[3] for row in found.rows("machine_labels")] == expected
    assert ("unread_confidence" in [row[0] for row in found.rows("ingest_notes")]) == (None in expected)


def test_a_word_among_numbers_is_refused_in_a_column_that_was_asked_for(files):
    said = files.refusal(
        with_confidences("0.9 high 0.8"), label="ann", machine="gpt", confidence="confidence"
    )
    assert 'line 3: the confidence "high" cannot be ranked beside "0.9"' in said


@pytest.mark.parametrize(("given", "expected"), [(["", "p"], [None, 4]), ([], [None, None])])
def test_machine_columns_do_not_share_a_confidence(files, given, expected):
    content, options = (
        "id,ann,a,b,p,confidence\n1,yes,no,yes,High,1\n2,no,,,,\n",
        {"label": "ann", "machine": ["a", "b"]},
    )
    assert [
        row[3] for row in files.read(content, **options, confidence=given).rows("machine_labels")
    ] == expected
    assert "for each --machine" in files.refusal(content, **options, confidence="p")


def test_an_item_that_the_machine_refused_stays_in_the_corpus(files):
    wide = WIDE.format("p", "") + "5,,,I cannot say,\n"
    for found in (
        files.read(LONG + "5,gpt,I cannot say,\n", machine="gpt"),
        files.read(wide, **PEOPLE, machine="gpt"),
    ):
        assert found.tables["unvoted_items"].filter("is_machine_answered")["item_id"].to_list() == ["0", "5"]
        assert [row[2] for row in found.rows("machine_labels")] == ["no", "yes", "yes", None]


def test_a_blank_in_a_machines_own_row_is_a_non_answer_unless_it_tried_again(files):
    side = files.write("gpt.csv", "item_id,answer\n0,no\n1,\n2,\n2,yes\n3,NA\n")
    long = "item,annotator,label\n1,ann,yes\n2,ann,no\n0,gpt,no\n1,gpt,\n2,gpt,\n2,gpt,yes\n3,gpt,NA\n"
    for found in (files.read(CLEAN, machine=side), files.read(long, machine="gpt")):
        assert [row[2] for row in found.rows("machine_labels")] == ["no", None, "yes", None]
        assert found.notes["machine_no_answer"] == 2
