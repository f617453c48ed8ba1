"""The PAWS paper's transfer experiment, in the shape of its Table 7."""

from collections.abc import Sequence

import pandas as pd

from paws_utils.metrics._comparison import Comparison
from paws_utils.metrics._views import paws_published

_PAWS = "paws_qqp/dev"
# By whether PAWS-QQP was trained on, and whether it is what was scored.
_CONDITIONS = {
    (False, False): "QQP → QQP",
    (False, True): "QQP → PAWS",
    (True, True): "QQP + PAWS → PAWS",
    (True, False): "QQP + PAWS → QQP",
}
_MEASURES = {"accuracy": "accuracy", "pr_auc": "PR-AUC"}


def transfer_table(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Return a row a model, with columns of "trained on → scored on", above the published rows.

    There are no rows unless runs of one name were scored on PAWS-QQP both with and without it in
    their training data. One other split, if there is just one, stands for QQP's test set.
    """
    if sum(comparison.title != _PAWS for comparison in comparisons) > 1:
        comparisons = [comparison for comparison in comparisons if comparison.title == _PAWS]
    runs = pd.DataFrame(
        [run.metrics for c in comparisons for seeds in c.runs.values() for run in seeds],
        columns=["name", "trained_on", "data", *_MEASURES],
    ).rename(columns={"name": "model", "data": "evaluated_on"})
    runs["with_paws"] = runs["trained_on"].str.contains("paws_qqp/train")
    on_paws = runs[runs["evaluated_on"] == _PAWS].groupby("model")
    # Exactly one training set of each kind, so that only seeds are averaged.
    complete = (on_paws[["with_paws", "trained_on"]].nunique() == 2).all(axis=1)
    runs = runs[runs["model"].isin(complete.index[complete])]
    if runs.empty:
        return pd.DataFrame(columns=["model", "source"])
    published = paws_published()
    published = published[published["source"].str.endswith("Table 7")]
    published["with_paws"] = published["trained_on"].str.contains("PAWS")
    rows = pd.concat([runs.assign(source="this run"), published.assign(source="published")])
    conditions = zip(rows["with_paws"], rows["evaluated_on"] == _PAWS, strict=True)
    rows["condition"] = [_CONDITIONS[condition] for condition in conditions]
    wide = rows.pivot_table(list(_MEASURES), ["model", "source"], "condition", sort=False)
    columns = {
        f"{condition}: {title}": wide[measure, condition]
        for condition in _CONDITIONS.values()
        for measure, title in _MEASURES.items()
        if (measure, condition) in wide
    }
    return pd.DataFrame(columns).reset_index()
