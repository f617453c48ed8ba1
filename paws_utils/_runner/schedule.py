"""Run a study's tasks side by side, here or on a Dask cluster."""

import contextlib
import os
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Never

from filelock import FileLock, Timeout
from tqdm import tqdm

from paws_utils._core.errors import InputError, import_extra
from paws_utils._core.files import json_text, write_file
from paws_utils._core.folder import STEP_RUNS, read_record
from paws_utils._core.paths import shown_path, workspace_root
from paws_utils._core.saving import mark_unfinished
from paws_utils._runner.execute import LOCK, PROGRESS_FILE, execute, kernels, stopping
from paws_utils._runner.index import write_index
from paws_utils._runner.study import Study
from paws_utils._runner.tasks import Invocation, Outcome, Task, is_current

_CONNECT_SECONDS = 10
_WAITING = Outcome("not finished", "The study was still running, or was interrupted.")
_LOST = Outcome(
    "failed",
    "The connection to the Dask scheduler was lost. Start the scheduler and its workers again; "
    "the same command then finishes the job.",
)


def run_study(
    study: Study, *, jobs: int = 0, scheduler: str = "", force: bool = False
) -> dict[Task, Outcome]:
    """Run what is not up to date, carrying on past failures, and write the index."""
    invocation = Invocation(workspace_root(), force, time.time())
    total = sum(map(len, study.steps.values()))
    # A cluster keeps its own queue.
    jobs = total if scheduler else jobs or _cores()
    with (
        _only_study_in(study.folder),
        _cluster(scheduler) if scheduler else _threads(jobs) as executor,
        tqdm(total=total, unit="run", leave=False, disable=None) as bar,
    ):
        schedule = _Schedule(study, invocation, bar, on_cluster=bool(scheduler))
        try:
            while schedule.unended_steps:
                schedule.open_steps()
                schedule.start_tasks(executor, jobs)
                schedule.wait_for_tasks()
        finally:
            write_index(study, schedule.outcomes)
    return schedule.outcomes


class _Schedule:
    """Where a study stands: which steps have begun, and which tasks are due, running or over."""

    def __init__(
        self, study: Study, invocation: Invocation, bar: "tqdm[Never]", on_cluster: bool
    ) -> None:
        self.study, self.invocation, self.bar, self.on_cluster = study, invocation, bar, on_cluster
        self.outcomes = {task: _WAITING for tasks in study.steps.values() for task in tasks}
        self.unopened_steps = list(study.steps)
        self.unended_steps = set(study.steps)
        self.due: list[Task] = []
        self.running: dict[Future[Outcome], Task] = {}

    def open_steps(self) -> None:
        """Look at the tasks of each step that has nothing left to wait for."""
        for step in list(self.unopened_steps):
            if self.unended_steps.isdisjoint(self.study.waits_for[step]):
                self.unopened_steps.remove(step)
                for task in self.study.steps[step]:
                    self._consider(task)
                if step in self.unended_steps:
                    self._list_runs(step)
                    write_index(self.study, self.outcomes)

    def start_tasks(self, executor: Executor, jobs: int) -> None:
        """Fill the free places with tasks that are due. Here they share the cores."""
        at_once = min(jobs, len(self.due) + len(self.running)) or 1
        threads = 1 if self.on_cluster else max(1, _cores() // at_once)
        self.due.sort(key=self._urgency)
        while self.due and len(self.running) < jobs:
            task = self.due.pop(0)
            try:
                self.running[executor.submit(execute, task, self.invocation, threads)] = task
            except Exception:  # Dask has no one class for a connection that has closed.
                self._settle(task, _LOST)

    def wait_for_tasks(self) -> None:
        """Wait a second at most for a task to end, and show how far the others are."""
        self.bar.set_postfix_str(", ".join(map(_progress, list(self.running.values())[:4])))
        for future in wait(self.running, timeout=1, return_when="FIRST_COMPLETED").done:
            self._settle(self.running.pop(future), _outcome(future))

    def _consider(self, task: Task) -> None:
        if lacking := [other for other in task.needs if not self.outcomes[other].has_results]:
            mark_unfinished(task.folder)
            cause = f"It needs the results of {lacking[0].title}."
            self._settle(task, Outcome(self.outcomes[lacking[0]].status, cause))
        elif self.on_cluster:  # Only the worker knows the environment that the run would get.
            self.due.append(task)
        elif is_current(task, self.invocation):
            self._settle(task, Outcome("unchanged"))
        else:
            mark_unfinished(task.folder)
            self.due.append(task)

    def _urgency(self, task: Task) -> tuple[bool, bool, int]:
        """Start with what other steps wait for, and end with what can fill any idle core."""
        waits_for = self.study.waits_for
        is_awaited = any(task.step in steps for steps in waits_for.values())
        is_independent = not is_awaited and not waits_for[task.step]
        # Among equals, a short step lets the ones after it start sooner.
        return not is_awaited, is_independent, len(self.study.steps[task.step])

    def _settle(self, task: Task, outcome: Outcome) -> None:
        self.outcomes[task] = outcome
        self.bar.update()
        if self.bar.disable and outcome.status != "unchanged":
            print(f"{outcome.status:8}{task.title}", flush=True)
        if all(self.outcomes[other] != _WAITING for other in reversed(self.study.steps[task.step])):
            self._list_runs(task.step)
            self.unended_steps.remove(task.step)

    def _list_runs(self, step: str) -> None:
        """Say which folders belong to the study now, so that a comparison takes no others."""
        file = self.study.folder / step / STEP_RUNS
        if file.exists() and "runs" not in read_record(file):
            raise InputError(
                f"The study needs the name {shown_path(file)}, and the file there is not one that "
                "the kit wrote. Move or rename it, or choose another output_dir."
            )
        tasks = [task for task in self.study.steps[step] if self.outcomes[task].status != "skipped"]
        write_file(file, json_text({"format_version": 1, "runs": [task.slug for task in tasks]}))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
        lock = FileLock(folder / LOCK).acquire(timeout=0)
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
