"""A run's results before they are saved, with the cell that gave each.

People run cells again and out of order. When a cell gives other results than it did before, what
the cells below it gave is stale until they have run again too.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from paws_utils._core.fingerprint import STUDY_INPUTS, Inputs
from paws_utils._core.folder import FIGURES


@dataclass
class _Cell:
    """What one cell gave when it last ran."""

    names: set[str] = field(default_factory=set)
    headline: list[dict[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    changed: bool = False
    titled: bool = False
    # It was added once the run had been saved, so it may lie below the cell that saves.
    late: bool = False


class Draft:
    """The files, headline and warnings of a run. Outside a notebook, it is all one cell."""

    def __init__(self) -> None:
        self.title = ""
        self.files: dict[str, bytes] = {}
        # What writes each subfolder, such as a model, which is too large to hold as bytes.
        self.writers: dict[str, Callable[[Path], object]] = {}
        # The files that people edit, as they were when the run took in their changes.
        self.merged: dict[str, bytes | None] = {}
        self.stale: set[str] = set()
        self.inputs = STUDY_INPUTS or Inputs()
        self.running = _Cell()
        # In the order in which they first ran, which is the notebook's.
        self._cells: dict[str, _Cell] = {}
        self._saved: dict[str, bytes] | None = None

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
        now.late = self._saved is not None if before is now else before.late
        if not succeeded:
            now.names |= before.names
            self.stale |= now.names
        for name in before.names - now.names:
            self.files.pop(name, None)
        changed = before is not now and (now.changed or before.names != now.names)
        if changed or now.titled:
            # A copy of the cell that loads the data counts as that cell, wherever it lies.
            cells = list(self._cells.values())
            first = next(i for i, c in enumerate(cells) if c is now or (c.titled and now.titled))
            self.stale.update(name for cell in cells[first:] for name in cell.names - now.names)
        self.stale &= self.files.keys()
        return bool(self.stale) or now.titled or (changed and not now.late)

    def settle(self) -> None:
        """Let no late cell hold up a save. Its files stay if the run is the same, and else go."""
        if any(cell.names & self.stale for cell in self.cells if not cell.late):
            return
        if self._results() != self._saved:
            self._cells = {key: c for key, c in self._cells.items() if not c.names & self.stale}
            self.files = {n: content for n, content in self.files.items() if n not in self.stale}
        self.stale.clear()

    def mark_saved(self) -> None:
        """Remember the results as they are on disk."""
        self._saved = self._results()

    def _results(self) -> dict[str, bytes]:
        return {name: content for name, content in self.files.items() if not name.endswith(FIGURES)}
