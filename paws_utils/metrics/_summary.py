"""One table across data sets, as a paper prints it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core import export
from paws_utils._core.display import shown_cells, summary_bundle
from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils._stats.measures import ALPHA, THRESHOLD
from paws_utils.metrics._captions import legend, provenance
from paws_utils.metrics._comparison import Comparison, find_model, runs_by_model
from paws_utils.metrics._estimates import OWN
from paws_utils.metrics._parts import MEAN
from paws_utils.metrics._published import headline_rows
from paws_utils.metrics._run import Run
from paws_utils.metrics._threshold import thresholds_text
from paws_utils.metrics._wording import (
    BRACKETS,
    DEFINITIONS,
    TITLES,
    UNDEFINED,
    figure_text,
    in_a_sentence,
    joined,
    metric_title,
    percent,
)
from paws_utils.pairs import SENTENCES

# The table's columns by data set (or part) and metric, each with a row of estimates for each model.
Columns = dict[tuple[str, str], pd.DataFrame]

_MEAN_COLUMN = "Mean"
_UNANSWERED = "unanswered"
_FEW_PAIRS = 30
_FIGURES = ["model", "column", "n", "value", "low", "high", "sd", "difference", "p_holm"]
_FIGURES += ["one_answer", "metric", "unanswered"]


@dataclass(frozen=True, eq=False)
class Summary:
    """Models by data sets and metrics. `Comparisons.summary` makes it.

    view, caption: the text that is printed, with any published rows, and what explains it.
    table: the models' figures in percent. The first metric's columns have the data sets' names.
    figures: a row for each cell, as rates, with its size, interval and test against the baseline.
    metric: the title of the first metric, by whose mean the rows are sorted.
    comparisons: those in the table. `notes` and `warnings` name what was left out.
    """

    metric: str
    comparisons: list[Comparison] = field(repr=False)
    figures: pd.DataFrame = field(repr=False)
    table: pd.DataFrame = field(repr=False)
    view: pd.DataFrame = field(repr=False)
    caption: str
    notes: list[str]
    warnings: list[str]
    _with_intervals: pd.DataFrame = field(repr=False)

    @property
    def pages(self) -> dict[str, Path | None]:
        """Each model's report on the first data set that it has, to link to."""
        return {m: page for each in reversed(self.comparisons) for m, page in each.pages.items()}

    def to_latex(self) -> str:
        """Return a table environment, for a document that loads booktabs."""
        return export.latex_table(shown_cells(self.view)[0], self.caption, "summary")

    def to_markdown(self) -> str:
        """Return the table and its caption."""
        return export.markdown_with_caption(shown_cells(self.view)[0], self.caption)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return summary_bundle(self.view, " ".join([self.caption, *self.notes]), self.warnings)


def find_metric(name: str) -> str:
    """Return a metric's key, however its name is spelt: PR-AUC, pr_auc or "pr auc"."""
    keys = {metric.replace("_", ""): metric for metric in TITLES}
    if key := keys.get("".join(filter(str.isalnum, name.lower()))):
        return key
    raise unknown("metric", name, TITLES)


