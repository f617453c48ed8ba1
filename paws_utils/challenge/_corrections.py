"""People's changes to challenge.csv, found by comparing it with what was last written."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count
from paws_utils._core.notes import note, remarks
from paws_utils._core.paths import resolve, shown_path
from paws_utils._tables import parse_classes, round_trip
from paws_utils._tables.round_trip import UNMATCHED, Form
from paws_utils.challenge._make import COLUMNS, short_hash
from paws_utils.pairs import load_pairs

# Rows by their ids. Among corrections, None is a row that was deleted.
Rows = dict[Any, Any]

_FORM = Form(
    "challenge.csv",
    dict.fromkeys([*COLUMNS, "provenance"], 0),
    key=("id",),
    evidence=("sentence1", "sentence2"),
    answer="label",
    parse=lambda rows: parse_classes(rows["label"]),
)
# The id of a pair that a rule made starts with the hash of its sentence.
_RULE_MADE_ID = re.compile(r"(s\w{10})-\w{6}")
# An added row belongs to any set that has half of this many sentences of its own set.
_SENTENCES_NOTED = 50


@dataclass(frozen=True)
class _Memory:
    """What corrections.json holds. `added_to` has, for each added row, sentences of its set."""

    corrections: Rows = field(default_factory=dict)
    added_to: dict[str, list[str]] = field(default_factory=dict)
    written: Rows = field(default_factory=dict)


def apply_corrections(
    chosen: pd.DataFrame, made: pd.DataFrame, sentences: "pd.Series[str]", folder: str | Path
) -> tuple[pd.DataFrame, dict[str, Rows]]:
    """Apply what people changed in the folder's challenge.csv, now or before any earlier run.

    Returns the corrected table and the content of corrections.json, which are to be saved
    together. The table's `attrs` hold `notes`, `warnings` and `terms`. This writes nothing.

    Parameters
    ----------
    chosen : the pairs that `balance` kept
    made : all the pairs, from `apply_rules`
    sentences : all the sentences of the source, also those that were not drawn
    folder : where both files are saved

    Examples
    --------
    >>> from paws_utils import challenge, pairs
    >>> sentences = pairs.load_sentences("sample")
    >>> made = challenge.apply_rules(sentences)
    >>> table, memory = apply_corrections(challenge.balance(made), made, sentences, "outputs/new")
    """
    memory = _read_memory(resolve(folder) / "corrections.json")
    corrections, added_columns = memory.corrections, []
    with remarks() as gathered:
        if (resolve(folder) / _FORM.file_name).exists():
            rows = round_trip.read_sheet(_FORM, resolve(folder))
            corrections = corrections | _changes(rows, memory.written, made)
            added_columns = round_trip.added_columns(_FORM, rows)
        its_set = sorted({_sentence_of(name) for name in memory.written or chosen["id"]} - {""})
        added_to = {
            name: memory.added_to.get(name, its_set[:_SENTENCES_NOTED])
            for name in corrections
            if not _sentence_of(name)
        }
        applied = _that_apply(corrections, added_to, set(sentences.map(short_hash)))

    records = [{"id": name, **row} for name, row in (_by_id(chosen) | applied).items() if row]
    table = pd.DataFrame(records).fillna("")
    table = table.assign(**{name: "" for name in added_columns if name not in table})
    # The corrections can hold text from an earlier run's sentences.
    held = pd.DataFrame([*records, *filter(None, corrections.values())])
    terms = load_pairs(held.filter([*_FORM.evidence, "provenance"])).terms
    table.attrs = {"notes": gathered.notes, "warnings": gathered.warnings, "terms": terms}
    return table, vars(_Memory(corrections, added_to, _by_id(table)))


def _that_apply(corrections: Rows, added_to: dict[str, list[str]], sentences: set[str]) -> Rows:
    """Keep the corrections that belong with these sentences, which are given as hashes."""
    elsewhere = {
        name for name, noted in added_to.items() if 2 * len(sentences & set(noted)) < len(noted)
    }
    applied = {
        name: row
        for name, row in corrections.items()
        if _sentence_of(name) in sentences or (name in added_to and name not in elsewhere)
    }
    if applied:
        note(f"Your corrections decide {count(len(applied), 'row')}.")
    if left_out := [name for name in elsewhere if corrections[name]]:
        note(f"Left out {count(len(left_out), 'row')} that you added to a set of other sentences.")
    return applied


def _by_id(pairs: pd.DataFrame) -> Rows:
    return pairs.set_index("id").to_dict("index")


def _sentence_of(name: str) -> str:
    """Give the hash of the sentence that a pair was made from. An added pair has none."""
    return found[1] if (found := _RULE_MADE_ID.fullmatch(name)) else ""


def _read_memory(file: Path) -> _Memory:
    try:
        record = json.loads(file.read_bytes())
        added_to = dict(record["added_to"]) if "added_to" in record else {}
        return _Memory(dict(record["corrections"]), added_to, dict(record["written"]))
    except FileNotFoundError:
        return _Memory()
    except (ValueError, LookupError, TypeError):
        raise InputError(
            f"{shown_path(file)} is damaged. Delete it and run this again: the changed and added "
            "rows are then read from challenge.csv, but deleted ones come back."
        ) from None


def _changes(rows: pd.DataFrame, written: Rows, made: pd.DataFrame) -> Rows:
    """Find each row that a person has changed. One deleted, or with its label cleared, is None."""
    known = written or _by_id(made)
    saved = _saved_rows(rows, known)
    changes: Rows = {name: None for name in written if name not in saved}
    for name, cells in saved.items():
        before = known.get(name, {})
        edits = {column: cell for column, cell in cells.items() if cell != before.get(column, "")}
        if edits:
            changes[name] = row = before | edits
        if edits.keys() & {_FORM.answer, *_FORM.evidence}:
            mark = "corrected" if before else "added"
            row["provenance"] = row.get("provenance", "").replace("rule-made", mark) or mark
    return changes


def _saved_rows(rows: pd.DataFrame, known: Rows) -> Rows:
    """Give the file's labelled rows by id, or refuse those that cannot be used."""
    asked = pd.DataFrame(list(known.values())).assign(id=list(known))
    rows = round_trip.match_rows(_FORM, rows, asked)
    has_sentences = (rows[list(_FORM.evidence)] != "").all(axis=1)
    faults = {
        "It must be 1 or 0.": rows["is_answered"] & rows["number"].isna(),
        "It needs both sentence1 and sentence2.": rows["is_answered"] & ~has_sentences,
        "A new row needs a label: 1 or 0.": (
            ~rows["is_answered"] & has_sentences & (rows["row"] == UNMATCHED)
        ),
    }
    found = np.select(list(faults.values()), list(faults), "")
    round_trip.refuse_faults(_FORM, rows, pd.Series(found, rows.index))

    rows = rows[rows["is_answered"]]
    if rows.empty:
        raise InputError(
            f"{_FORM.file_name} has no labelled row, which would leave out every pair. Check that "
            "it was saved whole, or delete it to get it back as it was last written."
        )
    ids = rows["row"].map(asked["id"]).fillna(rows["id"])
    new_ids = [f"added-{short_hash(text)}" for text in rows["sentence1"] + rows["sentence2"]]
    ids = ids.mask((ids == "") | ids.duplicated(), pd.Series(new_ids, rows.index))
    return {
        name: {column: cell for column, cell in cells.items() if column != "id"} | {"label": label}
        for name, cells, label in zip(ids, rows["cells"], map(int, rows["number"]), strict=True)
    }
