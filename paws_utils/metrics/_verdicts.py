"""The answer to "which model is better?", read from a comparison's estimates and tests."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from paws_utils._core.errors import list_some
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._comparison import Comparison
from paws_utils.metrics._estimates import OWN
from paws_utils.metrics._published import published_results
from paws_utils.metrics._wording import joined, percent


def verdict(comparison: Comparison) -> str:
    """Name the most accurate model at 0.5 and, where runs have them, at their own thresholds."""
    data, labels = comparison._data_name, comparison.labels
    # A published model beside these may be better still.
    is_among_published = len(labels) > 1 and len(published_results(comparison))
    among = f" of the {len(labels)} models that were run," if is_among_published else ""
    if comparison.is_suite:
        best = next(iter(comparison.runs))
        what = "the lowest overall error," if len(labels) > 1 else "an overall error of"
        error = percent(comparison._suite_error(best))
        return f"On {data},{among} {labels[best]} has {what} {error}%."

    openings = {"accuracy": f"On {data}"}
    if comparison._has_own_thresholds:
        openings = {
            "accuracy": f"On {data} at a threshold of {THRESHOLD}",
            "accuracy" + OWN: f"On {data} at the models' own thresholds",
        }
    ranking_metric = comparison._at_ranking_threshold("accuracy")
    sentences = []
    for metric in sorted(openings, key=lambda metric: metric != ranking_metric):
        estimates, tests = comparison._measure([metric])
        ranked = ranked_models(estimates)
        what = "the highest accuracy," if len(ranked) > 1 else "an accuracy of"
        best, value = labels[ranked.index[0]], percent(ranked["value"].iloc[0])
        sentences.append(f"{openings[metric]},{among} {best} has {what} {value}%.")
        sentences += rivals(ranked, tests, labels)
        sentences += [
            text for text in _constant_answers(comparison, metric) if text not in sentences
        ]
    return " ".join(sentences)


def ranked_models(estimates: pd.DataFrame) -> pd.DataFrame:
    """Sort one figure for each model, the highest first, with the models as row labels."""
    return estimates.set_index("model").sort_values("value", ascending=False, kind="stable")


def rivals(ranked: pd.DataFrame, tests: pd.DataFrame, labels: Mapping[str, str]) -> list[str]:
    """Say which models are not significantly worse than the first, and what the test could see."""
    if len(ranked) < 2:
        return []
    best, others = ranked.index[0], ranked.iloc[1:]
    close = others.index[others["among_best"]]
    if close.empty:
        return ["Every other model is significantly worse."]
    verb = "is" if len(close) == 1 else "are"
    names = [labels[model] for model in close]
    subject = joined(names) if len(names) <= 5 else list_some(names)
    test = tests[(tests["model_a"] == best) & (tests["model_b"] == close[0])]
    return [
        f"{subject} {verb} not significantly worse.",
        *_power(test.to_dict("records")[0], names[0]),
    ]


def _power(test: Mapping[Any, Any], rival: str) -> list[str]:
    if pd.isna(test["detectable"]):
        return []
    if test["detectable"] > 1:
        return [f"Against {rival}, there are too few seeds or pairs to show any gap reliably."]
    sentence = (
        f"Against {rival}, these pairs can reliably show a gap of {percent(test['detectable'])} "
        "points or more"
    )
    if test["pairs_needed"] > test["n"]:
        pairs = float(f"{test['pairs_needed']:.2g}")
        sentence += (
            f"; the gap of {percent(test['difference'])} would need about {pairs:,.0f} pairs"
        )
    return [f"{sentence}."]


def _constant_answers(comparison: Comparison, metric: str) -> list[str]:
    answers = {model: comparison._one_answer(model, metric) for model in comparison.runs}
    clauses = [
        f"{comparison.names[model]} answers {answer}" for model, answer in answers.items() if answer
    ]
    if not clauses:
        return []
    whose = "its" if len(clauses) == 1 else "their"
    return [
        f"{joined(clauses)} to nearly every pair, so {whose} accuracy only reflects how common "
        "each label is."
    ]
