"""Rebuild PAWS-QQP, whose text may not be passed on, from Google's index and Quora's questions.

Checksums tell which rows of a user's copy are wrong.
"""

import hashlib
import re
import tarfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path, PurePosixPath

import pandas as pd

from paws_utils._core.checks import Values, checked
from paws_utils._core.errors import InputError, MissingDataError, count, list_some
from paws_utils._core.files import write_files
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import note, remarks
from paws_utils._core.paths import data_folder, resolve, shown_path
from paws_utils._tables import (
    Table,
    aliases,
    assign_roles,
    check_limit,
    id_keys,
    parse_labels,
    read_content,
    read_table,
    to_table,
)
from paws_utils.pairs._datasets import KNOWN
from paws_utils.pairs._files import find_files
from paws_utils.pairs._qqp.tokens import tokenize
from paws_utils.pairs._split import Split

FILE_NAMES = {"train": "train.tsv", "dev": "dev_and_test.tsv"}
COLUMNS = ["id", "sentence1", "sentence2", "label"]

# The size of a row's checksum. A split's file holds one after another, for the ids from 1 up.
_BYTES = 4
_NO_QUESTION = "a question is not in the question files"
_TOO_SHORT = "a question has fewer tokens than the index needs"
_NUMBER = "[0-9]{1,9}"
_BORROWED = rf"\({_NUMBER}, ?{_NUMBER}\)"
_ITEM = f"(?:{_NUMBER}|{_BORROWED}(?::{_BORROWED})*)"
_SENTENCE = f"{_ITEM}(?:/{_ITEM})*"
_INDEX_CELLS = {
    "id": _NUMBER,
    "qid1": _NUMBER,
    "sentence1": _SENTENCE,
    "qid2": _NUMBER,
    "sentence2": _SENTENCE,
    "label": "[01]",
}
_QUESTION_COLUMNS = {
    "qid1": "qid1",
    "question1": "question1 > sentence1",
    "qid2": "qid2",
    "question2": "question2 > sentence2",
}
_GET_INDEX = "Give Google's paws_qqp.tar.gz as it came, or the folder that it unpacks to."
_GET_QUESTIONS = (
    "Give Quora's quora_duplicate_questions.tsv, Kaggle's train.csv, or both train.tsv and "
    "dev.tsv of GLUE's QQP.zip."
)


