import csv
import zipfile

import polars as pl
import pytest

from annomap_assets.store.sheets import unescape_formula, write_sheet
from annomap_tests.ingest.support import Files

TEXTS = [
    "=1+1",
    "{=SUM(A1)}",
    "@user hello",
    "+cmd",
    "-1",
    "'=already",
    "it's fine",
    "http://localhost/x",
    "007",
]


def test_no_csv_cell_starts_like_a_formula_and_the_texts_come_back(tmp_path):
    write_sheet(pl.DataFrame({"text": TEXTS}), tmp_path / "sheet.csv")
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row["text"] for row in csv.DictReader(file)]
    assert cells[:6] == ["'=1+1", "{=SUM(A1)}", "'@user hello", "'+cmd", "-1", "''=already"]
    assert pl.select(unescape_formula(pl.lit(pl.Series(cells)))).to_series().to_list() == TEXTS


def test_an_excel_sheet_holds_no_formula_or_link(tmp_path):
    write_sheet(pl.DataFrame({"text": TEXTS}), tmp_path / "sheet.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "sheet.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert "<f" not in sheet
    assert "hyperlink" not in sheet
    assert pl.read_excel(tmp_path / "sheet.xlsx")["text"].to_list() == TEXTS


@pytest.mark.parametrize("long", ["word " * 15_000 + "end", "😀" * 20_000, "a" * 32_766 + " =1+1"], ids=len)
def test_a_text_too_long_for_a_cell_goes_on_in_the_next_and_comes_back_whole(annomap, long):
    texts = ["before", long, "after"]
    votes = pl.DataFrame({"text": texts * 2, "coder": list("aaabbb"), "label": list("xyxyyx")})
    votes.write_csv(annomap.folder / "votes.csv")
    path = annomap.folder / "review.xlsx"
    write_sheet(pl.DataFrame({"item_id": texts, "text": texts, "reviewed_label": list("xxy")}), path)
    cells = pl.read_excel(path).select(pl.col("^text.*$")).rows()
    assert ["".join(filter(None, row)) for row in cells] == texts
    assert max(len(cell.encode("utf-16-le")) for cell in filter(None, cells[1])) <= 2 * 32_767
    found = Files(annomap.folder).read(files="votes.csv", reviews="review.xlsx")
    assert {item: label for item, _, label, *_ in found.rows("reviews")} == dict(
        zip(texts, "xxy", strict=True)
    )
