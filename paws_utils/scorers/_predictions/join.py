"""Line up the rows of a predictions file with the pairs of a split."""

from dataclasses import replace

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.notes import note, warn
from paws_utils._core.text import PLACEHOLDER
from paws_utils._tables import (
    Table,
    id_keys,
    is_among,
    parse_numbers,
    paste,
    positions,
    question,
    shared_start,
)
from paws_utils.pairs import SENTENCES, SPLIT_ALIASES, SPLITS, Split, sentence_numbers
from paws_utils.scorers._predictions.layout import WRONG_SPLIT, Layout

# Other tools garble a few sentences. Where ids tie the rows to the pairs, this share may differ.
_GARBLED_SHARE = 0.02


def match_rows(layout: Layout, split: Split, id_column: str) -> tuple[Table, bool]:
    """Return the file's row for each pair, and whether the file shows which split it is for."""
    table, has_split_column = _rows_of_split(layout, split)
    key = id_column or _find_ids(layout, table, split)
    cells = _id_cells(table, key)
    ids_name_split = False
    if cells is None:
        table, ids = _in_row_order(table, split)
    else:
        ids, ids_name_split = _without_split_name(table, id_keys(cells), split)
        ids = _without_shared_start(ids, split)
        if not ids_name_split and (id_column or key.lower() != "id"):
            is_doubtful = not id_column and key == layout.roles.get("counter", "")
            ids = _from_row_numbers(table, ids, split, key if is_doubtful else None)
    rows = _row_of_each_pair(table, ids, split, key)
    note(f"Read a prediction for each of the {count(len(rows), 'pair')} from {table.source}.")
    if (others := len(layout.table.frame) - len(rows)) > 0:
        note(f"Not used, as their pairs are not in the split: {count(others, 'row')}.")
    table = replace(table, frame=table.frame.loc[rows])
    sentences = [layout.roles[role] for role in SENTENCES if role in layout.roles]
    if has_sentences := len(sentences) == 2:
        _check_sentences(table, sentences, split, 0 if cells is None else _GARBLED_SHARE)
    return table, has_split_column or ids_name_split or has_sentences


def _rows_of_split(layout: Layout, split: Split) -> tuple[Table, bool]:
    """Where the file has a split column, keep this split's rows."""
    table = layout.table
    if "split" not in layout.roles or not split.split:
        return table, False
    names = table.frame[layout.roles["split"]].str.strip().str.lower().replace(SPLIT_ALIASES)
    if not (is_ours := names.isin([split.split, split.name])).any():
        raise InputError(
            f"{table.source} is for the split {list_some(names.unique())}, not {split.name}. "
            "Set dataset and split to match."
        )
    return replace(table, frame=table.frame[is_ours]), True


def _find_ids(layout: Layout, table: Table, split: Split) -> str:
    """Go by the header. Where there is none, or it only counts rows, look for the split's ids."""
    key, pair_ids = layout.roles.get("id") or layout.roles.get("counter", ""), split.pairs["id"]
    if key:
        ids = id_keys(table.frame[key])
        if ("id" in layout.roles and is_among(pair_ids, ids).all()) or not _counts_rows(ids):
            return key
    taken = {*layout.roles.values(), *layout.readable, *layout.plainly_named}
    for other in table.columns:
        if other in taken or other.lower() == "rank" or not table.frame[other].is_unique:
            continue
        ids = id_keys(table.frame[other]).str.removeprefix(split.id_prefix)
        ids = _without_shared_start(ids, split)
        if is_among(pair_ids, ids).all() and not _is_numbering(ids):
            return other
        # The sentences would show up rows in the wrong order.
        if _is_numbering(ids) and not _counts_rows(ids) and "sentence1" not in layout.roles:
            (name,) = table.names([other])
            raise question(
                table,
                f"the column {name!r} could hold the ids of {split.name}, or the pairs' places.",
                paste("If it does", {"id_column": name}),
                paste("If not", {"id_column": key or "none"}),
            )
    return key


def _id_cells(table: Table, key: str) -> "pd.Series[str] | None":
    if key == "none":
        return None
    if key:
        return table.frame[table.column(key)]
    return None if table.row_names is None else table.row_names.loc[table.frame.index]


def _without_split_name(
    table: Table, ids: "pd.Series[str]", split: Split
) -> tuple["pd.Series[str]", bool]:
    """Where ids carry a split's name, as 01_load_data exports them, keep this split's."""
    has_slash = ids.str.contains("/", regex=False)
    if (is_ours := ids.str.startswith(split.id_prefix)).any():
        return ids[is_ours | ~has_slash].str.removeprefix(split.id_prefix), True
    if not has_slash.all():
        return ids, False
    names = ids.str.extract(rf"^((?:{'|'.join(SPLITS)})/\w+|[^/]+\.\w+)/", expand=False)
    if names.notna().all() and not is_among(ids, split.pairs["id"]).any():
        raise InputError(
            f"The ids in {table.source} are those of {list_some(names.unique())}, not "
            f"{split.name}. Set dataset and split to match."
        )
    return ids, bool(names.notna().all())


def _without_shared_start(ids: "pd.Series[str]", split: Split) -> "pd.Series[str]":
    """Take off what all ids share, as in request-007, unless they are the split's as they stand."""
    if "/" in ids.iloc[0] or is_among(split.pairs["id"], ids).any():
        return ids
    start = shared_start([ids.min(), ids.max()]).rstrip("0123456789")
    return ids.str.removeprefix(start).str.replace(r"^0*(\d+)\D*$", r"\1", regex=True)


