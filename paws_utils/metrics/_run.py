"""One model on one split: its record in metrics.json, and its folder."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils import __version__
from paws_utils._core.errors import InputError, MissingDataError, count, some
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.folder import STEP_RUNS, UNFINISHED, read_record
from paws_utils._core.parameters import as_integer, as_list
from paws_utils._core.paths import resolve, shown_path
from paws_utils._stats.bootstrap import RESAMPLES, resampling_units
from paws_utils._stats.measures import THRESHOLD, accuracy_with_interval, best_threshold, is_right
from paws_utils._tables import parse_numbers, read_table
from paws_utils.metrics._summary import accuracy, answered, measure
from paws_utils.pairs import Split, load_pairs, shares_sentence
from paws_utils.scorers import Scorer, load_scorer, score_pairs

FORMAT_VERSION = 1
_LONGEST_SETTING = 32


def run_record(
    data: Split,
    scorer: Scorer,
    metrics: Mapping[str, Any],
    *,
    name: object = "",
    parameters: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Join the metrics with their provenance and a one-line signature.

    `parameters` are those with which 03_compare and 04_diagnose load the data and model again.
    """
    model = _without_folders(scorer.model)
    # "file:{dataset}.csv" is one model on every dataset, and a table across them needs one name.
    template = str((parameters or {}).get("model", ""))
    name = name or (_without_folders(template) if "{" in template else model)
    settings = "".join(f", {key}={_short(value)}" for key, value in sorted(scorer.settings.items()))
    resampling = metrics["resampling"]
    signature = {
        "data": f"{data.name}@{data.fingerprint}",
        "model": model + (f"@{scorer.revision[:12]}" if scorer.revision else "") + settings,
        "trained": scorer.trained_on,
        "threshold": f">={THRESHOLD}",
        "area": "trapezoid",
        "bootstrap": f"{resampling['resamples']} by {resampling['unit']}",
        "seed": resampling["seed"],
        "paws-eval": __version__,
    }
    every_warning = [*data.warnings, *scorer.warnings, *metrics["warnings"]]
    kind = metrics.get("score_kind", scorer.kind)
    inapplicable = () if kind == "probability" else ("brier", "ece")
    return {
        "format_version": FORMAT_VERSION,
        **{key: value for key, value in metrics.items() if key not in inapplicable},
        "score_kind": kind,
        "warnings": list(dict.fromkeys(every_warning)),
        "signature": " | ".join(f"{key}:{value}" for key, value in signature.items()),
        "name": str(name),
        "model": model,
        "revision": scorer.revision,
        "settings": scorer.settings,
        "trained_on": scorer.trained_on,
        "scores_new_pairs": scorer.scores_new_pairs,
        "data": data.name,
        "fingerprint": data.fingerprint,
        "kit_version": __version__,
        "parameters": {key: _storable(value) for key, value in (parameters or {}).items()},
    }


def _without_folders(model: str) -> str:
    prefix, _, argument = model.partition(":")
    return f"{prefix}:{shown_path(argument)}" if Path(argument).is_absolute() else model


def _short(value: object) -> str:
    text = str(value)
    is_short = len(text) <= _LONGEST_SETTING and text.isprintable()
    return text if is_short else f"#{fingerprint(text)[:8]}"


def _storable(value: Any) -> Any:
    """Keep what JSON can hold. A function given in JupyterLab becomes null."""
    if isinstance(value, Mapping):
        return {key: _storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return value if isinstance(value, str | int | float) else None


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


def tuned_accuracy(
    data: Split,
    scores: pd.DataFrame,
    scorer: Scorer,
    split: str,
    *,
    model: str = "",
    options: Mapping[str, Any] | str | None = None,
    columns: object = None,
    data_dir: str | Path = "",
    seed: int = 0,
    resamples: int = RESAMPLES,
) -> tuple[dict[str, Any], list[str]]:
    """Choose the most accurate threshold on `split`, and measure `scores` at it; with warnings.

    `split` is another split of the same dataset, dataset/split or a path. `scorer` scores it,
    unless it only reads a file: then `model`, such as "file:dev.csv", gives its scores there.
    Pairs that share a sentence with `data` have no say in the threshold.
    """
    seed, resamples = as_integer(seed, "seed"), as_integer(resamples, "resamples", least=1)
    is_own = re.fullmatch(r"\w+", str(split))
    source = (data.dataset, split) if is_own else (split, "")
    tuning = load_pairs(*source, data_dir, columns=columns)
    apart = ~shares_sentence(tuning, data, data_dir)
    if tuning.fingerprint == data.fingerprint or not apart.any():
        raise InputError(
            f"A threshold for {data.name} must be chosen on other sentences than its own, and "
            f"{tuning.name} has none. Name another split, or leave threshold_split empty."
        )
    warnings = []
    if tuning.name in scorer.trained_on:
        warnings.append(
            f"The model was trained on {tuning.name}, so a threshold chosen there is a poor one."
        )
    if model:
        scorer = load_scorer(model, tuning, options=options, data_dir=data_dir, seed=seed)
    elif not scorer.scores_new_pairs:
        raise InputError(
            f"{scorer.model} holds scores for {data.name} only. Set threshold_model to file:PATH "
            f"with the same model's predictions for {tuning.name}."
        )
    tuning_scores = score_pairs(scorer, tuning.pairs)[apart]
    found = [*(scorer.warnings if model else ()), *tuning_scores.attrs["warnings"]]
    warnings += [f"On {tuning.name}: {warning}" for warning in found]
    if not apart.all():
        warnings.append(
            f"The threshold ignores {count(int((~apart).sum()), 'pair')} of {tuning.name} with a "
            f"sentence that is also in {data.name}."
        )
    if tuning_scores["score"].isna().all():
        raise InputError("No pair was answered, so no threshold can be chosen.")
    threshold = best_threshold(*answered(tuning_scores["label"], tuning_scores["score"]))
    right = is_right(scores["label"], scores["score"], threshold)
    units = resampling_units(len(scores), scores["group"])
    value, *ends = accuracy_with_interval(right, units, resamples=resamples, seed=seed).tolist()
    result = {"chosen_on": tuning.name, "threshold": threshold}
    return result | {"accuracy": value, "accuracy_ci": ends}, warnings
