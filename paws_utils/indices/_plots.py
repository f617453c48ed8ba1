"""The figures of 08_indices."""

import math
import textwrap
from collections.abc import Iterable

import pandas as pd
from matplotlib.figure import Figure

from paws_utils._core.figures import BLUE, GREY, Canvas, OwnAxes, heat_map, inches, literals
from paws_utils._text_indices import Indices
from paws_utils.indices._correlations import MEASURES, ranked_by
from paws_utils.indices._gold_table import GoldTable


def plot_index_correlations(
    gold: GoldTable, indices: Indices, correlations: pd.DataFrame, *, ax: OwnAxes = None
) -> Figure:
    """Draw `correlate_indices`'s table as a heat map, in a new figure or in the Axes `ax`."""
    measure = ranked_by(correlations)
    matrix = correlations.pivot(index="dimension", columns="index", values=measure)
    matrix = matrix.loc[correlations["dimension"].unique(), indices.values.columns]
    rows, columns = _dimension_names(matrix.index), literals(matrix.columns, 36)
    width = 1.5 + inches(rows) + max(0.48 * len(columns), 2)
    height = 1.2 + 0.7 * inches(columns) + 0.34 * max(len(rows), 2)
    description = f"{MEASURES[measure]} of each index with the gold value of each dimension."
    canvas = Canvas(ax, description, (width, height))
    canvas.colour_bar(heat_map(canvas.axes, matrix, rows, columns), MEASURES[measure])
    canvas.label_axes("Index", "Dimension")
    canvas.caption(gold.caption, size=10)
    return canvas.figure


def plot_predictions(gold: GoldTable, predictions: pd.DataFrame, *, ax: OwnAxes = None) -> Figure:
    """Draw held-out predictions against the gold, in a new figure or in one Axes a dimension.

    `predictions` has the columns dimension, gold and predicted, as combined_predictions.csv does.
    """
    names = _dimension_names(gold.values.columns)
    columns = min(len(names), 5)
    rows = math.ceil(len(names) / columns)
    side = 1.85 if len(names) > 2 else 3.4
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


def _dimension_names(names: Iterable[str]) -> list[str]:
    return literals(name.replace("_", " ") for name in names)
