"""Choosing a cut on answered pairs. Cuts lie between distinct scores, so ties stay together."""

import numpy as np
import pandas as pd
from scipy.special import betainc

from paws_utils._stats import Floats, Ints
from paws_utils._stats.measures import THRESHOLD

_RISK = 0.05


def _cuts(levels: Floats) -> Floats:
    """Return the cut below each of the rising scores, and one above them all."""
    above = np.nextafter(levels, np.inf)
    between = np.maximum((levels[:-1] + levels[1:]) / 2, above[:-1])
    return np.concatenate([levels[:1], between, above[-1:]])


def best_threshold(labels: Ints, scores: Floats) -> float:
    """Return the most accurate cut; among equals, the one nearest to 0.5."""
    levels, level_of = np.unique(scores, return_inverse=True)
    # Raising the cut past a level gains its negatives and loses its positives.
    gain = np.r_[0, np.cumsum(np.bincount(level_of, weights=1 - 2 * labels))]
    cuts = _cuts(levels)
    cuts[np.searchsorted(levels, THRESHOLD)] = THRESHOLD
    best = cuts[gain == gain.max()]
    return float(best[np.abs(best - THRESHOLD).argmin()])


def fewest_hits(target: float) -> int:
    """Count the independent hits, all right, from which `precise_threshold` can be sure."""
    return int(np.ceil(np.log(_RISK / 2) / np.log(target)))


def precise_threshold(labels: Ints, scores: Floats, groups: Ints, target: float) -> float | None:
    """Return the cut with the most recall whose precision reaches `target` with 95% confidence.

    Each cut gets an exact binomial test. Among many, one would pass by luck, so they share the 5%
    by Wiens' fallback procedure: going down the cuts, each that passes hands its level on to the
    next, and a few get a fresh share. benchmarks/operating_point.py checks the rate.
    """
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    size, precision, plain_size = (
        part[ends] for part in _running_precision(labels[order], groups[order])
    )
    p_values = betainc(np.fmax(size * precision, 1e-9), size * (1 - precision) + 1, target)
    # Fresh shares lie where the hits have tripled, and each is half the one before.
    starts = np.searchsorted(
        np.maximum.accumulate(plain_size), fewest_hits(target) * 3.0 ** np.arange(20) - 1e-9
    )
    starts = np.unique(starts[starts < len(ends)])
    shares = np.bincount(starts, 0.5 ** np.arange(len(starts)), len(ends))
    level, best, found = 0.0, None, 0
    hits, cuts = np.cumsum(labels[order])[ends], _cuts(scores[order][ends][::-1])[-2::-1]
    for cut, p, share, true_hits in zip(
        cuts, p_values, shares * _RISK / max(shares.sum(), 1), hits, strict=True
    ):
        level = (level + share) * (p <= level + share)
        if level and true_hits > found:
            best, found = float(cut), true_hits
    return best


def _running_precision(labels: Ints, groups: Ints) -> tuple[Floats, Floats, Floats]:
    """For the first 1, 2, ... pairs: their effective number, precision, and Kish's number.

    The effective number is that of independent pairs with the same variance. Kish's takes a group
    to be wholly right or wrong, which has to be assumed while few errors are seen.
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
    effect = (spread + taken_squares / size) / (size * precision * (1 - precision) + 1)
    return size / np.fmax(effect, 1), precision, size**2 / taken_squares
