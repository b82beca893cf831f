"""Over many synthetic crowds, what the findings on reviews and annotators say is checked against the tables."""

import re
from collections import Counter
from types import SimpleNamespace

import numpy as np
import polars as pl

from annomap_assets.report.findings import annotators, review
from annomap_assets.report.stored import Stored, where
from annomap_assets.store.frames import frame_of
from annomap_assets.store.tables.consensus import ANNOTATOR_REPORTS, CAMPS, REVIEW_QUEUE, REVIEW_YIELDS
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS
from annomap_assets.store.tables.truth import CONFUSIONS, INFERENCE_SCORES
from annomap_assets.store.tables.votes import ANNOTATIONS, ITEMS
from annomap_tests.judging.test_findings import NUMBER, parsed

ACCUSED, SUSPECTED = ("random", "constant", "gave up"), ("probably random", "probably careless")


def stored_of(rows):
    tables = (
        AGREEMENT_COEFFICIENTS,
        ANNOTATOR_REPORTS,
        CAMPS,
        REVIEW_QUEUE,
        REVIEW_YIELDS,
        CONFUSIONS,
        INFERENCE_SCORES,
        ANNOTATIONS,
        ITEMS,
    )
    frames = {table: frame_of(table, rows.get(table, [])) for table in tables}
    source = SimpleNamespace(
        scan=lambda table: frames[table].lazy(),
        sources=lambda: {table.name: frame for table, frame in frames.items()},
        inputs={CONFUSIONS: [SimpleNamespace(partition=SimpleNamespace(model=None))] * (CONFUSIONS in rows)},
    )
    return Stored(source, "study", [])


def study(rng):
    errors = np.sort(rng.random(rng.choice([3, 40, 900])) * rng.choice([0.01, 0.5, 1]))[::-1]
    top = int(np.ceil(0.05 * len(errors)))
    verdicts = np.select([errors > 0.6, errors > 0.3], [review.SUSPECT, review.DISAGREEMENT], "settled")
    kinds = rng.choice([*ACCUSED, *SUSPECTED, "reliable", "dissents", "too few votes", "too few votes"], 2)
    ours, theirs, margin = rng.random(3).tolist()
    gap = ours - theirs
    score = {"metric": "accuracy", "n": 50}
    camp = {"annotators": 3, "p_value": 0.001, "agreement_within": rng.random()}
    return stored_of(
        {
            REVIEW_QUEUE: [{"verdict": str(each)} for each in verdicts],
            REVIEW_YIELDS: [
                {
                    "budget": 0.05,
                    "items": top,
                    "expected_errors": errors[:top].sum(),
                    "expected_errors_at_random": top * errors.mean(),
                },
                {"budget": 1.0, "items": len(errors), "expected_errors": errors.sum()},
            ],
            INFERENCE_SCORES: [
                score | {"method": "inferred", "value": ours},
                score
                | {"method": "majority", "value": theirs, "difference": gap}
                | {"difference_ci_low": gap - margin / 2, "difference_ci_high": gap + margin / 2},
            ],
            ANNOTATOR_REPORTS: [
                {
                    "annotator_id": f"w{at}",
                    "verdict": str(verdict),
                    "votes": int(rng.integers(10, 99)),
                    "spam_probability": rng.uniform(0.95, 1),
                    "agreement_with_others": rng.random(),
                }
                for at, verdict in enumerate(rng.choice(kinds, rng.integers(1, 9)))
            ],
            CAMPS: [camp | {"camp": at, "agreement_between": rng.choice([None, 0.5])} for at in (1, 2)],
        }
    )