def summarise(
    every: Sequence[Comparison],
    metric_names: Sequence[str],
    baseline: str | Path | Run,
    by: str,
    data_dir: str | Path,
    intervals: bool,
    decimals: int,
) -> Summary:
    """Lay out comparisons as one table. `Comparisons.summary` explains the options."""
    if not every:
        raise InputError("There are no runs to make a table of. Give compare at least one.")
    baseline, names = find_model(baseline, every), every[0].names
    with remarks() as gathered:
        parts = _choose_data_sets(every, by, data_dir)
        comparisons = list(parts)
        metrics = _choose_metrics(metric_names, by, comparisons)
        figures = pd.concat(
            _figures(comparison, metrics, parts[comparison], baseline, data_dir, len(parts) > 1)
            for comparison in comparisons
        )
        columns = _columns(figures, metrics)
    mean = _mean(columns, figures["model"].unique(), metrics[0])
    table = _table(columns, mean, metrics).rename(index=names)
    published, about_published = headline_rows([] if by else comparisons, columns)
    has_mean = len({data for data, _ in columns}) > 1 and mean["value"].notna().any()
    if has_mean and published.empty:  # The PAWS paper's own table has no mean.
        columns[_MEAN_COLUMN, metrics[0]] = mean

    def view(with_intervals: bool) -> pd.DataFrame:
        texts = {
            key: _texts(cells, key[1], with_intervals, decimals) for key, cells in columns.items()
        }
        for model, data, metric, value in published.to_numpy():
            texts[data, metric][model] = percent(value, decimals)
        rows = pd.Index([*mean.index, *published["model"].unique()], name="model")
        cells = pd.DataFrame(
            dict(zip(_headers(columns, metrics), texts.values(), strict=True)), rows
        )
        return cells.fillna(UNDEFINED).rename(index=names)

    shown = view(intervals)
    caption = [
        *_about_metrics(comparisons, metrics, by, intervals),
        *_about_columns(columns, shown, comparisons, baseline),
        *legend(shown, comparisons),
        *provenance(comparisons),
        *about_published,
    ]
    return Summary(
        metric=metric_title(metrics[0]),
        comparisons=comparisons,
        figures=figures[_FIGURES].reset_index(drop=True),
        table=table,
        view=shown,
        caption=" ".join(dict.fromkeys(caption)),
        notes=gathered.notes,
        warnings=gathered.warnings,
        _with_intervals=view(with_intervals=True),
    )


def _choose_data_sets(
    every: Sequence[Comparison], by: str, data_dir: str | Path
) -> dict[Comparison, pd.DataFrame | None]:
    """Return the comparisons for the table, each with its column `by` if one is named."""
    chosen: dict[Comparison, pd.DataFrame | None] = {}
    for comparison in every:
        models = list_some(comparison.labels.values(), 20)
        left_out = f"The table leaves out {comparison.title} (with {models})"
        if reason := _reason_to_leave_out(comparison, every):
            note(f"{left_out}, {reason}.")
        elif not by:
            chosen[comparison] = None
        elif by in (pairs := comparison.first_run.load_pairs(data_dir).pairs):
            if pairs[by].isin(set(pairs[SENTENCES].stack()) - {""}).any():
                raise InputError(
                    f"The column {by!r} holds sentences of {comparison.title}, and this table is "
                    "meant to be shared. Name a column of categories in by."
                )
            chosen[comparison] = pairs[[by]]
        else:
            warn(f"{left_out}: it has no {by!r}.")
    if not chosen:
        raise InputError(f"None of the data sets has a column {by!r}. Name another in by.")
    return chosen


def _reason_to_leave_out(comparison: Comparison, every: Sequence[Comparison]) -> str:
    if comparison.is_sample and not all(each.is_sample for each in every):
        return "which is only an example"
    full_digest = comparison.first_run.metrics.get("limit", {}).get("fingerprint")
    full = [each for each in every if each.first_run.metrics["fingerprint"] == full_digest]
    if any(comparison.runs.keys() <= each.runs.keys() for each in full):
        return "since its models were also scored on the full split"
    return ""


def _choose_metrics(names: Sequence[str], by: str, comparisons: list[Comparison]) -> list[str]:
    """Return the metrics to show. Where runs have their own thresholds, both are shown."""
    if not names:
        names = ["accuracy"] if by else ["accuracy", "pr_auc"]
    metrics = []
    for metric in map(find_metric, names):
        if metric in ("accuracy", "f1") and any(each._has_own_thresholds for each in comparisons):
            metrics += [comparisons[0]._at_ranking_threshold(metric), metric, metric + OWN]
        else:
            metrics.append(metric)
    return list(dict.fromkeys(metrics))


