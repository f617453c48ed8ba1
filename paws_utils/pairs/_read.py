"""Which of a table's columns hold the id, the two sentences and the label."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from paws_utils._core.errors import InputError, MissingDataError, count, some, unknown
from paws_utils._tables import (
    LIMITS,
    Table,
    check_limit,
    id_keys,
    is_absent,
    name_key,
    parse_labels,
    parse_numbers,
    read_sheets,
    read_table,
)
from paws_utils.pairs._datasets import REBUILD_QQP
from paws_utils.pairs._split import Split

# As PAWS, GLUE, Quora, MRPC and Hugging Face exports name them, in order of preference.
USUAL_NAMES = {
    "id": ("id", "idx", "pair_id", "index", "test_id", "guid"),
    "sentence1": (
        *("sentence1", "question1", "#1 String", "text1", "text_a", "sentence_a"),
        *("sent1", "s1", "q1", "premise"),
    ),
    "sentence2": (
        *("sentence2", "question2", "#2 String", "text2", "text_b", "sentence_b"),
        *("sent2", "s2", "q2", "hypothesis"),
    ),
    "label": (
        *("label", "is_duplicate", "quality", "labels", "gold_label", "gold", "true_label"),
        *("is_paraphrase", "paraphrase", "noisy_label"),
    ),
    "group": (),
}


def expected_names(given: Mapping[str, object]) -> list[str]:
    """List the names that a header of pairs may have, and check the roles that the user gave."""
    for role in given:
        if role not in USUAL_NAMES:
            raise unknown("key in columns", role, USUAL_NAMES)
    usual = (name for names in USUAL_NAMES.values() for name in names)
    return [*usual, *(name for name in given.values() if name and isinstance(name, str))]


def named_column(table: Table, name: object) -> str:
    """Find a column that the user named, or numbered from 1."""
    if found := table.column(str(name), f"column {name}"):
        return found
    raise unknown(f"column in {table.source}", name, table.frame.columns)


def find_columns(table: Table, given: Mapping[str, object]) -> dict[str, str]:
    """Map each role to its column. An id is optional, and a group is used only when named."""
    chosen = {role: named_column(table, name) for role, name in given.items() if name}
    if len(set(chosen.values())) < len(chosen):
        raise InputError(f"columns names one column for two roles: {dict(given)}. Change one.")
    usual = {role: table.column(*names) for role, names in USUAL_NAMES.items()}
    for role, name in (usual if table.has_header else _by_content(table)).items():
        if name and role not in given and name not in chosen.values():
            chosen[role] = name
    if missing := [role for role in ("sentence1", "sentence2", "label") if role not in chosen]:
        example = ", ".join(f"{role}: NAME" for role in missing)
        raise InputError(
            f"{table.source}: cannot tell which column holds {' or '.join(missing)}. Its columns "
            f"are {some(map(repr, table.frame.columns), 12)}. Rename them, or set the parameter "
            f'columns to "{{{example}}}".'
        )
    return {role: chosen[role] for role in USUAL_NAMES if role in chosen}


def _by_content(table: Table) -> dict[str, str | None]:
    """Assign the roles in a file with no header, where only one assignment makes sense."""
    labels, texts = [], []
    for name in table.frame.columns:
        cells = table.frame[name].head(2000)
        cells = cells[cells != ""]
        if parse_labels(cells).isin([0, 1, -1]).mean() > 0.9:
            labels.append(name)
        elif parse_numbers(cells).isna().any():
            texts.append(name)
    first = table.frame.columns[0]
    if len(texts) == 3 and texts[0] == first and not table.frame[first].str.contains(" ").any():
        texts.remove(first)
    if len(labels) == 2 and labels[0] == first and len(table.frame) <= 2:
        labels.remove(first)  # the ids 0 and 1
    roles: dict[str, str | None] = {"label": labels[0]} if len(labels) == 1 else {}
    if len(texts) == 2:
        roles |= {"sentence1": texts[0], "sentence2": texts[1]}
        if first not in (*labels, *texts) and table.frame[first].is_unique:
            roles["id"] = first
    return roles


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
