"""A table's columns: how a user names one, and which role each plays.

Pairs, predictions, ratings, gold and decisions each give their roles as data. A role has aliases in
ranks, as in "label gold > noisy_label". The first rank that the table has decides. Within a rank,
two columns that fit the role and disagree are a question.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._tables._cells import name_key
from paws_utils._tables._json import leaves
from paws_utils._tables._questions import paste, question
from paws_utils._tables._sheet import row_list

# What a column's cells mean in a role; NaN where a cell does not fit it.
Meaning = Callable[["pd.Series[str]"], "pd.Series[Any]"]
# An id inside a nested record is more likely that of something else.
_NEVER_NESTED = ("id", "item", "group", "rater")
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
        if not (found := self.find(reference)):
            raise unknown(f"column of {self.source}", reference, self.names(self.columns))
        if len(found) > 1:
            raise question(self, f"{reference!r} fits {list_some(self.names(found))}. Name one so.")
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


def assign_roles(
    table: Table,
    roles: Mapping[str, str],
    given: Mapping[str, Any] | None = None,
    *,
    meaning: Meaning = lambda cells: cells.where(cells != ""),
    among: Iterable[str] | None = None,
) -> dict[str, str]:
    """Map roles to columns: first as `given` by the user, then by their aliases.

    A role that is given as empty gets no column. Rivals for a role are compared by their `meaning`.
    """
    given = given or {}
    chosen = {role: table.column(name) for role, name in given.items() if name not in (None, "")}
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"One column is named for two roles: {dict(given)}. Change one.")
    allowed = [k for k in (table.columns if among is None else among) if not _OF_A_MODEL.search(k)]
    for role in (role for role in roles if role not in given):
        free = [key for key in allowed if key not in chosen.values()]
        found = candidates(table, roles[role], free, nested=role not in _NEVER_NESTED)
        if len(found) > 1:
            found = [key for key in found if fits(table.cells(key), meaning)] or found
            values = pd.DataFrame({key: meaning(table.cells(key)) for key in found})
            if (values.ne(values.bfill(axis=1).iloc[:, 0], axis=0) & values.notna()).any(axis=None):
                names = table.names(found)
                doubt = f"{list_some(names)} could each be the {role}, and they differ. Keep one."
                raise question(table, doubt, *(paste(f"For {n}", {role: n}) for n in names))
        if found:
            chosen[role] = found[0]
    return chosen
