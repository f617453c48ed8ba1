"""What a notebook shows and saves. Every table and figure that it shows is also a file."""

import atexit
import base64
import os
import platform
import shutil
import sys
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pandas.io.formats.style import Styler

from paws_utils import __version__
from paws_utils._core import export, figures
from paws_utils._core.display import (
    list_bundle,
    sentence_bundle,
    shown_cells,
    table_bundle,
    with_row_labels,
)
from paws_utils._core.errors import InputError
from paws_utils._core.files import csv_text, json_text, render
from paws_utils._core.fingerprint import STUDY_INPUTS, Inputs
from paws_utils._core.folder import (
    DO_NOT_SHARE,
    IN_STUDY,
    MANIFEST,
    agree,
    mark_unfinished,
    save_run,
)
from paws_utils._core.paths import (
    enter_workspace,
    from_root,
    relative,
    resolve,
    shown_path,
    workspace_root,
)
from paws_utils._core.result import Parameters, Result, variables

__all__ = ["Parameters", "Report", "enter_workspace", "finished_run"]

_LIBRARIES = {
    **{name: name for name in ("numpy", "pandas", "scipy")},
    **{"sklearn": "scikit-learn", "Stemmer": "PyStemmer"},
    **{name: name for name in ("matplotlib", "torch", "transformers", "spacy")},
}
# JupyterLab starts a kernel beside its notebook, and that is where links count from.
_STARTED_IN = Path.cwd()
# By the names of its parameters, so that a notebook keeps its result when its imports run again.
_results: dict[str, Result] = {}


