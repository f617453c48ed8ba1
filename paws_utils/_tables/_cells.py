"""What a cell's text means: a name, an id, a number or a label."""

import datetime
import json
import math
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from paws_utils._core.errors import InputError

NUMBER = r"[-+−]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
_WHOLE_NUMBER_WITH_ZEROS = r"^(-?(?:0|[1-9][0-9]*))[.,]0+$"

# Spreadsheets write true and false in their own language.
_YES = "true yes y t wahr vrai verdadero paraphrase duplicate equivalent label1"
_NO = (
    "false no n f falsch faux falso notparaphrase nonparaphrase notduplicate nonduplicate "
    "notequivalent label0"
)
_LABEL_WORDS = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys(_NO.split(), 0.0)
# How R, pandas and databases write a missing value.
_NO_VALUE = ("", "na", "n/a", "nan", "null", "none", "#n/a")
_OPPOSITE_OF_SIMILAR = re.compile(
    r"(?i)distance|dissimilar|differen|contradict|no[tn].?(paraphrase|duplicate|equivalent|same)"
)
# A number with its wording: "5 - Same", "5 (same)" or "Same (5)". "3 (or four)" is undecided.
_WORDING = r"(?!(?i:or|to)\b)[^\W\d]\D*"
_WORDED_POINT = re.compile(rf"({NUMBER})\s*[-–—=:.(),]\s*{_WORDING}|{_WORDING}\(({NUMBER})\)")


@lru_cache(maxsize=100_000)
def name_key(text: str) -> str:
    """Return what all spellings of a name share: its letters and digits, case-folded."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def word_key(text: str) -> str:
    """Return what all spellings of a word in a cell share, whatever their case and spaces."""
    return " ".join(id_key(unicodedata.normalize("NFKC", text)).casefold().split())


def id_key(text: str) -> str:
    """Return the form of an id to join on. A spreadsheet's 12.0 is 12, while 007 and 1.10 stay."""
    return re.sub(_WHOLE_NUMBER_WITH_ZEROS, r"\1", text.strip())


def id_keys(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Apply `id_key` to a column."""
    if cells.str.isalnum().all():  # The usual case, and far quicker to see than the pattern.
        return cells
    return cells.str.strip().str.replace(_WHOLE_NUMBER_WITH_ZEROS, r"\1", regex=True)


def runs_backwards(name: str) -> bool:
    """Tell whether a header suggests that a high value is no paraphrase, as with a distance."""
    return bool(_OPPOSITE_OF_SIMILAR.search(name))


def shared_start(texts: Collection[str]) -> str:
    """Return what all the texts begin with."""
    return os.path.commonprefix(list(texts))  # noqa: RUF071 (these are no paths)


def read_words(words: Any) -> dict[str, str]:
    """Check the setting `words`, which says what number each word in a column stands for."""
    if not words:
        return {}
    if isinstance(words, Mapping):
        numbers = {word_key(as_text(word)): as_text(number) for word, number in words.items()}
        if None not in words and all(re.fullmatch(f"{NUMBER}|", n) for n in numbers.values()):
            return numbers
    raise InputError(
        "words must map each word to a number, or to null for no answer, as in "
        f"words: {{accept: 1, reject: 0, ignore: null}}. Found {words!r}."
    )


def once_for_each(
    cells: "pd.Series[str]", function: Callable[["pd.Series[str]"], "pd.Series[Any]"]
) -> "pd.Series[Any]":
    """Apply a function to a column's distinct texts only. A million ratings have very few."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    values = function(pd.Series(distinct, dtype="str")).array.take(codes)
    return pd.Series(values, cells.index, name=cells.name)


def translate(cells: "pd.Series[str]", words: Mapping[str, str]) -> "pd.Series[str]":
    """Put numbers in the place of the user's `words`, and of a point such as "5 - Same"."""

    def translated(text: str) -> str:
        if words and word_key(text) in words:
            return words[word_key(text)]
        point = _WORDED_POINT.fullmatch(text.strip())
        return (point[1] or point[2]) if point else text

    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    if not words and distinct.str.fullmatch(f"{NUMBER}|").all():
        return cells
    texts = pd.array([translated(text) for text in distinct.tolist()], dtype="str")
    return pd.Series(texts.take(codes), cells.index, name=cells.name)


def parse_numbers(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Read numbers, with a decimal point or comma. Anything else, or a blank, is NaN."""
    texts = compute.utf8_trim_whitespace(pa.array(cells.astype("str")))
    texts = compute.if_else(compute.match_substring_regex(texts, f"^{NUMBER}$"), texts, None)
    texts = compute.replace_substring(compute.replace_substring(texts, ",", "."), "−", "-")
    numbers = np.asarray(texts.cast(pa.float64()))
    return pd.Series(np.where(np.isinf(numbers), np.nan, numbers), cells.index, name=cells.name)


def parse_labels(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Read numbers, and words such as true, no or not_paraphrase as 1 and 0. The rest is NaN."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    values = parse_numbers(pd.Series(distinct)).to_numpy(copy=True)
    is_word = np.isnan(values)
    words = distinct[is_word].tolist()
    values[is_word] = [_LABEL_WORDS.get(name_key(str(word)), np.nan) for word in words]
    return pd.Series(values[codes], cells.index, name=cells.name)


def parse_classes(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Read labels of 1 and 0 alone."""
    labels = parse_labels(cells)
    return labels.where(labels.isin([0, 1]))


def is_absent(cells: "pd.Series[str]") -> "pd.Series[bool]":
    """Tell which cells of a column of numbers are blank, or stand for a missing value."""
    return cells.str.strip().str.lower().isin(_NO_VALUE)


def positions(values: "pd.Series[str]", others: "pd.Series[str]") -> NDArray[np.int64]:
    """Give each value's position among the others, or -1. pandas is slow at this for text."""
    texts, wanted = (pa.array(column, pa.large_string()) for column in (values, others))
    return np.asarray(compute.index_in(texts, value_set=wanted).fill_null(-1), dtype=np.int64)


def is_among(values: "pd.Series[str]", others: "pd.Series[str]") -> NDArray[np.bool_]:
    """Do what `isin` does, more quickly."""
    return positions(values, others) >= 0


def each_cell(
    frame: pd.DataFrame, function: Callable[["pd.Series[str]"], "pd.Series[Any]"]
) -> NDArray[Any]:
    """Apply a function of a column to a whole table in one go, since a survey has thousands."""
    if frame.shape[1] > len(frame):
        stacked = pd.Series(frame.to_numpy().ravel("F"), dtype="str")
    else:
        stacked = pd.concat([column for _, column in frame.items()], ignore_index=True)
    return function(stacked).to_numpy().reshape(frame.shape[::-1]).T


def as_text(value: object) -> str:
    """Write a typed value, from a workbook, Parquet or JSON, as its owner would see it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, np.ndarray | np.number | np.bool_):
        return as_text(value.tolist())
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, list | tuple | dict):
        return _JSON.encode(value)
    return str(value)


_JSON = json.JSONEncoder(ensure_ascii=False, skipkeys=True, default=as_text)
