import numpy as np
import polars as pl
import pytest
from scipy import stats

from annomap_assets.analysis.bootstrap import Bootstrap
from annomap_assets.analysis.maps.correlations import Variable, spearman
from annomap_assets.analysis.maps.ranks import mann_whitney

ITEMS, VOTES = 200, 4


@pytest.fixture(scope="module")
def rows():
    """Two tied, strongly related measures of votes that cluster by item, and resamples of the items."""
    rng = np.random.default_rng(0)
    units = np.repeat(np.arange(ITEMS), VOTES)
    x = np.round(rng.normal(size=ITEMS)[units] + 0.3 * rng.normal(size=len(units)), 1)
    y = np.digitize(x + 0.4 * rng.normal(size=len(units)), [-0.5, 0.5])
    draws = [(rng.integers(ITEMS, size=(ITEMS, 1)) * VOTES + np.arange(VOTES)).ravel() for _ in range(600)]
    return Bootstrap(units), x, y, draws


def test_spearman_spreads_as_if_each_resample_were_ranked_again(rows):
    boot, x, y, draws = rows
    estimate = spearman(Variable(boot, pl.Series(x)), Variable(boot, pl.Series(y)))
    ranked_again = [stats.spearmanr(x[draw], y[draw]).statistic for draw in draws]
    assert estimate[0] == pytest.approx(stats.spearmanr(x, y).statistic)
    assert estimate[1:].std() == pytest.approx(np.std(ranked_again), rel=0.1)


def test_effect_size_spreads_as_if_each_resample_were_tested_again(rows):
    boot, x, y, draws = rows

    def effect(draw):
        first, second = x[draw][y[draw] == 2], x[draw][y[draw] == 1]
        return 2 * stats.mannwhitneyu(first, second).statistic / len(first) / len(second) - 1

    *_, estimate = mann_whitney(boot, x, y == 2, y == 1)
    assert estimate[0] == pytest.approx(effect(slice(None)))
    assert estimate[1:].std() == pytest.approx(np.std([effect(draw) for draw in draws]), rel=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_mann_whitney_matches_scipy_with_ties(seed):
    rng = np.random.default_rng(seed)
    values, group = rng.integers(6, size=60).astype(float), rng.integers(3, size=60)
    u, p_value, _ = mann_whitney(Bootstrap(np.arange(60)), values, group == 0, group == 1)
    expected = stats.mannwhitneyu(values[group == 0], values[group == 1], method="asymptotic")
    assert (u, p_value) == pytest.approx((expected.statistic, expected.pvalue))


def test_equal_values_show_no_difference():
    first = np.arange(6) < 2
    _, p_value, effect = mann_whitney(Bootstrap(np.arange(6)), np.ones(6), first, ~first)
    assert (p_value, effect[0]) == (1, 0)
