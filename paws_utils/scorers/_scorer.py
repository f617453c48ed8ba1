"""A scorer: a function from pairs to a table of scores, with what a report says about it."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._stats import Bools, Floats
from paws_utils.pairs import SENTENCES, Split
from paws_utils.scorers._scale import Scale, check_probabilities

ScoreKind = Literal["probability", "similarity", "label"]
Pairs = pd.DataFrame | Split | Sequence[Sequence[str]]


@dataclass(eq=False, repr=False)
class Scorer:
    """A model that is ready to score pairs. `load_scorer` makes one.

    Call it with two sentences for one score, or give it to `score_pairs` for a table.

    Attributes:
        function: Takes a table with sentence1 and sentence2. Returns a table with a row for each
            pair: its `score` (NaN if unanswered) and, if the model replies in words, its `answer`.
            An array stands for a table of scores alone.
        kind: What the scores are: "probability", "similarity" or "label".
        model, revision, settings: Its name, its version, and the options that can change a score.
        trained_on, base_model: What it learnt from, and the model that fine-tuning started from.
        notes, warnings: What loading found. What scoring finds is in `score_pairs(...).attrs`.
        tables: Tables that describe the model, by name. Each has `attrs["caption"]`.
        scores_new_pairs: False for predictions made elsewhere, which exist for one split only.
        description: One sentence on how the model works.
        scale: Converts between the model's own units, such as logits, and its scores.
        has_seen: Marks the pairs of a split that share a sentence with what the model learnt
            from. None if it learnt nothing, or if that is unknown.
        training_pairs_dropped: How many training pairs were left out for sharing a sentence with
            an evaluated split.
        count_requests: For a paid model, counts the requests that a table of pairs would send,
            given the replies in the cache. It sends none.
        encode: For an embedding model, gives the unit vector of each text.

    >>> from paws_utils import load_scorer
    >>> scorer = load_scorer("bow")
    >>> scorer
    <Scorer bow: similarity, trained on nothing>
    >>> scorer("Ann saw Bo", "Bo saw Ann")
    0.6
    """

    function: Callable[[pd.DataFrame], pd.DataFrame | Floats]
    kind: ScoreKind
    model: str = ""
    revision: str = ""
    trained_on: str = "unknown"
    settings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    scores_new_pairs: bool = True
    _: KW_ONLY
    base_model: str = ""
    description: str = ""
    scale: Scale = field(default_factory=Scale)
    has_seen: Callable[[Split], Bools] | None = None
    training_pairs_dropped: int = 0
    count_requests: Callable[[pd.DataFrame], int] | None = None
    encode: Callable[[Sequence[str]], NDArray[np.float32]] | None = None

    def __call__(self, sentence1: str, sentence2: str) -> float:
        """Return the score of one pair, or NaN if the model gives no answer."""
        return float(self.predict([(sentence1, sentence2)])[0])

    def predict(self, pairs: Pairs) -> Floats:
        """Return an array with the score of each pair."""
        return self.results(as_table(pairs))["score"].to_numpy(np.float64, copy=True)

    def results(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Run `function` on a table of pairs, and check that what it returns are scores."""
        returned = self.function(pairs)
        numbers = returned["score"] if isinstance(returned, pd.DataFrame) else returned
        scores = np.asarray(numbers, dtype=np.float64)
        if scores.shape != (len(pairs),) or np.isinf(scores).any():
            raise InputError(f"{self.model or 'A scorer'} must give one finite number a pair.")
        if self.kind != "similarity":
            check_probabilities(scores)
        if isinstance(returned, pd.DataFrame):
            return returned.reset_index(drop=True).assign(score=scores)
        return pd.DataFrame({"score": scores})

    def __repr__(self) -> str:
        name = f"{self.model}@{self.revision[:12]}" if self.revision else self.model
        return f"<Scorer {name}: {self.kind}, trained on {self.trained_on}>"

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Release 0.1.0 pickled the function as `predict`, and had fewer fields.
        fields = {"function" if name == "predict" else name: state[name] for name in state}
        vars(self).update(vars(Scorer(**fields)))


def as_table(pairs: Pairs) -> pd.DataFrame:
    """Turn a split or a list of pairs into a table, and check that each pair has two texts."""
    if isinstance(pairs, Split):
        return pairs.pairs
    if isinstance(pairs, list | tuple) and all(map(_is_pair, pairs)):
        pairs = pd.DataFrame(list(pairs), columns=SENTENCES)
    if not isinstance(pairs, pd.DataFrame) or not set(SENTENCES) <= set(pairs.columns):
        raise InputError(
            'Give the pairs as a list such as [("A dog ran.", "A dog walked.")], or as a DataFrame '
            "with the columns sentence1 and sentence2. DataFrame.rename renames other columns."
        )
    texts = zip(pairs["sentence1"].tolist(), pairs["sentence2"].tolist(), strict=True)
    lacks_text = [not (isinstance(one, str) and isinstance(other, str)) for one, other in texts]
    if any(lacks_text):
        rows = pairs.index[lacks_text]
        raise InputError(
            f"A sentence is missing or is not text in {count(len(rows), 'pair')} (index "
            f"{list_some(rows)}). Drop those rows, or fill them in."
        )
    return pairs


def _is_pair(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2


def are_labels(scores: Floats) -> bool:
    """Say whether every answered pair has the score 0 or 1."""
    return bool(np.isin(scores[~np.isnan(scores)], (0, 1)).all())
