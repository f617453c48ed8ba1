"""From a file to checked pairs, with an account of every row."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, MissingDataError, count, some, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.parameters import as_number
from paws_utils._tables import Table, name_key, parse_classes, parse_labels, read_table, translate
from paws_utils.pairs._datasets import REBUILD_QQP
from paws_utils.pairs._split import MARKED, Split

# As PAWS, GLUE, Quora, MRPC and Hugging Face exports name them.
PAIR_ROLES = {
    "id": "id > idx > pair_id > index > test_id > guid",
    "sentence1": "sentence1 > question1 > #1String > text1 > text_a > sentence_a > sent1 > s1 > q1"
    " > premise",
    "sentence2": "sentence2 > question2 > #2String > text2 > text_b > sentence_b > sent2 > s2 > q2"
    " > hypothesis",
    "label": "label is_duplicate labels gold_label gold true_label is_paraphrase paraphrase"
    " > quality > noisy_label",
    "group": "",
}
# Annotation tools put the question in `label`, and the annotator's verdict in such a column.
_VERDICT = re.compile(
    r"(?i)answer|verdict|decision|judg|response|annotation$|choice|accept|approv|correct|valid|vote"
)
_LISTED_ROWS = 50


def read_pairs(
    data: Path | pd.DataFrame, columns: Mapping[str, Any], part: str = "", *, labelled: bool = True
) -> Split:
    """Read pairs, with no groups yet. `part` is a sheet, or a value in a split column.

    Unless they have to be `labelled`, pairs with no labels at all come without that column.
    """
    given = dict(columns)
    words = tables.read_words(given.pop("words", None))
    cut = given.pop("cut", None)
    cut = None if cut in (None, "") else as_number(cut, "cut", above=-math.inf)
    for role in given.keys() - PAIR_ROLES.keys():
        raise unknown("key in columns", role, [*PAIR_ROLES, "words", "cut"])
    with remarks() as said:
        table, name = _read_part(
            data, part, [*tables.aliases(*PAIR_ROLES.values()), *given.values()]
        )
        roles = _find_roles(table, given, words, labelled or cut is not None)
        pairs, ids = _checked_pairs(table, roles, words, cut, labelled)
    account = f"Read {count(len(ids), 'row')} from {table.source}"
    if len(pairs) < len(ids):
        left_out = f"{count(len(ids) - len(pairs), 'row')} with no label (blank or -1)"
        account += f": {count(len(pairs), 'labelled pair')}, and {left_out}"
    elif "label" in pairs:
        account += ", each a labelled pair"
    dataset = str(data) if isinstance(data, Path) else ""
    return Split(pairs, dataset, "", name, [f"{account}.", *said.notes], said.warnings, ids)


def _read_part(data: Path | pd.DataFrame, part: str, expected: list[Any]) -> tuple[Table, str]:
    """Return the rows of one split, and its name."""
    table = read_table(data, sheet=part, expected=expected)
    if not part or (table.sheet and name_key(table.sheet) == name_key(part)):
        return table, table.source
    if not (column := tables.assign_roles(table, {"split": "split"}, parameter="").get("split")):
        note(f"{table.source} has no such sheet and no split column: split {part!r} is unused.")
        return table, table.source
    parts = table.frame[column].str.strip()
    if not (chosen := parts == part).any():
        raise unknown(f"split in {table.source}", part, parts.unique())
    note(f"Left out {count(int((~chosen).sum()), 'row')} whose split is not {part!r}.")
    return replace(table, frame=table.frame[chosen]), f"{table.source}/{part}"


def _find_roles(
    table: Table, given: dict[str, Any], words: Mapping[str, str], labelled: bool
) -> dict[str, str]:
    """Map each role to its column. An id is optional, and a group is used only when named."""

    def as_labels(cells: "pd.Series[str]") -> "pd.Series[float]":
        return parse_classes(translate(cells, words))

    roles = tables.assign_roles(table, PAIR_ROLES, given, meanings={"label": as_labels})
    if not table.has_header:
        guessed = _by_content(table, words).items()
        roles |= {r: key for r, key in guessed if r not in given and key not in roles.values()}
    needed = ["sentence1", "sentence2", *["label"] * labelled]
    if missing := [role for role in needed if role not in roles]:
        example = ", ".join(f"{role}: NAME" for role in missing)
        raise InputError(
            f"{table.source}: cannot tell which column holds {' or '.join(missing)}. Its columns "
            f"are {some(map(repr, table.frame.columns), 12)}. Rename them, or set the parameter "
            f'columns to "{{{example}}}".'
        )
    if "label" in roles and "label" not in given:
        _refuse_other_verdicts(table, roles)
    if "label" in roles and not words and tables.runs_backwards(roles["label"]):
        raise InputError(
            f"{table.source}: the name of the column {roles['label']!r} says that 1 is not a "
            'paraphrase there. Say which is which, as in columns: "{label: '
            f'{roles["label"]}, words: {{1: 0, 0: 1}}}}".'
        )
    if renamed := [f"{role} from {key!r}" for role, key in roles.items() if role != key]:
        note(f"Columns: {', '.join(renamed)}.")
    return roles


def _by_content(table: Table, words: Mapping[str, str]) -> dict[str, str]:
    """Assign the roles in a file with no header, where only one assignment makes sense."""
    labels, texts = [], []
    for name in table.frame.columns:
        cells = table.frame[name].head(2000)
        cells = translate(cells[cells != ""], words) if words else cells[cells != ""]
        if parse_labels(cells[cells != ""]).isin([0, 1, -1]).mean() > 0.9:
            labels.append(name)
        elif tables.parse_numbers(cells).isna().any():
            texts.append(name)
    first = table.frame.columns[0]
    if len(texts) == 3 and texts[0] == first and not table.frame[first].str.contains(" ").any():
        texts.remove(first)
    if len(labels) == 2 and labels[0] == first and len(table.frame) <= 2:
        labels.remove(first)  # the ids 0 and 1
    roles = {"label": labels[0]} if len(labels) == 1 else {}
    if len(texts) == 2:
        roles |= {"sentence1": texts[0], "sentence2": texts[1]}
        if first not in (*labels, *texts) and table.frame[first].is_unique:
            roles["id"] = first
    return roles


def _refuse_other_verdicts(table: Table, roles: Mapping[str, str]) -> None:
    """Stop where the label column may hold only what was asked, and another the answer."""
    label = roles["label"]
    is_constant = len(table.frame) > 1 and table.cells(label).nunique() == 1
    for key in (key for key in table.columns if key not in roles.values()):
        values = table.cells(key).drop_duplicates()
        if not 1 < len(values) <= 3:
            continue
        rejects = values.str.fullmatch(r"(?i)reject(ed)?").any()
        found = f"{table.source}: the label could be in {label!r} or in {key!r} ({some(values)})."
        unread = ", ".join(
            f"{word}: 1 or 0" for word in values[parse_classes(values).isna()] if word
        )
        words = f", words: {{{unread}}}" if unread else ""
        choose = f'To take {key!r}, set columns to "{{label: {key}{words}}}".'
        keep = f'To keep {label!r} as it is, set columns to "{{label: {label}}}".'
        if is_constant and (rejects or _VERDICT.search(key)):
            raise InputError(f"{found} {choose} A word that maps to null drops its rows. {keep}")
        if rejects:
            raise InputError(f"{found} Correct or remove the rows that were rejected. {keep}")
        if is_constant:
            warn(f"{found} The first was taken, though it never varies. {choose}")


def _checked_pairs(
    table: Table,
    roles: Mapping[str, str],
    words: Mapping[str, str],
    cut: float | None,
    labelled: bool,
) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    """Return the pairs that can be used, and the id of every row."""
    frame = table.frame
    _check_sentences(table, roles)
    if "id" in roles:
        ids = tables.id_keys(frame[roles["id"]])
    else:
        note("The pairs have no ids, so they are numbered from 1 in the order given.")
        ids = pd.Series(range(1, len(frame) + 1), frame.index).astype("str")
    pairs = pd.DataFrame({role: frame[key] for role, key in roles.items()} | {"id": ids})
    if cut is None:
        pairs["label"] = _labels(table, roles["label"], words) if "label" in roles else -1
    else:
        pairs = pairs.assign(**_cut_grades(table, roles["label"], words, cut))
    others = frame.drop(columns=list(roles.values()))
    own = [*PAIR_ROLES, *(["grade", "soft_label"] if cut is not None else [])]
    pairs = pairs[[role for role in own if role in pairs]]
    pairs = pairs.join(others.rename(columns={role: f"file_{role}" for role in own}))
    if (unlabelled := pairs["label"] < 0).all():
        if labelled:
            raise InputError(
                f"{table.source}: no row has a label in the column {roles['label']!r}, as in a "
                "test set whose labels are withheld. Use a labelled split."
            )
        pairs = pairs.drop(columns="label")
    elif unlabelled.any():
        pairs, rows = pairs[~unlabelled], table.rows(frame.index[unlabelled], _LISTED_ROWS)
        warn(f"Left out {count(unlabelled.sum(), 'row')} with no label (blank or -1): {rows}.")
        if pairs["label"].all() and (parse_labels(frame[roles["label"]]) == -1).any():
            warn("No pair has the label 0. If -1 means no paraphrase, change it to 0.")
    _check_ids(table, pairs["id"])
    if len(empty := pairs.index[(pairs.sentence1 == "") | (pairs.sentence2 == "")]):
        warn(f"Kept {count(len(empty), 'pair')} with an empty sentence: {table.rows(empty)}.")
    for column in tables.candidates(table, "provenance", others.columns):
        marks = pairs[column].str.strip().replace("", None).value_counts().items()
        if found := some(f"{mark} on {count(number, 'pair')}" for mark, number in marks):
            warn(f"{MARKED} {found}.")
    return pairs.reset_index(drop=True), ids


def _check_sentences(table: Table, roles: Mapping[str, str]) -> None:
    unit = "characters in one sentence"
    for role in ("sentence1", "sentence2"):
        lengths = table.frame[roles[role]].str.len()
        place = f"{table.source}, {table.rows(lengths.index[lengths > tables.LIMITS[unit]])},"
        fix = "Shorten or remove it; an unclosed quotation mark can also cause this."
        tables.check_limit(place, lengths.max(), unit, fix)
    opening = table.frame[roles["sentence1"]].head(20)
    if table.find("qid1") and opening.str.fullmatch(r"[\d(),:]+(/[\d(),:]+)+").all():
        raise MissingDataError(
            f"{table.source} is Google's index of PAWS-QQP, which holds token positions and no "
            f"text. {REBUILD_QQP}"
        )


def _labels(table: Table, column: str, words: Mapping[str, str]) -> "pd.Series[int]":
    """Read the labels as 1 and 0, and as -1 where there is none."""
    cells = translate(table.cells(column), words)
    labels = parse_labels(cells).mask(tables.is_absent(cells), -1)
    if len(wrong := cells[~labels.isin([1, 0, -1])]):
        raise InputError(
            f"{table.source}: the column {column!r} has {count(len(wrong), 'value')} that cannot "
            f"be a label: {table.examples(wrong)}. Write 1, true or yes for a paraphrase and 0, "
            "false or no for any other pair; blank or -1 leaves a row out. Or say what your values "
            f'mean, as in columns: "{{words: {{{wrong.iloc[0][:40]!r}: 1 or 0, ...}}}}". For '
            'grades, give the lowest one that is a paraphrase, as in columns: "{cut: 4}".'
        )
    return labels.astype("int64")


def _cut_grades(
    table: Table, column: str, words: Mapping[str, str], cut: float
) -> "dict[str, pd.Series[Any]]":
    """Label the pairs 1 from `cut` up, and -1 where there is no grade."""
    cells = translate(table.cells(column), words)
    grades = tables.parse_numbers(cells)
    if len(wrong := cells[grades.isna() & ~tables.is_absent(cells)]):
        raise InputError(
            f"{table.source}: the column {column!r} has {count(len(wrong), 'value')} that cannot "
            f"be a grade: {table.examples(wrong)}. Write a number, or leave the cell blank."
        )
    low, high = grades.min(), grades.max()
    span = f"{column!r} runs from {low:g} to {high:g}"
    if low >= cut or high < cut:
        warn(f"{span}, so the cut of {cut:g} gives every pair the same label.")
    if low == -1 and not grades.between(-1, 0, inclusive="neither").any() and high > 1:
        warn(f"{span}, and -1 was read as a grade. If it means none, leave those cells blank.")
    note(f"A pair counts as a paraphrase from a grade of {cut:g} up; {span}.")
    labels = (grades >= cut).astype("int64").mask(grades.isna(), -1)
    # One half at the cut, 1 at the highest grade, and 0 as far below the cut.
    soft = (0.5 + (grades - cut) / (high - cut) / 2).clip(0, 1) if high > cut else labels * 1.0
    return {"label": labels, "grade": grades, "soft_label": soft}


def soft_labels(pairs: pd.DataFrame) -> "pd.Series[float]":
    """Return what a model should learn: the soft label of a graded pair, else the label."""
    # A file's own column of this name is text.
    is_graded = "soft_label" in pairs and pairs["soft_label"].dtype == float
    return pairs["soft_label" if is_graded else "label"].astype(float)


def _check_ids(table: Table, ids: "pd.Series[str]") -> None:
    if len(wrong := ids[ids.duplicated(keep=False) | (ids == "")]):
        raise InputError(
            f"{table.source}: {count(len(wrong), 'row')} with a blank or repeated id: "
            f"{table.examples(wrong.sort_values(kind='stable'))}. Give each pair its own, or set "
            'the parameter columns to "{id: null}" to number the pairs from 1.'
        )
