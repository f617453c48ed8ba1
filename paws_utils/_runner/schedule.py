"""Run a study's tasks side by side with papermill, here or on a Dask cluster."""

import contextlib
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from tqdm import tqdm

from paws_utils._core.errors import InputError, MissingDataError, import_extra
from paws_utils._core.files import json_text, remove_partials
from paws_utils._core.folder import (
    IN_STUDY,
    NOTEBOOK,
    REPORT,
    STEP_RUNS,
    UNFINISHED,
    mark_unfinished,
)
from paws_utils._core.paths import from_root, workspace_root
from paws_utils._runner.pages import index_pages, report_notebook, report_page
from paws_utils._runner.study import Study
from paws_utils._runner.tasks import (
    FAILED_NOTEBOOK,
    PROGRESS_FILE,
    Outcome,
    Task,
    is_current,
    stamp,
    task_key,
    write_pages,
)

_CONNECT_SECONDS = 10
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")
# At its default pace, the garbage collector takes a tenth of a short run, in imports and plots.
_COLLECT_SELDOM = "--IPKernelApp.code_to_run=__import__('gc').set_threshold(50_000)"
_WAITING = Outcome("not finished")
_LOST = Outcome(
    "failed",
    "The connection to the Dask scheduler was lost. Start the scheduler and its workers again; "
    "the same command then finishes the job.",
)

# The kernels that this process started, and the sign to end them, as on Ctrl-C. If the process
# itself is killed, ipykernel notices and exits unaided.
_kernels: list[subprocess.Popen[bytes]] = []
_stopping = threading.Event()


