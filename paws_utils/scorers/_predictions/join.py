"""Line up a predictions file with a split, and check that it was made for that split."""

import re
from dataclasses import replace
from os.path import commonprefix

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, some
from paws_utils._core.notes import note, warn
from paws_utils._core.text import PLACEHOLDER
from paws_utils._tables import Table, candidates, id_keys, parse_labels, parse_numbers
from paws_utils.pairs import SENTENCES, SPLIT_ALIASES, SPLITS, Split, sentence_numbers
from paws_utils.scorers._predictions.layout import Predictions

_WRONG_SPLIT = "Check dataset and split: ids restart in each split, so another's can look right."
# Other tools garble a few sentences, and this share of them is let pass with a warning.
_GARBLED_SHARE = 0.02
# A column with this share of the split's ids is meant to hold them, and its faults are errors.
_MOST = 0.9
_LIKE_AN_ID = re.compile(r"(?i)id|index|key|no$|num|row|item|example|sample|pair")


def match_rows(layout: Predictions, split: Split) -> tuple[Table, str, bool]:
    """Return the file's row for each pair, the column of ids, and whether it names the split."""
    table, named = _rows_of_split(layout, split)
    key, ids = _find_ids(layout, table, split)
    if ids is not None:
        ids, qualified = _unqualify(table, ids, split)
        named |= qualified
        if not qualified and (key != layout.roles.get("id") or "id" in layout.given):
            is_counter = key == layout.roles.get("counter", "")
            ids = _from_counter(table, ids, split, may_be_ids=is_counter)
    else:
        table, ids = _in_row_order(table, split)
    _check_ids(table, ids, split)
    ids = ids.drop_duplicates()  # rows that were left out may share an id
    rows = ids.index[pd.Index(ids).get_indexer(pd.Index(split.pairs["id"]))]
    read = max(len(layout.table.frame), len(rows))
    account = f"Read {count(read, 'prediction')} from {table.source}"
    if spare := read - len(rows):
        account += f", of which {spare:,} are for other splits or for pairs that were left out"
    note(f"{account}. Each of the {count(len(rows), 'pair')} has one.")
    return replace(table, frame=table.frame.loc[rows]), key, named


def _find_ids(
    layout: Predictions, table: Table, split: Split
) -> tuple[str, "pd.Series[str] | None"]:
    """Find the column to join on: the one that holds the split's ids, whatever it is called."""
    key = layout.roles.get("id") or layout.roles.get("counter", "")
    if "id" in layout.given and not layout.given["id"]:
        return "", None
    found, unclear = _id_columns(layout, table, split)
    if len({tuple(ids) for ids in found.values()}) == 1:
        column, ids = next(iter(found.items()))
        if column != key:
            note(f"The rows are joined on {column!r}, which names the pairs of {split.name}.")
        return column, ids
    # True labels or sentences would show up rows in the wrong order.
    is_checked = layout.labels or layout.roles.keys() & {"truth", "sentence1"}
    if rivals := [name for name in found or ([] if is_checked else unclear) if name != key]:
        raise InputError(
            f"{table.source}: the column {rivals[0]!r} could hold the ids of {split.name}, and "
            f"so could {some(map(repr, [*rivals[1:], key or 'the order of the rows']))}. Choose "
            f'with options "{{id_column: {rivals[0]}}}" or "{{id_column: {key or "none"}}}".'
        )
    cells = table.frame[key] if key else table.row_names
    return key, None if cells is None else id_keys(cells.loc[table.frame.index])


def _id_columns(
    layout: Predictions, table: Table, split: Split
) -> tuple[dict[str, "pd.Series[str]"], list[str]]:
    """Return the columns that name the pairs, and those of shuffled numbers that may do so."""
    named, found, unclear = layout.roles.get("id", ""), {}, list[str]()
    own = _as_ids(table.frame[named], split) if named else None
    if own is not None and ("id" in layout.given or _among(own, split.pairs["id"]).all()):
        found[named] = own
    # An id that only numbers the rows may have been added after a shuffle, so the search goes on.
    if "id" in layout.given or (found and not _ascends(found[named])):
        return found, unclear
    used = {*layout.roles.values(), *layout.holding, *candidates(table, "rank position")}
    for name, cells in ((name, table.frame[name]) for name in table.columns if name not in used):
        if (ids := _as_ids(cells, split)) is None:
            continue
        are_ours = bool(_among(ids, split.pairs["id"]).all())
        has_the_name = bool(_LIKE_AN_ID.search(name))
        if named in found:
            is_likely = are_ours and has_the_name and not _ascends(ids)
        else:
            is_likely = (are_ours or not _ascends(cells)) and (has_the_name or not _is_count(cells))
        if is_likely:
            found[name] = ids
        elif not _ascends(ids):
            unclear.append(name)
    return found, unclear


