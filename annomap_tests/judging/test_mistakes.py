"""Two synthetic prompts on a dated corpus, of which people labelled a sample."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from annomap import analyze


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
            "text": [f"note {at} on a {'refund' if each else 'parcel'}" for at, each in enumerate(is_refund)],
            "sent": [f"2024-{each:02}-{1 + at % 28:02}" for at, each in enumerate(month)],
            **{name: np.where(each, "spam", "ham") for name, each in said.items()},
        }
    )
    checked = pl.when(pl.col("id") < 450).then("truth")
    votes = rows.with_columns(ann=checked, bob=checked).drop("truth")
    options = {"item": "id", "text": "text", "time": "sent", "encoder": "none"}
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
