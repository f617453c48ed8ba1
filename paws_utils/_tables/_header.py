"""From a grid to a table with named columns: where the header is, and what lies outside it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from paws_utils._core.errors import InputError, count, some, unknown
from paws_utils._core.paths import shown_path
from paws_utils._tables._cells import decode_literals, name_key, parse_labels, parse_numbers
from paws_utils._tables._formats import read_sheets
from paws_utils._tables._sheet import Sheet, row_list

_SEARCHED_ROWS = 50
# What pandas calls an index that has no name.
_NO_NAME = re.compile(r"(Unnamed: \d+(\.\d+)?|__index_level_0__)?")


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of text under their column names. The index of `frame` is each row's number in the file.

    A column with no name is called "column N", counting from 1. `row_names` holds an unnamed first
    column of distinct whole numbers, as pandas and R write, which is then not in `frame`.
    """

    frame: pd.DataFrame = field(repr=False)
    source: str
    notes: list[str] = field(default_factory=list)
    unit: str = "row"
    has_header: bool = True
    row_names: "pd.Series[str] | None" = field(default=None, repr=False)

    def column(self, *aliases: str) -> str | None:
        """Find the column for the first alias that has one, whatever its case and spacing."""
        names = {name_key(name): name for name in reversed(self.frame.columns)}
        found = (a if a in self.frame.columns else names.get(name_key(a)) for a in aliases)
        return next(filter(None, found), None)

    def rows(self, numbers: Iterable[object], limit: int = 5) -> str:
        """Name rows for a message, as "lines 3, 8"."""
        return row_list(self.unit, numbers, limit)

    def examples(self, cells: "pd.Series[str]") -> str:
        """Show some cells for a message, as "'x' (line 3), 'y' (line 8)"."""
        shown = [f"{text[:40]!r} ({self.unit} {row})" for row, text in cells.head(5).items()]
        return some(shown + [""] * (len(cells) - len(shown)))


def read_table(path: str | Path, *, sheet: str = "", expected: Iterable[str] = ()) -> Table:
    """Read a file's table. The `expected` column names help to find its header and its sheet."""
    names = list(expected)
    sheets = read_sheets(path, hidden=bool(sheet))
    if sheet:
        chosen = [found for found in sheets if name_key(found.name) == name_key(sheet)]
        if not chosen:
            raise unknown(f"sheet of {shown_path(path)}", sheet, [s.name for s in sheets if s.name])
    else:
        matches = [max(_matches(found.cells, names)) for found in sheets]
        chosen = [found for found, n in zip(sheets, matches, strict=True) if n == max(matches)]
    if len(chosen) > 1:
        raise InputError(
            f"{shown_path(path)} has several sheets that could hold the table: "
            f"{some(found.name for found in chosen)}. Save one as a file of its own or, for "
            "pairs, name it with the parameter split."
        )
    table = to_table(chosen[0], names)
    if others := [found.name for found in sheets if found is not chosen[0]]:
        table.notes.append(f"The other sheets were not read: {some(others)}.")
    return table


def to_table(sheet: Sheet, expected: Iterable[str] = ()) -> Table:
    """Find a sheet's header, and name the columns beneath it."""
    expected, notes = list(expected), list(sheet.notes)
    start, has_header = (0, True) if sheet.named else _find_start(sheet.cells, expected)
    if start:
        titles = sheet.cells.iloc[:start]
        first = next(filter(None, titles.iloc[0]))
        notes.append(
            f"Skipped above the table: {row_list(sheet.unit, titles.index)} ({first[:60]!r})."
        )
    body = sheet.cells.iloc[start + has_header :]
    header = sheet.cells.iloc[start] if has_header else pd.Series("", sheet.cells.columns)
    if has_header and (repeats := _repeated_headers(body, header)):
        notes.append(f"Skipped as repeats of the header: {row_list(sheet.unit, repeats)}.")
        body = body.drop(repeats)
    if body.empty:
        raise InputError(f"{sheet.source} has a header but no rows. Check that it was saved whole.")
    if sheet.widths is not None:
        header = _fit_lines(sheet, sheet.widths, header, body, notes)
    header = header.str.strip().map(lambda name: "" if _NO_NAME.fullmatch(name) else name)
    body = body.loc[:, (header != "") | (body != "").any()]
    row_names = None
    if has_header and body.shape[1] > 1 and not header[body.columns[0]]:
        leading = body.iloc[:, 0]
        if leading.str.fullmatch(r"\d+").all() and leading.is_unique:
            row_names, body = leading, body.iloc[:, 1:]
    frame = body.set_axis(_names(header[body.columns], expected, sheet.source), axis=1)
    if not has_header:
        notes.append(f"{sheet.source} has no header, so its first {sheet.unit} was read as data.")
    for name in frame.columns:
        if (decoded := decode_literals(frame[name])) is not None:
            frame[name] = decoded
            notes.append(f"The column {name!r} held Python b'...' literals, which were decoded.")
    return Table(frame, sheet.source, notes, sheet.unit, has_header, row_names)


