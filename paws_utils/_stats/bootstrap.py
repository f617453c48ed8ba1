"""The percentile bootstrap behind every interval, over groups of rows where they allow it.

A resample is a vector that says how often each unit was drawn. Statistics take a block of such
vectors, so they can sort or sum the data once and not once per resample.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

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
            row[:] = np.bincount(
                generator.integers(units.size, size=units.size), minlength=len(row)
            )
        with np.errstate(divide="ignore", invalid="ignore"):
            draws.append(statistic(weights))
    return np.concatenate(draws)


def interval(draws: Floats) -> tuple[Floats, Floats]:
    """Return the ends of the 95% percentile interval, over the resamples where it is defined."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN slice")
        low, high = np.nanpercentile(draws, [2.5, 97.5], axis=0)
    return low, high
