"""Read what PAWS-QQP is made from: Google's index, and Quora's questions."""

import tarfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import pandas as pd

from paws_utils._core.errors import InputError, MissingDataError, count, some
from paws_utils._core.fingerprint import record_input
from paws_utils._core.notes import note
from paws_utils._core.paths import resolve, shown_path
from paws_utils._tables import (
    Table,
    aliases,
    assign_roles,
    check_limit,
    id_keys,
    read_content,
    read_table,
    to_table,
)
from paws_utils.pairs._qqp import FILE_NAMES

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


def read_index(index: str | Path) -> dict[str, pd.DataFrame]:
    """Return each split's index, checked and in the order of its ids."""
    path = resolve(index)
    if not path.exists():
        raise MissingDataError(f"There is no file or folder {record_input(path)}. {_GET_INDEX}")
    tables = _folder_tables(path) if path.is_dir() else _archive_tables(path)
    if not tables:
        wanted = " nor ".join(FILE_NAMES.values())
        raise InputError(f"{shown_path(path)} holds neither {wanted}. {_GET_INDEX}")
    return {split: _checked_index(table) for split, table in tables.items()}


def _folder_tables(folder: Path) -> dict[str, Table]:
    files = {split: record_input(folder / name) for split, name in FILE_NAMES.items()}
    present = {split: file for split, file in files.items() if file.exists()}
    return {split: read_table(file, expected=_INDEX_CELLS) for split, file in present.items()}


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
                    tables[split] = to_table(sheet, _INDEX_CELLS)
    except (tarfile.TarError, OSError, EOFError, zlib.error):
        raise InputError(f"{source} is not a whole, readable tar archive. {_GET_INDEX}") from None
    return tables


def _columns(table: Table, roles: dict[str, str], fix: str) -> list["pd.Series[str]"]:
    found = assign_roles(table, roles, parameter="")
    if absent := [role for role in roles if role not in found]:
        raise InputError(
            f"{table.source} has no column {some(absent)}; its columns are "
            f"{some(table.frame.columns, 10)}. {fix}"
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
            f"{some(unclear)}."
        )
    first = versions[~later]
    return dict(zip(first["qid"].tolist(), first["text"].tolist(), strict=True))
