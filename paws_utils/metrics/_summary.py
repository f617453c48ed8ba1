"""One table across data sets, as a paper prints it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from paws_utils._core import export
from paws_utils._core.display import shown_cells, summary_bundle
from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils.metrics._comparison import Comparison, find_model
from paws_utils.metrics._estimates import OWN
from paws_utils.metrics._parts import MEAN
from paws_utils.metrics._run import Run
from paws_utils.metrics._summary_layout import Layout, summary_caption
from paws_utils.metrics._wording import TITLES, metric_title
from paws_utils.pairs import SENTENCES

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
    view_with_intervals: pd.DataFrame = field(repr=False)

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
    baseline = find_model(baseline, every)
    with remarks() as gathered:
        parts = _choose_data_sets(every, by, data_dir)
        comparisons = list(parts)
        metrics = _choose_metrics(metric_names, by, comparisons)
        figures = pd.concat(
            _figures(comparison, metrics, parts[comparison], baseline, data_dir, len(parts) > 1)
            for comparison in comparisons
        )
        layout = Layout.of(figures, metrics, every[0].names, [] if by else comparisons, decimals)
    view = layout.view(intervals)
    caption = summary_caption(layout, comparisons, every[0].names.get(baseline, ""), by, intervals)
    return Summary(
        metric=metric_title(metrics[0]),
        comparisons=comparisons,
        figures=figures[_FIGURES].reset_index(drop=True),
        table=layout.table(),
        view=view,
        caption=caption,
        notes=gathered.notes,
        warnings=gathered.warnings,
        view_with_intervals=layout.view(intervals=True),
    )


def _choose_data_sets(
    every: Sequence[Comparison], by: str, data_dir: str | Path
) -> dict[Comparison, pd.DataFrame | None]:
    """Return the comparisons for the table, each with its column `by` if one is named."""
    chosen: dict[Comparison, pd.DataFrame | None] = {}
    for comparison in every:
        if reason := _reason_to_leave_out(comparison, every):
            models = list_some(comparison.labels.values(), 20)
            note(f"The table leaves out {comparison.title} (with {models}), {reason}.")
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
            models = list_some(comparison.labels.values(), 20)
            warn(f"The table leaves out {comparison.title} (with {models}): it has no {by!r}.")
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
        if metric in ("accuracy", "f1") and any(each.has_own_thresholds for each in comparisons):
            metrics += [comparisons[0].at_ranking_threshold(metric), metric, metric + OWN]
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
    title = comparison.names[comparison.title]
    if by is None:
        estimates, tests = comparison.measure_overall(metrics, data_dir)
        estimates = estimates.assign(column=title)
    else:
        estimates, tests = comparison.measure(metrics, by)
        values = estimates["part"].str[0]
        columns = f"{title}, " + values if is_one_of_several else values
        estimates = estimates.assign(column=columns)[values != MEAN]
    against = tests[tests["model_b"] == baseline].rename(columns={"model_a": "model"})
    keys = ["model", "metric", "part"]
    figures = estimates.merge(against[[*keys, "difference", "p_holm"]], how="left", on=keys)
    constant = {
        (model, metric): bool(comparison.one_answer(model, metric))
        for model in comparison.runs
        for metric in metrics
    }
    figures["one_answer"] = pd.MultiIndex.from_frame(figures[["model", "metric"]]).map(constant)
    return figures
