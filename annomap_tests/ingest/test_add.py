"""The add command, and the step behind it."""

import shlex
import tomllib

import pytest

from annomap_tests.ingest.support import CLEAN, CLEAN_VOTES, long
from annomap_tests.support import Annomap


@pytest.fixture(autouse=True)
def in_the_project(annomap, monkeypatch):
    monkeypatch.chdir(annomap.folder)


def stored(annomap):
    annomap("run", "--asset", "annotations")
    rows = annomap.rows("select item_id, annotator_id, label from annotations order by all")
    return [tuple(row.values()) for row in rows]


def dataset(annomap, name="mine"):
    return tomllib.loads((annomap.folder / "annomap.toml").read_text())["datasets"][name]


def test_add_shows_what_it_understood_and_a_run_stores_the_same(annomap, files):
    shown = annomap("add", files.write("votes.csv", CLEAN + "2,Café,bob,NO\n"), "--name", "mine")
    for part in (
        "2 items, 2 annotators, 4 votes",
        "CSV, one row per vote",
        '"item_id"',
        '"no" (3), "yes" (1)',
    ):
        assert part in shown
    assert stored(annomap) == CLEAN_VOTES
    notes = annomap.rows("select kind, detail from ingest_notes order by kind")
    assert [note["kind"] for note in notes] == ["duplicate", "merged_label"]
    assert all(note["detail"] in shown for note in notes)


def test_the_command_that_an_unclear_file_suggests_works(annomap, files):
    name = files.write("my votes.csv", "id,ann,bob\n1,yes,no\n2,no,no\n")
    message = annomap("add", name, "--name", "mine", "--order", "no,yes", "--map", "n=no", fails=True)
    assert "4 votes" in annomap(*shlex.split(message.partition("Run: annomap")[2]))
    assert dataset(annomap) == {
        "files": [name],
        "item": "id",
        "label": ["ann", "bob"],
        "label_map": {"n": "no"},
        "order": ["no", "yes"],
    }


def test_comments_are_kept_and_a_failed_add_changes_nothing(annomap, files):
    name = files.write("votes.csv", CLEAN)
    annomap("add", name, "--name", "mine", "--cut", "1", fails=True)
    assert [path.name for path in annomap.folder.iterdir()] == [name]
    before = '# Ours\n[datasets.mine]  # first round\nfiles = "old.csv"  # from the team\nheld_out = 0.1  # small\n'
    files.write("annomap.toml", before)
    for options in (
        ["--name", "mine", "--text", "gone"],
        ["--name", "a/b"],
        ["--name", "x", "--encoding", "klingon"],
    ):
        annomap("add", name, *options, fails=True)
    assert (annomap.folder / "annomap.toml").read_text() == before
    annomap("add", name, "--name", "mine")
    after = (annomap.folder / "annomap.toml").read_text()
    assert all(part in after for part in ("# Ours", "# first round", "# from the team", "0.1  # small"))


def test_options_without_a_path_change_the_dataset(annomap, files):
    assert "There is no dataset" in annomap("add", "--name", "mine", fails=True)
    annomap("add", files.write("votes.csv", CLEAN), "--name", "mine", "--machine", "bob")
    annomap("add", "--name", "mine", "--machine", files.write("gpt.csv", "item_id,label\n1,no\n"))
    assert dataset(annomap)["machine"] == ["bob", "gpt.csv"]


def test_a_moved_project_keeps_working(annomap, files, tmp_path):
    annomap("add", annomap.folder / files.write("data [1]/votes.csv", CLEAN), "--name", "mine")
    assert stored(Annomap(annomap.folder.rename(tmp_path / "moved"))) == CLEAN_VOTES


def test_a_run_follows_the_files_and_keeps_the_votes_when_they_break(annomap, files):
    files.write("data/1.csv", CLEAN)
    annomap("add", "data", "--name", "mine")
    files.write("data/2.csv", long("3,ann,no"))
    assert len(stored(annomap)) == 5
    files.write("data/2.csv", long("3,ann,no") + "4,an")
    assert "2.csv, line 3" in annomap("run", "--asset", "annotations", fails=True)
    (annomap.folder / "data").rename(annomap.folder / "elsewhere")
    assert "There is no table at" in annomap("run", "--asset", "annotations", fails=True)
    assert annomap.rows("select count(*) as votes from annotations") == [{"votes": 5}]


def test_reviews_are_used_by_the_next_run(annomap, files):
    annomap("add", files.write("votes.csv", CLEAN), "--name", "mine")
    review = files.write("queue.csv", "item_id,reviewed_label,reviewer\n1,no,cy\n")
    for _ in range(2):
        annomap("add", review, "--name", "mine", "--reviewed")
    assert dataset(annomap)["reviews"] == [review]
    assert len(stored(annomap)) == 4
    assert annomap.rows("select annotator_id, label from reviews") == [{"annotator_id": "cy", "label": "no"}]


def test_an_anonymized_dataset_stores_no_name_even_when_it_fails(annomap, files):
    files.write("data/zebra.csv", "id,label\n1,yes\n1,no\n2,no\n")
    files.write("data/quokka.csv", "id,label\n1,yes\n")
    people = files.write("people.csv", "annotator,age\nzebra,30\n")
    review = files.write("queue.csv", "item_id,reviewed_label,reviewer\n2,yes,quokka\n")
    annomap("add", "data", "--name", "mine", "--anonymize", "--annotator-file", people)
    annomap("add", review, "--name", "mine", "--reviewed")
    pseudonyms = {annotator for _, annotator, _ in stored(annomap)}
    assert len(pseudonyms) == 2
    tables = ["annotations", "annotator_attributes", "ingest_notes"]
    contents = [str(annomap.rows(f"select * from {table}")) for table in tables]
    assert all(any(pseudonym in content for pseudonym in pseudonyms) for content in contents)
    files.write("data/zebra.csv", "id,label\n1,yes,no\n")
    contents.append(annomap("run", "--asset", "annotations", fails=True))
    assert "line 2" in contents[-1]
    contents += [
        path.read_text("latin-1") for path in (annomap.folder / ".annomap").rglob("*") if path.is_file()
    ]
    assert not [content[:200] for content in contents if "zebra" in content or "quokka" in content]


def test_pseudonyms_are_stable_in_a_project_and_differ_between_projects(files, tmp_path):
    first = files.read(CLEAN, anonymize=True).votes
    assert files.read(CLEAN, anonymize=True).votes == first
    other = type(files)(tmp_path / "other").read(CLEAN, anonymize=True).votes
    assert not {vote[1] for vote in first} & {vote[1] for vote in other}
