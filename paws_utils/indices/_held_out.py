"""Which items are held out together, and how good the combined model's predictions of them are."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from paws_utils._core.checks import Text, Whole, checked
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._stats import Floats, Ints
from paws_utils._stats.bootstrap import percentile_interval
from paws_utils._stats.correlation import correlate, prediction_figures
from paws_utils.indices._gold_table import GoldTable
from paws_utils.ratings import Dimension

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


_FIGURES = [
    *("r", "r_low", "r_high", "rmse", "rmse_low", "rmse_high"),
    *("kappa_quadratic", "kappa_quadratic_low", "kappa_quadratic_high"),
]
_RATER_FIGURES = ["n", "model_r", "raters_r", "difference", "difference_low", "difference_high"]


def by_item(
    gold: GoldTable, predictions: pd.DataFrame, dimension: Dimension, column: str
) -> Floats:
    """Return one column of a dimension's predictions, in the order of the gold's items."""
    rows = predictions[predictions["dimension"] == dimension.name].set_index("item")
    return rows[column].reindex(gold.items.index).to_numpy(dtype=float)


@checked
def measure_predictions(
    gold: GoldTable, predictions: pd.DataFrame, *, seed: Whole = 0
) -> pd.DataFrame:
    """Return each dimension's r, RMSE and quadratic kappa, with 95% intervals.

    `predictions` has the columns dimension, item, predicted and guess, as combined_predictions.csv
    does. `guess_rmse` is the error of that guess, the mean of the training items. Kappa is
    2 cov / (both variances + the squared difference of the means), so nothing is rounded.
    """
    rows = []
    for dimension, truth, known in gold.dimensions():
        predicted = by_item(gold, predictions, dimension, "predicted")
        used = known & ~np.isnan(predicted)
        row: dict[str, object] = {"dimension": dimension.name, "n": int(used.sum())}
        if used.any():
            figures = prediction_figures(truth[used], predicted[used], gold.units(used), seed)
            row |= dict(zip(_FIGURES, figures.flat, strict=True))
            guess = by_item(gold, predictions, dimension, "guess")
            row["guess_rmse"] = np.sqrt(np.mean((guess - truth)[used] ** 2))
        rows.append(row)
    return pd.DataFrame(rows, columns=["dimension", "n", *_FIGURES, "guess_rmse"])


@checked
def compare_with_raters(
    gold: GoldTable, predictions: pd.DataFrame, *, seed: Whole = 0
) -> pd.DataFrame:
    """For each dimension and rater, give the model's r with that rater, and the other raters' r.

    `predictions` are as for `measure_predictions`. Both figures rest on all items that the rater
    shares with another, undecided ones too: without those, the raters would seem to agree better
    than they do. The table is empty where `gold.ratings` is None or does not name its raters.
    """
    rows = []
    for dimension, _, _ in gold.dimensions():
        if (
            not gold.ratings
            or gold.ratings.anonymous
            or not gold.ratings.rubric.find(dimension.name)
        ):
            continue
        predicted = by_item(gold, predictions, dimension, "predicted")
        ratings = gold.ratings.wide(dimension.name).reindex(gold.items.index)
        for rater in ratings.columns:
            if figures := _beside_others(gold, ratings, rater, predicted, seed):
                rows.append([dimension.name, rater, *figures])
    return pd.DataFrame(rows, columns=["dimension", "rater", *_RATER_FIGURES])


def _beside_others(
    gold: GoldTable, ratings: pd.DataFrame, rater: str, predicted: Floats, seed: int
) -> list[float]:
    """Return _RATER_FIGURES, or nothing if the rater shares no predicted item with another."""
    others = ratings.drop(columns=rater)
    used = (ratings[rater].notna() & others.notna().any(axis=1)).to_numpy() & ~np.isnan(predicted)
    if not used.any():
        return []
    others = others[used].dropna(axis="columns", how="all")
    columns = np.column_stack([predicted[used], others])
    found = correlate(ratings[rater].to_numpy()[used], columns, gold.units(used), seed)
    # The first row is on all items, and the rest are the resamples.
    r = np.vstack([found.values, found.draws])
    model_r, others_r = r[:, 0], r[:, 1:]
    # Each other rater counts by the number of items shared, wherever their r is defined.
    weights = np.where(np.isnan(others_r), 0, others.count())
    total = weights.sum(axis=1)
    raters_r = np.nansum(others_r * weights, axis=1) / np.where(total, total, np.nan)
    difference = model_r - raters_r
    low, high = percentile_interval(difference[0], difference[1:])
    return [int(used.sum()), model_r[0], raters_r[0], difference[0], low, high]
