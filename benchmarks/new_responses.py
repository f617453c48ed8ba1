"""GoldPredictor on a held-back fifth of Mohler: of its answers, and of its questions.

Usage: python benchmarks/new_responses.py DATA
"""

import sys

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupShuffleSplit, train_test_split

from paws_utils.indices import GoldPredictor, load_gold

SEEDS = range(5)


def main(data: str) -> None:
    gold = load_gold(f"{data}/ratings/mohler.csv", "mohler").ways[1]
    items, truth, cut = gold.items, gold.values["correctness"], gold.rubric["correctness"].cut
    rows = {}
    for seed in SEEDS:
        by_target = GroupShuffleSplit(1, test_size=0.2, random_state=seed)
        splits = {
            "answers": train_test_split(range(len(items)), test_size=0.2, random_state=seed),
            "questions": next(by_target.split(items, groups=items["target"])),
        }
        for name, (train, test) in splits.items():
            model = GoldPredictor().fit(items.iloc[train], truth.iloc[train])
            new, actual = items.iloc[test], truth.iloc[test].to_numpy()
            predicted, (low, high) = model.predict(new), model.predict_range(new)
            flagged, wrong = (low < cut) & (cut <= high), (predicted < cut) != (actual < cut)
            rows[name, seed] = {
                "r": np.corrcoef(predicted, actual)[0, 1],
                "rmse": np.sqrt(np.mean((predicted - actual) ** 2)),
                "in range": np.mean((low <= actual) & (actual <= high)),
                "width": np.mean(high - low),
                "flagged": flagged.mean(),
                "wrong side": wrong.mean(),
                "of those, flagged": flagged[wrong].mean(),
            }
    table = pd.DataFrame(rows).T.sort_index()
    print(table.round(3).to_string(), table.groupby(level=0).mean().round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
