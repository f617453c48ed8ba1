"""What a notebook shows and saves. Every table and figure that it shows is also a file."""

import base64
import io
import os
import platform
import sys
import warnings
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import matplotlib
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from paws_utils import __version__
from paws_utils._core.display import sentence_bundle, table_bundle
from paws_utils._core.errors import InputError
from paws_utils._core.files import (
    IN_STUDY,
    MANIFEST,
    UNFINISHED,
    UNFINISHED_TEXT,
    csv_text,
    json_text,
    read_record,
    write_file,
    write_files,
)
from paws_utils._core.fingerprint import STUDY_INPUTS, Inputs
from paws_utils._core.paths import from_root, resolve, shown_path

__all__ = ["Report"]

_LIBRARIES = ("numpy", "pandas", "scipy", "sklearn", "matplotlib", "torch", "transformers", "spacy")
_DOTS_PER_INCH = 150


class Report:
    """Shows a notebook's results, and saves them in `output_dir`.

    The files appear together at `finish`, so a run that fails leaves the last good result whole.
    After `finish`, as when a cell is run again in JupyterLab, each file is written at once.
    """

    def __init__(self, output_dir: str | Path) -> None:
        if not str(output_dir or "").strip():
            raise InputError("output_dir is empty. Name a folder, such as outputs/my_run.")
        self.folder = resolve(output_dir)
        self.warnings: list[str] = []
        self._files: dict[str, bytes | str] = {}
        self._headline: list[dict[str, str]] = []
        self._inputs = STUDY_INPUTS or Inputs()
        self._finished = False
        write_file(self.folder / UNFINISHED, UNFINISHED_TEXT)

    def say(self, sentences: str | Iterable[str], *, headline: bool = False) -> None:
        """Show computed sentences as a paragraph. A study also prints a `headline` when it ends."""
        if text := " ".join(_each(sentences)):
            self._show(sentence_bundle(text), headline)

    def heading(self, text: str, *, headline: bool = False) -> None:
        """Show a computed heading, such as the name of one split among several."""
        self._show(sentence_bundle(text, "heading"), headline)

    def warn(self, sentences: str | Iterable[str], *, headline: bool = False) -> None:
        """Show each warning, and keep it in `warnings`."""
        for sentence in _each(sentences):
            self._show(sentence_bundle(sentence, "warning"), headline)
            if sentence not in self.warnings:
                self.warnings.append(sentence)

    def table(
        self,
        table: pd.DataFrame,
        name: str,
        *,
        show: pd.DataFrame | None = None,
        rows: int = 50,
        headline: bool = False,
    ) -> None:
        """Save a table as NAME.csv, and show its first `rows` rows, or those of the view `show`.

        A named index becomes a column. A study also prints a `headline` table when it ends.
        """
        self.save(table, f"{name}.csv")
        view = _with_named_index(table if show is None else show)
        caption = f"{name}.csv"
        if len(view) > rows:
            caption = f"The first {rows:,} of {len(view):,} rows; see {caption}"
        if len(view):
            self._show(table_bundle(view.head(rows), caption), headline)

    def figure(self, figure: Figure, name: str) -> None:
        """Show a figure, and save it as NAME.png and NAME.pdf."""
        png, pdf = io.BytesIO(), io.BytesIO()
        # Publishers refuse the Type 3 fonts that matplotlib embeds by default.
        with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
            # A name in a script that the font lacks shows as boxes; the tables have it whole.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure.savefig(png, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
            figure.set_layout_engine("none")
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        self.save(png.getvalue(), f"{name}.png")
        self.save(pdf.getvalue(), f"{name}.pdf")
        bundle = {"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": name}
        size = {"image/png": {"width": round(figure.get_figwidth() * 96)}}
        display(bundle, metadata=size, raw=True)

    def save(self, content: object, filename: str) -> None:
        """Save without showing: a table as CSV, text and bytes as they are, the rest as JSON."""
        if Path(filename).name != filename:
            raise InputError(f"{filename!r} is not a plain file name. Leave out the folders.")
        if isinstance(content, pd.DataFrame):
            content = csv_text(_with_named_index(content))
        self._files[filename] = content if isinstance(content, bytes | str) else json_text(content)
        if self._finished:
            write_file(self.folder / filename, self._files[filename])

    def finish(self) -> None:
        """Write all files, remove those that only an earlier run wrote, and show the versions."""
        versions = {"paws-eval": __version__, "Python": platform.python_version()}
        for module in _LIBRARIES:
            if module in sys.modules:
                package = "scikit-learn" if module == "sklearn" else module
                versions[package] = version(package)
        inputs = self._inputs.read
        manifest = {
            "format_version": 1,
            "files": sorted(self._files),
            "inputs": {from_root(path): digest for path, digest in inputs.items()},
            "headline": [bundle["text/plain"] for bundle in self._headline],
            "headline_html": [bundle["text/html"] for bundle in self._headline],
            "warnings": self.warnings,
            "versions": versions,
        }
        earlier = read_record(self.folder / MANIFEST).get("files", [])
        files = {**self._files, MANIFEST: json_text(manifest)}
        write_files({self.folder / name: content for name, content in files.items()})
        for path in self.folder.iterdir():
            if path.name in earlier and path.name not in files and path not in inputs:
                path.unlink()
        if not os.environ.get(IN_STUDY):
            (self.folder / UNFINISHED).unlink(missing_ok=True)
        self._finished = True
        listed = ", ".join(f"{name} {number}" for name, number in versions.items())
        self.say(f"The files are in {shown_path(self.folder)}. Made with {listed}.")

    def _show(self, bundle: dict[str, str], headline: bool = False) -> None:
        display(bundle, raw=True)
        if headline:
            self._headline.append(bundle)


def _each(sentences: str | Iterable[str]) -> list[str]:
    return [text for text in ([sentences] if isinstance(sentences, str) else sentences) if text]


def _with_named_index(table: pd.DataFrame) -> pd.DataFrame:
    return table.reset_index(allow_duplicates=True) if any(table.index.names) else table
