"""A task, which is one run of a notebook: how it ended, and whether its folder is up to date."""

import functools
import json
import os
import re
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from paws_utils._core.files import json_text, write_file
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.folder import (
    MANIFEST,
    NOTEBOOK,
    OUT_OF_DATE,
    REPORT,
    STAMP,
    UNFINISHED,
    check_replaceable,
    digest,
    read_record,
)
from paws_utils._core.paths import PACKAGE, data_folder, resolve

INDEX = "index.html"
INDEX_NOTEBOOK = "index.ipynb"
FAILED_NOTEBOOK = "failed.ipynb"
PROGRESS_FILE = ".progress"
SEAL = "paws-eval-seal-"
# How the first release's pages, notebooks and step records look. They have no seal.
_UNSEALED = (
    rb"</title>\n<style>\nbody { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; max-width"
    rb'|"output_path": "report.ipynb"|^{\s+"format_version": 1,\s+"runs": \[[^]]*]\s+}'
)
# These stand in for options, and so can change a result.
_DECIDING_VARIABLES = ("OPENAI_BASE_URL", "WNSEARCHDIR")


@dataclass(frozen=True, eq=False)
class Task:
    """A notebook with its parameters and its folder.

    `slug` is the folder's name, or "." for a step with no grid, which runs in the step's folder.
    It reads files of the tasks in `needs`, in the steps in `uses`, and `gathers` some steps whole.
    """

    step: str
    name: str
    slug: str
    study_folder: Path
    notebook: Path
    parameters: dict[str, Any]
    optional: bool = False
    needs: tuple["Task", ...] = ()
    uses: tuple[str, ...] = ()
    gathers: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        """Where the results go."""
        return self.study_folder / self.step / self.slug

    @property
    def title(self) -> str:
        """Name the run within its study."""
        return self.step if self.name == self.step else f"{self.step}: {self.name}"


@dataclass(frozen=True)
class Outcome:
    """How a run ended."""

    status: Literal["done", "unchanged", "skipped", "failed", "not finished"]
    cause: str = ""

    @property
    def has_results(self) -> bool:
        """Say whether the run's folder holds results for its present inputs."""
        return self.status in ("done", "unchanged")


@functools.cache
def _software() -> str:
    """Identify the kit's files and the installed packages: a new extra can change a report."""
    sources = [file for file in sorted(PACKAGE.rglob("*")) if file.suffix not in ("", ".pyc")]
    installed = Path(sysconfig.get_path("purelib")).glob("*.dist-info")
    return fingerprint(sources, sorted(folder.name for folder in installed))


def task_key(task: Task) -> str:
    """Identify all that decides a run's results, but for the files that it reads."""
    default_data = "" if task.parameters.get("data_dir") else os.fspath(data_folder())
    variables = [os.environ.get(name, "") for name in _DECIDING_VARIABLES]
    return fingerprint(task.parameters, task.notebook, default_data, variables, _software())


def _outputs(folder: Path) -> str:
    names = [MANIFEST, *read_record(folder / MANIFEST).get("files", [])]
    # The reports only have to be there: JupyterLab saves a notebook that was merely looked at.
    cells = read_record(folder / NOTEBOOK).get("cells", [])
    has_page = (folder / REPORT).is_file() and OUT_OF_DATE not in (folder / REPORT).read_bytes()
    reports = has_page, sum(len(cell.get("outputs", [])) for cell in cells)
    return fingerprint([folder / name for name in names], reports)


def stamp(task: Task, key: str) -> None:
    """Record that the run's folder now holds the results for this key."""
    write_file(task.folder / STAMP, json_text({"key": key, "outputs": _outputs(task.folder)}))


def is_current(task: Task, key: str) -> bool:
    """Say whether the last run here had this key, read what is there now, and is intact."""
    inputs = read_record(task.folder / MANIFEST).get("inputs")
    return (
        inputs is not None
        and not (task.folder / UNFINISHED).exists()
        and read_record(task.folder / STAMP) == {"key": key, "outputs": _outputs(task.folder)}
        and all(fingerprint(resolve(path)) == known for path, known in inputs.items())
    )


def sealed(text: str) -> str:
    """Complete the SEAL in a file's text with a digest, by which to know the file later."""
    return text.replace(SEAL, SEAL + _digest(text.encode()))


def _digest(content: bytes) -> str:
    if content.startswith(b"{") and (cells := json.loads(content).get("cells")):
        # JupyterLab saves a notebook that was only looked at, so only the cells' text counts.
        content = json.dumps(["".join(cell["source"]) for cell in cells]).encode()
    return digest(content)


def is_foreign(path: Path) -> bool:
    """Say whether there is a file here that the runner did not write, or that was changed."""
    try:
        content = path.read_bytes().replace(OUT_OF_DATE, b"")
        if seal := re.search(SEAL.encode() + rb"(\w{32})", content):
            return seal[1].decode() != _digest(content.replace(seal[0], SEAL.encode()))
    except (OSError, ValueError, LookupError):
        return path.exists()
    return not re.search(_UNSEALED, content)


def check_own(*paths: Path) -> None:
    """Refuse to go on if that would overwrite somebody's file."""
    check_replaceable(filter(is_foreign, paths), {})
