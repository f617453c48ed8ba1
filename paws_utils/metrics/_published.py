"""The papers' own figures, which go beside runs on exactly the published pairs."""

from collections.abc import Collection, Sequence

import pandas as pd

from paws_utils._core.paths import PACKAGE
from paws_utils.metrics._comparison import Comparison

_PUBLISHED_MEANS = (
    "Published rows quote Zhang, Baldridge and He (2019), and are in no significance test here. "
    "The BOW network is a trained neural network, and not the untrained baseline bow."
)
# The summary shows the two models that the paper has on both data sets, under these conditions.
_HEADLINE_MODELS = {"BERT": "BERT", "BOW": "BOW network"}
_CONDITIONS = {"PAWS-Wiki": "", "QQP + PAWS-QQP": "", "QQP": ", QQP only"}
_TRAINING = {
    "paws_wiki/test": "For PAWS-Wiki, the published models were trained on its train split.",
    "paws_qqp/dev": "For PAWS-QQP, the published models were trained on ordinary Quora pairs "
    "(QQP) together with PAWS-QQP's train split, or on QQP only.",
}


def paws_published() -> pd.DataFrame:
    """Return all the PAWS paper's figures, as rates."""
    table = pd.read_csv(PACKAGE / "published" / "paws_published.csv")
    return table.assign(**{name: (table[name] / 100).round(3) for name in ("accuracy", "pr_auc")})


def _published_name(comparison: Comparison) -> str:
    return "" if comparison.is_changed else comparison.title.partition("@")[0]


def published_results(comparison: Comparison) -> pd.DataFrame:
    """Return the published figures for a comparison's split, as rates; no rows for other pairs."""
    if _published_name(comparison) == "paraphrasus/test":
        table = pd.read_csv(PACKAGE / "published" / "paraphrasus_published.csv")
        table["error"] = table.pop("error_percent") / 100
    else:
        table = paws_published()
        table = table[table.pop("evaluated_on") == _published_name(comparison)]
    return table.rename(columns={"model": "published_model"}).reset_index(drop=True)


def headline_rows(
    comparisons: Sequence[Comparison], shown: Collection[tuple[str, str]]
) -> tuple[pd.DataFrame, list[str]]:
    """Return a summary's published cells as model, column, metric and value, and their caption.

    `shown` has the summary's columns, each as a data set's short name and a metric.
    """
    columns = {_published_name(each): each._data_name for each in comparisons}
    table = paws_published()
    table = table.assign(
        column=table["evaluated_on"].map(columns), condition=table["trained_on"].map(_CONDITIONS)
    )
    table = table[table["model"].isin(list(_HEADLINE_MODELS))].dropna(
        subset=["column", "condition"]
    )
    table = table.sort_values(["condition", "model"])
    table["model"] = table["model"].map(_HEADLINE_MODELS) + table["condition"] + " (published)"
    rows = table.melt(["model", "column"], ["accuracy", "pr_auc"], var_name="metric")
    rows = rows[rows.set_index(["column", "metric"]).index.isin(list(shown))]
    training = [text for name, text in _TRAINING.items() if name in columns]
    return rows, [_PUBLISHED_MEANS, *training] if len(rows) else []
