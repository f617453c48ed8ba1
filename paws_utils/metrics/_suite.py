"""Errors on a suite of sets, beside the same models' accuracy on PAWS."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from paws_utils._core.checks import Count, Whole, checked
from paws_utils._core.errors import InputError
from paws_utils._core.figures import COLOURS, GREY, Canvas, OwnAxes, literal
from paws_utils._stats.bootstrap import RESAMPLES
from paws_utils.metrics._compare import Comparisons, compare
from paws_utils.metrics._comparison import Comparison
from paws_utils.metrics._estimates import TEST_FIGURES, once_each
from paws_utils.metrics._leaderboard import tests_view
from paws_utils.metrics._measures import as_errors
from paws_utils.metrics._names import short_name
from paws_utils.metrics._parts import MEAN, SUITE_COLUMNS
from paws_utils.metrics._published import published_results
from paws_utils.metrics._run import Run
from paws_utils.metrics._verdicts import ranked_models, rivals
from paws_utils.metrics._wording import BRACKETS, figure_texts, joined, percent

_OVERALL = "overall"
_STS = "sts-?b?|stsbenchmark"
# What names a set's source. The "nli" models of the two publishers learnt from SNLI and MultiNLI.
_SOURCES = {
    "STS-H": _STS,
    "MRPC": "mrpc|msr_paraphrase",
    "SNLI": r"snli|all-?nli|(cross-encoder|sentence-transformers)/(\S*-)?nli",
    "ANLI": "anli",
    "STS": _STS,
    "SICK": "sick-?r?",
}
_OBJECTIVES = {
    "classify": "pairs of both kinds",
    "minimize": "pairs that are not paraphrases",
    "maximize": "pairs that are paraphrases",
}


@dataclass(frozen=True, eq=False)
class Suite:
    """All models on one suite, best first. `measure_suite` makes it.

    errors: a row for each model in each set, in each objective and overall.
    tests: the paired tests of the overall error.
    on_paws: the same models on a PAWS split, if any has a run there.
    points: their accuracy on that split, beside their overall error.
    """

    comparison: Comparison
    pairs: pd.DataFrame = field(repr=False)
    errors: pd.DataFrame = field(repr=False)
    tests: pd.DataFrame = field(repr=False)
    on_paws: Comparison | None
    points: pd.DataFrame = field(repr=False)
    warnings: list[str]
    _rivals: list[str] = field(repr=False)

    @property
    def title(self) -> str:
        """The models and the suite."""
        return Comparisons([self.comparison]).title

    @property
    def introduction(self) -> list[str]:
        """A line for the task, for each data set and for each model, to open a report."""
        return Comparisons(filter(None, [self.comparison, self.on_paws])).introduction

    @property
    def overall(self) -> pd.DataFrame:
        """Each model's overall error, and the sets whose source it is known to have seen."""
        runs = [runs[0] for runs in self.comparison.runs.values()]
        table = _overall(self.errors).assign(
            in_domain=[_in_domain(run, self.pairs["set"].unique()) for run in runs],
            trained_on=[run.metrics["trained_on"] for run in runs],
        )
        unanswered = list(map(self.comparison._unanswered, self.comparison.runs))
        return table.assign(unanswered=unanswered) if any(unanswered) else table

    @property
    def findings(self) -> list[str]:
        """Sentences on whether each model's PAWS score holds, and on which has the lowest error."""
        models, labels = list(self.comparison.runs), self.comparison.labels
        sentences = [self._holds(model) for model in models if model in self.points.index]
        missing = [labels[model] for model in models if model not in self.points.index]
        if missing:
            sentences.append(
                f"For {joined(missing)}, there is no PAWS score to hold the suite against. That "
                "needs a run of the very same model on PAWS: the same name, revision and training."
            )
        if len(models) > 1 or missing:
            sentences.append(self.comparison.verdict)
        return sentences + self._rivals

    def _holds(self, model: str) -> str:
        assert self.on_paws is not None
        point, name = self.points.T[model], self.comparison.labels[model]
        paws = self.on_paws._data_name
        if point["accuracy_low"] <= self.on_paws.first_run.metrics["majority_accuracy"]:
            return (
                f"{name} has no PAWS score to keep: its {percent(point['accuracy'])}% on {paws} is "
                "not significantly above always giving one answer. Its overall error is "
                f"{percent(point['error'])}%."
            )
        # The two data sets are independent, so the margins of their intervals add in squares.
        rise = point["error"] - (1 - point["accuracy"])
        margin = np.hypot(point["error"] - point["low"], point["accuracy"] - point["accuracy_low"])
        answer, doubt = "holds", ""
        if rise > margin:
            answer = "does not hold"
        elif rise > 0:
            answer, doubt = "may hold", ", which is not significantly more"
        errors = self.errors[self.errors["model"] == model]
        objectives = errors[(errors["set"] == MEAN) & (errors["objective"] != _OVERALL)]
        worst = objectives.sort_values("error").iloc[-1]
        kind = _OBJECTIVES.get(worst["objective"], "the pairs of one objective")
        return (
            f"The PAWS score of {name} {answer}: its error is {percent(1 - point['accuracy'])}% on "
            f"{paws} and {percent(point['error'])}% on the suite{doubt}. It errs most on {kind} "
            f"(“{worst['objective']}”), with {percent(worst['error'])}%."
        )

    def overall_view(self) -> tuple[pd.DataFrame, str]:
        """Return `overall` as text, and its caption."""
        overall = self.overall
        view = pd.DataFrame(
            {
                "Overall error": figure_texts(overall, "error"),
                "In domain": overall["in_domain"],
                "Trained on": overall["trained_on"].map(short_name),
            }
        )
        caption = (
            f"Overall error on {self.comparison._data_name}, in percent; lower "
            f"is better. {BRACKETS} "
            "A model is in domain for the sets whose source it was trained on."
        )
        return view.rename(index=self.comparison.labels), caption

    def errors_view(self) -> pd.DataFrame:
        """Return `errors` as text, in percent."""
        view = self.errors[["model", "objective", "set", "n"]].rename(columns={"n": "pairs"})
        return view.assign(
            model=view["model"].map(self.comparison.labels),
            error=figure_texts(self.errors, "error"),
        )

    def tests_view(self) -> pd.DataFrame:
        """Return `tests` as text, in percentage points."""
        return tests_view(self.tests, self.comparison.labels)

    def by_set(self) -> tuple[pd.DataFrame, pd.DataFrame, str]:
        """Return the table for a paper, in percent: as figures, as text, and its caption."""
        names, published = self.comparison.names, self._published()
        sets = self.errors[self.errors["set"] != MEAN]
        ours = _with_means(sets.pivot_table("error", SUITE_COLUMNS, "model", sort=False))
        rates = pd.concat([ours, published]).rename_axis("model")
        view = rates.map(percent)
        caption = [
            f"Error on {names[self.comparison.title]} at a threshold of 0.5, in percent; lower is "
            "better. An objective's error is the mean of its sets, and the overall error is the "
            "mean of the objectives."
        ]
        if self.comparison.is_changed:
            caption.append("This copy differs from the published one.")
        if len(published):
            caption.append(
                "Published errors are from Michail, Clematide and Opitz (2025), who trained "
                "XLM-RoBERTa on PAWS and prompted the Llamas. Their paper has two more sets, so "
                "the means are worked out again from these eight."
            )
        for model, seen in self.overall["in_domain"].items():
            for column in view.columns.intersection(seen.split(", ")):
                view.loc[view.index == model, column] += "†"
                caption.append("† marks a set whose source the model was trained on.")
        view = view.rename(index=self.comparison.labels)
        return 100 * rates.rename(index=names), view, " ".join(dict.fromkeys(caption))

    def _published(self) -> pd.DataFrame:
        """Work out the published models' means again, from this suite's sets alone."""
        if "error" not in (cited := published_results(self.comparison)):
            return pd.DataFrame()
        sets = pd.MultiIndex.from_frame(self.pairs[SUITE_COLUMNS].drop_duplicates())
        errors = cited.pivot(index=SUITE_COLUMNS, columns="published_model", values="error")
        table = _with_means(errors.reindex(sets)).sort_values(_OVERALL)
        return table.rename(index="{} (published)".format)

    def plot(self, ax: OwnAxes = None) -> Figure:
        """Draw `points` with both intervals, and some published errors as lines."""
        canvas = Canvas(ax, "Accuracy on PAWS against the suite's error.", (7, 4.4))
        axes, points = canvas.axes, 100 * self.points
        styles = zip(points.iterrows(), cycle("osD^vP*X"), cycle(COLOURS), strict=False)
        for (model, point), marker, colour in styles:
            x, y = point["accuracy"], point["error"]
            across = [[x - point["accuracy_low"]], [point["accuracy_high"] - x]]
            up = [[y - point["low"]], [point["high"] - y]]
            label = literal(self.comparison.labels[str(model)])
            axes.errorbar(x, y, up, across, fmt=marker, color=colour, label=label)
        cited = self._published().filter(regex="^llama_|^XLM", axis=0)
        for (model, row), line in zip(cited.iterrows(), ["--", "-.", ":"], strict=False):
            axes.axhline(100 * row[_OVERALL], color=GREY, ls=line, lw=1, label=model)
        axes.axline((100, 0), slope=-1, color="#BBBBBB", lw=1, label="the same error on both")
        split = self.on_paws._data_name if self.on_paws else "PAWS"
        axes.set(xlabel=f"Accuracy on {split} (%)", ylabel="Overall error on the suite (%)")
        axes.set(xlim=(None, 100), ylim=(0, None))
        canvas.legend(ncols=2)
        return canvas.figure


