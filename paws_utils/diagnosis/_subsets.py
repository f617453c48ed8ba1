"""The kit's estimates, for subsets of one model's pairs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from paws_utils._stats import Bools
from paws_utils._stats.bootstrap import resampling_units
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics import Design, Parts, Scored, estimate, to_arrays

FEWEST_GROUPS = 10


def estimate_subsets(
    scores: pd.DataFrame,
    subsets: Sequence[Bools],
    metric: str,
    seed: int,
    resamples: int,
    threshold: float = THRESHOLD,
) -> pd.DataFrame:
    """Return a metric's n, value, low and high in each subset.

    A figure that rests on fewer than ten groups gets no interval. An area needs ten of each class.
    """
    labels, values = to_arrays(scores["label"], scores["score"])
    units = resampling_units(len(scores), scores.get("group"))
    members = np.array(subsets)
    parts = Parts(pd.DataFrame(index=range(len(members))), members, np.eye(len(members)))
    design = Design(labels, units, parts, seed, resamples)
    table = estimate(design, {"": [Scored(values, threshold)]}, [metric]).table

    sides = [members & (labels == 0), members & (labels == 1)] if metric == "roc_auc" else [members]
    groups = np.min([np.count_nonzero(units.sums(side.T), axis=0) for side in sides], axis=0)
    table.loc[groups < FEWEST_GROUPS, ["low", "high"]] = np.nan
    return table[["n", "value", "low", "high"]].astype({"n": int})
