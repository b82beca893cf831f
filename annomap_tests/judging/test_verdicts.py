"""What would make a machine look better than it is, from the file to the findings. All data is synthetic."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from annomap import analyze
from annomap_assets.judging.copying import copies
from annomap_assets.judging.evaluation import evaluate
from annomap_assets.judging.panel import MISSING, NO_ANSWER
from annomap_tests.judging.corpora import LLMS, read_judges
from annomap_tests.judging.studies import answers, audited, panel_of
from annomap_tests.judging.test_replacement import PUBLISHED

pytestmark = pytest.mark.filterwarnings("ignore:Machine answers that are no class", "ignore:No item has two")
NAMES = np.array(["exclude", "include", "I cannot say"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sheet(**labellers):
    return pl.DataFrame({name: NAMES[labels] for name, labels in labellers.items()}).with_row_index("id")


def judged(people, machines, **options):
    return analyze(
        sheet(**people, **machines), item="id", label=list(people), machine=list(machines), **options
    )


def team(truth, accuracy, rng, count=3):
    return {f"ann{at}": answers(truth, accuracy, 2, rng) for at in range(count)}


def test_spammers_change_no_verdict_on_a_machine(rng):
    truth = rng.integers(2, size=150)
    careful, machine = team(truth, 0.95, rng), {"llm": answers(truth, 0.72, 2, rng)}
    spammers = {f"spam{at}": rng.integers(2, size=150) for at in range(3)}
    alone, among = judged(careful, machine), judged(careful | spammers, machine)
    assert not among.sql("from replacement_tests")["passed"].any()
    assert (among.sql("from replacement_tests")["winning_rate"] >= 0.5).all()
    for table in (
        "(select columns('kept|verdict') from replacement_tests)",
        "labeller_pairs",
        "labeller_rankings",
    ):
        assert among.sql(f"from {table} order by all").equals(alone.sql(f"from {table} order by all"))


def test_the_published_figures_stay_beside_the_verdict_without_a_real_spammer(corpora):
    epsilon, rates, _ = PUBLISHED["cebab_stars"]
    result = analyze(corpora / "judges" / "cebab_stars.csv", item="task", machine=LLMS, order="1..5")
    rows = {
        row["labeller"]: row
        for row in result.sql(f"from replacement_tests where epsilon = {epsilon}").to_dicts()
    }
    assert [rows[llm]["winning_rate"] for llm in LLMS] == pytest.approx(rates)
    assert [llm for llm in LLMS if not rows[llm]["passed"]] == ["gemini_flash", "mistral-v03"]


def test_an_item_that_only_spammers_saw_has_no_yardstick(rng):
    truth = rng.integers(2, size=200)
    careful = team(truth, 0.95, rng)
    votes = sheet(**careful, spam=np.zeros(200, int), llm=truth)
    votes = votes.with_columns(pl.when(pl.col("id") < 150).then(pl.col(*careful)))
    result = analyze(votes, item="id", label=[*careful, "spam"], machine="llm")
    assert result.sql("select count(*), count_if(has_votes) from routed_items").row(0) == (200, 150)
    assert set(result.sql("from labeller_rankings")["n"]) == {150}


def test_a_non_answer_is_wrong_in_every_score(rng):
    truth = rng.integers(2, size=300)
    said = np.where(rng.random(300) < 0.3, 2, truth)
    result = judged(team(truth, 1, rng), {"shy": said, "bold": answers(truth, 0.85, 2, rng)})
    ranked = result.sql("from labeller_rankings where labeller = 'shy'").row(0, named=True)
    assert (ranked["value"], ranked["rank"]) == (pytest.approx(np.mean(said == truth)), 2)
    assert not result.sql("from replacement_tests where labeller = 'shy'")["passed"].any()
    scores = result.sql("from labeller_evaluations where labeller = 'shy' and value is not null")
    expected = {
        (None, "agreement"): metrics.accuracy_score(truth, said),
        (None, "kappa"): metrics.cohen_kappa_score(truth, said),
        ("include", "recall"): metrics.recall_score(truth, said == 1),
        ("include", "precision"): 1,
        ("include", "f1"): metrics.f1_score(truth, said == 1),
    }
    for estimator in ("gold", "latent_class"):
        found = {
            row[:2]: row[2] for row in scores.filter(estimator=estimator)["label", "metric", "value"].rows()
        }
        assert {key: found[key] for key in expected} == pytest.approx(expected, abs=0.001)


def test_an_audit_counts_a_non_answer_as_wrong_too(rng):
    truth = rng.integers(2, size=1000)
    said = np.where(rng.random(1000) < 0.2, NO_ANSWER, answers(truth, 0.9, 2, rng))
    panel = panel_of([answers(truth, 0.9, 2, rng)], {"llm": said})
    rows, _ = evaluate(panel, audited(panel, truth, agreements=0.5))
    found = rows.filter(labeller="llm", estimator="audit", metric="agreement").row(-1, named=True)
    assert found["ci_low"] < np.mean(said == truth) < found["ci_high"] < found["ci_low"] + 0.07


def test_a_non_answer_on_a_scale_is_as_wrong_as_can_be_and_no_bias():
    truth = np.tile(["1", "2", "3", "4", "5"], 20)
    votes = pl.DataFrame({"ann": truth, "bob": truth, "llm": np.where(truth == "4", "unsure", truth)})
    result = analyze(votes.with_row_index("id"), item="id", label=["ann", "bob"], machine="llm", order="1..5")
    found = dict(result.sql("select metric, value from labeller_rankings where labeller = 'llm'").rows())
    assert (found["mean_error"], found["agreement"], found["bias"]) == pytest.approx((3 / 5, 0.8, 0))
    assert result.sql("from replacement_tests")["advantage_probability"][0] == pytest.approx(0.8)


def test_a_non_answer_on_a_slider_is_as_far_off_as_can_be():
    scores = np.arange(0, 101, 2)
    votes = pl.DataFrame(
        {"ann": scores, "bob": scores, "llm": np.where(scores == 70, "unsure", scores.astype(str))}
    )
    result = analyze(
        votes.with_row_index("id"), item="id", label=["ann", "bob"], machine="llm", interval=True
    )
    assert result.sql("from machine_labels")["label"].null_count() == 1
    found = result.sql("select distance, bias from rater_scales where role = 'machine'").row(0)
    assert found == pytest.approx((70 / len(scores), 0), abs=1e-6)


def test_a_copy_of_an_annotator_is_scored_against_the_others(rng):
    truth = rng.integers(2, size=600)
    people = team(truth, 0.8, rng)
    result = judged(people, {"copy": people["ann0"], "honest": answers(truth, 0.87, 2, rng)})
    rows = result.sql(
        "select labeller, value from labeller_rankings where role = 'machine' order by rank"
    ).rows()
    assert rows[1] == (
        "copy",
        pytest.approx(np.mean([people["ann0"] == people[b] for b in ("ann1", "ann2")])),
    )
    assert result.sql("select annotator_id, labeller from left_out_annotators").rows() == [("ann0", "copy")]


@pytest.mark.parametrize(
    ("accuracies", "copied", "is_copy"),
    [
        ((0.8, 0.8), 1, True),
        ((0.8, 0.8, 0.8), 0.7, True),
        ((0.9, 0.9, 0.9, 0.9), 0.8, True),
        ((0.8, 0.8), 0, False),
        ((0.97, 0.7, 0.7), 0, False),
    ],
)
def test_copying_is_told_from_skill(rng, accuracies, copied, is_copy):
    found = []
    for _ in range(30):
        truth = rng.integers(2, size=500)
        coders = [answers(truth, each, 2, rng) for each in accuracies]
        machine = np.where(
            rng.random(500) < copied, coders[0], answers(truth, 0.85 if copied else 0.95, 2, rng)
        )
        found.append([row["annotator_id"] for row in copies(panel_of(coders, {"llm": machine}))])
    assert found.count(["coder0"] if is_copy else []) >= 27


def test_a_machine_in_one_camp_copies_nobody(rng):
    view = rng.integers(2, size=1000)
    other = answers(view, 0.6, 2, rng)
    *coders, machine = (answers(each, 0.95, 2, rng) for each in (view, view, view, other, other, other, view))
    assert list(copies(panel_of(coders, {"llm": machine}))) == []


@pytest.mark.parametrize("name", ["cebab_aspects", "cebab_stars", "mtbench", "summeval"])
def test_no_published_llm_copies_an_annotator(corpora, name):
    coders, machines, options = read_judges(corpora, name)
    assert set(machines) == set(LLMS)
    assert (
        list(copies(panel_of(coders, machines, options["classes"], np.full(coders.shape[1], MISSING)))) == []
    )


def test_two_prompts_do_not_vouch_for_each_other(rng):
    truth = rng.integers(2, size=500)
    model = answers(truth, 0.88, 2, rng)
    result = judged(team(truth, 0.9, rng, 1), {name: answers(model, 0.96, 2, rng) for name in ("v1", "v2")})
    rows = result.sql("from labeller_evaluations where role = 'machine' and metric = 'agreement'")
    assert set(rows.drop_nulls("value")["estimator"]) == {"gold"}


@pytest.fixture
def screeners(annomap, rng):
    """v1 finds nearly all that should be included, and v2 has the fewer mistakes in all."""
    truth = (rng.random(800) < 0.08).astype(int)
    v1, v2 = (answers(truth, np.where(truth, *rates), 2, rng) for rates in ((0.95, 0.88), (0.6, 0.99)))
    sheet(ann=truth, bob=truth, v1=v1, v2=v2).write_csv(annomap.folder / "s.csv")
    annomap.configure('[analysis]\nencoder = "none"\n[report]\nfigures = []\n[models]')
    annomap(
        "add",
        annomap.folder / "s.csv",
        "--name=s",
        "--label=ann",
        "--label=bob",
        "--machine=v1",
        "--machine=v2",
    )
    return truth, v1, v2


def test_a_loss_on_a_rare_class_is_told_and_the_user_may_rank_by_it(annomap, screeners):
    truth, v1, v2 = screeners

    def choice():
        annomap("run")
        return annomap.rows("from findings where topic = 'labellers' order by position")[0]["sentence"]

    said = choice()
    assert "If you use one" not in said
    assert all(f"{metrics.recall_score(truth, each):.0%}" in said for each in (v1, v2))
    rows = annomap.rows(
        "from labeller_trade_offs where labeller = 'v2' and other = 'v1' and label = 'include'"
    )
    assert {row["metric"]: (row["value"], row["verdict"]) for row in rows} == {
        "recall": (pytest.approx(metrics.recall_score(truth, v2)), "worse"),
        "precision": (pytest.approx(metrics.precision_score(truth, v2)), "better"),
    }
    annomap.configure('[judging]\nimportant_class = "Include"')
    for setting, best, score in (("", v1, metrics.recall_score), ('rank_by = "f1"', v2, metrics.f1_score)):
        annomap.configure(setting)
        assert f"{score(truth, best):.0%}" in choice()
        first = annomap.rows("select value from labeller_rankings where rank = 1 and label = 'include'")
        assert first == [{"value": pytest.approx(score(truth, best))}]


def test_the_classes_shares_add_up_to_one(rng):
    truth = rng.choice(4, 2000, p=[0.6, 0.3, 0.08, 0.02])
    votes = pl.DataFrame({name: answers(truth, 0.8, 4, rng) for name in ("ann", "v1", "v2")}).with_row_index(
        "id"
    )
    votes = votes.with_columns(pl.when(pl.col("id") < 80).then("ann"))
    rows = analyze(votes, item="id", label="ann", machine=["v1", "v2"]).sql(
        "from prevalences where ci_low > -1"
    )
    assert rows.group_by("estimator").agg(pl.sum("value"))["value"].to_list() == pytest.approx([1, 1])
    assert rows["value"].is_between(rows["ci_low"], rows["ci_high"]).all()
