"""Themes of disagreement and group effects, on synthetic crowds in which they are planted or absent."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from annomap_assets.analysis.annotators.group_effects import group_effects
from annomap_tests.analysis.steps import Dataset, votes_of

WORDS = [f"word{at}" for at in range(60)]
NO_CAMPS = pl.DataFrame(schema={"annotator_id": pl.String, "camp": pl.Int32})


def themes_of(texts, is_yes, order=None):
    votes = votes_of(*(",".join(np.array(order or ["n", "y"])[row.astype(int)]) for row in is_yes))
    votes = votes.with_columns(text=pl.Series(texts).gather(np.arange(len(texts)).repeat(is_yes.shape[1])))
    dataset = Dataset(votes, order)
    return dataset("disagreement_themes"), dataset


def texts_of(rng, marked, phrase):
    return [" ".join([*rng.choice(WORDS, rng.integers(4, 9)), phrase if each else "."]) for each in marked]


@pytest.mark.parametrize(("phrase", "name"), [("An IRONIC quip", "ironic, quip"), ("很讽刺", "刺, 很, 讽")])
def test_the_words_that_split_people_are_one_theme(phrase, name):
    rng = np.random.default_rng(0)
    marked = rng.random(600) < 0.15
    is_yes = rng.random((600, 4)) < np.where(marked, 0.5, 0.05)[:, None]
    [theme] = themes_of(texts_of(rng, marked, phrase), is_yes)[0].to_dicts()
    matches = (is_yes[:, :, None] == is_yes[:, None]).sum(axis=(1, 2)) / 12 - 1 / 3
    assert (theme["name"], theme["items"]) == (name, marked.sum())
    assert theme["agreement"] == pytest.approx(matches[marked].mean())
    assert theme["agreement_elsewhere"] == pytest.approx(matches[~marked].mean())
    examples = [int(each[1:]) for each in theme["examples"]]
    assert (marked[examples].all(), is_yes[examples].sum(axis=1).tolist()) == (True, [2, 2, 2])


def test_on_a_scale_a_theme_goes_by_distance():
    rng = np.random.default_rng(0)
    marked = np.arange(300) < 60
    ratings = np.where(marked[:, None], [0, 2], [1, 2])
    [theme] = themes_of(texts_of(rng, marked, "ironic"), ratings, ["low", "mid", "top"])[0].to_dicts()
    assert (theme["agreement"], theme["agreement_elsewhere"]) == (0, 0.5)
    assert (theme["label"], theme["other_label"]) == ("low", "top")


def test_chance_length_and_a_repeated_text_make_no_theme():
    rng = np.random.default_rng(0)
    lengths = rng.integers(2, 25, 800)
    texts = [" ".join(rng.choice(WORDS, length)) for length in lengths] + ["the same joke"] * 60
    chances = np.concatenate([lengths / 60, np.full(60, 0.5)])
    assert themes_of(texts, rng.random((860, 3)) < chances[:, None])[0].is_empty()


def effects_of(values, groups, seen=None, camps=NO_CAMPS):
    """`values` is by item and annotator."""
    item, who = np.nonzero(np.ones(values.shape) if seen is None else seen)
    votes = pl.DataFrame({"item_id": item, "annotator_id": who.astype(str), "value": values[item, who]})
    people = pl.DataFrame({"annotator_id": np.arange(len(groups)).astype(str), "value": groups})
    rows = group_effects(votes.with_columns(label=None), people.with_columns(attribute=pl.lit("team")), camps)
    return {row["subgroup"]: row for row in rows}


def test_with_everyone_on_every_item_the_effect_is_welchs_test():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 1)) + rng.normal(0, 0.3, (200, 7)) + [1, 2, 1.5, 0, 0.3, 0.9, -1]
    found = effects_of(values, list("aaabbbb"))
    means = values.mean(axis=0)
    welch = stats.ttest_ind(means[:3], means[3:], equal_var=False)
    assert found["a"]["effect"] == pytest.approx(means[:3].mean() - means[3:].mean()) == -found["b"]["effect"]
    assert found["a"]["p_adjusted"] == pytest.approx(welch.pvalue)
    assert (found["a"]["ci_low"], found["a"]["ci_high"]) == pytest.approx(welch.confidence_interval())


@pytest.mark.parametrize(("planted", "times"), [(0, range(3)), (-1.5, range(19, 21))])
def test_a_group_is_judged_by_its_people_on_the_same_items(planted, times):
    """Everyone has a lean of their own, and group a mostly gets the items that are rated high."""
    groups, found = np.array(list("abc" * 10)), 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        level = rng.normal(size=(300, 1))
        values = level + rng.normal(0, 0.5, 30) + rng.normal(size=(300, 30)) + planted * (groups == "a")
        seen = rng.random((300, 30)) < np.where((groups == "a") & (level < 0), 0.02, 0.15)
        rows = effects_of(values, groups, seen)
        if planted:
            found += rows["a"]["p_adjusted"] < 0.05 and rows["a"]["ci_high"] < 0
        else:
            found += any(row["p_adjusted"] < 0.05 for row in rows.values())
    assert found in times


def test_a_camp_is_linked_only_to_a_group_that_clearly_fills_it():
    values = np.random.default_rng(0).normal(size=(20, 20))
    camps = pl.DataFrame({"annotator_id": np.arange(20).astype(str), "camp": [2] * 9 + [1] * 11})
    linked = effects_of(values, ["a"] * 10 + ["b"] * 10, camps=camps)["a"]
    assert (linked["camp"], linked["camp_share"], linked["camp_share_others"]) == (2, 0.9, 0)
    assert "camp" not in effects_of(values, list("ab" * 10), camps=camps)["a"]
