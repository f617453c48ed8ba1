"""A run's report and a study's index, which open with the answer and need no network."""

import functools
import json
import os
import re
import threading
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from markupsafe import Markup

from paws_utils._core.files import render
from paws_utils._core.folder import DO_NOT_SHARE, MANIFEST, STEP_RUNS, UNFINISHED, read_record
from paws_utils._runner.study import Study
from paws_utils._runner.tasks import (
    FAILED_NOTEBOOK,
    INDEX,
    INDEX_NOTEBOOK,
    NOTEBOOK,
    REPORT,
    SEAL,
    Outcome,
    Task,
    sealed,
)

# A notebook's output, as it is stored.
Output = dict[str, Any]

_DATA = "01_load_data"
_HEADING = re.compile(r"(#+) [^\n]*")
_exporting = threading.Lock()


def report_page(notebook: Any, task: Task) -> str:
    """Render an executed notebook: its title and headline, then the rest without the code."""
    cells = [cell for cell in notebook.cells if "lab-only" not in cell.metadata.get("tags", [])]
    title, answer = _answer(notebook.cells)
    question = ""
    if cells and cells[0].cell_type == "markdown" and cells[0].source.startswith("# "):
        question = cells[0].source[2:].partition("\n")[0]
    page = render(
        "report.html",
        title=title or f"{question or task.notebook.stem} ({task.title})",
        question=question if title else "",
        task=task,
        index=_href(task.study_folder / INDEX, task.folder),
        answer=list(map(_part, answer)),
        method=_method(cells, answer, question, task.folder),
        files={NOTEBOOK, *_files(task)} - {REPORT, UNFINISHED},
        seal=SEAL,
    )
    return sealed(page)


def index_link(task: Task) -> str:
    """Give the Markdown that leads from a run's notebook back to the index."""
    return f"[Back to the study's index]({_href(task.study_folder / INDEX_NOTEBOOK, task.folder)})"


def _answer(cells: list[dict[str, Any]]) -> tuple[str, list[Output]]:
    """Find a notebook's title, and the outputs that make up its answer, each once."""
    outputs = [output for cell in cells for output in cell.get("outputs", []) if "data" in output]
    titles = [_text(output) for output in outputs if output["metadata"].get("title")]
    marked = [output for output in outputs if output["metadata"].get("headline")]
    figures = [output for output in outputs if "image/png" in output["data"]]
    if marked and not titles and not any(figure in marked for figure in figures):
        # The first release's notebooks mark no figure.
        curves = [figure for figure in figures if re.match("(?i)pr curve|precision", _text(figure))]
        marked += curves or figures[:1]
    warnings = [output for output in marked if _text(output).startswith("Warning")]
    repeats = {id(output) for at, output in enumerate(warnings) if output in warnings[:at]}
    return "".join(titles[-1:]), [output for output in marked if id(output) not in repeats]


def _text(output: Output, kind: str = "text/plain") -> str:
    return "".join(output["data"].get(kind, ""))


def _part(output: Output) -> dict[str, Any]:
    return {
        "text": _text(output),
        "html": Markup(_text(output, "text/html")),
        "png": _text(output, "image/png").strip(),
        "width": output["metadata"].get("image/png", {}).get("width"),
    }


def _method(cells: list[Any], answer: list[Output], question: str, folder: Path) -> Markup:
    """Render the prose, and the outputs that the page has not shown yet."""
    from nbformat import v4

    def unlink(link: re.Match[str]) -> str:
        return link[0] if (folder / unquote(link[2])).exists() else link[1]

    shown: list[Any] = []
    for place, cell in enumerate(cells):
        if cell.cell_type == "markdown":
            # The notebook's links to its neighbours lead nowhere from here.
            text = re.sub(r"(?<!!)\[([^]]+)\]\(([^():#\s]+)[^():]*\)", unlink, cell.source)
            if question and not place:
                text = text.replace(f"# {question}", "## About this report", 1)
            if shown and _is_left_bare(shown[-1], text):
                shown.pop()
            shown.append(v4.new_markdown_cell(text, attachments=cell.get("attachments", {})))
        elif cell.cell_type == "raw":
            shown.append(cell)
        for output in cell.get("outputs", []):
            is_title = output.get("metadata", {}).get("title")
            if not (is_title or output in answer or _is_progress(output)):
                alt = output.get("data", {}).get("text/plain", "figure")
                shown.append(v4.new_code_cell(outputs=[output], metadata={"alt": alt}))
    with _exporting:
        return Markup(_exporter().from_notebook_node(v4.new_notebook(cells=shown))[0])


