"""From a file to checked pairs, with an account of every row."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.checks import Number, typed
from paws_utils._core.errors import InputError, MissingDataError, count, list_some, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils._tables import Table, paste, question
from paws_utils.pairs._datasets import REBUILD_QQP
from paws_utils.pairs._groups import SENTENCES
from paws_utils.pairs._roles import PAIR_ROLES, ask_for_pairs, find_roles
from paws_utils.pairs._split import MARKED, Preparation, Split

_LISTED_ROWS = 50
_KEYS = (*PAIR_ROLES, "words", "cut", "encoding")


def read_pairs(
    data: Path | pd.DataFrame, columns: Mapping[str, Any], part: str = "", *, labelled: bool = True
) -> Split:
    """Read pairs, with no groups yet. `part` is a sheet, or a value in a split column.

    Unless they have to be `labelled`, pairs with no labels at all come without that column.
    """
    with remarks() as reading, tables.answers_go_in("columns", columns):
        if strays := [key for key in columns if key not in _KEYS]:
            raise unknown("key in columns", strays[0], _KEYS)
        words = tables.read_words(columns.get("words"))
        cut = typed(columns.get("cut"), Number | None, "cut")
        named = [columns[role] for role in PAIR_ROLES if role in columns]
        expected = [*tables.aliases(*PAIR_ROLES.values()), *named]
        encoding = columns.get("encoding") or ""
        table = tables.read_table(data, sheet=part, expected=expected, encoding=encoding)
        table, name = _rows_of_part(table, part)
        roles = find_roles(table, columns, words, needs_label=labelled or cut is not None)
        table = _unpacked(table, roles)
        _check_sentences(table, roles)
        rows = _all_rows(table, roles, words, cut)
        pairs = _labelled_rows(rows, table, roles, labelled)
        _check_pairs(pairs, table)
    return Split(
        pairs.reset_index(drop=True),
        dataset=str(data) if isinstance(data, Path) else "",
        split="",
        name=name,
        notes=[_account(table.source, len(rows), pairs), *reading.notes],
        warnings=reading.warnings,
        ids_read=rows["id"],
        preparation=Preparation(
            unlabelled_rows=len(rows) - len(pairs),
            paraphrase_from_grade=cut,
            group_column=roles.get("group", ""),
        ),
    )


def _rows_of_part(table: Table, part: str) -> tuple[Table, str]:
    """Return the rows of one split, and its name."""
    if not part or (table.sheet and tables.name_key(table.sheet) == tables.name_key(part)):
        return table, table.source
    if not (keys := tables.candidates(table, "split")):
        note(f"{table.source} has no such sheet and no split column: split {part!r} is unused.")
        return table, table.source
    parts = table.frame[keys[0]].str.strip()
    if not (is_chosen := parts == part).any():
        raise unknown(f"split in {table.source}", part, parts.unique())
    note(f"Left out {count(int((~is_chosen).sum()), 'row')} whose split is not {part!r}.")
    return replace(table, frame=table.frame[is_chosen]), f"{table.source}/{part}"


def _unpacked(table: Table, roles: Mapping[str, str]) -> Table:
    """Give each pair a row, where a row holds lists of sentences and of labels, as MTEB's do."""
    if "label" not in roles:
        return table
    keys = [roles[role] for role in (*SENTENCES, "label")]
    if not all(map(_as_list, table.frame[keys].iloc[0])):
        return table
    parts = []
    for number, row in table.frame.iterrows():
        lists = {key: _as_list(row[key]) for key in table.columns}
        size = len(lists[keys[0]])
        if not size or any(len(lists[key]) != size for key in keys):
            raise InputError(
                f"{table.source}, {table.rows([number])}: the lists in {list_some(keys)} differ in "
                "length, so the pairs cannot be lined up. Give each an entry for every pair."
            )
        columns = {key: lists[key] if len(lists[key]) == size else row[key] for key in lists}
        parts.append(pd.DataFrame(columns))
    frame = pd.concat(parts, ignore_index=True).astype("str")
    note(f"{table.source} holds its pairs as lists, in {count(len(parts), table.unit)}.")
    return replace(table, frame=frame.set_axis(frame.index + 1), unit="pair", row_names=None)


