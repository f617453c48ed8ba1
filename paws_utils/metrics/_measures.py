"""One model's scores as metrics: on plain arrays, or with intervals as metrics.json has them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paws_utils._core.checks import Count, Whole, checked
from paws_utils._core.errors import InputError, count, few_groups
from paws_utils._stats import Floats, Ints, measures
from paws_utils._stats.bootstrap import RESAMPLES, resampling_units
from paws_utils._stats.measures import LARGEST_TIE_LIFT, THRESHOLD
from paws_utils.metrics._estimates import OWN, Design, Scored, estimate
from paws_utils.metrics._parts import SUITE_COLUMNS, Parts
from paws_utils.metrics._wording import UNANSWERED_MEANS

PROTOCOL = ("accuracy", "pr_auc", "average_precision")
# The metrics at a run's own threshold, by their keys in metrics.json.
RATES = {
    "precision": "precision",
    "recall": "recall",
    "false_hit_rate": "false_positive_rate",
    "accuracy": "accuracy",
}
_POOLED = (
    "Accuracy and PR-AUC pooled over a suite's sets mean nothing, since the sets differ in size "
    "and most hold one label. Report the overall error, and the error in each set."
)
# How the warnings start that explain a run's own figures. A comparison explains its own.
ABOUT_FIGURES = ("PR-AUC", "Unanswered:", "Accuracy and PR-AUC pooled")
_CALIBRATION_BINS = 10


def to_arrays(labels: ArrayLike, scores: ArrayLike) -> tuple[Ints, Floats]:
    """Return labels and scores as arrays, or refuse what cannot be measured."""
    truth, values = np.asarray(labels), np.asarray(scores, dtype=np.float64)
    if truth.ndim != 1 or truth.shape != values.shape or not len(truth):
        raise InputError(f"Give one score for each label, not {values.shape} for {truth.shape}.")
    if not np.isin(truth, (0, 1)).all():
        raise InputError("Labels must be 0 or 1. Give the labels first and the scores second.")
    if np.isinf(values).any():
        raise InputError("Scores must be finite. Use NaN for an unanswered pair.")
    return truth.astype(np.int64), values


def accuracy(labels: ArrayLike, scores: ArrayLike, *, threshold: float | None = None) -> float:
    """Return the share of pairs that are predicted correctly. A NaN score counts as wrong.

    A score of at least `threshold` predicts a paraphrase. The default, 0.5, suits probabilities
    and cosines; for other scores the threshold has to be given.

    >>> accuracy([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    truth, values = to_arrays(labels, scores)
    if threshold is None and (np.abs(values).round(5) > 1).any():
        raise InputError(
            "Some scores lie outside -1..1, so a threshold of 0.5 would misread them. Give "
            "threshold: 0 for logits, or 50 for percentages."
        )
    right = measures.is_right(truth, values, THRESHOLD if threshold is None else threshold)
    return float(right.mean())


def pr_auc(labels: ArrayLike, scores: ArrayLike) -> float:
    """Return the trapezoid area under the precision-recall curve, as the PAWS paper defines it.

    A NaN score ranks below all others. With one class only, the area is undefined and NaN.

    >>> round(pr_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), 4)
    0.7917
    """
    return float(_pr_areas(labels, scores)[0])


def average_precision(labels: ArrayLike, scores: ArrayLike) -> float:
    """Return the area under the precision-recall curve in steps, which ties cannot inflate.

    A NaN score ranks below all others. With one class only, the area is undefined and NaN.

    >>> round(average_precision([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), 4)
    0.8333
    """
    return float(_pr_areas(labels, scores)[1])


def _pr_areas(labels: ArrayLike, scores: ArrayLike) -> Floats:
    truth, values = to_arrays(labels, scores)
    ranking = measures.Ranking(truth, values, resampling_units(len(truth)))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(ranking.pr_areas(np.ones((1, len(truth)), dtype=np.int64))[0])


@checked
def measure(
    scores: pd.DataFrame, *, seed: Whole = 0, resamples: Count = RESAMPLES
) -> dict[str, Any]:
    """Return accuracy at 0.5, PR-AUC and average precision with 95% intervals, and warnings.

    `scores` has the columns label and score, and group if some pairs are not independent.
    The scores are probabilities, unless `scores.attrs["kind"]` is "similarity". The intervals come
    from `resamples` resamples, drawn with `seed`. An undefined value is NaN, and its interval None.

    >>> scores = pd.DataFrame({"label": [0, 0, 1, 1], "score": [0.1, 0.4, 0.35, 0.8]})
    >>> metrics = measure(scores)
    >>> metrics["accuracy"], round(metrics["pr_auc"], 3)
    (0.75, 0.792)
    """
    labels, values = to_arrays(scores["label"], scores["score"])
    if scores.attrs.get("kind") != "similarity" and (np.abs(values - 0.5).round(5) > 0.5).any():
        raise InputError(
            "Some scores lie outside 0..1, so a threshold of 0.5 would misread them. Pass logits "
            'through scipy.special.expit. For cosines, set scores.attrs["kind"] = "similarity".'
        )
    design = _design(scores, seed, resamples)
    table = estimate(design, {"": [Scored(values)]}, PROTOCOL, keep_inflated=True).table
    metrics: dict[str, Any] = {
        "n": len(scores),
        "positives": int(labels.sum()),
        "unanswered": int(np.isnan(values).sum()),
        **_with_intervals(table.set_axis(list(PROTOCOL))),
        "majority_accuracy": float(max(labels.mean(), 1 - labels.mean())),
        "resampling": {
            "unit": "group" if design.units.by_group else "row",
            "units": design.units.size,
            "resamples": resamples,
            "seed": seed,
        },
    }
    if "kind" in scores.attrs:
        metrics["score_kind"] = scores.attrs["kind"]
    warnings = list(scores.attrs.get("warnings", ()))
    if "group" in scores and not design.units.by_group:
        warnings.append(few_groups(scores["group"]))
    return metrics | {"warnings": warnings + _figure_warnings(metrics)}


def rates_at(scores: pd.DataFrame, threshold: float, seed: int, resamples: int) -> dict[str, Any]:
    """Return the RATES at a threshold on the scale of the scores, with their intervals."""
    run = Scored(scores["score"].to_numpy(), threshold)
    metrics = [metric + OWN for metric in RATES.values()]
    table = estimate(_design(scores, seed, resamples), {"": [run]}, metrics).table
    return _with_intervals(table.set_axis(list(RATES)))


def measure_split(
    scores: pd.DataFrame, pairs: pd.DataFrame, seed: int, resamples: int
) -> dict[str, Any]:
    """Return the result of `measure`, with a suite's error and calibration where they apply."""
    metrics = measure(scores, seed=seed, resamples=resamples)
    if set(SUITE_COLUMNS) <= set(pairs):
        design = _design(scores, seed, resamples, Parts.by_columns(pairs[SUITE_COLUMNS]))
        table = estimate(design, {"": [Scored(scores["score"].to_numpy())]}, ["accuracy"]).table
        metrics |= _with_intervals(as_errors(table).tail(1).set_axis(["suite_error"]))
        # The warnings on pooled areas would only distract.
        others = [text for text in metrics["warnings"] if not text.startswith("PR-AUC")]
        metrics["warnings"] = [_POOLED, *others]
    if metrics["score_kind"] == "probability":
        metrics |= calibration(scores)[0]
    return metrics


def as_errors(accuracies: pd.DataFrame) -> pd.DataFrame:
    """Turn estimates of accuracy into estimates of error."""
    return accuracies.assign(
        value=1 - accuracies["value"], low=1 - accuracies["high"], high=1 - accuracies["low"]
    )


def _design(scores: pd.DataFrame, seed: int, resamples: int, parts: Parts | None = None) -> Design:
    units = resampling_units(len(scores), scores.get("group"))
    labels = scores["label"].to_numpy(np.int64)
    return Design(labels, units, parts or Parts.whole(len(scores)), seed, resamples)


def _with_intervals(estimates: pd.DataFrame) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for name, row in estimates.to_dict("index").items():
        record[str(name)] = row["value"]
        record[f"{name}_ci"] = None if np.isnan(row["low"]) else [row["low"], row["high"]]
    return record


def _figure_warnings(metrics: Mapping[str, Any]) -> list[str]:
    warnings = []
    if metrics["unanswered"]:
        pairs = count(metrics["n"], "pair")
        warnings.append(f"Unanswered: {metrics['unanswered']:,} of {pairs}. {UNANSWERED_MEANS}")
    lift = metrics["pr_auc"] - metrics["average_precision"]
    if np.isnan(lift):
        warnings.append("PR-AUC and average precision are undefined: they need both labels.")
    elif lift > LARGEST_TIE_LIFT:
        warnings.append(
            "PR-AUC is left out, because the model gives many pairs the same score, and such ties "
            "inflate it. Read average precision instead."
        )
    elif lift < -LARGEST_TIE_LIFT:
        warnings.append(
            f"PR-AUC is {-100 * lift:.1f} points below average precision. The two differ like this "
            "when there are few pairs, or few distinct scores."
        )
    return warnings


def calibration(scores: pd.DataFrame) -> tuple[dict[str, float], pd.DataFrame]:
    """Return the Brier score and the expected calibration error, and the ten bins behind it.

    `scores` has the columns label and score, which should be probabilities. Unanswered pairs are
    left out, and both figures are NaN if none is answered.
    """
    labels, values = to_arrays(scores["label"], scores["score"])
    pairs = pd.DataFrame({"score": values, "label": labels}).dropna()
    bins = (pairs["score"] * _CALIBRATION_BINS).astype(int).clip(0, _CALIBRATION_BINS - 1)
    table = (
        pairs.assign(bin_from=bins / _CALIBRATION_BINS)
        .groupby("bin_from", as_index=False)
        .agg(
            pairs=("label", "size"),
            mean_score=("score", "mean"),
            paraphrase_share=("label", "mean"),
        )
    )
    gaps = (table["mean_score"] - table["paraphrase_share"]).abs()
    figures = {
        "brier": float(((pairs["score"] - pairs["label"]) ** 2).mean()),
        "ece": float(np.average(gaps, weights=table["pairs"])) if len(pairs) else np.nan,
    }
    return figures, table
