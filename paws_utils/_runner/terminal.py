"""What the terminal shows when a study ends: its main results on one screen, and what failed."""

import shutil
import sys
from collections import Counter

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
    """Keep the table for a paper, and as much of the rest as fits on the screen beside it."""

    def rows_taken(line: str) -> int:
        return len(line) // width + 1

    outputs = [output for output in outputs if not output.is_figure]
    table = [
        line for output in outputs if output.file == SUMMARY for line in output.text.splitlines()
    ]
    room = height - sum(map(rows_taken, table)) - 1
    lines: list[str] = []
    left_out = []
    for output in outputs:
        own_lines = output.text.splitlines()
        if output.file == SUMMARY:
            lines += own_lines
            continue
        for line in own_lines:
            room -= rows_taken(line)
            if room >= 0 or not lines:
                lines.append(line)
            else:
                left_out.append(line)
    if left_out:
        warnings = sum(line.startswith("Warning: ") for line in left_out)
        among = f", with {count(warnings, 'warning')}" if warnings else ""
        lines.append(f"... and more in the report{among}.")
    return lines
