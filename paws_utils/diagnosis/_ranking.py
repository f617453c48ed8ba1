"""What a model's scores follow, whatever the threshold: the labels, word overlap or word order."""

import numpy as np
import pandas as pd

from paws_utils._core.checks import Count, Whole, checked
from paws_utils._stats import Floats
from paws_utils._stats.bootstrap import RESAMPLES
from paws_utils._stats.correlation import pearson
from paws_utils.diagnosis._slices import estimate_subsets

ALL_OTHERS = "all other pairs"
GOOD, WEAK, CHANCE, INVERTED, TOO_FEW = "good", "weak", "like chance", "inverted", "too few pairs"
_GOOD_AREA = 0.8


def is_reordered(measures: pd.DataFrame) -> pd.Series:
    """Mark the pairs whose sentences have the same words in another order."""
    return measures["same_words"] & (measures["inversion"] > 0)


def area_verdict(area: float, low: float, high: float) -> str:
    """Say in a word what a ROC AUC with this interval amounts to."""
    if np.isnan(low):
        return TOO_FEW
    if high < 0.5:
        return INVERTED
    if low <= 0.5:
        return CHANCE
    return GOOD if area >= _GOOD_AREA else WEAK


@checked
def ranking_table(
    pairs: pd.DataFrame, *, seed: Whole = 0, resamples: Count = RESAMPLES
) -> pd.DataFrame:
    """Return how often a paraphrase outscores each kind of other pair, which is the ROC AUC.

    The kinds are all other pairs, word swaps, and the pairs of each `rule`. An unanswered pair
    ranks below all answered ones.

    Args:
        pairs: Each pair's label, score and `word_measures`, and its group and rule if it has them.
        seed, resamples: For the 95% intervals, which need ten groups of each class.

    Returns:
        For each kind that the paraphrases are set `against`: its `n` pairs, the `roc_area` from
        `low` to `high`, and a `verdict`, such as "inverted" where that interval lies below 0.5.

    >>> pairs = pd.DataFrame({"label": [0, 0, 1, 1], "score": [0.1, 0.4, 0.35, 0.8]})
    >>> ranking_table(pairs.assign(same_words=False, inversion=0))[["against", "roc_area"]]
               against  roc_area
    0  all other pairs      0.75
    """
    is_paraphrase = pairs["label"].to_numpy() == 1
    kinds = {ALL_OTHERS: ~is_paraphrase, "word swaps": is_reordered(pairs).to_numpy()}
    if "rule" in pairs:
        for rule in sorted(pairs["rule"].unique()):
            kinds[f"pairs from {rule or '(blank)'}"] = (pairs["rule"] == rule).to_numpy()
    kinds = {kind: members for kind, members in kinds.items() if (members & ~is_paraphrase).any()}
    if not (kinds and is_paraphrase.any()):
        return pd.DataFrame(columns=["against", "n", "roc_area", "low", "high", "verdict"])

    subsets = [members | is_paraphrase for members in kinds.values()]
    areas = estimate_subsets(pairs, subsets, "roc_auc", seed, resamples)
    areas.insert(0, "against", list(kinds))
    return areas.rename(columns={"value": "roc_area"}).assign(
        n=areas["n"] - is_paraphrase.sum(),
        verdict=list(map(area_verdict, areas["value"], areas["low"], areas["high"])),
    )


@checked
def overlap_reliance(
    scores: pd.DataFrame, measures: pd.DataFrame, *, seed: Whole = 0, resamples: Count = RESAMPLES
) -> pd.DataFrame:
    """Say how far a model's scores follow word overlap and word order, and how far the labels do.

    Args:
        scores: The label and score of each pair, and its group if pairs are not independent.
        measures: The `word_measures` of the same pairs.
        seed, resamples: For the 95% interval of the ROC AUC.

    Returns:
        A row for each measure, with its `meaning` and its value for the `scores` and the `labels`
        of `n` pairs. The two correlations leave out unanswered pairs, and are NaN where a side is
        constant. The ROC AUC ranks unanswered pairs last, and runs from `low` to `high`.

    >>> from paws_utils import evaluate
    >>> from paws_utils.pairs import word_measures
    >>> run = evaluate("bow", "sample")
    >>> list(overlap_reliance(run.scores, word_measures(run.load_pairs().pairs)).index)
    ['overlap_r2', 'inversion_r', 'reordered_roc_auc']
    """
    pairs = scores[["label", "score"]].join(measures.set_axis(scores.index))
    answered = pairs[pairs["score"].notna()]
    reordered = answered[is_reordered(answered)]
    subsets = [is_reordered(pairs).to_numpy()]
    n, area, *interval = estimate_subsets(scores, subsets, "roc_auc", seed, resamples).iloc[0]

    no_interval = np.nan, np.nan
    rows = {
        "overlap_r2": (
            "Share of the variance that word overlap explains",
            *_correlations(answered, "overlap") ** 2,
            len(answered),
            *no_interval,
        ),
        "inversion_r": (
            "Correlation with the inversion rate, on reordered pairs",
            *_correlations(reordered, "inversion"),
            len(reordered),
            *no_interval,
        ),
        "reordered_roc_auc": ("ROC AUC on reordered pairs", area, np.nan, int(n), *interval),
    }
    columns = ["meaning", "scores", "labels", "n", "low", "high"]
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="measure"), columns)


def _correlations(pairs: pd.DataFrame, measure: str) -> Floats:
    """Correlate a word measure with the scores and with the labels."""
    return pearson(pairs[measure].to_numpy(float), pairs[["score", "label"]].to_numpy(float))
