"""The protocol's measures, on arrays of labels and scores. A NaN score is an unanswered pair."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import auc, average_precision_score, precision_recall_curve

from paws_utils._arrays import Bools, Floats, Ints
from paws_utils._errors import InputError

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
