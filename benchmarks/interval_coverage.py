"""Do 95% intervals cover the truth, and does the paired test keep its 5% level, on grouped data?

Two equally good models score simulated splits whose pairs share noise within a group, as PAWS
pairs with a common sentence do. Each split goes through `compare` by group, and again by row.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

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


def as_run(name: str, scores: pd.DataFrame) -> Run:
    texts = ("data", "fingerprint", "name", "model", "trained_on", "score_kind", "signature")
    metrics = dict.fromkeys(texts, "simulated") | {"name": name, "n": len(scores), "unanswered": 0}
    return Run(scores, metrics | {"settings": {}, "warnings": [], "resampling": {"seed": 0}}, name)


def main() -> None:
    generator = np.random.default_rng(0)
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


if __name__ == "__main__":
    main()
