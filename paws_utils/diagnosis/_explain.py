"""What each edit between two sentences does to a model's score."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from paws_utils._core.checks import Whole, checked
from paws_utils._core.errors import InputError, count
from paws_utils._core.files import render
from paws_utils._core.text import composed
from paws_utils.diagnosis._edits import KINDS, Edits
from paws_utils.pairs import SENTENCES
from paws_utils.scorers import Scorer, load_scorer, score_pairs

# Eight edits take 256 scorings. So, roughly, do 32 orders of nine.
_MOST_EXACT_EDITS = 8
_SAMPLED_ORDERS = 32
_SHOWN_PAIRS = 5


class _Step(NamedTuple):
    """Making an `edit` after those that are `done`, and the share of all orders that do so."""

    done: frozenset[int]
    edit: int
    weight: float


class _Explained(NamedTuple):
    name: Any
    pair: Edits
    effects: list[float]
    unedited_score: float
    score: float


class Explanation(pd.DataFrame):
    """A DataFrame of edits that a notebook shows as coloured sentences. Its parts are plain."""

    _metadata: ClassVar[list[str]] = ["_pairs"]
    _pairs: list[_Explained]

    def _repr_html_(self) -> str:
        shown, warnings = self._pairs[:_SHOWN_PAIRS], self.attrs["warnings"]
        return render("explanation.html", pairs=shown, total=len(self._pairs), warnings=warnings)


@checked
def explain(
    scorer: Scorer | Any,
    sentence1: str | Sequence[str] | pd.Series,
    sentence2: str | Sequence[str] | pd.Series,
    *,
    seed: Whole = 0,
) -> pd.DataFrame:
    """Give each edit between two sentences its effect on a model's score.

    The first sentence is scored against itself with each subset of the edits made, all in one
    batch. An edit's effect is its Shapley value: the mean change in the score that it makes, over
    all orders of making the edits. For a paid model, the number of requests is printed first.

    Args:
        scorer: A Scorer, or any model that `load_scorer` takes, such as "bow" or a function.
        sentence1, sentence2: Two sentences, or two lists or columns of them.
        seed: Chooses 32 of the orders, for a pair with more than eight edits.

    Returns:
        A row for each edit: its text `before` and `after`, its `effect` and its `kind`. With
        several pairs, `pair` has the position or the index of each. A pair's effects add up to its
        score minus that of the first sentence with itself. They are NaN if the model leaves one
        of the variants unanswered.

    >>> explain("bow", "Ann thanked Bo for the gift", "Bo thanked Ann for the present").round(2)
               before           after  effect            kind
    0  Ann thanked Bo  Bo thanked Ann   -0.27   swapped names
    1            gift         present   -0.18  replaced words
    """
    pairs = [
        (name, first, Edits(first, second)) for name, first, second in _named(sentence1, sentence2)
    ]
    if not isinstance(scorer, Scorer):
        scorer = load_scorer(scorer)
    steps = {size: list(_steps(size, seed)) for size in {len(pair.edits) for *_, pair in pairs}}
    variants = [_variants(first, pair, steps[len(pair.edits)]) for _, first, pair in pairs]
    scores = _score(scorer, [texts for of_pair in variants for texts in of_pair.values()])
    score_of = scores.to_dict()

    explained = []
    for (name, _, pair), of_pair in zip(pairs, variants, strict=True):
        score = {done: score_of[texts] for done, texts in of_pair.items()}
        effects = [0.0] * len(pair.edits)
        for done, edit, weight in steps[len(pair.edits)]:
            effects[edit] += weight * (score[done | {edit}] - score[done])
        ends = score[frozenset()], score[frozenset(range(len(effects)))]
        explained.append(_Explained(name, pair, effects, *ends))
    return _table(explained, scores.attrs["warnings"], has_names=not isinstance(sentence1, str))


def _named(sentence1: Any, sentence2: Any) -> list[tuple[Any, str, str]]:
    """List each pair's name and its two sentences. A single pair has no name."""
    first, second = (
        list(side) if pd.api.types.is_list_like(side) else [side] for side in (sentence1, sentence2)
    )
    is_text = all(isinstance(text, str) for text in first + second)
    if not is_text or len(first) != len(second) or isinstance(sentence1, pd.DataFrame):
        raise InputError(
            "sentence1 and sentence2 must be two texts, or two lists of texts that are equally "
            'long, as in explain(scorer, pairs["sentence1"], pairs["sentence2"]). Drop any row '
            "that lacks a sentence."
        )
    names = [None] if isinstance(sentence1, str) else pd.Series(sentence1).index.tolist()
    return list(zip(names, map(composed, first), map(composed, second), strict=True))


def _steps(edits: int, seed: int) -> Iterator[_Step]:
    """Yield the steps of all orders of making some edits, or of a sample of those orders."""
    if edits <= _MOST_EXACT_EDITS:
        for size in range(edits):
            weight = 1 / (edits * math.comb(edits - 1, size))
            for done in map(frozenset, combinations(range(edits), size)):
                yield from (_Step(done, edit, weight) for edit in range(edits) if edit not in done)
        return
    generator = np.random.default_rng(seed)
    for _ in range(_SAMPLED_ORDERS // 2):
        drawn = generator.permutation(edits).tolist()
        # With each order's reverse, what two edits do only together is shared out exactly.
        for order in (drawn, drawn[::-1]):
            for place, edit in enumerate(order):
                yield _Step(frozenset(order[:place]), edit, 1 / _SAMPLED_ORDERS)


def _variants(first: str, pair: Edits, steps: list[_Step]) -> dict[frozenset[int], tuple[str, str]]:
    """Return the two sentences to score for each subset of the edits that the steps reach."""
    subsets = dict.fromkeys([frozenset[int](), *(step.done | {step.edit} for step in steps)])
    return {done: (first, pair.apply(done)) for done in subsets}


def _score(scorer: Scorer, variants: list[tuple[str, str]]) -> pd.Series:
    """Score each distinct pair of sentences once, and index the scores by those pairs."""
    if not scorer.scores_new_pairs:
        raise InputError(
            f"{scorer.model} holds scores that were made elsewhere, so it cannot score the new "
            "pairs that an explanation needs. Give the model itself, as a name or a function."
        )
    table = pd.DataFrame(list(dict.fromkeys(variants)), columns=SENTENCES)
    if scorer.count_requests:
        requests = count(scorer.count_requests(table), "request")
        print(f"Explaining this takes {requests} to {scorer.model}.", flush=True)
    return score_pairs(scorer, table)["score"].set_axis(pd.MultiIndex.from_frame(table))


def _table(explained: list[_Explained], warnings: list[str], has_names: bool) -> Explanation:
    rows = [
        (name, edit.before, edit.after, effect, edit.kind)
        for name, pair, effects, *_ in explained
        for edit, effect in zip(pair.edits, effects, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["pair", "before", "after", "effect", "kind"])
    table = table.astype({"effect": float, "kind": pd.CategoricalDtype(KINDS, ordered=True)})
    explanation = Explanation(table if has_names else table.drop(columns="pair"))
    explanation._pairs = explained
    explanation.attrs["warnings"] = warnings
    return explanation
