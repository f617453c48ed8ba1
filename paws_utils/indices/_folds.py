"""Which items are held out together: folds of whole groups, or the parts of a fixed split."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from paws_utils._core.checks import Text, Whole, checked
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._stats import Ints
from paws_utils.indices._gold_table import GoldTable

FoldCount = Annotated[int, "a whole number from 2 up", Field(ge=2)]
_PARTS = {
    **dict.fromkeys(["train", "training", "1"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev", "2"], "validation"),
    **dict.fromkeys(["test", "3"], "test"),
}


def assign_folds(groups: Ints, folds: int, seed: int) -> Ints:
    """Number each row's fold. Groups are shuffled and dealt out whole, so none is in two folds."""
    names, group_of = np.unique(groups, return_inverse=True)
    return np.asarray(np.random.default_rng(seed).permutation(len(names))[group_of] % folds)


@checked
def make_folds(
    gold: GoldTable, folds: FoldCount = 5, *, split_column: Text = "", seed: Whole = 0
) -> pd.DataFrame:
    """Give each item its `fold`, counted from 0, and say whether it is kept for `validation`.

    `folds` is their number, and `seed` shuffles the groups. No group is in two folds.
    `split_column` names a column of `gold.items` that fixes a split instead: the test part is then
    fold 0, and all other items have the fold -1. `attrs["notes"]` describe the result.

    >>> make_folds(load_gold("sample"), 3)["fold"].value_counts().tolist()
    [40, 40, 40]
    """
    if split_column:
        table, description = _fixed_split(gold.items, split_column)
    else:
        fold = assign_folds(gold.groups, folds, seed)
        table = pd.DataFrame({"fold": fold, "validation": False}, gold.items.index)
        description = (
            f"The items are dealt into {count(table['fold'].nunique(), 'fold')} of whole groups. "
            "Each fold is predicted by a model that learnt from the others."
        )
    table.attrs["notes"] = [description]
    return table


def _fixed_split(items: pd.DataFrame, column: str) -> tuple[pd.DataFrame, str]:
    names = items[column].str.lower().str.removesuffix(".0")
    part = names.map(_PARTS)
    if part.isna().any() or not {"train", "test"} <= set(part):
        raise InputError(
            f"The column {column} holds {list_some(map(repr, sorted(set(names))), 10)}. To fix a "
            "split, it must mark every item as train, validation or test (or as 1, 2 or 3), with "
            "at least one item for train and one for test."
        )
    is_test = part == "test"
    table = pd.DataFrame({"fold": np.where(is_test, 0, -1), "validation": part == "validation"})
    seen = items.loc[is_test, "target"].isin(items.loc[part == "train", "target"])
    sizes = ", ".join(f"{name} {n:,}" for name, n in part.value_counts().sort_index().items())
    return table, (
        f"The column {column} fixes the split: {sizes}. The model learns from the training part "
        f"and is measured on the test part, where {seen.mean():.0%} of the items have a target "
        "that also occurs in training."
    )
