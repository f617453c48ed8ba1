"""A grid of text cells, which every file format is read into, and the limits on its size."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from paws_utils._core.errors import InputError, list_some
from paws_utils._tables._cells import as_text, each_cell

LIMITS = {
    "bytes": 1_000_000_000,
    "bytes when unpacked": 2_000_000_000,
    "rows": 5_000_000,
    "columns": 20_000,
    "cells": 100_000_000,
    "cells in blank rows and columns": 5_000_000,
    "bytes of repeated text": 400_000_000,
    "characters in one sentence": 100_000,
}


@dataclass(frozen=True, eq=False)
class Sheet:
    """The cells of one file or worksheet, without its blank rows and columns.

    The index of `cells` is each row's number as the user sees it, and `unit` is what messages call
    a row, such as "line". The columns are positions in the file, from 0. If the format itself names
    the columns, the sheet is `named` and the names are row 0. For a text file, `widths` holds the
    number of cells on each line.
    """

    cells: pd.DataFrame = field(repr=False)
    source: str
    name: str = ""
    unit: str = "row"
    named: bool = False
    widths: "pd.Series[int] | None" = field(default=None, repr=False)


def check_limit(source: str, size: int, unit: str, fix: str = "Split it, or cut it down.") -> None:
    """Refuse a size past its limit."""
    if size > LIMITS[unit]:
        raise InputError(f"{source} is past the limit of {LIMITS[unit]:,} {unit}. {fix}")


def check_shape(source: str, rows: int, columns: int) -> None:
    """Refuse a grid that is too long, too wide, or both together."""
    check_limit(source, rows, "rows")
    check_limit(source, columns, "columns")
    check_limit(source, rows * columns, "cells")


def check_sentences(place: str, texts: "pd.Series[str]") -> None:
    """Refuse a text that is far too long. Its row's number follows `place` in the message."""
    lengths = texts.str.len()
    fix = "Shorten or remove it; an unclosed quotation mark can also cause this."
    check_limit(f"{place} {lengths.idxmax()},", lengths.max(), "characters in one sentence", fix)


def blocks(content: bytes) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """Go through bytes in arrays that fit the processor's cache, each with its position."""
    codes, size = np.frombuffer(content, np.uint8), 2**18
    return ((start, codes[start : start + size]) for start in range(0, len(codes), size))


def lines(content: bytes, source: str) -> Iterator[str]:
    """Go through the lines of UTF-8 text, unless there are too many."""
    line_feeds = sum(np.count_nonzero(block == ord("\n")) for _, block in blocks(content))
    check_limit(source, int(line_feeds), "rows")
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="\n")


def row_list(unit: str, rows: Iterable[object], limit: int = 5) -> str:
    """Return "line 3" or "lines 3, 8"."""
    numbers = list(rows)
    return f"{unit}{'s' if len(numbers) > 1 else ''} {list_some(numbers, limit)}"


def text_column(values: Sequence[Any]) -> pd.api.extensions.ExtensionArray:
    """Turn Python values of any types into a column of text."""
    if not set(map(type, values)) <= {str, NoneType}:
        values = list(map(as_text, values))
    return pd.array(pa.array(values, pa.large_string()), dtype="str")


def without_blanks(cells: pd.DataFrame) -> pd.DataFrame:
    """Empty the cells that hold only white space, and drop the rows and columns with nothing."""
    if cells.empty:
        return pd.DataFrame()
    needs_emptying = each_cell(cells, lambda texts: texts.isna() | texts.str.isspace())
    for position in np.flatnonzero(needs_emptying.any(axis=0)).tolist():
        place = cells.columns[position]
        cells[place] = cells[place].mask(needs_emptying[:, position], "")
    is_filled = each_cell(cells, lambda texts: texts != "")
    rows, columns = np.flatnonzero(is_filled.any(axis=1)), np.flatnonzero(is_filled.any(axis=0))
    if len(rows) < len(cells):
        cells = cells.take(rows)
    return cells.take(columns, axis=1) if len(columns) < cells.shape[1] else cells
