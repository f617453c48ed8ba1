"""Run one task with papermill and write its report: in a thread here, or on a cluster's worker."""

import contextlib
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from paws_utils._core.errors import InputError, MissingDataError
from paws_utils._core.files import remove_partials
from paws_utils._core.folder import EARLIER, IN_STUDY, NOTEBOOK, REPORT, STUDY_KEY, UNFINISHED
from paws_utils._core.saving import mark_unfinished
from paws_utils._runner.pages import FAILED_NOTEBOOK, write_pages
from paws_utils._runner.report_page import prepare_exporter, report_notebook, report_page
from paws_utils._runner.tasks import Invocation, Outcome, Task, is_current, study_key

PROGRESS_FILE, LOCK = ".progress", ".lock"
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")
_KERNEL_FLAGS = [
    "--HistoryManager.hist_file=:memory:",
    # At its default pace, the garbage collector takes a tenth of a short run, in imports and plots.
    "--IPKernelApp.code_to_run=__import__('gc').set_threshold(50_000)",
]
_LONGEST_SOCKET_FOLDER = 80  # The path of a Unix socket has about 100 characters at most.
_KERNEL_DIED = "The notebook's kernel died. If memory ran out, try again with --jobs 1."

# The kernels that this process started, and the sign to end them, as on Ctrl-C. If the process
# itself is killed, ipykernel notices and exits unaided.
kernels: list[subprocess.Popen[bytes]] = []
stopping = threading.Event()


def execute(task: Task, invocation: Invocation, threads: int) -> Outcome:
    """Bring a task's folder up to date. A failure is an outcome, not an exception."""
    if not task.study_folder.is_dir():
        return Outcome(
            "failed", f"The worker cannot see {task.study_folder}. Use a shared file system."
        )
    try:
        task.folder.mkdir(parents=True, exist_ok=True)
        # A cluster's worker may still be busy here, for a study that was interrupted.
        with FileLock(task.folder / LOCK):
            if is_current(task, invocation):
                return Outcome("unchanged")
            outcome = _run(task, invocation, threads)
    except Exception as error:
        outcome = Outcome("failed", str(error) or type(error).__name__)
    (task.folder / PROGRESS_FILE).unlink(missing_ok=True)
    if not outcome.has_results and not stopping.is_set():
        # On a full disk the marker is there already, only without the cause.
        with contextlib.suppress(InputError):
            mark_unfinished(task.folder, outcome.cause)
    return outcome


def _run(task: Task, invocation: Invocation, threads: int) -> Outcome:
    folder, root = task.folder, invocation.workspace
    earlier_before = set(folder.glob(f"{EARLIER}/*"))
    mark_unfinished(folder)
    remove_partials(folder)
    write_pages(folder, {FAILED_NOTEBOOK: None})
    output_dir = folder.relative_to(root).as_posix() if folder.is_relative_to(root) else str(folder)
    environment = _environment(task, invocation, threads)
    with tempfile.TemporaryDirectory() as sockets, _kernel(root, environment, sockets) as kernel:
        notebook = _papermill(task.notebook, task.parameters | {"output_dir": output_dir}, kernel)
    outcome = _write_report(task, notebook)
    new_in_earlier = set(folder.glob(f"{EARLIER}/*")) - earlier_before
    return replace(outcome, earlier=tuple(sorted(new_in_earlier)))


def _environment(task: Task, invocation: Invocation, threads: int) -> dict[str, str]:
    limits = dict.fromkeys(_THREAD_LIMITS, os.environ.get("OMP_NUM_THREADS", str(threads)))
    return {
        **limits,
        **os.environ,
        IN_STUDY: str(task.study_folder),
        STUDY_KEY: study_key(task, invocation),
        "PAWS_WORKSPACE": str(invocation.workspace),
        "PAWS_PROGRESS_FILE": str(task.folder / PROGRESS_FILE),
    }


def _write_report(task: Task, notebook: Any) -> Outcome:
    """Write the report if the results were saved, even if a check below that has failed."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    # papermill takes sys.exit(0) for success, though it skips the rest.
    error = next((output for output in outputs if output.output_type == "error"), None)
    if error is None:
        outcome = Outcome("done")
    elif task.optional and error.ename == MissingDataError.__name__:
        return Outcome("skipped", error.evalue)
    else:
        write_pages(task.folder, {FAILED_NOTEBOOK: notebook})
        is_plain = error.ename in (InputError.__name__, MissingDataError.__name__)
        cause = error.evalue if is_plain else f"{error.ename}: {error.evalue}"
        was_saved = any(output.get("metadata", {}).get("saved") for output in outputs)
        outcome = Outcome("failed", cause, after_saving=was_saved)
    if outcome.has_results:
        page = report_page(notebook, task, failure=outcome.cause)
        write_pages(task.folder, {REPORT: page, NOTEBOOK: report_notebook(notebook, task)})
        (task.folder / UNFINISHED).unlink(missing_ok=True)
    return outcome


@contextlib.contextmanager
def _kernel(root: Path, environment: dict[str, str], sockets: str) -> Iterator[Any]:
    """Start a kernel ahead of papermill, so that it gets ready while papermill is imported."""
    # Jupyter's libraries are slow to import, which an unchanged study need not wait for.
    from jupyter_client import KernelManager, kernelspec

    manager = KernelManager(
        kernel_name="python3",
        # With no folders to search, "python3" is this interpreter, not a registered kernel.
        kernel_spec_manager=kernelspec.KernelSpecManager(kernel_dirs=[]),
        client_class="jupyter_client.asynchronous.AsyncKernelClient",
    )
    # Kernels that start together can be given the same TCP port, and one then never answers.
    if os.name == "posix" and len(sockets) < _LONGEST_SOCKET_FOLDER:
        manager.transport, manager.ip = "ipc", f"{sockets}/kernel"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    manager.start_kernel(cwd=root, env=environment, extra_arguments=_KERNEL_FLAGS, **quiet)
    kernels.append(manager.provisioner.process)
    if stopping.is_set():
        manager.provisioner.process.kill()
    # papermill leaves open its connection to a kernel that it did not start.
    client = manager.client()
    manager.client = lambda: client
    try:
        yield manager
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=not manager.is_alive())


def _papermill(notebook: Path, parameters: dict[str, Any], kernel: Any) -> Any:
    """Return the executed notebook, also when one of its cells failed."""
    import nbformat
    import papermill
    from nbclient.exceptions import DeadKernelError

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(prepare_exporter)
        executed = Path(scratch) / NOTEBOOK
        try:
            papermill.execute_notebook(
                # papermill fills in braces in a path.
                str(notebook).replace("{", "{{").replace("}", "}}"),
                executed,
                parameters,
                kernel_name="python3",
                km=kernel,
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=300,
            )
        except papermill.PapermillExecutionError:
            pass  # The notebook holds the error.
        except DeadKernelError:
            raise InputError(_KERNEL_DIED) from None
        result = nbformat.read(executed, as_version=4)
    result.metadata.papermill.update(input_path=notebook.name, output_path=NOTEBOOK)
    return result
