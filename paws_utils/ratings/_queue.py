"""The adjudication queue: the sheet in which people decide the cells that the rules leave open."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path

import pandas as pd

from paws_utils._core.errors import count
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import remarks, warn
from paws_utils._core.paths import shown_path
from paws_utils._tables import Source, round_trip
from paws_utils._tables.round_trip import SEPARATOR, UNMATCHED, Form, comparable
from paws_utils.ratings._ratings import Ratings
from paws_utils.ratings._rubric import Dimension, Rubric, read_values, written

QUEUE = "queue.xlsx"
_COLUMNS = {
    "item": 14,
    "dimension": 21,
    "target": 45,
    "response": 45,
    "ratings": 16,
    "who_decides": 18,
    "lowest": 9,
    "highest": 10,
    "decision": 11,
    "note": 30,
    "copied": 24,
}
_LOG_HEADERS = {
    "item": "item",
    "dimension": "dimension",
    "ratings": "ratings",
    "decision": "value",
    "note": "note",
}
_GUIDE = (
    "Fill in the yellow decision column of the sheet named queue, from lowest to highest.",
    "one rater decides: one person chooses a rating within the earlier ones.",
    "two raters decide: two people agree on a rating, anywhere on the scale.",
    "re-examine: look at the item again, and choose any rating. Write a category by its name.",
    "You may sort, filter, add notes and columns, and leave rows for later. Leave item, dimension "
    "and ratings as they are: they tie a decision to its cell.",
)
# Joins the columns that together name an item, of which at most `_MOST_PARTS` are told apart.
_PART_SEPARATOR, _MOST_PARTS = " / ", 10


@dataclass(frozen=True, eq=False)
class Queue:
    """The queue as it should now be, with the decisions from every file.

    `table` has the sheet's rows, labelled as their cells are. `decisions` and `places` give the
    decided ones their number and where it was read. `as_read` is the fingerprint of the file.
    """

    form: Form
    folder: Path | None
    table: pd.DataFrame
    decisions: "pd.Series[float]"
    places: "pd.Series[str]"
    as_read: str


def read_queue(
    cells: pd.DataFrame, ratings: Ratings, files: list[Source], folder: Path | None
) -> Queue:
    """Take the decisions on `cells` from `files` and from the folder's queue, or refuse them."""
    form, rubric = _form(ratings), ratings.rubric
    texts = ratings.items.set_index("item").reindex(columns=["target", "response"], fill_value="")
    cells = cells.join(texts.astype("str"), on="item")
    as_read = fingerprint(folder and folder / QUEUE)
    named = {file.resolve() for file in files if isinstance(file, Path)}
    own_file = folder and (folder / QUEUE).resolve()
    parts = [
        round_trip.read_rows(form, file)
        for file in files
        if isinstance(file, pd.DataFrame) or Path(file).resolve() != own_file
    ]
    rows_from_files = sum(map(len, parts))
    if folder:
        parts.append(_own_rows(form, folder, cells, rubric))
        _warn_of_unread_copies(form, folder, named)
    rows = round_trip.combine_rows(form, parts)
    rows["is_own"] = rows.index >= rows_from_files
    rows = _matched(form, rows, cells, rubric)
    rows = _with_corrections_from_files(rows)
    decisions = round_trip.accept_answers(form, rows, _faults(rows, cells, rubric))
    disputed = cells[cells["lowest"].notna()]
    if folder:
        round_trip.compare_with_log(form, folder, disputed, decisions)

    answered = rows[rows["is_answered"]]
    _warn_of_unchecked(answered)
    table = disputed.assign(who_decides=disputed["rule"], decision=decisions, note="")
    table["copied"] = _origins(answered).reindex(table.index, fill_value="")
    for name in ("lowest", "highest", "decision"):
        table[name] = written(table[name].round(9), table["dimension"], rubric)
    table = round_trip.with_free_text(form, table[list(_COLUMNS)], rows)
    return Queue(form, folder, table, decisions, answered.groupby("row")["place"].first(), as_read)


def _form(ratings: Ratings) -> Form:
    rubric = ratings.rubric
    guide = [*_GUIDE, rubric.description]
    guide += [f"{scale.name}: {scale.scale}. {scale.guide}".strip() for scale in rubric.dimensions]
    if ratings.provenance:
        guide.append(f"These ratings are marked as {ratings.provenance}.")
    guide.append("Paws Eval queue, format_version 1")
    is_whole = all(not scale.slider and (scale.points % 1 == 0).all() for scale in rubric.scales)
    # The row's own lowest and highest, so that the bounds stay right however people sort the rows.
    validation = {
        "type": "whole" if is_whole else "decimal",
        "operator": "between",
        "formula1": "$G2",
        "formula2": "$H2",
        "errorTitle": "Outside the allowed range",
        "error": "Give a rating from this row's lowest to its highest.",
    }
    return Form(
        QUEUE,
        _COLUMNS,
        key=("item", "dimension"),
        evidence=("ratings", "target", "response"),
        answer="decision",
        parse=lambda rows: read_values(rows["decision"], rubric.respell(rows["dimension"]), rubric),
        free_text=("note",),
        guide=[line for line in guide if line],
        validation=validation if rubric.scales == rubric.dimensions else {},
        earlier_folder="earlier_queues",
        log_headers=_LOG_HEADERS,
    )


