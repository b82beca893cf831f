"""Synthetic exports, laid out as each tool writes them."""

import polars as pl
import pytest

from annomap_tests.ingest.support import json_lines


def choice(label, question="sentiment"):
    return {"from_name": question, "to_name": "text", "type": "choices", "value": {"choices": [label]}}


def annotation(who, *results, **more):
    return {"id": who, "completed_by": who, "result": list(results), "was_cancelled": False, **more}


def task(*annotations, **more):
    return {"id": 1, "data": {"text": "Fine"}, "annotations": list(annotations), **more}


def test_overlapping_label_studio_exports_count_each_vote_once(files):
    votes = [annotation(1, choice("pos")), annotation(2, choice("neg")), annotation(3, choice("neg"))]
    found = files.read(files=[files.write(f"{count}.json", [task(*votes[:count])]) for count in (1, 2, 3)])
    assert found.votes == [("1", "1", "pos"), ("1", "2", "neg"), ("1", "3", "neg")]


def test_label_studio_skips_drafts_and_rejections_are_not_votes(files):
    work = [
        annotation({"id": 1, "email": "a@example.org"}, choice("pos")),
        annotation(2, was_cancelled=True),
        annotation(3, choice("neg"), was_cancelled=True),
        annotation(4, choice("neg"), last_action="rejected"),
    ]
    found = files.read(
        [task(*work, drafts=[{"result": [choice("neg")]}], predictions=[{"result": [choice("neg")]}])],
        "x.json",
    )
    assert found.votes == [("1", "a@example.org", "pos")]
    assert found.notes == {"skipped": 2, "draft": 1, "rejected": 1}


def test_several_questions_are_listed_and_one_asked_for(files):
    stars = {"from_name": "stars", "type": "rating", "value": {"rating": 4}}
    remark = {"from_name": "remark", "type": "textarea", "value": {"text": ["Hmm"]}}
    export = [task(annotation(1, choice("pos"), stars, remark))]
    assert 'questions "sentiment", "stars".' in files.refusal(export, "x.json")
    assert files.read(export, "x.json", label="stars").labels == ["4"]


def test_a_task_field_named_like_the_question_is_not_a_vote(files):
    export = [
        task(annotation(1), data={"text": "A", "sentiment": "old"}),
        task(annotation(1, choice("pos")), id=2),
    ]
    assert files.read(export, "x.json").votes == [("2", "1", "pos")]


def test_label_studio_json_min_is_recognised(files):
    row = {"text": "Fine", "source": "web", "id": 1, "created_at": "2024-01-02T10:00:00Z", "lead_time": 1.5}
    rows = [
        row | {"annotator": who, "annotation_id": who, "mood": mood} for who, mood in [(1, "pos"), (2, "neg")]
    ]
    assert files.read(rows, "x.json").votes == [("1", "1", "pos"), ("1", "2", "neg")]


def doccano(*labels):
    return json_lines({"id": 1, "text": "Fine", "label": list(labels), "Comments": []})


def test_doccano_has_a_file_per_annotator(files):
    for name, labels in [("a", ["pos"]), ("b", ["neg"]), ("unknown", [])]:
        files.write(f"export/{name}.jsonl", doccano(*labels))
    found = files.read(files="export")
    assert (found.votes, found.ties()) == ([("1", "a", "pos"), ("1", "b", "neg")], 1)
    assert files.read(files="export", present="pos").labels == ["present", "absent"]


def test_a_shared_doccano_export_is_refused(files):
    assert "names no annotators" in files.refusal(doccano("pos"), "all.jsonl")


def prodigy(who, answer, **more):
    return {
        "text": "Fine",
        "_input_hash": -5,
        "_task_hash": 6,
        "_annotator_id": who,
        "answer": answer,
        **more,
    }


def test_in_a_binary_prodigy_task_rejecting_is_a_vote(files):
    answers = [("A", "accept"), ("B", "reject"), ("A", "reject"), ("C", "ignore")]
    found = files.read(json_lines(*(prodigy(*each, label="TOXIC") for each in answers)), "x.jsonl")
    assert found.votes == [("-5", "A", "reject"), ("-5", "B", "reject")]
    assert found.notes == {"superseded": 1, "skipped": 1}


def test_each_label_of_a_binary_prodigy_task_is_a_question(files):
    export = json_lines(prodigy("A", "accept", label="TOXIC"), prodigy("A", "reject", label="SPAM"))
    assert 'questions "SPAM", "TOXIC"' in files.refusal(export, "x.jsonl")
    assert files.read(export, "x.jsonl", label="TOXIC").labels == ["accept"]


