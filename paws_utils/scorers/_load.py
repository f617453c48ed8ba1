"""From a `model` parameter to a scorer, and from a scorer to a table of scores."""

import functools
import importlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, unknown
from paws_utils._core.notes import remarks
from paws_utils._core.parameters import as_flag, as_integer, as_list, as_mapping
from paws_utils.pairs import Split, load_training
from paws_utils.scorers._function import wrap_function
from paws_utils.scorers._scorer import Request, Scorer

# A builder's keyword arguments are its scorer's options. Its module loads only when it is used.
_BUILDERS = {
    "majority": "_scorer.build_majority",
    "bow": "_scorer.build_bow",
    "edits": "_edits.build_edits",
    "index:NAME": "_index.build_index",
    "file:PATH": "_predictions.build_file",
    "python:module.function": "_function.build_python",
    "classifier:ID": "_classifier.build_classifier",
    "nli:ID": "_classifier.build_nli",
    "embedding:ID": "_embedding.build_embedding",
    "llm:ID": "_llm.build_llm",
    "api:NAME": "_api.build_api",
}
_SHARED_OPTIONS = ("drop_overlap", "trained_on")


def load_scorer(
    model: str | Callable[..., Any],
    split: Split | None = None,
    *,
    train: object = "",
    options: object = None,
    data_dir: str | Path = "",
    seed: int = 0,
) -> Scorer:
    """Prepare a model, named as in "bow" or "file:PATH" or given as a function, to score `split`.

    A model that learns is trained on `train`, less the pairs that share a sentence with `split`
    unless the option `drop_overlap` is false. The option `trained_on` says what a model that was
    trained elsewhere has seen.
    """
    chosen = as_mapping(options, "options")
    drop_overlap = as_flag(chosen.pop("drop_overlap", True), "drop_overlap")
    declared_training = str(chosen.pop("trained_on", ""))
    builder: Callable[..., Scorer]
    if callable(model):
        builder, argument = functools.partial(wrap_function, model), ""
        name = f"function {getattr(model, '__name__', type(model).__name__)}"
    else:
        name = str(model).strip()
        builder, argument = _find_builder(name)
    _check_options(builder, chosen, name)

    @functools.cache
    def training() -> Split:
        return load_training(train, split, data_dir, drop_overlap=drop_overlap)

    train_given = bool(as_list(train, "train"))
    request = Request(argument, split, training, train_given, as_integer(seed, "seed"))
    with remarks() as said:
        scorer = builder(request, **chosen)
    scorer.notes += said.notes
    scorer.warnings += said.warnings
    scorer.model = scorer.model or name
    if training.cache_info().currsize:
        # A prompted model has seen its own training data besides the examples.
        own = scorer.trained_on == "unknown"
        scorer.trained_on = training().name if own else scorer.trained_on
        scorer.notes[:0] = training().notes
        known = split.warnings if split else []
        scorer.warnings[:0] = [warning for warning in training().warnings if warning not in known]
        if not drop_overlap:
            scorer.settings["drop_overlap"] = False
    elif train_given:
        scorer.notes.append("This scorer does not learn here, so the train parameter is unused.")
    scorer.trained_on = declared_training or scorer.trained_on
    return scorer


def _find_builder(model: str) -> tuple[Callable[..., Scorer], str]:
    prefix, _, argument = (part.strip() for part in model.partition(":"))
    forms = {form.partition(":")[0]: form for form in _BUILDERS}
    if prefix not in forms:
        raise unknown("model", model, _BUILDERS)
    form = forms[prefix]
    if bool(argument) != (":" in form):
        raise InputError(f"Write the model {model!r} in the form {form}.")
    module, function = _BUILDERS[form].split(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), function), argument


def _check_options(builder: Callable[..., Scorer], options: dict[str, Any], model: str) -> None:
    parameters = inspect.signature(builder).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return
    known = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    for option in options:
        if option not in known:
            raise unknown(f"option of {model}", option, [*known, *_SHARED_OPTIONS])


def score_pairs(scorer: Scorer, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return id, group, label and score for each pair. An unanswered pair's score is NaN.

    The table's `attrs` hold what scoring found: "kind", "notes" and "warnings".
    """
    with remarks() as said:
        values = np.asarray(scorer.predict(pairs), dtype=np.float64)
    if values.shape != (len(pairs),) or np.isinf(values).any():
        raise InputError(f"{scorer.model} must give one finite number for each pair.")
    hard = scorer.kind == "probability" and np.isin(values[~np.isnan(values)], (0, 1)).all()
    scores = pairs.filter(["id", "group", "label"]).assign(score=values).reset_index(drop=True)
    kind = "label" if hard else scorer.kind
    scores.attrs = {"kind": kind, "notes": said.notes, "warnings": said.warnings}
    return scores
