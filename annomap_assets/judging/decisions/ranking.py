"""The machines in order, each pair of them tested, and where each is weak."""

from collections.abc import Iterator
from itertools import permutations
from math import comb

import numpy as np

from annomap_assets.analysis.bootstrap import BayesianBootstrap, Row
from annomap_assets.analysis.votes import Flags, Floats
from annomap_assets.judging.decisions.means import Mean
from annomap_assets.judging.decisions.scoring import Goal, Scored
from annomap_assets.judging.metrics import interval, scale_metrics
from annomap_assets.judging.panel import MISSING, NO_ANSWER
from annomap_assets.judging.references import has_tie_breaks

FEWEST_ITEMS, MOST_CLASSES = 10, 50
FLATTERED = "People's own votes shaped what they are scored against, which flatters them. An audit would not."
# Draws times cells of a confusion table: a long scale gets fewer draws, down to the least.
MOST_CELLS, FEWEST_DRAWS = 400_000, 200


def rankings(labellers: list[Scored], goal: Goal) -> Iterator[Row]:
    """The rows of `labeller_rankings`, less the reference."""
    corpus = labellers[0].corpus
    scores = [(each, _merit(each, goal)) for each in labellers if each.items.sum() > 1]
    for each, merit in scores:
        ahead = sum(other.role == "machine" and theirs > merit for other, theirs in scores)
        who: Row = {
            "labeller": each.name,
            "role": each.role,
            "rank": 1 + ahead if each.role == "machine" else None,
            "n": int(each.items.sum()),
            "non_answers": len(np.unique(each.item[each.said == NO_ANSWER])),
        }
        for shown in dict.fromkeys([goal, Goal.usual(corpus), Goal("agreement")]):
            if mean := each.score(shown):
                yield who | shown._asdict() | _figures(mean, shown) | {"n": mean.n}
        if corpus.scale is not None:
            yield from (who | row for row in _on_the_scale(each))


def _merit(labeller: Scored, goal: Goal) -> tuple[float, ...]:
    """Of machines that do equally well on one class, the one that is better over all comes first."""
    means = [(each.sign, labeller.score(each)) for each in (goal, Goal.usual(labeller.corpus))]
    return tuple(round(sign * mean.value, 12) if mean else -np.inf for sign, mean in means)


def pairs(labellers: list[Scored], reference: str, goal: Goal) -> Iterator[Row]:
    """Each machine against each other labeller, on the items that both labelled."""
    machines, panel = len(labellers) - 1, labellers[0].corpus.panel
    flatters_people = reference == "gold" or (reference == "votes" and has_tie_breaks(panel))
    for row, ours, theirs in _contests(labellers, [goal]):
        lead = ours - theirs if goal.sign > 0 else theirs - ours
        is_machine = row["other_role"] == "machine"
        tests = comb(machines, 2) if is_machine else machines
        warning = FLATTERED if flatters_people and not is_machine else None
        yield row | _tested(lead, tests) | {"p_value": lead.p_value(tests), "warning": warning}


def trade_offs(labellers: list[Scored]) -> Iterator[Row]:
    """The same pairs on each class, which a score over all the items hides if the class is rare."""
    corpus = labellers[0].corpus
    common = np.argsort(-np.bincount(corpus.panel.votes.label), kind="stable")[:MOST_CLASSES]
    goals = [Goal(metric, corpus.panel.classes[at]) for at in common for metric in ("recall", "precision")]
    for row, ours, theirs in _contests(labellers, goals):
        yield row | _tested(ours - theirs, len(common)) | {"value": ours.value, "other_value": theirs.value}


def _contests(labellers: list[Scored], goals: list[Goal]) -> Iterator[tuple[Row, Mean, Mean]]:
    for one, other in permutations(labellers, 2):
        shared = one.items & other.items
        if one.role != "machine" or shared.sum() < FEWEST_ITEMS:
            continue
        who = {"labeller": one.name, "other": other.name, "other_role": other.role}
        for goal in goals:
            ours, theirs = one.score(goal, shared[one.item]), other.score(goal, shared[other.item])
            if ours and theirs:
                yield who | goal._asdict(), ours, theirs


def _tested(lead: Mean, tests: int) -> Row:
    low, high = lead.interval(tests)
    verdict = "better" if low > 0 else "worse" if high < 0 else "unclear"
    return {"lead": lead.value, "ci_low": low, "ci_high": high, "n": lead.n, "verdict": verdict}


def weaknesses(labellers: list[Scored]) -> Iterator[Row]:
    """Each machine on each true class and each topic, beside the people there."""
    *machines, people = labellers
    corpus, topics = people.corpus, dict(people.corpus.topics())
    goal = Goal.usual(corpus)

    def groups(of: Scored) -> Iterator[tuple[tuple[str, str], Flags]]:
        yield from ((("class", label), of.truth == at) for at, label in enumerate(corpus.panel.classes))
        yield from ((("topic", topic), has_it[of.item]) for topic, has_it in topics.items())

    theirs = {key: mean.value for key, rows in groups(people) if (mean := people.score(goal, rows))}
    for machine in machines:
        for key, rows in groups(machine):
            if not (inside := machine.score(goal, rows)) or inside.n < FEWEST_ITEMS:
                continue
            outside, tests = machine.score(goal, ~rows), len(corpus.panel.classes) + len(topics)
            is_weak = outside and max(goal.sign * end for end in (inside - outside).interval(tests)) < 0
            wrong = rows & (machine.said != machine.truth) & (machine.said != NO_ANSWER)
            instead = np.bincount(machine.said[wrong], machine.weight[wrong])
            yield {
                "labeller": machine.name,
                "grouping": key[0],
                "subgroup": key[1],
                "metric": goal.metric,
                **_figures(inside, goal),
                "n": inside.n,
                "elsewhere": outside and outside.value,
                "human_value": theirs.get(key),
                "is_weak": bool(is_weak),
                "usual_mistake": corpus.panel.classes[instead.argmax()] if wrong.any() else None,
            }


def _figures(mean: Mean, goal: Goal) -> Row:
    value, low, high = np.clip([mean.value, *mean.interval()], 0, 1 if goal.sign > 0 else None).tolist()
    return {"value": value, "ci_low": low, "ci_high": high}


def _on_the_scale(labeller: Scored) -> Iterator[Row]:
    values = labeller.corpus.scale
    assert values is not None
    cells = len(values) ** 2
    boot = BayesianBootstrap(np.where(labeller.items, 0, MISSING), np.random.default_rng(0))
    boot.weights = boot.weights[: 1 + max(FEWEST_DRAWS, MOST_CELLS // cells)]

    def metrics(weight: Floats) -> dict[str, Floats]:
        tables = boot.totals(weight, labeller.rated * len(values) + labeller.truth, cells, labeller.item)
        return scale_metrics(tables.reshape(-1, len(values), len(values)), values)

    found, is_answer = metrics(labeller.weight), labeller.said != NO_ANSWER
    if not is_answer.all():  # A refusal is wrong, but runs neither high nor low.
        found["bias"] = metrics(labeller.weight * is_answer)["bias"]
    for metric, draws in found.items():
        if np.isfinite(draws).all():
            value, low, high = map(float, interval(draws))
            yield {"metric": metric, "value": value, "ci_low": low, "ci_high": high}