def _ascends(ids: "pd.Series[str]") -> bool:
    return parse_numbers(ids).is_monotonic_increasing


def _as_ids(cells: "pd.Series[str]", split: Split) -> "pd.Series[str] | None":
    """Read a column as the split's ids or as the pairs' places, also in a form like request-007."""
    if cells.nunique() < _MOST * len(split.pairs):
        return None
    ids = id_keys(cells)
    shared = commonprefix([ids.min(), ids.max()]).rstrip("0123456789")  # noqa: RUF071
    bare = ids if "/" in shared else ids.str.removeprefix(shared)
    numbers = bare.str.replace(r"^0*(\d+)\D*$", r"\1", regex=True)
    for reading in (ids, bare, numbers):
        if _among(split.pairs["id"], reading.str.removeprefix(split.id_prefix)).mean() >= _MOST:
            return reading
    return numbers if _is_count(numbers) else None


def _is_count(keys: "pd.Series[str]") -> bool:
    """Tell whether these are the numbers from 0 or 1 up, in any order."""
    numbers = np.sort(parse_numbers(keys))
    return numbers[0] in (0, 1) and np.array_equal(numbers, np.arange(len(keys)) + numbers[0])


def _rows_of_split(layout: Predictions, split: Split) -> tuple[Table, bool]:
    """Where the file has a split column, keep this split's rows."""
    table = layout.table
    if "split" not in layout.roles or not split.split:
        return table, False
    names = table.frame[layout.roles["split"]].str.strip().str.lower().replace(SPLIT_ALIASES)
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
    note(f"{table.source} has no ids, so its rows were taken in the pairs' order.")
    return replace(table, frame=frame), order.set_axis(frame.index)


def _from_counter(
    table: Table, keys: "pd.Series[str]", split: Split, *, may_be_ids: bool
) -> "pd.Series[str]":
    """Turn a column that numbers the rows into ids. One that holds ids passes unchanged."""
    order = _order(split, len(keys))
    if order is None or not _is_count(keys):
        return keys
    numbers = parse_numbers(keys).to_numpy(dtype=int)
    counted: pd.Series[str] = order.iloc[numbers - numbers.min()].set_axis(keys.index)
    if keys.isin(order).all():
        if (counted == keys).all() or not may_be_ids:
            return keys
        raise InputError(
            f"{table.source}: the numbers in its first column could be ids or row numbers, and for "
            f'{split.name} these differ. Name the column id, or set options to "{{id_column: '
            'none}" to take the rows in order.'
        )
    note(f"{table.source} numbers its rows from {numbers.min()}; they follow the pairs' order.")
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


def check_split(
    layout: Predictions, split: Split, truth: str, *, has_ids: bool, names_split: bool
) -> None:
    """Compare the file's true labels, in the column `truth`, and its sentences with the split's."""
    table = layout.table
    order = (
        "" if has_ids else ' If the rows are in another order, name the ids: "{id_column: NAME}".'
    )
    if truth:
        cells = table.cells(truth)
        if len(wrong := cells[parse_labels(cells).to_numpy() != split.pairs["label"].to_numpy()]):
            raise InputError(
                f"{table.source}: the column {truth!r} disagrees with the labels of "
                f"{split.name} in {len(wrong):,} of {count(len(cells), 'row')}: "
                f"{table.examples(wrong)}. {_WRONG_SPLIT} If it holds the model's answers, set "
                f'options to "{{column: {truth}}}", or to "{{label_column: none}}" to read the '
                f"scores beside it.{order}"
            )
    sentences = [layout.roles[role] for role in SENTENCES if role in layout.roles]
    if len(sentences) == 2:
        # lm-evaluation-harness writes the placeholder NS as nS.
        theirs = table.frame[sentences].set_axis(SENTENCES, axis=1).replace("nS", PLACEHOLDER)
        left, right = np.split(sentence_numbers(theirs, split.pairs), 2)
        if len(differ := table.frame.index[(np.sort(left) != np.sort(right)).any(axis=1)]):
            found = (
                f"{table.source} has other sentences than {split.name} in {len(differ):,} of "
                f"{count(len(left), 'row')}: {table.rows(differ)}."
            )
            if not has_ids or len(differ) > _GARBLED_SHARE * len(left):
                raise InputError(f"{found} {_WRONG_SPLIT}{order}")
            warn(f"{found} The model may have been given damaged text.")
    elif not (names_split or truth):
        warn(
            f"Nothing in {table.source} shows that it was made for {split.name} and not for "
            "another split or language. To have that checked, add the true labels as a column "
            "named label, or use the ids that 01_load_data exports."
        )
