"""A report on every annotator."""

from collections.abc import Iterator

import numpy as np

from annomap_assets.analysis.annotators.camps import NO_CAMP, Camps, find_camps
from annomap_assets.analysis.annotators.hypotheses import AnnotatorVotes, weigh
from annomap_assets.analysis.annotators.topics import Topics, find_topics
from annomap_assets.analysis.annotators.verdicts import Case, Wording, judge
from annomap_assets.analysis.bootstrap import Row
from annomap_assets.analysis.codebook import Codebook
from annomap_assets.analysis.consensus.estimate import Consensus
from annomap_assets.analysis.consensus.states import has_one_axis
from annomap_assets.analysis.votes import Floats, Integers, Votes, sample

MOST_VOTES_WEIGHED = 20_000
AFFIRMATIVES = ("1", "1.0", "yes", "y", "true")
NEGATIONS = ("not ", "not_", "not-", "non", "no ", "no_")


def annotator_tables(consensus: Consensus, codebook: Codebook) -> tuple[list[Row], list[Row]]:
    """The rows of `annotator_reports` and of `camps`."""
    camps = find_camps(consensus)
    found = _reports(consensus, find_topics(codebook.content), camps, codebook.labels.to_list())
    reports = [{"annotator_id": name, **row} for name, row in zip(codebook.annotator_ids, found, strict=True)]
    numbers = np.array([row["camp"] or 0 for row in reports])
    return reports, _describe_camps(consensus.votes, numbers, camps.p_value)


def _reports(consensus: Consensus, topics: Topics, camps: Camps, labels: list[str]) -> Iterator[Row]:
    votes, wording = consensus.votes, Wording(labels, topics.names)
    expected = _expected_without_each_vote(consensus)
    shares = (votes.by_annotator.sum(axis=0) + 1) / (len(votes) + votes.n_classes)
    workloads = votes.by_annotator.sum(axis=1).astype(int)
    own_votes = np.split(np.argsort(votes.annotator, kind="stable"), workloads.cumsum()[:-1])
    for annotator, own in enumerate(own_votes):
        rows = own if len(own) <= MOST_VOTES_WEIGHED else own[sample(len(own), MOST_VOTES_WEIGHED)]
        bias, camp = consensus.crowd.bias[annotator], int(camps.membership[annotator])
        direction, is_strict_along = _lean(votes, bias, shares, labels)
        centred = direction - direction.mean()
        other_biases = bias - centred * (bias @ centred) / (centred @ centred)
        record = AnnotatorVotes(
            votes.label[rows], expected[rows], topics.of_item[votes.item[rows]], direction, other_biases
        )
        case = Case(record, weigh(record, shares), is_strict_along, bool(camps.is_partisan[annotator]))
        row = judge(case, wording)
        is_member = camp != NO_CAMP and row["verdict"] not in ("random", "constant")
        yield row | {"votes": len(own), "camp": camp + 1 if is_member else None}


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
    shares = crowd.shares(votes.by_annotator.sum(axis=1))
    return np.vstack(
        [
            (crowd.without_each_vote(block, posterior) @ shares).astype(np.float32)
            for _, block, posterior in consensus.posteriors()
        ]
    )


def _lean(votes: Votes, bias: Floats, shares: Floats, labels: list[str]) -> tuple[Floats, bool]:
    """The direction in which to measure a lean, and whether going that way is strict."""
    if not has_one_axis(votes):
        favourite = int(bias.argmax())
        return np.eye(votes.n_classes)[favourite], favourite != int(shares.argmax())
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
