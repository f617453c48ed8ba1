"""Models side by side: a leaderboard and paired tests for each split."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.checks import (
    Count,
    Flag,
    Whole,
    checked,
)
from paws_utils._core.display import table_bundle, with_intervals
from paws_utils._core.errors import InputError
from paws_utils._core.fingerprint import fingerprint
from paws_utils._stats import Floats, bootstrap, measures
from paws_utils._stats.bootstrap import RESAMPLES, Units
from paws_utils._stats.measures import ALPHA, MEASURES, THRESHOLD, difference, over_seeds
from paws_utils.metrics._measures import TITLES, is_lifted, point_measures, ranking_area, to_arrays
from paws_utils.metrics._run import Run
from paws_utils.pairs import KNOWN

_LEGEND = (
    "Accuracy is at {}; brackets hold 95% confidence intervals. A star marks the best accuracy and "
    "any that is not significantly worse (paired test, Holm-corrected, 5% level)."
)
_SUITE_LEGEND = (
    "The overall error at 0.5 is the mean over the suite's objectives. 09_suite gives it by set, "
    "with intervals and tests."
)
# The settings that go with a prompt: the length of its replies, and how they are read.
_OF_PROMPT = {"prompt", "request", "max_tokens", "max_length", "pattern", "words"}
_OF_A_TEST = ("difference", "low", "high", "p", "p_holm")
_MCNEMAR = ("right_to_wrong", "wrong_to_right", "mcnemar_p")


@dataclass(frozen=True, eq=False)
class Comparison:
    """All models on one split, best first.

    `title` names the data, and `key` does so in file names. `runs` maps each model to its runs,
    one a seed or prompt. `warnings` hold for all models; the leaderboard has each one's own too.
    A PR-AUC that ties inflate is NaN, and no model's is then tested. Figures pooled over a suite's
    sets are NaN too: its models are ranked by `suite_error`.
    """

    title: str
    key: str
    runs: dict[str, list[Run]] = field(repr=False)
    leaderboard: pd.DataFrame = field(repr=False)
    pairwise: pd.DataFrame = field(repr=False)
    warnings: list[str]

    @property
    def is_sample(self) -> bool:
        """Tell whether the data is the packaged sample, which is not a benchmark."""
        return re.match(r"sample/\w+( |@|$)", self.title) is not None

    @property
    def is_changed(self) -> bool:
        """Tell whether the data has a benchmark's name, but not its published pairs."""
        about = next(iter(self.runs.values()))[0].metrics
        size, digest = KNOWN.get(about["data"], (about["n"], ""))
        return size != about["n"] or digest not in ("", about["fingerprint"])

    def cut(self, run: Run) -> float:
        """Return the threshold at which a run counts here."""
        return run.threshold if "threshold" in self.leaderboard else THRESHOLD

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        view, notes = annotated_leaderboard(self)
        return table_bundle(view, " ".join([f"{self.title}.", *notes]))


class _Comparisons(list[Comparison]):
    """A list that shows its leaderboards in a notebook."""

    def _repr_html_(self) -> str:
        return "".join(each._repr_mimebundle_()["text/html"] for each in self)

    def __repr__(self) -> str:
        tables = (f"{each.title}\n{each._repr_mimebundle_()['text/plain']}" for each in self)
        return "\n\n".join(tables) or "[]"


@dataclass(frozen=True)
class _Entry:
    name: str
    runs: list[Run]
    values: Floats  # by seed and measure
    draws: Floats  # of the mean over seeds, by resample and measure
    right: Floats  # by pair: the share of seeds that are right
    scores: Floats  # by pair: the mean over seeds


@checked
def compare(
    runs: Iterable[Run],
    *,
    own_threshold: Flag = False,
    seed: Whole = 0,
    resamples: Count = RESAMPLES,
) -> list[Comparison]:
    """Rank the runs on each split, with paired tests. Runs on different data are never paired.

    The result has one `Comparison` for each split. In a notebook it shows their leaderboards.
    With `own_threshold`, accuracy is at each run's own cut, `Run.threshold`, in place of 0.5.

    >>> from paws_utils import evaluate
    >>> (comparison,) = compare([evaluate(model) for model in ("majority", "bow", "edits")])
    >>> comparison.leaderboard["model"].tolist()
    ['edits', 'majority', 'bow']
    """
    is_list = isinstance(runs, Iterable) and not isinstance(runs, str | dict | pd.DataFrame)
    given = list(runs) if is_list else []
    if strays := [run for run in given if not isinstance(run, Run)] if is_list else [runs]:
        found = ("an element" if is_list else "a value") + f" of type {type(strays[0]).__name__}"
        raise InputError(
            f"compare takes a list of runs, as in compare([first, second]), but got {found}. Make "
            "a run with evaluate(model, data), or read saved ones with load_runs(folder)[0]."
        )
    by_data: dict[str, list[Run]] = {}
    for run in given:
        if "label" not in run.scores:
            raise InputError(f"{run.title} cannot be compared, as its pairs have no labels.")
        by_data.setdefault(run.metrics["fingerprint"], []).append(run)
    uses = Counter(_file_key(same[0]) for same in by_data.values())
    comparisons = _Comparisons()
    for digest, same in by_data.items():
        title, key = same[0].metrics["data"], _file_key(same[0])
        if uses[key] > 1:
            title, key = f"{title}@{digest}", f"{key}_{digest}"
        comparisons.append(_compare_split(same, title, key, own_threshold, seed, resamples))
    return comparisons


