"""`classifier:` and `embedding:` beside sentence-transformers, on PAWS-Wiki test.

Usage: python benchmarks/model_speed.py DATA_DIR [--pairs N] [--embedding-pairs N] [--repeats N]
bfloat16 is timed where the processor has it. Loading is left out for all, and each timed call
starts with an empty score cache.
"""

import argparse
import functools
import os
import tempfile
import time

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from paws_utils._hf.loading import choose_precision, quiet
from paws_utils.pairs import load_pairs
from paws_utils.scorers import load_scorer
from timing import median_seconds

MODELS = [
    "classifier:cross-encoder/stsb-distilroberta-base",
    "classifier:cross-encoder/nli-deberta-v3-small",
    "embedding:sentence-transformers/all-MiniLM-L6-v2",
]


def peak_operations(precision):
    """Return the best rate of floating-point operations a second in a large matrix product."""
    matrix = torch.randn(2048, 2048).to(getattr(torch, precision))
    seconds = []
    for _ in range(8):
        start = time.perf_counter()
        matrix @ matrix
        seconds.append(time.perf_counter() - start)
    return 2 * len(matrix) ** 3 / min(seconds)


def library_task(model, precision, pairs):
    """Score as the library's documentation does."""
    kind, name = model.split(":")
    first, second = pairs["sentence1"].tolist(), pairs["sentence2"].tolist()
    loader = CrossEncoder if kind == "classifier" else SentenceTransformer
    with quiet():
        loaded = loader(name, device="cpu", model_kwargs={"dtype": precision})
    if kind == "classifier":
        return lambda: loaded.predict(list(zip(first, second, strict=True)))
    return lambda: loaded.similarity_pairwise(loaded.encode(first), loaded.encode(second))


def uncached(scorer, pairs):
    with tempfile.TemporaryDirectory() as os.environ["PAWS_CACHE_DIR"]:
        scorer.predict(pairs)


def linear_operations(task):
    """Count the operations of the linear layers, which are nearly all of a transformer's."""
    counts = []

    def count(module, inputs, output):
        if isinstance(module, torch.nn.Linear):
            counts.append(2 * output.numel() * module.in_features)

    with torch.nn.modules.module.register_module_forward_hook(count):
        task()
    return sum(counts)


def compare(model, pairs, precisions, repeats):
    tasks = {}
    for precision in precisions:
        scorer = load_scorer(model, options={"precision": precision, "device": "cpu"})
        tasks["library", precision] = library_task(model, precision, pairs)
        tasks["kit", precision] = functools.partial(uncached, scorer, pairs)
    seconds = median_seconds(tasks, repeats)
    print(f"{model}, {len(pairs)} pairs")
    for precision in precisions:
        own, theirs = seconds["kit", precision], seconds["library", precision]
        share = linear_operations(tasks["kit", precision]) / own / peak_operations(precision)
        print(
            f"  {precision}: {len(pairs) / own:.1f} pairs/s against {len(pairs) / theirs:.1f}; "
            f"{seconds['library', 'float32'] / own:.2f} times the library's default, "
            f"{theirs / own:.2f} times the library in {precision}; {share:.0%} of the peak",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir")
    parser.add_argument("--pairs", type=int, default=1000)
    parser.add_argument("--embedding-pairs", type=int, default=8000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--models", nargs="+", default=MODELS)
    given = parser.parse_args()
    fast = choose_precision("auto", "cpu")
    test = load_pairs("paws_wiki", "test", given.data_dir).pairs
    # Whole groups repeat sentences as often as the whole split does.
    test = test.iloc[np.argsort(test["group"].factorize(sort=True)[0], kind="stable")]
    print(f"{torch.get_num_threads()} threads, {peak_operations('float32') / 1e9:.0f} GFLOP/s peak")
    for name in given.models:
        size = given.embedding_pairs if name.startswith("embedding") else given.pairs
        compare(name, test.head(size), list(dict.fromkeys(["float32", fast])), given.repeats)
