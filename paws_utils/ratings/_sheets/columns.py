"""Which columns of a sheet play a role, such as the item, and which hold ratings.

Only `columns` and the headers decide this. A header that is left over is reported as not read.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._tables import Sheet, Table
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets.choices import RATING_ROLES, Choices
from paws_utils.ratings._sheets.headers import dimension_and_rater, find_table, is_item, is_rater

# The rater of the column meaning, where it stands beside meaning_Ann and meaning_Tom.
UNNAMED = "(unnamed)"
# What annotation tools call the rater and the status, in a list with an entry for each rating.
_LIST_FIELDS = {
    "rater": [
        *tables.aliases(RATING_ROLES["rater"]),
        *("raters", "annotators", "user", "user_id", "completed_by"),
    ],
    "status": ["status"],
}
# The item and the group may be named by a column that has another role too.
_NEVER_SHARED = ("target", "response", "rater", "dimension")
# A rating may be written as "4/5" or "good".
_MARK = r"\d{1,3}\b.*|[^\W\d]+"
_LIST_PLACE = re.compile(r"\.(\d+)(?=\.|$)")


class RatingColumn(NamedTuple):
    """What the header of a column of ratings says. Either part may be empty.

    `name` is the rater's or, where each row is a rater's, the item's.
    """

    dimension: str
    name: str


@dataclass(eq=False)
class RatedSheet:
    """One sheet's table, with the columns of each role and the columns of ratings.

    It is read by a `rubric` and the user's `choices`. `owner` is the rater, if no cell says.
    """

    table: Table
    rubric: Rubric
    choices: Choices
    roles: dict[str, list[str]] = field(default_factory=dict)
    ratings: dict[str, RatingColumn] = field(default_factory=dict)
    owner: str = ""

    @property
    def words(self) -> dict[str, str]:
        """The words that stand for a rating."""
        return self.choices.rating_words

    @property
    def names(self) -> set[str]:
        """What the headers of the ratings say beside their dimension."""
        return {column.name for column in self.ratings.values()}

    @property
    def unread(self) -> list[str]:
        """The columns that have no role and hold no ratings."""
        read = {key for keys in self.roles.values() for key in keys} | set(self.ratings)
        return [key for key in self.table.columns if key not in read]

    def role(self, role: str) -> "pd.Series[str]":
        """Return the cells of a role's column."""
        return self.table.frame[self.roles[role][0]]

    def numbers(self, keys: Iterable[str], rows: int | None = None) -> pd.DataFrame:
        """Read columns as ratings, in their first `rows`. What is no rating is NaN."""
        frame = self.table.frame[list(keys)][:rows]
        if frame.empty:
            return frame.astype(float)

        def read(texts: "pd.Series[str]") -> "pd.Series[float]":
            return tables.parse_numbers(tables.translate(texts, self.words))

        values = tables.each_cell(frame, lambda cells: tables.once_for_each(cells, read))
        return pd.DataFrame(values, frame.index, frame.columns)

    def with_numbers(self, keys: Iterable[str]) -> set[str]:
        """Return those of the columns that hold a rating in any row."""
        found = self.numbers(keys).notna().any()
        return set(found.index[found])

    def list_place(self, key: str) -> str:
        """Return a column's place in the JSON list that it came from, such as "2", or nothing."""
        place = self.table.columns[key].place is None and _LIST_PLACE.search(key)
        return place[1] if place else ""

    def describe(self) -> str:
        """Say how the sheet was read."""
        table, read = self.table, self.roles | {"ratings": list(self.ratings)}
        unread = list_some(table.labels(self.unread + read.pop("ignore", [])), 20)
        parts = [f"{role} from {list_some(table.labels(keys), 3)}" for role, keys in read.items()]
        account = f"{table.source} has {count(len(table.frame), 'row')}: {'; '.join(parts)}."
        return f"{account} Columns not read: {unread}." if unread else account


def is_list_field(path: str, role: str) -> bool:
    """Tell whether a path such as annotations.0.completed_by leads to a rater, or a status."""
    return _LIST_PLACE.sub("", path).rpartition(".")[2] in _LIST_FIELDS[role]


