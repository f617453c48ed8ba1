"""The combined model's predictions, measured against the gold and against the raters."""

import numpy as np
import pandas as pd

from paws_utils._core.parameters import as_flag, as_integer
from paws_utils._stats import Floats, Ints
from paws_utils._stats.bootstrap import Units, percentile_interval, resampling_units
from paws_utils._stats.correlation import pearson, pearson_draws
from paws_utils._stats.regression import held_out_predictions, prediction_figures
from paws_utils._text_indices import Indices
from paws_utils.indices._gold import GoldTable
from paws_utils.indices._single import gold_folds, index_matrix
from paws_utils.ratings import Dimension

_FIGURES = [
    name + end for name in ("r", "rmse", "kappa_quadratic") for end in ("", "_low", "_high")
]
_RATER_COLUMNS = (
    *("dimension", "rater", "n", "model_r", "raters_r"),
    *("difference", "difference_low", "difference_high"),
)


def predict_gold(
    gold: GoldTable,
    indices: Indices,
    *,
    folds: int | str = 5,
    relative: bool | str = True,
    seed: int | str = 0,
) -> pd.DataFrame:
    """Predict every item from all indices, with a model that never saw its group's gold.

    There is one row for each dimension and item: fold, gold, predicted, and `guess`, the mean of
    the other folds. With `relative`, the model also sees each index less its mean in the group.
    """
    seed = as_integer(seed, "seed")
    features, fold_of = index_matrix(gold, indices), gold_folds(gold, folds, seed)
    if as_flag(relative, "relative"):
        features = _with_relative(features, gold.groups)
    tables = []
    for dimension, truth, _ in gold.dimensions():
        predicted, guess = held_out_predictions(truth, features, gold.groups, fold_of, seed)
        about = {"dimension": dimension.name, "item": gold.items.index, "fold": fold_of + 1}
        tables.append(
            pd.DataFrame({**about, "gold": truth, "predicted": predicted, "guess": guess})
        )
    return pd.concat(tables, ignore_index=True)


def _with_relative(columns: Floats, groups: Ints) -> Floats:
    """Add each index less its mean in the item's group, which needs no gold value.

    An index's level depends on the target as much as on the response: a third of a long target
    may be a full answer, and a third of a short one none.
    """
    means = pd.DataFrame(columns).groupby(groups).transform("mean").to_numpy()
    return np.hstack([columns, (columns - means).round(12)])


def measure_predictions(
    gold: GoldTable, predictions: pd.DataFrame, *, seed: int | str = 0
) -> pd.DataFrame:
    """Return r, RMSE and quadratic kappa with intervals, and the RMSE of guessing the mean.

    Kappa is 2 cov / (both variances + the squared difference of the means), with no rounding.
    """
    seed, rows = as_integer(seed, "seed"), []
    for dimension, truth, known in gold.dimensions():
        predicted, guess = _columns(gold, predictions, dimension, "predicted", "guess")
        used = known & ~np.isnan(predicted)
        row: dict[str, object] = {"dimension": dimension.name, "n": int(used.sum())}
        if used.any():
            units = resampling_units(int(used.sum()), gold.groups[used])
            figures = prediction_figures(truth[used], predicted[used], units, seed)
            row |= dict(zip(_FIGURES, figures.flat, strict=True))
            row["guess_rmse"] = np.sqrt(np.mean((guess - truth)[used] ** 2))
        rows.append(row)
    return pd.DataFrame(rows, columns=["dimension", "n", *_FIGURES, "guess_rmse"])


def _columns(
    gold: GoldTable, predictions: pd.DataFrame, dimension: Dimension, *names: str
) -> Floats:
    rows = predictions[predictions["dimension"] == dimension.name].set_index("item")
    return rows.reindex(gold.items.index)[list(names)].to_numpy(dtype=float).T


def compare_with_raters(
    gold: GoldTable, predictions: pd.DataFrame, *, seed: int | str = 0
) -> pd.DataFrame:
    """Set the model's r with each rater beside the other raters' r with that rater.

    The latter is a mean weighted by shared items. Both rest on all items that the rater shares
    with another, undecided ones too: without those the raters would seem to agree better than they
    do. The table is empty where the gold has no ratings.
    """
    seed, rows = as_integer(seed, "seed"), []
    for dimension, _, _ in gold.dimensions():
        if gold.ratings is None or not gold.ratings.rubric.find(dimension.name):
            continue
        (predicted,) = _columns(gold, predictions, dimension, "predicted")
        ratings = gold.ratings.wide(dimension.name).reindex(gold.items.index)
        shared = (ratings.count(axis="columns") > 1).to_numpy() & ~np.isnan(predicted)
        for rater in ratings.columns:
            used = shared & ratings[rater].notna().to_numpy()
            if used.any():
                others = ratings[used].drop(columns=rater).dropna(axis="columns", how="all")
                columns = np.column_stack([predicted[used], others])
                units = resampling_units(int(used.sum()), gold.groups[used])
                figures = _beside_raters(ratings[rater].to_numpy()[used], columns, units, seed)
                rows.append((dimension.name, rater, int(used.sum()), *figures))
    return pd.DataFrame(rows, columns=list(_RATER_COLUMNS))


def _beside_raters(rater: Floats, columns: Floats, units: Units, seed: int) -> list[float]:
    """Compare the first column, the model, with the rest, the other raters."""
    r = np.vstack([pearson(rater, columns), pearson_draws(rater, columns, units, seed)])
    weights = (~np.isnan(columns[:, 1:])).sum(axis=0) * ~np.isnan(r[:, 1:])
    total = weights.sum(axis=1)
    people = np.nansum(r[:, 1:] * weights, axis=1) / np.where(total, total, np.nan)
    difference = r[:, 0] - people
    return [r[0, 0], people[0], difference[0], *percentile_interval(difference[0], difference[1:])]
