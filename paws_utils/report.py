"""What a notebook shows and saves. Every table and figure that it shows is also a file."""

import base64
import io
import os
import platform
import shutil
import sys
import warnings
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

import matplotlib
import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paws_utils import __version__
from paws_utils._core import export
from paws_utils._core.display import (
    readable,
    sentence_bundle,
    table_bundle,
    table_text,
    with_row_labels,
)
from paws_utils._core.draft import Draft
from paws_utils._core.errors import InputError, some
from paws_utils._core.files import csv_text, json_text, write_file
from paws_utils._core.folder import (
    DO_NOT_SHARE,
    IN_STUDY,
    MANIFEST,
    UNFINISHED,
    UNFINISHED_TEXT,
    save_run,
)
from paws_utils._core.paths import from_root, resolve, shown_path

__all__ = ["Report", "finished_run"]

_LIBRARIES = {
    **{name: name for name in ("numpy", "pandas", "scipy")},
    **{"sklearn": "scikit-learn", "Stemmer": "PyStemmer"},
    **{name: name for name in ("matplotlib", "torch", "transformers", "spacy")},
}
_DOTS_PER_INCH = 150


class Report:
    """Shows a notebook's results, and saves them in `output_dir`.

    The files appear together at `finish`, and only if they belong together. A run that they
    replace moves to the folder `earlier`. What is marked `headline` opens the HTML report.

    >>> report = Report("outputs/mine")
    >>> report.table(pd.DataFrame({"model": ["bow"], "accuracy": [0.44]}), "results")
    >>> report.finish()
    """

    # The kernel's newest report, with the text of the cell that made it.
    _latest: ClassVar[tuple["Report", str] | None] = None

    def __init__(self, output_dir: str | Path) -> None:
        self.folder = _folder(output_dir)
        self._draft = Draft()
        self._finished = False
        self._first_cell = True
        self._shell = get_ipython()
        if not self._shell:
            write_file(self.folder / UNFINISHED, UNFINISHED_TEXT)
            return
        # When the cell that makes the report is run again, the results so far still stand.
        cell = self._shell.history_manager.input_hist_raw[-1]
        earlier, its_cell = Report._latest or (self, "")
        if not earlier._first_cell and (its_cell == cell or earlier.folder == self.folder):
            self._draft = earlier._draft
            self._shell.events.unregister("post_run_cell", earlier._end_cell)
        self._shell.events.register("post_run_cell", self._end_cell)
        Report._latest = self, cell

    @property
    def warnings(self) -> list[str]:
        """The warnings so far, each once."""
        return list(dict.fromkeys(text for cell in self._draft.cells for text in cell.warnings))

    def title(self, text: str) -> None:
        """Name the run by its model and data. Call it in the cell that loads them."""
        self._draft.title = text
        self._draft.running.titled = True
        display(sentence_bundle(text, "heading"), metadata={"title": True}, raw=True)

    def say(self, sentences: str | Iterable[str], *, headline: bool = False) -> None:
        """Show computed sentences as a paragraph."""
        if text := " ".join(_each(sentences)):
            self._show(sentence_bundle(text), headline)

    def heading(self, text: str, *, headline: bool = False) -> None:
        """Show a computed heading, such as the name of one split among several."""
        self._show(sentence_bundle(text, "heading"), headline)

    def warn(self, sentences: str | Iterable[str], *, headline: bool = False) -> None:
        """Show each warning, and keep it in `warnings`."""
        for sentence in _each(sentences):
            self._show(sentence_bundle(sentence, "warning"), headline)
            self._draft.running.warnings.append(sentence)

    def restrict(self, terms: str | Iterable[str]) -> None:
        """Say in the report and in DO_NOT_SHARE.txt that the run holds text under these terms."""
        if sentences := list(dict.fromkeys(_each(terms))):
            self.warn(sentences, headline=True)
            self.save("\n".join(sentences) + "\n", DO_NOT_SHARE)

    def table(
        self,
        table: "pd.DataFrame | pd.Series[Any]",
        name: str,
        *,
        show: pd.DataFrame | None = None,
        rows: int = 50,
        caption: str = "",
        headline: bool = False,
    ) -> None:
        """Save a table as NAME.csv, and show its first `rows` rows, or those of the view `show`.

        Row labels become a column. A table with no rows is neither shown nor saved. With a
        `caption`, the view is also saved for a paper, as NAME.md and NAME.tex. A figure between
        double stars is set in bold.
        """
        self.save(pd.DataFrame(table), f"{name}.csv")
        view = pd.DataFrame(table if show is None else show)
        if not len(view):
            return
        if caption:
            cells = table_text(readable(with_row_labels(view)))
            text = f"{export.markdown_table(cells)}\n\n{export.markdown(caption)}\n"
            self.save(text, f"{name}.md")
            self.save(export.latex_table(cells, caption, name), f"{name}.tex")
        self._show(table_bundle(view, caption or f"{name}.csv", rows=rows), headline)

    def figure(self, figure: Figure | Axes, name: str, *, headline: bool = False) -> None:
        """Show a figure, or that of some axes, and save it as NAME.png and NAME.pdf.

        The figure's label, from `set_label`, is its alt text.
        """
        whole = np.ravel(np.asarray(figure, dtype=object))[0].figure
        png, pdf = _pictures(whole)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(whole)  # or it would show again when the cell ends
        self.save(png, f"{name}.png")
        self.save(pdf, f"{name}.pdf")
        alt = whole.get_label() or name.replace("_", " ")
        width = int.from_bytes(png[16:20]) * 96 // _DOTS_PER_INCH
        bundle = {"image/png": base64.b64encode(png).decode(), "text/plain": alt}
        metadata = {"image/png": {"width": width, "alt": alt}, "headline": headline}
        display(bundle, metadata=metadata, raw=True)

    def save(self, content: object, filename: str, *, merged: bool = False) -> None:
        """Save without showing: a table as CSV, text and bytes as they are, the rest as JSON.

        A function is called at `finish` with the path, to write a folder such as a model.
        `merged` says that people edit the file, and that the content has their changes so far.
        """
        if Path(filename).name != filename:
            raise InputError(f"{filename!r} is not a plain file name. Leave out the folders.")
        if callable(content):
            self._draft.writers[filename] = content
            return
        if isinstance(content, pd.Series) and not filename.endswith(".json"):
            content = content.to_frame()
        if isinstance(content, pd.DataFrame):
            if not len(content):
                return
            content = csv_text(with_row_labels(content))
            if merged and not content.isascii():
                content = "\ufeff" + content  # or Excel would garble the letters
        if merged:
            path = self.folder / filename
            self._draft.merged[filename] = path.read_bytes() if path.is_file() else None
        content = content if isinstance(content, bytes | str) else json_text(content)
        self._draft.add(filename, content.encode() if isinstance(content, str) else content)
        if self._finished and not self._shell:
            self._write()

    def finish(self, output_dir: str | Path = "") -> None:
        """Write all files, to `output_dir` if that has changed, and show the versions."""
        self.folder = _folder(output_dir or self.folder)
        self._draft.settle()
        if stale := sorted(self._draft.stale):
            message = (
                f"Nothing was saved: {some(stale)} came before a change in a cell above, or from a "
                "cell that failed. Choose Run All Cells. If you deleted a cell, restart the kernel."
            )
            self._show(sentence_bundle(message, "warning"))
        elif self._shell and not self._draft.files and not os.environ.get(IN_STUDY):
            self.say("There are no results to save yet. Run the cells above.")
        else:
            kept = self._write()
            for name, write in self._draft.writers.items():
                if kept and (self.folder / name).is_dir():
                    shutil.copytree(self.folder / name, kept / name, symlinks=True)
                write(self.folder / name)
                self._write()  # again, as a study has to know of what was just written
            self._finished = True
            listed = ", ".join(f"{name} {number}" for name, number in _versions().items())
            moved = f" The run that was there is now in {shown_path(kept)}." if kept else ""
            self.say(f"The files are in {shown_path(self.folder)}.{moved} Made with {listed}.")

    def _write(self) -> Path | None:
        headline = [part for cell in self._draft.cells for part in cell.headline]
        # A study watches the run's own files anyway. As inputs, they would always seem changed.
        own = {self.folder / name for name in self._draft.merged}
        read = {path: key for path, key in self._draft.inputs.read.items() if path not in own}
        about = {
            "title": self._draft.title,
            "inputs": {from_root(path): key for path, key in read.items()},
            "headline": [part["text/plain"] for part in headline],
            "headline_html": [part["text/html"] for part in headline],
            "warnings": self.warnings,
            "versions": _versions(),
        }
        kept = save_run(self.folder, self._draft.files, about, self._draft.merged)
        self._draft.mark_saved()
        return kept

    def _show(self, bundle: dict[str, str], headline: bool = False) -> None:
        display(bundle, metadata={"headline": True} if headline else None, raw=True)
        if headline:
            self._draft.running.headline.append(bundle)

    def _end_cell(self, result: Any) -> None:
        if result is None:
            return
        self._first_cell = False
        gave_files = bool(self._draft.running.names)
        if self._draft.end_cell(result.info.cell_id or result.info.raw_cell, result.success):
            self._finished = False  # other results wait for the cells below, and for `finish`
        elif self._finished and gave_files:
            self._write()
        # Only a batch run's kernel takes no input. A person's failed cell ends no run.
        is_batch = not getattr(getattr(self._shell, "kernel", None), "_allow_stdin", True)
        if is_batch and not result.success and not self._finished:
            write_file(self.folder / UNFINISHED, UNFINISHED_TEXT)