def _figures(
    comparison: Comparison,
    metrics: list[str],
    by: pd.DataFrame | None,
    baseline: str,
    data_dir: str | Path,
    is_one_of_several: bool,
) -> pd.DataFrame:
    """Return a row for each model and metric in each column that a split gives to the table."""
    title = comparison._data_name
    if by is None:
        estimates, tests = comparison._measure_overall(metrics, data_dir)
        estimates = estimates.assign(column=title)
    else:
        estimates, tests = comparison._measure(metrics, by)
        values = estimates["part"].str[0]
        columns = f"{title}, " + values if is_one_of_several else values
        estimates = estimates.assign(column=columns)[values != MEAN]
    against = tests[tests["model_b"] == baseline].rename(columns={"model_a": "model"})
    keys = ["model", "metric", "part"]
    figures = estimates.merge(against[[*keys, "difference", "p_holm"]], how="left", on=keys)
    cells = zip(figures["model"], figures["metric"], strict=True)
    return figures.assign(one_answer=[bool(comparison._one_answer(*cell)) for cell in cells])


def _columns(figures: pd.DataFrame, metrics: list[str]) -> Columns:
    """Make a column for each metric on each data set, and one for any unanswered pairs there."""
    columns: Columns = {}
    undefined: dict[str, list[str]] = {}
    for data, of_data in figures.groupby("column", sort=False):
        for metric in metrics:
            cells = of_data[of_data["metric"] == metric].set_index("model")
            if cells["value"].notna().any() or cells["inflated"].any():
                columns[str(data), metric] = cells
            else:
                undefined.setdefault(metric_title(metric), []).append(str(data))
        if cells[_UNANSWERED].any():
            columns[str(data), _UNANSWERED] = cells[["n"]].assign(value=cells[_UNANSWERED])
    for title, data_sets in undefined.items():
        note(
            f"{title} is undefined for {list_some(data_sets, 20)}, where all pairs, or all pairs "
            "of a set, have the same label."
        )
    return columns


def _mean(columns: Columns, models: Any, metric: str) -> pd.DataFrame:
    """Average a metric's columns, and sort the models by that. A model that lacks one has no mean.

    Where at most one model has a mean, the columns that all models share decide the order.
    """
    averaged = [cells for (_, name), cells in columns.items() if name == metric]
    values = pd.DataFrame(dict(enumerate(cells["value"] for cells in averaged)), models)
    mean = values.mean(axis=1, skipna=False).to_frame("value")
    mean = mean.assign(shared=values.dropna(axis=1).mean(axis=1), sd=float("nan"), one_answer=False)
    complete = mean.index[mean["value"].notna()]
    for model in complete:
        by_seed = pd.DataFrame([cells.at[model, "by_seed"] for cells in averaged])
        # The spread of the mean is known only if all columns have the same seeds.
        mean.at[model, "sd"] = by_seed.mean(skipna=False).std(skipna=False)
        mean.at[model, "one_answer"] = all(cells.at[model, "one_answer"] for cells in averaged)
    order = ["value", "shared"] if len(complete) > 1 else ["shared", "value"]
    return mean.sort_values(order, ascending=False, kind="stable")


def _title(metric: str, metrics: list[str]) -> str:
    return "Unanswered" if metric == _UNANSWERED else metric_title(metric, metrics)


