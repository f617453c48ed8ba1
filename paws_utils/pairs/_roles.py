"""Which columns of a file hold the pairs' ids, sentences and labels."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError
from paws_utils._core.notes import note
from paws_utils._tables import Blank, Table, parse_classes, parse_labels, question
from paws_utils.pairs._groups import SENTENCES

# As PAWS, GLUE, Quora, MRPC and Hugging Face exports name them. A group has to be named.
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
_BLANKS = {
    "sentence1": Blank("the first sentence"),
    "sentence2": Blank("the second sentence"),
    "label": Blank("the true label"),
    "words": Blank('what its values mean, unless 1/0 or yes/no, as in {"same": 1, "other": 0}'),
    "cut": Blank("if its values are grades, the lowest grade of a paraphrase"),
}
_REJECTIONS = {"reject", "rejected"}


def find_roles(
    table: Table, columns: Mapping[str, Any], words: Mapping[str, str], needs_label: bool
) -> dict[str, str]:
    """Map each role to its column: as the user's `columns` name them, and else by the headers."""

    def as_labels(cells: "pd.Series[str]") -> "pd.Series[float]":
        return parse_classes(tables.translate(cells, words))

    named = {role: name for role, name in columns.items() if role in PAIR_ROLES}
    proven = tables.assign_roles(table, PAIR_ROLES, named, meaning=as_labels)
    roles = dict(proven)
    if not table.has_header:
        open_roles = [role for role in PAIR_ROLES if role not in proven and role not in named]
        free = [key for key in table.columns if key not in proven.values()]
        roles |= _published_layout(table.frame[free].head(2000), open_roles, as_labels)
    needed = [*SENTENCES, "label"] if needs_label else SENTENCES
    missing = [role for role in needed if role not in roles]
    is_label_usual = "label" in roles and "label" not in named
    doubt = _doubt_about_label(table, roles) if is_label_usual else ""
    if missing or doubt:
        # A column called paraphrase may as well hold the second sentence.
        if doubt or (is_label_usual and not tables.fits(table.cells(roles["label"]), parse_labels)):
            proven.pop("label", None)
        problem = f"No header names {' or '.join(missing)}. {doubt}" if missing else doubt
        raise ask_for_pairs(
            table, f"which columns hold the pairs? {problem}".strip(), proven, columns
        )
    if renamed := [f"{role} from {key!r}" for role, key in roles.items() if role != key]:
        note(f"Columns: {', '.join(renamed)}.")
    return roles


def _published_layout(
    free: pd.DataFrame, open_roles: list[str], as_labels: tables.Meaning
) -> dict[str, str]:
    """Read a file with no header if it is like the published ones: any id, two texts, a label."""
    labels = [key for key in free.columns if tables.fits(free[key].replace("-1", "0"), as_labels)]
    numbers = [key for key in free.columns if tables.fits(free[key], tables.parse_numbers)]
    texts = [key for key in free.columns if key not in labels + numbers]
    roles = {}
    if "id" in open_roles and free.shape[1] > 2 and (first := free.columns[0]) == "column 1":
        # The first column is an id only if the others can fill its place.
        is_needed = labels == [first] or (first in texts and len(texts) <= 2)
        if not is_needed and free[first].is_unique and not free[first].str.contains(" ").any():
            roles["id"] = first
    for kind, keys in ((SENTENCES, texts), (["label"], labels)):
        wanted = [role for role in kind if role in open_roles]
        available = [key for key in keys if key != roles.get("id")]
        if len(wanted) == len(available):
            roles |= zip(wanted, available, strict=True)
    return roles


def _doubt_about_label(table: Table, roles: Mapping[str, str]) -> str:
    """Annotation tools put the question in `label`, and the person's answer in another column."""
    for key in (key for key in table.columns if key not in roles.values()):
        values = table.cells(key).drop_duplicates()
        if not 1 < len(values) <= 3:
            continue
        is_yes_or_no = parse_classes(values).nunique() == 2
        is_answer = is_yes_or_no and table.cells(roles["label"]).nunique() == 1
        if is_answer or _REJECTIONS & set(values.str.lower()):
            label, other = table.names([roles["label"], key])
            return (
                f"The label could be in {label!r}, or that could be only what was asked, with the "
                f"answer in {other!r}."
            )
    return ""


def ask_for_pairs(
    table: Table, problem: str, proven: Mapping[str, str], settled: Mapping[str, Any]
) -> InputError:
    """Ask for all that neither the `proven` columns nor the user's `settled` entries give."""
    is_json = table.frame.iloc[:, 0].str.startswith(("[", "{")).all()
    if len(table.columns) == 1 and not is_json:
        return question(
            table,
            "it has one column, like a list of single sentences, but pairs need two.",
            "Put a pair in each row, with a comma or a tab between its sentences. To find pairs "
            "among single sentences, use paws.mine_pairs; to make pairs of them, use 10_challenge.",
        )
    names = dict(zip(proven, table.names(proven.values()), strict=True))
    return tables.ask_for_columns(table, problem, {**_BLANKS, **settled, **names})
