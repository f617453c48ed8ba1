"""A table of text, and the ways in which a user or a message names its columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._tables._cells import name_key
from paws_utils._tables._json import leaves
from paws_utils._tables._sheet import row_list

_SHOWN_COLUMNS = 40
_SAMPLED_ROWS = 100


@dataclass(frozen=True)
class Column:
    """A column's place in the file, from 0, its header, and the header above where there are two.

    A field inside a column of JSON has no place.
    """

    place: int | None
    name: str
    above: str = ""

    @property
    def letter(self) -> str:
        """Name the column as a spreadsheet does."""
        letters, number = "", 0 if self.place is None else self.place + 1
        while number:
            number, last = divmod(number - 1, 26)
            letters = chr(ord("A") + last) + letters
        return letters

    @property
    def label(self) -> str:
        """Name the column in a message, as in "C (R1 meaning)"."""
        header = f"{self.above} {self.name}".strip()
        return f"{self.letter} ({header})" if header and self.letter else header or self.letter


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of text. The index of `frame` is each row's number in the file.

    `headers` tells of each column of `frame`. `row_names` holds an unnamed first column of distinct
    whole numbers, as pandas and R write, which is then not in `frame`.
    """

    frame: pd.DataFrame = field(repr=False)
    source: str
    headers: Mapping[str, Column] = field(default_factory=dict, repr=False)
    sheet: str = ""
    unit: str = "row"
    has_header: bool = True
    row_names: "pd.Series[str] | None" = field(default=None, repr=False)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """Each column of `frame`, by its name there."""
        return {key: self.headers.get(key, Column(None, key)) for key in self.frame.columns}

    def find(self, reference: object) -> list[str]:
        """Find what a user means by a header, a dotted path, a number from 1, or a letter."""
        text = str(reference).strip().removeprefix(f"{self.sheet}." if self.sheet else "")
        key = name_key(text)
        position = "" if "*" in text else key.removeprefix("column")
        readings: list[Callable[[str, Column], bool]] = [
            lambda own, c: text in (own, c.name),
            lambda _, c: (
                key in map(name_key, (c.name, c.above + c.name, c.name + c.above, c.label))
            ),
            lambda _, c: c.place is not None and position in (f"{c.place + 1}", c.letter.lower()),
        ]
        found = ([own for own, c in self.columns.items() if fits(own, c)] for fits in readings)
        return next(filter(None, found), []) if key or text in self.columns else []

    def column(self, reference: object) -> str:
        """Find the one column that a user named."""
        if not (found := self.find(reference)):
            raise unknown(f"column of {self.source}", reference, self.names(self.columns))
        if len(found) > 1:
            raise InputError(
                f"{self.source}: {reference!r} could mean {list_some(self.names(found))}. Use one "
                f"of these names instead.\n{self.overview()}"
            )
        return found[0]

    def names(self, keys: Iterable[str]) -> list[str]:
        """Name columns as a user would: by the header, or by the letter if another has it too."""
        uses = Counter(column.name for column in self.columns.values())
        columns = (self.columns[key] for key in keys)
        return [c.name if c.name and uses[c.name] == 1 else f"column {c.letter}" for c in columns]

    def opened(self, paths: Iterable[object]) -> "Table":
        """Add the fields of each column of JSON that one of these dotted paths leads into."""
        starts = [str(path).removeprefix(f"{self.sheet}.") for path in paths]
        fields = [
            leaves(self.frame[key], column.name, self.source)
            for key, column in self.columns.items()
            if any(path.startswith((f"{column.name}.", f"{column.name}[")) for path in starts)
        ]
        new = [part.drop(columns=self.frame.columns, errors="ignore") for part in fields]
        return replace(self, frame=pd.concat([self.frame, *new], axis=1)) if new else self

    def cells(self, key: str) -> "pd.Series[str]":
        """Return a column of values. One of JSON with one field, as in [{"rating": 4}], is that."""
        cells = self.frame[key]
        if cells.iloc[0][:1] not in "[{":
            return cells
        fields = leaves(cells, key, self.source)
        return fields.iloc[:, 0] if fields.shape[1] == 1 else cells

    def labels(self, keys: Iterable[str]) -> list[str]:
        """Name columns for a message, as "B (label)"."""
        return [self.columns[key].label for key in keys]

    def rows(self, numbers: Iterable[object], limit: int = 5) -> str:
        """Name rows for a message, as "lines 3, 8"."""
        return row_list(self.unit, numbers, limit)

    def examples(self, cells: "pd.Series[str]") -> str:
        """Show some cells for a message, as "'x' (line 3), 'y' (line 8)"."""
        shown = [f"{text[:40]!r} ({self.unit} {row})" for row, text in cells.head(5).items()]
        return list_some(shown + [""] * (len(cells) - len(shown)))

    def overview(self) -> str:
        """List the columns, and the paths into those that hold JSON, each with a few values."""
        keys = list(self.columns)[:_SHOWN_COLUMNS]
        samples: dict[str, list[str]] = {}
        for key, name in zip(keys, self.names(keys), strict=True):
            cells = self.frame[key].head(_SAMPLED_ROWS)
            fields = leaves(cells, name, self.source)
            if fields.empty:
                samples[name] = cells.tolist()
            for path, pattern in _path_patterns(fields.columns).items():
                samples.setdefault(pattern, []).extend(fields[path])
        names = list(samples)[:_SHOWN_COLUMNS]
        width = min(max(map(len, names)), 40)
        lines = [f"  {name:{width}}  {_some_values(samples[name])}" for name in names]
        if more := len(self.columns) - len(keys) + len(samples) - len(names):
            lines.append(f"  and {more:,} more")
        if any(".*" in name for name in names):
            lines.append("  (In a path, * stands for each position in a list: 0, 1 and so on.)")
        return "\n".join(lines)


def _path_patterns(paths: Iterable[str]) -> dict[str, str]:
    """Map each path to its pattern, which has * for a position in a list of several entries."""
    steps_of = {path: path.split(".") for path in paths}
    long_lists = {
        tuple(steps[:depth])
        for steps in steps_of.values()
        for depth, step in enumerate(steps)
        if step == "1"
    }
    return {
        path: ".".join(
            "*" if step.isdecimal() and tuple(steps[:depth]) in long_lists else step
            for depth, step in enumerate(steps)
        )
        for path, steps in steps_of.items()
    }


def _some_values(cells: list[str]) -> str:
    values = list(dict.fromkeys(filter(None, cells)))
    shown = [repr(text if len(text) <= 40 else text[:37] + "...") for text in values[:3]]
    return ", ".join(shown) or "(blank)"
