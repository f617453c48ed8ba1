"""A check for continuous integration: is a new model at least nearly as accurate as the old one?"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.folder import EARLIER
from paws_utils._core.paths import resolve
from paws_utils._stats import Floats
from paws_utils._stats.measures import is_right
from paws_utils.metrics._compare import compare
from paws_utils.metrics._comparison import Comparison, find_model, model_of_run
from paws_utils.metrics._estimates import OWN
from paws_utils.metrics._run import Run
from paws_utils.metrics._stored import load_runs
from paws_utils.metrics._threshold import thresholds_text
from paws_utils.metrics._wording import percent
from paws_utils.pairs import SENTENCES

_PAIRS_NAMED = 10


def gate(
    comparisons: Sequence[Comparison], baseline: Any, tolerance: float, data_dir: str | Path
) -> tuple[list[str], list[str]]:
    """Return a message for each model that passes on a split, and for each that fails."""
    if not 0 <= tolerance < 1:
        raise InputError(
            f"tolerance is a share, such as 0.01 for one point, and not {tolerance:g}."
        )
    if not comparisons or baseline == "":
        raise InputError("A check needs a baseline (a model's name, a run or a folder), and runs.")
    comparisons, old = _with_baseline(comparisons, baseline)
    passed, failed = [], []
    for comparison in comparisons:
        if old not in comparison.runs:
            raise InputError(
                f"The baseline {old} has no run on the pairs of {comparison.title}, so "
                f"{list_some(comparison.runs)} cannot be checked there. If the pairs have changed, "
                "score the baseline again, or measure its stored scores with evaluate(run, pairs)."
            )
        metric = "accuracy" + OWN if comparison._has_own_thresholds else "accuracy"
        tests = comparison._measure_overall([metric], data_dir)[1]
        for test in tests[tests["model_b"] == old].to_dict("records"):
            result = _result(comparison, test)
            if test["low"] > -tolerance:
                passed.append(f"{result} It passes.")
            elif _is_unchanged(comparison, test["model_a"], old):
                passed.append(f"{result} It passes, since it is the very same model.")
            else:
                reason = _reason(comparison, test, tolerance)
                new_errors = _new_errors(comparison, test["model_a"], old, data_dir)
                failed.append("\n".join([f"{result} {reason}", *new_errors]))
    if not passed and not failed:
        raise InputError(f"There is no model to check against {old}. Compare it with the new one.")
    return passed, failed


def _with_baseline(
    comparisons: Sequence[Comparison], baseline: str | Path | Run
) -> tuple[Sequence[Comparison], str]:
    """Return comparisons in which the baseline is a model by itself, and that model's name."""
    is_name = any(baseline in (m, each.names[m]) for each in comparisons for m in each.runs)
    if is_name or not (isinstance(baseline, Run) or resolve(baseline).exists()):
        return comparisons, find_model(baseline, comparisons)
    old = [run for run in load_runs(baseline)[0] if not _was_replaced(run, baseline)]
    folders = {run._path for run in old if run._path}
    runs = dict.fromkeys(run._original or run for each in comparisons for run in each.all_runs)
    new = [run for run in runs if run not in old and run._path not in folders]
    if {run.name for run in old} & {run.name for run in new}:
        # Under one name, the old and the new runs could be taken for seeds of one model.
        old = [replace(r, metrics=r.metrics | {"name": f"{r.name} (baseline)"}) for r in old]
    again = compare([*new, *old], seed=comparisons[0].seed, resamples=comparisons[0].resamples)
    model, *others = sorted({model_of_run(run, again) for run in old})
    if others:
        raise InputError(
            f"A baseline is one model, but {baseline} holds {list_some([model, *others])}. Name "
            "the folder of one of them."
        )
    return again, model


def _was_replaced(run: Run, baseline: str | Path | Run) -> bool:
    """Tell whether a run is only what the baseline's folder held before it was saved anew."""
    if isinstance(baseline, Run) or run._path is None:
        return False
    return run._path.parent.name == EARLIER and run._path != resolve(baseline)


def _is_unchanged(comparison: Comparison, new: str, old: str) -> bool:
    """The very same model cannot be worse, however few the pairs are."""

    def identity(model: str) -> list[Any]:
        keys = ("model", "revision", "settings", "trained_on")
        return [
            ([run.metrics[key] for key in keys], run.score_threshold, run.scores["score"].to_csv())
            for run in comparison.runs[model]
        ]

    return identity(new) == identity(old)


def _result(comparison: Comparison, test: Mapping[Any, Any]) -> str:
    def described(model: str) -> str:
        return f"{comparison.labels[model]} (threshold {thresholds_text(comparison.runs[model])})"

    accuracy = "overall accuracy" if comparison.is_suite else "accuracy"
    return (
        f"On {comparison._data_name}, the {accuracy} of {described(test['model_a'])} "
        f"minus that of {described(test['model_b'])} is {percent(test['difference'])} points, with "
        f"a 95% interval from {percent(test['low'])} to {percent(test['high'])}."
    )


def _reason(comparison: Comparison, test: Mapping[Any, Any], tolerance: float) -> str:
    points = f"{100 * tolerance:g}"
    allowed = f"the tolerance of {points} {'point' if points == '1' else 'points'}"
    if test["high"] < -tolerance:
        return f"It fails: it is worse by more than {allowed}."
    if test["high"] < 0:
        return f"It fails: it is worse, and perhaps by more than {allowed}."
    evidence, remedy = count(test["n"], "pair is", "pairs are"), "Add pairs"
    if any(len(comparison.runs[test[side]]) > 1 for side in ("model_a", "model_b")):
        evidence, remedy = "these runs and pairs are", "Add seeds or pairs"
    return (
        f"It fails: {evidence} too few to tell whether it is worse by more than {allowed}. "
        f"{remedy}, or raise the tolerance."
    )


def _share_right(runs: list[Run]) -> Floats:
    right = [is_right(r.scores["label"], r.scores["score"], r.score_threshold) for r in runs]
    return np.asarray(np.mean(right, axis=0))


def _new_errors(comparison: Comparison, new: str, old: str, data_dir: str | Path) -> list[str]:
    """List the pairs that the new model gets wrong more often than the baseline."""
    run = comparison.runs[new][0]
    is_lost = _share_right(comparison.runs[new]) < _share_right(comparison.runs[old])
    lost = run.scores[is_lost]
    if lost.empty:
        return ["It gets no pair wrong that the baseline got right."]
    lines = [f"  id {pair.id}, label {pair.label}" for pair in lost.head(_PAIRS_NAMED).itertuples()]
    if not run.terms:  # A log is often shared.
        with suppress(InputError):  # The sentences may not be at hand.
            texts = run.load_pairs(data_dir).pairs.loc[is_lost, SENTENCES].to_numpy()
            lines = [
                f"{line}: {a[:200]!r} / {b[:200]!r}"
                for line, (a, b) in zip(lines, texts, strict=False)
            ]
    if len(lost) > _PAIRS_NAMED:
        lines.append(f"  and id {list_some(lost['id'].iloc[_PAIRS_NAMED:], 40)}")
    return [f"It newly gets {count(len(lost), 'pair')} wrong:", *lines]
