"""`edits` learns from how one sentence was edited into the other, in seconds and offline.

A logistic regression weighs the named edits. Boosted trees then correct its verdict from counts of
what moved and what changed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from paws_utils._core.errors import InputError, count
from paws_utils._core.notes import note, warn
from paws_utils._core.progress import progress
from paws_utils._stats import Floats, Ints
from paws_utils._text_indices.lexical import STEMMER_NOTE
from paws_utils.scorers._edits.features import LONGEST, Description, describe
from paws_utils.scorers._scorer import Request, Scorer

_FOLDS = 5
# With fewer training pairs, trees have nothing to add.
_FEWEST_FOR_TREES = 1000
_PAIRS_PER_CHUNK = 5000
_FEATURES_SHOWN = 10


@dataclass(frozen=True)
class Model:
    """The fitted parts, in a class with no closure so that a trained scorer can be pickled."""

    names: Any
    linear: Any
    counts: Any = None
    trees: Any = None

    def __call__(self, described: Sequence[Description]) -> Floats:
        logits = self.linear.decision_function(self.names.transform(described))
        if self.trees is not None:
            counts = self.counts.transform(one.counts for one in described)
            logits = (logits + self.trees.decision_function(np.c_[logits, counts])) / 2
        return np.asarray(expit(logits))

    def predict(self, pairs: pd.DataFrame) -> Floats:
        """Score a table of pairs."""
        scores, truncated = [np.empty(0)], 0
        with threadpool_limits(1):
            for chunk in _described(pairs, "Scoring"):
                scores.append(self(chunk))
                truncated += sum(one.truncated for one in chunk)
        if truncated:
            warn(
                f"In {count(truncated, 'pair')}, edits past the first {LONGEST} words are ignored."
            )
        return np.concatenate(scores)


def build_edits(request: Request, *, regularisation: float = 10.0) -> Scorer:
    """Train on `train`. A larger `regularisation` keeps the weights of the named edits smaller."""
    training = request.training()
    labels, groups = training.pairs["label"].to_numpy(), training.pairs["group"].to_numpy()
    if len(set(labels)) < 2:
        raise InputError(
            f"edits needs both labels to learn from, but each pair of {training.name} has the "
            f"label {labels[0]}. Add other pairs to train."
        )
    # Threads cost more than they gain on data this small, and their number would change the sums.
    with threadpool_limits(1):
        described = [one for chunk in _described(training.pairs, "Training") for one in chunk]
        model, weights = fit(described, labels, groups, regularisation)
    note(
        f"The model has weights for {count(len(weights), 'kind')} of edit. A positive weight "
        "favours a paraphrase; ↔ separates the two sentences' words, _ stands for content words, "
        "and | for the start or end of a sentence.",
        STEMMER_NOTE,
    )
    return Scorer(
        model.predict,
        "probability",
        revision=training.fingerprint,
        settings={"regularisation": regularisation},
        tables={"strongest_features": _strongest(weights)},
    )


def _described(pairs: pd.DataFrame, task: str) -> Iterator[list[Description]]:
    with progress(task, len(pairs)) as advance:
        for start in range(0, len(pairs), _PAIRS_PER_CHUNK):
            chunk = pairs[["sentence1", "sentence2"]].iloc[start : start + _PAIRS_PER_CHUNK]
            yield [describe(first, second) for first, second in chunk.to_numpy()]
            advance(len(chunk))


def fit(
    described: Sequence[Description], labels: Ints, groups: Any, strength: float
) -> tuple[Model, pd.DataFrame]:
    """Return the trained model, and each named edit's weight and number of training pairs."""
    # An edit that was seen once only adds noise, unless the pairs are so few that all were.
    rarest = 2 if len(labels) >= 100 else 1
    names = CountVectorizer(analyzer=attrgetter("features"), min_df=rarest, dtype=np.float64)
    named = names.fit_transform(described)

    def regression(rows: Any) -> Any:
        learner = LogisticRegression(C=1 / strength, solver="liblinear", tol=1e-6, random_state=0)
        return learner.fit(named[rows], labels[rows])

    linear = regression(slice(None))
    weights = pd.DataFrame(
        {
            "feature": names.get_feature_names_out(),
            "weight": linear.coef_[0],
            "training_pairs": named.getnnz(axis=0),
        }
    )
    if not (folds := _folds(labels, groups)):
        return Model(names, linear), weights
    # The trees must see verdicts on groups that the regression has not seen, as they will later.
    unseen = np.empty(len(labels))
    for learn, held in folds:
        unseen[held] = regression(learn).decision_function(named[held])
    counts = DictVectorizer(sparse=False)
    trees = HistGradientBoostingClassifier(
        learning_rate=0.04,
        max_iter=200,
        max_leaf_nodes=16,
        min_samples_leaf=30,
        max_features=0.3,
        early_stopping=False,
        random_state=0,
    ).fit(np.column_stack([unseen, counts.fit_transform(one.counts for one in described)]), labels)
    return Model(names, linear, counts, trees), weights


def _folds(labels: Ints, groups: Any) -> list[tuple[Ints, Ints]]:
    """Split by group; empty where the data is too little, or a fold would lack a label."""
    if len(labels) < _FEWEST_FOR_TREES or len(set(groups)) < _FOLDS:
        return []
    folds = list(GroupKFold(_FOLDS, shuffle=True, random_state=0).split(labels, groups=groups))
    return folds if all(len(set(labels[learn])) == 2 for learn, _ in folds) else []


def _strongest(weights: pd.DataFrame) -> pd.DataFrame:
    # Features that always occur together share a weight, and one of them speaks for all.
    ranked = weights.round(9).drop_duplicates(["weight", "training_pairs"])
    ranked = ranked.sort_values("weight", ascending=False, kind="stable")
    ends = pd.concat([ranked.head(_FEATURES_SHOWN), ranked.tail(_FEATURES_SHOWN)])
    return ends.drop_duplicates().reset_index(drop=True)
