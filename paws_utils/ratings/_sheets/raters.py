"""Who gave each rating: whether a column is a rater's, an item's, a count or a summary."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from paws_utils._core.errors import list_some
from paws_utils._core.notes import note
from paws_utils._tables import Table, candidates, paste, question
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets.headers import Choices, is_item, is_rater
from paws_utils.ratings._sheets.layout import UNNAMED, Layout

REJECTED = "(?i)rejected|discarded"
# What Google's and Microsoft's forms and Qualtrics add to each submission.
_FORM, _SUBMISSION = "timestamp start_time start_date", "response_id > id"
_PERSON = (
    "name your_name respondent respondent_id participant participant_id subject subject_id email"
    " email_address username prolific_pid"
)
# Such a word prompts a question, and decides nothing.
_SUMMARY = re.compile(
    r"(?i)\b(final|consensus|adjudicat|resolved|majority|mean|avg|average|median|diff|conf|time\b)"
)
_FEW_ROWS, _MANY_ROWS = 3, 12


def place_raters(layout: Layout, rubric: Rubric, choices: Choices) -> None:
    """Settle whether the raters are in the rows or in the headers, or ask."""
    in_lists = any(map(layout.place, layout.slots))
    if len(layout.names) > 1 and not in_lists:
        layout.counts = _holds_counts(layout, rubric) if choices.counts is None else choices.counts
        if "item" not in choices.roles and not layout.counts and _is_survey(layout):
            _name_respondents(layout)
    table, slots, in_rows = layout.table, layout.slots, "rater" in layout.roles
    uses = Counter(slots.values())
    unclear = [key for key, slot in slots.items() if uses[slot] > 1]
    if not unclear and any(layout.names) and not (layout.row_for_each_rater or in_lists):
        unclear = [key for key, (_, name) in slots.items() if bool(name) == in_rows]
    if unclear:
        own: dict[str, list[str]] = {}
        for name, (dimension, _) in zip(table.names(slots), slots.values(), strict=True):
            own.setdefault(dimension or "raters", []).append(name)
        raise question(
            table,
            f"cannot tell whose ratings are in {list_some(table.labels(unclear))}.",
            paste("If each column is another rater's, in the same order", own) * (not in_rows),
            paste("If only these count", {dimension: x[0] for dimension, x in own.items()}),
        )
    for key in candidates(table, "status", layout.unused):
        if table.frame[key].str.fullmatch(REJECTED).any():
            raise question(
                table,
                f"{key!r} marks some rows as rejected.",
                paste("To leave them out", {"status": key}),
                paste("To keep them", {"ignore": [*choices.roles.get("ignore", []), key]}),
            )


def _holds_counts(layout: Layout, rubric: Rubric) -> bool:
    """Tell whether meaning_1, meaning_2 and so on count the raters who gave each point."""
    scale = rubric.find(next(iter(layout.slots.values()))[0])
    if not scale or not scale.allows(scale.read(pd.Series(list(layout.names)))).all():
        return False
    own = [key for key, (dimension, _) in layout.slots.items() if dimension == scale.name]
    cells = layout.numbers.reindex(columns=own)
    has_all_points = len(own) == len(scale.points)
    has_one_sum = len(cells.drop_duplicates()) > _FEW_ROWS and cells.sum(axis=1).nunique() == 1
    if has_all_points and has_one_sum:
        return True
    if has_one_sum or (has_all_points and (cells == 0).any(axis=None)):
        raise question(
            layout.table,
            f"the headers are points of the scale of {scale.name}, and could be raters too.",
            paste("If each column counts the raters who gave its point", {"counts": True}),
            paste("If each column is a rater", {"counts": False}),
        )
    return False


def _is_survey(layout: Layout) -> bool:
    """Tell whether meaning_1 and meaning_2 are two items, and not two raters of a row's item."""
    table, names, ids = layout.table, layout.names, layout.roles.get("item", [])
    has_items = candidates(table, _SUBMISSION, ids) != ids
    if has_items or names & {"", UNNAMED} or all(map(is_rater, names)):
        return False
    if all(map(is_item, names)) or "response" in layout.roles:
        return all(map(is_item, names))
    if rater := layout.roles.get("rater"):
        return not ids or table.frame[rater[0]].is_unique
    is_form, people = candidates(table, _FORM), candidates(table, _PERSON, layout.unused)
    are_numbered = all(name[-1].isdigit() for name in names)
    if is_form and (are_numbered or all("[" in key for key in layout.slots)):
        return True
    others = people or ids or layout.unused
    if is_form or (people and not ids) or (others and are_numbered and len(names) > 3):
        (who,) = table.names(others[:1])
        raise question(
            table,
            f"{list_some(table.labels(layout.slots), 3)} could be items, or raters.",
            paste("If each row is a rater's", {"rater": who}),
            paste("If each row is an item", {"item": who}),
        )
    return False


