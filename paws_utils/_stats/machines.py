"""One machine against several people: its figures, their intervals, and the alt-test.

`people` has a row an item and a column a rater, with NaN where one gave no rating. Every figure is
made of means over the items, so that a weighted `mean` gives its resamples.
"""

from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from paws_utils._stats import Bools, Floats, Ints

Mean = Callable[[Any], Any]
FEWEST_ITEMS = 30  # for a rater to be tested
FEWEST_GROUPS = 10  # for an interval
_UNSEEN = 0.5  # the unseen item's mean weight


def _against_gold(people: Floats, machine: Floats, mean: Mean) -> dict[str, Any]:
    """The machine's r, kappa and SMD against the mean rating, and its kappa with one person."""
    gold, n = np.nanmean(people, axis=1), len(people)

    def covariance(x: Floats, y: Floats) -> Any:
        x, y = x - x[0], y - y[0]  # so that a constant gives exactly 0
        return (mean(x * y) - mean(x) * mean(y)).round(12)

    shared, shift = covariance(gold, machine), mean(machine - gold)
    of_gold, of_machine = covariance(gold, gold), covariance(machine, machine)
    by_chance = of_gold + of_machine + shift**2
    return {
        "r": shared / np.sqrt(of_gold * of_machine),
        "qwk": 2 * shared / by_chance,
        "smd": shift / np.sqrt(of_gold) * np.sqrt(1 - 1 / n),
        # One person's ratings vary as much as the gold does, and then around it too.
        "kappa_single": 2 * shared / (by_chance + mean(np.nanvar(people, axis=1))),
    }


def _prmse(people: Floats, machine: Floats, mean: Mean) -> Floats:
    """1 less the machine's squared error on the true scores, over their variance."""
    counts, gold, n = np.isfinite(people).sum(axis=1), np.nanmean(people, axis=1), len(people)
    per_item = mean(counts)
    rater_error = mean(np.nanvar(people, axis=1) * counts) / mean(counts - 1)
    between = mean(counts * gold**2) - mean(counts * gold) ** 2 / per_item
    true_variance = (n * between - (n - 1) * rater_error) / (
        n * per_item - mean(counts**2) / per_item
    )
    error = (mean(counts * (gold - machine) ** 2) - rater_error) / per_item
    return np.where(true_variance > 1e-9, 1 - error / true_variance, np.nan)


def _against_categories(people: Floats, machine: Floats, mean: Mean) -> dict[str, Any]:
    """Agreement with one person, and the same beyond chance."""
    exact = chance = 0
    for category in np.unique(machine):
        share = (people == category).sum(axis=1) / np.isfinite(people).sum(axis=1)
        exact += mean(share * (machine == category))
        chance += mean(share) * mean(machine == category)
    return {"exact": exact, "kappa_single": (exact - chance) / (1 - chance)}


def _items_of(people: Floats) -> Bools:
    """For each rater, which items they rated along with somebody else."""
    return np.asarray(np.isfinite(people).T & (np.isfinite(people).sum(axis=1) > 1))


def tested_raters(people: Floats) -> list[int]:
    """List the raters who share enough items with others for the alt-test."""
    return [rater for rater, items in enumerate(_items_of(people)) if items.sum() >= FEWEST_ITEMS]


def _leads(people: Floats, machine: Floats, rater: int, categories: bool) -> Floats:
    """1 where the rater is closer to the other raters, -1 where the machine is, 0 for a tie."""
    others = np.delete(people, rater, axis=1)
    gaps = np.abs([others - people[:, [rater]], others - machine[:, None]])
    person, model = np.nansum(gaps > 0 if categories else gaps**2, axis=2).round(9)
    return np.asarray(np.sign(model - person))


@np.errstate(divide="ignore", invalid="ignore")
def winning_rate(people: Floats, machine: Floats, categories: bool, epsilon: float) -> float:
    """Return the share of the raters that the machine beats, or NaN if none can be tested."""
    # scipy.stats loads slowly, and the other notebooks on ratings do without it.
    from scipy.stats import false_discovery_control

    p_values, items = [], _items_of(people)
    for rater in tested_raters(people):
        lead = _leads(people[items[rater]], machine[items[rater]], rater, categories)
        t = (lead.mean() - epsilon) / lead.std(ddof=1) * np.sqrt(len(lead))
        p_values.append(np.nan_to_num(stdtr(len(lead) - 1, t), nan=1))
    # Benjamini and Yekutieli's correction, since the raters' tests share their items.
    beaten = false_discovery_control(p_values, method="by") <= 0.05
    return float(beaten.mean()) if p_values else np.nan


