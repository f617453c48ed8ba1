"""Indices against a truth: correlations, cut points, and one model over all of them.

NaN in an index leaves its item out. Whatever is learnt or tuned sees the training folds alone.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import stats
from sklearn.ensemble import ExtraTreesRegressor, VotingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from paws_utils._stats import Bools, Floats, Ints
from paws_utils._stats.agreement import kappa_interval
from paws_utils._stats.bootstrap import Units, bootstrap, interval, percentile_interval, variance

FEWEST_ITEMS = 3
PENALTIES = np.logspace(-1, 4, 11)
INNER_FOLDS = 5
CLASS_FIGURES = (
    *(f"{side}_{figure}" for side in ("low", "high") for figure in ("recall", "precision", "f1")),
    *("mean_f1", "accuracy"),
)


def weighted_pearson(truth: Floats, columns: Floats, units: Units) -> Callable[[Floats], Floats]:
    """Return a function from rows of weights on the units to each column's r with the truth.

    r is NaN where either side is constant, or with fewer than three items.
    """
    present = ~np.isnan(columns)
    x, y = _standardised(columns, present), _standardised(truth[:, None], present)
    sums = units.sums(np.hstack([present, x, y, x * x, y * y, x * y]))

    def correlations(weights: Floats) -> Floats:
        n, *totals = np.split(weights @ sums, 6, axis=1)
        mean_x, mean_y, mean_xx, mean_yy, mean_xy = (total / np.maximum(n, 1) for total in totals)
        spread_x, spread_y = mean_xx - mean_x**2, mean_yy - mean_y**2
        defined = (n >= FEWEST_ITEMS) & (np.minimum(spread_x, spread_y) > 1e-12)
        spread = np.sqrt(np.where(defined, spread_x * spread_y, np.nan))
        r: Floats = np.clip((mean_xy - mean_x * mean_y) / spread, -1, 1)
        return r

    return correlations


def _standardised(values: Floats, present: Bools) -> Floats:
    """Centre and scale each column, so that sums of squares keep their precision."""
    mean = np.where(present, values, 0).sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    centred = np.where(present, values - mean, 0)
    largest = np.abs(centred).max(axis=0, initial=0)
    scaled: Floats = centred / np.where(largest > 0, largest, 1)
    return scaled


def pearson(truth: Floats, columns: Floats) -> Floats:
    """Return each column's Pearson r with the truth."""
    whole = Units(np.zeros(len(truth), dtype=np.int64), 1, by_group=False)
    r: Floats = weighted_pearson(truth, columns, whole)(np.ones((1, 1)))[0]
    return r


def spearman(truth: Floats, columns: Floats) -> Floats:
    """Return each column's rank correlation with the truth."""
    rho = []
    for column in columns.T:
        present = ~np.isnan(column)
        ranks = stats.rankdata(column[present])[:, None]
        rho.append(pearson(stats.rankdata(truth[present]), ranks)[0])
    return np.array(rho)


def pearson_draws(truth: Floats, columns: Floats, units: Units, seed: int) -> Floats:
    """Return each column's r in each resample. All columns share the resamples."""
    if not len(truth):
        return np.full((1, columns.shape[1]), np.nan)
    return bootstrap(weighted_pearson(truth, columns, units), units, seed=seed)


