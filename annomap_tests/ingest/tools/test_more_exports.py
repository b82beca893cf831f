"""Synthetic exports of crowd platforms, surveys and other tools, and what only shows across their files."""

import json

import pytest

from annomap_assets.ingest.files import read_sheets
from annomap_assets.ingest.formats.options import ReadOptions
from annomap_tests.ingest.support import delimited, json_lines
from annomap_tests.ingest.tools.test_exports import annotation, choice, prodigy, task

GOOD, BAD = "It was very good", "It broke at once"


def install(day, *votes):
    return [
        task(annotation(1, choice(label), created_at=f"2024-01-0{day}"), id=at, data={"text": text})
        for at, text, label in votes
    ]


def test_label_studio_installs_are_annotators_even_if_they_number_tasks_differently(files):
    files.write("in/ann.json", install(1, (1, GOOD, "pos"), (2, BAD, "neg")))
    files.write("in/bob.json", install(2, (1, GOOD, "pos"), (2, BAD, "pos")))
    assert files.read(files="in").votes == [
        ("1", "ann", "pos"),
        ("1", "bob", "pos"),
        ("2", "ann", "neg"),
        ("2", "bob", "pos"),
    ]
    for ids in ((1, 2), (8, 9)):
        files.write("in/bob.json", install(2, (ids[0], BAD, "pos"), (ids[1], GOOD, "pos")))
        assert files.read(files="in").votes[:2] == [(BAD, "ann", "neg"), (BAD, "bob", "pos")]


def test_two_exports_of_one_label_studio_user_are_one_annotator(files):
    files.write("in/monday.json", install(1, (1, GOOD, "pos")))
    files.write("in/tuesday.json", install(1, (1, GOOD, "neg"), (2, BAD, "neg")))
    assert files.read(files="in").votes == [("1", "1", "neg"), ("2", "1", "neg")]


def test_an_export_gives_the_kind_of_each_question(files):
    values = {
        "tags": {"choices": ["a", "b"]},
        "stars": {"rating": 4},
        "side": {"selected": "left"},
        "why": {"text": ["Hm"]},
    }
    results = [{"from_name": name, "value": value} for name, value in values.items()]
    path = files.folder / files.write(
        "x.json", [task(annotation(1, choice("pos"), *results), annotation(2, choice("a", "tags")))]
    )
    export = read_sheets([path], ReadOptions())[0].export
    assert export.kinds == {
        "sentiment": "choice",
        "tags": "tags",
        "stars": "rating",
        "side": "pair",
        "why": "text",
    }
    assert export.questions == ["sentiment", "tags", "stars", "side"]


def test_a_label_studio_annotation_with_nothing_ticked_is_a_vote_for_no_tag(files):
    export = [task(annotation(1, choice("a")), annotation(2), annotation(3, was_cancelled=True)), task(id=2)]
    assert files.read(export, "x.json", present="a").votes == [("1", "1", "present"), ("1", "2", "absent")]


def test_argilla_responses_without_a_status_are_warned_of(files):
    record = {
        "id": "r",
        "fields": {"text": GOOD},
        "responses": {"mood": [{"user_id": who, "value": "pos"} for who in "ab"]},
    }
    shown = files.add(files.write("records.json", [record]))
    assert "Warning: 2 status_unknown" in shown
    assert "flatten=True" in shown


def test_a_prodigy_text_that_is_asked_about_twice_is_two_items_even_across_files(files):
    for at, aspect in enumerate(("PRICE", "SIZE")):
        files.write(
            f"in/{aspect}.jsonl",
            json_lines(prodigy("A", "accept", accept=[aspect.lower()], label=aspect, _task_hash=at)),
        )
    assert files.read(files="in").votes == [("0", "A", "price"), ("1", "A", "size")]


