"""One model over all indices. Whatever it learns or tunes, it does on the training folds alone."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from paws_utils._stats import Floats, Ints
from paws_utils._stats.correlation import assign_folds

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
