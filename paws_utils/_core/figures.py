"""The look that all figures share, and how a plot takes the user's own axes."""

import io
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike, NDArray

from paws_utils._core.errors import InputError

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
BLUE, ORANGE, _, RED = COLOURS[:4]
GREY = "#666666"
OwnAxes = Axes | Sequence[Axes] | NDArray[Any] | None
_DOTS_PER_INCH = 150
# Without a date or a version, the same figure gives the same bytes.
_NO_METADATA = {"png": {"Software": None}, "pdf": {"CreationDate": None}}


class Canvas:
    """The panels of one plot: in a new pyplot figure of `size` inches, or the axes given as `ax`.

    With given axes, the legend and captions stay with them and their figure is left alone.
    """

    def __init__(
        self,
        ax: OwnAxes,
        description: str,
        size: tuple[float, float],
        panels: int = 1,
        **grid: Any,
    ) -> None:
        self.is_new = ax is None
        if ax is None:
            figure = plt.figure(figsize=size, layout="constrained")
            figure.set_label(description)
            cells = list(figure.subplots(squeeze=False, **grid).flat)
            for unused in cells[panels:]:
                unused.remove()
            for panel in (ax := cells[:panels]):
                panel.spines[["top", "right"]].set_visible(False)
        self.panels: list[Axes] = list(np.ravel(np.asarray(ax, dtype=object)))
        if len(self.panels) < panels or not all(isinstance(p, Axes) for p in self.panels):
            wanted = "one matplotlib Axes" if panels == 1 else f"{panels} Axes, one for each panel"
            raise InputError(f"ax must be {wanted}, as in: fig, ax = plt.subplots(1, {panels})")
        del self.panels[panels:]
        self.axes = self.panels[0]
        self.figure: Figure = self.axes.figure.figure
        vars(self.figure)["_repr_mimebundle_"] = partial(_show_once, self.figure)

    def legend(self, *entries: Any, at: str = "lower center", panel: int = 0, **style: Any) -> None:
        """Add a legend of `entries`, or else of a panel's labels: beside the plot, or inside it."""
        entries = entries or self.panels[panel].get_legend_handles_labels()
        if self.is_new:
            self.figure.legend(*entries, **style | {"loc": f"outside {at}", "frameon": False})
        else:
            self.panels[panel].legend(*entries, fontsize="small")

    def caption(self, text: str, **style: Any) -> None:
        """Put a line above all panels, or above the first of the given axes."""
        if text and self.is_new:
            self.figure.suptitle(text, wrap=True, **style)
        elif text:
            self.axes.set_title(f"{text}\n{self.axes.get_title()}".strip(), **style)

    def label_axes(self, x: str, y: str) -> None:
        """Name the axes that all panels have in common."""
        if self.is_new and len(self.panels) > 1:
            self.figure.supxlabel(x, size=10)
            self.figure.supylabel(y, size=10)
        else:
            for panel in self.panels:
                panel.set(xlabel=x, ylabel=y)

    def colour_bar(self, image: AxesImage, label: str) -> None:
        """Add a colour bar, unless it would take room from the user's figure."""
        if self.is_new:
            self.figure.colorbar(image, ax=self.panels, label=label, shrink=0.85)


def _show_once(figure: Figure, **_: Any) -> None:
    """Keep pyplot from showing a figure again that has just been shown as a cell's value."""
    if "inline" in plt.get_backend():
        plt.close(figure)


def pictures(figure: Figure) -> tuple[bytes, bytes, int]:
    """Render a figure as PNG and as PDF, give its width on a page, and take it from pyplot."""
    png, pdf = _render(figure, ["png", "pdf"])
    pixels = int.from_bytes(png[16:20])
    return png, pdf, pixels * 96 // _DOTS_PER_INCH


def as_pdf(figure: Figure) -> bytes:
    """Render a figure as PDF, and take it from pyplot."""
    return _render(figure, ["pdf"])[0]


def _render(figure: Figure, formats: list[str]) -> list[bytes]:
    engine, files = figure.get_layout_engine(), []
    # Publishers refuse the Type 3 fonts that matplotlib embeds by default.
    settings: Any = {"pdf.fonttype": 42, "savefig.bbox": "standard" if engine else "tight"}
    with plt.rc_context(settings | {"figure.autolayout": False}), warnings.catch_warnings():
        # A name in a script that the font lacks shows as boxes; the tables have it whole.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        if engine:
            engine.execute(figure)
            figure.set_layout_engine(None)  # or each format would lay it out, and draw it twice
        for name in formats:
            file = io.BytesIO()
            figure.savefig(file, format=name, dpi=_DOTS_PER_INCH, metadata=_NO_METADATA[name])
            files.append(file.getvalue())
    figure.set_layout_engine(engine)
    plt.close(figure)
    return files


def literal(text: object, longest: int = 48) -> str:
    """Prepare a user's text for a figure: no mathematics between dollars, and no overflow."""
    label = " ".join(str(text).split())
    if len(label) > longest:
        label = f"{label[: longest // 2 - 1]}…{label[-longest // 2 :]}"
    return label.replace("$", r"\$")


def literals(names: Iterable[object], longest: int = 48) -> list[str]:
    """Apply `literal` to some names, but never shorten two of them to the same label."""
    texts = list(map(str, names))
    short, whole = [literal(t, longest) for t in texts], [literal(t, len(t)) for t in texts]
    return short if len(set(short)) == len(set(whole)) else whole


def inches(labels: Iterable[str]) -> float:
    """Return about the width that the longest label takes."""
    return 0.08 * max(map(len, labels), default=0)


def heat_map(
    axes: Axes,
    values: ArrayLike,
    rows: Sequence[str],
    columns: Sequence[str],
    *,
    limits: tuple[float, float] = (-1, 1),
    number_format: str = "z.2f",
) -> AxesImage:
    """Draw a matrix with its values printed in the cells. NaN leaves a cell blank."""
    matrix = np.asarray(values, dtype=float)
    low, high = limits
    colours = "RdBu" if low < 0 else "Blues"
    image = axes.imshow(matrix, vmin=low, vmax=high, cmap=colours, aspect="auto")
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(len(columns)), columns, **(slant if inches(columns) > 0.35 else {}))
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    style: dict[str, Any] = {"ha": "center", "va": "center", "size": 8 if len(columns) > 3 else 11}
    for (row, column), value in np.ndenumerate(matrix):
        if not np.isnan(value):
            ink = "white" if abs(value) > 0.6 * high else "black"
            axes.text(column, row, format(value, number_format), c=ink, in_layout=False, **style)
    return image
