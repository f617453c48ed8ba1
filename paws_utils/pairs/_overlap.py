"""The pairs of one split that share a sentence with another, also across translations."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from paws_utils._core.errors import MissingDataError
from paws_utils._stats import Bools
from paws_utils.pairs._datasets import PAWS_X
from paws_utils.pairs._groups import SENTENCES, sentence_numbers
from paws_utils.pairs._read import read_pairs
from paws_utils.pairs._split import Split


def shares_sentence(split: Split, other: Split, data_dir: str | Path = "") -> Bools:
    """Mark the pairs of `split` that have a sentence of `other`, PAWS-X's by the English ones."""
    shared = np.zeros(len(split.pairs), dtype=bool)
    for rows, source in _by_source(split):
        for _, other_source in _by_source(other):
            ours = english_originals(source, data_dir)
            theirs = english_originals(other_source, data_dir)
            if ours is not None and theirs is not None:
                shared[rows] |= _shared(ours, theirs)
            else:
                # Pairs with no originals may be in either language.
                our_texts = [source.pairs] if ours is None else [source.pairs, ours]
                their_texts = pd.concat([other_source.pairs[SENTENCES], theirs])
                shared[rows] |= np.any([_shared(texts, their_texts) for texts in our_texts], axis=0)
    return shared


def _shared(ours: pd.DataFrame, theirs: pd.DataFrame) -> Bools:
    left, right = np.split(sentence_numbers(ours, theirs), [len(ours)])
    return np.asarray(np.isin(left, right[right >= 0]).any(axis=1))


def _by_source(split: Split) -> Iterator[tuple[Bools, Split]]:
    """Take stacked pairs apart. Yield the rows of each source, and those rows as its own split."""
    if not split._sources:
        yield np.ones(len(split.pairs), dtype=bool), split
    for number, source in enumerate(split._sources, 1):
        rows = split.pairs["id"].str.startswith(f"{number}/").to_numpy(bool)
        if rows.any():
            ids = split.pairs["id"][rows].str.removeprefix(f"{number}/")
            yield rows, replace(source, pairs=split.pairs[rows].assign(id=ids))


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
    from paws_utils.pairs._files import find_files, get_files

    # PAWS-X's dev and test are both drawn from PAWS-Wiki's dev, and keep its ids.
    in_wiki = "train" if split.split == "train" else "dev"
    with suppress(MissingDataError):
        (file,) = (
            find_files("paws_x_en", split.split, data_dir)
            or find_files("paws_wiki", in_wiki, data_dir)
            or get_files("paws_x_en", split.split, data_dir)
        )
        english = read_pairs(file, {"words": {"-1": None}}).pairs
        originals = english.set_index("id")[SENTENCES].reindex(split.pairs["id"])
        if originals.notna().any(axis=None):
            # A row that a user added has no original, and stands for itself.
            return originals.set_axis(split.pairs.index).fillna(split.pairs[SENTENCES])
    return None


def need_originals(split: Split, other: Split, data_dir: str | Path) -> None:
    """Refuse to keep two parts of PAWS-X apart by their translations, which miss most overlap."""
    if not all(part.dataset in PAWS_X and part.split != "train" for part in (split, other)):
        return
    for part in filter(is_translated, (split, other)):
        if english_originals(part, data_dir) is None:
            raise MissingDataError(
                f"{split.name} overlaps with {other.name}, and only their English originals "
                f"show where. Add paws_x/en/{part.split}_2k.tsv or PAWS-Wiki dev to data_dir."
            )
