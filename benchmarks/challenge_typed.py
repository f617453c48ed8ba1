"""Draw 150 random pairs that the rules make from typed text, to be read one by one.

    python benchmarks/challenge_typed.py SENTENCES [LEAVE_OUT]

Both are files as 10_challenge takes them. Each sentence is put in lower case and loses its
punctuation. LEAVE_OUT has those that the rules were developed on, such as QQP's test split.
"""

import re
import sys
from pathlib import Path

from paws_utils.challenge import apply_rules
from paws_utils.pairs import load_sentences

SENTENCES, PAIRS = 500, 150

source, *seen = (load_sentences(Path(file).absolute()) for file in sys.argv[1:])
fresh = source[~source.isin([text for texts in seen for text in texts])]
typed = [re.sub(r'[?!,"]|\.(?!\w)', "", text).lower() for text in fresh]
sentences = load_sentences(typed, limit=SENTENCES)
pairs = apply_rules(sentences)
changed = pairs.loc[pairs["label"] == 0, "sentence1"].nunique()
print(f"{len(pairs)} pairs; {changed} of {len(sentences)} sentences get one with another meaning.")
for row in pairs.sample(min(PAIRS, len(pairs)), random_state=0).sort_index().itertuples():
    print(f"{row.rule}: {row.sentence1} -> {row.sentence2}")
