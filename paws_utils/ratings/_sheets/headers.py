"""The headers of a ratings sheet: which rows they fill, and which dimension and rater one names."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from itertools import chain, takewhile

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.notes import note
from paws_utils._tables import Column, Sheet, Table, name_key, parse_numbers
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets.choices import RATING_ROLES, Choices

_RATER = re.compile(r"(?i:rater|annotator|judge|coder|grader)[\W_]*(\d+|[^\W\d_])|[Rr][\W_]?\d+")
_ITEM = re.compile(r"(?i)(item|pair|sentence|question|stimulus|text|example|sq)[\W_]*\d+")
# "Meaning score (1-5)" says no more than "Meaning".
_SCALE = re.compile(r"[(\[]\s*-?\d+\s*(-|–|to|\.\.|/)\s*\+?\d+\s*[)\]]")
_FILLER = re.compile(rf"(?i){_SCALE.pattern}|(?<![^\W_])(score|rating|value)s?(?![^\W\d_])")
_EDGES = " _-.:/()[],\n"
# Words part at punctuation, before a digit, and before a capital as in meaningAnn.
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[^\W\d])(?=\d)|(?<=[a-z\d])(?=[A-Z])")
_LONGEST_HEADER = 200


def _without_filler(header: str) -> str:
    return _FILLER.sub("", header).strip(_EDGES)


def is_rater(header: str) -> bool:
    """Tell whether a header only numbers a rater, as "Rater 2" and "R2" do."""
    return bool(_RATER.fullmatch(_without_filler(header)))


def is_item(header: str) -> bool:
    """Tell whether a header only numbers an item, as "Pair 7" does."""
    return bool(_ITEM.fullmatch(_without_filler(header)))


@lru_cache(maxsize=tables.LIMITS["columns"])
def divisions(header: str) -> list[tuple[str, str]]:
    """List each way to divide a header into a name and the rest, the longest name first."""
    found = []
    for text in dict.fromkeys((header, _SCALE.sub("", header), _without_filler(header))):
        found.append((text, ""))
        if _SCALE.search(text) or len(text) > _LONGEST_HEADER:
            continue
        for gap in _WORD_BREAK.finditer(text):
            before, after = text[: gap.start()], text[gap.end() :]
            found.append((before.strip(_EDGES), _without_filler(after)))
            found.append((after.strip(_EDGES), _without_filler(before)))
    return sorted(found, key=lambda division: -len(division[0]))


def dimension_and_rater(column: Column, rubric: Rubric) -> tuple[str, str] | None:
    """Return the dimension that a column's header names, and what else it says: the rater."""
    for header, other_header in ((column.name, column.above), (column.above, column.name)):
        for name, rest in divisions(header):
            if dimension := rubric.find(name):
                return dimension.name, tables.id_key(f"{_without_filler(other_header)} {rest}")
    return None


def find_table(sheet: Sheet, rubric: Rubric, choices: Choices) -> Table | None:
    """Return the table beneath one or two rows of headers, or None if it has no rows."""
    role_headers = [
        *tables.aliases(*choices.usual_headers.values()),
        *chain(*choices.roles.values()),
    ]
    role_keys = set(map(name_key, role_headers))

    def is_known(text: str) -> bool:
        names_dimension = len(text) < 80 and dimension_and_rater(Column(None, text), rubric)
        return bool(names_dimension) or name_key(text) in role_keys or is_rater(text)

    start, has_header = tables.find_header(sheet, is_known)
    upper_headers: dict[int, str] = {}
    if (upper := _upper_header_row(sheet, start, role_keys)) is not None:
        sheet, upper_headers = _merge_header_rows(sheet, upper, role_keys)
        start, has_header = upper, True
    sheet = _without_survey_rows(sheet, start, choices.rating_words)
    if len(sheet.cells) == start + 1:
        return None
    table = tables.to_table(sheet, start, has_header)
    if upper_headers:
        columns = {
            key: replace(column, above=upper_headers[column.place or 0])
            for key, column in table.columns.items()
        }
        table = replace(table, headers=columns)
    return table.opened(choices.headers)


