"""Intervals and paired tests that cover both the choice of pairs and a model's seeds.

Each function handles many figures at once, along the last axis.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, ndtri, stdtr, stdtrit

from paws_utils._stats import Floats, Ints
from paws_utils._stats.bootstrap import interval, percentile_interval, variance
from paws_utils._stats.measures import ALPHA

POWER = 0.8
# Smaller differences are rounding noise.
_NOISE = 1e-12


@dataclass(frozen=True)
class Resampled:
    """One model's figures.

    `values` has a row for each seed. `draws` has the mean over seeds, in a row for each resample.
    `support` counts the independent units that each figure rests on.
    """

    values: Floats
    draws: Floats
    support: Floats

    @property
    def mean(self) -> Floats:
        return np.asarray(self.values.mean(axis=0))

    @property
    def has_seeds(self) -> bool:
        return len(self.values) > 1


def _standard_error(draws: Floats, units: int, *models: Resampled) -> tuple[Floats, Floats]:
    """Add the variance of each model's mean over seeds to that of the resamples.

    Return the standard error, and its degrees of freedom by Welch and Satterthwaite.
    """
    sources = [(variance(draws), max(units - 1, 1))]
    for model in models:
        if model.has_seeds:
            seeds = len(model.values)
            sources.append((model.values.var(axis=0, ddof=1) / seeds, seeds - 1))
    total = np.sum([part for part, _ in sources], axis=0)
    divisor = np.sum([part**2 / freedom for part, freedom in sources], axis=0)
    return np.sqrt(total), np.fmax(total**2 / np.where(divisor > 0, divisor, np.nan), 1)


def with_interval(model: Resampled, units: int) -> dict[str, Floats]:
    """Return the mean over seeds, its 95% interval, and the seeds' standard deviation."""
    error, freedom = _standard_error(model.draws, units, model)
    deviation = np.full_like(model.mean, np.nan)
    if model.has_seeds:
        # A few seeds give only a rough variance, so the interval widens as Student's t does.
        error = error * stdtrit(freedom, ALPHA / 2) / ndtri(ALPHA / 2)
        deviation = model.values.std(axis=0, ddof=1)
    low, high = interval(model.mean, error**2, model.support)
    return {"value": model.mean, "low": low, "high": high, "sd": deviation}


def paired_test(
    a: Resampled, b: Resampled, units: int, differing_units: Ints, pairs: Ints
) -> dict[str, Floats]:
    """Return A minus B with its 95% interval, its p-value and the power of that test.

    Both must have been measured on the same resamples. `detectable` is the smallest gap that the
    test finds four times in five, and `pairs_needed` the pairs that this gap needs for that.
    """
    gap = a.mean - b.mean
    draws = np.where(np.isnan(gap), np.nan, a.draws - b.draws)  # No figure, no test.
    error, freedom = _standard_error(draws, units, a, b)
    if a.has_seeds or b.has_seeds:
        margin = error * stdtrit(freedom, 1 - ALPHA / 2)
        low, high = gap - margin, gap + margin
        errors_needed = stdtrit(freedom, 1 - ALPHA / 2) + stdtrit(freedom, POWER)
    else:
        low, high = percentile_interval(gap, draws)
        errors_needed = ndtri(1 - ALPHA / 2) + ndtri(POWER)

    # Where the models never differ, this share of units could differ and yet not have been drawn.
    unseen = np.where(high - low < _NOISE, 1 - (ALPHA / 2) ** (1 / a.support), 0)
    low, high = np.clip([low - unseen, high + unseen], -1, 1)
    return {
        "difference": gap,
        "low": low,
        "high": high,
        "p": _p_value(gap, error, freedom, differing_units),
        "detectable": np.where(error > _NOISE, errors_needed * error, np.nan),
        "pairs_needed": _pairs_needed(gap / errors_needed, error, variance(draws), pairs),
    }


def _p_value(gap: Floats, error: Floats, freedom: Floats, differing_units: Ints) -> Floats:
    """Return the two-sided p-value of Student's t.

    Counting the resamples beyond zero would stop at p = 0.001, too coarse for Holm's correction
    over many models. The floor is the lowest p that exchanging the two models within each unit
    could give, so a handful of differing units is never significant.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        p = 2 * stdtr(freedom, -np.abs(gap) / error)
    p = np.maximum(p, 0.5 ** (differing_units - 1.0)).clip(max=1)
    return np.where((np.abs(gap) < _NOISE) & ~np.isnan(error), 1.0, p)


def _pairs_needed(error_wanted: Floats, error: Floats, from_pairs: Floats, pairs: Ints) -> Floats:
    """Count the pairs that would bring a standard error down to `error_wanted`.

    More pairs shrink only the variance `from_pairs`, and not that from seeds. So no number of them
    may be enough, and the count is then NaN.
    """
    room = error_wanted**2 - (error**2 - from_pairs)
    is_possible = (room > 1e-15) & (from_pairs > _NOISE**2)
    return np.asarray(np.ceil(pairs * from_pairs / np.where(is_possible, room, np.nan)))


def mcnemar_p(only_a_right: int, only_b_right: int) -> float:
    """Return McNemar's exact two-sided p-value, which takes the pairs to be independent."""
    fewer, differing = min(only_a_right, only_b_right), only_a_right + only_b_right
    return min(1.0, 2 * float(bdtr(fewer, differing, 0.5)))


def holm(p_values: ArrayLike) -> Floats:
    """Adjust p-values by Holm's step-down method. NaN stays NaN and counts as no test."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
