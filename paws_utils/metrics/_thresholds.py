"""Cuts other than the protocol's: one that is deployed, and those chosen on another split."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count
from paws_utils._core.notes import warn
from paws_utils._stats.bootstrap import resampling_units
from paws_utils._stats.measures import accuracy_with_interval, is_right
from paws_utils._stats.thresholds import best_threshold, fewest_hits, precise_threshold
from paws_utils._tables import Source
from paws_utils.metrics._measures import answered
from paws_utils.pairs import (
    Split,
    limited,
    load_pairs,
    need_labels,
    need_originals,
    refuse_drawn,
    shares_sentence,
)
from paws_utils.scorers import Scorer, load_scorer, score_pairs


def is_word(split: Source | Split) -> bool:
    """Tell a split's name, such as dev, from a path or a table."""
    return isinstance(split, str) and re.fullmatch(r"\w+", split) is not None


def tuning_scores(
    data: Split,
    scorer: Scorer,
    split: Source | Split,
    model: Any,
    options: Mapping[str, Any],
    columns: Mapping[str, Any],
    data_dir: str | Path,
    seed: int,
    limit: int,
) -> tuple[str, pd.DataFrame]:
    """Name the split to choose a cut on, and score its pairs that share no sentence with `data`."""
    if not isinstance(split, Split):
        source = (data.dataset, str(split)) if is_word(split) else (split, "")
        split = load_pairs(*source, data_dir, columns=columns, labelled=True)
    need_labels(refuse_drawn(split))
    if not isinstance(model, str) or model:
        scorer = load_scorer(model, split, options=options, data_dir=data_dir, seed=seed)
        warn(*(f"On {split.name}: {warning}" for warning in scorer.warnings))
    elif not scorer.scores_new_pairs:
        raise InputError(
            f"{scorer.model} holds scores for {data.name} only. Set threshold_model to the "
            f"same model's predictions for {split.name}, such as file:PATH."
        )
    tuning = limited(split, limit)
    need_originals(tuning, data, data_dir)
    apart = ~shares_sentence(tuning, data, data_dir)
    if split.fingerprint == data.fingerprint or not apart.any():
        raise InputError(
            f"A threshold for {data.name} must be chosen on other sentences than its own, and "
            f"{tuning.name} has none. Name another split, or leave threshold_split empty."
        )
    if split.dataset and split.name in scorer.trained_on:
        warn(f"The model was trained on {split.name}, so a threshold chosen there is a poor one.")
    scores = score_pairs(scorer, tuning.pairs)[apart]
    warn(*(f"On {tuning.name}: {warning}" for warning in scores.attrs["warnings"]))
    if not apart.all():
        warn(
            f"The threshold ignores {count(int((~apart).sum()), 'pair')} of {tuning.name} with a "
            f"sentence that is also in {data.name}."
        )
    if scores["score"].isna().all():
        raise InputError("No pair was answered, so no threshold can be chosen.")
    return tuning.name, scores


def most_accurate(
    scores: pd.DataFrame, tuning: pd.DataFrame, name: str, seed: int, resamples: int
) -> dict[str, Any]:
    """Measure `scores` at the cut that is the most accurate on `tuning`."""
    threshold = best_threshold(*answered(tuning["label"], tuning["score"]))
    return {"chosen_on": name} | rates_at(scores, threshold, seed, resamples, only="accuracy")


def for_precision(
    scores: pd.DataFrame, tuning: pd.DataFrame, name: str, target: float, seed: int, resamples: int
) -> dict[str, Any]:
    """Measure `scores` at the cut that reaches a precision on `tuning`, or say why none does."""
    tuning = tuning.dropna(subset="score")
    groups = resampling_units(len(tuning), tuning["group"]).of_row
    threshold = precise_threshold(*answered(tuning["label"], tuning["score"]), groups, target)
    about = {"target_precision": target, "chosen_on": name}
    if threshold is not None:
        return about | rates_at(scores, threshold, seed, resamples)
    reason = (
        f"No cut reaches a precision of {target:g} on {name} with 95% confidence. Lower "
        "target_precision, or give threshold_split more pairs: it has "
        f"{count(tuning['label'].sum(), 'paraphrase')}, and even a model with no false hit needs "
        f"{fewest_hits(target):,} that share no sentence."
    )
    return about | dict.fromkeys(("threshold", "precision", "recall")) | {"reason": reason}


def rates_at(
    scores: pd.DataFrame, threshold: float, seed: int, resamples: int, only: str = ""
) -> dict[str, Any]:
    """Return precision, recall, false-hit rate and accuracy at a cut, with their intervals."""
    same, hit = scores["label"].to_numpy() == 1, scores["score"].to_numpy() >= threshold
    # Each is the share of some pairs, the second mask, for which the first holds.
    shares = {
        "precision": (same, hit),
        "recall": (hit, same),
        "false_hit_rate": (hit, ~same),
        "accuracy": (is_right(same, scores["score"], threshold), np.ones_like(same)),
    }
    units = resampling_units(len(scores), scores["group"])
    result: dict[str, Any] = {"threshold": threshold}
    for name in [only] if only else shares:
        holds, among = shares[name]
        result |= {name: np.nan, f"{name}_ci": None}
        if among.any():
            found = accuracy_with_interval(holds, units, among, resamples=resamples, seed=seed)
            result[name], *result[f"{name}_ci"] = found.tolist()
    return result
