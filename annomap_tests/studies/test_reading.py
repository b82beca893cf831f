"""What `annomap add` makes of several questions, tags, sliders, pairs and counts."""

import pytest

from annomap_assets.ingest import reading
from annomap_assets.project.folder import Project
from annomap_tests.studies.support import add, built, mixed_rows, values, write
from annomap_tests.support import edit_settings

PAIR = ("--pair", "model_a", "--pair", "model_b")


def kinds(annomap):
    return {name: each.kind for name, each in Project.load(annomap.folder).settings.datasets.items()}


def votes(annomap, dataset):
    return sorted(built(annomap, "annotations").filter(dataset=dataset).drop("dataset").rows())


def test_each_column_gets_its_own_kind_and_the_file_is_read_once(annomap, monkeypatch):
    add(annomap, write(annomap, "v.csv", mixed_rows()), "--all-questions")
    assert kinds(annomap) == {
        "s.rude": "choice",
        "s.anger": "interval",
        "s.targets.age": "tag",
        "s.targets.faith": "tag",
    }
    calls, read_sheets = [], reading.read_sheets
    monkeypatch.setattr(reading, "read_sheets", lambda *given: calls.append(1) or read_sheets(*given))
    assert built(annomap, "items")["dataset"].n_unique() == 4
    assert len(calls) == 1


def test_a_question_that_was_not_asked_is_no_vote_for_no_tag(annomap):
    rows = list(mixed_rows())
    assert 'asked if    "rude=yes"' in add(annomap, write(annomap, "v.csv", rows), "--all-questions")
    asked = [(row[0], row[2], "present" if "age" in row[5] else "absent") for row in rows if row[3] == "yes"]
    assert votes(annomap, "s.targets.age") == sorted(asked)


def test_one_question_is_given_a_scale_of_its_own(annomap):
    add(annomap, write(annomap, "v.csv", mixed_rows()), "--question", "rude", "--question", "anger")
    add(annomap, "--cut", 30, "--cut", 60, name="s.anger")
    assert kinds(annomap) == {"s.rude": "choice", "s.anger": "ordinal"}
    assert "Give it with --name s" in add(annomap, "--item", "text", name="s.anger", fails=True)


def test_a_study_of_one_question_is_a_plain_dataset(annomap):
    add(annomap, write(annomap, "v.csv", mixed_rows()), "--question", "rude")
    assert kinds(annomap) == {"s": "choice"}


def test_questions_with_awkward_names_get_names_of_their_own(annomap):
    header = ["item", "annotator", "Rude [1/2]", "Rude [1|2]", "Is it, " + "really " * 20, "topic"]
    rows = [
        [at, who, at % 2, at % 3, who == "a", f"t{(at + (who == 'a')) % 2}"]
        for at in range(9)
        for who in "ab"
    ]
    add(annomap, write(annomap, "v.csv", [header, *rows]), *(f"--question={each}" for each in header[2:]))
    assert built(annomap, "questions")["question"].n_unique() == 4


def test_tick_boxes_and_lists_are_the_same_tags(annomap):
    listed = ["item,annotator,labels", "1,a,Rude; spam", "1,b,rude", "2,a,", "2,b,spam|rude"]
    ticked = ["item,annotator,rude,spam", "1,a,x,TRUE", "1,b,1,0", "2,a,,", "2,b,yes,1"]
    add(annomap, write(annomap, "listed.csv", listed), "--tags")
    add(annomap, write(annomap, "ticked.csv", ticked), "--tag", "rude", "--tag", "spam", name="t")
    expected = [("1", "a", "present"), ("1", "b", "absent"), ("2", "a", "absent"), ("2", "b", "present")]
    assert votes(annomap, "s.spam") == votes(annomap, "t.spam") == expected
    assert votes(annomap, "s.rude") == votes(annomap, "t.rude")


def datasets_after_a_run(annomap):
    annomap("run", "--asset", "annotations")
    return [row["dataset"] for row in annomap.rows("select distinct dataset from annotations order by all")]


def test_a_tag_that_comes_later_is_taken_in_and_one_that_was_deleted_stays_out(annomap):
    rows = ["item,annotator,labels", "1,a,rude;spam", "1,b,rude"]
    add(annomap, write(annomap, "v.csv", rows), "--tags")
    edit_settings(annomap, '\ntags = ["rude", "spam"]', '\ntags = ["rude"]')
    assert datasets_after_a_run(annomap) == ["s.rude"]
    write(annomap, "v.csv", [*rows, "2,a,threat"])
    assert datasets_after_a_run(annomap) == ["s.rude", "s.threat"]
    assert [label for *_, label in votes(annomap, "s.threat")] == ["absent", "absent", "present"]
    assert annomap.rows("from ingest_notes") == []


