"""From layouts to one row a rating, with one error that lists every faulty cell."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.notes import note, warn
from paws_utils._tables import check_limit, parse_numbers, row_list, translate, word_key
from paws_utils.ratings._ratings import RATING_COLUMNS
from paws_utils.ratings._rubric import Rubric, read_values
from paws_utils.ratings._sheets.items import as_names
from paws_utils.ratings._sheets.layout import Layout
from paws_utils.ratings._sheets.raters import REJECTED

_CELL = ["item", "rater", "dimension"]
# Enough for every slip of the hand. More than this of one fault is a wrong rubric or layout.
_MOST_ROWS, _MOST_LINES = 200, 500
# A regression may overshoot the scale. A value that does so by this share of it is likely a code.
_OVERSHOOT = 0.5
_ADVICE = {
    "is off": "If the scale is another, correct the rubric. If the column holds no ratings, give "
    "columns: {ignore: [HEADER]}.",
    "is not ": "If a code stands for no rating, list it, as in missing: [NA].",
    "is not a number": "If words stand for points, give columns: {words: {Same: 5, Different: 1}}.",
    "differs": "If it takes other columns to name an item, give columns: {item: [A, B]}. If raters "
    "did rate items again, set repeats to mean or first.",
}


def rater_keys(names: "pd.Series[str]") -> "pd.Series[str]":
    """Return what all spellings of a rater's name share."""
    return names.str.normalize("NFKC").str.casefold().str.rstrip(".")


def filled_cells(layout: Layout, items: "pd.Series[str]") -> pd.DataFrame:
    """Return every cell of the rating columns as text, with its item, rater and dimension.

    `by` says what names the rater: a "row", a "header" (or the sheet), or "nobody".
    """
    table, parts = layout.table, []
    rows = f"{Path(table.source).name} {table.unit} " + table.frame.index.to_series().astype("str")
    for key, (dimension, name) in layout.slots.items():
        is_listed = name == layout.place(key) != ""
        part = {"item": items, "rater": name or layout.rater, "by": "header"}
        if layout.row_for_each_rater:
            part = {"item": name, "rater": rows, "by": "row"}
        elif is_listed or layout.counts:
            part["by"] = "nobody"
        raters, status = layout.beside(key, "rater"), layout.beside(key, "status")
        if raters is not None and (not name or is_listed or layout.row_for_each_rater):
            part |= {"rater": raters, "by": "row"}
        part["dimension"] = dimension or as_names(table.frame[layout.roles["dimension"][0]])
        part |= {"text": table.frame[key], "status": "" if status is None else status}
        parts.append(pd.DataFrame(part).assign(column=table.columns[key].label))
    cells = pd.concat(parts).rename_axis("row").reset_index().sort_values("row", kind="stable")
    cells = cells.assign(text=cells["text"].str.strip(), rater=as_names(cells["rater"]))
    if (rejected := cells["status"].str.fullmatch(REJECTED)).any():
        ratings, where = count(rejected.sum(), "rating"), cells.loc[rejected, "row"].unique()
        note(f"Left out {ratings} that {table.source} marks as rejected: {table.rows(where)}.")
    cells = _from_counts(cells[~rejected], table.source) if layout.counts else cells[~rejected]
    return cells.assign(source=table.source, unit=table.unit)


def _from_counts(cells: pd.DataFrame, source: str) -> pd.DataFrame:
    """Write out each point, which stands in the rater's place, as often as it was given."""
    times = parse_numbers(cells["text"].replace("", "0"))
    if len(wrong := cells.loc[~((times >= 0) & (times % 1 == 0)), "text"]):
        raise InputError(f"Correct the counts in {source} that are not whole: {list_some(wrong)}.")
    check_limit(source, int(times.sum()), "rows")
    cells = cells.loc[cells.index.repeat(times.astype(int))].reset_index(drop=True)
    places = cells.groupby(["row", "dimension"]).cumcount() + 1
    return cells.assign(text=cells["rater"], rater=places.astype("str"))


