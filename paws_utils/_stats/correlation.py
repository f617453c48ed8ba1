"""How closely columns of numbers follow a truth: correlations and errors, with their intervals.

NaN in a column leaves that item out of the column's figures. A correlation is NaN where either
side is constant, or with fewer than three items.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from paws_utils._stats import Bools, Floats
from paws_utils._stats.agreement import kappa_interval
from paws_utils._stats.bootstrap import Units, bootstrap, interval, percentile_interval, variance

FEWEST_ITEMS = 3
# Rows of weights on the units go in, and a row of results for each comes out. See `bootstrap`.
Statistic = Callable[[Floats], Floats]


def weighted_pearson(truth: Floats, columns: Floats, units: Units) -> Statistic:
    """Return the statistic that gives each column's Pearson r with the truth."""
    present = ~np.isnan(columns)
    x, y = _standardised(columns, present), _standardised(truth[:, None], present)
    sums = units.sums(np.hstack([present, x, y, x * x, y * y, x * y]))

    def correlations(weights: Floats) -> Floats:
        n, *totals = np.split(weights @ sums, 6, axis=1)
        mean_x, mean_y, mean_xx, mean_yy, mean_xy = (total / np.maximum(n, 1) for total in totals)
        variance_x, variance_y = mean_xx - mean_x**2, mean_yy - mean_y**2
        defined = (n >= FEWEST_ITEMS) & (np.minimum(variance_x, variance_y) > 1e-12)
        spread = np.sqrt(np.where(defined, variance_x * variance_y, np.nan))
        return np.asarray(np.clip((mean_xy - mean_x * mean_y) / spread, -1, 1))

    return correlations


def _standardised(values: Floats, present: Bools) -> Floats:
    """Centre and scale each column, so that sums of squares keep their precision."""
    mean = np.where(present, values, 0).sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    centred = np.where(present, values - mean, 0)
    largest = np.abs(centred).max(axis=0, initial=0)
    return np.asarray(centred / np.where(largest > 0, largest, 1))


def weighted_spearman(truth: Floats, columns: Floats, units: Units) -> Statistic:
    """Return the statistic that gives each column's rank correlation, ranking every resample."""

    def rho(column: Floats, unit_weights: Floats) -> Floats:
        present = ~np.isnan(column)
        weights = unit_weights[:, units.of_row[present]]
        x, y = _centred_ranks(column[present], weights), _centred_ranks(truth[present], weights)
        variances = np.vecdot(weights * x, x) * np.vecdot(weights * y, y)
        defined = (weights.sum(axis=1) >= FEWEST_ITEMS) & (variances > 0)
        return np.asarray(np.vecdot(weights * x, y) / np.sqrt(np.where(defined, variances, np.nan)))

    return lambda weights: np.column_stack([rho(column, weights) for column in columns.T])


