"""Files that have been through R, pandas or a spreadsheet."""

import pytest

from annomap_tests.ingest.support import CLEAN, delimited


@pytest.mark.parametrize("missing", ["NA", "#N/A", "#DIV/0!", "<NA>"])
def test_a_missing_value_is_an_empty_count_confidence_or_date(files, missing):
    counts = files.read(f"id,yes,no\n1,2,{missing}\n2,1,1\n", count=["yes", "no"])
    assert sorted(counts.labels) == ["no", "yes", "yes", "yes"]
    files.write("items.csv", f"id,gpt,sure,day\n1,yes,0.9,2024-03-31\n2,no,{missing},{missing}\n")
    side = ["--item-file", "items.csv", "--machine", "gpt", "--confidence", "sure", "--date", "day"]
    files.add(files.write("votes.csv", CLEAN), *side)
    found = files.added()
    assert found.tables["machine_labels"].sort("item_id")["confidence"].to_list() == [0.9, None]
    assert [(item, f"{day:%F}") for item, day in found.rows("item_dates")] == [("1", "2024-03-31")]


@pytest.mark.parametrize(
    ("heading", "point"), [("Response ID", ".0"), ("Response\xa0ID", ""), ("Respondent", "")]
)
def test_qualtrics_headers_and_previews_are_no_votes(files, heading, point):
    rows = [
        ("RecordedDate", "Status", "ResponseId", "Q1", "Q2"),
        ("Recorded Date", "Response Type", heading, "It is good", "It is bad"),
        [f'{{"ImportId":"{each}"}}' for each in ("recordedDate", "status", "_recordId", "QID1", "QID2")],
        ("2024-03-31", f"0{point}", "R_0", "yes", "no"),
        ("2024-03-31", f"0{point}", "R_1", "no", "yes"),
        ("2024-03-31", f"1{point}", "R_2", "yes", "yes"),
    ]
    found = files.read(delimited(rows))
    assert found.texts == {"Q1": "It is good", "Q2": "It is bad"}
    assert sorted({who for _, who, _ in found.votes}) == ["R_0", "R_1"]


@pytest.mark.parametrize("option", ["--machine", "--trusted"])
def test_a_side_file_that_was_not_filled_in_is_pointed_out(files, option):
    files.add(files.write("votes.csv", CLEAN), option, files.write("side.csv", "id,label\n1,\n2,\n"))
    assert files.added().notes == {"empty_column": 1}
