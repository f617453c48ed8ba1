"""Score models on SICK's contradictions and entailments that differ in a few words.

Usage: python benchmarks/challenge_sick.py DATA SICK_FILE CHALLENGE_CSV [MODEL...]
SICK_FILE is as SemEval 2014 gave it out, such as SICK_trial.txt. No rule of the kit made its pairs.
"""

import sys
from collections import Counter

import pandas as pd

import paws_utils as paws
from paws_utils._core.text import words
from paws_utils.finetune import training_pairs

MOST_WORDS = 4
MIXED = ["paws_wiki/dev", "mrpc/train", "stsb/train"]
NEGATION = r"(?i)\b(?:no|not|nobody)\b|n't"


def differing(first, second):
    left, right = Counter(words(first)), Counter(words(second))
    return ((left - right) + (right - left)).total()


data, file, challenge, *others = sys.argv[1:]
sick = pd.read_csv(file, sep="\t").query("entailment_judgment != 'NEUTRAL'")
sick = sick[sick["sentence_A"].combine(sick["sentence_B"], differing) <= MOST_WORDS]
pairs = pd.DataFrame({"sentence1": sick["sentence_A"], "sentence2": sick["sentence_B"]})
pairs["label"] = (sick["entailment_judgment"] == "ENTAILMENT").astype(int)
pairs["kind"] = sick["entailment_judgment"].str.lower()
# SICK and STS-B draw on the same captions.
pairs = training_pairs([pairs], evaluate_on=[*MIXED, challenge], data_dir=data).pairs
negated = (pairs["sentence1"] + " " + pairs["sentence2"]).str.contains(NEGATION)
kind = pairs["kind"] + negated.map({True: ", negated", False: ""})
models = {"before": ("edits", MIXED), "after": ("edits", [*MIXED, challenge])}
for name, (model, train) in (models | {model: (model, "") for model in others}).items():
    scores = paws.evaluate(model, pairs, train=train, data_dir=data, resamples=20).scores
    right = (scores["score"] >= 0.5) == scores["label"]
    print(name, right.groupby(kind.to_numpy()).agg(["sum", "size"]), sep="\n", flush=True)
