"""The summary's rows and columns, as figures and as text, and the caption that explains them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from paws_utils._core.errors import list_some
from paws_utils._core.notes import note
from paws_utils._stats.measures import ALPHA, THRESHOLD
from paws_utils.metrics import _wording
from paws_utils.metrics._comparison import Comparison
from paws_utils.metrics._descriptions import training_sources
from paws_utils.metrics._estimates import OWN
from paws_utils.metrics._leaderboard import ONE_ANSWER_MEANS, spread_means
from paws_utils.metrics._published import PUBLISHED_MEANS, headline_rows
from paws_utils.metrics._threshold import threshold_text
from paws_utils.metrics._wording import (
    DEFINITIONS,
    TITLES,
    UNDEFINED,
    figure_text,
    in_a_sentence,
    joined,
    metric_title,
    percent,
)

MEAN_COLUMN = "Mean"
UNANSWERED = "unanswered"
_FEW_PAIRS = 30


@dataclass(frozen=True)
class Column:
    """One metric on one data set or part. `cells` has a row of estimates for each model."""

    data: str
    metric: str
    cells: pd.DataFrame


@dataclass(frozen=True)
class Layout:
    """The summary's columns, its models from the best down, and the published figures below."""

    columns: list[Column]
    mean: Column
    metrics: list[str]
    names: dict[str, str]
    published: pd.DataFrame
    published_training: list[str]
    decimals: int

    @classmethod
    def of(
        cls,
        figures: pd.DataFrame,
        metrics: list[str],
        names: Mapping[str, str],
        with_published: Sequence[Comparison],
        decimals: int,
    ) -> "Layout":
        columns = _columns(figures, metrics)
        mean = _mean([c for c in columns if c.metric == metrics[0]], figures["model"], metrics[0])
        published, training = headline_rows(with_published)
        shown = [(column.data, column.metric) for column in columns]
        published = published[published.set_index(["column", "metric"]).index.isin(shown)]
        ordered_names = {model: names[model] for model in mean.cells.index}
        return cls(columns, mean, metrics, ordered_names, published, training, decimals)

    @property
    def data_sets(self) -> list[str]:
        return list(dict.fromkeys(column.data for column in self.columns))

    @property
    def shows_mean(self) -> bool:
        return len(self.data_sets) > 1 and bool(self.mean.cells["value"].notna().any())

    @property
    def shown_columns(self) -> list[Column]:
        return [*self.columns, self.mean] if self.shows_mean else self.columns

    def _title(self, column: Column) -> str:
        if column.metric == UNANSWERED:
            return "Unanswered"
        return metric_title(column.metric, self.metrics)

    def table(self) -> pd.DataFrame:
        """Return the figures in percent. The first metric's columns go by their data sets alone."""
        values = {}
        for column in self.columns:
            is_first = column.metric == self.metrics[0]
            header = column.data if is_first else f"{column.data}: {self._title(column)}"
            values[header] = column.cells["value"]
        table = pd.DataFrame(values, list(self.names)).assign(mean=self.mean.cells["value"])
        return 100 * table.rename(index=self.names).rename_axis("model")

    def view(self, intervals: bool) -> pd.DataFrame:
        """Return the text of each cell. A figure between double stars is set in bold."""
        one_metric = len({column.metric for column in self.columns}) == 1
        texts = {}
        for column in self.shown_columns:
            header = f"{column.data}: {self._title(column)}"
            if one_metric:
                header = column.data
            elif len(self.data_sets) == 1:
                header = self._title(column)
            texts[header] = pd.Series(self._texts(column, intervals), dtype="str")
        rows = [*self.names.values(), *self.published["model"].unique()]
        return pd.DataFrame(texts, rows).fillna(UNDEFINED).rename_axis("model")

    def _texts(self, column: Column, intervals: bool) -> dict[str, str]:
        printed = column.cells["value"].dropna().map(lambda x: float(percent(x, self.decimals)))
        has_best = len(printed) > 1 and column.metric != UNANSWERED
        best = printed.index[printed == printed.max()] if has_best else []
        texts = {}
        for model, cell in column.cells.to_dict("index").items():
            text = figure_text(cell, _marks(cell), interval=intervals, decimals=self.decimals)
            texts[self.names[str(model)]] = f"**{text}**" if model in best else text
        published = self.published.set_index("model")
        is_here = (published["column"] == column.data) & (published["metric"] == column.metric)
        for model, value in published.loc[is_here, "value"].items():
            texts[str(model)] = percent(value, self.decimals)
        return texts


