"""A user's own function as a scorer."""

import importlib
import inspect
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, list_some, unknown
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.paths import PACKAGE, resolve, workspace_root
from paws_utils._stats import Floats
from paws_utils.scorers._answers import AnswerOptions, Parser, answer_table
from paws_utils.scorers._judge import STOP_AFTER
from paws_utils.scorers._scale import Scale
from paws_utils.scorers._scorer import FromAnswers, Request, Scorer, scaled

# A file that has changed since may be newer than the module that Python keeps for it.
_STARTED = time.time()
_LIBRARIES = ("site-packages", "dist-packages", Path(os.__file__).parent, PACKAGE)
_INSTALLED = re.compile("|".join(re.escape(f"{folder}{os.sep}") for folder in _LIBRARIES))


def build_python(
    request: Request, /, *, kind: str = "probability", batched: bool = False, **arguments: Any
) -> Scorer:
    """Import module.function, from the workspace root or the environment, and wrap it."""
    module_name, _, function_name = request.argument.rpartition(".")
    if not module_name:
        raise InputError(f"Write python:module.function, not python:{request.argument}.")
    if str(workspace_root()) not in sys.path:
        sys.path.insert(0, str(workspace_root()))
    try:
        module = _import_afresh(module_name)
    except ModuleNotFoundError as error:
        raise InputError(
            f"Cannot import {module_name}: there is no module {error.name}. Put its .py file in "
            "the workspace root, or install it in this environment."
        ) from error
    functions = {name: item for name, item in vars(module).items() if callable(item)}
    if function_name not in functions:
        raise unknown(f"function in {module_name}", function_name, functions)
    request = replace(request, loaded=functions[function_name])
    scorer = build_function(request, kind=kind, batched=batched, **arguments)
    if file := getattr(module, "__file__", None):
        scorer.revision = fingerprint(scorer.revision, record_input(Path(file)))[:12]
    return replace(scorer, model="")


def _import_afresh(name: str) -> Any:
    """Import a module as its files are now. In JupyterLab they may have been edited since."""
    importlib.invalidate_caches()
    modules = _own_modules(name)
    if any(max(file.stat().st_mtime, file.stat().st_ctime) > _STARTED for file in modules.values()):
        packages = {own.partition(".")[0] for own in modules}
        for own in [own for own in sys.modules if own.partition(".")[0] in packages]:
            del sys.modules[own]
        for file in modules.values():
            # Python trusts its compiled copy where the file has the same size and second.
            with suppress(OSError):
                Path(cache_from_source(str(file))).unlink()
    elif name in modules:  # It may read a file of weights as it loads.
        return importlib.reload(sys.modules[name])
    return importlib.import_module(name)


def _own_modules(beside: str) -> dict[str, Path]:
    """List the loaded modules in the workspace or beside a module, less the installed ones."""
    files = {name: str(getattr(each, "__file__", "")) for name, each in list(sys.modules.items())}
    roots = [workspace_root()]
    if os.sep in (file := files.get(beside, "")):
        roots.append(Path(file).parents[beside.count(".") + file.endswith("__init__.py")])
    inside = tuple(f"{root}{os.sep}" for root in roots)
    return {
        name: Path(file)
        for name, file in files.items()
        if file.startswith(inside) and not _INSTALLED.search(file)
        if name != "__main__" and Path(file).is_file()
    }


def build_function(
    request: Request, /, *, kind: str = "probability", batched: bool = False, **arguments: Any
) -> Scorer:
    """Score with function(sentence1, sentence2) or, if it has one argument, function(pairs).

    With `batched`, it gets two lists of sentences. Other options become its keyword arguments,
    as does the run's `seed` if it takes one. It answers with numbers of the given `kind`,
    booleans, free text, or None for no answer. The options `pattern` and `words` are for reading
    that text, unless the function takes them.
    """
    function = request.loaded
    scaled(np.empty(0), kind)  # A misspelt kind should not wait for the scores.
    settings = {key: v if isinstance(v, int | float) else str(v) for key, v in arguments.items()}
    revision = fingerprint(_source(function), *map(record_input, _named_files(arguments)))[:12]
    own = inspect.signature(function).parameters
    if "seed" in own.keys() - getattr(function, "keywords", ()):
        arguments.setdefault("seed", request.seed)
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in own.values())
    unwanted = () if takes_any else (arguments.keys() & {"pattern", "words"}) - own.keys()
    parser = AnswerOptions(**{name: arguments.pop(name) for name in unwanted}).parser()
    takes_table = _takes_table(function, arguments)

    def ask(pairs: pd.DataFrame) -> tuple[Floats, pd.DataFrame]:
        texts = pairs["sentence1"].tolist(), pairs["sentence2"].tolist()
        if takes_table:
            answers = function(pairs.drop(columns="label", errors="ignore"), **arguments)
        elif batched:
            answers = function(*texts, **arguments)
        else:
            answers = [function(*pair, **arguments) for pair in zip(*texts, strict=True)]
        # By now it has imported all that it needs, and a study runs again when any of that changes.
        for file in _own_modules(getattr(function, "__module__", None) or "").values():
            record_input(file)
        answers = answers.tolist() if hasattr(answers, "tolist") else answers
        scores = scaled(_as_scores(answers, len(pairs), parser), kind)
        texts_given = [answer if isinstance(answer, str) else None for answer in answers]
        return scores, answer_table(texts_given, scores)

    return Scorer(
        FromAnswers(ask),
        "similarity" if kind == "similarity" else "probability",
        model=f"function {getattr(function, '__name__', type(function).__name__)}",
        revision=revision,
        settings=settings,
        scale=Scale(logit=kind == "logit"),
        description="Gets each score from a Python function that was supplied for this run.",
    )


def _named_files(option: Any) -> Iterator[Path]:
    """Yield the files and folders that an option names, in lists and mappings too."""
    if isinstance(option, Mapping | list | tuple):
        for item in option.values() if isinstance(option, Mapping) else option:
            yield from _named_files(item)
    elif isinstance(option, str | Path):
        with suppress(OSError, RuntimeError):
            if (path := resolve(option)).exists() and not workspace_root().is_relative_to(path):
                yield path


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


def _as_scores(answers: Any, expected: int, parser: Parser) -> Floats:
    if not isinstance(answers, list | tuple) or len(answers) != expected:
        got = len(answers) if isinstance(answers, list | tuple) else type(answers).__name__
        raise InputError(f"The function must return {count(expected, 'score')}, but gave {got}.")
    values = np.array([_as_score(answer, parser) for answer in answers], dtype=np.float64)
    texts = [answer for answer in answers if isinstance(answer, str)]
    if len(texts) >= STOP_AFTER and np.isnan(values).all():
        raise InputError(
            f"None of the function's answers has a verdict: {list_some(dict.fromkeys(texts), 3)}. "
            "Return numbers as numbers, or set the option words or pattern to read the text."
        )
    return values


def _as_score(answer: Any, parser: Parser) -> float:
    if answer is None:
        return np.nan
    if isinstance(answer, str):
        return parser.read(answer)
    try:
        value = float(answer.item() if hasattr(answer, "item") else answer)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(
            f"The function must give one number a pair, but gave {list_some([answer])}. If it takes "
            'two lists of sentences, set options to "{batched: true}".'
        ) from None
    if not np.isfinite(value):
        raise InputError(f"The function gave {value}. Return None for a pair that has no answer.")
    return value
