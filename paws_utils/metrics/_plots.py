"""Figures for one run and for a comparison."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from paws_utils._core.figures import BLUE, COLOURS, GREY, ORANGE, RED, heat_map, literal, new_figure
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._summary import CLASSES

_LINE_STYLES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
_UNIT_RANGE = (-0.02, 1.02)


def _inches(names: Iterable[str]) -> float:
    """Return about the width that the longest name takes."""
    return 0.075 * max(len(literal(name)) for name in names)


def plot_pr_curves(curves: Mapping[str, pd.DataFrame], *, title: str = "") -> Figure:
    """Draw curves from `pr_curve` with the chance line, and a dot on each at the 0.5 threshold.

    The first seven get a colour and a name; any others are grey.
    """
    drawn = {name: curve for name, curve in curves.items() if len(curve)}
    legend_width = 0 if len(drawn) < 2 else 0.8 + _inches([*drawn, "chance (0.000)"])
    figure, (axes,) = new_figure(5.5 + legend_width, 4.4)
    dot: dict[str, Any] = {"marker": "o", "ls": "", "mec": "white", "ms": 8, "zorder": 4}
    handles, labels = [], []
    for place, (name, curve) in enumerate(drawn.items()):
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
            labels.append(literal(name) + (" (all tied)" if len(curve) == 2 else ""))
    if drawn:
        chance = next(iter(drawn.values()))["precision"].iloc[0]
        handles.append(axes.axhline(chance, color=GREY, ls=":"))
        labels.append(f"chance ({chance:.3f})")
        if any((curve["threshold"] >= THRESHOLD).any() for curve in drawn.values()):
            handles += axes.plot([], [], color=BLUE if len(drawn) == 1 else GREY, **dot)
            labels.append(f"threshold {THRESHOLD}")
        if len(drawn) == 1:
            figure.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)
        else:
            figure.legend(handles, labels, loc="outside right center", frameon=False)
    else:
        axes.text(0.5, 0.5, "No curve: it needs answers in both classes", ha="center", color=GREY)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=_UNIT_RANGE, ylim=_UNIT_RANGE)
    axes.set_title(literal(title))
    return figure


def plot_confusion(confusion: pd.DataFrame) -> Figure:
    """Draw the counts from `confusion_table`."""
    figure, (axes,) = new_figure(4.8, 2.8)
    limits = (0, confusion.to_numpy().max())
    rows, columns = list(confusion.index), list(confusion.columns)
    heat_map(axes, confusion, rows, columns, limits=limits, number_format=",.0f")
    axes.set(xlabel=f"The model's answer at {THRESHOLD}", ylabel="Label")
    return figure


def plot_scores(scores: pd.DataFrame) -> Figure:
    """Draw a histogram of the scores for each label."""
    figure, (axes,) = new_figure(5.5, 3.4)
    answered = scores.dropna(subset="score")
    ends = np.r_[answered["score"], 0, 1]
    edges = np.linspace(ends.min(), ends.max(), 26).tolist()
    for label, (colour, hatch) in enumerate([(ORANGE, "///"), (BLUE, None)]):
        values = answered.loc[answered["label"] == label, "score"]
        style: dict[str, Any] = {"facecolor": (colour, 0.35), "edgecolor": colour, "hatch": hatch}
        axes.hist(values, edges, histtype="stepfilled", label=CLASSES[label], **style)
    axes.axvline(THRESHOLD, color=GREY, ls=":", label=f"threshold {THRESHOLD}")
    axes.set(xlabel="Score", ylabel="Pairs")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def plot_reliability(bins: pd.DataFrame) -> Figure:
    """Draw the bins from `calibration`, with the number of pairs in each below."""
    figure, (top, bottom) = new_figure(4.8, 4.8, rows=2, sharex=True, height_ratios=[4, 1])
    top.plot([0, 1], [0, 1], color=GREY, ls=":", label="perfect calibration")
    top.plot(bins["mean_score"], bins["paraphrase_share"], marker="o", label="model")
    top.set(ylabel="Share that are paraphrases", xlim=_UNIT_RANGE, ylim=_UNIT_RANGE)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    bottom.bar(bins["bin_from"] + 0.05, bins["pairs"], width=0.09, color=GREY)
    bottom.set(xlabel="Predicted probability", ylabel="Pairs")
    return figure


def plot_leaderboard(leaderboard: pd.DataFrame, *, title: str = "") -> Figure:
    """Draw each model's accuracy and PR-AUC with their intervals."""
    figure, panels = new_figure(
        7.2 + _inches(leaderboard["model"]), 1.5 + 0.25 * len(leaderboard), columns=2, sharey=True
    )
    rows, best = np.arange(len(leaderboard)), leaderboard["among_best"].to_numpy()
    marks = (
        (best, RED, "D", "best accuracy, or not told from it"),
        (~best, BLUE, "o", "lower accuracy"),
    )
    measures = {"accuracy": f"Accuracy at {THRESHOLD}", "pr_auc": "PR-AUC"}
    for axes, (name, label) in zip(panels, measures.items(), strict=True):
        axes.hlines(rows, leaderboard[f"{name}_low"], leaderboard[f"{name}_high"], color=GREY)
        for chosen, colour, marker, meaning in marks:
            if chosen.any():
                values = leaderboard.loc[chosen, name]
                axes.plot(values, rows[chosen], marker, color=colour, label=meaning)
        axes.set_xlabel(f"{label}, with 95% interval")
        axes.grid(axis="y", color="#EEEEEE")
        axes.set_axisbelow(True)
    # Ties can lift PR-AUC far above what any threshold reaches, and this shows where.
    panels[1].plot(leaderboard["average_precision"], rows, "k|", ms=9, label="average precision")
    panels[0].set_yticks(rows, [literal(name) for name in leaderboard["model"]])
    panels[0].set_ylim(len(rows) - 0.4, -0.6)
    legend = panels[1].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(literal(title))
    return figure
