"""From the long table's texts to checked ratings, with one error that lists every faulty cell."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.notes import note, warn
from paws_utils._stats import Bools, Floats
from paws_utils._tables import name_key, once_for_each, row_list, translate, word_key
from paws_utils.ratings._ratings import RATING_COLUMNS
from paws_utils.ratings._rubric import Dimension, Rubric, read_values
from paws_utils.ratings._sheets.choices import Choices

_KEY = ["item", "rater", "dimension"]
# Enough for every slip of the hand. More than this of one fault is a wrong rubric or layout.
_MOST_ROWS, _MOST_LINES = 200, 500
# A regression may overshoot the scale. A value that does so by this share of it is likely a code.
_OVERSHOOT = 0.5
_IGNORE = 'If the column holds no ratings, add "ignore": [HEADER] to columns.'
_OFF_SCALE = f"If the scale is another, correct the rubric. {_IGNORE}"
_CODE = "If a code stands for no rating, list it, as in missing: [NA]."
_WORDS = f'{_CODE} If words stand for points, add "words": {{WORD: POINT}} to columns. {_IGNORE}'
_DIMENSION = (
    "If a word is another name for a dimension, add it to that dimension's aliases in the rubric. "
    'To leave its ratings out, add "ignore": [WORD] to columns.'
)
_REPEATS = (
    'If it takes other columns to name an item, put "item": [HEADER, HEADER] in columns, or '
    '"item": "" if each row is an item. If raters did rate items again, set repeats to mean or '
    "first."
)


def rater_keys(names: "pd.Series[str]") -> "pd.Series[str]":
    """Return what all spellings of a rater's name share."""
    return once_for_each(names, lambda x: x.str.normalize("NFKC").str.casefold().str.rstrip("."))


def with_values(
    cells: pd.DataFrame, rubric: Rubric, choices: Choices, missing: Sequence[str]
) -> pd.DataFrame:
    """Keep the cells that hold a rating, add its value, and spell raters and dimensions one way."""
    codes = {"", *map(word_key, missing)}

    def is_missing(texts: "pd.Series[str]") -> "pd.Series[bool]":
        numbers = translate(texts, choices.words)
        return texts.map(word_key).isin(codes) | numbers.map(word_key).isin(codes)

    def first_spellings(names: "pd.Series[str]") -> "pd.Series[str]":
        return names.groupby(rater_keys(names)).transform("first")

    sources = list_some(cells["source"].unique())
    cells = cells.assign(
        dimension=rubric.respell(cells["dimension"]),
        rater=once_for_each(cells["rater"], first_spellings),
        blank=once_for_each(cells["text"], is_missing),
    )
    cells = _without_other_dimensions(cells, rubric, choices.roles.get("ignore", []))
    if cells["blank"].any():
        note(f"Missing ratings: {count(cells['blank'].sum(), 'cell')} blank or coded as missing.")
        cells = cells[~cells["blank"]]
    if cells.empty:
        raise InputError(f"{sources} has no rating yet: every cell for one is blank.")
    return cells.assign(value=read_values(cells["text"], cells["dimension"], rubric, choices.words))


def _without_other_dimensions(
    cells: pd.DataFrame, rubric: Rubric, ignored: Sequence[str]
) -> pd.DataFrame:
    """Leave out the dimensions that the rubric lacks, but keep as faults those that may be slips.

    A word may be a slip if it resembles a dimension, or stands where a rater's dimension is absent.
    """
    in_rubric = cells["dimension"].isin(["", *(dimension.name for dimension in rubric.dimensions)])
    if in_rubric.all():
        return cells
    others = cells[~in_rubric & ~cells["blank"]]
    others = others[~others["dimension"].map(name_key).isin(list(map(name_key, ignored)))]
    rated = cells[in_rubric].groupby(["item", "rater"])["dimension"].nunique()
    complete = rated.index[rated == cells.loc[in_rubric, "dimension"].nunique()]
    fills_a_gap = ~pd.MultiIndex.from_frame(others[["item", "rater"]]).isin(complete)
    slips = {
        *others.loc[fills_a_gap, "dimension"],
        *filter(rubric.resembling, others["dimension"].unique()),
    }
    is_kept = in_rubric | cells["dimension"].isin(slips)
    if len(left_out := cells[~is_kept & ~cells["blank"]]):
        remark = warn if len(others) else note
        remark(
            f"Left out {count(len(left_out), 'rating')} of dimensions that the rubric does not "
            f"have: {list_some(map(repr, left_out['dimension'].unique()), 10)}."
        )
    return cells[is_kept]


