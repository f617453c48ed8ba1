"""Scores kept by content, so that no pair is scored twice and a killed run resumes.

A model's scores lie in one folder, in files that are named after the hash of their bytes and never
change. So any number of runs can add to it at once, and a damaged file gives itself away.
"""

import hashlib
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from paws_utils._core.errors import count
from paws_utils._core.files import write_file
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import warn
from paws_utils._core.paths import cache_dir
from paws_utils._core.progress import progress
from paws_utils._core.text import Pair
from paws_utils._hf.loading import Source
from paws_utils._stats import Floats, Ints
from paws_utils.scorers._scorer import Request, Scorer

# The positions of some pairs, their scores, and their flags: bits for what a report must count.
Chunks = Generator[tuple[ArrayLike, ArrayLike, ArrayLike], None, None]
Compute = Callable[[Sequence[Pair]], Chunks]
# JSON-like values. None keeps nothing on disk, for a model that no key can fully describe.
Key = Sequence[Any] | None

_FORMAT_VERSION = 1
# Part of every key. A fix to one scorer changes that scorer's key, so paid-for answers are kept.
_SCORES_VERSION = "0.1.0"
_ENTRY = np.dtype([("pair", "S32"), ("score", "<f8"), ("flags", "<i8")])
SECONDS_BETWEEN_SAVES = 2.0


def cached_scores(compute: Compute, key: Key, pairs: pd.DataFrame) -> tuple[Floats, Ints]:
    """Return each pair's score and flags, computing only those that the cache lacks.

    `key` is all that a score depends on besides the pair. `compute` gets each missing pair once,
    and yields results in any order.
    """
    folder = cache_dir() / "scores" / fingerprint(_FORMAT_VERSION, _SCORES_VERSION, key)
    texts = list(zip(pairs["sentence1"].tolist(), pairs["sentence2"].tolist(), strict=True))
    digests = np.array([fingerprint(*pair) for pair in texts], dtype=_ENTRY["pair"])
    distinct, first, of_row = np.unique(digests, return_index=True, return_inverse=True)
    entries = np.zeros(len(distinct), _ENTRY)
    entries["pair"] = distinct
    missing = np.flatnonzero(~_fill(entries, folder))
    missing = missing[np.argsort(first[missing])]
    if len(missing):
        with closing(compute([texts[row] for row in first[missing]])) as chunks:
            _collect(chunks, entries, missing, folder if key else None)
    return entries["score"][of_row], entries["flags"][of_row]


def transformer_scorer(
    request: Request,
    family: str,
    source: Source,
    compute: Compute,
    warnings: Sequence[str],
    *,
    pads: bool = True,
    **fields: Any,
) -> Scorer:
    """Make a `Scorer(**fields)` whose scores are cached under its revision and settings.

    `warnings[i]` is about the pairs with bit i in their flags; {} is their count.
    """
    # Release 0.1.0 padded every batch, so it cached wrong scores for a model that reads padding.
    identity = [family, source.revision, *([] if pads else ["unpadded"])]
    from_disk = request.loaded is None

    def predict(pairs: pd.DataFrame) -> Floats:
        key = [identity, scorer.settings] if from_disk else None
        scores, flags = cached_scores(compute, key, pairs)
        for bit, warning in enumerate(warnings):
            if flagged := np.count_nonzero(flags >> bit & 1):
                warn(warning.format(f"{flagged:,} of {count(len(flags), 'pair')}"))
        return scores

    prefix = f"{family}:" if from_disk else f"{type(request.loaded).__name__} "
    name = (prefix + source.name).strip()
    scorer = Scorer(predict, model=name, revision=source.revision, **fields)
    return scorer


def _fill(entries: NDArray[np.void], folder: Path) -> NDArray[np.bool_]:
    """Copy what the folder holds into `entries`, which are sorted, and say which it had."""
    found = np.zeros(len(entries), dtype=bool)
    wanted = np.ascontiguousarray(entries["pair"])
    for file in sorted(folder.glob("*.scores")) if len(entries) else []:
        with suppress(OSError):
            content = file.read_bytes()
            if file.stem != _name(content):
                file.unlink()
                continue
            stored = np.frombuffer(content, _ENTRY)
            places = np.searchsorted(wanted, stored["pair"]).clip(max=len(wanted) - 1)
            hits = wanted[places] == stored["pair"]
            entries[places[hits]] = stored[hits]
            found[places[hits]] = True
    return found


def _collect(chunks: Chunks, entries: NDArray[np.void], missing: Ints, folder: Path | None) -> None:
    unsaved: list[int] = []
    saved_at = time.monotonic()

    def save() -> None:
        content = entries[unsaved].tobytes()
        unsaved.clear()
        if content and folder:
            write_file(folder / f"{_name(content)}.scores", content)

    with progress("Scoring", len(entries), len(entries) - len(missing)) as advance:
        try:
            for positions, scores, flags in chunks:
                places = missing[np.asarray(positions, dtype=np.int64)]
                entries["score"][places], entries["flags"][places] = scores, flags
                unsaved.extend(places)
                if time.monotonic() - saved_at >= SECONDS_BETWEEN_SAVES:
                    save()
                    saved_at = time.monotonic()
                advance(len(places))
        finally:
            save()


def _name(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
