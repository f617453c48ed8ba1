"""One metric for each model and each part of a split, with intervals and paired tests."""

import itertools
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from paws_utils._core.checks import (
    Count,
    Whole,
    checked,
)
from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._stats import Bools, Floats, Ints, bootstrap, measures
from paws_utils._stats.bootstrap import RESAMPLES, Units
from paws_utils._tables import name_key
from paws_utils.metrics._comparison import Comparison, shared_units
from paws_utils.metrics._measures import TITLES, is_lifted
from paws_utils.metrics._names import variants
from paws_utils.metrics._run import Run

_METRICS = TITLES | {"f1": "F1", "roc_auc": "ROC-AUC"}
_MOST_PARTS = 100
_MEAN = "mean"
_TESTS = ("model_a", "model_b", "difference", "low", "high", "p", "detectable", "pairs_needed")
_OWN_COLUMNS = {*_TESTS, "p_holm", "model", "metric", "n", "value", "sd", "by_seed"}
# From how often each group was drawn, by resample, to the metric in each resample.
_Statistic = Callable[[Floats], Floats]


@checked
def breakdown(
    comparison: Comparison,
    *,
    metric: str = "accuracy",
    by: pd.DataFrame | None = None,
    baseline: str = "",
    seed: Whole = 0,
    resamples: Count = RESAMPLES,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each model's metric in each part of the split, and the paired tests there.

    `metric` is accuracy, pr_auc, average_precision, f1 (of the paraphrases) or roc_auc; areas are
    undefined for hard labels. Where ties inflate any PR-AUC, all models get average precision, as
    the column `metric` then says. `by` has a row a pair, and its values make the parts. Each of its
    columns, from the last to the first, is then averaged out, in rows where that column is "mean".
    The tests cover each two models, or each model against `baseline`, and are Holm-corrected within
    a part.

    >>> from paws_utils import compare, evaluate
    >>> (comparison,) = compare([evaluate("majority", "sample")])
    >>> table, tests = breakdown(comparison, by=comparison.runs["majority"][0].scores[["label"]])
    >>> table.set_index("label")["value"].to_dict()
    {'1': 0.0, '0': 1.0, 'mean': 0.5}
    """
    if not (chosen := {name_key(name): name for name in _METRICS}.get(name_key(metric))):
        raise unknown("metric", metric, _METRICS)
    if baseline and baseline not in comparison.runs:
        raise unknown("baseline", baseline, comparison.runs)
    runs = [run for seeds in comparison.runs.values() for run in seeds]
    units, labels = shared_units(runs), runs[0].scores["label"].to_numpy()
    keys, inside, means = _parts(by, len(labels))
    cuts = {run: comparison.cut(run) for run in runs}

    def statistics_of(name: str) -> list[_Statistic]:
        return [_statistic(name, run, cuts[run], rows, units) for run in runs for rows in inside]

    statistics, once = statistics_of(chosen), np.ones((1, units.size))
    if chosen == "pr_auc":
        steps = statistics_of("average_precision")
        with np.errstate(divide="ignore", invalid="ignore"):
            if is_lifted([f(once) for f in statistics], [f(once) for f in steps]).any():
                chosen, statistics = "average_precision", steps

    def measured(weights: Floats) -> Floats:
        """Give the metric by resample, run and part. A mean of an undefined value is undefined."""
        own = np.column_stack([statistic(weights) for statistic in statistics])
        own = own.reshape(len(weights), len(runs), -1)
        return np.where(np.isnan(own) @ (means > 0), np.nan, np.nan_to_num(own) @ means)

    with np.errstate(divide="ignore", invalid="ignore"):
        values = measured(once)[0]
    draws = bootstrap.bootstrap(measured, units, resamples=resamples, seed=seed)
    at = {name: [runs.index(run) for run in seeds] for name, seeds in comparison.runs.items()}
    mean_draws = {name: draws[:, rows].mean(axis=1) for name, rows in at.items()}
    # F1 and the areas rest on the groups with the rarer class.
    classes = [True] if chosen == "accuracy" else [labels == 1, labels == 0][: 1 + (chosen != "f1")]
    counts = [[len(np.unique(units.of_row[rows & kind])) for rows in inside] for kind in classes]
    informative = 1 / (1 / np.fmax(np.min(counts, axis=0), 1) @ means**2)

    tables = []
    for name, rows in at.items():
        seeds = variants(comparison.runs[name])
        found = measures.over_seeds(values[rows], mean_draws[name], units, informative)
        by_seed = pd.Series(pd.DataFrame(values[rows].T, columns=seeds).to_dict("records"))
        tables.append(keys.assign(model=name, metric=_METRICS[chosen], **found, by_seed=by_seed))

    # What two models must differ in, for their metric to differ.
    by_run = np.array([run.scores["score"] for run in runs])
    if chosen in ("accuracy", "f1"):
        by_run = np.array([measures.is_right(labels, r.scores["score"], cuts[r]) for r in runs])
    couples = [(name, baseline) for name in at if name != baseline]
    tests = []
    for a, b in couples if baseline else itertools.combinations(at, 2):
        differs = by_run[at[a]].mean(axis=0) != by_run[at[b]].mean(axis=0)
        differing = [len(np.unique(units.of_row[rows & differs])) for rows in inside] @ (means > 0)
        sides = values[at[a]], values[at[b]], mean_draws[a] - mean_draws[b], units
        found = measures.difference(*sides, differing, informative)
        found |= measures.power(*sides, keys["n"].to_numpy())
        tests.append(keys.assign(model_a=a, model_b=b, **found))
    paired = pd.concat(tests or [keys.head(0)]).reindex(columns=[*keys, *_TESTS])
    paired["p_holm"] = paired.groupby(level=0)["p"].transform(measures.holm).to_numpy()
    return pd.concat(tables, ignore_index=True), paired.reset_index(drop=True)


def _parts(by: pd.DataFrame | None, pairs: int) -> tuple[pd.DataFrame, list[Bools], Floats]:
    """Return a row for each part and mean, each part's pairs, and each part's weight by row."""
    if by is None:
        return pd.DataFrame({"n": [pairs]}), [np.ones(pairs, dtype=bool)], np.ones((1, 1))
    if not isinstance(by, pd.DataFrame) or len(by) != pairs or by.empty:
        raise InputError(f"by must be a DataFrame with a row for each of the {pairs:,} pairs.")
    if taken := set(map(str, by)) & _OWN_COLUMNS:
        raise InputError(f"The result has its own column {min(taken)!r}. Rename that one in by.")
    cells = by.astype("str").fillna("").apply(lambda column: column.str.strip())
    cells = cells.replace({"^$": "(blank)", f"(?i)^({_MEAN})$": r"'\1'"}, regex=True)
    part_of, parts = pd.MultiIndex.from_frame(cells).factorize()
    if len(parts) > _MOST_PARTS:
        raise InputError(
            f"{list_some(by)} has {len(parts):,} different values, too many for a table. Choose a "
            f"column with at most {_MOST_PARTS}."
        )
    rows = level = dict(zip(parts, np.eye(len(parts)), strict=True))
    for kept in reversed(range(by.shape[1])):
        above: dict[tuple[str, ...], list[Floats]] = {}
        for key, weights in level.items():
            above.setdefault((*key[:kept], *[_MEAN] * (len(key) - kept)), []).append(weights)
        level = {key: np.mean(members, axis=0) for key, members in above.items()}
        rows = rows | level
    means = np.column_stack(list(rows.values()))
    keys = pd.DataFrame(list(rows), columns=by.columns).assign(n=np.bincount(part_of) @ (means > 0))
    return keys, [part_of == part for part in range(len(parts))], means


def _statistic(metric: str, run: Run, cut: float, rows: Bools, units: Units) -> _Statistic:
    labels, scores = (run.scores[name].to_numpy()[rows] for name in ("label", "score"))
    units = Units(units.of_row[rows], units.size, units.by_group)
    if metric in ("accuracy", "f1"):
        hit, right = scores >= cut, measures.is_right(labels, scores, cut)
        parts = (2 * labels * hit, labels + hit) if metric == "f1" else (right, np.ones(len(hit)))
        above, below = map(units.sums, parts)
        # With no paraphrase to find, F1 says nothing.
        below *= metric == "accuracy" or labels.any() or np.nan
        return lambda weights: weights @ above / (weights @ below)
    if run.metrics["score_kind"] == "label" or len(set(labels[~np.isnan(scores)])) < 2:
        return lambda weights: np.full(len(weights), np.nan)
    if metric == "roc_auc":
        return _roc_area(labels, scores, units)
    areas = measures.weighted_measures(labels, scores, units)
    return lambda weights: areas(weights.astype(np.int64))[:, measures.MEASURES.index(metric)]


def _roc_area(labels: Ints, scores: Floats, units: Units) -> _Statistic:
    """Count how often a paraphrase outscores another pair, with a tie as one half."""
    levels = np.unique(scores, return_inverse=True)[1]
    others, paraphrases = (
        sparse.csr_array(
            ((labels == label) & ~np.isnan(scores), (units.of_row, levels)),
            (units.size, levels.max() + 1),
            dtype=float,
        )
        for label in (0, 1)
    )

    def area(weights: Floats) -> Floats:
        low, high = weights @ others, weights @ paraphrases
        wins = (high * (low.cumsum(axis=1) - low / 2)).sum(axis=1)
        return np.asarray(wins / low.sum(axis=1) / high.sum(axis=1))

    return area
