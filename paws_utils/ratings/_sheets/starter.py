"""A rubric to start from, drawn from a sheet that the chosen rubric does not fit."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from paws_utils._stats import Floats
from paws_utils._tables import Column, candidates
from paws_utils.ratings._rubric import MOST_POINTS
from paws_utils.ratings._sheets.headers import RATING_ROLES, is_derived, is_rater, splits
from paws_utils.ratings._sheets.layout import Layout

_MOST_DIMENSIONS = 30


def starter_rubric(layouts: list[Layout]) -> str:
    """Return YAML with each likely dimension and the range seen in it, or nothing."""
    seen = defaultdict(list)
    for layout in layouts:
        for name, cells in _candidates(layout):
            seen[name].append(cells[~np.isnan(cells)])
    lines = []
    for name, parts in islice(seen.items(), _MOST_DIMENSIONS):
        values = np.concatenate(parts)
        if not len(values):
            continue
        low, high = values.min(), max(values.max(), values.min() + 1)
        step = next((s for s in (1, 0.5, 0.25, 0.1) if ((values / s).round(6) % 1 == 0).all()), 0)
        if step and high - low < MOST_POINTS * step:
            key = name if re.fullmatch(r"[^\W\d][\w ]*", name) else json.dumps(name)
            steps = "" if step == 1 else f", step: {step}"
            lines.append(f"  {key}: {{min: {low:g}, max: {high:g}{steps}}}")
    if not lines:
        return ""
    return (
        "Here is a rubric drawn from the sheet. Save it as a YAML file, keep the lines that are "
        "dimensions, set each min and max to the ends of its scale, and pass the file as `rubric`."
        "\n\ndimensions:\n" + "\n".join(lines)
    )


def _candidates(layout: Layout) -> Iterator[tuple[str, Floats]]:
    table, numbers = layout.table, layout.numbers
    values = dict(zip(numbers.columns, numbers.to_numpy().T, strict=True))
    keys = {key for key in (*layout.slots, *layout.unused) if key in values and not is_derived(key)}
    columns = {key: column for key, column in table.columns.items() if key in keys and column.name}
    if "dimension" in layout.roles:
        dimensions = table.frame[layout.roles["dimension"][0]].str.strip()
        for key in candidates(table, RATING_ROLES["value"], among=columns) or columns:
            yield from ((n, values[key][dimensions == n]) for n in dimensions.unique() if n)
        return
    stems = Counter(n for column in columns.values() for n in {n for n, _ in splits(column.name)})
    is_stacked = any(column.above for column in columns.values())
    for key, column in columns.items():
        if column.above or not is_stacked:
            yield _dimension_name(column, stems), values[key]


def _dimension_name(column: Column, stems: Counter[str]) -> str:
    """Take the rater's part off a header."""
    if column.above:
        return column.above if is_rater(column.name) or column.name.isdigit() else column.name
    if is_rater(column.name):
        return "rating"
    found = [
        (name, rest) for name, rest in splits(column.name) if rest and name and not is_rater(name)
    ]
    marked = (name for test in (is_rater, str.isdigit) for name, rest in found if test(rest))
    # In meaning_ann, meaning_bo, grammar_ann and grammar_bo, both halves come back.
    crossed = (
        name
        for name, rest in found
        if min(stems[name], stems[rest]) > 1 and column.name.startswith(name)
    )
    return next(marked, "") or next(crossed, "") or column.name
