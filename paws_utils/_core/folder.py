"""A run's folder. It holds one whole run, and saving the next loses nothing."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from paws_utils._core.errors import InputError, some
from paws_utils._core.files import json_text, write_files
from paws_utils._core.paths import shown_path

# What a finished notebook read, wrote and warned about.
MANIFEST = "run.json"
# Marks a batch run that began and did not end, so that an older result cannot pass for its own.
UNFINISHED = "UNFINISHED.txt"
UNFINISHED_TEXT = (
    "The latest run in this folder has not finished. Any results here are from an earlier run.\n"
)
# Set by the runner, whose run ends only once it has saved the executed notebook as well.
IN_STUDY = "PAWS_IN_STUDY"
# In a step's folder: the runs that the study has now, as against those left from earlier.
STEP_RUNS = "step.json"
# The runs that later ones replaced, in numbered folders.
EARLIER = "earlier"
DO_NOT_SHARE = "DO_NOT_SHARE.txt"
FIGURES = (".png", ".pdf")


def read_record(path: Path) -> dict[str, Any]:
    """Read a bookkeeping file. One that is absent or damaged is empty, so the work is redone."""
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def digest(content: bytes) -> str:
    """Identify what the kit wrote, so that it can tell later whether somebody changed it."""
    return hashlib.sha256(content).hexdigest()[:32]


def is_ours(path: Path, written: Mapping[str, str]) -> bool:
    """Tell whether a file is as the kit wrote it. The first release kept names but no digests."""
    if path.name not in written or not path.is_file():
        return False
    return written[path.name] in ("", digest(path.read_bytes()))


def check_replaceable(paths: Iterable[Path], written: Mapping[str, str]) -> None:
    """Refuse to write over a file that the kit did not write, or that was changed since."""
    if foreign := [path for path in paths if path.exists() and not is_ours(path, written)]:
        raise InputError(
            f"Nothing was saved, because it would overwrite {some(map(shown_path, foreign))}. "
            "The kit replaces only files that it wrote and that nobody has changed. Move or "
            "rename what is named here, or choose another output_dir."
        )


def earlier_folder(folder: Path, title: str) -> Path:
    """Name the next folder for a run that is being replaced."""
    numbers = [int(path.name[:3]) for path in (folder / EARLIER).glob("[0-9][0-9][0-9]*")]
    words = re.findall(r"[^\W_]+", title[:60].lower())
    return folder / EARLIER / "-".join([f"{max(numbers, default=0) + 1:03}", *words])


def save_run(
    folder: Path,
    files: Mapping[str, bytes],
    about: Mapping[str, Any],
    merged: Mapping[str, bytes | None] | None = None,
) -> Path | None:
    """Write a run's files together, and return the folder that the run before was moved to.

    A run replaces those with which it shares a file name. The files of any other, which come from
    another notebook, stay where they are. A study, which can make any run again, keeps no copy.
    `merged` has the files that people edit, as they were when the run took in their changes.
    """
    manifest = read_record(folder / MANIFEST)
    runs = [run for run in (manifest, *manifest.pop("beside", [])) if "files" in run]
    replaced = [run for run in runs if not files.keys().isdisjoint(run["files"])]
    written = {n: run.get("digests", {}).get(n, "") for run in replaced for n in run["files"]}
    differing = [name for name in files if _content(folder / name) != files[name]]
    for name, seen in (merged or {}).items():
        if name in written and name in differing and (now := _content(folder / name)):
            if now == seen:
                written[name] = digest(now)
            elif written[name] == digest(files[name]):
                differing.remove(name)  # The run has nothing new, so the latest changes stay.
    old = {p.name: p.read_bytes() for p in folder.glob("*") if is_ours(p, written)}
    check_replaceable((folder / name for name in differing), written)
    if not runs:
        check_replaceable([folder / MANIFEST], {})

    record = {
        "format_version": 1,
        **about,
        "files": sorted(files),
        "digests": {name: digest(content) for name, content in files.items()},
        "beside": [run for run in runs if run not in replaced],
    }
    new = {folder / name: files[name] for name in differing}
    new[folder / MANIFEST] = json_text(record).encode()
    kept = None
    lost = [name for name in old if files.get(name) != old[name] and not name.endswith(FIGURES)]
    if lost and not os.environ.get(IN_STUDY):
        kept = earlier_folder(folder, replaced[0].get("title", ""))
        old[MANIFEST] = json_text(replaced[0]).encode()
        new = {kept / name: content for name, content in old.items()} | new
    write_files(new)
    for name in old.keys() - {*files, MANIFEST}:
        (folder / name).unlink()
    if not os.environ.get(IN_STUDY):
        (folder / UNFINISHED).unlink(missing_ok=True)
    return kept


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
