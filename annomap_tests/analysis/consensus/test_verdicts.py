"""What was planted among the demo's annotators and items is found, through the steps' own tables."""

import numpy as np
import polars as pl
import pytest

from annomap_assets.analysis.annotators.hypotheses import PRIORS, AnnotatorVotes, Weighing
from annomap_assets.analysis.annotators.verdicts import Case, Setting, judge
from annomap_assets.ingest.corpora import demo
from annomap_tests.support import Annomap, small_project

SPAM = ("random", "constant")


@pytest.fixture(scope="module")
def planted():
    return demo.generate()


def judged(folder, votes):
    annomap = small_project(Annomap(folder), datasets=())
    votes.write_csv(folder / "votes.csv")
    annomap("add", folder / "votes.csv", "--name", "votes", "--topic", "topic")
    annomap("run", "--asset", "vote_errors", "--asset", "review_yields", "--asset", "hidden_vote_scores")
    return annomap


@pytest.fixture(scope="module")
def votes(planted):
    human = planted.votes.filter(pl.col("annotator_id") != demo.MACHINE).select(
        "item_id", "annotator_id", "label"
    )
    return human.join(planted.truth.select("item_id", "text", "topic"), on="item_id")


@pytest.fixture(scope="module")
def project(tmp_path_factory, votes):
    return judged(tmp_path_factory.mktemp("verdicts"), votes)


def table(project, name):
    return pl.DataFrame(project.rows(f"from {name} order by all"), infer_schema_length=None)


def test_the_spammers_are_named_and_nobody_else(project, planted):
    reports = table(project, "annotator_reports").filter(pl.col("verdict").is_in(SPAM))
    spammers = planted.annotators.filter(pl.col("role").is_in(SPAM))
    assert dict(reports["annotator_id", "verdict"].rows()) == dict(spammers["annotator_id", "role"].rows())


def test_the_camps_are_the_planted_ones(project, planted):
    found = table(project, "annotator_reports").join(planted.annotators, on="annotator_id", suffix="_planted")
    pairs = found.drop_nulls("camp").group_by("camp", "camp_planted").len().sort("camp").rows()
    assert pairs == [(1, "night_owls", 18), (2, "early_birds", 12)]


def test_contested_items_are_honest_disagreement_and_clear_ones_are_not(project, planted):
    queue = table(project, "review_queue").join(planted.truth.select("item_id", "kind"), on="item_id")
    share = dict(queue.group_by("kind").agg((pl.col("verdict") == "honest disagreement").mean()).rows())
    assert share["contested"] > 0.6
    assert share["clear"] < 0.05


def test_the_queue_is_ranked_by_risk_and_its_yields_add_up(project):
    queue = table(project, "review_queue").sort("rank")
    assert queue["rank"].to_list() == list(range(1, 1001))
    assert queue["probability_error"].round(9).is_sorted(descending=True)
    for row in project.rows("from review_yields"):
        assert row["expected_errors"] == pytest.approx(queue["probability_error"][: row["items"]].sum())


def test_the_wrong_votes_on_clear_items_are_the_likely_errors(project, planted):
    clear = planted.truth.filter(kind="clear").select("item_id", truth="label")
    votes = table(project, "vote_errors").join(clear, on="item_id")
    assert ((votes["probability_error"] > 0.5) == (votes["label"] != votes["truth"])).mean() > 0.98


def test_the_consensus_predicts_hidden_votes_better_than_the_baselines(project):
    rows = project.rows("from hidden_vote_scores where metric = 'log_loss' and method != 'consensus'")
    assert [row["difference_ci_high"] < 0 for row in rows] == [True, True]


def test_the_order_of_the_rows_changes_nothing(project, votes, tmp_path):
    shuffled = judged(tmp_path, votes.sample(fraction=1, shuffle=True, seed=1))
    for name in ("consensus", "inferred_labels", "review_queue", "annotator_reports", "hidden_vote_scores"):
        assert table(shuffled, name).equals(table(project, name))


def test_reversing_one_topic_is_dissent_and_a_newcomer_is_not_judged(votes, planted, tmp_path):
    dissenter = planted.annotators.filter(camp="night_owls")["annotator_id"][0]
    topic, (first, second) = votes["topic"].min(), sorted(votes["label"].unique())
    flips = (pl.col("annotator_id") == dissenter) & (pl.col("topic") == topic)
    reversed_label = pl.col("label").replace({first: second, second: first})
    flipped = votes.with_columns(label=pl.when(flips).then(reversed_label).otherwise("label"))
    newcomer = votes.unique("item_id").sort("item_id").head(3).with_columns(annotator_id=pl.lit("newcomer"))
    reports = table(judged(tmp_path, pl.concat([flipped, newcomer])), "annotator_reports")
    assert reports.filter(annotator_id=dissenter)["verdict", "topic"].row(0) == ("dissents", topic)
    assert reports.filter(annotator_id="newcomer")["verdict"].item() == "too few votes"


def test_hs_brexits_two_groups_are_found_unseen_and_nobody_is_a_spammer(annomap, corpora):
    small_project(annomap, datasets=())
    annomap("add", *sorted(corpora.glob("**/HS-Brexit_*.json")), "--name", "brexit")
    annomap("run", "--asset", "annotator_reports")
    reports = table(annomap, "annotator_reports")
    camps = reports.group_by("camp").agg(pl.col("annotator_id").sort())["annotator_id"].to_list()
    assert sorted(camps) == [["Ann1", "Ann2", "Ann3"], ["Ann4", "Ann5", "Ann6"]]
    assert not reports["verdict"].is_in(SPAM).any()


def test_where_all_vote_at_random_nobody_is_called_reliable(votes, tmp_path):
    noise = votes.with_columns(pl.col("label").shuffle(seed=0))
    verdicts = table(judged(tmp_path, noise), "annotator_reports")["verdict"]
    assert not verdicts.is_in(["reliable", "strict", "lenient"]).any()


@pytest.mark.parametrize(
    ("topic", "evidence"),
    [
        (0, 'They part from the crowd on "food": 40% of 10 votes match there, and 100% elsewhere.'),
        (
            1,
            'They hold "rooms" to another standard than the rest. They chose "no" in 100% of 10 votes '
            "(the crowd: 70%) there, and in 40% of 10 votes (the crowd: 70%) elsewhere.",
        ),
    ],
)
def test_the_evidence_for_a_topic_does_not_contradict_it(topic, evidence):
    labels, expected = np.repeat([1, 0], [6, 14]), np.tile([0.7, 0.3], (20, 1))
    record = AnnotatorVotes(labels, expected, np.repeat([0, 1], 10), np.array([-0.5, 0.5]))
    weighing = Weighing(dict.fromkeys(PRIORS, -100.0) | {"topic": 0.0}, (0.0, 0.0), topic, 0)
    case = Case(record, weighing, is_strict_along=True, is_partisan=False, is_in_camp=False, shared_votes=20)
    setting = Setting(["no", "yes"], ["food", "rooms"], PRIORS, has_camps=False)
    assert judge(case, setting)["evidence"].startswith(evidence)