def _file_key(run: Run) -> str:
    return re.sub(r"\W+", "_", run.metrics["data"]).strip("_").lower()[-40:]


def shared_units(runs: list[Run]) -> Units:
    """Copies of one split can differ in how much is known of its groups. Take the coarsest."""
    groups = min((run.scores["group"] for run in runs), key=pd.Series.nunique)
    return bootstrap.resampling_units(len(groups), groups)


def _compare_split(
    runs: list[Run], title: str, key: str, own: bool, seed: int, resamples: int
) -> Comparison:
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
        for name, seeds in _entries(runs).items()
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
    if own:
        leaderboard["threshold"] = [np.mean([cuts[run] for run in each.runs]) for each in ranked]
        leaderboard["accuracy_at_half"] = [
            np.mean([run.metrics["accuracy"] for run in each.runs]) for each in ranked
        ]

    told = [run.metrics["warnings"] for run in runs]
    shared = [warning for warning in told[0] if all(warning in each for each in told)]
    by_name = {entry.name: entry.runs for entry in ranked}
    return Comparison(title, key, by_name, leaderboard, pairwise, shared)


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
    found = difference(a.values, b.values, a.draws - b.draws, units, differing, units.size)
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
        cited = {numbers.setdefault(text, len(numbers) + 1) for text in own}
        references.append(", ".join(map(str, sorted(cited))))
    by_trapezoid = ranking_area(board) == "pr_auc"
    view = pd.DataFrame(
        {
            "Model": board["model"],
            TITLES["accuracy"]: with_intervals(board, "accuracy"),
            "Own cut": board.get("threshold"),
            "At 0.5": board.get("accuracy_at_half"),
            "Best": np.where(board["among_best"], "*", ""),
            TITLES["pr_auc"]: with_intervals(board, "pr_auc") if by_trapezoid else board["pr_auc"],
            "Avg. prec.": board["average_precision"]
            if by_trapezoid
            else with_intervals(board, "average_precision"),
            "Overall error": board.get("suite_error"),
            "Trained on": board["trained_on"],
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


def _settings(run: Run) -> dict[str, object]:
    # A column of a predictions file may well be a seed; the run's name then says whose.
    is_named = run.metrics["name"] != run.metrics["model"]
    ignored = ("seed", "column") if is_named else ("seed",)
    return {key: value for key, value in run.metrics["settings"].items() if key not in ignored}


def _entries(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Group runs on one split that differ in their seed or prompt alone, each under a name."""
    rows = _joined([[run] for run in runs], set(), lambda run: run.metrics["resampling"]["seed"])
    rows = _joined(rows, _OF_PROMPT, lambda run: run.metrics["settings"].get("prompt"))
    return dict(zip(_distinct_names([row[0] for row in rows]), rows, strict=True))


def _joined(
    rows: list[list[Run]], ignored: set[str], variant: Callable[[Run], object]
) -> list[list[Run]]:
    """Join the rows that are alike but for `ignored` settings, if no `variant` occurs twice."""
    families: dict[str, list[list[Run]]] = {}
    for row in rows:
        about = row[0].metrics
        settings = {key: value for key, value in _settings(row[0]).items() if key not in ignored}
        key = fingerprint(about["name"], about["trained_on"], settings)
        families.setdefault(key, []).append(row)
    joined: list[list[Run]] = []
    for family in families.values():
        runs = [run for row in family for run in row]
        joined += [runs] if len(set(map(variant, runs))) == len(runs) else family
    return joined


def variants(runs: Sequence[Run]) -> list[object]:
    """Return what tells the runs of one row apart: their seeds, or else their prompts."""
    seeds = [run.metrics["resampling"]["seed"] for run in runs]
    is_seeds = len(set(seeds)) == len(runs)
    return seeds if is_seeds else [run.metrics["settings"]["prompt"] for run in runs]


def _distinct_names(runs: list[Run]) -> list[str]:
    def differing_settings(run: Run, namesakes: list[Run]) -> str:
        own = run.metrics["settings"].items()
        shared = [other.metrics["settings"].items() for other in namesakes]
        return ", ".join(f"{k}={v}"[:40] for k, v in own if any((k, v) not in s for s in shared))

    details: list[Callable[[Run, list[Run]], str]] = [
        lambda run, _: run.metrics["trained_on"],
        differing_settings,
        lambda run, _: run.folder.rpartition("/")[2],
        lambda run, _: str(runs.index(run) + 1),
    ]
    names = [str(run.metrics["name"]) for run in runs]
    for detail in details:
        for name in [name for name, uses in Counter(names).items() if uses > 1]:
            places = [place for place, other in enumerate(names) if other == name]
            texts = [detail(runs[place], [runs[other] for other in places]) for place in places]
            if len(set(texts)) > 1:
                for place, text in zip(places, texts, strict=True):
                    names[place] += f" ({text})" if text else ""
    return names
