"""A run's report and a study's index, which open with the answer and need no network."""

import copy
import functools
import json
import re
import threading
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from markupsafe import Markup

from paws_utils._core.files import render
from paws_utils._core.folder import (
    DO_NOT_SHARE,
    MANIFEST,
    NOTEBOOK,
    REPORT,
    STEP_RUNS,
    UNFINISHED,
    read_record,
)
from paws_utils._core.paths import relative, shown_path, workspace_root
from paws_utils._runner.study import Study
from paws_utils._runner.tasks import FAILED_NOTEBOOK, INDEX, INDEX_NOTEBOOK, Outcome, Task

# A notebook's output, as it is stored.
Output = dict[str, Any]

_DATA = "01_load_data"
_HEADING = re.compile(r"(#+) [^\n]*")
# A folder's name may hold spaces, and a file's name ends at one.
_ABSOLUTE = re.compile(
    r"""(?<![\w./\\~])(?:/|[A-Z]:\\)(?:(?:[^/\\\n'",:;](?! /))+[/\\])+[^\s/'",:;]+"""
)
_exporting = threading.Lock()


def report_page(notebook: Any, task: Task) -> str:
    """Render an executed notebook: its title and headline, then the rest without the code."""
    title, answer = _answer(notebook.cells)
    first = notebook.cells[0]
    has_question = first.cell_type == "markdown" and first.source.startswith("# ")
    question = first.source[2:].partition("\n")[0] if has_question else ""
    name = _without_folders(task.title)
    return render(
        "report.html",
        title=title or f"{question or task.notebook.stem} ({name})",
        question=question if title else "",
        study=task.study_folder.name,
        name=name,
        index=quote(relative(task.study_folder / INDEX, task.folder)),
        answer=Markup().join(map(_html, answer)),
        method=_method(notebook, question, task.folder),
        files={n: quote(n) for n in sorted({NOTEBOOK, *_files(task)} - {REPORT, UNFINISHED})},
    )


def report_notebook(notebook: Any, task: Task) -> str:
    """Give the executed notebook, with links that lead to the study's other notebooks."""
    import nbformat

    index = quote(relative(task.study_folder / INDEX_NOTEBOOK, task.folder))
    notebook.cells.insert(0, nbformat.v4.new_markdown_cell(f"[Back to the study's index]({index})"))
    return _to_notebooks(nbformat.writes(notebook))


def _to_notebooks(text: str) -> str:
    return re.sub(rf'(href=\\"[^"#]*/){REPORT}', rf"\1{NOTEBOOK}", text)


def _without_folders(text: str) -> str:
    """Shorten the absolute paths in what the kit did not word itself, since pages get shared."""
    text = text.replace(f"{workspace_root()}/", "") if workspace_root().name else text
    return _ABSOLUTE.sub(lambda path: shown_path(path[0]), text)


def _answer(cells: list[dict[str, Any]]) -> tuple[str, list[Output]]:
    """Find a notebook's title, and the outputs of its answer: each once, warnings first."""
    titles, marked = (
        [
            output
            for cell in cells
            for output in cell.get("outputs", [])
            if "data" in output and tag in [*_tags(cell), *_tags(output)]
        ]
        for tag in ("title", "headline")
    )
    marked = [output for output in marked if output not in titles]
    once = [output for at, output in enumerate(marked) if output not in marked[:at]]
    once.sort(key=lambda output: not _text(output).startswith("Warning: "))
    return "".join(map(_text, titles[-1:])), once


def headline(task: Task) -> list[str]:
    """Give the sentences and tables that open a finished run's report, as plain text."""
    _, answer = _answer(read_record(task.folder / NOTEBOOK).get("cells", []))
    return [_text(output) for output in answer if "image/png" not in output["data"]]


def _tags(part: dict[str, Any]) -> list[str]:
    return list(part["metadata"].get("tags", []))


def _text(output: Output, kind: str = "text/plain") -> str:
    return "".join(output["data"].get(kind, ""))


def _html(output: Output) -> Markup:
    if png := _text(output, "image/png").strip():
        about = output["metadata"].get("image/png", {})
        values = {"width": about.get("width"), "href": quote(about.get("file", ""))}
        return Markup(render("figure.html", png=png, alt=_text(output), **values))
    return Markup(_text(output, "text/html"))


