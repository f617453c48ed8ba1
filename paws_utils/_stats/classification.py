"""Telling low from high by a threshold on one number. In `truth` and `predicted`, True is high."""

import math
from dataclasses import dataclass

import numpy as np

from paws_utils._stats import Bools, Floats, Ints

CLASS_FIGURES = (
    *("low_recall", "low_precision", "low_f1", "high_recall", "high_precision", "high_f1"),
    *("mean_f1", "accuracy"),
)


@dataclass(frozen=True)
class Rule:
    """A value is high from `threshold` up or, if the rule is not `rising`, below it."""

    threshold: float
    rising: bool

    def predict(self, values: Floats) -> Bools:
        """Tell which values are high."""
        return values >= self.threshold if self.rising else values < self.threshold


def class_figures(truth: Bools, predicted: Bools) -> dict[str, float]:
    """Return CLASS_FIGURES. A figure with nothing to divide by is NaN."""
    figures = {}
    for side, actual, called in (("low", ~truth, ~predicted), ("high", truth, predicted)):
        hits = (actual & called).sum()
        figures[f"{side}_recall"] = _ratio(hits, actual.sum())
        figures[f"{side}_precision"] = _ratio(hits, called.sum())
        figures[f"{side}_f1"] = _ratio(2 * hits, actual.sum() + called.sum())
    figures["mean_f1"] = (figures["low_f1"] + figures["high_f1"]) / 2
    figures["accuracy"] = _ratio((truth == predicted).sum(), len(truth))
    return figures


def _ratio(part: float, total: float) -> float:
    return float(part / total) if total else math.nan


def mostly_high(truth: Bools) -> bool:
    """Tell whether high is the larger class. A tie counts as high."""
    return bool(2 * truth.sum() >= len(truth))


def mean_threshold(values: Floats) -> float:
    """Return the mean, without the rounding noise that would put equal values below it."""
    mean = _ratio(math.fsum(values), len(values))
    equal = values[np.isclose(values, mean, rtol=1e-14, atol=0)]
    return float(equal.min()) if len(equal) else mean


def best_rule(truth: Bools, values: Floats) -> Rule:
    """Return the rule with the best mean F1, with its threshold midway between two values.

    Where there is nothing to tell apart, the threshold is -inf, and all get the larger class.
    """
    levels, level_of = np.unique(values, return_inverse=True)
    if len(levels) < 2 or truth.all() or not truth.any():
        return Rule(-math.inf, rising=mostly_high(truth))
    items, highs = len(truth), truth.sum()
    below = np.cumsum(np.bincount(level_of))[:-1]
    highs_below = np.cumsum(np.bincount(level_of, truth))[:-1]
    # The first row is for rising rules, and the second for falling ones.
    called_high = np.stack([items - below, below])
    high_hits = np.stack([highs - highs_below, highs_below])
    low_hits = items - highs - called_high + high_hits
    mean_f1 = high_hits / (highs + called_high) + low_hits / (2 * items - highs - called_high)
    row, level = np.unravel_index(mean_f1.round(12).argmax(), mean_f1.shape)
    return Rule(float(levels[level] + levels[level + 1]) / 2, rising=bool(row == 0))


def held_out_classes(truth: Bools, values: Floats, folds: Ints) -> Bools:
    """Predict each fold by the rule that does best on the others. Fold -1 is only learnt from."""
    predicted = np.zeros(len(truth), dtype=bool)
    for fold in np.unique(folds[folds >= 0]):
        test = folds == fold
        predicted[test] = best_rule(truth[~test], values[~test]).predict(values[test])
    return predicted
