"""PAWS-QQP may not be redistributed. Checksums tell which rows of a user's copy are wrong."""

import hashlib
from collections import Counter
from functools import cache
from pathlib import Path

import pandas as pd

FILE_NAMES = {"train": "train.tsv", "dev": "dev_and_test.tsv"}
COLUMNS = ["id", "sentence1", "sentence2", "label"]

# A split's file holds one checksum after another, for the ids from 1 up.
_FOLDER = Path(__file__).with_name("data")
_BYTES = 4


def row_checksums(pairs: pd.DataFrame) -> list[bytes]:
    """Hash each row's two sentences and its label."""
    rows = zip(pairs["sentence1"], pairs["sentence2"], pairs["label"], strict=True)
    return [hashlib.sha256("\t".join(map(str, row)).encode()).digest()[:_BYTES] for row in rows]


@cache
def _known_checksums(split: str) -> dict[str, bytes]:
    """Return the checksum of each row of a sound copy, by id."""
    packed = (_FOLDER / f"{split}.checksums").read_bytes()
    starts = range(0, len(packed), _BYTES)
    return {str(number): packed[at : at + _BYTES] for number, at in enumerate(starts, 1)}


def differing_rows(pairs: pd.DataFrame, split: str) -> list[str]:
    """List the ids of rows that are changed, missing, repeated or no part of "train" or "dev"."""
    known = _known_checksums(split)
    ids = [str(id_) for id_ in pairs["id"]]
    found, uses = dict(zip(ids, row_checksums(pairs), strict=True)), Counter(ids)
    return [id_ for id_ in known | found if found.get(id_) != known.get(id_) or uses[id_] > 1]
