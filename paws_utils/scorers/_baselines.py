"""Two scorers that show what can be had without understanding a sentence."""

import numpy as np
import pandas as pd

from paws_utils._arrays import Floats
from paws_utils._text import count_cosine, words
from paws_utils.scorers._scorer import Request, Scorer


def build_majority(request: Request) -> Scorer:
    """Answer the larger class of `train`, and "no" without one or on a draw."""
    yes = request.train_given and request.training().pairs["label"].mean() > 0.5
    return Scorer(
        lambda pairs: np.full(len(pairs), float(yes)),
        "label",
        trained_on="unknown" if request.train_given else "nothing",
        notes=[f"This scorer always answers {'yes' if yes else 'no'}."],
    )


def build_bow(request: Request) -> Scorer:
    """Take the cosine of unigram and bigram counts, with no training."""

    def predict(pairs: pd.DataFrame) -> Floats:
        texts = zip(pairs["sentence1"], pairs["sentence2"], strict=True)
        return np.array([count_cosine(words(a), words(b), bigrams=True) for a, b in texts])

    return Scorer(predict, "similarity", trained_on="nothing")
