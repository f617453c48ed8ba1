"""From a file to checked pairs, with an account of every row."""

from collections.abc import Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.checks import Number, typed
from paws_utils._core.errors import InputError, MissingDataError, count, list_some, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils._tables import Table, parse_classes, parse_labels, paste, question, translate
from paws_utils.pairs._datasets import REBUILD_QQP
from paws_utils.pairs._split import MARKED, Preparation, Split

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
# Annotation tools put the question in `label`, and such a verdict in another column.
_VERDICTS = {"accept": 1, "approved": 1, "reject": 0, "rejected": 0, "ignore": ""}
_LISTED_ROWS = 50


def read_pairs(
    data: Path | pd.DataFrame, columns: Mapping[str, Any], part: str = "", *, labelled: bool = True
) -> Split:
    """Read pairs, with no groups yet. `part` is a sheet, or a value in a split column.

    Unless they have to be `labelled`, pairs with no labels at all come without that column.
    """
    given = dict(columns)
    words, encoding = tables.read_words(given.pop("words", None)), given.pop("encoding", "")
    cut = typed(given.pop("cut", None), Number | None, "cut")
    for role in given.keys() - PAIR_ROLES.keys():
        raise unknown("key in columns", role, [*PAIR_ROLES, "words", "cut", "encoding"])
    with remarks() as said, tables.answers_go_in("columns", columns):
        expected = [*tables.aliases(*PAIR_ROLES.values()), *given.values()]
        table = tables.read_table(data, sheet=part, expected=expected, encoding=encoding)
        table, name = _part_of(table, part)
        roles = _find_roles(table, given, words, labelled or cut is not None)
        pairs, ids = _checked_pairs(table, roles, words, cut, labelled)
    account = f"Read {count(len(ids), 'row')} from {table.source}"
    if len(pairs) < len(ids):
        left_out = f"{count(len(ids) - len(pairs), 'row')} with no label (blank or -1)"
        account += f": {count(len(pairs), 'labelled pair')}, and {left_out}"
    elif "label" in pairs:
        account += ", each a labelled pair"
    else:
        account += ", with no labels"
    dataset = str(data) if isinstance(data, Path) else ""
    preparation = Preparation(
        unlabelled_rows=len(ids) - len(pairs),
        paraphrase_from_grade=cut,
        group_column=roles.get("group", ""),
    )
    notes = [f"{account}.", *said.notes]
    return Split(pairs, dataset, "", name, notes, said.warnings, ids, preparation=preparation)


def _part_of(table: Table, part: str) -> tuple[Table, str]:
    """Return the rows of one split, and its name."""
    if not part or (table.sheet and tables.name_key(table.sheet) == tables.name_key(part)):
        return table, table.source
    if not (column := next(iter(tables.candidates(table, "split")), "")):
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

    roles = tables.assign_roles(table, PAIR_ROLES, given, meaning=as_labels)
    free = [key for key in table.columns if key not in roles.values()]
    needed = ["sentence1", "sentence2", *["label"] * labelled]
    if not table.has_header:
        roles |= _usual_layout(table, free, as_labels, roles.keys() | given.keys())
    if missing := [role for role in needed if role not in roles]:
        offered = _usual_layout(table, free, as_labels, roles.keys() | given.keys())
        names = dict(zip(offered, table.names(offered.values()), strict=True))
        reading = paste("If these hold the pairs and their true labels", names)
        doubt = f"cannot tell which column holds {' or '.join(missing)}. Name it in columns."
        raise question(table, doubt, reading * (offered.keys() >= set(missing)))
    if label := roles.get("label"):
        (name,) = table.names([label])
        if "label" not in given:
            _ask_about_verdicts(table, label, [key for key in free if key not in roles.values()])
        if not words and tables.runs_backwards(name):
            cells = table.cells(label).drop_duplicates()
            flipped = (1 - parse_classes(cells).set_axis(pd.Index(cells)).dropna()).astype(int)
            raise question(
                table,
                f"the name of the column {name!r} suggests that 1 is not a paraphrase there.",
                paste("If 1 is not a paraphrase", {"words": flipped.to_dict()}),
                paste("If 1 is a paraphrase", {"words": {"1": 1, "0": 0}}),
            )
    if renamed := [f"{role} from {key!r}" for role, key in roles.items() if role != key]:
        note(f"Columns: {', '.join(renamed)}.")
    return roles


def _usual_layout(
    table: Table, keys: list[str], as_labels: tables.Meaning, taken: Set[str]
) -> dict[str, str]:
    """Fit columns to the layout of the published files: two texts and a label, after any id."""
    top = table.frame.head(2000)
    labels = [key for key in keys if tables.fits(top[key].replace("-1", "0"), as_labels)]
    texts = [k for k in keys if k not in labels and not tables.fits(top[k], tables.parse_numbers)]
    first, roles = top.columns[0], {}
    # The first column is an id only if the others fill its place.
    is_spare = (first not in labels or len(labels) > 1) and (first not in texts or len(texts) > 2)
    is_id = top[first].is_unique and not top[first].str.contains(" ").any()
    if first in keys and len(keys) > 2 and "id" not in taken and is_spare and is_id:
        roles["id"] = first
        labels, texts = ([key for key in found if key != first] for found in (labels, texts))
    for wanted, found in ((["sentence1", "sentence2"], texts), (["label"], labels)):
        if len(wanted := [role for role in wanted if role not in taken]) == len(found):
            roles |= zip(wanted, found, strict=True)
    return roles


