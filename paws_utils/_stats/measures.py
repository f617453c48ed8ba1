"""The protocol's measures, their resamples and paired tests. A NaN score is an unanswered pair."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.metrics import auc, average_precision_score, precision_recall_curve

from paws_utils._core.errors import InputError
from paws_utils._stats import Bools, Floats, Ints
from paws_utils._stats.bootstrap import Units, bootstrap

THRESHOLD = 0.5
UNANSWERED = -1


def checked(labels: ArrayLike, scores: ArrayLike) -> tuple[Ints, Floats]:
    """Return labels and scores as arrays, or refuse what cannot be measured."""
    truth, values = np.asarray(labels), np.asarray(scores, dtype=np.float64)
    if truth.ndim != 1 or truth.shape != values.shape or not len(truth):
        raise InputError(f"Give one score for each label, not {values.shape} for {truth.shape}.")
    if not np.isin(truth, (0, 1)).all():
        raise InputError("Labels must be 0 or 1. Give the labels first and the scores second.")
    if np.isinf(values).any():
        raise InputError("Scores must be finite. Use NaN for an unanswered pair.")
    return truth.astype(np.int64), values


def predictions(scores: ArrayLike, threshold: float = THRESHOLD) -> Ints:
    """Return 1 where a score reaches the threshold, 0 below it, and UNANSWERED for NaN."""
    values = np.asarray(scores, dtype=np.float64)
    return np.where(np.isnan(values), UNANSWERED, values >= threshold)


def is_right(labels: ArrayLike, scores: ArrayLike, threshold: float = THRESHOLD) -> Bools:
    """Say for each pair whether the prediction is right. An unanswered pair is wrong."""
    truth, values = checked(labels, scores)
    return np.asarray(predictions(values, threshold) == truth)


def answered(labels: ArrayLike, scores: ArrayLike) -> tuple[Ints, Floats]:
    """Leave out the unanswered pairs."""
    truth, values = checked(labels, scores)
    return truth[~np.isnan(values)], values[~np.isnan(values)]


def accuracy(labels: ArrayLike, scores: ArrayLike, *, threshold: float = THRESHOLD) -> float:
    """Return the share of all pairs, answered or not, that are predicted rightly."""
    return float(is_right(labels, scores, threshold).mean())


def pr_auc(labels: ArrayLike, scores: ArrayLike) -> float:
    """Return the trapezoid area under the precision-recall curve; NaN with one class only."""
    truth, values = answered(labels, scores)
    if len(np.unique(truth)) < 2:
        return np.nan
    precision, recall, _ = precision_recall_curve(truth, values)
    return float(auc(recall, precision))


def average_precision(labels: ArrayLike, scores: ArrayLike) -> float:
    """Return the step area under the curve, which ties cannot inflate; NaN with one class only."""
    truth, values = answered(labels, scores)
    return float(average_precision_score(truth, values)) if len(np.unique(truth)) == 2 else np.nan


def best_threshold(labels: ArrayLike, scores: ArrayLike) -> float:
    """Return the most accurate cut; among equals, the one nearest to 0.5.

    Cuts lie between distinct scores, so tied pairs always get the same answer.
    """
    truth, values = answered(labels, scores)
    if not len(values):
        raise InputError("No pair was answered, so no threshold can be chosen.")
    levels, level_of = np.unique(values, return_inverse=True)
    # Raising the cut past a level gains its negatives and loses its positives.
    gain = np.r_[0, np.cumsum(np.bincount(level_of, weights=1 - 2 * truth))]
    above = np.nextafter(levels, np.inf)
    cuts = np.r_[levels[0], np.maximum((levels[:-1] + levels[1:]) / 2, above[:-1]), above[-1]]
    cuts[np.searchsorted(levels, THRESHOLD)] = THRESHOLD
    best = cuts[gain == gain.max()]
    return float(best[np.abs(best - THRESHOLD).argmin()])


MEASURES = ("accuracy", "pr_auc", "average_precision")
# Few enough weights at a time that all the running sums stay in the processor's cache.
_BLOCK_CELLS = 48_000


def resample_measures(
    labels: ArrayLike, models: Sequence[ArrayLike], units: Units, *, resamples: int, seed: int
) -> Floats:
    """Return MEASURES by resample, model and measure. All models see the same resamples."""
    statistics = [_weighted_measures(*checked(labels, scores), units) for scores in models]

    def statistic(weights: Floats) -> Floats:
        # Running sums of integers are exact, and much quicker than those of floats.
        counts = weights.astype(np.int64)
        return np.stack([measures(counts) for measures in statistics], axis=1)

    block = max(1, _BLOCK_CELLS // len(units.of_row))
    return bootstrap(statistic, units, resamples=resamples, seed=seed, block=block)


def _weighted_measures(labels: Ints, scores: Floats, units: Units) -> Callable[[Ints], Floats]:
    """Sort once, so that a resample costs only running sums of its weights."""
    totals = units.sums(np.c_[is_right(labels, scores), np.ones(len(labels))]).astype(np.int64).T
    order = np.argsort(-scores)[: np.count_nonzero(~np.isnan(scores))]
    positives, negatives = order[labels[order] == 1], order[labels[order] == 0]
    # Recall moves, and area is added, only at the scores that some paraphrase has.
    levels, tied = np.unique(-scores[positives], return_counts=True)
    positives_through = np.r_[0, np.cumsum(tied)]
    negatives_above = np.searchsorted(-scores[negatives], levels, side="left")
    negatives_through = np.searchsorted(-scores[negatives], levels, side="right")
    positive_units, negative_units = units.of_row[positives], units.of_row[negatives]
    shared_levels = (negatives_above != negatives_through).any()

    def measures(weights: Ints) -> Floats:
        hits = _running_sums(weights, positive_units).take(positives_through, axis=1).astype(float)
        misses = _running_sums(weights, negative_units)
        before, after = hits[:, :-1], hits[:, 1:]
        gained = after - before
        missed = misses.take(negatives_above, axis=1).astype(float)
        # The curve starts at a precision of 1, where nothing is predicted yet: fmin turns 0/0 to 1.
        left = np.vecdot(gained, np.fmin(before / (before + missed), 1))
        missed = misses.take(negatives_through, axis=1) if shared_levels else missed
        right = np.vecdot(gained, np.fmin(after / (after + missed), 1))
        paraphrases = np.where(misses[:, -1] > 0, hits[:, -1], np.nan)
        right_answers, pairs = np.vecdot(weights, totals[:, None])
        return np.column_stack(
            [right_answers / pairs, (left + right) / 2 / paraphrases, right / paraphrases]
        )

    return measures


def _running_sums(weights: Ints, units: Ints) -> Ints:
    sums = np.zeros((len(weights), len(units) + 1), dtype=np.int64)
    np.cumsum(weights.take(units, axis=1), axis=1, out=sums[:, 1:])
    return sums


def paired_p(difference: float, draws: Floats, differing_units: int, units: int) -> float:
    """Return the two-sided p-value of a difference, from its paired bootstrap standard error.

    Counting the resamples beyond zero would stop at p = 0.001, too coarse for Holm's correction
    over many models. The floor is the least p that exchanging the two models within each unit
    could give, so a handful of differing units is never significant.
    """
    draws = draws[~np.isnan(draws)]
    if np.isnan(difference) or len(draws) < 2:
        return np.nan
    if abs(difference) < 1e-12 or units < 2:
        return 1.0
    spread = draws.std(ddof=1)
    p = 2 * stats.t.sf(abs(difference) / spread, units - 1) if spread else 0.0
    return float(min(1.0, max(p, 0.5 ** (differing_units - 1))))


def mcnemar_p(right_to_wrong: int, wrong_to_right: int) -> float:
    """Return the exact two-sided McNemar p-value, which treats rows as independent."""
    fewer, flips = min(right_to_wrong, wrong_to_right), right_to_wrong + wrong_to_right
    return float(min(1.0, 2 * stats.binom.cdf(fewer, flips, 0.5)))


def holm(p_values: ArrayLike) -> Floats:
    """Adjust p-values by Holm's step-down method. NaN stays NaN and counts as no test."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
