"""What the headers of a ratings sheet mean: a role such as item, or a dimension and its rater."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, takewhile
from typing import Any, Literal

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.checks import Flag, Names, typed
from paws_utils._core.errors import InputError, unknown
from paws_utils._core.notes import note
from paws_utils._tables import Column, Sheet, Table, name_key, parse_numbers
from paws_utils.ratings._ratings import ITEM_FACTS
from paws_utils.ratings._rubric import Rubric

RATING_ROLES = {
    "item": "item > item_id > item_no > response_id > pair_id > answer_id > hit_id > id > index",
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
    "status": "assignment_status",
}
# In people's ratings, a column called model would more likely say who wrote the response.
_MACHINE_ROLES = RATING_ROLES | {
    "rater": f"machine > {RATING_ROLES['rater']} > model",
    "value": f"{RATING_ROLES['value']} > predicted > prediction",
}
_RATER = re.compile(r"(?i:rater|annotator|judge|coder|grader)[\W_]*(\d+|[^\W\d_])|[Rr][\W_]?\d+")
_ITEM = re.compile(r"(?i)(item|pair|sentence|question|stimulus|text|example|sq)[\W_]*\d+")
# "Meaning score (1-5)" says no more than "Meaning".
_SCALE = re.compile(r"[(\[]\s*-?\d+\s*(-|–|to|\.\.|/)\s*\+?\d+\s*[)\]]")
_FILLER = re.compile(rf"(?i){_SCALE.pattern}|(?<![^\W_])(score|rating|value)s?(?![^\W\d_])")
_EDGES = " _-.:/()[],\n"
_BREAK = re.compile(r"[\W_]+|(?<=[^\W\d])(?=\d)|(?<=[a-z\d])(?=[A-Z])")


@dataclass(frozen=True)
class Choices:
    """The parameter `columns`, and whose values are to be read.

    `ratings` has a header, its dimension and its rater for each column that the user named. `keep`
    has further columns that say something about an item, each under a role of its own.
    """

    whose: Literal["people", "machines", "gold"]
    keep: dict[str, str]
    words: dict[str, str]
    encoding: str
    counts: bool | None
    roles: dict[str, list[str]] = field(default_factory=dict)
    ratings: list[tuple[str, str, str]] = field(default_factory=list)

    @property
    def headers(self) -> list[str]:
        """Every header that the user named."""
        named = (header for header, _, _ in self.ratings)
        return [*chain(*self.roles.values()), *named, *self.keep.values()]

    @property
    def usual_roles(self) -> dict[str, str]:
        """The aliases of each role."""
        return _MACHINE_ROLES if self.whose == "machines" else RATING_ROLES


def parse_choices(columns: Mapping[str, Any], keep: Sequence[str], rubric: Rubric) -> Choices:
    """Check the parameter `columns`. A dimension may have the name of a setting."""
    for name in (name for name in keep if name == "item" or rubric.find(name)):
        raise InputError(f"Cannot keep the column {name!r}, which names the item or a dimension.")
    settings = ("words", "encoding", "counts")
    own = {key: value for key, value in columns.items() if key in settings and not rubric.find(key)}
    choices = Choices(
        "people",
        {f"kept {name}": name for name in keep if name not in ITEM_FACTS},
        tables.read_words(own.get("words")),
        own.get("encoding", ""),
        typed(own.get("counts"), Flag | None, "counts"),
    )
    for key, value in ((key, value) for key, value in columns.items() if key not in own):
        dimension = rubric.find(key)
        if key in (*RATING_ROLES, "ignore", "join") and not dimension:
            choices.roles[key] = typed(value, Names, key)
            continue
        if not dimension and key != "raters":
            known = [*RATING_ROLES, "raters", "ignore", "join", *settings]
            raise unknown("entry in columns", key, known + [x.name for x in rubric.dimensions])
        if isinstance(value, list) and dimension:
            value = {f"rater {place}": header for place, header in enumerate(value, 1)}
        elif not isinstance(value, dict):
            value = {"" if dimension else header: header for header in typed(value, Names, key)}
        name = dimension.name if dimension else ""
        choices.ratings.extend((str(header), name, str(rater)) for rater, header in value.items())
    return choices


def _bare(header: str) -> str:
    return _FILLER.sub("", header).strip(_EDGES)


def is_rater(header: str) -> bool:
    """Tell whether a header is no more than a rater's mark, such as "Rater 2" or "R2"."""
    return bool(_RATER.fullmatch(_bare(header)))


def is_item(header: str) -> bool:
    """Tell whether a header is no more than an item's mark, such as "Pair 7"."""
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
    """Find one or two rows of headers, and the rows beneath them if there are any."""
    given = chain(*choices.roles.values())
    roles = set(map(name_key, (*tables.aliases(*choices.usual_roles.values()), *given)))

    def is_known(text: str) -> bool:
        dimension = len(text) < 80 and dimension_and_rater(Column(None, text), rubric)
        return bool(dimension) or name_key(text) in roles or is_rater(text)

    at, has_header = tables.find_header(sheet, is_known)
    above, header, below = (
        sheet.cells.iloc[n].str.strip().tolist() if 0 <= n < len(sheet.cells) else []
        for n in (at - 1, at, at + 1)
    )
    upper = lower = at
    if not sheet.named and at + 2 < len(sheet.cells) and _divides(header, below):
        lower, has_header = at + 1, True
    elif at and _completes(above, header, roles):
        upper, has_header = at - 1, True
    high, low = (sheet.cells.iloc[n].str.strip() for n in (upper, lower))
    plain = roles - {*tables.aliases(RATING_ROLES["value"])} | {""}
    overs = pd.Series(_spread(high.tolist()), high.index)
    overs = overs.mask(low.map(name_key).isin(plain) | (overs == low), "")
    cells = sheet.cells.drop(sheet.cells.index[upper:lower])
    if lower > upper:
        cells.iloc[upper, :] = low.where(low != "", high)
    rows = cells.index[upper + 1 : upper + 3]
    if described := list(takewhile(lambda row: _describes(cells.loc[row], low), rows)):
        note(f"Skipped as headers in {sheet.source}: {tables.row_list(sheet.unit, described)}.")
    if len(cells := cells.drop(described)) == upper + 1:
        return None
    table = tables.to_table(replace(sheet, cells=cells), upper, has_header)
    columns = {key: replace(c, above=overs[c.place or 0]) for key, c in table.columns.items()}
    return replace(table, headers=columns).opened(choices.headers)


def _describes(row: "pd.Series[str]", header: "pd.Series[str]") -> bool:
    """Tell a row that survey tools put under the header, with each column's wording or its id."""
    restates = any(name_key(a) == name_key(b) != "" for a, b in zip(row, header, strict=True))
    is_marked = restates or row[row != ""].str.startswith('{"').all()
    return bool(is_marked and parse_numbers(row).isna().all())


def _spread(row: list[str]) -> list[str]:
    """Carry each upper header rightwards, since CSV keeps only the first of merged cells."""
    return pd.Series(row).replace("", None).ffill().fillna("").tolist()


def _stacked(upper: list[str], lower: list[str]) -> list[tuple[str, str]]:
    pairs = zip(_spread(upper), lower, strict=True)
    return [(over, name) for over, name in pairs if name and name != over]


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
    fills = any(not name and name_key(x) in roles for x, name in zip(above, header, strict=True))
    return fills or len(set(pairs)) > len({name for _, name in pairs})
