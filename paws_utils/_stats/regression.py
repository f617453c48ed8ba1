"""One model over all indices, learnt and tuned on the training folds alone, and its figures."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from paws_utils._stats import Floats, Ints
from paws_utils._stats.agreement import kappa_interval
from paws_utils._stats.bootstrap import Units, bootstrap, percentile_interval, variance
from paws_utils._stats.correlation import assign_folds, pearson_interval, weighted_pearson

PENALTIES = np.logspace(-1, 4, 11)
INNER_FOLDS = 5


def held_out_predictions(
    truth: Floats, features: Floats, groups: Ints, folds: Ints, seed: int
) -> tuple[Floats, Floats]:
    """Predict each fold from the others: with the model, and with their mean alone.

    An item whose truth is NaN is predicted but not learnt from. A fold with nothing to learn
    from is NaN.
    """
    predicted, mean = np.full((2, len(truth)), np.nan)
    for fold in np.unique(folds):
        held = folds == fold
        known = ~held & ~np.isnan(truth)
        if known.any():
            training = truth[known], features[known], groups[known]
            predicted[held] = _fit_and_predict(*training, features[held], seed)
            mean[held] = truth[known].mean()
    return predicted, mean


def _fit_and_predict(truth: Floats, seen: Floats, groups: Ints, new: Floats, seed: int) -> Floats:
    """Average a ridge regression, which is steady on few items, and trees, which can bend."""
    for step in (SimpleImputer(keep_empty_features=True), StandardScaler()):
        seen, new = step.fit_transform(seen), step.transform(new)
    ridge = Ridge(_best_penalty(truth, seen, groups, seed))
    # Breiman's settings for regression forests, left untuned.
    trees = ExtraTreesRegressor(100, min_samples_leaf=5, max_features=1 / 3, random_state=seed)
    blend = np.mean([model.fit(seen, truth).predict(new) for model in (ridge, trees)], axis=0)
    predicted: Floats = np.clip(blend, truth.min(), truth.max())
    return predicted


def _best_penalty(truth: Floats, features: Floats, groups: Ints, seed: int) -> float:
    """Choose the ridge's penalty on held-out groups of the training items."""
    folds = assign_folds(groups, INNER_FOLDS, seed)
    if folds.max() == 0:
        return float(np.median(PENALTIES))
    # One copy of the truth for each penalty lets a single fit try them all.
    copies = np.tile(truth[:, None], len(PENALTIES))
    errors = np.zeros(len(PENALTIES))
    for fold in np.unique(folds):
        held = folds == fold
        ridge = Ridge(PENALTIES, solver="svd").fit(features[~held], copies[~held])
        errors += ((ridge.predict(features[held]) - copies[held]) ** 2).sum(axis=0)
    return float(PENALTIES[errors.round(9).argmin()])


def prediction_figures(truth: Floats, predicted: Floats, units: Units, seed: int) -> Floats:
    """Return r, RMSE and quadratic kappa on the unrounded values: a row each, with low and high."""
    correlation = weighted_pearson(truth, predicted[:, None], units)
    gold, model = truth - truth.mean(), predicted - truth.mean()
    sums = units.sums(np.c_[np.ones(len(gold)), gold, model, gold * model, (gold - model) ** 2])

    def figures(weights: Floats) -> Floats:
        totals = (weights @ sums).T
        mean_gold, mean_model, mean_product, squared_error = totals[1:] / totals[0]
        covariance = mean_product - mean_gold * mean_model
        # The two variances and the squared difference of the means add up to this.
        by_chance = 2 * covariance + squared_error
        kappa = 2 * covariance / np.where(by_chance > 1e-12, by_chance, np.nan)
        return np.column_stack([correlation(weights), np.sqrt(squared_error), kappa])

    values, draws = figures(np.ones((1, units.size)))[0], bootstrap(figures, units, seed=seed)
    # What `chance_disagreement` gives for squared gaps, here from the gold's moments.
    square, fourth = np.mean(gold**2), np.mean(gold**4)
    chance = 2 * square**2 / max(fourth + 3 * square**2, 1e-24)
    spread, disputed = variance(draws[:, 2]), int(np.count_nonzero(sums[:, -1]))
    ends = [
        pearson_interval(values[0], draws[:, 0], units),
        percentile_interval(values[1], draws[:, 1]),
        kappa_interval(
            values[2], spread, units=units.size, items=len(gold), disputed=disputed, chance=chance
        ),
    ]
    return np.column_stack([values, ends])
