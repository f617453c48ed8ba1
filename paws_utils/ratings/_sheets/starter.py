"""A rubric to start from, drawn from a sheet that the chosen rubric does not fit."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from paws_utils._tables import parse_numbers
from paws_utils.ratings._rubric import MOST_POINTS, header_key
from paws_utils.ratings._sheets.headers import Column, is_derived, is_rater, splits
from paws_utils.ratings._sheets.layout import Layout

_VALUE_HEADERS = ("value", "rating", "score", "grade")


def starter_rubric(layouts: list[Layout]) -> str:
    """Return YAML with each likely dimension and the range seen in it, or nothing."""
    seen = defaultdict(list)
    for layout in layouts:
        for name, cells in _candidates(layout):
            seen[name].append(parse_numbers(cells).dropna())
    lines = []
    for name, parts in seen.items():
        values = pd.concat(parts)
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


def _candidates(layout: Layout) -> Iterator[tuple[str, "pd.Series[str]"]]:
    frame = layout.table.frame
    columns = [
        column
        for column in layout.columns
        if (column in layout.slots or column in layout.unused)
        and column.name
        and layout.numeric(column)
        and not is_derived(f"{column.above} {column.name}")
    ]
    if "dimension" in layout.roles:
        values = [c for c in columns if header_key(c.name) in _VALUE_HEADERS] or columns
        for name, rows in frame.groupby(layout.roles["dimension"][0].label, sort=False):
            yield from ((str(name).strip(), rows[column.label]) for column in values if name)
        return
    stems = Counter(name for column in columns for name in {n for n, _ in splits(column.name)})
    for column in columns:
        if column.above or not any(other.above for other in columns):
            yield _dimension_name(column, stems), frame[column.label]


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
