"""Line up a predictions file with a split, and check that it was made for that split."""

from dataclasses import replace

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, some
from paws_utils._tables import Table, id_keys, parse_labels, parse_numbers
from paws_utils.pairs import SENTENCES, SPLIT_ALIASES, SPLITS, Split, sentence_numbers
from paws_utils.scorers._predictions.layout import Layout

_WRONG_SPLIT = "Check dataset and split: ids restart in each split, so another's can look right."
# Other tools garble a few sentences, and this share of them is let pass with a warning.
_GARBLED_SHARE = 0.02


def match_rows(layout: Layout, split: Split, notes: list[str]) -> tuple[Table, bool]:
    """Return the file's row for each pair in order, and whether the file itself names the split."""
    table = layout.table
    read = len(table.frame)
    table, named = _rows_of_split(table, split)
    keys = table.frame[layout.id] if layout.id else table.row_names if layout.may_count else None
    ids = None if keys is None else id_keys(keys.loc[table.frame.index])
    if ids is not None:
        ids, qualified = _unqualify(table, ids, split)
        named |= qualified
        if layout.may_count and not qualified:
            ids = _from_counter(table, ids, split, notes)
    else:
        table, ids = _in_row_order(table, split)
        notes.append(f"{table.source} has no ids, so its rows were taken in the pairs' order.")
    _check_ids(table, ids, split)
    ids = ids.drop_duplicates()  # rows that were left out may share an id
    rows = ids.index[pd.Index(ids).get_indexer(pd.Index(split.pairs["id"]))]
    account = f"Read {count(max(read, len(rows)), 'prediction')} from {table.source}"
    if spare := max(read - len(rows), 0):
        account += f", of which {spare:,} are for other splits or for pairs that were left out"
    notes.insert(0, f"{account}. Each of the {count(len(rows), 'pair')} has one.")
    return replace(table, frame=table.frame.loc[rows]), named


def _rows_of_split(table: Table, split: Split) -> tuple[Table, bool]:
    """Where the file has a split column, keep this split's rows."""
    column = table.column("split")
    if not column or not split.split:
        return table, False
    names = table.frame[column].str.strip().str.lower().replace(SPLIT_ALIASES)
    if not (ours := names.isin([split.split, split.name])).any():
        raise InputError(
            f"{table.source} is for the split {some(names.unique())}, not {split.name}. "
            "Set dataset and split to match."
        )
    return replace(table, frame=table.frame[ours]), True


def _unqualify(table: Table, ids: "pd.Series[str]", split: Split) -> tuple["pd.Series[str]", bool]:
    """Where ids carry a split's name, as 01_load_data exports them, keep this split's."""
    if (ours := ids.str.startswith(split.id_prefix)).any():
        elsewhere = ~ours & ids.str.contains("/", regex=False)
        return ids[~elsewhere].str.removeprefix(split.id_prefix), True
    prefixes = ids.str.extract(rf"^((?:{'|'.join(SPLITS)})/\w+|[^/]+\.\w+)/", expand=False)
    if prefixes.notna().all() and not ids.isin(split.pairs["id"]).any():
        raise InputError(
            f"The ids in {table.source} are those of {some(prefixes.unique())}, not {split.name}. "
            "Set dataset and split to match."
        )
    return ids, bool(prefixes.notna().all())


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
        off_by_one = len(table.frame) - len(split.pairs) == (-1 if table.has_header else 1)
        taken = "a header" if table.has_header else "a prediction"
        raise InputError(
            f"{table.source} has {count(len(table.frame), 'row')} and no ids, but {split.name} has "
            f"{count(len(split.pairs), 'pair')}. Give one row for each pair, in order, or add an "
            "id column."
            + (f" Its first row was read as {taken}; head the column score." if off_by_one else "")
        )
    return replace(table, frame=frame), order.set_axis(frame.index)


