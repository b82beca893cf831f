"""The machines in order, each pair of them tested, and where each is weak."""

from collections.abc import Iterator
from itertools import permutations
from math import comb

import numpy as np

from annomap_assets.judging.decisions.corpus import Flags, LabelledCorpus, Row
from annomap_assets.judging.decisions.means import Mean
from annomap_assets.judging.decisions.scale_metrics import scale_metrics
from annomap_assets.judging.decisions.scoring import Scored
from annomap_assets.judging.metrics import interval
from annomap_assets.judging.panel import MISSING
from annomap_assets.judging.references import has_tie_breaks
from annomap_assets.judging.resampling import resample

FEWEST_ITEMS = 10
FLATTERED = "People's own votes shaped what they are scored against, which flatters them. An audit would not."
# Draws times cells of a confusion table: a long scale gets fewer draws, down to the least.
MOST_CELLS, FEWEST_DRAWS = 400_000, 200


def rankings(labellers: list[Scored]) -> Iterator[Row]:
    """The rows of `labeller_rankings`, less the reference."""
    corpus = labellers[0].corpus
    scores = [(each, mean) for each in labellers if (mean := each.score())]
    merits = [round(_sign(corpus) * mean.value, 12) for each, mean in scores if each.is_machine]
    for each, mean in scores:
        rank = 1 + sum(merit > round(_sign(corpus) * mean.value, 12) for merit in merits)
        who: Row = {"labeller": each.name, "role": "machine" if each.is_machine else "pooled", "n": mean.n}
        who["rank"] = rank if each.is_machine else None
        yield who | {"metric": _metric(corpus), **_figures(mean, corpus.scale is None)}
        if corpus.scale is not None and (exact := each.agreement()):
            yield who | {"metric": "agreement", **_figures(exact, True)}
            yield from (who | row for row in _on_the_scale(each))


def pairs(labellers: list[Scored], reference: str) -> Iterator[Row]:
    """Each machine against each other labeller, on the items that both labelled."""
    machines = len(labellers) - 1
    flatters_people = reference == "gold" or (
        reference == "votes" and has_tie_breaks(labellers[0].corpus.panel)
    )
    for one, other in permutations(labellers, 2):
        shared = one.items & other.items
        if not one.is_machine or shared.sum() < FEWEST_ITEMS:
            continue
        ours, theirs = one.score(shared[one.item]), other.score(shared[other.item])
        assert ours is not None and theirs is not None  # noqa: PT018
        lead = ours - theirs if one.corpus.scale is None else theirs - ours
        tests = comb(machines, 2) if other.is_machine else machines
        low, high = lead.interval(tests)
        yield {
            "labeller": one.name,
            "other": other.name,
            "other_role": "machine" if other.is_machine else "pooled",
            "metric": _metric(one.corpus),
            "lead": lead.value,
            "ci_low": low,
            "ci_high": high,
            "n": lead.n,
            "p_value": lead.p_value(tests),
            "verdict": "better" if low > 0 else "worse" if high < 0 else "unclear",
            "warning": FLATTERED if flatters_people and not other.is_machine else None,
        }


def weaknesses(labellers: list[Scored]) -> Iterator[Row]:
    """Each machine on each true class and each topic, beside the people there."""
    *machines, people = labellers
    corpus, topics = people.corpus, dict(people.corpus.topics())

    def groups(of: Scored) -> Iterator[tuple[tuple[str, str], Flags]]:
        yield from ((("class", label), of.truth == at) for at, label in enumerate(corpus.panel.classes))
        yield from ((("topic", topic), has_it[of.item]) for topic, has_it in topics.items())

    theirs = {key: mean.value for key, rows in groups(people) if (mean := people.score(rows))}
    for machine in machines:
        for key, rows in groups(machine):
            if not (inside := machine.score(rows)) or inside.n < FEWEST_ITEMS:
                continue
            outside, tests = machine.score(~rows), len(corpus.panel.classes) + len(topics)
            is_weak = outside and max(_sign(corpus) * end for end in (inside - outside).interval(tests)) < 0
            wrong = rows & (machine.said != machine.truth)
            instead = np.bincount(machine.said[wrong], machine.weight[wrong])
            yield {
                "labeller": machine.name,
                "grouping": key[0],
                "subgroup": key[1],
                "metric": _metric(corpus),
                **_figures(inside, corpus.scale is None),
                "n": inside.n,
                "elsewhere": outside and outside.value,
                "human_value": theirs.get(key),
                "is_weak": bool(is_weak),
                "usual_mistake": corpus.panel.classes[instead.argmax()] if wrong.any() else None,
            }


def _metric(corpus: LabelledCorpus) -> str:
    return "agreement" if corpus.scale is None else "mean_error"


def _sign(corpus: LabelledCorpus) -> int:
    """1 where a higher score is better."""
    return 1 if corpus.scale is None else -1


def _figures(mean: Mean, is_share: bool) -> Row:
    value, low, high = np.clip([mean.value, *mean.interval()], 0, 1 if is_share else None).tolist()
    return {"value": value, "ci_low": low, "ci_high": high}


def _on_the_scale(labeller: Scored) -> Iterator[Row]:
    values = labeller.corpus.scale
    assert values is not None
    cells = len(values) ** 2
    resamples, _, _ = resample(np.where(labeller.items, 0, MISSING), np.random.default_rng(0))
    weights = resamples.weights[: 1 + max(FEWEST_DRAWS, MOST_CELLS // cells)]
    place = resamples.block[labeller.item] * cells + labeller.said * len(values) + labeller.truth
    blocks = np.bincount(place, labeller.weight, weights.shape[1] * cells).reshape(-1, cells)
    for metric, draws in scale_metrics(
        (weights @ blocks).reshape(-1, len(values), len(values)), values
    ).items():
        if np.isfinite(draws).all():
            yield {
                "metric": metric,
                **dict(zip(("value", "ci_low", "ci_high"), map(float, interval(draws)), strict=True)),
            }
