"""Indices against the gold: each alone (the paper's Tables 7 and 8), and all in one model."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paws_utils._core.checks import Whole, checked
from paws_utils._core.errors import unknown
from paws_utils._stats import Bools, Floats, Ints, correlation
from paws_utils._stats.bootstrap import Units, percentile_interval, resampling_units
from paws_utils._stats.measures import THRESHOLD
from paws_utils._text_indices import Indices
from paws_utils._text_indices.entailer import ENTAILER
from paws_utils.indices._folds import make_folds
from paws_utils.indices._gold import GoldTable
from paws_utils.ratings import Dimension

_FIGURES = [
    name + end for name in ("r", "rmse", "kappa_quadratic") for end in ("", "_low", "_high")
]
_RATER_COLUMNS = (
    *("dimension", "rater", "n", "model_r", "raters_r"),
    *("difference", "difference_low", "difference_high"),
)


def _index_matrix(gold: GoldTable, indices: Indices) -> Floats:
    """Return the indices as an array, in the order of the gold's items."""
    return indices.values.loc[gold.items.index].to_numpy(dtype=float)


@checked
def correlate_indices(
    gold: GoldTable, indices: Indices, *, rank_by: str = "pearson", seed: Whole = 0
) -> pd.DataFrame:
    """Return Table 7 for every index, ranked by |r| within each dimension.

    `gap` is how far |r| falls short of the best index's. Its interval allows for all comparisons
    within the dimension; where it reaches 0, `as_good_as_best` is true. r is NaN where the index
    or the gold is constant. With `rank_by="spearman"`, ranks and gaps go by that correlation,
    which then has an interval too.
    """
    if (by := {"pearson": "r", "spearman": "spearman"}.get(str(rank_by).lower())) is None:
        raise unknown("value of rank_by", rank_by, ("pearson", "spearman"))
    matrix, tables = _index_matrix(gold, indices), []
    for dimension, truth, known in gold.dimensions():
        units = resampling_units(int(known.sum()), gold.groups[known])
        table = _correlations(truth[known], matrix[known], units, seed, by)
        table.insert(0, "index", indices.values.columns)
        table.insert(0, "dimension", dimension.name)
        tables.append(table)
    correlations = pd.concat(tables, ignore_index=True)
    return _ranked(correlations, correlations[by].abs())


def _correlations(
    truth: Floats, columns: Floats, units: Units, seed: int, by: str = "r"
) -> pd.DataFrame:
    """Return each column's correlations, and how far the one `by` falls short of the largest."""
    table = pd.DataFrame({"r": (r := correlation.pearson(truth, columns))})
    draws = correlation.pearson_draws(truth, columns, units, seed)
    table["low"], table["high"] = correlation.pearson_interval(r, draws, units)
    table["spearman"] = rho = correlation.spearman(truth, columns)
    if by == "spearman":
        r, draws = rho, correlation.spearman_draws(truth, columns, units, seed)
        table["spearman_low"], table["spearman_high"] = correlation.pearson_interval(
            r, draws, units
        )
    best = int(np.nan_to_num(np.abs(r), nan=-1).argmax())
    gap = np.abs(r[best]) - np.abs(r)
    margin = correlation.margins_from_best(np.abs(draws), best, units)
    return table.assign(
        n=(~np.isnan(columns)).sum(axis=0),
        gap=gap,
        gap_low=np.maximum(gap - margin, -1),
        gap_high=np.minimum(gap + margin, 1),
        as_good_as_best=gap - margin <= 1e-12,
    )


def classify_by_indices(gold: GoldTable, indices: Indices) -> pd.DataFrame:
    """Return Table 8 for every index by the paper's rules, ranked by mean F1 in each dimension.

    The `guess_` columns are what always answering the larger class gets on the same items.
    """
    rows = []
    for names, truth, high, values, _ in _each_index(gold, indices):
        cut = THRESHOLD if names["index"] in ENTAILER else correlation.mean_cut(values)
        rising = not correlation.pearson(truth, values[:, None])[0] < -1e-12
        figures = _beside_guess(high, correlation.predict_high(values, cut, rising))
        rows.append({**names, **figures, "cut": cut, "high_side": _side(rising)})
    table = pd.DataFrame(rows)
    return _ranked(table, table["mean_f1"])


@checked
def classify_held_out(
    gold: GoldTable, indices: Indices, *, folds: int | ArrayLike = 5, seed: Whole = 0
) -> pd.DataFrame:
    """Return Table 8 with each fold's cut and direction chosen on the other folds.

    `folds` may also give each item's fold, or -1 for one that is never scored. `cut` and
    `high_side` are what the same rule chooses on all items, for use on new ones.
    """
    given = folds if np.ndim(folds) else make_folds(gold, folds, seed=seed)["fold"]  # type: ignore[arg-type]
    fold_of, rows = np.asarray(given), []
    for names, _, high, values, used in _each_index(gold, indices):
        cut, rising = correlation.best_cut(high, values)
        rule = {"cut": cut, "high_side": _side(rising)} if np.isfinite(cut) else {}
        # With one fold there is nothing to choose a cut on.
        scored = slice(None if len(np.unique(fold_of[used])) > 1 else 0)
        high, values, held = high[scored], values[scored], fold_of[used][scored]
        called = correlation.held_out_classes(high, values, held)
        figures = _beside_guess(high[held >= 0], called[held >= 0])
        rows.append({**names, **figures, "cut": np.nan, "high_side": "", **rule})
    table = pd.DataFrame(rows)
    return _ranked(table, table["mean_f1"])


