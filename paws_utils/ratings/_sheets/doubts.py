"""Columns that were read as a rater's but may be none, and unread ones that may hold ratings.

Exact arithmetic leaves a column out. Anything less only prompts a question.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._core.notes import note, warn
from paws_utils._tables import paste, question
from paws_utils.ratings._sheets.columns import UNNAMED, RatedSheet
from paws_utils.ratings._sheets.headers import dimension_and_rater, divisions

_SUMMARY_NAME = re.compile(
    r"(?i)\b(final|consensus|adjudicat|resolved|majority|mean|avg|average|median|diff|conf|time\b)"
)
_FORMULAS = ("mean", "median", "sum", "std", "count", "min", "max", "range")
# A pattern that holds in a few rows is worth a question, and one that holds in many is no chance.
_FEW_ROWS, _MANY_ROWS = 3, 12
# Summaries stand before the raters' columns, or among the last of them.
_LAST_COLUMNS = 8


def raters_only(
    cells: pd.DataFrame, sheets: list[RatedSheet], excluded: Sequence[str]
) -> pd.DataFrame:
    """Keep the ratings of the raters that the user listed, or else of all who are no summary."""
    rubric, choices = sheets[0].rubric, sheets[0].choices
    in_headers = dict.fromkeys(x.name or s.owner for s in sheets for x in s.ratings.values())
    listed = [named.rater for named in choices.ratings if not named.dimension]
    wide, left_out = _by_header(cells, in_headers), []
    summaries: list[str] = []
    if listed and "*" not in "".join(listed):
        if absent := [name for name in listed if name not in in_headers]:
            raise unknown("rater in columns", absent[0], in_headers)
        if left_out := [name for name in in_headers if name not in listed]:
            note(f"Left out, as not among the raters that were named: {list_some(left_out)}.")
    elif not choices.ratings:
        is_scale = wide.index.isin([scale.name for scale in rubric.scales], level="dimension")
        left_out, summaries = _summaries(wide[is_scale])
    wide = wide.drop(columns=left_out, errors="ignore")
    constant = [name for name in _constant(wide) if name not in choices.constant]
    if summaries or constant:
        raise _ask(sheets[0], list(wide.columns), summaries, constant, excluded)
    return cells[~cells["rater"].isin(left_out)] if left_out else cells


def _ask(
    sheet: RatedSheet,
    names: list[str],
    summaries: list[str],
    constant: list[str],
    excluded: Sequence[str],
) -> InputError:
    """Ask at once about all the `names` that may be no rater's."""
    choices, reasons, keeping = sheet.choices, [], {}
    if summaries:
        reasons.append(f"{list_some(summaries)} may be no rater, but a summary or a remark.")
        keeping["raters"] = names
    if constant:
        reasons.append(
            f"The ratings by {list_some(map(repr, constant))} never vary. A column such as the "
            "highest possible mark is no rater, and would lower the agreement."
        )
        keeping["constant"] = [*choices.constant, *constant]
    doubtful = [name for name in names if name in summaries + constant]
    leaving_out = f"To leave out {list_some(doubtful)}"
    if all(named.header == named.rater for named in choices.ratings):
        leaving_out = paste(leaving_out, {"raters": [x for x in names if x not in doubtful]})
    else:  # a list of raters would replace the user's own account of whose each column is
        leaving_out = paste(leaving_out, exclude_raters=[*excluded, *doubtful])
    problem = " ".join(["is each column of ratings a rater's?", *reasons])
    return question(sheet.table, problem, leaving_out, paste("If these ratings are real", keeping))


def _by_header(cells: pd.DataFrame, in_order: Iterable[str]) -> pd.DataFrame:
    """Lay out side by side the ratings of the raters whom a header or a sheet names."""
    cells = cells.loc[cells["rater_from"] == "header", ["item", "dimension", "rater", "value"]]
    values = cells.assign(item=pd.factorize(cells["item"])[0]).set_index(
        ["item", "dimension", "rater"]
    )
    wide = values.loc[~values.index.duplicated(), "value"].unstack()
    return wide[[name for name in in_order if name in wide]]


