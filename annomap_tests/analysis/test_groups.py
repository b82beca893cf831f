import polars as pl
import pytest

from annomap import analyze
from annomap_assets.errors import AnnomapError, NotApplicable
from annomap_assets.store.tables.votes import WITHHELD
from annomap_tests.analysis.steps import Dataset, votes_of


def build(**settings):
    """Five annotators in one group, and two who gave no age and dissent on the first item."""
    votes = votes_of("y,y,y,y,y,n,n", "n,n,n,n,y,n,n", "y,y,y,y,y,y,y")
    votes = votes.with_columns(topic=pl.col("item_id").replace_strict({"i0000": "food"}, default="travel"))
    dataset = Dataset(votes, held_out=["i0002"], **settings)
    people = pl.DataFrame({"annotator_id": [f"a{n}" for n in range(5)], "value": "old"})
    dataset.put("annotator_attributes", people.with_columns(attribute=pl.lit("age")))
    dataset.put("item_targets", pl.DataFrame({"item_id": ["i0000", "i0000", "i0001"], "target": list("aba")}))
    return dataset


def by_name(rows, column):
    return dict(rows.select("group_name", column).rows())


def test_agreement_by_demographic_topic_and_target():
    found = build()("group_agreements")
    assert by_name(found, "agreement") == pytest.approx(
        {"old": 14 / 15, "food": 5 / 7, "travel": 13 / 14, "a": 11 / 14, "b": 5 / 7}
    )
    assert found.filter(group_name="old").select("annotators", "n", "ci_low", "ci_high").row(0) == (
        5,
        15,
        0.8,
        1,
    )
    assert by_name(found, "ci_low")["food"] is None


@pytest.mark.parametrize(
    ("sizes", "shown"),
    [
        ({"f": 9, "m": 6}, {"f": 9, "m": 6}),
        ({"f": 9, "m": 6, "x": 1}, {"f": 9, WITHHELD: 7}),
        ({"f": 9, "m": 6, "x": 1, None: 4}, {"f": 9, "m": 6, WITHHELD: 5}),
        ({"f": 9, "m": 6, "x": 2, "y": 3}, {"f": 9, "m": 6, WITHHELD: 5}),
        ({"f": 9, "x": 1}, {WITHHELD: 10}),
    ],
)
def test_a_small_group_is_not_stored_named_or_left_as_the_remainder(sizes, shown):
    people = [value for value, count in sizes.items() for _ in range(count)]
    votes = votes_of(
        *(",".join("yn"[(at + item) % 3 == 0] for at in range(len(people))) for item in range(6))
    )
    votes = votes.with_columns(gender=pl.Series(people * 6))
    result = analyze(votes, item="item_id", annotator="annotator_id", label="label", attribute="gender")
    assert dict(result.sql("select value, count(*) from annotator_attributes group by all").rows()) == shown
    found = result.sql("select group_name, annotators, agreement is null from group_agreements").rows()
    assert set(found) == {(k, None, True) if k == WITHHELD else (k, n, False) for k, n in shown.items()}


def test_the_least_size_is_a_setting():
    assert build(min_group_annotators=6)("group_agreements").drop_nulls("attribute")["is_suppressed"].all()


def test_single_gt_confidence_in_a_group_is_in_the_labels_that_it_chose():
    dataset = build()
    dataset.log("m", dataset("majority_labels").sort("item_id"), [[0.9, 0.7, 0.1], [0.7, 0.5, 0.1]])
    assert by_name(dataset("group_confidences", "m"), "confidence") == pytest.approx(
        {"old": (5 * 0.8 + 4 * 0.6 + 0.4) / 10, "food": 0.8, "travel": 0.6, "a": 0.7, "b": 0.8}
    )


def test_multi_gt_confidence_in_a_group_stands_beside_its_control():
    dataset = build()
    votes = dataset("annotations")
    dataset.log("m", votes, [[0.9] * 5 + [0.2] * 2 + [0.7] * 7 + [0.1] * 7])
    dataset.log("m", votes.with_columns(control=pl.lit("base_rates")), [[0.4] * 21], "control_probabilities")
    found = dataset("group_confidences", "m")
    columns = ("confidence", "confidence_base_rates", "confidence_shuffled_annotators")
    assert found.filter(group_name="old").select(columns).row(0) == pytest.approx((0.8, 0.4, None))
    assert by_name(found, "confidence")["food"] == pytest.approx(0.7)


def test_groups_are_skipped_where_there_are_none():
    with pytest.raises(NotApplicable, match="no demographics"):
        Dataset(votes_of("y,y", "n,y"))("group_agreements")


def test_a_condition_is_compared_however_small_and_a_demographic_is_not():
    """Team b says y on four items in ten where team a says n."""
    votes = votes_of(
        *(["n,n,n,y,y,y"] * 8 + ["n,n,y,y,y,y", "n,y,n,y,n,y"] + ["n,n,n,n,n,n", "y,y,y,y,y,y"] * 5)
    )
    votes = votes.with_columns(Team=pl.Series(list("aaabbb") * 20), age=pl.Series(list("xxyyzz") * 20))
    options = {"item": "item_id", "annotator": "annotator_id", "label": "label"}
    result = analyze(votes, attribute=["age", "Team"], condition="team", **options)
    assert set(result["annotator_attributes"]["attribute", "value"].rows()) == {
        ("age", WITHHELD),
        ("Team", "a"),
        ("Team", "b"),
    }
    [effect] = result["group_effects"].filter(subgroup="b", label="y").to_dicts()
    assert (effect["effect"], effect["p_adjusted"] < 0.05) == (pytest.approx(27 / 60), True)
    assert set(result["group_effects"]["attribute"]) == {"Team"}
    with pytest.raises(AnnomapError, match="several values"):
        analyze(votes.with_columns(Team=pl.col("item_id") < "i0005"), condition="Team", **options)[
            "annotations"
        ]
