"""A scikit-learn estimator as a scorer."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from paws_utils._core.checks import Text
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note
from paws_utils._stats import Floats
from paws_utils.pairs import SENTENCES, load_pairs
from paws_utils.scorers._context import Context
from paws_utils.scorers._function.revision import version_of
from paws_utils.scorers._labels import named_class, paraphrase_class, unclear_labels
from paws_utils.scorers._scale import Scale, scale_of, to_scores
from paws_utils.scorers._scorer import ScoreKind, Scorer

# The first of these that an estimator has gives its scores.
_METHODS: dict[str, ScoreKind] = {
    "predict_proba": "probability",
    "decision_function": "similarity",
    "predict": "label",
}
_PAIRS_IN_REVISION = 1000
_LONGEST_NAME = 60


@dataclass(frozen=True)
class EstimatorOptions:
    """`label` is a classifier's paraphrase class, and `kind` is what a regressor predicts."""

    label: Text = ""
    kind: Text = ""


def load_estimator(original: Any, context: Context) -> Scorer:
    """Score with a copy of an estimator, which is fitted on `train` if it is not fitted yet."""
    options = context.read_options(EstimatorOptions)
    estimator = _fitted_copy(original, context)
    methods = [name for name in _METHODS if hasattr(estimator, name)]
    if not methods:
        raise InputError(
            f"The estimator has none of {list_some(_METHODS)}. End it with a classifier."
        )
    if methods == ["predict"] and not hasattr(estimator, "classes_"):
        # A regression that was fitted here, on 0 and 1, may overshoot them.
        default_kind = "probability" if context.training is None else "similarity"
        scorer = _regressor(estimator, options.kind or default_kind)
        if options.kind not in ("probability", "logit"):
            scorer.kind = "similarity"
    elif options.kind:
        raise InputError("The option kind is for a regressor. Leave it out for a classifier.")
    else:
        scorer = _classifier(estimator, methods[0], options.label)
    scorer.revision = _revision(estimator, scorer, context)[:12]
    scorer.model = _name(original)
    scorer.settings = {name: value for name, value in vars(options).items() if value}
    scorer.description = "Scores each pair with a scikit-learn estimator supplied for this run."
    return scorer


def _fitted_copy(original: Any, context: Context) -> Any:
    try:
        check_is_fitted(original)
        return copy.deepcopy(original)
    except NotFittedError:
        estimator = clone(original)
    unset_seeds = [name for name, seed in _seeds(estimator).items() if seed is None]
    estimator.set_params(**dict.fromkeys(unset_seeds, context.seed))
    training = context.load_training().pairs
    _call(estimator, "fit", training, training["label"])
    return estimator


def _seeds(estimator: Any) -> dict[str, Any]:
    settings = estimator.get_params()
    return {name: settings[name] for name in settings if name.endswith("random_state")}


def _revision(estimator: Any, scorer: Scorer, context: Context) -> str:
    if context.training is not None:
        # Fits that differ only in their seeds are one version of the model.
        unseeded = clone(estimator).set_params(**dict.fromkeys(_seeds(estimator)))
        return fingerprint(context.training.fingerprint, version_of(unseeded))
    trial_pairs = (context.split or load_pairs("sample")).pairs.head(_PAIRS_IN_REVISION)
    return fingerprint(scorer.predict(trial_pairs).round(9).tolist())


def _regressor(estimator: Any, kind: str) -> Scorer:
    def score(pairs: pd.DataFrame) -> Floats:
        return to_scores(np.asarray(_call(estimator, "predict", pairs), float).reshape(-1), kind)

    return Scorer(score, "probability", scale=scale_of(kind))


def _classifier(estimator: Any, method: str, label: str) -> Scorer:
    classes = np.asarray(getattr(estimator, "classes_", [0, 1])).tolist()
    position = _paraphrase_position(classes, label)
    gives_margins = method == "decision_function"
    if gives_margins:
        note("The score is the sigmoid of decision_function, which is not a probability.")

    def score(pairs: pd.DataFrame) -> Floats:
        output = np.asarray(_call(estimator, method, pairs))
        if method == "predict":
            return np.asarray(output == classes[position], float).reshape(-1)
        if gives_margins:
            output = expit(np.c_[-output, output] if output.ndim == 1 else output)
        return np.asarray(output[:, position])

    return Scorer(score, _METHODS[method], scale=Scale(logit=gives_margins))


def _call(estimator: Any, method: str, pairs: pd.DataFrame, *arguments: Any) -> Any:
    try:
        output = getattr(estimator, method)(pairs[list(SENTENCES)], *arguments)
        if method != "fit" and len(output) != len(pairs):
            raise ValueError(f"it gave {count(len(output), 'score')} for {len(pairs):,} pairs")
        return output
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
    are_words = all(isinstance(name, str) for name in classes)
    if not are_words or (position := paraphrase_class(names)) is None:
        raise unclear_labels("the estimator", "paraphrase", names)
    return position


def _name(estimator: Any) -> str:
    """Name each step of a pipeline, and the last one with its settings if they are short."""
    *earlier, last = [step for _, step in getattr(estimator, "steps", [("", estimator)])]
    names = [type(step).__name__ for step in earlier if hasattr(step, "fit")]
    printed = repr(last)
    # An object among the settings is printed with its address, in angle brackets.
    is_readable = len(printed) <= _LONGEST_NAME and "<" not in printed
    return " + ".join([*names, printed.removesuffix("()") if is_readable else type(last).__name__])
