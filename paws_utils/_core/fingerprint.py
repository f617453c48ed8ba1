"""Content fingerprints, for the score cache and for skipping unchanged runs."""

import hashlib
import json
import os
from pathlib import Path
from weakref import WeakSet

from paws_utils._core.folder import IN_STUDY


def fingerprint(*parts: object) -> str:
    """Hash JSON-like values. A Path stands for its content, be it a file, folder or pattern."""
    try:
        text = json.dumps(parts, sort_keys=True, default=_content)
    except TypeError:  # Keys such as 0 and "kind" can be sorted only once all are text.
        text = json.dumps(json.loads(json.dumps(parts, default=_content)), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _content(path: object) -> object:
    if not isinstance(path, Path):
        raise TypeError(f"Cannot fingerprint a {type(path).__name__}.")
    if path.is_dir():
        return {child.name: child for child in path.iterdir() if not child.name.startswith(".")}
    if "*" in path.name and not path.exists():
        return {file.name: file for file in path.parent.glob(path.name) if file.is_file()}
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Inputs:
    """The paths that one run reads, with the fingerprint that each had when it was read.

    Recording starts when this is made, and ends when it is dropped.
    """

    def __init__(self) -> None:
        self.read: dict[Path, str] = {}
        _recordings.add(self)

    def take(self) -> dict[Path, str]:
        """Return what was read since the last call."""
        read, self.read = self.read, {}
        return read


_recordings: WeakSet[Inputs] = WeakSet()
# A study gives each run a kernel of its own, so all that the kernel reads belongs to the run.
STUDY_INPUTS = Inputs() if os.environ.get(IN_STUDY) else None


def record_input(path: Path) -> Path:
    """Note that the running notebook depends on this path, even if nothing is there yet.

    A study runs the notebook again when the content of any recorded path has changed.
    """
    if recordings := list(_recordings):
        digest = fingerprint(path)
        for inputs in recordings:
            inputs.read[path] = digest
    return path
