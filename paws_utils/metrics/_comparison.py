"""All models on one split. Its tables are views of one table of estimates and one of tests."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from paws_utils._core.display import table_bundle
from paws_utils._core.errors import list_some, unknown
from paws_utils._core.figures import OwnAxes
from paws_utils._core.paths import resolve
from paws_utils._stats.bootstrap import Units, resampling_units
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._estimates import (
    OWN,
    Design,
    Scored,
    estimate,
    in_order,
    mark_best,
    paired_tests,
)
from paws_utils.metrics._measures import ABOUT_FIGURES, PROTOCOL, to_arrays
from paws_utils.metrics._parts import SUITE_COLUMNS, Parts
from paws_utils.metrics._rows import variants
from paws_utils.metrics._run import Run
from paws_utils.metrics._wording import with_unanswered
from paws_utils.pairs import KNOWN

Tables = tuple[pd.DataFrame, pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Comparison:
    """All models on one split, best first. `compare` makes it.

    title, key: the name of the data, and the same for file names.
    runs: each model's runs, one for each seed or prompt.
    leaderboard: a row for each model. A PR-AUC that ties inflate is NaN. Figures pooled over a
        suite's sets are NaN too, and its models are ranked by `suite_error`.
    pairwise: a row for each two models, with their paired tests.
    estimates, tests: the two long tables that those, and all other views, are taken from.
    warnings: those that hold for all models. The leaderboard has each model's own.
    names: the short names of the models and of `title`, which tables for people use.
    own_threshold: whether the models are ranked at their own thresholds, and not at 0.5.
    """

    title: str
    key: str
    runs: dict[str, list[Run]] = field(repr=False)
    names: dict[str, str] = field(repr=False)
    own_threshold: bool
    seed: int
    resamples: int

    def __post_init__(self) -> None:
        """Put the best model first. Of two that are as accurate, average precision decides."""
        if self.is_suite:
            order = sorted(self.runs, key=self._suite_error)
        else:
            values = self._whole_split[0].pivot(index="model", columns="metric", values="value")
            keys = [self._at_ranking_threshold("accuracy"), "average_precision"]
            ranking = values.loc[list(self.runs)].sort_values(keys, ascending=False, kind="stable")
            order = list(ranking.index)
        object.__setattr__(self, "runs", {model: self.runs[model] for model in order})

    def _measure(self, metrics: Sequence[str], by: pd.DataFrame | None = None) -> Tables:
        """Return the estimates and the tests of some metrics, for the whole split or its parts.

        Every call uses the same resamples, so a figure is the same in whichever table it shows.
        """
        if by is None and set(metrics) <= set(self._metrics):
            chosen = (table[table["metric"].isin(metrics)] for table in self._whole_split)
            estimates, tests = (in_order(table, "metric", metrics) for table in chosen)
        else:
            estimates, tests = self._measure_parts(metrics, by)
        return mark_best(in_order(estimates, "model", self.runs), tests), tests

    @cached_property
    def _whole_split(self) -> Tables:
        """The tables that most views need, which are measured only once."""
        return self._measure_parts(self._metrics, None)

    def _measure_parts(self, metrics: Sequence[str], by: pd.DataFrame | None) -> Tables:
        labels = self.first_run.scores["label"].to_numpy(np.int64)
        parts = Parts.whole(len(labels)) if by is None else Parts.by_columns(by)
        scored = {
            model: [
                Scored(to_arrays(labels, r.scores["score"])[1], r.score_threshold) for r in runs
            ]
            for model, runs in self.runs.items()
        }
        design = Design(labels, self._units, parts, self.seed, self.resamples)
        estimates = estimate(design, scored, metrics)
        table, tests = estimates.table, paired_tests(estimates)
        by_seed = [
            dict(zip(variants(self.runs[model]), values, strict=True))
            for model, values in zip(table["model"], table["by_seed"], strict=True)
        ]
        table["by_seed"] = pd.Series(by_seed)
        # A part is named by its values, which go in one column so that no name can clash.
        names = pd.Series([tuple(row) for row in parts.names.to_numpy()], dtype=object)
        table["part"], tests["part"] = table["part"].map(names), tests["part"].map(names)
        return table, tests

    def _measure_overall(self, metrics: Sequence[str], data_dir: str | Path = "") -> Tables:
        """Return one figure for each model and metric. For a suite, that is the mean of means."""
        if not self.is_suite:
            return self._measure(metrics)
        pairs = self.first_run.load_pairs(data_dir).pairs
        estimates, tests = self._measure(metrics, pairs[SUITE_COLUMNS])
        overall = [estimates["part"].iloc[-1]]
        return estimates[estimates["part"].isin(overall)], tests[tests["part"].isin(overall)]

    @property
    def _metrics(self) -> list[str]:
        """The protocol's metrics, and accuracy at the runs' own thresholds if that is of use."""
        if self._has_own_thresholds or self.own_threshold:
            return ["accuracy", "accuracy" + OWN, *PROTOCOL[1:]]
        return list(PROTOCOL)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        return self._measure_overall(self._metrics)[0]

    @cached_property
    def tests(self) -> pd.DataFrame:
        return self._measure_overall(self._metrics)[1]

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        from paws_utils.metrics._leaderboard import leaderboard

        return leaderboard(self)

    @cached_property
    def pairwise(self) -> pd.DataFrame:
        from paws_utils.metrics._leaderboard import pairwise

        return pairwise(self)

    @cached_property
    def _units(self) -> Units:
        """What is resampled: the largest groups, where the runs know different ones."""
        groups = min((run.scores["group"] for run in self.all_runs), key=pd.Series.nunique)
        return resampling_units(len(groups), groups)

    @property
    def all_runs(self) -> list[Run]:
        return [run for runs in self.runs.values() for run in runs]

    @property
    def first_run(self) -> Run:
        """The best model's first run, which can stand for the data."""
        return self.all_runs[0]

    @property
    def _data_name(self) -> str:
        return self.names[self.title]

    @property
    def _has_own_thresholds(self) -> bool:
        return any(run.has_own_threshold for run in self.all_runs)

    def _at_ranking_threshold(self, metric: str) -> str:
        """Name a metric at the threshold by which the models are ranked."""
        return metric + OWN if self.own_threshold and metric in ("accuracy", "f1") else metric

    def cut(self, run: Run) -> float:
        """Return the threshold at which a run is ranked here, on the scale of its scores."""
        return run.score_threshold if self.own_threshold else THRESHOLD

    def _one_answer(self, model: str, metric: str) -> str:
        """Return the answer if a figure only reflects that each run gives one to every pair."""
        return self._constant_answers.get((model, metric.replace("f1", "accuracy")), "")

    @cached_property
    def _constant_answers(self) -> dict[tuple[str, str], str]:
        found = {}
        for model, runs in self.runs.items():
            found[model, "accuracy"] = {run.one_answer() for run in runs}
            found[model, "accuracy" + OWN] = {run.one_answer(run.score_threshold) for run in runs}
        return {key: " or ".join(sorted(answers)) for key, answers in found.items() if all(answers)}

    def _suite_error(self, model: str) -> float:
        return float(np.mean([run.metrics["suite_error"] for run in self.runs[model]]))

    def _unanswered(self, model: str) -> float:
        """Return the share of pairs that a model left unanswered, averaged over its runs."""
        return float(np.mean([run.scores["score"].isna().mean() for run in self.runs[model]]))

    @cached_property
    def labels(self) -> dict[str, str]:
        """Each model's short name, with its share of unanswered pairs if it has any."""
        return {m: with_unanswered(self.names[m], self._unanswered(m)) for m in self.runs}

    @property
    def is_suite(self) -> bool:
        """Whether the pairs are in sets, over which pooled figures mean nothing."""
        return all("suite_error" in run.metrics for run in self.all_runs)

    @property
    def is_sample(self) -> bool:
        """Whether the data is the packaged sample, which is not a benchmark."""
        return re.match(r"sample/\w+( |@|$)", self.title) is not None

    @property
    def is_changed(self) -> bool:
        """Whether the data has a benchmark's name, but not its published pairs."""
        about = self.first_run.metrics
        size, digest = KNOWN.get(about["data"], (about["n"], ""))
        return size != about["n"] or digest not in ("", about["fingerprint"])

    @property
    def curves(self) -> dict[str, pd.DataFrame]:
        """Each model's precision-recall curve, of its first run if it has several."""
        return {self.labels[model]: runs[0]._curve() for model, runs in self.runs.items()}

    @property
    def pages(self) -> dict[str, Path | None]:
        """Each model's own report, to link to from its name."""
        return {
            name: runs[0].page
            for model, runs in self.runs.items()
            for name in (self.names[model], self.labels[model])
        }

    @cached_property
    def warnings(self) -> list[str]:
        """The warnings that all runs have, less those on figures, which a caption explains."""
        return [text for text in self._shared_warnings if not text.startswith(ABOUT_FIGURES)]

    @cached_property
    def _shared_warnings(self) -> list[str]:
        first, *others = (run.warnings for run in self.all_runs)
        return [text for text in dict.fromkeys(first) if all(text in other for other in others)]

    @cached_property
    def _models_by_warning(self) -> dict[str, list[str]]:
        """The warnings that do not hold for all models, each with the models that have it."""
        models: dict[str, list[str]] = {}
        for model, runs in self.runs.items():
            for text in dict.fromkeys(text for run in runs for text in run.warnings):
                models.setdefault(text, []).append(self.names[model])
        return {text: names for text, names in models.items() if text not in self._shared_warnings}

    @property
    def own_warnings(self) -> list[str]:
        """The warnings that only some models have, each with those models' names."""
        return [
            f"{list_some(names)}: {text}"
            for text, names in self._models_by_warning.items()
            if not text.startswith(ABOUT_FIGURES)
        ]

    @property
    def verdict(self) -> str:
        """Name the best model and those that are not significantly worse, in a few sentences."""
        from paws_utils.metrics._verdicts import verdict

        return verdict(self)

    def plot(self, ax: OwnAxes = None) -> Figure:
        """Draw the leaderboard. `ax` takes two Axes."""
        from paws_utils.metrics._plots import plot_leaderboard

        board = self.leaderboard.assign(model=self.leaderboard["model"].map(self.labels))
        return plot_leaderboard(board, title=self._data_name, ax=ax)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from paws_utils.metrics._leaderboard import annotated_leaderboard

        view, notes = annotated_leaderboard(self)
        return table_bundle(view, " ".join(notes))


