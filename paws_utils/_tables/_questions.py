"""Questions about a file: one error with the problem, the file's columns, and what to paste.

People paste advice without checking it, so it holds only what the headers prove.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from paws_utils._core.errors import InputError
from paws_utils._tables._table import Table

Settings = Mapping[str, Any]
Rewrite = Callable[[Settings], Settings]
# In an answer, the reader's own settings stand under this key until `answers_go_in` names them.
_READER_SETTINGS = ""
_rewrites: ContextVar[tuple[Rewrite, ...]] = ContextVar("rewrites", default=())


@dataclass(frozen=True)
class Blank:
    """A value for the user to fill in. It is printed as `shape`, with `hint` as a comment."""

    hint: str
    shape: str = "..."


def ask_for_columns(
    table: Table, problem: str, roles: Settings, *readings: str, **parameters: Any
) -> InputError:
    """Build the error that asks, all at once, for everything that a table's headers leave open.

    `roles` maps each role to the column that its header proves, or else to a `Blank`. `parameters`
    are other parameters to set, such as the rubric, and may hold blanks too. `readings` come from
    `paste`, and are shown after the lines to fill in.
    """
    answer = _as_parameters(roles, parameters)
    lines = [
        "Fill in the names, and leave out a role that the file lacks:",
        *(f"{name} = {_with_comments(value)}" for name, value in answer.items()),
        'In a study file, write ":" in place of " =".',
    ]
    return question(table, problem, "\n".join(lines), *readings)


def question(table: Table, problem: str, *readings: str) -> InputError:
    """Build the error that states a problem, shows the columns, and offers a few `readings`."""
    paragraphs = [f"{table.source}: {problem}\n{table.overview()}", *readings]
    return InputError("\n\n".join(filter(None, paragraphs)))


def paste(condition: str, settings: Settings | None = None, **parameters: Any) -> str:
    """Word one reading, with the reader's `settings` and any other parameters that choose it."""
    if not settings and not parameters:
        return ""
    answer = _as_parameters(settings or {}, parameters)
    notebook = "\n".join(f"{name} = {_literal(value)}" for name, value in answer.items())
    study = "\n".join(f"{name}: {_literal(value)}" for name, value in answer.items())
    return f"{condition}, paste into a notebook:\n{notebook}\nor a study:\n{study}"


def answers_go_in(parameter: str, current: Settings) -> AbstractContextManager[None]:
    """Have the questions of this block add their settings to a parameter's `current` value."""
    refuse_unfilled(parameter, current)

    def name_the_parameter(answer: Settings) -> Settings:
        others = {name: value for name, value in answer.items() if name != _READER_SETTINGS}
        if _READER_SETTINGS not in answer:
            return others
        return {parameter: {**current, **answer[_READER_SETTINGS]}, **others}

    return rewriting_answers(name_the_parameter)


@contextmanager
def rewriting_answers(rewrite: Rewrite) -> Iterator[None]:
    """Turn the parameters that this block's questions print into those of the caller's notebook."""
    token = _rewrites.set((rewrite, *_rewrites.get()))
    try:
        yield
    finally:
        _rewrites.reset(token)


def refuse_unfilled(parameter: str, value: object) -> None:
    """Refuse a line that was pasted with its `...` left in."""
    if not _has(value, _is_unfilled):
        return
    place = ""
    if isinstance(value, Mapping):
        keys = [repr(key) for key, item in value.items() if _has(item, _is_unfilled)]
        place = f" for {', '.join(keys)}"
    raise InputError(
        f"{parameter} still has ...{place}. Replace each ... with your own value, and put a "
        "column's name in quotation marks. Delete the entries that do not apply to your file."
    )


def _is_unfilled(value: object) -> bool:
    # YAML reads the three dots as text.
    return value is ... or (isinstance(value, str) and value.strip() == "...")


def _has(value: object, is_wanted: Callable[[object], bool]) -> bool:
    """Search a value, and the mappings and lists inside it."""
    if isinstance(value, Mapping):
        return any(_has(item, is_wanted) for item in value.values())
    if isinstance(value, list | tuple):
        return any(_has(item, is_wanted) for item in value)
    return is_wanted(value)


def _as_parameters(settings: Settings, parameters: Settings) -> Settings:
    answer: Settings = {_READER_SETTINGS: settings, **parameters} if settings else parameters
    for rewrite in _rewrites.get():
        answer = rewrite(answer)
    return answer


def _with_comments(value: Any, indent: str = "", comma: str = "") -> str:
    """Write a value with each of its blanks on a line of its own, beside the hint."""
    if isinstance(value, Blank):
        return f"{value.shape}{comma}  # {value.hint}"
    if not _has(value, lambda item: isinstance(item, Blank)):
        return _literal(value) + comma
    inner = indent + "    "
    if isinstance(value, Mapping):
        opening, closing = "{", "}"
        entries = [
            f"{_literal(str(key))}: {_with_comments(item, inner, ',')}"
            for key, item in value.items()
        ]
    else:
        opening, closing = "[", "]"
        entries = [_with_comments(item, inner, ",") for item in value]
    return "\n".join([opening, *(inner + entry for entry in entries), indent + closing + comma])


def _literal(value: Any) -> str:
    """Write a value on one line, so that Python and YAML read it alike."""
    if isinstance(value, Mapping):
        entries = (f"{_literal(str(key))}: {_literal(item)}" for key, item in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str | PurePath | None):
        # papermill overlooks a parameter whose line has a second equals sign.
        return json.dumps(str(value or ""), ensure_ascii=False).replace("=", r"\u003d")
    return repr(value) if isinstance(value, int | float) else "..."
