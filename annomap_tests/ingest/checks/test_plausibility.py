"""The questions that `add` asks before it stores a reading, and the commands that it suggests."""

import pytest

from annomap_tests.ingest.formats.test_tables import write_workbook
from annomap_tests.ingest.support import CLEAN, delimited, long

PEOPLE = ("ann", "bob", "cy")
VOTES = [
    (f"t{item}", who, "abc"[(item + (item == at)) % 3]) for item in range(8) for at, who in enumerate(PEOPLE)
]


def table(files, header, rows, name="v.csv"):
    return files.write(name, delimited([header.split(","), *rows]))


def rubric(column):
    return [
        (item, name, who, score) for item, who, _ in VOTES for score, name in enumerate(("clarity", "tone"))
    ], f"item,{column},annotator,score"


@pytest.mark.parametrize("column", ["criterion", "kriterium"])
def test_a_rubric_names_the_column_that_explains_its_repeats(files, column):
    rows, header = rubric(column)
    path = table(files, header, rows)
    assert f'The column "{column}" tells them apart' in files.add(path, fails=True)
    assert not (files.folder / "annomap.toml").exists()
    assert files.suggested(path) == f"--question-column {column}"
    files.add(path, "--where", f"{column}=clarity")
    assert files.added().votes == [(item, who, "0") for item, who, _ in VOTES]


def test_many_unexplained_repeats_are_asked_about_and_a_few_are_not(files):
    changed = [(item, who, "z") for item, who, _ in VOTES]
    assert "24 votes would be replaced" in files.add(
        table(files, "id,rater,label", VOTES + changed), fails=True
    )
    sure = [(*vote, at % 5) for at, vote in enumerate(VOTES + changed[:1])]
    assert "24 votes" in files.add(table(files, "id,rater,label,confidence", sure))


def test_a_dataset_that_is_already_there_is_read_with_a_warning(files):
    rows, header = rubric("criterion")
    files.write(
        "annomap.toml", f'[datasets.mine]\nfiles = "{table(files, header, rows)}"\nencoding = "utf-8"\n'
    )
    assert files.added().notes["many_superseded"] == 24
    assert "Warning: 24 many_superseded" in files.add("--held-out", "0.1")


@pytest.mark.parametrize(
    ("rows", "question"),
    [
        ([vote for vote in VOTES if vote[1] == "ann"], "every vote is by one annotator"),
        (VOTES[::4], "has one vote"),
        ([(item, who, f"remark {item} {who}") for item, who, _ in VOTES], "24 different labels for 8 items"),
        (
            [(item, who, label * (item < "t3")) for item, who, label in VOTES],
            "15 of 24 rows would be left out",
        ),
    ],
)
def test_an_implausible_reading_is_a_question_that_yes_answers(files, rows, question):
    path = table(files, "id,rater,label", rows)
    assert question in files.add(path, fails=True)
    assert not (files.folder / "annomap.toml").exists()
    assert files.suggested(path) == "--yes"
    assert files.added().votes == [row for row in rows if row[2]]


def test_one_person_beside_a_machine_is_plausible(files):
    files.add(table(files, "id,rater,label", [vote for vote in VOTES if vote[1] != "cy"]), "--machine", "bob")


def test_a_column_that_numbers_the_votes_is_replaced_in_the_suggestion(files):
    path = table(files, "_id,unit,rater,label", [(at, *vote) for at, vote in enumerate(VOTES)])
    assert "This command reads 8 items, 3 annotators, 24 votes" in files.add(
        path, "--item", "_id", fails=True
    )
    assert "_id" not in files.suggested(path, "--item", "_id")
    assert files.added().votes == VOTES


def test_files_whose_annotator_column_is_the_same_are_suggested_as_the_annotators(files):
    for who in PEOPLE:
        table(
            files,
            "id,annotator,label",
            [(item, "admin", label) for item, each, label in VOTES if each == who],
            f"in/{who}.csv",
        )
    assert files.suggested("in") == "--annotator-from file"
    assert files.added().votes == VOTES


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_columns_of_unknown_names_are_suggested_by_what_they_hold(files, order):
    rows = [
        [row[at] for at in order] + [extra]
        for row, extra in zip([("doku", "wer", "urteil"), *VOTES], ["lang", *["de"] * 24], strict=True)
    ]
    assert (
        files.suggested(files.write("v.csv", delimited(rows))) == "--item doku --annotator wer --label urteil"
    )


