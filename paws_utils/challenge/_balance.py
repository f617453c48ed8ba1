"""Choosing pairs so that neither overlap nor length tells their label: cardinality matching."""

import numpy as np
import pandas as pd
from scipy import optimize, sparse

from paws_utils._core.checks import Whole, checked
from paws_utils._core.errors import InputError
from paws_utils.pairs import word_measures

# The integer program's time grows faster than its size.
_SENTENCES_AT_A_TIME = 500


def cues(pairs: pd.DataFrame) -> pd.DataFrame:
    """Measure what could give a pair's label away to a model that does not read it.

    `pairs` has the columns sentence1 and sentence2. The result has a row for each pair.

    >>> pair = pd.DataFrame({"sentence1": ["It is on."], "sentence2": ["It is not on."]})
    >>> cues(pair)[["words added", "letters added"]].to_numpy().tolist()
    [[1, 4]]
    """
    measures, before, after = word_measures(pairs), pairs["sentence1"].str, pairs["sentence2"].str
    return pd.DataFrame(
        {
            "word overlap": measures["overlap"],
            "length": measures["length"],
            "words added": after.count(r"\w+") - before.count(r"\w+"),
            "letters added": after.len() - before.len(),
        }
    )


@checked
def balance(pairs: pd.DataFrame, *, seed: Whole = 0) -> pd.DataFrame:
    """Keep equally many of `apply_rules`'s pairs of each label, so that no cue tells them apart.

    Among such subsets it takes one with the most sentences and the most pairs from rules named
    swap or move, and then the most other pairs, with those of rare rules first. `seed` breaks ties.
    """
    sentence = pairs.groupby("sentence1", sort=False).ngroup()
    parts = pairs.groupby(sentence % (sentence.max() // _SENTENCES_AT_A_TIME + 1))
    chosen = pd.concat(_matched(part, seed) for _, part in parts)
    if chosen.empty:
        raise InputError(
            "The pairs cannot be balanced: no paraphrase is like any other pair in word overlap "
            "and length. Give more sentences."
        )
    return chosen.sort_index().reset_index(drop=True)


def _matched(pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Solve the integer program, whose unknowns say which pairs and sentences are used."""
    differences = _label_differences(pairs)
    # The labels have exactly as many pairs, and may differ by a few in everything else.
    slack = np.r_[0, np.full(differences.shape[0] - 1, 1 + len(pairs) // 300)]
    sentence_of_pair, sentences = pd.factorize(pairs["sentence1"])
    pairs_of_sentence = sparse.coo_array(
        (np.ones(len(pairs)), (sentence_of_pair, np.arange(len(pairs))))
    )
    # The lower rows let a sentence count as used only if one of its pairs is kept.
    matrix = sparse.block_array(
        [[differences, None], [pairs_of_sentence, -sparse.eye_array(len(sentences))]]
    )
    lower = np.r_[-slack, np.zeros(len(sentences))]
    upper = np.r_[slack, np.full(len(sentences), np.inf)]
    best = optimize.milp(
        -np.r_[_worth(pairs, seed), np.ones(len(sentences))],
        constraints=(matrix, lower, upper),
        integrality=1,
        bounds=(0, 1),
        options={"mip_rel_gap": 0.02, "node_limit": 500},
    )
    return pairs.iloc[np.flatnonzero(best.x[: len(pairs)] > 0.5)]


def _label_differences(pairs: pd.DataFrame) -> sparse.csr_array:
    """Return rows that, summed over a subset, give the difference between its two labels.

    They are for the number of pairs, each cue's ranks, and the pairs up to each cue's quantiles.
    """
    measured = cues(pairs)
    ranks = measured.rank(pct=True).to_numpy().T
    # Quantiles of the number of letters would ask for a twin of "not" that is just as long.
    measured["letters added"] = np.sign(measured["letters added"])
    shares = np.linspace(0.05, 0.95, 19)
    below = [cue <= value for _, cue in measured.items() for value in cue.quantile(shares).unique()]
    sign = np.where(pairs["label"] == 1, 1, -1)
    return sparse.csr_array(np.array([np.ones(len(pairs)), *ranks, *below]) * sign)


def _worth(pairs: pd.DataFrame, seed: int) -> "pd.Series[float]":
    """Say how much each pair is wanted. Those that move words are what PAWS is about."""
    rarity = pairs.groupby("rule")["id"].transform("size") ** -0.5
    worth: pd.Series[float] = rarity * np.random.default_rng(seed).uniform(0.5, 1, len(pairs))
    return worth.mask(pairs["rule"].str.startswith(("swap", "move")), worth + 1)
