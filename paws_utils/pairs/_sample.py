"""A seeded sample of a split, for a quick or cheap first look."""

from dataclasses import replace

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError
from paws_utils._stats import Ints
from paws_utils._stats.bootstrap import resampling_units
from paws_utils.pairs._split import Split


def limited(split: Split, limit: int, seed: int = 0) -> Split:
    """Draw up to `limit` pairs in whole groups, with each `set` in proportion. 0 keeps all.

    Every model gets the same pairs, whatever its own seed. A stored run may name another `seed`.
    """
    pairs = split.pairs
    if not 0 < limit < len(pairs):
        return split
    sets = pd.factorize(pairs["set"])[0] if "set" in pairs else np.zeros(len(pairs), np.int64)
    quotas = _quotas(np.bincount(sets), limit)
    room, chosen = quotas.copy(), np.zeros(len(pairs), dtype=bool)
    generator = np.random.default_rng(seed)
    units = resampling_units(len(pairs), pairs["group"])
    groups = np.split(np.argsort(units.of_row), np.cumsum(np.bincount(units.of_row))[:-1])
    for group in generator.permutation(units.size):
        left = room - np.bincount(sets[groups[group]], minlength=len(room))
        if left.min() >= 0:
            room, chosen[groups[group]] = left, True
        if not room.any():
            break
    # Where a set's groups are too large for its share, single pairs have to do.
    for short in np.flatnonzero(2 * room > quotas):
        free = np.flatnonzero((sets == short) & ~chosen)
        chosen[generator.choice(free, room[short], replace=False)] = True
    in_whole_groups = not pairs["group"][chosen].isin(pairs["group"][~chosen]).any()
    warning = (
        f"This is a sample of {chosen.sum():,} of the {len(pairs):,} pairs in {split.name}, drawn "
        f"{'in whole groups' if in_whole_groups else 'from groups too large to keep'}. "
        "Do not report its figures as those of the full split."
    )
    return replace(
        split,
        pairs=pairs[chosen].reset_index(drop=True),
        name=f"{split.name} (sample of {chosen.sum():,})",
        warnings=[warning, *split.warnings],
        ids_read=None,
        _whole=split,
    )


def _quotas(sizes: Ints, limit: int) -> Ints:
    """Share out the pairs by Sainte-Laguë's rule, once each set has one."""
    if limit < len(sizes):
        raise InputError(f"limit is {limit}, but there are {len(sizes):,} sets. Raise it to that.")
    quotas = np.ones_like(sizes)
    for _ in range(limit - len(sizes)):
        quotas[np.argmax(sizes / (quotas + 0.5) * (quotas < sizes))] += 1
    return quotas
