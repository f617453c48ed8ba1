"""What a cell's text means: a name, an id, a number or a label."""

import ast
import datetime
import json
import re
import warnings

import numpy as np
import pandas as pd

NUMBER = r"[-+−]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
_WHOLE_NUMBER = r"^(-?(?:0|[1-9][0-9]*))[.,]0+$"
_BYTES_LITERAL = r"""b'(?:[^'\\]|\\.)*'|b"(?:[^"\\]|\\.)*["]"""

# Spreadsheets write true and false in their own language.
_YES = "true yes y t wahr vrai verdadero paraphrase duplicate equivalent label1"
_NO = (
    "false no n f falsch faux falso notparaphrase nonparaphrase notduplicate nonduplicate "
    "notequivalent label0"
)
# How R, pandas and databases write a missing value.
_NO_VALUE = ("", "na", "n/a", "nan", "null", "none", "#n/a")
_LABEL_WORDS = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys(_NO.split(), 0.0)


def name_key(text: str) -> str:
    """Return what all spellings of a name share: case, spaces and underscores do not count."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", text).casefold()


def id_key(text: str) -> str:
    """Return the form of an id to join on. A spreadsheet's 12.0 is 12, while 007 and 1.10 stay."""
    return re.sub(_WHOLE_NUMBER, r"\1", text.strip())


def id_keys(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Apply `id_key` to a column."""
    return cells.str.strip().str.replace(_WHOLE_NUMBER, r"\1", regex=True)


def parse_numbers(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Read numbers, with a decimal point or comma. Anything else, or a blank, is NaN."""
    text = cells.astype("str").str.strip()
    plain = text.where(text.str.fullmatch(NUMBER)).str.replace(",", ".").str.replace("−", "-")
    numbers = plain.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    return pd.Series(np.where(np.isinf(numbers), np.nan, numbers), cells.index, name=cells.name)


def parse_labels(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Read numbers, and words such as true, no or not_paraphrase as 1 and 0. The rest is NaN."""
    numbers = parse_numbers(cells)
    words = cells[numbers.isna()]
    meanings = {word: _LABEL_WORDS.get(name_key(word), np.nan) for word in words.unique()}
    return numbers.fillna(words.map(meanings).astype(float))


def is_absent(cells: "pd.Series[str]") -> "pd.Series[bool]":
    """Tell which cells of a column of numbers are blank, or stand for a missing value."""
    return cells.str.strip().str.lower().isin(_NO_VALUE)


def as_text(value: object) -> str:
    """Write a typed value, from a workbook, Parquet or JSON, as its owner would see it."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return "" if value != value else repr(value).removesuffix(".0")
        case bytes():
            return repr(value)
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def decode_literals(cells: "pd.Series[str]") -> "pd.Series[str] | None":
    """Decode a column that Python wrote as b'...'. Return None for any other column."""
    opens = cells.str.startswith(("b'", 'b"'))
    if 2 * opens.sum() <= (cells != "").sum():
        return None
    literal = cells.str.fullmatch(_BYTES_LITERAL)
    with warnings.catch_warnings(action="ignore"):  # about unknown escapes, which stay as they are
        decoded = cells.mask(literal, cells[literal].map(_decode_literal))
    return None if decoded.equals(cells) else decoded


def _decode_literal(text: str) -> str:
    try:
        return str(ast.literal_eval(text), "utf-8")
    except (SyntaxError, ValueError):
        return text
