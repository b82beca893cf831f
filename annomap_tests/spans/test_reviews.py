"""The ways in which a reviewer can write a text's spans in a sheet."""

import json

import pytest

from annomap_tests.ingest.support import delimited
from annomap_tests.spans.support import span, votes

TWICE = 'Al met "Al" in New\nYork'


def reviewed(files, answer):
    files.write("r.csv", delimited([("item_id", "reviewed_label", "label"), (1, answer, 'P "Al" @8')]))
    content = votes(TWICE, ann=[span(TWICE, "Al", "P"), span(TWICE, "York", "big city")], bob=[])
    label = files.read(content, "v.jsonl", spans=True, reviews="r.csv").rows("reviews")[0][2]
    return [tuple(each.values()) for each in json.loads(label)]


@pytest.mark.parametrize(
    ("answer", "spans"),
    [
        ("OK", [(8, 10, "P")]),
        ("None", []),
        ("[]", []),
        ('[{"start": 0, "end": 3, "label": "p"}]', [(0, 2, "P")]),
        ('P "Al" @0 | big city "New York" @19', [(0, 2, "P"), (15, 23, "big city")]),
        ('P """Al""" @8\nBig City: “York”', [(7, 11, "P"), (19, 23, "big city")]),
    ],
)
def test_a_reviewer_accepts_rejects_relabels_and_moves(files, answer, spans):
    assert reviewed(files, answer) == spans


@pytest.mark.parametrize(
    "answer", ['P "Al"', 'Q "York"', 'P "Rome"', "York", '[{"start": 0, "end": 99, "label": "P"}]']
)
def test_an_unclear_review_is_refused_at_its_line(files, answer):
    with pytest.raises(Exception, match=r"^r\.csv, line 2: "):
        reviewed(files, answer)
