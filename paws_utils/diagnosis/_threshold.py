"""The threshold of a diagnosis, as its reader sees it: in the model's own units."""

from dataclasses import dataclass

import pandas as pd

from paws_utils.metrics import own_unit, scale_of


@dataclass(frozen=True)
class OwnThreshold:
    """A `value` in a `unit` such as "distance". The unit of most models is the score itself."""

    value: float
    unit: str
    is_upper_limit: bool

    @classmethod
    def of(cls, scores: pd.DataFrame, threshold: float) -> "OwnThreshold":
        """Convert a threshold on the scale of `scores`, whose attrs know the model's units."""
        scale = scale_of(scores.attrs)
        return cls(scale.from_score(float(threshold)), own_unit(scale) or "score", scale.reverse)

    def __str__(self) -> str:
        """Say which pairs get a yes, as in "a distance of 0.15 or less"."""
        return f"a {self.unit} of {self.value:z.6g} or {'less' if self.is_upper_limit else 'more'}"
