"""The paper's Table 8: how well each index, or the combined model, tells low gold from high."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paws_utils._core.checks import Whole, checked
from paws_utils._core.errors import count
from paws_utils._stats import Bools, Floats, Ints
from paws_utils._stats.classification import (
    CLASS_FIGURES,
    Rule,
    best_rule,
    class_figures,
    held_out_classes,
    mean_threshold,
    mostly_high,
)
from paws_utils._stats.correlation import pearson
from paws_utils._text_indices import Indices
from paws_utils._text_indices.entailer import ENTAILER
from paws_utils.indices._correlations import BEST, best_rows, ranked
from paws_utils.indices._gold_table import GoldTable
from paws_utils.indices._held_out import assign_folds, by_item, make_folds
from paws_utils.ratings import Dimension, Rubric

_ENTAILER_THRESHOLD = 0.5
_SMALL_CLASS = 10


def classify_by_indices(gold: GoldTable, indices: Indices) -> pd.DataFrame:
    """Return Table 8: a row for each dimension and index, with the best mean F1 first.

    The thresholds, in the column `cut`, are the paper's: an index's mean, or 0.5 for the Entailer.
    The `guess_` columns are what always answering with the larger class gets on the same items.

    >>> gold = load_gold("sample")
    >>> table = classify_by_indices(gold, compute_indices(gold.items, entailer=False))
    >>> table.query("dimension == 'syntactic_similarity' and index == 'med_v'")["high_side"].item()
    'below the cut'
    """

    def by_the_paper(name: str, values: Floats, truth: Floats, high: Bools) -> dict[str, Any]:
        used = ~np.isnan(values)
        threshold = _ENTAILER_THRESHOLD if name in ENTAILER else mean_threshold(values[used])
        falls = pearson(truth[used], values[used, None])[0] < -1e-12
        rule = Rule(threshold, rising=not falls)
        return _row(high[used], rule.predict(values[used]), rule)

    return _table_8(gold, indices, by_the_paper)


@checked
def classify_held_out(
    gold: GoldTable, indices: Indices, *, folds: int | ArrayLike = 5, seed: Whole = 0
) -> pd.DataFrame:
    """Return `classify_by_indices`'s table, with each fold's threshold chosen on the other folds.

    `folds` is their number, or else each item's fold, with -1 for an item that is never scored.
    `cut` and `high_side` are what the same method chooses on all items, for use on new ones.
    """
    if not np.ndim(folds):
        folds = make_folds(gold, folds, seed=seed)["fold"]  # type: ignore[arg-type]
    fold = np.asarray(folds)

    def by_the_others(name: str, values: Floats, truth: Floats, high: Bools) -> dict[str, Any]:
        used = ~np.isnan(values)
        predicted = held_out_classes(high[used], values[used], fold[used])
        scored = fold[used] >= 0
        if len(np.unique(fold[used])) < 2:  # There is no other fold to choose a threshold on.
            scored[:] = False
        return _row(high[used][scored], predicted[scored], best_rule(high[used], values[used]))

    return _table_8(gold, indices, by_the_others)


def _table_8(
    gold: GoldTable,
    indices: Indices,
    classify: Callable[[str, Floats, Floats, Bools], dict[str, Any]],
) -> pd.DataFrame:
    """Rank the rows that `classify` gives. It gets an index with NaN where there is no gold."""
    rows = []
    for dimension, truth, known in gold.dimensions():
        for name, column in indices.values.loc[gold.items.index].items():
            values = np.where(known, column.to_numpy(dtype=float), np.nan)
            figures = classify(str(name), values, truth, _is_high(truth, dimension))
            rows.append({"dimension": dimension.name, "index": name, **figures})
    table = pd.DataFrame(rows)
    return ranked(table, table["mean_f1"])


@checked
def classify_by_model(
    gold: GoldTable,
    predictions: pd.DataFrame,
    folds: pd.DataFrame,
    predict: Callable[[Floats, Ints], Floats],
    *,
    seed: Whole = 0,
) -> pd.DataFrame:
    """Return the combined model's row of Table 8 for each dimension, with the rank 0.

    `predictions` are as for `measure_predictions`, and `folds` come from `make_folds`. Each fold
    gets the threshold with the best mean F1 on the validation part, or else on two inner folds of
    its training items. `predict(truth, fold)` has to predict each such fold from the others.
    """
    fold, validation = folds["fold"].to_numpy(), folds["validation"].to_numpy()
    rows = []
    for dimension, truth, known in gold.dimensions():
        high, thresholds = _is_high(truth, dimension), np.full(len(truth), np.nan)
        for number in np.unique(fold[fold >= 0]):
            test, inner_fold = fold == number, np.where(validation, 0, -1)
            if not validation.any():
                inner_fold[~test] = assign_folds(gold.groups[~test], 2, seed)
            trial = predict(np.where(test, np.nan, truth), inner_fold)
            used = known & ~np.isnan(trial)
            rule = best_rule(high[used], trial[used])
            is_usable = rule.rising and math.isfinite(rule.threshold)
            thresholds[test] = rule.threshold if is_usable else dimension.cut
        predicted = by_item(gold, predictions, dimension, "predicted")
        scored = known & ~np.isnan(predicted)
        typical = Rule(float(np.nanmedian(thresholds)), rising=True)
        figures = _row(high[scored], (predicted >= thresholds)[scored], typical)
        rows.append({"dimension": dimension.name, "index": "combined model", **figures, "rank": 0})
    return pd.DataFrame(rows)


def _is_high(truth: Floats, dimension: Dimension) -> Bools:
    # A mean of ratings can miss the rubric's threshold by rounding alone.
    return truth >= dimension.cut - 1e-9


def _row(high: Bools, predicted: Bools, rule: Rule) -> dict[str, Any]:
    guessed = class_figures(high, np.full(len(high), mostly_high(high)))
    row = {
        **class_figures(high, predicted),
        **{f"guess_{name}": figure for name, figure in guessed.items()},
        "n_low": int((~high).sum()),
        "n_high": int(high.sum()),
    }
    if math.isinf(rule.threshold):
        return {**row, "cut": np.nan, "high_side": ""}
    side = "from the cut up" if rule.rising else "below the cut"
    return {**row, "cut": rule.threshold, "high_side": side}


def classification_view(
    classes: pd.DataFrame, *, best: int = BEST, rubric: Rubric | None = None
) -> pd.DataFrame:
    """Show each dimension's `best` rows of a Table 8, and beneath them the larger-class guess.

    With the `rubric`, dimensions go by their short names, and headers are short enough for a page.
    """
    parts = []
    for dimension, table in classes.groupby("dimension", sort=False):
        fullest = table.iloc[int((table["n_low"] + table["n_high"]).argmax())]
        guess = {name: [fullest[f"guess_{name}"]] for name in CLASS_FIGURES}
        parts.append(best_rows(table, "mean_f1", best))
        parts.append(pd.DataFrame({"dimension": dimension, "index": "(guess)", **guess}))
    view = pd.concat(parts, ignore_index=True)[["dimension", "index", *CLASS_FIGURES]]
    if not rubric:
        return view.rename(columns=lambda name: name.replace("_", " ").replace("f1", "F1"))
    view["dimension"] = [rubric[name].short for name in view["dimension"]]
    figures = [f"{side} {name}" for side in ("Low", "High") for name in ("R", "P", "F1")]
    return view.set_axis(["", "Index", *figures, "Mean F1", "Acc."], axis="columns")


def describe_classes(classes: pd.DataFrame, *, best: int = BEST) -> list[str]:
    """Say how many of a Table 8's `best` rows beat the guess, and where a class is very small."""
    shown = best_rows(classes[classes["rank"] > 0], "mean_f1", best)
    better = int((shown["accuracy"] > shown["guess_accuracy"]).sum())
    sentences = [
        f"In {better:,} of the {count(len(shown), 'row')} of indices shown, the index is more "
        "accurate than always guessing the larger class."
    ]
    sizes = classes.groupby("dimension", sort=False)[["n_low", "n_high"]].max()
    for dimension, low, high in sizes.itertuples():
        if min(low, high) < _SMALL_CLASS:
            sentences.append(
                f"The figures for {dimension} rest on few items: {low:,} low and {high:,} high."
            )
    return sentences
