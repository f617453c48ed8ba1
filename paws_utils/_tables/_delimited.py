"""CSV and its kin. The kit chooses the delimiter and the quoting, and pandas parses the text."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from paws_utils._core.files import FORMULA
from paws_utils._core.notes import note
from paws_utils._tables._cells import NUMBER, each_cell
from paws_utils._tables._quoting import choose_quoting, misfits, usual_width
from paws_utils._tables._sheet import LIMITS, Sheet, check_shape, lines, without_blanks

# In order of preference: sentences and decimals hold commas far more often than tabs.
_DELIMITERS = "\t;|,"
# The delimiter of a file with one column: a control character that text does not hold.
_NO_DELIMITER = "\x1f"
_SAMPLE_LINES = 300
_NUMBERS_BETWEEN_SPACES = re.compile(rf"\s*{NUMBER}(?:\s+{NUMBER})*\s*")
# A sentence with commas inside it, as opposed to a row such as "1, A cat sat., A cat lay."
_SENTENCE = re.compile(r"""[^\d,]+(?<![.?!"]),(?: [^,]*(?<![.?!]),)* [^,]*[.?!]["”']?\s*""")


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
    outline, is_quoted = choose_quoting(content, delimiter, spaced, source)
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
            even_lines[delimiter], first_divided[delimiter] = usual_width(widths)[1], divided[0]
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
    return min(quoted, unquoted, key=misfits) if delimiter == "\t" else quoted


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
