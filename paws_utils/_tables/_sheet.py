"""A grid of text cells, which every file format is read into, and the limits on its size."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from paws_utils._core.errors import InputError, list_some
from paws_utils._tables._cells import each_cell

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
Row = tuple[int, list[str]]
# Rows turn into compact Arrow strings this many at a time, which bounds the memory.
_BATCH = 20_000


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
    """Refuse a text that is far too long. Its row's label follows `place` in the message."""
    lengths = texts.str.len()
    fix = "Shorten or remove it; an unclosed quotation mark can also cause this."
    check_limit(f"{place} {lengths.idxmax()},", lengths.max(), "characters in one sentence", fix)


def lines(content: bytes, source: str) -> Iterator[str]:
    """Go through the lines of UTF-8 text, unless there are too many."""
    check_limit(source, content.count(b"\n"), "rows")
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="\n")


@dataclass(frozen=True, eq=False)
class Sheet:
    """The cells of one file or worksheet, less its blank rows and columns.

    The index of `cells` is each row's number as the user sees it, which messages call a `unit`,
    and the columns are positions in the file, from 0. Where the format itself names the columns
    (`named`), the names are row 0. `widths` holds the number of cells on each line of a text file.
    """

    cells: pd.DataFrame = field(repr=False)
    source: str
    name: str = ""
    unit: str = "row"
    named: bool = False
    widths: "pd.Series[int] | None" = field(default=None, repr=False)


def row_list(unit: str, rows: Iterable[object], limit: int = 5) -> str:
    """Return "line 3" or "lines 3, 8"."""
    numbers = list(rows)
    return f"{unit}{'s' if len(numbers) > 1 else ''} {list_some(numbers, limit)}"


def grid(rows: Iterable[Row], source: str) -> tuple[pd.DataFrame, "pd.Series[int]"]:
    """Gather numbered rows of any length into cells, and give each row's length beside them."""
    frames, widths = [], []
    remaining, height, widest = iter(rows), 0, 0
    while batch := list(islice(remaining, _BATCH)):
        lists = pa.array([cells for _, cells in batch], pa.list_(pa.large_string()))
        starts, lengths = lists.offsets.to_numpy()[:-1], np.diff(lists.offsets.to_numpy())
        height, widest = height + len(batch), max(widest, int(lengths.max()))
        check_shape(source, height, widest)
        # Blank columns are left out here already, as a stray cell can bring thousands.
        filled = np.flatnonzero(compute.binary_length(lists.values).to_numpy())
        columns = {
            place: pd.array(
                lists.values.take(pa.array(starts + place, mask=lengths <= place)), "str"
            )
            for place in np.unique(filled - np.repeat(starts, lengths)[filled]).tolist()
        }
        numbers = [number for number, _ in batch]
        frames.append(pd.DataFrame(columns, index=numbers))
        widths.append(pd.Series(lengths, index=numbers))
    if not frames:
        return pd.DataFrame(), pd.Series(dtype=int)
    places = np.unique(np.concatenate([frame.columns for frame in frames])).astype(int)
    cells = pd.concat(frame.reindex(columns=places).astype("str") for frame in frames)
    cells = without_blanks(cells)
    return cells, pd.concat(widths).loc[cells.index]


def without_blanks(cells: pd.DataFrame) -> pd.DataFrame:
    """Empty the cells that hold only white space, and drop the rows and columns with nothing."""
    if cells.empty:
        return pd.DataFrame()
    # -1 is a cell to empty, 0 an empty one, and 1 a filled one.
    states = each_cell(
        cells, lambda t: (t != "").astype("int8").mask(t.isna() | t.str.isspace(), -1)
    )
    for place, marks in zip(cells.columns, (states < 0).T, strict=True):
        if marks.any():
            cells[place] = cells[place].mask(marks, "")
    filled = states > 0
    rows, columns = (np.flatnonzero(filled.any(axis=axis)) for axis in (1, 0))
    cells = cells.take(rows) if len(rows) < len(cells) else cells
    return cells.take(columns, axis=1) if len(columns) < cells.shape[1] else cells
