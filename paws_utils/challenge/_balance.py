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
    """Measure what could give a pair's label away to a model that does not read it."""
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
    """Keep as many pairs of each label, alike in each of the `cues`.

    Among such subsets it takes one with the most sentences and the most pairs from rules named
    swap or move, and then the most other pairs, with those of rare rules first.
    """
    sentence = pairs.groupby("sentence1", sort=False).ngroup()
    parts = pairs.groupby(sentence % (sentence.max() // _SENTENCES_AT_A_TIME + 1))
    chosen = pd.concat(_matched(part, seed) for _, part in parts)
    if chosen.empty:
        raise InputError("No two pairs of different labels are alike enough. Give more sentences.")
    return chosen.sort_index().reset_index(drop=True)


def _matched(pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The subset in which the labels are alike in number, and in each cue's ranks and quantiles."""
    measured = cues(pairs)
    ranks = measured.rank(pct=True).to_numpy().T
    # Cuts at each number of letters would ask for a twin of "not" that is just as long.
    measured["letters added"] = np.sign(measured["letters added"])
    cuts = np.linspace(0.05, 0.95, 19)
    below = [cue <= cut for _, cue in measured.items() for cut in cue.quantile(cuts).unique()]
    sign = 2 * pairs["label"].to_numpy() - 1
    gaps = sparse.csr_array(np.array([np.ones(len(pairs)), *ranks, *below]) * sign)
    slack = np.r_[0, np.full(len(ranks) + len(below), 1 + len(pairs) // 300)]
    # The unknowns say whether each pair is kept, and then whether each sentence is used.
    sentence, distinct = pd.factorize(pairs["sentence1"])
    uses = sparse.coo_array((np.ones(len(pairs)), (sentence, np.arange(len(pairs)))))
    matrix = sparse.block_array([[gaps, None], [uses, -sparse.eye_array(len(distinct))]])
    limits = np.r_[-slack, np.zeros(len(distinct))], np.r_[slack, np.full(len(distinct), np.inf)]
    rarity = pairs.groupby("rule")["id"].transform("size") ** -0.5
    worth = rarity * np.random.default_rng(seed).uniform(0.5, 1, len(pairs))
    worth += pairs["rule"].str.startswith(("swap", "move"))
    best = optimize.milp(
        -np.r_[worth, np.ones(len(distinct))],
        constraints=(matrix, *limits),
        integrality=1,
        bounds=(0, 1),
        options={"mip_rel_gap": 0.02, "node_limit": 500},
    )
    return pairs.iloc[np.flatnonzero(best.x[: len(pairs)] > 0.5)]
