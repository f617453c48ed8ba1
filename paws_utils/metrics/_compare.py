"""From runs to a comparison for each split, and to one table across them."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.checks import Count, Flag, Text, Whole, checked
from paws_utils._core.errors import InputError, list_some
from paws_utils._stats.bootstrap import RESAMPLES
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._comparison import Comparison, compare_split
from paws_utils.metrics._names import model_rows, paper_names
from paws_utils.metrics._run import Run
from paws_utils.metrics._summary import Summary, summarise


class Comparisons(list[Comparison]):
    """A `Comparison` for each split. In a notebook, the list shows their leaderboards."""

    def __init__(self, each: Iterable[Comparison], seed: int, resamples: int) -> None:
        super().__init__(each)
        self._seed, self._resamples = seed, resamples

    @property
    def title(self) -> str:
        """Name the models and the data."""
        models = dict.fromkeys(each.names[name] for each in self for name in each.runs)
        who = ", ".join(models) if len(models) < 5 else f"{len(models)} models"
        return f"{who} on {', '.join(each.title for each in self)}"

    @property
    def notes(self) -> list[str]:
        """Name the models whose own cut is not used here."""
        unused = dict.fromkeys(
            each.names[name]
            for each in self
            for name, runs in each.runs.items()
            if any(run.threshold != each.cut(run) for run in runs)
        )
        said = f"These have a cut of their own, which own_threshold would use: {list_some(unused)}."
        return [said] if unused else []

    @property
    def warnings(self) -> list[str]:
        """Return what holds for all models on a split, and say if the cuts are their own."""
        said = [text for each in self for text in each.warnings]
        if any("threshold" in each.leaderboard for each in self):
            said.append(
                f"Accuracy is at each run's own cut, and not at the protocol's {THRESHOLD}."
            )
        return list(dict.fromkeys(said))

    @checked
    def summary(
        self,
        *,
        metric: Text = "accuracy",
        baseline: Text = "",
        by: Text = "",
        intervals: Flag = False,
        decimals: Whole = 1,
        data_dir: str | Path = "",
    ) -> Summary:
        """Return the table for a paper: a row a model and a column a data set, in percent.

        `metric` is accuracy, pr_auc, average_precision, f1 or roc_auc. `baseline` names a model
        that the others are tested against. `by` names a column of the pairs, whose values become
        the table's columns. `intervals` adds each figure's 95% interval. `data_dir` is where the
        pairs are, if not where the runs found them; only `by` and a suite need them.
        """
        given = metric, baseline, by, data_dir, self._seed, self._resamples
        return summarise(self, *given, intervals=intervals, decimals=decimals)

    def to_latex(self, **options: Any) -> str:
        """Return `summary(**options)` as a table environment, for a document with booktabs."""
        return self.summary(**options).to_latex()

    def to_markdown(self, **options: Any) -> str:
        """Return `summary(**options)` as Markdown, with its caption."""
        return self.summary(**options).to_markdown()

    def _repr_html_(self) -> str:
        return "".join(each._repr_mimebundle_()["text/html"] for each in self)

    def __repr__(self) -> str:
        tables = (f"{each.title}\n{each._repr_mimebundle_()['text/plain']}" for each in self)
        return "\n\n".join(tables) or "[]"


@checked
def compare(
    runs: Iterable[Run],
    *,
    own_threshold: Flag = False,
    seed: Whole = 0,
    resamples: Count = RESAMPLES,
) -> Comparisons:
    """Rank the runs on each split, with paired tests. Runs on different data are never paired.

    The result is a list with one `Comparison` for each split. Its `to_latex` and `to_markdown`
    give one table across them, with the options of its `summary`.
    With `own_threshold`, accuracy is at each run's own cut, `Run.threshold`, in place of 0.5.

    >>> from paws_utils import evaluate
    >>> comparisons = compare([evaluate(model) for model in ("majority", "edits")])
    >>> comparisons[0].leaderboard["model"].tolist()
    ['edits', 'majority']
    >>> comparisons.to_markdown().splitlines()[:4]
    ['| Model | Sample |', '|---|---|', '| edits | **83.3** |', '| majority | 53.3§ |']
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
    splits = []
    for digest, same in by_data.items():
        title, key = same[0].metrics["data"], _file_key(same[0])
        if uses[key] > 1:
            title, key = f"{title}@{digest}", f"{key}_{digest}"
        splits.append((model_rows(same), title, key))
    names = paper_names(title for _, title, _ in splits)
    names |= paper_names(name for rows, _, _ in splits for name in rows)
    compared = (compare_split(*split, names, own_threshold, seed, resamples) for split in splits)
    return Comparisons(compared, seed, resamples)


def _file_key(run: Run) -> str:
    return re.sub(r"\W+", "_", run.metrics["data"]).strip("_").lower()[-40:]
