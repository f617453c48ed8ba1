"""A task, which is one run of a notebook: how it ended, and whether its folder is up to date."""

import functools
import os
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.folder import UNFINISHED, digest
from paws_utils._core.paths import PACKAGE, data_folder
from paws_utils._core.record import is_unchanged, latest_run
from paws_utils._runner.pages import FAILED_NOTEBOOK, has_reports

# These stand in for options, and so can change a result.
_DECIDING_VARIABLES = ("OPENAI_BASE_URL", "WNSEARCHDIR")


@dataclass(frozen=True, eq=False)
class Task:
    """A notebook with its parameters and its folder.

    `slug` is the folder's name, or "." for a step with no grid, which runs in the step's folder.
    It `needs` the tasks whose files it names, and `gathers` those whose whole step it names.
    """

    step: str
    name: str
    slug: str
    study_folder: Path
    notebook: Path
    parameters: dict[str, Any]
    optional: bool = False
    needs: tuple["Task", ...] = ()
    gathers: tuple["Task", ...] = ()

    @property
    def folder(self) -> Path:
        """Where the results go."""
        return self.study_folder / self.step / self.slug

    @property
    def title(self) -> str:
        """Name the run within its study, as in "scores (paws_wiki, bow)"."""
        return self.step if self.name == self.step else f"{self.step} ({self.name})"


@dataclass(frozen=True)
class Outcome:
    """How a run ended.

    One that failed `after_saving`, as in a check of its results, still has those results.
    `earlier` has the folders to which it moved the files that it replaced.
    """

    status: Literal["done", "unchanged", "skipped", "failed", "not finished"]
    cause: str = ""
    after_saving: bool = False
    earlier: tuple[Path, ...] = ()

    @property
    def has_results(self) -> bool:
        """Say whether the run's folder holds results for its present inputs."""
        return self.status in ("done", "unchanged") or self.after_saving


def troubles(outcomes: dict[Task, Outcome]) -> dict[tuple[str, str], list[Task]]:
    """Group the runs that failed, were skipped or did not finish, by status and cause."""
    groups: dict[tuple[str, str], list[Task]] = {}
    for task, outcome in outcomes.items():
        if outcome.status not in ("done", "unchanged"):
            groups.setdefault((outcome.status, outcome.cause), []).append(task)
    return groups


@dataclass(frozen=True)
class Invocation:
    """One call of `paws-eval run`, as the process that starts a kernel needs to know it."""

    workspace: Path
    force: bool
    started: float


@functools.lru_cache(maxsize=1)
def _software(invocation: Invocation) -> str:
    """Identify the kit's files and the installed packages: a new extra can change a report.

    A cluster's worker outlives an upgrade, so it looks again for each invocation.
    """
    sources = [file for file in sorted(PACKAGE.rglob("*")) if file.suffix not in ("", ".pyc")]
    installed = Path(sysconfig.get_path("purelib")).glob("*.dist-info")
    return fingerprint(sources, sorted(folder.name for folder in installed))


def study_key(task: Task, invocation: Invocation) -> str:
    """Identify all that decides a run's results, other than the files that it reads.

    Call this in the process that starts the kernel, since the kernel gets its environment.
    """
    default_data = "" if task.parameters.get("data_dir") else os.fspath(data_folder())
    variables = [os.environ.get(name, "") for name in _DECIDING_VARIABLES]
    above = [
        (latest_run(other.folder).files, (other.folder / UNFINISHED).exists())
        for other in (*task.needs, *task.gathers)
    ]
    software = _software(invocation)
    return fingerprint(task.parameters, task.notebook, above, default_data, variables, software)


def is_current(task: Task, invocation: Invocation) -> bool:
    """Say whether the folder's run is finished and intact, and nothing has changed for it."""
    folder, run = task.folder, latest_run(task.folder)
    return (
        not invocation.force
        and not any((folder / name).exists() for name in (UNFINISHED, FAILED_NOTEBOOK))
        and run.study_key == study_key(task, invocation)
        and has_reports(folder)
        and all(_is_intact(folder / name, known) for name, known in run.files.items())
        and all(
            is_unchanged(name, known, invocation.workspace) for name, known in run.inputs.items()
        )
    )


def _is_intact(file: Path, known: str) -> bool:
    return file.is_file() and digest(file.read_bytes()) == known
