"""Groups: the pairs of a split that are linked by sentences that they share."""

import string

import numpy as np
import pandas as pd
import pyarrow as pa

from paws_utils._core.text import PLACEHOLDER, sentence_key
from paws_utils._stats import Ints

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
        named_groups = pd.factorize(pairs["group"].str.strip().replace("", None))[0]
        links = np.column_stack(
            [links, np.where(named_groups < 0, -1, named_groups + links.max() + 1)]
        )
    rows, columns = np.nonzero(links >= 0)
    size = len(pairs) + links.max() + 1
    edges = (rows, len(pairs) + links[rows, columns])
    graph = coo_array((np.ones(len(rows), bool), edges), shape=(size, size))
    component = connected_components(graph, directed=False)[1][: len(pairs)]
    _, first, group = np.unique(component, return_index=True, return_inverse=True)
    return pairs["id"].iloc[first[group]].set_axis(pairs.index)
