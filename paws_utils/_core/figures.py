"""The look that all figures share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
BLUE, ORANGE, _, RED = COLOURS[:4]
GREY = "#666666"


def new_figure(
    width: float = 5.5, height: float = 4.0, *, rows: int = 1, columns: int = 1, **options: Any
) -> tuple[Figure, list[Axes]]:
    """Make a figure, in inches, that pyplot does not track, and a flat list of its axes."""
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for panel in axes:
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def literal(text: object, longest: int = 48) -> str:
    """Prepare a user's text for a figure: no mathematics between dollars, and no overflow."""
    label = " ".join(str(text).split())
    if len(label) > longest:
        label = f"{label[: longest // 2 - 1]}…{label[-longest // 2 :]}"
    return label.replace("$", r"\$")


def heat_map(
    axes: Axes,
    values: ArrayLike,
    row_labels: list[str],
    column_labels: list[str],
    *,
    limits: tuple[float, float] = (-1, 1),
    number_format: str = ".2f",
    colour_bar: str = "",
) -> None:
    """Draw a matrix with its values printed in the cells. NaN leaves a cell blank."""
    matrix = np.asarray(values, dtype=float)
    low, high = limits
    colours = "RdBu" if low < 0 else "Blues"
    image = axes.imshow(matrix, vmin=low, vmax=high, cmap=colours, aspect="auto")
    columns = [literal(label, 28) for label in column_labels]
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    crowded = len(columns) > 3 and max(map(len, columns)) > 4
    axes.set_xticks(range(len(columns)), columns, **(slant if crowded else {}))
    axes.set_yticks(range(len(row_labels)), [literal(label, 28) for label in row_labels])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(matrix):
        if not np.isnan(value):
            ink = "white" if abs(value) > 0.6 * high else "black"
            size = 8 if len(columns) > 3 else 11
            text = format(value, number_format)
            axes.text(
                column, row, text, ha="center", va="center", color=ink, size=size, in_layout=False
            )
    if colour_bar:
        axes.figure.colorbar(image, ax=axes, label=colour_bar, shrink=0.85)
