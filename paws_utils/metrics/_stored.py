"""Finished runs of 02_score, read back from their folders."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._errors import InputError, MissingDataError, count, some
from paws_utils._fingerprint import record_input
from paws_utils._parameters import as_list
from paws_utils._run_folder import STEP_RUNS, UNFINISHED, read_record
from paws_utils._tables import parse_numbers, read_table
from paws_utils._workspace import resolve, shown_path
from paws_utils.metrics._measures import accuracy
from paws_utils.metrics._record import FORMAT_VERSION, run_record
from paws_utils.metrics._summary import measure
from paws_utils.pairs import Split, load_pairs
from paws_utils.scorers import load_scorer, score_pairs

_METRICS, _SCORES = "metrics.json", "scores.csv"
_SCORE_COLUMNS = ("id", "group", "label", "score")


@dataclass(frozen=True, eq=False)
class Run:
    """One model on one split: the content of its scores.csv and metrics.json, and their folder."""

    scores: pd.DataFrame = field(repr=False)
    metrics: dict[str, Any] = field(repr=False)
    folder: str

    def load_pairs(self, data_dir: str | Path = "") -> Split:
        """Load the sentences that this run scored. Refuses data that has changed since."""
        given = self.metrics["parameters"]
        if not given.get("dataset"):
            raise MissingDataError(f"{self.folder} does not record which dataset it scored.")
        data = load_pairs(
            given["dataset"],
            given.get("split", ""),
            data_dir or given.get("data_dir", ""),
            columns=given.get("columns"),
            drop_placeholders=given.get("drop_placeholders", False),
        )
        if data.fingerprint != self.metrics["fingerprint"]:
            raise InputError(
                f"{data.name} is not the data that {self.folder} scored: its fingerprint is "
                f"{data.fingerprint}, not {self.metrics['fingerprint']}. Point data_dir at the "
                "same copy, or run 02_score again."
            )
        return data


def load_run(run: str | Path) -> Run:
    """Read one run's folder. An empty `run` gives `bow` on the sample, as a demonstration."""
    if not run:
        return _sample_run("bow")
    folder = resolve(run)
    folder = folder.parent if folder.name in (_METRICS, _SCORES) else folder
    name = shown_path(folder)
    if record_input(folder / UNFINISHED).exists():
        raise InputError(f"The latest run in {name} did not finish. Run it again.")
    metrics = read_record(record_input(folder / _METRICS))
    if not isinstance(metrics.get("format_version"), int) or "fingerprint" not in metrics:
        raise InputError(
            f"{name} holds no sound {_METRICS}. Name the output_dir of a 02_score run."
        )
    if metrics["format_version"] > FORMAT_VERSION:
        raise InputError(f"{name} was written by a newer Paws Eval. Upgrade this one to read it.")
    return Run(_read_scores(folder / _SCORES, metrics), metrics, name)


def _read_scores(path: Path, metrics: dict[str, Any]) -> pd.DataFrame:
    cells = read_table(path, expected=_SCORE_COLUMNS).frame.reset_index(drop=True)
    if set(_SCORE_COLUMNS) <= set(cells) and cells["label"].isin(["0", "1"]).all():
        scores = cells[["id", "group"]].assign(
            label=cells["label"].astype(np.int64), score=parse_numbers(cells["score"])
        )
        found = (
            len(scores),
            scores["score"].isna().sum(),
            accuracy(scores["label"], scores["score"]),
        )
        if found == (metrics["n"], metrics["unanswered"], metrics["accuracy"]):
            return scores
    raise InputError(
        f"{shown_path(path)} does not match the {_METRICS} beside it. Run 02_score again."
    )


def load_runs(runs: object) -> tuple[list[Run], list[str]]:
    """Read the runs in a folder or a list of folders, and say which were left out and why.

    An empty `runs` gives three scorers on the sample, as a demonstration.
    """
    roots = [record_input(resolve(root)) for root in as_list(runs, "runs")]
    if not roots:
        return [_sample_run(model) for model in ("majority", "bow", "edits")], []
    found: dict[Path, Run] = {}
    left_out: list[str] = []
    for root in roots:
        if not root.exists():
            raise MissingDataError(f"There is no {root}. Name a folder with runs of 02_score.")
        for folder in _run_folders(root, left_out):
            try:
                found[folder] = load_run(folder)
            except InputError as error:
                left_out.append(f"Left out: {error}")
    if not found:
        raise MissingDataError(
            " ".join(
                [f"No finished run of 02_score is in {some(map(shown_path, roots))}.", *left_out]
            )
        )
    return list(found.values()), left_out


def _run_folders(root: Path, left_out: list[str]) -> Iterator[Path]:
    if root.is_file():
        yield root.parent
    for parent, children, files in os.walk(root):
        children[:] = sorted(name for name in children if not name.startswith("."))
        current = read_record(Path(parent, STEP_RUNS)).get("runs")
        if current is not None:
            stale = [
                name
                for name in children
                if name not in current and Path(parent, name, _METRICS).exists()
            ]
            children[:] = [name for name in current if name in children]
            if stale:
                left_out.append(
                    f"Left out {count(len(stale), 'earlier run')} that the study did not make "
                    f"this time: {some(stale)}."
                )
        failed_in_study = (
            UNFINISHED in files and Path(parent).parent == root and (root / STEP_RUNS).exists()
        )
        if (_METRICS in files or failed_in_study) and (current is None or "." in current):
            yield Path(parent)


def _sample_run(model: str) -> Run:
    data = load_pairs("sample")
    scorer = load_scorer(model, data)
    scores = score_pairs(scorer, data.pairs)
    parameters = {"dataset": "sample", "model": model}
    return Run(
        scores, run_record(data, scorer, measure(scores), parameters=parameters), "the sample"
    )