def _with_means(by_set: pd.DataFrame) -> pd.DataFrame:
    """Turn sets by models into a row for each model: overall, each objective and each set."""
    by_objective = by_set.groupby("objective", sort=False).mean()
    levels = [by_objective.mean().to_frame(_OVERALL), by_objective.T, by_set.droplevel(0).T]
    return pd.concat(levels, axis=1)


@checked
def measure_suite(
    runs: Iterable[Run], data_dir: str | Path = "", *, seed: Whole = 0, resamples: Count = RESAMPLES
) -> Suite:
    """Measure the runs that are on a suite, and set each beside the same model's run on PAWS.

    Of several suites, the largest real one is taken. Of several PAWS splits, PAWS-Wiki test is
    taken, or else the one with the most models. `data_dir` is where the suite's pairs are, if not
    where the runs found them.
    """
    runs = list(runs)
    suites = compare(
        [r for r in runs if "suite_error" in r.metrics], seed=seed, resamples=resamples
    )
    if not suites:
        raise InputError("None of these runs is on a suite. Score a model on paraphrasus.")
    suite, *others = sorted(suites, key=lambda each: (each.is_sample, -each.first_run.metrics["n"]))
    pairs = suite.first_run.load_pairs(data_dir).pairs
    accuracies, tests = suite._measure(["accuracy"], pairs[SUITE_COLUMNS])
    errors = _error_table(accuracies)
    overall = [(MEAN, MEAN)]
    accuracies, tests = (table[table["part"].isin(overall)] for table in (accuracies, tests))
    # A's error minus B's is B's accuracy minus A's.
    error_tests = tests.rename(columns={"model_a": "model_b", "model_b": "model_a"})
    on_paws, points = _beside_paws(suite, runs, errors)
    warnings = [f"Left out the runs on {other.title}." for other in others]
    return Suite(
        comparison=suite,
        pairs=pairs,
        errors=errors,
        tests=once_each(error_tests, list(suite.runs))[["model_a", "model_b", *TEST_FIGURES]],
        on_paws=on_paws,
        points=points,
        warnings=[*warnings, *suites.notes, *suite.warnings, *suite.own_warnings],
        _rivals=rivals(ranked_models(accuracies), tests, suite.labels),
    )


