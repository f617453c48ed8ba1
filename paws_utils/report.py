"""What a notebook shows and saves. Every table and figure that it shows is also a file."""

import atexit
import base64
import gc
import os
import platform
import sys
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import HTML, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paws_utils import __version__
from paws_utils._core import export, figures
from paws_utils._core.display import (
    is_styler,
    list_bundle,
    sentence_bundle,
    shown_cells,
    table_bundle,
    with_row_labels,
)
from paws_utils._core.errors import InputError, list_some
from paws_utils._core.files import csv_text, json_text, render
from paws_utils._core.fingerprint import STUDY_INPUTS, Inputs
from paws_utils._core.folder import DO_NOT_SHARE, IN_STUDY, RECORD, REPORT, STUDY_KEY, digest
from paws_utils._core.paths import (
    enter_workspace,
    relative,
    resolve,
    shown_path,
    without_folders,
    workspace_root,
)
from paws_utils._core.record import input_name, is_plain_name, saved_runs
from paws_utils._core.result import Parameters, Result, Snapshot, variables
from paws_utils._core.saving import agree, mark_unfinished, save_run

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

__all__ = ["Parameters", "Report", "enter_workspace", "finished_run"]

# The libraries whose versions a run records if it has loaded them, by their modules' names.
_LIBRARIES = {
    "numpy": "numpy",
    "pandas": "pandas",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "Stemmer": "PyStemmer",
    "matplotlib": "matplotlib",
    "torch": "torch",
    "transformers": "transformers",
    "spacy": "spacy",
}
# JupyterLab starts a kernel beside its notebook, and that is where links count from.
_STARTED_IN = Path.cwd()
# By the names of its parameters, so that a notebook keeps its result when its imports run again.
_results: dict[tuple[str, ...], Result] = {}


