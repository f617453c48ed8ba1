"""`classifier:` and `embedding:` beside sentence-transformers' back ends, on PAWS-Wiki test.

Usage: python benchmarks/model_speed.py DATA_DIR [--onnx PYTHON] [--openvino PYTHON] [--pairs N]
       [--repeats N] [--models MODEL...]
Each PYTHON is that of an environment with the back end, since their requirements conflict.
All get one thread and take turns, and their CPU time is compared. bfloat16 is timed where the
processor has it. Loading and exporting are left out, and the kit's score cache is always empty.
The manual's figures for ONNX are from sentence-transformers 5.7.0, optimum-onnx 0.1.0 and
onnxruntime 1.32.0; for OpenVINO from 6.3.0, optimum-intel 2.2.0 and openvino 2026.4.1.
"""

import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import torch

from paws_utils._stats.measures import predictions
from paws_utils.pairs import SENTENCES, load_pairs
from paws_utils.scorers import load_scorer
from paws_utils.scorers._transformers.source import choose_precision

MODELS = [
    "classifier:cross-encoder/stsb-distilroberta-base",
    "classifier:cross-encoder/nli-deberta-v3-small",
    "embedding:sentence-transformers/all-MiniLM-L6-v2",
]
SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


def peak_operations(precision):
    """Return the best rate of floating-point operations a second in a large matrix product."""
    matrix = torch.randn(2048, 2048).to(getattr(torch, precision))
    seconds = []
    for _ in range(4):
        start = time.process_time()
        matrix @ matrix
        seconds.append(time.process_time() - start)
    return 2 * len(matrix) ** 3 / min(seconds)


@contextmanager
def library(python, *arguments):
    """Give a function from pairs to CPU seconds and scores, which another process computes."""
    command = [python, Path(__file__).with_name("model_library.py"), *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def timed(pairs):
            process.stdin.write(json.dumps(pairs[SENTENCES].to_numpy().tolist()).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline() or sys.exit(f"{python} failed: see above."))

        yield timed


def kit(scorer, pairs):
    with tempfile.TemporaryDirectory() as os.environ["PAWS_CACHE_DIR"]:
        start = time.process_time()
        scores = scorer.predict(pairs)
        return time.process_time() - start, scores


def linear_operations(task):
    """Count the operations of the linear layers, which are nearly all of a transformer's."""
    counts = []

    def count(module, inputs, output):
        if isinstance(module, torch.nn.Linear):
            counts.append(2 * output.numel() * module.in_features)

    with torch.nn.modules.module.register_module_forward_hook(count):
        task()
    return sum(counts)


def compare(model, pairs, precision, pythons, repeats):
    scorer = load_scorer(model, options={"precision": precision, "device": "cpu"}, as_index=True)
    tasks = {"kit": functools.partial(kit, scorer)}
    label = scorer.settings.get("label", "")
    with ExitStack() as stack:
        for backend, python in pythons.items():
            tasks[backend] = stack.enter_context(library(python, model, backend, precision, label))
            tasks[backend](pairs.head(8))  # This waits for loading, and warms up.
        operations = linear_operations(lambda: kit(scorer, pairs))
        rounds, peaks = [], []
        for _ in range(repeats):
            rounds.append({name: task(pairs) for name, task in tasks.items()})
            peaks.append(peak_operations(precision))
    seconds = {name: np.array([one[name][0] for one in rounds]) for name in tasks}
    print(
        f"{model}, {len(pairs)} pairs, {precision}\n"
        f"  kit: {len(pairs) / np.median(seconds['kit']):.1f} pairs/s; "
        f"{operations / seconds['kit'].min() / max(peaks):.0%} of {max(peaks) / 1e9:.0f} GFLOP/s"
    )
    own = rounds[0]["kit"][1]
    for backend in pythons:
        ratios, scores = seconds["kit"] / seconds[backend], np.array(rounds[0][backend][1])
        print(
            f"  {backend}: {len(pairs) / np.median(seconds[backend]):.1f} pairs/s; "
            f"{np.median(ratios):.2f} times the kit ({ratios.min():.2f} to {ratios.max():.2f}); "
            f"scores differ by at most {abs(scores - own).max():.1e}; "
            f"{np.sum(predictions(scores) != predictions(own))} predictions differ",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir")
    parser.add_argument("--onnx")
    parser.add_argument("--openvino")
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--models", nargs="+", default=MODELS)
    given = parser.parse_args()
    os.environ.update(SETTINGS)
    torch.set_num_threads(1)
    test = load_pairs("paws_wiki", "test", given.data_dir).pairs
    # Whole groups repeat sentences as often as the whole split does.
    test = test.iloc[np.argsort(test["group"].factorize(sort=True)[0], kind="stable")]
    test = test.head(given.pairs)
    print(
        f"{test[SENTENCES].stack().nunique() / (2 * len(test)):.0%} of the sentences are distinct"
    )
    pythons = {"torch": sys.executable, "onnx": given.onnx, "openvino": given.openvino}
    pythons = {backend: python for backend, python in pythons.items() if python}
    for name in given.models:
        compare(name, test, "float32", pythons, given.repeats)
        if (fast := choose_precision("auto", "cpu")) != "float32":
            compare(name, test, fast, {"torch": sys.executable}, given.repeats)