@checked
def classify_by_model(
    gold: GoldTable,
    predictions: pd.DataFrame,
    folds: pd.DataFrame,
    predict: Callable[[Floats, Ints], Floats],
    *,
    seed: Whole = 0,
) -> pd.DataFrame:
    """Return the combined model's row of Table 8 for each dimension, with the rank 0.

    Each fold of `make_folds` gets the cut with the best mean F1 on the validation part, or else on
    two folds within its training items. `predict(truth, fold)` gives those inner predictions.
    """
    fold, validation, rows = folds["fold"].to_numpy(), folds["validation"].to_numpy(), []
    for dimension, truth, known in gold.dimensions():
        high, cuts = _is_high(truth, dimension), np.full(len(truth), np.nan)
        for test in (fold == number for number in np.unique(fold[fold >= 0])):
            inner = np.where(validation, 0, -1)
            if not validation.any():
                inner[~test] = correlation.assign_folds(gold.groups[~test], 2, seed)
            trial = predict(np.where(test, np.nan, truth), inner)
            used = known & ~np.isnan(trial)
            cut, rising = correlation.best_cut(high[used], trial[used])
            cuts[test] = cut if rising and np.isfinite(cut) else dimension.cut
        (predicted,) = _columns(gold, predictions, dimension, "predicted")
        scored = known & ~np.isnan(predicted)
        figures = _beside_guess(high[scored], (predicted >= cuts)[scored])
        rule = {"cut": np.nanmedian(cuts), "high_side": _side(rising=True), "rank": 0}
        rows.append({"dimension": dimension.name, "index": "combined model", **figures, **rule})
    return pd.DataFrame(rows)


def _is_high(truth: Floats, dimension: Dimension) -> Bools:
    # A mean of ratings can miss the cut by rounding alone.
    return truth >= dimension.cut - 1e-9


def _each_index(
    gold: GoldTable, indices: Indices
) -> Iterator[tuple[dict[str, str], Floats, Bools, Floats, Bools]]:
    """Yield names, gold, its classes and the index, on the items that have both, and their mask."""
    matrix = _index_matrix(gold, indices)
    for dimension, truth, known in gold.dimensions():
        for name, values in zip(indices.values.columns, matrix.T, strict=True):
            used = known & ~np.isnan(values)
            names = {"dimension": dimension.name, "index": name}
            yield names, truth[used], _is_high(truth[used], dimension), values[used], used


def _beside_guess(high: Bools, predicted: Bools) -> dict[str, float]:
    guessed = correlation.class_figures(high, np.full(len(high), 2 * high.sum() >= len(high)))
    return {
        **correlation.class_figures(high, predicted),
        **{f"guess_{name}": figure for name, figure in guessed.items()},
        "n_low": int((~high).sum()),
        "n_high": int(high.sum()),
    }


def _side(rising: bool) -> str:
    return "from the cut up" if rising else "below the cut"


def _ranked(table: pd.DataFrame, merit: pd.Series) -> pd.DataFrame:
    """Sort each dimension's rows, best first. Ties keep their order, and undefined rows go last."""
    by_dimension = merit.round(12).groupby(table["dimension"])
    rank = by_dimension.rank(method="first", ascending=False, na_option="bottom").astype(int)
    order = np.lexsort((rank, pd.factorize(table["dimension"])[0]))
    return table.assign(rank=rank).iloc[order].reset_index(drop=True)


@checked
def measure_predictions(
    gold: GoldTable, predictions: pd.DataFrame, *, seed: Whole = 0
) -> pd.DataFrame:
    """Return r, RMSE and quadratic kappa with intervals, and the RMSE of guessing the mean.

    Kappa is 2 cov / (both variances + the squared difference of the means), with no rounding.
    """
    rows = []
    for dimension, truth, known in gold.dimensions():
        predicted, guess = _columns(gold, predictions, dimension, "predicted", "guess")
        used = known & ~np.isnan(predicted)
        row: dict[str, object] = {"dimension": dimension.name, "n": int(used.sum())}
        if used.any():
            units = resampling_units(int(used.sum()), gold.groups[used])
            figures = correlation.prediction_figures(truth[used], predicted[used], units, seed)
            row |= dict(zip(_FIGURES, figures.flat, strict=True))
            row["guess_rmse"] = np.sqrt(np.mean((guess - truth)[used] ** 2))
        rows.append(row)
    return pd.DataFrame(rows, columns=["dimension", "n", *_FIGURES, "guess_rmse"])


def _columns(
    gold: GoldTable, predictions: pd.DataFrame, dimension: Dimension, *names: str
) -> Floats:
    rows = predictions[predictions["dimension"] == dimension.name].set_index("item")
    return rows.reindex(gold.items.index)[list(names)].to_numpy(dtype=float).T


@checked
def compare_with_raters(
    gold: GoldTable, predictions: pd.DataFrame, *, seed: Whole = 0
) -> pd.DataFrame:
    """Set the model's r with each rater beside the other raters' r with that rater.

    The latter is a mean weighted by shared items. Both rest on all items that the rater shares
    with another, undecided ones too: without those the raters would seem to agree better than they
    do. The table is empty where the gold has no ratings, or they name no raters.
    """
    rows = []
    for dimension, _, _ in gold.dimensions():
        if (
            gold.ratings is None
            or gold.ratings.anonymous
            or not gold.ratings.rubric.find(dimension.name)
        ):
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
    draws = correlation.pearson_draws(rater, columns, units, seed)
    r = np.vstack([correlation.pearson(rater, columns), draws])
    weights = (~np.isnan(columns[:, 1:])).sum(axis=0) * ~np.isnan(r[:, 1:])
    total = weights.sum(axis=1)
    people = np.nansum(r[:, 1:] * weights, axis=1) / np.where(total, total, np.nan)
    difference = r[:, 0] - people
    return [r[0, 0], people[0], difference[0], *percentile_interval(difference[0], difference[1:])]
