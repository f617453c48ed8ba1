"""run.json: the one record of what a run read and wrote.

The record gets shared, so an input outside the workspace has a short name in it. A study notes the
full path in the user's cache. Without that note, it only runs the notebook again.
"""

import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from paws_utils._core.errors import InputError
from paws_utils._core.files import json_text, write_file
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.folder import IN_STUDY, RECORD, read_record
from paws_utils._core.paths import PACKAGE, cache_dir, from_root, relative, shown_path

_FORMAT_VERSION = 2
_IN_KIT, _OUTSIDE = "<paws_utils>/", ".../"


@dataclass(frozen=True)
class RunRecord:
    """What one run read and wrote. It gets shared, so it holds no absolute path.

    `inputs` has the fingerprint of each file that was read, and `files` the digest of each that
    was written. `additions` names those that were added after the notebook had finished.
    A run that a study started has a `study_key`, which stands for all else that decided it: the
    notebook, the software and the environment.
    """

    title: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    additions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    study_key: str = ""


def saved_runs(folder: Path) -> list[RunRecord]:
    """Read a folder's records, the latest first. Each notebook that saved there has one."""
    file = folder / RECORD
    if not file.exists():
        return []
    latest = read_record(file)
    try:
        if latest["format_version"] <= _FORMAT_VERSION:
            return [_parse(stored) for stored in (latest, *latest.get("beside", []))]
    except (LookupError, TypeError, AttributeError):
        raise InputError(
            f"{shown_path(file)} is damaged, or was not written by Paws Eval. Without it, the kit "
            "cannot tell its own files in that folder from yours, so it saves nothing there. "
            "Rename that folder, or choose another output_dir."
        ) from None
    raise InputError(
        f"{shown_path(file)} was written by a newer Paws Eval. Upgrade this one, or choose another "
        "output_dir."
    )


def latest_run(folder: Path) -> RunRecord:
    """Read the record of the run that was saved last. It is empty if there is none to read."""
    try:
        return saved_runs(folder)[0]
    except (InputError, IndexError):
        return RunRecord()


def record_text(latest: RunRecord, beside: list[RunRecord]) -> str:
    """Format run.json. `beside` are the runs of other notebooks in the same folder."""
    others = [asdict(run) for run in beside]
    return json_text({"format_version": _FORMAT_VERSION, **asdict(latest), "beside": others})


def _parse(stored: dict[str, Any]) -> RunRecord:
    files = stored["files"]
    if isinstance(files, list):  # Format 1 listed the digests apart, and at first had none.
        files = {name: stored.get("digests", {}).get(name, "") for name in files}
    known = {part.name: stored[part.name] for part in fields(RunRecord) if part.name in stored}
    # A folder may come from someone else, and its record must not lead out of it.
    known["files"] = {name: value for name, value in files.items() if is_plain_name(name)}
    return RunRecord(**known)


def is_plain_name(name: str) -> bool:
    """Tell whether a name has the form NAME or FOLDER/NAME, and so stays in a run's folder."""
    parts = name.split("/")
    return len(parts) <= 2 and all(p == Path(p).name and p not in ("", "..") for p in parts)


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