def parsed(
    cells: pd.DataFrame, rubric: Rubric, words: dict[str, str], codes: Iterable[object]
) -> pd.DataFrame:
    """Keep the cells that hold a rating. Add its value, and spell each rater in one way."""
    missing, source = (
        {"", *(word_key(str(code)) for code in codes)},
        list_some(cells["source"].unique()),
    )
    cells = cells.assign(number=translate(cells["text"], words))
    blank = pd.Series(False, cells.index)
    for texts in (cells["text"], cells["number"]):
        blank |= texts.isin([text for text in texts.unique() if word_key(text) in missing])
    if blank.any():
        note(f"Missing ratings: {count(blank.sum(), 'cell')} blank or coded as missing.")
    names = {text: getattr(rubric.find(text), "name", "") for text in cells["dimension"].unique()}
    dimensions = cells["dimension"].map(names)
    if len(foreign := cells[~blank & (dimensions == "") & (cells["dimension"] != "")]):
        first = foreign.iloc[0]
        warn(
            f"The rubric {rubric.name} has no dimension "
            f"{list_some(map(repr, foreign['dimension'].unique()), 10)}. Left out for this: "
            f"{count(len(foreign), 'rating')}, the first in {first['source']}, {first['unit']} "
            f"{first['row']}."
        )
    if (cells := cells.assign(dimension=dimensions)[~blank].drop(foreign.index)).empty:
        raise InputError(f"{source} has no rating yet: every such cell is blank.")
    # A category may look like a worded point, as "1 - Same" does.
    is_category = cells["dimension"].isin([x.name for x in rubric.dimensions if x.categories])
    values = read_values(cells["number"], cells["dimension"], rubric)
    values.update(read_values(cells["text"][is_category], cells["dimension"][is_category], rubric))
    raters = cells["rater"].groupby(rater_keys(cells["rater"])).transform("first")
    return cells.assign(value=values, rater=raters)


def checked(
    cells: pd.DataFrame, rubric: Rubric, repeats: str, *, machines: bool = False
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
        raise InputError(_list_faults(cells, faults))
    again = cells.duplicated(_CELL)
    table = cells.loc[~again, RATING_COLUMNS]
    if not repeats:
        for (source, unit), rows in cells[again].groupby(["source", "unit"], sort=False)["row"]:
            where = row_list(str(unit), rows.unique(), 10)
            warn(f"Ratings that repeat earlier ones were counted once: {source}, {where}.")
        repeated = repeated[:0]
    elif again.any():
        scales = [each.name for each in rubric.scales if repeats == "mean"]
        averaged = repeated[repeated["dimension"].isin(scales)]
        table.update(averaged.groupby(_CELL)["value"].transform("mean"))
        taken = "Their mean counts, or the first category" if scales else "The first counts"
        note(f"{count(again.sum(), 'rating')} repeat a rater's own of the same item. {taken}.")
    return table.reset_index(drop=True), repeated.reset_index(drop=True)


def _find_faults(cells: pd.DataFrame, rubric: Rubric, machines: bool) -> "pd.Series[str]":
    """Say what is wrong with each cell, if anything. A machine may rate between two points."""
    faults = pd.Series("", cells.index)
    for scale in rubric.dimensions:
        values = cells.loc[cells["dimension"] == scale.name, "value"]
        beyond = (values - values.clip(scale.min, scale.max)).abs() / (scale.max - scale.min)
        if machines and (outside := (beyond > 1e-9).sum()):
            note(f"Machines gave {count(outside, 'rating')} of {scale.name} outside {scale.scale}.")
        off = (beyond > _OVERSHOOT).to_numpy() if machines else ~scale.allows(values)
        expected = scale.scale if scale.categories else "a number"
        faults[values.index[off]] = f"is off the scale of {scale.name}, {scale.scale}"
        faults[values.index[values.isna()]] = f"is not {expected}"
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
