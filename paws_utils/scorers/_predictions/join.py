"""Line up a predictions file with a split, and check that it was made for that split."""

import re
from dataclasses import replace
from os.path import commonprefix

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, some
from paws_utils._core.notes import note, warn
from paws_utils._core.text import PLACEHOLDER
from paws_utils._tables import Table, id_keys, parse_labels, parse_numbers
from paws_utils.pairs import SENTENCES, SPLIT_ALIASES, SPLITS, Split, sentence_numbers
from paws_utils.scorers._predictions.layout import Layout

_WRONG_SPLIT = "Check dataset and split: ids restart in each split, so another's can look right."
# Other tools garble a few sentences, and this share of them is let pass with a warning.
_GARBLED_SHARE = 0.02
# A column with this share of the split's ids is meant to hold them, and its faults are errors.
_MOST = 0.9
_LIKE_AN_ID = re.compile(r"(?i:(?<![a-z])(id|idx|index|key|no|num|number|row)(?![a-z]))|[a-z]I[Dd]")


def match_rows(layout: Layout, split: Split) -> tuple[Table, str, bool]:
    """Return the file's row for each pair, the column of ids, and whether it names the split."""
    table, named = _rows_of_split(layout, split)
    key, ids = _find_ids(layout, table, split)
    if ids is not None:
        ids, qualified = _unqualify(table, ids, split)
        named |= qualified
        if key != layout.roles.get("id") and not qualified:
            ids = _from_counter(
                table, ids, split, may_be_ids=key == layout.roles.get("counter", "")
            )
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


def _find_ids(layout: Layout, table: Table, split: Split) -> tuple[str, "pd.Series[str] | None"]:
    """Find the column to join on: the one that holds the split's ids, whatever it is called."""
    named = layout.roles.get("id", "")
    if "id" in layout.given:
        return named, id_keys(table.frame[named]) if named else None
    key = named or layout.roles.get("counter", "")
    cells = table.frame[key] if key else table.row_names
    usual = None if cells is None else id_keys(cells.loc[table.frame.index])
    used = {*layout.roles.values(), *(name for model in layout.models.values() for name in model)}
    found = {name: _as_ids(table.frame[name], split) for name in table.columns if name not in used}
    holding = {name: ids for name, ids in found.items() if ids is not None}
    if named and (own := _as_ids(table.frame[named], split, may_count=False)) is not None:
        usual = own if not _among(own, id_keys(table.frame[named])).any() else usual
        # Beside sound ids, only another column with the name and the look of an id raises doubt.
        rivals = [n for n, ids in holding.items() if _LIKE_AN_ID.search(n) and not _ascends(ids)]
        if not (rivals := [name for name in rivals if not holding[name].equals(own)]):
            return key, usual
    else:
        # Ranks also run from 1 to the number of pairs, so such numbers need the name of an id.
        clear = [n for n, ids in holding.items() if _LIKE_AN_ID.search(n) or not _is_count(ids)]
        clear = [
            n
            for n in clear
            if not _ascends(holding[n]) or _among(holding[n], split.pairs["id"]).all()
        ]
        if len({tuple(holding[name]) for name in clear}) == 1:
            note(f"The rows are joined on {clear[0]!r}, which names the pairs of {split.name}.")
            return clear[0], holding[clear[0]]
        is_checked = not layout.roles.keys().isdisjoint({"truth", "label", "sentence1"})
        rivals = clear or [n for n, ids in holding.items() if not (is_checked or _ascends(ids))]
        if not rivals:
            return key, usual
    raise InputError(
        f"{table.source}: the column {rivals[0]!r} could hold the ids of {split.name}, and so "
        f"could {some(map(repr, [*rivals[1:], key or 'the order of the rows']))}. Choose with "
        f'options "{{id_column: {rivals[0]}}}" or "{{id_column: {key or "none"}}}".'
    )


def _ascends(ids: "pd.Series[str]") -> bool:
    """Tell a column that only numbers the rows as they stand."""
    return _is_count(ids) and parse_numbers(ids).is_monotonic_increasing


def _as_ids(
    cells: "pd.Series[str]", split: Split, *, may_count: bool = True
) -> "pd.Series[str] | None":
    """Read a column as the split's ids, as they are or behind a prefix such as "request-".

    Under a name such as custom_id, the pairs' places from 0 or 1 will do as well.
    """
    if cells.nunique() < _MOST * len(split.pairs):
        return None
    ids = id_keys(cells)
    shared = commonprefix([ids.min(), ids.max()])  # noqa: RUF071
    bare = ids if "/" in shared else ids.str.removeprefix(re.split(r"\d", shared)[0])
    for reading in (ids, bare):
        if _among(split.pairs["id"], reading.str.removeprefix(split.id_prefix)).mean() >= _MOST:
            return reading
    return bare if may_count and _LIKE_AN_ID.search(str(cells.name)) and _is_count(bare) else None


def _is_count(keys: "pd.Series[str]") -> bool:
    """Tell whether these are the numbers from 0 or 1 up, in any order."""
    numbers = np.sort(parse_numbers(keys))
    return numbers[0] in (0, 1) and np.array_equal(numbers, np.arange(len(keys)) + numbers[0])


def _rows_of_split(layout: Layout, split: Split) -> tuple[Table, bool]:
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
    layout: Layout, table: Table, split: Split, truth: str, *, has_ids: bool, names_split: bool
) -> None:
    """Compare the file's true labels, in the column `truth`, and its sentences with the split's."""
    if truth:
        cells = table.cells(truth)
        if len(wrong := cells[parse_labels(cells).to_numpy() != split.pairs["label"].to_numpy()]):
            raise InputError(
                f"{table.source}: the column {truth!r} disagrees with the labels of "
                f"{split.name} in {len(wrong):,} of {count(len(cells), 'row')}: "
                f"{table.examples(wrong)}. {_WRONG_SPLIT} If the column holds no true labels, but "
                'for instance the model\'s answers, set options to "{label_column: none}".'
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
                raise InputError(f"{found} Check the order of the rows. {_WRONG_SPLIT}")
            warn(f"{found} The model may have been given damaged text.")
    elif not (names_split or truth):
        warn(
            f"Nothing in {table.source} shows that it was made for {split.name} and not for "
            "another split or language. To have that checked, add the true labels as a column "
            "named label, or use the ids that 01_load_data exports."
        )