def _is_numbering(ids: "pd.Series[str]") -> bool:
    """Tell whether these are the numbers from 0 or 1 up, in any order."""
    numbers = np.sort(parse_numbers(ids))
    return any(np.array_equal(numbers, np.arange(len(ids)) + start) for start in (0, 1))


def _counts_rows(ids: "pd.Series[str]") -> bool:
    return _is_numbering(ids) and parse_numbers(ids).is_monotonic_increasing


def _order(split: Split, rows: int) -> "pd.Series[str] | None":
    """Return the ids that a file of this length follows: the pairs', or those of all rows read."""
    orders = (split.pairs["id"], split.ids_read)
    return next((ids for ids in orders if ids is not None and len(ids) == rows), None)


def _in_row_order(table: Table, split: Split) -> tuple[Table, "pd.Series[str]"]:
    frame = table.frame
    if _order(split, len(frame)) is None and frame.shape[1] == 1:
        # In a single column, an empty answer is an empty line.
        frame = frame.reindex(range(frame.index[0], frame.index[-1] + 1), fill_value="")
    if (order := _order(split, len(frame))) is None:
        message = (
            f"{table.source} has {count(len(table.frame), 'row')} and no ids, but {split.name} has "
            f"{count(len(split.pairs), 'pair')}. Give one row for each pair, in order, or add an "
            "id column."
        )
        if len(table.frame) - len(split.pairs) == (-1 if table.has_header else 1):
            first_row = "a header" if table.has_header else "a prediction"
            message += f" Its first row was read as {first_row}; head the column score."
        raise InputError(message)
    note(f"{table.source} has no ids, so its rows were taken in the pairs' order.")
    return replace(table, frame=frame), order.set_axis(frame.index)


def _from_row_numbers(
    table: Table, ids: "pd.Series[str]", split: Split, doubtful_key: str | None
) -> "pd.Series[str]":
    """Turn numbers of rows into ids, and leave ids alone. A column such as index may be either."""
    order = _order(split, len(ids))
    if order is None or not _is_numbering(ids):
        return ids
    numbers = parse_numbers(ids).to_numpy(dtype=int)
    by_place: pd.Series[str] = order.iloc[numbers - numbers.min()].set_axis(ids.index)
    if not is_among(ids, order).all():
        note(f"{table.source} numbers its rows from {numbers.min()}; they follow the pairs' order.")
        return by_place
    if doubtful_key is None or (by_place == ids).all():
        return ids
    readings = []
    if _counts_rows(ids):
        readings.append(paste("If the rows are in the pairs' order", {"id_column": "none"}))
    if doubtful_key:
        readings.append(paste("If they are ids", {"id_column": doubtful_key}))
    else:
        readings.append("If they are ids, give that column the header id.")
    problem = f"its first column could hold ids or row numbers, which differ for {split.name}."
    raise question(table, problem, *readings)


def _row_of_each_pair(table: Table, ids: "pd.Series[str]", split: Split, key: str) -> pd.Index:
    """Join on the ids. Rows for the pairs that were left out of the split are passed over."""
    pair_ids = split.pairs["id"]
    pair_of_row = positions(ids, pair_ids)
    is_used = pair_of_row >= 0
    rows_per_pair = np.bincount(pair_of_row[is_used], minlength=len(pair_ids))
    faults = []
    if rows_per_pair.max() > 1:
        repeated = ids[is_used & ids.duplicated()]
        faults.append(f"{count(len(repeated), 'repeated id')}: {table.examples(repeated)}")
    if len(missing := pair_ids[rows_per_pair == 0]):
        faults.append(f"no prediction for {count(len(missing), 'pair')}: ids {list_some(missing)}")
    extra = ids[~is_used]
    if len(extra) and split.ids_read is not None:
        extra = extra[~is_among(extra, split.ids_read)]
    if len(extra):
        faults.append(f"{count(len(extra), 'id')} that the split lacks: {table.examples(extra)}")
    if not faults:
        return ids.index[is_used][np.argsort(pair_of_row[is_used])]
    problem = (
        f"it does not fit {split.name}, with {'; and '.join(faults)}. Each pair needs exactly one "
        f"row. {WRONG_SPLIT}"
    )
    if _is_numbering(ids) and _order(split, len(ids)) is not None:
        reading = paste("If the ids are the pairs' places", {"id_column": key})
        raise question(table, problem, reading)
    raise question(table, problem)


def _check_sentences(table: Table, keys: list[str], split: Split, allowed_share: float) -> None:
    # lm-evaluation-harness writes the placeholder NS as nS.
    texts = table.frame[keys].set_axis(SENTENCES, axis=1).replace("nS", PLACEHOLDER)
    in_file, in_split = np.split(sentence_numbers(texts, split.pairs), 2)
    differing = table.frame.index[(np.sort(in_file) != np.sort(in_split)).any(axis=1)]
    if not len(differing):
        return
    problem = (
        f"{table.source} has other sentences than {split.name} in {len(differing):,} of "
        f"{count(len(texts), 'row')}: {table.rows(differing)}."
    )
    if len(differing) > allowed_share * len(texts):
        raise InputError(f"{problem} {WRONG_SPLIT} Rows in another order need their ids.")
    warn(f"{problem} The model may have been given damaged text.")