def find_columns(grid: Sheet, rubric: Rubric, choices: Choices) -> RatedSheet | None:
    """Read a sheet's headers, unless it has no rows. It may turn out to hold no ratings."""
    if (table := find_table(grid, rubric, choices)) is None:
        return None
    lists = [str(key) for key, cell in table.frame.iloc[0].items() if re.match(r'\[["\d{]', cell)]
    table = table.opened(f"{key}." for key in lists)
    sheet = RatedSheet(table, rubric, choices)
    by_header = {
        key: RatingColumn(*found)
        for key, column in table.columns.items()
        if key not in lists and (found := dimension_and_rater(column, rubric))
    }
    _add_named_columns(sheet, headers_name_dimensions=bool(by_header))
    _add_usual_roles(sheet)
    _add_usual_ratings(sheet, by_header)
    _fill_in_dimensions(sheet)
    # These come last, so that naming such a column changes nothing in how the rest is read.
    carried = {role: [header] for role, header in choices.keep.items()}
    for role, references in (carried | {"join": choices.roles.get("join", [])}).items():
        if keys := [key for reference in references for key in table.find(reference)]:
            sheet.roles[role] = keys[:1]
    return sheet


def _add_named_columns(sheet: RatedSheet, headers_name_dimensions: bool) -> None:
    table = sheet.table
    if sheet.choices.for_machines:  # a letter or a number means a place in the people's sheet only
        unplaced = {key: replace(column, place=None) for key, column in table.columns.items()}
        table = replace(table, headers=unplaced)
    for role, references in sheet.choices.roles.items():
        keys = [key for reference in references for key in table.find(reference)]
        if keys and role in ("item", "ignore"):
            sheet.roles[role] = keys
        elif keys and role != "join":
            sheet.roles[role] = [table.column(references[0])]
    for header, dimension, rater in sheet.choices.ratings:
        if "*" in header and header not in table.columns:
            unread = set(sheet.unread)
            matches = pattern_matches(table, header).items()
            sheet.ratings |= {
                k: RatingColumn(dimension, name) for k, name in matches if k in unread
            }
        # Beside meaning_A and meaning_B, `raters: [A, B]` names people, and no column by letter.
        elif dimension or not headers_name_dimensions or header in table.columns:
            sheet.ratings |= dict.fromkeys(table.find(header), RatingColumn(dimension, rater))
    apart = [sheet.roles[role][0] for role in _NEVER_SHARED if role in sheet.roles]
    if twice := [key for key in apart if apart.count(key) > 1 or key in sheet.ratings]:
        raise InputError(f"{table.source}: {twice[0]!r} is named for two roles. Change one.")


def pattern_matches(table: Table, pattern: str) -> dict[str, str]:
    """Find the columns whose header fits a pattern such as "Q1_*", each with what * stands for."""
    if "*" not in pattern:
        return {}
    before, _, after = map(re.escape, pattern.partition("*"))
    expression = re.compile(f"(?is){before}(.*){after}")
    names = {
        key: match[1].strip() or key
        for key, column in table.columns.items()
        if (match := expression.fullmatch(f"{column.above} {column.name}".strip()))
    }
    if len(set(names.values())) < len(names):
        return dict(zip(names, table.labels(names), strict=True))
    return names


def _add_usual_roles(sheet: RatedSheet) -> None:
    # A rubric may call a dimension "score" or "answer", which is then no role.
    free = [
        key
        for key in sheet.unread
        if not (sheet.table.columns[key].above or sheet.list_place(key) or sheet.rubric.find(key))
    ]
    unwanted = [role for role, named in sheet.choices.roles.items() if not named]
    usual = sheet.choices.usual_headers
    open_roles = {role: usual[role] for role in usual if role not in (*sheet.roles, *unwanted)}
    for role, key in tables.assign_roles(sheet.table, open_roles, among=free).items():
        sheet.roles[role] = [key]


