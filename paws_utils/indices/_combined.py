"""The combined model of all indices: how it is made, and how it is kept as plain numbers."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, VotingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from paws_utils._core.errors import InputError
from paws_utils._stats import Floats, Ints
from paws_utils.indices._held_out import assign_folds

PENALTIES = np.logspace(-1, 4, 11)
_INNER_FOLDS = 5
# A leaf's value, or [column, threshold, the tree for values up to it, the tree for those above].
Tree = float | list[Any]


def combined_model(features: Floats, truth: Floats, groups: Ints, seed: int = 0) -> Pipeline:
    """Return an unfitted pipeline that averages a ridge regression and a forest.

    `features`, `truth` and `groups` have a row for each training item. They serve only to choose
    the ridge's penalty, on held-out groups.

    >>> x, y = np.arange(20.0)[:, None], np.arange(20.0)
    >>> combined_model(x, y, groups=np.arange(20)).fit(x, y).predict([[10]]).round()
    array([10.])
    """
    prepare = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    ridge = Ridge(best_penalty(truth, prepare.fit_transform(features), groups, seed))
    # Breiman's settings for regression forests, left untuned.
    trees = ExtraTreesRegressor(100, min_samples_leaf=5, max_features=1 / 3, random_state=seed)
    return make_pipeline(prepare, VotingRegressor([("ridge", ridge), ("trees", trees)]))


def best_penalty(truth: Floats, features: Floats, groups: Ints, seed: int) -> float:
    """Choose the ridge's penalty on held-out groups of the training items."""
    folds = assign_folds(groups, _INNER_FOLDS, seed)
    if folds.max() == 0:
        return float(np.median(PENALTIES))
    # One copy of the truth for each penalty lets a single fit try them all.
    copies = np.tile(truth[:, None], len(PENALTIES))
    errors = np.zeros(len(PENALTIES))
    for fold in np.unique(folds):
        test = folds == fold
        ridge = Ridge(PENALTIES, solver="svd").fit(features[~test], copies[~test])
        errors += ((ridge.predict(features[test]) - copies[test]) ** 2).sum(axis=0)
    return float(PENALTIES[errors.round(9).argmin()])


# Users' pickles of a loaded GoldPredictor name this class by its module, so it has to stay here.
@dataclass(frozen=True)
class Combined:
    """A fitted combined model as plain numbers, since scikit-learn saves models only as pickles."""

    fill: list[float]
    centre: list[float]
    scale: list[float]
    weights: list[float]
    intercept: float
    trees: list[Tree]

    def predict(self, features: Floats) -> Floats:
        """Predict as the pipeline did."""
        scaled = (np.where(np.isnan(features), self.fill, features) - self.centre) / self.scale
        rows = scaled.astype(np.float32).tolist()  # as scikit-learn's trees read them
        forest = np.mean([[_leaf(tree, row) for row in rows] for tree in self.trees], axis=0)
        return np.asarray((scaled @ self.weights + self.intercept + forest) / 2)


def _leaf(tree: Tree, row: list[float]) -> float:
    while isinstance(tree, list):
        column, threshold, left, right = tree
        tree = left if row[column] <= threshold else right
    return tree


def as_numbers(model: Any) -> Combined:
    """Take apart a fitted pipeline of the combined model's form, whatever its settings."""
    if isinstance(model, Combined):
        return model
    with suppress(AttributeError, TypeError, ValueError):
        (imputer, scaler), voting = model
        ridge, forest = voting.estimators_
        plain = Combined(
            fill=imputer.statistics_.tolist(),
            centre=scaler.mean_.tolist(),
            scale=scaler.scale_.tolist(),
            weights=ridge.coef_.tolist(),
            intercept=ridge.intercept_.tolist(),
            trees=[_branches(tree.tree_) for tree in forest.estimators_],
        )
        # Another estimator can have the same attributes, and use them in another way.
        trial = np.random.default_rng(0).normal(plain.centre, plain.scale, (20, len(plain.scale)))
        if np.allclose(plain.predict(trial), model.predict(trial)):
            return plain
    raise InputError(
        "Only the combined model, a ridge regression with a forest, can be saved as data. Fit "
        "without make_estimator, or keep this model for your own use with joblib.dump."
    )


def _branches(nodes: Any, node: int = 0) -> Tree:
    left, right = nodes.children_left[node], nodes.children_right[node]
    if left < 0:
        return float(nodes.value[node].item())
    column, threshold = int(nodes.feature[node]), float(nodes.threshold[node])
    return [column, threshold, _branches(nodes, left), _branches(nodes, right)]
