"""Two synthetic prompts on a dated corpus, of which people labelled a sample."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from annomap import analyze
from annomap_assets.errors import AnnomapError
from annomap_tests.report.test_one_source import LISTINGS


@pytest.fixture(scope="module")
def study():
    """Spam grows from month to month. The old prompt calls every refund spam, and the new one misses some spam."""
    rng = np.random.default_rng(0)
    month = rng.integers(1, 4, 3000)
    truth, is_refund = rng.random(3000) < month / 5, rng.random(3000) < 0.2
    said = {"truth": truth, "old": truth | is_refund, "new": truth & (rng.random(3000) < 0.8)}
    rows = pl.DataFrame(
        {
            "id": range(3000),
            "text": [
                f"note {at:04} on a {'refund' if each else 'parcel'}" for at, each in enumerate(is_refund)
            ],
            "sent": [f"2024-{each:02}-{1 + at % 28:02}" for at, each in enumerate(month)],
            **{name: np.where(each, "spam", "ham") for name, each in said.items()},
        }
    )
    checked = pl.when(pl.col("id") < 450).then("truth")
    votes = rows.with_columns(ann=checked, bob=checked).drop("truth")
    options = {"item": "id", "text": "text", "date": "sent", "encoder": "none"}
    return rows, analyze(votes, label=["ann", "bob"], machine=["old", "new"], **options)


def test_the_confusions_and_the_changes_are_those_of_the_checked_items(study):
    rows, result = study[0].head(450), study[1]
    cells = result["labeller_confusions"].filter(labeller="old")["true_label", "label", "items"].rows()
    assert {cell[:2]: cell[2] for cell in cells} == Counter(rows["truth", "old"].rows())
    expected = {
        item: "fixed" if new == truth else "broken"
        for item, truth, old, new in rows["id", "truth", "old", "new"].rows()
        if old != new
    }
    changes = result["labeller_changes"].filter(labeller="new", other_labeller="old")
    assert dict(changes["item_id", "change"].rows()) == expected
    assert set(expected.values()) == {"fixed", "broken"}


def test_only_the_prompt_with_a_blind_spot_has_a_theme(study):
    themes = study[1]["labeller_themes"]["labeller", "word", "true_label", "label", "agreement_elsewhere"]
    assert themes.rows() == [("old", "refund", "ham", "spam", 1)]


def test_each_months_share_is_corrected(study):
    rows, result = study
    shares = result["period_prevalences"].filter(label="spam", period="month").sort("starts_on")
    truth = (
        rows.group_by(pl.col("sent").str.head(7))
        .agg((pl.col("truth") == "spam").mean())
        .sort("sent")["truth"]
    )
    combined, raw = shares.filter(estimator="combined"), shares.filter(estimator="machine")
    assert combined["starts_on"].to_list() == ["2024-01-01", "2024-02-01", "2024-03-01"]
    assert truth.is_between(combined["ci_low"], combined["ci_high"]).all()
    assert (combined["value"] - truth).abs().mean() < (raw["value"] - truth).abs().mean() / 2
    assert result["period_prevalences"].filter(period="week")["starts_on"].n_unique() == 13


@pytest.mark.parametrize(
    ("role", "cells", "months"),
    [
        ("topic", ["2024-03", "2024-04"], [3, 4]),
        ("time", ["2024-03-31 23:00", "2024-04-01 01:00"], [3, 4]),
        ("date", ["13/03/2024", "01/04/2024"], [3, 4]),
        ("date", ["02/03/2024", "01/04/2024"], "either way round"),
        ("date", ["2023", "2024"], "not a date"),
        ("date", ["2024-03", "soon"], "not a date"),
    ],
)
def test_an_items_date_is_read_or_refused(role, cells, months):
    votes = pl.DataFrame({"id": [1, 2], "when": cells, "ann": ["x", "y"], "bob": ["x", "x"]})
    options = {"item": "id", "label": ["ann", "bob"], "yes": True, role: "when"}
    if isinstance(months, str):
        with pytest.raises(AnnomapError, match=months):
            analyze(votes, **options)["item_dates"]
    else:
        assert (
            analyze(votes, **options)["item_dates"].sort("item_id")["dated_at"].dt.month().to_list() == months
        )


def test_the_report_lists_the_stored_changes_and_months(study, page, tmp_path):
    result = study[1]
    page.goto(result.report(tmp_path / "report.html").as_uri())
    listings = page.evaluate(LISTINGS)
    changes = result["labeller_changes"].filter(labeller="new")
    for row in listings["What does moving to new fix and break?"]:
        if row["Change"]:
            items = changes.filter(change=row["Change"])["item_id"].cast(str)
            assert int(row["Items"]) == len(items)
        assert row["Examples"][0] in items
    examples = [row["Examples"][0] for row in listings["On which texts does it go wrong?"]]
    assert examples == result["labeller_themes"]["examples"].explode().cast(str).to_list()
    assert {row["Items"] for row in listings["The same by month"]} == {"2024-01", "2024-02", "2024-03"}
