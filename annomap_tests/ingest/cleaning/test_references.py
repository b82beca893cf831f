"""Machine, gold, trusted, corrected and reviewed labels."""

import json

import pytest

from annomap_tests.ingest.support import CLEAN, CLEAN_VOTES, long
from annomap_tests.ingest.tools.test_exports import annotation, choice, task

WIDE = "id,ann,bob,gpt,final,expert,recoded,score\n1,yes,no,YES,yes,,no,0.9\n2,no,no,yes,no,no,,0.2\n"
PEOPLE = {"label": ["ann", "bob"]}


def test_a_machine_may_be_an_annotator_a_column_or_a_file(files):
    side = files.write("gpt.csv", "item_id,label,prediction,confidence\n1,no,yes,0.9\n2,no,Yes,0.7\n")
    for found in (
        files.read(CLEAN + "1,,gpt,yes\n2,,gpt,yes\n", machine="gpt"),
        files.read(WIDE, **PEOPLE, machine="gpt"),
        files.read(WIDE, label=["ann", "bob", "gpt"], machine="gpt"),
        files.read(CLEAN, machine=side),
        files.read(files=".", machine=side),
    ):
        assert found.votes == CLEAN_VOTES
        assert [row[:3] for row in found.rows("machine_labels")] == [("1", "gpt", "yes"), ("2", "gpt", "yes")]


def test_one_human_column_is_enough_beside_a_machine(files):
    assert files.read(WIDE, label="ann", machine="gpt").votes == [("1", "ann", "yes"), ("2", "ann", "no")]


def test_a_machine_that_is_not_there_or_answers_outside_the_classes_is_refused(files):
    assert '"gtp" is not an annotator, a column or a file' in files.refusal(CLEAN, machine="gtp")
    content = CLEAN + "1,,gpt,Sure!\n"
    assert 'line 6: the label "Sure!" is not one of' in files.refusal(content, machine="gpt")
    assert files.read(content, machine="gpt", label_map={"Sure!": "yes"}).rows("machine_labels") == [
        ("1", "gpt", "yes", None)
    ]


def test_reference_columns_are_not_votes(files):
    found = files.read(WIDE, **PEOPLE, gold="final", trusted="expert", corrected="recoded")
    assert found.votes == CLEAN_VOTES
    assert found.rows("reference_labels") == [
        ("1", "corrected", "no"),
        ("1", "gold", "yes"),
        ("2", "gold", "no"),
        ("2", "trusted", "no"),
    ]


def test_a_gold_score_is_cut_into_the_classes_in_their_order(files):
    settings = {**PEOPLE, "gold": "score", "gold_cut": 0.5}
    assert "--order" in files.refusal(WIDE, **settings)
    assert files.read(WIDE, **settings, order=["no", "yes"]).rows("reference_labels") == [
        ("1", "gold", "yes"),
        ("2", "gold", "no"),
    ]


@pytest.mark.parametrize("gold", [("20", "3"), ("1", "0")])
def test_gold_beside_cut_votes_may_be_on_their_scale_or_be_their_classes(files, gold):
    content = "id,rater,label,gold\n1,a,19,{}\n2,a,4,{}\n".format(*gold)
    assert files.read(content, cut=13, gold="gold").rows("reference_labels") == [
        ("1", "gold", "1"),
        ("2", "gold", "0"),
    ]


def test_an_item_has_one_gold_label(files):
    assert 'two different "gold" values' in files.refusal(
        "id,rater,label,gold\n1,a,x,x\n1,b,y,y\n", gold="gold"
    )


def answers(found):
    return sorted(found.tables["reviews"]["item_id", "annotator_id", "label"].rows())


