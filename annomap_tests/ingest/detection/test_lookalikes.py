"""Columns and values that look like votes, annotators or distinct ids, and are not."""

import pytest

from annomap_tests.ingest.support import CLEAN_VOTES, HEADER, long


@pytest.mark.parametrize("extra", ["rater_final", "raterMean", "rater1_conf", "rater_notes"])
def test_a_column_derived_from_a_wide_sheets_votes_is_no_annotator(files, extra):
    found = files.read(f"id,rater1,rater2,{extra}\n1,1,2,2\n")
    assert found.votes == [("1", "rater1", "1"), ("1", "rater2", "2")]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("id,anna,anne,bob\n1,a,b,a\n", "--label anna --label anne --label bob"),
        ("id,label_1,label_2,label_gpt\n1,a,b,a\n", "--label label_1 --label label_2"),
        ("id,rater1_x,rater1_y,rater2_x,rater2_y\n1,0,1,1,1\n", "--label rater1_x --label rater2_x"),
        (
            "id,rater1,tox1,rater2,tox2\n1,ann,0,bob,1\n2,bob,1,cy,1\n",
            "--annotator rater1 --annotator rater2 --label tox1 --label tox2",
        ),
    ],
)
def test_columns_that_only_begin_alike_are_asked_about(files, content, options):
    assert files.suggested(files.write("v.csv", content)) == options


def test_wide_votes_may_have_numbered_remarks_beside_them(files):
    assert files.read("id,rater1,why1,rater2,why2\n1,a,So,a,\n2,a,,b,Hm\n").labels == ["a", "a", "a", "b"]


def two_files(files, header, first, second):
    return [files.write("ann.csv", f"{header}\n{first}\n"), files.write("bob.csv", f"{header}\n{second}\n")]


def test_the_author_of_a_post_is_not_its_annotator(files):
    paths = two_files(files, "id,user,label", "1,u1,yes\n2,u2,no", "1,u1,no\n2,u2,no")
    assert files.read(files=paths).votes == CLEAN_VOTES
    paths = two_files(files, "id,user,label", "1,u1,yes", "1,u2,no")
    assert files.read(files=paths).votes == [("1", "u1", "yes"), ("1", "u2", "no")]


def test_the_questions_in_each_annotators_file_are_not_annotators(files):
    paths = two_files(files, "id,label_rude,label_spam", "1,yes,no", "1,no,no")
    assert files.suggested(*paths) == "--label label_rude"
    assert files.read(files=paths, label="label_rude").votes == CLEAN_VOTES[:2]


def test_batches_of_a_wide_sheet_are_not_annotators(files):
    paths = two_files(files, "id,cy,di,label", "1,yes,no,yes", "2,no,no,no")
    assert files.suggested(*paths) == "--label cy --label di"


def test_add_names_the_annotators_that_it_took_from_files(annomap, files):
    paths = two_files(files, "id,label", "1,yes", "1,no")
    assert 'annotators  "ann", "bob"' in annomap(
        "add", *(str(files.folder / p) for p in paths), "--name", "x"
    )


def test_ids_that_pandas_made_floats_are_whole(files):
    found = files.read(
        long("1,7,yes", "1.0,8.0,no"),
        item_files=files.write("texts.csv", "id,text\n1.0,Good\n"),
        annotator_files=files.write("people.csv", "annotator,age\n7.0,30\n"),
    )
    assert (found.votes, found.texts) == ([("1", "7", "yes"), ("1", "8", "no")], {"1": "Good"})
    assert found.rows("annotator_attributes") == [("7", "age", "30", False)]


def test_a_point_in_an_id_is_kept_beside_other_decimals(files):
    found = files.read(long("1.0,a,x", "1.1,a,x"), item_files=files.write("t.csv", "id,text\n1.0,Good\n"))
    assert found.texts == {"1.0": "Good", "1.1": None}


def test_ids_that_a_spreadsheet_rounded_are_pointed_out(files):
    assert files.read(long("1.23457E+18,ann,a", "1.23457E+18,bob,b")).notes == {"rounded_id": 1}


def test_a_rare_word_among_numbers_is_pointed_out(files):
    found = files.read(long(*(f"{item},ann,{item % 3}" for item in range(12)), "1,bob,about 1"))
    assert found.details["stray_label"].endswith('"about 1"')


def test_a_last_vote_for_total_is_no_row_of_totals(files):
    assert files.read(long("1,1,partial", "1,2,total")).labels == ["partial", "total"]


def test_curled_quotes_do_not_make_another_text(files):
    assert files.read(HEADER + "1,It’s ok,ann,a\n1,It's ok,bob,a\n").texts == {"1": "It's ok"}


def test_an_items_own_label_never_fills_in_for_a_vote(files):
    record = {"id": 1, "label": "final", "votes": [{"rater": "ann", "label": "yes"}, {"rater": "bob"}]}
    assert files.read([record], "v.json").votes == CLEAN_VOTES[:1]


def test_demographics_may_be_an_object_keyed_by_annotator(files):
    people = files.write("meta.json", {"Ann1": {"Gender": "F"}, "Ann2": {"Gender": "M"}})
    found = files.read(long("1,Ann1,a"), annotator_files=people)
    assert found.rows("annotator_attributes") == [("Ann1", "Gender", "F", False)]


LABEL_STUDIO = "id,annotator,annotation_id,lead_time,text,mood,notes\n"


def test_label_studio_remarks_do_not_hide_a_unanimous_question(files):
    export = LABEL_STUDIO + "1,1,1,1,A,pos,hmm\n1,2,2,1,A,pos,\n2,1,3,1,B,neg,\n2,2,4,1,B,neg,\n"
    assert files.suggested(files.write("v.csv", export)) == "--all-questions"
    assert files.added().labels == ["pos", "pos", "neg", "neg"]


def test_a_respaced_label_studio_text_is_no_question(files):
    assert files.read(LABEL_STUDIO + "1,1,1,1,A b,pos,\n1,2,2,1,A  b,neg,\n").labels == ["pos", "neg"]


def test_mturk_answers_may_be_one_cell_of_json(files):
    export = 'HITId,WorkerId,Input.text,Answer.taskAnswers\nH,W,Hi,"[{""mood"":{""label"":""pos""}}]"\n'
    assert files.read(export).votes == [("H", "W", "pos")]
    assert "line 3: this is not laid out as MTurk" in files.refusal(export + "H,V,Hi,oops\n")


@pytest.mark.parametrize("first", ["name", "participant"])
def test_a_wide_sheet_of_named_things_is_not_turned_on_its_side(files, first):
    assert files.read(f"{first},rater1,rater2\nAsh,a,b\nElm,b,b\n").votes[0] == ("1", "rater1", "a")
    assert "Run:" in files.add(
        files.write("v.csv", f"{first},ann,bob\nAsh,a,b\nElm,b,b\nOak,a,a\n"), fails=True
    )


@pytest.mark.parametrize(
    "paths",
    [
        {"red/ann": 1, "red/bob": 2, "blue/cy": 1, "blue/di": 2},
        {f"round{n}/{who}": 1 for n in (1, 2, 3) for who in ("ann", "bob")},
        {"ann_round1": 1, "bob_round1": 1},
    ],
)
def test_teams_and_rounds_are_not_annotators(files, paths):
    found = files.read(
        files=[files.write(f"{path}.csv", f"id,label\n{item},a\n") for path, item in paths.items()]
    )
    assert {who for _, who, _ in found.votes} == {path.rpartition("/")[2] for path in paths}
