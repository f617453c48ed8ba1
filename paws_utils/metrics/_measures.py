"""One run's scores (id, group, label, score) as metrics and tables."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import (
    auc,
    average_precision_score,
    precision_recall_curve,
    precision_recall_fscore_support,
)

from paws_utils._core.checks import (
    Count,
    Whole,
    checked,
)
from paws_utils._core.errors import InputError, count, few_groups
from paws_utils._core.notes import remarks, warn
from paws_utils._stats import Bools, Floats, Ints, measures
from paws_utils._stats.bootstrap import RESAMPLES, interval, resampling_units, variance
from paws_utils._stats.measures import MEASURES, THRESHOLD, UNANSWERED
from paws_utils.scorers import check_probabilities

CLASSES = ("not a paraphrase", "paraphrase")
TITLES = {"accuracy": "Accuracy", "pr_auc": "PR-AUC", "average_precision": "Average precision"}
_RATES = {
    "precision": "Precision",
    "recall": "Recall",
    "false_hit_rate": "False-hit rate",
    "accuracy": "Accuracy",
}
_LARGEST_AREA_GAP = 0.01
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


def answered(labels: ArrayLike, scores: ArrayLike) -> tuple[Ints, Floats]:
    """Leave out the unanswered pairs."""
    truth, values = to_arrays(labels, scores)
    return truth[~np.isnan(values)], values[~np.isnan(values)]


def accuracy(labels: ArrayLike, scores: ArrayLike, *, threshold: float | None = None) -> float:
    """Return the share of all pairs, answered or not, that are predicted correctly.

    The cut is 0.5. Scores that are neither probabilities nor cosines need their `threshold`.
    """
    truth, values = to_arrays(labels, scores)
    if threshold is None and (np.abs(values).round(5) > 1).any():
        raise InputError(
            "Some scores lie outside -1..1, so a cut at 0.5 would misread them. Give threshold: "
            "0 for logits, or 50 for percentages."
        )
    cut = THRESHOLD if threshold is None else threshold
    return float(measures.is_right(truth, values, cut).mean())


def pr_auc(labels: ArrayLike, scores: ArrayLike) -> float:
    """Return the trapezoid area under the precision-recall curve; NaN with one class only."""
    truth, values = answered(labels, scores)
    if len(np.unique(truth)) < 2:
        return np.nan
    precision, recall, _ = precision_recall_curve(truth, values)
    return float(auc(recall, precision))


def average_precision(labels: ArrayLike, scores: ArrayLike) -> float:
    """Return the step area under the curve, which ties cannot inflate; NaN with one class only."""
    truth, values = answered(labels, scores)
    return float(average_precision_score(truth, values)) if len(np.unique(truth)) == 2 else np.nan


def is_lifted(trapezoid: ArrayLike, steps: ArrayLike) -> Bools:
    """Tell where ties lift PR-AUC so far over average precision that it measures no ranking."""
    return np.asarray(np.subtract(trapezoid, steps) > _LARGEST_AREA_GAP)


def ranking_area(leaderboard: pd.DataFrame) -> str:
    """Name the area on which these models are compared: PR-AUC, unless one's is left out."""
    left_out = leaderboard["pr_auc"].isna() & leaderboard["average_precision"].notna()
    return "average_precision" if left_out.any() else "pr_auc"


def point_measures(scores: pd.DataFrame) -> list[float]:
    """Return the values of MEASURES."""
    rules = partial(accuracy, threshold=THRESHOLD), pr_auc, average_precision
    return [rule(scores["label"], scores["score"]) for rule in rules]


@checked
def measure(
    scores: pd.DataFrame, *, seed: Whole = 0, resamples: Count = RESAMPLES
) -> dict[str, Any]:
    """Return accuracy at 0.5, PR-AUC and average precision with 95% intervals, and warnings.

    `scores` has the columns label and score, and group if some pairs are not independent.
    The scores are probabilities, unless `scores.attrs["kind"]` is "similarity". An undefined value
    is NaN, and its interval is None.

    >>> scores = pd.DataFrame({"label": [0, 0, 1, 1], "score": [0.1, 0.4, 0.35, 0.8]})
    >>> metrics = measure(scores)
    >>> metrics["accuracy"], round(metrics["pr_auc"], 3)
    (0.75, 0.792)
    """
    labels, given = to_arrays(scores["label"], scores["score"])
    if scores.attrs.get("kind") != "similarity":
        try:
            check_probabilities(given)
        except InputError:
            raise InputError(
                "Some scores lie outside 0..1, so a cut at 0.5 would misread them. Pass logits "
                'through scipy.special.expit. For cosines, set scores.attrs["kind"] = "similarity".'
            ) from None
    values = point_measures(scores)
    units = resampling_units(len(scores), scores.get("group"))
    models = [(given, THRESHOLD)]
    draws = measures.resample_measures(labels, models, units, resamples=resamples, seed=seed)
    metrics: dict[str, Any] = {
        "n": len(scores),
        "positives": int(labels.sum()),
        "unanswered": int(scores["score"].isna().sum()),
    }
    ends = interval(values, variance(draws[:, 0]), measures.informative_units(labels, given, units))
    for name, value, low, high in zip(MEASURES, values, *ends, strict=True):
        metrics[name] = value
        metrics[f"{name}_ci"] = None if np.isnan(low) else [float(low), float(high)]
    metrics["majority_accuracy"] = float(max(labels.mean(), 1 - labels.mean()))
    metrics["resampling"] = {
        "unit": "group" if units.by_group else "row",
        "units": units.size,
        "resamples": resamples,
        "seed": seed,
    }
    if "kind" in scores.attrs:
        metrics["score_kind"] = scores.attrs["kind"]
    with remarks() as said:
        warn(*scores.attrs.get("warnings", ()))
        if "group" in scores and not units.by_group:
            warn(few_groups(scores["group"]))
        _warn_about(metrics)
    return metrics | {"warnings": said.warnings}


