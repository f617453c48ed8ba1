"""The figures other than curves. Each takes `ax`, and labels its lines."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paws_utils._core import figures
from paws_utils._core.errors import list_some
from paws_utils._core.figures import BLUE, GREY, ORANGE, RED, Canvas, OwnAxes
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._curves import UNIT_RANGE, legend_entries
from paws_utils.metrics._wording import CLASSES, TITLES, in_a_sentence


def plot_confusion(confusion: pd.DataFrame, *, ax: OwnAxes = None) -> Figure:
    """Draw the counts from `confusion_table`."""
    description = "Confusion matrix: the number of pairs by their label and the model's answer."
    canvas = Canvas(ax, description, (4.8, 2.8))
    limits = (0, confusion.to_numpy().max())
    rows, columns = list(confusion.index), list(confusion.columns)
    figures.heat_map(canvas.axes, confusion, rows, columns, limits=limits, number_format=",.0f")
    canvas.label_axes("The model's answer", "True label")
    return canvas.figure


def plot_scores(
    scores: pd.DataFrame, *, threshold: float = THRESHOLD, ax: OwnAxes = None
) -> Figure:
    """Draw a histogram of the scores for each label, and a line at the score `threshold`."""
    canvas = Canvas(ax, "Histograms of the scores of paraphrases and of other pairs.", (5.5, 3.4))
    axes, answered = canvas.axes, scores.dropna(subset="score")
    ends = np.r_[answered["score"], 0, 1]
    edges = np.linspace(ends.min(), ends.max(), 26).tolist()
    for label, (colour, hatch) in enumerate([(ORANGE, "///"), (BLUE, None)]):
        values = answered.loc[answered["label"] == label, "score"]
        style: dict[str, Any] = {"facecolor": (colour, 0.35), "edgecolor": colour, "hatch": hatch}
        axes.hist(values, edges, histtype="stepfilled", label=CLASSES[label], **style)
    axes.axvline(threshold, color=GREY, ls=":", label="threshold")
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
    top.set(ylabel="Share that are paraphrases", xlim=UNIT_RANGE, ylim=UNIT_RANGE)
    canvas.legend(at="upper center", ncols=2)
    bottom.bar(bins["bin_from"] + 0.05, bins["pairs"], width=0.09, color=GREY)
    bottom.set(xlabel="Predicted probability", ylabel="Pairs", xlim=UNIT_RANGE)
    return canvas.figure


def plot_leaderboard(leaderboard: pd.DataFrame, *, title: str = "", ax: OwnAxes = None) -> Figure:
    """Draw each model's accuracy and PR-AUC with their intervals. `ax` takes two Axes.

    Each panel marks the models that are not significantly worse on its own metric. If no model has
    a PR-AUC, the second panel has average precision.
    """
    names = figures.literals(leaderboard["model"])
    area = "pr_auc" if leaderboard["pr_auc"].notna().any() else "average_precision"
    where = f" on {title}" if title else ""
    description = (
        f"Accuracy and {in_a_sentence(TITLES[area])}{where} with 95% confidence intervals, for "
        f"{list_some(leaderboard['model'])}."
    )
    size = 6 + figures.inches(names), 1.5 + 0.25 * len(names)
    canvas = Canvas(ax, description, size, 2, ncols=2, sharey=True)
    left, right = canvas.panels
    threshold = "own threshold" if "accuracy_at_half" in leaderboard else THRESHOLD
    _draw_estimates(left, leaderboard, "accuracy", leaderboard["among_best"])
    _draw_estimates(right, leaderboard, area, leaderboard[f"{area}_among_best"])
    left.set_xlabel(f"Accuracy at {threshold}")
    right.set_xlabel(TITLES[area])
    left.set_yticks(range(len(names)), names)
    right.tick_params(labelleft=False)
    entries = legend_entries(canvas)
    canvas.legend(list(entries.values()), list(entries), panel=1, ncols=3)
    canvas.caption(figures.literal(title))
    return canvas.figure


def _draw_estimates(
    axes: Axes, board: pd.DataFrame, metric: str, is_best: "pd.Series[bool]"
) -> None:
    rows, values = np.arange(len(board)), board[metric].to_numpy(float)
    interval = board[f"{metric}_low"], board[f"{metric}_high"]
    axes.hlines(rows, *interval, color=GREY, label="95% interval")
    is_defined = ~np.isnan(values)
    kinds = (
        (is_best.to_numpy(), RED, "D", "highest, or not significantly worse"),
        (~is_best.to_numpy() & is_defined, BLUE, "o", "significantly worse"),
    )
    for chosen, colour, marker, meaning in kinds:
        if chosen.any():
            axes.plot(values[chosen], rows[chosen], marker, color=colour, label=meaning)
    for row in rows[~is_defined]:
        reason = "left out: tied scores" if is_defined.any() else "undefined"
        style: dict[str, Any] = {"ha": "center", "va": "center", "c": GREY, "size": "small"}
        axes.text(0.5, row, reason, transform=axes.get_yaxis_transform(), **style)
    axes.set(yticks=rows, ylim=(len(rows) - 0.4, -0.6))
    axes.grid(axis="y", color="#EEEEEE")
    axes.set_axisbelow(True)