@checked
def rebuild_paws_qqp(index: str | Path, questions: Values, data_dir: str | Path = "") -> list[str]:
    """Write PAWS-QQP into `data_dir`, and return sentences that say how it went.

    Rows that cannot be built are left out. A copy that is already there is replaced only by a
    better one.

    Args:
        index: Google's paws_qqp.tar.gz, or the folder of its files.
        questions: Quora's or GLUE's question file, or a list of them.
        data_dir: The folder that holds the data sets.

    For example: `rebuild_paws_qqp("paws_qqp.tar.gz", ["QQP/train.tsv", "QQP/dev.tsv"])`.
    """
    with remarks() as reading:
        indices, texts = read_index(index), read_questions(questions)
    notes = reading.notes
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
        existing = find_files("paws_qqp", split, data_dir)  # the target would hide a Parquet copy
        if existing and not _improves_on(existing[0], pairs, split):
            notes.append(
                f"Kept the existing {shown_path(existing[0])}, which may be as good or better."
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
        pieces = re.findall(r"(\d+), ?(\d+)", item) or [(own_qid, item)]
        words.append("".join(tokens_of(qid)[int(position)] for qid, position in pieces))
    return " ".join(words)


def _account(split: str, pairs: pd.DataFrame, failed: dict[str, list[str]]) -> list[str]:
    """Say what became of every row of the index, and how the result compares with the known one."""
    name = f"paws_qqp/{split}"
    size, known = KNOWN[name]
    all_rows = count(size, "row")
    if not failed and Split(pairs.astype({"label": int}), "", "", name).fingerprint == known:
        return [f"Rebuilt all {all_rows} of PAWS-QQP {split}, with the known fingerprint {known}."]
    differing = differing_rows(pairs, split)
    built = set(pairs["id"])
    indexed = built.union(*failed.values())
    changed = [id_ for id_ in differing if id_ in built]
    faults = {f"left out because {cause}": ids for cause, ids in failed.items()} | {
        "missing from the index": [id_ for id_ in differing if id_ not in indexed],
        "built, but unlike the known copy": changed,
    }
    return [
        f"This rebuild of PAWS-QQP {split} is not the published split: it has "
        f"{len(pairs) - len(changed):,} of the {all_rows} right. The whole, unedited index and "
        "question files should give them all.",
        *(
            f"In {split}, {count(len(ids), 'row was', 'rows were')} {fault} "
            f"(id {list_some(ids, 10)})."
            for fault, ids in faults.items()
            if ids
        ),
    ]


def differing_rows(pairs: pd.DataFrame, split: str) -> list[str]:
    """List the ids of rows that are changed, missing, repeated or no part of "train" or "dev"."""
    packed = (Path(__file__).with_name("data") / f"{split}.checksums").read_bytes()
    starts = range(0, len(packed), _BYTES)
    known = {str(number): packed[at : at + _BYTES] for number, at in enumerate(starts, 1)}
    rows = [list(map(str, row)) for row in pairs[COLUMNS].to_numpy()]
    found = {id_: hashlib.sha256("\t".join(rest).encode()).digest()[:_BYTES] for id_, *rest in rows}
    uses = Counter(row[0] for row in rows)
    return [id_ for id_ in known | found if found.get(id_) != known.get(id_) or uses[id_] > 1]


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
    names = list(assign_roles(table, {name: name for name in COLUMNS}).values())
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


def read_index(index: str | Path) -> dict[str, pd.DataFrame]:
    """Return each split's index, checked and in the order of its ids."""
    path = resolve(index)
    if not path.exists():
        raise MissingDataError(f"There is no file or folder {record_input(path)}. {_GET_INDEX}")
    if path.is_dir():
        files = {split: record_input(path / name) for split, name in FILE_NAMES.items()}
        present = {split: file for split, file in files.items() if file.exists()}
        tables = {split: read_table(file, expected=_INDEX_CELLS) for split, file in present.items()}
    else:
        tables = _archive_tables(path)
    if not tables:
        wanted = " nor ".join(FILE_NAMES.values())
        raise InputError(f"{shown_path(path)} holds neither {wanted}. {_GET_INDEX}")
    return {split: _checked_index(table) for split, table in tables.items()}


def _archive_tables(path: Path) -> dict[str, Table]:
    """Read the index files in memory, so that no name in the archive becomes a path."""
    splits = {name: split for split, name in FILE_NAMES.items()}
    tables, source = {}, shown_path(path)
    try:
        check_limit(source, path.stat().st_size, "bytes")
        with tarfile.open(record_input(path)) as archive:
            for member in archive:
                check_limit(source, member.offset_data + member.size, "bytes when unpacked")
                split = splits.get(PurePosixPath(member.name).name, "")
                if split in tables:
                    raise InputError(f"{source} holds {FILE_NAMES[split]} twice. {_GET_INDEX}")
                if split and member.isfile() and (stream := archive.extractfile(member)):
                    name = f"{member.name} in {source}"
                    sheet = read_content(stream.read(), name)[0]
                    if sheet.cells.empty:
                        raise InputError(f"{name} is empty. {_GET_INDEX}")
                    tables[split] = to_table(sheet)
    except (tarfile.TarError, OSError, EOFError, zlib.error):
        raise InputError(f"{source} is not a whole, readable tar archive. {_GET_INDEX}") from None
    return tables


def _columns(table: Table, roles: dict[str, str], fix: str) -> list["pd.Series[str]"]:
    found = assign_roles(table, roles)
    if absent := [role for role in roles if role not in found]:
        raise InputError(
            f"{table.source} has no column {list_some(absent)}; its columns are "
            f"{list_some(table.frame.columns, 10)}. {fix}"
        )
    return [table.frame[key] for key in found.values()]


def _checked_index(table: Table) -> pd.DataFrame:
    columns = _columns(table, {name: name for name in _INDEX_CELLS}, _GET_INDEX)
    index = pd.DataFrame(dict(zip(_INDEX_CELLS, map(id_keys, columns), strict=True)))
    for name, pattern in _INDEX_CELLS.items():
        if not (valid := index[name].str.fullmatch(pattern)).all():
            raise InputError(
                f"{table.source}: the column {name} holds what no PAWS-QQP index does: "
                f"{table.examples(index[name][~valid])}. {_GET_INDEX}"
            )
    if (repeated := index["id"].duplicated()).any():
        examples = table.examples(index["id"][repeated])
        raise InputError(f"{table.source} repeats ids: {examples}. {_GET_INDEX}")
    return index.sort_values("id", key=lambda ids: ids.astype(int))


def read_questions(files: Iterable[str | Path]) -> dict[str, str]:
    """Return the text of each question by its id, and account for every row."""
    found = []
    for file in files:
        table = read_table(file, expected=aliases(*_QUESTION_COLUMNS.values()))
        columns = _columns(table, _QUESTION_COLUMNS, _GET_QUESTIONS)
        sides = [{"qid": id_keys(columns[at]), "text": columns[at + 1]} for at in (0, 2)]
        questions = pd.concat(map(pd.DataFrame, sides)).sort_index(kind="stable")
        usable = questions["qid"].str.fullmatch(_NUMBER) & (questions["text"] != "")
        found.append(questions[usable])
        note(f"Read {count(len(table.frame), 'row')} from {table.source}.")
        if not usable.all():
            note(
                f"Left out {count(int((~usable).sum()), 'question')} with no text or no numeric "
                f"id: {table.rows(questions.index[~usable].unique())} of {table.source}."
            )
    if not found:
        raise InputError(f"Rebuilding PAWS-QQP needs the questions too. {_GET_QUESTIONS}")

    versions = pd.concat(found).drop_duplicates()
    later = versions["qid"].duplicated()
    if unclear := list(versions["qid"][later].unique()):
        note(
            f"Used the first text of {count(len(unclear), 'question id')} with several: "
            f"{list_some(unclear)}."
        )
    first = versions[~later]
    return dict(zip(first["qid"].tolist(), first["text"].tolist(), strict=True))
