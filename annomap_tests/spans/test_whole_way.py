"""From files of spans, through a review, to a corpus."""

import csv
import json

import polars as pl
import pytest

import annomap as library
from annomap_tests.ingest.support import Files, delimited, json_lines
from annomap_tests.spans.crowds import crowd
from annomap_tests.spans.support import covered, span
from annomap_tests.spans.test_reading import labelled, task
from annomap_tests.support import Annomap

HOSTILE = "=1+1 <script>document.title='run'</script> Acme"


def synthetic(texts):
    votes, truth = crowd(texts, people=5)
    answers = {"p0": [span(HOSTILE, "Acme", "A")], "p1": [span(HOSTILE, "</script> Acme", "B")], "p2": []}
    return votes + [
        {"item": "x", "text": HOSTILE, "annotator": who, "spans": each} for who, each in answers.items()
    ], truth


def lines_of(path):
    return {row["item_id"]: row for row in map(json.loads, path.read_text().splitlines())}


def edges(row):
    return [(each["start"], each["end"], each["label"]) for each in row["spans"]]


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_encoder):
    """Reviewed on a sheet, and then run whole. Tests only read it."""
    annomap, (votes, truth) = Annomap(folder := tmp_path_factory.mktemp("spans")), synthetic(30)
    annomap.configure(f'[analysis]\nencoder = "{tiny_encoder}"\n[report]\nfigures = []')
    (folder / "votes.jsonl").write_text(json_lines(*votes))
    perfect = (
        {"item": str(at), "spans": [each[1:] for each in truth if each[0] == str(at)]} for at in range(30)
    )
    (folder / "gpt.jsonl").write_text(json_lines(*perfect))
    annomap("add", folder / "votes.jsonl", "--name", "names", "--machine", folder / "gpt.jsonl")
    annomap("export", "review-sheet", folder / "sheet.csv")
    with (folder / "sheet.csv").open(encoding="utf-8-sig") as file:
        rows = {row["item_id"]: row for row in csv.DictReader(file)}
    for item, answer in {"0": "ok", "1": "none", "2": "(unusable)", "x": 'B "Acme"'}.items():
        rows[item]["reviewed_label"] = answer
    (folder / "sheet.csv").write_text(delimited([list(rows["x"]), *(row.values() for row in rows.values())]))
    annomap("add", folder / "sheet.csv", "--name", "names", "--reviewed")
    annomap("run")
    annomap("export", "training-set", folder / "corpus.jsonl")
    annomap.sheet, annomap.corpus = rows, lines_of(folder / "corpus.jsonl")
    return annomap


def test_a_review_settles_its_own_texts_and_no_others(project):
    corpus, queue = project.corpus, project.rows("from review_queue order by rank")
    assert project.sheet["x"]["votes"] == 'A "Acme" @43: 1; B "</script> Acme" @33: 1; none: 1'
    assert (edges(corpus["x"]), edges(corpus["1"]), "2" in corpus) == ([(43, 47, "B")], [], False)
    assert {item for item, row in corpus.items() if row["source"] == "review"} == {"0", "1", "x"}
    assert {row["item_id"] for row in queue[-4:]} == {"0", "1", "2", "x"}
    assert {row["item_id"] for row in queue if row["label"] != project.sheet[row["item_id"]]["label"]} == {
        "1",
        "x",
    }
    final = project.rows("select item_id, start_char, end_char, label from final_spans where item_id <> '2'")
    assert {tuple(row.values()) for row in final} == {
        (item, *each) for item in corpus for each in edges(corpus[item])
    }


@pytest.mark.parametrize("suffix", ["conll", "json", "xlsx"])
def test_every_format_reads_back_as_the_same_spans(project, tmp_path, suffix):
    project("export", "training-set", tmp_path / f"corpus.{suffix}")
    (tmp_path / f"copy.{suffix}").write_bytes((tmp_path / f"corpus.{suffix}").read_bytes())
    result = Files(tmp_path).read(files=f"co*.{suffix}", spans=True, annotator_from="file")

    def squeezed(items):
        return sorted([("".join(words.split()), label) for words, label in spans] for spans in items)

    expected = ([(each["text"], each["label"]) for each in row["spans"]] for row in project.corpus.values())
    assert squeezed(covered(result)["corpus"]) == squeezed(expected)


