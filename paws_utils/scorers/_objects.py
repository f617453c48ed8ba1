"""Scores and scikit-learn estimators that are given as Python objects."""

import copy
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note
from paws_utils._hf.labels import named_class, paraphrase_class, unclear
from paws_utils._stats import Floats, Ints
from paws_utils.pairs import SENTENCES, Split, load_pairs
from paws_utils.scorers._scale import Scale
from paws_utils.scorers._scorer import Request, ScoreKind, Scorer, scaled

_PAIRS_IN_REVISION = 1000
_LONGEST_NAME = 60


def build_array(request: Request, *, kind: str = "") -> Scorer:
    """Take one score a pair of the split, or two columns: no paraphrase, then paraphrase."""
    split, given = request.split, request.loaded
    if split is None:
        raise InputError("An array holds scores for one split. Give that split to load_scorer.")
    values = scaled(_one_column(given, kind)[_rows(given, split)], kind)
    is_hard = np.isin(values[~np.isnan(values)], (0, 1)).all()
    found: ScoreKind = "label" if is_hard else "probability"
    keys = ["id", *SENTENCES]
    scored = pd.MultiIndex.from_frame(split.pairs[keys])

    def predict(pairs: pd.DataFrame) -> Floats:
        # Splits share ids, so the sentences must match too.
        rows = scored.get_indexer(pd.MultiIndex.from_frame(pairs.reindex(columns=keys)))
        if (rows < 0).any():
            raise InputError(f"These scores are for {split.name}, and cannot score other pairs.")
        return np.asarray(values[rows])

    name = getattr(given, "name", None)
    return Scorer(
        predict,
        "similarity" if kind == "similarity" else found,
        model=name if isinstance(name, str) and name else "scores",
        revision=fingerprint(values.tolist())[:12],
        settings={"kind": kind} if kind else {},
        scores_new_pairs=False,
        scale=Scale(logit=kind == "logit"),
        description="Takes scores that were computed elsewhere, one for each pair.",
    )


def _one_column(given: Any, kind: str) -> Floats:
    try:
        cells = np.array(given.tolist() if hasattr(given, "tolist") else given, dtype=object)
        values = np.where(pd.isna(cells), np.nan, cells).astype(np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Scores must be numbers, with NaN for an unanswered pair: {error}. To score a list "
            "of models, give them one at a time."
        ) from None
    if np.isinf(values).any():
        raise InputError("Some scores are infinite. Clip them, or use NaN for an unanswered pair.")
    if values.ndim == 1 or values.shape[1:] == (1,):
        return values.reshape(-1)
    if values.shape[1:] == (2,):
        no, yes = values.T
        if kind == "logit" or not (np.abs(no + yes - 1) > 0.01).any():
            note("The second of the two columns is taken as the paraphrase class.")
            return np.asarray(yes - no if kind == "logit" else yes)
    raise InputError(
        f"The scores have the shape {values.shape}. Give one score a pair, two columns of "
        "probabilities, or two columns of logits with the option kind set to logit."
    )


def _rows(given: Any, split: Split) -> Ints:
    """Find each pair's position among the scores: by a Series' index of ids, or else in order."""
    ids = pd.Index(split.pairs["id"])
    index = given.index if isinstance(given, pd.Series) else None
    # Unnamed whole numbers may only be the row numbers of the table that the scores came from.
    if index is not None and (index.name == "id" or not pd.api.types.is_integer_dtype(index)):
        by_id = _by_id(index, split)
        if len(missing := ids[by_id < 0]):
            raise InputError(
                f"The index of the scores ({list_some(index, 3)}) must hold each id of {split.name} "
                f"once, but {count(len(missing), 'id')} cannot be matched: {list_some(missing)}. To "
                "count those as unanswered, reindex the Series. To go by position, use .to_numpy()."
            )
        return by_id
    # The scores may include those of rows that were left out when the split was read.
    orders = [order for order in (ids, split.ids_read) if order is not None]
    in_order = next((_positions(order, ids) for order in orders if len(order) == len(given)), None)
    if in_order is None:
        raise InputError(
            f"Found {count(len(given), 'score')} for the {count(len(ids), 'pair')} of "
            f"{split.name}. Give one for each pair, with NaN where there is no answer."
        )
    if index is None or np.array_equal(by_id := _by_id(index, split), in_order):
        return in_order
    holds_ids = (by_id >= 0).all()
    if holds_ids and index.min() != 0:
        note("The index of the scores holds the pairs' ids, so they are matched by id.")
        return by_id
    if holds_ids or not index.equals(pd.RangeIndex(len(index))):
        raise InputError(
            f"The index of the scores ({list_some(index, 3)}) leaves their order unclear. Use "
            f".to_numpy() if they are in the order of {split.name}, .sort_index() if the index "
            'has its row numbers, or .rename_axis("id") if it has its ids.'
        )
    return in_order


