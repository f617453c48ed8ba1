"""Where two readings of a file fit: one error, with what was found and a line to paste for each."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from paws_utils._core.errors import InputError, list_some

if TYPE_CHECKING:
    from paws_utils._tables._columns import Table

Settings = Mapping[str, Any]
Rewrite = Callable[[Settings], Settings]
_SHOWN_COLUMNS = 20
_rewrites: ContextVar[tuple[Rewrite, ...]] = ContextVar("rewrites", default=())


@contextmanager
def rewriting_answers(rewrite: Rewrite) -> Iterator[None]:
    """Turn the parameters that `paste` prints in this block into those of the caller's notebook."""
    token = _rewrites.set((rewrite, *_rewrites.get()))
    try:
        yield
    finally:
        _rewrites.reset(token)


def answers_go_in(parameter: str, given: Settings) -> AbstractContextManager[None]:
    """Have `paste` add its settings to what the user has `given` in a parameter."""
    return rewriting_answers(
        lambda answer: {k or parameter: v if k else {**given, **v} for k, v in answer.items()}
    )


def paste(condition: str, settings: Settings | None = None, **parameters: Any) -> str:
    """Word one reading, with the reader's `settings` and any other parameters that choose it."""
    if not (answer := parameters | ({"": settings} if settings else {})):
        return ""
    for rewrite in _rewrites.get():
        answer = dict(rewrite(answer))
    notebook, study = (
        "\n".join(name + sign + _literal(value) for name, value in answer.items())
        for sign in (" = ", ": ")
    )
    return f"{condition}, paste into a notebook:\n{notebook}\nor a study:\n{study}"


def _literal(value: Any) -> str:
    """Write a value so that Python and YAML read it alike."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(str(k))}: {_literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str | PurePath | None):
        # papermill overlooks a parameter whose line has a second equals sign.
        return json.dumps(str(value or ""), ensure_ascii=False).replace("=", r"\u003d")
    return repr(value) if isinstance(value, int | float) else "..."


def question(table: "Table", doubt: str, *readings: str) -> InputError:
    """Build the error that states a doubt, shows the table's columns, and offers the `readings`."""
    lines = [f"{table.source}: {doubt}", "", "Its columns:"]
    for key, column in list(table.columns.items())[:_SHOWN_COLUMNS]:
        cells = filter(None, table.frame[key].head(100).unique()[:3])
        lines.append(f"  {column.label}: {list_some(repr(text[:40]) for text in cells)}")
    if (more := len(table.columns) - _SHOWN_COLUMNS) > 0:
        lines.append(f"  and {more:,} more")
    return InputError("\n\n".join(filter(None, ["\n".join(lines), *readings])))
