"""Grouped cross-validation of `edits` on training data alone, by which its design was chosen.

Usage: python benchmarks/edits_cross_validation.py DATA_DIR [REGULARISATION]...
"""

import sys

import numpy as np
from sklearn.model_selection import GroupKFold

from paws_utils.finetune import training_pairs
from paws_utils.metrics import accuracy, pr_auc
from paws_utils.scorers._edits.model import fit

data_dir, *strengths = sys.argv[1:]
for train, evaluated in (("paws_wiki/dev", "paws_wiki"), ("paws_qqp/train", "paws_qqp")):
    pairs = training_pairs(train, evaluate_on=evaluated, data_dir=data_dir).pairs
    labels, groups = pairs["label"].to_numpy(), pairs["group"].to_numpy()
    for strength in map(float, strengths or [10]):
        scores = np.empty(len(pairs))
        for learn, held in GroupKFold(5).split(labels, groups=groups):
            scores[held] = fit(pairs.iloc[learn], strength).predict(pairs.iloc[held])
        print(
            f"{train}, regularisation {strength:g}: accuracy {accuracy(labels, scores):.4f}, "
            f"PR-AUC {pr_auc(labels, scores):.4f}",
            flush=True,
        )
