"""The tables laid out for reading, the sentences that sum them up, and their figures."""

import math
import textwrap

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from paws_utils._core.display import with_intervals
from paws_utils._core.errors import count
from paws_utils._core.figures import BLUE, GREY, Canvas, OwnAxes, heat_map, inches, literals
from paws_utils._core.parameters import as_flag
from paws_utils._core.paths import PACKAGE
from paws_utils._stats.correlation import CLASS_FIGURES
from paws_utils._text_indices import Indices
from paws_utils.indices._gold import GoldTable
from paws_utils.indices._measures import gold_folds

BEST = 5
_PLACES = ("first", "second", "third", "fourth", "fifth")


def _best(table: pd.DataFrame, merit: str, number: int = BEST) -> pd.DataFrame:
    return table[(table["rank"] <= number) & table[merit].notna()]


def _ranked_by(correlations: pd.DataFrame) -> str:
    return "spearman" if "spearman_low" in correlations else "r"


def top_five(correlations: pd.DataFrame, *, decimals: int = 3) -> pd.DataFrame:
    """Return Table 7 as the paper lays it out: a row a dimension, with five indices and their r."""
    best = _best(correlations, by := _ranked_by(correlations))
    cells = [f"{name} {r:z.{decimals}f}" for name, r in best[["index", by]].to_numpy()]
    table = best.assign(cell=cells).pivot(index="dimension", columns="rank", values="cell")
    dimensions = pd.Index(correlations["dimension"].unique(), name="dimension")
    return table.reindex(index=dimensions, columns=range(1, BEST + 1)).set_axis(_PLACES, axis=1)


def correlation_view(correlations: pd.DataFrame) -> pd.DataFrame:
    """Show each dimension's five best indices with their intervals."""
    best = _best(correlations, "r")
    gaps = np.where(best["rank"] > 1, with_intervals(best, "gap"), "")
    view = best.assign(r=with_intervals(best, "r", "low", "high"), gap_to_best=gaps)
    if _ranked_by(correlations) == "spearman":
        view["spearman"] = with_intervals(best, "spearman")
    return view[["dimension", "index", "r", "spearman", "gap_to_best", "n"]]


def ties_with_best(correlations: pd.DataFrame) -> pd.DataFrame:
    """Name each dimension's best index, and those that are not significantly worse."""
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
    gold: GoldTable, indices: Indices, *, folds: int | str = 5, relative: bool | str = True
) -> list[str]:
    """Say what the combined model was given."""
    number = len(np.unique(gold_folds(gold, folds, seed=0)))
    given = count(len(indices.values.columns), "index", "indices")
    sentences = [f"The model has {given} and {count(number, 'fold')}."]
    if as_flag(relative, "relative"):
        sentences.append(
            "It also sees each index less its mean within the item's group. That takes no gold "
            "value, but it does take the group's other responses, so new responses are scored "
            "without it. For figures without it, set relative to false."
        )
    return sentences


def model_view(figures: pd.DataFrame) -> pd.DataFrame:
    """Join each figure with its interval, in the combined model's table or that of the raters."""
    texts = {
        name: with_intervals(figures, name) for name in figures.columns if f"{name}_low" in figures
    }
    ends = [f"{name}_{end}" for name in texts for end in ("low", "high")]
    return figures.assign(**texts).drop(columns=ends)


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


def plot_index_correlations(
    gold: GoldTable, indices: Indices, correlations: pd.DataFrame, *, ax: OwnAxes = None
) -> Figure:
    """Draw r for every dimension and index as a heat map."""
    matrix = correlations.pivot(index="dimension", columns="index", values=_ranked_by(correlations))
    name = "Pearson's r" if _ranked_by(correlations) == "r" else "Spearman's rho"
    matrix = matrix.loc[gold.values.columns, indices.values.columns]
    rows, columns = _dimension_names(gold), literals(matrix.columns, 36)
    width = 1.5 + inches(rows) + max(0.48 * len(columns), 2)
    height = 1.2 + 0.7 * inches(columns) + 0.34 * max(len(rows), 2)
    description = f"{name} of each index with the gold value of each dimension."
    canvas = Canvas(ax, description, (width, height))
    canvas.colour_bar(heat_map(canvas.axes, matrix, rows, columns), name)
    canvas.label_axes("Index", "Dimension")
    canvas.caption(gold.caption, size=10)
    return canvas.figure


def _dimension_names(gold: GoldTable) -> list[str]:
    return literals(name.replace("_", " ") for name in gold.values.columns)


def plot_predictions(gold: GoldTable, predictions: pd.DataFrame, *, ax: OwnAxes = None) -> Figure:
    """Draw the combined model's held-out predictions against the gold.

    `ax` takes one Axes for each dimension.
    """
    names = _dimension_names(gold)
    columns = min(len(names), 5)
    rows, side = math.ceil(len(names) / columns), 1.85 if len(names) > 2 else 3.4
    description = "The combined model's held-out predictions against the gold values, by dimension."
    size = 0.4 + side * columns, 0.6 + side * rows
    canvas = Canvas(ax, description, size, len(names), nrows=rows, ncols=columns)
    for axes, name, (dimension, _, _) in zip(canvas.panels, names, gold.dimensions(), strict=True):
        points = predictions[predictions["dimension"] == dimension.name]
        ends = dimension.min, dimension.max
        opacity = 0.4 if len(points) < 500 else 0.12
        axes.plot(ends, ends, color=GREY, linewidth=0.8, linestyle="--")
        axes.scatter(points["gold"], points["predicted"], s=12, c=BLUE, alpha=opacity, linewidth=0)
        ticks = dimension.points[:: math.ceil(len(dimension.points) / 7)]
        axes.set(xticks=ticks, yticks=ticks)
        axes.set_title(textwrap.fill(name, int(11 * side)), size=10)
    canvas.label_axes("Gold value", "Held-out prediction")
    canvas.caption(gold.caption, size=10)
    return canvas.figure
