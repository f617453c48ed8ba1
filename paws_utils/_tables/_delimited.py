"""CSV and its kin: which character divides the cells, and whether quotation marks are syntax."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import pandas as pd

from paws_utils._core.errors import InputError
from paws_utils._core.files import FORMULA
from paws_utils._core.notes import note
from paws_utils._tables._cells import NUMBER, each_cell
from paws_utils._tables._sheet import LIMITS, Row, Sheet, grid, lines, row_list

# In order of preference: sentences and decimals hold commas far more often than tabs.
_DELIMITERS = "\t;|,"
# Stands for the delimiter of a file with one column, as no text file holds it.
_NONE = "\0"
_SAMPLE_LINES = 300


def read_delimited(content: bytes, source: str) -> Sheet:
    """Read UTF-8 text with any usual delimiter, quoted or not."""
    csv.field_size_limit(LIMITS["bytes"])
    sample = list(islice(filter(str.strip, lines(content, source)), _SAMPLE_LINES))
    delimiter: str | None = _find_delimiter(sample)
    if delimiter == _NONE and all(re.fullmatch(rf"\s*(?:{NUMBER}\s+)+", f"{s} ") for s in sample):
        delimiter = None  # spaces between plain numbers
    # Some people type a space after every comma.
    spaced = delimiter in (",", ";") and _is_spaced(sample, delimiter)
    parsed = None
    openings = ('\n"', f'{delimiter}"', f'{delimiter}{" " * spaced}"')
    if delimiter and (content[:1] == b'"' or any(x.encode() in content for x in openings)):
        parsed = _read_quoted(content, delimiter, spaced, source)
        if parsed is None:
            note(f"{source} is not CSV-quoted, so its quotation marks were kept as text.")
    rows = (line.rstrip("\n").split(delimiter) for line in lines(content, source))
    rows = ([cell.lstrip(" ") for cell in row] for row in rows) if spaced else rows
    cells, widths = parsed or grid(enumerate(rows, 1), source)
    if delimiter != "\t" and cells.size and b"'" in content:
        _unguard(cells)
    return Sheet(cells, source, unit="line", widths=widths)


def _usual(widths: Iterable[int]) -> tuple[int, int]:
    """Return the most common width above 1, and how many rows have it."""
    tally = Counter(width for width in widths if width > 1)
    return max(tally.items(), key=lambda item: item[::-1], default=(1, 0))


def _misfits(widths: list[int]) -> int:
    return len(widths) - _usual(widths)[1]


def _line_widths(sample: list[str], delimiter: str) -> list[int]:
    """Give each line the number of cells in its row, which may span several lines."""
    reader = csv.reader(sample, delimiter=delimiter)
    widths: list[int] = []
    for row in reader:
        widths += [len(row)] * (reader.line_num - len(widths))
    plain = [line.count(delimiter) + 1 for line in sample]
    return min(widths, plain, key=_misfits) if delimiter == "\t" else widths


def _find_delimiter(sample: list[str]) -> str:
    fits, starts = {}, {}
    for delimiter in _DELIMITERS:
        widths = _line_widths(sample, delimiter)
        # Title lines may lack the delimiter. From there on, most lines must have it.
        start = next((at for at, width in enumerate(widths) if width > 1), len(widths))
        divided = sum(width > 1 for width in widths)
        throughout = divided >= min(2, len(widths)) and divided > 0.6 * (len(widths) - start)
        if throughout or (divided and start == 0 and delimiter == "\t"):
            fits[delimiter], starts[delimiter] = _usual(widths)[1], start
    if not fits:
        return _NONE
    best = max(fits, key=fits.__getitem__)
    # A few ragged lines do not rule out a preferred delimiter, as missing the header does.
    best = next(d for d in fits if fits[d] >= 0.8 * fits[best] and starts[d] <= starts[best])
    return _NONE if best == "," and _are_decimals(sample) else best


def _are_decimals(sample: list[str]) -> bool:
    """Tell one column of numbers such as 0,25 from two columns such as id and answer."""
    titled = "," not in sample[0]
    body = [line.strip() for line in sample[titled:]]
    if not all(re.fullmatch(NUMBER, line) for line in body):
        return False
    wholes, _, fractions = zip(*(line.partition(",") for line in body), strict=True)
    if max(map(len, fractions)) > 1 or (titled and len(set(wholes)) < len(wholes)):
        return True
    return set(wholes) <= {"0", "1"} and not set(fractions) <= {"0", "1"}


def _is_spaced(sample: list[str], delimiter: str) -> bool:
    divided = [line for line in sample if delimiter in line]
    tight = re.search(rf"{delimiter}[^\s0-9]", divided[0])
    return not tight and all(f"{delimiter} " in line for line in divided)


def _quoted_rows(content: bytes, delimiter: str, spaced: bool, source: str) -> Iterator[Row]:
    reader = csv.reader(
        lines(content, source), delimiter=delimiter, skipinitialspace=spaced, strict=True
    )
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise csv.Error(
            f"{source}, line {start}: a quotation mark opens a cell and does not close at its "
            'end. Close it, and write a " inside a quoted cell as "". If this is the last line, '
            "the file may be cut short."
        ) from None


def _read_quoted(
    content: bytes, delimiter: str, spaced: bool, source: str
) -> "tuple[pd.DataFrame, pd.Series[int]] | None":
    """Read the file as CSV-quoted, or return None where its quotation marks are plain text.

    Counts alone cannot decide: two lone marks can merge rows and leave a well-formed table.
    """
    separator = delimiter.encode()
    plain = [
        line.count(separator) + 1 for line in io.BytesIO(content) if line.strip(b" \n" + separator)
    ]
    try:
        cells, widths = grid(_quoted_rows(content, delimiter, spaced, source), source)
    except csv.Error as error:
        width = _usual(plain)[0]
        ragged = delimiter != "\t" and max(plain) > width
        if ragged or _quoting_evidence(content, delimiter, len(plain)) > 0:
            raise InputError(str(error)) from None
        return None
    gain = _misfits(plain) - _misfits(widths.tolist())
    if delimiter != "\t":
        return (cells, widths) if gain >= 0 or max(plain) > _usual(widths)[0] else None
    swallowed = _rows_that_swallow(cells, _usual(plain)[0])
    if swallowed and gain > 0:
        raise InputError(
            f"{source}, {row_list('line', swallowed)}: a quoted cell runs on over what look like "
            "other rows. Close or remove its quotation mark, or save the table as xlsx or Parquet."
        )
    if swallowed or gain < 0:
        return None
    return (cells, widths) if gain or _quoting_evidence(content, "\t", len(plain)) > 0 else None


def _rows_that_swallow(cells: pd.DataFrame, width: int) -> list[int]:
    broken = (column[column.str.contains("\n", regex=False)] for _, column in cells.items())
    return [row for column in broken for row in column.index[column.str.count("\t") >= width - 1]]


def _quoting_evidence(content: bytes, delimiter: str, rows: int) -> int:
    """Count the cells that a CSV writer would have quoted, less the lines with stray marks."""
    edge = re.escape(delimiter).encode() + rb"\n"
    quoted = re.compile(rb'"(?<![^%b]")((?:[^"\n]++|"")*+)"(?![^%b])' % (edge, edge))
    insides = quoted.findall(content)
    stray = sum(b'"' in line for line in io.BytesIO(quoted.sub(b"", content)))
    if delimiter == "\t" and len(insides) < rows:
        # Unless it quotes all text, a writer needs a reason. Without one, this is a quotation.
        insides = [inside for inside in insides if re.search(rb'[",;\t]|^$', inside)]
    return len(insides) - stray


def _unguard(cells: pd.DataFrame) -> None:
    """Remove the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    for row, place in zip(
        *each_cell(cells, lambda t: t.str.startswith("'")).nonzero(), strict=True
    ):
        if FORMULA.match(text := str(cells.iat[row, place])[1:]):
            cells.iat[row, place] = text
            note("The apostrophe that guards a leading =, +, - or @ was removed.")
