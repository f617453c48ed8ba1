"""How run.json names the files that a run read, and how a study finds them again.

The record gets shared, so a file outside the workspace has a short name there. Its full path is
noted in the user's cache. Without that note, a study only runs the notebook again.
"""

import os
from contextlib import suppress
from pathlib import Path

from paws_utils._core.errors import InputError
from paws_utils._core.files import write_file
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.folder import IN_STUDY
from paws_utils._core.paths import PACKAGE, cache_dir, from_root, relative

_IN_KIT = "<paws_utils>/"
_OUTSIDE = ".../"


def input_name(path: Path) -> str:
    """Name a file for the record, without the folders above the workspace."""
    if path.is_relative_to(PACKAGE):
        return _IN_KIT + relative(path, PACKAGE)
    if not Path(from_root(path)).is_absolute():
        return from_root(path)
    name = f"{_OUTSIDE}{path.parent.name}/{path.name} ({fingerprint(str(path))[:12]})"
    if os.environ.get(IN_STUDY) and not _note(name).exists():
        with suppress(InputError):
            write_file(_note(name), os.fsencode(path))
    return name


def is_unchanged(name: str, known: str, workspace: Path) -> bool:
    """Tell whether the file that a record names still has the `known` fingerprint."""
    if name.startswith(_IN_KIT):
        path = PACKAGE / name.removeprefix(_IN_KIT)
    elif not name.startswith(_OUTSIDE):
        path = workspace / name
    elif _note(name).is_file():
        path = Path(os.fsdecode(_note(name).read_bytes()))
    else:
        return False
    return fingerprint(path) == known


def _note(name: str) -> Path:
    return cache_dir() / "paths" / fingerprint(name)
