"""A study, counts and pairs from `add` to the pages and the exports."""

import csv
import json
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

from annomap_tests.studies.support import add, built, mixed_rows, write
from annomap_tests.support import Annomap

EXAMPLES = Path(__file__).parents[2] / "sql" / "examples" / "studies"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    annomap = Annomap(tmp_path_factory.mktemp("study"))
    add(annomap, write(annomap, "v.csv", mixed_rows()), "--all-questions")
    counts = ["item,yes,no", *(f"{at},{at % 6},{5 - at % 6}" for at in range(30))]
    add(annomap, write(annomap, "c.csv", counts), "--count", "yes", "--count", "no", name="counts")
    pairs = [
        f"{at},{who},s{at % 3},s{(at + 1) % 3},{'left' if at % 3 < 2 else 'right'}"
        for at in range(30)
        for who in "ab"
    ]
    path = write(annomap, "p.csv", ["item,judge,l,r,winner", *pairs])
    add(annomap, path, "--pair", "l", "--pair", "r", name="pairs")
    annomap.output = annomap("run")
    return annomap


def test_the_studys_page_opens_with_the_worst_question_and_names_people_alike(project, page):
    assert "Findings for s\n" in project.output
    page.goto((project.folder / "reports/s.html").as_uri())
    alphas = [float(cell.split()[0]) for cell in page.locator('td[data-heading="Alpha"]').all_inner_texts()]
    assert len(alphas) == 4
    assert alphas == sorted(alphas)
    [eve] = project.rows("select distinct pseudonym from pseudonyms where annotator_id = 'eve'")
    assert f"That goes for {eve['pseudonym']}" in page.inner_text("#findings")
    assert "3 questions, with 2 tags" in page.inner_text("header")

    page.click("#review summary")
    link = page.locator("#review td a").nth(2)
    text = link.inner_text()
    link.click()
    expect(page.locator("#item")).to_contain_text(text)
    page.get_by_role("link", name="Back to the study").click()
    page.locator("#agreement").get_by_role("link", name="anger").click()
    expect(page.locator("#item")).to_contain_text("Score: ")
    assert "match" not in page.text_content("main").lower()


def test_tables_that_need_annotators_say_why_counts_leave_them_empty(project):
    rows = project.rows(
        "select asset, row_count from status where dataset = 'counts' and reason like '%only counts%'"
    )
    assert {row["asset"] for row in rows} >= {"annotator_reports", "camps", "annotator_pairs"}
    assert not any(row["row_count"] for row in rows)
    assert project.rows("select count(*) as n from review_queue where dataset = 'counts'") == [{"n": 30}]
    assert 'id="annotators"' not in (project.folder / "reports/counts.html").read_text()


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.sql")), ids=lambda path: path.stem)
def test_an_example_query_answers(project, example):
    assert project.rows(example.read_text(encoding="utf-8"))


def test_each_kind_exports_a_training_set(project, tmp_path):
    def exported(what, dataset):
        project("export", what, tmp_path / "out.jsonl", "--dataset", dataset, "--overwrite")
        return pl.read_ndjson(tmp_path / "out.jsonl")

    assert exported("training-set", "s.targets").filter(item_id="i4")["tags"].to_list() == [["age", "faith"]]
    assert exported("training-set", "s.anger").filter(item_id="i20")["label"][0] == pytest.approx(50, abs=12)
    assert exported("training-set", "counts").height == 30
    assert exported("questions", "s").height == 4
    assert exported("tag_agreements", "s").height == 2
    project("export", "label-studio", tmp_path / "tasks.json", "--dataset", "s", "--top", 3)
    assert len(json.loads((tmp_path / "tasks.json").read_text())) == 3


def test_one_review_sheet_covers_the_study_and_reads_back(project, annomap):
    sheet = annomap.folder / "review.csv"
    project("export", "review-sheet", sheet, "--dataset", "s", "--top", 40)
    rows = list(csv.DictReader(sheet.read_text(encoding="utf-8-sig").splitlines()))
    assert len({row["item_id"] for row in rows}) == len(rows) == 40
    next(row for row in rows if row["item_id"] == "i0").update(
        {"reviewed: rude": "No", "reviewed: anger": "12.5", "reviewed: targets": "faith"}
    )
    write(annomap, sheet.name, [list(rows[0]), *(list(row.values()) for row in rows)])
    add(annomap, project.folder / "v.csv", "--all-questions")
    add(annomap, sheet, "--reviewed")
    reviews = built(annomap, "reviews").filter(pl.col("dataset") != "s.anger")
    assert dict(reviews["dataset", "label"].rows()) == {
        "s.rude": "no",
        "s.targets.age": "absent",
        "s.targets.faith": "present",
    }
    assert built(annomap, "item_scores").filter("is_trusted")["item_id", "score"].rows() == [("i0", 12.5)]


@pytest.mark.parametrize(
    "options",
    [["--label", "anger", "--interval"], ["--count", "anger", "--count", "calm"]],
    ids=["slider", "counts"],
)
def test_a_slider_and_counts_get_a_data_map(annomap, tiny_encoder, options):
    annomap.configure(
        f'[analysis]\nencoder = "{tiny_encoder}"\n[models.quick]\nepochs = 2\n[models.disco]\nepochs = 2'
    )
    rows = [(*row, "calm" if row[0] == "item" else 100 - row[4]) for row in mixed_rows()]
    add(annomap, write(annomap, "v.csv", rows), *options)
    maps = built(annomap, "data_maps")
    assert maps.filter(model="quick").height == 40
    assert maps.filter(model="disco").height == (200 if "--interval" in options else 0)


def test_a_study_answered_by_chance_promises_no_wrong_labels_to_find(annomap):
    rows = [
        f"{at},{who},{'yn'[at >> who & 1]},{'yn'[at >> who + 1 & 1]}" for at in range(64) for who in range(3)
    ]
    add(annomap, write(annomap, "v.csv", ["item,annotator,a,b", *rows]), "--question", "a", "--question", "b")
    annomap("run", "--asset", "overview", "--asset", "study_annotators")
    [findings] = built(annomap, "study_reports")["findings"]
    assert findings[0].startswith("Do not")
    assert not any("annomap review" in each for each in findings)


def test_a_studys_page_waits_for_a_question_whose_annotators_have_no_pseudonyms_yet(annomap):
    add(annomap, write(annomap, "v.csv", mixed_rows()), "--all-questions")
    annomap("run", "--asset", "annotator_reports")
    annomap("run", "--asset", "overview")
    assert "rude is not built yet" in (annomap.folder / "reports" / "s.html").read_text()
