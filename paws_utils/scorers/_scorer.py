"""What a scorer is, how a `model` parameter becomes one, and how it gives a table of scores."""

import functools
import importlib
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import numpy as np
import pandas as pd
from pydantic import BeforeValidator
from scipy.special import expit

from paws_utils._core.checks import Flag, Options, Positive, Text, Values, Whole, checked, typed
from paws_utils._core.errors import InputError, count, list_some, unknown
from paws_utils._core.notes import note, remarks
from paws_utils._core.text import count_cosine, words
from paws_utils._stats import Bools, Floats
from paws_utils.pairs import SENTENCES, Split, load_entries, load_training, shares_sentence
from paws_utils.scorers._scale import Scale

ScoreKind = Literal["probability", "similarity", "label"]
# What the option `kind` can say of a model's numbers.
KINDS = ("probability", "logit", "similarity", "label")
# A cosine or a softmax in float32 can pass its bound by this much.
_ROUNDING = 1e-6


@dataclass(eq=False)
class Scorer:
    """A model that is ready to score, and what a report has to say about it.

    `predict` takes a table with sentence1 and sentence2, and returns one number a pair; NaN is an
    unanswered pair. Scoring changes nothing here: what it finds is in `score_pairs(...).attrs`.
    `settings` are the resolved options that can change a score. `tables` describe the model.
    """

    predict: Callable[[pd.DataFrame], Floats]
    kind: ScoreKind
    model: str = ""
    revision: str = ""
    trained_on: str = "unknown"
    settings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    # False for predictions made elsewhere, which exist for one split only.
    scores_new_pairs: bool = True
    # What a fine-tuned model started from, which has seen data of its own.
    base_model: str = field(default="", kw_only=True)
    description: str = field(default="", kw_only=True)
    scale: Scale = field(default=Scale(), kw_only=True)
    # Marks the pairs of a split that share a sentence with what the model learnt from, if known.
    has_seen: Callable[[Split], Bools] | None = field(default=None, kw_only=True)
    training_pairs_dropped: int = field(default=0, kw_only=True)


@dataclass(frozen=True)
class FromAnswers:
    """The `predict` of a model that may answer in words. `ask` gives the scores and the answers."""

    ask: Callable[[pd.DataFrame], tuple[Floats, pd.DataFrame]]

    def __call__(self, pairs: pd.DataFrame) -> Floats:
        return self.ask(pairs)[0]


@dataclass(frozen=True)
class Request:
    """What a builder knows besides its options.

    `argument` is the part of `model` after the colon; `loaded` is a model given as an object.
    `split` is what will be evaluated, or None where the scorer serves as an index. `training()`
    loads the training pairs, less those that share a sentence with `split`; calling it is what
    makes the scorer count as trained on them. `train_given` says whether the user named any.
    `options` are all that the user gave, for a message that prints a line to paste.
    """

    argument: str
    split: Split | None
    training: Callable[[], Split]
    train_given: bool
    seed: int
    loaded: Any = None
    options: Mapping[str, Any] = field(default_factory=dict)
    data_dir: str | Path = ""
    drop_overlap: bool = True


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
# For a model given as an object, by the name of a base class: so no library has to be imported.
_OBJECT_BUILDERS = {
    **dict.fromkeys(("list", "tuple", "ndarray", "Series", "Tensor"), "_objects.build_array"),
    "DataFrame": "_predictions.build_file",
    "BaseEstimator": "_objects.build_estimator",
    "SentenceTransformer": "_embedding.build_embedding",
    "CrossEncoder": "_classifier.build_classifier",
    "TextClassificationPipeline": "_classifier.build_classifier",
}


@dataclass(frozen=True)
class _Training:
    """The options that any model takes."""

    drop_overlap: bool = True
    evaluate_on: Values = ()
    trained_on: Text = ""