def _method(notebook: Any, question: str, folder: Path) -> Markup:
    """Render the prose, and the outputs that the page has not shown yet."""
    from nbconvert.preprocessors import TagRemovePreprocessor

    def unlink(link: re.Match[str]) -> str:
        return link[0] if (folder / unquote(link[2])).exists() else link[1]

    notebook = copy.deepcopy(notebook)
    notebook.cells = _what_applies([c for c in notebook.cells if "lab-only" not in _tags(c)])
    notebook, _ = TagRemovePreprocessor(
        remove_all_outputs_tags={"headline"},
        remove_single_output_tags={"lab-only", "title", "headline"},
    ).preprocess(notebook, {})
    shown: list[Any] = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            # The notebook's links to its neighbours lead nowhere from here.
            cell.source = re.sub(r"(?<!!)\[([^]]+)\]\(([^():#\s]+)[^():]*\)", unlink, cell.source)
            if question and not shown:
                cell.source = cell.source.replace(f"# {question}", "## About this report", 1)
            if (
                shown
                and shown[-1].cell_type == "markdown"
                and _is_left_bare(shown[-1], cell.source)
            ):
                shown.pop()
        for output in cell.get("outputs", []):
            if output.output_type == "stream":
                # A progress bar writes over its own line.
                output.text = _without_folders(re.sub(r"(?m)^\r.*\n?", "", output.text))
            elif "image/png" in output.get("data", {}):
                output.data = {"text/html": str(_html(output))}
        if cell.get("outputs", True):
            shown.append(cell)
    notebook.cells = shown
    with _exporting:
        return Markup(_exporter().from_notebook_node(notebook)[0])


def _what_applies(cells: list[Any]) -> list[Any]:
    """Leave out each section whose code shows nothing. The first introduces the report."""
    headings = [
        cell.cell_type == "markdown" and bool(_HEADING.match(cell.source)) for cell in cells
    ]
    sections = list(accumulate(map(int, headings)))
    code = [(n, cell) for n, cell in zip(sections, cells, strict=True) if cell.cell_type == "code"]
    silent = {n for n, _ in code if n > 1} - {n for n, cell in code if cell.outputs}
    return [cell for n, cell in zip(sections, cells, strict=True) if n not in silent]


def _is_left_bare(cell: Any, following: str) -> bool:
    """Tell a heading whose outputs have all moved to the top."""
    heading, after = _HEADING.fullmatch(cell.source.strip()), _HEADING.match(following)
    return bool(heading and after and len(after[1]) <= len(heading[1]))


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


def index_pages(study: Study, outcomes: dict[Task, Outcome]) -> dict[str, str]:
    """Give a study's main results and then its runs, as a page and as a notebook.

    JupyterLab's viewer follows no link between HTML files, but it does between notebooks.
    """
    values = {
        "title": f"Paws Eval: {study.folder.name}",
        "warnings": map(_without_folders, study.warnings),
        "sections": [_section(task) for task in headline_tasks(outcomes)],
        "rows": [_row(task, outcome) for task, outcome in outcomes.items()],
    }
    # In Markdown, a blank line would end the HTML.
    body = re.sub(r"\n\s*", "\n", render("study.html", **values)).strip()
    kernel = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
    notebook = {
        "cells": [{"cell_type": "markdown", "id": "index", "metadata": {}, "source": body}],
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    page = render("index.html", title=values["title"], body=Markup(body))
    return {INDEX: page, INDEX_NOTEBOOK: _to_notebooks(json.dumps(notebook, indent=1))}


def headline_tasks(outcomes: dict[Task, Outcome]) -> list[Task]:
    """Pick the runs that sum a study up: those that no later run gathers, comparisons first."""
    finished = [task for task, outcome in outcomes.items() if outcome.has_results]
    gathered = {other for task in finished for other in task.gathers}
    chosen = [task for task in finished if task not in gathered and headline(task)]
    return sorted(chosen, key=lambda task: (not is_comparison(task), task.notebook.stem == _DATA))


def is_comparison(task: Task) -> bool:
    """Say whether a finished run ranks models."""
    return "leaderboard.csv" in read_record(task.folder / MANIFEST).get("files", [])


def _section(task: Task) -> dict[str, Any]:
    title, answer = _answer(read_record(task.folder / NOTEBOOK).get("cells", []))
    # The index quotes no sentences, so the terms of the run's text do not bind it.
    file = task.folder / DO_NOT_SHARE
    terms = file.read_text("utf-8").splitlines() if file.is_file() else []
    parts = "".join(_html(o) for o in answer if _text(o).removeprefix("Warning: ") not in terms)
    # Its links lead to notebooks, and count from the run's own folder.
    folder = quote(relative(task.folder, task.study_folder))
    parts = parts.replace(f'/{NOTEBOOK}"', f'/{REPORT}"')
    parts = parts.replace('href="#', f'href="{REPORT}#').replace('href="', f'href="{folder}/')
    return {
        "title": title or _without_folders(task.title),
        "folder": folder,
        "answer": Markup(parts),
    }


def _row(task: Task, outcome: Outcome) -> dict[str, Any]:
    files = _files(task)
    return {
        "step": task.step,
        "name": _without_folders(task.name),
        "outcome": outcome,
        "cause": _without_folders(outcome.cause),
        "folder": quote(relative(task.folder, task.study_folder)),
        "files": files if outcome.has_results else [n for n in files if n == FAILED_NOTEBOOK],
        "restricted": DO_NOT_SHARE in files,
    }


def _files(task: Task) -> list[str]:
    paths = task.folder.glob("[!.]*")
    return sorted(path.name for path in paths if path.is_file() and path.name != STEP_RUNS)
