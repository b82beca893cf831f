"""Over many synthetic studies, what a finding says is read back, and checked against the tables."""

import re
from collections import Counter

import numpy as np
import polars as pl
import pytest

from annomap_assets.judging.decisions import ranking
from annomap_assets.judging.decisions.gold_doubts import gold_doubts
from annomap_assets.judging.decisions.prevalence import prevalences
from annomap_assets.judging.decisions.replacement import replacement_tests
from annomap_assets.judging.decisions.routing import route
from annomap_assets.judging.decisions.scoring import Goal, scored_labellers
from annomap_assets.judging.panel import MISSING, NO_ANSWER
from annomap_assets.report.findings import agreement, labellers
from annomap_assets.report.stored import where
from annomap_assets.store.tables import decisions as tables
from annomap_assets.store.tables.judging import LABELLER_EVALUATIONS
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS
from annomap_assets.store.tables.votes import CLASSES
from annomap_tests.judging.corpora import synthetic
from annomap_tests.report.stored import stored_of

NUMBER = r"(−?[\d,]*\.?\d+)"


def study(rng):
    """Of any size and kind, with labellers from useless to perfect."""
    items, classes = int(rng.choice([12, 60, 400, 900])), int(rng.integers(2, 5))
    people = (rng.uniform(0.6, 1),) * int(rng.choice([1, 3, 3, 4]))
    machines = rng.choice([0.3, 0.5, 0.7, 0.8, 0.9, 1], rng.integers(1, 4))
    options = {"voted": int(items * rng.choice([0.4, 1])), "is_scale": rng.random() < 0.4}
    corpus, truth = synthetic(rng, items, people, machines, rng.dirichlet([3] * classes), **options)
    if options["is_scale"] and rng.random() < 0.5:  # One machine keeps the order, but rates too low.
        corpus.said[0], corpus.said[-1] = np.median(truth), (truth - 1).clip(0)
    if rng.random() < 0.2:  # One machine answers only where it is right, and now and then elsewhere.
        corpus.said[0, (corpus.said[0] != truth) & (rng.random(items) < 0.9)] = MISSING
    corpus.panel.machines.update(zip(corpus.machines, corpus.said[:, : corpus.voted].copy(), strict=True))
    if rng.random() < 0.1:
        corpus.panel.machines["llm0"][::7] = NO_ANSWER
    reference, scored = scored_labellers(corpus, None)
    goal = Goal.usual(corpus)
    ranked = [row | {"reference": reference} for row in ranking.rankings(scored, goal)]
    best = min(row["labeller"] for row in ranked if row["rank"] == 1)
    low, value, high = np.sort(rng.random(3)).tolist()
    drawn = {"value": value, "ci_low": low, "ci_high": high}
    alpha = {"value": 1.2 * value - 0.2, "ci_low": 1.2 * low - 0.2, "ci_high": 1.2 * high - 0.2}
    rows = {
        tables.LABELLER_RANKINGS: ranked,
        tables.LABELLER_PAIRS: ranking.pairs(scored, reference, goal),
        tables.LABELLER_TRADE_OFFS: ranking.trade_offs(scored),
        CLASSES: [{"is_ordinal": corpus.scale is not None}],
        tables.LABELLER_WEAKNESSES: ranking.weaknesses(scored),
        tables.REPLACEMENT_TESTS: replacement_tests(corpus),
        tables.PREVALENCES: prevalences(corpus, None, best),
        tables.ROUTING_THRESHOLDS: route(corpus, rng.choice([0.05, 0.2]), 1)[0],
        tables.GOLD_DOUBTS: gold_doubts(corpus, None, 1).to_dicts(),
        LABELLER_EVALUATIONS: [
            drawn | {"labeller": best, "role": "machine", "estimator": "latent_class", "metric": "agreement"}
        ],
        AGREEMENT_COEFFICIENTS: [
            alpha | {"coefficient": "alpha_nominal"},
            drawn | {"coefficient": "raw_agreement"},
        ],
    }
    return stored_of(rows), best


