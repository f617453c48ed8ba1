"""A gold standard is a ratings sheet with one value for each item and dimension."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, MissingDataError, count, list_some
from paws_utils._core.notes import note, remarks
from paws_utils._tables import Source, Table
from paws_utils.ratings._ratings import ITEM_FACTS, Ratings
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets import files, load_ratings
from paws_utils.ratings._sheets.choices import parse_choices
from paws_utils.ratings._sheets.columns import RatedSheet, RatingColumn
from paws_utils.ratings._sheets.items import item_ids
from paws_utils.ratings._sheets.questions import ask_for_roles


def read_gold(
    data: Source, rubric: Rubric, columns: Mapping[str, Any], keep: Sequence[str]
) -> tuple[pd.DataFrame, Table] | Ratings:
    """Return a table like gold.csv and the file's other columns, or several raters' ratings."""
    choices = replace(parse_choices(columns, rubric), one_value_a_row=True)
    with tables.rewriting_answers(_for_gold), tables.answers_go_in("columns", columns):
        with remarks() as said:
            layout, *more = files.read_ratings([files.RatingsFile(data)], rubric, choices)
        table, roles = layout.table, layout.roles
        items = table.frame[roles.get("item") or roles.get("response", [])]
        has_raters = "rater" in roles and (items.empty or items.duplicated().any())
        if more or has_raters or any(layout.names) or "dimension" in roles:
            return load_ratings(data, rubric, columns=columns, keep=keep)
        said.pass_on()
        files.check_named_headers(choices, [layout])
        for side in ("target", "response"):
            if not table.frame[roles.get(side, [])].any(axis=None):
                roles.pop(side, None)
        frame = _texts(layout)
    # Standardised gold may lie beyond the ends of its scale.
    marks = tables.candidates(table, "standardised")
    is_bounded = not any(tables.parse_labels(table.frame[key]).all() for key in marks)
    for key, (name, _) in list(layout.ratings.items()):
        scale, provisional = rubric[name], tables.candidates(table, f"{name}_provisional")[:1]
        layout.ratings |= dict.fromkeys(provisional + marks, RatingColumn(name, ""))
        if scale.categories:
            continue
        for own, column in zip((name, f"{name}_provisional"), (key, *provisional), strict=False):
            values = frame[own] = read_numbers(table, column, choices.words).to_numpy()
            off = abs(values - values.clip(scale.min, scale.max)) > 1e-9
            if is_bounded and off.any():
                raise InputError(
                    f"{table.source}, column {column}: off the scale of {name}, {scale.scale}: "
                    f"{table.examples(table.frame.loc[off, column])}. Correct these cells, or the "
                    "rubric. A blank cell has no gold value."
                )
    note(f"Read {count(len(frame), 'row')} of gold. {layout.describe()}")
    return frame, _other_columns(layout)


def read_items(data: Source, columns: Mapping[str, Any]) -> tuple[pd.DataFrame, Table]:
    """Return the texts of items that nobody has rated, and the file's other columns."""
    with tables.answers_go_in("gold_columns", columns):
        layout = files.read_texts(data, parse_choices(columns, Rubric("", ())))
        texts = _texts(layout)[["target", "response"]]
        return texts, _other_columns(layout, ("target", "response"))


def _for_gold(answer: Mapping[str, Any]) -> dict[str, Any]:
    return {"gold_columns" if key == "columns" else key: value for key, value in answer.items()}


def _other_columns(layout: RatedSheet, facts: Sequence[str] = ITEM_FACTS) -> Table:
    read = [key for role in ("item", *facts) for key in layout.roles.get(role, [])]
    return replace(layout.table, frame=layout.table.frame.drop(columns=[*read, *layout.ratings]))


def _texts(layout: RatedSheet) -> pd.DataFrame:
    table, roles = layout.table, layout.roles
    frame = pd.DataFrame({x: table.frame[roles[x][0]] for x in ITEM_FACTS if x in roles})
    for side in ("target", "response"):
        if side not in frame:
            doubt = f"the indices need two texts, and it has no {side}. Name them in gold_columns"
            doubt += ", or give 07_gold the parameter texts."
            error = ask_for_roles(layout, doubt, "target", "response")
            raise MissingDataError(str(error))
        tables.check_sentences(f"{table.source}, {table.unit}", frame[side])
    return frame.set_axis(pd.Index(unique_items(table, roles.get("item", [])), name="item"))


def unique_items(table: Table, keys: list[str]) -> "pd.Series[str]":
    """Return each row's item. With no column for it, that is the row's place in the file."""
    items = item_ids(table, keys)
    if (unclear := items.duplicated(keep=False) | (items == "")).any():
        raise InputError(
            f"{table.source}, column {list_some(keys)}: each row needs an item of its own, but these "
            f"are blank or repeated: {table.examples(items[unclear].sort_values(kind='stable'))}. "
            "Correct them. If the rows are several raters' ratings, pass them through 07_gold."
        )
    return items


def read_numbers(table: Table, column: str, words: Mapping[str, str]) -> "pd.Series[float]":
    """Read a column of numbers, or of yes and no. A blank or NA is NaN, and other text an error."""
    cells = tables.translate(table.cells(column), words)
    values = tables.parse_labels(cells)
    if (unread := values.isna() & ~tables.is_absent(cells)).any():
        raise InputError(
            f"{table.source}, column {column}: expected numbers, but found "
            f"{table.examples(cells[unread])}. Correct these cells, or leave them blank."
        )
    return values
