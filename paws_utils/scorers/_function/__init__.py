"""A user's own function as a scorer."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.checks import Flag, Text, typed
from paws_utils._core.errors import InputError, count, list_some, unknown
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.paths import resolve, workspace_root
from paws_utils._stats import Floats
from paws_utils.scorers._answers import STOP_AFTER, AnswerOptions, Parser, answer_table
from paws_utils.scorers._context import COMMON_OPTIONS, Context
from paws_utils.scorers._function.modules import import_afresh, is_installed, user_modules
from paws_utils.scorers._function.revision import SCALARS, keeping_version, version_of
from paws_utils.scorers._scale import scale_of, to_scores
from paws_utils.scorers._scorer import Scorer


def import_function(path: str, context: Context) -> Scorer:
    """Import module.function, from the workspace root or the environment."""
    module_name, _, function_name = path.rpartition(".")
    if not module_name:
        raise InputError(f"Write python:module.function, not python:{path}.")
    module = import_afresh(module_name)
    functions = {name: value for name, value in vars(module).items() if callable(value)}
    if function_name not in functions:
        raise unknown(f"function in {module_name}", function_name, functions)
    scorer = load_function(functions[function_name], context)
    scorer.model = context.model_name
    if file := getattr(module, "__file__", None):
        record_input(Path(file))
        # What an installed function reads is not followed, so its whole module stands for that.
        if is_installed(vars(module)):
            scorer.revision = fingerprint(scorer.revision, Path(file))[:12]
    return scorer


def load_function(function: Callable[..., Any], context: Context) -> Scorer:
    """Score with function(sentence1, sentence2) or, if it takes one argument, function(pairs).

    With the option `batched`, it gets two lists of sentences. It answers with numbers of the option
    `kind`, booleans, free text, or None for no answer. Other options become its keyword arguments,
    as does the run's `seed` if it takes one.
    """
    arguments = {key: value for key, value in context.options.items() if key not in COMMON_OPTIONS}
    kind = typed(arguments.pop("kind", None), Text, "kind")
    batched = typed(arguments.pop("batched", None) or False, Flag, "batched")
    scale = scale_of(kind)
    settings = {name: _setting_text(value) for name, value in arguments.items()}
    files = [record_input(file) for file in _named_files(arguments)]
    parameters = inspect.signature(function).parameters
    if "seed" in parameters and "seed" not in getattr(function, "keywords", ()):
        arguments.setdefault("seed", context.seed)
    parser = _take_parser(arguments, parameters)
    takes_table = _takes_table(function, arguments)

    def call(pairs: pd.DataFrame) -> Any:
        if takes_table:
            return function(pairs.drop(columns="label", errors="ignore"), **arguments)
        sides = pairs["sentence1"].tolist(), pairs["sentence2"].tolist()
        if batched:
            return function(*sides, **arguments)
        return [function(*pair, **arguments) for pair in zip(*sides, strict=True)]

    def score(pairs: pd.DataFrame) -> pd.DataFrame:
        # Reading all that the function holds would take too long for a loop over single pairs.
        with keeping_version(function) if len(pairs) > 1 else nullcontext():
            answers = _as_list(call(pairs), len(pairs))
        # By now it has imported all that it needs. A study runs again when any of that changes.
        for file in user_modules(getattr(function, "__module__", None) or "").values():
            record_input(file)
        texts = [answer if isinstance(answer, str) else None for answer in answers]
        return answer_table(texts, to_scores(_as_numbers(answers, parser), kind))

    return Scorer(
        score,
        "similarity" if kind == "similarity" else "probability",
        model=f"function {getattr(function, '__name__', type(function).__name__)}",
        revision=fingerprint(version_of(function), *files)[:12],
        settings=settings,
        description="Gets each score from a Python function that was supplied for this run.",
        scale=scale,
    )


def _setting_text(option: Any) -> int | float | str:
    """Write an option for a run's record: as it was given, or as its name and version."""
    if isinstance(option, int | float):
        return option
    if _prints_alike(option):
        return str(option)
    return f"{getattr(option, '__name__', type(option).__name__)}@{version_of(option)[:8]}"


def _prints_alike(value: Any) -> bool:
    """Say whether a value is printed in full, and the same in every process."""
    if isinstance(value, dict | list | tuple):
        return all(map(_prints_alike, value.items() if isinstance(value, dict) else value))
    return isinstance(value, SCALARS)


def _named_files(option: Any) -> Iterator[Path]:
    """Yield the files and folders that an option names, in lists and mappings too."""
    if isinstance(option, Mapping | list | tuple):
        for item in option.values() if isinstance(option, Mapping) else option:
            yield from _named_files(item)
    elif isinstance(option, str | Path):
        with suppress(OSError, RuntimeError):
            if (path := resolve(option)).exists() and not workspace_root().is_relative_to(path):
                yield path


def _take_parser(arguments: dict[str, Any], parameters: Mapping[str, inspect.Parameter]) -> Parser:
    """Take `pattern` and `words` out of the arguments, unless the function accepts them."""
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return AnswerOptions().parser()
    for_parser = (arguments.keys() & {"pattern", "words"}) - parameters.keys()
    return AnswerOptions(**{name: arguments.pop(name) for name in for_parser}).parser()


def _takes_table(function: Callable[..., Any], arguments: dict[str, Any]) -> bool:
    signature = inspect.signature(function)

    def accepts(*inputs: str) -> bool:
        try:
            signature.bind(*inputs, **arguments)
        except TypeError:
            return False
        return True

    kinds = [parameter.kind for parameter in signature.parameters.values()]
    if accepts("pairs") and inspect.Parameter.VAR_POSITIONAL not in kinds:
        return True
    if accepts("sentence1", "sentence2"):
        return False
    raise InputError(
        f"A function with the arguments {signature} cannot score pairs with the options "
        f"{list(arguments)}. It must take two sentences, or one table of pairs, and each option."
    )


def _as_list(answers: Any, length: int) -> list[Any]:
    answers = answers.tolist() if hasattr(answers, "tolist") else answers
    if isinstance(answers, list | tuple) and len(answers) == length:
        return list(answers)
    returned = len(answers) if isinstance(answers, list | tuple) else type(answers).__name__
    raise InputError(f"The function must return {count(length, 'score')}, but gave {returned}.")


def _as_numbers(answers: list[Any], parser: Parser) -> Floats:
    numbers = np.array([_as_number(answer, parser) for answer in answers], dtype=np.float64)
    texts = [answer for answer in answers if isinstance(answer, str)]
    if len(texts) >= STOP_AFTER and np.isnan(numbers).all():
        raise InputError(
            f"None of the function's answers has a verdict: {list_some(dict.fromkeys(texts), 3)}. "
            "Return numbers as numbers, or set the option words or pattern to read the text."
        )
    return numbers


def _as_number(answer: Any, parser: Parser) -> float:
    if answer is None:
        return np.nan
    if isinstance(answer, str):
        return parser.read(answer)
    try:
        number = float(answer.item() if hasattr(answer, "item") else answer)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(
            f"The function must give one number a pair, but gave {list_some([answer])}. If it "
            'takes two lists of sentences, set options to "{batched: true}".'
        ) from None
    if not np.isfinite(number):
        raise InputError(f"The function gave {number}. Return None for a pair that has no answer.")
    return number
