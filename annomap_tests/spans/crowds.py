"""Synthetic crowds that mark spans, and scores against the spans that were planted."""

import json
import random
from collections import Counter
from itertools import accumulate

import polars as pl

from annomap_assets.analysis.spans.marks import Marks


def crowd(texts=150, length=(1, 3), sloppy=0.15, words=40, each=4, people=12, seed=0, habits=None, joint=" "):
    """Votes as lines of a file, and the planted spans. `habits` give some their own (misses, invents, sloppy)."""
    rng = random.Random(seed)
    usual = {
        f"p{at}": (rng.uniform(0.05, 0.35), 0.15, sloppy * rng.uniform(0.5, 1.5)) for at in range(people)
    }
    habits, votes, truth = usual | (habits or {}), [], set()
    for item in map(str, range(texts)):
        planted, at = [], rng.randint(0, 12)
        while (stop := at + rng.randint(*length)) <= words:
            planted.append((at, stop, rng.choice("AB")))
            at = stop + rng.randint(3, 20 + 4 * length[1])
        inside = {at: label for first, stop, label in planted for at in range(first, stop)}
        # Half of a span's words are its label's own, so the text tells something and not everything.
        tokens = [
            f"{inside[at].lower()}{rng.randrange(60)}"
            if at in inside and rng.random() < 0.5
            else f"w{rng.randrange(300)}"
            for at in range(words)
        ]
        starts = [0, *accumulate(len(token) + len(joint) for token in tokens)]
        truth |= {(item, starts[first], starts[stop] - len(joint), label) for first, stop, label in planted}
        for who in rng.sample(sorted(habits), each):
            spans = [
                {"start": starts[first], "end": starts[stop] - len(joint), "label": label}
                for first, stop, label in _answer(rng, planted, habits[who], length, words)
            ]
            votes.append({"item": item, "text": joint.join(tokens), "annotator": who, "spans": spans})
    return votes, truth


def _answer(rng, planted, habit, length, words):
    misses, invents, sloppy = habit
    found = [each for each in planted if rng.random() > misses]
    while rng.random() < invents:
        found.append((at := rng.randrange(words), at + rng.randint(*length), rng.choice("AB")))
    done = 0
    for first, stop, label in sorted(found):
        reach = max(1, (stop - first) // 3)
        first, stop = (
            at + (rng.random() < sloppy) * rng.choice((-1, 1)) * rng.randint(1, reach) for at in (first, stop)
        )
        if done <= first < stop <= words:
            yield first, (done := stop), label if rng.random() > 0.05 else rng.choice("AB")


def marks_of(votes):
    texts = {vote["item"]: vote["text"] for vote in votes}
    answers = [(vote["item"], vote["annotator"], json.dumps(vote["spans"])) for vote in votes]
    return Marks.of(
        pl.DataFrame({"item_id": list(texts), "text": list(texts.values())}),
        pl.DataFrame(answers, ["item_id", "annotator_id", "label"], orient="row"),
    )


def f1(found, truth):
    return 2 * len(found & truth) / (len(found) + len(truth))


def characters(spans):
    return {(item, at, label) for item, start, end, label in spans for at in range(start, end)}


def best_threshold(votes, truth, units=set):
    """The F1 of keeping what a share of the annotators marked, at the share that suits the truth best."""
    viewers, counts = Counter(vote["item"] for vote in votes), Counter()
    for vote in votes:
        counts.update(units((vote["item"], s["start"], s["end"], s["label"]) for s in vote["spans"]))
    shares, truth = {unit: count / viewers[unit[0]] for unit, count in counts.items()}, units(truth)
    return max(
        f1({unit for unit in shares if shares[unit] >= least}, truth) for least in set(shares.values())
    )