@checked
def load_scorer(
    model: Any,
    split: Split | None = None,
    *,
    train: Values = (),
    options: Options = {},
    data_dir: str | Path = "",
    seed: Whole = 0,
) -> Scorer:
    """Prepare a model to score `split`.

    `model` is a name such as "bow" or "classifier:ID", a function, an array or Series of scores,
    a DataFrame of predictions, a scikit-learn estimator, a SentenceTransformer, a CrossEncoder or
    a text-classification pipeline. A model that learns is trained on `train`, less the pairs that
    share a sentence with `split`. `help(paws_utils.scorers)` lists the `options`.

    >>> from paws_utils.pairs import load_pairs
    >>> scorer = load_scorer("edits", load_pairs("sample"), options={"regularisation": 3})
    >>> scorer.kind, scorer.trained_on
    ('probability', 'sample/train')
    """
    chosen = dict(options)
    shared, shared_names = take_options(_Training, chosen)
    learning = _Training(**shared)
    drop = learning.drop_overlap
    name, loaded = (model.strip(), None) if isinstance(model, str) else ("", model)
    path, argument = (
        _named_builder(name) if isinstance(model, str) else (_object_builder(model), "")
    )
    module, function = path.split(".")
    builder = getattr(importlib.import_module(f"{__package__}.{module}"), function)
    arguments, known = take_options(builder, chosen)
    if chosen:
        raise unknown(
            f"option of {name or type(model).__name__}", min(chosen), known + shared_names
        )

    @functools.cache
    def training() -> Split:
        others = load_entries(learning.evaluate_on, data_dir, "evaluate_on", "")
        return load_training(train, split, data_dir, drop_overlap=drop, others=others)

    request = Request(argument, split, training, bool(train), seed, loaded, options, data_dir, drop)
    with remarks() as said:
        scorer: Scorer = builder(request, **arguments)
    scorer.notes += said.notes
    scorer.warnings += said.warnings
    scorer.model = scorer.model or name
    if training.cache_info().currsize:
        # A prompted model has seen its own training data besides the examples.
        own = scorer.trained_on == "unknown"
        scorer.trained_on = training().name if own else scorer.trained_on
        scorer.notes[:0] = training().notes
        scorer.has_seen = scorer.has_seen or functools.partial(
            shares_sentence, other=training(), data_dir=data_dir
        )
        dropped = (re.match(r"([\d,]+) of the .* were dropped", text) for text in training().notes)
        scorer.training_pairs_dropped = sum(int(n[1].replace(",", "")) for n in dropped if n)
        known = split.warnings if split else []
        new = [warning for warning in training().warnings if warning not in known]
        scorer.warnings[:0] = [f"Training data: {warning}" for warning in new]
        if not drop:
            scorer.settings["drop_overlap"] = False
    elif train:
        scorer.notes.append("This scorer does not learn here, so the train parameter is unused.")
    scorer.trained_on = learning.trained_on or scorer.trained_on
    return scorer


def _named_builder(model: str) -> tuple[str, str]:
    prefix, _, argument = (part.strip() for part in model.partition(":"))
    forms = {form.partition(":")[0]: form for form in _BUILDERS}
    if prefix not in forms:
        raise unknown("model", model, _BUILDERS)
    form = forms[prefix]
    if bool(argument) != (":" in form):
        raise InputError(f"Write the model {model!r} in the form {form}.")
    return _BUILDERS[form], argument


def _object_builder(model: Any) -> str:
    for base in type(model).__mro__:
        if base.__name__ in _OBJECT_BUILDERS and not _is_own_callable(model, base):
            return _OBJECT_BUILDERS[base.__name__]
    if _is_own_callable(model, type(model)):
        return "_function.build_function"
    raise InputError(
        f"A model cannot be of the type {type(model).__name__}. Give a name such as edits, "
        "file:PATH or classifier:ID; a function of two sentences; an array, list or Series with "
        "one score a pair; a DataFrame of predictions; a scikit-learn estimator; a "
        "SentenceTransformer or CrossEncoder; or a transformers text-classification pipeline."
    )


def _is_own_callable(model: Any, base: type) -> bool:
    """Models of the Hugging Face libraries can be called too, but not with two sentences."""
    library = base.__module__.partition(".")[0]
    return callable(model) and library not in ("transformers", "sentence_transformers")


# Unlike Text, this keeps a prompt's spaces, and refuses one that YAML took for a mapping.
_AS_WRITTEN = BeforeValidator(lambda v: v if isinstance(v, Mapping | list) else str(v))
_Verbatim = Annotated[str, "text (in YAML, put quotes around it)", _AS_WRITTEN]
# What an option of a plain type must be. One of any other type is passed on as it came.
_TYPES = {bool: Flag, str: _Verbatim, int: Whole, float: Positive}