def spearman_draws(truth: Floats, columns: Floats, units: Units, seed: int) -> Floats:
    """Return each column's rank correlation in the same resamples, each of which is ranked anew."""

    def centred_ranks(values: Floats, weights: Floats) -> Floats:
        order = np.argsort(values)
        below = np.pad(weights[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
        first, last = (np.searchsorted(values[order], values, side) for side in ("left", "right"))
        return np.asarray(below[:, first] + below[:, last] - below[:, -1:])

    def rho(column: Floats, drawn: Floats) -> Floats:
        weights = drawn[:, units.of_row[present := ~np.isnan(column)]]
        x, y = (centred_ranks(values[present], weights) for values in (column, truth))
        spread = np.vecdot(weights * x, x) * np.vecdot(weights * y, y)
        return np.asarray(np.vecdot(weights * x, y) / np.sqrt(spread))

    if not len(truth):
        return np.full((1, columns.shape[1]), np.nan)
    return bootstrap(lambda w: np.column_stack([rho(c, w) for c in columns.T]), units, seed=seed)


def pearson_interval(r: Floats, draws: Floats, units: Units) -> Floats:
    """Return the percentile interval; where resamples never vary, as at r = 1, that of a count."""
    ends = percentile_interval(r, draws)
    bounded = interval(r, variance(draws), units.size, events=0, scale=(-1, 1))
    return np.where(ends[1] - ends[0] > 1e-9, ends, bounded)


def margins_from_best(draws: Floats, best: int, units: Units) -> Floats:
    """Return the half-width of each column's difference from the best, at 95% for all together.

    The best was picked on the same data, so the margin must hold for every two columns: it comes
    from the largest standardised difference in each resample, as in Tukey's method.
    """
    columns = np.ascontiguousarray(draws.T)
    largest, errors = np.zeros(len(draws)), []
    for column in columns:
        defined = ~np.isnan(differences := columns - column)
        counts = np.maximum(defined.sum(axis=1, keepdims=True), 1)
        differences[~defined] = 0
        centred = (differences - differences.sum(axis=1, keepdims=True) / counts) * defined
        errors.append(np.sqrt(np.vecdot(centred, centred) / counts[:, 0]))
        scaled = np.abs(centred) / np.maximum(errors[-1], 1e-9)[:, None]
        largest = np.maximum(largest, scaled.max(axis=0))
    # The standard errors are estimates too, so Student's t takes the place of the normal.
    freedom = max(units.size - 1, 1)
    critical = stats.t.isf(stats.norm.sf(np.quantile(largest, 0.95)), freedom)
    return np.asarray(critical * np.sqrt(units.size / freedom) * errors[best])


def class_figures(truth: Bools, predicted: Bools) -> dict[str, float]:
    """Return CLASS_FIGURES, where True is high. A figure with nothing to divide by is NaN."""
    figures = []
    for actual, guessed in ((~truth, ~predicted), (truth, predicted)):
        hits, there, claimed = (actual & guessed).sum(), actual.sum(), guessed.sum()
        figures += [_share(hits, there), _share(hits, claimed), _share(2 * hits, there + claimed)]
    figures += [(figures[2] + figures[5]) / 2, _share((truth == predicted).sum(), len(truth))]
    return dict(zip(CLASS_FIGURES, figures, strict=True))


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def mean_cut(values: Floats) -> float:
    """Return the mean, without the rounding noise that would put equal values below it."""
    mean = _share(math.fsum(values), len(values))
    equal = values[np.isclose(values, mean, rtol=1e-14, atol=0)]
    return float(equal.min()) if len(equal) else mean


def predict_high(values: Floats, cut: float, rising: bool) -> Bools:
    """Predict high from the cut up, or below the cut for an index that falls as the gold rises."""
    return values >= cut if rising else values < cut


def best_cut(truth: Bools, values: Floats) -> tuple[float, bool]:
    """Return the cut and direction with the best mean F1. Cuts lie midway between values."""
    levels, level_of = np.unique(values, return_inverse=True)
    if len(levels) < 2 or truth.all() or not truth.any():
        return -math.inf, bool(2 * truth.sum() >= len(truth))
    below = np.cumsum(np.bincount(level_of))[:-1]
    high_below = np.cumsum(np.bincount(level_of, truth))[:-1]
    n, highs = len(truth), truth.sum()
    # Rising, the items above a cut are called high; falling, those below it.
    hits = np.stack([highs - high_below, high_below])
    claimed = np.stack([n - below, below])
    low_hits = n - highs - claimed + hits
    mean_f1 = hits / (highs + claimed) + low_hits / (2 * n - highs - claimed)
    direction, at = np.unravel_index(mean_f1.round(12).argmax(), mean_f1.shape)
    return float(levels[at] + levels[at + 1]) / 2, bool(direction == 0)


def held_out_classes(truth: Bools, values: Floats, folds: Ints) -> Bools:
    """Predict each fold with the cut that does best on the others. Fold -1 is only learnt from."""
    predicted = np.zeros(len(truth), dtype=bool)
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        predicted[held] = predict_high(values[held], *best_cut(truth[~held], values[~held]))
    return predicted


def assign_folds(groups: Ints, folds: int, seed: int) -> Ints:
    """Number each row's fold. Groups are shuffled and dealt out whole, so none is in two folds."""
    names, group_of = np.unique(groups, return_inverse=True)
    dealt: Ints = np.random.default_rng(seed).permutation(len(names))[group_of] % folds
    return dealt


def combined_model(features: Floats, truth: Floats, groups: Ints, seed: int = 0) -> Pipeline:
    """Return the mean of a ridge regression and a forest, unfitted.

    The arguments are its training items, on whose groups the ridge's penalty is chosen.
    """
    prepare = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    ridge = Ridge(_best_penalty(truth, prepare.fit_transform(features), groups, seed))
    # Breiman's settings for regression forests, left untuned.
    trees = ExtraTreesRegressor(100, min_samples_leaf=5, max_features=1 / 3, random_state=seed)
    return make_pipeline(prepare, VotingRegressor([("ridge", ridge), ("trees", trees)]))


def _best_penalty(truth: Floats, features: Floats, groups: Ints, seed: int) -> float:
    """Choose the ridge's penalty on held-out groups of the training items."""
    folds = assign_folds(groups, INNER_FOLDS, seed)
    if folds.max() == 0:
        return float(np.median(PENALTIES))
    # One copy of the truth for each penalty lets a single fit try them all.
    copies = np.tile(truth[:, None], len(PENALTIES))
    errors = np.zeros(len(PENALTIES))
    for fold in np.unique(folds):
        held = folds == fold
        ridge = Ridge(PENALTIES, solver="svd").fit(features[~held], copies[~held])
        errors += ((ridge.predict(features[held]) - copies[held]) ** 2).sum(axis=0)
    return float(PENALTIES[errors.round(9).argmin()])


def prediction_figures(truth: Floats, predicted: Floats, units: Units, seed: int) -> Floats:
    """Return r, RMSE and quadratic kappa on the unrounded values: a row each, with low and high."""
    correlation = weighted_pearson(truth, predicted[:, None], units)
    gold, model = truth - truth.mean(), predicted - truth.mean()
    sums = units.sums(np.c_[np.ones(len(gold)), gold, model, gold * model, (gold - model) ** 2])

    def figures(weights: Floats) -> Floats:
        totals = (weights @ sums).T
        mean_gold, mean_model, mean_product, squared_error = totals[1:] / totals[0]
        covariance = mean_product - mean_gold * mean_model
        # The two variances and the squared difference of the means add up to this.
        by_chance = 2 * covariance + squared_error
        kappa = 2 * covariance / np.where(by_chance > 1e-12, by_chance, np.nan)
        return np.column_stack([correlation(weights), np.sqrt(squared_error), kappa])

    values, draws = figures(np.ones((1, units.size)))[0], bootstrap(figures, units, seed=seed)
    # What `chance_disagreement` gives for squared gaps, here from the gold's moments.
    square, fourth = np.mean(gold**2), np.mean(gold**4)
    chance = 2 * square**2 / max(fourth + 3 * square**2, 1e-24)
    spread, disputed = variance(draws[:, 2]), int(np.count_nonzero(sums[:, -1]))
    ends = [
        pearson_interval(values[0], draws[:, 0], units),
        percentile_interval(values[1], draws[:, 1]),
        kappa_interval(
            values[2], spread, units=units.size, items=len(gold), disputed=disputed, chance=chance
        ),
    ]
    return np.column_stack([values, ends])
