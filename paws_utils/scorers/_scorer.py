"""What a scorer is, and what its builder is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from paws_utils._arrays import Floats
from paws_utils.pairs._split import Split

ScoreKind = Literal["probability", "similarity", "label"]


@dataclass(eq=False)
class Scorer:
    """A model that is ready to score, and what a report has to say about it.

    `predict` takes a table with sentence1 and sentence2, and returns one number a pair; NaN is an
    unanswered pair. It may add to `notes` and `warnings`, so read those after scoring.
    `settings` are the resolved options that can change a score. `tables` describe the model.
    """

    predict: Callable[[pd.DataFrame], Floats]
    kind: ScoreKind
    model: str = ""
    revision: str = ""
    trained_on: str = "unknown"
    settings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    # False for predictions made elsewhere, which exist for one split only.
    scores_new_pairs: bool = True


@dataclass(frozen=True)
class Request:
    """What a builder knows besides its options.

    `argument` is the part of `model` after the colon. `split` is what will be evaluated, or None
    where the scorer serves as an index. `training()` loads the training pairs, less those that
    share a sentence with `split`; calling it is what makes the scorer count as trained on them.
    `train_given` says whether the user named any.
    """

    argument: str
    split: Split | None
    training: Callable[[], Split]
    train_given: bool
    seed: int
