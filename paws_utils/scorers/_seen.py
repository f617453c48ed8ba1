"""The check for leaks: which pairs of a split share a sentence with what a model learnt from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.text import sentence_key
from paws_utils._stats import Bools
from paws_utils.pairs import SENTENCES, Split, english_originals, shares_sentence


@dataclass(frozen=True, eq=False)
class SeenPairs:
    """`Scorer.has_seen` for a model whose training pairs are at hand."""

    training: Split
    data_dir: str | Path

    def __call__(self, split: Split) -> Bools:
        return shares_sentence(split, self.training, self.data_dir)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickled scorer gets passed around, so it must not hold the training sentences.
        digests = sentence_digests(_with_originals(self.training, self.data_dir))
        return SeenDigests, (digests, self.data_dir)


@dataclass(frozen=True, eq=False)
class SeenDigests:
    """`Scorer.has_seen` for a saved model, which knows its training sentences by their digests."""

    digests: frozenset[str]
    data_dir: str | Path

    def __call__(self, split: Split) -> Bools:
        sentences = _with_originals(split, self.data_dir)[SENTENCES]
        is_seen = sentences.map(lambda text: _digest(text) in self.digests).any(axis=1)
        return np.asarray(is_seen.to_numpy(bool).reshape(-1, len(split.pairs)).any(axis=0))


def sentence_digests(pairs: pd.DataFrame) -> frozenset[str]:
    """Identify the sentences of some pairs without their text."""
    return frozenset(map(_digest, pairs[SENTENCES].to_numpy().flat)) - {""}


def _digest(sentence: str) -> str:
    key = sentence_key(sentence)
    return fingerprint(key)[:12] if key else ""


def _with_originals(split: Split, data_dir: str | Path) -> pd.DataFrame:
    """Stack the pairs of a split and, if they are translations, their English originals."""
    return pd.concat([split.pairs, english_originals(split, data_dir)])