def finished_run(folder: str | Path) -> str:
    """Return the folder if a notebook has saved a run there, else "". A study never looks."""
    is_there = (resolve(folder) / MANIFEST).is_file() and not os.environ.get(IN_STUDY)
    return str(folder) if is_there else ""


def _folder(output_dir: str | Path) -> Path:
    if not str(output_dir or "").strip():
        raise InputError("output_dir is empty. Name a folder, such as outputs/my_run.")
    return resolve(output_dir)


def _each(sentences: str | Iterable[str]) -> list[str]:
    return [text for text in ([sentences] if isinstance(sentences, str) else sentences) if text]


def _pictures(figure: Figure) -> tuple[bytes, bytes]:
    """Render a figure as PNG and as PDF."""
    png, pdf = io.BytesIO(), io.BytesIO()
    engine = figure.get_layout_engine()
    # Publishers refuse the Type 3 fonts that matplotlib embeds by default.
    settings: Any = {"pdf.fonttype": 42, "savefig.bbox": "standard" if engine else "tight"}
    with matplotlib.rc_context(settings | {"figure.autolayout": False}), warnings.catch_warnings():
        # A name in a script that the font lacks shows as boxes; the tables have it whole.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        if engine:
            engine.execute(figure)
            figure.set_layout_engine(None)  # or each format would lay it out, and draw it twice
        figure.savefig(png, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    figure.set_layout_engine(engine)
    return png.getvalue(), pdf.getvalue()


def _versions() -> dict[str, str]:
    loaded = (package for module, package in _LIBRARIES.items() if module in sys.modules)
    own = {"paws-eval": __version__, "Python": platform.python_version()}
    return own | {package: version(package) for package in loaded}
