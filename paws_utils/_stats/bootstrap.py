"""The bootstrap, over groups of rows where they allow it, and the intervals made from it.

A resample is a vector that says how often each unit was drawn. Statistics take a block of such
vectors, so they can sort or sum the data once and not once per resample.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from paws_utils._stats import Floats, Ints

RESAMPLES = 2000
FEWEST_GROUPS = 20
LARGEST_GROUP_SHARE = 0.25
# Weights per block of resamples: this bounds the memory.
_BLOCK_CELLS = 250_000


@dataclass(frozen=True)
class Units:
    """What gets resampled: `of_row[i]` numbers the unit of row i, from 0 to `size - 1`."""

    of_row: Ints
    size: int
    by_group: bool

    def sums(self, values: ArrayLike) -> Floats:
        """Add up rows of values within each unit."""
        array = np.asarray(values, dtype=float)
        totals = np.zeros((self.size, *array.shape[1:]))
        np.add.at(totals, self.of_row, array)
        return totals


def resampling_units(rows: int, groups: ArrayLike | None = None) -> Units:
    """Choose the groups as units, or the rows where groups are few or one dominates."""
    if groups is not None and rows:
        codes = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
        sizes = np.bincount(codes)
        enough = len(sizes) >= min(FEWEST_GROUPS, rows)
        if enough and sizes.max() <= max(LARGEST_GROUP_SHARE * rows, 1):
            return Units(codes.astype(np.int64), len(sizes), by_group=True)
    return Units(np.arange(rows), rows, by_group=False)


def bootstrap(
    statistic: Callable[[Floats], Floats],
    units: Units,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    block: int = 0,
) -> Floats:
    """Return a statistic's value in each resample, along the first axis.

    `statistic` maps weights of shape (block, units.size) to one result a row; NaN is undefined.
    The same units and seed give the same resamples whatever the block size, so the draws of two
    statistics are paired.
    """
    generator = np.random.default_rng(seed)
    block = block or max(1, _BLOCK_CELLS // max(len(units.of_row), 1))
    draws = []
    for start in range(0, resamples, block):
        weights = np.empty((min(block, resamples - start), units.size))
        for row in weights:
            drawn = generator.integers(units.size, size=units.size)
            row[:] = np.bincount(drawn, minlength=units.size)
        with np.errstate(divide="ignore", invalid="ignore"):
            draws.append(statistic(weights))
    return np.concatenate(draws)


def variance(draws: Floats) -> Floats:
    """Return a statistic's variance over the resamples where it is defined; NaN with under two."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Degrees of freedom")
        return np.asarray(np.nanvar(draws, axis=0, ddof=1))


def interval(
    estimate: ArrayLike,
    spread: ArrayLike,
    informative: ArrayLike,
    events: ArrayLike | None = None,
    scale: tuple[float, float] = (0, 1),
) -> Floats:
    """Return the ends of a bounded measure's 95% interval, from its bootstrap variance `spread`.

    It is a binomial interval for the sample size that would give that variance (after Korn and
    Graubard). With plenty of data that is the percentile interval. But resamples cannot show what
    the sample lacks: 20 correct of 20 has no variance. So while `events`, the units with the rarer
    outcome, are few, the size is drawn towards `informative`, the units that the measure rests on.
    benchmarks/interval_coverage.py checks the constants.
    """
    value, (least, most) = np.asarray(estimate, dtype=float), scale
    share, units = np.clip((value - least) / (most - least), 0, 1), np.fmax(informative, 0.5)
    events = units * np.minimum(share, 1 - share) if events is None else events
    doubt = np.fmax(1.5 * np.exp(-np.divide(events, 8)), 0.001) / units
    size = (share * (1 - share) + doubt) / (np.divide(spread, (most - least) ** 2) + doubt / units)
    hits, misses = size * share, size * (1 - share)
    # Midway between Jeffreys' interval, which can fall short, and Clopper and Pearson's.
    low = least + (most - least) * betaincinv(hits + 0.25, misses + 0.75, 0.025)
    high = least + (most - least) * betaincinv(hits + 0.75, misses + 0.25, 0.975)
    return np.array([np.minimum(low, value), np.maximum(high, value)])


def percentile_interval(estimate: ArrayLike, draws: Floats) -> Floats:
    """Return the ends of the 95% percentile interval, widened if need be to hold the estimate."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN slice")
        low, high = np.nanpercentile(draws, [2.5, 97.5], axis=0)
    return np.array([np.minimum(low, estimate), np.maximum(high, estimate)])
