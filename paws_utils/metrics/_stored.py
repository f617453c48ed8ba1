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

from paws_utils._core.checks import Values, typed
from paws_utils._core.errors import InputError, MissingDataError, count, list_some, unknown
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.folder import EARLIER, IN_STUDY, STEP_RUNS, UNFINISHED, read_record
from paws_utils._core.notes import remarks, warn
from paws_utils._core.paths import not_found, resolve, shown_path
from paws_utils._stats.measures import THRESHOLD
from paws_utils._tables import parse_numbers, read_table
from paws_utils.metrics._measures import ABOUT_FIGURES, accuracy, measure
from paws_utils.metrics._run import ANSWERS, FORMAT_VERSION, METRICS, PAIRS, SCORES, Run
from paws_utils.pairs import Split, load_pairs

_SCORE_COLUMNS = ("id", "group", "label", "score")


def load_run(run: str | Path | Run, *, among: str | Path = "") -> Run:
    """Read the run in a folder. This loads no model, and runs nothing that the folder names.

    With the folder `among`, `run` may also be a model's name, for its latest run there.
    """
    if isinstance(run, Run):
        return run
    folder = _path(run)
    if among and not folder.exists():
        latest = {found.name: found for found in reversed(load_runs(among)[0])}
        if str(run) not in latest:
            raise unknown(f"folder, or model in {among}", run, latest)
        return latest[str(run)]
    if folder.name in (METRICS, SCORES):
        folder = folder.parent
    metrics = _read_metrics(folder)
    scores = _read_scores(folder / SCORES, metrics)
    return Run(
        scores,
        _migrated(metrics, scores),
        shown_path(folder),
        answers=_read_answers(folder / ANSWERS, scores),
        _path=folder,
        _data=_read_pairs(folder / PAIRS, metrics),
    )


def run_at(path: str) -> Run | None:
    """Return the run whose folder or scores.csv this is, or None for any other file."""
    if not path:
        return None
    location = resolve(path)
    folder = location.parent if location.name == SCORES else location
    return load_run(folder) if "signature" in read_record(folder / METRICS) else None


def _path(run: object) -> Path:
    if not isinstance(run, str | os.PathLike) or not str(run).strip():
        found = list_some([repr(run)])
        raise InputError(f"Expected a run or its folder, such as outputs/02_score, not {found}.")
    return resolve(str(run))


def _damaged(path: Path) -> InputError:
    return InputError(f"{shown_path(path)} is damaged, or was edited. Score the model again.")


def _read_metrics(folder: Path) -> dict[str, Any]:
    name = shown_path(folder)
    if record_input(folder / UNFINISHED).exists():
        raise InputError(f"The latest run in {name} did not finish. Run it again.")
    metrics = read_record(record_input(folder / METRICS))
    if not folder.exists():
        raise InputError(str(not_found(folder, "folder")))
    if not (folder / METRICS).exists():
        raise InputError(f"{name} holds no {METRICS}. Name the folder of a scored model.")
    if not isinstance(metrics.get("format_version"), int) or "fingerprint" not in metrics:
        raise _damaged(folder / METRICS)
    if metrics["format_version"] > FORMAT_VERSION:
        raise InputError(f"{name} was written by a newer Paws Eval. Upgrade this one to read it.")
    return metrics


def _migrated(metrics: dict[str, Any], scores: pd.DataFrame) -> dict[str, Any]:
    """Measure the areas again where release 0.1.0 left unanswered pairs out of them."""
    if not metrics["unanswered"] or metrics.get("kit_version") != "0.1.0":
        return metrics
    resampling = metrics["resampling"]
    measured = measure(scores, seed=resampling["seed"], resamples=resampling["resamples"])
    warnings = [text for text in metrics["warnings"] if not text.startswith(ABOUT_FIGURES[:2])]
    return metrics | measured | {"warnings": list(dict.fromkeys(warnings + measured["warnings"]))}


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
            scores.attrs = {"kind": metrics["score_kind"], "scale": metrics.get("scale", {})}
            return scores
    raise InputError(
        f"{shown_path(path)} is damaged, or does not match the {METRICS} beside it. Score the "
        "model again. To use corrected labels, leave this file as it was and correct the pairs."
    )


def _read_answers(path: Path, scores: pd.DataFrame) -> pd.DataFrame:
    """Read the raw replies, which no figure depends on. They may have been removed for sharing."""
    if path.is_file():
        with suppress(ValueError, LookupError, TypeError):
            answers = pd.DataFrame([json.loads(line) for line in path.read_bytes().splitlines()])
            if answers["id"].tolist() == scores["id"].tolist():
                return answers
        warn(f"{shown_path(path)} does not match the {SCORES} beside it, and was not read.")
    return pd.DataFrame()


