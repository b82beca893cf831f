"""Numbers that stand for no answer."""

import pytest

from annomap_tests.ingest.support import long

SLIDER = "3 8 15 22 40 47 51 66 70 85 93 100"
INTERVAL = {"interval": True}


def votes(labels):
    return long(*(f"{at},{who},{label}" for at, label in enumerate(labels.split() * 2) for who in "ab"))


@pytest.mark.parametrize(
    ("answers", "codes", "settings"),
    [
        *(
            (SLIDER, codes, INTERVAL)
            for codes in ("-99", "-99.0", "-999", "-1", "-9 -8", "999", "9998 9999", "-77 -88")
        ),
        *(("1 2 3 4 5", codes, {}) for codes in ("-99", "-9", "-1", "-100", "-1 -2", "-7 -8 -9")),
        *(("1 2 3 4 5", "98 99", each) for each in (INTERVAL, {"cut": 3}, {"order": list("12345")})),
        ("0 1 2", "-100", {}),
        ("0 1", "-9", {}),
        ("-3 -2 -1 0 1 2 3", "-99", INTERVAL),
        ("-50 -20 0 10 35 50", "-999", INTERVAL),
        ("0.1 0.25 0.5 0.9", "-99", INTERVAL),
        ("agree disagree", "-99", {}),
        ("agree disagree", "-1", {"order": ["disagree", "agree"]}),
    ],
)
def test_a_code_far_from_the_answers_is_no_vote(files, answers, codes, settings):
    found = files.read(votes(f"{answers} {codes}"), **settings)
    assert len(found.votes) == 4 * len(answers.split())
    assert found.notes["missing_code"] == 4 * len(codes.split())


@pytest.mark.parametrize(
    ("answers", "settings"),
    [
        *(
            (each, {})
            for each in ("-1 1", "-1 0 1", "-2 -1 0 1 2", "-3 -1 1 3", "1 2 3 4 5 6 7 8 9", "1 5 9")
        ),
        *(
            (each, INTERVAL)
            for each in ("-100 -99 -80 0 50 100", "-100 -20 0 40", "10 40 77 88 99", "-9 -4 0 3 10")
        ),
        ("1 2 3 -99", {"label_map": {"-99": "-99"}}),
        ("1 2 99", {"order": ["1", "2", "99"]}),
    ],
)
def test_an_answer_that_is_written_as_a_code_stays(files, answers, settings):
    found = files.read(votes(answers), **settings)
    assert len(found.votes) == 4 * len(answers.split())
    assert not found.notes.keys() & {"missing_code", "doubtful_code"}


@pytest.mark.parametrize(
    ("answers", "code", "options"),
    [
        ("0 1 2", "-1", []),
        ("1 2 3 4 5", "9", []),
        ("1 2 3 4", "99", []),
        ("1 2 3 4 5 6 7", "9", ["--order", "1..7"]),
        (SLIDER, "-100", ["--interval"]),
        ("-50 -20 0 10 35 50", "-99", ["--interval"]),
    ],
)
def test_a_number_that_may_be_either_is_asked_about(files, answers, code, options):
    assert f"--map {code}=" in files.suggested(files.write("v.csv", votes(f"{answers} {code}")), *options)
    assert len(files.added().votes) == 4 * len(answers.split())


def test_a_code_is_no_gold_label_and_no_machines_rating(files):
    side = files.write("side.csv", "item_id,label\n0,-99\n1,10\n")
    found = files.read(votes(SLIDER), interval=True, gold=side, machine=side)
    others = found.tables["ratings"].filter(found.tables["ratings"]["role"] != "vote")
    assert others["item_id", "value"].drop_nulls().rows() == [("1", 10), ("1", 10)]


def test_a_grid_of_sliders_keeps_the_items_whose_answers_no_other_shares(files):
    header = "RecordedDate,ResponseId,Q1_1,Q1_2,Q1_3,Q2\nRecorded Date,Response ID,"
    header += "How glad? – A fine day,How glad? - A good meal,How glad? - A lost key,How old are you?\n"
    rows = "".join(f"2026-01-0{at},R{at},{80 + at},{81 + at},{at},{30 + at}\n" for at in range(1, 6))
    assert set(files.read(header + rows, interval=True).texts) == {"Q1_1", "Q1_2", "Q1_3"}


def test_minus_one_beside_two_classes_is_asked_about_only_if_nobody_agrees_on_it(files):
    skips = (f"{at},{who},{-1 if at % 7 == who else at % 2}" for at in range(28) for who in range(3))
    assert files.suggested(files.write("v.csv", long(*skips))) == "--map -1="
    assert files.added().classes == ["0", "1"]
    (files.folder / "annomap.toml").unlink()
    shared = (f"{at},{who},{(at + (at % 7 == who)) % 3 - 1}" for at in range(28) for who in range(3))
    files.add(files.write("v.csv", long(*shared)))
    assert files.added().classes == ["-1", "0", "1"]
