"""What the headers of a ratings sheet mean: a role such as item, or a dimension and its rater."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, takewhile
from typing import Any

import numpy as np
import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, unknown
from paws_utils._core.notes import note
from paws_utils._core.parameters import as_list
from paws_utils._tables import Column, Sheet, Table, name_key, parse_numbers
from paws_utils.ratings._ratings import ITEM_FACTS
from paws_utils.ratings._rubric import Rubric

RATING_ROLES = {
    "item": "item > item_id > item_no > response_id > pair_id > answer_id > id > index",
    "rater": "rater > rater_id > rater_name > annotator > annotator_id > judge > coder > grader"
    " > worker > worker_id",
    "dimension": "dimension > criterion > aspect > variable",
    "value": "value > rating > score > grade",
    "group": "group > group_id > target_id > question_id",
    "target": "target > clean_target_sentence > target_sentence > sentence1 > reference_answer"
    " > original > text.question1",
    "response": "response > clean_utterance > utterance > sentence2 > student_answer > answer"
    " > paraphrase > text.question2",
    "provenance": "provenance",
}
# In people's ratings, a column called model would more likely say who wrote the response.
MACHINE_ROLES = RATING_ROLES | {
    "rater": f"machine > {RATING_ROLES['rater']} > model",
    "value": f"{RATING_ROLES['value']} > predicted > prediction",
    "ignore": "guess",
}
# A column or sheet with one of these words is worked out from the ratings, or remarks on them.
_NO_RATER = re.compile(
    r"(?<![^\W\d_])(bin|binary|mean|avg|average|median|mode|sd|std|var|sum|total|diff|"
    r"difference|gap|gold|final|consensus|adjudicated|resolved|provisional|agree|agreement|summary|"
    r"zscore|notes?|comments?|reason|explanation|confidence|time|count|number|num|reversed|"
    r"majority|range|spread|stdev|votes|raters|annotators|soft.label)"
    r"(?![^\W\d_])",
    re.IGNORECASE,
)
_RATER = re.compile(r"(?i:rater|annotator|judge|coder|grader)[\W_]*(\d+|[^\W\d_])|[Rr][\W_]?\d+")
_ITEM = re.compile(r"(?i)(item|pair|sentence|question|stimulus|text|example|sq)[\W_]*\d+")
# "Meaning score (1-5)" says no more than "Meaning".
_SCALE = re.compile(r"[(\[]\s*-?\d+\s*(-|–|to|\.\.|/)\s*\+?\d+\s*[)\]]")
_FILLER = re.compile(rf"{_SCALE.pattern}|(?<![^\W_])(score|rating)s?(?![^\W\d_])", re.IGNORECASE)
_EDGES = " _-.:/()[],\n"
_BREAK = re.compile(r"[\W_]+|(?<=[^\W\d])(?=\d)|(?<=[a-z\d])(?=[A-Z])")
_TOTALS = ("total", "totals", "sum", "mean", "means", "average", "avg", "median", "sd", "stdev")
_SEARCHED_ROWS = 50


@dataclass(frozen=True)
class Choices:
    """The `columns` parameter: columns by role, those of ratings, and the points of words.

    `keep` has further columns that say something about an item, each under a role of its own.
    """

    roles: dict[str, list[str]]
    ratings: list[tuple[str, str, str]]
    words: dict[str, str]
    keep: dict[str, str]
    of_machines: bool = False

    @property
    def headers(self) -> list[str]:
        """Every header that the user named."""
        return [
            *chain(*self.roles.values()),
            *(header for header, _, _ in self.ratings),
            *self.keep.values(),
        ]


def parse_choices(columns: Mapping[str, Any], keep: list[str], rubric: Rubric) -> Choices:
    """Check the `columns` parameter."""
    given = dict(columns)
    words = {} if rubric.find("words") else tables.read_words(given.pop("words", None))
    for name in keep:
        if name == "item" or rubric.find(name):
            raise InputError(
                f"Cannot keep the column {name!r}, which names the item or a dimension."
            )
    kept = {f"kept {name}": name for name in keep if name not in ITEM_FACTS}
    choices = Choices({}, [], words, kept)
    for key, value in given.items():
        if key in (*RATING_ROLES, "ignore") or (key == "join" and not rubric.find(key)):
            choices.roles[key] = [str(header) for header in as_list(value, key)]
            continue
        dimension = rubric.find(key)
        if not dimension and key != "raters":
            settings = [*RATING_ROLES, "raters", "ignore", "join", "words"]
            raise unknown("entry in columns", key, settings + [x.name for x in rubric.dimensions])
        if isinstance(value, dict):
            by_rater = value
        elif isinstance(value, list) and dimension:
            by_rater = {f"rater {place}": header for place, header in enumerate(value, 1)}
        else:
            by_rater = {"" if dimension else header: header for header in as_list(value, key)}
        name = dimension.name if dimension else ""
        choices.ratings.extend((str(head), name, str(rater)) for rater, head in by_rater.items())
    return choices


def rating_words(rubric: Rubric, choices: Choices) -> dict[str, str]:
    """Give a number for each word that is a rating, by which to tell the columns of ratings."""
    categories = (name for each in rubric.dimensions for name in each.categories)
    worded = (name for name in categories if any(map(str.isalpha, name)))
    return dict.fromkeys(map(tables.word_key, worded), "0") | choices.words


def is_derived(text: str) -> bool:
    """Tell whether a name marks a mean, a comment or the like, and so cannot be a rater's."""
    return bool(_NO_RATER.search(text))