def test_a_review_may_give_an_outcome_with_a_cause_and_a_note_or_be_taken_back(files):
    rows = ["1,Both fair,cy,Guidelines,Say so.", "2,yes,cy,,", "2,(unusable),di,,", "2,(unusable),ed,,"]
    rows += ["1,no,di,,", "1,(undecided),di,,"]
    review = files.write("r.csv", "\n".join(["item_id,reviewed_label,reviewer,Cause,Note", *rows]))
    found = files.read(CLEAN, reviews=review)
    assert sorted(found.tables["reviews"].rows(), key=lambda row: row[:2]) == [
        ("1", "cy", None, "both fair", "settles", "guidelines", "Say so."),
        ("2", "cy", "yes", None, "outvoted", None, None),
        ("2", "di", None, "unusable", "settles", None, None),
        ("2", "ed", None, "unusable", "settles", None, None),
    ]
    assert found.rows("reference_labels") == []


def test_filled_rows_of_a_review_settle_their_items_and_are_no_votes(files):
    review = files.write("queue.csv", "rank,item_id,label,reviewed_label,reviewer\n1,1,yes,No,\n2,2,no,,\n")
    found = files.read(CLEAN, reviews=review)
    assert found.votes == CLEAN_VOTES
    assert found.rows("reference_labels") == [("1", "trusted", "no")]


def test_a_later_review_replaces_the_same_persons_review(files):
    header = "item_id,reviewed_label,reviewer\n"
    reviews = [
        files.write("r1.csv", header + "2,no,cy\n1,no,ann\n1,yes,cy\n"),
        files.write("r2.csv", header + "2,yes,cy\n"),
    ]
    found = files.read(CLEAN, reviews=reviews)
    assert answers(found) == [("1", "ann", "no"), ("1", "cy", "yes"), ("2", "cy", "yes")]
    assert found.rows("reference_labels") == [("2", "trusted", "yes")]
    assert found.notes == {"reviewed": 3, "reviewers_tied": 1}


def decisions(files, *rows):
    lines = (json.dumps({"item_id": item, "reviewed_label": label, "reviewer": "cy"}) for item, label in rows)
    return files.write("reviews/votes.decisions.jsonl", "\n".join(lines))


@pytest.mark.parametrize("settings", [{}, {"label_map": {"maybe": ""}}])
def test_a_decision_for_a_class_that_has_gone_is_set_aside_with_the_one_that_it_replaced(files, settings):
    log = decisions(files, ("1", "no"), ("1", "maybe"), ("2", "maybe"), ("2", "yes"))
    found = files.read(CLEAN + "3,Tea,ann,maybe\n" * bool(settings), reviews=log, **settings)
    assert (answers(found), found.notes["outdated_decision"]) == ([("2", "cy", "yes")], 1)


def test_the_last_note_counts_when_a_label_is_given_again(files):
    rows = [f"{at % 7},x,note {at}" for at in range(700)]
    review = files.write("r.csv", "\n".join(["item_id,reviewed_label,note", *rows]))
    found = files.read(long(*(f"{at},ann,x" for at in range(7))), reviews=review)
    assert sorted(found.tables["reviews"]["note"]) == [f"note {at}" for at in range(693, 700)]


def test_an_anonymized_datasets_notes_name_nobody(files):
    note = "Ann's slip, not bo.b@example.org's or Cy Di's"
    review = files.write("r.csv", f'item_id,reviewed_label,note\n1,x,"{note}"\n')
    votes = long("1,ann,x", "1,bo.b@example.org,y", "1,Cy Di,y")
    found = files.read(votes, reviews=review, anonymize=True, exclude=["Cy Di"])
    ann, bob = (who for _, who, _ in sorted(found.votes, key=lambda vote: vote[2]))
    (excluded,) = found.tables["excluded_votes"]["annotator_id"]
    assert found.tables["reviews"]["note"].item() == f"{ann}'s slip, not {bob}'s or {excluded}'s"


def test_the_only_item_that_was_decided_may_leave_the_votes(files):
    found = files.read(CLEAN, reviews=decisions(files, ("9", "no")))
    assert (answers(found), found.notes["unknown_item"]) == ([], 1)