def test_a_matrix_with_no_header_keeps_its_first_item(files):
    path = files.write("v.csv", "1,2,3\n1,1,1\n2,2,NA\n3,3,3\n2,2,1\n")
    for options in ([], ["--label", "1", "--label", "2", "--label", "3"]):
        assert files.suggested(path, *options) == "--rows items --no-header"
        found = files.added()
        assert (len(found.texts), len(found.votes)) == (5, 14)
        assert found.alpha() == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize("first", ["a,a,b", "a,,b", "b,a,c"])
def test_a_first_row_of_labels_is_never_a_header(files, first):
    files.suggested(files.write("v.csv", f"{first}\na,b,b\nc,c,a\nb,b,b\n"))
    assert len(files.added().texts) == 4


def test_triples_with_no_header_are_votes(files):
    files.suggested(files.write("v.tsv", delimited(VOTES, "\t")))
    assert files.added().votes == VOTES


def test_a_mapping_keyed_by_annotator_is_not_swapped(files):
    mapping = {who: {f"r{item}": "ab"[item % 2] for item in range(1008)} for who in PEOPLE}
    message = files.add(files.write("v.json", mapping), fails=True)
    assert "This command reads 1,008 items, 3 annotators, 3,024 votes" in message
    assert files.suggested("v.json") == "--rows annotators"
    named = {f"rater_{who}": labels for who, labels in mapping.items()}
    assert "1,008 items, 3 annotators" in files.add(files.write("v.json", named))


def test_a_suggestion_does_not_repeat_the_options_that_failed(files):
    export = "HITId,WorkerId,Input.text,Answer.rude,Answer.spam\n" + "".join(
        f"{i},{w},Hi {i},{v},x\n" for i, w, v in VOTES
    )
    assert (
        files.suggested(files.write("m.csv", export), "--label", "rude", "--label", "spam")
        == "--all-questions"
    )


def test_a_suggestion_answers_every_question_at_once_and_never_picks_a_hidden_sheet(files):
    wide = [["id", "ann", "bob"], [1, "a", "b"], [2, "b", "b"], [3, "a", "a"]]
    lists = [["id", "rater", "label"], *VOTES]
    path = write_workbook(
        files.folder / "v.xlsx",
        hidden=["lists"],
        about=[["Key", "Value"], ["Round", 1]],
        lists=lists,
        votes=wide,
    )
    assert files.suggested(path) == "--label ann --label bob --sheet votes"


@pytest.mark.parametrize(
    "options",
    [
        ["--map", "maybe=no"],
        ["--map", "=none"],
        ["--keep", "rejected"],
        ["--sheet", "votes"],
        ["--encoding", "other.csv=cp1252"],
        ["--where", "label=yes", "--where", "label=no"],
    ],
    ids=" ".join,
)
def test_an_option_with_no_effect_says_so(files, options):
    path = files.write("v.csv", CLEAN)
    assert "has no effect" not in files.add(path)
    assert f"Warning: {options[0]}" in files.add(path, *options)


def test_options_that_have_an_effect_are_not_warned_of(files):
    path = files.write("v.csv", long("1,a,x", "1,b,", "2,a,y", "2,b,y", "3,c,z"))
    assert "has no effect" not in files.add(
        path, "--map", "=none", "--map", "X=y", "--where", "annotator=a", "--where", "annotator=b"
    )
    assert files.added().labels == ["y", "none", "y", "y"]


def test_one_encoding_for_files_of_two_is_asked_about(files):
    files.write("in/old.csv", "id,text,rater,label\n1,Café,ann,a\n".encode("cp1252"))
    files.write("in/new.csv", "id,text,rater,label\n2,Thé,bob,a\n")
    assert "--encoding old.csv=cp1252" in files.add("in", fails=True)
    assert "looks like UTF-8" in files.add("in", "--encoding", "cp1252", fails=True)
    files.add("in", "--encoding", "old.csv=cp1252")
    files.add(
        files.write("queue.csv", "item_id,reviewed_label,reviewer\n1,a,Zoë\n".encode("utf-16")),
        "--reviewed",
        "--encoding",
        "utf-16",
    )
    assert (files.added().texts, files.added().rows("reviews")[0][1]) == ({"1": "Café", "2": "Thé"}, "Zoë")


