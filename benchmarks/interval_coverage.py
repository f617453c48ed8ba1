"""How often do the 95% intervals cover the truth, on small samples and near the ends of a scale?

Usage: interval_coverage.py [SAMPLES [SEED]]. Each cell of the grid is simulated SAMPLES times. To
keep that quick, a cell draws its resamples once and calls the kit's statistics on arrays; its first
sample also goes through `measure` or `measure_agreement`, which must give the same interval.
"""

import itertools
import sys
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.stats import multivariate_normal, norm

from paws_utils._stats.agreement import chance_disagreement, kappa_interval, scale_steps
from paws_utils._stats.bootstrap import Units, bootstrap, interval, percentile_interval, variance
from paws_utils._stats.measures import Ranking
from paws_utils.metrics import measure
from paws_utils.ratings import Ratings, load_rubric, measure_agreement

RESAMPLES = 500
UNITS, PREVALENCES = (30, 100, 300, 1000), (0.5, 0.05)
# The percentile bootstrap counts as sound in a cell where it covers this often.
SOUND = 94
Noise = Callable[[], np.ndarray]
# For each measure: its value in the sample and in each resample, and the kit's interval.
Found = dict[str, tuple[np.ndarray, np.ndarray]]


def accuracy(units: Units, noise: Noise, weights: np.ndarray, value: float, check: bool) -> Found:
    right = noise() < quantile(value)
    draws = weights @ np.bincount(units.of_row, right) / (weights @ np.bincount(units.of_row))
    ends = interval(draws[0], variance(draws[1:]), units.size)
    if check:
        scores = pd.DataFrame({"group": units.of_row, "label": 1, "score": right * 1.0})
        np.testing.assert_allclose(measure(scores, resamples=RESAMPLES)["accuracy_ci"], ends)
    return {"accuracy": (draws, ends)}


@cache
def quantile(share: float) -> float:
    return norm.ppf(share)


@cache
def separation(area: float, prevalence: float) -> float:
    """Return the distance between two normal classes that gives this area in the population."""
    recall = (np.arange(100_000) + 0.5) / 100_000

    def area_at(distance: float) -> float:
        false_alarms = (1 - prevalence) * norm.sf(distance + norm.isf(recall))
        return np.mean(prevalence * recall / (prevalence * recall + false_alarms))

    return brentq(lambda distance: area_at(distance) - area, 0, 10)


