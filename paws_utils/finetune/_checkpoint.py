"""The state of a training run, kept in the cache so that a killed run goes on where it was."""

import io
import shutil
import time
from collections.abc import Callable
from typing import Any

from paws_utils._core.errors import InputError, import_extra
from paws_utils._core.files import remove_partials, write_file
from paws_utils._core.notes import warn
from paws_utils._core.paths import cache_dir

SECONDS_BETWEEN_SAVES = 60.0
# A large model is slow to save, so it is saved less often.
_LARGEST_SHARE_OF_TIME = 0.05


class Checkpoint:
    """`key` is a fingerprint of all that decides the training."""

    def __init__(self, key: str) -> None:
        self.file = cache_dir() / "checkpoints" / key / "state.pt"
        self.due = time.monotonic() + SECONDS_BETWEEN_SAVES

    def load(self) -> dict[str, Any]:
        """Return the last state that was saved, or an empty one."""
        remove_partials(self.file.parent)
        if not self.file.is_file():
            return {}
        try:
            return dict(import_extra("torch", "models").load(self.file, "cpu", weights_only=True))
        except Exception:  # torch has no one error for a damaged file.
            warn("An earlier checkpoint could not be read, so training started again.")
            return {}

    def save_if_due(self, state: Callable[[], dict[str, Any]]) -> None:
        if (started := time.monotonic()) < self.due:
            return
        content = io.BytesIO()
        import_extra("torch", "models").save(state(), content)
        try:
            write_file(self.file, content.getvalue())
        except InputError:  # Not worth losing the training for.
            warn("A checkpoint could not be saved. Free some space in the cache folder.")
        wait = (time.monotonic() - started) / _LARGEST_SHARE_OF_TIME
        self.due = started + max(SECONDS_BETWEEN_SAVES, wait)

    def remove(self) -> None:
        shutil.rmtree(self.file.parent, ignore_errors=True)
