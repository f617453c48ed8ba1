"""A comparison laid out for reading, beside the published figures and across languages."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from paws_utils._core.display import cell_text, with_intervals
from paws_utils._core.errors import InputError, count, some
from paws_utils._core.paths import PACKAGE
from paws_utils._stats.measures import is_right
from paws_utils.metrics._comparison import Comparison
from paws_utils.metrics._summary import TITLES


def _estimates(table: pd.DataFrame, value: str, stem: str) -> list[str]:
    """Format values with their intervals and, where there are several seeds, their spread."""
    texts = with_intervals(table, value, f"{stem}_low", f"{stem}_high")
    spreads = table.get(f"{stem}_sd", [np.nan] * len(table))
    return [
        text if pd.isna(spread) else text.replace(" ", f" ± {cell_text(spread)} ", 1)
        for text, spread in zip(texts, spreads, strict=True)
    ]


def leaderboard_view(comparison: Comparison) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the leaderboard as text cells, and the numbered warnings that its rows refer to."""
    board = comparison.leaderboard
    numbers: dict[str, int] = {}
    references = []
    for runs in comparison.runs.values():
        own = [w for run in runs for w in run.metrics["warnings"] if w not in comparison.warnings]
        cited = {numbers.setdefault(text, len(numbers) + 1) for text in own}
        references.append(", ".join(map(str, sorted(cited))))
    view = pd.DataFrame(
        {
            "Model": board["model"],
            "Trained on": board["trained_on"],
            "Seeds": board["seeds"],
            TITLES["accuracy"]: _estimates(board, "accuracy", "accuracy"),
            "Best": np.where(board["among_best"], "*", ""),
            TITLES["pr_auc"]: _estimates(board, "pr_auc", "pr_auc"),
            "Avg. prec.": board["average_precision"],
            "Notes": references,
        }
    )
    unused = {"Seeds": board["seeds"].max() == 1, "Notes": not numbers}
    view = view.drop(columns=[name for name, drop in unused.items() if drop])
    return view, pd.DataFrame({"note": numbers.values(), "warning": numbers.keys()})


def pairwise_view(comparison: Comparison, *, most: int = 15) -> pd.DataFrame:
    """Return the paired tests as text cells; beyond `most` of them, only the best model's."""
    tests = comparison.pairwise
    if len(tests) > most:
        tests = tests[tests["model_a"] == tests["model_a"].iloc[0]]

    def p_values(column: str) -> list[str]:
        return ["<0.001" if p < 0.001 else cell_text(p) for p in tests[column]]

    return pd.DataFrame(
        {
            "A": tests["model_a"],
            "B": tests["model_b"],
            "Accuracy, A − B": _estimates(tests, "accuracy_difference", "accuracy"),
            "p": p_values("accuracy_p_holm"),
            "PR-AUC, A − B": _estimates(tests, "pr_auc_difference", "pr_auc"),
            "p (area)": p_values("pr_auc_p_holm"),
            "Only A right": tests["right_to_wrong"].astype("Int64"),
            "Only B right": tests["wrong_to_right"].astype("Int64"),
            "McNemar p": p_values("mcnemar_p"),
        }
    )


def paws_published() -> pd.DataFrame:
    """Return all the PAWS paper's figures, as rates."""
    table = pd.read_csv(PACKAGE / "published" / "paws_published.csv")
    return table.assign(**{name: (table[name] / 100).round(3) for name in ("accuracy", "pr_auc")})


def published_results(comparison: Comparison) -> pd.DataFrame:
    """Return the PAWS paper's figures for this split, as rates; no rows if it has none."""
    table = paws_published()
    table = table[table["evaluated_on"] == comparison.title.partition("@")[0]]
    return table.drop(columns="evaluated_on").rename(columns={"model": "published_model"})


def language_table(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Return accuracy on PAWS-X by model and language; no rows with fewer than two languages.

    The mean is undefined for a model that lacks one of the languages.
    """
    boards = pd.concat([comparison.leaderboard for comparison in comparisons], ignore_index=True)
    parts = boards["data"].str.extract(r"^paws_x_(?P<language>\w+)/(?P<split>\w+)(?P<copy>@\w+)?$")
    boards = boards.join(parts).dropna(subset="language")
    if boards["language"].nunique() < 2:
        return pd.DataFrame(columns=["split", "model", "mean"])
    boards["language"] += boards["copy"].fillna("")
    table = boards.pivot_table("accuracy", ["split", "model"], "language", sort=False)
    table["mean"] = table.mean(axis=1, skipna=False)
    table = table.reset_index().rename_axis(columns=None)
    return table.sort_values(["split", "mean"], ascending=[True, False], ignore_index=True)


def hard_pairs(
    comparison: Comparison, data_dir: str | Path = "", *, ignore: Iterable[str] = ()
) -> tuple[pd.DataFrame, str]:
    """Return the pairs that every run gets wrong, the surest first, and a sentence about them.

    Scorers in `ignore` do not count. The sentences are left out where the data is not at hand.
    """
    skipped = set(ignore)
    runs = [
        r for seeds in comparison.runs.values() for r in seeds if r.metrics["model"] not in skipped
    ]
    if len(runs) < 2:
        nothing = pd.DataFrame(columns=["id", "label", "mean_score"])
        return nothing, "It takes two runs to find shared errors."
    pairs = runs[0].scores[["id", "label"]]
    wrong = ~np.any([is_right(pairs["label"], run.scores["score"]) for run in runs], axis=0)
    pairs = pairs.assign(
        mean_score=pd.concat([r.scores["score"] for r in runs], axis=1).mean(axis=1)
    )
    left_out = sorted(skipped & {seeds[0].metrics["model"] for seeds in comparison.runs.values()})
    who = f"All {len(runs)} runs" + (f" other than {some(left_out)}" if left_out else "")
    sentence = f"{who} are wrong on {wrong.sum():,} of {count(len(pairs), 'pair')}."
    if wrong.any():
        try:
            texts = runs[0].load_pairs(data_dir).pairs[["sentence1", "sentence2"]]
            pairs = pairs.join(texts.reset_index(drop=True))
        except InputError as error:
            sentence += f" Their sentences cannot be shown. {error}"
    distance = (pairs["mean_score"] - pairs["label"]).abs()[wrong]
    return pairs.loc[distance.sort_values(ascending=False, kind="stable").index], sentence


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
