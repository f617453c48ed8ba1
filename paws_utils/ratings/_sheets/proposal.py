"""The question for a sheet in which no header names a dimension of the rubric."""

from collections import Counter
from itertools import dropwhile, takewhile
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, list_some
from paws_utils._tables import Column, candidates, paste, question, shared_start
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets.headers import RATING_ROLES, is_rater, splits
from paws_utils.ratings._sheets.items import proposals
from paws_utils.ratings._sheets.layout import Layout
from paws_utils.ratings._sheets.raters import worked_out

_MOST_COLUMNS = 30


def ask_for_ratings(layout: Layout, rubric: Rubric, one_rater: bool) -> InputError:
    """Offer the last run of numbers as the ratings: by `one_rater`, or by one in each column."""
    table, own = layout.table, [each.name for each in rubric.dimensions]
    doubt = f"no header names a dimension of the rubric ({list_some(own, 10)})."
    keys = [*layout.slots] or candidates(table, RATING_ROLES["value"], layout.unused)
    if not (keys := keys or _last_numbers(layout)):
        return question(table, doubt)
    if len(keys) > _MOST_COLUMNS:
        survey = {"rater": table.names(table.columns)[0], own[0]: shared_start(keys) + "*"}
        return question(table, doubt, paste("If rows are raters, and columns are items", survey))
    layout.slots = dict.fromkeys(keys, ("", ""))
    numbers, settings = layout.numbers.reindex(columns=keys), dict[str, Any]()
    stems = Counter(name for key in keys for name in dict(splits(table.columns[key].name)))
    names = [_dimension_name(table.columns[key], stems) for key in keys]
    if rows := layout.roles.get("dimension"):
        numbers = numbers.set_axis(pd.Index(table.frame[rows[0]].str.strip()))
    elif all(names) or one_rater or "rater" in layout.roles:
        numbers = numbers.set_axis(names if all(names) else keys, axis=1).T
    else:
        numbers = numbers.drop(columns=[key for key, sure in worked_out(numbers).items() if sure])
        settings["raters"] = table.names(numbers.columns)
        numbers = numbers.T.rename(index=lambda _: "rating")
    scales = {
        str(name): _scale(part) for name, part in numbers.groupby(level=0, sort=False) if name
    }
    reading = f"If the ratings are in {list_some(table.names(keys))}"
    if settings:
        reading = f"If {list_some(settings['raters'])} are raters"
    if len(scales) == len(own) == 1 and not rows:
        settings = settings or {own[0]: table.names(keys) if keys[1:] else table.names(keys)[0]}
        offers = (paste(reading, offer | settings) for offer in proposals(layout))
    else:
        reading += ", and min and max are the ends of each scale"
        starter = {"dimensions": scales}
        offers = (paste(reading, offer | settings, rubric=starter) for offer in proposals(layout))
    return question(table, doubt, *offers)


def _last_numbers(layout: Layout) -> list[str]:
    """Return the last run of columns of numbers, less any that only number the rows or texts."""
    frame, numbers = layout.table.frame, layout.numbers
    is_most = 2 * numbers.count() > (frame[numbers.columns] != "").sum()
    free = set(layout.unused) & set(numbers.columns[is_most])
    backwards = dropwhile(lambda key: key not in free, reversed(layout.table.columns))
    run = [*takewhile(lambda key: key in free, backwards)][::-1]
    while len(run) > 2 and _is_numbering(numbers[run[0]]):
        run.pop(0)
    return run


def _is_numbering(values: "pd.Series[float]") -> bool:
    """Tell a column that only rises, or that goes through the same values again and again."""
    repeats = not values.is_unique and values.equals(values.shift(values.nunique()).fillna(values))
    return values.is_monotonic_increasing or repeats


def _dimension_name(column: Column, stems: Counter[str]) -> str:
    """Take the rater's part off a header, if it shows one."""
    if column.above:
        return column.above if is_rater(column.name) or column.name.isdigit() else column.name
    shared = [(name, rest) for name, rest in splits(column.name) if rest and stems[name] > 1]
    marked = [name for name, rest in shared if is_rater(rest) or rest.isdigit()]
    leading = [name for name, _ in shared if column.name.startswith(name)]
    return "" if is_rater(column.name) else next(iter(marked + leading), "")


def _scale(ratings: pd.DataFrame) -> dict[str, float]:
    values = ratings.to_numpy()
    low, high = int(np.floor(np.nanmin(values))), int(np.ceil(np.nanmax(values)))
    step = next((step for step in (1, 0.5) if not np.nanmax(values % step)), 0)
    return {"min": low, "max": max(high, low + 1)} | ({} if step == 1 else {"step": step})
