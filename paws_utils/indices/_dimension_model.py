"""What GoldPredictor learns of one dimension: combined models, and a correction for each target."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd

from paws_utils._stats import Bools, Floats, Ints
from paws_utils.indices._held_out import assign_folds

FOLDS = 5
# Largest first, which then wins a tie, as when no target has two rated responses.
PENALTIES = np.logspace(5, -3, 9, base=2)
# A range rests on the rated items with the nearest predictions: a fifth, but at least this many.
_FEWEST_ERRORS = 100
MakeEstimator = Callable[[Floats, Floats, Ints], Any]


@dataclass(frozen=True)
class Inputs:
    """For each item: its indices, its response's place in the LSA space, and its target's key."""

    features: Floats
    words: Floats
    targets: np.ndarray


class DimensionModel(TypedDict):
    """A dictionary and not a dataclass, since users' saved predictors hold it in this form."""

    # The lowest and the highest gold value.
    ends: tuple[float, float]
    # An estimator for each fold, fitted on the other folds.
    folds: list[Any]
    # Each target's fold. It is empty where there were too few targets to hold them out.
    fold_of: dict[str, int]
    # The weights of each target's correction.
    weights: dict[str, Floats]
    # Each rated item's gold, and its predictions as if for a new_target and a known_target.
    held_out: pd.DataFrame
    # Early releases lack this, and their models keep the ranges that they gave then.
    sees_contrasts: NotRequired[bool]


def fit_dimension(inputs: Inputs, gold: Floats, make: MakeEstimator, seed: int) -> DimensionModel:
    """Learn from the items whose `gold` is not NaN."""
    rated = ~np.isnan(gold)
    features, targets, truth = inputs.features[rated], inputs.targets[rated], gold[rated]
    target_numbers, distinct_targets = pd.factorize(targets)
    by_target = len(distinct_targets) >= FOLDS
    groups = target_numbers if by_target else np.arange(len(truth))
    fold, ends = assign_folds(groups, FOLDS, seed), (truth.min(), truth.max())

    uncorrected, estimators = np.empty(len(truth)), []
    for number in range(FOLDS):
        test = fold == number
        estimator = make(features[~test], truth[~test], groups[~test])
        estimators.append(estimator.fit(features[~test], truth[~test]))
        uncorrected[test] = estimators[-1].predict(features[test]).clip(*ends)

    terms = correction_terms(uncorrected, inputs.words[rated], truth)
    weights, remaining_errors = _fit_corrections(terms, truth - uncorrected, target_numbers)
    corrected = (truth - remaining_errors).clip(*ends)
    return DimensionModel(
        ends=ends,
        sees_contrasts=True,
        folds=estimators,
        fold_of=dict(zip(targets, fold, strict=True)) if by_target else {},
        weights=dict(zip(distinct_targets, weights, strict=True)),
        held_out=pd.DataFrame(
            {"gold": truth, "new_target": uncorrected, "known_target": corrected}
        ),
    )


def correction_terms(uncorrected: Floats, words: Floats, truth: Any) -> Floats:
    """Return what a correction may rest on: a constant, the first prediction, and the words."""
    standardised = (uncorrected - np.mean(truth)) / (np.std(truth) or 1)
    return np.column_stack([np.full(len(uncorrected), 0.5), 0.5 * standardised, words])


def _fit_corrections(terms: Floats, errors: Floats, targets: Ints) -> tuple[list[Floats], Floats]:
    """Fit a ridge regression to each target's errors, with the penalty that suits all best.

    Return each target's weights, and each item's remaining error when it is left out of the fit.
    """
    left_out, weights = np.empty((len(errors), len(PENALTIES))), []
    for rows in pd.Series(targets).groupby(targets).indices.values():
        # One decomposition gives the ridge for every penalty, and its error on each item left out.
        u, s, vt = np.linalg.svd(terms[rows], full_matrices=False)
        shrinkage = s[:, None] / (s[:, None] ** 2 + PENALTIES)
        coefficients = shrinkage * (u.T @ errors[rows])[:, None]
        residuals = errors[rows, None] - (u * s) @ coefficients
        leverage = (u**2 * s) @ shrinkage
        left_out[rows] = residuals / (1 - leverage)
        weights.append(vt.T @ coefficients)
    best = (left_out**2).sum(axis=0).round(9).argmin()
    return [by_penalty[:, best] for by_penalty in weights], left_out[:, best]


def knows_targets(model: DimensionModel, inputs: Inputs) -> Bools:
    """Tell which items' targets had rated responses on this dimension."""
    return np.array([target in model["weights"] for target in inputs.targets], dtype=bool)


def predict_dimension(model: DimensionModel, inputs: Inputs) -> Floats:
    """Predict each item: by the mean of the folds, or for a known target with its correction."""
    by_fold = np.column_stack([estimator.predict(inputs.features) for estimator in model["folds"]])
    by_fold = by_fold.clip(*model["ends"])
    values = by_fold.mean(axis=1)
    for row in np.flatnonzero(knows_targets(model, inputs)):
        target = inputs.targets[row]
        # The correction was learnt on the errors of the fold that had not seen this target.
        if model["fold_of"]:
            values[row] = by_fold[row, model["fold_of"][target]]
        terms = correction_terms(values[[row]], inputs.words[[row]], model["held_out"]["gold"])
        values[row] += terms[0] @ model["weights"][target]
    # Rounding noise depends on the size of the batch.
    return np.asarray(values.clip(*model["ends"]).round(9))


def prediction_range(
    model: DimensionModel, value: float, is_known: bool, coverage: float
) -> Floats:
    """Return the ends of one prediction's range, from the errors of similar predictions."""
    if not is_known and not model["fold_of"]:  # Too few targets to show how a new one would fare.
        return np.array(model["ends"])
    rated = model["held_out"]
    predicted = rated["known_target" if is_known else "new_target"].to_numpy()
    size = max(_FEWEST_ERRORS, len(rated) // 5)
    nearest = np.argsort(np.abs(predicted - value), kind="stable")[:size]
    errors = rated["gold"].to_numpy()[nearest] - predicted[nearest]
    tail = (1 - coverage) / 2
    low, high = np.quantile(errors, [tail, 1 - tail], method="weibull")
    return np.asarray(np.clip([value + min(low, 0), value + max(high, 0)], *model["ends"]))
