"""How figures and metrics are written. All views share this, so that none rounds differently."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import pandas as pd

from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._estimates import OWN

CLASSES = ("not a paraphrase", "paraphrase")
TITLES = {
    "accuracy": "Accuracy",
    "pr_auc": "PR-AUC",
    "average_precision": "Average precision",
    "f1": "F1",
    "roc_auc": "ROC AUC",
}
DEFINITIONS = {
    "accuracy": "Accuracy is the share of pairs that a model answers correctly.",
    "pr_auc": "PR-AUC, the area under the precision-recall curve, is how well the scores rank "
    "paraphrases above other pairs, whatever the threshold.",
    "average_precision": "Average precision is the area under the precision-recall curve taken in "
    "steps, which tied scores cannot inflate.",
    "f1": "F1 is the harmonic mean of precision and recall for the paraphrases.",
    "roc_auc": "ROC AUC is the chance that a paraphrase gets a higher score than another pair.",
}
UNDEFINED, TIED = "–", "n/a"
BRACKETS = "Brackets hold 95% confidence intervals."
UNANSWERED_MEANS = (
    "A pair that a model left unanswered counts as wrong, and ranks below all answered pairs."
)


def percent(rate: float, decimals: int = 1) -> str:
    """Write a rate in percent, without the sign.

    A half goes to the even digit, so an accuracy and its error always add up to 100.
    """
    if pd.isna(rate):
        return UNDEFINED
    return f"{100 * Decimal(f'{rate:.12f}'):z.{decimals}f}"


def figure_text(
    figure: Mapping[Any, Any], marks: str = "", *, interval: bool = True, decimals: int = 1
) -> str:
    """Write a row of the estimates as "84.0 ± 1.2† [81.0, 86.7]", less the parts that it lacks."""
    if pd.isna(figure["value"]):
        return TIED if figure.get("inflated") else UNDEFINED
    text = percent(figure["value"], decimals)
    if figure.get("sd", 0) > 1e-9:
        text += f" ± {percent(figure['sd'], decimals)}"
    text += marks
    if interval and pd.notna(figure.get("low")):
        text += f" [{percent(figure['low'], decimals)}, {percent(figure['high'], decimals)}]"
    return text


def figure_texts(table: pd.DataFrame, column: str) -> list[str]:
    """Write a column's figures, each with the interval in its row."""
    return [figure_text(row) for row in table.assign(value=table[column]).to_dict("records")]


def p_text(p: float) -> str:
    """Write a p-value. One just below 0.05 does not round up to it."""
    if pd.isna(p):
        return UNDEFINED
    if p < 0.001:
        return "<0.001"
    return "<0.050" if 0.0495 <= p < 0.05 else f"{p:.3f}"


def metric_title(metric: str, beside: Iterable[str] = ()) -> str:
    """Name a metric, with its threshold if the metrics `beside` it have another."""
    if metric.endswith(OWN):
        return f"{TITLES[metric.removesuffix(OWN)]} at own threshold"
    if metric + OWN in beside:
        return f"{TITLES[metric]} at {THRESHOLD}"
    return TITLES[metric]


def in_a_sentence(title: str) -> str:
    """Lower a title's first letter, unless it starts with an abbreviation."""
    return title[0].lower() + title[1:] if title[1].islower() else title


def joined(parts: Iterable[str]) -> str:
    """Write "a, b and c"."""
    texts = list(parts)
    return f"{', '.join(texts[:-1])} and {texts[-1]}" if len(texts) > 1 else "".join(texts)


def with_unanswered(name: str, share: float) -> str:
    """Add to a model's name the share of pairs that it left unanswered, if there are any."""
    if not share:
        return name
    amount = percent(share) if share >= 0.001 else "under 0.1"
    return f"{name} ({amount}% unanswered)"
