"""CSV and its kin. The kit chooses the delimiter and the quoting, and pandas parses the text.

pandas accepts any quotation marks in silence, and tells neither a row's line nor its length. So the
rows are first outlined from the positions of the delimiters, with and without quoting.
"""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from paws_utils._core.errors import InputError
from paws_utils._core.files import FORMULA
from paws_utils._core.notes import note
from paws_utils._tables._cells import NUMBER, each_cell
from paws_utils._tables._sheet import (
    LIMITS,
    Sheet,
    blocks,
    check_limit,
    check_shape,
    lines,
    without_blanks,
)

# In order of preference: sentences and decimals hold commas far more often than tabs.
_DELIMITERS = "\t;|,"
# The delimiter of a file with one column: a control character that text does not hold.
_NO_DELIMITER = "\x1f"
_SAMPLE_LINES = 300
_NUMBERS_BETWEEN_SPACES = re.compile(rf"\s*{NUMBER}(?:\s+{NUMBER})*\s*")
# A sentence with commas inside it, as opposed to a row such as "1, A cat sat., A cat lay."
_SENTENCE = re.compile(r"""[^\d,]+(?<![.?!"]),(?: [^,]*(?<![.?!]),)* [^,]*[.?!]["”']?\s*""")
Positions = NDArray[np.intp]
Widths = list[int] | NDArray[np.intp]
_HAS_REASON_FOR_QUOTES = re.compile(rb'""|"[^",;\t\n]*+[",;\t\n].')


@dataclass(frozen=True)
class _Outline:
    """The rows that one reading of the quotation marks gives."""

    first_lines: NDArray[np.intp]
    widths: NDArray[np.intp]
    # The positions of the columns that hold anything, and the widths of the rows that do.
    filled_columns: list[int]
    filled_widths: NDArray[np.intp]

    @property
    def usual_width(self) -> int:
        return _usual_width(self.filled_widths)[0]

    @property
    def misfits(self) -> int:
        return _misfits(self.filled_widths)


def read_delimited(content: bytes, source: str) -> Sheet:
    """Read UTF-8 text with any usual delimiter, quoted or not."""
    sample = list(islice(filter(str.strip, lines(content, source)), _SAMPLE_LINES))
    if not sample:
        return Sheet(pd.DataFrame(), source)
    delimiter = _find_delimiter(sample)
    is_numeric = delimiter == _NO_DELIMITER and all(map(_NUMBERS_BETWEEN_SPACES.fullmatch, sample))
    if is_numeric and any(" " in line.strip() for line in sample):
        content = b"\n".join(b"\t".join(line.split()) for line in content.splitlines())
        delimiter = "\t"
    spaced = delimiter in ",;" and _has_space_after(delimiter, sample)
    if not content.endswith(b"\n"):
        content += b"\n"
    outline, is_quoted = _choose_quoting(content, delimiter, spaced, source)
    width = int(outline.widths.max())
    check_shape(source, len(outline.widths), width)
    # pandas takes the number of columns from the first line, so that has to be the widest.
    needs_header = outline.widths[0] < width
    if needs_header:
        content = delimiter.encode() * (width - 1) + b"\n" + content
    cells = pd.read_csv(
        io.BytesIO(content),
        sep=delimiter,
        header=0 if needs_header else None,
        names=range(width),
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        skipinitialspace=spaced,
        usecols=outline.filled_columns or [0],
        dtype=pd.ArrowDtype(pa.large_string()),  # several times quicker than "str"
        na_filter=False,
        skip_blank_lines=False,
    )
    cells = cells.astype("str").set_axis(pd.Index(outline.first_lines))
    cells = without_blanks(cells)
    if delimiter != "\t" and not cells.empty:
        _remove_formula_guards(cells)
    return Sheet(cells, source, unit="line", widths=pd.Series(outline.widths, outline.first_lines))


def _find_delimiter(sample: list[str]) -> str:
    """Take the most preferred delimiter that divides the lines about as evenly as the best one."""
    even_lines: Counter[str] = Counter()
    first_divided = {}
    for delimiter in _DELIMITERS:
        widths = _sample_widths(sample, delimiter)
        divided = [number for number, width in enumerate(widths) if width > 1]
        if not divided:
            continue
        # Title lines may lack the delimiter. From there on, most lines must have it.
        enough = len(divided) >= min(2, len(widths))
        throughout = enough and len(divided) > 0.6 * (len(widths) - divided[0])
        if throughout or (delimiter == "\t" and divided[0] == 0):
            even_lines[delimiter], first_divided[delimiter] = _usual_width(widths)[1], divided[0]
    if not even_lines:
        return _NO_DELIMITER
    ((best, most),) = even_lines.most_common(1)
    # A few ragged lines do not rule out a preferred delimiter, but missing the header does.
    chosen = next(
        delimiter
        for delimiter, number in even_lines.items()
        if number >= 0.8 * most and first_divided[delimiter] <= first_divided[best]
    )
    if chosen == "," and (_are_decimals(sample) or _are_sentences(sample)):
        return _NO_DELIMITER
    return chosen


def _sample_widths(sample: list[str], delimiter: str) -> list[int]:
    """Give each line the number of cells in its row, which may span several lines."""
    unquoted = [line.count(delimiter) + 1 for line in sample]
    if max(unquoted) == 1:
        return unquoted
    csv.field_size_limit(LIMITS["bytes"])
    reader = csv.reader(sample, delimiter=delimiter)
    quoted: list[int] = []
    for row in reader:
        quoted += [len(row)] * (reader.line_num - len(quoted))
    return min(quoted, unquoted, key=_misfits) if delimiter == "\t" else quoted


