"""Do the tests keep their 5% level? Usage: significance.py [groups] [seeds] [indices]

- groups: two equally good models score splits whose pairs share noise within a group, as PAWS pairs
  with a common sentence do. Each split goes through `compare` by group, and again by row.
- seeds: two equally good methods, each of whose seeds is a better or worse model.
- indices: 14 equally good indices, of which `as_good_as_best` should exclude none.
"""

import itertools
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from paws_utils.indices import Indices, correlate_indices, load_gold
from paws_utils.metrics import Run, accuracy, compare, pr_auc

# With 3,000 splits, a rate near 5% or 95% has a standard error of 0.4 points.
SPLITS, GROUPS, RESAMPLES = 3000, 300, 1000
MEASURES = {"accuracy": accuracy, "pr_auc": pr_auc}


def simulate(generator: np.random.Generator, groups: int) -> list[pd.DataFrame]:
    """Return two models' scores on groups of one to nine pairs, 44% of them paraphrases."""
    group = np.repeat(np.arange(groups), generator.integers(1, 10, groups))
    label = (generator.random(len(group)) < generator.beta(1.76, 2.24, groups)[group]).astype(int)
    difficulty = generator.normal(size=groups)[group]
    tables = []
    for _ in range(2):
        blind_spots = generator.normal(size=groups)[group]
        margin = 1.6 + 0.7 * difficulty + 0.9 * blind_spots + generator.normal(size=len(group))
        columns = {"group": group, "label": label, "score": expit((2 * label - 1) * margin)}
        tables.append(pd.DataFrame({"id": np.arange(len(group)), **columns}))
    return tables


def as_run(name: str, scores: pd.DataFrame, seed: int = 0) -> Run:
    texts = ("data", "fingerprint", "name", "model", "trained_on", "score_kind", "signature")
    metrics = dict.fromkeys(texts, "simulated") | {"name": name, "n": len(scores), "unanswered": 0}
    metrics |= {
        "settings": {},
        "warnings": [],
        "resampling": {"seed": seed},
        "scores_new_pairs": False,
    }
    return Run(scores, metrics, name)


def groups(generator: np.random.Generator) -> None:
    population = simulate(generator, 1_000_000)[0]
    truth = {
        name: rule(population["label"], population["score"]) for name, rule in MEASURES.items()
    }
    rows = []
    for seed in range(SPLITS):
        tables = simulate(generator, GROUPS)
        for unit, column in {"groups": "group", "rows": "id"}.items():
            runs = [as_run(n, t.assign(group=t[column])) for n, t in zip("ab", tables, strict=True)]
            (result,) = compare(runs, seed=seed, resamples=RESAMPLES)
            a, test = result.leaderboard.set_index("model").loc["a"], result.pairwise.iloc[0]
            row = {"resampling": unit}
            for name, value in truth.items():
                row[f"{name}: interval covers"] = a[f"{name}_low"] <= value <= a[f"{name}_high"]
                row[f"{name}: test rejects"] = test[f"{name}_p"] < 0.05
            rows.append(row | {"McNemar rejects": test["mcnemar_p"] < 0.05})
    print(f"{SPLITS} splits of {GROUPS} groups, {RESAMPLES} resamples each. Truth: {truth}")
    print((100 * pd.DataFrame(rows).groupby("resampling").mean()).T.round(1))


def seeds(generator: np.random.Generator, trials: int = 1000, pairs: int = 2000) -> None:
    table = pd.DataFrame({"id": range(pairs), "group": range(pairs), "label": np.arange(pairs) % 2})
    for spread in (0, 0.3):
        rejected = 0
        for _ in range(trials):
            difficulty, runs = generator.normal(size=pairs), []
            for name, seed in itertools.product("ab", range(3)):
                margin = generator.normal(1.6, spread) + difficulty + generator.normal(size=pairs)
                scores = table.assign(score=expit((2 * table["label"] - 1) * margin))
                runs.append(as_run(name, scores, seed))
            rejected += not compare(runs, resamples=100)[0].leaderboard["among_best"].all()
        print(f"Three seeds each, skill varying by {spread}: {rejected / trials:.1%} lose the star")


def indices(generator: np.random.Generator, trials: int = 1000) -> None:
    sample = load_gold()
    for number, size in ((100, 1), (500, 1), (30, 4), (80, 10)):
        group, excluded = np.repeat(np.arange(number), size), 0
        for _ in range(trials):
            shared = generator.normal(size=(number, 15))[group]
            truth, *noise = (shared + generator.normal(size=shared.shape)).T
            values = pd.DataFrame({"entailment": truth})
            gold = replace(sample, items=pd.DataFrame({"group": group}), values=values)
            found = Indices(pd.DataFrame(truth + 1.5 * np.array(noise)).T, {})
            excluded += not correlate_indices(gold, found)["as_good_as_best"].all()
        print(f"{number} groups of {size}: an index is excluded in {excluded / trials:.1%} of runs")


if __name__ == "__main__":
    for part in (groups, seeds, indices):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part(np.random.default_rng(0))
