"""Pairs that share a sentence: groups within a split, and overlap between two."""

import string
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from paws_utils._core.errors import MissingDataError
from paws_utils._core.text import PLACEHOLDER, sentence_key
from paws_utils._stats import Bools, Ints
from paws_utils.pairs._datasets import PAWS_X, find_files, get_files
from paws_utils.pairs._read import read_pairs
from paws_utils.pairs._split import Split

SENTENCES = ["sentence1", "sentence2"]
_FOLD = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())
_BATCH = 20_000


def _key(text: str) -> bytes:
    """Return `sentence_key` as bytes, by a much quicker way for plain ASCII."""
    if text.isascii() and PLACEHOLDER not in text:
        return text.encode().translate(_FOLD, _NOT_ALPHANUMERIC)
    return sentence_key(text).encode()


def sentence_numbers(*tables: pd.DataFrame) -> Ints:
    """Number the sentences of the stacked tables, two a row. One that links nothing is -1."""
    chunks = [pa.array([b""], pa.large_binary())]  # so that the empty key gets the first number
    for table in tables:
        for start in range(0, len(table), _BATCH):
            texts = table[SENTENCES].iloc[start : start + _BATCH].to_numpy().ravel()
            chunks.append(pa.array(map(_key, texts), pa.large_binary()))
    encoded = pa.chunked_array(chunks).dictionary_encode()
    numbers = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
    return numbers[1:].astype(np.int64).reshape(-1, 2) - 1


def link_groups(pairs: pd.DataFrame, texts: pd.DataFrame) -> "pd.Series[str]":
    """Name each pair's group by the id of its first pair.

    Pairs are linked by a sentence that their `texts` share, and by a group that they already have.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = sentence_numbers(texts)
    if "group" in pairs:
        given = pd.factorize(pairs["group"].str.strip().replace("", None))[0]
        links = np.column_stack([links, np.where(given < 0, -1, given + links.max() + 1)])
    rows, columns = np.nonzero(links >= 0)
    size = len(pairs) + links.max() + 1
    edges = (rows, len(pairs) + links[rows, columns])
    graph = coo_array((np.ones(len(rows), bool), edges), shape=(size, size))
    component = connected_components(graph, directed=False)[1][: len(pairs)]
    _, first, group = np.unique(component, return_index=True, return_inverse=True)
    return pairs["id"].iloc[first[group]].set_axis(pairs.index)


def is_translated(split: Split) -> bool:
    """Say whether a split is one of PAWS-X's translations."""
    return split.dataset in PAWS_X and split.dataset != "paws_x_en"


def english_originals(split: Split, data_dir: str | Path) -> pd.DataFrame | None:
    """Return the English sentences behind a translated split, row for row, if they can be had."""
    if any(map(is_translated, split._sources)):
        originals = split.pairs[SENTENCES].copy()
        for rows, source in _by_source(split):
            if (english := english_originals(source, data_dir)) is not None:
                originals.loc[rows] = english.to_numpy()
        return originals
    if not is_translated(split):
        return None
    # PAWS-X's dev and test are both drawn from PAWS-Wiki's dev, and keep its ids.
    paths = find_files("paws_x_en", split.split, data_dir) or find_files(
        "paws_wiki", "train" if split.split == "train" else "dev", data_dir
    )
    with suppress(MissingDataError):
        english = read_pairs((paths or get_files("paws_x_en", split.split, data_dir))[0], {}).pairs
        originals = english.set_index("id")[SENTENCES].reindex(split.pairs["id"])
        if originals.notna().any(axis=None):
            # A row that a user added has no original, and stands for itself.
            return originals.set_axis(split.pairs.index).fillna(split.pairs[SENTENCES])
    return None


def _by_source(split: Split) -> Iterator[tuple[Bools, Split]]:
    """Take stacked pairs apart. Yield the rows of each source, and those rows as its own split."""
    for number, source in enumerate(split._sources, 1):
        rows = split.pairs["id"].str.startswith(f"{number}/").to_numpy(bool)
        if rows.any():
            ids = split.pairs["id"][rows].str.removeprefix(f"{number}/")
            yield rows, replace(source, pairs=split.pairs[rows].assign(id=ids))


def need_originals(split: Split, other: Split, data_dir: str | Path) -> None:
    """Refuse to keep two parts of PAWS-X apart by their translations, which miss most overlap."""
    if all(each.dataset in PAWS_X and each.split != "train" for each in (split, other)):
        for each in filter(is_translated, (split, other)):
            if english_originals(each, data_dir) is None:
                raise MissingDataError(
                    f"{split.name} overlaps with {other.name}, and only their English originals "
                    f"show where. Add paws_x/en/{each.split}_2k.tsv or PAWS-Wiki dev to data_dir."
                )


def shares_sentence(split: Split, other: Split, data_dir: str | Path = "") -> Bools:
    """Mark the pairs of `split` that have a sentence of `other`, PAWS-X's by the English ones."""
    if split._sources or other._sources:
        return _shared_by_source(split, other, data_dir)
    ours, theirs = english_originals(split, data_dir), english_originals(other, data_dir)
    if ours is not None and theirs is not None:
        return _shared(ours, theirs)
    # The other side may be in either language.
    found = [
        _shared(left, right)
        for left in (split.pairs, ours)
        for right in (other.pairs, theirs)
        if left is not None and right is not None
    ]
    return np.asarray(np.any(found, axis=0))


def _shared_by_source(split: Split, other: Split, data_dir: str | Path) -> Bools:
    shared = np.zeros(len(split.pairs), dtype=bool)
    if split._sources:
        for rows, source in _by_source(split):
            shared[rows] = shares_sentence(source, other, data_dir)
    else:
        for _, source in _by_source(other):
            shared |= shares_sentence(split, source, data_dir)
    return shared


def _shared(ours: pd.DataFrame, theirs: pd.DataFrame) -> Bools:
    left, right = np.split(sentence_numbers(ours, theirs), [len(ours)])
    return np.asarray(np.isin(left, right[right >= 0]).any(axis=1))
