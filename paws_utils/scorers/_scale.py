"""How a model's own numbers become scores."""

from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
from scipy import special

from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._stats import Floats

Numbers = TypeVar("Numbers", float, Floats)
# What the option `kind` can say about a model's numbers.
_KINDS = ("probability", "logit", "similarity", "label")
# A cosine or a softmax in float32 can pass its bound by this much.
_ROUNDING = 1e-6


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
        score: Any = np.divide(value, self.top)
        if self.logit:
            score = special.expit(score)
        if self.reverse:
            score = 1 - score
        return cast("Numbers", score if np.ndim(score) else score.item())

    def from_score(self, score: Numbers) -> Numbers:
        """Convert a score or an array of scores back to the model's units."""
        value: Any = 1 - score if self.reverse else score
        if self.logit:
            value = special.logit(value)
        value = np.multiply(value, self.top)
        return cast("Numbers", value if np.ndim(value) else value.item())


def scale_of(kind: str) -> Scale:
    """Return the scale that the option `kind` stands for. Empty means probabilities."""
    if kind and kind not in _KINDS:
        raise unknown("kind of score", kind, _KINDS)
    return Scale(logit=kind == "logit")


def to_scores(values: Floats, kind: str) -> Floats:
    """Convert a model's numbers to scores, and refuse those that are not of the given kind."""
    scores = scale_of(kind).to_score(values)
    if kind == "label" and len(others := np.setdiff1d(values[~np.isnan(values)], (0, 1))):
        raise InputError(f"A label is 0 or 1, not {list_some(others)}. Set another kind.")
    if kind != "similarity":
        check_probabilities(scores)
    return scores


def check_probabilities(scores: Floats) -> None:
    """Refuse numbers outside 0..1, for which the threshold of 0.5 has no meaning."""
    if (np.abs(scores - 0.5) > 0.5 + _ROUNDING).any():
        raise InputError(
            f"The scores run from {np.nanmin(scores):.3g} to {np.nanmax(scores):.3g}, outside "
            "0..1, so the threshold of 0.5 would misread them. Set options to "
            '"{kind: logit}" for logits, or to "{kind: similarity}" for cosines. Divide '
            "percentages by 100, and ratings by the top of their scale."
        )
