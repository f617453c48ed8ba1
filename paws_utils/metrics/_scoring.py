"""Getting a model's scores for a split, with the facts that a run records about that model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils import __version__
from paws_utils._core.paths import shown_path
from paws_utils.pairs import Split
from paws_utils.scorers import Scale, Scorer, scores_and_answers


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


def score_with(scorer: Scorer, data: Split) -> Scoring:
    """Score a split with a loaded model."""
    scores, answers = scores_and_answers(scorer, data.pairs)
    return Scoring(scores, answers, ModelRecord.from_scorer(scorer, data), scorer.warnings, scorer)


def without_folders(model: str) -> str:
    """Shorten an absolute path in a model's name, since records get shared."""
    prefix, _, argument = model.partition(":")
    return f"{prefix}:{shown_path(argument)}" if Path(argument).is_absolute() else model