def test_spans_in_a_prodigy_tasks_metadata_are_no_question(files):
    task = prodigy("A", "accept", accept=["x"], meta={"spans": [[0, 4, "ORG"]]})
    path = files.folder / files.write("x.jsonl", json_lines(task))
    assert read_sheets([path], ReadOptions())[0].export.kinds == {}
    assert files.read(files="x.jsonl").votes == [("-5", "A", "x")]


def test_a_prodigy_reviewers_decision_is_no_vote_and_may_be_trusted(files):
    versions = [
        prodigy("A", "accept", accept=["x"], sessions=["A", "B"]),
        prodigy("C", "accept", accept=["y"], sessions=["C"]),
    ]
    found = files.read(
        json_lines(prodigy("R", "accept", accept=["y"], versions=versions)),
        "x.jsonl",
        trusted="review_decision",
    )
    assert found.votes == [("-5", "A", "x"), ("-5", "B", "x"), ("-5", "C", "y")]
    assert found.rows("reference_labels") == [("-5", "trusted", "y")]


def test_an_empty_file_is_only_passed_over_among_doccanos(files):
    files.write("in/admin.jsonl", "")
    files.write(
        "in/ann.jsonl",
        json_lines({"id": 1, "text": GOOD, "cats": ["x"], "entities": [[0, 2, "P"]], "Comments": []}),
    )
    assert files.read(files="in").votes == [("1", "ann", "x")]
    files.write("in/ann.jsonl", json_lines({"id": 1, "rater": "ann", "label": "x"}))
    assert "admin.jsonl has no rows" in files.refusal(files="in")


APPEN = """_unit_id,_golden,_id,_tainted,_worker_id,mood,mood_gold,tweet
1,false,11,false,7,pos,,Hi
1,false,12,true,8,neg,,Hi
2,true,13,false,7,pos,pos,Easy
2,true,14,true,8,neg,pos,Easy
"""


def test_appens_test_questions_and_tainted_judgments_are_not_votes(files):
    assert files.read(APPEN).votes == [("1", "7", "pos")]
    assert files.read(APPEN, keep="control_task").votes == [("1", "7", "pos"), ("2", "7", "pos")]
    assert len(files.read(APPEN, keep=["control_task", "rejected"]).votes) == 4


def test_mturk_slots_may_each_have_radio_buttons(files):
    header = (
        "HITId,WorkerId,Input.tweet_1,Input.tweet_2,Answer.m1.pos,Answer.m1.neg,Answer.m2.pos,Answer.m2.neg\n"
    )
    found = files.read(
        header + f"H,W,{GOOD},{BAD},true,false,false,true\nI,V,{BAD},,true,false,false,false\n"
    )
    assert found.votes == [(BAD, "V", "pos"), (BAD, "W", "neg"), (GOOD, "W", "pos")]
    assert all(found.texts.values())


def test_two_questions_about_a_pair_of_texts_are_no_slots(files):
    export = "HITId,WorkerId,Input.sentence1,Input.sentence2,Answer.q1,Answer.q2\nH,W,One,Two,yes,no\n"
    assert 'questions "Answer.q1", "Answer.q2"' in files.refusal(export)
    assert files.read(export, label="q2").texts == {"H": "One\n\nTwo"}


def test_langfuse_has_a_question_for_each_name_of_score(files):
    score = {
        "traceId": "t",
        "userId": "customer",
        "authorUserName": "ann",
        "source": "ANNOTATION",
        "observationId": None,
    }
    scores = [
        score | {"name": "mood", "value": 0, "stringValue": "pos"},
        score | {"name": "stars", "value": 4, "stringValue": None},
        score | {"name": "stars", "value": 2, "observationId": "o"},
        score | {"name": "toxicity", "value": 0.1, "source": "EVAL", "authorUserName": None},
    ]
    assert 'questions "mood", "stars".' in files.refusal(scores, "scores.json")
    assert files.read(scores, "scores.json", label="stars").votes == [("t", "ann", "4"), ("t/o", "ann", "2")]