def take_options(builder: Any, options: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Move what a builder takes out of `options`, typed. Return that, and the names it knows."""
    taken: dict[str, Any] = {}
    known = []
    for name, parameter in inspect.signature(builder).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            taken |= {key: options.pop(key) for key in list(options)}
        elif parameter.default is not parameter.empty:
            known.append(name)
            choices = get_args(parameter.annotation)
            kind = choices[0] if NoneType in choices else parameter.annotation
            kind = _TYPES.get(kind, kind)
            if name in options and get_origin(kind) is not Annotated:
                taken[name] = options.pop(name)
            elif (value := options.pop(name, None)) is not None:
                taken[name] = typed(value, kind, name)
        elif parameter.kind is parameter.KEYWORD_ONLY:  # A dataclass of options that several share.
            group, names = take_options(parameter.annotation, options)
            taken[name] = parameter.annotation(**group)
            known += names
    return taken, known


def check_probabilities(scores: Floats) -> None:
    """Refuse numbers that a cut at 0.5 would misread."""
    if (np.abs(scores - 0.5) > 0.5 + _ROUNDING).any():
        raise InputError(
            f"The scores run from {np.nanmin(scores):.3g} to {np.nanmax(scores):.3g}, outside "
            '0..1, so a cut at 0.5 would misread them. Set options to "{kind: logit}" for logits, '
            'or to "{kind: similarity}" for cosines. Divide percentages by 100, and ratings by the '
            "top of their scale."
        )


def scaled(values: Floats, kind: str) -> Floats:
    """Turn numbers of one of KINDS into scores to cut at 0.5. No kind stands for probabilities."""
    if kind and kind not in KINDS:
        raise unknown("kind of score", kind, KINDS)
    if kind == "logit":
        return np.asarray(expit(values))
    if kind == "label" and len(unfit := np.setdiff1d(values[~np.isnan(values)], (0, 1))):
        raise InputError(f"A label is 0 or 1, not {list_some(unfit)}. Set another kind.")
    if kind != "similarity":
        check_probabilities(values)
    return values


def score_pairs(scorer: Scorer, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return each pair's score, with its id, group and label if it has them. NaN is unanswered.

    `pairs` needs only sentence1 and sentence2. Without ids, the result keeps its index. The
    result's `attrs` hold what scoring found: "kind", "notes" and "warnings".

    >>> pairs = pd.DataFrame({"sentence1": ["Ann saw Bo"], "sentence2": ["Bo saw Ann"]})
    >>> score_pairs(load_scorer("bow"), pairs)
       score
    0    0.6
    """
    return scores_and_answers(scorer, pairs)[0]


def scores_and_answers(scorer: Scorer, pairs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table of `score_pairs`, and the raw answers if the model gave any in words."""
    if not isinstance(pairs, pd.DataFrame) or not set(SENTENCES) <= set(pairs.columns):
        raise InputError(
            "pairs must be a DataFrame with the columns sentence1 and sentence2, such as a "
            "split's .pairs. Rename other columns with DataFrame.rename."
        )
    both = zip(pairs["sentence1"].tolist(), pairs["sentence2"].tolist(), strict=True)
    if len(rows := pairs.index[[not (isinstance(x, str) and isinstance(y, str)) for x, y in both]]):
        raise InputError(
            f"A sentence is missing or is not text in {count(len(rows), 'pair')} (index "
            f"{list_some(rows)}). Drop those rows, or fill them in."
        )
    with remarks() as said:
        if isinstance(scorer.predict, FromAnswers):
            values, answers = scorer.predict.ask(pairs)
        else:
            values, answers = np.asarray(scorer.predict(pairs), dtype=np.float64), pd.DataFrame()
    if values.shape != (len(pairs),) or np.isinf(values).any():
        raise InputError(f"{scorer.model} must give one finite number for each pair.")
    if scorer.kind != "similarity":
        check_probabilities(values)
    hard = scorer.kind == "probability" and np.isin(values[~np.isnan(values)], (0, 1)).all()
    kept = {name: pairs[name].array for name in ("id", "group", "label") if name in pairs}
    scores = pd.DataFrame(kept | {"score": values}, pairs.index)
    scores = scores.reset_index(drop=True) if "id" in pairs else scores
    kind = "label" if hard else scorer.kind
    scores.attrs = {"kind": kind, "notes": said.notes, "warnings": said.warnings}
    scores.attrs["scale"] = asdict(scorer.scale)
    if len(answers):
        answers = pairs.filter(["id"]).reset_index(drop=True).join(answers.reset_index(drop=True))
    return scores, answers


def build_majority(request: Request) -> Scorer:
    """Answer the larger class of `train`, and "no" without one or on a draw."""
    yes = request.train_given and request.training().pairs["label"].mean() > 0.5
    note(f"This scorer always answers {'yes' if yes else 'no'}.")
    description = f"Answers {'yes' if yes else 'no'} to every pair, as a baseline."
    trained_on = "unknown" if request.train_given else "nothing"
    return Scorer(
        lambda pairs: np.full(len(pairs), float(yes)),
        "label",
        trained_on=trained_on,
        description=description,
    )


def build_bow(request: Request) -> Scorer:
    """Take the cosine of unigram and bigram counts, with no training."""

    def predict(pairs: pd.DataFrame) -> Floats:
        texts = zip(pairs["sentence1"], pairs["sentence2"], strict=True)
        return np.array([count_cosine(words(a), words(b), bigrams=True) for a, b in texts])

    description = "Compares the two sentences' counts of words and word pairs, with no training."
    return Scorer(predict, "similarity", trained_on="nothing", description=description)
