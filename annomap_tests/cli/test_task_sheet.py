"""A filled-in sheet of next tasks adds its votes, and changes nothing else."""

import polars as pl
import pytest

from annomap_assets.library.exports.task_sheet import can_be_read_back, own_sheet
from annomap_assets.project.folder import Project
from annomap_assets.questions.reading import read_dataset
from annomap_assets.store.sheets import write_sheet
from annomap_tests.ingest.support import Files, Result
from annomap_tests.studies.support import add, mixed_rows, write

ROWS = "id,post,reply,rater,label,l,r,asks\n" + "".join(
    f"{at},@user {at} wrote this,and got answer {at},{who},{label},s1,s2,{asks}\n"
    for at, asks in enumerate(["tone", "tone", "form", "form"])
    for who, label in (("ann", "left"), ("bob", "right"))
)
COLUMNS = ("--item", "id", "--annotator", "rater", "--label", "label", "--text", "post")


@pytest.mark.parametrize(
    ("options", "dataset"),
    [
        ([], "mine"),
        (["--text", "reply"], "mine"),
        (["--round", "asks"], "mine"),
        (["--where", "asks=tone"], "mine"),
        (["--pair", "l", "--pair", "r"], "mine"),
        (["--question-column", "asks"], "mine.tone"),
    ],
    ids=["plain", "two texts", "rounds", "where", "pair", "rubric"],
)
def test_the_sheet_is_one_more_of_the_datasets_files(tmp_path, options, dataset):
    files = Files(tmp_path)
    files.write("votes/a.csv", ROWS)
    files.add("votes", *COLUMNS, *options)
    project = Project.load(tmp_path)
    own = project.settings.datasets[dataset]
    before = Result(read_dataset(project, own))
    assert can_be_read_back(project.settings, dataset)
    tasks = before.tables["items"].filter(item_id="0").select("item_id", "text", annotator=pl.lit("cy"))
    sheet = own_sheet(tasks, own, before.tables["pairs"])
    write_sheet(sheet.with_columns(label=pl.lit("left")), tmp_path / "votes" / "b.csv")
    after = Result(read_dataset(project, own))
    assert sorted(after.votes) == sorted([*before.votes, ("0", "cy", "left")])
    assert after.texts == before.texts


@pytest.mark.parametrize(
    ("rows", "options", "dataset"),
    [
        (["item,yes,no", "1,2,1", "2,0,3"], ["--count", "yes", "--count", "no"], "s"),
        (["item,ann,bob", "1,yes,no", "2,no,no"], ["--label", "ann", "--label", "bob"], "s"),
        (list(mixed_rows()), ["--question", "rude", "--question", "targets"], "s.rude"),
    ],
    ids=["counts", "matrix", "beside tags"],
)
def test_no_sheet_is_offered_as_a_file_where_it_would_be_misread(annomap, rows, options, dataset):
    add(annomap, write(annomap, "v.csv", rows), *options)
    assert not can_be_read_back(Project.load(annomap.folder).settings, dataset)
