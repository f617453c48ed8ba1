"""Getting a model's scores for a split, with the facts that a run records about that model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import __version__
from paws_utils._core.errors import InputError
from paws_utils._core.paths import shown_path
from paws_utils.metrics._record import measured_at
from paws_utils.metrics._run import Run
from paws_utils.pairs import Split
from paws_utils.scorers import Scale, Scorer, load_scorer, scores_and_answers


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
class ModelRecord:
    """What metrics.json says of a model. The fields with defaults are stored only if they apply."""

    model: str
    revision: str
    settings: dict[str, Any]
    trained_on: str
    scores_new_pairs: bool
    kit_version: str
    description: str = ""
    base_model: str = ""
    training_pairs_dropped: int = 0
    # The evaluated pairs that share a sentence with the training pairs.
    pairs_seen_in_training: int = 0
    scale: dict[str, Any] = field(default_factory=dict)
    # For stored scores that were measured again: the data that they were made for.
    scored_on: str = ""

    @classmethod
    def from_scorer(cls, scorer: Scorer, data: Split) -> "ModelRecord":
        return cls(
            model=without_folders(scorer.model),
            revision=scorer.revision,
            settings=scorer.settings,
            trained_on=scorer.trained_on,
            scores_new_pairs=scorer.scores_new_pairs,
            kit_version=__version__,
            description=scorer.description,
            base_model=scorer.base_model,
            training_pairs_dropped=scorer.training_pairs_dropped,
            pairs_seen_in_training=int(scorer.has_seen(data).sum()) if scorer.has_seen else 0,
            scale={} if scorer.scale == Scale() else asdict(scorer.scale),
        )

    @classmethod
    def from_metrics(cls, metrics: Mapping[str, Any]) -> "ModelRecord":
        return cls(
            **{item.name: metrics[item.name] for item in fields(cls) if item.name in metrics}
        )

    def to_metrics(self) -> dict[str, Any]:
        always = ("revision", "settings", "scores_new_pairs")
        return {name: value for name, value in asdict(self).items() if value or name in always}


@dataclass(frozen=True)
class Scoring:
    """A model's scores and raw answers for some pairs. Stored scores come without a `scorer`."""

    scores: pd.DataFrame
    answers: pd.DataFrame
    record: ModelRecord
    warnings: list[str]
    scorer: Scorer | None = None

    @property
    def scale(self) -> Scale:
        return Scale(**self.record.scale)

    def rates_at(self, threshold: float | None, settings: Settings) -> dict[str, Any]:
        """Measure these scores at a threshold in the model's own units."""
        return measured_at(self.scores, threshold, self.scale, settings.seed, settings.resamples)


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
    """Score a split with a loaded model."""
    scores, answers = scores_and_answers(scorer, data.pairs)
    return Scoring(scores, answers, ModelRecord.from_scorer(scorer, data), scorer.warnings, scorer)


def without_folders(model: str) -> str:
    """Shorten an absolute path in a model's name, since records get shared."""
    prefix, _, argument = model.partition(":")
    return f"{prefix}:{shown_path(argument)}" if Path(argument).is_absolute() else model
