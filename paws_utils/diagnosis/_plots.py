"""The two figures of a diagnosis. Both are narrow, so that they can be read on a phone."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paws_utils._core.figures import BLUE, GREY, ORANGE, RED, Canvas, OwnAxes, inches, literals
from paws_utils._stats.measures import THRESHOLD
from paws_utils.diagnosis._findings import PASS_MARK, passes, probe_names
from paws_utils.diagnosis._ranking import is_reordered
from paws_utils.diagnosis._slices import ONE_SIDED, STRONG, TOO_SMALL, TYPICAL, WEAK
from paws_utils.metrics import CLASSES, percent

_MOST_POINTS = 2000
_LONGEST_NAME = 26
_SMALL_LEGEND: dict[str, Any] = {"fontsize": 9, "columnspacing": 0.7, "handlelength": 1}
# The colour and the marker of each verdict on a slice.
_STYLES = {
    WEAK: (RED, "v"),
    ONE_SIDED: (RED, "s"),
    TYPICAL: (GREY, "o"),
    STRONG: (BLUE, "^"),
    TOO_SMALL: (GREY, "x"),
}


def plot_diagnosis(
    scores: pd.DataFrame,
    measures: pd.DataFrame,
    probes: pd.DataFrame,
    *,
    threshold: float = THRESHOLD,
    ax: OwnAxes = None,
) -> Figure:
    """Draw a model's scores against word overlap and against word order, and its probes.

    Args:
        scores: The label and score of each pair. A panel shows up to 2,000, drawn at random.
        measures: The `word_measures` of the same pairs.
        probes: The probes of 04_diagnose, as in probes.csv. It may have no rows.
        threshold: On the scale of `scores`.
        ax: Three Axes to draw in, or two where there are no probes.

    >>> from paws_utils import evaluate
    >>> from paws_utils.pairs import word_measures
    >>> run = evaluate("bow", "sample")
    >>> figure = plot_diagnosis(run.scores, word_measures(run.load_pairs().pairs), pd.DataFrame())
    """
    description = "The model's scores against word overlap and word order, by label."
    if len(probes):
        canvas = Canvas(ax, description, (5, 4.8), 3, nrows=2, ncols=2, height_ratios=[3, 2])
        _draw_probes(canvas.panels[2], probes, fill_row=canvas.is_new)
    else:
        canvas = Canvas(ax, description, (5, 3), 2, ncols=2)

    pairs = scores[["label", "score"]].join(measures.set_axis(scores.index)).dropna()
    overlap, order = canvas.panels[:2]
    _draw_scores(overlap, pairs, "overlap")
    _draw_scores(order, pairs[is_reordered(pairs)], "inversion")
    overlap.set(xlabel="Word overlap", ylabel="Score")
    overlap.set_title("All pairs", size=10)
    order.set(xlabel="Inversion rate")
    order.set_title("Reordered pairs", size=10)

    ends = np.r_[pairs["score"], 0, 1, threshold]
    for axes in (overlap, order):
        axes.axhline(threshold, color="black", ls=":", label="threshold")
        axes.set_ylim(ends.min() - 0.03, ends.max() + 0.03)
    canvas.legend(at="upper center", ncols=3, markerscale=2, **_SMALL_LEGEND)
    return canvas.figure


def _draw_scores(axes: Axes, pairs: pd.DataFrame, measure: str) -> None:
    pairs = pairs.sample(min(len(pairs), _MOST_POINTS), random_state=0)
    size, alpha = (22, 0.8) if len(pairs) < 300 else (9, 0.45)
    for label, (colour, marker) in enumerate([(ORANGE, "x"), (BLUE, ".")]):
        x, y = pairs.loc[pairs["label"] == label, [measure, "score"]].to_numpy().T
        axes.scatter(x, y, size, colour, marker=marker, alpha=alpha, lw=1, label=CLASSES[label])


def _draw_probes(axes: Axes, probes: pd.DataFrame, fill_row: bool) -> None:
    if fill_row and (grid := axes.get_gridspec()):
        axes.set_subplotspec(grid[1, :])
    shares, passed = probes["as_expected"], passes(probes)
    names = literals(probe_names(probes), _LONGEST_NAME)
    bars = axes.barh(names, shares, color=np.where(passed, BLUE, RED), height=0.6)
    verdicts = zip(shares, np.where(passed, "passes", "fails"), strict=True)
    labels = [f"{percent(share)}% {verdict}" for share, verdict in verdicts]
    for label, has_passed in zip(axes.bar_label(bars, labels, padding=3), passed, strict=True):
        label.set(size=9, weight="normal" if has_passed else "bold")
    axes.set_title(f"Right answers in each test ({PASS_MARK:.0%} passes)", size=10)
    axes.set(xlim=(0, 1.4), xticks=[])
    axes.spines["bottom"].set_visible(False)
    axes.invert_yaxis()


def plot_slices(
    slices: pd.DataFrame, *, threshold: float = THRESHOLD, ax: OwnAxes = None
) -> Figure:
    """Draw the accuracy on each slice with its interval, beside the accuracy to be expected there.

    Args:
        slices: The result of `slice_table`.
        threshold: For the axis label, if the table was read from a file and so does not know it.
        ax: The Axes to draw in.

    >>> from paws_utils.diagnosis import slice_table
    >>> scores = pd.DataFrame({"label": [0, 0, 1, 1], "score": [0.1, 0.6, 0.7, 0.9]})
    >>> figure = plot_slices(slice_table(scores, pd.DataFrame({"topic": ["art", "law"] * 2})))
    """
    parts = slices.iloc[1:]
    # Each way to slice has a row for its name, above the rows of its values.
    is_first = (parts["slice"] != parts["slice"].shift()).to_numpy()
    rows = np.arange(len(parts)) + 1.3 * is_first.cumsum()
    values = literals(parts["value"], _LONGEST_NAME)
    names = [f"{value} ({n:,})" for value, n in zip(values, parts["n"], strict=True)]
    size = 2.8 + inches(names), 1.3 + 0.19 * rows.max(initial=1)
    canvas = Canvas(ax, "Accuracy on each slice of the pairs, with 95% intervals.", size)

    axes = canvas.axes
    accuracy, low, high, expected = 100 * parts[["accuracy", "low", "high", "expected"]].T.values
    axes.plot(expected, rows, "|", color="black", ms=11, label="expected")
    for verdict, (colour, marker) in _STYLES.items():
        if (chosen := (parts["verdict"] == verdict).to_numpy()).any():
            axes.hlines(rows[chosen], low[chosen], high[chosen], color=colour)
            axes.plot(accuracy[chosen], rows[chosen], marker, color=colour, ms=5, label=verdict)
    at_left_edge = axes.get_yaxis_transform()
    for name, row in zip(literals(parts["slice"][is_first], 32), rows[is_first], strict=True):
        axes.text(0.03, row - 0.8, name, size=9, weight="bold", transform=at_left_edge)

    yes_for = slices.attrs.get("yes_for", f"a score of {threshold:.6g} or more")
    axes.set_yticks(rows, names, size=9)
    axes.set(ylim=(rows.max(initial=1) + 0.8, -0.4), ylabel="Slice (number of pairs)")
    axes.set_xlabel(f"Accuracy (%), with 95% interval,\nwhere yes is {yes_for}", size=9)
    axes.grid(axis="y", color="#EEEEEE")
    axes.set_axisbelow(True)
    canvas.legend(at="upper right", ncols=5, **_SMALL_LEGEND)
    return canvas.figure