def _bare(header: str) -> str:
    return _FILLER.sub("", header).strip(_EDGES)


def is_rater(header: str) -> bool:
    """Tell whether a header is no more than a rater's name, such as "Rater 2" or "R2"."""
    return bool(_RATER.fullmatch(_bare(header)))


def is_item(header: str) -> bool:
    """Tell whether a header is no more than an item's name, such as "Pair 7"."""
    return bool(_ITEM.fullmatch(_bare(header)))


@lru_cache(maxsize=tables.LIMITS["columns"])
def splits(header: str) -> list[tuple[str, str]]:
    """List each way to read a header as a name and the rest, the longest name first."""
    found = []
    for text in dict.fromkeys((header, _SCALE.sub("", header), _bare(header))):
        found.append((text, ""))
        for gap in [] if _SCALE.search(text) or len(text) > 200 else _BREAK.finditer(text):
            before, after = text[: gap.start()], text[gap.end() :]
            found += [(before.strip(_EDGES), _bare(after)), (after.strip(_EDGES), _bare(before))]
    return sorted(found, key=lambda split: -len(split[0]))


def dimension_and_rater(column: Column, rubric: Rubric) -> tuple[str, str] | None:
    """Read a column as a dimension's ratings. The rater is empty where the header names none."""
    for text, other in ((column.name, column.above), (column.above, column.name)):
        for name, rest in splits(text):
            if dimension := rubric.find(name):
                return dimension.name, tables.id_key(f"{_bare(other)} {rest}")
    return None


def find_table(sheet: Sheet, rubric: Rubric, choices: Choices) -> Table | None:
    """Find one or two rows of headers, and give any rows beneath under each column's label."""
    top = sheet.cells.head(_SEARCHED_ROWS)
    values = set(tables.aliases(RATING_ROLES["value"]))
    given = (header for headers in choices.roles.values() for header in headers)
    usual = MACHINE_ROLES if choices.of_machines else RATING_ROLES
    roles = {name_key(name) for name in (*tables.aliases(*usual.values()), *given)}
    upper, lower = (0, 0) if sheet.named else _header_rows(top, rubric, roles)
    high, low = (top.iloc[at].str.strip().tolist() for at in (upper, lower))
    columns = {}
    for place, over, own, name in zip(top.columns, _spread(high), high, low, strict=True):
        alone = not name or name == over or name_key(name) in roles - values
        column = Column(int(place), name or own) if alone else Column(int(place), name, over)
        columns[column.label] = column

    body = sheet.cells.iloc[lower + 1 :]
    again = tables.repeated_headers(body, top.iloc[lower])
    described = takewhile(lambda row: _describes(body.loc[row], low), body.index[:2])
    words = rating_words(rubric, choices)
    totals = list(takewhile(lambda row: _is_total(body.loc[row], words), body.index[::-1]))[::-1]
    skipped = {
        "above the table": list(top.index[:upper]),
        "as headers again": sorted({*again, *described}),
        "as totals or means below the table": totals,
    }
    for what, rows in skipped.items():
        if rows:
            note(f"Skipped {what} in {sheet.source}: {tables.row_list(sheet.unit, rows)}.")
            body = body.drop(rows, errors="ignore")
    if body.empty:
        return None
    header = pd.DataFrame([list(columns)], top.index[[lower]], top.columns, "str")
    table = tables.to_table(replace(sheet, cells=pd.concat([header, body]), named=True))
    return replace(table, headers=columns).opened(choices.headers)


