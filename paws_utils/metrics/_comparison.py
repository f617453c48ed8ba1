"""Models side by side on one split: a leaderboard and paired tests."""

import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from paws_utils._core.display import table_bundle, with_intervals
from paws_utils._core.errors import InputError, list_some
from paws_utils._core.figures import OwnAxes
from paws_utils._stats import Floats, bootstrap, measures
from paws_utils._stats.bootstrap import Units
from paws_utils._stats.measures import ALPHA, MEASURES, THRESHOLD, difference, over_seeds
from paws_utils.metrics._measures import (
    TITLES,
    is_lifted,
    point_measures,
    pr_curve,
    ranking_area,
    to_arrays,
)
from paws_utils.metrics._names import paper_names, variants
from paws_utils.metrics._plots import plot_leaderboard
from paws_utils.metrics._run import POOLED, Run
from paws_utils.pairs import KNOWN

_LEGEND = (
    "Accuracy is at {}; brackets hold 95% confidence intervals. A star marks the best accuracy and "
    "any that is not significantly worse (paired test, Holm-corrected, 5% level)."
)
_SUITE_LEGEND = (
    "The overall error at 0.5 is the mean over the suite's objectives. 09_suite gives it by set, "
    "with intervals and tests."
)
_ONE_ANSWER = "Says {} to nearly every pair, so its accuracy only reflects the share of each label."
_OF_A_TEST = ("difference", "low", "high", "p", "p_holm", "detectable", "pairs_needed")
_MCNEMAR = ("right_to_wrong", "wrong_to_right", "mcnemar_p")


@dataclass(frozen=True, eq=False)
class Comparison:
    """All models on one split, best first.

    `title` names the data, and `key` does so in file names. `runs` maps each model to its runs,
    one a seed or prompt. `warnings` hold for all models; the leaderboard has each one's own too.
    A PR-AUC that ties inflate is NaN, and no model's is then tested. Figures pooled over a suite's
    sets are NaN too: its models are ranked by `suite_error`. `names` has the short names of the
    models and of `title`, which tables for people and figures use.
    """

    title: str
    key: str
    runs: dict[str, list[Run]] = field(repr=False)
    leaderboard: pd.DataFrame = field(repr=False)
    pairwise: pd.DataFrame = field(repr=False)
    warnings: list[str]
    names: dict[str, str] = field(repr=False)

    @property
    def first_run(self) -> Run:
        """Return the best model's first run, which can stand for the data."""
        return next(iter(self.runs.values()))[0]

    @property
    def is_suite(self) -> bool:
        """Tell whether the pairs are in sets, over which pooled figures mean nothing."""
        return "suite_error" in self.leaderboard

    @property
    def is_sample(self) -> bool:
        """Tell whether the data is the packaged sample, which is not a benchmark."""
        return re.match(r"sample/\w+( |@|$)", self.title) is not None

    @property
    def is_changed(self) -> bool:
        """Tell whether the data has a benchmark's name, but not its published pairs."""
        about = self.first_run.metrics
        size, digest = KNOWN.get(about["data"], (about["n"], ""))
        return size != about["n"] or digest not in ("", about["fingerprint"])

    @property
    def curves(self) -> dict[str, pd.DataFrame]:
        """Return each model's precision-recall curve, of its first run if it has several."""
        return {self.names[name]: pr_curve(runs[0].scores) for name, runs in self.runs.items()}

    @property
    def pages(self) -> dict[str, Path | None]:
        """Return each model's own report, to link to."""
        return {self.names[name]: runs[0].page for name, runs in self.runs.items()}

    @property
    def own_warnings(self) -> list[str]:
        """Return the warnings that only some models have, but for those about PR-AUC."""
        about: dict[str, dict[str, None]] = {}
        for name, runs in self.runs.items():
            for text in (text for run in runs for text in run.metrics["warnings"]):
                if text not in self.warnings and not text.startswith(("PR-AUC", POOLED)):
                    about.setdefault(text, {})[self.names[name]] = None
        return [f"{list_some(models)}: {text}" for text, models in about.items()]

    @property
    def verdict(self) -> str:
        """Name the best model, those that are not significantly worse, and what the test sees."""
        board = self.leaderboard.assign(model=self.leaderboard["model"].map(self.names))
        start = f"On {self.names[self.title]}, {board['model'][0]} has"
        if self.is_suite:
            best = "the lowest overall error," if len(board) > 1 else "an overall error of"
            return f"{start} {best} {board['suite_error'][0]:.1%}."
        best = "the best accuracy," if len(board) > 1 else "an accuracy of"
        said = [f"{start} {best} {board['accuracy'][0]:.1%}."]
        if len(close := board[board["among_best"]].iloc[1:]):
            said.append(f"Not significantly worse: {list_some(close['model'])}.")
            # The best model's tests come first, in the leaderboard's order.
            test = self.pairwise.iloc[close.index[0] - 1].filter(like="accuracy_")
            test = test.rename(lambda name: name.removeprefix("accuracy_"))
            said.append(describe_power(test, close["model"].iloc[0]))
        elif len(board) > 1:
            said.append("Every other model is significantly worse.")
        if len(constant := board.loc[board["one_answer"], "model"]):
            said.append(f"Giving one answer to nearly every pair: {list_some(constant)}.")
        return " ".join(filter(None, said))

    def plot(self, ax: OwnAxes = None) -> Figure:
        """Draw the leaderboard. `ax` takes two Axes."""
        board = self.leaderboard.assign(model=self.leaderboard["model"].map(self.names))
        return plot_leaderboard(board, title=self.names[self.title], ax=ax)

    def cut(self, run: Run) -> float:
        """Return the threshold at which a run counts here."""
        return run.threshold if "threshold" in self.leaderboard else THRESHOLD

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        view, notes = annotated_leaderboard(self)
        return table_bundle(view, " ".join([f"{self.title}.", *notes]))