class Report:
    """Shows a notebook's result, and saves it in a folder.

    `title` starts a result. The report holds the latest table or figure under each name, and
    `finish` saves them together. From then on, a cell that runs again renews its files at once.
    In a notebook, making a report calls `enter_workspace`.

    A study's HTML report opens with the warnings, the outputs of cells that have the tag
    `headline`, and those of calls with `headline=True`.

    Args:
        output_dir: The folder to save in.
        parameters: The variables that decide the result. It is not saved once they have changed.
        derived: The variables that later cells compute, with spaces between them. A new result
            deletes them, so that no cell goes on with old values, and is not saved without them.

    >>> report = Report("outputs/mine")
    >>> report.table(pd.DataFrame({"model": ["bow"], "accuracy": [0.44]}), "results")
    >>> report.finish()
    """

    def __init__(
        self, output_dir: str | Path, *, parameters: Parameters | None = None, derived: str = ""
    ) -> None:
        if shell := get_ipython():
            enter_workspace()
        self.folder = _output_folder(output_dir)
        self._parameter_names = tuple(parameters.keys() if parameters else ())
        self._derived = derived.split()
        self._result = _results.get(self._parameter_names) or Result()
        self._inputs = Inputs()
        self._has_title = False
        if not shell:
            mark_unfinished(self.folder)
        elif _is_batch_run(shell):
            # Not yet, since it may want to read the run that is in its folder.
            atexit.register(self._mark_if_unsaved)
            if not gc.get_freeze_count():  # It ends sooner if it need not collect its libraries.
                gc.freeze()
        else:
            _follow_cells(shell, self._after_cell)

    @property
    def warnings(self) -> list[str]:
        """The warnings so far, each once."""
        return list(dict.fromkeys(self._result.warnings))

    def title(self, text: str) -> None:
        """Start the report on a result, and name it. Call it once the data and model are loaded."""
        read = self._inputs.take()
        if get_ipython() and self._result.title and not self._goes_on_with(text, read):
            self._result = Result()
            for name in self._derived:
                variables().pop(name, None)
        self._result.title = text
        self._result.parameters = Snapshot(self._parameter_names)
        self._result.inputs |= read
        self._has_title = True
        if self._parameter_names:
            _results[self._parameter_names] = self._result
        _show(sentence_bundle(text, "heading"), tag="title")

    def say(self, sentences: str | Iterable[str], *, headline: bool = False) -> None:
        """Show computed sentences as a paragraph."""
        if text := " ".join(_texts(sentences)):
            _show(sentence_bundle(text), headline)

    def bullets(self, lines: str | Iterable[str], *, headline: bool = False) -> None:
        """Show a short list, such as one line for each model. Empty lines are left out."""
        if items := _texts(lines):
            _show(list_bundle(items), headline)

    def heading(self, text: str, *, headline: bool = False) -> None:
        """Show a computed heading, such as the name of one split among several."""
        _show(sentence_bundle(text, "heading"), headline)

    def link(self, text: str, target: str, *, headline: bool = False) -> None:
        """Show a link to one of the report's files, or to a heading, as in "#The-errors"."""
        href = target if target.startswith("#") else self._href(self.folder / target)
        _show(sentence_bundle(text, href=href), headline)

    def warn(self, sentences: str | Iterable[str], *, headline: bool = True) -> None:
        """Show each warning, and keep it in `warnings`."""
        for sentence in _texts(sentences):
            _show(sentence_bundle(sentence, "warning"), headline)
            self._result.warnings.append(sentence)

    def restrict(self, terms: str | Iterable[str]) -> None:
        """Say in the report and in DO_NOT_SHARE.txt that the run holds text under these terms."""
        if sentences := list(dict.fromkeys(_texts(terms))):
            self.warn(sentences)
            so_far = (self._result.files.get(DO_NOT_SHARE) or b"").decode().splitlines()
            lines = dict.fromkeys([*so_far, *sentences])
            self._add({DO_NOT_SHARE: "\n".join(lines) + "\n"})

    def table(
        self,
        table: "pd.DataFrame | pd.Series[Any] | Styler",
        name: str,
        *,
        show: "pd.DataFrame | Styler | None" = None,
        rows: int = 50,
        caption: str = "",
        links: Mapping[str, Path | None] | None = None,
        headline: bool = False,
    ) -> None:
        """Show a table, and save it as NAME.csv. One with no rows is neither shown nor saved.

        Args:
            table: Its row labels become a column, unless they count the rows from 0. A Styler is
                shown with its formats and colours.
            name: The file's name, without ".csv".
            show: A table to show in its place, such as one with fewer columns. A figure between
                double stars, as in "**0.91**", is set in bold.
            rows: How many rows to show. The file has them all.
            caption: If given, the table as shown is also saved as NAME.md and NAME.tex.
            links: The file that a cell leads to, by the cell's text.
            headline: Whether the table goes to the top of a study's report.
        """
        view = table if show is None else show
        has_rows = len(_frame(view)) > 0
        files: dict[str, object] = {f"{name}.csv": _frame(table)}
        if caption and has_rows:
            cells = shown_cells(view)[0]
            files[f"{name}.md"] = f"{export.markdown_table(cells)}\n\n{export.markdown(caption)}\n"
            files[f"{name}.tex"] = export.latex_table(cells, caption, name)
        elif caption:  # Neither may stay behind from a run of the cell that had rows.
            files[f"{name}.md"] = files[f"{name}.tex"] = pd.DataFrame()
        self._add(files)
        if has_rows:
            hrefs = {text: self._href(path) for text, path in (links or {}).items() if path}
            file = f"{name}.csv", self._href(self.folder / f"{name}.csv")
            bundle = table_bundle(view, caption, rows=rows, file=file, links=hrefs)
            _show(bundle, headline, file=f"{name}.csv")

    def figure(self, figure: Figure | Axes, name: str, *, headline: bool = False) -> None:
        """Show a figure, and save it as NAME.png and NAME.pdf.

        Args:
            figure: A figure, or any of its axes. Its label, from `set_label`, is its alt text.
            name: The files' name, without an ending.
            headline: Whether the figure goes to the top of a study's report.
        """
        drawing = np.ravel(np.asarray(figure, dtype=object))[0].figure
        png, pdf, width = figures.pictures(drawing)
        self._add({f"{name}.png": png, f"{name}.pdf": pdf})
        alt = drawing.get_label() or name.replace("_", " ")
        bundle = {"image/png": base64.b64encode(png).decode(), "text/plain": alt}
        image: dict[str, Any] = {"image/png": {"width": width, "alt": alt, "file": f"{name}.png"}}
        _show(bundle, headline, **image)

    def save(self, content: object, filename: str, *, merged: bool = False) -> None:
        """Save something without showing it. Call this in the cell that computes it.

        Args:
            content: A table is saved as CSV, text and bytes as they are, IPython's HTML as a page,
                and anything else as JSON. A function is called with the path when the result is
                saved, to write a folder such as a model.
            filename: The file's name, which may lie one folder down, as in "paper/methods.md".
            merged: Whether people edit this file, and `content` includes their changes so far.
        """
        path = self.folder / filename
        if isinstance(content, pd.Series) and not filename.endswith(".json"):
            content = content.to_frame()
        elif isinstance(content, HTML):
            title = f"{path.stem.capitalize()}: {self._result.title}"
            has_report = bool(os.environ.get(IN_STUDY))
            back = quote(relative(self.folder / REPORT, path.parent)) if has_report else ""
            content = render("page.html", title=title, content=content, back=back)
        if merged:
            self._result.merged[filename] = _read(path)
        self._add({filename: content})

    def hand_on(self, **parameters: object) -> None:
        """Show the parameters with which the next notebook goes on, as lines to paste there."""
        lines = []
        for name, value in parameters.items():
            if not isinstance(value, str | list | dict | int | float | Path):
                lines.append(f"# {name}: the same {type(value).__name__} as here")
            elif value:
                lines.append(f"{name} = {(str(value) if isinstance(value, Path) else value)!r}")
        _show(sentence_bundle("\n".join(lines), "code"))

    def finish(self, output_dir: str | Path = "") -> None:
        """Save all files, and show links to them. `output_dir` names another folder to save in."""
        self.folder, result = _output_folder(output_dir or self.folder), self._result
        result.check_parameters()
        if missing := self._missing_variables():
            raise InputError(
                f"Nothing was saved: the cell that sets `{missing[0]}` failed or was skipped. "
                "Choose Run > Run All Cells, and fix any cell that fails."
            )
        if get_ipython() and not result.files and not os.environ.get(IN_STUDY):
            self.say("There are no results to save yet. Run the cells above.")
            return
        self._save(writers=result.writers)
        if stale := [name for name in result.files if name in result.stale and result.files[name]]:
            warning = (
                f"A cell gave new results, and the cells below it have not run since. So "
                f"{list_some(stale)} may be out of date, on the screen and in the folder. To "
                "renew them, choose Run > Run All Cells."
            )
            _show(sentence_bundle(warning, "warning"))
        _show(sentence_bundle(f"The files are in {shown_path(self.folder)}."), tag="lab-only")
        versions = ", ".join(f"{name} {number}" for name, number in _versions().items())
        self.say(f"Made with {versions}.")
        names = sorted(path.name for path in self.folder.glob("[!.]*.*"))
        names += sorted(name for name, content in result.files.items() if content and "/" in name)
        files = {name: self._href(self.folder / name) for name in names}
        bundle = {"text/plain": ", ".join(files), "text/html": render("files.html", files=files)}
        _show(bundle, tag="lab-only", saved=True)  # A study tells by this that the run got here.

    def _goes_on_with(self, title: str, read: dict[Path, str]) -> bool:
        """Tell whether the title's cell was merely run again, on the same inputs and parameters.

        Run All makes a new report, whose first title always starts afresh.
        """
        result = self._result
        return (
            self._has_title
            and result.title == title
            and agree(read, result.inputs)
            and not result.changed_parameters()
            and not self._missing_variables()
        )

    def _after_cell(self, execution: Any) -> None:
        """Drop the files that a cell no longer gives, as it has dropped them from the screen."""
        dropped = self._result.end_cell(execution.info.cell_id)
        if dropped and execution.success and not self._result.changed_parameters():
            self._add(dict.fromkeys(dropped, pd.DataFrame()))

    def _missing_variables(self) -> list[str]:
        return [name for name in self._derived if name not in variables()]

    def _add(self, contents: Mapping[str, object]) -> None:
        result = self._result
        result.check_parameters(is_computing=True)
        for name, content in contents.items():
            if not is_plain_name(name):
                raise InputError(f"{name!r} is not a plain file name. Give NAME or FOLDER/NAME.")
            if callable(content):
                result.writers[name] = content
            else:
                result.add(name, _as_bytes(content, for_excel=name in result.merged))
        result.inputs |= self._inputs.take()
        if result.saved_in == self.folder and not self._missing_variables():
            others = result.files.keys() - contents.keys()
            self._save(writers=result.writers.keys() & contents.keys(), leave_edited=others)

    def _save(self, writers: Iterable[str], leave_edited: Iterable[str] = ()) -> None:
        result = self._result
        unmerged = self._unmerged_edits()
        self._write_files({*leave_edited, *unmerged})
        for name in writers:
            result.writers[name](self.folder / name)
            self._write_files(result.files)  # again, for a study to watch what was just written
        for name in result.merged.keys() - unmerged:
            result.merged[name] = _read(self.folder / name)

    def _unmerged_edits(self) -> list[str]:
        """Name the merged files that people have edited again. Replacing one would undo that."""
        result = self._result
        now = {name: _read(self.folder / name) for name in result.merged}
        edited = [n for n in now if now[n] not in (None, result.merged[n], result.files.get(n))]
        for name in edited:
            written = [run.files.get(name) for run in saved_runs(self.folder)]
            if digest(result.files.get(name) or b"") not in written:
                raise InputError(
                    f"Nothing was saved, because it would overwrite your latest changes to "
                    f"{shown_path(self.folder / name)}. Choose Run > Run All Cells to take them in."
                )
        return edited

    def _write_files(self, leave_edited: Iterable[str]) -> None:
        result = self._result
        earlier = save_run(
            self.folder,
            result.files,
            self._about(),
            is_complete=True,
            views=result.views,
            leave_edited=set(leave_edited),
            subfolders=result.writers,
        )
        result.saved_in = self.folder
        if earlier:
            moved = f"The files that this replaces are now in {shown_path(earlier)}."
            _show(sentence_bundle(moved), tag="lab-only")

    def _about(self) -> dict[str, Any]:
        result = self._result
        result.inputs |= self._inputs.take() | (STUDY_INPUTS.read if STUDY_INPUTS else {})
        # A study watches the files that a run wrote anyway. As inputs, they would seem changed.
        written = {self.folder / name for name in result.merged}
        inputs = {path: known for path, known in result.inputs.items() if path not in written}
        return {
            "title": without_folders(result.title),
            "parameters": result.parameters.for_record,
            "inputs": {input_name(path): known for path, known in inputs.items()},
            "additions": sorted(result.additions),
            "warnings": [without_folders(warning) for warning in self.warnings],
            "versions": _versions(),
            "study_key": os.environ.get(STUDY_KEY, ""),
        }

    def _mark_if_unsaved(self) -> None:
        if not self._result.saved_in:
            mark_unfinished(self.folder)

    def _href(self, path: Path) -> str:
        """Give the link from the notebook to a file, or "" if it would name private folders."""
        root, study = workspace_root(), os.environ.get(IN_STUDY)
        if study:
            start = self.folder
        else:
            start = _STARTED_IN if _STARTED_IN.is_relative_to(root) else root / "notebooks"
        is_near = any(
            start.is_relative_to(top) and path.is_relative_to(top) for top in (root, study or root)
        )
        return quote(relative(path, start)) if is_near else ""


