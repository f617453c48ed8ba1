"""One metric for each model and each part of a split."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from paws_utils._core.checks import Count, Whole, checked
from paws_utils._core.errors import InputError
from paws_utils.metrics._comparison import Comparison, find_model
from paws_utils.metrics._estimates import OWN, TEST_FIGURES, in_order, once_each
from paws_utils.metrics._summary import find_metric
from paws_utils.metrics._wording import TITLES

_ESTIMATE_COLUMNS = ["n", "model", "metric", "value", "low", "high", "sd", "by_seed", "unanswered"]
_TEST_COLUMNS = ["n", "model_a", "model_b", *TEST_FIGURES]


@checked
def breakdown(
    comparison: Comparison,
    *,
    metric: str = "accuracy",
    by: pd.DataFrame | None = None,
    baseline: str = "",
    seed: Whole | None = None,
    resamples: Count | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each model's metric in each part of a split, and the paired tests there.

    metric: accuracy, pr_auc, average_precision, f1 (of the paraphrases) or roc_auc. An area is NaN
        in a part with one class, as is a PR-AUC that tied scores inflate.
    by: a DataFrame with a row for each pair, whose values make the parts. Its columns are then
        averaged out from the last to the first, in rows where that column says "mean".
    baseline: show only the tests of the other models against this one. Holm's correction covers
        all pairs of models in a part either way.
    seed, resamples: by default those of the comparison.

    >>> from paws_utils import compare, evaluate
    >>> (comparison,) = compare([evaluate("majority", "sample")])
    >>> table, tests = breakdown(comparison, by=comparison.runs["majority"][0].scores[["label"]])
    >>> table.set_index("label")["value"].to_dict()
    {'1': 0.0, '0': 1.0, 'mean': 0.5}
    """
    chosen = comparison._at_ranking_threshold(find_metric(metric))
    baseline = find_model(baseline, [comparison])
    if by is not None:
        _check_columns(by, len(comparison.first_run.scores))
    if seed is not None or resamples is not None:
        seed = comparison.seed if seed is None else seed
        comparison = replace(comparison, seed=seed, resamples=resamples or comparison.resamples)
    estimates, tests = comparison._measure([chosen], by)
    estimates["metric"] = TITLES[chosen.removesuffix(OWN)]
    if baseline:
        tests = in_order(tests[tests["model_b"] == baseline], "model_a", comparison.runs)
    else:
        tests = once_each(tests, list(comparison.runs))
    names = [] if by is None else list(by.columns)
    return _with_parts(estimates, names, _ESTIMATE_COLUMNS), _with_parts(
        tests, names, _TEST_COLUMNS
    )


def _check_columns(by: pd.DataFrame, pairs: int) -> None:
    if not isinstance(by, pd.DataFrame) or len(by) != pairs or by.empty:
        raise InputError(f"by must be a DataFrame with a row for each of the {pairs:,} pairs.")
    if clashes := set(map(str, by)) & {*_ESTIMATE_COLUMNS, *_TEST_COLUMNS}:
        raise InputError(f"The result has its own column {min(clashes)!r}. Rename that one in by.")


def _with_parts(table: pd.DataFrame, names: Iterable[str], columns: list[str]) -> pd.DataFrame:
    """Put a column for each value that names a part in front of a table's `columns`."""
    parts = pd.DataFrame(table["part"].tolist(), range(len(table)), list(names))
    return parts.join(table[columns].reset_index(drop=True))