def test_decisions_on_a_scale_are_not_taken_for_the_classes_of_a_later_cut(files):
    log = decisions(files, ("1", "1"), ("2", "5"))
    found = files.read(long("1,ann,1", "2,ann,5"), cut=3, reviews=log)
    assert (answers(found), found.notes["outdated_decision"]) == ([], 2)


def test_a_review_is_in_classes_and_may_have_been_escaped_for_a_spreadsheet(files):
    review = files.write("queue.csv", "item_id,reviewed_label\n'=A1,1\n")
    assert answers(files.read(long("=A1,ann,20"), cut=13, reviews=review)) == [("=A1", "reviewer", "1")]
    files.write(review, "item_id,reviewed_label\n'=A1,maybe\n")
    assert 'queue.csv, line 2: the label "maybe"' in files.refusal(long("=A1,ann,20"), cut=13, reviews=review)


def test_a_review_may_come_back_from_label_studio(files):
    done = task(annotation(7, choice("yes", "reviewed_label")), id=900, data={"item_id": "2", "text": "Café"})
    review = files.write("export.json", [done, task(id=901, data={"item_id": "1"})])
    assert answers(files.read(CLEAN, reviews=review)) == [("2", "7", "yes")]


def test_a_label_studio_reviewer_is_not_taken_for_the_annotator_with_their_number(files):
    done = task(annotation(1, choice("no", "reviewed_label")), data={"item_id": "x"})
    found = files.read(long("x,1,yes", "x,2,no"), reviews=files.write("export.json", [done]))
    assert answers(found) == [("x", "reviewer 1", "no")]


@pytest.mark.parametrize(
    ("votes", "answers", "settings", "expected"),
    [
        (["pos", "neg"], ["**Pos**", '""neg""'], {}, ["pos", "neg"]),
        (["Yes.", "No."], ["yes", "no"], {}, ["Yes.", "No."]),
        (["20", "3"], ["1.", "0"], {"cut": 13}, ["1", "0"]),
        (["20", "3"], ["2", "**19**"], {"cut": 13}, ["0", "1"]),
        (["a;b", "b"], ["b", "A."], {"present": "a"}, ["absent", "present"]),
        (["a;b", "b"], ["absent", "Present."], {"present": "a"}, ["absent", "present"]),
    ],
)
def test_a_machines_decorations_are_merged_and_its_refusal_is_no_answer(
    files, votes, answers, settings, expected
):
    rows = zip([*votes, votes[0]], [*answers, "Sorry, I cannot help with that."], strict=True)
    content = "id,rater,label,llm\n" + "".join(
        f'{at},ann,{vote},"{answer}"\n' for at, (vote, answer) in enumerate(rows)
    )
    found = files.read(content, machine="llm", **settings)
    assert found.tables["machine_labels"]["label"].to_list() == [*expected, None]
    assert found.notes["machine_no_answer"] == 1
    assert "I cannot help" in found.details["machine_no_answer"]


def test_ids_that_a_spreadsheet_stripped_of_their_zeros_find_their_items(files):
    votes = long(
        *(
            f"{item},a,{label}"
            for item, label in (("007", "x"), ("08", "y"), ("8", "y"), ("09", "x"), ("009", "x"))
        )
    )
    sheet = files.write("review.csv", "item_id,reviewed_label\n7,y\n8,x\n9,y\n")
    found = files.read(votes, reviews=[sheet])
    assert (sorted(found.tables["reviews"]["item_id"]), found.notes["unknown_item"]) == (["007", "8"], 1)


def test_a_review_sheet_that_was_not_filled_in_is_pointed_out(files):
    files.add(files.write("v.csv", long("1,a,x", "1,b,y")))
    assert "Warning" in files.add(files.write("r.csv", "item_id,reviewed_label\n1,\n"), "--reviewed")
    told = files.add(files.write("r.csv", "item_id,reviewed_label\n1,x\n"), "--reviewed")
    assert "Warning" not in told
    assert "trusted" not in told
