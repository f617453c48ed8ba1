"""Self-contained HTML: a run's report without its code, and a study's index."""

import copy
import functools
import threading
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from paws_utils._core.folder import MANIFEST, read_record
from paws_utils._runner.runs import FAILED_NOTEBOOK, REPORT, Outcome, Run

_PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; max-width: 62rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }}
h1, h2, h3 {{ line-height: 1.2 }}
h2 {{ margin-top: 2.2rem; padding-top: .8rem; border-top: 1px solid #ddd }}
a {{ color: #0072B2 }}
img {{ max-width: 100%; height: auto; margin: .6rem 0 }}
pre, .paws-table {{ overflow-x: auto }}
pre, table {{ font-size: 14px }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; margin-top: .8rem;
        border-top: 1.5px solid; border-bottom: 1.5px solid }}
th, td {{ padding: .25rem .55rem; vertical-align: top; text-align: left }}
thead {{ border-bottom: 1px solid }}
tbody tr:nth-child(even) {{ background: #f5f5f5 }}
small {{ color: #666 }}
.paws-table, .paws-warning {{ margin: .6rem 0 }}
.failed {{ color: #a33c00; white-space: pre-wrap }}
</style></head><body>
{body}
</body></html>
"""
_exporting = threading.Lock()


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


def report_page(notebook: Any, title: str) -> str:
    """Render an executed notebook without its code, its lab-only cells and its progress bars."""
    shown = copy.deepcopy(notebook)
    shown.cells = [cell for cell in shown.cells if "lab-only" not in cell.metadata.get("tags", [])]
    for cell in shown.cells:
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if not _is_progress(output)]
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                cell.metadata["alt"] = output.data.get("text/plain", "figure")
    with _exporting:
        body, _ = _exporter().from_notebook_node(shown)
    return _PAGE.format(title=escape(title), body=body)


def _is_progress(output: Any) -> bool:
    return output.output_type == "stream" and all(
        line.startswith("\r") or not line.strip() for line in output.text.split("\n")
    )


def index_page(folder: Path, outcomes: dict[Run, Outcome]) -> str:
    """List a study's runs with links to what each one left, then its main results."""
    rows = "\n".join(_row(folder, run, outcome) for run, outcome in outcomes.items())
    header = "<thead><tr><th>step</th><th>report</th><th>status</th><th>files</th></tr></thead>"
    parts = [
        f"<h1>Paws Eval: {escape(folder.name)}</h1><table>{header}<tbody>{rows}</tbody></table>"
    ]
    for run in headline_runs(outcomes):
        parts.append(f"<h2>{_link(folder, run.folder / REPORT, run.title)}</h2>")
        parts += read_record(run.folder / MANIFEST)["headline_html"]
    return _PAGE.format(title=escape(folder.name), body="\n".join(parts))


def headline_runs(outcomes: dict[Run, Outcome]) -> list[Run]:
    """Pick the runs whose results sum a study up: those that no later run gathers."""
    finished = [run for run, outcome in outcomes.items() if outcome.has_results]
    gathered = {step for run in finished for step in run.gathers}
    return [
        run
        for run in finished
        if run.step not in gathered and read_record(run.folder / MANIFEST).get("headline")
    ]


def _link(folder: Path, target: Path, text: str) -> str:
    return f'<a href="{quote(target.relative_to(folder).as_posix())}">{escape(text)}</a>'


def _row(folder: Path, run: Run, outcome: Outcome) -> str:
    if outcome.has_results:
        names = sorted(path.name for path in run.folder.glob("[!.]*") if path.is_file())
        links = ", ".join(_link(folder, run.folder / name, name) for name in names)
        report = _link(folder, run.folder / REPORT, run.name)
        details = f"<details><summary>{len(names)} files</summary>{links}</details>"
    else:
        failed = run.folder / FAILED_NOTEBOOK
        link = _link(folder, failed, failed.name) if failed.exists() else ""
        report, details = (
            escape(run.name),
            f'<span class="failed">{escape(outcome.cause)}</span> {link}',
        )
    cells = (escape(run.step), report, outcome.status, details)
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"