def _as_list(text: str) -> list[str]:
    try:
        return list(map(tables.as_text, json.loads(text))) if text.startswith("[") else []
    except (ValueError, RecursionError):
        return []


def _check_sentences(table: Table, roles: Mapping[str, str]) -> None:
    for role in SENTENCES:
        tables.check_sentences(f"{table.source}, {table.unit}", table.frame[roles[role]])
    opening = table.frame[roles["sentence1"]].head(20)
    if table.find("qid1") and opening.str.fullmatch(r"[\d(),:]+(/[\d(),:]+)+").all():
        raise MissingDataError(
            f"{table.source} is Google's index of PAWS-QQP, which holds token positions and no "
            f"text. {REBUILD_QQP}"
        )


def _all_rows(
    table: Table, roles: Mapping[str, str], words: Mapping[str, str], cut: float | None
) -> pd.DataFrame:
    """Put the kit's columns first, and the file's others after them. A missing label is NaN."""
    frame = table.frame
    columns = {"id": _ids(table, roles.get("id")), **{r: frame[roles[r]] for r in SENTENCES}}
    if "label" in roles:
        columns["label"] = _label_values(table, roles, words, are_grades=cut is not None)
    if "group" in roles:
        columns["group"] = frame[roles["group"]]
    if cut is not None:
        columns |= _from_grades(columns["label"], cut, roles["label"])
    reserved = {name: f"file_{name}" for name in (*PAIR_ROLES, *columns)}
    others = frame.drop(columns=list(roles.values())).rename(columns=reserved)
    return pd.concat([pd.DataFrame(columns), others], axis=1)


def _ids(table: Table, key: str | None) -> "pd.Series[Any]":
    rows = table.frame.index
    if key is None:
        note("The pairs have no ids, so they are numbered from 1 in the order given.")
        return pd.Series(range(1, len(rows) + 1), rows, "int64[pyarrow]").astype("str")
    ids = tables.id_keys(table.frame[key])
    if (is_blank := ids == "").any():
        note(f"Pairs with no id are named by their place: {table.rows(rows[is_blank])}.")
        return ids.mask(is_blank, f"{table.unit} " + rows.to_series().astype("str"))
    return ids


def _label_values(
    table: Table, roles: Mapping[str, str], words: Mapping[str, str], *, are_grades: bool
) -> "pd.Series[float]":
    """Read labels as 1 and 0, or grades as they are. A blank is NaN."""
    key = roles["label"]
    cells = tables.translate(table.cells(key), words)
    values = tables.parse_labels(cells)
    unusual = cells[values.isna() if are_grades else ~values.isin([1, 0, -1])]
    if len(wrong := unusual[~tables.is_absent(unusual)]):
        problem = (
            f"the column {key!r} has {count(len(wrong), 'value')} that cannot be a label: "
            f"{table.examples(wrong)}. If that is a slip, correct it: 1 or yes is a paraphrase, 0 "
            "or no is any other pair, and a blank leaves a row out. "
            "For grades, columns needs an entry such as cut: 4."
        )
        raise ask_for_pairs(table, problem, {r: roles[r] for r in roles if r != "label"}, {})
    _check_direction(table, key, words, are_grades)
    _check_unlabelled(table, key, values, words, are_grades)
    return values if are_grades else values.mask(values == -1)


def _check_direction(table: Table, key: str, words: Mapping[str, str], are_grades: bool) -> None:
    """Ask about a header such as "different", unless `words` say what the labels mean."""
    is_explained = any(number in ("0", "1") for word, number in words.items() if word != "-1")
    if is_explained or not tables.runs_backwards(key):
        return
    texts = table.cells(key).drop_duplicates()
    labels = tables.parse_classes(texts).set_axis(pd.Index(texts)).dropna().astype(int)
    turned = paste("If 1 is not a paraphrase", {"words": {**words, **(1 - labels).to_dict()}})
    raise question(
        table,
        f"the name of the column {key!r} suggests that a high value is no paraphrase.",
        "If so, turn the grades round in the file." if are_grades else turned,
        paste("If a high value is a paraphrase", {"words": {**words, "1": 1, "0": 0}}),
    )


