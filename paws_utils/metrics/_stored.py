"""Finished runs, read back from their folders."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.checks import (
    Values,
    typed,
)
from paws_utils._core.errors import InputError, MissingDataError, count, list_some, unknown
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.folder import EARLIER, IN_STUDY, STEP_RUNS, UNFINISHED, read_record
from paws_utils._core.notes import remarks, warn
from paws_utils._core.paths import not_found, resolve, shown_path
from paws_utils._stats.measures import THRESHOLD
from paws_utils._tables import parse_numbers, read_table
from paws_utils.metrics._measures import accuracy
from paws_utils.metrics._run import ANSWERS, FORMAT_VERSION, METRICS, PAIRS, SCORES, Run
from paws_utils.pairs import load_pairs

_SCORE_COLUMNS = ("id", "group", "label", "score")


def load_run(run: str | Path | Run, *, among: str | Path = "") -> Run:
    """Read one run's folder. This loads no model, and runs nothing that the folder names.

    With the folder `among`, `run` may also be a model's name, for its latest run there.
    """
    if isinstance(run, Run):
        return run
    folder = _path(run)
    if among and not folder.exists():
        named = {each.metrics["name"]: each for each in reversed(load_runs(among)[0])}
        if run not in named:
            raise unknown(f"folder, or model in {among}", run, named)
        return named[run]
    folder = folder.parent if folder.name in (METRICS, SCORES) else folder
    name = shown_path(folder)
    if record_input(folder / UNFINISHED).exists():
        raise InputError(f"The latest run in {name} did not finish. Run it again.")
    metrics = read_record(record_input(folder / METRICS))
    if not folder.exists():
        raise InputError(str(not_found(folder, "folder")))
    if not (folder / METRICS).exists():
        raise InputError(f"{name} holds no {METRICS}. Name the output_dir of a 02_score run.")
    if not isinstance(metrics.get("format_version"), int) or "fingerprint" not in metrics:
        raise _damaged(folder / METRICS)
    if metrics["format_version"] > FORMAT_VERSION:
        raise InputError(f"{name} was written by a newer Paws Eval. Upgrade this one to read it.")
    data = None
    if not metrics.get("parameters", {}).get("dataset") and (folder / PAIRS).is_file():
        try:
            data = load_pairs(folder / PAIRS, columns={"group": "group"})
        except InputError:
            raise _damaged(folder / PAIRS) from None
        data = replace(data, name=metrics["data"])
    scores = _read_scores(folder / SCORES, metrics)
    answers = _read_answers(folder / ANSWERS, scores)
    return Run(scores, metrics, name, answers=answers, _path=folder, _data=data)


def _damaged(path: Path) -> InputError:
    # Saving never writes over a changed file, so running again is not enough.
    return InputError(
        f"{shown_path(path)} is damaged, or was changed. Delete it, and run 02_score again."
    )


def _path(run: object) -> Path:
    if not isinstance(run, str | os.PathLike) or not str(run).strip():
        raise InputError(
            f"Expected a run or its folder, such as outputs/02_score, but got {list_some([repr(run)])}."
        )
    return resolve(str(run))


def _read_answers(path: Path, scores: pd.DataFrame) -> pd.DataFrame:
    """Read the raw replies, which no figure depends on. They may have been removed for sharing."""
    if path.is_file():
        with suppress(ValueError, LookupError, TypeError):
            answers = pd.DataFrame([json.loads(line) for line in path.read_bytes().splitlines()])
            if answers["id"].tolist() == scores["id"].tolist():
                return answers
        warn(f"{shown_path(path)} does not match the {SCORES} beside it, and was not read.")
    return pd.DataFrame()


def _read_scores(path: Path, metrics: dict[str, Any]) -> pd.DataFrame:
    with suppress(ValueError, LookupError):
        cells = read_table(path, expected=_SCORE_COLUMNS).frame.reset_index(drop=True)
        scores = cells[["id", "group"]].assign(
            label=cells["label"].map({"0": 0, "1": 1}).astype(np.int64),
            score=parse_numbers(cells["score"]),
        )
        found = (
            len(scores),
            scores["score"].isna().sum(),
            accuracy(scores["label"], scores["score"], threshold=THRESHOLD),
        )
        if found == (metrics["n"], metrics["unanswered"], metrics["accuracy"]):
            return scores
    raise InputError(
        f"{shown_path(path)} is damaged, or does not match the {METRICS} beside it. Delete both, "
        "and run 02_score again."
    )


def load_runs(runs: str | Path | Run | Iterable[str | Path | Run]) -> tuple[list[Run], list[str]]:
    """Read the runs in a folder or a list of folders, and say which were left out and why.

    A folder's earlier runs count, unless a later one has the same name, data and settings.
    """
    entries = typed(list(runs) if isinstance(runs, Iterator | set) else runs, Values, "runs")
    if not entries:
        raise MissingDataError(
            f"No runs were given: runs is {runs!r}. Name a folder with runs of 02_score, and check "
            "that any pattern matches one."
        )
    given = [entry for entry in entries if isinstance(entry, Run)]
    roots = [record_input(_path(entry)) for entry in entries if not isinstance(entry, Run)]
    found: dict[str, Run] = {}
    with remarks() as said:
        for root in roots:
            if not root.exists():
                raise not_found(root, "folder")
            for folder in _run_folders(root):
                try:
                    run = load_run(folder)
                except InputError as error:
                    warn(f"Left out: {error}")
                    continue
                latest = found.setdefault(_identity(run, folder), run)
                if not latest.scores.equals(run.scores):
                    warn(f"Left out {run.folder}: a later run has the same name, {run.title}.")
    if not found and not given:
        missing = f"No finished run of 02_score is in {list_some(map(shown_path, roots))}."
        raise MissingDataError(" ".join([missing, *said.warnings]))
    return [*given, *found.values()], said.warnings


def _identity(run: Run, folder: Path) -> str:
    """Return what a run shares with those that it replaced in its folder."""
    home = folder.parents[1] if folder.parent.name == EARLIER else folder
    about = [run.metrics[key] for key in ("name", "fingerprint", "settings", "trained_on")]
    return fingerprint(str(home), about, run.metrics["resampling"]["seed"])


def _run_folders(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root.parent
    listed = read_record(record_input(root.parent / STEP_RUNS)).get("runs")
    if listed is not None and not {root.name, "."} & set(listed) and root.is_dir():
        # A person who names an old folder wants it, while a study's list may just be out of date.
        in_study = bool(os.environ.get(IN_STUDY))
        warn(f"{shown_path(root)} is no longer part of its study{', and was left out' * in_study}.")
        if in_study:
            return
    for parent, children, files in os.walk(root):
        children[:] = sorted(name for name in children if not name.startswith("."))
        if Path(parent).name == EARLIER:
            children.reverse()  # the newest first
        if Path(parent).parent.joinpath(STEP_RUNS).exists() and EARLIER in children:
            children.remove(EARLIER)  # A study compares only what it makes now.
        current = read_record(Path(parent, STEP_RUNS)).get("runs")
        if current is not None:
            stale = [
                name
                for name in children
                if name not in current and Path(parent, name, METRICS).exists()
            ]
            children[:] = [name for name in current if name in children]
            if stale:
                warn(
                    f"Left out {count(len(stale), 'earlier run')} that the study did not make "
                    f"this time: {list_some(stale)}."
                )
        failed_in_study = (
            UNFINISHED in files and Path(parent).parent == root and (root / STEP_RUNS).exists()
        )
        if (METRICS in files or failed_in_study) and (current is None or "." in current):
            yield Path(parent)
