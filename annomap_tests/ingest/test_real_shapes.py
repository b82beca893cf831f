"""Small exports in the shapes that tools and teams write, against counts that were made without this code."""

import csv
import os
import shlex
from pathlib import Path

import pytest

EXPECTED = Path(os.environ.get("ANNOMAP_CORPORA", ""), "shapes", "expected.tsv")
CASES = (
    list(csv.DictReader(EXPECTED.read_text("utf-8").splitlines(), delimiter="\t"))
    if EXPECTED.is_file()
    else []
)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_each_shape_gives_its_known_counts_and_alpha(files, corpora, case):
    files.add(*(corpora / "shapes" / path for path in case["paths"].split()), *shlex.split(case["options"]))
    found = files.added()
    counts = [len(found.texts), len({who for _, who, _ in found.votes}), len(found.votes)]
    assert counts == [int(case[key]) for key in ("items", "annotators", "votes")]
    if case["alpha_nominal"]:
        assert found.alpha() == pytest.approx(float(case["alpha_nominal"]), abs=5e-5)
    has_no_texts = case["case"].startswith(("potato", "langfuse", "raters", "llm-full"))
    assert all(found.texts.values()) != has_no_texts


@pytest.mark.parametrize("case", [case for case in CASES if case["options"]], ids=lambda case: case["case"])
def test_with_its_options_left_out_a_shape_is_read_right_or_its_command_is_suggested(files, corpora, case):
    paths = [corpora / "shapes" / path for path in case["paths"].split()]
    files.add_as_told(*paths)
    unaided = files.study().values()
    files.add(*paths, *shlex.split(case["options"]))
    found = files.added()
    assert (found.votes, found.rows("machine_labels")) in [
        (e.votes, e.rows("machine_labels")) for e in unaided
    ]


@pytest.mark.parametrize(
    ("path", "options", "label", "votes"),
    [
        ("label-studio-min-multi-choice", ["--present", "price"], "present", 8),
        ("label-studio-pairwise", [], "left", 9),
    ],
)
def test_shapes_without_an_alpha_have_their_known_labels(files, corpora, path, options, label, votes):
    files.add(corpora / "shapes" / path, *options)
    assert files.added().labels.count(label) == votes


def test_a_real_rubric_is_not_collapsed_to_its_last_criterion(files, corpora):
    options = (corpora / "judges" / "summeval.csv", "--item", "item")
    assert 'The column "question" tells them apart' in files.add(*options, fails=True)
    assert files.suggested(*options).startswith(
        "--item item --question-column question --machine gemini_flash"
    )
    files.add(*options, "--where", "question=coherence")
    assert len(files.added().texts) == 1600