def _row(sheet: Sheet, position: int) -> list[str]:
    return [text.strip() for text in sheet.cells.iloc[position].tolist()]


def _upper_header_row(sheet: Sheet, start: int, role_keys: set[str]) -> int | None:
    """Return the position of the first of two header rows, if the row at `start` is one of them."""
    header = _row(sheet, start)
    has_rows_below = not sheet.named and start + 2 < len(sheet.cells)
    if has_rows_below and _is_lower_header(header, _row(sheet, start + 1)):
        return start
    if start and _is_upper_header(_row(sheet, start - 1), header, role_keys):
        return start - 1
    return None


def _spread(row: list[str]) -> list[str]:
    """Carry each header rightwards over blanks, since CSV keeps only the first of merged cells."""
    spread = [""]
    for text in row:
        spread.append(text or spread[-1])
    return spread[1:]


def _stacked(upper: list[str], lower: list[str]) -> list[tuple[str, str]]:
    """Pair each name of the lower row with the different one that stands over it."""
    pairs = zip(_spread(upper), lower, strict=True)
    return [(over, name) for over, name in pairs if name and name != over]


def _is_lower_header(header: list[str], below: list[str]) -> bool:
    """Tell a second header row, which divides wide headers into columns, from a row of data."""
    pairs = _stacked(header, below)
    widths = Counter(over for over, _ in pairs)
    parts = [(over, name) for over, name in pairs if over and widths[over] > 1]
    if len({name for _, name in parts}) < 2:
        return False
    has_no_number = parse_numbers(pd.Series([name for _, name in pairs], dtype="str")).isna().all()
    # Raters may be numbered, but then the row has no item of its own.
    numbers_raters = below[0] in ("", header[0]) and len(set(parts)) == len(parts)
    return bool(has_no_number) or numbers_raters


def _is_upper_header(above: list[str], header: list[str], role_keys: set[str]) -> bool:
    """Tell an upper header row from a title: it tells equal headers apart, or fills in a blank."""
    fills_a_blank = any(
        name_key(over) in role_keys and not name for over, name in zip(above, header, strict=True)
    )
    pairs = _stacked(above, header)
    return fills_a_blank or len(set(pairs)) > len({name for _, name in pairs})


def _merge_header_rows(
    sheet: Sheet, upper: int, role_keys: set[str]
) -> tuple[Sheet, dict[int, str]]:
    """Make one header row of two. Also return what stood above each column, by its place."""
    high, low = _row(sheet, upper), _row(sheet, upper + 1)
    # "item" is the item whatever stands over it, while "score" needs its dimension or rater.
    complete = role_keys - set(tables.aliases(RATING_ROLES["value"])) | {""}
    above = [
        "" if name_key(name) in complete or name == over else over
        for over, name in zip(_spread(high), low, strict=True)
    ]
    cells = sheet.cells.drop(sheet.cells.index[upper])
    cells.iloc[upper, :] = [name or over for over, name in zip(high, low, strict=True)]
    return replace(sheet, cells=cells), dict(zip(map(int, cells.columns), above, strict=True))


def _without_survey_rows(sheet: Sheet, start: int, rating_words: dict[str, str]) -> Sheet:
    """Drop the rows that survey tools put under the header, with each column's wording or id."""
    header = [name_key(name) for name in _row(sheet, start)]

    def describes_columns(position: int) -> bool:
        row = _row(sheet, position)
        restates = any(name and name == name_key(x) for name, x in zip(header, row, strict=True))
        holds_ids = all(text.startswith('{"') for text in row if text)
        if not (restates or holds_ids):
            return False
        return not parse_numbers(tables.translate(pd.Series(row), rating_words)).count()

    below = range(start + 1, min(start + 3, len(sheet.cells)))
    if not (rows := [sheet.cells.index[n] for n in takewhile(describes_columns, below)]):
        return sheet
    note(f"Skipped as headers in {sheet.source}: {tables.row_list(sheet.unit, rows)}.")
    return replace(sheet, cells=sheet.cells.drop(rows))
