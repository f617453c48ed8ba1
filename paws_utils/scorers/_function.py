"""A user's own function as a scorer."""

import importlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from paws_utils._core.errors import InputError, count, some, unknown
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.parameters import as_flag
from paws_utils._core.paths import PACKAGE, resolve, workspace_root
from paws_utils._stats import Floats
from paws_utils.scorers._prompt import parse_answer
from paws_utils.scorers._scorer import Request, Scorer

_RANGES = {"probability": (0, 1), "similarity": (-np.inf, np.inf), "logit": (-np.inf, np.inf)}


def build_python(request: Request, **options: Any) -> Scorer:
    """Import module.function, from the workspace root or the environment, and wrap it."""
    module_name, _, function_name = request.argument.rpartition(".")
    if not module_name:
        raise InputError(f"Write python:module.function, not python:{request.argument}.")
    if str(workspace_root()) not in sys.path:
        sys.path.insert(0, str(workspace_root()))
    importlib.invalidate_caches()
    before = set(sys.modules)
    try:
        module = importlib.import_module(module_name)
        if module_name in before and _own_file(module):
            # In JupyterLab the file may have been edited since, and the revision names the file.
            module = importlib.reload(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"Cannot import {module_name}: there is no module {error.name}. Put its .py file in "
            "the workspace root, or install it in this environment."
        ) from error
    functions = {name: item for name, item in vars(module).items() if callable(item)}
    if function_name not in functions:
        raise unknown(f"function in {module_name}", function_name, functions)
    scorer = wrap_function(functions[function_name], request, **options)
    # The user's other modules can change the scores too.
    for name in set(sys.modules) - before:
        if file := _own_file(sys.modules[name]):
            record_input(file)
    if file := getattr(module, "__file__", None):
        scorer.revision = fingerprint(scorer.revision, record_input(Path(file)))[:12]
    return scorer


def _own_file(module: object) -> Path | None:
    """Return a module's file, unless it belongs to Python, an installed package or the kit."""
    file = Path(getattr(module, "__file__", None) or sys.prefix)
    is_installed = any(
        file.is_relative_to(base) for base in (sys.prefix, sys.base_prefix, str(PACKAGE))
    )
    return file if file.is_absolute() and not is_installed else None


def wrap_function(
    function: Callable[..., Any],
    request: Request,
    /,
    *,
    kind: str = "probability",
    batched: object = False,
    **arguments: Any,
) -> Scorer:
    """Score with function(sentence1, sentence2) or, if it has one argument, function(pairs).

    With `batched`, it gets two lists of sentences. Other options become its keyword arguments.
    It answers with numbers of the given `kind`, booleans, yes-or-no text, or None for no answer.
    """
    if kind not in _RANGES:
        raise unknown("kind of score", kind, _RANGES)
    batched = as_flag(batched, "batched")
    takes_table = _takes_table(function, arguments)

    def predict(pairs: pd.DataFrame) -> Floats:
        texts = pairs["sentence1"].tolist(), pairs["sentence2"].tolist()
        if takes_table:
            answers = function(pairs.drop(columns="label", errors="ignore"), **arguments)
        elif batched:
            answers = function(*texts, **arguments)
        else:
            answers = [function(*pair, **arguments) for pair in zip(*texts, strict=True)]
        return _as_scores(answers, len(pairs), kind)

    named_files = [resolve(text) for text in arguments.values() if _names_file(text)]
    return Scorer(
        predict,
        "similarity" if kind == "similarity" else "probability",
        revision=fingerprint(_source(function), *map(record_input, named_files))[:12],
        settings={key: v if isinstance(v, int | float) else str(v) for key, v in arguments.items()},
    )


def _names_file(value: object) -> bool:
    try:
        path = resolve(value) if isinstance(value, str) else workspace_root()
        return path.exists() and not workspace_root().is_relative_to(path)
    except (OSError, RuntimeError):
        return False


def _source(function: Callable[..., Any]) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        return ""


def _takes_table(function: Callable[..., Any], arguments: dict[str, Any]) -> bool:
    signature = inspect.signature(function)
    for inputs in (["pairs"], ["sentence1", "sentence2"]):
        try:
            signature.bind(*inputs, **arguments)
        except TypeError:
            continue
        if len(inputs) == 2 or not any(
            p.kind is p.VAR_POSITIONAL for p in signature.parameters.values()
        ):
            return len(inputs) == 1
    raise InputError(
        f"A function with the arguments {signature} cannot score pairs with the options "
        f"{list(arguments)}. It must take two sentences, or one table of pairs, and each option."
    )


def _as_scores(answers: Any, expected: int, kind: str) -> Floats:
    answers = answers.tolist() if hasattr(answers, "tolist") else answers
    if not isinstance(answers, list | tuple) or len(answers) != expected:
        got = len(answers) if isinstance(answers, list | tuple) else type(answers).__name__
        raise InputError(f"The function must return {count(expected, 'score')}, but gave {got}.")
    values = np.array([_as_score(answer) for answer in answers], dtype=np.float64)
    low, high = _RANGES[kind]
    # A cosine or a softmax in float32 can pass its bound by a rounding error.
    outside = values[(values < low - 1e-6) | (values > high + 1e-6)]
    if len(outside):
        raise InputError(
            f"The function gave {count(len(outside), 'score')} outside 0..1: {some(outside)}. "
            'Say what they are with options "{kind: logit}" or "{kind: similarity}".'
        )
    return np.asarray(expit(values)) if kind == "logit" else values


def _as_score(answer: Any) -> float:
    if answer is None:
        return np.nan
    if isinstance(answer, str):
        return parse_answer(answer)
    try:
        value = float(answer.item() if hasattr(answer, "item") else answer)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(
            f"The function must give one number a pair, but gave {some([answer])}. If it takes "
            'two lists of sentences, set options to "{batched: true}".'
        ) from None
    if not np.isfinite(value):
        raise InputError(f"The function gave {value}. Return None for a pair that has no answer.")
    return value
