"""Rounds, excluded annotators and texts that nobody has labelled."""

import pytest

from annomap_tests.ingest.support import CLEAN, long


def rounds(found):
    return sorted({(position, name) for *_, name, position in found.rows("vote_rounds")})


def test_a_column_names_the_rounds_in_the_order_of_their_numbers(files):
    rows = "".join(
        f"{item},ann,yes,{name}\n" for item, name in enumerate(["Batch 10", "batch 2", "Batch 2 ", ""])
    )
    assert rounds(files.read(f"item,annotator,label,wave\n{rows}", round="wave")) == [
        (0, "Batch 2"),
        (1, "Batch 10"),
    ]


def test_rounds_named_by_dates_are_in_the_order_of_time(files):
    found = files.read("item,annotator,label,wave\n1,ann,yes,02.04.2024\n2,ann,no,26.03.2024\n", round="wave")
    assert rounds(found) == [(0, "26.03.2024"), (1, "02.04.2024")]


@pytest.mark.parametrize("names", [["pilot", "main", "final"], ["pilot", "batch 1", "batch 2"]])
def test_rounds_named_by_words_are_in_the_order_of_the_table(files, names):
    rows = "".join(
        f"{item},{who},yes,{name}\n" for item, name in zip("zyx", names, strict=True) for who in "ab"
    )
    output = files.add(files.write("v.csv", f"item,annotator,label,wave\n{rows}"), "--round", "wave")
    assert rounds(files.added()) == list(enumerate(names))
    assert "not used" not in output


@pytest.mark.parametrize(
    "names",
    [
        ["jan", "feb", "mar"],
        ["votes_January", "votes_April"],
        ["v 26.03.2024", "v 02.04.2024"],
        ["v_1.9", "v_1.10"],
    ],
)
def test_files_named_by_dates_or_versions_are_in_that_order(files, names):
    paths = [files.write(f"{name}.csv", long(f"{name},ann,yes", f"{name},bob,no")) for name in sorted(names)]
    assert rounds(files.read(files=paths)) == list(enumerate(names))


def test_the_column_of_rounds_is_no_annotator_of_a_matrix(files):
    found = files.read("item,ann,bob,wave\n1,1,2,1\n2,2,2,1\n3,1,1,2\n4,2,1,2\n", round="wave", rows="items")
    assert {who for _, who, _ in found.votes} == {"ann", "bob"}
    assert rounds(found) == [(0, "1"), (1, "2")]


def test_a_follow_up_question_awaits_no_vote_on_texts_for_which_it_was_not_asked(files):
    texts = files.write("texts.csv", "item,text\n1,Rude\n2,Kind\n")
    rows = "item,annotator,rude,how\n1,ann,yes,very\n1,bob,yes,a bit\n2,ann,no,\n2,bob,no,\n"
    assert files.read(rows, label="how", asked_if="rude=yes", item_files=texts).rows("unvoted_items") == []


def test_times_give_weeks(files):
    found = files.read(
        "item,annotator,label,time\n1,ann,yes,2024-03-05\n2,ann,no,2024-03-10\n3,ann,no,2024-03-11\n"
    )
    assert rounds(found) == [(0, "week of 2024-03-04"), (1, "week of 2024-03-11")]


def test_files_are_rounds_unless_they_are_a_corpus_split(files):
    def read(*names):
        return rounds(
            files.read(files=[files.write(name, long(f"{name},ann,yes", f"{name},bob,no")) for name in names])
        )

    assert read("week10.csv", "week9.csv") == [(0, "week9"), (1, "week10")]
    assert read("all_train.csv", "all_test.csv") == []


def test_an_excluded_annotators_votes_are_kept_apart_until_they_are_included_again(files):
    files.add(files.write("votes.csv", CLEAN + "2,Café,cy,yes\n"))
    assert "nobody" in files.add("--exclude", "cy", "--exclude", "nobody")
    files.add("votes.csv")
    assert (len(files.added().votes), files.added().rows("excluded_votes")) == (4, [("2", "cy", "yes")])
    assert '"ann" is not excluded' in files.add("--include", "ann", fails=True)
    files.add("--include", "cy", "--include", "nobody")
    assert len(files.added().votes) == 5


def test_texts_with_no_vote_are_kept_from_blank_rows_and_from_a_file_of_items(files):
    assert files.read(CLEAN + "3,New,,\n").rows("unvoted_items") == [("3", "New", None, False)]
    texts = files.write("texts.csv", "item_id,text\n1,Old\n2,New\n")
    assert files.read(long("1,ann,yes", "1,bob,no"), item_files=texts).rows("unvoted_items") == [
        ("2", "New", None, False)
    ]
