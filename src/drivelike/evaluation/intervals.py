"""How sure a comparison is, when two methods were measured on the same routes or days."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from math import inf

import numpy as np
from numpy.typing import ArrayLike

from drivelike.arrays import Floats

RESAMPLES = 2000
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


def paired_difference(ours: ArrayLike, theirs: ArrayLike, seed: int = 0) -> Interval:
    """The mean of `ours` less the mean of `theirs`. Entry k of both is the same route or day."""
    return _bootstrap(np.subtract, ours, theirs, seed)


def paired_ratio(ours: ArrayLike, theirs: ArrayLike, seed: int = 0) -> Interval:
    """The mean of `ours` over the mean of `theirs`. Entry k of both is the same route or day."""
    return _bootstrap(_ratio, ours, theirs, seed)


def _ratio(ours: Floats, theirs: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(ours == theirs, 1.0, ours / theirs)


def _bootstrap(
    contrast: Callable[[Floats, Floats], Floats], ours: ArrayLike, theirs: ArrayLike, seed: int
) -> Interval:
    """Percentile bounds. Pairs are drawn whole, so what makes a route hard for both cancels out."""
    pairs = np.array([ours, theirs], dtype=np.float64)
    count = pairs.shape[1]
    value = float(contrast(*pairs.mean(axis=1))) if count else np.nan
    if count < FEWEST_PAIRS:
        return Interval(value, np.nan, np.nan)
    from scipy.stats import bootstrap  # Slow to import.

    with warnings.catch_warnings(action="ignore"):  # A ratio to a perfect score is infinite.
        bounds = bootstrap(
            pairs,
            lambda ours, theirs, axis: contrast(ours.mean(axis), theirs.mean(axis)),
            n_resamples=RESAMPLES,
            batch=100,
            paired=True,
            method="percentile",
            rng=seed,
        ).confidence_interval
    return Interval(value, *np.nan_to_num(bounds, nan=inf, posinf=inf).tolist())
