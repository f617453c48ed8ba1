"""How good the combined model's held-out predictions are: against the gold, and beside raters."""

import numpy as np
import pandas as pd

from paws_utils._core.checks import Whole, checked
from paws_utils._stats import Floats
from paws_utils._stats.bootstrap import percentile_interval
from paws_utils._stats.correlation import correlate, prediction_figures
from paws_utils.indices._gold_table import GoldTable
from paws_utils.ratings import Dimension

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