def _from_counter(
    table: Table, keys: "pd.Series[str]", split: Split, notes: list[str]
) -> "pd.Series[str]":
    """Turn a column that numbers the rows into ids. One that holds ids passes unchanged."""
    order, numbers = _order(split, len(keys)), parse_numbers(keys).to_numpy()
    start = numbers.min()
    if order is None or start not in (0, 1):
        return keys
    if not np.array_equal(np.sort(numbers), np.arange(len(keys)) + start):
        return keys
    counted: pd.Series[str] = order.iloc[(numbers - start).astype(int)].set_axis(keys.index)
    if keys.isin(order).all():
        if (counted == keys).all():
            return keys
        raise InputError(
            f"{table.source}: the numbers in its first column could be ids or row numbers, and for "
            f'{split.name} these differ. Name the column id, or set options to "{{id_column: '
            'none}" to take the rows in order.'
        )
    notes.append(f"{table.source} numbers its rows from {start:.0f}; they follow the pairs' order.")
    return counted


def _check_ids(table: Table, ids: "pd.Series[str]", split: Split) -> None:
    ours = split.pairs["id"]
    left_out = pd.Series([], dtype="str") if split.ids_read is None else split.ids_read
    used = _among(ids, ours)
    faults = []
    if len(repeated := ids[used & ids.duplicated()]):
        faults.append(f"{count(len(repeated), 'repeated id')}: {table.examples(repeated)}")
    if len(missing := ours[~_among(ours, ids)]):
        faults.append(f"no prediction for {count(len(missing), 'pair')}: ids {some(missing)}")
    if len(extra := ids[~used & ~_among(ids, left_out)]):
        faults.append(f"{count(len(extra), 'id')} that the split lacks: {table.examples(extra)}")
    if faults:
        from_zero = " If they count rows from 0, name the column index." * (list(extra) == ["0"])
        raise InputError(
            f"{table.source} does not fit {split.name}. It has {'; and '.join(faults)}. Each pair "
            f"needs exactly one row.{from_zero} {_WRONG_SPLIT}"
        )


def _among(values: "pd.Series[str]", others: "pd.Series[str]") -> "pd.Series[bool]":
    # Series.isin wraps each of the other strings in an object of its own, which is slow.
    return pd.Series(pd.Index(others.unique()).get_indexer(pd.Index(values)) >= 0, values.index)


def check_split(layout: Layout, table: Table, split: Split, named: bool) -> list[str]:
    """Compare the file's labels and sentences with the split's. Return what to warn about."""
    warnings = []
    if layout.label:
        cells = table.frame[layout.label]
        if len(wrong := cells[parse_labels(cells).to_numpy() != split.pairs["label"].to_numpy()]):
            raise InputError(
                f"{table.source}: the column {layout.label!r} disagrees with the labels of "
                f"{split.name} in {len(wrong):,} of {count(len(cells), 'row')}: "
                f"{table.examples(wrong)}. {_WRONG_SPLIT} If the column holds no true labels, set "
                'options to "{label_column: none}".'
            )
    if layout.sentences:
        theirs = table.frame[layout.sentences].set_axis(SENTENCES, axis=1)
        left, right = np.split(sentence_numbers(theirs, split.pairs), 2)
        if len(differ := table.frame.index[(np.sort(left) != np.sort(right)).any(axis=1)]):
            found = (
                f"{table.source} has other sentences than {split.name} in {len(differ):,} of "
                f"{count(len(left), 'row')}: {table.rows(differ)}."
            )
            if not layout.id or len(differ) > _GARBLED_SHARE * len(left):
                raise InputError(f"{found} Check the order of the rows. {_WRONG_SPLIT}")
            warnings.append(f"{found} The model may have been given damaged text.")
    if not (named or layout.label or layout.sentences):
        warnings.append(
            f"Nothing in {table.source} shows that it was made for {split.name} and not for "
            "another split or language. To have that checked, add the true labels as a column "
            "named label, or use the ids that 01_load_data exports."
        )
    return warnings
