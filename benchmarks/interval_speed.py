"""Intervals for accuracy and PR-AUC on 8,000 pairs: the kit against scipy over scikit-learn."""

import tracemalloc

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import bootstrap
from sklearn.metrics import accuracy_score, auc, precision_recall_curve

from paws_utils.metrics import measure
from timing import median_seconds

PAIRS, GROUPS, RESAMPLES = 8000, 1616, 2000


def both_measures(labels: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    precision, recall, _ = precision_recall_curve(labels, scores)
    return accuracy_score(labels, scores >= 0.5), auc(recall, precision)


def main() -> None:
    generator = np.random.default_rng(0)
    labels = (generator.random(PAIRS) < 0.44).astype(int)
    scores = expit(2 * labels - 1 + generator.normal(size=PAIRS))
    by_row = pd.DataFrame({"group": np.arange(PAIRS), "label": labels, "score": scores})
    by_group = by_row.assign(group=generator.integers(GROUPS, size=PAIRS))
    options = {"paired": True, "vectorized": False, "method": "percentile", "rng": 0}
    seconds = median_seconds(
        {
            "scipy over scikit-learn, by row": lambda: bootstrap(
                (labels, scores), both_measures, n_resamples=RESAMPLES, **options
            ),
            "the kit, by row": lambda: measure(by_row, resamples=RESAMPLES),
            "the kit, by group": lambda: measure(by_group, resamples=RESAMPLES),
        },
        repeats=3,
    )
    reference = next(iter(seconds.values()))
    for name, taken in seconds.items():
        print(f"{name}: {taken:.2f} s, {reference / taken:.1f} times as fast")
    for resamples in (RESAMPLES, 10 * RESAMPLES):
        tracemalloc.start()
        measure(by_group, resamples=resamples)
        print(
            f"Peak memory, {resamples} resamples: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
        )
        tracemalloc.stop()


if __name__ == "__main__":
    main()
