"""From a file to checked pairs, with an account of every row."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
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
from paws_utils.pairs._roles import PAIR_ROLES, find_roles
from paws_utils.pairs._split import MARKED, Preparation, Split

_LISTED_ROWS = 50


@dataclass(frozen=True)
class _Settings:
    """The parameter `columns`: the user's name for each role, and how to read the cells."""

    names: dict[str, Any]
    words: dict[str, str]
    cut: float | None
    encoding: str


def read_pairs(
    data: Path | pd.DataFrame, columns: Mapping[str, Any], part: str = "", *, labelled: bool = True
) -> Split:
    """Read pairs, with no groups yet. `part` is a sheet, or a value in a split column.

    Unless they have to be `labelled`, pairs with no labels at all come without that column.
    """
    with remarks() as reading, tables.answers_go_in("columns", columns):
        settings = _settings(columns)
        expected = [*tables.aliases(*PAIR_ROLES.values()), *settings.names.values()]
        table = tables.read_table(data, sheet=part, expected=expected, encoding=settings.encoding)
        table, name = _rows_of_part(table, part)
        needs_label = labelled or settings.cut is not None
        roles = find_roles(table, settings.names, settings.words, needs_label)
        table = _unpacked(table, roles)
        _check_sentences(table, roles)
        rows = _all_rows(table, roles, settings)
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
            paraphrase_from_grade=settings.cut,
            group_column=roles.get("group", ""),
        ),
    )


def _settings(columns: Mapping[str, Any]) -> _Settings:
    keys = [*PAIR_ROLES, "words", "cut", "encoding"]
    if strays := [key for key in columns if key not in keys]:
        raise unknown("key in columns", strays[0], keys)
    return _Settings(
        names={role: name for role, name in columns.items() if role in PAIR_ROLES},
        words=tables.read_words(columns.get("words")),
        cut=typed(columns.get("cut"), Number | None, "cut"),
        encoding=columns.get("encoding") or "",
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


def _all_rows(table: Table, roles: Mapping[str, str], settings: _Settings) -> pd.DataFrame:
    """Put the kit's columns first, and the file's others after them. A missing label is NaN."""
    frame = table.frame
    columns = {"id": _ids(table, roles.get("id")), **{r: frame[roles[r]] for r in SENTENCES}}
    grades = None
    if "label" in roles:
        grades = _label_values(table, roles["label"], settings)
        columns["label"] = grades
    if "group" in roles:
        columns["group"] = frame[roles["group"]]
    if grades is not None and settings.cut is not None:
        columns |= _from_grades(grades, settings.cut, roles["label"])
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


def _label_values(table: Table, key: str, settings: _Settings) -> "pd.Series[float]":
    """Read labels as 1 and 0, or with a `cut`, grades as they are. A blank is NaN."""
    cells = tables.translate(table.cells(key), settings.words)
    values = tables.parse_labels(cells)
    are_grades = settings.cut is not None
    unusual = cells[values.isna() if are_grades else ~values.isin([1, 0, -1])]
    if len(wrong := unusual[~tables.is_absent(unusual)]):
        raise InputError(
            f"{table.source}: the column {key!r} has {count(len(wrong), 'value')} that cannot "
            f"be a label: {table.examples(wrong)}. Write 1, true or yes for a paraphrase and 0, "
            "false or no for any other pair; a blank leaves a row out. Or say in columns what your "
            f"values mean, as in {{words: {{{wrong.iloc[0][:40]!r}: 1 or 0, ...}}}}, or from which "
            "grade up a pair is a paraphrase, as in {cut: 4}."
        )
    seen = set(values.dropna().unique())
    if are_grades:
        is_doubtful = max(seen, default=0) > 1 and {grade for grade in seen if grade < 0} == {-1}
    else:
        is_doubtful = seen > {-1}  # With nothing but -1, it is a test set without its labels.
    is_explained = "-1" in settings.words or "-1" in settings.words.values()
    if is_doubtful and not is_explained:
        meaning, value = ("a grade", -1) if are_grades else ("no paraphrase", 0)
        raise question(
            table,
            f"-1 in the column {key!r} could be {meaning}, or mark a pair that has no label.",
            paste(f"If it is {meaning}", {"words": {**settings.words, "-1": value}}),
            paste("If it marks no label", {"words": {**settings.words, "-1": ""}}),
        )
    return values if are_grades else values.mask(values == -1)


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
