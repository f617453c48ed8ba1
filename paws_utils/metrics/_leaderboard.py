"""A comparison's leaderboard and pairwise tests: as figures, and laid out for reading."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core import export
from paws_utils._core.display import cell_text, table_text
from paws_utils._stats.inference import mcnemar_p
from paws_utils._stats.measures import THRESHOLD, is_right
from paws_utils.metrics._captions import legend
from paws_utils.metrics._comparison import Comparison
from paws_utils.metrics._estimates import OWN, TEST_FIGURES, in_order, once_each
from paws_utils.metrics._names import paper_names
from paws_utils.metrics._threshold import thresholds_text
from paws_utils.metrics._wording import (
    BRACKETS,
    figure_text,
    figure_texts,
    metric_title,
    p_text,
    percent,
)

_MOST_COUPLES = 15
_STAR_MEANS = (
    "* marks the highest figure of a column and any that is not significantly worse (paired test "
    "at the 5% level, corrected for the number of tests by Holm's method)."
)


def _column_names(comparison: Comparison) -> dict[str, str]:
    """Name each metric's columns. `accuracy` is always the one that the models are ranked by."""
    names = {metric: metric for metric in comparison._metrics}
    if comparison.own_threshold:
        return names | {"accuracy" + OWN: "accuracy", "accuracy": "accuracy_at_half"}
    return names


def leaderboard(comparison: Comparison) -> pd.DataFrame:
    """Return a row for each model, with its estimates and what is known of its runs."""
    models = pd.Index(list(comparison.runs), name="model")
    facts = pd.DataFrame([_facts(comparison, model) for model in models], models)
    table = facts[["trained_on"]].assign(among_best=False)
    for metric, name in _column_names(comparison).items():
        figures = pd.DataFrame({"among_best": False}, models)  # A suite has no pooled figures.
        if not comparison.is_suite:
            figures = comparison._measure([metric])[0].set_index("model")
        figures = figures.reindex(columns=["value", "low", "high", "sd", "among_best"])
        table[[name, f"{name}_low", f"{name}_high", f"{name}_sd"]] = figures.iloc[:, :4]
        table["among_best" if name == "accuracy" else f"{name}_among_best"] = figures["among_best"]
    table = table.join(facts.drop(columns="trained_on")).reset_index()
    table.insert(0, "data", comparison.title)
    return table


def _facts(comparison: Comparison, model: str) -> dict[str, Any]:
    runs = comparison.runs[model]
    facts = {
        "trained_on": runs[0].metrics["trained_on"],
        "seeds": len(runs),
        "n": runs[0].metrics["n"],
        "unanswered": max(run.metrics["unanswered"] for run in runs),
        "score_kind": runs[0].metrics["score_kind"],
        "warnings": " | ".join(dict.fromkeys(text for run in runs for text in run.warnings)),
        "signature": " || ".join(run.metrics["signature"] for run in runs),
        "one_answer": bool(
            comparison._one_answer(model, comparison._at_ranking_threshold("accuracy"))
        ),
    }
    if comparison.is_suite:
        facts["suite_error"] = comparison._suite_error(model)
    if "accuracy" + OWN in comparison._metrics:
        facts["threshold"] = np.array([run.threshold for run in runs], dtype=float).mean()
    return facts


def pairwise(comparison: Comparison) -> pd.DataFrame:
    """Return a row for each two models, the better first. A suite has no rows."""
    names = _column_names(comparison)
    columns = [f"{name}_{figure}" for name in names.values() for figure in TEST_FIGURES]
    flips = ["right_to_wrong", "wrong_to_right", "mcnemar_p"]
    if comparison.is_suite or len(comparison.runs) < 2:
        return pd.DataFrame(columns=["data", "model_a", "model_b", *columns, *flips])
    tests = once_each(comparison.tests, list(comparison.runs)).set_index(["model_a", "model_b"])
    by_metric = [
        tests.loc[tests["metric"] == metric, TEST_FIGURES].add_prefix(f"{name}_")
        for metric, name in names.items()
    ]
    table = pd.concat(by_metric, axis=1).reset_index()
    table.insert(0, "data", comparison.title)
    return table.join(pd.DataFrame(_flips(comparison, table), columns=flips))


def _flips(comparison: Comparison, couples: pd.DataFrame) -> list[tuple[float, float, float]]:
    """Count the pairs that only A and only B gets right, for models with one run each."""
    right = {
        model: is_right(runs[0].scores["label"], runs[0].scores["score"], comparison.cut(runs[0]))
        for model, runs in comparison.runs.items()
        if len(runs) == 1
    }
    rows: list[tuple[float, float, float]] = []
    for a, b in zip(couples["model_a"], couples["model_b"], strict=True):
        if a in right and b in right:
            only_a, only_b = int((right[a] > right[b]).sum()), int((right[a] < right[b]).sum())
            rows.append((only_a, only_b, mcnemar_p(only_a, only_b)))
        else:
            rows.append((np.nan, np.nan, np.nan))
    return rows


