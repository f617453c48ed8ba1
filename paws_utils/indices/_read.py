"""Reading a table with a row for each item: a gold standard, or new responses.

The ratings' reader finds the columns and names the items, so all three kinds of file agree.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.checks import Options, checked
from paws_utils._core.errors import InputError, MissingDataError, count, list_some
from paws_utils._core.notes import note, remarks
from paws_utils._tables import Blank, Source, Table
from paws_utils.indices._gold_table import TEXTS, GoldTable
from paws_utils.ratings import (
    ITEM_FACTS,
    Dimension,
    RatedSheet,
    RatingColumn,
    Ratings,
    Rubric,
    item_ids,
    load_ratings,
    load_rubric,
    read_rated_sheets,
)

AnyRubric = str | Path | Mapping[str, Any] | Rubric
_NO_DIMENSIONS = Rubric("", ())
_TEXT_BLANKS = {
    "target": Blank("the text that was to be paraphrased, or the reference answer"),
    "response": Blank("the text that is judged against it"),
}
_SCALE_BLANKS = {"min": Blank("the lowest point of the scale"), "max": Blank("the highest point")}


def read_gold(
    data: Source, rubric: AnyRubric, columns: Mapping[str, Any], keep: Sequence[str]
) -> tuple[pd.DataFrame, Table] | Ratings:
    """Return a table like gold.csv and the file's other columns, or several raters' ratings."""
    tables.refuse_unfilled("gold_columns", columns)
    dimensions = load_rubric(rubric)
    with tables.rewriting_answers(_in_gold_columns), tables.answers_go_in("columns", columns):
        with remarks() as remarked:
            sheets = read_rated_sheets(data, dimensions, columns, one_value_a_row=True)
        rated = [sheet for sheet in sheets if sheet.ratings]
        if len(rated) > 1 or any(map(_has_several_raters, rated)):
            return load_ratings(data, rubric, columns=columns, keep=keep)
        remarked.pass_on()
        sheet = rated[0] if rated else max(sheets, key=lambda sheet: len(sheet.roles))
        if not sheet.ratings or _lacking_texts(sheet):
            raise _ask_about_gold(sheet, dimensions)
    table = sheet.table
    frame = _facts(sheet, ITEM_FACTS)
    # Standardised gold may lie beyond the ends of its scale.
    marks = tables.candidates(table, "standardised")
    if any(tables.parse_labels(table.frame[key]).all() for key in marks):
        frame["standardised"] = True
    value_columns = _value_columns(sheet, dimensions)
    for name, (key, dimension) in value_columns.items():
        frame[name] = read_numbers(table, key, sheet.words)
        if "standardised" not in frame:
            _refuse_off_scale(table, key, frame[name], dimension)
    fix = "Correct them. If it takes several columns to name an item, list them in gold_columns."
    items = unique_items(table, sheet.roles.get("item", []), fix)
    read = {key: RatingColumn(dimension.name, "") for key, dimension in value_columns.values()}
    note(replace(sheet, ratings=sheet.ratings | read).describe())
    other = _without(sheet, ("item", *ITEM_FACTS), [*sheet.ratings, *read, *marks])
    return frame.set_axis(pd.Index(items, name="item")), other


def _in_gold_columns(answer: Mapping[str, Any]) -> dict[str, Any]:
    return {"gold_columns" if name == "columns" else name: value for name, value in answer.items()}


def _has_several_raters(sheet: RatedSheet) -> bool:
    if "dimension" in sheet.roles or any(column.name for column in sheet.ratings.values()):
        return True
    # A rater column alone proves nothing, as each item may have had just one.
    items = sheet.table.frame[sheet.roles.get("item") or sheet.roles.get("response", [])]
    return "rater" in sheet.roles and (items.empty or bool(items.duplicated().any()))


def _lacking_texts(sheet: RatedSheet) -> list[str]:
    return [side for side in TEXTS if side not in sheet.roles or not sheet.role(side).any()]


def _text_entries(sheet: RatedSheet) -> dict[str, Any]:
    lacking = _lacking_texts(sheet)
    return {
        side: blank if side in lacking else sheet.table.names(sheet.roles[side])[0]
        for side, blank in _TEXT_BLANKS.items()
    }


def _ask_about_gold(sheet: RatedSheet, rubric: Rubric) -> InputError:
    """Ask at once for all that the headers leave open: the gold, its scale, and the texts."""
    table, entries = sheet.table, _text_entries(sheet)
    if sheet.ratings:
        problem = (
            f"the indices need two texts, and it has no {' and no '.join(_lacking_texts(sheet))}."
        )
        advice = (
            "If the texts are in another file, give that to 07_gold as texts, and run it again."
        )
        # A study skips an optional step that ends in this kind of error.
        return MissingDataError(str(tables.ask_for_columns(table, problem, entries, advice)))
    names = [dimension.name for dimension in rubric.dimensions]
    problem = (
        "which column holds the gold? No header names a dimension of the rubric "
        f"({list_some(names, 10)})."
    )
    parameters: dict[str, Any] = {}
    if rubric.name == "ulpc":  # This default is the paper's, and seldom has the scale of others.
        names, parameters["rubric"] = ["rating"], {"dimensions": {"rating": _SCALE_BLANKS}}
    gold = Blank("the column of gold values, or a list with a column for each rater")
    return tables.ask_for_columns(
        table, problem, dict.fromkeys(names, gold) | entries, **parameters
    )


def _value_columns(sheet: RatedSheet, rubric: Rubric) -> dict[str, tuple[str, Dimension]]:
    """Map the names of gold.csv's numeric columns to the sheet's columns and their dimensions."""
    found = {}
    for key, column in sheet.ratings.items():
        dimension = rubric[column.dimension]
        if dimension.categories:
            continue
        found[dimension.name] = key, dimension
        if provisional := tables.candidates(sheet.table, f"{dimension.name}_provisional"):
            found[f"{dimension.name}_provisional"] = provisional[0], dimension
    return found


def _refuse_off_scale(table: Table, key: str, values: "pd.Series[float]", scale: Dimension) -> None:
    is_off = (values - values.clip(scale.min, scale.max)).abs() > 1e-9
    if is_off.any():
        raise InputError(
            f"{table.source}, column {key}: these values are off the scale of {scale.name}, "
            f"{scale.scale}: {table.examples(table.frame.loc[is_off, key])}. Correct them, or the "
            "rubric. Leave a cell blank where there is no gold value."
        )


@checked
def load_items(items: Source, *, columns: Options = {}, like: GoldTable | None = None) -> GoldTable:
    """Read targets and responses that nobody has rated, as a `GoldTable` with no dimension.

    `items` is a file or a DataFrame. Its headers may be the usual ones, or those of the sheet that
    the gold `like` came from. `columns` maps item, target or response to any other header. An id
    that repeats, such as a student's, gets its row's number added.

    >>> new = pd.DataFrame({"id": ["Ann", "Tom"], "Prompt": "Ice melts.", "answer": ["Thaw.", "?"]})
    >>> load_items(new, columns={"target": "Prompt"}).items["response"].to_dict()
    {'Ann': 'Thaw.', 'Tom': '?'}
    """
    with remarks() as remarked, tables.answers_go_in("new_columns", columns):
        sheet = _new_sheet(items, columns, like.columns if like else {})
        if lacking := [side for side in TEXTS if side not in sheet.roles]:
            problem = f"the new responses need two texts, and it has no {' and no '.join(lacking)}."
            raise tables.ask_for_columns(sheet.table, problem, _text_entries(sheet))
        ids, places = item_ids(sheet.table, sheet.roles.get("item", [])), item_ids(sheet.table, [])
        other = _without(sheet, ("item", *TEXTS))
        if not ids.is_unique or (ids == "").any():
            ids, other = (ids + " / " + places).where(ids != "", places), _without(sheet, TEXTS)
        texts = _facts(sheet, TEXTS).set_axis(pd.Index(ids, name="item"))
        target, response = sheet.table.labels(sheet.roles[side][0] for side in TEXTS)
        note(
            f"Read {count(len(texts), 'new response')} from {other.source}, column {response}, "
            f"with the targets in column {target}."
        )
    none = texts[[]]
    return GoldTable(
        texts, none, none, other, _NO_DIMENSIONS, None, remarked.notes, remarked.warnings
    )


def _new_sheet(data: Source, columns: Mapping[str, Any], rated: Mapping[str, Any]) -> RatedSheet:
    """Find the texts by `columns`, else as they were named in the `rated` sheet, else as usual."""
    inherited = {role: rated[role] for role in ("item", *TEXTS, "encoding") if role in rated}
    sheets = read_rated_sheets(data, _NO_DIMENSIONS, inherited | dict(columns), skip_absent=True)
    sheet = max(sheets, key=lambda sheet: len(sheet.roles.keys() & TEXTS))
    headers = [tables.name_key(column.name) for column in sheet.table.columns.values()]
    for side in inherited.keys() & TEXTS - columns.keys():
        # A letter or a number was a place in the rated sheet, and gives way to a plain header.
        plain = tables.candidates(sheet.table, side)
        if plain and tables.name_key(str(inherited[side])) not in headers:
            sheet.roles[side] = plain[:1]
    return sheet


def _facts(sheet: RatedSheet, roles: Iterable[str]) -> pd.DataFrame:
    frame = pd.DataFrame({role: sheet.role(role) for role in roles if role in sheet.roles})
    for side in TEXTS:
        tables.check_sentences(f"{sheet.table.source}, {sheet.table.unit}", frame[side])
    return frame


def _without(sheet: RatedSheet, roles: Iterable[str], keys: Iterable[str] = ()) -> Table:
    """Return a sheet's table without the columns of some roles, and without some further ones."""
    dropped = [*keys, *(key for role in roles for key in sheet.roles.get(role, []))]
    return replace(sheet.table, frame=sheet.table.frame.drop(columns=dropped))


def unique_items(table: Table, keys: list[str], fix: str) -> "pd.Series[str]":
    """Name each row's item by the columns `keys`, and refuse ids that are blank or repeated."""
    items = item_ids(table, keys)
    unclear = items[items.duplicated(keep=False) | (items == "")].sort_values(kind="stable")
    if len(unclear):
        raise InputError(
            f"{table.source}, column {list_some(keys)}: each row needs an id of its own, but these "
            f"are blank or repeated: {table.examples(unclear)}. {fix}"
        )
    return items


def read_numbers(table: Table, key: str, words: Mapping[str, str]) -> "pd.Series[float]":
    """Read a column of numbers, or of yes and no. A blank or NA is NaN, and other text an error."""
    cells = tables.translate(table.cells(key), words)
    values = tables.parse_labels(cells)
    if (is_text := values.isna() & ~tables.is_absent(cells)).any():
        raise InputError(
            f"{table.source}, column {key}: expected numbers, but found "
            f"{table.examples(cells[is_text])}. Correct these cells, or leave them blank."
        )
    return values
