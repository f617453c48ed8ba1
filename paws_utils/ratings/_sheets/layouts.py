"""Each layout of a sheet, turned into the one long table by a function of its own.

The long table has a row for each cell of ratings, in the order of the file: `item`, `rater`,
`dimension` and `text`, with the cell's `source`, `unit`, `row` and `column` for messages.
`rater_from` says what names the rater: the "row", the "header" (or the sheet), or "nothing".
"""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.notes import note
from paws_utils._tables import (
    Blank,
    ask_for_columns,
    candidates,
    check_limit,
    parse_numbers,
    paste,
    question,
)
from paws_utils.ratings._sheets.columns import UNNAMED, RatedSheet, is_list_field
from paws_utils.ratings._sheets.headers import is_item, is_rater
from paws_utils.ratings._sheets.items import as_names, find_items, item_ids, row_facts
from paws_utils.ratings._sheets.questions import ask_for_raters

_REJECTED = "(?i)rejected|discarded"
# What Google's and Microsoft's forms and Qualtrics add to each submission.
_FORM_TIME, _FORM_ID = "timestamp start_time start_date", "response_id > id"
_PERSON = (
    "name your_name respondent respondent_id participant participant_id subject subject_id email"
    " email_address username prolific_pid"
)


def long_table(sheet: RatedSheet, *, is_only_sheet: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a sheet's cells of ratings, and what each of its rows says of its item."""
    _refuse_raters_in_rows_and_columns(sheet)
    in_lists = any(map(sheet.list_place, sheet.ratings))
    has_several_names = len(sheet.names) > 1 and not in_lists
    has_counts = has_several_names and _holds_counts(sheet)
    is_survey = has_several_names and not has_counts and _is_survey(sheet)
    _check_whose_ratings(sheet, names_are_raters=not (is_survey or in_lists))
    names_raters = "rater" in sheet.roles or any(sheet.names) or in_lists
    if is_only_sheet and not (names_raters or sheet.choices.for_machines):
        raise ask_for_raters(sheet)
    _check_for_rejected_rows(sheet)
    if is_survey:
        cells = _row_for_each_rater(sheet)
        items = cells["item"].drop_duplicates()
        rows = pd.DataFrame(
            {"item": items, "source": sheet.table.source, "unit": "item", "row": items}
        )
        note(sheet.describe(), "Each row is one rater's, and each column of ratings is an item.")
        return _without_rejected(sheet, cells), rows
    row_is_item = is_only_sheet and not sheet.roles.keys() & {"rater", "dimension"}
    by_columns = sheet.choices.roles.get("item") != []
    items = find_items(sheet, row_is_item=row_is_item, by_columns=by_columns)
    note(sheet.describe())
    if has_counts:
        return _counts_of_each_point(sheet, items), row_facts(sheet, items)
    if in_lists:
        cells = _list_in_each_cell(sheet, items)
    elif "rater" in sheet.roles:
        cells = _row_for_each_item_and_rater(sheet, items)
    else:
        cells = _column_for_each_rater(sheet, items)
    return _without_rejected(sheet, cells), row_facts(sheet, items)


# The layouts


def _row_for_each_item_and_rater(sheet: RatedSheet, items: "pd.Series[str]") -> pd.DataFrame:
    """item, rater, meaning, grammar; or a row for each rating: item, rater, dimension, value."""
    raters = _from_rows(sheet, as_names(sheet.role("rater")))
    return _cells(sheet).assign(item=_from_rows(sheet, items), rater=raters, rater_from="row")


def _column_for_each_rater(sheet: RatedSheet, items: "pd.Series[str]") -> pd.DataFrame:
    """item, meaning_Ann, meaning_Tom; or one rater's own sheet: item, meaning, grammar."""
    names = pd.Series(
        [column.name or sheet.owner for column in sheet.ratings.values()], dtype="str"
    )
    raters = _from_columns(sheet, as_names(names))
    return _cells(sheet).assign(item=_from_rows(sheet, items), rater=raters, rater_from="header")


def _row_for_each_rater(sheet: RatedSheet) -> pd.DataFrame:
    """A survey: Name, Meaning [Pair 1], Meaning [Pair 2]. Its id, if any, is the respondent's."""
    table, ids = sheet.table, sheet.roles.pop("item", [])
    people = [
        key
        for key in candidates(table, _PERSON, sheet.unread)
        if (table.frame[key] != "").all() and table.frame[key].nunique() > 1
    ]
    if keys := sheet.roles.get("rater") or people[:1] or ids:
        sheet.roles["rater"] = keys
        raters = sheet.role("rater")
    else:
        raters = f"{Path(table.source).name} " + item_ids(table, [])
    items = _from_columns(sheet, [column.name for column in sheet.ratings.values()])
    return _cells(sheet).assign(
        item=items, rater=_from_rows(sheet, as_names(raters)), rater_from="row"
    )


def _list_in_each_cell(sheet: RatedSheet, items: "pd.Series[str]") -> pd.DataFrame:
    """meaning: [4, 5, 4]. The rater stands at the same place of a list, or is not known."""
    cells = _column_for_each_rater(sheet, items)
    for number, (key, column) in enumerate(sheet.ratings.items()):
        if column.name and column.name != sheet.list_place(key):
            continue  # the user has said whose place this is
        own_cells = cells.index[number :: len(sheet.ratings)]
        if rater_key := _beside(sheet, key, "rater"):
            cells.loc[own_cells, "rater"] = as_names(sheet.table.frame[rater_key]).array
            cells.loc[own_cells, "rater_from"] = "row"
        elif column.name:
            cells.loc[own_cells, "rater_from"] = "nothing"
    return cells


def _counts_of_each_point(sheet: RatedSheet, items: "pd.Series[str]") -> pd.DataFrame:
    """item, meaning_1, ..., meaning_5. Each point is written out as often as it was given."""
    cells = _without_rejected(sheet, _column_for_each_rater(sheet, items))
    times = parse_numbers(cells["text"].replace("", "0"))
    if len(wrong := cells.loc[~((times >= 0) & (times % 1 == 0)), "text"]):
        raise InputError(
            f"{sheet.table.source} counts the raters who gave each point, but these counts are no "
            f"whole numbers: {list_some(wrong)}. Correct them."
        )
    check_limit(sheet.table.source, int(times.sum()), "rows")
    cells = cells.loc[cells.index.repeat(times.astype(int))].reset_index(drop=True)
    places = cells.groupby(["row", "dimension"]).cumcount() + 1
    return cells.assign(text=cells["rater"], rater=places.astype("str"), rater_from="nothing")


# What the layouts share


def _cells(sheet: RatedSheet) -> pd.DataFrame:
    """Return the cells of ratings row by row, each with its dimension and its place in the file."""
    table, keys = sheet.table, list(sheet.ratings)
    dimensions = _from_columns(sheet, [column.dimension for column in sheet.ratings.values()])
    if "dimension" in sheet.roles:
        in_rows = _from_rows(sheet, as_names(sheet.role("dimension")))
        dimensions = dimensions.where(dimensions != "", in_rows)
    return pd.DataFrame(
        {
            "dimension": dimensions,
            "text": _row_by_row(table.frame, keys).str.strip(),
            "source": table.source,
            "unit": table.unit,
            "row": table.frame.index.repeat(len(keys)),
            "column": _from_columns(sheet, table.labels(keys)),
        }
    )


def _row_by_row(frame: pd.DataFrame, keys: list[str]) -> "pd.Series[str]":
    column_by_column = pd.concat([frame[key] for key in keys], ignore_index=True)
    order = np.arange(len(column_by_column)).reshape(len(keys), -1).T.ravel()
    return column_by_column.take(order).reset_index(drop=True)


def _from_rows(sheet: RatedSheet, values: "pd.Series[str]") -> "pd.Series[str]":
    """Give each cell the value of its row."""
    return values.repeat(len(sheet.ratings)).reset_index(drop=True)


def _from_columns(sheet: RatedSheet, values: Iterable[str]) -> "pd.Series[str]":
    """Give each cell the value of its column."""
    places = np.tile(np.arange(len(sheet.ratings)), len(sheet.table.frame))
    return pd.Series(list(values), dtype="str").take(places).reset_index(drop=True)


def _beside(sheet: RatedSheet, key: str, role: str) -> str:
    """Return the column with a rating's rater or status: at its place in a list, or in its row."""
    keys = sheet.roles.get(role, [])
    if place := sheet.list_place(key):
        listed = [
            other
            for other in sheet.table.columns
            if sheet.list_place(other) == place and is_list_field(other, role)
        ]
        in_same_field = [other for other in listed if other.split(".")[0] == key.split(".")[0]]
        keys = in_same_field or listed or keys
    return keys[0] if keys else ""


def _without_rejected(sheet: RatedSheet, cells: pd.DataFrame) -> pd.DataFrame:
    table = sheet.table
    keys = [_beside(sheet, key, "status") for key in sheet.ratings]
    if not any(keys):
        return cells
    statuses = _row_by_row(table.frame.assign(**{"": ""}), keys)
    if (rejected := statuses.str.fullmatch(_REJECTED)).any():
        ratings, rows = count(rejected.sum(), "rating"), cells.loc[rejected, "row"].unique()
        note(f"Left out {ratings} that {table.source} marks as rejected: {table.rows(rows)}.")
    return cells[~rejected]


# Which layout a sheet has


def _holds_counts(sheet: RatedSheet) -> bool:
    """Tell whether meaning_1, meaning_2 and so on count the raters who gave each point."""
    if sheet.choices.counts is not None:
        return sheet.choices.counts
    scale = sheet.rubric.find(next(iter(sheet.ratings.values())).dimension)
    if not scale or not scale.allows(scale.read(pd.Series(list(sheet.names)))).all():
        return False
    cells = sheet.numbers(key for key, x in sheet.ratings.items() if x.dimension == scale.name)
    has_every_point = cells.shape[1] == len(scale.points)
    # Three different rows may have the same sum by chance.
    has_one_sum = cells.sum(axis=1).nunique() == 1 and len(cells.drop_duplicates()) > 3
    if has_every_point and has_one_sum:
        return True
    if has_one_sum or (has_every_point and (cells == 0).any(axis=None)):
        raise question(
            sheet.table,
            f"the numbers in the headers could be points of the scale of {scale.name}, or raters.",
            paste("If each column counts the raters who gave its point", {"counts": True}),
            paste("If each column is a rater", {"counts": False}),
        )
    return False


def _is_survey(sheet: RatedSheet) -> bool:
    """Tell whether meaning_1 and meaning_2 are two items, and not two raters of the row's item."""
    table, names, ids = sheet.table, sheet.names, sheet.roles.get("item", [])
    if ids and ids == sheet.roles.get("rater"):  # an id that the user says is the respondent's
        return True
    rows_are_items = "item" in sheet.choices.roles or candidates(table, _FORM_ID, ids) != ids
    if rows_are_items or names & {"", UNNAMED} or all(map(is_rater, names)):
        return False
    if all(map(is_item, names)):
        return True
    if "response" in sheet.roles:
        return False
    if "rater" in sheet.roles:
        return not ids or sheet.role("rater").is_unique
    is_form = bool(candidates(table, _FORM_TIME))
    are_numbered = all(name[-1].isdigit() for name in names)
    if is_form and (are_numbered or all("[" in key for key in sheet.ratings)):
        return True
    names_people = bool(candidates(table, _PERSON, sheet.unread)) and not ids
    has_many_numbered = are_numbered and len(names) > 3 and bool(ids or sheet.unread)
    if is_form or names_people or has_many_numbered:
        raise ask_for_columns(
            table,
            f"{list_some(table.labels(sheet.ratings), 3)} could be items, or raters. Name only "
            "one of these two roles.",
            {
                "rater": Blank("if each row holds one rater's ratings, the column that says whose"),
                "item": Blank("if each row is an item, the column that names it"),
            },
        )
    return False


def _refuse_raters_in_rows_and_columns(sheet: RatedSheet) -> None:
    listed = [named.rater for named in sheet.choices.ratings if not named.dimension]
    if "rater" in sheet.roles and sheet.names.intersection(listed):
        raise question(
            sheet.table,
            f"raters says that each rater has a column, but {sheet.roles['rater'][0]!r} gives each "
            "row a rater. If each row is one rater's, delete raters from columns, and name the "
            "ratings by their dimension.",
            paste("If each rater has a column", {"rater": None}),
        )


def _check_whose_ratings(sheet: RatedSheet, *, names_are_raters: bool) -> None:
    """Ask where two columns have one rater and dimension, or a rating has two raters or none."""
    table, raters_in_rows = sheet.table, "rater" in sheet.roles
    uses = Counter(sheet.ratings.values())
    unclear = [key for key, column in sheet.ratings.items() if uses[column] > 1]
    if not unclear and names_are_raters and any(sheet.names):
        unclear = [key for key, x in sheet.ratings.items() if bool(x.name) == raters_in_rows]
    if not unclear:
        return
    by_dimension: dict[str, Any] = {}
    for header, column in zip(table.names(sheet.ratings), sheet.ratings.values(), strict=True):
        by_dimension.setdefault(column.dimension or "raters", []).append(header)
    one_each = dict.fromkeys(by_dimension, Blank("the one column that holds these ratings"))
    raise ask_for_columns(
        table,
        f"cannot tell whose ratings are in {list_some(table.labels(unclear))}.",
        one_each,
        "" if raters_in_rows else paste("If each column is another rater's", by_dimension),
    )


def _check_for_rejected_rows(sheet: RatedSheet) -> None:
    table = sheet.table
    for key in candidates(table, "status", sheet.unread):
        if table.frame[key].str.fullmatch(_REJECTED).any():
            ignored = table.names([*sheet.roles.get("ignore", []), key])
            raise question(
                table,
                f"{key!r} marks some rows as rejected.",
                paste("To leave them out", {"status": key}),
                paste("To keep them", {"ignore": ignored}),
            )
