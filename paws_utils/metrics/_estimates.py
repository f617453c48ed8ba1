"""The one function that estimates, and the one that tests. Every table is a view of their results.

A metric is accuracy, precision, recall, false_positive_rate, f1, pr_auc, average_precision or
roc_auc. The first five are taken at 0.5 or, with the suffix OWN, at each run's own threshold.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from paws_utils._stats import Bools, Floats, Ints, inference, measures
from paws_utils._stats.bootstrap import Units, bootstrap
from paws_utils._stats.inference import Resampled
from paws_utils._stats.measures import ALPHA, AREAS, THRESHOLD, Formula
from paws_utils.metrics._parts import Parts

OWN = "_at_own"
TEST_FIGURES = ["difference", "low", "high", "p", "p_holm", "detectable", "pairs_needed"]
# Few enough weights at a time that all running sums stay in the processor's cache.
_WEIGHTS_AT_A_TIME = 48_000


@dataclass(frozen=True)
class Scored:
    """One run's score for each pair, and its own threshold on the scale of those scores."""

    scores: Floats
    own_threshold: float = THRESHOLD

    def ratio_terms(self, metric: str, labels: Ints) -> Ints:
        threshold = self.own_threshold if metric.endswith(OWN) else THRESHOLD
        return measures.ratio_terms(metric.removesuffix(OWN), labels, self.scores, threshold)


@dataclass(frozen=True)
class Design:
    """What all models are measured on. The same design gives the same resamples."""

    labels: Ints
    units: Units
    parts: Parts
    seed: int
    resamples: int


@dataclass(frozen=True)
class Estimates:
    """The result of `estimate`.

    `table` has a row for each model, metric and part: `n` pairs, `value`, `low`, `high`, the `sd`
    over seeds, the values `by_seed`, the `unanswered` share, and whether ties have `inflated` it.
    The other fields are what `paired_tests` needs.
    """

    table: pd.DataFrame
    design: Design
    metrics: list[str]
    runs: Mapping[str, Sequence[Scored]]
    resampled: dict[str, Resampled]


def estimate(
    design: Design,
    runs: Mapping[str, Sequence[Scored]],
    metrics: Sequence[str],
    *,
    keep_inflated: bool = False,
) -> Estimates:
    """Estimate metrics with 95% intervals for each model, from its runs, one for each seed.

    A PR-AUC that ties inflate is NaN, unless `keep_inflated`.
    """
    metrics = list(dict.fromkeys(metrics))
    every_run = [run for seeds in runs.values() for run in seeds]
    values, inflated, draws = _measure_runs(design, every_run, metrics)
    if not keep_inflated:
        values[inflated] = np.nan

    tables, resampled, first = [], {}, 0
    for model, seeds in runs.items():
        rows = slice(first, first + len(seeds))
        first += len(seeds)
        support = np.mean([_support(design, run, metrics) for run in seeds], axis=0)
        resampled[model] = Resampled(values[rows], draws[:, rows].mean(axis=1), support)
        unanswered = np.mean([design.parts.count(np.isnan(run.scores)) for run in seeds], axis=0)
        table = _rows(design, metrics).assign(
            model=model,
            **inference.with_interval(resampled[model], design.units.size),
            by_seed=values[rows].T.tolist(),
            inflated=np.asarray(inflated[rows].any(axis=0)),
        )
        tables.append(table.assign(unanswered=np.tile(unanswered, len(metrics)) / table["n"]))
    return Estimates(pd.concat(tables, ignore_index=True), design, metrics, runs, resampled)


def _rows(design: Design, metrics: Sequence[str]) -> pd.DataFrame:
    """List the figures in the order that all arrays here have them: by metric, then by part."""
    pairs = design.parts.count(np.ones(len(design.labels), dtype=bool))
    return pd.DataFrame(
        {
            "metric": np.repeat(metrics, len(pairs)),
            "part": np.tile(np.arange(len(pairs)), len(metrics)),
            "n": np.tile(pairs, len(metrics)),
        }
    )