def _are_decimals(sample: list[str]) -> bool:
    """Tell one column of numbers such as 0,25 from two columns such as id and answer."""
    has_header = "," not in sample[0]
    body = [line.strip() for line in (sample[1:] if has_header else sample)]
    if not all(re.fullmatch(NUMBER, line) for line in body):
        return False
    before, _, after = zip(*(line.partition(",") for line in body), strict=True)
    # Ids would not repeat, and an answer would have one digit.
    if max(map(len, after)) > 1 or (has_header and len(set(before)) < len(before)):
        return True
    return set(before) <= {"0", "1"} and not set(after) <= {"0", "1"}


def _are_sentences(sample: list[str]) -> bool:
    """Tell one column of sentences, whose commas are punctuation, from several columns."""
    is_sentence = [bool(_SENTENCE.fullmatch(line)) for line in sample if "," in line]
    return is_sentence[0] and sum(is_sentence) > len(is_sentence) / 2


def _has_space_after(delimiter: str, sample: list[str]) -> bool:
    """Some people type a space after every comma."""
    divided = [line for line in sample if delimiter in line]
    is_tight = re.search(rf"{delimiter}[^\s0-9]", divided[0])
    return not is_tight and all(f"{delimiter} " in line for line in divided)


def _remove_formula_guards(cells: pd.DataFrame) -> None:
    """Remove the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    has_apostrophe = each_cell(cells, lambda texts: texts.str.startswith("'"))
    for position in np.flatnonzero(has_apostrophe.any(axis=0)).tolist():
        place = cells.columns[position]
        bare = cells[place][has_apostrophe[:, position]].str[1:]
        if len(formulas := bare[[bool(FORMULA.match(text)) for text in bare]]):
            cells.loc[formulas.index, place] = formulas
            note("The apostrophe that guards a leading =, +, - or @ was removed.")


def _usual_width(widths: Widths) -> tuple[int, int]:
    """Return the most common number of cells above 1, and how many rows have it."""
    tally = np.bincount(np.asarray(widths, dtype=int), minlength=2)
    tally[:2] = 0
    return int(np.flatnonzero(tally == tally.max())[-1]), int(tally.max())


def _misfits(widths: Widths) -> int:
    """Count the rows that do not have the usual number of cells."""
    return len(widths) - _usual_width(widths)[1]


def _choose_quoting(
    content: bytes, delimiter: str, spaced: bool, source: str
) -> tuple[_Outline, bool]:
    """Outline the rows, and say whether the quotation marks are CSV's syntax or plain text."""
    separators = _separators(content, delimiter, source)
    is_line_feed = np.frombuffer(content, np.uint8)[separators] == ord("\n")
    edge = re.escape(delimiter) + r"\n"
    opening = f'(?<![^{edge}]) *"' if spaced else f'"(?<![^{edge}]")'
    # A cell that is not closed properly takes all the rest of the text.
    cells = _spans(f'(?s){opening}(?:[^"]++|"")*+(?:"(?=[{edge}])|.*)', content)
    is_well_formed = not len(cells) or cells[-1, 1] < len(content)
    is_quoted = _are_inside(separators, cells if is_well_formed else cells[:-1])
    quoted = _outline(separators, is_line_feed, is_quoted)
    if not len(cells) or (is_well_formed and delimiter != "\t" and not quoted.misfits):
        return quoted, True
    unquoted = _outline(separators, is_line_feed, np.zeros(len(separators), bool))
    if is_well_formed:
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
    return np.fromiter(chain.from_iterable(map(re.Match.span, matches)), int).reshape(-1, 2)


def _are_inside(positions: Positions, spans: Positions) -> NDArray[np.bool_]:
    return np.asarray(np.searchsorted(spans.ravel(), positions, "right") % 2 == 1)


def _line_at(content: bytes, position: int) -> int:
    return 1 + content.count(b"\n", 0, position)


def _outline(
    separators: Positions, is_line_feed: NDArray[np.bool_], is_quoted: NDArray[np.bool_]
) -> _Outline:
    """Find the rows from the positions of all delimiters and line feeds, some inside quotes."""
    cell_ends, ends_row = separators[~is_quoted], is_line_feed[~is_quoted]
    last_cells = np.flatnonzero(ends_row)
    widths = np.diff(last_cells, prepend=-1)
    first_cells = last_cells - widths + 1
    last_lines = np.flatnonzero(~is_quoted[is_line_feed]) + 1
    is_filled = np.diff(cell_ends, prepend=-1) > 1
    columns = np.arange(len(cell_ends)) - np.repeat(first_cells, widths)
    return _Outline(
        first_lines=np.append(0, last_lines[:-1]) + 1,
        widths=widths,
        filled_columns=np.flatnonzero(np.bincount(columns[is_filled])).tolist(),
        filled_widths=widths[np.logical_or.reduceat(is_filled, first_cells)],
    )


def _fits_as_quoted(
    content: bytes,
    delimiter: str,
    cells: Positions,
    quoted: _Outline,
    unquoted: _Outline,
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
    content: bytes, delimiter: str, cells: Positions, unquoted: _Outline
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
