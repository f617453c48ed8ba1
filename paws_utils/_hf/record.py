"""What a model that was fine-tuned here records about its training."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from paws_utils._core.errors import InputError
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import warn
from paws_utils._core.text import sentence_key
from paws_utils._hf.loading import Source
from paws_utils._stats import Bools
from paws_utils.pairs import Split, english_originals

# The entry in config.json, and the file beside it with a digest of each training sentence.
RECORD = "paws_eval"
SENTENCES = "training_sentences.txt"
FORMAT_VERSION = 1


def sentence_digests(sentences: Iterable[str]) -> list[str]:
    """Identify sentences without their text; empty for one that links nothing."""
    return [key and fingerprint(key)[:12] for key in map(sentence_key, sentences)]


def training_record(source: Source, config: Any) -> dict[str, Any]:
    """Return the record with its `sentences`; empty for a model that was trained elsewhere."""
    record = getattr(config, RECORD, None)
    if record is None:
        return {}
    if record.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{source.name} comes from a later release. Update Paws Eval.")
    if (digests := source.text_of(SENTENCES)) is None:
        warn(f"{source.name} has no {SENTENCES}, so overlap with its training data is unchecked.")
    return {**record, "sentences": set((digests or "").split())}


def has_seen(record: dict[str, Any], data_dir: str | Path, split: Split) -> Bools:
    """Mark the pairs with a sentence that the model was trained on, or a translation of one."""
    tables = [split.pairs, english_originals(split, data_dir)]
    sides = [
        sentence_digests(table[side])
        for table in tables
        if table is not None
        for side in ("sentence1", "sentence2")
    ]
    return np.array([not record["sentences"].isdisjoint(pair) for pair in zip(*sides, strict=True)])
