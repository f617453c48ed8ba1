"""Choosing a threshold on other pairs than those that a run is measured on."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count
from paws_utils._core.notes import remarks, warn
from paws_utils._stats import Bools, Floats, Ints, thresholds
from paws_utils._stats.bootstrap import resampling_units
from paws_utils._tables import Source
from paws_utils.metrics._names import short_name
from paws_utils.metrics._scoring import Scoring, Settings, is_given, score_split, score_with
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


@dataclass(frozen=True)
class TuningPairs:
    """The answered pairs on which a threshold may be chosen, and the name of their split."""

    name: str
    labels: Ints
    scores: Floats
    groups: Ints

    @classmethod
    def from_scores(cls, name: str, scores: pd.DataFrame) -> "TuningPairs":
        answered = scores.dropna(subset="score")
        if answered.empty:
            raise InputError(f"No pair of {name} was answered, so no threshold can be chosen.")
        groups = resampling_units(len(answered), answered["group"]).of_row
        return cls(name, answered["label"].to_numpy(), answered["score"].to_numpy(), groups)

    def most_accurate(self) -> float:
        return thresholds.best_threshold(self.labels, self.scores)

    def for_precision(self, target: float) -> float | None:
        return thresholds.precise_threshold(self.labels, self.scores, self.groups, target)

    def shortfall(self, target: float) -> dict[str, Any]:
        """Give the highest precision that can be promised, and the reason why `target` cannot."""
        highest = thresholds.highest_precision(self.labels, self.scores, self.groups, target)
        promise = "No precision can be promised there."
        if highest is not None:
            promise = f"The highest precision that can be promised there is {highest:g}."
        reason = (
            f"No threshold reaches a precision of {target:g} on {short_name(self.name)} with 95% "
            f"confidence, so this run has none of its own. {promise} {self._cause(target)}"
        )
        return {"highest_precision": highest, "reason": reason}

    def _cause(self, target: float) -> str:
        needed = thresholds.fewest_hits(target)
        if self.labels.sum() < needed:
            return (
                f"That split is too small: it has {count(self.labels.sum(), 'paraphrase')}, and "
                f"even a perfect model needs {needed:,} that share no sentence."
            )
        best = thresholds.best_observed_precision(self.labels, self.scores, needed)
        if best <= target:
            return (
                f"The model is too weak for this target: no threshold that accepts {needed:,} "
                f"pairs or more has a precision above {best:.3f}."
            )
        return (
            f"Some threshold has a precision of {best:.3f}, but on too few pairs to be sure of it. "
            "A larger split may confirm it."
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
    tuning = TuningPairs.from_scores(split.name, scores)

    def chosen(score: float | None) -> dict[str, Any]:
        if score is not None and scoring.scale.logit:
            score = float(np.clip(score, 1e-300, 1 - 1e-15))  # 0 and 1 have no logit.
        threshold = None if score is None else float(scoring.scale.from_score(score))
        return {"chosen_on": split.name} | scoring.rates_at(threshold, settings)

    metrics = {"tuned": chosen(tuning.most_accurate()) | {"warnings": gathered.warnings}}
    if target_precision:
        point = chosen(tuning.for_precision(target_precision))
        if point["threshold"] is None:
            point |= tuning.shortfall(target_precision)
        metrics["operating_point"] = {"target_precision": target_precision} | point
    return metrics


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
            f"{scoring.record.model} has no scores for {split.name}. Set threshold_model to the "
            "same model's predictions for that split, such as file:PATH."
        )
    warn(*(f"On {split.name}: {warning}" for warning in scores.attrs["warnings"]))
    return scores


def _unseen_pairs(split: Split, evaluated: Split, model: Scoring, data_dir: str | Path) -> Bools:
    """Mark the pairs of `split` that share no sentence with the evaluated or the training pairs."""
    need_originals(split, evaluated, data_dir)
    leaks = {
        f"the evaluated pairs ({evaluated.name})": shares_sentence(split, evaluated, data_dir),
        f"the training data ({model.record.trained_on})": _in_training(split, model, data_dir),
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
    for name in set(model.record.trained_on.split(" + ")) - {"unknown", "nothing"}:
        with suppress(InputError):
            seen |= shares_sentence(split, load_training(name, None, data_dir), data_dir)
    return seen
