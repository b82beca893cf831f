"""A report on every annotator."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from annomap_assets.analysis.annotators.camps import NO_CAMP, Camps, find_camps, siding_together
from annomap_assets.analysis.annotators.hypotheses import AnnotatorVotes, learn_priors, weigh
from annomap_assets.analysis.annotators.topics import find_topics
from annomap_assets.analysis.annotators.verdicts import DOUBTING, VOTES_TO_CHECK, Case, Setting, judge
from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.codebook import Codebook
from annomap_assets.analysis.consensus.estimate import Consensus
from annomap_assets.analysis.consensus.states import has_one_axis
from annomap_assets.analysis.votes import Floats, Integers, Votes, sample, slices

MOST_VOTES_WEIGHED = 20_000
AFFIRMATIVES = ("1", "1.0", "yes", "y", "true")
NEGATIONS = ("not ", "not_", "not-", "non", "no ", "no_")


def annotator_tables(
    consensus: Consensus, codebook: Codebook, times: Floats | None = None
) -> tuple[list[Row], list[Row]]:
    """The rows of `annotator_reports` and of `camps`. `times` has one for each vote, or NaN."""
    camps, votes = find_camps(consensus), consensus.votes
    times = np.full(len(votes), np.nan) if times is None else times
    reports = list(_reports(consensus, codebook, camps, times))
    numbers = np.array([row["camp"] or 0 for row in reports])
    return reports, _describe_camps(votes, numbers, camps.p_value)


def _reports(consensus: Consensus, codebook: Codebook, camps: Camps, times: Floats) -> Iterator[Row]:
    votes, labels, topics = consensus.votes, codebook.labels.to_list(), find_topics(codebook.content)
    expected = _expected_without_each_vote(consensus)
    shares = (votes.by_annotator.sum(axis=0) + 1) / (len(votes) + votes.n_classes)
    workloads = votes.by_annotator.sum(axis=1).astype(int)
    own_votes = np.split(np.lexsort((times, votes.annotator)), workloads.cumsum()[:-1])
    weighed = [
        own[sample(len(own), MOST_VOTES_WEIGHED)] if len(own) > MOST_VOTES_WEIGHED else own
        for own in own_votes
    ]
    is_in_camp, is_shared = camps.membership != NO_CAMP, votes.per_item[votes.item] > 1
    has_content = not codebook.content.is_empty
    sizes, by_annotator = workloads.clip(max=MOST_VOTES_WEIGHED), {}
    for size in np.unique(sizes).tolist():
        alike = np.flatnonzero(sizes == size)
        for batch in (alike[span].tolist() for span in slices(len(alike), 6 * size * (votes.n_classes + 20))):
            leans = [_lean(votes, consensus.crowd.bias[annotator], shares, labels) for annotator in batch]
            records = [
                AnnotatorVotes(
                    votes.label[rows],
                    expected[rows],
                    topics.of_item[votes.item[rows]],
                    direction,
                    is_timed=bool(times[rows[0]] < times[rows[-1]]),  # NaN sorts last, and fails this.
                )
                for rows, (direction, _) in zip((weighed[each] for each in batch), leans, strict=True)
            ]
            weighings = weigh(records, shares, 1 if has_one_axis(votes) else votes.n_classes)
            for at, record, weighing, lean in zip(batch, records, weighings, leans, strict=True):
                sides = bool(camps.is_partisan[at]), bool(is_in_camp[at])
                shared = int(is_shared[weighed[at]].sum())
                known = weighing if shared or has_content else weighing.without_yardstick()
                by_annotator[at] = Case(record, known, lean[1], *sides, shared)
    cases = [by_annotator[annotator] for annotator in range(votes.n_annotators)]
    priors = learn_priors([case.weighing for case in cases])
    chances = [case.weighing.chances(priors) for case in cases]
    suspects = np.flatnonzero([each["loose"] + each["random"] > 0.5 for each in chances])
    allies = siding_together(consensus, suspects)
    for annotator in allies:
        cases[annotator] = replace(cases[annotator], is_partisan=True)
    setting = Setting(labels, topics.names, priors, has_camps=bool(is_in_camp.any() or len(allies)))
    for annotator, (case, rows) in enumerate(zip(cases, weighed, strict=True)):
        row = judge(case, setting)
        if row["verdict"] in DOUBTING:
            since = rows[case.weighing.turning_point :] if row["verdict"] == "gave up" else rows
            oddest = since[np.argsort(expected[since, votes.label[since]], kind="stable")[:VOTES_TO_CHECK]]
            row["votes_to_check"] = [codebook.item_ids[item] for item in votes.item[oddest].tolist()]
        is_member = is_in_camp[annotator] and row["verdict"] not in ("random", "constant")
        yield row | {
            "annotator_id": codebook.annotator_ids[annotator],
            "votes": int(workloads[annotator]),
            "camp": int(camps.membership[annotator]) + 1 if is_member else None,
        }


def _describe_camps(votes: Votes, numbers: Integers, p_value: float) -> list[Row]:
    """`numbers` gives each annotator's camp as reported, or 0."""
    camp_of = numbers[votes.annotator]
    members = votes.where(camp_of > 0)
    everyone, rows = members.counts(), []
    for camp in np.unique(numbers[numbers > 0]).tolist():
        ours = votes.where(camp_of == camp).counts()
        theirs, size = everyone - ours, ours.sum(axis=1)
        within, between = size @ (size - 1), size @ theirs.sum(axis=1)
        rows.append(
            {
                "camp": camp,
                "annotators": int((numbers == camp).sum()),
                "agreement_within": (ours * (ours - 1)).sum() / within if within else None,
                "agreement_between": (ours * theirs).sum() / between if between else None,
                "p_value": p_value,
            }
        )
    return rows


def _expected_without_each_vote(consensus: Consensus) -> Floats:
    crowd, votes = consensus.crowd, consensus.votes
    # Those who hardly follow the items are no yardstick, however many they are.
    shares = crowd.shares(votes.by_annotator.sum(axis=1) * crowd.care(enough=0.25))
    shares, expected = shares.astype(np.float32), np.empty((len(votes), votes.n_classes), np.float32)
    for rows, block in votes.blocks(len(shares)):
        expected[votes.span(rows)] = crowd.without_each_vote(block, consensus.covariates[rows]) @ shares
    return expected


def _lean(votes: Votes, bias: Floats, shares: Floats, labels: list[str]) -> tuple[Floats, bool]:
    """The direction in which to measure a lean, and whether going that way is strict."""
    if not has_one_axis(votes):
        favourite = int(bias.argmax())
        return np.eye(1, votes.n_classes, favourite)[0], favourite != int(shares.argmax())
    # One unit of lean multiplies by e the odds of a label one standard deviation above the mean
    # against a label as far below it. With two classes, those are the odds of the second.
    places = np.arange(votes.n_classes)
    spread = np.sqrt(shares @ (places - shares @ places) ** 2)
    direction = (places - places.mean()) / max(1.0, 2 * spread)
    return direction, votes.is_ordinal or _flags_more(labels[1], labels[0], bool(shares[1] < shares[0]))


def _flags_more(label: str, other: str, is_rarer: bool) -> bool:
    """Whether this is the class that a strict annotator over-uses: the affirmative one, else the rarer."""
    ours, theirs = (
        (name in AFFIRMATIVES) - name.startswith(NEGATIONS) for name in (label.casefold(), other.casefold())
    )
    return ours > theirs if ours != theirs else is_rarer
