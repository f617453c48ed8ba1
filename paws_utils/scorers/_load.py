"""From a model's name, or a Python object, to a scorer and its scores."""

import importlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.checks import Options, Values, Whole, checked
from paws_utils._core.errors import InputError, count, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils.pairs import Split
from paws_utils.scorers._context import Context, NoOptions
from paws_utils.scorers._scorer import Pairs, Scorer, are_labels, as_table
from paws_utils.scorers._seen import SeenPairs

# A loader takes what follows the colon, or the object, and a Context. It is named here as text, so
# that its module is imported only when that kind of model is asked for.
_LOADERS_BY_FORM = {
    "majority": "_baselines.load_majority",
    "bow": "_baselines.load_bow",
    "edits": "_edits.load_edits",
    "index:NAME": "_index.load_index",
    "file:PATH": "_predictions.load_predictions",
    "python:module.function": "_function.import_function",
    "classifier:ID": "_transformers.classifier.load_classifier",
    "nli:ID": "_transformers.classifier.load_nli",
    "embedding:ID": "_transformers.embedding.load_embedding",
    "llm:ID": "_judges.llm.load_llm",
    "api:NAME": "_judges.api.load_api",
}
# By the name of a base class, so that no library has to be imported to tell.
_LOADERS_BY_CLASS = {
    **dict.fromkeys(("list", "tuple", "ndarray", "Series", "Tensor"), "_array.load_array"),
    "DataFrame": "_predictions.load_predictions",
    "BaseEstimator": "_estimator.load_estimator",
    "Scorer": "_load.copy_scorer",
    "SentenceTransformer": "_transformers.embedding.load_embedding",
    "CrossEncoder": "_transformers.classifier.load_classifier",
    "TextClassificationPipeline": "_transformers.classifier.load_classifier",
}


@checked
def load_scorer(
    model: Any,
    split: Split | None = None,
    *,
    train: Values = (),
    options: Options = {},
    data_dir: str | Path = "",
    seed: Whole = 0,
    as_index: bool = False,
) -> Scorer:
    """Prepare a model to score pairs.

    Args:
        model: A name such as "bow", "edits" or "nli:ID"; a function of two sentences; an array or
            Series of scores; a DataFrame of predictions; a scikit-learn estimator; a
            SentenceTransformer, CrossEncoder or text-classification pipeline; or a Scorer.
        split: The split that will be evaluated, if any. Training pairs that share a sentence with
            it are left out, and a model that has already learnt from it is refused.
        train: The pairs that a model learns from, as "dataset/split", a path or a list of those.
            Empty means the train split of `split`'s data set.
        options: The model's options, which `help(paws_utils.scorers)` lists.
        data_dir: The folder with the data sets. Empty means $PAWS_DATA_DIR, or else the cache.
        seed: The seed of anything random, such as the examples in a prompt.
        as_index: Whether the scores will only be correlated with ratings, and never meet a
            threshold. An NLI model as `classifier:` then gives entailment in one direction.

    >>> load_scorer("edits", train="sample/train", options={"regularisation": 3}).trained_on
    'sample/train'
    """
    if isinstance(model, str):
        name = model.strip()
        loader, argument = _loader_for_name(name)
    else:
        name, loader, argument = type(model).__name__, _loader_for_object(model), model
    module, _, function = loader.rpartition(".")
    load = getattr(importlib.import_module(f"{__package__}.{module}"), function)
    context = Context(name, split, train, options, data_dir, seed, as_index)
    declared_training = context.common.trained_on
    with remarks() as found:
        scorer: Scorer = load(argument, context)
        if context.training is not None:
            _record_training(scorer, context.training, context)
        else:
            _check_for_leak(scorer, context)
            if train:
                note("This model does not learn from the training pairs, so they are unused.")
    scorer.model = scorer.model or name
    scorer.trained_on = declared_training or scorer.trained_on
    scorer.notes = [*scorer.notes, *found.notes]
    scorer.warnings = [*scorer.warnings, *found.warnings]
    return scorer


def _loader_for_name(name: str) -> tuple[str, str]:
    prefix, _, argument = (part.strip() for part in name.partition(":"))
    forms = {form.partition(":")[0]: form for form in _LOADERS_BY_FORM}
    if prefix not in forms:
        raise unknown("model", name, _LOADERS_BY_FORM)
    form = forms[prefix]
    if bool(argument) != (":" in form):
        raise InputError(f"Write the model {name!r} in the form {form}.")
    return _LOADERS_BY_FORM[form], argument


