"""Whether a text file's quotation marks are CSV's syntax or plain text.

pandas accepts any quotation marks in silence, and tells neither a row's line nor its length. So the
rows are outlined here from the positions of the delimiters, with and without quoting.
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paws_utils._core.errors import InputError
from paws_utils._core.notes import note
from paws_utils._tables._sheet import check_limit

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
    codes = np.frombuffer(content, np.uint8)
    is_separator = codes == ord(delimiter)
    is_separator |= codes == ord("\n")
    check_limit(source, int(np.count_nonzero(is_separator)), "cells")
    separators = np.flatnonzero(is_separator)
    unquoted = _outline(codes, separators, np.zeros(len(separators), bool))
    pieces = _split_at_quoted_cells(content, delimiter, spaced)
    if len(pieces) == 1:
        return unquoted, False
    ends = np.cumsum(np.fromiter(map(len, pieces), int))
    if pieces[-1]:
        quoted = _outline(codes, separators, np.searchsorted(ends, separators, "right") % 2 == 1)
        if _fits_as_quoted(delimiter, pieces, quoted, unquoted, source):
            return quoted, True
    else:
        is_ragged = delimiter != "\t" and unquoted.filled_widths.max() > unquoted.usual_width
        sound = _split_at_sound_cells(content, delimiter)
        if is_ragged or _looks_written_as_csv(sound, delimiter, len(unquoted.filled_widths)):
            raise InputError(
                f"{source}, line {_line_of(pieces, -2)}: a quotation mark opens a cell and does "
                'not close at its end. Close it, and write a " inside a quoted cell as "". If this '
                "is the last line, the file may be cut short."
            )
    note(f"{source} is not CSV-quoted, so its quotation marks were kept as text.")
    return unquoted, False


def _split_at_quoted_cells(content: bytes, delimiter: str, spaced: bool) -> list[bytes]:
    """Cut the text into pieces, of which every second one is a cell in quotation marks.

    A cell that is not closed properly takes all the rest, which leaves the last piece empty.
    """
    if b'"' not in content:
        return [content]
    separator = re.escape(delimiter) + r"\n"
    opening = f'(?<![^{separator}]) *"' if spaced else f'"(?<![^{separator}]")'
    return re.split(f'(?s)({opening}(?:[^"]++|"")*+(?:"(?=[{separator}])|.*))'.encode(), content)


def _split_at_sound_cells(content: bytes, delimiter: str) -> list[bytes]:
    """Do the same for only those quoted cells that are closed properly, on their own line."""
    separator = re.escape(delimiter) + r"\n"
    cell = rf'("(?<![^{separator}]")(?:[^"\n]++|"")*+"(?=[{separator}]))'
    return re.split(cell.encode(), content)


def _line_of(pieces: list[bytes], position: int) -> int:
    return 1 + sum(piece.count(b"\n") for piece in pieces[:position])


def _outline(
    codes: NDArray[np.uint8], separators: NDArray[np.intp], is_quoted: NDArray[np.bool_]
) -> Outline:
    """Find the rows from the positions of all delimiters and line feeds, some inside quotes."""
    is_line_feed = codes[separators] == ord("\n")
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
    delimiter: str, pieces: list[bytes], quoted: Outline, unquoted: Outline, source: str
) -> bool:
    """Choose between two readings that are both well-formed. Tab files are often not quoted."""
    rows_mended = unquoted.misfits - quoted.misfits
    if delimiter != "\t" and (
        rows_mended >= 0 or unquoted.filled_widths.max() > quoted.usual_width
    ):
        return True
    # Two lone marks can merge several rows into one, and still leave a well-formed table.
    delimiters_in_a_row = unquoted.usual_width - 1
    merging = [
        position
        for position in range(1, len(pieces), 2)
        if b"\n" in pieces[position]
        and pieces[position].count(delimiter.encode()) >= delimiters_in_a_row
    ]
    if delimiter != "\t":
        return not merging
    if merging and rows_mended > 0:
        raise InputError(
            f"{source}, line {_line_of(pieces, merging[0])}: a quoted cell runs on over what look "
            "like other rows. Close or remove its quotation mark, or save the table as xlsx or "
            "Parquet."
        )
    if merging or rows_mended < 0:
        return False
    return rows_mended > 0 or _looks_written_as_csv(pieces, delimiter, len(unquoted.filled_widths))


def _looks_written_as_csv(pieces: list[bytes], delimiter: str, rows: int) -> bool:
    """Tell whether the cells that a CSV writer would quote outnumber the lines with stray marks."""
    cells = pieces[1::2]
    stray_lines = re.findall(rb'"[^\n]*', b"".join(pieces[::2]))
    if delimiter == "\t" and len(cells) < rows:
        # Unless it quotes all text, a writer needs a reason. Without one, this is a quotation.
        cells = list(filter(_HAS_REASON_FOR_QUOTES.match, cells))
    return len(cells) > len(stray_lines)
