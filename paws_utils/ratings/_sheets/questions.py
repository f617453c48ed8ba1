"""The one question about a sheet whose headers leave something open.

It fills in what the headers prove, and leaves the rest blank. Nothing in it comes from a guess.
"""

from typing import Any

from paws_utils._core.errors import InputError, list_some
from paws_utils._tables import Blank, ask_for_columns, candidates
from paws_utils.ratings._sheets.columns import RatedSheet
from paws_utils.ratings._sheets.headers import is_rater

_BLANKS = {
    "item": Blank("what tells one rated text from another; a list, if that takes several columns"),
    "target": Blank("the text that was to be paraphrased, or the reference answer"),
    "response": Blank("the text that was rated"),
    "rater": Blank("if the raters are in rows, the column that says who gave a row's ratings"),
    "value": Blank("the column of ratings"),
}
_RATERS = Blank("a column for each rater; delete this line if the raters are in rows", "[...]")
_SAME_ORDER = Blank("its column for each rater, the raters always in the same order", "[...]")
_RATINGS = Blank('unless raters lists them, the ratings: a column, or several as in "Q1_*"')
_NAME_EACH = "Give the rubric such an entry for each dimension, with its name in place of NAME."
_SEVERAL_DIMENSIONS = (
    "If several things were rated, give the rubric a dimension for each, named as in the headers. "
    "Columns such as meaning or meaning_Ann are then found, and need no entry in columns."
)


def _roles(sheet: RatedSheet, *roles: str) -> dict[str, Any]:
    """Map each role to the columns that have it, or to a blank."""
    entries: dict[str, Any] = {}
    for role in roles:
        names = sheet.table.names(sheet.roles.get(role, []))
        entries[role] = names[0] if len(names) == 1 else names or _BLANKS[role]
    return entries


def ask_for_roles(sheet: RatedSheet, problem: str, *roles: str) -> InputError:
    """Ask for the item or the texts of a sheet."""
    return ask_for_columns(sheet.table, problem, _roles(sheet, *roles))


def ask_for_ratings(sheet: RatedSheet, *, is_one_raters: bool) -> InputError:
    """Ask about a sheet that names no dimension of the rubric: for its ratings, items and texts."""
    table, rubric, choices = sheet.table, sheet.rubric, sheet.choices
    names = [dimension.name for dimension in rubric.dimensions]
    of_the_rubric = f"a dimension of the rubric ({list_some(names, 4)})"
    problem = f"which columns hold the ratings? No header names {of_the_rubric}."
    about_items = _roles(sheet, "item")
    if not choices.for_machines:
        about_items |= _roles(sheet, "target", "response")
    if "dimension" in sheet.roles:
        entries = _roles(sheet, "dimension", "rater") | about_items
        if not sheet.ratings:
            entries |= _roles(sheet, "value")
        words = [word for word in sheet.role("dimension").unique() if word]
        if any(map(rubric.find, words)):
            return ask_for_columns(table, "which column holds the ratings?", entries)
        problem = f"none of {list_some(map(repr, words), 20)} is {of_the_rubric}."
        return ask_for_columns(table, problem, entries, _NAME_EACH, rubric=_blank_rubric("NAME"))
    # The default rubric is the paper's, whose scales other people's ratings will seldom have.
    if rubric.name == "ulpc" and not choices.for_machines:
        entries = _rating_entries(sheet, ["rating"], is_one_raters) | about_items
        starter = _blank_rubric("rating")
        return ask_for_columns(table, problem, entries, _SEVERAL_DIMENSIONS, rubric=starter)
    entries = _rating_entries(sheet, names, is_one_raters) | about_items
    return ask_for_columns(table, problem, entries)


def ask_for_raters(sheet: RatedSheet) -> InputError:
    """Ask about the only sheet, if it has ratings but nothing that tells raters apart."""
    entries = {"raters": _RATERS} if len(sheet.rubric.dimensions) == 1 else {}
    return ask_for_columns(
        sheet.table,
        "who gave the ratings? No item has ratings from two raters, as no header names a rater.",
        entries | _roles(sheet, "rater", "item", "target", "response"),
        "If each rater has a file of their own, give all those files as ratings.",
    )


def _blank_rubric(dimension: str) -> dict[str, Any]:
    scale = {"min": Blank("the lowest point of the scale"), "max": Blank("the highest point")}
    return {"dimensions": {dimension: scale}}


def _rating_entries(
    sheet: RatedSheet, dimensions: list[str], is_one_raters: bool
) -> dict[str, Any]:
    """Return the entries of `columns` that say where the ratings are, and whose."""
    table, choices, is_single = sheet.table, sheet.choices, len(dimensions) == 1
    if choices.ratings and is_single:
        return {}
    if "rater" in sheet.roles or is_one_raters:
        entries = _roles(sheet, "rater") if "rater" in sheet.roles else {}
        values = table.names(candidates(table, choices.usual_headers["value"], sheet.unread))
        return entries | dict.fromkeys(dimensions, values[0] if values and is_single else _RATINGS)
    if not is_single:
        return dict.fromkeys(dimensions, _SAME_ORDER) | _roles(sheet, "rater")
    if raters := [name for name in table.names(sheet.unread) if is_rater(name)]:
        return {"raters": raters}
    return {"raters": _RATERS} | _roles(sheet, "rater") | {dimensions[0]: _RATINGS}
