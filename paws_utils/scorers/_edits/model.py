"""A logistic regression weighs the named edits, and boosted trees correct it from their counts."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack
from scipy.special import expit
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from paws_utils._core.errors import count
from paws_utils._core.notes import warn
from paws_utils._core.progress import progress
from paws_utils._core.text import composed_pairs
from paws_utils._stats import Floats, Ints
from paws_utils._text_indices.contrasts import cancelled
from paws_utils.scorers._edits.alignment import LONGEST, Codes, aligned
from paws_utils.scorers._edits.features import Description

_FOLDS = 5
# With fewer training pairs, trees have nothing to add, and most kinds of word are hardly seen.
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
    # These defaults are what the models that earlier releases pickled have.
    reads_kinds: bool = False
    share_of_trees: float = 0.5
    # For each feature, the row of a training pair that shows it well.
    example_rows: Sequence[int] = ()

    @functools.cached_property
    def _lookup(self) -> tuple[dict[str, int], Floats]:
        """Each feature's place, and the weights, with a last one for what training did not see."""
        return {name: place for place, name in enumerate(self.features)}, np.append(self.weights, 0)

    def predict(self, pairs: pd.DataFrame) -> Floats:
        """Score a table of pairs."""
        places, weights = self._lookup
        scores, truncated = [np.empty(0)], 0
        for chunk in _described(pairs, "Scoring", self.reads_kinds):
            columns = np.fromiter(map(places.get, chunk.names, repeat(len(places))), int)
            logits = _incidence(chunk, columns, len(weights)) @ weights + self.intercept
            if self.trees:
                table = [logits, *(chunk.counts[name] for name in self.counts)]
                table = [column.item() for column in table] if len(logits) == 1 else table
                verdict = sum(_verdict(tree, table) for tree in self.trees)
                logits += self.share_of_trees * (verdict - logits)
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
    folds = _folds(labels, pairs["group"].to_numpy())
    names, blocks, tables = Codes(), [], []
    for chunk in _described(pairs, "Training", bool(folds)):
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

    def regression(rows: Any, tolerance: float) -> Any:
        learner = LogisticRegression(
            C=1 / strength, solver="liblinear", tol=tolerance, random_state=0
        )
        return learner.fit(named[rows], labels[rows])

    linear = regression(slice(None), 1e-6)
    weights = linear.coef_[0]
    model = Model(
        features,
        weights.tolist(),
        training_pairs=seen[columns].tolist(),
        intercept=linear.intercept_.item(),
        counts=[],
        trees=[],
        example_rows=_example_rows(named, weights, labels).tolist(),
    )
    if not folds:
        return model
    # The trees must see verdicts on groups that the regression has not seen, as they will later.
    unseen = np.empty(len(labels))
    for learn, held in folds:
        unseen[held] = regression(learn, 1e-3).decision_function(named[held])
    counts = pd.concat(tables).sort_index(axis=1)
    counts = counts.loc[:, counts.any()]
    boosted = GradientBoostingClassifier(
        init="zero",
        learning_rate=0.06,
        n_estimators=150,
        subsample=0.5,
        max_depth=None,
        max_leaf_nodes=16,
        min_samples_leaf=15,
        max_features=0.2,
        random_state=0,
    ).fit(np.column_stack([unseen, counts]), labels)
    # scikit-learn saves models only as pickles, and loading one can run code.
    trees = [_plain(tree.tree_, boosted.learning_rate) for (tree,) in boosted.estimators_]
    return replace(
        model, counts=list(counts.columns), trees=trees, reads_kinds=True, share_of_trees=1.0
    )


def _example_rows(incidence: Any, weights: Floats, labels: Ints) -> Ints:
    """For each feature, find the pair with the fewest others, of the label that it favours."""
    simplest_first = np.argsort(np.diff(incidence.indptr), kind="stable")
    cells = incidence[simplest_first].tocoo()
    disagrees = labels[simplest_first][cells.row] != (weights[cells.col] > 0)
    ranks = np.where(disagrees, cells.row + len(labels), cells.row)
    best = np.full(len(weights), 2 * len(labels))
    np.minimum.at(best, cells.col, ranks)
    return np.asarray(simplest_first[best % len(labels)])


def _described(pairs: pd.DataFrame, task: str, kinds: bool) -> Iterator[Description]:
    texts = composed_pairs(pairs["sentence1"], pairs["sentence2"])
    with progress(task, len(pairs)) as advance:
        for words in aligned(map(cancelled, texts) if kinds else texts):
            yield Description(words, kinds)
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


def _plain(nodes: Any, rate: float, at: int = 0) -> Tree:
    if nodes.children_left[at] < 0:
        return float(rate * nodes.value[at].item())
    below = (_plain(nodes, rate, side[at]) for side in (nodes.children_left, nodes.children_right))
    return [int(nodes.feature[at]), float(nodes.threshold[at]), *below]


def _verdict(tree: Tree, table: list[Any]) -> Floats | float:
    """Run a tree on columns of numbers, or on one pair's, which takes only one branch."""
    if isinstance(tree, float):
        return tree
    column, threshold, low, high = tree
    if isinstance(is_low := table[column] <= threshold, bool):
        return _verdict(low if is_low else high, table)
    return np.where(is_low, _verdict(low, table), _verdict(high, table))
