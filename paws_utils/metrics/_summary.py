"""One table across data sets, as a paper prints it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core import export
from paws_utils._core.display import shown_cells, summary_bundle
from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._stats.measures import ALPHA, THRESHOLD
from paws_utils.metrics._breakdown import breakdown
from paws_utils.metrics._comparison import Comparison
from paws_utils.metrics._names import paper_names, variants
from paws_utils.pairs import SENTENCES

BRACKETS = "Brackets hold 95% confidence intervals."
_FEW_PAIRS = 30
_MEAN = "Mean"
_FIGURES = ["model", "column", "n", "value", "low", "high", "sd", "difference", "p_holm"]


@dataclass(frozen=True, eq=False)
class Summary:
    """Models by data sets.

    `table` has the figures in percent and `view` the text that is printed. `figures` has a row for
    each cell, as rates, with its size, interval and test. `comparisons` are those in the table.
    """

    metric: str
    comparisons: list[Comparison] = field(repr=False)
    figures: pd.DataFrame = field(repr=False)
    table: pd.DataFrame = field(repr=False)
    view: pd.DataFrame = field(repr=False)
    caption: str
    notes: list[str]
    warnings: list[str]
    seed: int
    resamples: int
    _with_intervals: pd.DataFrame = field(repr=False)

    @property
    def pages(self) -> dict[str, Path | None]:
        """Return each model's report on the first data set that it has, to link to."""
        return {m: page for each in reversed(self.comparisons) for m, page in each.pages.items()}

    def to_latex(self) -> str:
        """Return a table environment, for a document that loads booktabs."""
        return export.latex_table(shown_cells(self.view)[0], self.caption, "summary")

    def to_markdown(self) -> str:
        """Return the table and its caption."""
        table = export.markdown_table(shown_cells(self.view)[0])
        return f"{table}\n\n{export.markdown(self.caption)}\n"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return summary_bundle(self.view, " ".join([self.caption, *self.notes]), self.warnings)


def summarise(
    every: Sequence[Comparison],
    metric: str,
    baseline: str,
    by: str,
    data_dir: str | Path,
    seed: int,
    resamples: int,
    *,
    intervals: bool,
    decimals: int,
) -> Summary:
    """Lay out some comparisons as one table. `Comparisons.summary` explains the options."""
    if not every:
        raise InputError("There are no runs to make a table of. Give compare at least one.")
    names = every[0].names
    models = {model: model for each in every for model in each.runs}
    models = {names[model]: model for model in models} | models
    if baseline and baseline not in models:
        raise unknown("baseline", baseline, models)
    baseline = models.get(baseline, "")
    kept = [each for each in every if not _is_trial(each, every)]
    notes = [f"The summary leaves out {each.title}." for each in every if each not in kept]
    parts = {each: _parts(each, by, data_dir) for each in kept}
    lacking = [each for each in kept if by and parts[each] is None]
    if not (kept := [each for each in kept if each not in lacking]):
        raise InputError(f"None of the data sets has a column {by!r}. Name another in by.")

    def figures_in(metric: str) -> pd.DataFrame:
        given = {"metric": metric, "seed": seed, "resamples": resamples}
        found = (_figures(each, parts[each], by, baseline, given) for each in kept)
        return pd.concat(found, ignore_index=True)

    figures = figures_in(metric)
    if figures["metric"].nunique() > 1:
        figures = figures_in("average_precision")
    if by and len(kept) > 1:
        figures["column"] = figures["data"] + ": " + figures["column"]
    if len(undefined := figures[figures["value"].isna()]):
        where = undefined["model"].map(names) + " on " + undefined["column"]
        notes.append(f"Undefined, for hard labels or a single class: {list_some(where, 20)}.")

    defined = figures.dropna(subset="value")
    columns, means = list(defined["column"].unique()), _means(defined)
    cells = pd.concat([defined, means.dropna(subset="value")]).astype({"value": float})
    printed = (100 * cells["value"]).map(f"{{:.{decimals}f}}".format).astype(float)
    rivals = printed.groupby(cells["column"])
    cells["is_best"] = (printed == rivals.transform("max")) & (rivals.transform("size") > 1)
    cells["text"] = [_text(cell, intervals, decimals) for cell in cells.to_dict("records")]
    cells["full"] = [_text(cell, True, decimals) for cell in cells.to_dict("records")]

    def laid_out(values: str) -> pd.DataFrame:
        table = cells.pivot(index="model", columns="column", values=values)
        table = table.reindex(index=means["model"], columns=[*columns, _MEAN])
        return table.rename(index=names).rename_axis(columns=None)

    view = laid_out("text")
    if len(columns) < 2 or means["value"].isna().all():
        view = view.drop(columns=_MEAN)
    title = figures["metric"][0]
    subject = title + (f" on {figures['data'][0]}" if len(kept) == 1 else "")
    caption = [f"{subject}{f' by {by}' if by else ''}, in percent."]
    if intervals:
        caption.append(BRACKETS)
    caption += _legend(cells, kept, names.get(baseline, ""), _MEAN in view)
    caption += provenance(kept, list(means["model"]), columns)
    return Summary(
        title,
        kept,
        figures[[*_FIGURES, "one_answer"]],
        100 * laid_out("value").rename(columns={_MEAN: "mean"}),
        view,
        " ".join(dict.fromkeys(caption)),
        notes,
        [f"The summary leaves out {each.title}, which has no {by!r}." for each in lacking],
        seed,
        resamples,
        laid_out("full")[view.columns],
    )


