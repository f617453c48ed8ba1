"""What a cell's text means: a name, an id, a number or a label."""

import datetime
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paws_utils._core.errors import InputError

NUMBER = r"[-+−]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
_WHOLE_NUMBER = r"^(-?(?:0|[1-9][0-9]*))[.,]0+$"

# Spreadsheets write true and false in their own language.
_YES = "true yes y t wahr vrai verdadero paraphrase duplicate equivalent label1"
_NO = (
    "false no n f falsch faux falso notparaphrase nonparaphrase notduplicate nonduplicate "
    "notequivalent label0"
)
# How R, pandas and databases write a missing value.
_NO_VALUE = ("", "na", "n/a", "nan", "null", "none", "#n/a")
_LABEL_WORDS = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys(_NO.split(), 0.0)
_BACKWARDS = re.compile(
    r"(?i)distance|dissimilar|differen|contradict|no[tn].?(paraphrase|duplicate|equivalent|same)"
)
# A number with its wording: "5 - Same", "5 (same)" or "Same (5)". "3 (or four)" is undecided.
_WORDING = r"(?!(?i:or|to)\b)[^\W\d]\D*"
_WORDED_POINT = re.compile(rf"({NUMBER})\s*[-–—=:.(),]\s*{_WORDING}|{_WORDING}\(({NUMBER})\)")


@lru_cache(maxsize=100_000)
def name_key(text: str) -> str:
    """Return what all spellings of a name share: its letters and digits, case-folded."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def runs_backwards(name: str) -> bool:
    """Tell whether a header suggests that a high value is no paraphrase, as with a distance."""
    return bool(_BACKWARDS.search(name))


def read_words(words: Any) -> dict[str, str]:
    """Check the setting `words`, which says what number each word in a column stands for."""
    mapping = words if isinstance(words, Mapping) else {"": words} if words else {}
    numbers = {word_key(as_text(word)): as_text(number) for word, number in mapping.items()}
    if "" in numbers or not all(re.fullmatch(f"(?:{NUMBER})?", n) for n in numbers.values()):
        raise InputError(
            "words must map each word to a number, or to null for no answer, as in "
            f"words: {{accept: 1, reject: 0, ignore: null}}. Found {words!r}."
        )
    return numbers


def word_key(text: str) -> str:
    """Return what all spellings of a word in a cell share, whatever their case and spaces."""
    return " ".join(id_key(unicodedata.normalize("NFKC", text)).casefold().split())


def translate(cells: "pd.Series[str]", words: Mapping[str, str]) -> "pd.Series[str]":
    """Put numbers in the place of the user's `words`, and of a point such as "5 - Same"."""

    def number(text: str) -> str:
        point = _WORDED_POINT.fullmatch(text.strip())
        return words.get(word_key(text), point[1] or point[2] if point else text)

    return cells.map({text: number(text) for text in cells.unique()}).astype("str")


def id_key(text: str) -> str:
    """Return the form of an id to join on. A spreadsheet's 12.0 is 12, while 007 and 1.10 stay."""
    return re.sub(_WHOLE_NUMBER, r"\1", text.strip())


def id_keys(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Apply `id_key` to a column."""
    return cells.str.strip().str.replace(_WHOLE_NUMBER, r"\1", regex=True)


def shared_start(texts: Collection[str]) -> str:
    """Return what all the texts begin with."""
    letters = zip(min(texts), max(texts), strict=False)
    return "".join(pair[0] for pair in takewhile(lambda pair: pair[0] == pair[1], letters))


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


def parse_classes(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Read labels of 1 and 0 alone."""
    labels = parse_labels(cells)
    return labels.where(labels.isin([0, 1]))


def is_absent(cells: "pd.Series[str]") -> "pd.Series[bool]":
    """Tell which cells of a column of numbers are blank, or stand for a missing value."""
    return cells.str.strip().str.lower().isin(_NO_VALUE)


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
    match value:
        case str():
            return value
        case _ if value is None or value is pd.NA or value is pd.NaT:
            return ""
        case np.ndarray() | np.number() | np.bool_():
            return as_text(value.tolist())
        case bool():
            return str(value).lower()
        case float():
            return "" if value != value else repr(value).removesuffix(".0")
        case bytes():
            return repr(value)
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case list() | tuple() | dict():
            return json.dumps(value, ensure_ascii=False, skipkeys=True, default=as_text)
    return str(value)
