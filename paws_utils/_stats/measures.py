"""The protocol's measures, their resamples and paired tests. A NaN score is an unanswered pair."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from paws_utils._stats import Bools, Floats, Ints
from paws_utils._stats.bootstrap import Units, bootstrap, interval, percentile_interval, variance

THRESHOLD = 0.5
UNANSWERED = -1
ALPHA = 0.05
POWER = 0.8
_NEARLY_ALL = 0.95


def predictions(scores: ArrayLike, threshold: float = THRESHOLD) -> Ints:
    """Return 1 where a score reaches the threshold, 0 below it, and UNANSWERED for NaN."""
    values = np.asarray(scores, dtype=np.float64)
    return np.where(np.isnan(values), UNANSWERED, values >= threshold)


def is_right(labels: ArrayLike, scores: ArrayLike, threshold: float = THRESHOLD) -> Bools:
    """Say for each pair whether the prediction is right. An unanswered pair is wrong."""
    return np.asarray(predictions(scores, threshold) == np.asarray(labels))


def one_answer(labels: Ints, scores: ArrayLike, threshold: float = THRESHOLD) -> int | None:
    """Return the answer that nearly all answered pairs of each class get, if there is one.

    Taking the classes apart spares a good model on data where one class is rare.
    """
    said = predictions(scores, threshold)
    classes = [said[(labels == label) & (said != UNANSWERED)] for label in (0, 1)]
    for answer in (0, 1):
        if all(len(each) and (each == answer).mean() >= _NEARLY_ALL for each in classes):
            return answer
    return None


def accuracy_with_interval(
    right: Bools, units: Units, subsets: Bools | None = None, *, resamples: int, seed: int
) -> Floats:
    """Return accuracy, low and high along the first axis: in all, or for each column of subsets."""
    inside = np.ones(len(right), dtype=bool) if subsets is None else subsets
    hits, sizes = units.sums((inside.T & right).T), units.sums(inside)
    draws = bootstrap(lambda w: w @ hits / (w @ sizes), units, resamples=resamples, seed=seed)
    accuracy = hits.sum(axis=0) / sizes.sum(axis=0)
    return np.array([accuracy, *interval(accuracy, variance(draws), np.count_nonzero(sizes, 0))])


MEASURES = ("accuracy", "pr_auc", "average_precision")
# Few enough weights at a time that all the running sums stay in the processor's cache.
_BLOCK_CELLS = 48_000


def resample_measures(
    labels: Ints, models: Sequence[tuple[Floats, float]], units: Units, *, resamples: int, seed: int
) -> Floats:
    """Return MEASURES by resample, model and measure, from each model's scores and cut.

    All models see the same resamples.
    """
    statistics = [weighted_measures(labels, scores, units, cut) for scores, cut in models]

    def statistic(weights: Floats) -> Floats:
        # Running sums of integers are exact, and much quicker than those of floats.
        counts = weights.astype(np.int64)
        return np.stack([measures(counts) for measures in statistics], axis=1)

    block = max(1, _BLOCK_CELLS // len(units.of_row))
    return bootstrap(statistic, units, resamples=resamples, seed=seed, block=block)


def informative_units(labels: Ints, scores: Floats, units: Units) -> Ints:
    """Count the units behind each of MEASURES. The areas rest on those with the rarer class."""
    answered = ~np.isnan(scores)
    rarer = min(len(np.unique(units.of_row[answered & (labels == label)])) for label in (0, 1))
    return np.array([units.size, rarer, rarer])


def weighted_measures(
    labels: Ints, scores: Floats, units: Units, cut: float = THRESHOLD
) -> Callable[[Ints], Floats]:
    """Sort once, so that a resample costs only running sums of its weights."""
    correct = is_right(labels, scores, cut)
    totals = units.sums(np.c_[correct, np.ones(len(labels))]).astype(np.int64).T
    order = np.argsort(-scores)[: np.count_nonzero(~np.isnan(scores))]
    positives, negatives = order[labels[order] == 1], order[labels[order] == 0]
    # Recall moves, and area is added, only at the scores that some paraphrase has.
    levels, tied = np.unique(-scores[positives], return_counts=True)
    positives_through = np.r_[0, np.cumsum(tied)]
    negatives_above = np.searchsorted(-scores[negatives], levels, side="left")
    negatives_through = np.searchsorted(-scores[negatives], levels, side="right")
    positive_units, negative_units = units.of_row[positives], units.of_row[negatives]
    shared_levels = (negatives_above != negatives_through).any()

    def measures(weights: Ints) -> Floats:
        hits = _running_sums(weights, positive_units).take(positives_through, axis=1).astype(float)
        misses = _running_sums(weights, negative_units)
        before, after = hits[:, :-1], hits[:, 1:]
        gained = after - before
        missed = misses.take(negatives_above, axis=1).astype(float)
        # The curve starts at a precision of 1, where nothing is predicted yet: fmin turns 0/0 to 1.
        left = np.vecdot(gained, np.fmin(before / (before + missed), 1))
        missed = misses.take(negatives_through, axis=1) if shared_levels else missed
        right = np.vecdot(gained, np.fmin(after / (after + missed), 1))
        paraphrases = np.where(misses[:, -1] > 0, hits[:, -1], np.nan)
        right_answers, pairs = np.vecdot(weights, totals[:, None])
        return np.column_stack(
            [right_answers / pairs, (left + right) / 2 / paraphrases, right / paraphrases]
        )

    return measures


def _running_sums(weights: Ints, units: Ints) -> Ints:
    sums = np.zeros((len(weights), len(units) + 1), dtype=np.int64)
    np.cumsum(weights.take(units, axis=1), axis=1, out=sums[:, 1:])
    return sums


def over_pairs_and_seeds(draws: Floats, units: int, *seeds: Floats) -> tuple[Floats, Floats]:
    """Return the standard error of a mean over seeds, or of a difference of two such means.

    Each of `seeds` holds a model's values, a row a seed. Their variance adds to the bootstrap's.
    The second result is the degrees of freedom, by Welch and Satterthwaite.
    """
    parts = [(variance(draws), max(units - 1, 1))]
    parts += [(v.var(axis=0, ddof=1) / len(v), len(v) - 1) for v in seeds if len(v) > 1]
    total = np.sum([part for part, _ in parts], axis=0)
    divisor = np.sum([part**2 / freedom for part, freedom in parts], axis=0)
    return np.sqrt(total), np.fmax(total**2 / np.where(divisor > 0, divisor, np.nan), 1)


def over_seeds(
    values: Floats, draws: Floats, units: Units, informative: ArrayLike
) -> dict[str, Floats]:
    """Return the mean of `values`, a row a seed, with its interval and their standard deviation."""
    error, freedom = over_pairs_and_seeds(draws, units.size, values)
    spread = np.full(values.shape[1], np.nan)
    if len(values) > 1:
        error = error * stats.t.isf(ALPHA / 2, freedom) / stats.norm.isf(ALPHA / 2)
        spread = values.std(axis=0, ddof=1)
    low, high = interval(values.mean(axis=0), error**2, informative)
    return {"value": values.mean(axis=0), "low": low, "high": high, "sd": spread}


def difference(
    a: Floats, b: Floats, draws: Floats, units: Units, differing: Ints, informative: ArrayLike
) -> dict[str, Floats]:
    """Return A less B, each a row a seed, with its interval and p, from `draws` of it."""
    gap = a.mean(axis=0) - b.mean(axis=0)
    error, freedom = over_pairs_and_seeds(draws, units.size, a, b)
    if len(a) == len(b) == 1:
        low, high = percentile_interval(gap, draws)
    else:
        margin = error * stats.t.isf(ALPHA / 2, freedom)
        low, high = gap - margin, gap + margin
    # Where no resample differs, this share of units could still differ without being drawn.
    unseen = (1 - (ALPHA / 2) ** np.divide(1, informative)) * (high - low < 1e-12)
    low, high = np.clip([low - unseen, high + unseen], -1, 1)
    p = np.array(list(map(paired_p, gap, error, freedom, differing)))
    return {"difference": gap, "low": low, "high": high, "p": p}


def power(a: Floats, b: Floats, draws: Floats, units: Units, pairs: ArrayLike) -> dict[str, Floats]:
    """Return the smallest gap that one test finds four times in five, and the pairs that the gap
    between A and B needs for that. More pairs do not shrink the spread over seeds, so no number of
    them may be enough: that is NaN, as are both figures for two models that never differ.
    """
    error, freedom = over_pairs_and_seeds(draws, units.size, a, b)
    law = stats.norm if len(a) == len(b) == 1 else stats.t(freedom)
    errors = law.isf(ALPHA / 2) + law.ppf(POWER)
    gap, of_pairs = a.mean(axis=0) - b.mean(axis=0), variance(draws)
    room = (gap / errors) ** 2 - (error**2 - of_pairs)
    is_possible = (room > 1e-15) & (of_pairs > 1e-24)
    needed = np.ceil(np.multiply(pairs, of_pairs) / np.where(is_possible, room, np.nan))
    return {"detectable": np.where(error > 1e-12, errors * error, np.nan), "pairs_needed": needed}


def paired_p(difference: float, error: float, freedom: float, differing_units: int) -> float:
    """Return the two-sided p-value of a difference, from its standard error and Student's t.

    Counting the resamples beyond zero would stop at p = 0.001, too coarse for Holm's correction
    over many models. The floor is the least p that exchanging the two models within each unit
    could give, so a handful of differing units is never significant.
    """
    if np.isnan(difference + error):
        return np.nan
    if abs(difference) < 1e-12:
        return 1.0
    p = 2 * stats.t.sf(abs(difference) / error, freedom) if error else 0.0
    return float(min(1.0, max(p, 0.5 ** (differing_units - 1))))


def mcnemar_p(right_to_wrong: int, wrong_to_right: int) -> float:
    """Return the exact two-sided McNemar p-value, which treats rows as independent."""
    flips = right_to_wrong + wrong_to_right
    return float(stats.binomtest(right_to_wrong, flips).pvalue) if flips else 1.0


def holm(p_values: ArrayLike) -> Floats:
    """Adjust p-values by Holm's step-down method. NaN stays NaN and counts as no test."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