def claims(stored, best):
    """Each pattern of words, and what must then be true of the numbers that it holds and of the tables."""
    pairs = stored.rows(tables.LABELLER_PAIRS, labeller=best)
    rivals, people = where(pairs, other_role="machine"), where(pairs, other_role="pooled")
    tests, thresholds = stored.rows(tables.REPLACEMENT_TESTS), stored.rows(tables.ROUTING_THRESHOLDS)
    bias = stored.first(tables.LABELLER_RANKINGS, labeller=best, metric="bias")
    others = len(labellers.ranking(stored)) - 1
    within = rf"{NUMBER}%? \(95% interval {NUMBER}%? to {NUMBER}%?\)"
    raw = rf'{within}\. "\w+" alone says {NUMBER}%?, which is'

    def rates(margin, name=None):
        return [
            row["winning_rate"] or 0
            for row in where(tests, epsilon=margin)
            if name in (None, row["labeller"])
        ]

    return {
        within: lambda value, low, high: low <= value <= high,
        f'use "{best}"': lambda: sum(row["ci_low"] > 0 for row in rivals) == others,
        rf"on {NUMBER}% .*leaves out {NUMBER} of {NUMBER} items.*matches about {NUMBER}%": (
            lambda score, lacking, items, strict: abs(score * (1 - lacking / items) - strict) <= 1
        ),
        "only where it answers": lambda: (
            labellers.ranking(stored)[0]["n"]
            < stored.first(tables.PREVALENCES, estimator="humans", subgroup=None)["n"]
        ),
        "another is better at telling the items apart.* But (\\S+) is better": lambda other: (
            best not in other
        ),
        "cannot separate it from": lambda: sum(row["ci_low"] > 0 for row in rivals) < others,
        "That is better than a typical": lambda: people[0]["ci_low"] > 0,
        "That is worse than a typical": lambda: people[0]["ci_high"] < 0,
        f"anything from {NUMBER} [a-z ]+ worse to {NUMBER} better": lambda worse, better: (
            min(worse, better) >= 0
        ),
        f"rank correlation is {NUMBER}, against {NUMBER}": lambda theirs, own: theirs > own,
        "points too high": lambda: bias["ci_low"] > 0,
        "points too low": lambda: bias["ci_high"] < 0,
        rf'"(\w+)" passes a test that lets a machine lose {NUMBER}%': lambda name, margin: (
            min(rates(margin / 100, name)) >= 0.5
        ),
        "can replace an annotator if yours are": lambda: max(rates(0.1)) < 0.5,
        "(?:No machine can|cannot|yet shown to be able to) replace": lambda: max(rates(0.2)) < 0.5,
        "cannot be tested yet": lambda: all(row["winning_rate"] is None for row in tests),
        f"{raw} too high": lambda _, low, high, said: said >= high,
        f"{raw} too low": lambda _, low, high, said: said <= low,
        f"{raw} within that": lambda _, low, high, said: low <= said <= high,
        f"{NUMBER} labelled items worth {NUMBER}": lambda n, worth: worth > n,
        f"can be left to machines, at an error rate of at most {NUMBER}%.* and {NUMBER}% were wrong": (
            lambda target, seen: (
                seen < target and where(thresholds, is_chosen=True)[0]["ci_high"] <= target / 100
            )
        ),
        "No items can yet be left": lambda: not where(thresholds, is_chosen=True),
        f"at most {NUMBER}%.*, {NUMBER}% of .* Improve the machines": lambda target, seen: seen >= target,
        f"is right about {NUMBER}% of the time.* {within}": lambda said, value, low, high: (
            said == value and high - low <= 31
        ),
        f"too little data to say how often.* {within}": lambda _, low, high: high - low >= 29,
        f"agree well[ .].*alpha is {NUMBER}": lambda alpha: alpha >= 0.8,
        f"fit to use.*alpha is {within}": lambda _, low, __: low >= 0.66,
        f"agree only in part.*alpha is {within}": lambda alpha, low, _: low >= 0 and alpha <= 0.67,
        f"no better than chance.*alpha is {within}": lambda _, low, high: low <= 0 <= high,
    }


def parsed(text):
    return float(text.replace("−", "-").replace(",", "")) if re.fullmatch(NUMBER, text) else text


def test_no_findings_words_contradict_its_numbers():
    seen = Counter()
    for seed in range(150):
        stored, best = study(np.random.default_rng(seed))
        checks = list(claims(stored, best).items())
        for finding in (*labellers.findings(stored, str), *agreement.findings(stored)):
            text = finding.sentence
            assert not re.search(r"None|nan|as good as|–|\{", text), (seed, text)
            for place, (pattern, holds) in enumerate(checks):
                for match in re.finditer(pattern, text):
                    assert holds(*map(parsed, match.groups())), (seed, pattern, text)
                    seen[place] += 1
    assert [pattern for place, (pattern, _) in enumerate(checks) if not seen[place]] == []


@pytest.fixture
def reviews(annomap):
    """Three people label 200 of 1,500 synthetic items, and two machines label them all."""
    corpus, _ = synthetic(np.random.default_rng(0), 1500, (0.9,) * 3, (0.97, 0.75))
    columns = dict(
        zip(
            ["ann", "bob", "cy", "good", "poor"],
            [*corpus.panel.votes.label.reshape(-1, 3).T, *corpus.said],
            strict=True,
        )
    )
    sheet = (
        pl.DataFrame(columns)
        .with_row_index("id")
        .with_columns(unchecked=pl.when(pl.col("id") > 900).then("poor"))
    )
    sheet.with_columns(pl.when(pl.col("id") < 200).then(pl.col("ann", "bob", "cy"))).write_csv(
        annomap.folder / "r.csv"
    )
    annomap.configure(
        '[analysis]\nencoder = "none"\n[judging]\nerror_rate = 0.15\n[report]\nfigures = []\n[models]'
    )
    people = ["--label", "ann", "--label", "bob", "--label", "cy"]
    annomap("add", annomap.folder / "r.csv", "--name", "r", *people, "--machine", "good", "--machine", "poor")
    annomap("add", "--name", "r", "--machine", "unchecked")
    return annomap


def test_one_file_gives_the_three_answers(reviews):
    log, _, shown = " ".join(reviews("run").split()).partition("Findings for ")
    assert '"unchecked"' in log
    assert re.search(r'- "good" is clearly the best.* - Of all 1,500 items', shown)
    assert reviews.rows("select count(*) n, count_if(has_votes) voted from routed_items") == [
        {"n": 1500, "voted": 200}
    ]
    assert reviews.rows("select max(agreeing) most from routed_items") == [{"most": 2}]
    page = (reviews.folder / "reports" / "r.html").read_text()
    assert all(
        each in page
        for each in ("can replace an annotator", "can be left to", "moving to good fix and break")
    )
