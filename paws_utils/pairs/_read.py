"""From a file to checked pairs, with an account of every row."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from paws_utils._errors import InputError, MissingDataError, count, unknown
from paws_utils._tables import (
    Table,
    id_keys,
    is_absent,
    name_key,
    parse_labels,
    read_sheets,
    read_table,
)
from paws_utils._tables._limits import LIMITS, check_limit
from paws_utils.pairs._columns import USUAL_NAMES, expected_names, find_columns
from paws_utils.pairs._datasets import REBUILD_QQP
from paws_utils.pairs._split import Split

_LISTED_ROWS = 50
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_pairs(path: Path, columns: Mapping[str, object], part: str = "") -> Split:
    """Read labelled pairs, with no groups yet. `part` is a sheet, or a value in a split column."""
    sheets = read_sheets(path, hidden=True) if part and path.suffix.lower() in _WORKBOOKS else []
    sheet = part if name_key(part) in {name_key(found.name) for found in sheets} else ""
    table = read_table(path, sheet=sheet, expected=expected_names(columns))
    roles = find_columns(table, columns)
    name = (
        f"{table.source}/{part}" if part and not sheet and table.column("split") else table.source
    )
    if part and not sheet:
        table = _select(table, part)
    frame, notes, warnings = table.frame, list(table.notes), []
    if renamed := [f"{role} from {found!r}" for role, found in roles.items() if role != found]:
        notes.append(f"Columns: {', '.join(renamed)}.")
    _check_sentences(table, roles)
    labels = _labels(table, roles["label"])
    labelled = labels >= 0
    if "id" in roles:
        ids = id_keys(frame[roles["id"]])
        _check_ids(table, ids[labelled])
    else:
        ids = pd.Series(range(1, len(frame) + 1), frame.index).astype("str")
        notes.append("The pairs have no ids, so they are numbered from 1 in the file's order.")
    others = frame.drop(columns=list(roles.values()))
    pairs = pd.DataFrame({role: frame[found] for role, found in roles.items()} | {"id": ids})
    pairs = pairs[[role for role in USUAL_NAMES if role in pairs]].assign(label=labels)
    pairs = pairs.join(others.rename(columns={role: f"file_{role}" for role in USUAL_NAMES}))
    account = f"Read {count(len(frame), 'row')} from {table.source}"
    if labelled.all():
        notes.insert(0, f"{account}, each a labelled pair.")
    else:
        pairs, unlabelled = pairs[labelled], frame.index[~labelled]
        left_out = f"{count(len(unlabelled), 'row')} with no label (blank or -1)"
        notes.insert(0, f"{account}: {count(len(pairs), 'labelled pair')}, and {left_out}.")
        warnings.append(f"Left out {left_out}: {table.rows(unlabelled, _LISTED_ROWS)}.")
        if not (labels == 0).any() and (parse_labels(frame[roles["label"]]) == -1).any():
            warnings.append("No pair has the label 0. If -1 means no paraphrase, change it to 0.")
    if len(empty := pairs.index[(pairs.sentence1 == "") | (pairs.sentence2 == "")]):
        warnings.append(
            f"Kept {count(len(empty), 'pair')} with an empty sentence: {table.rows(empty)}."
        )
    return Split(pairs.reset_index(drop=True), str(path), "", name, notes, warnings, ids)


def _select(table: Table, part: str) -> Table:
    column = table.column("split")
    if column is None:
        note = f"{table.source} has no such sheet and no split column: split {part!r} is unused."
        return replace(table, notes=[*table.notes, note])
    parts = table.frame[column].str.strip()
    if not (chosen := parts == part).any():
        raise unknown(f"split in {table.source}", part, parts.unique())
    note = f"Left out {count(int((~chosen).sum()), 'row')} whose split is not {part!r}."
    return replace(table, frame=table.frame[chosen], notes=[*table.notes, note])


def _check_sentences(table: Table, roles: Mapping[str, str]) -> None:
    unit = "characters in one sentence"
    for role in ("sentence1", "sentence2"):
        lengths = table.frame[roles[role]].str.len()
        place = f"{table.source}, {table.rows(lengths.index[lengths > LIMITS[unit]])},"
        fix = "Shorten or remove it; an unclosed quotation mark can also cause this."
        check_limit(place, lengths.max(), unit, fix)
    opening = table.frame[roles["sentence1"]].head(20)
    if table.column("qid1") and opening.str.fullmatch(r"[\d(),:]+(/[\d(),:]+)+").all():
        raise MissingDataError(
            f"{table.source} is Google's index of PAWS-QQP, which holds token positions and no "
            f"text. {REBUILD_QQP}"
        )


def _labels(table: Table, column: str) -> "pd.Series[int]":
    """Read the labels as 1 and 0, and as -1 where there is none."""
    cells = table.frame[column]
    labels = parse_labels(cells).mask(is_absent(cells), -1)
    if len(wrong := cells[~labels.isin([1, 0, -1])]):
        raise InputError(
            f"{table.source}: the column {column!r} has {count(len(wrong), 'value')} that cannot "
            f"be a label: {table.examples(wrong)}. Write 1, true or yes for a paraphrase and 0, "
            "false or no for any other pair; blank or -1 leaves a row out."
        )
    if (labels < 0).all():
        raise InputError(
            f"{table.source}: no row has a label in the column {column!r}, as in a test set whose "
            "labels are withheld. Use a labelled split."
        )
    return labels.astype("int64")


def _check_ids(table: Table, ids: "pd.Series[str]") -> None:
    if len(wrong := ids[ids.duplicated(keep=False) | (ids == "")]):
        raise InputError(
            f"{table.source}: {count(len(wrong), 'row')} with a blank or repeated id: "
            f"{table.examples(wrong.sort_values(kind='stable'))}. Give each pair its own, or set "
            'the parameter columns to "{id: null}" to number the pairs from 1.'
        )
