"""The loss curve."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from paws_utils._figures import BLUE, ORANGE, new_figure


def plot_loss(history: pd.DataFrame) -> Figure:
    """Draw the loss of each training batch, its running mean, and the loss on held-out pairs."""
    figure, (axes,) = new_figure(6.5, 3.8)
    steps, checks = history["step"], history.dropna(subset="validation_loss")
    axes.plot(steps, history["training_loss"], color=BLUE, alpha=0.25, lw=0.8, label="each batch")
    axes.plot(steps, history["running_mean"], color=BLUE, label="training, running mean")
    axes.plot(checks["step"], checks["validation_loss"], "o--", color=ORANGE, label="held out")
    axes.set(xlabel="Training step", ylabel="Cross-entropy loss", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