def _warn_about(metrics: dict[str, Any]) -> None:
    if metrics["unanswered"]:
        warn(
            f"Unanswered: {metrics['unanswered']:,} of {count(metrics['n'], 'pair')}. These count "
            "as wrong in accuracy, and are left out of PR-AUC and calibration."
        )
    gap = metrics["pr_auc"] - metrics["average_precision"]
    if np.isnan(gap):
        warn("PR-AUC and average precision are undefined: they need answers in both classes.")
    elif gap > _LARGEST_AREA_GAP:
        warn("PR-AUC is left out, as tied scores inflate it. Average precision takes its place.")
    elif gap < -_LARGEST_AREA_GAP:
        warn(f"PR-AUC is {-gap:.3f} below average precision, as with few pairs or few scores.")


def verdict(metrics: dict[str, Any]) -> str:
    """Say in a sentence what the result of `measure` amounts to."""
    if "suite_error" in metrics:
        return f"The overall error is {metrics['suite_error']:.1%}. 09_suite gives it by set."
    (low, high), floor = metrics["accuracy_ci"] or (0, 1), metrics["majority_accuracy"]
    word = "better" if low > floor else "worse" if high < floor else "not significantly better"
    return (
        f"Accuracy is {metrics['accuracy']:.1%} on {count(metrics['n'], 'pair')}, which is {word} "
        f"than always answering with the larger class ({floor:.1%})."
    )


def metric_table(metrics: dict[str, Any]) -> pd.DataFrame:
    """Lay out the result of `measure`, beside what guessing would get."""
    if "accuracy" not in metrics:
        raise InputError(metrics["warnings"][0])  # the pairs have no labels
    if "suite_error" in metrics:
        overall = ("Overall error at 0.5: the mean over objectives", metrics["suite_error"])
        return pd.DataFrame([overall], columns=["metric", "value"])

    def row(title: str, found: dict[str, Any], name: str) -> tuple[Any, ...]:
        return title, found[name], *(found.get(f"{name}_ci") or (np.nan, np.nan))

    if is_lifted(*np.array([metrics["pr_auc"], metrics["average_precision"]], dtype=float)):
        metrics = metrics | {"pr_auc": np.nan, "pr_auc_ci": None}
    titles = TITLES | {"accuracy": f"Accuracy at {THRESHOLD}"}
    rows = [row(titles[name], metrics, name) for name in MEASURES]
    if tuned := metrics.get("tuned"):
        title = f"Accuracy at {tuned['threshold']:.6g}, chosen on {tuned['chosen_on']}"
        rows.append(row(title, tuned, "accuracy"))
    if (cut := (point := metrics.get("operating_point", {})).get("threshold")) is not None:
        rows += [row(f"{title} at {cut:.6g}", point, name) for name, title in _RATES.items()]
    rows.append(row("Majority baseline: accuracy", metrics, "majority_accuracy"))
    rows.append(("Chance: precision", metrics["positives"] / metrics["n"], np.nan, np.nan))
    return pd.DataFrame(rows, columns=["metric", "value", "low", "high"])


def class_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Return precision, recall and F1 at 0.5 for each class. Unanswered pairs lower recall."""
    precision, recall, f1, pairs = precision_recall_fscore_support(
        scores["label"], measures.predictions(scores["score"]), labels=[0, 1], zero_division=np.nan
    )
    columns = {"precision": precision, "recall": recall, "f1": f1, "pairs": pairs.astype(int)}
    return pd.DataFrame({"class": CLASSES, **columns})


def confusion_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Count the pairs by label (rows) and by answer at 0.5 (columns)."""
    answers = {"no": 0, "yes": 1} | ({"none": UNANSWERED} if scores["score"].hasnans else {})
    predicted, labels = measures.predictions(scores["score"]), scores["label"].to_numpy()
    counts = {
        name: np.bincount(labels[predicted == code], minlength=2) for name, code in answers.items()
    }
    return pd.DataFrame(counts, index=pd.Index(CLASSES, name="label"))


def pr_curve(scores: pd.DataFrame) -> pd.DataFrame:
    """Return threshold, precision and recall, by rising threshold; no rows with one class only.

    The first precision is the chance level. The last row is the point where recall is 0.
    """
    labels, values = answered(scores["label"], scores["score"])
    if len(np.unique(labels)) < 2:
        return pd.DataFrame(columns=["threshold", "precision", "recall"], dtype=float)
    precision, recall, thresholds = precision_recall_curve(labels, values)
    columns = {"threshold": np.r_[thresholds, np.nan], "precision": precision, "recall": recall}
    return pd.DataFrame(columns)


def calibration(scores: pd.DataFrame) -> tuple[dict[str, float], pd.DataFrame]:
    """Return the Brier score and the expected calibration error, and the ten bins behind it.

    Both are NaN where no pair is answered. They mean something for probabilities only.
    """
    labels, values = answered(scores["label"], scores["score"])
    bins = (values * _CALIBRATION_BINS).astype(int).clip(0, _CALIBRATION_BINS - 1)
    pairs = pd.DataFrame({"bin_from": bins / _CALIBRATION_BINS, "score": values, "label": labels})
    table = pairs.groupby("bin_from", as_index=False).agg(
        pairs=("label", "size"), mean_score=("score", "mean"), paraphrase_share=("label", "mean")
    )
    gaps = (table["mean_score"] - table["paraphrase_share"]).abs() * table["pairs"]
    brier = ((pairs["score"] - pairs["label"]) ** 2).mean()
    return {"brier": float(brier), "ece": gaps.sum() / len(pairs) if len(pairs) else np.nan}, table
