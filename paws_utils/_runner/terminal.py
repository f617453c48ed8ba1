"""What the terminal shows when a study ends: its main results on one screen, and what failed."""

import shutil
import sys
from collections import Counter
from itertools import takewhile

from paws_utils._core.errors import count
from paws_utils._core.paths import from_root
from paws_utils._runner.headline import Output
from paws_utils._runner.index import SUMMARY, main_sections
from paws_utils._runner.pages import INDEX, INDEX_NOTEBOOK
from paws_utils._runner.study import Study
from paws_utils._runner.tasks import Outcome, Task, troubles

_ENDINGS = {"failed": "failed", "skipped": "skipped", "not finished": "did not finish"}
_MOST_NAMES = 5


def print_summary(study: Study, outcomes: dict[Task, Outcome]) -> None:
    """Print the comparisons, or else the first results, and then how the runs ended."""
    sections = main_sections(outcomes)
    shown = [section for section in sections if section.is_comparison][:3] or sections[:4]
    width, height = shutil.get_terminal_size((120, 30))
    for section in shown:
        room = (min(max(height, 24), 40) - 5) // len(shown) - 2
        print(f"\n== {section.title}")
        print(*_fitted(section.headline.outputs, max(width, 40), room), sep="\n")
    for (status, cause), tasks in troubles(outcomes).items():
        stream = sys.stdout if status == "skipped" else sys.stderr
        print(f"\n{_trouble(status, cause, tasks)}", file=stream)

    tally = Counter(outcome.status for outcome in outcomes.values())
    print("\nRuns:", ", ".join(f"{number} {status}" for status, number in tally.items()))
    if earlier := [folder for outcome in outcomes.values() for folder in outcome.earlier]:
        others = f" and {count(len(earlier) - 1, 'more such folder')}" if earlier[1:] else ""
        print(f"The files that were replaced are in {from_root(earlier[0])}{others}.")
    print(f"Report: {from_root(study.folder / INDEX)}")
    print(f"In JupyterLab: {from_root(study.folder / INDEX_NOTEBOOK)}")


def _trouble(status: str, cause: str, tasks: list[Task]) -> str:
    lines = [f"{count(len(tasks), 'run')} {_ENDINGS[status]}:"]
    lines += [f"  - {task.title}" for task in tasks[:_MOST_NAMES]]
    if tasks[_MOST_NAMES:]:
        lines.append(f"  - and {len(tasks) - _MOST_NAMES:,} more")
    return "\n".join([*lines, f"Reason: {cause}"])


def _fitted(outputs: list[Output], width: int, height: int) -> list[str]:
    """Keep the table for a paper, and as many other outputs as fit on the screen with it."""
    outputs = [output for output in outputs if not output.is_figure]
    shown: list[Output] = []
    room = height - 1
    for output in _by_importance(outputs):
        room -= sum(len(line) // width + 1 for line in output.text.splitlines())
        if room >= 0 or not shown:
            shown.append(output)
    lines = [line for output in outputs if output in shown for line in output.text.splitlines()]
    is_cut = len(lines) > height and shown[0].file != SUMMARY
    if is_cut:
        lines = lines[: max(height - 1, 1)]
    if is_cut or len(shown) < len(outputs):
        warnings = sum(output.is_warning for output in outputs if output not in shown)
        among = f", with {count(warnings, 'warning')}" if warnings else ""
        lines.append(f"... and more in the report{among}.")
    return lines


def _by_importance(outputs: list[Output]) -> list[Output]:
    """Put first the main table, the paragraphs that lead to it, and the warnings."""
    files = [output.file for output in outputs]
    if not any(files):
        return outputs
    table = files.index(SUMMARY if SUMMARY in files else next(filter(None, files)))
    answer = list(takewhile(lambda output: "<p>" in output.html, reversed(outputs[:table])))
    warnings = [output for output in outputs if output.is_warning]
    return list(dict.fromkeys([outputs[table], *reversed(answer), *warnings, *outputs]))
