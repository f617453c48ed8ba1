"""Whether a text file's quotation marks are CSV's syntax or plain text.

pandas accepts any quotation marks in silence, and tells neither a row's line nor its length. So the
rows are outlined here from the positions of the delimiters, with and without quoting.
"""

import re
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from paws_utils._core.errors import InputError
from paws_utils._core.notes import note
from paws_utils._tables._sheet import blocks, check_limit

Positions = NDArray[np.intp]
Widths = list[int] | NDArray[np.intp]
_HAS_REASON_FOR_QUOTES = re.compile(rb'""|"[^",;\t\n]*+[",;\t\n].')


@dataclass(frozen=True)
class Outline:
    """The rows that one reading of the quotation marks gives."""

    first_lines: NDArray[np.intp]
    widths: NDArray[np.intp]
    # The positions of the columns that hold anything, and the widths of the rows that do.
    filled_columns: list[int]
    filled_widths: NDArray[np.intp]

    @property
    def usual_width(self) -> int:
        return usual_width(self.filled_widths)[0]

    @property
    def misfits(self) -> int:
        return misfits(self.filled_widths)


def usual_width(widths: Widths) -> tuple[int, int]:
    """Return the most common number of cells above 1, and how many rows have it."""
    tally = np.bincount(np.asarray(widths, dtype=int), minlength=2)
    tally[:2] = 0
    return int(np.flatnonzero(tally == tally.max())[-1]), int(tally.max())


def misfits(widths: Widths) -> int:
    """Count the rows that do not have the usual number of cells."""
    return len(widths) - usual_width(widths)[1]


def choose_quoting(
    content: bytes, delimiter: str, spaced: bool, source: str
) -> tuple[Outline, bool]:
    """Outline the rows, and say whether the quotation marks are CSV's syntax or plain text."""
    separators = _separators(content, delimiter, source)
    is_line_feed = np.frombuffer(content, np.uint8)[separators] == ord("\n")
    unquoted = _outline(separators, is_line_feed, np.zeros(len(separators), bool))
    edge = re.escape(delimiter) + r"\n"
    opening = f'(?<![^{edge}]) *"' if spaced else f'"(?<![^{edge}]")'
    # A cell that is not closed properly takes all the rest of the text.
    cells = _spans(f'(?s){opening}(?:[^"]++|"")*+(?:"(?=[{edge}])|.*)', content)
    if not len(cells):
        return unquoted, False
    if cells[-1, 1] < len(content):
        quoted = _outline(separators, is_line_feed, _are_inside(separators, cells))
        if _fits_as_quoted(content, delimiter, cells, quoted, unquoted, source):
            return quoted, True
    else:
        is_ragged = delimiter != "\t" and unquoted.filled_widths.max() > unquoted.usual_width
        sound_cells = _spans(rf'{opening}(?:[^"\n]++|"")*+"(?=[{edge}])', content)
        if is_ragged or _looks_written_as_csv(content, delimiter, sound_cells, unquoted):
            raise InputError(
                f"{source}, line {_line_at(content, cells[-1, 0])}: a quotation mark opens a cell "
                'and does not close at its end. Close it, and write a " inside a quoted cell as '
                '"". If this is the last line, the file may be cut short.'
            )
    note(f"{source} is not CSV-quoted, so its quotation marks were kept as text.")
    return unquoted, False


def _separators(content: bytes, delimiter: str, source: str) -> Positions:
    """Find every delimiter and line feed."""
    found, total = [], 0
    for start, block in blocks(content):
        found.append(start + np.flatnonzero((block == ord(delimiter)) | (block == ord("\n"))))
        total += len(found[-1])
        check_limit(source, total, "cells")
    return np.concatenate(found)


def _spans(pattern: str, content: bytes) -> Positions:
    """Give the start and the end of each match, as a row."""
    matches = re.finditer(pattern.encode(), content) if b'"' in content else ()
    return np.fromiter(chain.from_iterable(match.span() for match in matches), int).reshape(-1, 2)


def _are_inside(positions: Positions, spans: Positions) -> NDArray[np.bool_]:
    return np.asarray(np.searchsorted(spans.ravel(), positions, "right") % 2 == 1)


def _line_at(content: bytes, position: int) -> int:
    return 1 + content.count(b"\n", 0, position)


def _outline(
    separators: Positions, is_line_feed: NDArray[np.bool_], is_quoted: NDArray[np.bool_]
) -> Outline:
    """Find the rows from the positions of all delimiters and line feeds, some inside quotes."""
    cell_ends, ends_row = separators[~is_quoted], is_line_feed[~is_quoted]
    last_cells = np.flatnonzero(ends_row)
    widths = np.diff(last_cells, prepend=-1)
    first_cells = last_cells - widths + 1
    last_lines = np.flatnonzero(~is_quoted[is_line_feed]) + 1
    is_filled = np.diff(cell_ends, prepend=-1) > 1
    columns = np.arange(len(cell_ends)) - np.repeat(first_cells, widths)
    return Outline(
        first_lines=np.append(0, last_lines[:-1]) + 1,
        widths=widths,
        filled_columns=np.flatnonzero(np.bincount(columns[is_filled])).tolist(),
        filled_widths=widths[np.logical_or.reduceat(is_filled, first_cells)],
    )


def _fits_as_quoted(
    content: bytes,
    delimiter: str,
    cells: Positions,
    quoted: Outline,
    unquoted: Outline,
    source: str,
) -> bool:
    """Choose between two readings that are both well-formed. Tab files are often not quoted."""
    rows_mended = unquoted.misfits - quoted.misfits
    is_ragged = unquoted.filled_widths.max() > quoted.usual_width
    if delimiter != "\t" and (rows_mended >= 0 or is_ragged):
        return True
    # Two lone marks can merge several rows into one, and still leave a well-formed table.
    merging = []
    if len(quoted.widths) < len(unquoted.widths):
        texts = ((start, content[start:end]) for start, end in cells.tolist())
        merging = [
            start
            for start, text in texts
            if b"\n" in text and text.count(delimiter.encode()) + 1 >= unquoted.usual_width
        ]
    if delimiter != "\t":
        return not merging
    if merging and rows_mended > 0:
        raise InputError(
            f"{source}, line {_line_at(content, merging[0])}: a quoted cell runs on over what look "
            "like other rows. Close or remove its quotation mark, or save the table as xlsx or "
            "Parquet."
        )
    if merging or rows_mended < 0:
        return False
    return rows_mended > 0 or _looks_written_as_csv(content, delimiter, cells, unquoted)


def _looks_written_as_csv(
    content: bytes, delimiter: str, cells: Positions, unquoted: Outline
) -> bool:
    """Tell whether the cells that a CSV writer would quote outnumber the lines with stray marks."""
    marks, line_feeds = _positions_of('"', content), _positions_of("\n", content)
    stray_lines = len(np.unique(np.searchsorted(line_feeds, marks[~_are_inside(marks, cells)])))
    if delimiter != "\t" or len(cells) >= len(unquoted.filled_widths):
        return len(cells) > stray_lines
    # Unless it quotes all text, a writer needs a reason. Without one, this is a quotation.
    with_reason = filter(None, (_HAS_REASON_FOR_QUOTES.match(content, *span) for span in cells))
    return len(list(islice(with_reason, stray_lines + 1))) > stray_lines


def _positions_of(character: str, content: bytes) -> Positions:
    found = (start + np.flatnonzero(block == ord(character)) for start, block in blocks(content))
    return np.concatenate(list(found))