def _is_trial(trial: Comparison, every: Sequence[Comparison]) -> bool:
    """Tell the packaged sample beside real data, or a `limit` whose models have the full split."""
    if trial.is_sample and not all(each.is_sample for each in every):
        return True
    whole = trial.first_run.metrics.get("limit", {}).get("fingerprint")
    full = [each for each in every if each.first_run.metrics["fingerprint"] == whole]
    return any(trial.runs.keys() <= each.runs.keys() for each in full)


def _parts(comparison: Comparison, by: str, data_dir: str | Path) -> pd.DataFrame | None:
    """Return the columns that part the pairs: `by` if they have it, or without one a suite's."""
    if not (by or comparison.is_suite):
        return None
    pairs = comparison.first_run.load_pairs(data_dir).pairs
    if by not in pairs:
        return None if by else pairs[["objective", "set"]]
    if pairs[by].isin(set(pairs[SENTENCES].stack()) - {""}).any():
        raise InputError(
            f"The column {by!r} holds sentences of {comparison.title}, which a table that gets "
            "shared must not. Name a column of categories in by."
        )
    return pairs[[by]]


def _figures(
    comparison: Comparison,
    parts: pd.DataFrame | None,
    by: str,
    baseline: str,
    given: dict[str, Any],
) -> pd.DataFrame:
    """Return a row for each model in each column that this split gives to the table."""
    keys = [] if parts is None else [f"part {at}" for at in range(parts.shape[1])]
    parts = None if parts is None else parts.set_axis(keys, axis=1)
    against = baseline if baseline in comparison.runs else ""
    table, tests = breakdown(comparison, by=parts, baseline=against, **given)
    tests = tests[tests["model_b"] == against].rename(columns={"model_a": "model"})
    table = table.merge(tests[["model", *keys, "difference", "p_holm"]], how="left")
    # An area does not depend on the cut, so it is earned whatever the answers are.
    constant = table["model"].map(comparison.leaderboard.set_index("model")["one_answer"])
    table["one_answer"] = constant & table["metric"].isin(["Accuracy", "F1"])
    is_mean, title = (table[keys] == "mean").all(axis=1), comparison.names[comparison.title]
    table = table.assign(column=table[keys[0]] if by else title, data=title)
    return table[~is_mean if by else is_mean]


