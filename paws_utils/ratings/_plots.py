"""Figures for agreement and for the gold standard."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paws_utils._core.figures import BLUE, GREY, ORANGE, heat_map, literal, new_figure
from paws_utils.ratings._agreement import Agreement
from paws_utils.ratings._gold import square
from paws_utils.ratings._rubric import Ratings

MOST_RATERS = 12
# Beyond this many points or raters a side, a small panel has no room for numbers.
_MOST_LABELLED = 12


def _mark(figure: Figure, ratings: Ratings) -> Figure:
    """Put the ratings' provenance in the figure itself, which travels without its report."""
    if ratings.provenance:
        figure.suptitle(literal(f"Ratings: {ratings.provenance}", 80), size=8, color=GREY)
    return figure


def plot_kappas(agreement: Agreement) -> Figure:
    """Draw each dimension's linear and quadratic kappa with its interval."""
    table = agreement.table
    names = [literal(name, 28) for name in table["dimension"].unique()]
    figure, (axes,) = new_figure(6.5, 1.4 + 0.36 * len(names))
    for weights, colour, marker, shift in (
        ("linear", BLUE, "o", -0.16),
        ("quadratic", ORANGE, "s", 0.16),
    ):
        rows = table[table["coefficient"] == f"kappa_{weights}"]
        places = np.arange(len(rows)) + shift
        axes.hlines(places, rows["low"], rows["high"], color=colour)
        axes.plot(
            rows["value"], places, marker, color=colour, markersize=5, label=f"{weights} weights"
        )
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Cohen's kappa, with its 95% interval", ylim=(len(names) - 0.5, -0.5))
    axes.set_xlim(right=1.02)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return _mark(figure, agreement.ratings)


def _panels(number: int, side: int) -> tuple[Figure, list[Axes]]:
    """Make square panels with room for `side` cells a side.

    They are placed by hand: a layout engine would take longer than all the statistics.
    """
    smallest, cell = (1.35, 0.22) if number > 4 else (1.8, 0.34)
    size = max(smallest, cell * min(side, _MOST_LABELLED))
    left, top, gap = 1.2, 0.65, 0.9
    columns = max(1, min(number, int(9.8 // (size + gap))))
    rows = math.ceil(number / columns)
    width, height = left + columns * (size + gap) - gap + 0.4, top + rows * (size + gap) + 0.15
    figure = Figure(figsize=(width, height))
    panels = []
    for at in range(number):
        x, y = left + at % columns * (size + gap), top + at // columns * (size + gap) + size
        panels.append(figure.add_axes((x / width, 1 - y / height, size / width, size / height)))
    return figure, panels


def _draw(
    axes: Axes, matrix: pd.DataFrame, title: str, limits: tuple[float, float], form: str
) -> None:
    labels = list(matrix.index)
    if len(matrix) <= _MOST_LABELLED:
        heat_map(axes, matrix, labels, labels, limits=limits, number_format=form)
        # A digit is about 0.65 of the font's size wide.
        cell = 72 * axes.bbox.width / axes.figure.dpi / len(matrix)
        longest = max((len(text.get_text()) for text in axes.texts), default=1)
        for text in axes.texts:
            text.set_fontsize(min(9, cell / (0.68 * longest)))
        if max(map(len, labels)) * 5.5 > cell:
            short = [literal(label, 11) for label in labels]
            axes.set_xticks(
                range(len(short)), short, rotation=35, ha="right", rotation_mode="anchor"
            )
            axes.set_yticks(range(len(short)), short)
    else:
        ends = (matrix.index[0], matrix.index[-1])
        extent = tuple(map(float, (*ends, *ends[::-1])))
        axes.imshow(matrix, cmap="Blues", vmin=0, extent=extent)  # type: ignore[arg-type]
    axes.tick_params(labelsize=8)
    axes.set_title(literal(title, 24), size=9, y=1)


def plot_cross_ratings(crossed: pd.DataFrame, ratings: Ratings) -> Figure:
    """Draw one rater's ratings against the other's, pooling the pairs of raters in `crossed`."""
    dimensions = ratings.rubric.dimensions
    figure, panels = _panels(len(dimensions), max(len(each.points) for each in dimensions))
    for axes, dimension in zip(panels, dimensions, strict=True):
        rows = crossed[crossed["dimension"] == dimension.name]
        labels = [f"{point:zg}" for point in dimension.points]
        counts = np.zeros((len(labels), len(labels)))
        places = dimension.positions(rows["rating_a"]), dimension.positions(rows["rating_b"])
        np.add.at(counts, places, rows["items"])
        matrix = pd.DataFrame(np.where(counts > 0, counts, np.nan), labels, labels)
        _draw(axes, matrix, dimension.name, (0, max(counts.max(), 1)), ".0f")
    pairs = crossed[["rater_a", "rater_b"]].drop_duplicates().to_numpy()
    first, second = ("the first of two raters", "the second")
    if len(pairs) == 1:
        first, second = (literal(name, 20) for name in pairs[0])
    figure.supylabel(f"Rating by {first}", size=10, x=0.5 / figure.get_figwidth())
    figure.supxlabel(f"Rating by {second}", size=10, y=0.4 / figure.get_figheight())
    return _mark(figure, ratings)


def plot_rater_kappas(agreement: Agreement, *, coefficient: str = "kappa_quadratic") -> Figure:
    """Draw a coefficient for each two raters, of the twelve who rated the most."""
    ratings = agreement.ratings
    busiest = ratings.table["rater"].value_counts().index[:MOST_RATERS]
    raters = [rater for rater in ratings.raters if rater in busiest]
    pairs = agreement.pairs[agreement.pairs["coefficient"] == coefficient]
    figure, panels = _panels(len(ratings.rubric.dimensions), round(1.3 * len(raters)))
    for axes, dimension in zip(panels, ratings.rubric.dimensions, strict=True):
        rows = pairs[pairs["dimension"] == dimension.name]
        half = rows.pivot(index="rater_a", columns="rater_b", values="value")
        half = half.reindex(index=raters, columns=raters).astype(float)
        _draw(axes, half.fillna(half.T), dimension.name, (-1, 1), "z.2f")
    figure.supylabel("Rater", size=10, x=0.15 / figure.get_figwidth())
    figure.supxlabel(f"Rater (cells: {coefficient})", size=10, y=0.1 / figure.get_figheight())
    return _mark(figure, ratings)


def plot_dimension_correlations(correlations: pd.DataFrame, ratings: Ratings) -> Figure:
    """Draw Table 6, and beside it the same with provisional means while cells are undecided."""
    titles = {"r": ""}
    if "r_provisional" in correlations:
        titles = {"r": "Without undecided cells", "r_provisional": "With their provisional means"}
    side = 1.2 + 0.42 * (len(ratings.rubric.dimensions) - 1)
    size = (max(side, 2.6) * len(titles) + 1.6, max(side, 3.0))
    figure, panels = new_figure(*size, columns=len(titles), sharey=True)
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        matrix = square(correlations, correlations[column], ratings.rubric)
        bar = "Pearson's r" if axes is panels[-1] else ""
        heat_map(
            axes,
            matrix,
            list(matrix.index),
            list(matrix.columns),
            number_format="z.2f",
            colour_bar=bar,
        )
        axes.set_title(title, size=10)
    return _mark(figure, ratings)
