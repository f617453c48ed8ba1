"""Columns that were not read, but may hold ratings under another header."""

from functools import cache

import numpy as np

from paws_utils._core.errors import list_some
from paws_utils._core.notes import warn
from paws_utils._tables import paste, question
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets.columns import RatedSheet
from paws_utils.ratings._sheets.headers import dimension_and_rater, divisions

_SEARCHED_ROWS = 1000


def refuse_misspelt_headers(sheet: RatedSheet, rubric: Rubric) -> None:
    """Ask about a column of numbers whose header is nearly a dimension's name."""
    table = sheet.table
    resembling = cache(rubric.resembling)  # a survey's thousands of headers share their words
    resembled = {
        key: dimension.name
        for key in sheet.unread
        for header in (table.columns[key].name, table.columns[key].above)
        for name, _ in divisions(header)
        if (dimension := resembling(name)) and not dimension_and_rater(table.columns[key], rubric)
    }
    numeric = sheet.with_numbers(resembled)
    if keys := [key for key in resembled if key in numeric]:
        ignored = table.names([*sheet.roles.get("ignore", []), *keys])
        raise question(
            table,
            f"{list_some(table.labels(keys))} may hold ratings of {resembled[keys[0]]} under a "
            "misspelt header. If so, correct the header, or add its spelling to that dimension's "
            "aliases in the rubric.",
            paste("If these are no ratings", {"ignore": ignored}),
        )


def warn_of_unread_numbers(sheet: RatedSheet, rubric: Rubric) -> None:
    """Point out columns of points of a scale that stand among the ratings, or to their right."""
    keys = list(sheet.table.columns)
    first = next(place for place, key in enumerate(keys) if key in sheet.ratings)
    nearby = set(keys[max(first - 1, 0) :])
    unread = [key for key in sheet.unread if key in nearby and "." not in key]
    numbers = sheet.numbers(unread, _SEARCHED_ROWS)
    doubtful = [
        key
        for key, values in zip(unread, numbers.to_numpy().T, strict=True)
        if len(distinct := np.unique(values[~np.isnan(values)])) > 1
        and any(scale.allows(distinct).all() for scale in rubric.scales)
    ]
    if doubtful:
        warn(
            f"{sheet.table.source} has numbers that were not read, as their headers name no "
            f"dimension: {list_some(sheet.table.labels(doubtful), 10)}. If they are ratings, "
            "correct the header or the rubric."
        )
