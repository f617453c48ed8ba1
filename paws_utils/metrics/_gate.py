"""A check for continuous integration: is a new model at least nearly as accurate as the old one?"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._stats import Bools, Floats
from paws_utils._stats.measures import is_right
from paws_utils.metrics._comparison import Comparison, find_model
from paws_utils.metrics._estimates import OWN
from paws_utils.metrics._run import Run
from paws_utils.metrics._threshold import threshold_text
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
    old = find_model(baseline, comparisons)
    if not old:
        raise InputError("A check needs a baseline: the name of a model, a run, or its folder.")
    passed, failed = [], []
    for comparison in comparisons:
        if old not in comparison.runs:
            raise InputError(
                f"The baseline {old} has no run on the pairs of {comparison.title}, so "
                f"{list_some(comparison.runs)} cannot be checked there. If the pairs have changed, "
                "score the baseline again, or measure its stored scores with evaluate(run, pairs)."
            )
        metric = "accuracy" + OWN if comparison.has_own_thresholds else "accuracy"
        tests = comparison.measure_overall([metric], data_dir)[1]
        for test in tests[tests["model_b"] == old].to_dict("records"):
            result = _result(comparison, test)
            if test["low"] > -tolerance or _is_unchanged(comparison, test["model_a"], old):
                passed.append(f"{result} It passes.")
            else:
                new_errors = _new_errors(comparison, test["model_a"], old, data_dir)
                failed.append("\n".join([f"{result} {_reason(test, tolerance)}", *new_errors]))
    if not passed and not failed:
        raise InputError(f"There is no model to check against {old}. Compare it with the new one.")
    return passed, failed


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
        thresholds = dict.fromkeys(threshold_text(run.metrics) for run in comparison.runs[model])
        return f"{comparison.labels[model]} (threshold {', '.join(thresholds)})"

    return (
        f"On {comparison.names[comparison.title]}, the accuracy of {described(test['model_a'])} "
        f"minus that of {described(test['model_b'])} is {percent(test['difference'])} points, with "
        f"a 95% interval from {percent(test['low'])} to {percent(test['high'])}."
    )


def _reason(test: Mapping[Any, Any], tolerance: float) -> str:
    allowed = f"the {100 * tolerance:g} points that are tolerated"
    if test["high"] < -tolerance:
        return f"It fails: it is worse by more than {allowed}."
    if test["high"] < 0:
        return f"It fails: it is worse, and perhaps by more than {allowed}."
    return (
        f"It fails: {count(test['n'], 'pair is', 'pairs are')} too few to tell whether it is worse "
        f"by more than {allowed}. Add pairs, or raise the tolerance."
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
    if sentences := _sentences(run, is_lost, data_dir):
        lines = [f"{line}: {text}" for line, text in zip(lines, sentences, strict=True)]
    if len(lost) > _PAIRS_NAMED:
        lines.append(f"  and id {list_some(lost['id'].iloc[_PAIRS_NAMED:], 40)}")
    return [f"It newly gets {count(len(lost), 'pair')} wrong:", *lines]


def _sentences(run: Run, is_lost: Bools, data_dir: str | Path) -> list[str]:
    """Quote the first lost pairs, unless they are not at hand or may not go into a shared log."""
    if run.terms:
        return []
    try:
        pairs = run.load_pairs(data_dir).pairs
    except InputError:
        return []
    first_pairs = pairs.loc[is_lost, SENTENCES].head(_PAIRS_NAMED).to_numpy()
    return [f"{first[:200]!r} / {second[:200]!r}" for first, second in first_pairs]