def _means(defined: pd.DataFrame) -> pd.DataFrame:
    """Return each model's mean, in the table's order. It is undefined if a column is lacking.

    Where at most one model has a mean, the columns that all models share decide the order.
    """
    values = defined.pivot(index="model", columns="column", values="value")
    rows = []
    for model, own in defined.groupby("model", sort=False):
        spread = pd.DataFrame(own["by_seed"].tolist()).mean(skipna=False).std(skipna=False)
        mean, shared = values.mean(axis=1, skipna=False), values.dropna(axis=1).mean(axis=1)
        rows.append((model, mean[model], spread, shared[model], own["one_answer"].all()))
    means = pd.DataFrame(rows, columns=["model", "value", "sd", "shared", "one_answer"])
    order = ["value", "shared"] if means["value"].count() > 1 else ["shared", "value"]
    return means.sort_values(order, ascending=False).assign(column=_MEAN)


def _text(cell: dict[Any, Any], intervals: bool, decimals: int) -> str:
    """Write a figure with its spread, marks and interval. Double stars set it in bold."""

    def percent(key: str) -> str:
        return f"{100 * cell[key]:.{decimals}f}"

    text = percent("value")
    if cell["sd"] > 1e-9:
        text += f" ± {percent('sd')}"
    if cell["p_holm"] < ALPHA:
        text += "†" if cell["difference"] > 0 else "‡"
    if cell["one_answer"]:
        text += "§"
    if intervals and pd.notna(cell["low"]):
        text += f" [{percent('low')}, {percent('high')}]"
    return f"**{text}**" if cell["is_best"] else text


def _legend(cells: pd.DataFrame, kept: list[Comparison], baseline: str, mean: bool) -> list[str]:
    """Explain each mark that the table has."""
    rows = [(each, runs) for each in kept for runs in each.runs.values()]
    prompted = any(isinstance(variants(runs)[0], str) for _, runs in rows)
    small = cells[cells["n"] < _FEW_PAIRS].drop_duplicates("column")
    sizes = ", ".join(f"{row['column']} ({row['n']:.0f})" for _, row in small.iterrows())
    applies = {
        "The best of each column is bold.": cells["is_best"].any(),
        "The mean weighs the columns equally, and ranks only models that have them all.": mean,
        f"Columns with under {_FEW_PAIRS} pairs: {sizes}.": sizes,
        "Each model is cut at its own threshold.": any(
            each.cut(run) != THRESHOLD for each, runs in rows for run in runs
        ),
        f"± is the standard deviation over seeds{' or prompts' if prompted else ''}.": (
            cells["sd"] > 1e-9
        ).any(),
        f"† is better and ‡ worse than {baseline} (paired bootstrap over groups of pairs, allowing "
        "for seeds; Holm-corrected within a column, 5% level).": cells["p_holm"].notna().any(),
        "§ marks a model that gives one answer to nearly every pair, in at least one run: such a "
        "figure only reflects the share of each label.": cells["one_answer"].any(),
    }
    return [sentence for sentence, holds in applies.items() if holds]


def provenance(kept: list[Comparison], models: list[str], columns: list[str]) -> list[str]:
    """Say what a reader has to know of the data, and what the models were trained on."""
    said, names = [], kept[0].names
    for each in kept:
        if each.is_changed:
            said.append(f"This copy of {names[each.title]} differs from the published one.")
        if each.is_suite and names[each.title] in columns:
            said.append(f"{names[each.title]} is 100 less its overall error.")
        said += label_warnings(each)
    trained: dict[str, list[str]] = {}
    for model in models:
        seen = {each.runs[model][0].metrics["trained_on"] for each in kept if model in each.runs}
        if len(seen) == 1 and not seen & {"unknown", "nothing"}:
            trained.setdefault(min(seen), []).append(names[model])
    data = paper_names(trained)
    return said + [f"Trained on {data[on]}: {', '.join(who)}." for on, who in trained.items()]


def label_warnings(comparison: Comparison) -> list[str]:
    """Return the warnings that the labels were not made by people."""
    return [text for text in comparison.warnings if re.search("rule-made|model-labelled", text)]