def _table(columns: Columns, mean: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    """Return the figures in percent. The first metric's columns go by their data sets alone."""
    values = {
        data if metric == metrics[0] else f"{data}: {_title(metric, metrics)}": cells["value"]
        for (data, metric), cells in columns.items()
    }
    return 100 * pd.DataFrame(values, mean.index).assign(mean=mean["value"]).rename_axis("model")


def _headers(columns: Columns, metrics: list[str]) -> list[str]:
    """Name each column by its data set, by its metric, or by both where both vary."""
    if len({metric for _, metric in columns}) == 1:
        return [data for data, _ in columns]
    if len({data for data, _ in columns}) == 1:
        return [_title(metric, metrics) for _, metric in columns]
    return [f"{data}: {_title(metric, metrics)}" for data, metric in columns]


def _texts(cells: pd.DataFrame, metric: str, intervals: bool, decimals: int) -> dict[Any, str]:
    """Write a column's cell for each model. A figure between double stars is set in bold."""
    printed = cells["value"].dropna().map(lambda value: float(percent(value, decimals)))
    left_out = cells["inflated"].sum() if "inflated" in cells else 0
    has_best = len(printed) + left_out > 1 and metric != _UNANSWERED
    texts = {}
    for model, cell in cells.to_dict("index").items():
        text = figure_text(cell, _marks(cell), interval=intervals, decimals=decimals)
        texts[model] = f"**{text}**" if has_best and printed.get(model) == printed.max() else text
    return texts


def _marks(cell: Mapping[Any, Any]) -> str:
    marks = ""
    if cell.get("p_holm", 1) < ALPHA:
        marks += "†" if cell["difference"] > 0 else "‡"
    if cell.get("one_answer"):
        marks += "§"
    return marks


def _about_metrics(
    comparisons: list[Comparison], metrics: list[str], by: str, intervals: bool
) -> list[str]:
    """Open the caption: what was measured on which data, and at which thresholds."""
    measured = list(dict.fromkeys(metric.removesuffix(OWN) for metric in metrics))
    first, *others = (TITLES[metric] for metric in measured)
    data = joined(comparison._data_name for comparison in comparisons)
    subject = f"{joined([first, *map(in_a_sentence, others)])} on {data}"
    if by:
        subject += f" by {by}"
    sentences = [f"{subject}, in percent; higher is better.", *(DEFINITIONS[m] for m in measured)]
    if intervals:
        sentences.append(BRACKETS)
    if any(metric.endswith(OWN) for metric in metrics):
        thresholds = joined(
            f"{thresholds_text(run for runs in by_data.values() for run in runs)} for {name}"
            for name, by_data in runs_by_model(comparisons).items()
        )
        sentences.append(
            "A threshold is the score from which a pair counts as a paraphrase. The protocol's is "
            f"{THRESHOLD}; the models' own are {thresholds}."
        )
    for suite in (comparison._data_name for comparison in comparisons if comparison.is_suite):
        if by:
            sentences.append(f"On {suite}, each column pools its pairs, whatever their sets.")
        elif "accuracy" in measured:
            sentences.append(f"Accuracy on {suite} is 100 minus its overall error.")
    return sentences


def _about_columns(
    columns: Columns, view: pd.DataFrame, comparisons: list[Comparison], baseline: str
) -> list[str]:
    """Explain the bold figures, the mean, small columns, and the marks against a baseline."""
    sizes = {data: cells["n"].iloc[0] for (data, _), cells in columns.items() if "n" in cells}
    sentences = []
    if "**" in "".join(view.to_numpy().ravel()):
        sentences.append("Bold is the highest figure of a column among the models that were run.")
    if averaged := [metric for data, metric in columns if data == _MEAN_COLUMN]:
        sentences.append(
            f"Mean is the average of the columns of {in_a_sentence(metric_title(averaged[0]))}, "
            "for the models that have a figure in all of them."
        )
    if small := [f"{data} ({size:.0f})" for data, size in sizes.items() if size < _FEW_PAIRS]:
        sentences.append(f"These have under {_FEW_PAIRS} pairs: {', '.join(small)}.")
    if baseline:
        name = comparisons[0].names[baseline]
        sentences.append(
            f"† is significantly better and ‡ significantly worse than {name} (paired test at "
            "the 5% level, corrected by Holm's method for all pairs of models in a column)."
        )
        if untested := joined(each._data_name for each in comparisons if baseline not in each.runs):
            sentences.append(f"Nothing was tested on {untested}, where {name} has no run.")
    return sentences