def _loader_for_object(model: Any) -> str:
    for base in type(model).__mro__:
        if base.__name__ in _LOADERS_BY_CLASS and not _is_function(model, base):
            return _LOADERS_BY_CLASS[base.__name__]
    if _is_function(model, type(model)):
        return "_function.load_function"
    raise InputError(
        f"A model cannot be of the type {type(model).__name__}. Give a name such as edits, "
        "file:PATH or classifier:ID; a function of two sentences; an array, list or Series with "
        "one score a pair; a DataFrame of predictions; a scikit-learn estimator; a "
        "SentenceTransformer or CrossEncoder; or a transformers text-classification pipeline."
    )


def _is_function(model: Any, base: type) -> bool:
    """Scorers and Hugging Face models can be called too, but have loaders of their own."""
    library = base.__module__.partition(".")[0]
    has_loader = base is Scorer or library in ("transformers", "sentence_transformers")
    return callable(model) and not has_loader


def copy_scorer(scorer: Scorer, context: Context) -> Scorer:
    """Take a scorer that is already loaded, and leave the caller's unchanged."""
    context.read_options(NoOptions)
    return replace(scorer)


def _record_training(scorer: Scorer, training: Split, context: Context) -> None:
    # A model that only took a few examples from the training pairs has already said which.
    if scorer.has_seen is None:
        scorer.has_seen = SeenPairs(training, context.data_dir)
        scorer.trained_on = training.name
    scorer.training_pairs_dropped = training.overlap_dropped
    scorer.notes = [*training.notes, *scorer.notes]
    already_given = context.split.warnings if context.split else []
    scorer.warnings += [
        f"Training data: {warning}" for warning in training.warnings if warning not in already_given
    ]
    if not context.common.drop_overlap:
        scorer.settings = {**scorer.settings, "drop_overlap": False}


def _check_for_leak(scorer: Scorer, context: Context) -> None:
    """Refuse a split that the model has already learnt from, unless the user allows it."""
    if context.split is None or scorer.has_seen is None:
        return
    if not (overlap := int(scorer.has_seen(context.split).sum())):
        return
    problem = (
        f"The model's training data shares a sentence with {count(overlap, 'pair')} of "
        f"{context.split.name}, so the figures may be too high."
    )
    if context.common.drop_overlap:
        raise InputError(
            f"{problem} Train it again with that split in evaluate_on, or give a prompt other "
            'examples. To score it regardless, set options to "{drop_overlap: false}".'
        )
    warn(problem)
    scorer.settings = {**scorer.settings, "drop_overlap": False}


def score_pairs(scorer: Scorer | Any, pairs: Pairs) -> pd.DataFrame:
    """Score pairs, with labels or without.

    Args:
        scorer: A Scorer, or any model that `load_scorer` takes, such as "bow". To score several
            tables, or to set options, call `load_scorer` once first.
        pairs: A DataFrame with sentence1 and sentence2, a list of pairs of sentences, or a Split.

    Returns:
        A table with each pair's `score` (NaN if unanswered), and its id, group and label if it has
        them. Pairs without ids keep their index. `attrs` holds the `kind` and the `scale` of the
        scores, and the `notes` and `warnings` that scoring gave.

    >>> score_pairs("bow", [("Ann saw Bo", "Bo saw Ann")])
       score
    0    0.6
    """
    if not isinstance(scorer, Scorer):
        scorer = load_scorer(scorer, pairs if isinstance(pairs, Split) else None)
    return scores_and_answers(scorer, pairs)[0]


def scores_and_answers(scorer: Scorer, pairs: Pairs) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table of `score_pairs`, and any answers that the model gave in words."""
    pairs = as_table(pairs)
    with remarks() as found:
        results = scorer.results(pairs)
    values = results["score"].to_numpy()
    scores = pairs.filter(["id", "group", "label"]).assign(score=values)
    if "id" in pairs:
        scores = scores.reset_index(drop=True)
    scores.attrs = {
        "kind": "label" if scorer.kind == "probability" and are_labels(values) else scorer.kind,
        "scale": asdict(scorer.scale),
        "notes": found.notes,
        "warnings": found.warnings,
    }
    if "answer" not in results:
        return scores, pd.DataFrame()
    return scores, pairs.filter(["id"]).reset_index(drop=True).join(results.drop(columns="score"))
