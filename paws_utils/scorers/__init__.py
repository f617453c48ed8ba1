"""Scorers turn pairs into one number a pair."""

from paws_utils.scorers._asking import ask_judges
from paws_utils.scorers._predictions import predictions_path, score_columns
from paws_utils.scorers._rater import load_judges
from paws_utils.scorers._scorer import (
    Scorer,
    check_probabilities,
    load_scorer,
    score_pairs,
    scores_and_answers,
)

__all__ = ["Scorer", "ask_judges", "load_judges", "load_scorer", "score_pairs"]
