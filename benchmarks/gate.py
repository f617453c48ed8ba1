"""How often does `Comparisons.check` pass a model that it should not? Usage: gate.py [TRIALS]

The baseline is right on 85% of pairs. The new model differs from it on some, and is truly worse by
exactly the tolerance, which is the hardest case: a pass is then wrong, and should happen in about
2.5% of trials. A second model is truly as good, and shows how many pairs a pass takes.

To keep it quick, the trials call the kit's estimates and tests on arrays. The first trial of each
cell also goes through `check`, which must agree.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd

import paws_utils as paws
from paws_utils._stats.bootstrap import resampling_units
from paws_utils.metrics._estimates import Design, Scored, estimate, paired_tests
from paws_utils.metrics._parts import Parts

TOLERANCE, RESAMPLES = 0.01, 400
MODELS = {"worse by the tolerance": TOLERANCE, "as good": 0.0}


def simulate(
    generator: np.random.Generator, pairs: int, group_size: int, differing: float
) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """Return pairs, and each model's scores. Half of the pairs share their group's luck."""
    group, labels = np.arange(pairs) // group_size, np.arange(pairs) % 2
    luck = np.where(
        generator.random(pairs) < 0.5, generator.random(pairs)[group], generator.random(pairs)
    )
    right = {"old": luck < 0.85}
    for name, loss in MODELS.items():
        lost, won = (differing + loss) / 2, (differing - loss) / 2
        right[name] = (luck >= lost) & (luck < 0.85 + won)
    table = pd.DataFrame({"group": group, "label": labels})
    return table, {name: np.where(ok, labels, 1 - labels) * 1.0 for name, ok in right.items()}


def passes(pairs: pd.DataFrame, scores: dict[str, np.ndarray]) -> pd.Series:
    units = resampling_units(len(pairs), pairs["group"])
    design = Design(pairs["label"].to_numpy(), units, Parts.whole(len(pairs)), 0, RESAMPLES)
    runs = {name: [Scored(values)] for name, values in scores.items()}
    tests = paired_tests(estimate(design, runs, ["accuracy"])).query("model_b == 'old'")
    return tests.set_index("model_a")["low"] > -TOLERANCE


def passes_check(pairs: pd.DataFrame, scores: dict[str, np.ndarray], model: str) -> bool:
    pairs = pairs.assign(sentence1="a" + pairs.index.astype(str))
    pairs = pairs.assign(sentence2="b" + pairs.index.astype(str))
    runs = [paws.evaluate(scores[name], pairs, name=name, resamples=2) for name in ("old", model)]
    try:
        paws.compare(runs, resamples=RESAMPLES).check("old", TOLERANCE)
    except AssertionError:
        return False
    return True


def main(trials: int = 1000) -> None:
    generator, rows = np.random.default_rng(0), {}
    for pairs, group_size, differing in product((300, 2000), (1, 5), (0.02, 0.1)):
        results = []
        for trial in range(trials):
            sample = simulate(generator, pairs, group_size, differing)
            results.append(passes(*sample))
            if trial == 0:
                assert all(results[0][model] == passes_check(*sample, model) for model in MODELS)
        rows[pairs, group_size, differing] = 100 * pd.DataFrame(results).mean()
    table = pd.DataFrame(rows).T.rename_axis(["pairs", "group size", "share that differs"])
    print(f"Percent of {trials:,} trials that pass, with a tolerance of {TOLERANCE}:")
    print(table.round(1).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
