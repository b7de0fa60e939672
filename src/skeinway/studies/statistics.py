"""Means, shares and comparisons with their 95% confidence intervals. NaN is a missing value."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A value and its interval. One sample gives no interval, and none gives no value."""

    value: float
    low: float = math.nan
    high: float = math.nan

    def __str__(self) -> str:
        if math.isnan(self.low):
            return number(self.value)
        return f"{number(self.value)} ± {number(self.high - self.value)}"


@dataclass(frozen=True, kw_only=True)
class Share(Estimate):
    count: int
    total: int

    def __str__(self) -> str:
        return f"{self.count} of {self.total} ({self.low:.0%} to {self.high:.0%})"


def number(value: float) -> str:
    """A value as tables show it."""
    if math.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.2f}"


def mean_of(samples: ArrayLike) -> Estimate:
    """The mean, with Student's interval."""
    values = np.asarray(samples, np.float64)
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else math.nan)
    mean = float(values.mean())
    half = float(stats.t.ppf((1 + CONFIDENCE) / 2, len(values) - 1) * stats.sem(values))
    return Estimate(mean, mean - half, mean + half)


def share_of(flags: ArrayLike) -> Share:
    """The share of one or more flags that are set, with Wilson's interval."""
    count, total = int(np.count_nonzero(flags)), int(np.size(flags))
    low, high = stats.binomtest(count, total).proportion_ci(CONFIDENCE, "wilson")
    return Share(count / total, float(low), float(high), count=count, total=total)


def reduction(samples: ArrayLike, baseline: ArrayLike) -> Estimate:
    """How much less the samples are than a baseline's, in per cent of the baseline's mean.

    They are paired by position, and a pair with a missing value is left out. A baseline of one
    value pairs with every sample. The interval is that of the mean difference.
    """
    ours, theirs = np.broadcast_arrays(np.asarray(samples, float), np.asarray(baseline, float))
    gains = theirs - ours
    scale = mean_of(theirs[~np.isnan(gains)]).value
    return mean_of(100 * gains / scale) if scale else Estimate(math.nan)


def verdict(measured: Estimate, claimed: float) -> str:
    """What the interval of a reduction says of a claim that it is `claimed`, which is above 0."""
    if math.isnan(measured.low):
        return "too few runs"
    if measured.high < 0:
        return "does not hold: the reverse"
    if measured.high < claimed:
        return "holds, but by less" if measured.low > 0 else "does not hold"
    return "holds" if measured.low > 0 else "undecided"
