"""What the reader of any table has to be told: its marks, its data, and its models' training."""

import re
from collections.abc import Sequence

import pandas as pd

from paws_utils.metrics._comparison import Comparison, runs_by_model
from paws_utils.metrics._descriptions import training_sources
from paws_utils.metrics._rows import what_varies
from paws_utils.metrics._wording import TIED, UNANSWERED_MEANS, UNDEFINED, joined


def legend(cells: pd.DataFrame, comparisons: Sequence[Comparison]) -> list[str]:
    """Explain the marks that the leaderboard and the summary share, if these cells have them."""
    rows = [runs for comparison in comparisons for runs in comparison.runs.values()]
    varied = " or ".join(sorted({what_varies(runs) for runs in rows if len(runs) > 1}))
    meanings = {
        "±": f"± is the standard deviation over {varied}, which intervals and tests allow for.",
        "§": "§ marks a model that gives the same answer to nearly every pair, so that the figure "
        "only reflects how common each label is.",
        TIED: f"{TIED}: PR-AUC is not shown where a model gives many of a data set's pairs the "
        "same score, because such ties inflate it.",
        UNDEFINED: "A dash means that there is no such figure for that model.",
    }
    text = "".join(cells.to_numpy().ravel())
    sentences = [meaning for mark, meaning in meanings.items() if mark in text]
    if any(run.metrics["unanswered"] for runs in rows for run in runs):
        sentences.append(UNANSWERED_MEANS)
    return sentences


def provenance(comparisons: Sequence[Comparison]) -> list[str]:
    """Say what a reader has to know of the data, and what the models were trained on."""
    sentences = [text for comparison in comparisons for text in data_caveats(comparison)]
    models: dict[str, list[str]] = {}
    for name, by_data in runs_by_model(comparisons).items():
        if sources := training_sources(by_data):
            models.setdefault(sources, []).append(name)
    for sources, names in models.items():
        verb = "was" if len(names) == 1 else "were"
        sentences.append(f"{joined(names)} {verb} trained {sources}.")
    return sentences


def data_caveats(comparison: Comparison) -> list[str]:
    """Say if the pairs are not the published ones, or if their labels were not made by people."""
    caveats = [text for text in comparison.warnings if re.search("rule-made|model-labelled", text)]
    if comparison.is_changed:
        caveats.append(f"This copy of {comparison._data_name} differs from the published one.")
    return caveats