def describe_power(test: "pd.Series[Any]", rival: str) -> str:
    """Say what a paired test that found nothing could have found."""
    if pd.isna(test["detectable"]):
        return ""
    said = f"Against {rival}, a test detects gaps from {100 * test['detectable']:.1f} points"
    if pd.isna(test["pairs_needed"]):
        return f"{said}."
    gap, pairs = 100 * abs(test["difference"]), float(f"{test['pairs_needed']:.2g}")
    return f"{said}; the gap of {gap:.1f} would need about {pairs:,.0f} pairs."


@dataclass(frozen=True)
class _Entry:
    name: str
    runs: list[Run]
    values: Floats  # by seed and measure
    draws: Floats  # of the mean over seeds, by resample and measure
    right: Floats  # by pair: the share of seeds that are right
    scores: Floats  # by pair: the mean over seeds


def shared_units(runs: list[Run]) -> Units:
    """Copies of one split can differ in how much is known of its groups. Take the coarsest."""
    groups = min((run.scores["group"] for run in runs), key=pd.Series.nunique)
    return bootstrap.resampling_units(len(groups), groups)


def compare_split(
    rows: dict[str, list[Run]],
    title: str,
    key: str,
    names: dict[str, str],
    own: bool,
    seed: int,
    resamples: int,
) -> Comparison:
    """Rank and test the models of `rows`, each with its runs. `own` takes each run's own cut."""
    runs = [run for seeds in rows.values() for run in seeds]
    pairs = runs[0].scores[["id", "label"]]
    for run in runs:
        if not run.scores[["id", "label"]].equals(pairs):
            first, other = (each.folder or each.metrics["name"] for each in (runs[0], run))
            raise InputError(
                f"The rows of {other} and {first} differ, though both scored {title}. The scores "
                "of one were sorted or edited: score that model again."
            )
    units, cuts = shared_units(runs), {run: run.threshold if own else THRESHOLD for run in runs}
    labels = pairs["label"].to_numpy()
    models = [(to_arrays(labels, run.scores["score"])[1], cuts[run]) for run in runs]
    draws = measures.resample_measures(labels, models, units, resamples=resamples, seed=seed)
    right = {run: measures.is_right(labels, run.scores["score"], cuts[run]) for run in runs}
    values = np.array([[right[run].mean(), *point_measures(run.scores)[1:]] for run in runs])
    values[is_lifted(values[:, 1], values[:, 2]), 1] = np.nan
    if is_suite := all("suite_error" in run.metrics for run in runs):
        values[:] = np.nan
    entries = {
        name: _Entry(
            name,
            seeds,
            values=values[[runs.index(run) for run in seeds]],
            draws=draws[:, [runs.index(run) for run in seeds]].mean(axis=1),
            right=np.mean([right[run] for run in seeds], axis=0),
            scores=np.mean([run.scores["score"] for run in seeds], axis=0),
        )
        for name, seeds in rows.items()
    }
    leaderboard = pd.DataFrame(
        {"data": title} | _leaderboard_row(entry, units) for entry in entries.values()
    )
    area = ranking_area(leaderboard)
    order = ["suite_error"] if is_suite else ["accuracy", area]
    leaderboard = leaderboard.sort_values(order, ascending=is_suite, kind="stable")
    leaderboard = leaderboard.reset_index(drop=True)
    ranked = [entries[name] for name in leaderboard["model"]]

    couples = () if is_suite else itertools.combinations(ranked, 2)
    tested = [name for name in MEASURES if name != "pr_auc" or name == area]
    tests = [_paired_tests(a, b, units, tested) for a, b in couples]
    figures = [f"{name}_{part}" for name in MEASURES for part in _OF_A_TEST]
    columns = ["data", "model_a", "model_b", *figures, *_MCNEMAR]
    pairwise = pd.DataFrame(tests, columns=columns).assign(data=title)
    for name in tested:
        pairwise[f"{name}_p_holm"] = measures.holm(pairwise[f"{name}_p"])
    against_best = pairwise[pairwise["model_a"] == ranked[0].name]
    behind = against_best.loc[against_best["accuracy_p_holm"] < ALPHA, "model_b"]
    leaderboard.insert(3, "among_best", ~leaderboard["model"].isin(behind) & (not is_suite))
    leaderboard["one_answer"] = [any(r.one_answer(cuts[r]) for r in each.runs) for each in ranked]
    if own:
        leaderboard["threshold"] = [np.mean([cuts[run] for run in each.runs]) for each in ranked]
        leaderboard["accuracy_at_half"] = [
            np.mean([run.metrics["accuracy"] for run in each.runs]) for each in ranked
        ]

    # A comparison shows no pooled figure to warn of.
    told = [[text for text in run.metrics["warnings"] if text != POOLED] for run in runs]
    shared = [warning for warning in told[0] if all(warning in each for each in told)]
    by_name = {entry.name: entry.runs for entry in ranked}
    return Comparison(title, key, by_name, leaderboard, pairwise, shared, names)


