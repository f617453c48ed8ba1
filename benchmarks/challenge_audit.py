"""Draw 40 random pairs from each rule of 10_challenge, to be read one by one.

    python benchmarks/challenge_audit.py DATA FILE [SEED [RULE...]]

The rules were developed on PAWS-Wiki test, QQP test and every third assignment of Mohler, so those
sentences are left out, and the 500 of each other corpus that the swaps were developed on.
FILE holds text that may not be shared.
"""

import random
import re
import sys
from itertools import chain, zip_longest
from pathlib import Path

import pandas as pd

from paws_utils.challenge import RULES, parser
from paws_utils.challenge._moves import FORMS
from paws_utils.pairs import load_sentences

PAIRS_A_RULE = 40
# The rarest rules get only sentences that look fit, which saves parsing tens of thousands.
NEEDS = {
    "move_source": r" sa(id|ys?)\b",
    "swap_apposition": r", (the|his|her) |, [A-Z][\w .]+[,.]",
    "move_particle": r"(?i)\b(turn|switch|shut|pick|set|put|tak|took|fill|writ|back|clean|look|giv"
    r"|gave|slow|speed|print|bring|throw|figur|tr[yi]|check|break)\w*"
    r"( \S+){0,4} (on|off|up|down|out|away)\b",
    "change_voice": r"^(?!.*\b(said|says)\b)[^?]*\b((was|were) \w+ by|VERBS) "
    r"[^?,]{,70}(, \d+ ?\.)?$",
}


def unseen_sentences(data: Path, seed: int) -> list[str]:
    """Take the three corpora in turn, and then others for rules that are short of pairs."""
    mohler = pd.read_csv(data / "ratings" / "mohler.csv")
    is_third = mohler["group"].str.extract(r"q(\d+)")[0].astype(int) % 3 == 0
    seen = ["paws_wiki/test", data / "qqp" / "test.tsv", mohler["response"][is_third]]
    unseen = ["paws_wiki/dev", data / "qqp" / "dev.tsv", mohler["response"][~is_third]]
    left_out = {text for source in seen for text in load_sentences(source, data)}
    for source in ("paws_wiki/dev", "mrpc/train", "stsb/train"):
        left_out |= set(load_sentences(source, data, limit=500, seed=77))
    others = ["mrpc/train", "stsb/train", "paraphrasus", data / "qqp" / "quora-dev.csv"]
    drawn = [load_sentences(s, data).sample(frac=1, random_state=seed) for s in unseen + others]
    texts = dict.fromkeys(chain(*zip_longest(*drawn[:3]), *drawn[3:]))
    return [text for text in texts if text and text not in left_out]


if __name__ == "__main__":
    data, file, *rest = sys.argv[1:]
    seed = int(rest[0]) if rest else 0
    verbs = "|".join(f"{past}|{verb}s|will {verb}" for verb, (past, _) in FORMS.items())
    NEEDS["change_voice"] = NEEDS["change_voice"].replace("VERBS", verbs)
    generator = random.Random(seed)
    drawn = {rule: [] for rule in RULES if rule.__name__ in rest[1:] or not rest[1:]}
    for text in unseen_sentences(Path(data).absolute(), seed):
        short = [rule for rule, rows in drawn.items() if len(rows) < PAIRS_A_RULE]
        if rules := [rule for rule in short if re.search(NEEDS.get(rule.__name__, ""), text)]:
            doc = parser()(text)
            for rule in rules:
                if edits := sorted(set(rule(doc)) - {text}):
                    drawn[rule].append([rule.__name__, text, generator.choice(edits)])
    pd.DataFrame(chain(*drawn.values()), columns=["rule", "sentence1", "sentence2"]).to_csv(file)