class Report:
    """Shows a notebook's result, and saves it in `output_dir`.

    `title` starts a result, the report holds the latest table or figure under each name, and
    `finish` saves them together. The HTML report opens with the warnings, the outputs of cells
    that have the tag `headline`, and those of calls with `headline=True`.

    `parameters` are the variables that decide the result: it is not saved once they have other
    values. `derived` names those that later cells make from it. A new result removes them, so that
    no cell can go on with the old ones, and is not saved until they are back.
    In a notebook, this calls `enter_workspace`.

    >>> report = Report("outputs/mine")
    >>> report.table(pd.DataFrame({"model": ["bow"], "accuracy": [0.44]}), "results")
    >>> report.finish()
    """

    def __init__(
        self, output_dir: str | Path, *, parameters: Parameters | None = None, derived: str = ""
    ) -> None:
        if shell := get_ipython():
            enter_workspace()
        self.folder = _folder(output_dir)
        self._parameters = " ".join(parameters.keys() if parameters else ())
        self._derived = derived.split()
        self._result = _results.get(self._parameters) or Result()
        self._inputs, self._has_title = Inputs(), False
        if not shell:
            mark_unfinished(self.folder)
        # Only a batch run's kernel takes no input. It may yet read the run that is in its folder.
        elif not getattr(getattr(shell, "kernel", None), "_allow_stdin", True):
            atexit.register(self._mark_if_unsaved)

    @property
    def warnings(self) -> list[str]:
        """The warnings so far, each once."""
        return list(dict.fromkeys(self._result.warnings))

    def title(self, text: str) -> None:
        """Start the report on a result, and name it. Call it once the data and model are loaded."""
        result, read = self._result, self._inputs.take()
        is_same = result.title == text and agree(read, result.inputs) and not result.refusal()
        # Only a first title belongs to Run All, which has made this report and builds it anew.
        if result.title and get_ipython() and not (is_same and self._has_title):
            self._result = Result()
            for name in self._derived:
                variables().pop(name, None)
        self._result.begin(text, self._parameters.split())
        self._result.inputs |= read
        self._has_title = True
        if self._parameters:
            _results[self._parameters] = self._result
        display(sentence_bundle(text, "heading"), metadata={"tags": ["title"]}, raw=True)

    def say(self, sentences: str | Iterable[str], *, headline: bool = False) -> None:
        """Show computed sentences as a paragraph."""
        if text := " ".join(_each(sentences)):
            self._show(sentence_bundle(text), headline)

    def bullets(self, lines: str | Iterable[str], *, headline: bool = False) -> None:
        """Show a short list, such as one line for each model. Empty lines are left out."""
        if items := _each(lines):
            self._show(list_bundle(items), headline)

    def heading(self, text: str, *, headline: bool = False) -> None:
        """Show a computed heading, such as the name of one split among several."""
        self._show(sentence_bundle(text, "heading"), headline)

    def link(self, text: str, target: str, *, headline: bool = False) -> None:
        """Show a link to one of the report's files, or to a heading, as in "#The-errors"."""
        href = target if target.startswith("#") else self._href(self.folder / target)
        self._show(sentence_bundle(text, href=href), headline)

    def warn(self, sentences: str | Iterable[str], *, headline: bool = True) -> None:
        """Show each warning, and keep it in `warnings`."""
        for sentence in _each(sentences):
            self._show(sentence_bundle(sentence, "warning"), headline)
            self._result.warnings.append(sentence)

    def restrict(self, terms: str | Iterable[str]) -> None:
        """Say in the report and in DO_NOT_SHARE.txt that the run holds text under these terms."""
        if sentences := list(dict.fromkeys(_each(terms))):
            self.warn(sentences)
            self._add({DO_NOT_SHARE: "\n".join(sentences) + "\n"})

    def table(
        self,
        table: "pd.DataFrame | pd.Series[Any] | Styler",
        name: str,
        *,
        show: pd.DataFrame | Styler | None = None,
        rows: int = 50,
        caption: str = "",
        links: Mapping[str, Path | None] | None = None,
        headline: bool = False,
    ) -> None:
        """Save a table as NAME.csv, and show its first `rows` rows, or those of the view `show`.

        Row labels become a column, unless they count the rows from 0. A Styler is shown with its
        formats and colours. A table with no rows is neither shown nor saved. With a `caption`, the
        view is also saved for a paper, as NAME.md and NAME.tex. A figure between double stars is
        set in bold, and a cell whose text is in `links` leads to that file.
        """
        view = table if show is None else show
        files: dict[str, object] = {f"{name}.csv": _frame(table)}
        if caption and len(_frame(view)):
            cells = shown_cells(view)[0]
            files[f"{name}.md"] = f"{export.markdown_table(cells)}\n\n{export.markdown(caption)}\n"
            files[f"{name}.tex"] = export.latex_table(cells, caption, name)
        self._add(files)
        if len(_frame(view)):
            hrefs = {text: self._href(path) for text, path in (links or {}).items() if path}
            file = f"{name}.csv", self._href(self.folder / f"{name}.csv")
            self._show(table_bundle(view, caption, rows=rows, file=file, links=hrefs), headline)

    def figure(self, figure: Figure | Axes, name: str, *, headline: bool = False) -> None:
        """Show a figure, or that of some axes, and save it as NAME.png and NAME.pdf.

        The figure's label, from `set_label`, is its alt text.
        """
        whole = np.ravel(np.asarray(figure, dtype=object))[0].figure
        png, pdf, width = figures.pictures(whole)
        self._add({f"{name}.png": png, f"{name}.pdf": pdf})
        alt = whole.get_label() or name.replace("_", " ")
        bundle = {"image/png": base64.b64encode(png).decode(), "text/plain": alt}
        about = {"width": width, "alt": alt, "file": f"{name}.png"}
        display(bundle, metadata={"image/png": about, "tags": ["headline"] * headline}, raw=True)

    def save(self, content: object, filename: str, *, merged: bool = False) -> None:
        """Save without showing: a table as CSV, text and bytes as they are, HTML as a page, and the
        rest as JSON. These files are the run's data: where one differs, it is another run.
        `filename` may lie one folder down, as in "paper/methods.md".

        A function is called at `finish` with the path, to write a folder such as a model.
        `merged` says that people edit the file, and that the content has their changes so far.
        """
        result, path = self._result, self.folder / filename
        if isinstance(content, pd.Series) and not filename.endswith(".json"):
            content = content.to_frame()
        elif isinstance(content, HTML):
            title = f"{path.stem.capitalize()}: {result.title}"
            content = render("page.html", title=title, content=content)
        if merged:
            result.merged[filename] = path.read_bytes() if path.is_file() else None
        # What is new since `finish` comes from a cell below it, and only adds to the run.
        if not result.saved_in:
            result.data.add(filename)
        self._add({filename: content})

    def hand_on(self, **parameters: object) -> None:
        """Show the lines with which the next notebook goes on from here. Empty values stay out."""
        lines = []
        for name, value in parameters.items():
            if not isinstance(value, str | list | dict | int | float | Path):
                lines.append(f"# {name}: the same {type(value).__name__} as here")
            elif value:
                lines.append(f"{name} = {(str(value) if isinstance(value, Path) else value)!r}")
        self._show(sentence_bundle("\n".join(lines), "code"))

    def finish(self, output_dir: str | Path = "") -> None:
        """Write all files, to `output_dir` if that has changed, and show links to them."""
        self.folder, result = _folder(output_dir or self.folder), self._result
        if refusal := result.refusal(self._derived):
            raise InputError(refusal)
        if get_ipython() and not result.files and not os.environ.get(IN_STUDY):
            self.say("There are no results to save yet. Run the cells above.")
            return
        kept = self._write()
        for name, write in result.writers.items():
            if kept and (self.folder / name).is_dir():
                shutil.copytree(self.folder / name, kept / name, symlinks=True)
            write(self.folder / name)
            self._write()  # again, as a study has to know of what was just written
        listed = ", ".join(f"{name} {number}" for name, number in _versions().items())
        moved = f" The run that was there is now in {shown_path(kept)}." if kept else ""
        self.say(f"The files are in {shown_path(self.folder)}.{moved} Made with {listed}.")
        files = {path.name: self._href(path) for path in sorted(self.folder.glob("[!.]*.*"))}
        bundle = {"text/plain": ", ".join(files), "text/html": render("files.html", files=files)}
        display(bundle, metadata={"tags": ["lab-only"]}, raw=True)

    def _add(self, contents: Mapping[str, object]) -> None:
        result = self._result
        if differing := result.differing():
            # What this cell made may reach the next, even once the parameters are put back.
            result.mixed |= differing
            raise InputError(result.refusal())
        for name, content in contents.items():
            parts = name.split("/")
            if parts[2:] or any(Path(part).name != part or part in ("", "..") for part in parts):
                raise InputError(f"{name!r} is not a plain file name. Give NAME or FOLDER/NAME.")
            if callable(content):
                result.writers[name] = content
            else:
                result.add(name, _as_bytes(content, for_excel=name in result.merged))
        result.inputs |= self._inputs.take()
        if result.saved_in == self.folder and not result.refusal():
            self._write()

    def _write(self) -> Path | None:
        result = self._result
        result.inputs |= self._inputs.take() | (STUDY_INPUTS.read if STUDY_INPUTS else {})
        # A study watches the run's own files anyway. As inputs, they would always seem changed.
        own = {self.folder / name for name in result.merged}
        about = {
            "title": result.title,
            "parameters": result.parameters,
            "inputs": {from_root(p): key for p, key in result.inputs.items() if p not in own},
            "warnings": self.warnings,
            "versions": _versions(),
        }
        # With no parameters to go by, other tables are another run too.
        data = result.data if self._parameters or result.saved_in else None
        kept = save_run(self.folder, result.files, about, data=data, merged=result.merged)
        result.saved_in = self.folder
        return kept

    def _mark_if_unsaved(self) -> None:
        if not self._result.saved_in:
            mark_unfinished(self.folder)

    def _show(self, bundle: dict[str, str], headline: bool = False) -> None:
        display(bundle, metadata={"tags": ["headline"]} if headline else None, raw=True)

    def _href(self, path: Path) -> str:
        """Lead from the notebook to a file, unless the way would show folders outside its own."""
        root, study = workspace_root(), os.environ.get(IN_STUDY)
        start = _STARTED_IN if _STARTED_IN.is_relative_to(root) else root / "notebooks"
        start = self.folder if study else start
        shared = Path(os.path.commonpath([start, path])) if start.anchor == path.anchor else Path()
        is_near = shared.is_relative_to(root) or shared.is_relative_to(study or root)
        return quote(relative(path, start)) if is_near else ""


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


def _frame(table: Any) -> pd.DataFrame:
    return pd.DataFrame(vars(table)["data"] if isinstance(table, Styler) else table)


def _as_bytes(content: object, for_excel: bool) -> bytes | None:
    if isinstance(content, pd.DataFrame):
        text = csv_text(with_row_labels(content))
        # Without the mark, Excel would garble the letters.
        encoding = "utf-8-sig" if for_excel and not text.isascii() else "utf-8"
        return text.encode(encoding) if len(content) else None
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json_text(content)).encode()


def _versions() -> dict[str, str]:
    loaded = (package for module, package in _LIBRARIES.items() if module in sys.modules)
    own = {"paws-eval": __version__, "Python": platform.python_version()}
    return own | {package: version(package) for package in loaded}
