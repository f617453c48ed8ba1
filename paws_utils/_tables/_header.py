"""From a grid to a table with named columns: where the header is, and what lies outside it."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, some
from paws_utils._core.notes import note
from paws_utils._tables._cells import (
    decode_literals,
    each_cell,
    name_key,
    parse_labels,
    parse_numbers,
)
from paws_utils._tables._columns import Column, Table
from paws_utils._tables._formats import Source, read_sheets, shown_source
from paws_utils._tables._sheet import Sheet, row_list

_SEARCHED_ROWS = 50
# What pandas calls an index that has no name.
_NO_NAME = re.compile(r"(Unnamed: \d+(\.\d+)?|__index_level_0__)?")


def read_table(data: Source, *, sheet: str = "", expected: Iterable[object] = ()) -> Table:
    """Read a file's table: that on `sheet` if there is one, else by the `expected` column names."""
    names = [str(name) for name in expected]
    sheets = read_sheets(data, hidden=bool(sheet))
    chosen = [s for s in sheets if sheet and s.name and name_key(s.name) == name_key(sheet)]
    if not chosen:
        if sheet and sheets[0].name:
            return read_table(data, expected=names)  # without the hidden sheets
        # A dotted path may start with the name of a list of records.
        matches = [
            (any(name.startswith(f"{s.name}.") for name in names), max(_matches(s.cells, names)))
            for s in sheets
        ]
        chosen = [found for found, n in zip(sheets, matches, strict=True) if n == max(matches)]
    if len(chosen) > 1:
        raise InputError(
            f"{shown_source(data)} has several sheets or lists that could hold the table: "
            f"{some(found.name for found in chosen)}. Name a column by its path, as in "
            f"{chosen[0].name}.COLUMN, or for pairs name one with the parameter split."
        )
    if others := [found.name for found in sheets if found is not chosen[0]]:
        note(f"Only {chosen[0].name} was read, and not {some(others)}.")
    return to_table(chosen[0], names).opened(names)


def to_table(sheet: Sheet, expected: Iterable[str] = ()) -> Table:
    """Find a sheet's header, and name the columns beneath it. One with no name is "column N"."""
    start, has_header = (0, True) if sheet.named else _find_start(sheet.cells, list(expected))
    if start:
        titles = sheet.cells.iloc[:start]
        first = next(filter(None, titles.iloc[0]))
        note(f"Skipped above the table: {row_list(sheet.unit, titles.index)} ({first[:60]!r}).")
    body = sheet.cells.iloc[start + has_header :]
    header = sheet.cells.iloc[start] if has_header else pd.Series("", sheet.cells.columns)
    is_worded = len(header) > 1 and parse_labels(header).isna().all()
    if has_header and is_worded and (repeats := repeated_headers(body, header)):
        note(f"Skipped as repeats of the header: {row_list(sheet.unit, repeats)}.")
        body = body.drop(repeats)
    if body.empty:
        raise InputError(f"{sheet.source} has a header but no rows. Check that it was saved whole.")
    if sheet.widths is not None:
        header = _fit_lines(sheet, sheet.widths, header, body)
    header = header.str.strip().map(lambda name: "" if _NO_NAME.fullmatch(name) else name)
    body = body.drop(columns=[at for at in header.index[header == ""] if (body[at] == "").all()])
    row_names = None
    if has_header and body.shape[1] > 1 and not header[body.columns[0]]:
        leading = body.iloc[:, 0]
        if leading.str.fullmatch(r"\d+").all() and leading.is_unique:
            row_names, body = leading, body.iloc[:, 1:]
    headers: dict[str, Column] = {}
    for place, name in zip(map(int, body.columns), header[body.columns], strict=True):
        key = f"{name} (column {place + 1})" if name in headers else name
        headers[key or f"column {place + 1}"] = Column(place, name)
    frame = body.set_axis(list(headers), axis=1)
    if not has_header:
        note(f"{sheet.source} has no header, so its first {sheet.unit} was read as data.")
    for name in frame.columns[np.flatnonzero(each_cell(frame, _opens_literal).any(axis=0))]:
        if (decoded := decode_literals(frame[name])) is not None:
            frame[name] = decoded
            note(f"The column {name!r} held Python b'...' literals, which were decoded.")
    return Table(frame, sheet.source, headers, sheet.name, sheet.unit, has_header, row_names)


def _opens_literal(cells: "pd.Series[str]") -> "pd.Series[bool]":
    return cells.str.startswith(("b'", 'b"'))


def _matches(cells: pd.DataFrame, expected: list[str]) -> list[int]:
    """Count the expected names in each of the first rows."""
    keys = set(map(name_key, expected)) - {""}
    top = cells.head(_SEARCHED_ROWS)
    is_number = ~np.isnan(each_cell(top, parse_numbers))
    is_word = ~np.isnan(each_cell(top, parse_labels)) & ~is_number
    # Among others of its kind, a word such as true or paraphrase is a value and names nothing.
    names = np.where(is_number | (is_word & (is_word.sum(axis=0) > 1)), "", top.to_numpy())
    return [len(keys & {name_key(text[:200]) for text in row}) for row in names]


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
    # With no values to judge by, a header is short and does not come back in its column.
    is_data = first.str.fullmatch(r"(?s).* .* .*[.?!]") | _comes_back(rows)
    return not (is_value.iloc[0] | (is_data & (first != ""))).any()


def _comes_back(rows: pd.DataFrame) -> "pd.Series[bool]":
    same = rows.iloc[1:] == rows.iloc[0]
    return same[~same.all(axis=1)].any()


def repeated_headers(body: pd.DataFrame, header: "pd.Series[str]") -> list[int]:
    """Find the headers of files that were joined end to end."""
    rows = body.index[body.iloc[:, -1] == header.iloc[-1]]
    if rows.empty:
        return []
    return list(rows[(body.loc[rows].to_numpy() == header.to_numpy()).all(axis=1)])


def _fit_lines(
    sheet: Sheet,
    widths: "pd.Series[int]",
    header: "pd.Series[str]",
    body: pd.DataFrame,
) -> "pd.Series[str]":
    """Check that the lines of a text file have as many cells as its header, which is returned."""
    lengths = widths.loc[body.index]
    width = int(lengths.mode().iloc[0] if header.name is None else widths.loc[header.name])  # type: ignore[call-overload]
    beyond = (body.drop(columns=list(range(width)), errors="ignore") != "").any(axis=1)
    if beyond.any() and (lengths == width + 1).all() and body.iloc[:, 0].is_unique:
        numbered = body.iloc[:, 0].str.fullmatch(r"\d+").all()
        if numbered and len(body) > 1 and not body.iloc[:, 1].str.startswith(" ").any():
            note("The header is one name short, so the first cells count as R's row names.")
            return header.shift(1, fill_value="")
    if beyond.any():
        raise InputError(
            f"{sheet.source}, {row_list('line', body.index[beyond])}: more cells than the {width} "
            "of the first lines, so values would land in the wrong columns. Put quotation marks "
            "around a cell that holds the delimiter, or remove the extra cell."
        )
    named = header[header != ""].index
    if short := list(lengths[lengths < (named.max() + 1 if len(named) else width)].index):
        note(
            f"{count(len(short), 'line')} ended early, and the missing cells count as blank: "
            f"{row_list('line', short)}."
        )
    return header
