"""Ways to divide a split's pairs, for a figure on each part."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, list_some
from paws_utils._stats import Bools, Floats

MEAN = "mean"
# The columns that make a split a suite: its pairs are in sets, and its sets serve objectives.
SUITE_COLUMNS = ["objective", "set"]
_MOST_PARTS = 100


@dataclass(frozen=True)
class Parts:
    """Subsets of the pairs, and the parts to report, each of which is a mean of subsets.

    `names` has a row for each part, and `subsets` a row for each subset and a column for each pair.
    `weights[subset, part]` is the weight of a subset in a part.
    """

    names: pd.DataFrame
    subsets: Bools
    weights: Floats

    @classmethod
    def whole(cls, pairs: int) -> "Parts":
        """Take all pairs as one part."""
        return cls(pd.DataFrame(index=[0]), np.ones((1, pairs), dtype=bool), np.eye(1))

    @classmethod
    def by_columns(cls, by: pd.DataFrame) -> "Parts":
        """Make a part of each combination of values, and then average the columns out, last first.

        For a suite, that gives the sets, the mean of each objective, and last the overall mean.
        """
        cells = by.astype("str").fillna("").apply(lambda column: column.str.strip())
        cells = cells.replace({"^$": "(blank)", f"(?i)^({MEAN})$": r"'\1'"}, regex=True)
        subset_of_pair, combinations = pd.MultiIndex.from_frame(cells).factorize()
        if len(combinations) > _MOST_PARTS:
            raise InputError(
                f"{list_some(by)} has {len(combinations):,} different values, too many for a "
                f"table. Choose a column with at most {_MOST_PARTS}."
            )
        level = dict(zip(combinations, np.eye(len(combinations)), strict=True))
        weights = dict(level)
        for depth in reversed(range(by.shape[1])):
            children: dict[tuple[str, ...], list[Floats]] = {}
            for name, child in level.items():
                parent = name[:depth] + (MEAN,) * (len(name) - depth)
                children.setdefault(parent, []).append(child)
            level = {parent: np.mean(members, axis=0) for parent, members in children.items()}
            weights |= level
        return cls(
            names=pd.DataFrame(list(weights), columns=by.columns),
            subsets=np.arange(len(combinations))[:, None] == subset_of_pair,
            weights=np.column_stack(list(weights.values())),
        )

    def average(self, by_subset: Floats) -> Floats:
        """Turn a last axis of subsets into one of parts. A mean with an undefined term is NaN."""
        is_undefined = np.isnan(by_subset) @ (self.weights > 0)
        return np.where(is_undefined, np.nan, np.nan_to_num(by_subset) @ self.weights)

    def count(self, is_counted: Bools) -> Floats:
        """Count some of the pairs in each part."""
        return np.asarray((self.subsets & is_counted).sum(axis=1) @ (self.weights > 0))