def _check_unlabelled(
    table: Table, key: str, values: "pd.Series[float]", words: Mapping[str, str], are_grades: bool
) -> None:
    """Ask whether -1, or the gaps between labels of only one kind, really mark no label."""
    seen = set(values.dropna().unique())
    if are_grades:
        is_doubtful = max(seen, default=0) > 1 and {grade for grade in seen if grade < 0} == {-1}
        marks, value, meaning = ["-1"], -1, "a grade"
    elif seen in ({0}, {1}):
        is_gap = values.isna() & values.bfill().notna()
        marks = sorted(set(map(tables.word_key, table.cells(key)[is_gap].unique())))
        is_doubtful, value = bool(marks), int(seen == {0})
        meaning = "a paraphrase" if value else "no paraphrase"
    else:
        is_doubtful = seen > {-1}  # With nothing but -1, it is a test set without its labels.
        marks, value, meaning = ["-1"], 0, "no paraphrase"
    if is_doubtful and not set(marks) <= {*words, *filter(None, words.values())}:
        shown = " or ".join(mark or "a blank" for mark in marks)
        raise question(
            table,
            f"{shown} in the column {key!r} could be {meaning}, or mark a pair that has no label.",
            paste(f"If it is {meaning}", {"words": dict.fromkeys(marks, value) | dict(words)}),
            paste("If it marks no label", {"words": dict.fromkeys(marks, "") | dict(words)}),
        )


def _from_grades(grades: "pd.Series[float]", cut: float, key: str) -> "dict[str, pd.Series[float]]":
    """Make labels of grades. A soft label is 0.5 at the cut, 1 at the top, and 0 as far below."""
    low, high = grades.min(), grades.max()
    span = f"{key!r} runs from {low:g} to {high:g}"
    if low >= cut or high < cut:
        warn(f"{span}, so all pairs get the same label if a paraphrase needs {cut:g}.")
    note(f"A pair counts as a paraphrase from a grade of {cut:g} up; {span}.")
    labels = (grades >= cut).astype(float).mask(grades.isna())
    soft = (0.5 + (grades - cut) / (high - cut) / 2).clip(0, 1) if high > cut else labels
    return {"label": labels, "grade": grades, "soft_label": soft}


def _labelled_rows(
    rows: pd.DataFrame, table: Table, roles: Mapping[str, str], labelled: bool
) -> pd.DataFrame:
    """Leave out the rows with no label. If none has one, keep them all and drop the column."""
    if "label" not in rows:
        return rows
    is_unlabelled = rows["label"].isna()
    if is_unlabelled.all():
        if labelled:
            raise InputError(
                f"{table.source}: no row has a label in the column {roles['label']!r}, as in a "
                "test set whose labels are withheld. Use a labelled split."
            )
        return rows.drop(columns="label")
    if is_unlabelled.any():
        places = table.rows(rows.index[is_unlabelled], _LISTED_ROWS)
        warn(f"Left out {count(is_unlabelled.sum(), 'row')} with no label: {places}.")
        rows = rows[~is_unlabelled]
    return rows.astype({"label": "int64"})


def _check_pairs(pairs: pd.DataFrame, table: Table) -> None:
    ids = pairs["id"]
    if not ids.is_unique:
        repeated = ids[ids.duplicated(keep=False)].sort_values(kind="stable")
        problem = f"{count(len(repeated), 'row')} with a repeated id: {table.examples(repeated)}."
        raise question(table, problem, paste("To number the pairs from 1", {"id": ""}))
    if len(empty := pairs.index[(pairs["sentence1"] == "") | (pairs["sentence2"] == "")]):
        warn(f"Kept {count(len(empty), 'pair')} with an empty sentence: {table.rows(empty)}.")
    other_columns = [key for key in table.columns if key in pairs]
    for key in tables.candidates(table, "provenance", other_columns):
        marks = pairs[key].str.strip().replace("", None).value_counts().items()
        if listed := list_some(f"{mark} on {count(number, 'pair')}" for mark, number in marks):
            warn(f"{MARKED} {listed}.")


def _account(source: str, rows: int, pairs: pd.DataFrame) -> str:
    opening = f"Read {count(rows, 'row')} from {source}"
    if len(pairs) < rows:
        left_out = count(rows - len(pairs), "row")
        return f"{opening}: {count(len(pairs), 'labelled pair')}, and {left_out} with no label."
    return (
        f"{opening}, each a labelled pair." if "label" in pairs else f"{opening}, with no labels."
    )
