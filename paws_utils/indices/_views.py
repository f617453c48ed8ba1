"""The tables laid out for reading, and the sentences that sum them up."""

import numpy as np
import pandas as pd

from paws_utils._display import with_intervals
from paws_utils._errors import count
from paws_utils._parameters import as_flag
from paws_utils._workspace import PACKAGE
from paws_utils.indices._compute import Indices
from paws_utils.indices._gold_table import GoldTable
from paws_utils.indices._single import gold_folds
from paws_utils.indices._statistics import CLASS_FIGURES

BEST = 5
_PLACES = ("first", "second", "third", "fourth", "fifth")


def _best(table: pd.DataFrame, merit: str, number: int = BEST) -> pd.DataFrame:
    return table[(table["rank"] <= number) & table[merit].notna()]


def top_five(correlations: pd.DataFrame, *, decimals: int = 3) -> pd.DataFrame:
    """Return Table 7 as the paper lays it out: a row a dimension, with five indices and their r."""
    best = _best(correlations, "r")
    cells = [f"{name} {r:z.{decimals}f}" for name, r in best[["index", "r"]].to_numpy()]
    table = best.assign(cell=cells).pivot(index="dimension", columns="rank", values="cell")
    dimensions = pd.Index(correlations["dimension"].unique(), name="dimension")
    return table.reindex(index=dimensions, columns=range(1, BEST + 1)).set_axis(_PLACES, axis=1)


def correlation_view(correlations: pd.DataFrame) -> pd.DataFrame:
    """Show each dimension's five best indices with their intervals."""
    best = _best(correlations, "r")
    gaps = np.where(best["rank"] > 1, with_intervals(best, "gap", "gap_low", "gap_high"), "")
    view = best.assign(r=with_intervals(best, "r", "low", "high"), gap_to_best=gaps)
    return view[["dimension", "index", "r", "spearman", "gap_to_best", "n"]]


def ties_with_best(correlations: pd.DataFrame) -> pd.DataFrame:
    """Name each dimension's best index, and all that a paired interval cannot tell from it."""
    rows = []
    for dimension, table in correlations.groupby("dimension", sort=False):
        best, *tied = list(table.loc[table["as_good_as_best"], "index"]) or [None]
        rows.append((dimension, best, (", ".join(tied) or "none") if best else None))
    return pd.DataFrame(rows, columns=["dimension", "best", "cannot be told from it"])


def classification_view(classes: pd.DataFrame, *, best: int = BEST) -> pd.DataFrame:
    """Show each dimension's best indices by mean F1, and beneath them the larger-class guess."""
    parts = []
    for _, table in classes.groupby("dimension", sort=False):
        guess = table.loc[[(table["n_low"] + table["n_high"]).idxmax()]]
        guess = guess.filter(regex="^(dimension|guess_)")
        guess.columns = guess.columns.str.removeprefix("guess_")
        parts += [_best(table, "mean_f1", best), guess.assign(index="(guess)")]
    view = pd.concat(parts, ignore_index=True)[["dimension", "index", *CLASS_FIGURES]]
    return view.rename(columns=lambda name: name.replace("_", " ").replace("f1", "F1"))


def describe_classes(classes: pd.DataFrame, *, best: int = BEST) -> list[str]:
    """Say how many of the best rows beat the larger-class guess, and name one-class dimensions."""
    shown = _best(classes, "mean_f1", best)
    better = int((shown["accuracy"] > shown["guess_accuracy"]).sum())
    sentences = [
        f"More accurate than always guessing the larger class: {better:,} of the "
        f"{count(len(shown), 'row')} of indices shown."
    ]
    sizes = classes.groupby("dimension", sort=False)[["n_low", "n_high"]].max()
    for dimension, low, high in sizes.itertuples():
        if min(low, high) < 10:
            sentences.append(f"In {dimension}, {low:,} items are low and {high:,} high.")
    return sentences


def describe_model(
    gold: GoldTable, indices: Indices, *, folds: int = 5, relative: object = True
) -> list[str]:
    """Say what the combined model was given."""
    number = len(np.unique(gold_folds(gold, folds, seed=0)))
    given = count(len(indices.values.columns), "index", "indices")
    sentences = [f"The model has {given} and {count(number, 'fold')}."]
    if as_flag(relative, "relative"):
        sentences.append(
            "It also sees each index less its mean within the item's group. That takes no gold "
            "value, but it does take the group's other responses: to judge one response on its "
            "own, set relative to false."
        )
    return sentences


def model_view(figures: pd.DataFrame) -> pd.DataFrame:
    """Join each figure with its interval, in the combined model's table or that of the raters."""
    view = figures.copy()
    for name in figures.columns:
        if f"{name}_low" in figures:
            ends = [f"{name}_low", f"{name}_high"]
            view = view.assign(**{name: with_intervals(figures, name, *ends)}).drop(columns=ends)
    return view


def published_tables(gold: GoldTable) -> dict[str, pd.DataFrame]:
    """Return the paper's Tables 7 and 8 by file name, or nothing if the rubric is not its own."""
    if gold.rubric.name != "ulpc":
        return {}
    correlations, classes = (
        pd.read_csv(PACKAGE / "published" / f"ulpc_{name}.csv")
        for name in ("table7_index_correlations", "table8_classification")
    )
    return {
        "published_table7": top_five(correlations, decimals=2),
        "published_table8": classes.drop(columns="rank").map(
            lambda cell: f"{cell:.2f}" if isinstance(cell, float) else cell
        ),
    }
