"""Sets of tags in one cell, and tick boxes of forms that were not filled in."""

import pytest

from annomap_tests.ingest.support import delimited


def sets_read(files, cells, *options):
    rows = [(f"{at:02}", who, cell) for at, cell in enumerate(cells) for who in "ab"]
    files.add(
        files.write("v.csv", delimited([("id", "coder", "labels"), *rows])), "--tags", "--yes", *options
    )
    tags = files.study()
    return [
        {tag for tag, found in tags.items() if (f"{at:02}", "a", "present") in found.votes}
        for at in range(len(cells))
    ]


@pytest.mark.parametrize("separator", [", ", ",", ";", "; ", "|", "\n"])
@pytest.mark.parametrize(
    "tags",
    [
        ("Price", "Delivery (late, lost)", "Staff, in shop or by phone"),
        ("Race, Colour, Descent", "Age", "Religion"),
        ("race, ethnicity, or origin", "age", "c#"),
        ("Yes, often", "Yes, rarely", "Other"),
        ("spam", "rude", "off topic"),
    ],
    ids=lambda tags: tags[0],
)
def test_tags_keep_their_commas_however_they_are_joined(files, tags, separator):
    sets = [[tags[at] for at in each] for each in ([0], [1], [2], [0, 1], [1, 2], [0, 2], [0, 1, 2])]
    assert sets_read(files, [separator.join(each) for each in sets]) == list(map(set, sets))


@pytest.mark.parametrize(
    "cells",
    [
        ["{'a, b', 'c'}", "{'c'}", "set()"],
        ["frozenset({'a, b', 'c'})", "frozenset({'c'})", "frozenset()"],
        ["('a, b', 'c')", "('c',)", "()"],
        ["{np.str_('a, b'), np.str_('c')}", "{np.str_('c')}", "{}"],
        ["array(['a, b', 'c'], dtype=object)", "array(['c'], dtype='<U1')", "array([], dtype=object)"],
        ['c("a, b", "c")', "c", "character(0)"],
        ['{"a, b",c}', "{c}", "{}"],
        ['"a, b", "c"', '"c"', ""],
        ['"a, b", c', "c", ""],
        ["a, b;c;", "c;", ""],
    ],
    ids=lambda cells: cells[0],
)
def test_sets_as_programs_print_them(files, cells):
    assert sets_read(files, cells) == [{"a, b", "c"}, {"c"}, set()]


def test_rare_tags_and_careless_capitals_are_not_glued(files):
    cells = ["Price", "Price, quality", "Quality", "Taste, Smell", "Price, noise"]
    assert [len(each) for each in sets_read(files, cells)] == [1, 2, 1, 2, 2]


def test_a_tag_that_is_listed_stays_whole_whatever_the_other_votes_are(files):
    found = files.read('id,coder,label\n1,a,"Sex, Gender, Age"\n1,b,Age\n', present="Sex, Gender")
    assert found.labels == ["present", "absent"]


TICKS = [(1, "a", 1, 1, "done"), (1, "b", 0, 0, "done"), (2, "a", 0, 0, "not"), (2, "b", 0, 1, "not")]
TICKS += [(3, "a", 1, 0, "done"), (3, "b", 1, 1, "done")]
RUDE = [
    ("1", "a", "present"),
    ("1", "b", "absent"),
    ("2", "b", "absent"),
    ("3", "a", "present"),
    ("3", "b", "present"),
]


@pytest.mark.parametrize(
    ("boxes", "values", "status", "statuses"),
    [
        (("topic___rude", "topic___spam"), "01", "coding_complete", "02"),
        (
            ("Topic (choice=rude)", "Topic (choice=spam)"),
            ("Unchecked", "Checked"),
            "Complete?",
            ("Incomplete", "Complete"),
        ),
        (("rude", "spam"), ("", "x"), "Finished", ("False", "True")),
        (("rude", "spam"), ("FALSE", "TRUE"), "status", ("Not started", "Done")),
    ],
)
@pytest.mark.parametrize("is_named", [True, False])
def test_a_form_that_was_never_filled_in_is_no_vote(files, boxes, values, status, statuses, is_named):
    rows = [(item, who, values[a], values[b], statuses[state == "done"]) for item, who, a, b, state in TICKS]
    path = files.write("v.csv", delimited([("record_id", "coder", *boxes, status), *rows]))
    files.add_as_told(path, *(["--tag", boxes[0], "--tag", boxes[1]] if is_named else []))
    tags = files.study()
    assert (set(tags), tags[boxes[0]].votes) == (set(boxes), RUDE)


def test_each_form_goes_by_its_own_status_also_as_a_question(files):
    rows = [(item, who, 2, a, b, 2 * (state == "done"), 0) for item, who, a, b, state in TICKS]
    header = ("record_id", "coder", "intake_complete", "t___1", "t___2", "coding_complete", "exit_complete")
    files.add(files.write("v.csv", delimited([header, *rows])), "--all-questions")
    assert {name: len(found.votes) for name, found in files.study().items()} == {"t___1": 5, "t___2": 5}


def test_a_status_that_nobody_keeps_tells_nothing_but_blanks_among_zeros_do(files):
    rows = [*((item, who, a, b, 0) for item, who, a, b, _ in TICKS), (3, "c", "", "", 0)]
    files.add(
        files.write("v.csv", delimited([("id", "coder", "x", "y", "form_complete"), *rows])),
        "--tag",
        "x",
        "--tag",
        "y",
    )
    assert len(files.study()["x"].votes) == 6


def test_an_empty_list_on_an_unfinished_form_is_no_vote(files):
    content = "id,coder,label,completed\n1,a,rude,yes\n1,b,,yes\n1,c,,no\n"
    assert files.read(content, present="rude").labels == ["present", "absent"]
