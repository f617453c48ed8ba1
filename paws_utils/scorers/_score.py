"""Scoring a table of pairs."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from paws_utils._core.notes import remarks
from paws_utils.pairs import Split
from paws_utils.scorers._load import load_scorer
from paws_utils.scorers._scorer import Pairs, Scorer, are_labels, as_table


def score_pairs(scorer: Scorer | Any, pairs: Pairs) -> pd.DataFrame:
    """Score pairs, with labels or without.

    Args:
        scorer: A Scorer, or any model that `load_scorer` takes, such as "bow". To score several
            tables, or to set options, call `load_scorer` once first.
        pairs: A DataFrame with sentence1 and sentence2, a list of pairs of sentences, or a Split.

    Returns:
        A table with each pair's `score` (NaN if unanswered), and its id, group and label if it has
        them. Pairs without ids keep their index. `attrs` holds the `kind` and the `scale` of the
        scores, and the `notes` and `warnings` that scoring gave.

    >>> score_pairs("bow", [("Ann saw Bo", "Bo saw Ann")])
       score
    0    0.6
    """
    if not isinstance(scorer, Scorer):
        scorer = load_scorer(scorer, pairs if isinstance(pairs, Split) else None)
    return scores_and_answers(scorer, pairs)[0]


def scores_and_answers(scorer: Scorer, pairs: Pairs) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table of `score_pairs`, and any answers that the model gave in words."""
    pairs = as_table(pairs)
    with remarks() as found:
        results = scorer.results(pairs)
    values = results["score"].to_numpy()
    scores = pairs.filter(["id", "group", "label"]).assign(score=values)
    if "id" in pairs:
        scores = scores.reset_index(drop=True)
    scores.attrs = {
        "kind": "label" if scorer.kind == "probability" and are_labels(values) else scorer.kind,
        "scale": asdict(scorer.scale),
        "notes": found.notes,
        "warnings": found.warnings,
    }
    if "answer" not in results:
        return scores, pd.DataFrame()
    return scores, pairs.filter(["id"]).reset_index(drop=True).join(results.drop(columns="score"))
