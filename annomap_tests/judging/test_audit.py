from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from annomap_assets.judging.audit import AuditSample, from_audit
from annomap_assets.judging.audit_design import DESIGN, draw, sample_of, stratify
from annomap_assets.judging.audit_plan import forecast
from annomap_assets.judging.metrics import interval, score
from annomap_assets.judging.panel import MISSING, ScoredLabels, UnidentifiedError
from annomap_tests.benchmarks.estimators import measure
from annomap_tests.judging.studies import Study, answers, audited, panel_of


@pytest.fixture
def study():
    return Study().draw(np.random.default_rng(0))


def estimate(panel, sample, metric="recall"):
    rng = np.random.default_rng(0)
    tally, _ = from_audit(panel, sample, rng).tally(ScoredLabels.machine(panel, "llm"))
    return interval(score(tally, rng)[metric][:, 0])


def drawn(design):
    return set(design.drop_nulls("audit_row")["item_id"])


def test_answers_are_weighted_by_the_inverse_of_their_sampling_rate():
    # The machine gives class 0 to ten items, all answered, and class 1 to a hundred, ten answered.
    said = np.repeat([0, 1], [10, 100])
    truth = np.repeat([0, 1, 0, 1, MISSING], [8, 2, 1, 9, 90])
    panel, sample = panel_of([said], {"llm": said}), AuditSample(said, truth, np.array([0, 1]), 20)
    assert estimate(panel, sample)[0] == pytest.approx(8 / (8 + 10))
    assert estimate(panel, sample, "precision")[0] == pytest.approx(8 / 10)


def test_estimates_hold_when_a_tenth_of_the_items_mislead_everyone():
    results, _ = measure(Study(misleading=0.1), "audit", replications=150, seed=1)
    for metric, true in [("recall", 0.772), ("precision", 0.4584)]:
        value, low, high = results[metric].T
        assert value.mean() == pytest.approx(true, abs=0.012)
        assert ((low <= true) & (true <= high)).mean() >= 0.9
        assert (high - low).mean() == pytest.approx(3.92 * value.std(), rel=0.2)


def test_the_draw_is_every_disagreement_and_a_seeded_tenth_of_the_agreements(study):
    panel, _ = study
    first, again, other = (draw(stratify(panel, DESIGN.to_frame(), s), 0.1, 1, s) for s in (0, 0, 1))
    disagreements = set(panel.item_ids.filter(panel.gold != panel.machines["llm"]))
    assert disagreements < drawn(first)
    assert len(drawn(first) - disagreements) == pytest.approx((2000 - len(disagreements)) / 10, abs=2)
    assert first.equals(again)
    assert drawn(first) != drawn(other)
    assert drawn(first) == drawn(draw(first, 0.01, 1, 0)) < drawn(draw(first, 0.3, 1, 0))


def test_a_sheet_filled_part_way_down_gives_a_wider_interval(study):
    (_, low, high), (_, part_low, part_high) = (
        estimate(study[0], audited(*study, rows=n)) for n in (None, 100)
    )
    assert part_low < 0.84 < part_high
    assert part_high - part_low > 1.5 * (high - low)


def test_answers_to_the_disagreements_alone_give_no_estimate(study):
    panel, _ = study
    sample = audited(*study)
    only = replace(sample, truth=np.where(panel.gold != panel.machines["llm"], sample.truth, MISSING))
    with pytest.raises(UnidentifiedError, match="agreements and disagreements"):
        estimate(panel, only)


def test_a_rare_stratum_without_an_answer_keeps_its_gold_label_and_widens_the_interval():
    said = np.repeat([0, 1], [20, 980])
    sample = AuditSample(said, np.where(said == 0, MISSING, 1), np.array([0, 1]), 1000)
    value, low, _ = estimate(panel_of([said], {"llm": said}), sample, "precision")
    assert value == 1
    assert low < 0.1


def test_an_audit_stays_unbiased_for_a_later_version_of_the_machine():
    rng = np.random.default_rng(0)
    panel, truth = Study(items=40_000).draw(rng)
    later = replace(panel, machines={"llm": answers(truth, 0.95, 2, rng)})
    _, low, high = estimate(later, audited(panel, truth))
    assert 0.93 < low < 0.95 < high < 0.97


@pytest.mark.parametrize(("items", "width"), [(2000, 0.1), (30_000, 0.08)])
def test_the_planned_audit_reaches_about_the_wanted_width(items, width):
    panel, truth = Study(items=items).draw(np.random.default_rng(0))
    design = stratify(panel, DESIGN.to_frame(), 0)
    outlook = forecast(
        panel, design, sample_of(panel, design.with_columns(label=pl.lit(None, pl.String))), [0]
    )
    plan = outlook.smallest(width)
    samples = [audited(panel, truth, seed, plan.agreements, plan.disagreements) for seed in range(6)]
    widths = [[np.ptp(estimate(panel, s, metric)) for s in samples] for metric in ("recall", "precision")]
    assert plan.rows == samples[0].drawn
    assert np.mean(widths, axis=1).max() == pytest.approx(width, rel=0.2)
    assert outlook.smallest(0.01) is None