def claims(stored):
    """Each pattern of words, and what must then be true of the numbers that it holds and of the tables."""
    items, people = Counter(stored.counts(REVIEW_QUEUE, "verdict")), stored.rows(ANNOTATOR_REPORTS)
    found, every = stored.rows(REVIEW_YIELDS)
    scores = rf".* right {NUMBER}% .* majority {NUMBER}%.*interval {NUMBER} to {NUMBER}"

    def count(*verdicts):
        return sum(row["verdict"] in verdicts for row in people)

    def verdict_of(name):
        return where(people, annotator_id=name)[0]["verdict"]

    return {
        f"overrules the majority on {NUMBER}": lambda said: said == items[review.SUSPECT],
        f"About {NUMBER} of the {NUMBER}": lambda *said: (
            said == (round(every["expected_errors"]), every["items"])
        ),
        "Probably no final label": lambda: every["expected_errors"] <= 0.5,
        f"honestly disagree on {NUMBER}": lambda said: said == items[review.DISAGREEMENT],
        f"Start with the first {NUMBER}.* about {NUMBER}.* against {NUMBER}": lambda top, ours, blind: (
            top >= ours >= max(blind, 0.5)
        ),
        "probably find no wrong label": lambda: found["expected_errors"] < 0.5 and not items[review.SUSPECT],
        f"right more often than the majority{scores}": lambda ours, theirs, low, _: (
            ours >= theirs and low >= 0
        ),
        f"The majority matches{scores}": lambda ours, theirs, _, high: ours <= theirs and high <= 0,
        f"show no clear gap{scores}": lambda _, __, low, high: low <= 0 <= high,
        f"^{NUMBER} annotators? seems? to ignore": lambda said: said == count(*ACCUSED),
        f"^{NUMBER} annotators? may be ignoring": lambda said: said == count(*SUSPECTED) > count(*ACCUSED),
        "No annotator seems": lambda: (
            not count(*ACCUSED, *SUSPECTED) and 2 * count("too few votes") < len(people)
        ),
        "No annotator is shown": lambda: not count(*ACCUSED, *SUSPECTED),
        "No annotator can be judged": lambda: count("too few votes") == len(people),
        f"to judge {NUMBER} of the {NUMBER}": lambda some, of: (
            (some, of) == (count("too few votes"), len(people))
        ),
        "enough votes to tell": lambda: not count("too few votes"),
        f"match the others' {NUMBER}% of the time, against {NUMBER}% for the rest\\.": lambda own, rest: (
            own <= rest
        ),
        r"Read some votes of (w\d)": lambda name: verdict_of(name) in ACCUSED,
        r"all of the votes of (w\d)": lambda name: verdict_of(name) in SUSPECTED,
        f"each other {NUMBER}% of the time, and with outsiders {NUMBER}%": lambda own, rest: own > rest,
    }


def test_no_findings_words_contradict_its_numbers():
    seen = Counter()
    for seed in range(150):
        stored = study(np.random.default_rng(seed))
        checks = list(claims(stored).items())
        for finding in (*review.findings(stored, texts=True), *annotators.findings(stored, str)):
            text = f"{finding.conclusion} {finding.evidence}"
            assert not re.search(r"None|nan|–|\{", text), (seed, text)
            for place, (pattern, holds) in enumerate(checks):
                for match in re.finditer(pattern, text):
                    assert holds(*map(parsed, match.groups())), (seed, pattern, text)
                    seen[place] += 1
    assert [pattern for place, (pattern, _) in enumerate(checks) if not seen[place]] == []


def test_a_spammers_votes_are_not_blamed_on_the_guidelines():
    """Of 20 items of each class, ann calls 8 that are really b "a", and sam calls everything "c"."""
    truth = {f"{label}{at}": label for label in "abc" for at in range(20)}
    ann = truth | {f"b{at}": "a" for at in range(8)}
    votes = pl.DataFrame(
        [
            {"item_id": item, "annotator_id": who, "label": label, "true_label": truth[item]}
            for who, labels in {"ann": ann, "bob": truth, "sam": dict.fromkeys(truth, "c")}.items()
            for item, label in labels.items()
        ]
    )
    counts = Counter(votes.select("annotator_id", "true_label", "label").rows())
    counts.update((None, *row) for row in votes.select("true_label", "label").rows())
    stored = stored_of(
        {
            ANNOTATIONS: votes.drop("true_label").to_dicts(),
            ITEMS: [{"item_id": item} for item in truth],
            ANNOTATOR_REPORTS: [{"annotator_id": "sam", "verdict": "constant"}],
            CONFUSIONS: [
                {"annotator_id": who, "true_label": true, "label": label, "votes": counts[who, true, label]}
                for who in (None, "ann", "bob", "sam")
                for true in "abc"
                for label in "abc"
            ],
        }
    )
    (finding,) = review.findings(stored, texts=False)
    assert finding.conclusion == 'Annotators mix up "b" and "a".'
    assert '"a" 20% of the time' in finding.evidence
    assert '"c"' not in finding.evidence