def _describes(row: "pd.Series[str]", header: list[str]) -> bool:
    """Tell a row that survey tools put under the header, with each column's wording or its id."""
    cells = [(text, name) for text, name in zip(row, header, strict=True) if text]
    restates = any(name_key(text) == name_key(name) != "" for text, name in cells)
    is_worded = parse_numbers(row).isna().all()
    return bool(is_worded and (restates or all(text.startswith('{"') for text, _ in cells)))


def _is_total(row: "pd.Series[str]", ratings: Mapping[str, str]) -> bool:
    """Tell a row such as "Mean, 3.5, 4" from an item's: its one word says so."""
    words = row[(row != "") & parse_numbers(row).isna()]
    return len(words) == 1 and name_key(words.iloc[0]) in set(_TOTALS) - ratings.keys()


def _header_rows(top: pd.DataFrame, rubric: Rubric, roles: set[str]) -> tuple[int, int]:
    """Return the positions of the upper and the lower header row, which may be the same."""

    def is_known(text: str) -> bool:
        dimension = len(text) < 80 and dimension_and_rater(Column(None, text), rubric)
        return bool(dimension) or name_key(text) in roles or is_rater(text)

    rows = top.to_numpy().tolist()
    numbers = parse_numbers(pd.Series([*chain(*rows)])).notna().to_numpy().reshape(top.shape)
    # A row of data may name a rater and a dimension too, so its numbers count against it.
    scores = [sum(map(is_known, set(row))) for row in rows] - numbers.sum(axis=1)
    if scores.max() > 1:
        found = int((scores > max(1, scores.max() / 2)).argmax())
    else:
        found = int(np.argmax([len(set(row) - {""}) for row in np.where(numbers, "", rows)]))
    if found + 2 < len(rows) and _divides(rows[found], rows[found + 1]):
        return found, found + 1
    if found and _completes(rows[found - 1], rows[found], roles):
        return found - 1, found
    return found, found


def _spread(row: list[str]) -> list[str]:
    """Carry each upper header rightwards, since CSV keeps only the first of merged cells."""
    return pd.Series(row).replace("", None).ffill().fillna("").tolist()


def _stacked(upper: list[str], lower: list[str]) -> list[tuple[str, str]]:
    pairs = zip(_spread(upper), lower, strict=True)
    return [(over, name.strip()) for over, name in pairs if name and name != over]


def _divides(header: list[str], below: list[str]) -> bool:
    """Tell a second header row, which divides wide headers into columns, from a row of data."""
    pairs = _stacked(header, below)
    widths = Counter(over for over, _ in pairs)
    parts = [pair for pair in pairs if pair[0] and widths[pair[0]] > 1]
    worded = parse_numbers(pd.Series([name for _, name in pairs], dtype="str")).isna().all()
    # Raters may be numbered, but then the row has no item of its own.
    numbered = below[0] in ("", header[0]) and len(set(parts)) == len(parts)
    return len({name for _, name in parts}) > 1 and (bool(worded) or numbered)


def _completes(above: list[str], header: list[str], roles: set[str]) -> bool:
    """Tell an upper header row from a title: it tells equal headers apart, or fills in a blank."""
    pairs = _stacked(above, header)
    fills = any(
        not name and name_key(over) in roles for over, name in zip(above, header, strict=True)
    )
    return fills or len(set(pairs)) > len({name for _, name in pairs})