def run_study(
    study: Study, *, jobs: int = 0, scheduler: str = "", force: bool = False
) -> dict[Task, Outcome]:
    """Run what is not up to date, carrying on past failures, and write the index."""
    outcomes = {task: _WAITING for tasks in study.steps.values() for task in tasks}
    # A cluster keeps its own queue, and a worker gives each run one thread.
    jobs = len(outcomes) if scheduler else jobs or _cores()
    unopened, unended = list(study.steps), set(study.steps)
    due: dict[Task, str] = {}
    running: dict[Future[Outcome], Task] = {}
    with (
        _only_study_in(study.folder),
        _cluster(scheduler) if scheduler else _threads(jobs) as executor,
        tqdm(total=len(outcomes), unit="run", leave=False, disable=None) as bar,
    ):

        def settle(task: Task, outcome: Outcome) -> None:
            outcomes[task] = outcome
            bar.update()
            if bar.disable and outcome.status != "unchanged":
                print(f"{outcome.status:8}{task.title}", flush=True)
            if all(outcomes[other] != _WAITING for other in reversed(study.steps[task.step])):
                _list_runs(study, task.step, outcomes)
                unended.remove(task.step)

        try:
            while unended:
                for step in [s for s in unopened if unended.isdisjoint(study.waits_for[s])]:
                    unopened.remove(step)
                    for task in study.steps[step]:
                        key = task_key(task)
                        if outcome := _without_running(task, key, force, outcomes):
                            settle(task, outcome)
                        else:
                            due[task] = key
                    if step in unended:
                        _list_runs(study, step, outcomes)
                        write_pages(study.folder, index_pages(study, outcomes))
                at_once = min(jobs, len(due) + len(running)) or 1
                threads = 1 if scheduler else max(1, _cores() // at_once)
                for task in sorted(due, key=lambda task: _rank(task, study))[: jobs - len(running)]:
                    running[_submit(executor, task, due.pop(task), threads)] = task
                bar.set_postfix_str(", ".join(map(_progress, list(running.values())[:4])))
                for future in wait(running, timeout=1, return_when="FIRST_COMPLETED").done:
                    settle(running.pop(future), _outcome(future))
        finally:
            write_pages(study.folder, index_pages(study, outcomes))
    return outcomes


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _without_running(
    task: Task, key: str, force: bool, outcomes: dict[Task, Outcome]
) -> Outcome | None:
    """Give the outcome of a task that need not or cannot run. Only an unchanged one is finished."""
    lacking = [other for other in task.needs if not outcomes[other].has_results]
    if not (lacking or force) and is_current(task, key):
        return Outcome("unchanged")
    mark_unfinished(task.folder)
    if lacking:
        return Outcome(outcomes[lacking[0]].status, f"It needs the results of {lacking[0].title}.")
    return None


def _rank(task: Task, study: Study) -> tuple[int, int]:
    """Start with what other steps wait for, and leave to the end what can fill any idle core."""
    is_awaited = any(task.step in steps for steps in study.waits_for.values())
    # Among those, a short step lets the ones after it start sooner.
    return 0 if is_awaited else 1 if study.waits_for[task.step] else 2, len(study.steps[task.step])


def _list_runs(study: Study, step: str, outcomes: dict[Task, Outcome]) -> None:
    """Say which folders belong to the study now, so that a comparison takes no others."""
    names = [task.slug for task in study.steps[step] if outcomes[task].status != "skipped"]
    write_pages(study.folder / step, {STEP_RUNS: json_text({"format_version": 1, "runs": names})})


def _submit(executor: Executor, task: Task, key: str, threads: int) -> Future[Outcome]:
    try:
        return executor.submit(
            _execute, task, key, from_root(task.folder), workspace_root(), threads
        )
    except Exception:  # Dask has no one class for a connection that has closed.
        refused: Future[Outcome] = Future()
        refused.set_result(_LOST)
        return refused


def _outcome(future: Future[Outcome]) -> Outcome:
    if future.cancelled() or isinstance(error := future.exception(), CancelledError):
        return _LOST
    # A cluster can lose a run for good, as when it kills one worker after another.
    return Outcome("failed", repr(error)) if error else future.result()


def _progress(task: Task) -> str:
    with contextlib.suppress(OSError):
        return f"{task.step} {(task.folder / PROGRESS_FILE).read_text('utf-8').strip()}"
    return task.step


@contextlib.contextmanager
def _only_study_in(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another study is running in {folder}. Wait for it, or add -p output_dir OTHER."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot write in {folder}: {error.strerror}. Choose another output_dir."
        ) from None
    with lock:
        yield


@contextlib.contextmanager
def _threads(jobs: int) -> Iterator[Executor]:
    """Threads are enough: each one only waits for its kernel, which is a process."""
    executor = ThreadPoolExecutor(jobs)
    _stopping.clear()
    try:
        yield executor
    finally:
        _stopping.set()
        executor.shutdown(wait=False, cancel_futures=True)
        for kernel in _kernels:
            kernel.kill()
        executor.shutdown()


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`."
        ) from None
    with client:
        if not client.nthreads():
            print(f"Waiting for workers: start them with `dask worker {address}`.", flush=True)
        executor = client.get_executor(pure=False)
        try:
            yield executor
        finally:
            with contextlib.suppress(Exception):  # The scheduler may be gone.
                executor.shutdown(wait=False)


def _execute(task: Task, key: str, output_dir: str, root: Path, threads: int) -> Outcome:
    """Run the notebook and save it with its report. A failure is an outcome, not an exception."""
    # Jupyter's libraries take seconds to import, which an unchanged study need not wait for.
    from nbclient.exceptions import DeadKernelError

    if not task.folder.is_dir():
        return Outcome("failed", f"The worker cannot see {task.folder}. Use a shared file system.")
    limits = dict.fromkeys(_THREAD_LIMITS, os.environ.get("OMP_NUM_THREADS", str(threads)))
    markers = {
        IN_STUDY: str(task.study_folder),
        "PAWS_PROGRESS_FILE": str(task.folder / PROGRESS_FILE),
    }
    try:
        # A cluster's worker may still be busy here, for a study that was interrupted.
        with FileLock(task.folder / ".lock"):
            remove_partials(task.folder)
            write_pages(task.folder, {FAILED_NOTEBOOK: None})
            parameters = task.parameters | {"output_dir": output_dir}
            notebook = _papermill(task.notebook, parameters, root, limits | os.environ | markers)
            outcome = _save(task, key, notebook)
    except DeadKernelError:
        outcome = Outcome("failed", "The kernel died. If memory ran out, try again with --jobs 1.")
    except Exception as error:
        outcome = Outcome("failed", str(error) or type(error).__name__)
    (task.folder / PROGRESS_FILE).unlink(missing_ok=True)
    if not outcome.has_results and not _stopping.is_set():
        # On a full disk the marker is there already, only without the cause.
        with contextlib.suppress(InputError):
            mark_unfinished(task.folder, outcome.cause)
    return outcome


def _save(task: Task, key: str, notebook: Any) -> Outcome:
    import nbformat

    # papermill takes sys.exit(0) for success, though it skips the rest.
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    if error := next((output for output in outputs if output.output_type == "error"), None):
        if task.optional and error.ename == MissingDataError.__name__:
            return Outcome("skipped", error.evalue)
        write_pages(task.folder, {FAILED_NOTEBOOK: nbformat.writes(notebook)})
        is_plain = error.ename in (InputError.__name__, MissingDataError.__name__)
        return Outcome("failed", error.evalue if is_plain else f"{error.ename}: {error.evalue}")
    pages = {REPORT: report_page(notebook, task), NOTEBOOK: report_notebook(notebook, task)}
    write_pages(task.folder, pages)
    stamp(task, key)
    (task.folder / UNFINISHED).unlink(missing_ok=True)
    return Outcome("done")


def _papermill(
    notebook: Path, parameters: dict[str, Any], root: Path, environment: dict[str, str]
) -> Any:
    """Return the executed notebook, also when one of its cells failed."""
    import nbformat
    import papermill
    from jupyter_client import AsyncKernelManager, kernelspec

    class Kernel(AsyncKernelManager):  # type: ignore[misc]
        async def start_kernel(self, **options: Any) -> None:
            # With no folders to search, "python3" is this interpreter, not a registered kernel.
            self.kernel_spec_manager = kernelspec.KernelSpecManager(kernel_dirs=[])
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            options["extra_arguments"] = [*options.get("extra_arguments", []), _COLLECT_SELDOM]
            await super().start_kernel(**options | quiet | {"cwd": root, "env": environment})
            _kernels.append(self.provisioner.process)
            if _stopping.is_set():
                _kernels[-1].kill()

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
    return result
