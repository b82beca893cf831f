"""Delimited files, workbooks, JSON and Parquet, as people really save them."""

import polars as pl
import pytest
import xlsxwriter

from annomap_assets.ingest import limits
from annomap_assets.ingest.formats import delimited, json_records
from annomap_tests.ingest.support import CLEAN, CLEAN_VOTES, HEADER, json_lines, long

ROWS = [line.split("|") for line in CLEAN.replace('"Good, very good"', "Good").replace(",", "|").splitlines()]


def saved(separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in ROWS)


SAME = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "semicolons": saved(";"),
    "tabs": saved("\t"),
    "bars": saved("|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "trailing separators": saved(end=",\n"),
    "trailing separators below the header": HEADER + saved(end=",\n").partition("\n")[2],
    "title": "Labels of round 1\n\n" + CLEAN,
    "export details": "Exported:,2024-01-02,,\nBy:,ann,,\n,,,\n" + CLEAN,
    "separator line": "sep=;\n" + saved(";"),
    "empty rows": CLEAN.replace("bob,no\n", "bob,no\n\n   \n,,,\n"),
    "totals": CLEAN + "Total,,,4\n",
    "joined files": CLEAN.replace("2,Café,ann", HEADER + "2,Café,ann"),
    "header in words": CLEAN.replace(HEADER, "Item ID ,TEXT,Annotator,Label\n"),
    "index column": "".join(f"{number or ''},{line}\n" for number, line in enumerate(CLEAN.splitlines())),
    "spaces around values": CLEAN.replace("2,Café,bob,no", " 2 ,Cafe\u0301 , bob, no "),
}


@pytest.mark.parametrize("how", SAME)
def test_a_csv_saved_another_way_gives_the_same_votes(files, how):
    found = files.read(SAME[how])
    assert found.votes == CLEAN_VOTES
    assert found.texts["2"] == "Café"


def test_ids_and_labels_stay_text(files):
    assert files.read(long("1.1,007,yes", "1.10,7,no")).votes == [("1.1", "007", "yes"), ("1.10", "7", "no")]
    as_numbers = '{"id": 1.1, "rater": 7, "label": true}\n{"id": 1.10, "rater": 7, "label": false}'
    assert files.read(as_numbers, "votes.jsonl").votes == [("1.1", "7", "true"), ("1.10", "7", "false")]


def test_a_first_quote_far_down_the_file_is_read(files):
    rows = "".join(f"{number},text {number},ann,a\n" for number in range(30_000))
    found = files.read(HEADER + rows + '30000,"well, no",ann,b\n')
    assert (len(found.votes), found.texts["30000"]) == (30_001, "well, no")


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("3,well, no,ann,yes\n", "line 6: 5 fields"),
        ("3,ann,yes\n", "line 6: 3 fields"),
        ('3,"two\nlines",ann,yes\n\n4,a,b,ann,yes\n', "line 9: 5 fields"),
        ('3,"open,ann,yes\n4,"next",ann,no\n', "line 6: a quotation mark"),
        ('3,cut short,ann,"ye', "line 6: a quotation mark"),
        ("3,cut sh", "line 6: 2 fields"),
        ("3,text,,yes\n", "line 6: this label has no annotator"),
        (",text,ann,yes\n", "line 6: this label has no item"),
    ],
)
@pytest.mark.parametrize("words", [1, 20])
def test_a_broken_row_is_named_by_its_line(files, tail, message, words):
    assert f"votes.csv, {message}" in files.refusal(CLEAN.replace("Café", "Café " * words) + tail)


def test_long_texts_stay_with_their_items_across_blocks_of_the_file(files, monkeypatch):
    monkeypatch.setattr(delimited, "LONGEST_ROW", 1000)
    texts = {str(n): None if 100 < n < 200 else f"Text {n % 70}, {'long ' * 10}\nindeed" for n in range(300)}
    rows = [f'{n},"{text or ""}",{who},yes\n' for n, text in texts.items() for who in ("ann", "bob")]
    assert files.read(HEADER + "".join(rows)).texts == texts


