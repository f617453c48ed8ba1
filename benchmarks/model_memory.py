"""Peak memory of a transformer scorer as the split grows, each size in a process of its own.

Usage: python benchmarks/model_memory.py DATA_DIR MODEL PAIRS PAIRS...
Past the 8,000 pairs of PAWS-Wiki test, numbered copies of them follow.
"""

import multiprocessing
import os
import resource
import sys
import tempfile

import pandas as pd

from paws_utils.pairs import load_pairs
from paws_utils.scorers import load_scorer


def peak_memory(data_dir, model, size):
    test = load_pairs("paws_wiki", "test", data_dir).pairs[["sentence1", "sentence2"]]
    pairs = pd.concat(test + f" {copy}" for copy in range(size // len(test) + 1)).head(size)
    with tempfile.TemporaryDirectory() as os.environ["PAWS_CACHE_DIR"]:
        load_scorer(model, as_index=True).predict(pairs)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    data_dir, model, *sizes = sys.argv[1:]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        peaks = [pool.apply(peak_memory, (data_dir, model, int(size))) for size in sizes]
    for size, peak in zip(sizes, peaks, strict=True):
        print(f"{int(size):,} pairs: {peak / peaks[0]:.2f} times the first size's peak memory")