def _matched(form: Form, rows: pd.DataFrame, cells: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """Tie rows to cells, also where a stored queue names its items by more columns than now."""
    rows = rows.assign(dimension=rubric.respell(rows["dimension"]))
    matched = round_trip.match_rows(form, rows, cells)
    is_unknown = matched["row"] == UNMATCHED
    if not is_unknown.any():
        return matched
    parts = rows["item"].str.split(_PART_SEPARATOR, n=_MOST_PARTS, expand=True).fillna("")
    for positions in combinations(parts, cells["item"].iloc[0].count(_PART_SEPARATOR) + 1):
        items = rows["item"].mask(
            is_unknown, parts[list(positions)].agg(_PART_SEPARATOR.join, axis=1)
        )
        tried = round_trip.match_rows(form, rows.assign(item=items), cells)
        has_same_ratings = comparable(tried["ratings"]) == comparable(tried["ratings_now"])
        if (has_same_ratings & (tried["row"] != UNMATCHED))[is_unknown].all():
            return tried
    return matched


def _own_rows(form: Form, folder: Path, cells: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """Read the folder's queue or, if it is for other ratings, the last one that these had here."""

    def is_for_these_ratings(rows: pd.DataFrame) -> bool:
        if rows["response"].any() and cells["response"].any():
            return bool(comparable(rows["response"]).isin(comparable(cells["response"])).any())
        return bool((_matched(form, rows, cells, rubric)["row"] != UNMATCHED).any())

    present = round_trip.read_sheet(form, folder)
    if present.empty or is_for_these_ratings(present):
        return present
    if decided := int(present["is_answered"].sum()):
        warn(
            f"{shown_path(folder / QUEUE)} is for other ratings, so its "
            f"{count(decided, 'decision')} went unused. A new queue moves it to "
            f"{form.earlier_folder}/, where those ratings find it."
        )
    earlier = folder.glob(f"{form.earlier_folder}/queue-*.xlsx")
    for path in sorted(earlier, key=lambda path: path.stat().st_mtime_ns, reverse=True):
        with remarks():
            rows = round_trip.read_rows(form, path)
        if is_for_these_ratings(rows):
            return rows
    return present.head(0)


def _warn_of_unread_copies(form: Form, folder: Path, named: set[Path]) -> None:
    """Point to filled copies beside the queue, such as a shared drive leaves after a conflict."""
    with remarks():
        copies = round_trip.read_copies(form, folder)
    for path, rows in copies.items():
        if rows["is_answered"].any() and path.resolve() not in named:
            warn(
                f"{shown_path(path)} has {count(rows['is_answered'].sum(), 'decision')} and was "
                "not read. Add it to the parameter decisions, or move it away."
            )


def _warn_of_unchecked(answered: pd.DataFrame) -> None:
    for file, unchecked in answered.loc[answered["ratings"] == "", "file"].value_counts().items():
        warn(
            f"{file} gives no ratings beside {count(unchecked, 'decision')}, so nothing shows "
            "whether the ratings have changed since."
        )


def _as_copied(rows: pd.DataFrame) -> "pd.Series[str]":
    """Write the column `copied` for decisions from other files, as in "3 from ann.xlsx"."""
    return rows["number"].map("{:zg}".format).astype("str") + " from " + rows["file"].astype("str")


def _origins(answered: pd.DataFrame) -> "pd.Series[str]":
    """Give each decided cell its `copied`: as the queue has it, or else from the first file."""
    origins = answered.assign(
        copied=answered["copied"].where(answered["is_own"], _as_copied(answered))
    )
    return (
        origins.sort_values("is_own", ascending=False, kind="stable")
        .groupby("row")["copied"]
        .first()
    )


def _with_corrections_from_files(rows: pd.DataFrame) -> pd.DataFrame:
    """Let a file correct the decision that an earlier run copied from it into the queue."""
    answered = rows[rows["is_answered"] & (rows["row"] != UNMATCHED)]
    own, others = answered[answered["is_own"]], answered[~answered["is_own"]]
    both = (
        own.drop(columns="file")
        .reset_index(names="label")
        .merge(others, on="row", suffixes=("", "_new"))
    )
    corrected = both[(both["copied"] == _as_copied(both)) & (both["number"] != both["number_new"])]
    rows = rows.copy()
    for _, row in corrected.iterrows():
        notes = filter(None, [row["note"], f"The earlier decision was {row['decision']}."])
        rows.at[row["label"], "cells"] = row["cells"] | {"note": SEPARATOR.join(notes)}
        rows.at[row["label"], "is_answered"] = False
        warn(
            f"{row['file']} now decides {row['decision_new']} for item {row['item']!r} on "
            f"{row['dimension']}, where it had {row['decision']}. The queue's note keeps that."
        )
    return rows


def _faults(rows: pd.DataFrame, cells: pd.DataFrame, rubric: Rubric) -> "pd.Series[str]":
    """Say what is wrong with each decision that its cell does not allow."""
    answered = rows[rows["is_answered"] & (rows["row"] != UNMATCHED)]
    bounds = cells.loc[answered["row"]]
    scales = bounds["dimension"].map(rubric.find)
    faults = map(cache(_fault), answered["number"], scales, bounds["lowest"], bounds["highest"])
    return pd.Series(list(faults), answered.index, "str").reindex(rows.index, fill_value="")


def _fault(decision: float, scale: Dimension, lowest: float, highest: float) -> str:
    if pd.isna(lowest):
        return "This cell needs no decision now. Empty it, or give each rule its own output_dir."
    if scale.allows(decision) and lowest <= round(decision, 9) <= highest:
        return ""
    if scale.categories:
        return f"It must be {scale.scale}."
    return f"It must be a rating from {lowest:g} to {highest:g}, on the scale of {scale.scale}."
