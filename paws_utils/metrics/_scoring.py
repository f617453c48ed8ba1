"""Getting a model's scores for a split, with the facts that a run records about that model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import __version__
from paws_utils._core.errors import InputError
from paws_utils._core.paths import shown_path
from paws_utils.metrics._measures import rates_at
from paws_utils.metrics._run import Run
from paws_utils.metrics._threshold import scale_of
from paws_utils.pairs import Split
from paws_utils.scorers import Scale, Scorer, load_scorer, scores_and_answers

# What metrics.json says of every model, and what it says only where it applies.
ALWAYS_RECORDED = ("revision", "settings", "trained_on", "scores_new_pairs")
RECORDED_IF_ANY = ("description", "base_model", "training_pairs_dropped")


@dataclass(frozen=True)
class Settings:
    """The parameters that hold for the evaluated split and for the threshold's split alike."""

    data_dir: str | Path
    columns: Mapping[str, Any]
    options: Mapping[str, Any]
    limit: int
    seed: int
    resamples: int


@dataclass(frozen=True)
class Scoring:
    """A model's scores and raw answers for some pairs, and what metrics.json says of that model.

    Stored scores come without a `scorer`.
    """

    scores: pd.DataFrame
    answers: pd.DataFrame
    record: dict[str, Any]
    warnings: list[str]
    scorer: Scorer | None = None

    def rates_at(self, threshold: float | None, settings: Settings) -> dict[str, Any]:
        """Return a threshold in the model's own units, with the rates there. None has no rates."""
        if threshold is None:
            return dict.fromkeys(("threshold", "precision", "recall"))
        score = scale_of(self.record).to_score(threshold)
        rates = rates_at(self.scores, score, settings.seed, settings.resamples)
        return {"threshold": threshold} | rates


def is_given(parameter: Any) -> bool:
    """Tell a parameter that is set from "", which `if` cannot do for a table."""
    return not isinstance(parameter, str) or bool(parameter)


def as_stored_run(model: Any, options: Mapping[str, Any]) -> Run | None:
    """Return the run that `model` is, or that it names as "file:FOLDER/scores.csv"."""
    if isinstance(model, Run):
        if options:
            raise InputError("A run's scores are measured as they are. Leave options empty.")
        return model
    if isinstance(model, str) and model.startswith("file:") and not options:
        from paws_utils.metrics._stored import run_at

        return run_at(model.removeprefix("file:").strip())
    return None


def score_split(model: Any, data: Split, train: Any, settings: Settings) -> Scoring:
    """Load a model and score a split with it, or look up the scores of a stored run."""
    if earlier := as_stored_run(model, settings.options if isinstance(model, str) else {}):
        from paws_utils.metrics._rescoring import stored_scores

        return stored_scores(earlier, data, settings.data_dir)
    # A sample gets the model, or the predictions, that its full split would.
    scorer = load_scorer(
        model,
        data._whole or data,
        train=train,
        options=settings.options,
        data_dir=settings.data_dir,
        seed=settings.seed,
    )
    return score_with(scorer, data)


def score_with(scorer: Scorer, data: Split) -> Scoring:
    """Score a split with a loaded model, and record what is known of that model."""
    scores, answers = scores_and_answers(scorer, data.pairs)
    record: dict[str, Any] = {"model": without_folders(scorer.model), "kit_version": __version__}
    record |= {key: getattr(scorer, key) for key in ALWAYS_RECORDED}
    record |= {key: value for key in RECORDED_IF_ANY if (value := getattr(scorer, key))}
    if scorer.has_seen and (seen := int(scorer.has_seen(data).sum())):
        record["pairs_seen_in_training"] = seen
    if scorer.scale != Scale():
        record["scale"] = asdict(scorer.scale)
    return Scoring(scores, answers, record, scorer.warnings, scorer)


def without_folders(model: str) -> str:
    """Shorten an absolute path in a model's name, since records get shared."""
    prefix, _, argument = model.partition(":")
    return f"{prefix}:{shown_path(argument)}" if Path(argument).is_absolute() else model
