"""PAWS-QQP may not be redistributed. Checksums tell which rows of a user's copy are wrong."""

import hashlib
from collections import Counter
from pathlib import Path

import pandas as pd

FILE_NAMES = {"train": "train.tsv", "dev": "dev_and_test.tsv"}
COLUMNS = ["id", "sentence1", "sentence2", "label"]

# The size of a row's checksum. A split's file holds one after another, for the ids from 1 up.
_BYTES = 4


def differing_rows(pairs: pd.DataFrame, split: str) -> list[str]:
    """List the ids of rows that are changed, missing, repeated or no part of "train" or "dev"."""
    packed = (Path(__file__).with_name("data") / f"{split}.checksums").read_bytes()
    starts = range(0, len(packed), _BYTES)
    known = {str(number): packed[at : at + _BYTES] for number, at in enumerate(starts, 1)}
    rows = [list(map(str, row)) for row in pairs[COLUMNS].to_numpy()]
    found = {id_: hashlib.sha256("\t".join(rest).encode()).digest()[:_BYTES] for id_, *rest in rows}
    uses = Counter(row[0] for row in rows)
    return [id_ for id_ in known | found if found.get(id_) != known.get(id_) or uses[id_] > 1]
