"""Measure a challenge set's coverage, swaps and shortcuts on 500 sentences from four corpora.

Usage: python benchmarks/challenge_coverage.py DATA
"""

import sys
from pathlib import Path

from sklearn.metrics import roc_auc_score

from paws_utils.challenge import apply_rules, balance, cues
from paws_utils.pairs import load_sentences

SIZE = 500

data = Path(sys.argv[1]).absolute()
CORPORA = {
    "paws_wiki/dev": "",
    "mrpc/train": "",
    data / "ratings" / "mohler.csv": "response",
    data / "qqp" / "dev.tsv": "",
}
for corpus, column in CORPORA.items():
    made = apply_rules(load_sentences(corpus, data, column=column, limit=SIZE))
    for name, pairs in {"all": made, "balanced": balance(made)}.items():
        labels, used = pairs["label"], pairs["sentence1"].nunique() / SIZE
        swaps = pairs["rule"].str.match("swap|move").groupby(labels).mean().round(2).to_dict()
        areas = {cue: round(roc_auc_score(labels, x), 2) for cue, x in cues(pairs).items()}
        print(f"{corpus}, {name}: {len(pairs)} pairs from {used:.1%}; swaps {swaps}; {areas}")
