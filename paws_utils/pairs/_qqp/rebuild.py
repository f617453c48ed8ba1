"""Rebuild PAWS-QQP, whose text may not be passed on, from Google's index and Quora's questions."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from paws_utils._core.errors import InputError, count, some
from paws_utils._core.files import write_files
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import remarks
from paws_utils._core.parameters import as_list
from paws_utils._core.paths import data_folder, shown_path
from paws_utils._tables import assign_roles, id_keys, parse_labels, read_table
from paws_utils.pairs._datasets import KNOWN, find_file
from paws_utils.pairs._qqp import COLUMNS, FILE_NAMES, differing_rows
from paws_utils.pairs._qqp.inputs import read_index, read_questions
from paws_utils.pairs._qqp.tokens import tokenize
from paws_utils.pairs._split import Split

_BORROWED = re.compile(r"\((\d+), ?(\d+)\)")
_NO_QUESTION = "a question is not in the question files"
_TOO_SHORT = "a question has fewer tokens than the index needs"


def rebuild_paws_qqp(
    index: str | Path, questions: str | Path | Sequence[str | Path], data_dir: str | Path = ""
) -> list[str]:
    """Write PAWS-QQP into `data_dir`, and return sentences that say how it went.

    `index` is Google's paws_qqp.tar.gz or the folder of its files. `questions` is Quora's or
    GLUE's question file, or a list of them. Rows that cannot be built are left out, and a copy
    that is already there gives way only to a better one.
    """
    with remarks() as said:
        indices, texts = read_index(index), read_questions(as_list(questions, "questions"))
    notes = said.notes
    tokens_of = cache(lambda qid: tokenize(texts[qid]))
    built = {split: _build_split(rows, tokens_of) for split, rows in indices.items()}
    if all(pairs.empty for pairs, _ in built.values()):
        causes = " or ".join({cause: None for _, failed in built.values() for cause in failed})
        raise InputError(
            f"No row of PAWS-QQP can be built from these {count(len(texts), 'question')}: in "
            f"each, {causes}. Give the whole question file, with Quora's own qid1 and qid2. "
            + " ".join(notes)
        )

    files = {}
    for split, name in FILE_NAMES.items():
        if split not in built:
            notes.append(f"The index has no {name}, so PAWS-QQP {split} was not rebuilt.")
            continue
        pairs, failed = built[split]
        notes += _account(split, pairs, failed)
        target = data_folder(data_dir) / "paws_qqp" / name
        existing = find_file("paws_qqp", split, data_dir)  # the target would hide a Parquet copy
        if existing and not _improves_on(existing, pairs, split):
            notes.append(
                f"Kept the existing {shown_path(existing)}, which may be as good or better."
            )
        elif not pairs.empty:
            files[target] = _tsv(pairs)
            notes.append(f"{'Replaced' if target.exists() else 'Wrote'} {shown_path(target)}.")
    write_files(files)
    for target in files:
        record_input(target)  # a study must remember the new content, not what it replaced
    return notes


def _build_split(
    index: pd.DataFrame, tokens_of: Callable[[str], list[str]]
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """Return the pairs that can be built, and the ids of the others by cause."""
    rows = []
    failed: dict[str, list[str]] = {}
    for id_, qid1, items1, qid2, items2, label in index.to_numpy().tolist():
        try:
            first, second = _sentence(items1, qid1, tokens_of), _sentence(items2, qid2, tokens_of)
        except LookupError as error:
            cause = _NO_QUESTION if isinstance(error, KeyError) else _TOO_SHORT
            failed.setdefault(cause, []).append(id_)
        else:
            rows.append((id_, first, second, label))
    return pd.DataFrame(rows, columns=COLUMNS), failed


def _sentence(items: str, own_qid: str, tokens_of: Callable[[str], list[str]]) -> str:
    """Spell out items such as 0/2/(71,4):(9,0): two own tokens, then two borrowed and glued."""
    words = []
    for item in items.split("/"):
        pieces = _BORROWED.findall(item) or [(own_qid, item)]
        words.append("".join(tokens_of(qid)[int(position)] for qid, position in pieces))
    return " ".join(words)


def _account(split: str, pairs: pd.DataFrame, failed: dict[str, list[str]]) -> list[str]:
    """Say what became of every row of the index, and how the result compares with the known one."""
    name = f"paws_qqp/{split}"
    size, known = KNOWN[name]
    whole = count(size, "row")
    if not failed and Split(pairs.astype({"label": int}), "", "", name).fingerprint == known:
        return [f"Rebuilt all {whole} of PAWS-QQP {split}, with the known fingerprint {known}."]
    differing = differing_rows(pairs, split)
    built = set(pairs["id"])
    unbuilt = {id_ for ids in failed.values() for id_ in ids}
    changed = [id_ for id_ in differing if id_ in built]
    faults = {f"left out because {cause}": ids for cause, ids in failed.items()} | {
        "missing from the index": [
            id_ for id_ in differing if id_ not in built and id_ not in unbuilt
        ],
        "built, but unlike the known copy": changed,
    }
    return [
        f"This rebuild of PAWS-QQP {split} is not the published split: it has "
        f"{len(pairs) - len(changed):,} of the {whole} right. The whole, unedited index and "
        "question files should give them all.",
        *(
            f"In {split}, {count(len(ids), 'row was', 'rows were')} {fault} (id {some(ids, 10)})."
            for fault, ids in faults.items()
            if ids
        ),
    ]


def _improves_on(existing: Path, pairs: pd.DataFrame, split: str) -> bool:
    """Decide whether `pairs` should take the place of the copy that is already there."""
    faults = len(differing_rows(pairs, split))
    try:
        table = read_table(existing, expected=COLUMNS)
    except InputError:
        return not faults  # one bad line may hide a copy that is otherwise sound
    if table.find("qid1"):
        raise InputError(
            f"{existing} is an index or question file, and the rebuilt text would overwrite it. "
            "Move its folder elsewhere, or choose another data_dir."
        )
    names = list(assign_roles(table, {name: name for name in COLUMNS}, parameter="").values())
    if len(names) < len(COLUMNS):
        return not faults
    # A spreadsheet may have saved a sound copy with ids and labels such as 1.0 or TRUE.
    present = table.frame[names].set_axis(COLUMNS, axis=1).apply(id_keys)
    present["label"] = parse_labels(present["label"]).map("{:g}".format)
    if not faults:  # the order of the rows counts too, since the fingerprint depends on it
        return bool(present.to_numpy().tolist() != pairs.to_numpy().tolist())
    return faults < len(differing_rows(present, split))


def _tsv(pairs: pd.DataFrame) -> str:
    # Tokens hold no white space and no quotation mark, so nothing needs quoting.
    return "".join("\t".join(row) + "\n" for row in [COLUMNS, *pairs.to_numpy().tolist()])