def checked_ratings(
    cells: pd.DataFrame, rubric: Rubric, repeats: str, *, by_machines: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one row a rating, and all ratings of whatever a rater rated more than once."""
    faults = pd.concat(_faults(cells, rubric, by_machines))
    sound = cells.drop(faults.index) if len(faults) else cells
    repeated = sound[sound.duplicated(_KEY, keep=False)]
    if not repeats:
        faults = pd.concat([faults, _differing_repeats(repeated)])
    if len(faults):
        raise InputError(_list_faults(faults))
    later = repeated[repeated.duplicated(_KEY)]
    table = cells[RATING_COLUMNS].drop(later.index)
    if not repeats:
        for (source, unit), rows in later.groupby(["source", "unit"], sort=False)["row"]:
            where = row_list(str(unit), rows.unique(), 10)
            warn(f"Ratings that repeat earlier ones were counted once: {source}, {where}.")
        repeated = repeated[:0]
    elif len(later):
        if repeats == "mean":  # categories have no mean, so there the first stands
            numeric = repeated[repeated["dimension"].isin([scale.name for scale in rubric.scales])]
            table.update(numeric.groupby(_KEY)["value"].transform("mean"))
        note(f"Raters rated an item again in {count(len(later), 'rating')}. The {repeats} counts.")
    return table.reset_index(drop=True), repeated[RATING_COLUMNS].reset_index(drop=True)


def _faults(cells: pd.DataFrame, rubric: Rubric, by_machines: bool) -> Iterator[pd.DataFrame]:
    """Yield the cells that have each fault, with the `fault` in words and `advice` for it."""
    for role in _KEY:
        yield cells[cells[role] == ""].assign(fault=f"has no {role} in its row", advice="")
    names = [dimension.name for dimension in rubric.dimensions]
    other = cells[~cells["dimension"].isin(["", *names])]
    fault = "is a rating of '" + other["dimension"] + "', which is no dimension of the rubric"
    yield other.assign(fault=fault, advice=_DIMENSION)
    values = cells["value"].to_numpy()
    for dimension in rubric.dimensions:
        is_own = (cells["dimension"] == dimension.name).to_numpy()
        is_off = is_own & ~np.isnan(values)
        is_off[is_off] = _off_the_scale(values[is_off], dimension, by_machines)
        if (is_unread := is_own & np.isnan(values)).any():
            expected, advice = (
                (dimension.scale, _CODE) if dimension.categories else ("a number", _WORDS)
            )
            yield cells[is_unread].assign(fault=f"is not {expected}", advice=advice)
        if is_off.any():
            fault_text = f"is off the scale of {dimension.name}, {dimension.scale}"
            yield cells[is_off].assign(fault=fault_text, advice=_OFF_SCALE)


def _off_the_scale(values: Floats, dimension: Dimension, by_machines: bool) -> Bools:
    """A person has to give a point of the scale. A machine may lie between, or somewhat beyond."""
    if not by_machines:
        return ~dimension.allows(values)
    beyond = np.abs(values - values.clip(dimension.min, dimension.max))
    return np.asarray(beyond > _OVERSHOOT * (dimension.max - dimension.min))


def _differing_repeats(repeated: pd.DataFrame) -> pd.DataFrame:
    differing = repeated[repeated.groupby(_KEY)["value"].transform("nunique") > 1]
    faults = [
        f"differs from another rating of item {item!r} on {dimension} by {rater}"
        for item, rater, dimension in differing[_KEY].to_numpy()
    ]
    return differing.assign(fault=faults, advice=_REPEATS)


def _list_faults(faults: pd.DataFrame) -> str:
    """Name the sheet, row and column of each faulty cell, and say what to do."""
    faults = faults[~faults.index.duplicated()].sort_index()
    alike = faults.groupby(["source", "unit", "column", "text", "fault"], sort=False)["row"]
    listed = alike.agg(list).reset_index()[:_MOST_LINES].to_numpy()
    lines = [
        f"- {source}, {row_list(unit, rows, _MOST_ROWS)}, column {column}: {text[:40]!r} {fault}"
        for source, unit, column, text, fault, rows in listed
    ]
    if alike.ngroups > _MOST_LINES:
        lines.append(f"- and {count(alike.ngroups - _MOST_LINES, 'more fault')}")
    advice = ["Correct these cells and run again. A blank cell is a missing rating."]
    advice += filter(None, faults["advice"].unique())
    return "\n".join([f"{count(len(faults), 'rating')} cannot be used:", *lines, *advice])
