"""Runs of 02_score, made without a notebook."""

import numpy as np

from paws_utils.metrics import Run, measure, run_record
from paws_utils.pairs import load_pairs
from paws_utils.scorers import Scorer, load_scorer, score_pairs


def make_run(model, *, data=None, name="", seed=0, train="", **fields):
    """Score the sample with a model, or take an array for its scores."""
    data = data or load_pairs("sample")
    if isinstance(model, np.ndarray):
        scorer = Scorer(lambda pairs: model, "probability", model="given", **fields)
    else:
        scorer = load_scorer(model, data, train=train)
    scores = score_pairs(scorer, data.pairs)
    metrics = measure(scores, seed=seed, resamples=20)
    parameters = {"dataset": data.dataset, "split": data.split, "model": model}
    return Run(scores, run_record(data, scorer, metrics, name=name, parameters=parameters), name)


def noisy(noise, seed=0, data=None):
    """Return probabilities that follow the labels, the less the more noise there is."""
    labels = (data or load_pairs("sample")).pairs["label"].to_numpy()
    logits = 2 * labels - 1 + noise * np.random.default_rng(seed).normal(size=len(labels))
    return 1 / (1 + np.exp(-logits))
