"""Bradley and Terry (1952) by maximum likelihood, with a tie as half a win for each side."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.special import expit
from scipy.stats import t as student

from annomap_assets.analysis.bootstrap import Array, Bootstrap

OUTCOMES = {"left": 1.0, "tie": 0.5, "right": 0.0}
_STEPS, _LONGEST_STEP, _SETTLED = 100, 2, 1e-9


@dataclass(frozen=True)
class Comparisons:
    """Votes on two different systems, in an order that does not depend on the rows'."""

    systems: list[str]
    left: Array
    right: Array
    outcome: Array
    """The left's share of the win."""
    unit: Array
    """A hash of the item, all of whose votes are resampled together."""

    @classmethod
    def of(cls, votes: pl.DataFrame) -> Self:
        """From rows of given_id, left_system, right_system and label."""
        votes = votes.filter(pl.col("left_system") != pl.col("right_system"))
        votes = votes.sort("given_id", "left_system", "right_system", "label")
        systems = sorted({*votes["left_system"].unique(), *votes["right_system"].unique()})
        left, right = (
            votes[name].cast(pl.Enum(systems)).to_physical().cast(pl.Int32).to_numpy()
            for name in ("left_system", "right_system")
        )
        outcome = votes["label"].replace_strict(OUTCOMES, return_dtype=pl.Float64).to_numpy()
        return cls(systems, left, right, outcome, votes["given_id"].hash().to_numpy())

    def leagues(self) -> Array:
        """Each system's group of those that a chain of comparisons links, from 0 for the largest."""
        groups = connected_components(self._graph(self.left, self.right), directed=False)[1]
        return np.asarray(np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups])

    def tiers(self) -> Array:
        """Each system's group of those that beat each other, through any chain. No gap between two is finite."""
        won, lost = self.outcome > 0, self.outcome < 1
        winners, losers = np.r_[self.left[won], self.right[lost]], np.r_[self.right[won], self.left[lost]]
        return np.asarray(connected_components(self._graph(winners, losers), connection="strong")[1])

    def design(self) -> Any:
        rows, ones = np.arange(len(self.left)), np.ones(len(self.left))
        cells = np.r_[rows, rows], np.r_[self.left, self.right]
        return sparse.csr_array((np.r_[ones, -ones], cells), (len(rows), len(self.systems)))

    def _graph(self, start: Array, end: Array) -> Any:
        return sparse.csr_array((np.ones(len(start)), (start, end)), (len(self.systems),) * 2)


@dataclass(frozen=True)
class Estimate:
    values: Array
    covariance: Array
    """From resampling items."""
    reach: float
    """How many standard errors a 95% interval reaches to each side."""
    rank: int

    def margins(self) -> Array:
        return np.asarray(self.reach * np.sqrt(np.diag(self.covariance).clip(0)))

    def clearly_ahead(self) -> Array:
        """For each two values, whether the 95% interval of their difference lies above 0."""
        own = np.diag(self.covariance)
        errors = np.sqrt((own[:, None] + own - 2 * self.covariance).clip(0))
        return np.asarray(self.values[:, None] - self.values > self.reach * errors + _SETTLED)


def strengths(votes: Comparisons) -> Estimate:
    """Logarithms, centred on 0 in each league."""
    return _logistic(votes.design(), _bounded(votes), votes.unit)


def left_advantage(votes: Comparisons, without: Estimate) -> tuple[float, float, float] | None:
    """The left's chance between equal systems, with its interval. None if sides always go with systems."""
    design = sparse.hstack([votes.design(), np.ones((len(votes.left), 1))], format="csr")
    # Half a tie among all the votes keeps the estimate finite where one side always wins.
    outcome = 0.5 + (_bounded(votes) - 0.5) * len(votes.left) / (len(votes.left) + 0.5)
    found = _logistic(design, outcome, votes.unit)
    if found.rank == without.rank:
        return None
    value, margin = found.values[-1], found.margins()[-1]
    return float(expit(value)), float(expit(value - margin)), float(expit(value + margin))


def _bounded(votes: Comparisons) -> Array:
    """The outcomes, as if each group of systems that never gave way to the rest had tied once in all.

    The fit then expects the group to lose less than half a vote, so it is ahead of every system that it beat.
    """
    tiers = votes.tiers()
    left, right = tiers[votes.left], tiers[votes.right]
    if not (apart := left != right).any():
        return votes.outcome
    sides = np.where(votes.outcome > 0.5, [left, right], [right, left])[:, apart]
    (winner, loser), link, counts = np.unique(sides, axis=1, return_inverse=True, return_counts=True)
    graph = sparse.csr_array((counts, (winner, loser)), (tiers.max() + 1,) * 2)
    leads_to = np.isfinite(shortest_path(graph, unweighted=True))
    # The groups that are tried: each tier with all that are above it, and all but each tier and those below it.
    groups = np.vstack([leads_to.T, ~leads_to])
    wins = ((groups @ graph) * ~groups).sum(axis=1)
    above, below = winner, loser + len(leads_to)
    shared_by = np.zeros(len(counts))
    for at in np.unique(np.where(wins[above] <= wins[below], above, below)):
        shared_by = np.maximum(shared_by, wins[at] * (groups[at, winner] & ~groups[at, loser]))
    outcome = votes.outcome.copy()
    outcome[apart] = (outcome[apart] * shared_by[link] + 0.5) / (shared_by[link] + 1)
    return outcome


def _logistic(design: Any, outcome: Array, units: Array) -> Estimate:
    values = np.zeros(design.shape[1])
    for _ in range(_STEPS):
        chance = expit(design @ values)
        information = (design.T @ (design * (chance * (1 - chance))[:, None])).toarray()
        # The pseudo-inverse takes no step that only shifts a league, so each stays centred.
        inverse = np.linalg.pinv(information, rtol=1e-10, hermitian=True)
        step = inverse @ (design.T @ (outcome - chance))
        values += step / max(1, np.abs(step).max() / _LONGEST_STEP)
        if np.abs(step).max() < _SETTLED:
            break
    rank = round(float(np.sum(inverse * information)))
    boot, cells = Bootstrap(units), design.tocoo()
    # Each resample takes one Newton step from the estimate, which never runs off to infinity as a refit can.
    pulls = boot.totals(cells.data * (outcome - chance)[cells.row], cells.col, design.shape[1], cells.row)
    moves = pulls[1:] @ inverse
    freedom = max(boot.units - rank, 1)
    covariance = moves.T @ moves / max(len(moves), 1) * boot.units / freedom
    # A system with few items has residuals that are too small, so none is surer than independent votes would make it.
    residuals = ((outcome - chance) ** 2).sum() + 1
    dispersion = residuals / ((chance * (1 - chance)).sum() * max(1 - rank / len(outcome), 0) + 1)
    floor = np.diag(inverse) * min(dispersion, 1)
    covariance += np.diag((floor - np.diag(covariance)).clip(0))
    return Estimate(values, covariance, float(student.ppf(0.975, max(freedom, 2))), rank)
