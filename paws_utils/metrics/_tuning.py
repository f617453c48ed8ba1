"""Choosing a threshold on other pairs than those that a run is measured on."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count
from paws_utils._core.notes import remarks, warn
from paws_utils._stats import Bools, Ints, thresholds
from paws_utils._stats.bootstrap import resampling_units
from paws_utils._tables import Source
from paws_utils.metrics._names import short_name
from paws_utils.metrics._scoring import Scoring, Settings, is_given, score_split, score_with
from paws_utils.metrics._threshold import scale_of
from paws_utils.pairs import (
    Split,
    limited,
    load_pairs,
    load_training,
    need_labels,
    need_originals,
    refuse_drawn,
    shares_sentence,
)


def load_threshold_split(
    source: Source | Split, dataset: Source | Split, evaluated: Split, settings: Settings
) -> Split:
    """Load the parameter threshold_split."""
    if not isinstance(source, Split):
        split = ""
        # A bare word, such as dev, is another split of the evaluated data set.
        if isinstance(source, str) and source.replace("_", "").isalnum():
            split = source
            source = dataset if isinstance(dataset, pd.DataFrame) else evaluated.dataset
        source = load_pairs(source, split, settings.data_dir, columns=settings.columns)
    return limited(need_labels(refuse_drawn(source)), settings.limit)


def tune(
    scoring: Scoring,
    evaluated: Split,
    split: Split,
    model: Any,
    target_precision: float | None,
    settings: Settings,
) -> dict[str, Any]:
    """Choose a threshold on `split`, and measure the evaluated pairs there."""
    with remarks() as gathered:
        unseen = _unseen_pairs(split, evaluated._whole or evaluated, scoring, settings.data_dir)
        scores = _threshold_scores(scoring, split, unseen, model, settings)
    answered = scores.dropna(subset="score")
    if answered.empty:
        raise InputError(f"No pair of {split.name} was answered, so no threshold can be chosen.")
    labels, values = answered["label"].to_numpy(), answered["score"].to_numpy()
    scale = scale_of(scoring.record)

    def chosen(score: float | None) -> dict[str, Any]:
        if score is not None and scale.logit:
            score = float(np.clip(score, 1e-300, 1 - 1e-15))  # 0 and 1 have no logit.
        threshold = None if score is None else float(scale.from_score(score))
        return {"chosen_on": split.name} | scoring.rates_at(threshold, settings)

    most_accurate = chosen(thresholds.best_threshold(labels, values))
    metrics = {"tuned": most_accurate | {"warnings": gathered.warnings}}
    if target_precision:
        groups = resampling_units(len(answered), answered["group"]).of_row
        point = chosen(thresholds.precise_threshold(labels, values, groups, target_precision))
        if point["threshold"] is None:
            highest = thresholds.highest_precision(labels, values, groups, target_precision)
            reason = _shortfall(split.name, target_precision, highest, labels[np.argsort(-values)])
            point |= {"highest_precision": highest, "reason": reason}
        metrics["operating_point"] = {"target_precision": target_precision} | point
    return metrics


def _shortfall(name: str, target: float, highest: float | None, labels: Ints) -> str:
    """Say why no threshold reaches the target, from the labels in order of falling score."""
    promise = "No precision can be promised there."
    if highest is not None:
        promise = f"The highest precision that can be promised there is {highest:g}."
    paraphrases, needed = labels.sum(), thresholds.fewest_hits(target)
    precisions = labels.cumsum() / np.arange(1, len(labels) + 1)
    if paraphrases < needed:
        promise += (
            f" That split is too small: it has {count(paraphrases, 'paraphrase')}, and even a "
            f"perfect model needs {needed:,} that share no sentence."
        )
    elif precisions[needed - 1 :].max() <= target:
        promise += " The model is too weak for this target, so more pairs are unlikely to help."
    return (
        f"No threshold reaches a precision of {target:g} on {short_name(name)} with 95% "
        f"confidence, so this run has none of its own. {promise}"
    )


def _threshold_scores(
    scoring: Scoring, split: Split, unseen: Bools, model: Any, settings: Settings
) -> pd.DataFrame:
    if is_given(model):
        on_split = score_split(model, split, "", settings)
        warn(*(f"On {split.name}: {warning}" for warning in on_split.warnings))
        scores = on_split.scores[unseen]
    elif scoring.scorer and scoring.scorer.scores_new_pairs:
        scores = score_with(scoring.scorer, replace(split, pairs=split.pairs[unseen])).scores
    else:
        raise InputError(
            f"{scoring.record['model']} has no scores for {split.name}. Set threshold_model to the "
            "same model's predictions for that split, such as file:PATH."
        )
    warn(*(f"On {split.name}: {warning}" for warning in scores.attrs["warnings"]))
    return scores


def _unseen_pairs(split: Split, evaluated: Split, model: Scoring, data_dir: str | Path) -> Bools:
    """Mark the pairs of `split` that share no sentence with the evaluated or the training pairs."""
    need_originals(split, evaluated, data_dir)
    trained_on = model.record["trained_on"]
    leaks = {
        f"the evaluated pairs ({evaluated.name})": shares_sentence(split, evaluated, data_dir),
        f"the training data ({trained_on})": _in_training(split, model, data_dir),
    }
    unseen = np.ones(len(split.pairs), dtype=bool)
    for source, is_shared in leaks.items():
        left_out = int((unseen & is_shared).sum())
        unseen &= ~is_shared
        if not unseen.any():
            raise InputError(
                f"A threshold must be chosen on other sentences than those of {source}, and "
                f"{split.name} has no such pairs. Set threshold_split to other pairs."
            )
        if left_out:
            warn(
                f"The threshold was chosen without {count(left_out, 'pair')} of {split.name} that "
                f"shared a sentence with {source}."
            )
    return unseen


def _in_training(split: Split, model: Scoring, data_dir: str | Path) -> Bools:
    if model.scorer and model.scorer.has_seen:
        return model.scorer.has_seen(split)
    # A model from elsewhere has only a note of its training data, which may name data at hand.
    seen = np.zeros(len(split.pairs), dtype=bool)
    for name in set(model.record["trained_on"].split(" + ")) - {"unknown", "nothing"}:
        with suppress(InputError):
            seen |= shares_sentence(split, load_training(name, None, data_dir), data_dir)
    return seen
