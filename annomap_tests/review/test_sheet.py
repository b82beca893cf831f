"""The review sheet. The saved one is an export of synthetic votes, filled in and saved with LibreOffice 7.4."""

import zipfile
from pathlib import Path

import polars as pl

from annomap_tests.support import small_project


def test_the_label_and_the_cause_have_a_list_to_choose_from(annomap, tmp_path):
    small_project(annomap)("export", "review-sheet", path := tmp_path / "sheet.xlsx")
    rules = zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml").decode()
    assert 'sqref="D2:D31"><formula1>choices!$A$1:$A$4<' in rules
    assert 'sqref="F2:F31"><formula1>choices!$A$5:$A$7<' in rules
    choices = pl.read_excel(path, sheet_name="choices", has_header=False).to_series().to_list()
    assert choices == ["no", "yes", "(both fair)", "(unusable)", "slip", "guidelines", "ambiguous text"]


def test_a_sheet_that_a_spreadsheet_program_saved_is_read_and_its_notes_reach_the_report(annomap):
    sheet = Path(__file__).with_name("saved_by_libreoffice.xlsx")
    small_project(annomap)("add", sheet, "--name", "votes", "--reviewed")
    annomap("run", "--asset", "report", "--asset", "final_labels")
    query = "select item_id, coalesce(reviews.label, outcome), cause, note, verdict from reviews join final_labels "
    assert [tuple(row.values()) for row in annomap.rows(query + "using (item_id) order by item_id")] == [
        ("i13", "both fair", "guidelines", "Très vague", "honest disagreement"),
        ("i18", "unusable", None, None, "unusable"),
        ("i29", "yes", "slip", "=1+1", "settled"),
    ]
    assert "Très vague" in (annomap.folder / "reports" / "votes.html").read_text(encoding="utf-8")
