"""95% intervals that resample the fold groups, and take the fitted probes as given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr, stdtrit

RESAMPLES = 1000
FEWEST = 5  # a smaller group gets no estimate
_BLOCK = 50  # resamples in memory at once, where they are wanted for each sample


@dataclass(frozen=True)
class Estimate:
    draws: np.ndarray  # the statistic on the data itself, then on each resample
    n: int
    groups: int

    @property
    def value(self) -> float:
        return float(self.draws[0])

    def __sub__(self, other: Self) -> "Estimate":
        """The paired difference."""
        smaller = min(self.n, other.n), min(self.groups, other.groups)
        return Estimate(self.draws - other.draws, *smaller)

    def summary(self) -> dict[str, float | None]:
        found: dict[str, float | None] = dict.fromkeys(("value", "ci_low", "ci_high"))
        if self.n >= FEWEST and np.isfinite(self.value):
            found["value"] = self.value
            if self.groups > 1:
                # Plain percentiles are too narrow for few groups. These widen as Student's t does.
                stretch = np.sqrt(self.groups / (self.groups - 1))
                tail = ndtr(stretch * stdtrit(self.groups - 1, 0.025))
                draws = self.draws[np.isfinite(self.draws)]
                found["ci_low"], found["ci_high"] = np.quantile(draws, [tail, 1 - tail]).tolist()
        return {"n": self.n, **found}


class Bootstrap:
    """All its estimates use the same resamples, so their differences are paired."""

    def __init__(self, groups: np.ndarray, seed: int) -> None:
        names, self._groups = np.unique(groups, return_inverse=True)
        self._count, self._seed = len(names), seed

    @cached_property
    def _drawn(self) -> np.ndarray:
        """[1 + resample, group]: how often each is drawn. The first row is the data itself."""
        chance, count = np.random.default_rng(self._seed), self._count
        drawn = np.ones((1 + RESAMPLES, count), np.float32)
        for row in drawn[1:]:
            row[:] = np.bincount(chance.integers(count, size=count), minlength=count)
        return drawn

    def _estimate(self, draws: np.ndarray, among: np.ndarray) -> Estimate:
        return Estimate(draws, int(among.sum()), len(np.unique(self._groups[among])))

    def ratio(self, above: np.ndarray, below: np.ndarray, among: np.ndarray) -> Estimate:
        """Σ above / Σ below. `among` are the samples that the estimate is said to rest on."""
        sums = np.stack([np.bincount(self._groups, part, self._count) for part in (above, below)])
        totals = (self._drawn @ sums.T.astype(np.float32)).astype(np.float64)
        totals[0] = sums.sum(axis=1)
        with np.errstate(invalid="ignore", divide="ignore"):
            return self._estimate(totals[:, 0] / totals[:, 1], among)

    def mean(self, values: np.ndarray, among: np.ndarray | None = None) -> Estimate:
        """Values that are NaN are left out."""
        among = ~np.isnan(values) & (True if among is None else among)
        return self.ratio(np.where(among, values, 0), among, among)

    def auroc(
        self, scores: np.ndarray, positive: np.ndarray, strata: np.ndarray | None = None
    ) -> Estimate:
        """With `strata`, only samples of one stratum are compared with each other."""
        statistic = weighted_auroc(scores, positive, strata)
        blocks = np.array_split(self._drawn, RESAMPLES // _BLOCK)
        draws = np.concatenate([statistic(block.T[self._groups]) for block in blocks])
        rarer = positive if positive.mean() < 0.5 else ~positive
        counted = self._estimate(draws, rarer)
        return Estimate(draws, len(scores) if counted.n >= FEWEST else counted.n, counted.groups)


def weighted_auroc(
    scores: np.ndarray, positive: np.ndarray, strata: np.ndarray | None = None
) -> Callable[[np.ndarray], np.ndarray]:
    """AUROC as a function of how often each sample counts: [sample, weighting] to [weighting]."""
    strata = np.zeros(len(scores), np.int64) if strata is None else strata
    # One ranking in which each stratum has a stretch of its own.
    rank = strata * len(scores) + np.unique(scores, return_inverse=True)[1]
    negatives = np.flatnonzero(~positive)[np.argsort(rank[~positive])]
    below, through = (
        np.searchsorted(rank[negatives], rank[positive], s) for s in ("left", "right")
    )
    start, end = (
        np.searchsorted(strata[negatives], strata[positive], s) for s in ("left", "right")
    )

    def statistic(counts: np.ndarray) -> np.ndarray:
        passed = np.zeros((len(negatives) + 1, counts.shape[1]), counts.dtype)
        np.cumsum(counts[negatives], axis=0, out=passed[1:])
        own, before = counts[positive], passed[start]
        won = (own * ((passed[below] + passed[through]) / 2 - before)).sum(axis=0, dtype=np.float64)
        with np.errstate(invalid="ignore"):
            return won / (own * (passed[end] - before)).sum(axis=0, dtype=np.float64)

    return statistic


def auroc(scores: np.ndarray, positive: np.ndarray) -> float:
    return float(weighted_auroc(scores, positive)(np.ones((len(scores), 1)))[0])