def _leaderboard_row(entry: _Entry, units: Units) -> dict[str, Any]:
    first = entry.runs[0].metrics
    row = {"model": entry.name, "trained_on": first["trained_on"]}
    labels = entry.runs[0].scores["label"].to_numpy()
    informative = measures.informative_units(labels, entry.scores, units)
    found = over_seeds(entry.values, entry.draws, units, informative)
    for at, name in enumerate(MEASURES):
        row |= {f"{name}_{key}".removesuffix("_value"): found[key][at] for key in found}
    if all("suite_error" in run.metrics for run in entry.runs):
        row["suite_error"] = np.mean([run.metrics["suite_error"] for run in entry.runs])
    warnings = dict.fromkeys(text for run in entry.runs for text in run.metrics["warnings"])
    return row | {
        "seeds": len(entry.runs),
        "n": first["n"],
        "unanswered": max(run.metrics["unanswered"] for run in entry.runs),
        "score_kind": first["score_kind"],
        "warnings": " | ".join(warnings),
        "signature": " || ".join(run.metrics["signature"] for run in entry.runs),
    }


def _paired_tests(a: _Entry, b: _Entry, units: Units, tested: list[str]) -> dict[str, Any]:
    row: dict[str, Any] = {"model_a": a.name, "model_b": b.name}
    changes = a.right - b.right, a.scores != b.scores, a.scores != b.scores
    differing = np.array([np.count_nonzero(np.bincount(units.of_row, each)) for each in changes])
    paired = a.values, b.values, a.draws - b.draws, units
    found = difference(*paired, differing, units.size) | measures.power(*paired, len(a.right))
    for name in tested:
        row |= {f"{name}_{key}": values[MEASURES.index(name)] for key, values in found.items()}
    if len(a.runs) == len(b.runs) == 1:
        lost, won = int((a.right > b.right).sum()), int((a.right < b.right).sum())
        row |= {"right_to_wrong": lost, "wrong_to_right": won}
        row["mcnemar_p"] = measures.mcnemar_p(lost, won)
    return row


