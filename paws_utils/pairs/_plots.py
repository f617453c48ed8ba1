"""Figures that describe a split."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from paws_utils._errors import unknown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_AXIS_LABELS = {
    "overlap": "Word overlap (cosine of word counts)",
    "inversion": "Word-order inversion rate (share of word links that cross)",
}
_BINS = 25


def plot_by_label(measures: pd.DataFrame, labels: "pd.Series[int]", measure: str) -> "Figure":
    """Draw a histogram of `overlap` or `inversion`, from `word_measures`, for each label."""
    # Scorers import this package too, and should not wait for matplotlib.
    from matplotlib.ticker import PercentFormatter

    from paws_utils._figures import BLUE, ORANGE, new_figure

    if measure not in _AXIS_LABELS:
        raise unknown("measure", measure, _AXIS_LABELS)
    figure, (axes,) = new_figure(6.0, 3.4)
    for label, name, colour, line in (
        (1, "Paraphrase", BLUE, "-"),
        (0, "Not a paraphrase", ORANGE, "--"),
    ):
        values = measures[measure][labels == label]
        if len(values):
            counts, edges = np.histogram(values, _BINS, (0, 1))
            shares, legend = counts / len(values), f"{name} (n = {len(values):,})"
            axes.stairs(shares, edges, fill=True, color=colour, alpha=0.2)
            axes.stairs(shares, edges, color=colour, linestyle=line, linewidth=1.6, label=legend)
    axes.set(xlabel=_AXIS_LABELS[measure], ylabel="Share of the label's pairs", xlim=(-0.01, 1.01))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure
