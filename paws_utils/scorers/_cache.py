"""The cache, so that no pair is scored or paid for twice, and an interrupted run resumes."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from paws_utils._core.errors import count
from paws_utils._core.files import write_file
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.folder import digest
from paws_utils._core.notes import note, warn
from paws_utils._core.paths import cache_dir
from paws_utils._core.progress import progress
from paws_utils._core.text import Pair, composed_pairs
from paws_utils._stats import Floats

_SECONDS_BETWEEN_SAVES = 2.0
# Counted in pairs and not in seconds, so that a run's notes are the same when it is repeated.
_LONG_RUN = 1000
# Part of every key, and not the kit's version: a fix to one scorer changes only that scorer's key.
_FORMAT = (1, "0.1.0")
_ENTRY = np.dtype([("pair", "S32"), ("score", "<f8"), ("flags", "<i8")])


@dataclass(frozen=True)
class Store:
    """One model's scores or replies, in files that are named after the hash of their bytes.

    A file never changes. So any number of runs can add files at once, and damage is noticed.
    """

    folder: Path
    suffix: str

    def read(self) -> Iterator[bytes]:
        """Yield the content of each sound file, and remove the damaged ones."""
        for file in sorted(self.folder.glob(f"*{self.suffix}")):
            with suppress(OSError):
                content = file.read_bytes()
                if file.name == digest(content) + self.suffix:
                    yield content
                else:
                    file.unlink()

    @contextmanager
    def writing(self) -> Iterator[Callable[[bytes], None]]:
        """Give a function that adds a record. Records are saved every few seconds, and on exit."""
        unsaved: list[bytes] = []
        saved_at = time.monotonic()

        def save() -> None:
            nonlocal saved_at
            if content := b"".join(unsaved):
                write_file(self.folder / (digest(content) + self.suffix), content)
            unsaved.clear()
            saved_at = time.monotonic()

        def add(record: bytes) -> None:
            unsaved.append(record)
            if time.monotonic() - saved_at >= _SECONDS_BETWEEN_SAVES:
                save()

        try:
            yield add
        finally:
            save()


class Scored(NamedTuple):
    """The scores of the pairs at some positions. Bit i of a pair's flags asks for warning i."""

    positions: ArrayLike
    scores: ArrayLike
    flags: ArrayLike = 0


Batches = Generator[Scored, None, None]


@dataclass(frozen=True)
class Cached:
    """A scorer's function that computes only the scores that the cache lacks.

    `compute` gets each missing pair once, and yields its results in any order.
    `key` is all that decides a score besides the pair. With None, nothing is kept on disk.
    `warnings` have {} for the number of flagged pairs. Pairs with a flag of `unanswered` get NaN.
    """

    compute: Callable[[Sequence[Pair]], Batches]
    key: Sequence[Any] | None
    warnings: Sequence[str] = ()
    unanswered: int = 0
    note_if_long: str = ""

    def __call__(self, pairs: pd.DataFrame) -> Floats:
        entries = self._entries(composed_pairs(pairs["sentence1"], pairs["sentence2"]))
        if len(pairs) >= _LONG_RUN:
            note(self.note_if_long)
        for bit, warning in enumerate(self.warnings):
            if flagged := np.count_nonzero(entries["flags"] & 2**bit):
                warn(warning.format(f"{flagged:,} of {count(len(entries), 'pair')}"))
        return np.where(entries["flags"] & self.unanswered, np.nan, entries["score"])

    def _entries(self, pairs: list[Pair]) -> NDArray[np.void]:
        digests, first_row, of_row = np.unique(
            pair_digests(pairs), return_index=True, return_inverse=True
        )
        entries = look_up(self.key, digests)
        missing = np.flatnonzero(entries["pair"] != digests)
        missing = missing[np.argsort(first_row[missing])]
        entries["pair"] = digests
        if len(missing):
            with (
                closing(self.compute([pairs[row] for row in first_row[missing]])) as batches,
                progress("Scoring", len(entries), len(entries) - len(missing)) as advance,
                _store(self.key).writing() as add,
            ):
                for batch in batches:
                    places = missing[np.asarray(batch.positions, dtype=np.int64)]
                    entries["score"][places], entries["flags"][places] = batch.scores, batch.flags
                    if self.key is not None:
                        add(entries[places].tobytes())
                    advance(len(places))
        return entries[of_row]


def pair_digests(pairs: Sequence[Pair]) -> NDArray[np.bytes_]:
    """Name pairs as the cache does, without their text."""
    return np.array([fingerprint(*pair) for pair in pairs], dtype=_ENTRY["pair"])


def look_up(key: Sequence[Any] | None, digests: NDArray[np.bytes_]) -> NDArray[np.void]:
    """Return the cache's entry for each digest. One that it lacks has an empty `pair`."""
    stored = np.frombuffer(b"".join(_store(key).read()), _ENTRY)
    stored = stored[np.argsort(stored["pair"], kind="stable")]
    places = np.searchsorted(stored["pair"], digests)
    stored = np.append(stored, np.zeros(1, _ENTRY))
    return stored[np.where(stored["pair"][places] == digests, places, -1)]


def _store(key: Sequence[Any] | None) -> Store:
    return Store(cache_dir() / "scores" / fingerprint(*_FORMAT, key), ".scores")
