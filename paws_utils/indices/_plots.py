"""Figures of the indices against the gold."""

import math

import pandas as pd
from matplotlib.figure import Figure

from paws_utils._figures import BLUE, GREY, heat_map, literal, new_figure
from paws_utils.indices._compute import Indices
from paws_utils.indices._gold_table import GoldTable


def plot_index_correlations(
    gold: GoldTable, indices: Indices, correlations: pd.DataFrame
) -> Figure:
    """Draw r for every dimension and index as a heat map."""
    matrix = correlations.pivot(index="dimension", columns="index", values="r")
    matrix = matrix.loc[gold.values.columns, indices.values.columns]
    rows, columns = matrix.shape
    # Room for the slanted names, which for a scorer can be long.
    longest = max(len(literal(name, 28)) for name in matrix.columns)
    figure, (axes,) = new_figure(2.6 + 0.48 * columns, 1.2 + 0.06 * longest + 0.34 * max(rows, 2))
    labels = list(matrix.index), list(matrix.columns)
    heat_map(axes, matrix, *labels, number_format="z.2f", colour_bar="Pearson r")
    axes.set(xlabel="Index", ylabel="Dimension")
    axes.set_title(gold.caption, size=10)
    return figure


def plot_predictions(gold: GoldTable, predictions: pd.DataFrame) -> Figure:
    """Draw the combined model's held-out predictions against the gold, one panel a dimension."""
    number = len(gold.values.columns)
    columns = min(number, 5)
    rows, side = math.ceil(number / columns), 1.85 if number > 2 else 3.4
    figure, panels = new_figure(0.4 + side * columns, 0.6 + side * rows, rows=rows, columns=columns)
    for axes, (dimension, _, _) in zip(panels, gold.dimensions(), strict=False):
        points = predictions[predictions["dimension"] == dimension.name]
        ends = dimension.min, dimension.max
        opacity = 0.4 if len(points) < 500 else 0.12
        axes.plot(ends, ends, color=GREY, linewidth=0.8, linestyle="--")
        axes.scatter(points["gold"], points["predicted"], s=12, c=BLUE, alpha=opacity, linewidth=0)
        ticks = dimension.points[:: math.ceil(len(dimension.points) / 7)]
        axes.set(xticks=ticks, yticks=ticks)
        axes.set_title(literal(dimension.name, 22), size=10)
    for axes in panels[number:]:
        axes.remove()
    figure.supxlabel("Gold value", size=10)
    figure.supylabel("Held-out prediction", size=10)
    if gold.caption:
        figure.suptitle(gold.caption, size=10)
    return figure
