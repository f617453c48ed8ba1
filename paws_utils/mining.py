"""From single texts to the pairs of them that are most alike."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors

from paws_utils._core.checks import Count, Options, Text, checked
from paws_utils._core.errors import InputError, count
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.text import words
from paws_utils._tables import Source
from paws_utils.pairs import load_sentences
from paws_utils.scorers import load_scorer

__all__ = ["mine_pairs"]

# Every text is compared with every other, so four times the texts take sixteen times as long.
MOST_TEXTS = 200_000
MOST_NEIGHBOURS = 25
_MEGABYTES_AT_A_TIME = 128


@checked
def mine_pairs(
    texts: Source | list[str],
    model: Any = "",
    neighbours: Count = 1,
    *,
    column: Text = "",
    data_dir: str | Path = "",
    encoding: Text = "",
    options: Options = {},
) -> pd.DataFrame:
    """Pair each distinct text with its nearest others, as a cache or a duplicate filter would.

    Args:
        texts: A text file with one a line, a table, a list or a split, of at most 200,000 texts.
        model: "embedding:ID" or a SentenceTransformer. By default, texts are compared by TF-IDF.
        neighbours: How many others to pair each text with, at most 25.
        column, data_dir, encoding: How to read the texts, as in `load_sentences`.
        options: The model's settings, as in `load_scorer`.

    Returns:
        sentence1, sentence2 and their cosine `similarity`, with the most similar first. Each pair
        comes once, with the earlier text first. The `attrs` hold the texts' `name`, and `notes`,
        `warnings` and `terms`.

    >>> mine_pairs(["Where is my order?", "Close my account.", "Where is the order?"]).round(2)
                sentence1            sentence2  similarity
    0  Where is my order?  Where is the order?        0.69
    1  Where is my order?    Close my account.        0.24
    """
    if neighbours > MOST_NEIGHBOURS:
        raise InputError(f"neighbours must be at most {MOST_NEIGHBOURS}, not {neighbours}.")
    sentences = load_sentences(texts, data_dir, column=column, encoding=encoding)
    if len(sentences) == 1:
        raise InputError(f"{sentences.name} has only 1 distinct text. Give two or more to pair.")
    if len(sentences) > MOST_TEXTS:
        raise InputError(
            f"{sentences.name} has {len(sentences):,} distinct texts, and mining takes at most "
            f"{MOST_TEXTS:,}. Give a part of them, such as one month's."
        )
    with remarks() as gathered:
        note(*sentences.attrs["notes"])
        warn(*sentences.attrs["warnings"])
        vectors, method = _vectors(sentences.tolist(), model, options)
        links = _nearest(vectors, min(neighbours, len(sentences) - 1))
        nearest = "nearest other" if neighbours == 1 else f"{neighbours} nearest others"
        note(
            f"Each text was paired with its {nearest} by {method}, "
            f"which gave {count(len(links), 'distinct pair')}."
        )
        if alone := len(sentences) - len(np.unique(links[["first", "second"]])):
            note(f"Left out {count(alone, 'text')} with no similarity to any other.")
    listed = sentences.to_numpy()
    pairs = pd.DataFrame(
        {"sentence1": listed[links["first"]], "sentence2": listed[links["second"]]}, dtype="str"
    )
    pairs["similarity"] = links["similarity"].to_numpy()
    pairs.attrs = {"notes": gathered.notes, "warnings": gathered.warnings}
    pairs.attrs |= {"name": sentences.name, "terms": sentences.attrs["terms"]}
    return pairs


def _vectors(texts: list[str], model: Any, options: Mapping[str, Any]) -> tuple[Any, str]:
    """Return a vector for each text, and the name of what made them."""
    if isinstance(model, str) and not model.strip():
        return TfidfVectorizer(analyzer=words, dtype=np.float32).fit_transform(texts), "TF-IDF"
    # Any other model is refused before it loads, which may take long or need training pairs.
    is_other = isinstance(model, str) and not model.strip().startswith("embedding:")
    scorer = None if is_other else load_scorer(model, options=options)
    if scorer is None or scorer.encode is None:
        raise InputError(
            "Mining needs a model that gives each text a vector. Give embedding:ID or a "
            "SentenceTransformer, or leave model empty for TF-IDF. Any model can score the "
            "pairs afterwards."
        )
    warn(*scorer.warnings)
    return scorer.encode(texts), scorer.model


def _nearest(vectors: Any, neighbours: int) -> pd.DataFrame:
    """Link each row to its nearest others. Rows with no similarity at all are no neighbours."""
    search = NearestNeighbors(n_neighbors=neighbours, metric="cosine", algorithm="brute")
    with config_context(working_memory=_MEGABYTES_AT_A_TIME):
        distances, others = search.fit(vectors).kneighbors()
    rows = np.arange(len(others))[:, None]
    links = pd.DataFrame(
        {
            "first": np.minimum(rows, others).ravel(),
            "second": np.maximum(rows, others).ravel(),
            "similarity": (1 - distances.ravel().astype(float)).round(6),
        }
    )
    links = links[links["similarity"] > 0].drop_duplicates(["first", "second"])
    return links.sort_values(["similarity", "first", "second"], ascending=[False, True, True])
