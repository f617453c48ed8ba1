"""A run's folder. It holds one whole run, and saving the next loses nothing."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from paws_utils._core.errors import InputError, list_some
from paws_utils._core.files import json_text, write_files
from paws_utils._core.paths import shown_path

# What a finished notebook read, wrote and warned about.
MANIFEST = "run.json"
# Marks a batch run that began and did not end, so that an older result cannot pass for its own.
UNFINISHED = "UNFINISHED.txt"
_UNFINISHED_TEXT = (
    "The latest run in this folder has not finished. Any results here are from an earlier run.\n"
)
# A study's own files in a run's folder.
REPORT, NOTEBOOK, STAMP = "report.html", "report.ipynb", ".stamp.json"
OUT_OF_DATE = (
    b"<mark><b>Out of date.</b> A later run in this folder has changed the files or has not "
    b"finished. Run the study again to renew this report.</mark> "
)
# The study's folder. Its runner ends a run only once it has saved the executed notebook as well.
IN_STUDY = "PAWS_IN_STUDY"
# In a step's folder: the runs that the study has now, as against those left from earlier.
STEP_RUNS = "step.json"
# The runs that later ones replaced, in numbered folders.
EARLIER = "earlier"
DO_NOT_SHARE = "DO_NOT_SHARE.txt"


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


def _our_files(folder: Path, written: Mapping[str, str]) -> dict[str, bytes]:
    """Read the files that are as the kit wrote them, in the folder or one level below it."""
    paths = (path for path in (*folder.glob("*"), *folder.glob("*/*")) if path.is_file())
    names = {path.relative_to(folder).as_posix() for path in paths} & written.keys()
    found = {name: (folder / name).read_bytes() for name in sorted(names)}
    # The first release kept names but no digests, and wrote none below the folder.
    unchecked = {name for name in names if not written[name] and "/" not in name}
    return {n: data for n, data in found.items() if n in unchecked or written[n] == digest(data)}


def mark_unfinished(folder: Path, cause: str = "") -> None:
    """Say that the latest run has not finished, on the report of the one before too."""
    text = _UNFINISHED_TEXT + (f"\n{cause}\n" if cause else "")
    write_files({folder / UNFINISHED: text, **_outdated_reports(folder)})


def _outdated_reports(folder: Path) -> dict[Path, bytes]:
    """Put a notice at the top of the reports that a study wrote here."""
    pages = {}
    for name, top in ((REPORT, rb"(?<=<body>)"), (NOTEBOOK, rb"(?=\[Back to the study)")):
        page = _content(folder / name)
        if page and OUT_OF_DATE not in page and (folder / STAMP).exists():
            pages[folder / name] = re.sub(top, OUT_OF_DATE, page, count=1)
    return pages


def save_run(
    folder: Path,
    files: Mapping[str, bytes | None],
    about: Mapping[str, Any],
    *,
    data: Collection[str] | None = None,
    merged: Mapping[str, bytes | None] | None = None,
) -> Path | None:
    """Write a run's files together, and return the folder that another run was moved to.

    The run that is there is the same if its parameters, inputs and `data` are, which by default is
    all but the figures. It is then written over. A study, which can make any run again, keeps no
    other. The files of another notebook, which have other names, stay where they are.
    `merged` has the files that people edit, as they were when the run took in their changes.
    """
    manifest, in_study = read_record(folder / MANIFEST), bool(os.environ.get(IN_STUDY))
    runs = [run for run in (manifest, *manifest.pop("beside", [])) if "files" in run]
    if not runs and (folder / MANIFEST).exists():
        raise InputError(
            f"Nothing was saved: {shown_path(folder / MANIFEST)} is damaged or is not the kit's, "
            "so the kit cannot tell its own files there from yours. Rename that folder, or choose "
            "another output_dir."
        )
    present = {name: content for name, content in files.items() if content is not None}
    replaced = [run for run in runs if present.keys() & run["files"]]
    written = {n: run.get("digests", {}).get(n, "") for run in replaced for n in run["files"]}
    digests = {name: digest(content) for name, content in present.items()}
    data = [name for name in files if not name.endswith((".png", ".pdf"))] if data is None else data
    stored = replaced[0] if replaced else {}
    is_same = (
        len(replaced) == 1
        and not in_study
        and about.get("parameters", {}) in ({}, stored.get("parameters"))
        and agree(about.get("inputs", {}), stored.get("inputs", {}))
        and agree({name: digests.get(name) for name in data}, written)
    )

    differing = [name for name in present if _content(folder / name) != present[name]]
    for name, seen in (merged or {}).items():
        if name in written and name in differing and (now := _content(folder / name)):
            if now == seen:
                written[name], is_same = digest(now), False
            elif written[name] == digests[name]:
                differing.remove(name)  # The run has nothing new, so the latest changes stay.
    old = _our_files(folder, written)
    if foreign := [folder / n for n in differing if n not in old and (folder / n).exists()]:
        raise InputError(
            f"Nothing was saved, because it would overwrite {list_some(map(shown_path, foreign))}. "
            "The kit replaces only files that it wrote and that nobody has changed. Move or "
            "rename what is named here, or choose another output_dir."
        )
    new: dict[Path, bytes | str] = {folder / name: present[name] for name in differing}
    if is_same:
        digests |= {name: written[name] for name in old if name not in files}
    gone, kept = old.keys() - digests.keys(), None
    if (gone or old.keys() & differing) and not in_study:
        new |= _outdated_reports(folder)
        if not is_same:
            kept = earlier_folder(folder, stored.get("title", ""))
            old[MANIFEST] = json_text(stored).encode()
            new = {kept / name: content for name, content in old.items()} | new
    beside = [run for run in runs if run not in replaced]
    record = {"files": sorted(digests), "digests": digests, "beside": beside}
    write_files(new | {folder / MANIFEST: json_text({"format_version": 1, **about, **record})})
    for name in gone if in_study else {*gone, UNFINISHED}:
        (folder / name).unlink(missing_ok=True)
    return kept


def agree(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> bool:
    """Tell whether two records have the same value under each key that they share."""
    return all(second.get(key, value) == value for key, value in first.items())


def earlier_folder(folder: Path, title: str) -> Path:
    """Name the next place for what a folder held before."""
    numbers = [int(path.name[:3]) for path in (folder / EARLIER).glob("[0-9][0-9][0-9]*")]
    words = re.findall(r"[^\W_]+", title[:60].lower())
    return folder / EARLIER / "-".join([f"{max(numbers, default=0) + 1:03}", *words])


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
