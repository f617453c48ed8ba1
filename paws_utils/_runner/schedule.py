"""Run a study's steps in order, and each step's runs side by side, here or on a Dask cluster."""

import contextlib
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from pathlib import Path

from filelock import FileLock, Timeout
from tqdm import tqdm

from paws_utils._core.errors import InputError, import_extra
from paws_utils._core.files import json_text, write_file
from paws_utils._core.folder import STEP_RUNS, UNFINISHED, UNFINISHED_TEXT
from paws_utils._core.paths import from_root, workspace_root
from paws_utils._runner.pages import index_page
from paws_utils._runner.runs import (
    PROGRESS_FILE,
    Outcome,
    Run,
    is_current,
    kernels,
    run_key,
    stopping,
)
from paws_utils._runner.study import Study

INDEX = "index.html"
_CONNECT_SECONDS = 10


def run_study(
    study: Study, *, jobs: int = 0, scheduler: str = "", force: bool = False
) -> dict[Run, Outcome]:
    """Run what is not up to date, carrying on past failures, and write the index."""
    outcomes = {run: Outcome("not finished") for runs in study.steps.values() for run in runs}
    jobs = jobs or _cores()
    with (
        _only_study_in(study.folder),
        _cluster(scheduler) if scheduler else _threads(jobs) as executor,
        tqdm(total=len(outcomes), unit="run", leave=False, disable=None) as bar,
    ):

        def settle(run: Run, outcome: Outcome) -> None:
            outcomes[run] = outcome
            bar.update()
            if bar.disable and outcome.status != "unchanged":
                print(f"{outcome.status:8}{run.title}", flush=True)

        try:
            for step, runs in study.steps.items():
                bar.set_description(step)
                due = {}
                for run in runs:
                    key = run_key(run)
                    if outcome := _blocked(run, outcomes):
                        _mark_unfinished(run)
                        settle(run, outcome)
                    elif not force and is_current(run, key):
                        settle(run, Outcome("unchanged"))
                    else:
                        _mark_unfinished(run)
                        due[run] = key
                _list_runs(study.folder / step, runs, outcomes)
                if due:
                    write_file(study.folder / INDEX, index_page(study.folder, outcomes))
                    # A Dask worker takes one run for each of its threads.
                    threads = 1 if scheduler else max(1, _cores() // min(jobs, len(due)))
                    _await(_submit(executor, due, threads), settle, bar.set_postfix_str)
                    _list_runs(study.folder / step, runs, outcomes)
        finally:
            write_file(study.folder / INDEX, index_page(study.folder, outcomes))
    return outcomes


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _blocked(run: Run, outcomes: dict[Run, Outcome]) -> Outcome | None:
    for needed in run.needs:
        if not outcomes[needed].has_results:
            return Outcome(outcomes[needed].status, f"It needs the results of {needed.title}.")
    return None


def _mark_unfinished(run: Run) -> None:
    write_file(run.folder / UNFINISHED, UNFINISHED_TEXT)


def _list_runs(folder: Path, runs: list[Run], outcomes: dict[Run, Outcome]) -> None:
    """Say which folders belong to the study now, so that a comparison takes no others."""
    names = [run.slug for run in runs if outcomes[run].status != "skipped"]
    write_file(folder / STEP_RUNS, json_text({"format_version": 1, "runs": names}))


def _submit(executor: Executor, due: dict[Run, str], threads: int) -> dict[Future[Outcome], Run]:
    root = workspace_root()
    return {
        executor.submit(_execute, run, key, from_root(run.folder), root, threads): run
        for run, key in due.items()
    }


def _execute(run: Run, key: str, output_dir: str, root: Path, threads: int) -> Outcome:
    # papermill takes seconds to import, which an unchanged study need not wait for.
    from paws_utils._runner.execute import execute

    if not run.folder.is_dir():
        return Outcome("failed", f"The worker cannot see {run.folder}. Use a shared file system.")
    return execute(run, key, output_dir, root, threads)


def _await(
    futures: dict[Future[Outcome], Run],
    settle: Callable[[Run, Outcome], None],
    show_progress: Callable[[str], None],
) -> None:
    pending = set(futures)
    while pending:
        done, pending = wait(pending, timeout=1, return_when="FIRST_COMPLETED")
        for future in done:
            # A cluster can lose a run for good, as when it kills one worker after another.
            error = future.exception()
            settle(futures[future], Outcome("failed", repr(error)) if error else future.result())
        counts = []
        for future in pending:
            with contextlib.suppress(OSError):
                counts.append((futures[future].folder / PROGRESS_FILE).read_text().strip())
        show_progress(", ".join(counts))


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
            executor.shutdown(wait=False)
