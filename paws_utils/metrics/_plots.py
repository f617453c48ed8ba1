"""Figures for one run and for a comparison."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from paws_utils._core import figures
from paws_utils._core.errors import list_some
from paws_utils._core.figures import BLUE, COLOURS, GREY, ORANGE, RED, Canvas, OwnAxes
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._measures import CLASSES, TITLES, ranking_area

_LINE_STYLES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_UNIT_RANGE = (-0.02, 1.02)


def plot_pr_curves(
    curves: Mapping[str, pd.DataFrame], *, title: str = "", ax: OwnAxes = None
) -> Figure:
    """Draw curves from `pr_curve` with the chance line, and a dot on each at the 0.5 threshold.

    The first seven get a colour and a name; any others are grey.
    """
    return plot_pr_panels({title: curves}, ax=ax)


def plot_pr_panels(
    panels: Mapping[str, Mapping[str, pd.DataFrame]], *, ax: OwnAxes = None
) -> Figure:
    """Draw `plot_pr_curves` for each data set, where a model has one colour throughout.

    `ax` takes one Axes for each.
    """
    models = list(dict.fromkeys(m for own in panels.values() for m in own if len(own[m])))
    names = figures.literals(models)
    columns = math.ceil(len(panels) / math.ceil(len(panels) / 4))
    rows = math.ceil(len(panels) / columns)
    wide, high = (5.5, 3.9) if columns == 1 else (2.7 * columns, 2.6 * rows)
    # The legend lies below, in as many columns as fit.
    entry = 1.6 + figures.inches([*names, "chance"])
    across = max(1, min(3, int(wide // entry)))
    size = max(wide, entry), high + 0.24 * math.ceil((min(len(names), 8) + 2) / across)
    every = dict.fromkeys(model for own in panels.values() for model in own)
    description = f"Precision against recall for {list_some(every)}, with the chance level."
    canvas = Canvas(ax, description, size, len(panels), nrows=rows, ncols=columns)
    dot: dict[str, Any] = {"marker": "o", "ls": "", "mec": "white", "ms": 8, "zorder": 4}
    lines, marks = {}, {}
    for axes, (title, curves) in zip(canvas.panels, panels.items(), strict=True):
        drawn = {models.index(model): curve for model, curve in curves.items() if len(curve)}
        for place, curve in drawn.items():
            points = curve["recall"], curve["precision"]
            if place >= len(COLOURS):
                (line,) = axes.plot(*points, color="#CCCCCC", lw=0.7, zorder=1)
                lines[len(COLOURS)] = line, f"{len(models) - len(COLOURS)} more"
                continue
            (line,) = axes.plot(*points, color=COLOURS[place], ls=_LINE_STYLES[place % 4])
            lines[place] = line, names[place] + " (all tied)" * (len(curve) == 2 > len(panels))
            cut = curve[curve["threshold"] >= THRESHOLD].head(1)
            axes.plot(cut["recall"], cut["precision"], color=COLOURS[place], **dot)
        if drawn:
            chance = next(iter(drawn.values()))["precision"].iloc[0]
            label = f"chance ({chance:.3f})" if len(panels) == 1 else "chance"
            marks[label] = axes.axhline(chance, color=GREY, ls=":")
        else:
            axes.text(0.5, 0.5, "No curve: it needs\nanswers in both classes", ha="center", c=GREY)
        if any((curve["threshold"] >= THRESHOLD).any() for curve in drawn.values()):
            colour = BLUE if len(models) == 1 else GREY
            (marks[f"threshold {THRESHOLD}"],) = axes.plot([], [], color=colour, **dot)
        axes.set(xlabel="Recall", ylabel="Precision", xlim=_UNIT_RANGE, ylim=_UNIT_RANGE)
        axes.set_title(figures.literal(title, 48 if columns == 1 else 24))
    if lines:
        handles, labels = zip(*(lines[place] for place in sorted(lines)), strict=True)
        canvas.legend([*handles, *marks.values()], [*labels, *marks], ncols=across)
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
    second = TITLES[area].replace("Average", "average")
    description = f"Accuracy and {second} with 95% CIs for {list_some(leaderboard['model'])}."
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
