"""The one way to carry notes and warnings, from where they arise to the result that reports them.

A note says what was done, and a warning what may make a figure wrong. Any code calls `note` or
`warn`. A public function gathers them with `remarks`, and puts them in the object that it returns.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Remarks:
    """The notes and warnings of a `remarks` block, in order and each once."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def pass_on(self, prefix: str = "") -> None:
        """Hand all notes and warnings to the enclosing block, each with `prefix` in front."""
        note(*(prefix + text for text in self.notes))
        warn(*(prefix + text for text in self.warnings))


_listener: ContextVar[Remarks | None] = ContextVar("remarks", default=None)


@contextmanager
def remarks() -> Iterator[Remarks]:
    """Gather the notes and warnings of a block. Those of an inner block stay there."""
    token = _listener.set(gathered := Remarks())
    try:
        yield gathered
    finally:
        _listener.reset(token)


def note(*sentences: str) -> None:
    """Say what was done. An empty sentence is ignored."""
    if gathered := _listener.get():
        gathered.notes[:] = filter(None, dict.fromkeys([*gathered.notes, *sentences]))


def warn(*sentences: str) -> None:
    """Say what may make a figure wrong. Outside any `remarks` block, it is a Python warning."""
    if gathered := _listener.get():
        gathered.warnings[:] = filter(None, dict.fromkeys([*gathered.warnings, *sentences]))
    else:
        for sentence in filter(None, sentences):
            warnings.warn(sentence, stacklevel=2)
