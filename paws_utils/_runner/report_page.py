"""A run's report: its notebook without the code, opening with the answer. It needs no network."""

import copy
import functools
import json
import re
import threading
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from markupsafe import Markup

from paws_utils._core.files import render
from paws_utils._core.folder import NOTEBOOK, REPORT, STEP_RUNS, UNFINISHED
from paws_utils._core.paths import relative, without_folders
from paws_utils._core.record import latest_run
from paws_utils._runner.headline import find_headline, parse_output, tags
from paws_utils._runner.pages import INDEX, INDEX_NOTEBOOK, Notebook
from paws_utils._runner.tasks import Task

_HEADING = re.compile(r"(#+) [^\n]*")
_LINK_TO_FILE = re.compile(r"(?<!!)\[([^]]+)\]\(([^():#\s]+)[^():]*\)")
_PROGRESS_BAR = re.compile(r"(?m)^\r.*\n?")
# The tag of the cells with which papermill points at an error.
_ERROR_MARKER = "papermill-error-cell-tag"
_exporting = threading.Lock()


def report_page(notebook: Any, task: Task, failure: str) -> str:
    """Render an executed notebook: its title and headline, then the rest without the code.

    `failure` is the error of a cell that failed after the results were saved, if one did.
    """
    notebook = copy.deepcopy(notebook)
    notebook.cells = [cell for cell in notebook.cells if _ERROR_MARKER not in tags(cell)]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.output_type != "error"]
    headline, first = find_headline(notebook.cells), notebook.cells[0]
    has_question = first.cell_type == "markdown" and first.source.startswith("# ")
    question = first.source[2:].partition("\n")[0] if has_question else ""
    name = without_folders(task.title)
    return render(
        "report.html",
        title=headline.title or question or name,
        question=question if headline.title else "",
        study=task.study_folder.name,
        name=name,
        failure=without_folders(failure),
        index=quote(relative(task.study_folder / INDEX, task.folder)),
        answer=Markup().join(output.html for output in headline.outputs),
        method=_method(notebook, question, task.folder),
        files={name: quote(name) for name in _files(task.folder)},
    )


def report_notebook(notebook: Any, task: Task) -> Notebook:
    """Give the executed notebook, with links that lead to the study's other notebooks."""
    import nbformat

    index = quote(relative(task.study_folder / INDEX_NOTEBOOK, task.folder))
    back = nbformat.v4.new_markdown_cell(f"[Back to the study's index]({index})")
    return link_to_notebooks({**notebook, "cells": [back, *notebook.cells]})


def link_to_notebooks(notebook: Notebook) -> Notebook:
    """JupyterLab's viewer follows no link between HTML files, but it does between notebooks."""
    text = re.sub(rf'(href=\\"[^"#]*/){REPORT}', rf"\1{NOTEBOOK}", json.dumps(notebook))
    return dict(json.loads(text))


def _files(folder: Path) -> list[str]:
    names = {path.name for path in folder.glob("[!.]*") if path.is_file()}
    names |= {NOTEBOOK, *latest_run(folder).files}
    return sorted(names - {REPORT, UNFINISHED, STEP_RUNS}, key=lambda name: ("/" in name, name))


def _method(notebook: Any, question: str, folder: Path) -> Markup:
    """Render the prose, and the outputs that the top of the page has not shown."""
    from nbconvert.preprocessors import TagRemovePreprocessor

    if question:
        first = notebook.cells[0]
        first.source = first.source.replace(f"# {question}", "## About this report", 1)
    for_reader = [cell for cell in notebook.cells if "lab-only" not in tags(cell)]
    notebook.cells = _sections_that_apply(for_reader)
    notebook, _ = TagRemovePreprocessor(
        remove_all_outputs_tags={"headline"},
        remove_single_output_tags={"lab-only", "title", "headline"},
    ).preprocess(notebook, {})
    visible = [cell for cell in notebook.cells if cell.cell_type != "code" or cell.outputs]
    notebook.cells = [
        _for_page(cell, folder)
        for cell, following in zip(visible, [*visible[1:], None], strict=False)
        if not _is_bare_heading(cell, following)
    ]
    with _exporting:
        return Markup(_exporter().from_notebook_node(notebook)[0])


def _heading_level(cell: Any) -> int:
    heading = cell and cell.cell_type == "markdown" and _HEADING.match(cell.source)
    return len(heading[1]) if heading else 0


def _sections_that_apply(cells: list[Any]) -> list[Any]:
    """Leave out each section whose code showed nothing. The first introduces the report."""
    sections: list[list[Any]] = []
    for cell in cells:
        if not sections or (_heading_level(cell) and any(map(_heading_level, sections[-1]))):
            sections.append([])
        sections[-1].append(cell)

    def applies(section: list[Any]) -> bool:
        code = [cell for cell in section if cell.cell_type == "code"]
        return section is sections[0] or not code or any(cell.outputs for cell in code)

    return [cell for section in filter(applies, sections) for cell in section]


def _is_bare_heading(cell: Any, following: Any) -> bool:
    """Tell a heading with no text of its own, whose outputs have all moved to the top."""
    is_one_line = bool(_HEADING.fullmatch(cell.source.strip()))
    return is_one_line and 0 < _heading_level(following) <= _heading_level(cell)


def _for_page(cell: Any, folder: Path) -> Any:
    def keep_if_it_leads_somewhere(link: re.Match[str]) -> str:
        return link[0] if (folder / unquote(link[2])).exists() else link[1]

    if cell.cell_type == "markdown":
        cell.source = _LINK_TO_FILE.sub(keep_if_it_leads_somewhere, cell.source)
    for output in cell.get("outputs", []):
        if output.output_type == "stream":
            output.text = without_folders(_PROGRESS_BAR.sub("", output.text))
        elif "image/png" in output.get("data", {}):
            output.data = {"text/html": str(parse_output(output).html)}
    return cell


@functools.cache
def prepare_exporter() -> None:
    """Load nbconvert and compile its templates, which can be done while a notebook runs."""
    import nbformat

    with _exporting:
        _exporter().from_notebook_node(nbformat.v4.new_notebook())


@functools.cache
def _exporter() -> Any:
    from nbconvert import HTMLExporter

    # The default template loads scripts from the network; the basic one is a bare fragment.
    return HTMLExporter(
        template_name="basic",
        exclude_input=True,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        anchor_link_text="",
        default_preprocessors=[],
    )
