"""Scores kept by content, so that no pair is scored twice and a killed run resumes.

A model's scores or replies lie in one folder, in files that are named after the hash of their bytes
and never change. So any number of runs can add to it at once, and a damaged file gives itself away.
"""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from paws_utils._core.errors import count
from paws_utils._core.files import write_file
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.folder import digest
from paws_utils._core.notes import warn
from paws_utils._core.paths import cache_dir
from paws_utils._core.progress import progress
from paws_utils._core.text import Pair, composed_pairs
from paws_utils._hf.loading import Source
from paws_utils._stats import Floats, Ints
from paws_utils.scorers._scorer import Request, Scorer

# The positions of some pairs, their scores, and their flags: bits for what a report must count.
Chunks = Generator[tuple[ArrayLike, ArrayLike, ArrayLike], None, None]
Compute = Callable[[Sequence[Pair]], Chunks]
# JSON-like values. None keeps nothing on disk, for a model that no key can fully describe.
Key = Sequence[Any] | None

_FORMAT_VERSION = 1
# Part of every key, and not the kit's version: a fix to one scorer changes only that scorer's key.
_SCORES_VERSION = "0.1.0"
_ENTRY = np.dtype([("pair", "S32"), ("score", "<f8"), ("flags", "<i8")])
SECONDS_BETWEEN_SAVES = 2.0


def cached_scores(compute: Compute, key: Key, pairs: pd.DataFrame) -> tuple[Floats, Ints]:
    """Return each pair's score and flags, computing only those that the cache lacks.

    `key` is all that a score depends on besides the pair. `compute` gets each missing pair once,
    and yields results in any order.
    """
    texts = composed_pairs(pairs["sentence1"], pairs["sentence2"])
    digests = np.array([fingerprint(*pair) for pair in texts], dtype=_ENTRY["pair"])
    distinct, first, of_row = np.unique(digests, return_index=True, return_inverse=True)
    entries = known_scores(key, distinct)
    missing = np.flatnonzero(entries["pair"] != distinct)
    missing = missing[np.argsort(first[missing])]
    entries["pair"] = distinct
    if len(missing):
        with (
            closing(compute([texts[row] for row in first[missing]])) as chunks,
            progress("Scoring", len(entries), len(entries) - len(missing)) as advance,
            saving(_folder(key), ".scores") as save,
        ):
            for positions, scores, flags in chunks:
                places = missing[np.asarray(positions, dtype=np.int64)]
                entries["score"][places], entries["flags"][places] = scores, flags
                save(entries[places].tobytes() if key else b"")
                advance(len(places))
    return entries["score"][of_row], entries["flags"][of_row]


def known_scores(key: Key, digests: ArrayLike) -> NDArray[np.void]:
    """Look up pairs by their fingerprints. One that the cache lacks gets an entry with no pair."""
    wanted = np.asarray(digests, _ENTRY["pair"])
    known = np.frombuffer(b"".join(stored(_folder(key), ".scores")), _ENTRY)
    known = np.append(known[np.argsort(known["pair"], kind="stable")], np.zeros(1, _ENTRY))
    places = np.searchsorted(known["pair"][:-1], wanted)
    return known[np.where(known["pair"][places] == wanted, places, -1)]


def transformer_scorer(
    request: Request,
    family: str,
    source: Source,
    compute: Compute,
    warnings: Sequence[str],
    variant: Sequence[str] = (),
    *,
    unanswered: int = 0,
    **fields: Any,
) -> Scorer:
    """Make a `Scorer(**fields)` whose scores are cached under its revision and settings.

    `warnings[i]` is about the pairs with bit i in their flags; {} is their count. Pairs with a bit
    of `unanswered` get no score. `variant` names ways of computing in which an earlier release
    gave other scores, so that those are not served.
    """
    identity = [family, source.revision, *variant]
    from_disk = request.loaded is None

    def predict(pairs: pd.DataFrame) -> Floats:
        key = [identity, scorer.settings] if from_disk else None
        scores, flags = cached_scores(compute, key, pairs)
        for bit, warning in enumerate(warnings):
            if flagged := np.count_nonzero(flags >> bit & 1):
                warn(warning.format(f"{flagged:,} of {count(len(flags), 'pair')}"))
        return np.where(flags & unanswered, np.nan, scores)

    prefix = f"{family}:" if from_disk else f"{type(request.loaded).__name__} "
    name = (prefix + source.name).strip()
    scorer = Scorer(predict, model=name, revision=source.revision, **fields)
    return scorer


def _folder(key: Key) -> Path:
    return cache_dir() / "scores" / fingerprint(_FORMAT_VERSION, _SCORES_VERSION, key)


def stored(folder: Path, suffix: str) -> Iterator[bytes]:
    """Yield the content of each sound file in a cache folder, and remove the damaged ones."""
    for file in sorted(folder.glob(f"*{suffix}")):
        with suppress(OSError):
            if file.name == digest(content := file.read_bytes()) + suffix:
                yield content
            else:
                file.unlink()


@contextmanager
def saving(folder: Path, suffix: str) -> Iterator[Callable[[bytes], None]]:
    """Give a function that takes records. They are saved every few seconds, and at any end."""
    unsaved: list[bytes] = []
    saved_at = time.monotonic()

    def add(record: bytes, *, last: bool = False) -> None:
        nonlocal saved_at
        unsaved.append(record)
        if last or time.monotonic() - saved_at >= SECONDS_BETWEEN_SAVES:
            if content := b"".join(unsaved):
                write_file(folder / (digest(content) + suffix), content)
            unsaved.clear()
            saved_at = time.monotonic()

    try:
        yield add
    finally:
        add(b"", last=True)
