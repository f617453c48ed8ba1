"""Line up a predictions file with a split, and check that it was made for that split."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.notes import note, warn
from paws_utils._core.text import PLACEHOLDER
from paws_utils._tables import Table, id_keys, parse_numbers, paste, question, shared_start
from paws_utils.pairs import SENTENCES, SPLIT_ALIASES, SPLITS, Split, sentence_numbers
from paws_utils.scorers._predictions.layout import WRONG_SPLIT, Layout

# Other tools garble a few sentences. Where ids tie the rows to the pairs, this share may differ.
_GARBLED_SHARE = 0.02


def match_rows(layout: Layout, split: Split, id_column: str) -> tuple[Table, bool]:
    """Return the file's row for each pair, and whether the file shows which split it is for."""
    table, confirmed = _rows_of_split(layout, split)
    key = id_column or _find_ids(layout, table, split)
    cells = None if key == "none" else table.frame[table.column(key)] if key else table.row_names
    if cells is None:
        table, ids = _in_row_order(table, split)
    else:
        ids, qualified = _unqualify(table, id_keys(cells.loc[table.frame.index]), split)
        ids, confirmed = _bare(ids, split), confirmed or qualified
        if not qualified and (id_column or key.lower() != "id"):
            may_count = not id_column and key == layout.roles.get("counter", "")
            ids = _from_counter(table, ids, split, key if may_count else None)
    _check_ids(table, ids, split, key)
    ids = ids.drop_duplicates()  # rows that were left out may share an id
    rows = ids.index[pd.Index(ids).get_indexer(pd.Index(split.pairs["id"]))]
    read = max(len(layout.table.frame), len(rows))
    account = f"Read {count(read, 'prediction')} from {table.source}"
    if spare := read - len(rows):
        account += f", of which {spare:,} are for other splits or for pairs that were left out"
    note(f"{account}. Each of the {count(len(rows), 'pair')} has one.")
    table = replace(table, frame=table.frame.loc[rows])
    if len(sentences := [layout.roles[role] for role in SENTENCES if role in layout.roles]) == 2:
        _check_sentences(table, sentences, split, _GARBLED_SHARE * (cells is not None))
    return table, confirmed or len(sentences) == 2


def _find_ids(layout: Layout, table: Table, split: Split) -> str:
    """Go by the header. Where there is none, or it only counts rows, the split's own ids show."""
    key, ours = layout.roles.get("id") or layout.roles.get("counter", ""), split.pairs["id"]
    if key:
        ids = id_keys(table.frame[key])
        if not _counts_rows(ids) or ("id" in layout.roles and _among(ours, ids).all()):
            return key
    used = {*layout.roles.values(), *layout.readable, *layout.plain}
    for other in table.columns:
        if other in used or other.lower() == "rank" or not table.frame[other].is_unique:
            continue
        ids = _bare(id_keys(table.frame[other]).str.removeprefix(split.id_prefix), split)
        if _among(ours, ids).all() and not _is_count(ids):
            return other
        # The sentences would show up rows in the wrong order.
        if _is_count(ids) and not _counts_rows(ids) and "sentence1" not in layout.roles:
            (name,) = table.names([other])
            raise question(
                table,
                f"the column {name!r} could hold the ids of {split.name}, or the pairs' places.",
                paste("If it does", {"id_column": name}),
                paste("If not", {"id_column": key or "none"}),
            )
    return key


def _bare(ids: "pd.Series[str]", split: Split) -> "pd.Series[str]":
    """Take off what all ids share, as in request-007, unless they are the split's as they stand."""
    if _among(ids, split.pairs["id"]).any() or "/" in ids.iloc[0]:
        return ids
    shared = shared_start([ids.min(), ids.max()]).rstrip("0123456789")
    return ids.str.removeprefix(shared).str.replace(r"^0*(\d+)\D*$", r"\1", regex=True)


def _is_count(keys: "pd.Series[str]") -> bool:
    """Tell whether these are the numbers from 0 or 1 up, in any order."""
    numbers = np.sort(parse_numbers(keys))
    return any(np.array_equal(numbers, np.arange(len(keys)) + start) for start in (0, 1))


def _counts_rows(keys: "pd.Series[str]") -> bool:
    return _is_count(keys) and parse_numbers(keys).is_monotonic_increasing