def finished_run(folder: str | Path) -> str:
    """Return the folder if a notebook has saved a run there, and otherwise "".

    A notebook uses it for a default, as in `runs or finished_run("outputs/02_score")`. In a study
    it always gives "", so that a study never depends on what was run by hand.
    """
    is_there = (resolve(folder) / RECORD).is_file() and not os.environ.get(IN_STUDY)
    return str(folder) if is_there else ""


def _is_batch_run(shell: Any) -> bool:
    """Tell papermill and nbconvert from JupyterLab: only their kernels take no input."""
    return not getattr(getattr(shell, "kernel", None), "_allow_stdin", True)


def _follow_cells(shell: Any, callback: Callable[[Any], None]) -> None:
    """Have IPython call the newest report after each cell, in place of the one before."""
    for registered in list(shell.events.callbacks["post_run_cell"]):
        if isinstance(getattr(registered, "__self__", None), Report):
            shell.events.unregister("post_run_cell", registered)
    shell.events.register("post_run_cell", callback)


def _show(bundle: dict[str, str], headline: bool = False, tag: str = "", **metadata: Any) -> None:
    if headline or tag:
        metadata["tags"] = ["headline" if headline else tag]
    display(bundle, metadata=metadata, raw=True)


def _output_folder(output_dir: str | Path) -> Path:
    if not str(output_dir or "").strip():
        raise InputError("output_dir is empty. Name a folder, such as outputs/my_run.")
    return resolve(output_dir)


def _texts(sentences: str | Iterable[str]) -> list[str]:
    return [text for text in ([sentences] if isinstance(sentences, str) else sentences) if text]


def _frame(table: Any) -> pd.DataFrame:
    return pd.DataFrame(table.data if is_styler(table) else table)


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _as_bytes(content: object, for_excel: bool) -> bytes | None:
    if isinstance(content, pd.DataFrame):
        if not len(content):
            return None
        text = csv_text(with_row_labels(content))
        # Without the byte order mark, Excel would garble the letters.
        return text.encode("utf-8-sig" if for_excel and not text.isascii() else "utf-8")
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json_text(content)).encode()


def _versions() -> dict[str, str]:
    loaded = [package for module, package in _LIBRARIES.items() if module in sys.modules]
    versions = {"paws-eval": __version__, "Python": platform.python_version()}
    return versions | {package: version(package) for package in loaded}
