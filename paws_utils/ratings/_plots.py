"""Figures for agreement and for the gold standard."""

import math
import textwrap
from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from paws_utils._core import figures
from paws_utils._core.display import plain_name
from paws_utils._core.errors import unknown
from paws_utils._core.figures import BLUE, GREY, ORANGE, Canvas, OwnAxes
from paws_utils.ratings._agreement import Agreement
from paws_utils.ratings._correlations import lower_triangle
from paws_utils.ratings._ratings import Ratings
from paws_utils.ratings._rubric import Dimension

# Beyond this many points or raters a side, a small panel has no room for numbers.
_MOST_CELLS = 12


def _names(dimensions: Iterable[Dimension | str]) -> list[str]:
    names = (x if isinstance(x, str) else x.name for x in dimensions)
    return figures.literals(name.replace("_", " ") for name in names)


def _row_for_each_dimension(axes: Axes, names: list[str], measure: str) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=f"{measure}, with 95% interval", ylim=(len(names) - 0.5, -0.5))


def _marked(canvas: Canvas, ratings: Ratings) -> Figure:
    """Put the ratings' provenance in the figure itself, which travels without its report."""
    if ratings.provenance:
        canvas.caption(figures.literal(f"Ratings: {ratings.provenance}", 80), size=8, color=GREY)
    return canvas.figure


def plot_kappas(agreement: Agreement, *, ax: OwnAxes = None) -> Figure:
    """Draw each dimension's linear and quadratic kappa, or its unweighted one, with intervals."""
    dimensions = agreement.ratings.rubric.dimensions
    names = _names(dimensions)
    measure = "Fleiss' kappa" if agreement.ratings.anonymous else "Cohen's kappa"
    description = f"{measure} for each dimension, with 95% intervals."
    canvas = Canvas(ax, description, (5 + figures.inches(names), 1.4 + 0.36 * len(names)))
    axes = canvas.axes
    has_scale = np.array([not dimension.categories for dimension in dimensions])
    for cohens, fleiss, suits, colour, marker, shift in (
        ("kappa_linear", "fleiss_kappa", has_scale, BLUE, "o", -0.16),
        ("kappa_quadratic", "fleiss_kappa_quadratic", has_scale, ORANGE, "s", 0.16),
        ("kappa", "fleiss_kappa", ~has_scale, GREY, "D", 0),
    ):
        if not suits.any():
            continue
        name, places = fleiss if agreement.ratings.anonymous else cohens, np.flatnonzero(suits)
        rows = pd.DataFrame([agreement.rows(dimensions[place]).loc[name] for place in places])
        axes.hlines(places + shift, rows["low"], rows["high"], color=colour)
        axes.plot(rows["value"], places + shift, marker, color=colour, ms=5, label=plain_name(name))
    axes.axvline(0, color=GREY, linewidth=0.8)
    _row_for_each_dimension(axes, names, measure)
    axes.set_xlim(right=1.02)
    canvas.legend(ncols=3)
    return _marked(canvas, agreement.ratings)