def areas(
    units: Units, noise: Noise, weights: np.ndarray, value: float, check: bool, prevalence: float
) -> Found:
    labels = (noise() < quantile(prevalence)).astype(int)
    scores = separation(value, prevalence) * labels + noise()
    ranking = Ranking(labels, scores, units)
    blocks = np.array_split(weights.astype(int), 1 + len(labels) // 100)
    draws = np.vstack([ranking.pr_areas(block) for block in blocks])
    with_rarer_class = min(len(np.unique(units.of_row[labels == label])) for label in (0, 1))
    ends = interval(draws[0], variance(draws[1:]), with_rarer_class)
    if check and labels.any():
        table = pd.DataFrame({"group": units.of_row, "label": labels, "score": scores})
        table.attrs["kind"] = "similarity"
        np.testing.assert_allclose(measure(table, resamples=RESAMPLES)["pr_auc_ci"], ends[:, 0])
    return {"PR-AUC": (draws[:, 0], ends[:, 0]), "average precision": (draws[:, 1], ends[:, 1])}


@cache
def cuts(points: int, prevalence: float) -> np.ndarray:
    """Cut a normal variable so that the scale's lower half has `prevalence` of the ratings."""
    shares = np.repeat([prevalence, 1 - prevalence], points // 2) / (points // 2)
    return norm.ppf(shares.cumsum()[:-1])


def quadratic_kappas(tables: np.ndarray) -> np.ndarray:
    gaps = scale_steps(tables.shape[-1]) ** 2
    by_chance = (tables.sum(axis=2) @ gaps * tables.sum(axis=1)).sum(axis=1)
    return 1 - (tables * gaps).sum(axis=(1, 2)) * tables.sum(axis=(1, 2)) / by_chance


@cache
def correlation(kappa: float, points: int, prevalence: float) -> float:
    """Return the correlation of two normal variables whose cut versions have this kappa."""
    edges = np.r_[-9, cuts(points, prevalence), 9]
    corners = np.stack(np.meshgrid(edges, edges), axis=-1)

    def kappa_at(r: float) -> float:
        below = multivariate_normal(cov=[[1, r], [r, 1]]).cdf(corners)
        return quadratic_kappas(np.diff(np.diff(below, axis=0), axis=1)[None])[0]

    return brentq(lambda r: kappa_at(r) - kappa, 0, 0.999999)


def kappa(
    units: Units,
    noise: Noise,
    weights: np.ndarray,
    value: float,
    check: bool,
    prevalence: float,
    name: str,
) -> Found:
    """The second rater is either always near the first, or the same but for random slips."""
    points, latent = 2 if name == "binary kappa" else 6, noise()
    if name.endswith("near misses"):
        r = correlation(value, points, prevalence)
        other = r * latent + np.sqrt(1 - r**2) * noise()
    else:
        other = np.where(noise() < quantile(value), latent, noise())
    first, second = rated = np.searchsorted(cuts(points, prevalence), [latent, other])
    cells = (units.of_row * points + first) * points + second
    by_unit = np.bincount(cells, minlength=units.size * points**2).reshape(units.size, -1)
    draws = quadratic_kappas((weights @ by_unit.astype(float)).reshape(-1, points, points))
    ends = kappa_interval(
        draws[0],
        variance(draws[1:]),
        units=units.size,
        items=len(first),
        disputed=len(np.unique(units.of_row[first != second])),
        chance=chance_disagreement(np.bincount(rated.flat, None, points), scale_steps(points) ** 2),
    )
    if check:
        np.testing.assert_allclose(public_kappa_interval(rated, units, points), ends, atol=1e-9)
    return {name: (draws, ends)}


def public_kappa_interval(rated: np.ndarray, units: Units, points: int) -> np.ndarray:
    items = pd.DataFrame({"item": np.arange(rated.shape[1]), "group": units.of_row}).astype(str)
    table = items[["item"]].assign(A=rated[0], B=rated[1]).melt("item", var_name="rater")
    rubric = load_rubric({"dimensions": {"x": {"min": 0, "max": points - 1}}})
    ratings = Ratings(table.assign(dimension="x"), items, rubric, "simulated")
    found = measure_agreement(ratings, resamples=RESAMPLES).table.set_index("coefficient")
    return found.loc["kappa_quadratic", ["low", "high"]].to_numpy(dtype=float)


KAPPAS = ("binary kappa", "six-point kappa, near misses", "six-point kappa, slips")
SETTINGS = [
    *((accuracy, value) for value in (0.5, 0.8, 0.9, 0.95, 0.99)),
    *itertools.product([areas], (0.6, 0.9, 0.99), PREVALENCES),
    *itertools.product([kappa], (0.3, 0.6, 0.9, 0.99), PREVALENCES, KAPPAS),
]


def simulate(size: int, grouped: bool, setting: tuple, samples: int, seed: list) -> pd.DataFrame:
    """Groups have one to nine rows, and share half the variance of everything that is random."""
    rule, value, *options = setting
    generator = np.random.default_rng(seed)
    resamples = bootstrap(lambda w: w, Units(np.arange(size), size, True), resamples=RESAMPLES)
    weights, rows = np.vstack([np.ones(size), resamples]), []
    for sample in range(samples):
        group = np.repeat(np.arange(size), generator.integers(1, 10, size) if grouped else 1)

        def noise(group: np.ndarray = group) -> np.ndarray:
            return (generator.normal(size=size)[group] + generator.normal(size=len(group))) / 2**0.5

        with np.errstate(divide="ignore", invalid="ignore"):
            found = rule(Units(group, size, True), noise, weights, value, not sample, *options)
        for name, (draws, (low, high)) in found.items():
            if not np.isnan(draws[0]):
                assert low <= draws[0] <= high and low < high
                least, most = percentile_interval(draws[0], draws[1:])
                rows.append((name, low <= value <= high, least <= value <= most))
    covered = pd.DataFrame(rows, columns=["measure", "kit", "percentile"]).groupby("measure")
    cell = {"units": size, "grouped": grouped, "value": value, "prevalence": [*options, 0.5][0]}
    return (100 * covered.mean()).assign(**cell, defined=covered.size()).reset_index()


def main(samples: int = 1200, seed: int = 0) -> None:
    grid = enumerate(itertools.product(UNITS, (False, True), SETTINGS))
    cells = pd.concat([simulate(*cell, samples, [seed, place]) for place, cell in grid])
    cells["error"] = np.sqrt(cells["kit"] * (100 - cells["kit"]) / cells["defined"])
    cells["under"], cells["sound"] = cells["kit"] < 92, cells["percentile"] >= SOUND
    cells["over"] = cells["sound"] & (cells["kit"] > 97)
    summary = cells.groupby("measure", sort=False).agg(
        cells=("kit", "size"),
        lowest=("kit", "min"),
        median=("kit", "median"),
        under_92=("under", "sum"),
        percentile_lowest=("percentile", "min"),
        percentile_sound=("sound", "sum"),
        of_those_over_97=("over", "sum"),
    )
    print(f"Coverage in percent, from {samples} samples a cell and {RESAMPLES} resamples each.")
    print(summary.round(1).to_string(), "\n\nCells that miss, with their Monte Carlo error:")
    print(cells[cells["under"] | cells["over"]].iloc[:, :-3].round(2).to_string(index=False))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
