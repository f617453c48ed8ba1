"""What a fine-tuned model says about its training, and about how it reads a pair."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from paws_utils._errors import InputError, count
from paws_utils._fingerprint import fingerprint
from paws_utils._text import sentence_key
from paws_utils.pairs._split import Split
from paws_utils.scorers._transformer import Source, loading

# The entry in config.json, and the file beside it with a digest of each training sentence.
RECORD = "paws_eval"
SENTENCES = "training_sentences.txt"
FORMAT_VERSION = 1


def sentence_digests(sentences: Iterable[str]) -> list[str]:
    """Identify sentences without their text; empty for one that links nothing."""
    return [key and fingerprint(key)[:12] for key in map(sentence_key, sentences)]


def training_record(source: Source, config: Any) -> dict[str, Any]:
    """Return the record with its `sentences`; empty for a model that was trained elsewhere."""
    from transformers.utils import cached_file

    record = getattr(config, RECORD, None)
    if record is None:
        return {}
    if record.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{source.name} comes from a later release. Update Paws Eval.")
    with loading(source):
        file = cached_file(source.location, SENTENCES, revision=source.options.get("revision"))
        return {**record, "sentences": set(Path(file).read_text().split())}


def overlap_warnings(record: dict[str, Any], split: Split | None) -> list[str]:
    """Warn if the model was trained on sentences of the split that it is about to score."""
    if split is None or not record:
        return []
    sides = [sentence_digests(split.pairs[side]) for side in ("sentence1", "sentence2")]
    shared = sum(not record["sentences"].isdisjoint(pair) for pair in zip(*sides, strict=True))
    warning = (
        f"The model's training data shares a sentence with {count(shared, 'pair')} of "
        f"{split.name}, so the figures may be too high. Fine-tune with that split in evaluate_on."
    )
    return [warning] if shared else []
