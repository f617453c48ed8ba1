"""Errors on a suite of sets, beside the same models' accuracy on PAWS."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from paws_utils._core.checks import Count, Whole, checked
from paws_utils._core.errors import InputError, list_some
from paws_utils._core.figures import COLOURS, GREY, Canvas, OwnAxes, literal
from paws_utils._stats.bootstrap import RESAMPLES
from paws_utils._stats.measures import ALPHA
from paws_utils.metrics._breakdown import breakdown
from paws_utils.metrics._compare import compare
from paws_utils.metrics._comparison import Comparison, describe_power
from paws_utils.metrics._run import Run
from paws_utils.metrics._views import published_results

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


@dataclass(frozen=True, eq=False)
class Suite:
    """All models on one suite, best first.

    `errors` has a row for each model in each set, objective and overall, and `tests` the paired
    tests of the overall error. `on_paws` compares the same models on a PAWS split, if any has one;
    `points` has their accuracy there beside their overall error.
    """

    comparison: Comparison
    pairs: pd.DataFrame = field(repr=False)
    errors: pd.DataFrame = field(repr=False)
    tests: pd.DataFrame = field(repr=False)
    on_paws: Comparison | None
    points: pd.DataFrame = field(repr=False)
    warnings: list[str]

    @property
    def title(self) -> str:
        """Name the models and the suite."""
        models = [self.comparison.names[model] for model in self.comparison.runs]
        who = ", ".join(models) if len(models) < 4 else f"{len(models)} models"
        return f"{who} on {self.comparison.title}"

    @property
    def overall(self) -> pd.DataFrame:
        """Return each model's overall error, and the sets whose source it is known to have seen."""
        first, sets = (
            [runs[0] for runs in self.comparison.runs.values()],
            self.pairs["set"].unique(),
        )
        return _totals(self.errors).assign(
            in_domain=[_in_domain(run, sets) for run in first],
            trained_on=[run.metrics["trained_on"] for run in first],
        )

    @property
    def findings(self) -> list[str]:
        """Say for each model whether its PAWS score holds, and which has the lowest error."""
        names, errors = self.comparison.names, _totals(self.errors)["error"]
        said = [self._holds(model) for model in errors.index if model in self.points.index]
        if missing := [names[model] for model in errors.index if model not in self.points.index]:
            said.append(
                f"For {list_some(missing)}, there is no PAWS score to hold the suite against. Score the "
                "model on paws_wiki under the same name and, if it is trained here, with both data "
                "sets in the option evaluate_on."
            )
        if len(errors) > 1 or missing:
            said.append(self.comparison.verdict)
        best = self.tests[self.tests["model_a"] == errors.index[0]]
        if len(close := best[best["p_holm"] >= ALPHA]):
            said.append(f"Not significantly worse: {list_some(close['model_b'].map(names))}.")
            said.append(describe_power(close.iloc[0], names[close["model_b"].iloc[0]]))
        elif len(best):
            said.append("All others are significantly worse.")
        return list(filter(None, said))

    def _holds(self, model: str) -> str:
        assert self.on_paws is not None
        point, name = dict(self.points.T[model]), self.comparison.names[model]
        paws, floor = self.on_paws.names[self.on_paws.title], self.on_paws.first_run.metrics
        if point["accuracy_low"] <= floor["majority_accuracy"]:
            return (
                f"{name} has no PAWS score to keep: its {point['accuracy']:.1%} on {paws} is not "
                f"significantly above always giving one answer. Its overall error is "
                f"{point['error']:.1%}."
            )
        # The two data sets are independent, so the margins of their intervals add in squares.
        rise = point["error"] - (1 - point["accuracy"])
        margin = np.hypot(point["error"] - point["low"], point["accuracy"] - point["accuracy_low"])
        word = "does not hold" if rise > margin else "may hold" if rise > 0 else "holds"
        doubt = ", which is not significantly more" if word == "may hold" else ""
        own = self.errors.query("model == @model and set == 'mean' and objective != 'overall'")
        worst = own.sort_values("error").iloc[-1]
        return (
            f"The PAWS score of {name} {word}: its error is {1 - point['accuracy']:.1%} on {paws} "
            f"and {point['error']:.1%} on the suite{doubt}. Its weakest objective is "
            f"{worst['objective']}, with {worst['error']:.1%}."
        )

    def by_set(self) -> tuple[pd.DataFrame, pd.DataFrame, str]:
        """Return the table for a paper, in percent: as figures, as text, and its caption."""
        names, published = self.comparison.names, self._published()
        sets = self.errors[self.errors["set"] != "mean"]
        ours = sets.pivot_table("error", ["objective", "set"], "model", sort=False)
        table = pd.concat([_with_means(ours).rename(index=names), published]).rename_axis("model")
        view = table.map("{:.1f}".format)
        caption = [
            f"Error in percent on {names[self.comparison.title]}, at a threshold of 0.5. An "
            "objective is the mean of its sets, and the overall error the mean of the objectives."
        ]
        if self.comparison.is_changed:
            caption.append("This copy differs from the published one.")
        if len(published):
            caption.append(
                "Published errors are from Michail, Clematide and Opitz (2025), who trained "
                "XLM-RoBERTa on PAWS and prompted the Llamas."
            )
        for model, seen in self.overall["in_domain"].items():
            for name in view.columns.intersection(seen.split(", ")):
                view.loc[[names[str(model)]], name] += "†"
                caption.append("† marks a set whose source the model was trained on.")
        return table, view, " ".join(dict.fromkeys(caption))

    def _published(self) -> pd.DataFrame:
        """Work out the published models' means again, from this suite's sets alone."""
        if "error" not in (cited := published_results(self.comparison)):
            return pd.DataFrame()
        errors = cited.pivot(index=["objective", "set"], columns="published_model", values="error")
        sets = pd.MultiIndex.from_frame(self.pairs[["objective", "set"]].drop_duplicates())
        table = _with_means(errors.reindex(sets)).sort_values("overall")
        return table.rename(index="{} (published)".format)

    def plot(self, ax: OwnAxes = None) -> Figure:
        """Draw `points` with both intervals, and some published errors as lines."""
        canvas = Canvas(ax, "Accuracy on PAWS against the suite's error.", (7, 4.4))
        axes, percent = canvas.axes, 100 * self.points
        styles = zip(percent.iterrows(), cycle("osD^vP*X"), cycle(COLOURS), strict=False)
        for (model, point), marker, colour in styles:
            x, y = point["accuracy"], point["error"]
            across = [[x - point["accuracy_low"]], [point["accuracy_high"] - x]]
            up = [[y - point["low"]], [point["high"] - y]]
            label = literal(self.comparison.names[str(model)])
            axes.errorbar(x, y, up, across, fmt=marker, color=colour, label=label)
        cited = self._published().filter(regex="^llama_|^XLM", axis=0)
        for (model, row), line in zip(cited.iterrows(), ["--", "-.", ":"], strict=False):
            axes.axhline(row["overall"], color=GREY, ls=line, lw=1, label=model)
        axes.axline((100, 0), slope=-1, color="#BBBBBB", lw=1, label="the same error on both")
        split = self.on_paws.names[self.on_paws.title] if self.on_paws else "PAWS"
        axes.set(xlabel=f"Accuracy on {split} (%)", ylabel="Overall error on the suite (%)")
        axes.set(xlim=(None, 100), ylim=(0, None))
        canvas.legend(ncols=2)
        return canvas.figure