def leaderboard_view(comparison: Comparison) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the leaderboard as text cells, and the numbered warnings that its rows refer to."""
    board = comparison.leaderboard
    numbers: dict[str, int] = {}
    references = []
    for runs in comparison.runs.values():
        own = [w for run in runs for w in run.metrics["warnings"] if w not in comparison.warnings]
        answers = filter(None, (run.one_answer(comparison.cut(run)) for run in runs))
        own += [_ONE_ANSWER.format(answer) for answer in answers]
        cited = {numbers.setdefault(text, len(numbers) + 1) for text in own}
        references.append(", ".join(map(str, sorted(cited))))
    by_trapezoid = ranking_area(board) == "pr_auc"
    view = pd.DataFrame(
        {
            "Model": board["model"].map(comparison.names),
            TITLES["accuracy"]: with_intervals(board, "accuracy"),
            "Own cut": board.get("threshold"),
            "At 0.5": board.get("accuracy_at_half"),
            "Best": np.where(board["among_best"], "*", ""),
            TITLES["pr_auc"]: with_intervals(board, "pr_auc") if by_trapezoid else board["pr_auc"],
            "Avg. prec.": board["average_precision"]
            if by_trapezoid
            else with_intervals(board, "average_precision"),
            "Overall error": board.get("suite_error"),
            "Trained on": board["trained_on"].map(paper_names(board["trained_on"])),
            "Seeds": board["seeds"],
            "Notes": references,
        }
    )
    unused = {"Seeds": board["seeds"].max() == 1, "Notes": not numbers}
    unused |= dict.fromkeys(
        ("Own cut", "At 0.5"), "threshold" not in board or "suite_error" in board
    )
    unused |= dict.fromkeys(("Accuracy", "Best", "PR-AUC", "Avg. prec."), "suite_error" in board)
    unused["Overall error"] = "suite_error" not in board
    view = view.drop(columns=[name for name, drop in unused.items() if drop])
    if any(isinstance(variants(runs)[0], str) for runs in comparison.runs.values()):
        view = view.rename(columns={"Seeds": "Runs"})
    return view, pd.DataFrame({"note": numbers.values(), "warning": numbers.keys()})


def annotated_leaderboard(comparison: Comparison) -> tuple[pd.DataFrame, list[str]]:
    """Return the leaderboard as text cells, and the legend and warnings that go beneath it."""
    view, warnings = leaderboard_view(comparison)
    over = "seeds or prompts" if "Runs" in view else "seeds"
    spread = f" ± is the standard deviation over {over}, which the intervals and tests allow for."
    cut = "each run's own cut" if "Own cut" in view else f"a threshold of {THRESHOLD}"
    legend = _LEGEND.format(cut) + (spread if "Seeds" in view or "Runs" in view else "")
    legend = _SUITE_LEGEND if "Overall error" in view else legend
    numbered = [f"({number}) {text}" for number, text in warnings.to_numpy()]
    return view, [legend, *comparison.warnings, *numbered]
