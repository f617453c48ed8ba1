"""One run's tables and sentences."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count
from paws_utils._stats import measures
from paws_utils._stats.measures import THRESHOLD, UNANSWERED
from paws_utils.metrics._threshold import (
    threshold_origin,
    threshold_record,
    threshold_text,
)
from paws_utils.metrics._wording import (
    BRACKETS,
    CLASSES,
    DEFINITIONS,
    TIED,
    figure_text,
    percent,
)

_RATE_TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "false_hit_rate": "False positive rate",
    "accuracy": "Accuracy",
}
_RATES_MEAN = (
    "Precision is the share of the accepted pairs that are paraphrases, recall the share of the "
    "paraphrases that are accepted, and the false positive rate the share of the other pairs that "
    "are accepted."
)
_GUESSES_MEAN = (
    "The majority baseline always gives the more common answer. Chance is the PR-AUC of random "
    "scores, which is the share of paraphrases."
)


def verdict(metrics: Mapping[str, Any]) -> str:
    """Say in a sentence what the result of `measure`, or a run's `metrics`, amounts to."""
    if "suite_error" in metrics:
        return f"The overall error is {percent(metrics['suite_error'])}%; lower is better."
    low, high = metrics["accuracy_ci"] or (0, 1)
    guess = metrics["majority_accuracy"]
    if low > guess:
        relation = "better than"
    elif high < guess:
        relation = "worse than"
    else:
        relation = "not significantly different from"
    answer = "yes" if 2 * metrics["positives"] > metrics["n"] else "no"
    return (
        f"Accuracy at {THRESHOLD} is {percent(metrics['accuracy'])}% on "
        f"{count(metrics['n'], 'pair')}, which is {relation} always answering {answer} "
        f"({percent(guess)}%)."
    )


def findings(metrics: Mapping[str, Any], one_answer: str) -> list[str]:
    """Say how well a run does at 0.5, where it may give `one_answer`, and at its own threshold."""
    sentences = [verdict(metrics)]
    if one_answer:
        sentences.append(
            f"At {THRESHOLD} it answers {one_answer} to nearly every pair, so that figure only "
            "reflects how common each label is."
        )
    record = threshold_record(metrics)
    if record.get("threshold") is not None and "suite_error" not in metrics:
        sentences.append(
            f"At its own threshold, {threshold_text(metrics)}, accuracy is "
            f"{percent(record['accuracy'])}%. That threshold was {threshold_origin(metrics)}."
        )
    return sentences


def metric_table(metrics: Mapping[str, Any]) -> pd.DataFrame:
    """Lay out the result of `measure`, or a run's `metrics`, beside what guessing would get.

    The columns are metric, value, low and high. A PR-AUC that tied scores inflate is NaN.
    """
    if "accuracy" not in metrics:
        raise InputError(metrics["warnings"][0])  # The pairs have no labels.

    def row(title: str, record: Mapping[str, Any], key: str) -> tuple[Any, ...]:
        return title, record[key], *(record.get(f"{key}_ci") or (np.nan, np.nan))

    if "suite_error" in metrics:
        rows = [row(f"Overall error at {THRESHOLD}", metrics, "suite_error")]
    else:
        pr_auc = {"pr_auc": np.nan} if _has_inflated_area(metrics) else metrics
        rows = [
            row(f"Accuracy at {THRESHOLD}", metrics, "accuracy"),
            row("PR-AUC", pr_auc, "pr_auc"),
            row("Average precision", metrics, "average_precision"),
        ]
        record = threshold_record(metrics)
        if record.get("threshold") is not None:
            at = threshold_text(metrics)
            titles = {key: title for key, title in _RATE_TITLES.items() if key in record}
            rows += [row(f"{title} at {at}", record, key) for key, title in titles.items()]
        rows.append(row("Majority baseline: accuracy", metrics, "majority_accuracy"))
        rows.append(("Chance: PR-AUC", metrics["positives"] / metrics["n"], np.nan, np.nan))
    if metrics["unanswered"]:
        rows.append(("Unanswered", metrics["unanswered"] / metrics["n"], np.nan, np.nan))
    table = pd.DataFrame(rows, columns=["metric", "value", "low", "high"])
    return table.astype({"value": float})


def _has_inflated_area(metrics: Mapping[str, Any]) -> bool:
    areas = np.array([metrics["pr_auc"], metrics["average_precision"]], dtype=float)
    return bool(measures.is_inflated(*areas))


def metric_view(metrics: Mapping[str, Any]) -> tuple[pd.DataFrame, str]:
    """Return `metric_table` as text in percent, and a caption that explains its terms."""
    table = metric_table(metrics)
    texts = pd.Series([figure_text(row) for row in table.to_dict("records")])
    if "suite_error" in metrics:
        terms = ["The overall error is the mean over the suite's objectives of their sets' errors."]
    else:
        terms = [DEFINITIONS[name] for name in ("accuracy", "pr_auc", "average_precision")]
        if table["metric"].str.startswith("Precision").any():
            terms.append(_RATES_MEAN)
        terms.append(_GUESSES_MEAN)
        if _has_inflated_area(metrics):
            texts[table["metric"] == "PR-AUC"] = TIED
    return pd.DataFrame({"Metric": table["metric"], "Percent": texts}), " ".join([BRACKETS, *terms])


def confusion_table(scores: pd.DataFrame, *, threshold: float = THRESHOLD) -> pd.DataFrame:
    """Count the pairs by label (rows) and by the model's answer at `threshold` (columns)."""
    answers = {"no": 0, "yes": 1}
    if scores["score"].hasnans:
        answers["none"] = UNANSWERED
    predicted = measures.predictions(scores["score"], threshold)
    labels = scores["label"].to_numpy()
    counts = {
        name: np.bincount(labels[predicted == code], minlength=2) for name, code in answers.items()
    }
    return pd.DataFrame(counts, index=pd.Index(CLASSES, name="label"))


def class_table(scores: pd.DataFrame, *, threshold: float = THRESHOLD) -> pd.DataFrame:
    """Return precision, recall and F1 for each class. Unanswered pairs lower recall."""
    confusion = confusion_table(scores, threshold=threshold).reset_index(drop=True)
    right = pd.Series(np.diag(confusion))
    predicted, pairs = confusion[["no", "yes"]].sum().to_numpy(), confusion.sum(axis=1)
    return pd.DataFrame(
        {
            "class": CLASSES,
            "precision": right / predicted,
            "recall": right / pairs,
            "f1": 2 * right / (predicted + pairs),
            "pairs": pairs,
        }
    )
