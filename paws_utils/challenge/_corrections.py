"""People's changes to challenge.csv, found by comparing it with what was last written."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, count
from paws_utils._core.paths import resolve, shown_path
from paws_utils.challenge._make import key
from paws_utils.pairs import load_pairs

Rows = dict[Any, Any]

# A rule's id starts with its sentence's key.
_RULES_ID = re.compile(r"(s\w{10})-\w{6}")
# An added row belongs to any set that has half of this many sentences of its own set.
_SENTENCES_NOTED = 50


def apply_corrections(
    chosen: pd.DataFrame, made: pd.DataFrame, sentences: "pd.Series[str]", folder: str | Path
) -> tuple[pd.DataFrame, dict[str, Rows]]:
    """Apply what people changed in the folder's challenge.csv, now or before any earlier run.

    `chosen` are the balanced ones of the pairs `made`, and `sentences` all that were given. Returns
    the corrected table, whose `attrs` hold `notes` and `terms`, and the content of
    corrections.json.
    """
    written, corrections, added_to = _remembered(resolve(folder) / "corrections.json")
    if (file := resolve(folder) / "challenge.csv").is_file():
        corrections |= _changes(file, written, written or _by_id(made))
    its_set = sorted({_sentence_of(name) for name in written or chosen["id"]} - {""})
    added = [name for name in corrections if not _sentence_of(name)]
    added_to = {name: added_to.get(name, its_set[:_SENTENCES_NOTED]) for name in added}
    given = set(sentences.map(key))
    elsewhere = [n for n, keys in added_to.items() if 2 * len(given & set(keys)) < len(keys)]
    applied = {
        name: row
        for name, row in corrections.items()
        if _sentence_of(name) in given or (name in added_to and name not in elsewhere)
    }
    rows = [{"id": name, **row} for name, row in (_by_id(chosen) | applied).items() if row]
    table = pd.DataFrame(rows).fillna("")
    notes = [f"Your corrections decide {count(len(applied), 'row')}."] if applied else []
    if waiting := sum(bool(corrections[name]) for name in elsewhere):
        notes.append(f"Left out {count(waiting, 'row')} that you added to other sentences' set.")
    # The corrections can hold text from an earlier run's sentences.
    held = pd.DataFrame([*rows, *filter(None, corrections.values())]).drop(columns="id")
    table.attrs = {"notes": notes, "terms": load_pairs(held).terms}
    return table, {"corrections": corrections, "added_to": added_to, "written": _by_id(table)}


def _by_id(pairs: pd.DataFrame) -> Rows:
    return pairs.set_index("id").to_dict("index")


def _sentence_of(name: str) -> str:
    return found[1] if (found := _RULES_ID.fullmatch(name)) else ""


def _remembered(file: Path) -> list[Rows]:
    """Read the rows as last written, people's corrections, and for each added row its set."""
    try:
        record = {"added_to": {}} | json.loads(file.read_bytes())
        return [dict(record[part]) for part in ("written", "corrections", "added_to")]
    except FileNotFoundError:
        return [{}, {}, {}]
    except (ValueError, LookupError, TypeError):
        raise InputError(
            f"{shown_path(file)} is damaged. Delete it and run this again: the changed and added "
            "rows are then read from challenge.csv, but deleted ones come back."
        ) from None


def _changes(file: Path, written: Rows, known: Rows) -> Rows:
    """Find each row that a person has changed, by id. One deleted or left blank is None."""
    rows = load_pairs(file, columns={"id": None}, labelled=True).pairs
    ids = rows.reindex(columns=["file_id"], fill_value="")["file_id"]
    rows = rows.drop(columns=["id", "file_id", "group"], errors="ignore")
    new_ids = "added-" + (rows["sentence1"] + rows["sentence2"]).map(key)
    ids = ids.mask((ids == "") | ids.duplicated(), new_ids)
    saved = dict(zip(ids, rows.to_dict("records"), strict=True))
    changes: Rows = {name: None for name in written if name not in saved}
    for name, row in saved.items():
        before = known.get(name, {})
        if changed := {field for field in row if row[field] != before.get(field, "")}:
            changes[name] = row = before | row
            if changed & {"label", "sentence1", "sentence2"}:
                mark = "corrected" if before else "added"
                row["provenance"] = row.get("provenance", "").replace("rule-made", mark) or mark
    return changes