def figures(
    people: Floats, machine: Floats, categories: bool, raters: Iterable[int], mean: Mean = np.mean
) -> dict[str, Any]:
    """Return all that has an interval. The advantage is over the `raters` who can be tested."""
    items = _items_of(people)
    shares = [
        mean((_leads(people, machine, rater, categories) <= 0) & items[rater]) / mean(items[rater])
        for rater in raters
    ]
    found = {"advantage": np.mean(shares, axis=0)} if shares else {}
    if categories:
        return found | _against_categories(people, machine, mean)
    return found | _against_gold(people, machine, mean) | {"prmse": _prmse(people, machine, mean)}


def _with_unseen(people: Floats, machine: Floats, ends: list[float]) -> tuple[Floats, Floats]:
    """Add the eight unseen items, rated by the people who rated a typical one."""
    counts = np.isfinite(people).sum(axis=1)
    several = np.flatnonzero(counts >= min(2, counts.max()))
    has_rated = np.isfinite(people[several[np.argsort(counts[several])[len(several) // 2]]])
    first, second, machines = np.array(list(product(ends, repeat=3))).T
    in_turn = np.where(has_rated.cumsum() % 2, first[:, None], second[:, None])
    return np.r_[people, np.where(has_rated, in_turn, np.nan)], np.r_[machine, machines]


def _random_means(groups: Ints, resamples: int, seed: int) -> Mean:
    """A mean that gives a row for each unseen item, and a column for each draw of the weights."""
    generator, sizes, n = np.random.default_rng(seed), np.bincount(groups), len(groups)
    weights = generator.exponential(size=(resamples, len(sizes)))
    unseen = generator.gamma(_UNSEEN, size=resamples) * np.sqrt(sizes.mean())
    total = weights @ sizes + unseen
    return lambda x: (weights @ np.bincount(groups, x[:n]) + np.outer(x[n:], unseen)) / total


def _widest(draws: Floats, tail: float) -> tuple[float, float]:
    """The outermost ends over the unseen items. An undefined draw could lie anywhere."""
    lows, highs = (np.where(np.isnan(draws), end, draws) for end in (-np.inf, np.inf))
    low = np.quantile(lows, tail, axis=1, method="lower").min()
    return low, np.quantile(highs, 1 - tail, axis=1, method="higher").max()


@np.errstate(divide="ignore", invalid="ignore")
def with_intervals(
    people: Floats,
    machine: Floats,
    groups: Ints,
    *,
    points: Floats,
    categories: bool,
    resamples: int,
    seed: int,
) -> dict[str, float]:
    """Return the figures that are defined, each with NAME_low and NAME_high.

    The Bayesian bootstrap cannot show what a sample lacks, such as a gross error, so an unseen item
    joins with a small weight. Its people and its machine each stand at either end of the scale, and
    the interval is the widest of those eight cases. `groups` are numbered from 0, with no gaps.
    """
    raters = tested_raters(people)
    found = figures(people, machine, categories, raters)
    found = {name: float(value) for name, value in found.items() if np.isfinite(value)}
    if groups.max() + 1 < FEWEST_GROUPS:
        return found
    # Categories have no ends, so the rarest and the commonest stand in for them.
    ranked = (
        sorted(points, key=lambda point: (people == point).sum()) if categories else list(points)
    )
    extended = _with_unseen(people, machine, [ranked[0], ranked[-1]])
    draws = figures(*extended, categories, raters, _random_means(groups, resamples, seed))
    # Few groups understate their own spread, so the tails go by Student's t.
    size = max(len(groups) ** 2 / (np.bincount(groups) ** 2).sum(), 2)
    tail = ndtr(stdtrit(size - 1, 0.025) * np.sqrt((size + 1) / (size - 1)))
    for name, value in list(found.items()):
        low, high = _widest(draws[name], tail)
        high = high if name == "smd" else min(high, 1)  # no other true value is above 1
        found[f"{name}_low"], found[f"{name}_high"] = min(low, value), max(high, value)
    return found
