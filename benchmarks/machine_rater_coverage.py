"""How often do the 95% intervals of 11_machine_raters cover the truth?

Usage: machine_rater_coverage.py [SAMPLES [SEED]]. The truth of a cell is the figure's value on
400,000 items. A sample in which a figure is undefined has no interval.
"""

import itertools
import sys

import numpy as np
import pandas as pd
from scipy.stats import norm

from paws_utils._stats.machines import figures, with_intervals

RESAMPLES, POPULATION = 500, 400_000
# Groups, and the items in each.
SIZES = [(30, 1), (10, 3), (100, 1), (30, 4), (300, 1), (1000, 1)]
# Each point's share of the ratings.
SCALES = {
    "six points": [1 / 6] * 6,
    "six points, lopsided": [0.02] * 5 + [0.9],
    "yes or no": [0.5, 0.5],
    "yes or no, lopsided": [0.95, 0.05],
    "categories": [0.4, 0.3, 0.3],
    "categories, lopsided": [0.9, 0.05, 0.05],
}
# The number of people and their noise; the machine's noise, bias and share of random answers.
MACHINES = {
    "like a person": (2, 0.5, 0.5, 0, 0),
    "weak and biased": (3, 0.5, 1.2, -0.4, 0),
    "close, with rare slips": (3, 0.2, 0.1, 0, 0.03),
    "between the points": (2, 0.7, 0.5, 0, 0),
}


def ratings(generator: np.random.Generator, size: tuple, scale: str, machine: str) -> tuple:
    """Cut noisy views of a true score. Half its variance, and the machine's, is the group's."""
    raters, noise, own_noise, bias, slips = MACHINES[machine]
    groups = np.repeat(np.arange(size[0]), size[1])

    def normal() -> np.ndarray:
        return (
            generator.normal(size=size[0])[groups] + generator.normal(size=len(groups))
        ) / 2**0.5

    true, cuts = normal(), norm.ppf(np.cumsum(SCALES[scale])[:-1])
    seen = true[:, None] + noise * generator.normal(size=(len(true), raters))
    people = 1.0 + np.searchsorted(cuts, seen / np.hypot(1, noise))
    own = (true + own_noise * normal() + bias) / np.hypot(1, own_noise)
    answers = 1.0 + np.searchsorted(cuts, own)
    if machine == "between the points":
        answers = 1 + norm.cdf((own[:, None] - cuts) / 0.7).sum(axis=1)
    at_random = generator.integers(1, len(cuts) + 2, len(true))
    return people, np.where(generator.random(len(true)) < slips, at_random, answers), groups


def simulate(size: tuple, scale: str, machine: str, samples: int, seed: list) -> list:
    points, categories = 1.0 + np.arange(len(SCALES[scale])), scale.startswith("categories")
    generator = np.random.default_rng(seed)
    people, answers, _ = ratings(generator, (POPULATION, 1), scale, machine)
    truth = figures(people, answers, categories, range(people.shape[1]))
    rows = []
    for sample in range(samples):
        drawn = ratings(generator, size, scale, machine)
        found = with_intervals(
            *drawn, points=points, categories=categories, resamples=RESAMPLES, seed=sample
        )
        for name in found.keys() & truth.keys():
            low, high = found[f"{name}_low"], found[f"{name}_high"]
            rows.append(
                (name, size, scale, machine, 100 * (low <= truth[name] <= high), high - low)
            )
    return rows


def main(samples: int = 1000, seed: int = 0) -> None:
    rows = []
    for place, cell in enumerate(itertools.product(SIZES, SCALES, MACHINES)):
        if not (cell[1].startswith("categories") and cell[2] == "between the points"):
            rows += simulate(*cell, samples, [seed, place])
    keys = ["figure", "size", "scale", "machine"]
    cells = pd.DataFrame(rows, columns=[*keys, "covered", "width"]).groupby(keys, as_index=False)
    cells = cells.agg(covered=("covered", "mean"), width=("width", "median"), n=("width", "size"))
    cells["lopsided"] = cells["scale"].str.endswith("lopsided")
    print(f"Coverage in percent, from {samples} samples a cell and {RESAMPLES} resamples each.")
    for by in (["figure"], ["figure", "lopsided"], ["size"]):
        print(cells.groupby(by)["covered"].agg(["size", "min", "median"]).round(1).to_string())
    widths = cells.pivot_table("width", ["figure", "lopsided"], "size", "median")
    print(f"\nMedian width:\n{widths.round(2).to_string()}\n\nThe lowest cells:")
    print(cells.nsmallest(12, "covered").round(2).to_string(index=False))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
