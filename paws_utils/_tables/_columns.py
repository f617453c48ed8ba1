"""A table's columns: how a user names one, and which role each plays.

Pairs, predictions, ratings, gold and decisions each give their roles as data. A role has aliases in
ranks, as in "label gold > noisy_label". The first rank that the table has decides. Within a rank,
two columns that fit the role and disagree are an error, never a guess.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, some, unknown
from paws_utils._tables._cells import name_key
from paws_utils._tables._json import leaves
from paws_utils._tables._sheet import row_list

# What a column's cells mean in a role; NaN where a cell does not fit it.
Meaning = Callable[["pd.Series[str]"], "pd.Series[Any]"]
# An id inside a nested record is more likely that of something else.
_NEVER_NESTED = ("id", "counter", "item", "group", "rater")
# A field such as prediction.label is a model's, and no true label.
_OF_A_MODEL = re.compile(r"(?i)(pred|model|suggest|output).*\.")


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
        found = self.find(reference)
        if not found:
            names = (column.name or key for key, column in self.columns.items())
            raise unknown(f"column of {self.source}", reference, dict.fromkeys(names))
        if len(found) > 1:
            raise InputError(
                f"{self.source}: {reference!r} fits the columns {self.labels(found)}. Name one by "
                f"its letter, as in 'column {self.columns[found[0]].letter}'."
            )
        return found[0]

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

    def labels(self, keys: Iterable[str]) -> str:
        """Name columns for a message, as "B (label), D (gold)"."""
        return some(self.columns[key].label for key in keys)

    def rows(self, numbers: Iterable[object], limit: int = 5) -> str:
        """Name rows for a message, as "lines 3, 8"."""
        return row_list(self.unit, numbers, limit)

    def examples(self, cells: "pd.Series[str]") -> str:
        """Show some cells for a message, as "'x' (line 3), 'y' (line 8)"."""
        shown = [f"{text[:40]!r} ({self.unit} {row})" for row, text in cells.head(5).items()]
        return some(shown + [""] * (len(cells) - len(shown)))


def aliases(*roles: str) -> list[str]:
    """List the aliases of roles, whatever their rank."""
    return " ".join(roles).replace(">", " ").split()


def fits(cells: "pd.Series[str]", meaning: Meaning) -> bool:
    """Tell whether most of a column's filled cells have a meaning."""
    filled = cells[cells != ""].head(2000)
    return bool(2 * meaning(filled).count() > len(filled))


def candidates(
    table: Table, role: str, among: Iterable[str] | None = None, *, nested: bool = False
) -> list[str]:
    """Return the columns that have an alias of a role, from the first rank that has any.

    With `nested`, a field such as output.label counts if no column has one of the aliases itself.
    """
    names = {key: table.columns[key].name for key in (table.columns if among is None else among)}
    spellings = [{key: name_key(name) for key, name in names.items()}]
    if nested:
        spellings.append({key: name_key(name.rpartition(".")[2]) for key, name in names.items()})
    found = (
        [key for alias in map(name_key, rank.split()) for key in keys if keys[key] == alias]
        for keys in spellings
        for rank in role.split(">")
    )
    return next(filter(None, found), [])


def rivals(table: Table, keys: list[str], meaning: Meaning | None = None) -> list[str]:
    """Keep the columns that fit a role and disagree. If none fits, the first is to be faulted."""
    if len(keys) < 2:
        return keys
    meaning = meaning or (lambda cells: cells.where(cells != ""))
    kept: dict[str, pd.Series[Any]] = {}
    for key in (key for key in keys if fits(table.cells(key), meaning)):
        values = meaning(table.cells(key))
        if all(((values != seen) & values.notna() & seen.notna()).any() for seen in kept.values()):
            kept[key] = values
    return list(kept) or keys[:1]


def assign_roles(
    table: Table,
    roles: Mapping[str, str],
    given: Mapping[str, Any] | None = None,
    *,
    meanings: Mapping[str, Meaning] | None = None,
    among: Iterable[str] | None = None,
    parameter: str = "columns",
) -> dict[str, str]:
    """Map roles to columns: first as `given` by the user, then by their aliases.

    A role that is given as empty gets no column. `parameter` is where a user can name one.
    """
    given, meanings = given or {}, meanings or {}
    chosen = {role: table.column(name) for role, name in given.items() if name not in (None, "")}
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"{parameter} names one column for two roles: {dict(given)}. Change one.")
    allowed = [k for k in (table.columns if among is None else among) if not _OF_A_MODEL.search(k)]
    for role in (role for role in roles if role not in given):
        free = [key for key in allowed if key not in chosen.values()]
        found = candidates(table, roles[role], free, nested=role not in _NEVER_NESTED)
        found = rivals(table, found, meanings.get(role))
        if len(found) > 1:
            choice = f"{parameter}: {{{role}: column {table.columns[found[0]].letter}}}"
            raise InputError(
                f"{table.source}: the columns {table.labels(found)} could each be the {role}, and "
                f"they differ. {f'Choose one, as in {choice}' if parameter else 'Remove one'}."
            )
        if found:
            chosen[role] = found[0]
    return chosen


def pattern_matches(table: Table, pattern: str) -> dict[str, str]:
    """Find the columns whose header fits a pattern such as "Q1_*", each with what * stands for."""
    if "*" not in pattern:
        return {}
    before, _, after = map(re.escape, pattern.partition("*"))
    headers = {key: f"{c.above} {c.name}".strip() for key, c in table.columns.items()}
    found = {key: re.fullmatch(f"(?is){before}(.*){after}", text) for key, text in headers.items()}
    parts = {key: match[1].strip() or key for key, match in found.items() if match}
    return parts if len(set(parts.values())) == len(parts) else {key: key for key in parts}