@pytest.mark.parametrize(
    ("options", "new"), [([], ["s.tone"]), (["--question", "fit", "--question", "wit"], [])]
)
def test_a_rubrics_new_question_is_taken_in_unless_some_were_chosen(annomap, options, new):
    rows = [
        "item,annotator,aspect,label",
        *(f"1,{who},{aspect},x" for who in "ab" for aspect in ("fit", "wit")),
    ]
    add(annomap, write(annomap, "v.csv", rows), "--question-column", "aspect", *options)
    write(annomap, "v.csv", [*rows, "1,a,tone,y"])
    assert datasets_after_a_run(annomap) == sorted(["s.fit", "s.wit", *new])


def test_a_new_column_and_a_questions_new_tag_are_taken_in_by_the_step_that_the_ui_runs(annomap):
    header, *rows = mixed_rows()
    add(annomap, write(annomap, "v.csv", [header, *rows]), "--all-questions")
    later = [(*row[:-1], row[-1].replace("age;", "class;"), "ab"[at % 2]) for at, row in enumerate(rows)]
    write(annomap, "v.csv", [(*header, "spam"), *later])
    built(annomap, "annotations")
    assert {"s.spam", "s.targets.class"} < Project.load(annomap.folder).settings.datasets.keys()


def test_a_slider_keeps_its_exact_numbers_and_is_suggested(annomap):
    rows = [f"{at},{who},{(at * 7 + ord(who)) % 101}" for at in range(30) for who in "ab"]
    path = write(annomap, "v.csv", ["item,annotator,score", *rows])
    assert "give --interval in place of --order" in add(annomap, path, "--order", "0..100")
    add(annomap, "--interval")
    assert sorted(built(annomap, "ratings")["value"]) == sorted(float(row.split(",")[2]) for row in rows)
    assert built(annomap, "classes")["label"].to_list() == ["0", "20", "40", "60", "80", "100"]


def test_a_winner_may_be_a_side_a_column_or_a_system_and_an_id_may_show_several_pairs(annomap):
    rows = ["1,a,x,y,model_a", "1,b,x,y,X", "1,c,y,x,B", "2,a,x,y,tie (bothbad)", "2,b,x,y,y"]
    write(annomap, "llm.csv", ["item,model_a,model_b,winner", "1,x,y,x", "2,y,x,A"])
    path = write(annomap, "v.csv", ["item,judge,model_a,model_b,winner", *rows])
    add(annomap, path, *PAIR, "--machine", "llm.csv")
    assert votes(annomap, "s") == [
        ("1 (x vs y)", "a", "left"),
        ("1 (x vs y)", "b", "left"),
        ("1 (y vs x)", "c", "right"),
        ("2", "a", "tie"),
        ("2", "b", "right"),
    ]
    scores = values(built(annomap, "rankings").rename({"score": "value"}), "labeller", "system")
    assert scores[None, "x"] - scores[None, "y"] == pytest.approx(0.8473, abs=1e-4)  # ln(3.5 / 1.5)
    assert scores["llm", "x"] == pytest.approx(0)  # It chose x once, and y once from the other side.


def test_counts_give_the_agreement_of_the_votes_that_they_stand_for(annomap):
    rows = ["item,a,b", "1,3,0", "2,1,1", "3,,4", "4,2,1", "5,0,1", "6,0,0"]
    assert "5 items, 13 votes" in add(annomap, write(annomap, "v.csv", rows), "--count", "a", "--count", "b")
    assert values(built(annomap, "agreement_coefficients"), "coefficient")["alpha_nominal"] == pytest.approx(
        7 / 18
    )
    write(annomap, "v.csv", [*rows, "7,0.4,0.6"])
    assert 'line 8: "0.4" in "a" is not a number of votes' in add(annomap, fails=True)


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--interval", "--order", "1..5"], "Drop order, or else interval"),
        (["--tags", "--present", "age"], "--tags and --present do not go together"),
        (["--question", "rude", "--label", "anger"], "--question and --label do not go together"),
        (["--count", "rude", "--count", "anger", "--annotator", "annotator"], "Drop annotator"),
        (["--pair", "rude"], "give pair twice"),
        (["--all-questions", "--gold", "rude"], "does not say which question it answers"),
        (["--tag", "anger", "--tag", "rude"], '"anger" is no tick box'),
        (["--label", "rude", "--interval"], "is not a number, which --interval needs"),
    ],
)
def test_options_that_do_not_fit_say_what_to_change(annomap, options, remedy):
    assert remedy in add(annomap, write(annomap, "v.csv", mixed_rows()), *options, fails=True)
