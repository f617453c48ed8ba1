"""Progress of long work, for JupyterLab, the terminal and a study's runner."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tqdm import tqdm

from paws_utils._core.errors import InputError
from paws_utils._core.files import write_file

# Quick work shows nothing, so that it leaves no trace in a notebook.
_QUIET_SECONDS = 3
_SECONDS_BETWEEN_UPDATES = 1

_last_told = -float("inf")


def tell_runner(text: str, *, at_once: bool = False) -> None:
    """Pass progress on through $PAWS_PROGRESS_FILE, since papermill captures a kernel's output."""
    global _last_told
    file = os.environ.get("PAWS_PROGRESS_FILE")
    if file and (at_once or time.monotonic() - _last_told > _SECONDS_BETWEEN_UPDATES):
        _last_told = time.monotonic()
        with suppress(InputError):  # Not worth losing the work for.
            write_file(Path(file), text)


@contextmanager
def progress(task: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Give a function to call with each number of pairs that are newly done."""

    def advance(pairs: int) -> None:
        nonlocal done
        done += pairs
        bar.update(pairs)
        tell_runner(f"{done}/{total}", at_once=not pairs or done == total)

    with tqdm(
        desc=task,
        total=total,
        initial=done,
        unit=" pairs",
        leave=False,
        # JupyterLab paints stderr red, as if it were an error.
        file=sys.stdout if "ipykernel" in sys.modules else sys.stderr,
        delay=_QUIET_SECONDS,
        mininterval=_SECONDS_BETWEEN_UPDATES,
        # A runner shows the file, and a bar would only fill the executed notebook.
        disable=bool(os.environ.get("PAWS_PROGRESS_FILE")),
    ) as bar:
        advance(0)
        yield advance
