import polars as pl
import pytest

from annomap_assets.ingest.corpora import demo


@pytest.fixture(scope="module")
def planted():
    return demo.generate()


@pytest.fixture(scope="module")
def judged(planted):
    truth = planted.truth.select("item_id", "kind", truth="label")
    roles = planted.annotators.select("annotator_id", "role", "camp")
    votes = planted.votes.join(truth, on="item_id").join(roles, on="annotator_id")
    return votes.with_columns(is_right=pl.col("label") == pl.col("truth"))


def test_same_seed_gives_the_same_demo_and_another_seed_does_not(planted):
    assert demo.generate().votes.equals(planted.votes)
    assert not demo.generate(seed=1).votes.equals(planted.votes)


def test_a_thousand_distinct_texts_on_two_topics(planted):
    assert planted.truth["text"].n_unique() == 1000
    assert planted.truth["topic"].n_unique() == 2


def test_machine_has_its_planted_accuracy_on_each_class(judged):
    machine = judged.filter(annotator_id=demo.MACHINE).group_by("truth").agg(pl.mean("is_right"))
    assert machine["is_right"].to_list() == pytest.approx([demo.MACHINE_ACCURACY] * 2)


def test_camps_part_on_contested_items_only(judged):
    rates = judged.drop_nulls("camp").group_by("kind", "camp").agg(pl.mean("is_right"))
    right = {(kind, camp): rate for kind, camp, rate in rates.rows()}
    assert right["contested", "night_owls"] - right["contested", "early_birds"] > 0.8
    assert right["clear", "night_owls"] == pytest.approx(right["clear", "early_birds"], abs=0.03)


def test_only_one_demographic_group_has_under_five_annotators(planted):
    groups = planted.annotators.unpivot(list(demo.ATTRIBUTES)).drop_nulls()["value"].value_counts()
    assert groups.filter(pl.col("count") < 5)["value"].to_list() == [demo.SMALL_GROUP]