def test_zooniverse_tasks_of_two_workflows_are_two_questions(files):
    subject = json.dumps({"5": {"retired": {"id": 1}, "text": GOOD}})
    rows = [
        [who, "", flow, json.dumps([{"task": "T0", "value": label}]), subject, 5]
        for who, flow, label in [("ann", 1, "pos"), ("ann", 2, "long")]
    ]
    export = delimited(
        [["user_name", "user_id", "workflow_id", "annotations", "subject_data", "subject_ids"], *rows]
    )
    assert 'questions "1.T0", "2.T0"' in files.refusal(export)
    found = files.read(export, label="1.T0")
    assert (found.votes, found.texts) == ([("5", "ann", "pos")], {"5": GOOD})


def test_a_labelbox_export_of_one_line_has_its_checklist(files):
    answers = {"classifications": [{"name": "Topics", "checklist_answers": [{"name": "a"}, {"name": "b"}]}]}
    label = {"label_details": {"created_by": "ann"}, "annotations": answers}
    line = {"data_row": {"id": "r", "row_data": GOOD}, "projects": {"p": {"labels": [label]}}}
    found = files.read(json_lines(line), "export.ndjson", present="b")
    assert (found.votes, found.texts) == ([("r", "ann", "present")], {"r": GOOD})


def test_a_sagemaker_item_has_the_text_on_its_line_of_the_manifest(files):
    files.write(
        "job/manifests/output/output.manifest",
        json_lines(*({"source": f"Text {n}", "job": 0} for n in range(11))),
    )
    files.write(
        "job/annotations/consolidated-annotation/consolidation-request/iteration-1/0/x.json", [{"id": 1}]
    )
    for line in (2, 10):
        answer = {"workerId": "w", "answerContent": {"crowd-classifier": {"label": "pos"}}}
        files.write(f"job/annotations/worker-response/iteration-1/{line}/x.json", {"answers": [answer]})
    assert files.read(files="job").texts == {"10": "Text 10", "2": "Text 2"}
    assert "numbered folder" in files.refusal({"answers": [answer]}, "moved.json")


def test_potato_gives_the_same_votes_from_its_states_and_its_export(files):
    for who, mood in (("ann", "pos"), ("bob", "neg")):
        labels = [
            [{"schema": "mood", "name": mood}, "on"],
            [{"schema": "why", "name": "text_box"}, f"Said {who}"],
        ]
        files.write(
            f"out/{who}/user_state.json", {"user_id": who, "instance_id_to_label_to_value": {"1": labels}}
        )
    files.write("out/cy/user_state.json", {"user_id": "cy", "instance_id_to_label_to_value": {}})
    export = "instance_id,user_id,mood.pos,mood.neg,why.text_box\n1,ann,on,,Hm\n1,bob,,on,\n"
    assert (
        files.read(files="out").votes
        == files.read(export).votes
        == [("1", "ann", "pos"), ("1", "bob", "neg")]
    )


@pytest.mark.parametrize("third_header", [True, False])
def test_qualtrics_items_are_the_questions_that_share_their_answers(files, third_header):
    columns = ["StartDate", "Status", "RecordedDate", "ResponseId", "Q1", "Q2_1", "Q2_2", "Q3"]
    headings = [
        "Start Date",
        "Response Type",
        "Recorded Date",
        "Response ID",
        "How old are you?",
        f"Rate it - {GOOD}",
        f"Rate it - {BAD}",
        "Any remarks for us?",
    ]
    imports = [json.dumps({"ImportId": name.replace("Q", "QID")}) for name in columns]
    rows = [
        ["", 1, "", "R_0", 99, "1", "1", ""],
        ["", 0, "", "R_1", 31, "1", "2", "Fun"],
        ["", 0, "", "R_2", 45, "2", "2", "Long"],
    ]
    found = files.read(delimited([columns, headings, *[imports][:third_header], *rows]))
    assert found.votes == [
        ("Q2_1", "R_1", "1"),
        ("Q2_1", "R_2", "2"),
        ("Q2_2", "R_1", "2"),
        ("Q2_2", "R_2", "2"),
    ]
    assert (found.texts, found.notes) == ({"Q2_1": GOOD, "Q2_2": BAD}, {"other_column": 2, "preview": 1})


