"""The metrics, as formulas on weighted pairs. A NaN score is a pair that the model left unanswered.

A formula takes weights with a row for each resample and a column for each unit that is resampled.
Weights of one give the metric itself, so a figure and its interval come from the same code.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from paws_utils._stats import Bools, Floats, Ints
from paws_utils._stats.bootstrap import Units

THRESHOLD = 0.5
UNANSWERED = -1
ALPHA = 0.05
AREAS = ("pr_auc", "average_precision", "roc_auc")
# A PR-AUC that ties lift further than this above average precision does not measure the ranking.
LARGEST_TIE_LIFT = 0.01
NEARLY_ALL = 0.95

Formula = Callable[[Ints], Floats]


def predictions(scores: ArrayLike, threshold: float = THRESHOLD) -> Ints:
    """Return 1 where a score reaches the threshold, 0 below it, and UNANSWERED for NaN."""
    values = np.asarray(scores, dtype=np.float64)
    return np.where(np.isnan(values), UNANSWERED, values >= threshold)


def is_right(labels: ArrayLike, scores: ArrayLike, threshold: float = THRESHOLD) -> Bools:
    """Say for each pair whether the prediction is right. An unanswered pair is wrong."""
    return np.asarray(predictions(scores, threshold) == np.asarray(labels))


def one_answer(labels: Ints, scores: ArrayLike, threshold: float = THRESHOLD) -> int | None:
    """Return the answer that nearly all answered pairs of both classes get, if there is one.

    Looking at each class by itself spares a good model on data where one class is rare.
    """
    answers = predictions(scores, threshold)
    classes = [answers[(labels == label) & (answers != UNANSWERED)] for label in (0, 1)]
    if not all(len(of_class) for of_class in classes):
        return None
    for answer in (0, 1):
        if all((of_class == answer).mean() >= NEARLY_ALL for of_class in classes):
            return answer
    return None


def unanswered_last(scores: Floats) -> Floats:
    """Rank unanswered pairs below all others, so that skipping hard pairs earns no area."""
    return np.where(np.isnan(scores), -np.inf, scores)


def is_inflated(pr_auc: ArrayLike, average_precision: ArrayLike) -> Bools:
    """Tell where tied scores lift PR-AUC too far for it to be shown, ranked or tested."""
    return np.asarray(np.subtract(pr_auc, average_precision) > LARGEST_TIE_LIFT)


def ratio_terms(metric: str, labels: Ints, scores: Floats, threshold: float) -> Ints:
    """Return what each pair adds to a metric's numerator and denominator, as two columns."""
    paraphrase, accepted = labels == 1, scores >= threshold
    found, every_pair = paraphrase & accepted, np.ones(len(labels))
    terms = {
        "accuracy": (is_right(labels, scores, threshold), every_pair),
        "precision": (found, accepted),
        "recall": (found, paraphrase),
        "false_positive_rate": (accepted & ~paraphrase, ~paraphrase),
        "f1": (2 * found, labels + accepted),
    }
    return np.column_stack(terms[metric]).astype(np.int64)


def ratio(terms: Ints, units: Units) -> Formula:
    """Return the formula of a metric from its `ratio_terms`."""
    numerators, denominators = np.ascontiguousarray(units.sums(terms).astype(np.int64).T)
    return lambda weights: np.vecdot(weights, numerators) / np.vecdot(weights, denominators)


class Ranking:
    """Pairs sorted once by falling score, so that a resample's areas cost only running sums.

    Area is added only at the scores that some paraphrase has, which are called levels here.
    """

    def __init__(self, labels: Ints, scores: Floats, units: Units) -> None:
        keys = -unanswered_last(scores)
        order = np.argsort(keys)
        positives, negatives = order[labels[order] == 1], order[labels[order] == 0]
        levels, tied = np.unique(keys[positives], return_counts=True)
        self._positive_units = units.of_row[positives]
        self._negative_units = units.of_row[negatives]
        self._positives_down_to = np.r_[0, np.cumsum(tied)]
        self._negatives_above = np.searchsorted(keys[negatives], levels, side="left")
        self._negatives_down_to = np.searchsorted(keys[negatives], levels, side="right")

    def _counts(self, weights: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """Count the paraphrases down to each level, from 0, and the other pairs above it and down
        to it. Last comes the number of other pairs, or NaN if there are none.
        """
        positives = _running_sums(weights, self._positive_units)
        negatives = _running_sums(weights, self._negative_units)
        return (
            positives.take(self._positives_down_to, axis=1).astype(float),
            negatives.take(self._negatives_above, axis=1).astype(float),
            negatives.take(self._negatives_down_to, axis=1).astype(float),
            np.where(negatives[:, -1] > 0, negatives[:, -1], np.nan),
        )

    def pr_areas(self, weights: Ints) -> Floats:
        """Return two columns: the trapezoid area, and average precision."""
        found, false_above, false_down_to, negatives = self._counts(weights)
        before, after = found[:, :-1], found[:, 1:]
        gained = after - before
        # The curve starts at a precision of 1, where nothing is accepted: fmin turns 0/0 into 1.
        left = np.vecdot(gained, np.fmin(before / (before + false_above), 1))
        right = np.vecdot(gained, np.fmin(after / (after + false_down_to), 1))
        positives = np.where(np.isnan(negatives), np.nan, found[:, -1])
        return np.column_stack([(left + right) / 2 / positives, right / positives])

    def roc_area(self, weights: Ints) -> Floats:
        """Return how often a paraphrase outscores another pair, counting a tie as one half."""
        found, false_above, false_down_to, negatives = self._counts(weights)
        lost = np.vecdot(np.diff(found), (false_above + false_down_to) / 2)
        return np.asarray(1 - lost / found[:, -1] / negatives)


def _running_sums(weights: Ints, units: Ints) -> Ints:
    # Sums of integers are exact, and much quicker than those of floats.
    sums = np.zeros((len(weights), len(units) + 1), dtype=np.int64)
    np.cumsum(weights.take(units, axis=1), axis=1, out=sums[:, 1:])
    return sums
