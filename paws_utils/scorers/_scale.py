"""How a model's own numbers become scores."""

from dataclasses import dataclass
from typing import TypeVar, cast

import numpy as np
from scipy import special

from paws_utils._stats import Floats

Numbers = TypeVar("Numbers", float, Floats)


@dataclass(frozen=True)
class Scale:
    """The conversion from a model's own units to scores, which are higher for a paraphrase.

    The scores are made by `to_score`, so a threshold in the model's units converts exactly.
    `top` is the top of a rating, `logit` marks log-odds, and `reverse` a distance.

    >>> Scale(top=5).to_score(4), Scale(logit=True).from_score(0.5)
    (0.8, 0.0)
    """

    logit: bool = False
    reverse: bool = False
    top: float = 1

    def to_score(self, value: Numbers) -> Numbers:
        """Convert a number or an array from the model's units."""
        score = np.divide(value, self.top)
        if self.logit:
            score = special.expit(score)
        if self.reverse:
            score = 1 - score
        return cast(Numbers, score if np.ndim(score) else float(score))

    def from_score(self, score: Numbers) -> Numbers:
        """Convert a score or an array of scores back to the model's units."""
        value = 1 - score if self.reverse else score
        if self.logit:
            value = special.logit(value)
        value = value * self.top
        return cast(Numbers, value if np.ndim(value) else float(value))
