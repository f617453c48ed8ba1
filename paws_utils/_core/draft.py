"""A run's results before they are saved, with the cell that gave each.

People run cells again and out of order. When a cell gives other results than it did before, what
the cells below it gave is stale until they have run again too.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paws_utils._core.fingerprint import STUDY_INPUTS, Inputs
from paws_utils._core.folder import FIGURES


@dataclass
class _Cell:
    """What one cell gave when it last ran."""

    names: set[str] = field(default_factory=set)
    headline: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    changed: bool = False


class Draft:
    """The files, headline and warnings of a run. Outside a notebook, it is all one cell."""

    def __init__(self) -> None:
        self.title = ""
        self.files: dict[str, bytes] = {}
        # What writes each subfolder, such as a model, which is too large to hold as bytes.
        self.writers: dict[str, Callable[[Path], object]] = {}
        self.stale: set[str] = set()
        self.inputs = STUDY_INPUTS or Inputs()
        self.running = _Cell()
        # In the order in which they first ran, which is the notebook's.
        self._cells: dict[str, _Cell] = {}

    @property
    def cells(self) -> list[_Cell]:
        """Every cell so far, and last the one that is running."""
        return [*self._cells.values(), self.running]

    def add(self, name: str, content: bytes) -> None:
        """Take a file from the running cell. Restyling a figure changes no result."""
        if self.files.get(name, content) != content and not name.endswith(FIGURES):
            self.running.changed = True
        self.files[name] = content
        self.running.names.add(name)
        self.stale.discard(name)

    def end_cell(self, identity: str, succeeded: bool) -> bool:
        """Let what a cell has just given take the place of what it gave before.

        Return whether that changes the run, as against adding to it.
        """
        now, self.running = self.running, _Cell()
        before = self._cells.setdefault(identity, now)
        self._cells[identity] = now
        if not succeeded:
            now.names |= before.names
            self.stale |= now.names
        for name in before.names - now.names:
            self.files.pop(name, None)
        if changed := before is not now and (now.changed or before.names != now.names):
            below = list(self._cells.values())[list(self._cells).index(identity) + 1 :]
            self.stale.update(name for cell in below for name in cell.names - now.names)
        self.stale &= self.files.keys()
        return changed or bool(self.stale)
