"""From filled cells to ratings, with one error that lists every faulty cell."""

from collections.abc import Iterable

import pandas as pd

from paws_utils._core.errors import InputError, count, some
from paws_utils._core.notes import note, warn
from paws_utils._tables import row_list, translate, word_key
from paws_utils.ratings._ratings import RATING_COLUMNS
from paws_utils.ratings._rubric import Rubric, read_values
from paws_utils.ratings._sheets.layout import Layout
from paws_utils.ratings._sheets.sources import starter_rubric

_CELL = ["item", "rater", "dimension"]
# Enough for every slip of the hand. More than this of one fault is a wrong rubric or layout.
_MOST_ROWS, _MOST_LINES = 200, 500
# With more than this share of a dimension off its scale, the rubric is the likelier fault.
_MISFIT_SHARE = 0.05
# A regression may overshoot the scale. A value that does so by this share of it is likely a code.
_OVERSHOOT = 0.5
_ADVICE = {
    "is not ": "If a code stands for no rating, list it, as in missing: [NA].",
    "is not a number": "If words stand for points, give columns: {words: {Same: 5, Different: 1}}.",
    "differs": "If it takes other columns to name an item, give columns: {item: [A, B]}. If raters "
    "did rate items again, set repeats to mean or first.",
}


def rater_keys(names: "pd.Series[str]") -> "pd.Series[str]":
    """Return what all spellings of a rater's name share."""
    return names.str.normalize("NFKC").str.casefold().str.rstrip(".")


def parsed(
    cells: pd.DataFrame,
    rubric: Rubric,
    words: dict[str, str],
    codes: Iterable[object],
    layouts: list[Layout],
) -> pd.DataFrame:
    """Keep the cells that hold a rating. Add its value, and spell each rater in one way."""
    missing = {"", *(word_key(str(code)) for code in codes)}
    cells = cells.assign(number=translate(cells["text"], words))
    blank = pd.Series(False, cells.index)
    for texts in (cells["text"], cells["number"]):
        blank |= texts.isin([text for text in texts.unique() if word_key(text) in missing])
    if blank.any():
        note(f"Missing ratings: {count(blank.sum(), 'cell')} blank or coded as missing.")
    cells = cells[~blank]
    names = {text: rubric.find(text) for text in cells["dimension"].unique()}
    if strange := [text for text, dimension in names.items() if text and not dimension]:
        foreign = cells["dimension"].isin(strange)
        text = f"The rubric {rubric.name} has no dimension {some(map(repr, strange), 10)}"
        if foreign.all():
            raise InputError(f"{layouts[0].table.source}: {text}. {starter_rubric(layouts)}")
        first = cells[foreign].iloc[0]
        warn(
            f"{text}. Left out for this: {count(foreign.sum(), 'rating')}, the first in "
            f"{first['source']}, {first['unit']} {first['row']}."
        )
        cells = cells[~foreign]
    if cells.empty:
        raise InputError(f"{layouts[0].table.source} has no rating yet: every such cell is blank.")
    dimensions = cells["dimension"].map(
        {text: found.name if found else "" for text, found in names.items()}
    )
    values = read_values(cells["number"], dimensions, rubric)
    # A category may look like a worded point, as "1 - Same" does.
    own = dimensions.isin([each.name for each in rubric.dimensions if each.categories])
    values.update(read_values(cells.loc[own, "text"], dimensions[own], rubric))
    raters = cells["rater"].groupby(rater_keys(cells["rater"])).transform("first")
    return cells.assign(dimension=dimensions, value=values, rater=raters)


def checked(
    cells: pd.DataFrame,
    rubric: Rubric,
    repeats: str,
    layouts: list[Layout],
    *,
    machines: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one row a rating, and all ratings of the cells that a rater rated again."""
    faults = _find_faults(cells, rubric, machines)
    sound = cells[faults == ""]
    repeated = sound.loc[sound.duplicated(_CELL, keep=False), RATING_COLUMNS]
    if not repeats:
        clash = repeated[repeated.groupby(_CELL)["value"].transform("nunique") > 1]
        for row, item, rater, dimension in clash[_CELL].itertuples():
            faults[row] = f"differs from another rating of item {item!r} on {dimension} by {rater}"
    if len(faults := faults[faults != ""]):
        off = cells.loc[faults.index[faults.str.startswith("is off")], "dimension"].value_counts()
        misfit = (off[off > 2] / cells["dimension"].value_counts() > _MISFIT_SHARE).any()
        starter = f"\n{starter_rubric(layouts)}" if misfit else ""
        raise InputError(_list_faults(cells, faults) + starter)
    again = cells.duplicated(_CELL)
    table = cells.loc[~again, RATING_COLUMNS]
    if not repeats:
        for (source, unit), rows in cells[again].groupby(["source", "unit"], sort=False)["row"]:
            where = row_list(str(unit), rows.unique(), 10)
            warn(f"Ratings that repeat earlier ones were counted once: {source}, {where}.")
        repeated = repeated[:0]
    elif again.any():
        taken = "The first in the file counts"
        if repeats == "mean":
            numbers = repeated[repeated["dimension"].isin([each.name for each in rubric.scales])]
            table.update(numbers.groupby(_CELL)["value"].transform("mean"))
            taken = "Their mean counts" + ", and of categories the first" * (
                len(numbers) < len(repeated)
            )
        note(f"{count(again.sum(), 'rating')} repeat a rater's own of the same item. {taken}.")
    return table.reset_index(drop=True), repeated.reset_index(drop=True)


def _find_faults(cells: pd.DataFrame, rubric: Rubric, machines: bool) -> "pd.Series[str]":
    """Say what is wrong with each cell, if anything. A machine may rate between two points."""
    faults = pd.Series("", cells.index)
    for scale in rubric.dimensions:
        values = cells.loc[cells["dimension"] == scale.name, "value"]
        off = ~scale.allows(values)
        if machines:
            beyond = (values - values.clip(scale.min, scale.max)).abs() / (scale.max - scale.min)
            off = (beyond > _OVERSHOOT).to_numpy()
            if outside := int((beyond > 1e-9).sum()):
                warn(
                    f"The machines have {count(outside, 'rating')} of {scale.name} outside "
                    f"{scale.scale}, taken as given. List any code for no rating in missing."
                )
        faults[values.index[off]] = f"is off the scale of {scale.name}, {scale.scale}"
        faults[values.index[values.isna()]] = (
            f"is not {scale.scale if scale.categories else 'a number'}"
        )
    for role in _CELL:
        faults[cells[role] == ""] = f"has no {role} in its row"
    return faults


def _list_faults(cells: pd.DataFrame, faults: "pd.Series[str]") -> str:
    """Name the sheet, row and column of each faulty cell, and say what to do."""
    faulty = cells.loc[faults.index].assign(fault=faults)
    alike = faulty.groupby(["source", "unit", "column", "text", "fault"], sort=False)["row"]
    lines = [
        f"- {source}, {row_list(unit, rows, _MOST_ROWS)}, column {column}: {text[:40]!r} {fault}"
        for source, unit, column, text, fault, rows in alike.agg(list).reset_index().to_numpy()
    ]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"- and {count(len(lines) - _MOST_LINES, 'more fault')}"]
    advice = ["Correct these cells and run again. A blank cell is a missing rating."]
    advice += [text for start, text in _ADVICE.items() if faults.str.startswith(start).any()]
    return "\n".join([f"{count(len(faults), 'rating')} cannot be used:", *lines, " ".join(advice)])