def _read_pairs(path: Path, metrics: dict[str, Any]) -> Split | None:
    """Read the pairs of a run that was made on a DataFrame."""
    if metrics.get("parameters", {}).get("dataset") or not path.is_file():
        return None
    try:
        return replace(load_pairs(path, columns={"group": "group"}), name=metrics["data"])
    except InputError:
        raise _damaged(path) from None


def load_runs(runs: str | Path | Run | Iterable[str | Path | Run]) -> tuple[list[Run], list[str]]:
    """Read all runs in a folder or a list of folders, and say which were left out and why.

    A folder's earlier runs count too, unless a later one has the same name, data and settings.
    """
    entries = typed(list(runs) if isinstance(runs, Iterator | set) else runs, Values, "runs")
    if not entries:
        raise MissingDataError(
            f"No runs were given: runs is {runs!r}. Name a folder with runs of 02_score, and check "
            "that any pattern matches one."
        )
    in_memory = [entry for entry in entries if isinstance(entry, Run)]
    roots = [record_input(_path(entry)) for entry in entries if not isinstance(entry, Run)]
    found: dict[str, Run] = {}
    with remarks() as gathered:
        for folder in (folder for root in roots for folder in _run_folders(root)):
            try:
                run = load_run(folder)
            except InputError as error:
                warn(f"Left out: {error}")
                continue
            latest = found.setdefault(_identity(run, folder), run)
            if not latest.scores.equals(run.scores):
                warn(f"Left out {run.folder}: a later run has the same name, {run.title}.")
    if not found and not in_memory:
        missing = f"No finished run of 02_score is in {list_some(map(shown_path, roots))}."
        raise MissingDataError(" ".join([missing, *gathered.warnings]))
    return [*in_memory, *found.values()], gathered.warnings


def _identity(run: Run, folder: Path) -> str:
    """Return what a run shares with those that it replaced in its folder."""
    home = folder.parents[1] if folder.parent.name == EARLIER else folder
    about = [run.metrics[key] for key in ("name", "fingerprint", "settings", "trained_on")]
    return fingerprint(str(home), about, run.seed)


def _run_folders(root: Path) -> Iterator[Path]:
    """Yield the folders of the runs at or below `root`, the newest of each folder first."""
    if not root.exists():
        raise not_found(root, "folder")
    if root.is_file():
        yield root.parent
    elif _is_wanted(root):
        yield from _walk(root, is_run_of_study=False)


def _is_wanted(root: Path) -> bool:
    """A person who names a study's old folder wants it, while a study's list may be out of date."""
    current = read_record(record_input(root.parent / STEP_RUNS)).get("runs")
    if current is None or {root.name, "."} & set(current):
        return True
    if os.environ.get(IN_STUDY):
        warn(f"{shown_path(root)} is no longer part of its study, and was left out.")
        return False
    warn(f"{shown_path(root)} is no longer part of its study.")
    return True


def _walk(folder: Path, is_run_of_study: bool) -> Iterator[Path]:
    current = read_record(folder / STEP_RUNS).get("runs")
    has_failed = is_run_of_study and (folder / UNFINISHED).exists()
    if ((folder / METRICS).exists() or has_failed) and (current is None or "." in current):
        yield folder
    children = sorted(path for path in folder.glob("[!.]*/") if not path.is_symlink())
    if current is not None:
        children = _current_runs(children, current)
    elif folder.name == EARLIER:
        # A folder here with no record holds only files that someone had edited.
        children = [child for child in reversed(children) if (child / "run.json").exists()]
    elif (folder.parent / STEP_RUNS).exists():
        # A study compares only what it makes now.
        children = [child for child in children if child.name != EARLIER]
    for child in children:
        yield from _walk(child, is_run_of_study=current is not None)


def _current_runs(children: list[Path], current: list[str]) -> list[Path]:
    """Keep the folders that a study's step made the last time, in the step's order."""
    by_name = {child.name: child for child in children}
    stale = [name for name in by_name if name not in current and (by_name[name] / METRICS).exists()]
    if stale:
        warn(
            f"Left out {count(len(stale), 'earlier run')} that the study did not make this time: "
            f"{list_some(stale)}."
        )
    return [by_name[name] for name in current if name in by_name]