@checked
def measure_suite(
    runs: Iterable[Run], data_dir: str | Path = "", *, seed: Whole = 0, resamples: Count = RESAMPLES
) -> Suite:
    """Measure the runs that are on a suite, and set each beside its model's run on PAWS.

    Of several suites the largest real one is taken; of several PAWS splits, PAWS-Wiki test or else
    the one with the most models.
    """
    runs = list(runs)
    # This only gathers each model's seeds, so few resamples do.
    suites = compare([run for run in runs if "suite_error" in run.metrics], resamples=20)
    if not suites:
        raise InputError("None of these runs is on a suite. Score a model on paraphrasus.")
    suite, *others = sorted(suites, key=lambda each: (each.is_sample, -each.first_run.metrics["n"]))
    pairs = suite.first_run.load_pairs(data_dir).pairs
    drawn: dict[str, Any] = {"seed": seed, "resamples": resamples}
    right, tests = breakdown(suite, by=pairs[["objective", "set"]], **drawn)
    errors = right[["model", "objective", "set", "n"]].assign(
        objective=right["objective"].replace("mean", "overall"),
        error=1 - right["value"],
        low=1 - right["high"],
        high=1 - right["low"],
    )
    tests = tests[tests["objective"] == "mean"].drop(columns=["objective", "set", "n"])
    tests = tests.assign(difference=-tests["difference"], low=-tests["high"], high=-tests["low"])

    model_of = {_identity(run): model for model, seeds in suite.runs.items() for run in seeds}
    name = "sample/test" if suite.is_sample else "paws_"
    same = [r for r in runs if r.metrics["data"].startswith(name) and _identity(r) in model_of]
    splits = compare(same, **drawn)
    paws = max(splits, key=lambda c: (c.title == "paws_wiki/test", len(c.runs)), default=None)
    points = pd.DataFrame()
    if paws:
        models = [model_of[_identity(seeds[0])] for seeds in paws.runs.values()]
        points = paws.leaderboard.assign(model=models).set_index("model")
        points = points[["accuracy", "accuracy_low", "accuracy_high"]].join(_totals(errors))
    warnings = [f"Left out the runs on {each.title}." for each in others]
    # The pooled figures are not used here.
    warnings += [w for w in suite.warnings if not w.startswith("PR-AUC")]
    warnings += suite.own_warnings
    return Suite(suite, pairs, errors, tests.reset_index(drop=True), paws, points, warnings)


def _totals(errors: pd.DataFrame) -> pd.DataFrame:
    return errors[errors["objective"] == "overall"].set_index("model")[["error", "low", "high"]]


def _with_means(by_set: pd.DataFrame) -> pd.DataFrame:
    """Turn sets by models into a row a model: overall, each objective and each set, in percent."""
    means = by_set.groupby("objective", sort=False).mean()
    parts = [means.mean().to_frame("overall"), means.T, by_set.droplevel("objective").T]
    return 100 * pd.concat(parts, axis=1)


def _identity(run: Run) -> str:
    """Return what one model's runs share, on whichever data set."""
    about = run.metrics
    revision = about["revision"] if about["scores_new_pairs"] else ""  # a file has one a split
    return "{name} {trained_on} {settings} ".format(**about) + revision


def _in_domain(run: Run, sets: Iterable[str]) -> str:
    about = run.metrics
    # The kind of scorer, a folder and a file of predictions say nothing about training.
    pretrained = re.findall(r"^(?:classifier|nli|embedding|llm):(\w[^/]*/[^/]+)$", about["model"])
    known = " ".join([about["trained_on"], about.get("base_model", ""), *pretrained]).lower()
    ours = [name for name in sets if name in _SOURCES]
    seen = [name for name in ours if re.search(f"(?<![a-z])({_SOURCES[name]})(?![a-z])", known)]
    is_unsure = about["trained_on"] == "unknown" or "base_model" in about
    return ", ".join(seen) or ("not known" if is_unsure else "none")
