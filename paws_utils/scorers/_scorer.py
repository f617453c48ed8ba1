"""What a scorer is, what its builder is given, and the two baselines."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from paws_utils._core.notes import note
from paws_utils._core.text import count_cosine, words
from paws_utils._stats import Floats
from paws_utils.pairs import Split

ScoreKind = Literal["probability", "similarity", "label"]
# The type of an option that is a whole number from 1 up.
Positive = Annotated[int, "from 1 up"]


@dataclass(eq=False)
class Scorer:
    """A model that is ready to score, and what a report has to say about it.

    `predict` takes a table with sentence1 and sentence2, and returns one number a pair; NaN is an
    unanswered pair. Scoring changes nothing here: what it finds is in `score_pairs(...).attrs`.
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

    `argument` is the part of `model` after the colon; `loaded` is a model given as an object.
    `split` is what will be evaluated, or None where the scorer serves as an index. `training()`
    loads the training pairs, less those that share a sentence with `split`; calling it is what
    makes the scorer count as trained on them. `train_given` says whether the user named any.
    """

    argument: str
    split: Split | None
    training: Callable[[], Split]
    train_given: bool
    seed: int
    loaded: Any = None


def build_majority(request: Request) -> Scorer:
    """Answer the larger class of `train`, and "no" without one or on a draw."""
    yes = request.train_given and request.training().pairs["label"].mean() > 0.5
    note(f"This scorer always answers {'yes' if yes else 'no'}.")
    trained_on = "unknown" if request.train_given else "nothing"
    return Scorer(lambda pairs: np.full(len(pairs), float(yes)), "label", trained_on=trained_on)


def build_bow(request: Request) -> Scorer:
    """Take the cosine of unigram and bigram counts, with no training."""

    def predict(pairs: pd.DataFrame) -> Floats:
        texts = zip(pairs["sentence1"], pairs["sentence2"], strict=True)
        return np.array([count_cosine(words(a), words(b), bigrams=True) for a, b in texts])

    return Scorer(predict, "similarity", trained_on="nothing")
