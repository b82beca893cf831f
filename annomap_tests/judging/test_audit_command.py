import polars as pl
import pytest

from annomap_assets.store.sheets import write_sheet

# Per 20 items: the coders' label, the machine's and the truth. Recall is 4/6, and precision 4/5.
BLOCK = ["111"] * 3 + ["011", "101", "101", "010"] + ["000"] * 13
ITEMS = {f"{number:03}": row for number, row in enumerate(BLOCK * 10)}
NAMES = {"1": "include", "0": "exclude"}


def write_votes(annomap, items=ITEMS, text="=abstract"):
    rows = [f"{item},{text} {item},{NAMES[a]},{NAMES[a]},{NAMES[m]}" for item, (a, m, _) in items.items()]
    (annomap.folder / "votes.csv").write_text("\n".join(["id,text,one,two,llm", *rows]), encoding="utf-8")


def export(annomap, name, *options):
    path = annomap.folder / name
    annomap("audit", "export", path, *options)
    return pl.read_excel(path) if name.endswith("xlsx") else pl.read_csv(path, infer_schema=False)


def filled(sheet):
    truth = {item: NAMES[row[2]] for item, row in ITEMS.items()}
    return sheet.with_columns(audited_label=pl.col("item_id").replace_strict(truth))


def hand_in(annomap, sheet, name="filled.csv", fails=False):
    write_sheet(sheet, annomap.folder / name)
    return annomap("audit", "import", annomap.folder / name, fails=fails)


def audited(annomap, metric="recall"):
    return annomap.rows(
        "from labeller_evaluations "
        f"where labeller = 'llm' and estimator = 'audit' and label = 'include' and metric = '{metric}'"
    )[0]


@pytest.fixture
def screening(annomap):
    write_votes(annomap)
    options = "--name", "screening", "--label", "one", "--label", "two", "--machine", "llm"
    annomap("add", annomap.folder / "votes.csv", *options)
    return annomap


def test_an_audit_from_plan_to_estimate(screening):
    assert "annomap audit export" in screening("audit", "plan", "--width", "0.3", "--label", "include")
    assert "No audit of these 200 items" in screening("audit", "plan", "--width", "0.01")
    sheet = export(screening, "audit.xlsx")
    assert sheet.columns == ["audit_row", "item_id", "text", "audited_label", "choices"]
    assert sheet.height == 40 + 13 + 10
    assert sheet["text"].str.starts_with("=abstract").all()

    assert "20 new" in hand_in(screening, filled(sheet).head(20), "part.xlsx")
    assert "20 of the audit's 63 rows" in audited(screening)["warning"]
    assert export(screening, "rest.csv")["audit_row"].equals(sheet["audit_row"][20:])

    # As a spreadsheet saves it: sorted, with a title and semicolons, and the ids turned into numbers.
    saved = filled(sheet).sort("item_id").with_columns(pl.col("item_id").cast(int))
    saved = saved.with_columns(pl.col("audited_label").str.to_uppercase() + " ")
    (screening.folder / "saved.csv").write_text(
        "Audit;;;;\n\n" + saved.write_csv(separator=";"), encoding="utf-8"
    )
    assert "43 new and 0 changed" in screening("audit", "import", screening.folder / "saved.csv")
    assert audited(screening)["value"] == pytest.approx(4 / 6)
    assert audited(screening, "precision")["value"] == pytest.approx(4 / 5)
    assert screening.rows("select round(sum(weight)) as items from audit_items") == [{"items": 200}]


def test_the_plan_follows_an_audit_under_way(screening, monkeypatch):
    monkeypatch.chdir(screening.folder)
    counts = "40 of 40 disagreements and ties, and 23 of 160 agreements"
    assert f"Drawn: {counts}" in screening("audit", "export", "audit.xlsx")
    assert f"Answered: {counts}" in hand_in(screening, filled(pl.read_excel("audit.xlsx")))
    assert "should be enough" in screening("audit", "plan", "--width", "0.9")
    advice = screening("audit", "plan", "--width", "0.28", "--label", "include")
    assert "of which 63 are answered" in advice
    command = next(line for line in advice.splitlines() if "annomap audit export" in line)
    assert "rows to audit-2.xlsx" in screening(*command.split()[1:])


def test_a_faulty_sheet_is_refused_by_line_and_nothing_is_lost(screening):
    sheet = filled(export(screening, "audit.csv"))
    assert "may hold answers" in screening("audit", "export", screening.folder / "audit.csv", fails=True)
    assert "has no answers" in screening("audit", "import", screening.folder / "audit.csv", fails=True)
    assert "--new" in screening("audit", "export", screening.folder / "b.csv", "--seed", 5, fails=True)
    first = sheet.head(1)
    both = pl.concat(first.with_columns(audited_label=pl.lit(name)) for name in NAMES.values())
    faults = {
        'line 2: "maybe" is not one of': first.with_columns(audited_label=pl.lit("maybe")),
        "not in this dataset's current audit": first.with_columns(audit_row=pl.lit("row-0")),
        "for the same item": both,
        'no column "audit_row"': first.drop("audit_row"),
    }
    for message, faulty in faults.items():
        assert message in hand_in(screening, faulty, fails=True)
    assert not list(screening.folder.rglob("*.answers.parquet"))

    hand_in(screening, both.head(1))
    assert "1 changed" in hand_in(screening, both.tail(1))
    assert screening.rows("select label from audit_items where label is not null") == [{"label": "exclude"}]
    export(screening, "second.csv", "--new", "--seed", 5)
    assert len(list(screening.folder.rglob("*.answers.parquet"))) == 2


def test_an_audit_outlives_changes_to_the_labels_but_not_to_the_texts(screening):
    hand_in(screening, filled(export(screening, "audit.csv")))
    perfect = {item: row[0] + row[2] * 2 for item, row in ITEMS.items()}
    write_votes(screening, perfect | {f"new{number}": "100" for number in range(5)})
    assert export(screening, "more.csv")["item_id"].sort().to_list() == [f"new{n}" for n in range(5)]
    screening("run", "--asset", "labeller_evaluations")
    assert (audited(screening, "precision")["value"], audited(screening)["n"]) == (1, 63)

    write_votes(screening, text="another abstract")
    screening("run", "--asset", "labeller_evaluations")
    assert "0 of the audit's 63 rows" in audited(screening)["reason"]