def _name_respondents(layout: Layout) -> None:
    """Find who filled in each row of a survey. With no column for it, the row's number tells."""
    frame, ids = layout.table.frame, layout.roles.pop("item", [])
    people = candidates(layout.table, _PERSON, layout.unused)
    named = [key for key in people if (frame[key] != "").all() and frame[key].nunique() > 1]
    if rater := layout.roles.get("rater") or named[:1] or ids:
        layout.roles["rater"] = rater
    layout.row_for_each_rater = True


def worked_out(wide: pd.DataFrame) -> dict[str, bool]:
    """Find the columns that may follow from the others, and say whether that is beyond doubt."""
    found: dict[str, bool] = {}
    names = list(wide.columns)
    for name in [*names[:1], *names[2:][-8:]]:
        basis = [n for n in names[: names.index(name)] or names[1:] if n not in found]
        own = wide[name].dropna()
        if len(basis) < 2 or own.empty:
            continue
        others = wide.loc[own.index, basis]
        low, high = others.min(axis=1), others.max(axis=1)
        figures = [others.agg(each, axis=1) for each in ("mean", "median", "sum", "std", "count")]
        rounding = 0.051 if high.max() > 1 else 0.0051
        is_figure = any(
            np.allclose(own, x, atol=rounding) for x in (low, high, high - low, *figures)
        )
        # On a few rows, a figure that only repeats other ratings fits a real rater by chance.
        disputed = (low < high).sum() * (name != names[0])
        is_new = others.ne(own, axis=0).all(axis=1).sum() >= _FEW_ROWS
        is_finer = (own % 1 > 0).any() and not (others % 1 > 0).any(axis=None)
        # Of three or four people, each is at times the only one on their side.
        is_never_alone = own.between(low, high).all() and (
            (disputed >= _MANY_ROWS and len(basis) < 4) or name.lower() in ("gold", "max", "min")
        )
        is_flag = own.isin([0, 1]).all() and (low > 1).sum() >= _FEW_ROWS
        if is_figure and own.nunique() > 1 and (is_new or is_finer or disputed >= _MANY_ROWS):
            found[name] = True
        elif (is_figure and disputed >= _FEW_ROWS) or is_never_alone or is_flag:
            found[name] = False
    return found


def without_derived(
    cells: pd.DataFrame, in_order: list[str], table: Table, rubric: Rubric
) -> pd.DataFrame:
    """Leave out a rater who is exactly a figure of the others, and ask about one who may be."""
    own = cells[cells["by"] == "header"].drop_duplicates(["item", "dimension", "rater"])
    present = set(own["rater"].unique())
    names = [name for name in dict.fromkeys(in_order) if name in present]
    own = own[own["dimension"].isin([each.name for each in rubric.scales])]
    wide = own.pivot(index=["item", "dimension"], columns="rater", values="value")
    found = worked_out(wide.reindex(columns=names))
    if certain := [name for name in found if found[name]]:
        note(f"Left out, as worked out from the other ratings in every row: {list_some(certain)}.")
    names = [name for name in names if name not in certain]
    if odd := [name for name in names if name in found or name == UNNAMED or _SUMMARY.match(name)]:
        raise question(
            table,
            f"{list_some(odd)} may be no rater, but a summary of the ratings or a remark on them.",
            paste(f"To leave out {list_some(odd)}", {"raters": [x for x in names if x not in odd]}),
            paste("If all are raters", {"raters": names}),
        )
    return cells[~cells["rater"].isin(certain)]
