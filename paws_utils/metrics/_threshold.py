"""Accuracy at a threshold that was chosen on other pairs than those it is measured on."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._bootstrap import RESAMPLES, bootstrap, interval, resampling_units
from paws_utils._errors import InputError, count
from paws_utils.metrics._measures import best_threshold, is_right
from paws_utils.pairs import Split, load_pairs
from paws_utils.pairs._groups import shares_sentence
from paws_utils.scorers import Scorer, load_scorer, score_pairs


def tuned_accuracy(
    data: Split,
    scores: pd.DataFrame,
    scorer: Scorer,
    split: str,
    *,
    model: str = "",
    options: object = None,
    columns: object = None,
    data_dir: str | Path = "",
    seed: int = 0,
    resamples: int = RESAMPLES,
) -> tuple[dict[str, Any], list[str]]:
    """Choose the most accurate threshold on `split`, and measure `scores` at it; with warnings.

    `split` is another split of the same dataset, dataset/split or a path. `scorer` scores it,
    unless it only reads a file: then `model`, such as "file:dev.csv", gives its scores there.
    Pairs that share a sentence with `data` have no say in the threshold.
    """
    is_own = re.fullmatch(r"\w+", str(split))
    source = (data.dataset, split) if is_own else (split, "")
    tuning = load_pairs(*source, data_dir, columns=columns)
    apart = ~shares_sentence(tuning, data, data_dir)
    if tuning.fingerprint == data.fingerprint or not apart.any():
        raise InputError(
            f"A threshold for {data.name} must be chosen on other sentences than its own, and "
            f"{tuning.name} has none. Name another split, or leave threshold_split empty."
        )
    warnings = []
    if tuning.name in scorer.trained_on:
        warnings.append(
            f"The model was trained on {tuning.name}, so a threshold chosen there is a poor one."
        )
    if model:
        scorer = load_scorer(model, tuning, options=options, data_dir=data_dir, seed=seed)
    elif not scorer.scores_new_pairs:
        raise InputError(
            f"{scorer.model} holds scores for {data.name} only. Set threshold_model to file:PATH "
            f"with the same model's predictions for {tuning.name}."
        )
    else:
        # Scoring may add to these lists, and what it adds is not about `data`.
        kept = scorer.kind, list(scorer.notes), list(scorer.warnings)
    tuning_scores = score_pairs(scorer, tuning.pairs)[apart]
    if model:
        warnings += [f"On {tuning.name}: {warning}" for warning in scorer.warnings]
    else:
        warnings += [f"On {tuning.name}: {w}" for w in scorer.warnings if w not in kept[2]]
        scorer.kind, scorer.notes[:], scorer.warnings[:] = kept
    if not apart.all():
        warnings.append(
            f"The threshold ignores {count(int((~apart).sum()), 'pair')} of {tuning.name} with a "
            f"sentence that is also in {data.name}."
        )
    threshold = best_threshold(tuning_scores["label"], tuning_scores["score"])
    right = is_right(scores["label"], scores["score"], threshold)
    units = resampling_units(len(scores), scores["group"])
    hits, pairs = units.sums(np.c_[right, np.ones(len(right))]).T
    low, high = interval(
        bootstrap(lambda w: w @ hits / (w @ pairs), units, resamples=resamples, seed=seed)
    )
    result = {"chosen_on": tuning.name, "threshold": threshold, "accuracy": float(right.mean())}
    return result | {"accuracy_ci": [float(low), float(high)]}, warnings
