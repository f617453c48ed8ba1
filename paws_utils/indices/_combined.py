"""A fitted combined model as plain numbers, since scikit-learn saves models only as pickles."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from paws_utils._core.errors import InputError
from paws_utils._stats import Floats

# A leaf's value, or a column, a threshold, and the trees for values up to it and above it.
Tree = float | list[Any]


@dataclass(frozen=True)
class Combined:
    """Imputation and scaling, and then the mean of a ridge regression and a forest."""

    fill: list[float]
    centre: list[float]
    scale: list[float]
    weights: list[float]
    intercept: float
    trees: list[Tree]

    def predict(self, features: Floats) -> Floats:
        """Give what the pipeline did. scikit-learn's trees read their input in float32."""
        scaled = (np.where(np.isnan(features), self.fill, features) - self.centre) / self.scale
        rows = scaled.astype(np.float32).tolist()
        forest = np.mean([[_leaf(tree, row) for row in rows] for tree in self.trees], axis=0)
        return np.asarray((scaled @ self.weights + self.intercept + forest) / 2)


def _leaf(tree: Tree, row: list[float]) -> float:
    while isinstance(tree, list):
        tree = tree[2] if row[tree[0]] <= tree[1] else tree[3]
    return tree


def as_numbers(model: Any) -> Combined:
    """Take apart a fitted pipeline of the combined model's form, whatever its settings."""
    if isinstance(model, Combined):
        return model
    try:
        (imputer, scaler), voting = model
        ridge, forest = voting.estimators_
        trees = [_branches(tree.tree_) for tree in forest.estimators_]
        parts = imputer.statistics_, scaler.mean_, scaler.scale_, ridge.coef_, ridge.intercept_
        fill, centre, scale, weights, intercept = (part.tolist() for part in parts)
        plain = Combined(fill, centre, scale, weights, intercept, trees)
        # Another estimator can have the same attributes, and use them otherwise.
        trial = np.random.default_rng(0).normal(centre, scale, (20, len(scale)))
        if np.allclose(plain.predict(trial), model.predict(trial)):
            return plain
    except (AttributeError, TypeError, ValueError):
        pass
    raise InputError(
        "Only the combined model, a ridge regression with a forest, can be saved as data. Fit "
        "without make_estimator, or keep this one for yourself with joblib.dump."
    )


def _branches(nodes: Any, at: int = 0) -> Tree:
    if nodes.children_left[at] < 0:
        return float(nodes.value[at].item())
    below = _branches(nodes, nodes.children_left[at]), _branches(nodes, nodes.children_right[at])
    return [int(nodes.feature[at]), float(nodes.threshold[at]), *below]
