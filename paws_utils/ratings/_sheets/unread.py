"""Columns that were not read, but may hold ratings under another header."""

from functools import cache

from paws_utils._core.errors import list_some
from paws_utils._core.notes import warn
from paws_utils._tables import paste, question
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets.columns import RatedSheet
from paws_utils.ratings._sheets.headers import divisions

_SEARCHED_ROWS = 1000


def _like_ratings(sheet: RatedSheet, keys: list[str], rubric: Rubric) -> list[str]:
    """Return the columns whose numbers vary, and are all points of one of the scales."""
    numbers = sheet.numbers(keys, _SEARCHED_ROWS)
    return [
        key
        for key in numbers.columns[numbers.max() > numbers.min()]
        if any(scale.allows(numbers[key].dropna()).all() for scale in rubric.scales)
    ]


def refuse_misspelt_headers(sheet: RatedSheet, rubric: Rubric) -> None:
    """Ask about a column like ratings whose header is nearly a dimension's name."""
    table = sheet.table
    resembling = cache(rubric.resembling)  # a survey's thousands of headers share their words
    resembled = {
        key: dimension.name
        for key in sheet.unread
        for header in (table.columns[key].name, table.columns[key].above)
        for name, _ in divisions(header)
        if (dimension := resembling(name))
    }
    if keys := _like_ratings(sheet, list(resembled), rubric):
        ignored = table.names([*sheet.roles.get("ignore", []), *keys])
        raise question(
            table,
            f"{list_some(table.labels(keys))} may hold ratings of {resembled[keys[0]]} under a "
            "misspelt header. If so, correct the header, or add its spelling to that dimension's "
            "aliases in the rubric.",
            paste("If these are no ratings", {"ignore": ignored}),
        )


def warn_of_unread_numbers(sheet: RatedSheet, rubric: Rubric) -> None:
    """Point out columns like ratings that stand among the ratings, or to their right."""
    keys = list(sheet.table.columns)
    first = next(place for place, key in enumerate(keys) if key in sheet.ratings)
    nearby = set(keys[max(first - 1, 0) :])
    unread = [key for key in sheet.unread if key in nearby and "." not in key]
    if doubtful := _like_ratings(sheet, unread, rubric):
        warn(
            f"{sheet.table.source} has numbers that were not read, as their headers name no "
            f"dimension: {list_some(sheet.table.labels(doubtful), 10)}. If they are ratings, "
            "correct the header or the rubric."
        )