def test_one_slot_of_several_on_a_row_is_asked_about(files):
    export = "HITId,WorkerId,Input.text1,Input.text2,Answer.label1,Answer.label2\nH,W,One,Two,a,b\nH,V,One,Two,a,a\n"
    assert files.suggested(files.write("m.csv", export), "--label", "Answer.label1") == "--label Answer.label"
    assert files.added().texts == {"One": "One", "Two": "Two"}


def test_several_questions_beside_an_annotator_column_are_not_suggested_as_annotators(files):
    rows = [(item, who, "news", label, "ab"[label == "a"]) for item, who, label in VOTES]
    assert files.suggested(table(files, "id,worker,genre,rude,spam", rows + rows[:9])).count("--label") == 1
    assert len(files.added().votes) == 24


def test_the_subfolders_beside_a_file_of_texts_are_suggested(files):
    table(files, "id,text", [(item, f"Text {item}") for item, *_ in VOTES[::3]], "in/texts.csv")
    for who in PEOPLE:
        table(
            files,
            "id,label",
            [(item, label) for item, each, label in VOTES if each == who],
            f"in/{who}/labels.csv",
        )
    files.suggested("in")
    assert (files.added().votes, files.added().texts["t1"]) == (VOTES, "Text t1")


@pytest.mark.parametrize("pattern", ["{who}_{half}", "{who} ({half})", "{who}{half}", "topic{half}-{who}"])
def test_files_that_may_be_one_persons_are_asked_about(files, pattern):
    for who in PEOPLE:
        own = [(item, label) for item, by, label in VOTES if by == who]
        for half, rows in enumerate((own[:4], own[4:])):
            table(files, "id,label", rows, f"in/{pattern.format(who=who, half=half)}.csv")
    assert "6 annotators" in files.add("in", "--yes")
    (files.folder / "annomap.toml").unlink()
    assert files.suggested("in") == "--annotator-from shared-name"
    assert files.added().votes == VOTES


def test_numbered_people_who_share_items_are_not_asked_about(files):
    for name in ("expert_1", "expert_2", "crowd_1", "crowd_2"):
        table(files, "id,label", [(item, label) for item, _, label in VOTES[::3]], f"in/{name}.csv")
    assert "4 annotators" in files.add("in")


@pytest.mark.parametrize(("ticked", "other"), [("x", ""), (1, 0)])
def test_a_column_for_each_choice_is_not_taken_for_annotators(files, ticked, other):
    rows = [
        (item, who, *(ticked if label == each else other for each in "abc")) for item, who, label in VOTES
    ]
    path = table(files, "id,coder,a,b,c", rows)
    files.add(path, "--label", "a", "--label", "b", "--label", "c", fails=True)
    assert "not used" not in files.add(path)
    assert files.added().votes == VOTES


def test_counts_of_votes_are_not_taken_for_annotators(files):
    path = table(files, "id,spam,ham", [(item, item % 4, 3 - item % 4) for item in range(12)])
    assert files.suggested(path) == "--count spam --count ham"
    assert "add up to 3 on every row" in files.add(path, "--label", "spam", "--label", "ham", fails=True)


def test_ids_that_a_spreadsheet_rounded_into_one_are_asked_about(files):
    rows = [(f"1.2{min(int(item[1]), 6)}E+18", who, "a") for item, who, _ in VOTES]
    assert "3 votes would be dropped" in files.add(table(files, "id,rater,label", rows), fails=True)


def test_tables_that_a_folder_holds_and_that_are_not_read_are_named(files):
    table(files, "id,rater,label", VOTES, "in/first.csv")
    assert "Warning" not in files.add("in")
    table(files, "id,rater,label", [("t9", "ann", "a")], "in/later/second.csv")
    assert '"later/second.csv"' in files.add("in")
    assert "Warning" not in files.add("in", "in/later")
