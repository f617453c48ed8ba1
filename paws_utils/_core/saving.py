"""Saving a run. Its folder holds one result, and saving the next one loses nothing.

Saving other results moves the kit's files to earlier/, and saving the same results moves nothing.
A file that the kit did not write is never touched.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from paws_utils._core.errors import InputError, list_some
from paws_utils._core.files import write_files
from paws_utils._core.folder import (
    DO_NOT_SHARE,
    EARLIER,
    IN_STUDY,
    NOTEBOOK,
    RECORD,
    REPORT,
    UNFINISHED,
    digest,
)
from paws_utils._core.paths import shown_path
from paws_utils._core.record import RunRecord, record_text, saved_runs

_UNFINISHED_TEXT = (
    "The latest run in this folder has not finished. Any results here are from an earlier run.\n"
)
_NOTICE = (
    b"<mark><b>Out of date.</b> A later run has changed the results in this folder, or has not "
    b"finished. Run it again to renew this page.</mark> "
)
_ANY_RELEASES_NOTICE = re.compile(rb"<mark><b>Out of date\.</b>[^<]*</mark> ")
_TOP_OF_PAGE = {".html": rb"(?<=<body>)", ".ipynb": rb"(?=\[Back to the study)"}


def save_run(
    folder: Path,
    files: Mapping[str, bytes | None],
    about: Mapping[str, Any],
    *,
    is_complete: bool = False,
    views: Collection[str] = (),
    leave_edited: Collection[str] = (),
    subfolders: Iterable[str] = (),
) -> Path | None:
    """Write a run's files and its record together. Return where earlier files went, if any did.

    `files` has None for a table with no rows, and `about` has fields of a `RunRecord`.
    A run that `is_complete` has all its files, so one that it lacks now makes it another result.
    A change in `views` does not: a figure may be redrawn, and an addition reworked.
    An edited file moves to earlier/ and is written again, unless it is among `leave_edited` and
    the run has nothing new for it. `subfolders` are copied along when a whole run moves.

    The files of another notebook, which has no file name in common with this one, stay in place.
    """
    new = {name: content for name, content in files.items() if content is not None}
    run = RunRecord(**about, files={name: digest(new[name]) for name in sorted(new)})
    saved = saved_runs(folder)
    replaced = [other for other in saved if other.files.keys() & new.keys()]
    beside = [other for other in saved if other.files and other not in replaced]
    recorded = {name: value for other in replaced for name, value in other.files.items()}
    present = _read_files(folder, [*recorded, *new])
    _refuse_to_overwrite(folder, [n for n in new if n not in recorded and present.get(n) != new[n]])

    results = [name for name in files if name not in views]
    additions = {name for other in replaced for name in other.additions} - files.keys()
    is_same = all(_has_same_results(run, other, results) for other in replaced)
    if is_complete and recorded.keys() - new.keys() - additions:
        is_same = False
    if is_same:
        run = replace(
            run, files=recorded | run.files, additions=sorted({*run.additions, *additions})
        )
    changed = {
        name: content
        for name, content in new.items()
        if content != present.get(name)
        and not (name in leave_edited and name in present and run.files[name] == recorded[name])
    }
    removed = present.keys() - run.files.keys()
    outgoing = {name: present[name] for name in sorted(present.keys() & {*changed, *removed})}

    if is_same or _is_in_earlier(folder, outgoing):
        edited = {name: old for name, old in outgoing.items() if digest(old) != recorded[name]}
        earlier = keep_in_earlier(folder, "edited", edited)
    else:
        whole_run = {name: present[name] for name in recorded if name in present}
        whole_run[RECORD] = record_text(replaced[0], replaced[1:]).encode()
        earlier = keep_in_earlier(folder, replaced[0].title, whole_run, subfolders)

    updates = _remove_notices(folder, [name for other in (run, *beside) for name in other.files])
    if outgoing:
        updates |= _add_notices(folder, _study_pages(folder))
    updates |= {folder / name: content for name, content in changed.items()}
    write_files(updates | {folder / RECORD: record_text(run, beside).encode()})
    for name in removed:
        (folder / name).unlink()
    if not os.environ.get(IN_STUDY):  # A study's run is finished only once it has its report.
        (folder / UNFINISHED).unlink(missing_ok=True)
    return earlier


def _read_files(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    paths = {name: folder / name for name in names if (folder / name).is_file()}
    return {name: without_notice(path.read_bytes()) for name, path in paths.items()}


def _refuse_to_overwrite(folder: Path, names: list[str]) -> None:
    if in_the_way := [shown_path(folder / name) for name in names if (folder / name).exists()]:
        raise InputError(
            f"Nothing was saved, because it would overwrite {list_some(in_the_way)}, which the kit "
            "did not write. Move or rename that, or choose another output_dir."
        )


def _has_same_results(run: RunRecord, before: RunRecord, results: list[str]) -> bool:
    return run.files == before.files or (
        agree(run.parameters, before.parameters)
        and agree(run.inputs, before.inputs)
        and agree({name: run.files.get(name) for name in results}, before.files)
    )


def agree(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> bool:
    """Tell whether two mappings have the same value under each key that they share."""
    return all(second.get(key, value) == value for key, value in first.items())


def _earlier_folders(folder: Path) -> dict[int, Path]:
    paths = (folder / EARLIER).glob("[0-9][0-9][0-9]*")
    return {int(re.split(r"\D", path.name)[0]): path for path in paths}


def _is_in_earlier(folder: Path, files: Mapping[str, bytes]) -> bool:
    """Tell whether the newest folder in earlier/ has these files already.

    Cells that run again renew a result file by file, and the first of them has kept it whole.
    """
    numbered = _earlier_folders(folder)
    return (_read_files(numbered[max(numbered)], files) if numbered else {}) == files


def keep_in_earlier(
    folder: Path, title: str, files: Mapping[str, bytes], subfolders: Iterable[str] = ()
) -> Path | None:
    """Write files to the next numbered folder in earlier/, and return it if there were any."""
    if not files:
        return None
    number = max(_earlier_folders(folder), default=0) + 1
    words = re.findall(r"[^\W_]+", title[:60].lower())
    target = folder / EARLIER / "-".join([f"{number:03}", *words])
    terms = _read_files(folder, [DO_NOT_SHARE])  # They go wherever the sentences may go.
    write_files({target / name: content for name, content in {**terms, **files}.items()})
    for name in subfolders:
        if (folder / name).is_dir():
            shutil.copytree(folder / name, target / name, symlinks=True, dirs_exist_ok=True)
    return target


def mark_unfinished(folder: Path, cause: str = "") -> None:
    """Say that the latest run has not finished: in a file, and on each page of the run before."""
    pages = _study_pages(folder)
    with suppress(InputError):  # Saving will report a damaged record.
        pages += [name for run in saved_runs(folder) for name in run.files]
    text = f"{_UNFINISHED_TEXT}\n{cause}\n" if cause else _UNFINISHED_TEXT
    write_files({folder / UNFINISHED: text.encode(), **_add_notices(folder, pages)})


def without_notice(content: bytes) -> bytes:
    """Give a file's content as it was before the kit marked it as out of date."""
    return _ANY_RELEASES_NOTICE.sub(b"", content, count=1)


def _study_pages(folder: Path) -> list[str]:
    """Name a study's report, unless a file of that name is somebody else's."""
    is_ours = b'<p class="in-viewer">' in _read_files(folder, [REPORT]).get(REPORT, b"")
    return [REPORT, NOTEBOOK] if is_ours else []


def _pages(folder: Path, names: Iterable[str]) -> dict[Path, bytes]:
    paths = (folder / name for name in names)
    return {p: p.read_bytes() for p in paths if p.suffix in _TOP_OF_PAGE and p.is_file()}


def _add_notices(folder: Path, names: Iterable[str]) -> dict[Path, bytes]:
    return {
        path: re.sub(_TOP_OF_PAGE[path.suffix], _NOTICE, page, count=1)
        for path, page in _pages(folder, names).items()
        if page == without_notice(page)
    }


def _remove_notices(folder: Path, names: Iterable[str]) -> dict[Path, bytes]:
    pages = _pages(folder, names).items()
    return {path: without_notice(page) for path, page in pages if page != without_notice(page)}
