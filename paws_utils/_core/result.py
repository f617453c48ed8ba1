"""A notebook's parameters, and the result that its cells build under one set of their values."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from paws_utils._core.checks import Flag, Names, Number, Options, Text, Values, Whole, typed
from paws_utils._core.errors import InputError, list_some
from paws_utils._core.folder import DO_NOT_SHARE
from paws_utils._core.paths import shown_path, without_folders

_TYPES: dict[Any, Any] = {
    bool: Flag,
    int: Whole,
    float: Number,
    str: Text,
    dict: Options,
    list: Values,
    list[str]: Names,
    int | None: Whole | None,
    float | None: Number | None,
}
# A longer list is data, such as a score for each pair, and would bury the rest of the record.
_LONGEST_LIST = 100


def variables() -> dict[str, Any]:
    """Return the notebook's variables, or the script's."""
    return vars(sys.modules["__main__"])


class Parameters:
    """A notebook's parameters, as `p.NAME`. `**p` passes them all to a function.

    Each is read from the variable of its name when it is used, so it is never out of date.

    Args:
        names: The parameters to take as they are, with spaces between them.
        types: The parameters to convert, each with its type: bool, int, float, str, dict, list,
            list[str], `int | None` or `float | None`. papermill passes `-p flag false` as text,
            which `flag=bool` turns into False.

    Example:
        model, limit = "bow", "200"
        p = Parameters("model", limit=int)
        paws.evaluate(dataset="sample", **p)
    """

    def __init__(self, names: str = "", /, **types: object) -> None:
        self._types = dict.fromkeys(names.split()) | types
        self.only(" ".join(self._types))  # so that a wrong value stops the run before any work

    def keys(self) -> list[str]:
        """List the parameters' names."""
        return list(self._types)

    def only(self, names: str) -> dict[str, Any]:
        """Return some of the values, as in `load_pairs(**p.only("dataset split"))`."""
        return {name: self[name] for name in names.split()}

    def given(self, name: str) -> bool:
        """Tell whether a parameter is not empty. Unlike `if p.NAME`, this works for a table."""
        return bool(typed(self[name], Values, name))

    def __getitem__(self, name: str) -> Any:
        kind, value = self._types[name], variables()[name]
        return typed(value, _TYPES[kind], name) if kind else value

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_types", ()):
            raise AttributeError(f"{name} is not among the names that Parameters was given.")
        return self[name]


class Snapshot:
    """The values that some variables have at one moment."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        # While an object is held here, no other object can get its id.
        self._values = {name: variables().get(name) for name in names}
        self._identities = {name: _identity(value) for name, value in self._values.items()}
        self.for_record = {name: _for_record(value) for name, value in self._values.items()}

    def changed(self) -> set[str]:
        """Name the variables that have other values now."""
        now = {name: _identity(variables().get(name)) for name in self._values}
        return {name for name in now if now[name] != self._identities[name]}


def _identity(value: object) -> str:
    """Identify a value within this process. A table or a model is known by which object it is."""

    def identify(item: object) -> object:
        return str(item) if isinstance(item, Path | np.generic | range) else id(item)

    return json.dumps(value, default=identify, skipkeys=True)


def _for_record(value: object) -> Any:
    """Give a value as run.json holds it: the same in every process, and with no absolute path."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | PurePath):
        return _without_absolute_path(str(value))
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Mapping):
        return {without_folders(str(key)): _for_record(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range) and len(value) <= _LONGEST_LIST:
        return [_for_record(item) for item in value]
    return f"<{type(value).__name__} {getattr(value, '__name__', '')}".strip() + ">"


def _without_absolute_path(text: str) -> str:
    kind = re.match(r"(\w\w+:(?!//))?", text)  # as in file:PATH, but not in an address
    start = kind.end() if kind else 0
    if Path(text[start:]).is_absolute() and "\n" not in text:
        return text[:start] + shown_path(text[start:])
    return without_folders(text)


@dataclass
class Result:
    """What a notebook has read, shown and warned about since it gave its report a title."""

    title: str = ""
    parameters: Snapshot = field(default_factory=Snapshot)
    inputs: dict[Path, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    # The latest content under each name, in the order of the cells. None is a table with no rows.
    files: dict[str, bytes | None] = field(default_factory=dict)
    # The files that were added after the first save, as by a cell below the last.
    additions: set[str] = field(default_factory=set)
    # What writes each subfolder, such as a model, which is too large to hold as bytes.
    writers: dict[str, Callable[[Path], object]] = field(default_factory=dict)
    # The files that people edit, as they were when the run took in their changes.
    merged: dict[str, bytes | None] = field(default_factory=dict)
    saved_in: Path | None = None
    # The files whose cells have not run since a cell above them gave other results.
    stale: set[str] = field(default_factory=set)
    # The first cell to add each file, by JupyterLab's id, and the files of the cell now running.
    _cells: dict[str, str] = field(default_factory=dict)
    _just_added: set[str] = field(default_factory=set)
    # The parameters that had other values in a cell that went on with this result.
    _mixed: set[str] = field(default_factory=set)

    @property
    def views(self) -> set[str]:
        """Name the files that can change without making another result."""
        return self.additions | {name for name in self.files if name.endswith((".png", ".pdf"))}

    def add(self, name: str, content: bytes | None) -> None:
        """Add a file, or renew it. If a saved result has changed, the files after it are stale."""
        if self.saved_in and name not in self.files:
            self.additions.add(name)
        elif self.saved_in and name not in self.views and content != self.files[name]:
            names = list(self.files)
            self.stale.update(names[names.index(name) :])
        self.files[name] = content
        self.stale.discard(name)
        self._just_added.add(name)

    def end_cell(self, cell_id: str | None) -> list[str]:
        """Name the files that a cell added when it ran before, and has not added this time."""
        added, self._just_added = self._just_added, set()
        if not cell_id:
            return []
        earlier = [name for name, cell in self._cells.items() if cell == cell_id]
        # The terms of restricted text may be another cell's too.
        self._cells = dict.fromkeys(added - self.additions - {DO_NOT_SHARE}, cell_id) | self._cells
        return [name for name in earlier if name not in added and self.files[name] is not None]

    def changed_parameters(self) -> list[str]:
        """Name the parameters that have other values than those that made this result."""
        return sorted(self._mixed | self.parameters.changed())

    def check_parameters(self, *, is_computing: bool = False) -> None:
        """Refuse to go on under other parameters.

        What a cell computes under them may reach later cells, so putting them back is not enough.
        """
        changed = self.changed_parameters()
        if is_computing:
            self._mixed.update(changed)
        if changed:
            raise InputError(
                f"Nothing was saved: {list_some(changed)} changed after “{self.title}” was "
                "computed. Choose Run > Run All Cells, and fix any cell that fails. If a cell of "
                "your own uses such a name for something else, rename that variable."
            )