def _matches(cells: pd.DataFrame, expected: list[str]) -> list[int]:
    """Count the expected names in each of the first rows."""
    keys = set(map(name_key, expected))
    rows = cells.head(_SEARCHED_ROWS).to_numpy()
    return [len(keys & {name_key(text[:200]) for text in row}) for row in rows]


def _find_start(cells: pd.DataFrame, expected: list[str]) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether that row is a header."""
    top = cells.head(_SEARCHED_ROWS)
    matches = _matches(top, expected)
    if max(matches) > 1:
        # A row of data could match by chance, so the first good match wins.
        return next(at for at, n in enumerate(matches) if n > max(1, max(matches) / 2)), True
    filled = (top != "").sum(axis=1)
    # A title fills few cells, or is one text merged across the table.
    merged = (top.where(top != "").nunique(axis=1) == 1) & (filled > 2)
    merged &= parse_labels(top.max(axis=1)).isna()
    full = ((filled > filled.median() / 2) & ~merged).tolist()
    start = full.index(True) if any(full) else 0
    if matches[start] or _is_header(top.iloc[start:]):
        return start, True
    if start and (matches[start - 1] or top.iat[start - 1, -1] == "0"):
        return start - 1, True  # one name beside an unnamed index
    return start, False


def _is_header(rows: pd.DataFrame) -> bool:
    """Judge the first row by its look: a header has words above columns of numbers or labels."""
    first = rows.iloc[0].str.strip()
    names = [name for name in first if name]
    if len(names) > 1 and names == [str(number) for number in range(len(names))]:
        # pandas numbers the columns that have no names; a first row of 0 and 1 is no such header.
        return len(names) > 2 or not rows.iloc[1:, -1].str.fullmatch(r"\d+").all()
    is_value = rows.apply(lambda column: parse_labels(column.str.rstrip(".! ")).notna())
    if len(rows) > 1:
        above_values = is_value.iloc[1:].mean() > 0.5
        named = (first != "") & ~first.str.lower().isin(["nan", "na", "none", "null", "inf"])
        if len(first) == 1:
            if parse_numbers(rows.iloc[1:, 0]).isna().all():
                named &= ~first.str.contains(" ")  # above answers, a phrase is one more answer
            return bool(named.all() and not is_value.iat[0, 0])
        if (above_values & named & ~is_value.iloc[0]).any():
            return True
        if (above_values & (first == "")).iloc[1:].any():
            return False  # a first row with no label
    return not is_value.iloc[0].any()


def _repeated_headers(body: pd.DataFrame, header: "pd.Series[str]") -> list[int]:
    """Find the headers of files that were joined end to end."""
    if len(header) < 2 or parse_labels(header).notna().any():
        return []
    same = body[body.iloc[:, -1] == header.iloc[-1]]
    return list(same.index[(same == header).all(axis=1)])


def _fit_lines(
    sheet: Sheet,
    widths: "pd.Series[int]",
    header: "pd.Series[str]",
    body: pd.DataFrame,
    notes: list[str],
) -> "pd.Series[str]":
    """Check that the lines of a text file have as many cells as its header, which is returned."""
    lengths = widths.loc[body.index]
    width = int(lengths.mode().iloc[0] if header.name is None else widths.loc[header.name])  # type: ignore[call-overload]
    beyond = (body.drop(columns=list(range(width)), errors="ignore") != "").any(axis=1)
    if beyond.any() and (lengths == width + 1).all() and body.iloc[:, 0].is_unique:
        numbered = body.iloc[:, 0].str.fullmatch(r"\d+").all()
        if numbered and len(body) > 1 and not body.iloc[:, 1].str.startswith(" ").any():
            notes.append("The header is one name short, so the first cells count as R's row names.")
            return header.shift(1, fill_value="")
    if beyond.any():
        raise InputError(
            f"{sheet.source}, {row_list('line', body.index[beyond])}: more cells than the {width} "
            "of the first lines, so values would land in the wrong columns. Put quotation marks "
            "around a cell that holds the delimiter, or remove the extra cell."
        )
    named = header[header != ""].index
    if short := list(lengths[lengths < (named.max() + 1 if len(named) else width)].index):
        notes.append(
            f"{count(len(short), 'line')} ended early, and the missing cells count as blank: "
            f"{row_list('line', short)}."
        )
    return header


def _names(header: "pd.Series[str]", expected: list[str], source: str) -> list[str]:
    """Give every column a name of its own. A needed name that occurs twice is an error."""
    needed, names = set(map(name_key, expected)), []
    seen: dict[str, int] = {}
    for place, name in zip(header.index, header, strict=True):
        key = name_key(name)
        if key in seen and key in needed:
            raise InputError(
                f"{source}: columns {seen[key] + 1} and {place + 1} are both named {name!r}. "
                "Rename or remove one."
            )
        seen.setdefault(key, place)
        unique = f"{name} (column {place + 1})" if name in names else name
        names.append(unique or f"column {place + 1}")
    return names
