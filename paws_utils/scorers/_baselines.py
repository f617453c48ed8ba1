"""`majority` and `bow`, the two baselines that any useful model beats."""

import numpy as np
import pandas as pd

from paws_utils._core.text import count_cosine, words
from paws_utils._stats import Floats
from paws_utils.scorers._context import Context, NoOptions
from paws_utils.scorers._scorer import Scorer


def load_majority(_: str, context: Context) -> Scorer:
    """Answer with the commoner label of `train`, and no if there is a tie or no `train`."""
    context.read_options(NoOptions)
    says_yes = bool(context.train) and context.load_training().pairs["label"].mean() > 0.5
    answer = "yes" if says_yes else "no"
    reason = ", the commoner label in its training data" if context.train else ""
    return Scorer(
        lambda pairs: np.full(len(pairs), float(says_yes)),
        "label",
        trained_on="nothing",
        description=f"A baseline that answers {answer} to every pair{reason}.",
    )


def load_bow(_: str, context: Context) -> Scorer:
    """Take the cosine of the counts of unigrams and bigrams."""
    context.read_options(NoOptions)
    description = "Compares the two sentences' counts of words and word pairs, with no training."
    return Scorer(_count_cosines, "similarity", trained_on="nothing", description=description)


def _count_cosines(pairs: pd.DataFrame) -> Floats:
    texts = zip(pairs["sentence1"], pairs["sentence2"], strict=True)
    return np.array([count_cosine(words(one), words(other), bigrams=True) for one, other in texts])