def test_a_form_that_collects_no_names_has_an_annotator_per_row(files):
    header = ["Zeitstempel", "Do you agree to take part?", f"Mood [{GOOD}]", f"Mood [{BAD}]"]
    found = files.read(
        delimited(
            [
                header,
                ["02.03.2026 09:07:03", "Yes", "pos", "neg"],
                ["02.03.2026 10:00:00", "Yes", "pos", "pos"],
            ]
        )
    )
    assert [(found.texts[item], who, label) for item, who, label in found.votes] == [
        (BAD, "row 1", "neg"),
        (BAD, "row 2", "pos"),
        (GOOD, "row 1", "pos"),
        (GOOD, "row 2", "pos"),
    ]


def test_appen_is_recognised_with_its_header_in_words(files):
    header, rows = APPEN.split("\n", 1)
    assert files.read(f"{header.replace('_', ' ').title()}\n{rows}").votes == [("1", "7", "pos")]


def test_one_misspelt_cell_does_not_hide_a_choices_column(files):
    rows = "".join(f"{item},ann,{'pos' if item else 'poss'},\n{item},bob,,Neg.\n" for item in range(5))
    for header in ("instance_id,user_id", "id,rater"):
        assert files.read(f"{header},mood.pos,mood.neg\n{rows}").labels == ["pos", "neg"] * 5


def test_mturks_short_rows_may_have_empty_ones_among_them(files):
    export = (
        "HITID,WORKERID,ANSWER.POS.ON,ANSWER.NEG.ON,APPROVE,REJECT\nH,W,true,false\n,,,,,\nH,V,false,true\n"
    )
    assert files.read(export).labels == ["NEG", "POS"]
    assert "line 5: this label has no annotator" in files.refusal(export + "H,,true,false\n")


def test_a_qualtrics_response_may_be_about_one_item_or_name_the_columns_that_are_items(files):
    export = "RecordedDate,ResponseId,stimulus,Q1,Q2\n,R_1,s1,a,b\n,R_2,s1,b,b\n"
    assert files.read(export, item="stimulus", label="Q1").votes == [("s1", "R_1", "a"), ("s1", "R_2", "b")]
    assert files.read(export, label="Q2").votes == [("Q2", "R_1", "b"), ("Q2", "R_2", "b")]


def test_rayyan_counts_the_latest_stage_and_keeps_undecided_articles(files):
    notes = [
        'Cited by: 2 | RAYYAN-INCLUSION: {"Old"=>"Included"} | '
        'RAYYAN-INCLUSION: {"Ann, B." => "Maybe", "Zoë"=>"Excluded"}',
        'RAYYAN-INCLUSION: {"Zoë"=>"Included"} | RAYYAN-LABELS: {x} | USER-NOTES: {"Zoë"=>["Excluded"]}',
        "",
    ]
    rows = [
        ("key", "title", "abstract", "notes"),
        *((f"r{at}", f"T{at}", "", n) for at, n in enumerate(notes)),
    ]
    files.write(
        "export/customizations_log.csv", "created_at,user_email,article_id,key,value\n1,a,1,included,1\n"
    )
    files.write("export/articles.csv", delimited(rows))
    found = files.read(files="export")
    assert found.votes == [("r0", "Ann, B.", "Maybe"), ("r0", "Zoë", "Excluded"), ("r1", "Zoë", "Included")]
    assert found.tables["unvoted_items"]["text"].to_list() == ["T2"]
    assert "line 2" in files.refusal(delimited([rows[0], ("r", "T", "", 'RAYYAN-INCLUSION: {"Ann"=>"Inc')]))
