"""Execute one run with papermill, in a kernel of this environment."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import nbformat
import papermill
from filelock import FileLock
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient.exceptions import DeadKernelError

from paws_utils._core.errors import InputError, MissingDataError
from paws_utils._core.files import remove_partials, write_file, write_files
from paws_utils._core.folder import IN_STUDY, UNFINISHED, UNFINISHED_TEXT
from paws_utils._runner.pages import index_link, report_page
from paws_utils._runner.tasks import (
    FAILED_NOTEBOOK,
    NOTEBOOK,
    PROGRESS_FILE,
    REPORT,
    SEAL,
    Outcome,
    Task,
    check_own,
    is_foreign,
    kernels,
    sealed,
    stamp,
    stopping,
)

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")

# At its default pace, the garbage collector takes a tenth of a short run, in imports and plots.
_COLLECT_SELDOM = "--IPKernelApp.code_to_run=__import__('gc').set_threshold(50_000)"


def execute(task: Task, key: str, output_dir: str, root: Path, threads: int) -> Outcome:
    """Run the notebook and save it with its report. A failure is an outcome, not an exception."""
    limits = dict.fromkeys(_THREAD_LIMITS, str(threads))
    markers = {IN_STUDY: "1", "PAWS_PROGRESS_FILE": str(task.folder / PROGRESS_FILE)}
    try:
        # A cluster's worker may still be busy here, for a study that was interrupted.
        with FileLock(task.folder / ".lock"):
            remove_partials(task.folder)
            if not is_foreign(task.folder / FAILED_NOTEBOOK):
                (task.folder / FAILED_NOTEBOOK).unlink(missing_ok=True)
            parameters = task.parameters | {"output_dir": output_dir}
            notebook = _papermill(task.notebook, parameters, root, limits | os.environ | markers)
            outcome = _save(task, key, notebook)
    except DeadKernelError:
        outcome = Outcome("failed", "The kernel died. If memory ran out, try again with --jobs 1.")
    except Exception as error:
        outcome = Outcome("failed", str(error) or type(error).__name__)
    (task.folder / PROGRESS_FILE).unlink(missing_ok=True)
    if not outcome.has_results and not stopping.is_set():
        # On a full disk the marker is there already, only without the cause.
        with contextlib.suppress(InputError):
            write_file(task.folder / UNFINISHED, f"{UNFINISHED_TEXT}\n{outcome.cause}\n")
    return outcome


def _save(task: Task, key: str, notebook: Any) -> Outcome:
    if error := _first_error(notebook):
        if task.optional and error.ename == MissingDataError.__name__:
            return Outcome("skipped", error.evalue)
        if not is_foreign(task.folder / FAILED_NOTEBOOK):
            write_file(task.folder / FAILED_NOTEBOOK, sealed(nbformat.writes(notebook)))
        is_plain = error.ename in (InputError.__name__, MissingDataError.__name__)
        return Outcome("failed", error.evalue if is_plain else f"{error.ename}: {error.evalue}")
    page = report_page(notebook, task)
    notebook.cells.insert(0, nbformat.v4.new_markdown_cell(index_link(task)))
    files = {task.folder / NOTEBOOK: sealed(nbformat.writes(notebook)), task.folder / REPORT: page}
    check_own(*files)
    write_files(files)
    stamp(task, key)
    (task.folder / UNFINISHED).unlink(missing_ok=True)
    return Outcome("done")


def _papermill(
    notebook: Path, parameters: dict[str, Any], root: Path, environment: dict[str, str]
) -> Any:
    """Return the executed notebook, also when one of its cells failed."""

    class Kernel(AsyncKernelManager):  # type: ignore[misc]
        async def start_kernel(self, **options: Any) -> None:
            # With no folders to search, "python3" is this interpreter, not a registered kernel.
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            options["extra_arguments"] = [*options.get("extra_arguments", []), _COLLECT_SELDOM]
            await super().start_kernel(**options | quiet | {"cwd": root, "env": environment})
            kernels.append(self.provisioner.process)
            if stopping.is_set():
                kernels[-1].kill()

    with tempfile.TemporaryDirectory() as scratch:
        executed = Path(scratch) / NOTEBOOK
        with contextlib.suppress(papermill.PapermillExecutionError):
            papermill.execute_notebook(
                # papermill fills in braces in a path.
                str(notebook).replace("{", "{{").replace("}", "}}"),
                executed,
                parameters,
                kernel_name="python3",
                kernel_manager_class=Kernel,
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
            )
        result = nbformat.read(executed, as_version=4)
    result.metadata.papermill.update(input_path=notebook.name, output_path=NOTEBOOK)
    result.metadata.seal = SEAL
    return result


def _first_error(notebook: Any) -> Any:
    """Find an error output. papermill takes sys.exit(0) for success, though it skips the rest."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return next((output for output in outputs if output.output_type == "error"), None)
