"""Choosing a threshold on answered pairs. It lies between two scores, so ties stay together."""

from bisect import bisect_left

import numpy as np
import pandas as pd
from scipy.special import betainc

from paws_utils._stats import Floats, Ints
from paws_utils._stats.measures import ALPHA, THRESHOLD


def _candidates(levels: Floats) -> Floats:
    """Return a threshold just below each of the rising scores, and one above them all."""
    above = np.nextafter(levels, np.inf)
    between = np.maximum((levels[:-1] + levels[1:]) / 2, above[:-1])
    return np.concatenate([levels[:1], between, above[-1:]])


def best_threshold(labels: Ints, scores: Floats) -> float:
    """Return the most accurate threshold; among equals, the one nearest to 0.5."""
    levels, level_of = np.unique(scores, return_inverse=True)
    # Raising the threshold past a score gains its negatives and loses its positives.
    gain = np.r_[0, np.cumsum(np.bincount(level_of, weights=1 - 2 * labels))]
    candidates = _candidates(levels)
    candidates[np.searchsorted(levels, THRESHOLD)] = THRESHOLD
    best = candidates[gain == gain.max()]
    return float(best[np.abs(best - THRESHOLD).argmin()])


def fewest_hits(target: float) -> int:
    """Count the independent pairs, all rightly accepted, that `precise_threshold` needs."""
    return int(np.ceil(np.log(ALPHA / 2) / np.log(target)))


def precise_threshold(labels: Ints, scores: Floats, groups: Ints, target: float) -> float | None:
    """Return the threshold with the most recall whose precision is `target` with 95% confidence.

    Each candidate gets an exact binomial test. Among many, one would pass by luck, so they share
    the 5% risk by Wiens' fallback procedure: going down from the top, each that passes hands its
    share on to the next, and a few get a fresh share. benchmarks/operating_point.py checks this.
    """
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))  # The last pair of each score.
    running = _running_precision(labels[order], groups[order])
    size, precision, cautious_size = (column[ends] for column in running)
    p_values = betainc(np.fmax(size * precision, 1e-9), size * (1 - precision) + 1, target)
    fresh_shares = _fresh_shares(cautious_size, target)
    candidates = _candidates(scores[order][ends][::-1])[-2::-1]
    found = np.cumsum(labels[order])[ends]

    risk, best, most_found = 0.0, None, 0
    for place, p in enumerate(p_values):
        risk += fresh_shares[place]
        if p > risk:
            risk = 0.0
        if risk and found[place] > most_found:
            best, most_found = float(candidates[place]), found[place]
    return best


def _fresh_shares(sizes: Floats, target: float) -> Floats:
    """Share out the risk: wherever the accepted pairs have tripled, half as much as before."""
    wanted_sizes = fewest_hits(target) * 3.0 ** np.arange(20) - 1e-9
    starts = np.searchsorted(np.maximum.accumulate(sizes), wanted_sizes)
    starts = np.unique(starts[starts < len(sizes)])
    shares = np.bincount(starts, 0.5 ** np.arange(len(starts)), len(sizes))
    return np.asarray(shares * ALPHA / max(shares.sum(), 1))


def highest_precision(labels: Ints, scores: Floats, groups: Ints, below: float) -> float | None:
    """Return the highest target, in hundredths, for which `precise_threshold` finds a threshold."""
    targets = [number / 100 for number in range(1, 100) if number / 100 < below]

    def fails(target: float) -> bool:
        return precise_threshold(labels, scores, groups, target) is None

    first_to_fail = bisect_left(targets, True, key=fails)
    return targets[first_to_fail - 1] if first_to_fail else None


def _running_precision(labels: Ints, groups: Ints) -> tuple[Floats, Floats, Floats]:
    """For the first 1, 2, ... pairs: their effective number, their precision, and Kish's number.

    The effective number is that of independent pairs with the same variance. Kish's takes each
    group to be wholly right or wholly wrong, which has to be assumed while few errors are seen.
    """
    by_group = pd.Series(labels).groupby(groups)
    taken, right = by_group.cumcount().to_numpy() + 1, by_group.cumsum().to_numpy()
    size = np.arange(1, len(labels) + 1)
    precision = np.cumsum(labels) / size
    # Sums over groups of taken², right² and their product, as each pair joins its group.
    taken_squares = np.cumsum(2 * taken - 1)
    right_squares = np.cumsum(labels * (2 * right - 1))
    products = np.cumsum(right + labels * (taken - 1))
    spread = right_squares - 2 * precision * products + precision**2 * taken_squares
    design_effect = (spread + taken_squares / size) / (size * precision * (1 - precision) + 1)
    return size / np.fmax(design_effect, 1), precision, size**2 / taken_squares
