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

IsKnown = Callable[[str], bool]
_SEARCHED_ROWS = 50
# What pandas calls an index that has no name.
_NO_NAME = re.compile(r"Unnamed: \d+(\.\d+)?|__index_level_0__")
_TOTAL = re.compile(
    r"(?i)((grand|class|overall) )?(totals?|sum|means?|average|avg|median|sd|stdev)\W*"
)
_EXTREMES = {"max", "min"}
_BYTES_LITERAL = ("b'", 'b"')


def read_table(
    data: Source, *, sheet: str | None = None, expected: Iterable[object] = (), encoding: str = ""
) -> Table:
    """Read a file's table. The `expected` column names help to find its sheet and its header.

    `sheet` names a worksheet or a list of records. A caller whose parameter `split` does that
    passes it even where it is empty, so that a question can offer it.
    """
    names = [str(name) for name in expected]
    keys = set(map(name_key, names)) - {""}

    def is_known(text: str) -> bool:
        return name_key(text[:200]) in keys

    def fit(candidate: Sheet) -> tuple[bool, bool, int]:
        is_named = bool(sheet) and name_key(candidate.name) == name_key(str(sheet))
        # A dotted path may start with the name of a list of records.
        starts_path = any(name.startswith(f"{candidate.name}.") for name in names)
        return is_named, starts_path, max(_known_names(candidate, is_known))

    sheets = read_sheets(data, hidden=[sheet or ""], encoding=encoding)
    chosen = sheets[0]
    if len(sheets) > 1:
        fits = {candidate: fit(candidate) for candidate in sheets}
        chosen, *rivals = (other for other in sheets if fits[other] == max(fits.values()))
        if rivals:
            raise _which_sheet(data, [chosen, *rivals], has_split=sheet is not None)
        others = [other.name for other in sheets if other is not chosen]
        note(f"Only {chosen.name} was read, and not {list_some(others)}.")
    return to_table(chosen, *find_header(chosen, is_known)).opened(names)


def _which_sheet(data: Source, sheets: list[Sheet], has_split: bool) -> InputError:
    names = [sheet.name for sheet in sheets]
    if has_split:
        advice = "\n\n".join(paste(f"For {name}", split=name) for name in names[:5])
    else:
        advice = f"Name a column by its path, as in {names[0]}.COLUMN."
    return InputError(
        f"{shown_source(data)} has several sheets or lists that could hold the table: "
        f"{list_some(names)}.\n\n{advice}"
    )


def _known_names(sheet: Sheet, is_known: IsKnown) -> list[int]:
    """Count the known names in each of the first rows, less its numbers, which suggest data."""
    top = sheet.cells.head(_SEARCHED_ROWS)
    numbers = (~np.isnan(each_cell(top, parse_numbers))).sum(axis=1)
    words = np.where(np.isnan(each_cell(top, parse_labels)), top, "")
    known = np.array([sum(map(is_known, set(row) - {""})) for row in words])
    return list(known - numbers)


