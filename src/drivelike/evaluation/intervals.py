"""How sure a comparison is, when two methods were measured on the same routes or days."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from drivelike.arrays import Floats

_BOOTSTRAP = {"n_resamples": 2000, "batch": 100, "method": "percentile", "rng": 0}
FEWEST_PAIRS = 8
"""With fewer, the bootstrap is far surer than it has reason to be."""


@dataclass(frozen=True)
class Interval:
    """An estimate and its 95% bounds, which are NaN where the data cannot give any."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        if np.isnan(self.value):
            return "–"
        bounds = f" ({self.low:{spec}} to {self.high:{spec}})" if self.bounded else ""
        return f"{self.value:{spec}}{bounds}"

    @property
    def bounded(self) -> bool:
        return not np.isnan(self.low)


def paired_difference(ours: ArrayLike, theirs: ArrayLike) -> Interval:
    """The mean of `ours` less the mean of `theirs`. Entry k of both is the same route or day."""
    return _bootstrap(np.subtract, ours, theirs)


def paired_ratio(ours: ArrayLike, theirs: ArrayLike) -> Interval:
    """The mean of `ours` over the mean of `theirs`. Entry k of both is the same route or day."""
    return _bootstrap(_ratio, ours, theirs)


def _ratio(ours: Floats, theirs: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(ours == theirs, 1.0, ours / theirs)


def _bootstrap(contrast: Callable[[Floats, Floats], Floats], ours: ArrayLike, theirs: ArrayLike) -> Interval:
    """Percentile bounds. Pairs are drawn whole, so what makes a route hard for both cancels out."""
    pairs = np.array([ours, theirs], dtype=np.float64)
    count = pairs.shape[1]
    value = float(contrast(*pairs.mean(axis=1))) if count else np.nan
    if count < FEWEST_PAIRS:
        return Interval(value, np.nan, np.nan)
    from scipy.stats import bootstrap  # Slow to import.

    def statistic(ours: Floats, theirs: Floats, axis: int) -> Floats:
        return contrast(ours.mean(axis), theirs.mean(axis))

    with warnings.catch_warnings(action="ignore"):  # A ratio to a perfect score is infinite.
        resampled = bootstrap(pairs, statistic, paired=True, **_BOOTSTRAP)
    return Interval(value, *np.nan_to_num(resampled.confidence_interval, nan=inf, posinf=inf).tolist())