def _measure_runs(
    design: Design, runs: list[Scored], metrics: list[str]
) -> tuple[Floats, Bools, Floats]:
    """Return each run's figures, which of them ties inflate, and the figures in each resample."""
    # The two areas under the PR curve come from one formula, and one is needed to judge the other.
    pr_areas = ["pr_auc", "average_precision"]
    computed = [metric for metric in metrics if metric not in pr_areas]
    if len(computed) < len(metrics):
        computed += pr_areas
    formulas = [
        _formula(design, run, metric, subset)
        for run in runs
        for subset in design.parts.subsets
        for metric in computed
        if metric != "average_precision"
    ]
    wanted = [computed.index(metric) for metric in metrics]

    def by_subset(weights: Floats) -> Floats:
        """Return an array by resample, run, metric and subset."""
        counts = weights.astype(np.int64)
        figures = np.column_stack([formula(counts) for formula in formulas])
        return figures.reshape(len(weights), len(runs), -1, len(computed)).swapaxes(2, 3)

    def by_part(figures: Floats) -> Floats:
        """Return an array by resample, run and row of `_rows`."""
        return design.parts.average(figures[:, :, wanted]).reshape(len(figures), len(runs), -1)

    with np.errstate(divide="ignore", invalid="ignore"):
        values = by_subset(np.ones((1, design.units.size)))
    inflated = np.zeros_like(values)
    if "pr_auc" in metrics:
        inflated[:, :, -2] = measures.is_inflated(values[:, :, -2], values[:, :, -1])
    block = max(1, _WEIGHTS_AT_A_TIME // len(design.labels))
    draws = bootstrap(
        by_subset, design.units, resamples=design.resamples, seed=design.seed, block=block
    )
    return by_part(values)[0], by_part(inflated)[0] > 0, by_part(draws)


def _formula(design: Design, run: Scored, metric: str, subset: Bools) -> Formula:
    labels = design.labels[subset]
    units = Units(design.units.of_row[subset], design.units.size, design.units.by_group)
    if metric in AREAS and labels.any() and not labels.all():
        ranking = measures.Ranking(labels, run.scores[subset], units)
        return ranking.roc_area if metric == "roc_auc" else ranking.pr_areas
    # An area needs both classes, and F1 needs a paraphrase to find.
    if metric in AREAS or (metric.startswith("f1") and not labels.any()):
        columns = 2 if metric == "pr_auc" else 1
        return lambda weights: np.full((len(weights), columns), np.nan)
    return measures.ratio(run.ratio_terms(metric, design.labels)[subset], units)


def _support(design: Design, run: Scored, metrics: list[str]) -> Floats:
    """Count the units that each figure rests on. For an area, those with the rarer class."""

    def units_with(is_counted: Bools) -> Ints:
        chosen = design.parts.subsets & is_counted
        return np.array([len(np.unique(design.units.of_row[pairs])) for pairs in chosen])

    counts = []
    for metric in metrics:
        if metric in AREAS:
            counts.append(
                np.minimum(units_with(design.labels == 1), units_with(design.labels == 0))
            )
        elif metric.startswith("f1"):
            counts.append(units_with(design.labels == 1))
        else:
            counts.append(units_with(run.ratio_terms(metric, design.labels)[:, 1] > 0))
    # A mean of subsets is as sure as one subset of this size, since their variances add up.
    return np.ravel(1 / (1 / np.fmax(counts, 1) @ design.parts.weights**2))


def paired_tests(estimates: Estimates) -> pd.DataFrame:
    """Test each two models against each other, on each metric and part.

    The difference is `model_a` minus `model_b`, and each test is listed in both directions.
    Holm's correction covers all tests of one metric on one part, whichever of them a view shows.
    """
    design, rows = estimates.design, _rows(estimates.design, estimates.metrics)
    pairs = rows["n"].to_numpy()
    evidence = {
        model: [_evidence(design, seeds, metric) for metric in estimates.metrics]
        for model, seeds in estimates.runs.items()
    }
    couples, results = list(combinations(estimates.runs, 2)), []
    for a, b in couples:
        by_metric = zip(estimates.metrics, evidence[a], evidence[b], strict=True)
        differing = np.concatenate(
            [_differing_units(design, *of_metric) for of_metric in by_metric]
        )
        models = estimates.resampled[a], estimates.resampled[b]
        results.append(inference.paired_test(*models, design.units.size, differing, pairs))

    tests = pd.DataFrame(couples, columns=["model_a", "model_b"]).merge(rows, how="cross")
    if not couples:
        return tests.reindex(columns=[*tests, *TEST_FIGURES])
    for figure in results[0]:
        tests[figure] = np.concatenate([result[figure] for result in results])
    tests["p_holm"] = tests.groupby(["metric", "part"])["p"].transform(inference.holm)
    reversed_tests = tests.assign(
        model_a=tests["model_b"],
        model_b=tests["model_a"],
        difference=-tests["difference"],
        low=-tests["high"],
        high=-tests["low"],
    )
    return pd.concat([tests, reversed_tests], ignore_index=True)


def _evidence(design: Design, seeds: Sequence[Scored], metric: str) -> Floats:
    """Return what a metric uses of each pair, averaged over a model's seeds."""
    if metric in AREAS:
        return np.asarray(np.mean([measures.unanswered_last(run.scores) for run in seeds], axis=0))
    return np.asarray(np.mean([run.ratio_terms(metric, design.labels) for run in seeds], axis=0))


def _differing_units(design: Design, metric: str, a: Floats, b: Floats) -> Ints:
    """Count, in each part, the units in which exchanging two models could change a metric."""
    # In a ratio, a pair that is won and one that is lost cancel out within their unit.
    changes = [a != b] if metric in AREAS else list((a - b).T)
    units = design.units
    differs = np.zeros((len(design.parts.subsets), units.size), dtype=bool)
    for row, subset in zip(differs, design.parts.subsets, strict=True):
        for change in changes:
            row |= np.abs(np.bincount(units.of_row[subset], change[subset], units.size)) > 1e-9
    return np.array([differs[weights > 0].any(axis=0).sum() for weights in design.parts.weights.T])


def mark_best(estimates: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """Add `among_best`: whether a model is the first with the highest value of a metric, or is not
    significantly worse than that one.
    """
    highest_first = estimates.sort_values("value", ascending=False, kind="stable")
    best = highest_first.drop_duplicates(["metric", "part"])
    against_best = tests.merge(best[["metric", "part"]].assign(model_b=best["model"]))
    worse = against_best.loc[against_best["p_holm"] < ALPHA, ["model_a", "metric", "part"]]
    worse_figures = set(worse.itertuples(index=False, name=None))
    figures = estimates[["model", "metric", "part"]].itertuples(index=False, name=None)
    is_worse = np.array([figure in worse_figures for figure in figures])
    return estimates.assign(among_best=estimates["value"].notna() & ~is_worse)


def once_each(tests: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """Keep one direction of each test: that in which A comes before B in `models`."""
    place = {model: number for number, model in enumerate(models)}
    forward = tests[tests["model_a"].map(place) < tests["model_b"].map(place)]
    return in_order(in_order(forward, "model_b", models), "model_a", models).reset_index(drop=True)


def in_order(table: pd.DataFrame, column: str, order: Iterable[str]) -> pd.DataFrame:
    """Sort a table so that one column's values come in `order`, and keep its order otherwise."""
    place = {value: number for number, value in enumerate(order)}
    return table.sort_values(column, key=lambda values: values.map(place), kind="stable")
