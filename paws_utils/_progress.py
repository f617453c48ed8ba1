"""Progress of long work, for JupyterLab, the terminal and a study's runner."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tqdm import tqdm

from paws_utils._errors import InputError
from paws_utils._files import write_file

# Quick work shows nothing, so that it leaves no trace in a notebook.
_QUIET_SECONDS = 3
_SECONDS_BETWEEN_UPDATES = 1


@contextmanager
def progress(task: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Give a function to call with each number of pairs that are newly done.

    papermill captures a kernel's stderr, so "done/total" also goes to $PAWS_PROGRESS_FILE.
    """
    file = os.environ.get("PAWS_PROGRESS_FILE")
    written = -float("inf")

    def advance(pairs: int) -> None:
        nonlocal done, written
        done += pairs
        bar.update(pairs)
        if file and (done == total or time.monotonic() - written > _SECONDS_BETWEEN_UPDATES):
            written = time.monotonic()
            with suppress(InputError):  # Not worth losing the work for.
                write_file(Path(file), f"{done}/{total}")

    with tqdm(
        desc=task,
        total=total,
        initial=done,
        unit=" pairs",
        leave=False,
        delay=_QUIET_SECONDS,
        mininterval=_SECONDS_BETWEEN_UPDATES,
        # A runner shows the file, and a bar would only fill the executed notebook.
        disable=bool(file),
    ) as bar:
        advance(0)
        yield advance
