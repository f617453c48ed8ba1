"""Precision-recall curves: their points, and their drawing in steps."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paws_utils._core import figures
from paws_utils._core.errors import list_some
from paws_utils._core.figures import BLUE, COLOURS, GREY, Canvas, OwnAxes
from paws_utils._stats.measures import THRESHOLD, unanswered_last
from paws_utils.metrics._measures import to_arrays
from paws_utils.metrics._threshold import own_unit, scale_of
from paws_utils.metrics._wording import joined

_LINE_STYLES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
UNIT_RANGE = (-0.02, 1.02)
_MOST_PANELS_IN_A_ROW = 4
_DOT: dict[str, Any] = {"ls": "", "mec": "white", "ms": 8, "zorder": 4}


def pr_curve(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the precision and recall at each threshold, from accepting every pair to none.

    The first precision is thus the chance level. Unanswered pairs are accepted last, at a score of
    -inf. With one class only there are no rows. `threshold` is in the model's own units; where
    those are not the scores themselves, the column `score` has it on their scale.
    """
    labels, values = to_arrays(scores["label"], scores["score"])
    if len(np.unique(labels)) < 2:
        return pd.DataFrame(columns=["threshold", "precision", "recall"], dtype=float)
    levels, level_of = np.unique(unanswered_last(values), return_inverse=True)
    accepted = np.bincount(level_of)[::-1].cumsum()[::-1]
    found = np.bincount(level_of, labels)[::-1].cumsum()[::-1]
    curve = pd.DataFrame(
        {
            "threshold": np.r_[levels, np.nan],
            "precision": np.r_[found / accepted, 1],
            "recall": np.r_[found / found[0], 0],
        }
    )
    scale = scale_of(scores.attrs)
    if own_unit(scale):
        on_scale = curve["threshold"].to_numpy()
        return curve.assign(threshold=scale.from_score(on_scale), score=on_scale)
    return curve


def plot_pr_curves(
    curves: Mapping[str, pd.DataFrame], *, title: str = "", ax: OwnAxes = None
) -> Figure:
    """Draw each model's `pr_curve` in steps, with the chance level and a dot at the threshold.

    The first seven models get a colour and a name; any others are grey.
    """
    return plot_pr_panels({title: curves}, ax=ax)


def plot_pr_panels(
    panels: Mapping[str, Mapping[str, pd.DataFrame]], *, ax: OwnAxes = None
) -> Figure:
    """Draw `plot_pr_curves` for each data set, with one colour for a model throughout.

    `ax` takes one Axes for each data set.
    """
    models = list(dict.fromkeys(model for curves in panels.values() for model in curves))
    labels = dict(zip(models, figures.literals(models), strict=True))
    rows = math.ceil(len(panels) / _MOST_PANELS_IN_A_ROW)
    columns = math.ceil(len(panels) / rows)
    width, height = (5.5, 3.9) if columns == 1 else (3.2 * columns, 2.9 * rows)
    # The legend lies below, in as many columns as fit.
    entry_width = 0.7 + figures.inches([*labels.values(), "own threshold"])
    legend_columns = max(1, min(3, int(width // entry_width)))
    legend_height = 0.24 * math.ceil((min(len(models), len(COLOURS) + 1) + 3) / legend_columns)
    where = f" on {joined(panels)}" if all(panels) else ""
    description = (
        f"Precision against recall{where}, for {list_some(models)}. A higher curve is better, and "
        "the dotted line is what random scores would get."
    )
    size = max(width, entry_width), height + legend_height
    canvas = Canvas(ax, description, size, len(panels), nrows=rows, ncols=columns)
    for axes, (title, curves) in zip(canvas.panels, panels.items(), strict=True):
        _draw_pr_panel(axes, {model: c for model, c in curves.items() if len(c)}, labels)
        axes.set_title(figures.literal(title, 48 if columns == 1 else 24))
    if entries := legend_entries(canvas):
        order = sorted(entries, key=lambda text: text not in labels.values())
        canvas.legend([entries[text] for text in order], order, ncols=legend_columns)
    return canvas.figure


def legend_entries(canvas: Canvas) -> dict[str, Any]:
    """Gather the labelled lines of all panels, each label once."""
    entries: dict[str, Any] = {}
    for axes in canvas.panels:
        handles, texts = axes.get_legend_handles_labels()
        entries |= dict(zip(texts, handles, strict=True))
    return entries


def _draw_pr_panel(axes: Axes, curves: dict[str, pd.DataFrame], labels: dict[str, str]) -> None:
    axes.set(xlabel="Recall", ylabel="Precision", xlim=UNIT_RANGE, ylim=UNIT_RANGE)
    if not curves:
        axes.text(0.5, 0.5, "No curve: it needs\npairs of both labels", ha="center", c=GREY)
        return
    grey_label = f"{len(labels) - len(COLOURS)} more"
    markers: dict[str, str] = {}
    for model, curve in curves.items():
        place = list(labels).index(model)
        # The last point, where nothing is accepted, has no precision of its own.
        precision = np.r_[curve["precision"].iloc[:-1], curve["precision"].iloc[-2]]
        (line,) = axes.plot(curve["recall"], precision, drawstyle="steps-post")
        if place >= len(COLOURS):
            line.set(color="#CCCCCC", lw=0.7, zorder=1, label=grey_label)
            grey_label = "_nolegend_"
            continue
        line.set(color=COLOURS[place], ls=_LINE_STYLES[place % 4], label=labels[model])
        markers |= _mark_thresholds(axes, curve, COLOURS[place])
    axes.axhline(next(iter(curves.values()))["precision"].iloc[0], c=GREY, ls=":", label="chance")
    for label, marker in markers.items():
        colour = BLUE if len(labels) == 1 else GREY
        axes.plot([], [], marker=marker, color=colour, label=label, **_DOT)


def _mark_thresholds(axes: Axes, curve: pd.DataFrame, colour: str) -> dict[str, str]:
    """Mark 0.5 and the run's own threshold on its curve. Return the markers by their labels."""
    thresholds = {THRESHOLD: (f"threshold {THRESHOLD}", "o")}
    thresholds.setdefault(curve.attrs.get("own_threshold", THRESHOLD), ("own threshold", "D"))
    markers = {}
    for threshold, (label, marker) in thresholds.items():
        point = curve[curve.get("score", curve["threshold"]) >= threshold].head(1)
        if len(point):
            axes.plot(point["recall"], point["precision"], marker=marker, color=colour, **_DOT)
            markers[label] = marker
    return markers