def _ask_about_verdicts(table: Table, label: str, others: list[str]) -> None:
    """Stop where the label may be only what was asked, and another column the answer."""
    is_constant = len(table.frame) > 1 and table.cells(label).nunique() == 1
    for key in others:
        values = table.cells(key).drop_duplicates()
        if not 1 < len(values) <= 3:
            continue
        words = {word: _VERDICTS[word.lower()] for word in values if word.lower() in _VERDICTS}
        if 0 in words.values() or (is_constant and parse_classes(values).nunique() == 2):
            own, other = table.names([label, key])
            answers = {"label": other} | ({"words": words} if words else {})
            raise question(
                table,
                f"the label could be in {own!r} or in {other!r}.",
                paste(f"If {other!r} answers the question", answers) * is_constant,
                paste(f"If {own!r} is right in every row, whatever {other!r} says", {"label": own}),
            )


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
        if (blank := ids == "").any():
            note(f"Pairs with no id go by their place: {table.rows(frame.index[blank])}.")
            ids = ids.mask(blank, f"{table.unit} " + frame.index.to_series().astype("str"))
    else:
        note("The pairs have no ids, so they are numbered from 1 in the order given.")
        ids = pd.Series(range(1, len(frame) + 1), frame.index).astype("str")
    pairs = pd.DataFrame({role: frame[key] for role, key in roles.items()} | {"id": ids})
    labels = _labels(table, roles["label"], words, cut) if "label" in roles else {"label": -1}
    pairs = pairs.assign(**labels)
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
    if len(again := pairs["id"][pairs["id"].duplicated(keep=False)].sort_values(kind="stable")):
        doubt = f"{count(len(again), 'row')} with a repeated id: {table.examples(again)}."
        raise question(table, doubt, paste("To number the pairs from 1", {"id": ""}))
    if len(empty := pairs.index[(pairs.sentence1 == "") | (pairs.sentence2 == "")]):
        warn(f"Kept {count(len(empty), 'pair')} with an empty sentence: {table.rows(empty)}.")
    for column in tables.candidates(table, "provenance", others.columns):
        marks = pairs[column].str.strip().replace("", None).value_counts().items()
        if found := list_some(f"{mark} on {count(number, 'pair')}" for mark, number in marks):
            warn(f"{MARKED} {found}.")
    return pairs.reset_index(drop=True), ids


def _check_sentences(table: Table, roles: Mapping[str, str]) -> None:
    for role in ("sentence1", "sentence2"):
        tables.check_sentences(f"{table.source}, {table.unit}", table.frame[roles[role]])
    opening = table.frame[roles["sentence1"]].head(20)
    if table.find("qid1") and opening.str.fullmatch(r"[\d(),:]+(/[\d(),:]+)+").all():
        raise MissingDataError(
            f"{table.source} is Google's index of PAWS-QQP, which holds token positions and no "
            f"text. {REBUILD_QQP}"
        )


def _labels(
    table: Table, column: str, words: Mapping[str, str], cut: float | None
) -> "dict[str, pd.Series[Any]]":
    """Read the labels as 1 and 0, or make them of grades from `cut` up. -1 is no label."""
    cells = translate(table.cells(column), words)
    grades = parse_labels(cells)
    is_wrong = ~grades.isin([1, 0, -1]) if cut is None else grades.isna()
    if len(wrong := cells[is_wrong & ~tables.is_absent(cells)]):
        raise InputError(
            f"{table.source}: the column {column!r} has {count(len(wrong), 'value')} that cannot "
            f"be a label: {table.examples(wrong)}. Write 1, true or yes for a paraphrase and 0, "
            "false or no for any other pair; a blank leaves a row out. Or say in columns what your "
            f"values mean, as in {{words: {{{wrong.iloc[0][:40]!r}: 1 or 0, ...}}}}, or from which "
            "grade up a pair is a paraphrase, as in {cut: 4}."
        )
    seen = set(grades.dropna())
    # Data sets write -1 both for a label that is withheld and for no paraphrase.
    is_stray = max(seen, default=0) > 1 and {grade for grade in seen if grade < 0} == {-1}
    if (seen == {-1, 1} if cut is None else is_stray) and "-1" not in words:
        meaning, value = ("no paraphrase", 0) if cut is None else ("a grade", -1)
        raise question(
            table,
            f"-1 in the column {column!r} could be {meaning}, or mark a pair that has no label.",
            paste(f"If it is {meaning}", {"words": {**words, "-1": value}}),
            paste("If it marks no label", {"words": {**words, "-1": ""}}),
        )
    if cut is None:
        return {"label": grades.fillna(-1).astype("int64")}
    low, high = grades.min(), grades.max()
    span = f"{column!r} runs from {low:g} to {high:g}"
    if low >= cut or high < cut:
        warn(f"{span}, so the cut of {cut:g} gives every pair the same label.")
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
