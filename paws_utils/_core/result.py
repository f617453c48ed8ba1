"""One result of a notebook: the parameters that made it, and what its report holds."""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from paws_utils._core.checks import Flag, Names, Number, Options, Text, Values, Whole, typed
from paws_utils._core.errors import list_some
from paws_utils._core.fingerprint import fingerprint


def variables() -> dict[str, Any]:
    """Return the notebook's variables, or the script's."""
    return vars(sys.modules["__main__"])


_TYPES: dict[Any, Any] = {bool: Flag, int: Whole, float: Number, str: Text, dict: Options}
_TYPES |= {list: Values, list[str]: Names, int | None: Whole | None, float | None: Number | None}


class Parameters:
    """The notebook's parameters, as `p.NAME`. `**p` passes them all to a function.

    Those in `names` are taken as they are, and the others as their type: bool, int, float, str,
    dict, list, list[str], or a number `| None` where it may be empty. So `-p flag false` is False.
    Each is read from its variable when it is used, and so is never out of date.
    """

    def __init__(self, names: str = "", /, **types: object) -> None:
        self._types = dict.fromkeys(names.split()) | types
        self.only(" ".join(self._types))  # so that a slip stops the run before any work is done

    def keys(self) -> list[str]:
        """List the names."""
        return list(self._types)

    def only(self, names: str) -> dict[str, Any]:
        """Return the values of some, as in `load_pairs(**p.only("dataset split"))`."""
        return {name: self[name] for name in names.split()}

    def given(self, name: str) -> bool:
        """Tell whether a parameter is set. `if` cannot ask that of a table."""
        return bool(typed(self[name], Values, name))

    def __getitem__(self, name: str) -> Any:
        kind, value = self._types[name], variables()[name]
        return typed(value, _TYPES[kind], name) if kind else value

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_types", ()):
            raise AttributeError(f"{name} is not among the names that Parameters was given.")
        return self[name]


def _digest(value: object) -> str:
    """Identify a parameter's value. A table or a model is known by which object it is."""

    def other(item: object) -> object:
        return str(item) if isinstance(item, Path | np.generic | range) else id(item)

    return fingerprint(json.dumps(value, default=other, skipkeys=True))[:8]


class Result:
    """The latest file under each name, where None stands for a table with no rows."""

    def __init__(self) -> None:
        self.begin("", [])
        self.inputs: dict[Path, str] = {}
        self.files: dict[str, bytes | None] = {}
        # The files whose content tells this run from another. Tables and figures only show it.
        self.data: set[str] = set()
        # What writes each subfolder, such as a model, which is too large to hold as bytes.
        self.writers: dict[str, Callable[[Path], object]] = {}
        # The files that people edit, as they were when the run took in their changes.
        self.merged: dict[str, bytes | None] = {}
        self.warnings: list[str] = []
        self.saved_in: Path | None = None
        # The parameters that had other values in a cell that went on with this result.
        self.mixed: set[str] = set()
        self._outdated: set[str] = set()

    def begin(self, title: str, parameters: Iterable[str]) -> None:
        """Take a name, and the values that the parameters have now."""
        self.title = title
        self._values = {name: variables().get(name) for name in parameters}  # keeps their ids
        self.parameters = {name: _digest(value) for name, value in self._values.items()}

    def differing(self) -> set[str]:
        """Name the parameters that have other values now."""
        return {n for n, then in self.parameters.items() if _digest(variables().get(n)) != then}

    def add(self, name: str, content: bytes | None) -> None:
        """Take a file. Other data, as from an edited method, outdates the files after it."""
        if self.parameters and name in self.data and self.files.get(name, content) != content:
            names = list(self.files)
            self._outdated.update(names[names.index(name) :])
        self.files[name] = content
        self._outdated.discard(name)

    def refusal(self, derived: Iterable[str] = ()) -> str:
        """Say why this cannot be saved now, if it cannot."""
        if changed := sorted(self.mixed | self.differing()):
            cause = (
                f"{list_some(changed)} changed since the cell that gave “{self.title}” last succeeded. "
                "If a cell of your own sets a variable of that name, give it another"
            )
        elif missing := [name for name in derived if name not in variables()]:
            cause = f"the cell that sets `{missing[0]}` failed or was skipped"
        elif self._outdated:
            cause = f"{list_some(sorted(self._outdated))} came before a change in a cell above"
        else:
            return ""
        return f"Nothing was saved: {cause}. Choose Run All Cells."
