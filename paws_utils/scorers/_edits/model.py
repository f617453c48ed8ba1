"""A logistic regression weighs the named edits, and boosted trees correct it from their counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from paws_utils._core.errors import count
from paws_utils._core.notes import warn
from paws_utils._core.progress import progress
from paws_utils._core.text import composed_pairs
from paws_utils._stats import Floats, Ints
from paws_utils.scorers._edits.alignment import LONGEST, Codes, aligned
from paws_utils.scorers._edits.features import Description

_FOLDS = 5
# With fewer training pairs, trees have nothing to add.
_FEWEST_FOR_TREES = 1000

# A leaf's value, or a column, a threshold, and the trees for values up to it and above it.
Tree = float | list[Any]


@dataclass(frozen=True)
class Model:
    """What training finds, in values that JSON can hold. The trees' logit is their sum."""

    features: list[str]
    weights: list[float]
    training_pairs: list[int]
    intercept: float
    counts: list[str]
    trees: list[Tree]

    def predict(self, pairs: pd.DataFrame) -> Floats:
        """Score a table of pairs."""
        places = {name: place for place, name in enumerate(self.features)}
        weights = np.append(self.weights, 0)  # For any feature that training did not see.
        scores, truncated = [np.empty(0)], 0
        for chunk in _described(pairs, "Scoring"):
            columns = np.fromiter(map(places.get, chunk.names, repeat(len(places))), int)
            logits = _incidence(chunk, columns, len(weights)) @ weights + self.intercept
            if self.trees:
                table = [logits, *(chunk.counts[name] for name in self.counts)]
                logits = (logits + sum(_verdict(tree, table) for tree in self.trees)) / 2
            scores.append(expit(logits))
            truncated += chunk.words.truncated
        if truncated:
            warn(
                f"In {count(truncated, 'pair')}, edits past the first {LONGEST} words are ignored."
            )
        return np.concatenate(scores)


def fit(pairs: pd.DataFrame, strength: float) -> Model:
    """Train on pairs with both labels, and with groups."""
    labels = pairs["label"].to_numpy()
    names, blocks, tables = Codes(), [], []
    for chunk in _described(pairs, "Training"):
        blocks.append(_incidence(chunk, names.of(chunk.names), len(names)))
        tables.append(pd.DataFrame(chunk.counts))
    for block in blocks:
        block.resize(block.shape[0], len(names))
    named = vstack(blocks)
    seen = np.bincount(named.indices)
    # An edit that was seen once only adds noise, unless the pairs are so few that all were.
    features = sorted(names.spell(np.flatnonzero(seen >= (2 if len(labels) >= 100 else 1))))
    # In alphabetical order, since the solver's rounding, and so the scores, depend on the order.
    columns = names.of(features)
    named = named[:, columns].sorted_indices()

    def regression(rows: Any) -> Any:
        learner = LogisticRegression(C=1 / strength, solver="liblinear", tol=1e-6, random_state=0)
        return learner.fit(named[rows], labels[rows])

    linear = regression(slice(None))
    found = features, linear.coef_[0].tolist(), seen[columns].tolist(), linear.intercept_.item()
    if not (folds := _folds(labels, pairs["group"].to_numpy())):
        return Model(*found, [], [])
    # The trees must see verdicts on groups that the regression has not seen, as they will later.
    unseen = np.empty(len(labels))
    for learn, held in folds:
        unseen[held] = regression(learn).decision_function(named[held])
    counts = pd.concat(tables).sort_index(axis=1)
    counts = counts.loc[:, counts.any()]
    boosted = HistGradientBoostingClassifier(
        learning_rate=0.04,
        max_iter=200,
        max_leaf_nodes=16,
        min_samples_leaf=30,
        max_features=0.3,
        early_stopping=False,
        random_state=0,
    ).fit(np.column_stack([unseen, counts]), labels)
    # scikit-learn's only public way to save these is a pickle, and loading one can run code.
    trees = [_plain(tree.nodes) for (tree,) in boosted._predictors]
    return Model(*found, list(counts.columns), [boosted._baseline_prediction.item(), *trees])


def _described(pairs: pd.DataFrame, task: str) -> Iterator[Description]:
    with progress(task, len(pairs)) as advance:
        for words in aligned(composed_pairs(pairs["sentence1"], pairs["sentence2"])):
            yield Description(words)
            advance(words.pairs)


def _incidence(chunk: Description, columns: Ints, width: int) -> Any:
    """Make a row of 0 and 1 for each pair, given the column of each of the chunk's names."""
    cells = np.array([chunk.rows, columns[chunk.columns]], np.int32)  # As liblinear needs them.
    return csr_array((np.ones(len(chunk.rows)), cells), (chunk.words.pairs, width)).sign()


def _folds(labels: Ints, groups: Any) -> list[tuple[Ints, Ints]]:
    """Split by group; empty where the data is too little, or a fold would lack a label."""
    names, groups = np.unique(groups, return_inverse=True)
    if len(labels) < _FEWEST_FOR_TREES or len(names) < _FOLDS:
        return []
    folds = list(GroupKFold(_FOLDS, shuffle=True, random_state=0).split(labels, groups=groups))
    return folds if all(len(set(labels[learn])) == 2 for learn, _ in folds) else []


def _plain(nodes: Any, at: int = 0) -> Tree:
    node = nodes[at]
    if node["is_leaf"]:
        return float(node["value"])
    branches = _plain(nodes, node["left"]), _plain(nodes, node["right"])
    return [int(node["feature_idx"]), float(node["num_threshold"]), *branches]


def _verdict(tree: Tree, table: list[Any]) -> Floats | float:
    if isinstance(tree, float):
        return tree
    column, threshold, low, high = tree
    return np.where(table[column] <= threshold, _verdict(low, table), _verdict(high, table))
