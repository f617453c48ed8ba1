"""Figures for one run and for a comparison."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from paws_utils._core import figures
from paws_utils._core.errors import some
from paws_utils._core.figures import BLUE, COLOURS, GREY, ORANGE, RED, Canvas, OwnAxes
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._summary import CLASSES, TITLES, ranking_area

_LINE_STYLES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_UNIT_RANGE = (-0.02, 1.02)


def plot_pr_curves(
    curves: Mapping[str, pd.DataFrame], *, title: str = "", ax: OwnAxes = None
) -> Figure:
    """Draw curves from `pr_curve` with the chance line, and a dot on each at the 0.5 threshold.

    The first seven get a colour and a name; any others are grey.
    """
    drawn = {name: curve for name, curve in curves.items() if len(curve)}
    names = figures.literals(drawn)
    legend_width = 0 if len(drawn) < 2 else 0.8 + figures.inches([*names, "chance (0.000)"])
    description = f"Precision against recall for {some(curves)}, with the chance level."
    canvas = Canvas(ax, description, (5.5 + legend_width, 4.4))
    axes = canvas.axes
    dot: dict[str, Any] = {"marker": "o", "ls": "", "mec": "white", "ms": 8, "zorder": 4}
    handles, labels = [], []
    for place, (name, curve) in enumerate(zip(names, drawn.values(), strict=True)):
        points = curve["recall"], curve["precision"]
        if place >= len(COLOURS):
            (line,) = axes.plot(*points, color="#CCCCCC", lw=0.7, zorder=1)
            name = f"{len(drawn) - len(COLOURS)} more"
        else:
            (line,) = axes.plot(*points, color=COLOURS[place], ls=_LINE_STYLES[place % 4])
            cut = curve[curve["threshold"] >= THRESHOLD].head(1)
            axes.plot(cut["recall"], cut["precision"], color=COLOURS[place], **dot)
        if place <= len(COLOURS):
            handles.append(line)
            labels.append(name + (" (all tied)" if len(curve) == 2 else ""))
    if drawn:
        chance = next(iter(drawn.values()))["precision"].iloc[0]
        handles.append(axes.axhline(chance, color=GREY, ls=":"))
        labels.append(f"chance ({chance:.3f})")
        if any((curve["threshold"] >= THRESHOLD).any() for curve in drawn.values()):
            handles += axes.plot([], [], color=BLUE if len(drawn) == 1 else GREY, **dot)
            labels.append(f"threshold {THRESHOLD}")
        side, columns = ("right center", 1) if legend_width else ("lower center", 2)
        canvas.legend(handles, labels, at=side, ncols=columns)
    else:
        axes.text(0.5, 0.5, "No curve: it needs answers in both classes", ha="center", color=GREY)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=_UNIT_RANGE, ylim=_UNIT_RANGE)
    axes.set_title(figures.literal(title))
    return canvas.figure


def plot_confusion(confusion: pd.DataFrame, *, ax: OwnAxes = None) -> Figure:
    """Draw the counts from `confusion_table`."""
    description = "Confusion matrix: the number of pairs by label and prediction."
    canvas = Canvas(ax, description, (4.8, 2.8))
    limits = (0, confusion.to_numpy().max())
    rows, columns = list(confusion.index), list(confusion.columns)
    figures.heat_map(canvas.axes, confusion, rows, columns, limits=limits, number_format=",.0f")
    canvas.label_axes(f"Predicted a paraphrase at {THRESHOLD}", "True label")
    return canvas.figure


def plot_scores(scores: pd.DataFrame, *, ax: OwnAxes = None) -> Figure:
    """Draw a histogram of the scores for each label."""
    canvas = Canvas(ax, "Histograms of the scores of paraphrases and of other pairs.", (5.5, 3.4))
    axes, answered = canvas.axes, scores.dropna(subset="score")
    ends = np.r_[answered["score"], 0, 1]
    edges = np.linspace(ends.min(), ends.max(), 26).tolist()
    for label, (colour, hatch) in enumerate([(ORANGE, "///"), (BLUE, None)]):
        values = answered.loc[answered["label"] == label, "score"]
        style: dict[str, Any] = {"facecolor": (colour, 0.35), "edgecolor": colour, "hatch": hatch}
        axes.hist(values, edges, histtype="stepfilled", label=CLASSES[label], **style)
    axes.axvline(THRESHOLD, color=GREY, ls=":", label=f"threshold {THRESHOLD}")
    axes.set(xlabel="Score", ylabel="Pairs")
    canvas.legend(at="upper center", ncols=3)
    return canvas.figure


def plot_reliability(bins: pd.DataFrame, *, ax: OwnAxes = None) -> Figure:
    """Draw the bins from `calibration`, and the number of pairs in each. `ax` takes two Axes."""
    description = "Reliability diagram: the share of paraphrases against the predicted probability."
    canvas = Canvas(ax, description, (4.8, 4.8), 2, nrows=2, sharex=True, height_ratios=[4, 1])
    top, bottom = canvas.panels
    top.plot([0, 1], [0, 1], color=GREY, ls=":", label="perfect calibration")
    top.plot(bins["mean_score"], bins["paraphrase_share"], "o-", color=BLUE, label="model")
    top.set(ylabel="Share that are paraphrases", xlim=_UNIT_RANGE, ylim=_UNIT_RANGE)
    canvas.legend(at="upper center", ncols=2)
    bottom.bar(bins["bin_from"] + 0.05, bins["pairs"], width=0.09, color=GREY)
    bottom.set(xlabel="Predicted probability", ylabel="Pairs", xlim=_UNIT_RANGE)
    return canvas.figure


def plot_leaderboard(leaderboard: pd.DataFrame, *, title: str = "", ax: OwnAxes = None) -> Figure:
    """Draw each model's accuracy and area with their intervals. `ax` takes two Axes."""
    names = figures.literals(leaderboard["model"])
    area = ranking_area(leaderboard)
    description = f"Accuracy and {TITLES[area]} with 95% CIs for {some(leaderboard['model'])}."
    size = 7.2 + figures.inches(names), 1.5 + 0.25 * len(names)
    canvas = Canvas(ax, description, size, 2, ncols=2, sharey=True)
    panels = canvas.panels
    rows, best = np.arange(len(leaderboard)), leaderboard["among_best"].to_numpy()
    marks = (
        (best, RED, "D", "best accuracy, or not significantly worse"),
        (~best, BLUE, "o", "significantly worse"),
    )
    cut = "each run's own cut" if "threshold" in leaderboard else THRESHOLD
    titles = {"accuracy": f"Accuracy at {cut}", area: TITLES[area]}
    for axes, (name, label) in zip(panels, titles.items(), strict=True):
        axes.hlines(rows, leaderboard[f"{name}_low"], leaderboard[f"{name}_high"], color=GREY)
        for chosen, colour, marker, meaning in marks:
            if chosen.any():
                values = leaderboard.loc[chosen, name]
                axes.plot(values, rows[chosen], marker, color=colour, label=meaning)
        axes.set_xlabel(f"{label}, with 95% CI")
        axes.set(yticks=rows, ylim=(len(rows) - 0.4, -0.6))
        axes.grid(axis="y", color="#EEEEEE")
        axes.set_axisbelow(True)
    panels[0].set_yticks(rows, names)
    panels[1].tick_params(labelleft=False)
    canvas.legend(panel=1, ncols=3)
    canvas.caption(figures.literal(title))
    return canvas.figure
