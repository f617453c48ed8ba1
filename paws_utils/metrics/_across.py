"""Two tables across data sets that papers print: PAWS-X by language, and transfer to PAWS-QQP."""

from collections.abc import Sequence

import pandas as pd

from paws_utils.metrics._comparison import Comparison
from paws_utils.metrics._names import NAMED_SPLIT
from paws_utils.metrics._published import paws_published

_PAWS_QQP, _PAWS_QQP_TRAIN = "paws_qqp/dev", "paws_qqp/train"
# By whether PAWS-QQP was trained on, and whether it is what was scored.
_CONDITIONS = {
    (False, False): "QQP → QQP",
    (False, True): "QQP → PAWS",
    (True, True): "QQP + PAWS → PAWS",
    (True, False): "QQP + PAWS → QQP",
}
_TRANSFER_METRICS = {"accuracy": "accuracy", "pr_auc": "PR-AUC", "unanswered": "unanswered"}


def language_table(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Return accuracy on PAWS-X by model and language; no rows with fewer than two languages.

    The mean is NaN for a model that lacks a language. If any pairs were left unanswered, the last
    column has their share.
    """
    boards = pd.concat([comparison.leaderboard for comparison in comparisons], ignore_index=True)
    # The leaderboard has the count of a model's worst run, and tables show the mean of its runs.
    shares = [each._unanswered(model) for each in comparisons for model in each.runs]
    boards["unanswered"] = boards["n"] * shares
    parts = boards["data"].str.extract(r"^paws_x_(?P<language>\w+)/(?P<split>\w+)(?P<copy>@\w+)?$")
    boards = boards.join(parts).dropna(subset="language")
    if boards["language"].nunique() < 2:
        return pd.DataFrame(columns=["split", "model", "mean"])
    boards["language"] += boards["copy"].fillna("")
    table = boards.pivot_table("accuracy", ["split", "model"], "language", sort=False)
    table["mean"] = table.mean(axis=1, skipna=False)
    if boards["unanswered"].any():
        totals = boards.groupby(["split", "model"])[["unanswered", "n"]].sum()
        table["unanswered"] = totals["unanswered"] / totals["n"]
    table = table.reset_index().rename_axis(columns=None)
    return table.sort_values(["split", "mean"], ascending=[True, False], ignore_index=True)


def transfer_table(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Return the PAWS paper's Table 7 for these runs, above its published rows.

    Each column is "trained on → scored on", at a threshold of 0.5. There are no rows unless a model
    was scored on PAWS-QQP after training on files of your own, once with PAWS-QQP and once without.
    Those files stand for QQP, as does the scored file if there is just one.
    """
    ours = _transfer_runs(comparisons)
    if ours.empty:
        return pd.DataFrame(columns=["model", "source"])
    published = paws_published()
    published = published[published["source"].str.endswith("Table 7")]
    published["with_paws"] = published["trained_on"].str.contains("PAWS")
    rows = pd.concat([ours.assign(source="this run"), published.assign(source="published")])
    conditions = zip(rows["with_paws"], rows["evaluated_on"] == _PAWS_QQP, strict=True)
    rows["condition"] = [_CONDITIONS[condition] for condition in conditions]
    wide = rows.pivot_table(list(_TRANSFER_METRICS), ["model", "source"], "condition", sort=False)
    columns = {
        f"{condition}: {title}": wide[metric, condition]
        for condition in _CONDITIONS.values()
        for metric, title in _TRANSFER_METRICS.items()
        if (metric, condition) in wide and (metric != "unanswered" or wide[metric, condition].any())
    }
    return pd.DataFrame(columns).reset_index()


def _transfer_runs(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Return the estimates of the models that were trained in both of the paper's ways."""
    files = [each for each in comparisons if not NAMED_SPLIT.search(each.title)]
    rows = []
    for comparison in comparisons:
        if comparison.is_suite or not (comparison.title == _PAWS_QQP or [comparison] == files):
            continue
        values = comparison.estimates.pivot(index="model", columns="metric", values="value")
        for model, (run, *_) in comparison.runs.items():
            trained_on = run.metrics["trained_on"]
            other_data = trained_on.replace(_PAWS_QQP_TRAIN, "")
            if other_data and not NAMED_SPLIT.search(other_data):
                figures = *values.loc[model, ["accuracy", "pr_auc"]], comparison._unanswered(model)
                with_paws = other_data != trained_on
                rows.append((run.name, comparison.title, with_paws, *figures))
    table = pd.DataFrame(rows, columns=["model", "evaluated_on", "with_paws", *_TRANSFER_METRICS])
    # Exactly one row in each condition, so that no cell averages different models.
    is_ambiguous = table.duplicated(["model", "evaluated_on", "with_paws"])
    conditions = table[table["evaluated_on"] == _PAWS_QQP].groupby("model").size()
    complete = set(conditions.index[conditions == 2]) - set(table.loc[is_ambiguous, "model"])
    return table[table["model"].isin(complete)]
