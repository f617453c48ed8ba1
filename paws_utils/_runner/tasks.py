"""One run of a notebook, how it ended, and whether its folder is still up to date."""

import functools
import os
import sysconfig
import threading
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen
from typing import Any, Literal

from paws_utils._core.files import json_text, write_file
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.folder import MANIFEST, UNFINISHED, read_record
from paws_utils._core.paths import PACKAGE, data_folder, resolve

REPORT = "report.html"
NOTEBOOK = "report.ipynb"
FAILED_NOTEBOOK = "failed.ipynb"
PROGRESS_FILE = ".progress"
_STAMP = ".stamp.json"
# These stand in for options, and so can change a result.
_DECIDING_VARIABLES = ("OPENAI_BASE_URL", "WNSEARCHDIR")

# The kernels that this process started, and the sign to end them, as on Ctrl-C. If the process
# itself is killed, ipykernel notices and exits unaided.
kernels: list[Popen[bytes]] = []
stopping = threading.Event()


@dataclass(frozen=True, eq=False)
class Run:
    """A notebook with its parameters and its folder.

    `slug` is the folder's name, or "." for a step with no grid, which runs in the step's folder.
    It reads files of the runs in `needs`, and all runs of the steps in `gathers`.
    """

    step: str
    name: str
    slug: str
    folder: Path
    notebook: Path
    parameters: dict[str, Any]
    optional: bool = False
    needs: tuple["Run", ...] = ()
    gathers: tuple[str, ...] = ()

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
    """Identify the kit's code and the installed packages: a new extra can change a report."""
    sources = [file for file in sorted(PACKAGE.rglob("*")) if file.suffix in (".py", ".csv")]
    installed = Path(sysconfig.get_path("purelib")).glob("*.dist-info")
    return fingerprint(sources, sorted(folder.name for folder in installed))


def run_key(run: Run) -> str:
    """Identify all that decides a run's results, but for the files that it reads."""
    default_data = "" if run.parameters.get("data_dir") else os.fspath(data_folder())
    variables = [os.environ.get(name, "") for name in _DECIDING_VARIABLES]
    return fingerprint(run.parameters, run.notebook, default_data, variables, _software())


def _outputs(folder: Path) -> str:
    names = [MANIFEST, REPORT, NOTEBOOK, *read_record(folder / MANIFEST).get("files", [])]
    return fingerprint([folder / name for name in names])


def stamp(run: Run, key: str) -> None:
    """Record that the run's folder now holds the results for this key."""
    write_file(run.folder / _STAMP, json_text({"key": key, "outputs": _outputs(run.folder)}))


def is_current(run: Run, key: str) -> bool:
    """Say whether the last run here had this key, read what is there now, and is intact."""
    inputs = read_record(run.folder / MANIFEST).get("inputs")
    return (
        inputs is not None
        and not (run.folder / UNFINISHED).exists()
        and read_record(run.folder / _STAMP) == {"key": key, "outputs": _outputs(run.folder)}
        and all(fingerprint(resolve(path)) == digest for path, digest in inputs.items())
    )
