"""From a grid to a table with named columns: where the header is, and what lies outside it."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.notes import note
from paws_utils._tables._cells import each_cell, is_absent, name_key, parse_labels, parse_numbers
from paws_utils._tables._formats import Source, read_sheets, shown_source
from paws_utils._tables._questions import paste
from paws_utils._tables._sheet import Sheet, row_list
from paws_utils._tables._table import Column, Table

_SEARCHED_ROWS = 50
# What pandas calls an index that has no name.
_NO_NAME = r"Unnamed: \d+(\.\d+)?|__index_level_0__"
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|means?|average|avg|median|sd|stdev)\W*")


def read_table(
    data: Source, *, sheet: str | None = None, expected: Iterable[object] = (), encoding: str = ""
) -> Table:
    """Read a file's table: that on `sheet` if there is one, else by the `expected` column names.

    A caller whose parameter `split` chooses the sheet passes it even where it is empty.
    """
    names = [str(name) for name in expected]
    keys = set(map(name_key, names)) - {""}

    def is_known(text: str) -> bool:
        return name_key(text[:200]) in keys

    def fit(found: Sheet) -> tuple[bool, bool, int]:
        is_named = bool(sheet) and name_key(found.name) == name_key(str(sheet))
        # A dotted path may start with the name of a list of records.
        starts_path = any(name.startswith(f"{found.name}.") for name in names)
        return is_named, starts_path, max(_matches(found, is_known))

    sheets = read_sheets(data, hidden=[sheet or ""], encoding=encoding)
    best = max(map(fit, sheets))
    chosen, *rivals = (found for found in sheets if fit(found) == best)
    if rivals:
        parts = [found.name for found in (chosen, *rivals)]
        by_split = "\n\n".join(paste(f"For {part}", split=part) for part in parts[:5])
        raise InputError(
            f"{shown_source(data)} has several sheets or lists that could hold the table: "
            f"{list_some(parts)}.\n\n"
            + (f"Name a column by its path: {chosen.name}.COLUMN." if sheet is None else by_split)
        )
    if others := [found.name for found in sheets if found is not chosen]:
        note(f"Only {chosen.name} was read, and not {list_some(others)}.")
    return to_table(chosen, *find_header(chosen, is_known)).opened(names)


def _matches(sheet: Sheet, is_known: Callable[[str], bool]) -> list[int]:
    """Count the known names in each of the first rows. Its numbers show a row to be data."""
    top = sheet.cells.head(_SEARCHED_ROWS)
    numbers = (~np.isnan(each_cell(top, parse_numbers))).sum(axis=1)
    names = np.where(np.isnan(each_cell(top, parse_labels)), top, "")
    return [sum(map(is_known, set(row) - {""})) - n for row, n in zip(names, numbers, strict=True)]


def find_header(sheet: Sheet, is_known: Callable[[str], bool]) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether that row is a header."""
    if sheet.named:
        return 0, True
    top, matches = sheet.cells.head(_SEARCHED_ROWS), _matches(sheet, is_known)
    if max(matches) > 1:
        # A row of data could match by chance, so the first good match wins.
        return next(at for at, n in enumerate(matches) if n > max(1, max(matches) / 2)), True
    filled = (top != "").sum(axis=1)
    # A title fills few cells, or is one text merged across the table.
    merged = (top.where(top != "").nunique(axis=1) == 1) & (filled > 2)
    merged &= parse_labels(top.max(axis=1)).isna()
    start = int(((filled > filled.median() / 2) & ~merged).argmax())
    if matches[start] > 0 or _is_header(top.iloc[start:]):
        return start, True
    # One name may stand beside an unnamed index.
    is_above = start > 0 and (matches[start - 1] > 0 or str(top.iat[start - 1, -1]) == "0")
    return start - is_above, is_above


def _is_header(rows: pd.DataFrame) -> bool:
    """Judge a first row with no known name: a header has words above numbers or labels."""
    first = rows.iloc[0].str.strip()
    names = [name for name in first if name]
    if len(names) > 1 and names == [str(number) for number in range(len(names))]:
        # pandas numbers the columns that have no names; a first row of 0 and 1 is no such header.
        return len(names) > 2 or not rows.iloc[1:, -1].str.fullmatch(r"\d+").all()
    # 2 is a number, 1 a word such as yes, and 0 any other text.
    kinds = each_cell(
        rows, lambda t: parse_labels(t.str.rstrip(".! ")).notna() * 1 + parse_numbers(t).notna()
    )
    usual = np.median(kinds[1:], axis=0) if len(rows) > 1 else kinds[0]
    if usual.any():
        is_phrase = first.str.contains(" ") & (usual < 2) & (len(first) == 1)  # one more answer
        return bool(((kinds[0] < np.floor(usual)) & ~is_absent(first) & ~is_phrase).any())
    # With no values to judge by, a header is no sentence and does not come back in its column.
    is_data = first.str.fullmatch(r"(?s).* .*[.?!]") | (rows.iloc[1:] == rows.iloc[0]).any()
    return not (is_data & (first != "")).any()


