"""Single pairs that a comparison brings out: those that all get wrong, and where prompts differ."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count
from paws_utils._stats.measures import UNANSWERED, is_right, predictions
from paws_utils.metrics._comparison import Comparison
from paws_utils.metrics._run import Run
from paws_utils.metrics._wording import joined, percent
from paws_utils.pairs import SENTENCES


def hard_pairs(
    comparison: Comparison, data_dir: str | Path = "", *, ignore: Iterable[str] = ()
) -> tuple[pd.DataFrame, str]:
    """Return the pairs that every run gets wrong, most confident first, and a sentence about them.

    A run that gives one answer to nearly every pair does not count, as it would hide all errors in
    one class. Nor do the kinds of model in `ignore`, such as "bow". The pairs come without their
    sentences if these are neither where the runs found them nor in `data_dir`.
    """
    ignored = set(ignore)
    thresholds = {
        run: comparison.cut(run)
        for run in comparison.all_runs
        if run.metrics["model"] not in ignored and not run.one_answer(comparison.cut(run))
    }
    if len(thresholds) < 2:
        return pd.DataFrame(columns=["id", "label", "mean_score"]), (
            "There is no list of shared errors: it needs at least two models that sometimes say "
            "yes and sometimes no."
        )
    first = next(iter(thresholds))
    scores = pd.concat([run.scores["score"] for run in thresholds], axis=1)
    pairs = first.scores[["id", "label"]].assign(mean_score=scores.mean(axis=1))
    right = [is_right(pairs["label"], run.scores["score"], at) for run, at in thresholds.items()]
    is_hard = ~np.any(right, axis=0)
    confidence = (scores - list(thresholds.values())).mean(axis=1).abs()[is_hard]
    hard = pairs.loc[confidence.sort_values(ascending=False, kind="stable").index]

    who = f"All {len(thresholds)} runs"
    if any(0 < len(set(runs) & set(thresholds)) < len(runs) for runs in comparison.runs.values()):
        who += " that give both answers"
    left_out = [m for m, runs in comparison.runs.items() if not set(runs) & set(thresholds)]
    if left_out:
        who += f" other than {joined(comparison.names[model] for model in left_out)}"
    sentence = f"{who} are wrong on {is_hard.sum():,} of {count(len(pairs), 'pair')}."
    return _with_sentences(hard, sentence, first, data_dir)


def _with_sentences(
    rows: pd.DataFrame, sentence: str, run: Run, data_dir: str | Path
) -> tuple[pd.DataFrame, str]:
    """Add their texts to some of a run's rows, or else add the reason to the sentence on them."""
    if len(rows):
        try:
            rows = rows.join(run.load_pairs(data_dir).pairs[SENTENCES].reset_index(drop=True))
        except InputError as error:
            sentence += f" Their sentences cannot be shown. {error}"
    return rows.reset_index(drop=True), sentence


class Prompts(NamedTuple):
    """One model under several prompts: each one's figures, and the pairs on which they differ."""

    key: str
    table: pd.DataFrame
    differences: pd.DataFrame
    sentence: str


def compare_prompts(comparison: Comparison, data_dir: str | Path = "") -> Iterator[Prompts]:
    """Yield the `key`, `table`, `differences` and `sentence` of each model with several prompts."""
    models: dict[tuple[str, str], dict[str, Run]] = {}
    for run in comparison.all_runs:
        if prompt := run.metrics["settings"].get("prompt"):
            by_prompt = models.setdefault((run.metrics["model"], run.metrics["revision"]), {})
            by_prompt.setdefault(prompt, run)
    names = [model for model, _ in models]
    for (model, revision), by_prompt in models.items():
        if len(by_prompt) > 1:
            name = f"{model} (revision {revision[:6]})" if names.count(model) > 1 else model
            yield _prompts(comparison, name, by_prompt, data_dir)


def _prompts(
    comparison: Comparison, model: str, by_prompt: dict[str, Run], data_dir: str | Path
) -> Prompts:
    runs = list(by_prompt.values())
    ways_to_name = (
        [run.name for run in runs],
        [run.folder.rpartition("/")[2] for run in runs],
        list(by_prompt),
    )
    names = next(names for names in ways_to_name if len(set(names)) == len(runs))
    pairs = runs[0].scores[["id", "label"]]
    columns = [predictions(run.scores["score"], comparison.cut(run)) for run in runs]
    answers = pd.DataFrame(np.transpose(columns), pairs.index, names)
    table = pd.DataFrame(
        {
            "accuracy": answers.eq(pairs["label"], axis=0).mean(),
            "answered_yes": answers.eq(1).mean(),
            "unanswered": answers.eq(UNANSWERED).sum(),
        }
    ).rename_axis("prompt")
    words = answers.map({0: "no", 1: "yes", UNANSWERED: "unanswered"}.get)
    differences = pd.concat([pairs, words], axis=1)[answers.nunique(axis=1) > 1]
    mean, sd, low, high = map(percent, table["accuracy"].agg(["mean", "std", "min", "max"]))
    sentence = (
        f"Over {len(runs)} prompts, {model} has an accuracy of {mean}% ± {sd}% on "
        f"{comparison._data_name}, from {low}% to {high}%. The prompts give different "
        f"answers on {len(differences):,} of {len(pairs):,} pairs."
    )
    key = comparison.key + "_" + re.sub(r"\W+", "_", model.lower())[-60:]
    return Prompts(key, table, *_with_sentences(differences, sentence, runs[0], data_dir))
