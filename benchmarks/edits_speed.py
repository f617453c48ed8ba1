"""`edits` beside another checkout's: CPU time to train and score, and the change in its scores.

Usage: python benchmarks/edits_speed.py DATA_DIR OTHER_CHECKOUT [--repeats N] [--train TRAIN]
       [--dataset DATASET] [--split SPLIT]
Each run is a new process with one thread and an empty cache. Imports are left out.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from timing import ROOT

RUN = """
import json, sys, time
import paws_utils.scorers._edits
from paws_utils.pairs import load_pairs
from paws_utils.scorers import load_scorer, score_pairs

data_dir, train, *test = sys.argv[1:]
data = load_pairs(*test, data_dir)
start = time.process_time()
scores = score_pairs(load_scorer("edits", data, train=train, data_dir=data_dir), data.pairs)
print(json.dumps([time.process_time() - start, scores["score"].tolist()]))
"""


def run(checkout, cache, arguments):
    """Return the seconds and the scores of one run."""
    settings = {"PYTHONPATH": str(checkout), "PAWS_CACHE_DIR": cache, "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-P", "-c", RUN, *arguments]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir")
    parser.add_argument("other", type=Path)
    parser.add_argument("--train", default="paws_wiki/dev")
    parser.add_argument("--dataset", default="paws_wiki")
    parser.add_argument("--split", default="")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if not (given.other / "paws_utils").is_dir():
        parser.error(f"{given.other} is not a checkout: it has no folder paws_utils.")
    arguments = [given.data_dir, given.train, given.dataset, given.split]
    runs = {"other": [], "cold": [], "cached": []}
    for _ in range(given.repeats):
        with tempfile.TemporaryDirectory() as theirs, tempfile.TemporaryDirectory() as ours:
            runs["other"].append(run(given.other.resolve(), theirs, arguments))
            runs["cold"].append(run(ROOT, ours, arguments))
            runs["cached"].append(run(ROOT, ours, arguments))
    seconds = {name: [time for time, _ in found] for name, found in runs.items()}
    for name in ("cold", "cached"):
        ratios = np.divide(seconds["other"], seconds[name])
        change = max(
            abs(np.subtract(scores, runs["other"][0][1])).max() for _, scores in runs[name]
        )
        print(
            f"{name}: {statistics.median(seconds[name]):.1f} s against "
            f"{statistics.median(seconds['other']):.1f} s; {np.median(ratios):.2f} times as fast "
            f"({ratios.min():.2f} to {ratios.max():.2f}); scores differ by at most {change:.1e}"
        )
