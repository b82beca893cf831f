"""Over many synthetic crowds, what the findings on reviews and annotators say is checked against the tables."""

import re
from collections import Counter

import numpy as np
import polars as pl

from annomap_assets.report.findings import annotators, review
from annomap_assets.report.stored import where
from annomap_assets.store.tables.consensus import ANNOTATOR_REPORTS, CAMPS, REVIEW_QUEUE
from annomap_assets.store.tables.truth import CONFUSIONS, INFERENCE_SCORES
from annomap_assets.store.tables.votes import ANNOTATIONS, ITEMS
from annomap_tests.judging.test_findings import NUMBER, parsed
from annomap_tests.report.stored import stored_of

ACCUSED, SUSPECTED = ("random", "constant", "gave up"), ("probably random", "probably careless")


def study(rng):
    errors = np.sort(rng.random(rng.choice([3, 40, 900])) * rng.choice([0.01, 0.5, 1]))[::-1]
    kinds = rng.choice([*ACCUSED, *SUSPECTED, "reliable", "dissents", "too few votes", "too few votes"], 2)
    ours, theirs, margin = rng.random(3).tolist()
    gap = ours - theirs
    score = {"metric": "accuracy", "n": 50}
    camp = {"annotators": 3, "p_value": 0.001}
    return stored_of(
        {
            REVIEW_QUEUE: [{"rank": at, "probability_error": each} for at, each in enumerate(errors, 1)],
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
                }
                for at, verdict in enumerate(rng.choice(kinds, rng.integers(1, 9)))
            ],
            CAMPS: [camp | {"camp": at} for at in (1, 2)],
        }
    )


def claims(stored):
    """Each pattern of words, and what must then be true of the numbers that it holds and of the tables."""
    errors, people = (
        [row["probability_error"] for row in stored.rows(REVIEW_QUEUE)],
        stored.rows(ANNOTATOR_REPORTS),
    )
    scores = rf".* right {NUMBER}% .* majority {NUMBER}%.*interval {NUMBER} to {NUMBER}"

    def count(*verdicts):
        return sum(row["verdict"] in verdicts for row in people)

    def verdict_of(name):
        return where(people, annotator_id=name)[0]["verdict"]

    return {
        f"About {NUMBER} of the {NUMBER}": lambda *said: said == (round(sum(errors)), len(errors)),
        "Probably no final label": lambda: sum(errors) <= 0.5,
        f"The first {NUMBER}.* about {NUMBER} of them, against {NUMBER}": lambda top, ours, blind: (
            abs(ours - sum(sorted(errors)[-int(top) :])) <= 0.5 and ours >= blind
        ),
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
        f"to judge {NUMBER} of {NUMBER}": lambda some, of: (
            (some, of) == (count("too few votes"), len(people))
        ),
        "enough votes to tell": lambda: not count("too few votes"),
        r"That goes for (w\d)": lambda name: verdict_of(name) in ACCUSED,
        r"votes of (w\d).* another view": lambda name: verdict_of(name) == "dissents",
        r"all of the votes of (w\d)": lambda name: verdict_of(name) in SUSPECTED,
    }


def test_no_findings_words_contradict_its_numbers():
    seen = Counter()
    for seed in range(80):
        stored = study(np.random.default_rng(seed))
        checks = list(claims(stored).items())
        for finding in (*review.findings(stored, texts=True), *annotators.findings(stored, str)):
            text = finding.sentence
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
    assert [(pair[0]["true_label"], pair[0]["label"]) for pair in review.confused_pairs(stored)] == [
        ("b", "a")
    ]
