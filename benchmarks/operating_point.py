"""Does the cut for `target_precision` keep its promise? Usage: operating_point.py [RUNS]

Each run chooses a cut on simulated pairs, and its true precision is read off two million more.
A miss is a cut whose true precision is under the target, which should happen in at most 5% of runs.
Beside the kit stands the obvious rule: the lowest cut whose one-sided 95% bound reaches the target.
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import beta

from paws_utils._stats import Floats, Ints
from paws_utils._stats.thresholds import precise_threshold

TARGET = 0.9
# From a pair's score to its chance of being a paraphrase. Scores are standard normal.
MODELS: dict[str, Callable[[Floats], Floats]] = {
    "strong": lambda score: expit(5 * score),
    "weak": lambda score: expit(2 * score),
    "level just under the target": lambda score: np.where(score > 0, TARGET - 0.005, 0.1),
    "worse at the very top": lambda score: np.where(score > 2.3, 0.5, expit(5 * score)),
}


def simulate(
    generator: np.random.Generator, model: str, pairs: int, group_size: int
) -> tuple[Ints, Floats, Ints]:
    """Return labels, scores and groups. A group's pairs score alike, and err together."""
    groups = np.arange(pairs) // group_size
    shared, luck = generator.normal(size=pairs)[groups], generator.random(pairs)[groups]
    scores = 0.8 * shared + 0.6 * generator.normal(size=pairs)
    return (luck < MODELS[model](scores)).astype(np.int64), scores, groups


def obvious_threshold(labels: Ints, scores: Floats, groups: Ints, target: float) -> float | None:
    order = np.argsort(-scores)
    right, hits = np.cumsum(labels[order]), np.arange(1, len(labels) + 1)
    passing = scores[order][beta.cdf(target, right, hits - right + 1) <= 0.05]
    return float(passing[-1]) if len(passing) else None


def main(runs: int = 1000) -> None:
    generator, rows = np.random.default_rng(0), []
    population = np.sort(generator.normal(size=2_000_000))
    for model, chance in MODELS.items():
        found = np.cumsum(chance(population)[::-1])[::-1]
        precision, recall = found / np.arange(len(found), 0, -1), found / found[0]
        best = recall[precision >= TARGET].max(initial=0)
        for pairs, size in ((300, 1), (2000, 1), (2000, 5)):
            for _ in range(runs):
                sample = simulate(generator, model, pairs, size)
                for rule, choose in (("kit", precise_threshold), ("obvious", obvious_threshold)):
                    outcome = 0.0, False
                    if (cut := choose(*sample, TARGET)) is not None:
                        at = np.searchsorted(population, cut)
                        outcome = recall[at], precision[at] < TARGET
                    rows.append((model, pairs, size, round(best, 2), rule, *outcome))
    cell = ["model", "pairs", "group size", "best recall"]
    table = pd.DataFrame(rows, columns=[*cell, "rule", "recall", "misses"])
    print(table.pivot_table(["misses", "recall"], cell, "rule", sort=False).round(3).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
