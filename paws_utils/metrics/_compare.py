"""From runs to a comparison for each split."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.checks import Count, Flag, Names, Number, Text, Whole, checked
from paws_utils._core.errors import InputError
from paws_utils._core.notes import note, remarks
from paws_utils._stats.bootstrap import RESAMPLES
from paws_utils._stats.measures import THRESHOLD
from paws_utils.metrics._comparison import Comparison, runs_by_model
from paws_utils.metrics._descriptions import TASK, describe_data, describe_model
from paws_utils.metrics._evaluate import evaluate
from paws_utils.metrics._names import paper_names, short_name
from paws_utils.metrics._rows import model_rows, versioned_names
from paws_utils.metrics._run import Run
from paws_utils.metrics._summary import Summary, summarise
from paws_utils.metrics._wording import joined

_MOST_NAMES_IN_TITLE = 4


class Comparisons(list[Comparison]):
    """A `Comparison` for each split, with one table across them and a check for tests.

    In a notebook, it shows their leaderboards. `notes` say which runs were restricted to a sample.
    """

    def __init__(self, comparisons: Iterable[Comparison], notes: Iterable[str] = ()) -> None:
        super().__init__(comparisons)
        self.notes = list(notes)

    @property
    def title(self) -> str:
        """The models and the data, as in "edits and bow on PAWS-Wiki"."""
        models = runs_by_model(self)
        who = joined(models) if len(models) <= _MOST_NAMES_IN_TITLE else f"{len(models)} models"
        return f"{who} on {joined(each._data_name for each in self)}"

    @property
    def introduction(self) -> list[str]:
        """A line for the task, for each data set and for each model, to open a report."""
        return [
            TASK,
            *(describe_data(comparison.first_run.metrics) for comparison in self),
            *(f"{name}: {describe_model(runs)}" for name, runs in runs_by_model(self).items()),
        ]

    @property
    def warnings(self) -> list[str]:
        """What holds for all models on a split, and whether the ranking leaves the protocol."""
        warnings = [text for comparison in self for text in comparison.warnings]
        if any(each.own_threshold and each._has_own_thresholds for each in self):
            warnings.append(
                f"The models are ranked at their own thresholds, not at the protocol's {THRESHOLD}."
            )
        return list(dict.fromkeys(warnings))

    @checked
    def summary(
        self,
        *,
        metric: Names = (),
        baseline: str | Path | Run = "",
        by: Text = "",
        intervals: Flag = False,
        decimals: Whole = 1,
        data_dir: str | Path = "",
    ) -> Summary:
        """Return the table for a paper, in percent, with a row for each model.

        By default it is the PAWS paper's: accuracy and PR-AUC on each data set, above the published
        figures where those apply.

        metric: one or several of accuracy, pr_auc, average_precision, f1 and roc_auc.
        baseline: a model's name, run or folder, against which the others are marked.
        by: a column of the pairs, whose values become the table's columns. The default metric is
            then accuracy alone.
        intervals, decimals: whether to add the 95% intervals, and the decimals to print.
        data_dir: where the pairs are, if not where the runs found them. Only `by` and a suite
            need them.
        """
        return summarise(self, metric, baseline, by, data_dir, intervals, decimals)

    def to_latex(self, **options: Any) -> str:
        """Return `summary(**options)` as a table environment, for a document with booktabs."""
        return self.summary(**options).to_latex()

    def to_markdown(self, **options: Any) -> str:
        """Return `summary(**options)` as Markdown, with its caption."""
        return self.summary(**options).to_markdown()

    @checked
    def check(
        self, baseline: str | Path | Run, tolerance: Number, *, data_dir: str | Path = ""
    ) -> list[str]:
        """Raise AssertionError if any model may be less accurate than `baseline` by `tolerance`.

        A model passes if the whole 95% interval of its accuracy minus the baseline's lies above
        -tolerance, on every data set. Each run counts at its own threshold. The error says whether
        the model is worse or the pairs are too few to tell, and names the pairs that it newly gets
        wrong. If all pass, the result is a sentence for each.

        baseline: the name of one of the models, or a run on the same pairs, or a folder with one
            model's runs, such as its seeds. All other runs are checked, whatever their names.
        tolerance: the loss in accuracy that is acceptable, such as 0.01 for one point.

        >>> from paws_utils import evaluate
        >>> runs = [evaluate(model, "sample") for model in ("bow", "edits")]
        >>> len(compare(runs).check(baseline="bow", tolerance=0.01))
        1
        """
        __tracebackhide__ = True  # pytest then points at the user's test.
        from paws_utils.metrics._gate import gate

        passed, failed = gate(self, baseline, tolerance, data_dir)
        if failed:
            raise AssertionError("\n\n".join(failed))
        return passed

    def _repr_html_(self) -> str:
        return "".join(comparison._repr_mimebundle_()["text/html"] for comparison in self)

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
    """Rank the runs on each split, and test the gaps between them.

    The result is a list with one `Comparison` for each split. Runs on different pairs are never
    tested against each other, but a run on a full split joins those that sampled it with `limit`,
    on their pairs. Runs that differ only in seed or prompt count as one model.

    own_threshold: rank by accuracy at each run's own threshold, in place of 0.5. Where runs have
        their own, both accuracies are shown either way.
    seed, resamples: the seed of the bootstrap, and its number of resamples.

    >>> from paws_utils import evaluate
    >>> comparisons = compare([evaluate(model) for model in ("majority", "edits")])
    >>> comparisons[0].leaderboard["model"].tolist()
    ['edits', 'majority']
    >>> comparisons.to_markdown(metric="accuracy").splitlines()[:4]
    ['| Model | Sample |', '|---|---|', '| edits | **83.3** |', '| majority | 53.3§ |']
    """
    runs = _labelled_runs(runs)
    names = versioned_names(runs)
    by_data: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        same_data = by_data[run.metrics["fingerprint"]]
        same_data.append(run)
        _check_same_rows(run, same_data[0])
    with remarks() as gathered:
        splits = _with_shared_samples(by_data, names)

    titles = _titles(splits)
    rows = [model_rows(same_data, names) for same_data in splits]
    short_names = paper_names(title for title, _ in titles)
    short_names |= paper_names(model for models in rows for model in models)
    comparisons = (
        Comparison(title, key, models, short_names, own_threshold, seed, resamples)
        for (title, key), models in zip(titles, rows, strict=True)
    )
    return Comparisons(comparisons, gathered.notes)


def _labelled_runs(runs: Any) -> list[Run]:
    found = f"a value of type {type(runs).__name__}"
    if isinstance(runs, Iterable) and not isinstance(runs, str | dict | pd.DataFrame):
        runs = list(runs)
        strays = [run for run in runs if not isinstance(run, Run)]
        found = f"an element of type {type(strays[0]).__name__}" if strays else ""
    if found:
        raise InputError(
            f"compare takes a list of runs, as in compare([first, second]), but got {found}. Make "
            "a run with evaluate(model, data), or read saved ones with load_runs(folder)[0]."
        )
    if unlabelled := [run for run in runs if "label" not in run.scores]:
        raise InputError(f"{unlabelled[0].title} cannot be compared, as its pairs have no labels.")
    return list(runs)


def _check_same_rows(run: Run, other: Run) -> None:
    if not run.scores[["id", "label"]].equals(other.scores[["id", "label"]]):
        raise InputError(
            f"The rows of {run.folder or run.name} and {other.folder or other.name} differ, though "
            f"both scored {run.metrics['data']}. The scores of one were sorted or edited: score "
            "that model again."
        )


def _with_shared_samples(
    by_data: Mapping[str, list[Run]], names: dict[Run, str]
) -> list[list[Run]]:
    """Add each full split's models to its samples, if some model was scored only on the sample."""
    splits = {digest: list(runs) for digest, runs in by_data.items()}
    for digest, sampled in by_data.items():
        full_digest = sampled[0].metrics.get("limit", {}).get("fingerprint")
        full = by_data.get(full_digest, [])
        on_sample, on_full = ({_model(run, names) for run in runs} for runs in (sampled, full))
        joining = [run for run in full if _model(run, names) not in on_sample]
        if not joining or on_sample <= on_full:
            continue
        try:
            restricted = {_on_sample(run, sampled[0]): names[run] for run in joining}
        except InputError as error:
            note(f"The runs on {sampled[0].metrics['data']} are compared by themselves. {error}")
            continue
        splits[digest] += restricted
        names |= restricted
        note(
            f"On {short_name(sampled[0].metrics['data'])}, the models that were scored on all "
            f"{full[0].metrics['n']:,} pairs count only with the pairs of that sample: "
            f"{joined(dict.fromkeys(restricted.values()))}."
        )
        if len(on_full) == 1:  # One model alone is no comparison.
            splits.pop(full_digest, None)
    return list(splits.values())


def _on_sample(run: Run, sampled: Run) -> Run:
    again = evaluate(run, sampled.load_pairs(), resamples=run.metrics["resampling"]["resamples"])
    return replace(again, folder=run.folder, _path=run._path, _original=run)


def _model(run: Run, names: Mapping[Run, str]) -> str:
    settings = {key: value for key, value in run.metrics["settings"].items() if key != "seed"}
    return f"{names[run]} {run.metrics['trained_on']} {settings}"


def _titles(splits: list[list[Run]]) -> list[tuple[str, str]]:
    """Name each split for people and for files. Different pairs under one name get their digest."""
    records = [runs[0].metrics for runs in splits]
    keys = [re.sub(r"\W+", "_", about["data"]).strip("_").lower()[-40:] for about in records]
    uses = Counter(keys)
    titles = []
    for about, key in zip(records, keys, strict=True):
        if uses[key] > 1:
            titles.append(
                (f"{about['data']}@{about['fingerprint']}", f"{key}_{about['fingerprint']}")
            )
        else:
            titles.append((about["data"], key))
    return titles