def test_the_card_and_the_feedback_speak_of_spans(project, tmp_path):
    project("export", "dataset-card", tmp_path / "card.md")
    project("export", "feedback", tmp_path / "pages")
    (exact,) = project.rows(
        "select value from span_agreements where label is null and coefficient = 'f1_exact'"
    )
    assert "token-classification" in (card := (tmp_path / "card.md").read_text())
    assert f"exact F1 is {exact['value']:.2f}" in card
    assert "A &#34;Acme&#34; @43" in (tmp_path / "pages" / "p0.html").read_text()


def test_a_perfect_machine_beats_each_annotator(project):
    differences = [row["difference"] for row in project.rows("from span_comparisons")]
    assert len(differences) == 5
    assert min(differences) > 0


def test_the_map_has_a_point_for_each_span_and_its_model_learns(project):
    counts = "count(*) filter (is_kept) as quick, count(*) filter (votes > 0) as disco"
    maps = project.rows(
        "select model, count(*) as n, avg(probabilities[5] - probabilities[1]) as gain from span_maps group by model"
    )
    assert [{row["model"]: row["n"] for row in maps}] == project.rows(f"select {counts} from span_candidates")
    assert all(row["gain"] > 0 for row in maps)
    assert not project.rows("from status where state not in ('current', 'skipped')")


def test_the_page_aligns_everyones_spans_and_keeps_texts_as_text(project, page):
    errors = []
    page.on("pageerror", errors.append)
    page.goto((project.folder / "reports" / "names.html").as_uri())
    page.click("#review h2")
    entry = page.locator("#review .marked").last.locator("details", has_text="Item x:")
    entry.locator("summary").click()
    marks = entry.locator("dd[dir] mark")
    assert sorted(marks.all_inner_texts()) == ["</script> Acme", "Acme", "Acme"]
    assert len({round(box["x"] + box["width"]) for box in (each.bounding_box() for each in marks.all())}) == 1
    assert page.title().startswith("names")
    assert not errors
    assert "p0" not in page.text_content("main")


def test_from_python_a_label_studio_review_comes_back(tmp_path):
    votes = pl.DataFrame(synthetic(6)[0])
    tasks = json.loads(library.analyze(votes).export("label-studio", tmp_path / "tasks.json").read_text())
    for at, each in enumerate(tasks):
        result = [] if at else each["predictions"][0]["result"]
        each |= {"id": at, "annotations": [{"completed_by": 1, "result": result}] * (at < 2)}
    (tmp_path / "back.json").write_text(json.dumps(tasks))
    corpus = lines_of(
        library.analyze(votes, reviewed=tmp_path / "back.json").export("training-set", tmp_path / "c.jsonl")
    )
    accepted, emptied, unseen = (corpus[each["data"]["item_id"]] for each in tasks[:3])
    assert [each["source"] for each in (accepted, emptied, unseen)] == ["review", "review", "votes"]
    assert (len(accepted["spans"]), emptied["spans"]) == (len(tasks[0]["predictions"][0]["result"]), [])


def test_spans_are_one_question_of_a_study(annomap, tmp_path):
    def answer(text, mood):
        return [{"from_name": "mood", "value": {"choices": [mood]}}, labelled(span(text, "Rome", "LOC"))]

    texts = [f"day {at} in Rome" for at in range(4)]
    tasks = [
        task(answer(text, "glad"), answer(text, "sad")[: 1 + at % 2], text=text, id=at)
        for at, text in enumerate(texts)
    ]
    (tmp_path / "x.json").write_text(json.dumps(tasks))
    annomap.configure('[analysis]\nencoder = "none"')
    annomap("add", tmp_path / "x.json", "--name", "s", "--all-questions")
    annomap("run")
    annomap("export", "review-sheet", tmp_path / "r.csv")
    annomap("export", "dataset-card", tmp_path / "card.md")
    sheet = pl.read_csv(tmp_path / "r.csv").with_columns(pl.lit("ok").alias("reviewed: ner"))
    sheet.write_csv(tmp_path / "r.csv")
    annomap("add", tmp_path / "r.csv", "--name", "s", "--reviewed")
    annomap("export", "final_spans", tmp_path / "f.csv", "--dataset", "s.ner")
    assert pl.read_csv(tmp_path / "f.csv")["text", "source"].rows() == [("Rome", "review")] * 4
