"""The tables laid out for reading, the sentences that sum them up, and their figures."""

import math
import textwrap
from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from paws_utils._core.display import with_intervals
from paws_utils._core.errors import count
from paws_utils._core.figures import BLUE, GREY, Canvas, OwnAxes, heat_map, inches, literals
from paws_utils._core.paths import PACKAGE
from paws_utils._stats.correlation import CLASS_FIGURES
from paws_utils._text_indices import Indices
from paws_utils.indices._gold import GoldTable
from paws_utils.ratings import Rubric

BEST = 5
_MEASURES = {"r": "Pearson's r", "spearman": "Spearman's rho"}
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


def describe_correlations(gold: GoldTable, indices: Indices, correlations: pd.DataFrame) -> str:
    """Name the index and the dimension that match best, if any correlation is defined."""
    by = _ranked_by(correlations)
    if (sizes := correlations[by].abs()).isna().all():
        return "No correlation is defined, as the gold or the indices do not vary."
    best = correlations.iloc[sizes.argmax()]
    match = f"{best['index']} ({indices.definitions[best['index']]}) with {best['dimension']}"
    basis = f"{gold.caption}, the" if gold.caption else "The"
    return f"{basis} closest match is {match}: {_MEASURES[by]} is {best[by]:.2f}."


def correlation_view(correlations: pd.DataFrame) -> pd.DataFrame:
    """Show each dimension's five best indices with their intervals."""
    best = _best(correlations, "r")
    gaps = np.where(best["rank"] > 1, with_intervals(best, "gap"), "")
    view = best.assign(r=with_intervals(best, "r", "low", "high"), gap_to_best=gaps)
    if _ranked_by(correlations) == "spearman":
        view["spearman"] = with_intervals(best, "spearman")
    return view[["dimension", "index", "r", "spearman", "gap_to_best", "n"]].reset_index(drop=True)


def ties_with_best(correlations: pd.DataFrame) -> pd.DataFrame:
    """Name each dimension's best index, and those that are not significantly worse."""
    rows = []
    for dimension, table in correlations.groupby("dimension", sort=False):
        best, *tied = list(table.loc[table["as_good_as_best"], "index"]) or [None]
        rows.append((dimension, best, (", ".join(tied) or "none") if best else None))
    return pd.DataFrame(rows, columns=["dimension", "best", "cannot be told from it"])


def classification_view(
    classes: pd.DataFrame, *, best: int = BEST, rubric: Rubric | None = None
) -> pd.DataFrame:
    """Show each dimension's best indices by mean F1, and beneath them the larger-class guess.

    With the `rubric`, dimensions and headers are short enough for a page.
    """
    parts = []
    for _, table in classes.groupby("dimension", sort=False):
        guess = table.iloc[[int((table["n_low"] + table["n_high"]).argmax())]]
        guess = guess.filter(regex="^(dimension|guess_)")
        guess.columns = guess.columns.str.removeprefix("guess_")
        parts += [_best(table, "mean_f1", best), guess.assign(index="(guess)")]
    view = pd.concat(parts, ignore_index=True)[["dimension", "index", *CLASS_FIGURES]]
    if rubric:
        figures = [f"{side} {name}" for side in ("Low", "High") for name in ("R", "P", "F1")]
        view["dimension"] = [rubric[name].short for name in view["dimension"]]
        return view.set_axis(["", "Index", *figures, "Mean", "Acc."], axis="columns")
    return view.rename(columns=lambda name: name.replace("_", " ").replace("f1", "F1"))


def describe_classes(classes: pd.DataFrame, *, best: int = BEST) -> list[str]:
    """Say how many of the best rows beat the larger-class guess, and name one-class dimensions."""
    shown = _best(classes[classes["rank"] > 0], "mean_f1", best)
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
    name = _MEASURES[_ranked_by(correlations)]
    matrix = matrix.loc[correlations["dimension"].unique(), indices.values.columns]
    rows, columns = _dimension_names(matrix.index), literals(matrix.columns, 36)
    width = 1.5 + inches(rows) + max(0.48 * len(columns), 2)
    height = 1.2 + 0.7 * inches(columns) + 0.34 * max(len(rows), 2)
    description = f"{name} of each index with the gold value of each dimension."
    canvas = Canvas(ax, description, (width, height))
    canvas.colour_bar(heat_map(canvas.axes, matrix, rows, columns), name)
    canvas.label_axes("Index", "Dimension")
    canvas.caption(gold.caption, size=10)
    return canvas.figure


def _dimension_names(names: Iterable[str]) -> list[str]:
    return literals(name.replace("_", " ") for name in names)


def plot_predictions(gold: GoldTable, predictions: pd.DataFrame, *, ax: OwnAxes = None) -> Figure:
    """Draw the combined model's held-out predictions against the gold.

    `ax` takes one Axes for each dimension.
    """
    names = _dimension_names(gold.values.columns)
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