def test_a_tsv_may_quote_its_fields_or_not(files):
    header = HEADER.replace(",", "\t")
    assert files.read(header + '1\t"Hi" he said\tann\tyes\n2\t"open\tann\tno\n', "v.tsv").texts == {
        "1": '"Hi" he said',
        "2": '"open',
    }
    assert files.read(header + '1\t"say ""hi""\nnow"\tann\tyes\n', "v.tsv").texts == {"1": 'say "hi"\nnow'}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_needs_only_the_setting_that_the_error_names(files, encoding):
    content = CLEAN.encode(encoding)
    assert "--encoding" in files.refusal(content)
    assert files.read(content, encoding=encoding).texts["2"] == "Café"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.csv", "", "is empty"),
        ("v.csv", HEADER, "no rows"),
        ("v.csv", "id,label,label,rater\n1,a,b,c\n", '2 columns are named "label"'),
        ("v.json", '[{"id": 1, "label": "a"},\n{"id": 2, "la', "line 2, column 11"),
        ("v.jsonl", '{"id": 1}\n[1]\n', "line 2: a record must be an object"),
        ("v.json", '{"1": {"label": "a"}, "1": {"label": "b"}}', 'key "1" twice'),
        ("v.json", "[" * 100_000, "nesting"),
        ("v.json", '{"a":' * 40 + "1" + "}" * 40, "nested deeper"),
        ("v.parquet", b"PAR1\0\0", "not a whole Parquet file"),
        ("v.xlsx", b"PK\3\4", "not a readable workbook"),
        ("v.zip", b"PK\3\4", "could not be unpacked"),
        ("v.csv.gz", b"\x1f\x8b\x08", "could not be unpacked"),
        ("v.tgz", b"", "Unpack it"),
        ("v.pdf", b"%PDF", "no format that can be read"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_an_unreadable_file_gets_a_message(files, name, content, message):
    assert message in files.refusal(content, name)


def test_a_missing_file_gets_a_message(files):
    assert f"There is no table at {files.folder / 'gone.csv'}" in files.refusal(files="gone.csv")


def test_input_past_a_limit_is_refused(files):
    text = "x" * (limits.TEXT_CHARACTERS + 1)
    assert "line 2: the text is over the limit" in files.refusal(f"{HEADER}1,{text},ann,yes\n")
    assert "limit of 2,000 classes" in files.refusal(long(*(f"{n},ann,class {n}" for n in range(2001))))
    with (files.folder / "huge.json").open("wb") as file:
        file.truncate(limits.DOCUMENT_BYTES + 1)
    assert "limit for its format is 1 GB" in files.refusal(files="huge.json")


def write_workbook(path, hidden=(), **sheets):
    with xlsxwriter.Workbook(path) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            if name in hidden:
                sheet.hide()
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path.name


def test_a_workbook_is_read_past_its_notes_and_title(files):
    rows = [[], ["Round 1"], [], ROWS[0], *([int(row[0]), *row[1:]] for row in ROWS[1:])]
    name = write_workbook(files.folder / "v.xlsx", notes=[["Read me"], ["Be careful"]], votes=rows)
    assert files.read(files=name).votes == CLEAN_VOTES
    write_workbook(files.folder / name, votes=[*rows, [3, "text", None, "yes"]])
    assert 'sheet "votes", row 9: this label has no annotator' in files.refusal(files=name)


def test_each_annotator_may_have_a_worksheet(files):
    name = write_workbook(
        files.folder / "v.xlsx", ann=[["id", "label"], [1, "yes"]], bob=[["id", "label"], [1, "no"]]
    )
    assert "--sheet" in files.refusal(files=name)
    assert files.read(files=name, sheet=["ann", "bob"]).votes == CLEAN_VOTES[:2]


def test_parquet_numbers_that_pandas_made_floats_are_whole(files):
    frame = pl.DataFrame({"id": [1.0, 1.0, 2.0], "rater": [7, 8, 7], "label": [1.0, 0.0, float("nan")]})
    frame.write_parquet(files.folder / "v.parquet")
    assert files.read(files="v.parquet").votes == [("1", "7", "1"), ("1", "8", "0")]


VOTES = [{"id": 8, "annotator": "ann", "label": "yes"}, {"id": 9, "annotator": "bob", "label": "no"}]
FLAT = [vote | {"id": 1} for vote in VOTES]


@pytest.mark.parametrize(
    "content",
    [
        {"version": 2, "rows": FLAT},
        {"id": [1, 1], "annotator": ["ann", "bob"], "label": ["yes", "no"]},
        {"id": {"0": 1, "1": 1}, "annotator": {"0": "ann", "1": "bob"}, "label": {"0": "yes", "1": "no"}},
        [{"id": 1, "label": "final", "annotations": VOTES}],
        {"1": {"votes": VOTES}},
        [{"id": 1, "annotators": ["ann", "bob"], "labels": ["yes", "no"]}],
        [{"id": 1, "labels": {"ann": "yes", "bob": "no"}}],
        json_lines(*FLAT),
    ],
)
def test_json_may_be_laid_out_in_the_usual_ways(files, content):
    assert files.read(content, "votes.json").votes == CLEAN_VOTES[:2]


def test_half_an_emoji_does_not_stop_the_read(files):
    assert files.read('{"id": 1, "text": "cut \\ud83d", "rater": "a", "label": "x"}', "v.jsonl").texts == {
        "1": "cut ?"
    }


def test_json_lines_have_the_limit_of_tables_and_are_read_in_batches(files, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100)
    monkeypatch.setattr(json_records, "_BATCH_ROWS", 2)
    records = [{"id": item, "rater": who, "label": label} for item, who, label in CLEAN_VOTES]
    records[-1]["text"] = "Late"
    for name in ("v.jsonl", "v.json"):
        found = files.read(json_lines(*records), name)
        assert (found.votes, found.texts["2"]) == (CLEAN_VOTES, "Late")
    assert "limit for its format" in files.refusal(records, "v.json")
    monkeypatch.setattr(limits, "TABLE_BYTES", 100)
    assert "limit for its format" in files.refusal(json_lines(*records), "v.jsonl")


@pytest.mark.parametrize("name", ["v.csv", "v.jsonl", "v.parquet"])
def test_input_at_a_limit_is_read_and_one_column_more_is_not(files, monkeypatch, name):
    monkeypatch.setattr(limits, "COLUMNS", 4)
    text, label = "字" * limits.TEXT_CHARACTERS, "x" * limits.LABEL_CHARACTERS
    frame = pl.DataFrame({"id": [1, 1], "text": text, "rater": ["a", "b"], "label": label})
    write = {"v.csv": "write_csv", "v.jsonl": "write_ndjson", "v.parquet": "write_parquet"}[name]
    getattr(frame, write)(files.folder / name)
    found = files.read(files=name)
    assert (found.texts, found.classes) == ({"1": text}, [label])
    getattr(frame.with_columns(more=1), write)(files.folder / name)
    assert "over the limit of 4" in files.refusal(files=name)


def test_each_workbook_may_have_its_own_worksheet(files):
    votes = write_workbook(
        files.folder / "v.xlsx", old=[["id", "x"], [1, 2]], new=[["id", "rater", "label"], *CLEAN_VOTES]
    )
    texts = write_workbook(
        files.folder / "t.xlsx", new=[["id", "text"], [1, "Wrong"]], final=[["id", "text"], [1, "Good"]]
    )
    found = files.read(files=votes, item_files=texts, sheet=["new", "t.xlsx=final"])
    assert (found.votes, found.texts["1"]) == (CLEAN_VOTES, "Good")


def test_the_index_of_pandas_split_is_the_item(files):
    split = {"columns": ["rater_1", "rater_2"], "index": ["b", "a"], "data": [["x", "y"], ["y", None]]}
    assert files.read(split, "v.json").votes == [
        ("a", "rater_1", "y"),
        ("b", "rater_1", "x"),
        ("b", "rater_2", "y"),
    ]
