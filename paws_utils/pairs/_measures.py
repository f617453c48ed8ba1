"""How alike the two sentences of each pair look."""

import pandas as pd

from paws_utils._text import count_cosine, inversion_rate, words

_TYPES = {"overlap": float, "inversion": float, "length": float, "same_words": bool}


def word_measures(pairs: pd.DataFrame) -> pd.DataFrame:
    """Measure each pair, keeping the table's index.

    `overlap` is the cosine of the word counts, `inversion` the share of links between equal words
    that cross, `length` the mean number of words, and `same_words` whether only order can differ.
    """
    rows = map(_measure, pairs["sentence1"], pairs["sentence2"])
    return pd.DataFrame(rows, index=pairs.index, columns=list(_TYPES)).astype(_TYPES)


def _measure(sentence1: str, sentence2: str) -> tuple[float, float, float, bool]:
    first, second = words(sentence1), words(sentence2)
    same_words = len(first) == len(second) > 0 and sorted(first) == sorted(second)
    length = (len(first) + len(second)) / 2
    return count_cosine(first, second), inversion_rate(first, second), length, same_words
