"""Runs of 02_score, made without a notebook."""

from dataclasses import replace

import numpy as np

from paws_utils import evaluate, load_pairs


def make_run(model, *, data="sample", name="", seed=0, train="", **options):
    """Score the sample with a model, or take an array for its scores."""
    run = evaluate(model, data, name=name, seed=seed, train=train, options=options, resamples=20)
    return replace(run, folder=name)


def noisy(noise, seed=0, data=None):
    """Return probabilities that follow the labels, the less the more noise there is."""
    labels = (data or load_pairs("sample")).pairs["label"].to_numpy()
    logits = 2 * labels - 1 + noise * np.random.default_rng(seed).normal(size=len(labels))
    return 1 / (1 + np.exp(-logits))