def to_table(sheet: Sheet, start: int = 0, has_header: bool = True) -> Table:
    """Name the columns of the table that begins at `start`. One with no name is "column N"."""
    body = sheet.cells.iloc[start + has_header :]
    header = sheet.cells.iloc[start] if has_header else pd.Series("", sheet.cells.columns)
    is_worded = has_header and len(header) > 1 and not parse_numbers(header).count()
    again = body[(body.iloc[:, -1] == header.iloc[-1]) & is_worded]
    skipped = {
        "above the table": list(sheet.cells.index[:start]),
        "as repeats of the header": list(again.index[(again == header).all(axis=1)]),
        "as totals or means below the table": _totals(body),
    }
    for reason, rows in skipped.items():
        if rows:
            note(f"Skipped {reason} in {sheet.source}: {row_list(sheet.unit, rows)}.")
            body = body.drop(rows, errors="ignore")
    if body.empty:
        raise InputError(f"{sheet.source} has a header but no rows. Check that it was saved whole.")
    if not has_header:
        note(f"{sheet.source} has no header, so its first {sheet.unit} was read as data.")
    if sheet.widths is not None:
        header = _fit_lines(sheet.source, sheet.widths, header, body)
    header = header.str.strip().mask(header.str.fullmatch(_NO_NAME), "")
    body = body.drop(columns=[at for at in header.index[header == ""] if (body[at] == "").all()])
    leading, row_names = body.iloc[:, 0], None
    is_unnamed = has_header and body.shape[1] > 1 and not header[body.columns[0]]
    if is_unnamed and _is_numbering(leading):
        row_names, body = leading, body.iloc[:, 1:]
    headers: dict[str, Column] = {}
    for place, name in zip(map(int, body.columns), header[body.columns], strict=True):
        key = f"{name} (column {place + 1})" if name in headers else name
        headers[key or f"column {place + 1}"] = Column(place, name)
    frame = body.set_axis(list(headers), axis=1)
    opens = each_cell(frame, lambda cells: cells.str.startswith(("b'", 'b"')))
    for name in frame.columns[opens.mean(axis=0) > 0.5]:
        with warnings.catch_warnings(action="ignore"):  # about unknown escapes, which stay
            frame[name] = frame[name].map(_decode_literal)
        note(f"The column {name!r} held Python b'...' literals, which were decoded.")
    return Table(frame, sheet.source, headers, sheet.name, sheet.unit, has_header, row_names)


def _is_numbering(cells: "pd.Series[str]") -> bool:
    return cells.is_unique and bool(cells.str.fullmatch(r"\d+").all())


def _decode_literal(text: str) -> str:
    try:
        return str(ast.literal_eval(text), "utf-8") if text.startswith(("b'", 'b"')) else text
    except (SyntaxError, ValueError, TypeError):
        return text


def _totals(body: pd.DataFrame) -> list[int]:
    """Find closing rows such as "Mean, 3.5, 4". An item may be called "sum", so more has to fit."""
    found: list[int] = []
    for label in body.index[1:][-3:]:
        row = body.loc[label]
        numbers = parse_numbers(row).dropna()
        if len(words := row[row != ""].drop(numbers.index)) != 1:
            continue
        above = body.loc[:label].drop([*found, label])
        values = above[numbers.index].apply(parse_numbers).astype(float)
        blank = above.loc[:, row == ""]
        lacks_text = ((blank != "").all() & parse_numbers(blank.iloc[0]).isna()).any()
        if _TOTAL.fullmatch(words.iloc[0]):
            figures = (values.agg(figure) for figure in ("mean", "median", "std", "sum"))
            is_total = (row == "").any() or any(np.allclose(numbers, x, atol=0.05) for x in figures)
        else:
            is_sum = np.allclose(numbers, values.sum()) and (numbers > values.max()).any()
            is_total = lacks_text and is_sum
        found += [label] * bool(is_total)
    return found


def _fit_lines(
    source: str, widths: "pd.Series[int]", header: "pd.Series[str]", body: pd.DataFrame
) -> "pd.Series[str]":
    """Check that the lines of a text file have as many cells as its header, which is returned."""
    lengths, first = widths.loc[body.index], body.iloc[:, 0]
    width = int(lengths.mode().iloc[0] if header.name is None else widths.loc[header.name])  # type: ignore[call-overload]
    beyond = (body.drop(columns=list(range(width)), errors="ignore") != "").any(axis=1)
    if beyond.any():
        is_numbered = len(body) > 1 and _is_numbering(first) and (lengths == width + 1).all()
        if is_numbered and not body.iloc[:, 1].str.match(" ").any():
            return header.shift(1, fill_value="")  # R gives its row names no header
        raise InputError(
            f"{source}, {row_list('line', body.index[beyond])}: more cells than the {width} of "
            "the first lines, so values would land in the wrong columns. Put quotation marks "
            "around a cell that holds the delimiter, or remove the extra cell."
        )
    if short := list(lengths.index[lengths <= max(header.index[header != ""], default=width - 1)]):
        found = f"{count(len(short), 'line')} ended early"
        note(f"{found}, and the missing cells count as blank: {row_list('line', short)}.")
    return header