def runs_by_model(comparisons: Sequence[Comparison]) -> dict[str, dict[str, list[Run]]]:
    """Return the runs by their model's short name, and then by the title of their data."""
    models: dict[str, dict[str, list[Run]]] = {}
    for comparison in comparisons:
        for model, runs in comparison.runs.items():
            models.setdefault(comparison.names[model], {})[comparison.title] = runs
    return models


def find_model(baseline: str | Path | Run, comparisons: Sequence[Comparison]) -> str:
    """Return the model with this name or short name, this run or this folder; "" for none."""
    models = {each.names[model]: model for each in comparisons for model in each.runs}
    models |= {model: model for model in models.values()} | {"": ""}
    if isinstance(baseline, str) and baseline in models:
        return models[baseline]
    if model := model_of_run(baseline, comparisons):
        return model
    name = baseline.title if isinstance(baseline, Run) else baseline
    raise unknown("baseline", name, filter(None, models))


def model_of_run(run: str | Path | Run, comparisons: Sequence[Comparison]) -> str:
    """Return the model to which a run, or the run in a folder, belongs; "" if it is not here."""
    wanted = run if isinstance(run, Run) else resolve(run)
    for comparison in comparisons:
        for model, runs in comparison.runs.items():
            if any(wanted in (other, other._original, other._path) for other in runs):
                return model
    return ""