def _by_dimension(
    ax: OwnAxes, description: str, ratings: Ratings, side: float, margin: float = 0.4
) -> Canvas:
    """Make a titled panel of `side` inches for each dimension, with a margin for its row labels."""
    names = _names(ratings.rubric.dimensions)
    side = max(side, 1.5 if len(names) > 4 else 2.2)
    titles = [textwrap.fill(name, int(side * 14)) for name in names]
    rows = math.ceil(len(names) / max(1, 10 // (side + margin)))
    columns = math.ceil(len(names) / rows)
    size = 0.7 + columns * (side + margin), 0.7 + rows * (side + 0.6)
    canvas = Canvas(ax, description, size, len(names), nrows=rows, ncols=columns)
    for axes, title in zip(canvas.panels, titles, strict=True):
        axes.set_title(title, size=9)
        axes.tick_params(labelsize=8)
    return canvas


def plot_cross_ratings(crossed: pd.DataFrame, ratings: Ratings, *, ax: OwnAxes = None) -> Figure:
    """Draw one rater's ratings against the other's, pooling the pairs of raters in `crossed`.

    `ax` takes one Axes for each dimension.
    """
    dimensions = ratings.rubric.dimensions
    cells = min(_MOST_CELLS, max(len(dimension.points) for dimension in dimensions))
    digits = max(3, len(str(crossed["items"].sum() // len(dimensions))))
    description = "How often each combination of two raters' ratings occurs, by dimension."
    canvas = _by_dimension(ax, description, ratings, 0.085 * digits * cells)
    for axes, dimension in zip(canvas.panels, dimensions, strict=True):
        rows = crossed[crossed["dimension"] == dimension.name]
        labels = figures.literals(map(dimension.label, dimension.points), 16)
        counts = np.zeros((len(labels), len(labels)))
        sides = (dimension.read(rows[side].astype("str")) for side in ("rating_a", "rating_b"))
        np.add.at(counts, tuple(map(dimension.positions, sides)), rows["items"])
        shown, limits = np.where(counts > 0, counts, np.nan), (0, max(counts.max(), 1))
        if len(labels) <= _MOST_CELLS:
            figures.heat_map(axes, shown, labels, labels, limits=limits, number_format=".0f")
        else:
            low, high = dimension.min - dimension.step / 2, dimension.max + dimension.step / 2
            # Ratings pile up at a slider's end, so linear shades would leave the rest white.
            shades, extent = LogNorm(0.5, limits[1]), (low, high, high, low)
            axes.imshow(shown, cmap="Blues", norm=shades, extent=extent, aspect="auto")
            axes.set_title(f"{axes.get_title()}\n(shades on a log scale)", size=9)
        axes.spines[:].set(visible=True, color="#CCCCCC")
    pairs = crossed[["rater_a", "rater_b"]].drop_duplicates().to_numpy()
    unnamed = "one rater", "the other rater"
    first, second = figures.literals(pairs[0], 24) if len(pairs) == 1 else unnamed
    canvas.label_axes(f"Rating by {second}", f"Rating by {first}")
    return _marked(canvas, ratings)


def plot_rater_kappas(
    agreement: Agreement, *, coefficient: str = "kappa_quadratic", ax: OwnAxes = None
) -> Figure:
    """Draw a coefficient for each pair of raters, of the twelve who rated the most.

    Categories, which have no quadratic kappa, get the unweighted one. `ax` takes one Axes for each
    dimension.
    """
    ratings = agreement.ratings
    busiest = ratings.table["rater"].value_counts().index[:_MOST_CELLS]
    raters = [rater for rater in ratings.raters if rater in busiest]
    is_main = coefficient == "kappa_quadratic"
    wanted = {x.name: x.kappa if is_main else coefficient for x in ratings.rubric.dimensions}
    pairs = agreement.pairs[
        agreement.pairs["coefficient"] == agreement.pairs["dimension"].map(wanted)
    ]
    name = " or ".join(map(plain_name, dict.fromkeys(wanted.values())))
    if pairs.empty and len(agreement.pairs):
        raise unknown("coefficient", coefficient, agreement.pairs["coefficient"].unique())
    rows = columns = figures.literals(raters, 32)
    if max(map(len, rows)) > 4:
        columns = [str(place + 1) for place in range(len(raters))]
        rows = [f"{name} ({number})" for name, number in zip(rows, columns, strict=True)]
    title = f"{name} for each pair of raters"
    side, margin = 0.42 * len(raters), 0.2 + 0.8 * figures.inches(rows)
    canvas = _by_dimension(ax, f"{title}, by dimension.", ratings, side, margin)
    for axes, dimension in zip(canvas.panels, ratings.rubric.dimensions, strict=True):
        its_pairs = pairs[pairs["dimension"] == dimension.name]
        half = its_pairs.pivot(index="rater_a", columns="rater_b", values="value")
        half = half.reindex(index=raters, columns=raters).astype(float)
        figures.heat_map(axes, half.fillna(half.T), rows, columns)
    canvas.label_axes(f"Rater\n(cells: {name})", "Rater")
    return _marked(canvas, ratings)


def plot_dimension_correlations(
    correlations: pd.DataFrame, ratings: Ratings, *, ax: OwnAxes = None
) -> Figure:
    """Draw `dimension_correlations` as a heat map.

    While values are undecided, a second map has the raters' mean for them, and `ax` takes two Axes.
    """
    titles = {"r": ""}
    if "r_provisional" in correlations:
        titles = {"r": "Without undecided cells", "r_provisional": "With their provisional means"}
    names = _names(ratings.rubric.scales)
    side, margin = max(2.4, 0.42 * len(names)), figures.inches(names)
    size = side * len(titles) + margin + 1.2, 0.8 * side + 0.65 * margin + 0.8
    description = "Pearson correlations between the gold values of the dimensions."
    canvas = Canvas(ax, description, size, len(titles), ncols=len(titles), sharey=True)
    for axes, (column, title) in zip(canvas.panels, titles.items(), strict=True):
        matrix = lower_triangle(correlations, correlations[column], ratings.rubric)
        image = figures.heat_map(axes, matrix, names[1:], names[:-1])
        axes.set_title(title, size=10)
    canvas.colour_bar(image, "Pearson's r")
    return _marked(canvas, ratings)


def plot_machine_kappas(table: pd.DataFrame, *, ax: OwnAxes = None) -> Figure:
    """Draw each machine's kappa with one person, on a band for the kappa between people.

    `table` is that of `measure_machines`.
    """
    names, machines = table["dimension"].unique(), table["machine"].unique()
    description = "Each machine's kappa with one person, beside that between people, by dimension."
    canvas = Canvas(ax, description, (7.5, 1.6 + len(names) * (0.22 + 0.11 * len(machines))))
    axes, row = canvas.axes, {name: place for place, name in enumerate(names)}
    people = table.loc[table.groupby("dimension")["n"].idxmax()]
    low, high = people["people_kappa_low"], people["people_kappa_high"]
    marks: list[object] = [axes.barh(people["dimension"].map(row), high - low, 0.8, low, fc="0.85")]
    for place, (_, rows) in enumerate(table.groupby("machine", sort=False)):
        heights = rows["dimension"].map(row) + 0.7 * ((place + 0.5) / len(machines) - 0.5)
        colour = figures.COLOURS[place % len(figures.COLOURS)]
        marks += axes.plot(rows["kappa_single"], heights, "osD^vP"[place % 6], c=colour, ms=5)
        axes.hlines(heights, rows["kappa_single_low"], rows["kappa_single_high"], colour)
    axes.use_sticky_edges = False
    _row_for_each_dimension(axes, _names(names), "Kappa with one person")
    canvas.legend(marks, ["between people (95% interval)", *figures.literals(machines)], ncols=3)
    return canvas.figure