def _add_usual_ratings(sheet: RatedSheet, by_header: dict[str, RatingColumn]) -> None:
    """Take the columns whose header names a dimension; failing those, a rater, value or item."""
    values = sheet.roles.pop("value", [])
    named = {column.dimension for column in sheet.ratings.values()}
    found = {
        key: by_header[key]
        for key in sheet.unread
        if key in by_header and by_header[key].dimension not in named
    }
    numeric = sheet.with_numbers(found)
    found = _inside_lists(sheet, found, numeric) or _inside_records(sheet, found) or found
    found = _without_comments(sheet, found, numeric)
    if sheet.choices.one_value_a_row or "rater" in sheet.roles:
        found = _one_for_each_dimension(found)
    sheet.ratings |= _beside_plain_headers(found)
    if not sheet.ratings:
        sheet.ratings = _numbered(sheet, is_rater) or dict.fromkeys(values, RatingColumn("", ""))
    if not sheet.ratings and "item" not in sheet.roles:
        items = _numbered(sheet, is_item)
        sheet.ratings = items if len(items) > 1 else {}


def _inside_lists(
    sheet: RatedSheet, found: dict[str, RatingColumn], numeric: set[str]
) -> dict[str, RatingColumn]:
    """Return the ratings that are entries of a list, each named by its place there."""
    return {
        key: RatingColumn(column.dimension, sheet.list_place(key))
        for key, column in found.items()
        if sheet.list_place(key) and key in numeric and not is_list_field(key, "rater")
    }


def _inside_records(sheet: RatedSheet, found: dict[str, RatingColumn]) -> dict[str, RatingColumn]:
    """Return the ratings in a JSON field that is named after their dimension, as meaning.Ann."""
    if sheet.table.unit != "record":
        return {}
    return {
        key: column
        for key, column in found.items()
        if "." in key and sheet.rubric.find(key.split(".")[0])
    }


def _without_comments(
    sheet: RatedSheet, found: dict[str, RatingColumn], numeric: set[str]
) -> dict[str, RatingColumn]:
    """Leave out a column of free text. Marks and words that recur stay, as they may be ratings."""
    ratings = dict(found)
    for key in found:
        if key not in numeric and len(ratings) > 1:
            texts = sheet.table.frame[key].replace("", None)
            holds_marks = 2 * sheet.table.frame[key].str.fullmatch(_MARK).sum() > len(texts)
            if 2 * texts.nunique() >= texts.count() and not holds_marks:
                del ratings[key]
    return ratings


def _one_for_each_dimension(found: dict[str, RatingColumn]) -> dict[str, RatingColumn]:
    """Where a row is one rater's, no header names a rater."""
    if len({column.name for column in found.values()}) == 1:  # as in Answer.meaning, Answer.ease
        return {key: column._replace(name="") for key, column in found.items()}
    return {key: column for key, column in found.items() if not column.name} or found


def _beside_plain_headers(found: dict[str, RatingColumn]) -> dict[str, RatingColumn]:
    """Sort out a plain header such as meaning that stands beside longer ones.

    One longer header, as meaning_confidence, is no set of raters. Beside two or more, the plain one
    is the odd one out, and is asked about later.
    """
    plain = {column.dimension for column in found.values() if not column.name}
    longer = Counter(column.dimension for column in found.values() if column.name)
    ratings = {}
    for key, (dimension, name) in found.items():
        if longer[dimension] > 1:
            ratings[key] = RatingColumn(dimension, name or UNNAMED)
        elif not name or dimension not in plain:
            ratings[key] = RatingColumn(dimension, name)
    return ratings


def _numbered(sheet: RatedSheet, is_numbered: Callable[[str], bool]) -> dict[str, RatingColumn]:
    """Return the columns of numbers under a header such as "Rater 2" or "Pair 7"."""
    columns = sheet.table.columns
    found = {
        key: RatingColumn("", header)
        for key in sheet.unread
        for header in (columns[key].name, columns[key].above)
        if is_numbered(header)
    }
    numeric = sheet.with_numbers(found)
    return {key: column for key, column in found.items() if key in numeric}


def _fill_in_dimensions(sheet: RatedSheet) -> None:
    """Give a column that names no dimension its row's, the rubric's only one, or its tab's."""
    if sheet.ratings and all(column.dimension for column in sheet.ratings.values()):
        sheet.roles.pop("dimension", None)
    elif "dimension" not in sheet.roles:
        is_single = len(sheet.rubric.dimensions) == 1
        default = sheet.rubric.dimensions[0] if is_single else sheet.rubric.find(sheet.table.sheet)
        sheet.ratings = {
            key: RatingColumn(column.dimension or (default.name if default else ""), column.name)
            for key, column in sheet.ratings.items()
            if column.dimension or default
        }
