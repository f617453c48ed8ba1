"""Which items are held out together: folds of whole groups, or the parts of a fixed split."""

from typing import Annotated

import pandas as pd
from pydantic import Field

from paws_utils._core.checks import Text, Whole, checked
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._stats.correlation import assign_folds
from paws_utils.indices._gold import GoldTable

FoldCount = Annotated[int, "a whole number from 2 up", Field(ge=2)]
_PARTS = {"1": "train", "train": "train", "training": "train", "3": "test", "test": "test"}
_PARTS |= dict.fromkeys(["2", "validation", "valid", "val", "dev"], "validation")


@checked
def make_folds(
    gold: GoldTable, folds: FoldCount = 5, *, split_column: Text = "", seed: Whole = 0
) -> pd.DataFrame:
    """Give each item its `fold`, from 0, and say whether it is kept for `validation`.

    No group is in two folds. With `split_column`, a column of `gold.items`, the test part is the
    only fold, and the other items have the fold -1. `attrs["notes"]` say which it is.
    """
    if not split_column:
        table = pd.DataFrame({"fold": assign_folds(gold.groups, folds, seed), "validation": False})
        note = f"The items are dealt into {count(table['fold'].nunique(), 'fold')}."
    else:
        names = gold.items[split_column].str.lower().str.removesuffix(".0")
        part, targets = names.map(_PARTS), gold.items["target"]
        if part.isna().any() or not {"train", "test"} <= set(part):
            raise InputError(
                f"{split_column} must give every item one of {', '.join(_PARTS)}, and have a "
                f"training and a test part. It holds {list_some(map(repr, sorted(set(names))), 10)}."
            )
        table = pd.DataFrame({"fold": (part == "test") - 1, "validation": part == "validation"})
        seen = targets[part == "test"].isin(targets[part == "train"])
        sizes = ", ".join(f"{name} {n:,}" for name, n in part.value_counts().sort_index().items())
        note = (
            f"The column {split_column} fixes the split: {sizes}. Held-out figures are on the test "
            f"part, where {seen.mean():.0%} of the items have a target that training has too."
        )
    table = table.set_axis(gold.items.index)
    table.attrs["notes"] = [note]
    return table