def leaderboard_view(comparison: Comparison) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the leaderboard as text in percent, and the numbered warnings that it refers to."""
    board = comparison.leaderboard
    view = pd.DataFrame({"Model": board["model"].map(comparison.labels)})
    if comparison.is_suite:
        view["Overall error"] = board["suite_error"].map(percent)
    else:
        for metric in comparison._metrics:
            if metric.endswith(OWN):
                view["Own threshold"] = list(map(thresholds_text, comparison.runs.values()))
            view[metric_title(metric, comparison._metrics)] = _cells(comparison, metric)
    view["Trained on"] = board["trained_on"].map(paper_names(board["trained_on"]))
    if board["seeds"].max() > 1:
        view["Runs"] = board["seeds"]

    warnings = pd.Series(comparison._models_by_warning, dtype=object)
    notes = pd.DataFrame({"note": range(1, len(warnings) + 1), "warning": warnings.index})
    if len(notes):
        view["Notes"] = [
            ", ".join(str(number) for number, names in enumerate(warnings, 1) if name in names)
            for name in board["model"].map(comparison.names)
        ]
    return view, notes


def _cells(comparison: Comparison, metric: str) -> list[str]:
    figures = comparison._measure([metric])[0].set_index("model").to_dict("index")
    cells = []
    for model in comparison.runs:
        marks = "*" if figures[model]["among_best"] and len(figures) > 1 else ""
        if comparison._one_answer(model, metric):
            marks += "§"
        cells.append(figure_text(figures[model], marks))
    return cells


def leaderboard_caption(comparison: Comparison) -> str:
    """Name a leaderboard's data set, and explain each mark that its view has."""
    title = comparison._data_name
    if comparison.is_suite:
        return (
            f"Overall error on {title} at a threshold of {THRESHOLD}, in percent: the mean over "
            "the suite's objectives of their sets' errors. Lower is better."
        )
    sentences = [f"Results on {title}, in percent; higher is better.", BRACKETS]
    if "accuracy" + OWN not in comparison._metrics:
        sentences.append(f"Accuracy is at a threshold of {THRESHOLD}.")
    if len(comparison.runs) > 1:
        sentences.append(_STAR_MEANS)
    cells = pd.DataFrame([_cells(comparison, metric) for metric in comparison._metrics])
    return " ".join(sentences + legend(cells, [comparison]))


def annotated_leaderboard(comparison: Comparison) -> tuple[pd.DataFrame, list[str]]:
    """Return the leaderboard as text, and the caption and warnings that go beneath it."""
    view, warnings = leaderboard_view(comparison)
    numbered = [f"({number}) {text}" for number, text in warnings.to_numpy()]
    return view, [leaderboard_caption(comparison), *comparison.warnings, *numbered]


def pairwise_view(comparison: Comparison, *, most: int = _MOST_COUPLES) -> pd.DataFrame:
    """Return the paired tests as text, in percentage points, a row for each test.

    With more than `most` couples of models, only those with the best model are shown.
    """
    if comparison.pairwise.empty:
        return pd.DataFrame()
    models = list(comparison.runs)
    tests = once_each(comparison.tests, models).dropna(subset="difference")
    if len(comparison.pairwise) > most:
        tests = tests[tests["model_a"] == models[0]]
    tests = in_order(tests, "metric", comparison._metrics).reset_index(drop=True)
    view = tests_view(tests, comparison.labels)
    view.insert(0, "Metric", [metric_title(name, comparison._metrics) for name in tests["metric"]])
    return view


def tests_view(tests: pd.DataFrame, labels: Mapping[str, str]) -> pd.DataFrame:
    """Write paired tests as text, in percentage points."""
    return pd.DataFrame(
        {
            "A": tests["model_a"].map(labels),
            "B": tests["model_b"].map(labels),
            "A − B": figure_texts(tests, "difference"),
            "p": tests["p_holm"].map(p_text),
            "Detectable gap": tests["detectable"].map(percent),
            "Pairs needed": list(map(cell_text, tests["pairs_needed"].astype("Int64"))),
        }
    )


def pairwise_caption(comparison: Comparison) -> str:
    """Name the data set of a table of paired tests, and explain its columns."""
    scope = f"Paired tests on {comparison._data_name}"
    if len(comparison.pairwise) > _MOST_COUPLES:
        scope += ", of which only those of the most accurate model are shown"
    return (
        f"{scope}. A − B is in percentage points, "
        "with its 95% confidence interval. A gap is significant if p is below 0.05. The p-value is "
        "corrected for the number of tests (Holm's method) and the interval is not, so an interval "
        "can leave out 0 where the gap is not significant. The detectable gap is the smallest that "
        "one test finds four times in five; the pairs needed would do that for the gap that was "
        "found, and are a dash where no number would."
    )


def to_markdown(comparisons: Sequence[Comparison]) -> str:
    """Return each split's leaderboard as Markdown, with its caption and warnings."""
    blocks = []
    for comparison in comparisons:
        view, notes = annotated_leaderboard(comparison)
        title, table = export.markdown(comparison.title), export.markdown_table(table_text(view))
        blocks += [f"## {title}", table, *map(export.markdown, notes)]
    return "\n\n".join(blocks) + "\n"


def to_latex(comparisons: Sequence[Comparison]) -> str:
    """Return each split's leaderboard as a table, for a document that loads booktabs."""
    tables = []
    for comparison in comparisons:
        view, notes = annotated_leaderboard(comparison)
        tables.append(export.latex_table(table_text(view), " ".join(notes), comparison.key))
    return "".join(tables)
