"""A study's index: its main results, what may not be shared, and a link to every report."""

import csv
import re
from dataclasses import dataclass
from itertools import groupby, takewhile
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from paws_utils._core.files import render
from paws_utils._core.folder import DO_NOT_SHARE, EARLIER, NOTEBOOK, REPORT
from paws_utils._core.paths import relative, shown_path, without_folders
from paws_utils._core.record import latest_run
from paws_utils._runner.headline import Headline, Output, read_headline
from paws_utils._runner.pages import FAILED_NOTEBOOK, INDEX, INDEX_NOTEBOOK, write_pages
from paws_utils._runner.report_page import link_to_notebooks
from paws_utils._runner.study import Study
from paws_utils._runner.tasks import Outcome, Task, troubles

# A comparison's table for a paper, and its list of runs, which starts with the best model's.
SUMMARY, _RUNS = "summary.csv", "runs.csv"
_DATA_NOTEBOOK = "01_load_data"
_MOST_SECTIONS_OF_A_STEP = 3


@dataclass(frozen=True)
class Section:
    """A run whose headline the index shows, and the `others` of its step that it only links to."""

    task: Task
    headline: Headline
    others: tuple[Task, ...] = ()
    is_comparison: bool = False
    is_best_models: bool = False

    @property
    def title(self) -> str:
        """Name the result for a reader."""
        return self.headline.title or without_folders(self.task.title)

    @property
    def paper_files(self) -> list[str]:
        """List the run's files for a paper."""
        return [name for name in latest_run(self.task.folder).files if name.startswith("paper/")]


def main_sections(outcomes: dict[Task, Outcome]) -> list[Section]:
    """Pick the runs that sum a study up: the comparisons, then the best model's diagnosis.

    Other steps follow, unless a later run gathers their results or they only describe the data.
    """
    finished = [task for task, outcome in outcomes.items() if outcome.has_results]
    gathered = {other for task in finished for other in task.gathers}
    headlines = {task: read_headline(task.folder) for task in finished if task not in gathered}
    candidates = [task for task, headline in headlines.items() if headline.outputs]
    candidates = [t for t in candidates if t.notebook.stem != _DATA_NOTEBOOK] or candidates
    comparisons = [task for task in candidates if _is_comparison(task)]
    ranking = [folder for task in comparisons for folder in _runs_from_best(task.folder)]

    sections = []
    for _, group in groupby(candidates, key=lambda task: task.step):
        tasks = list(group)
        diagnoses = [task for task in tasks if _diagnosed_run(task) in ranking]
        diagnoses.sort(key=lambda task: ranking.index(_diagnosed_run(task)))
        shown = diagnoses[:1] or tasks[:_MOST_SECTIONS_OF_A_STEP]
        for task in shown:
            others = [other for other in tasks if other not in shown] if task is shown[-1] else []
            is_comparison = task in comparisons
            sections.append(
                Section(task, headlines[task], tuple(others), is_comparison, task in diagnoses)
            )
    return sorted(
        sections, key=lambda section: (not section.is_comparison, not section.is_best_models)
    )


def _is_comparison(task: Task) -> bool:
    return {SUMMARY, _RUNS} <= latest_run(task.folder).files.keys()


def _diagnosed_run(task: Task) -> str:
    run = task.parameters.get("run")
    return shown_path(run) if run and isinstance(run, str) else ""


def _runs_from_best(comparison: Path) -> list[str]:
    """List the folders of a comparison's runs, from the best model down."""
    with (comparison / _RUNS).open(encoding="utf-8", newline="") as lines:
        return [run["folder"] for run in csv.DictReader(lines) if run.get("folder")]


def write_index(study: Study, outcomes: dict[Task, Outcome]) -> None:
    """Write the index as a page, and as a notebook, whose links work in JupyterLab."""
    title = f"Paws Eval: {study.folder.name}"
    restricted = _restricted_folders(study.folder)
    terms = list(dict.fromkeys(line for lines in restricted.values() for line in lines))
    sections = main_sections(outcomes)
    body = render(
        "study.html",
        title=title,
        terms=terms,
        restricted=list(restricted),
        changed_defaults=[without_folders(warning) for warning in study.warnings],
        troubles=troubles(outcomes),
        sections=list(zip(sections, _answers(sections, terms), strict=True)),
        steps=study.steps,
        outcomes=outcomes,
        href=_href,
        files_of=lambda task: latest_run(task.folder).files,
        title_of=lambda task: latest_run(task.folder).title or without_folders(task.title),
        has_failed_notebook=lambda task: (task.folder / FAILED_NOTEBOOK).is_file(),
        plain=without_folders,
    )
    body = re.sub(r"\n\s*", "\n", body).strip()  # In Markdown, a blank line would end the HTML.
    kernel = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
    notebook = {
        "cells": [{"cell_type": "markdown", "id": "index", "metadata": {}, "source": body}],
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    page = render("index.html", title=title, body=Markup(body))
    earlier = write_pages(study.folder, {INDEX: page, INDEX_NOTEBOOK: link_to_notebooks(notebook)})
    if earlier:
        print(f"The index had been edited, so it was moved to {shown_path(earlier)}.")


def _restricted_folders(study_folder: Path) -> dict[str, list[str]]:
    """Find the folders with restricted text, those of earlier runs too, and the terms of each."""
    folders: dict[str, list[str]] = {}
    for file in sorted(study_folder.rglob(DO_NOT_SHARE)):
        name = relative(file.parent, study_folder)
        if name.partition(f"/{EARLIER}/")[0] not in folders:
            folders[name] = file.read_text("utf-8").splitlines()
    return folders


def _answers(sections: list[Section], terms: list[str]) -> list[Markup]:
    """Give each section's HTML. A warning stands only once on the page."""
    warned = {f"Warning: {line}" for line in terms}
    answers = []
    for section in sections:
        outputs = [output for output in section.headline.outputs if output.text not in warned]
        warned |= {output.text for output in outputs if output.is_warning}
        if section is not sections[0] and not section.is_best_models:
            outputs = _abridged(outputs)
        if (section.task.folder / DO_NOT_SHARE).exists():
            outputs = [output for output in outputs if not _quotes_sentences(output)]
        answers.append(_linked_from_index("".join(output.html for output in outputs), section.task))
    return answers


def _abridged(outputs: list[Output]) -> list[Output]:
    """Keep a later section short: its warnings, its opening words and any table for a paper.

    Its other tables stay in its report, where their terms are explained.
    """
    opening = list(takewhile(lambda output: not (output.file or output.is_figure), outputs))
    if all(output.is_warning for output in opening):
        opening = outputs[: len(opening) + 1]
    return [
        output
        for output in outputs
        if output in opening or output.is_warning or output.file == SUMMARY
    ]


def _quotes_sentences(output: Output) -> bool:
    return "<table" in output.html and "sentence" in output.text.partition("\n")[0].lower()


def _linked_from_index(html: str, task: Task) -> Markup:
    """A headline's links count from its run's folder, and lead to notebooks."""
    html = html.replace(f'/{NOTEBOOK}"', f'/{REPORT}"').replace('href="#', f'href="{REPORT}#')
    return Markup(re.sub(r'href="(?!\w+:)', lambda _: f'href="{_href(task, "")}/', html))


def _href(task: Task, name: str = REPORT) -> str:
    return quote(relative(task.folder / name, task.study_folder))
