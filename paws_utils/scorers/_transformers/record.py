"""What a model that was fine-tuned with this kit records about its training."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paws_utils._core.errors import InputError
from paws_utils._core.notes import warn
from paws_utils.scorers._transformers.source import NotCachedError, Source

# The entry in config.json, and the file beside it with a digest of each training sentence.
RECORD_KEY = "paws_eval"
SENTENCES_FILE = "training_sentences.txt"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class TrainingRecord:
    """The part of the record that scoring needs. The defaults are for a model from elsewhere."""

    base_model: str = ""
    trained_on: str = ""
    context: int = 0
    both_orders: bool = False
    max_length: int = 0
    sentence_digests: frozenset[str] = frozenset()


def read_record(source: Source, config: Any) -> TrainingRecord:
    """Read the record from a model's config, and its sentences from the file beside that."""
    stored = getattr(config, RECORD_KEY, None)
    if stored is None:
        return TrainingRecord()
    if stored.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{source.name} comes from a later release. Update Paws Eval.")
    digests = None
    with suppress(NotCachedError):
        digests = source.read(SENTENCES_FILE)
    if digests is None:
        warn(
            f"{source.name} has no {SENTENCES_FILE}, so it is unknown whether it was trained on "
            "sentences that it is scored on."
        )
    names = stored.keys() & vars(TrainingRecord()).keys()
    return TrainingRecord(
        **{name: stored[name] for name in names},
        sentence_digests=frozenset((digests or "").split()),
    )