def _centred_ranks(values: Floats, weights: Floats) -> Floats:
    """For each row of weights, give each value the weight below it minus the weight above it."""
    order = np.argsort(values)
    running = np.pad(weights[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    below = running[:, np.searchsorted(values[order], values, "left")]
    above = running[:, -1:] - running[:, np.searchsorted(values[order], values, "right")]
    return np.asarray(below - above)


Method = Callable[[Floats, Floats, Units], Statistic]


def correlation(truth: Floats, columns: Floats, method: Method = weighted_pearson) -> Floats:
    """Return each column's correlation with the truth."""
    one_unit = Units(np.zeros(len(truth), dtype=np.int64), 1, by_group=False)
    return np.asarray(method(truth, columns, one_unit)(np.ones((1, 1)))[0])


def pearson(truth: Floats, columns: Floats) -> Floats:
    """Return each column's Pearson r with the truth."""
    return correlation(truth, columns, weighted_pearson)


@dataclass(frozen=True)
class Correlations:
    """Each column's correlation, and its value in each resample. Columns share the resamples."""

    values: Floats
    draws: Floats
    units: Units

    def interval(self) -> Floats:
        """Return the percentile interval, or a binomial one where resamples never vary (r = 1)."""
        ends = percentile_interval(self.values, self.draws)
        spread = variance(self.draws)
        binomial = interval(self.values, spread, self.units.size, events=0, scale=(-1, 1))
        return np.where(ends[1] - ends[0] > 1e-9, ends, binomial)

    def gaps_to_best(self) -> tuple[Floats, Floats]:
        """Return how far each |r| falls short of the largest, and the gaps' 95% margins of error.

        The best was picked on the same data, so the margins must hold for every two columns at
        once. They come from the largest standardised difference in each resample (Tukey's method).
        """
        sizes, size_draws = np.abs(self.values), np.ascontiguousarray(np.abs(self.draws).T)
        best = int(np.nan_to_num(sizes, nan=-1).argmax())
        largest, standard_errors = np.zeros(len(self.draws)), []
        for column in size_draws:
            deviations, errors = _deviations(size_draws - column)
            standardised = np.abs(deviations) / np.maximum(errors, 1e-9)[:, None]
            largest = np.maximum(largest, standardised.max(axis=0))
            standard_errors.append(errors)
        # The standard errors are estimates too, so Student's t takes the place of the normal.
        freedom = max(self.units.size - 1, 1)
        critical = stats.t.isf(stats.norm.sf(np.quantile(largest, 0.95)), freedom)
        margins = critical * np.sqrt(self.units.size / freedom) * standard_errors[best]
        return sizes[best] - sizes, margins


def _deviations(rows: Floats) -> tuple[Floats, Floats]:
    """Return each row minus its mean, with 0 for NaN, and each row's standard deviation."""
    defined = ~np.isnan(rows)
    counts, filled = np.maximum(defined.sum(axis=1), 1), np.where(defined, rows, 0)
    deviations = np.where(defined, filled - (filled.sum(axis=1) / counts)[:, None], 0)
    return deviations, np.sqrt(np.vecdot(deviations, deviations) / counts)


def correlate(
    truth: Floats, columns: Floats, units: Units, seed: int, method: Method = weighted_pearson
) -> Correlations:
    """Correlate each column with the truth, on all items and in each resample of the units."""
    values = correlation(truth, columns, method)
    if not len(truth):
        return Correlations(values, values[None, :], units)
    return Correlations(values, bootstrap(method(truth, columns, units), units, seed=seed), units)


def prediction_figures(truth: Floats, predicted: Floats, units: Units, seed: int) -> Floats:
    """Return r, RMSE and quadratic kappa on the unrounded values: a row each, with low and high."""
    pearson_r = weighted_pearson(truth, predicted[:, None], units)
    gold, model = truth - truth.mean(), predicted - truth.mean()
    squared_errors = (gold - model) ** 2
    sums = units.sums(np.c_[np.ones(len(gold)), gold, model, gold * model, squared_errors])

    def figures(weights: Floats) -> Floats:
        totals = (weights @ sums).T
        mean_gold, mean_model, mean_product, squared_error = totals[1:] / totals[0]
        covariance = mean_product - mean_gold * mean_model
        # The two variances and the squared difference of the means add up to this.
        by_chance = 2 * covariance + squared_error
        kappa = 2 * covariance / np.where(by_chance > 1e-12, by_chance, np.nan)
        return np.column_stack([pearson_r(weights), np.sqrt(squared_error), kappa])

    r, rmse, kappa = figures(np.ones((1, units.size)))[0]
    r_draws, rmse_draws, kappa_draws = bootstrap(figures, units, seed=seed).T
    # What `chance_disagreement` gives for squared gaps, here from the gold's moments.
    second, fourth = np.mean(gold**2), np.mean(gold**4)
    kappa_ends = kappa_interval(
        kappa,
        variance(kappa_draws),
        units=units.size,
        items=len(gold),
        disputed=int(np.count_nonzero(units.sums(squared_errors))),
        chance=2 * second**2 / max(fourth + 3 * second**2, 1e-24),
    )
    return np.array(
        [
            [r, *Correlations(r, r_draws, units).interval()],
            [rmse, *percentile_interval(rmse, rmse_draws)],
            [kappa, *kappa_ends],
        ]
    )