USERS, VALUES, STATUSES = (
    ["a", "b", "c", "d"],
    ["pos", "neg", "neg", None],
    ["submitted", "submitted", "draft", "discarded"],
)
RESPONSES = [{"user_id": u, "value": v, "status": s} for u, v, s in zip(USERS, VALUES, STATUSES, strict=True)]
ARGILLA_FLAT = {
    "id": "r1",
    "status": "completed",
    "text": "Fine",
    "mood.responses": VALUES,
    "mood.responses.users": USERS,
    "mood.responses.status": STATUSES,
    "mood.suggestion": "pos",
}


@pytest.mark.parametrize(
    "record",
    [
        {
            "id": "r1",
            "fields": {"text": "Fine"},
            "responses": {"mood": RESPONSES},
            "suggestions": {},
            "metadata": {},
        },
        ARGILLA_FLAT,
        {"external_id": "r1", "text": "Fine", "mood": RESPONSES, "mood-suggestion": "pos"},
        {
            "id": "r1",
            "fields": {"text": "Fine"},
            "responses": [r | {"values": {"mood": {"value": r["value"]}}} for r in RESPONSES],
        },
    ],
)
def test_argilla_drafts_and_discards_are_not_votes(files, record):
    found = files.read([record], "records.json")
    assert (found.votes, found.texts) == ([("r1", "a", "pos"), ("r1", "b", "neg")], {"r1": "Fine"})
    assert found.notes == {"draft": 1, "skipped": 1}


def test_argilla_parquet_from_the_hub_is_recognised(files):
    pl.DataFrame([ARGILLA_FLAT]).write_parquet(files.folder / "train.parquet")
    assert files.read(files="train.parquet").labels == ["pos", "neg"]


MTURK = """HITId,WorkerId,AssignmentStatus,Input.tweet,Answer.mood.label,Approve,Reject
H1,W1,Approved,Salt &amp; vinegar,pos
H1,W2,Rejected,Salt &amp; vinegar,neg
H1,W3,Submitted,Salt &amp; vinegar,neg
"""
TOLOKA = """INPUT:text|OUTPUT:mood|GOLDEN:mood|ASSIGNMENT:task_id|ASSIGNMENT:worker_id|ASSIGNMENT:status
Salt & vinegar|pos||H1|W1|APPROVED
Salt & vinegar|neg||H1|W2|REJECTED
|||||
Salt & vinegar|neg||H1|W3|SUBMITTED
""".replace("|", "\t")


@pytest.mark.parametrize("export", [MTURK, TOLOKA], ids=["mturk", "toloka"])
def test_rejected_crowd_work_is_left_out_and_counted(files, export):
    found = files.read(export)
    assert (found.votes, found.notes) == ([("H1", "W1", "pos"), ("H1", "W3", "neg")], {"rejected": 1})
    assert found.texts == {"H1": "Salt & vinegar"}
    assert len(files.read(export, keep="rejected", label="mood").votes) == 3


def test_toloka_control_tasks_are_left_out_unless_kept(files):
    export = TOLOKA + "Easy\tpos\tpos\tH2\tW1\tAPPROVED\n"
    assert files.read(export).notes["control_task"] == 1
    kept = files.read(export, keep="control_task", trusted="GOLDEN:mood")
    assert kept.rows("reference_labels") == [("H2", "trusted", "pos")]


def test_lewidi_keys_restart_in_each_split(files):
    old = {"text": "Fine", "annotators": "Ann1,Ann2", "annotations": "0,1", "split": "dev"}
    new = {
        "text": {"post": "Hi", "reply": "Bye"},
        "annotators": "Ann1",
        "annotations": {"Ann1": "1"},
        "split": "test",
    }
    assert files.read({"1": old}, "x.json").votes == [("1_dev", "Ann1", "0"), ("1_dev", "Ann2", "1")]
    assert files.read({"1": new}, "x.json").texts == {"1_test": "Hi\n\nBye"}
    assert "lists 2 annotators but 1 labels" in files.refusal({"1": old | {"annotations": "0"}}, "x.json")


def test_exports_of_two_tools_are_not_mixed(files):
    paths = [files.write("a.csv", MTURK), files.write("b.tsv", TOLOKA)]
    assert "a.csv is a MTurk export, but b.tsv is a Toloka export" in files.refusal(files=paths)