def _marks(cell: Mapping[Any, Any]) -> str:
    marks = ""
    if cell.get("p_holm", 1) < ALPHA:
        marks += "†" if cell["difference"] > 0 else "‡"
    if cell.get("one_answer"):
        marks += "§"
    return marks


def _columns(figures: pd.DataFrame, metrics: list[str]) -> list[Column]:
    """Make a column for each metric on each data set, and one for any unanswered pairs there."""
    columns: list[Column] = []
    undefined: dict[str, list[str]] = {}
    for data, of_data in figures.groupby("column", sort=False):
        for metric in metrics:
            cells = of_data[of_data["metric"] == metric].set_index("model")
            if cells["value"].notna().any() or cells["inflated"].any():
                columns.append(Column(str(data), metric, cells))
            else:
                undefined.setdefault(metric_title(metric), []).append(str(data))
        if cells[UNANSWERED].any():
            shares = pd.DataFrame({"value": cells[UNANSWERED], "low": float("nan")})
            columns.append(Column(str(data), UNANSWERED, shares))
    for title, data_sets in undefined.items():
        note(
            f"{title} is undefined for {list_some(data_sets, 20)}, where all pairs, or all pairs "
            "of a set, have the same label."
        )
    return columns


def _mean(columns: list[Column], models: "pd.Series[str]", metric: str) -> Column:
    """Average the columns, and sort the models by that. A model that lacks one has no mean.

    Where at most one model has a mean, the columns that all models share decide the order.
    """
    index = pd.Index(models.unique())
    values = pd.DataFrame({column.data: column.cells["value"] for column in columns}, index)
    cells = pd.DataFrame({"value": values.mean(axis=1, skipna=False), "low": float("nan")})
    cells["shared"] = values.dropna(axis=1).mean(axis=1)
    complete = cells.index[cells["value"].notna()]
    cells["sd"] = pd.Series({model: _spread(columns, model) for model in complete}, dtype=float)
    cells["one_answer"] = [
        model in complete and all(column.cells.at[model, "one_answer"] for column in columns)
        for model in index
    ]
    order = ["value", "shared"] if len(complete) > 1 else ["shared", "value"]
    return Column(MEAN_COLUMN, metric, cells.sort_values(order, ascending=False, kind="stable"))


def _spread(columns: list[Column], model: str) -> float:
    """Return the standard deviation of a model's mean over seeds, if all columns have them all."""
    by_seed = pd.DataFrame([column.cells.at[model, "by_seed"] for column in columns])
    return float(by_seed.mean(skipna=False).std(skipna=False))


def summary_caption(
    layout: Layout, comparisons: list[Comparison], baseline: str, by: str, intervals: bool
) -> str:
    """Write the caption, with only the sentences that apply to this table."""
    metrics = list(dict.fromkeys(metric.removesuffix(OWN) for metric in layout.metrics))
    first, *others = (TITLES[metric] for metric in metrics)
    data = joined(comparison.names[comparison.title] for comparison in comparisons)
    subject = f"{joined([first, *map(in_a_sentence, others)])} on {data}"
    if by:
        subject += f" by {by}"
    sentences = [f"{subject}, in percent; higher is better."]
    sentences += [DEFINITIONS[metric] for metric in metrics]
    if intervals:
        sentences.append(_wording.BRACKETS)
    if any(metric.endswith(OWN) for metric in layout.metrics):
        sentences.append(_own_thresholds(comparisons))
    sentences += _legend(layout, comparisons, baseline)
    sentences += provenance(comparisons)
    for comparison in comparisons:
        if comparison.is_suite and not by:
            title = comparison.names[comparison.title]
            sentences.append(f"Accuracy on {title} is 100 minus its overall error.")
    if len(layout.published):
        sentences += [PUBLISHED_MEANS, *layout.published_training]
    return " ".join(dict.fromkeys(sentences))


