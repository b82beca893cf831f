"""Which columns are chosen, and how several files make one dataset."""

import pytest

from annomap_tests.ingest.support import CLEAN, CLEAN_VOTES, HEADER, long


def test_a_wide_sheet_has_no_class_for_blanks_and_warns_of_an_empty_column(files):
    found = files.read("id,ann,bob,cy\n1,a,a,\n2,b,b,\n3,a,b, \n", label=["ann", "bob", "cy"])
    assert (len(found.votes), found.classes) == (6, ["a", "b"])
    assert found.details["empty_column"].endswith('"cy"')
    assert found.alpha() == pytest.approx(4 / 9)


def test_numbered_columns_are_annotators_or_slots(files):
    assert files.read("id,coder_1,coder_2,label\n1,yes,no,yes\n").votes == [
        ("1", "coder_1", "yes"),
        ("1", "coder_2", "no"),
    ]
    slots = "id,worker2,label1,worker1,label2\n1,bob,yes,ann,no\n2,ann,no,bob,no\n3,,,,\n"
    assert files.read(slots).votes == CLEAN_VOTES


def test_columns_that_may_be_people_or_questions_are_asked_about(files):
    message = files.refusal("id,text,ann,bob\n1,Good,yes,no\n2,Bad,no,no\n")
    assert '"id", "text", "ann", "bob"' in message
    assert files.suggested("votes.csv") == "--label ann --label bob"


@pytest.mark.parametrize(
    ("content", "option"),
    [
        ("id,rater,toxic,insult\n1,ann,0,1\n", "--label"),
        ("id,rater,coder,label\n1,ann,x,1\n2,bob,x,1\n", "--annotator"),
        ("id,text,label\n1,Good,1\n", "--annotator"),
        ("rater,label\nann,1\n", "--item"),
        ("doc_id,sentence_id,rater,label\n1,1,a,x\n1,1,b,x\n1,2,a,x\n", "--item"),
    ],
)
def test_an_unclear_column_is_never_guessed(files, content, option):
    assert option in files.refusal(content)


def test_a_named_column_that_is_not_there_lists_those_that_are(files):
    assert 'no column "tweet". Its columns are "item_id", "text"' in files.refusal(CLEAN, text="tweet")


def test_the_text_is_the_id_where_the_id_column_only_numbers_the_rows(files):
    found = files.read("id,text,rater,label\n1,Good,ann,a\n2,Good,bob,b\n3,Bad,ann,b\n4,Bad,bob,b\n")
    assert found.texts == {"Bad": "Bad", "Good": "Good"}


def test_an_annotators_remark_is_not_the_text(files):
    found = files.read("id,rater,label,remark\n1,ann,a,I was not sure\n1,bob,b,this one is easy\n")
    assert found.texts == {"1": None}


def test_a_pair_is_joined_and_its_second_part_marked(files):
    found = files.read("hypothesis,premise,rater,label\nIt is wet.,It rains.,ann,yes\n")
    assert found.rows("items")[0][1:3] == ("It rains.\n\nIt is wet.", 11)


def test_one_id_with_two_texts_names_both_lines(files):
    message = files.refusal(CLEAN + "1,Something else,cy,no\n")
    assert 'Item "1" has two different texts' in message
    assert "line 2" in message
    assert "line 6" in message


def test_a_text_may_be_given_only_once_and_spaced_differently(files):
    assert files.read(HEADER + "1,,ann,a\n1,so  good,bob,a\n1,so\u00a0good,cy,a\n1, ,di,a\n").texts == {
        "1": "so  good"
    }


@pytest.mark.parametrize("pattern", ["parts", "parts/*.*", "**/p*[0-9].*"])
def test_a_folder_or_glob_is_one_dataset(files, pattern):
    files.write("parts/p1.csv", long("1,ann,yes", "1,bob,no"))
    files.write("parts/p2.json", [{"Item ID": 2, "Label": "no", "annotator": who} for who in ("ann", "bob")])
    files.write("parts/~$p1.xlsx", "a lock file")
    assert files.read(files=pattern).votes == CLEAN_VOTES


@pytest.mark.parametrize("name", ["{}.csv", "{}/labels.csv"])
def test_each_annotator_may_have_a_file(files, name):
    paths = [
        files.write(name.format(who), f"id,label\n1,{label}\n2,no\n")
        for who, label in [("ann", "yes"), ("bob", "no")]
    ]
    assert files.read(files=paths).votes == CLEAN_VOTES


def test_a_file_without_the_label_column_is_not_read_as_blanks(files):
    paths = [
        files.write("a.csv", CLEAN),
        files.write("b.csv", "item_id,text,annotator,verdict\n1,Good,cy,no\n"),
    ]
    assert 'b.csv has no column "label"' in files.refusal(files=paths)


@pytest.mark.parametrize(
    "settings",
    [
        {"files": "data"},
        {"files": "data", "item_files": "data/texts.csv", "annotator_files": "data/people.csv"},
    ],
)
def test_texts_and_demographics_are_joined_by_id(files, settings):
    files.write("data/votes.csv", long(*map(",".join, CLEAN_VOTES)))
    files.write("data/texts.csv", "id,text,topic\n1,Good,food\n9,Unused,food\n")
    files.write("data/people.csv", "annotator,age,email\nann,30.0,ann@example.org\nbob,,\ncy,50,\n")
    found = files.read(**settings)
    assert [row[:4] for row in found.rows("items")] == [("1", "Good", None, "food"), ("2", None, None, None)]
    assert found.rows("annotator_attributes") == [("ann", "age", "30", False)]
    assert found.notes == {"missing_text": 1, "unlabelled_text": 1}


def test_a_side_file_that_matches_nothing_is_refused(files):
    texts = files.write("texts.csv", "item_id,text\n01,Good\n")
    assert 'none of its item ids, such as "01"' in files.refusal(long("1,ann,a"), item_files=texts)


def test_copies_of_a_text_are_held_out_together_in_about_the_share_asked_for(files):
    rows = "".join(f"{number},text {number // 2},ann,a\n" for number in range(4000))
    items = files.read(HEADER + rows, held_out=0.3).tables["items"]
    assert items["is_held_out"].mean() == pytest.approx(0.3, abs=0.03)
    assert items.select("text", "is_held_out").n_unique() == 2000
    fewer = files.read(HEADER + "x,text 5,ann,a\ny,text 6,ann,a\nz,text 7,ann,a\n", held_out=0.3).tables[
        "items"
    ]
    assert set(fewer.select("text", "is_held_out").rows()) <= set(items.select("text", "is_held_out").rows())