def _rows_of_split(layout: Layout, split: Split) -> tuple[Table, bool]:
    """Where the file has a split column, keep this split's rows."""
    table = layout.table
    if "split" not in layout.roles or not split.split:
        return table, False
    names = table.frame[layout.roles["split"]].str.strip().str.lower().replace(SPLIT_ALIASES)
    if not (ours := names.isin([split.split, split.name])).any():
        raise InputError(
            f"{table.source} is for the split {list_some(names.unique())}, not {split.name}. "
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
            f"The ids in {table.source} are those of {list_some(prefixes.unique())}, not {split.name}. "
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
    table: Table, keys: "pd.Series[str]", split: Split, counter: str | None
) -> "pd.Series[str]":
    """Turn numbers of rows into ids, while ids pass. A column such as index could be either."""
    order = _order(split, len(keys))
    if order is None or not _is_count(keys):
        return keys
    numbers = parse_numbers(keys).to_numpy(dtype=int)
    counted: pd.Series[str] = order.iloc[numbers - numbers.min()].set_axis(keys.index)
    if not _among(keys, order).all():
        note(f"{table.source} numbers its rows from {numbers.min()}; they follow the pairs' order.")
        return counted
    if counter is not None and (counted != keys).any():
        raise question(
            table,
            f"its first column could hold ids or row numbers, which differ for {split.name}.",
            paste("If the rows are in the pairs' order", {"id_column": "none"})
            * _counts_rows(keys),
            paste("If they are ids", {"id_column": counter}) if counter else "Head ids with id.",
        )
    return keys


def _check_ids(table: Table, ids: "pd.Series[str]", split: Split, key: str) -> None:
    ours = split.pairs["id"]
    left_out = pd.Series([], dtype="str") if split.ids_read is None else split.ids_read
    used = _among(ids, ours)
    faults = []
    if len(repeated := ids[used & ids.duplicated()]):
        faults.append(f"{count(len(repeated), 'repeated id')}: {table.examples(repeated)}")
    if len(missing := ours[~_among(ours, ids)]):
        faults.append(f"no prediction for {count(len(missing), 'pair')}: ids {list_some(missing)}")
    if len(extra := ids[~used & ~_among(ids, left_out)]):
        faults.append(f"{count(len(extra), 'id')} that the split lacks: {table.examples(extra)}")
    if faults:
        counts = _is_count(ids) and _order(split, len(ids)) is not None
        raise question(
            table,
            f"it does not fit {split.name}, with {'; and '.join(faults)}. Each pair needs exactly "
            f"one row. {WRONG_SPLIT}",
            paste("If the ids are the pairs' places", {"id_column": key}) * counts,
        )


def _among(values: "pd.Series[str]", others: "pd.Series[str]") -> "pd.Series[bool]":
    # Series.isin wraps each of the other strings in an object of its own, which is slow.
    return pd.Series(pd.Index(others.unique()).get_indexer(pd.Index(values)) >= 0, values.index)


def _check_sentences(table: Table, keys: list[str], split: Split, allowed: float) -> None:
    # lm-evaluation-harness writes the placeholder NS as nS.
    theirs = table.frame[keys].set_axis(SENTENCES, axis=1).replace("nS", PLACEHOLDER)
    left, right = np.split(sentence_numbers(theirs, split.pairs), 2)
    if len(differ := table.frame.index[(np.sort(left) != np.sort(right)).any(axis=1)]):
        found = (
            f"{table.source} has other sentences than {split.name} in {len(differ):,} of "
            f"{count(len(left), 'row')}: {table.rows(differ)}."
        )
        if len(differ) > allowed * len(left):
            raise InputError(f"{found} {WRONG_SPLIT} Rows in another order need their ids.")
        warn(f"{found} The model may have been given damaged text.")


def check_name(table: Table, split: Split) -> None:
    """Ask about a file that fits any split by its content, and whose name says another."""
    languages = {name.removeprefix("paws_x_"): name for name in SPLITS if "paws_x_" in name}
    parts = {name: name for name in ("train", "dev", "test")}
    for parameter, meanings in (("split", parts), ("dataset", languages)):
        ours, theirs = (_words(name) & meanings.keys() for name in (split.name, table.source))
        if ours and theirs and not ours & theirs:
            said = min(theirs)
            other = {"dataset": split.dataset, "split": split.split, parameter: meanings[said]}
            raise question(
                table,
                f"its name says {said}, and nothing in it shows that it is for {split.name}.",
                paste(f"If it is for {said}", None, **other) * bool(split.split),
                paste(f"If it is for {split.name}", {"made_for": split.name}),
            )
    warn(
        f"Nothing in {table.source} shows that it was made for {split.name} and not for "
        "another split or language. To have that checked, add the sentences, or the true labels "
        "as a column named label, or use the ids that 01_load_data exports."
    )


def _words(name: str) -> set[str]:
    """List the words of a file's name, its folders' names, and the language of PAWS-X."""
    *folders, file = name.split("/")
    words = [x.removeprefix("paws_x_") for x in folders] + re.findall("[A-Z]?[a-z]+|[A-Z]+", file)
    return {SPLIT_ALIASES.get(word.lower(), word.lower()) for word in words}