def _own_thresholds(comparisons: list[Comparison]) -> str:
    thresholds: dict[str, dict[str, None]] = {}
    for comparison in comparisons:
        for model, runs in comparison.runs.items():
            texts = dict.fromkeys(threshold_text(run.metrics) for run in runs)
            thresholds.setdefault(comparison.names[model], {}).update(texts)
    listed = [f"{' or '.join(texts)} for {name}" for name, texts in thresholds.items()]
    return (
        f"A threshold is the score from which a pair counts as a paraphrase. The protocol's is "
        f"{THRESHOLD}; the models' own are {joined(listed)}."
    )


def _legend(layout: Layout, comparisons: list[Comparison], baseline: str) -> list[str]:
    cells = set(layout.view(intervals=False).to_numpy().ravel())
    text = "".join(cells)
    sizes = {c.data: c.cells["n"].iloc[0] for c in layout.columns if c.metric != UNANSWERED}
    small = [f"{data} ({size:.0f})" for data, size in sizes.items() if size < _FEW_PAIRS]
    sentences = []
    if "**" in text:
        sentences.append("Bold is the highest figure of a column among the models that were run.")
    if layout.shows_mean:
        sentences.append("The mean gives each column of its metric the same weight.")
    if small:
        sentences.append(f"These have under {_FEW_PAIRS} pairs: {', '.join(small)}.")
    if "±" in text:
        sentences.append(spread_means(comparisons))
    if baseline:
        sentences.append(
            f"† is significantly better and ‡ significantly worse than {baseline} (paired test at "
            "the 5% level, corrected by Holm's method for all pairs of models in a column)."
        )
    if "§" in text:
        sentences.append(ONE_ANSWER_MEANS)
    if _wording.TIED in cells:
        sentences.append(_wording.TIED_MEANS)
    if _wording.UNDEFINED in cells:
        sentences.append("A dash means that there is no such figure for that model.")
    if any(column.metric == UNANSWERED for column in layout.columns):
        sentences.append(_wording.UNANSWERED_MEANS)
    return sentences


def provenance(comparisons: Sequence[Comparison]) -> list[str]:
    """Say what a reader has to know of the data, and what the models were trained on."""
    sentences = [text for comparison in comparisons for text in data_caveats(comparison)]
    trained_on: dict[str, dict[str, str]] = {}
    for comparison in comparisons:
        for model, runs in comparison.runs.items():
            by_data = trained_on.setdefault(comparison.names[model], {})
            by_data[comparison.title] = runs[0].metrics["trained_on"]
    models: dict[str, list[str]] = {}
    for name, by_data in trained_on.items():
        if sources := training_sources(by_data):
            models.setdefault(sources, []).append(name)
    for sources, names in models.items():
        verb = "was" if len(names) == 1 else "were"
        sentences.append(f"{joined(names)} {verb} trained {sources}.")
    return sentences


def data_caveats(comparison: Comparison) -> list[str]:
    """Say if the pairs are not the published ones, or if their labels were not made by people."""
    caveats = [text for text in comparison.warnings if re.search("rule-made|model-labelled", text)]
    if comparison.is_changed:
        title = comparison.names[comparison.title]
        caveats.append(f"This copy of {title} differs from the published one.")
    return caveats
