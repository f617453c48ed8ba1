"""A task, which is one run of a notebook: how it ended, and whether its folder is up to date."""

import functools
import json
import os
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from paws_utils._core.files import json_text, write_file, write_files
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.folder import (
    MANIFEST,
    NOTEBOOK,
    OUT_OF_DATE,
    REPORT,
    STAMP,
    UNFINISHED,
    digest,
    earlier_folder,
    read_record,
)
from paws_utils._core.paths import PACKAGE, data_folder, resolve, shown_path

INDEX = "index.html"
INDEX_NOTEBOOK = "index.ipynb"
FAILED_NOTEBOOK = "failed.ipynb"
PROGRESS_FILE = ".progress"
# The digest of each page that the runner wrote in a folder.
_PAGES = ".pages.json"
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
    """Identify all that decides a run's results, but for the files that the kit reads for it."""
    default_data = "" if task.parameters.get("data_dir") else os.fspath(data_folder())
    variables = [os.environ.get(name, "") for name in _DECIDING_VARIABLES]
    above = [other.folder / MANIFEST for other in (*task.needs, *task.gathers)]
    return fingerprint(task.parameters, task.notebook, above, default_data, variables, _software())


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


def write_pages(folder: Path, pages: Mapping[str, str | None]) -> None:
    """Write the runner's own files, or remove those given as None.

    A file that is not as the runner left it may be somebody's work, and moves to earlier/.
    """
    written = read_record(folder / _PAGES)
    old = {name: (folder / name).read_bytes() for name in pages if (folder / name).is_file()}
    if edited := [name for name in old if _digest(old[name]) != written.get(name)]:
        kept = earlier_folder(folder, "pages")
        write_files({kept / name: old[name] for name in edited})
        print(f"The {' and '.join(edited)} that you had can be found in {shown_path(kept)}.")
    new = {name: text.encode() for name, text in pages.items() if text is not None}
    record = json_text(written | {name: _digest(content) for name, content in new.items()})
    write_files({folder / name: content for name, content in (new | {_PAGES: record}).items()})
    for name in old.keys() - new.keys():
        (folder / name).unlink()


def _digest(page: bytes) -> str:
    page = page.replace(OUT_OF_DATE, b"")
    # JupyterLab saves a notebook that was only looked at, so only the cells' text counts.
    with suppress(ValueError, LookupError, TypeError):
        return fingerprint(["".join(cell["source"]) for cell in json.loads(page)["cells"]])
    return digest(page)