def _is_left_bare(cell: Any, following: str) -> bool:
    """Tell a heading whose outputs have all moved to the top."""
    heading, after = _HEADING.fullmatch(cell.source.strip()), _HEADING.match(following)
    return bool(heading and after and len(after[1]) <= len(heading[1]))


def _is_progress(output: Any) -> bool:
    return output.output_type == "stream" and all(
        line.startswith("\r") or not line.strip() for line in output.text.split("\n")
    )


@functools.cache
def _exporter() -> Any:
    from nbconvert import HTMLExporter

    # The default template loads scripts from the network; the basic one is a bare fragment.
    return HTMLExporter(
        template_name="basic",
        exclude_input=True,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
        default_preprocessors=[],
    )


def index_pages(study: Study, outcomes: dict[Task, Outcome]) -> dict[Path, str]:
    """Give a study's main results and then its runs, as a page and as a notebook.

    JupyterLab's viewer follows no link between HTML files, but it does between notebooks.
    """
    values = {
        "title": f"Paws Eval: {study.folder.name}",
        "warnings": study.warnings,
        "sections": [_section(task) for task in headline_tasks(outcomes)],
        "rows": [_row(task, outcome) for task, outcome in outcomes.items()],
        "seal": SEAL,
    }
    # In Markdown, a blank line would end the HTML.
    body = re.sub(r"\n\s*", "\n", render("study.html", report=NOTEBOOK, **values)).strip()
    kernel = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
    notebook = {
        "cells": [{"cell_type": "markdown", "id": "index", "metadata": {}, "source": body}],
        "metadata": {"kernelspec": kernel, "seal": SEAL},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return {
        study.folder / INDEX: sealed(render("index.html", report=REPORT, **values)),
        study.folder / INDEX_NOTEBOOK: sealed(json.dumps(notebook, indent=1)),
    }


def headline_tasks(outcomes: dict[Task, Outcome]) -> list[Task]:
    """Pick the runs that sum a study up: those that no later run gathers, comparisons first."""
    finished = [task for task, outcome in outcomes.items() if outcome.has_results]
    gathered = {step for task in finished for step in task.gathers}
    chosen = [
        task
        for task in finished
        if task.step not in gathered and read_record(task.folder / MANIFEST).get("headline")
    ]
    return sorted(chosen, key=lambda task: (not is_comparison(task), task.notebook.stem == _DATA))


def is_comparison(task: Task) -> bool:
    """Say whether a finished run ranks models."""
    return "leaderboard.csv" in read_record(task.folder / MANIFEST).get("files", [])


def _section(task: Task) -> dict[str, Any]:
    title, answer = _answer(read_record(task.folder / NOTEBOOK).get("cells", []))
    # The index quotes no sentences, so the terms of the run's text do not bind it.
    file = task.folder / DO_NOT_SHARE
    terms = file.read_text("utf-8").splitlines() if file.is_file() else []
    return {
        "title": title or task.title,
        "folder": _href(task.folder, task.study_folder),
        "answer": [_part(o) for o in answer if _text(o).removeprefix("Warning: ") not in terms],
    }


def _row(task: Task, outcome: Outcome) -> dict[str, Any]:
    files = _files(task)
    return {
        "task": task,
        "outcome": outcome,
        "folder": _href(task.folder, task.study_folder),
        "files": files if outcome.has_results else [n for n in files if n == FAILED_NOTEBOOK],
        "restricted": DO_NOT_SHARE in files,
    }


def _files(task: Task) -> list[str]:
    paths = task.folder.glob("[!.]*")
    return sorted(path.name for path in paths if path.is_file() and path.name != STEP_RUNS)


def _href(target: Path, start: Path) -> str:
    return quote(Path(os.path.relpath(target, start)).as_posix())