def _error_table(accuracies: pd.DataFrame) -> pd.DataFrame:
    errors = as_errors(accuracies).rename(columns={"value": "error"})
    errors["objective"] = errors["part"].str[0].replace(MEAN, _OVERALL)
    errors["set"] = errors["part"].str[1]
    return errors[["model", "objective", "set", "n", "error", "low", "high"]].reset_index(drop=True)


def _overall(errors: pd.DataFrame) -> pd.DataFrame:
    return errors[errors["objective"] == _OVERALL].set_index("model")[["error", "low", "high"]]


def _beside_paws(
    suite: Comparison, runs: list[Run], errors: pd.DataFrame
) -> tuple[Comparison | None, pd.DataFrame]:
    """Find the suite's models on a PAWS split, and join their accuracy there to their error."""
    wanted = "sample/test" if suite.is_sample else "paws_"
    identities = set(map(_identity, suite.all_runs))
    same = [r for r in runs if r.metrics["data"].startswith(wanted) and _identity(r) in identities]
    splits = compare(same, seed=suite.seed, resamples=suite.resamples)
    if not splits:
        return None, pd.DataFrame()
    paws = max(splits, key=lambda each: (each.title == "paws_wiki/test", len(each.runs)))
    # Rows that differ only in their thresholds are one model at 0.5, and may share a row of PAWS.
    rows = {
        model: row
        for row, on_paws in enumerate(paws.runs.values())
        for model, on_suite in suite.runs.items()
        if set(map(_identity, on_paws)) & set(map(_identity, on_suite))
    }
    points = paws.leaderboard.iloc[list(rows.values())].set_axis(pd.Index(list(rows), name="model"))
    return paws, points[["accuracy", "accuracy_low", "accuracy_high"]].join(_overall(errors))


def _identity(run: Run) -> str:
    """Return what one model's runs share, on whichever data set."""
    about = run.metrics
    revision = about["revision"] if about["scores_new_pairs"] else ""  # Each split has its file.
    return "{name} {trained_on} {settings} ".format(**about) + revision


def _in_domain(run: Run, sets: Iterable[str]) -> str:
    """Name the sets whose source is in a model's training data, or in its id on the Hub."""
    about = run.metrics
    hub_ids = re.findall(r"^(?:classifier|nli|embedding|llm):(\w[^/]*/[^/]+)$", about["model"])
    history = " ".join([about["trained_on"], about.get("base_model", ""), *hub_ids]).lower()
    seen = [
        name
        for name in sets
        if name in _SOURCES and re.search(f"(?<![a-z])({_SOURCES[name]})(?![a-z])", history)
    ]
    if seen:
        return ", ".join(seen)
    return "not known" if about["trained_on"] == "unknown" or "base_model" in about else "none"
