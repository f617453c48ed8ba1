"""A table of text, and the ways in which a user or a message names its columns."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._tables._cells import name_key
from paws_utils._tables._sheet import row_list

_SHOWN_COLUMNS = 40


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

    @property
    def spellings(self) -> list[str]:
        """The ways to write its header, with or without the one above."""
        return [self.name, self.above + self.name, self.name + self.above, self.label]


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of text. The index of `frame` is each row's number in the file.

    A column's *key* is its name in `frame`, which is unique even where headers repeat. `row_names`
    holds an unnamed first column of distinct whole numbers, as pandas and R write, which is then
    not in `frame`.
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
        """Each column of `frame`, by its key."""
        return {key: self.headers.get(key, Column(None, key)) for key in self.frame.columns}

    def find(self, reference: object) -> list[str]:
        """Find what a user means by a header, a dotted path, a number from 1, or a letter."""
        text = str(reference).strip().removeprefix(f"{self.sheet}." if self.sheet else "")
        wanted, columns = name_key(text), self.columns.items()
        if not wanted and text not in self.columns:
            return []
        position = "" if "*" in text else wanted.removeprefix("column")
        return (
            [key for key, column in columns if text in (key, column.name)]
            or [key for key, column in columns if wanted in map(name_key, column.spellings)]
            or [
                key
                for key, column in columns
                if column.place is not None
                and position in (str(column.place + 1), column.letter.lower())
            ]
        )

    def column(self, reference: object) -> str:
        """Find the one column that a user named."""
        if not (keys := self.find(reference)):
            raise unknown(f"column of {self.source}", reference, self.names(self.columns))
        if len(keys) > 1:
            raise InputError(
                f"{self.source}: {reference!r} could mean {list_some(self.names(keys))}. Use one "
                f"of these names instead.\n{self.overview()}"
            )
        return keys[0]

    def names(self, keys: Iterable[str]) -> list[str]:
        """Name columns as a user would: by the header, or by the letter if another has it too."""
        uses = Counter(column.name for column in self.columns.values())
        return [
            column.name if column.name and uses[column.name] == 1 else f"column {column.letter}"
            for column in map(self.columns.__getitem__, keys)
        ]

    def opened(self, paths: Iterable[object]) -> "Table":
        """Add the fields of each column of JSON that one of these dotted paths leads into."""
        starts = [str(path).removeprefix(f"{self.sheet}.") for path in paths]
        starts = [path for path in starts if "." in path or "[" in path]
        fields = [
            self._fields(self.frame[key], column.name).drop(columns=[*self.frame], errors="ignore")
            for key, column in self.columns.items()
            if any(path.startswith((f"{column.name}.", f"{column.name}[")) for path in starts)
        ]
        return replace(self, frame=pd.concat([self.frame, *fields], axis=1)) if fields else self

    def cells(self, key: str) -> "pd.Series[str]":
        """Return a column's values. Where it is JSON with one field, as [{"rating": 4}], that."""
        cells = self.frame[key]
        first = cells.iloc[0]
        if first and (first[0] not in "[{" or self._fields(cells.head(1), key).shape[1] > 1):
            return cells
        fields = self._fields(cells, key)
        return fields.iloc[:, 0] if fields.shape[1] == 1 else cells

    def _fields(self, cells: "pd.Series[str]", name: str) -> pd.DataFrame:
        from paws_utils._tables._json import leaves

        return leaves(cells, name, self.source)

    def labels(self, keys: Iterable[str]) -> list[str]:
        """Name columns for a message, as "B (label)"."""
        return [self.columns[key].label for key in keys]

    def rows(self, numbers: Iterable[object], limit: int = 5) -> str:
        """Name rows for a message, as "lines 3, 8"."""
        return row_list(self.unit, numbers, limit)

    def examples(self, cells: "pd.Series[str]") -> str:
        """Show some cells for a message, as "'x' (line 3), 'y' (line 8) and 4 more"."""
        shown = [f"{text[:40]!r} ({self.unit} {row})" for row, text in cells.head(5).items()]
        more = len(cells) - len(shown)
        return ", ".join(shown) + (f" and {more:,} more" if more else "")

    def overview(self) -> str:
        """List the columns, and the paths into those that hold JSON, each with a few values."""
        from paws_utils._tables._json import values_by_path

        # Fields that were taken out of a column are shown as that column's paths.
        parents = tuple(f"{x.name}." for x in self.columns.values() if x.place is not None)
        saved = [
            k for k, x in self.columns.items() if x.place is not None or not k.startswith(parents)
        ]
        keys = saved[:_SHOWN_COLUMNS]
        samples: dict[str, list[str]] = {}
        for key, name in zip(keys, self.names(keys), strict=True):
            samples |= values_by_path(self.frame[key].head(100), name, self.source)
        lines, width = [], min(max(map(len, samples)), 40)
        for name in list(samples)[:_SHOWN_COLUMNS]:
            values = list(dict.fromkeys(filter(None, samples[name])))[:3]
            shown = [repr(text if len(text) <= 40 else text[:37] + "...") for text in values]
            lines.append(f"  {name:{width}}  {', '.join(shown) or '(blank)'}")
        if more := len(saved) - len(keys) + len(samples) - len(lines):
            lines.append(f"  and {more:,} more")
        if any(".*" in name for name in samples):
            lines.append("  (In a path, * stands for each position in a list: 0, 1 and so on.)")
        return "\n".join(lines)
