"""Does bfloat16 keep float32's predictions, and how many pairs does it have to score again?

Usage: python benchmarks/model_precision.py DATA_DIR DATASET MODEL...
It runs on any processor, and times nothing. float32 scores may come from the score cache.
"""

import os
import sys
import tempfile
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

from paws_utils.metrics import pr_auc
from paws_utils.pairs import load_pairs
from paws_utils.scorers import load_scorer
from paws_utils.scorers._transformers import precision
from paws_utils.scorers._transformers.source import choose_precision

PRODUCTS = (functional.linear, functional.scaled_dot_product_attention, torch.bmm, torch.matmul)


class EmulatedProducts(TorchFunctionMode):
    """Multiply as bfloat16 hardware does: add up in float32, and round the result.

    torch's own fallback is many times slower, too slow for a whole split.
    """

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function not in PRODUCTS or args[0].dtype != torch.bfloat16:
            return function(*args, **kwargs or {})
        args, kwargs = tree_map_only(torch.Tensor, widened, (args, kwargs or {}))
        return function(*args, **kwargs).bfloat16()


def widened(tensor):
    return tensor.float() if tensor.is_floating_point() else tensor


def quick_scores(model, pairs):
    """Return the scores in bfloat16, and how many of them were computed again in float32."""
    settle, again = precision.settle_near_threshold, []

    def counting(rough, chunk, exact, margin):
        return settle(rough, chunk, lambda near: again.extend(near) or exact(near), margin)

    scorer = load_scorer(model, options={"precision": "bfloat16", "device": "cpu"}, as_index=True)
    with (
        tempfile.TemporaryDirectory() as cache,
        patch.dict(os.environ, PAWS_CACHE_DIR=cache),
        patch.object(precision, "settle_near_threshold", counting),
        nullcontext() if choose_precision("auto", "cpu") == "bfloat16" else EmulatedProducts(),
    ):
        return scorer.predict(pairs), len(again)


if __name__ == "__main__":
    data_dir, dataset, *models = sys.argv[1:]
    pairs = load_pairs(dataset, "", data_dir).pairs
    for model in models:
        exact = load_scorer(model, options={"precision": "float32"}, as_index=True).predict(pairs)
        quick, again = quick_scores(model, pairs)
        gap = abs(pr_auc(pairs["label"], exact) - pr_auc(pairs["label"], quick))
        print(
            f"{model}, {len(pairs):,} pairs: {np.sum((exact >= 0.5) != (quick >= 0.5))} "
            f"predictions change, a score by at most {np.abs(exact - quick).max():.4f} and PR-AUC "
            f"by {gap:.4f}; {again / len(pairs):.1%} were scored again",
            flush=True,
        )