def _by_id(index: "pd.Index[Any]", split: Split) -> Ints:
    prefix = split.id_prefix
    keys = pd.Series([str(key).removeprefix(prefix) for key in index], dtype="str")
    return _positions(keys.mask(keys.duplicated(keep=False)), pd.Index(split.pairs["id"]))


def _positions(keys: Any, ids: "pd.Index[str]") -> Ints:
    first = pd.Series(range(len(keys)), index=list(keys)).groupby(level=0).first()
    return np.asarray(first.reindex(ids, fill_value=-1), dtype=np.int64)


def build_estimator(request: Request, *, label: str = "", kind: str = "") -> Scorer:
    """Score with a copy of a scikit-learn estimator, fitted on `train` if it is not fitted yet.

    `kind` says what a regressor predicts.
    """
    settings = {name: value for name, value in {"label": label, "kind": kind}.items() if value}
    usual = ""
    try:
        check_is_fitted(request.loaded)
        estimator = copy.deepcopy(request.loaded)
    except NotFittedError:
        estimator = clone(request.loaded)
        open_seeds = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(open_seeds, request.seed))
        training = request.training().pairs
        _call(estimator, "fit", training, training["label"])
        usual = "similarity"  # A regression on 0 and 1 is cut at 0.5, however far it overshoots.
    methods = ("predict_proba", "decision_function", "predict")
    if not (method := next((name for name in methods if hasattr(estimator, name)), "")):
        raise InputError(
            f"The estimator has none of {list_some(methods)}. End it with a classifier."
        )
    classes = np.asarray(getattr(estimator, "classes_", [0, 1] * (method != "predict"))).tolist()
    position = _paraphrase_position(classes, label) if classes else 0
    if classes and kind:
        raise InputError("The option kind is for a regressor. Leave it out for a classifier.")
    if method == "decision_function":
        note("The score is the sigmoid of decision_function, which is not a probability.")

    def predict(pairs: pd.DataFrame) -> Floats:
        found = np.asarray(_call(estimator, method, pairs))
        if not classes:
            return scaled(np.asarray(found, float).reshape(-1), kind or usual)
        if method == "predict":
            return np.asarray(found == classes[position], float).reshape(-1)
        if method == "decision_function":
            found = expit(np.c_[-found, found] if found.ndim == 1 else found)
        return np.asarray(found[:, position])

    other: ScoreKind = "label" if method == "predict" and classes else "similarity"
    # A pickle differs between processes, and fails on a lambda. What the model answers does not.
    answers = predict((request.split or load_pairs("sample")).pairs.head(_PAIRS_IN_REVISION))
    return Scorer(
        predict,
        "probability" if method == "predict_proba" or kind in ("probability", "logit") else other,
        model=_estimator_name(request.loaded),
        revision=fingerprint(answers.round(9).tolist())[:12],
        settings=settings,
        scale=Scale(logit=kind == "logit" or method == "decision_function"),
        description="Scores each pair with a scikit-learn estimator supplied for this run.",
    )


def _call(estimator: Any, method: str, pairs: pd.DataFrame, *arguments: Any) -> Any:
    try:
        found = getattr(estimator, method)(pairs[list(SENTENCES)], *arguments)
        if method != "fit" and len(found) != len(pairs):
            raise ValueError(f"it gave {count(len(found), 'score')} for {len(pairs):,} pairs")
        return found
    except (ValueError, KeyError) as error:
        raise InputError(
            f"The estimator's {method} failed: {str(error)[:300]}. It gets a DataFrame with the "
            "text columns sentence1 and sentence2, so start a Pipeline with a step that turns "
            "them into features, such as a ColumnTransformer."
        ) from error


def _paraphrase_position(classes: list[Any], label: str) -> int:
    names = [str(name) for name in classes]
    if label:
        return named_class(label, names)
    if set(classes) in ({0, 1}, {-1, 1}):
        return classes.index(1)
    is_worded = all(isinstance(name, str) for name in classes)
    if not is_worded or (position := paraphrase_class(names)) is None:
        raise unclear("the estimator", "paraphrase", names)
    return position


def _estimator_name(estimator: Any) -> str:
    """Name each step of a pipeline, and the last with its settings if they are short."""
    *first, last = [step for _, step in getattr(estimator, "steps", [("", estimator)])]
    shown = repr(last)
    is_short = len(shown) <= _LONGEST_NAME and "<" not in shown
    names = [type(step).__name__ for step in first if hasattr(step, "fit")]
    return " + ".join([*names, shown.removesuffix("()") if is_short else type(last).__name__])