def find_header(sheet: Sheet, is_known: IsKnown) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether that row is a header."""
    if sheet.named:
        return 0, True
    known = _known_names(sheet, is_known)
    if max(known) > 1:
        # A row of data could match by chance, so the first good match wins.
        enough = max(1, max(known) / 2)
        return next(position for position, names in enumerate(known) if names > enough), True
    top = sheet.cells.head(_SEARCHED_ROWS)
    start = _first_row_below_titles(top)
    if known[start] > 0 or _looks_like_header(top.iloc[start:]):
        return start, True
    # A header with one name, beside an unnamed index, passes for a title. pandas calls it 0.
    if start > 0 and (known[start - 1] > 0 or str(top.iat[start - 1, -1]) == "0"):
        return start - 1, True
    return start, False


def _first_row_below_titles(top: pd.DataFrame) -> int:
    """A title fills few cells, or is one text that is merged across the table."""
    rows = [[cell for cell in row if cell] for row in top.to_numpy().tolist()]
    is_text = parse_labels(pd.Series([row[0] for row in rows])).isna()
    usual_cells = np.median([len(row) for row in rows])
    for position, row in enumerate(rows):
        is_merged = len(row) > 2 and len(set(row)) == 1 and is_text[position]
        if len(row) > usual_cells / 2 and not is_merged:
            return position
    return 0


def _looks_like_header(rows: pd.DataFrame) -> bool:
    """Judge a first row with no known name: a header has words above numbers or labels."""
    first = rows.iloc[0].str.strip()
    names = [name for name in first if name]
    if len(names) > 1 and names == [str(number) for number in range(len(names))]:
        # pandas numbers the columns that have no names; a first row of 0 and 1 is no such header.
        return len(names) > 2 or not rows.iloc[1:, -1].str.fullmatch(r"\d+").all()
    text, label, number = 0, 1, 2
    is_label = each_cell(rows, lambda cells: parse_labels(cells.str.rstrip(".! ")).notna())
    is_number = each_cell(rows, lambda cells: parse_numbers(cells).notna())
    kinds = np.select([is_number, is_label], [number, label], text)
    usual = np.median(kinds[1:], axis=0) if len(rows) > 1 else kinds[0]
    if (usual >= label).any():
        # In a single column of replies, a phrase at the top is one more reply.
        is_reply = first.str.contains(" ") & (usual < number) & (len(first) == 1)
        return bool(((kinds[0] < np.floor(usual)) & ~is_absent(first) & ~is_reply).any())
    # With few values to judge by, a header is no sentence, and is unlike the cells below it.
    is_data = first.str.fullmatch(r"(?s).* .*[.?!]") | (rows.iloc[1:] == rows.iloc[0]).any()
    is_data |= (kinds[0] > text) & (usual > text)
    return not (is_data & (first != "")).any()


def to_table(sheet: Sheet, start: int = 0, has_header: bool = True) -> Table:
    """Name the columns of the table that begins at `start`. One with no name is "column N"."""
    if has_header:
        header, body = sheet.cells.iloc[start], sheet.cells.iloc[start + 1 :]
    else:
        header, body = pd.Series("", sheet.cells.columns), sheet.cells.iloc[start:]
        note(f"{sheet.source} has no header, so its first {sheet.unit} was read as data.")
    skipped = {
        "above the table": list(sheet.cells.index[:start]),
        "as repeats of the header": _repeats_of(header, body),
        "as totals or means below the table": _totals(body),
    }
    for reason, rows in skipped.items():
        if rows:
            note(f"Skipped {reason} in {sheet.source}: {row_list(sheet.unit, rows)}.")
            body = body.drop(rows, errors="ignore")
    if body.empty:
        raise InputError(f"{sheet.source} has a header but no rows. Check that it was saved whole.")
    if sheet.widths is not None:
        header = _checked_against_lines(header, body, sheet.widths, sheet.source)
    names = {place: _column_name(text) for place, text in header.to_dict().items()}
    if unused := [place for place in names if not names[place] and (body[place] == "").all()]:
        body = body.drop(columns=unused)
    row_names = None
    is_unnamed = has_header and body.shape[1] > 1 and not names[body.columns[0]]
    if is_unnamed and _is_numbering(body.iloc[:, 0]):
        row_names, body = body.iloc[:, 0], body.iloc[:, 1:]
    headers: dict[str, Column] = {}
    for place in map(int, body.columns):
        name = names[place]
        key = f"{name} (column {place + 1})" if name in headers else name
        headers[key or f"column {place + 1}"] = Column(place, name)
    frame = _decode_bytes_literals(body.set_axis(list(headers), axis=1))
    return Table(frame, sheet.source, headers, sheet.name, sheet.unit, has_header, row_names)


def _column_name(text: str) -> str:
    return "" if _NO_NAME.fullmatch(text) else text.strip()


def _is_numbering(cells: "pd.Series[str]") -> bool:
    return bool(cells.str.isdecimal().all()) and cells.is_unique


def _repeats_of(header: "pd.Series[str]", body: pd.DataFrame) -> list[int]:
    """Find the header again further down, as in files that were joined end to end."""
    is_alike = body.iloc[:, -1] == header.iloc[-1]
    if len(header) == 1 or not is_alike.any() or parse_numbers(header).count():
        return []
    alike = body[is_alike]
    return list(alike.index[(alike == header).all(axis=1)])


def _totals(body: pd.DataFrame) -> list[int]:
    """Find closing rows such as "Mean, 3.5, 4". An item may be called "sum", so more has to fit."""
    totals: list[int] = []
    closing = body.iloc[1:].tail(3)
    rows = closing.to_numpy().tolist()
    # Max alone may be a pupil.
    has_extremes = {cell.lower() for cells in rows for cell in cells} >= _EXTREMES

    def is_title(text: str) -> bool:
        return bool(_TOTAL.fullmatch(text)) or (has_extremes and text.lower() in _EXTREMES)

    for number, cells in zip(closing.index, rows, strict=True):
        if "" in cells or any(map(is_title, cells)):
            above = body.loc[:number].drop([*totals, number])
            if _is_total(pd.Series(cells, body.columns), above, is_title):
                totals.append(number)
    return totals


def _is_total(row: "pd.Series[str]", above: pd.DataFrame, is_title: IsKnown) -> bool:
    numbers = parse_numbers(row).dropna()
    words = row[row != ""].drop(numbers.index)
    if len(words) != 1:
        return False
    values = above[numbers.index].apply(parse_numbers).astype(float)
    if is_title(words.iloc[0]):
        summaries = (
            values.agg(summary) for summary in ("mean", "median", "std", "sum", *_EXTREMES)
        )
        is_summary = any(np.allclose(numbers, summary, atol=0.05) for summary in summaries)
        return is_summary or bool((row == "").any())
    # Under any other words, it must be the sum or the mean, and lack a text that all others have.
    above_blanks = above.loc[:, row == ""]
    lacks_text = ((above_blanks != "").all() & parse_numbers(above_blanks.iloc[0]).isna()).any()
    is_sum = np.allclose(numbers, values.sum()) and (numbers > values.max()).any()
    alone_has_fractions = ((numbers % 1 > 0) & ~(values % 1 > 0).any()).any()
    is_mean = alone_has_fractions and np.allclose(numbers, values.mean(), atol=0.05)
    return bool(lacks_text and (is_sum or is_mean))


def _checked_against_lines(
    header: "pd.Series[str]", body: pd.DataFrame, all_widths: "pd.Series[int]", source: str
) -> "pd.Series[str]":
    """Check that the lines of a text file have as many cells as its header, which is returned."""
    widths = all_widths.loc[body.index]
    width = int(widths.mode().iloc[0] if header.name is None else all_widths[header.name])  # type: ignore[call-overload]
    beyond = body.drop(columns=list(range(width)), errors="ignore")
    if (is_too_long := (beyond != "").any(axis=1)).any():
        is_numbered = len(body) > 1 and _is_numbering(body.iloc[:, 0])
        is_one_longer = (widths == width + 1).all()
        if is_numbered and is_one_longer and not body.iloc[:, 1].str.startswith(" ").any():
            return header.shift(1, fill_value="")  # R gives its row names no header
        raise InputError(
            f"{source}, {row_list('line', body.index[is_too_long])}: more cells than the {width} "
            "of the first lines, so values would land in the wrong columns. Put quotation marks "
            "around a cell that holds the delimiter, or remove the extra cell."
        )
    last_named = max(header.index[header != ""], default=width - 1)
    if short := list(widths.index[widths <= last_named]):
        note(
            f"{count(len(short), 'line')} ended early, and the missing cells count as blank: "
            f"{row_list('line', short)}."
        )
    return header


def _decode_bytes_literals(frame: pd.DataFrame) -> pd.DataFrame:
    """Undo the b'...' that Python 3 writes for bytes, as Google's script for PAWS-QQP does."""
    is_literal = each_cell(frame.head(1000), lambda cells: cells.str.startswith(_BYTES_LITERAL))
    for name in frame.columns[is_literal.mean(axis=0) > 0.5]:
        with warnings.catch_warnings(action="ignore"):  # about unknown escapes, which stay
            frame[name] = frame[name].map(_decode_bytes_literal)
        note(f"The column {name!r} held Python b'...' literals, which were decoded.")
    return frame


def _decode_bytes_literal(text: str) -> str:
    try:
        return str(ast.literal_eval(text), "utf-8") if text.startswith(_BYTES_LITERAL) else text
    except (SyntaxError, ValueError, TypeError):
        return text