def _summaries(wide: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return the columns that are computed from the others, and those that may be summaries."""
    names = list(wide.columns)
    computed: list[str] = []
    doubtful: list[str] = []
    for name in [*names[:1], *names[2:][-_LAST_COLUMNS:]]:
        earlier = names[: names.index(name)]
        basis = [other for other in earlier or names[1:] if other not in computed + doubtful]
        values = wide[name].dropna()
        if len(basis) < 2 or values.empty:
            continue
        others = wide.loc[values.index, basis]
        # Only rows where the others disagree are evidence. The first column is most often a rater.
        disputed = int((others.min(axis=1) < others.max(axis=1)).sum()) if earlier else 0
        fits_formula = _fits_a_formula(values, others)
        if fits_formula and _is_beyond_chance(values, others, disputed):
            computed.append(name)
        elif (fits_formula and disputed >= _FEW_ROWS) or _is_unlike_a_rater(
            values, others, disputed
        ):
            doubtful.append(name)
    if computed:
        note(f"Left out, as computed from the other ratings in every row: {list_some(computed)}.")
    raters = [name for name in names if name not in computed]
    return computed, [x for x in raters if x in doubtful or x == UNNAMED or _SUMMARY_NAME.match(x)]


def _fits_a_formula(values: "pd.Series[float]", others: pd.DataFrame) -> bool:
    """Tell whether a column is the mean, sum or the like of the others in every row."""
    rounding = 0.051 if others.max().max() > 1 else 0.0051

    def fits(formula: str, rows: slice) -> bool:
        part = others[rows]
        is_range = formula == "range"
        computed = part.max(axis=1) - part.min(axis=1) if is_range else part.agg(formula, axis=1)
        return bool(np.allclose(values[rows], computed, atol=rounding))

    # The first rows refute nearly every formula, which spares computing it for all.
    return any(fits(formula, slice(50)) and fits(formula, slice(None)) for formula in _FORMULAS)


def _is_beyond_chance(values: "pd.Series[float]", others: pd.DataFrame, disputed: int) -> bool:
    """In a few rows, a real rater can happen to give the highest or the middle rating each time."""
    has_new_values = others.ne(values, axis=0).all(axis=1).sum() >= _FEW_ROWS
    alone_has_fractions = (values % 1 > 0).any() and not (others % 1 > 0).any(axis=None)
    return values.nunique() > 1 and bool(
        has_new_values or alone_has_fractions or disputed >= _MANY_ROWS
    )


def _is_unlike_a_rater(values: "pd.Series[float]", others: pd.DataFrame, disputed: int) -> bool:
    """Tell a column that behaves like a verdict between the ratings, or like a flag of 0 and 1."""
    low, high = others.min(axis=1), others.max(axis=1)
    if values.isin([0, 1]).all() and (low > 1).sum() >= _FEW_ROWS:
        return True
    # Of three or four people, each is at times the only one on their side.
    would_stand_alone = disputed >= _MANY_ROWS and others.shape[1] < 4
    has_such_a_name = str(values.name).lower() in ("gold", "max", "min")
    return bool(values.between(low, high).all()) and (would_stand_alone or has_such_a_name)


def _constant(wide: pd.DataFrame) -> list[str]:
    """Return the raters who gave every item the same rating, while others did not."""
    by_dimension = wide.groupby(level="dimension")
    varies = (by_dimension.max() > by_dimension.min()).any()
    is_constant = ~varies & (by_dimension.count().max() > _FEW_ROWS)
    return list(wide.columns[is_constant]) if varies.any() else []


def refuse_misspelt_headers(sheet: RatedSheet) -> None:
    """Ask about a column of numbers whose header is nearly a dimension's name."""
    table = sheet.table
    resembling = cache(sheet.rubric.resembling)  # a survey's thousands of headers share their words
    resembled = {
        key: dimension.name
        for key in sheet.unread
        for header in (table.columns[key].name, table.columns[key].above)
        for name, _ in divisions(header)
        if (dimension := resembling(name))
        and not dimension_and_rater(table.columns[key], sheet.rubric)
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


def warn_of_unread_numbers(sheet: RatedSheet) -> None:
    """Point out columns of points of a scale that stand among the ratings, or to their right."""
    keys = list(sheet.table.columns)
    first = next(place for place, key in enumerate(keys) if key in sheet.ratings)
    nearby = set(keys[max(first - 1, 0) :])
    unread = [key for key in sheet.unread if key in nearby and "." not in key]
    numbers = sheet.numbers(unread, rows=1000)
    doubtful = [
        key
        for key, values in zip(unread, numbers.to_numpy().T, strict=True)
        if len(distinct := np.unique(values[~np.isnan(values)])) > 1
        and any(scale.allows(distinct).all() for scale in sheet.rubric.scales)
    ]
    if doubtful:
        warn(
            f"{sheet.table.source} has numbers that were not read, as their headers name no "
            f"dimension: {list_some(sheet.table.labels(doubtful), 10)}. If they are ratings, "
            "correct the header or the rubric."
        )
