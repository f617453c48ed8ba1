"""Run a study's tasks side by side, each once its inputs are there, here or on a Dask cluster."""

import contextlib
import os
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from pathlib import Path

from filelock import FileLock, Timeout
from tqdm import tqdm

from paws_utils._core.errors import InputError, import_extra
from paws_utils._core.files import json_text, write_file, write_files
from paws_utils._core.folder import STEP_RUNS, UNFINISHED, UNFINISHED_TEXT
from paws_utils._core.paths import from_root, workspace_root
from paws_utils._runner.pages import index_pages
from paws_utils._runner.study import Study
from paws_utils._runner.tasks import (
    INDEX,
    INDEX_NOTEBOOK,
    NOTEBOOK,
    PROGRESS_FILE,
    REPORT,
    SEAL,
    Outcome,
    Task,
    check_own,
    is_current,
    kernels,
    sealed,
    stopping,
    task_key,
)

_CONNECT_SECONDS = 10
_WAITING = Outcome("not finished")
_LOST = Outcome(
    "failed",
    "The connection to the Dask scheduler was lost. Start the scheduler and its workers again; "
    "the same command then finishes the job.",
)


def run_study(
    study: Study, *, jobs: int = 0, scheduler: str = "", force: bool = False
) -> dict[Task, Outcome]:
    """Run what is not up to date, carrying on past failures, and write the index."""
    outcomes = {task: _WAITING for tasks in study.steps.values() for task in tasks}
    records = (study.folder / step / STEP_RUNS for step in study.steps)
    check_own(study.folder / INDEX, study.folder / INDEX_NOTEBOOK, *records)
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
                        _write_index(study, outcomes)
                at_once = min(jobs, len(due) + len(running)) or 1
                threads = 1 if scheduler else max(1, _cores() // at_once)
                for task in sorted(due, key=lambda task: _rank(task, study))[: jobs - len(running)]:
                    running[_submit(executor, task, due.pop(task), threads)] = task
                bar.set_postfix_str(", ".join(map(_progress, list(running.values())[:4])))
                for future in wait(running, timeout=1, return_when="FIRST_COMPLETED").done:
                    settle(running.pop(future), _outcome(future))
        finally:
            _write_index(study, outcomes)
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
    write_file(task.folder / UNFINISHED, UNFINISHED_TEXT)
    if lacking:
        return Outcome(outcomes[lacking[0]].status, f"It needs the results of {lacking[0].title}.")
    try:
        check_own(task.folder / REPORT, task.folder / NOTEBOOK)
    except InputError as error:
        return Outcome("failed", str(error))
    return None


def _rank(task: Task, study: Study) -> int:
    """Start with what other steps wait for, and leave to the end what can fill any idle core."""
    is_awaited = any(task.step in steps for steps in study.waits_for.values())
    return 0 if is_awaited else 1 if study.waits_for[task.step] else 2


def _write_index(study: Study, outcomes: dict[Task, Outcome]) -> None:
    pages = index_pages(study, outcomes)
    check_own(*pages)
    write_files(pages)


def _list_runs(study: Study, step: str, outcomes: dict[Task, Outcome]) -> None:
    """Say which folders belong to the study now, so that a comparison takes no others."""
    names = [task.slug for task in study.steps[step] if outcomes[task].status != "skipped"]
    record = {"format_version": 1, "runs": names, "seal": SEAL}
    write_file(study.folder / step / STEP_RUNS, sealed(json_text(record)))


def _submit(executor: Executor, task: Task, key: str, threads: int) -> Future[Outcome]:
    try:
        return executor.submit(
            _execute, task, key, from_root(task.folder), workspace_root(), threads
        )
    except Exception:  # Dask has no one class for a connection that has closed.
        refused: Future[Outcome] = Future()
        refused.set_result(_LOST)
        return refused


def _execute(task: Task, key: str, output_dir: str, root: Path, threads: int) -> Outcome:
    # papermill takes seconds to import, which an unchanged study need not wait for.
    from paws_utils._runner.execute import execute

    if not task.folder.is_dir():
        return Outcome("failed", f"The worker cannot see {task.folder}. Use a shared file system.")
    return execute(task, key, output_dir, root, threads)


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
    stopping.clear()
    try:
        yield executor
    finally:
        stopping.set()
        executor.shutdown(wait=False, cancel_futures=True)
        for kernel in kernels:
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
