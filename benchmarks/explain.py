"""How often `explain` finds the one edit that changes the meaning, beside deleting single words.

Usage: python benchmarks/explain.py DATA [SPLIT] [SENTENCES] [MODEL...]

Each pair has one rule-made edit that changes the meaning, and one or two that keep it. Only the
pairs that a model rejects count. A method is right if what it ranks first lies in the words that
the meaning-changing rule touched. A model may also reject a pair for a harmless edit, and a true
explanation then counts as wrong. So one row takes only the pairs that are rejected for the right
reason: those whose decisive edit, made alone, gets a lower score than the harmless ones alone.
"""

import random
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from rapidfuzz.distance import Postfix, Prefix

import paws_utils as paws
from paws_utils._core.text import WORD
from paws_utils.challenge import apply_rules
from paws_utils.diagnosis._edits import Edits
from paws_utils.pairs import load_sentences
from paws_utils.scorers import Scorer

TRAIN = "paws_wiki/dev"


@dataclass(frozen=True)
class Change:
    """A rule's edit: the characters of the sentence that it replaces, and its new text."""

    start: int
    end: int
    text: str
    rule: str

    @classmethod
    def between(cls, first: str, second: str, rule: str) -> "Change":
        """Find a change from the equal ends of two sentences, not with the kit's alignment."""
        start = first[: Prefix.similarity(first, second)].rfind(" ") + 1
        tail = first[::-1][: Postfix.similarity(first[start:], second[start:])].rfind(" ") + 1
        return cls(start, len(first) - tail, second[start : len(second) - tail], rule)

    def is_apart_from(self, other: "Change") -> bool:
        return self.end < other.start or other.end < self.start


def make_pairs(sentences: pd.Series) -> pd.DataFrame:
    """Make a pair of each sentence that allows it.

    `spans` has the decisive edit's place in each sentence. `decisive` is the first sentence with
    only that edit, and `harmless` with only the others.
    """
    generator, rows = random.Random(0), []
    for first, made in apply_rules(sentences).groupby("sentence1", sort=False):
        options = [
            (label, Change.between(first, second, rule))
            for second, label, rule in made[["sentence2", "label", "rule"]].to_numpy()
        ]
        generator.shuffle(options)
        decisive = next((change for label, change in options if label == 0), None)
        if decisive is None:
            continue
        changes = [decisive]
        for label, change in options:
            if label == 1 and len(changes) < 3 and all(map(change.is_apart_from, changes)):
                changes.append(change)
        if len(changes) > 1:
            second, start = first, decisive.start
            for change in sorted(changes, key=lambda change: -change.start):
                second = second[: change.start] + change.text + second[change.end :]
                if change.start < decisive.start:
                    start += len(change.text) - (change.end - change.start)
            spans = (decisive.start, decisive.end), (start, start + len(decisive.text))
            harmless = second[:start] + first[slice(*spans[0])] + second[spans[1][1] :]
            alone = first[: decisive.start] + decisive.text + first[decisive.end :]
            rows.append((first, second, decisive.rule, spans, alone, harmless))
    columns = ["sentence1", "sentence2", "rule", "spans", "decisive", "harmless"]
    return pd.DataFrame(rows, columns=columns)


def overlaps(start: int, end: int, span: tuple[int, int]) -> bool:
    return max(start, span[0]) < min(end, span[1])


def by_explain(scorer: Scorer, pairs: pd.DataFrame) -> pd.DataFrame:
    """Say of each pair whether the edit that lowers the score most is the decisive one.

    `alone` is false if that edit also takes in words outside the decisive one.
    """
    table, rows = paws.explain(scorer, pairs["sentence1"], pairs["sentence2"]), []
    for (_, edits), pair in zip(table.groupby("pair"), pairs.itertuples(), strict=True):
        best, inside = edits["effect"].argmin(), []
        stretches = Edits(pair.sentence1, pair.sentence2).stretches
        for side, span in zip(("before", "after"), pair.spans, strict=True):
            start = 0
            for stretch in stretches:
                text = getattr(stretch, side)
                if stretch.edit == best:
                    words = WORD.finditer(text)
                    inside += [overlaps(start + w.start(), start + w.end(), span) for w in words]
                start += len(text)
        rows.append((any(inside), any(inside) and all(inside), 1 / len(edits)))
    return pd.DataFrame(rows, columns=["right", "alone", "chance"])


def by_deletion(scorer: Scorer, pairs: pd.DataFrame) -> pd.Series:
    """Delete each word of each sentence in turn, and take the one that raises the score most."""
    rows = []
    for pair in pairs.itertuples():
        for side, span in enumerate(pair.spans):
            texts = [pair.sentence1, pair.sentence2]
            text = texts[side]
            for word in WORD.finditer(text):
                texts[side] = " ".join((text[: word.start()] + text[word.end() :]).split())
                rows.append((pair.Index, *texts, overlaps(*word.span(), span)))
    deletions = pd.DataFrame(rows, columns=["pair", "sentence1", "sentence2", "right"])
    scores = paws.score_pairs(scorer, deletions)["score"]
    return deletions["right"][scores.groupby(deletions["pair"]).idxmax()]


def counting(scorer: Scorer, batches: list[int]) -> Scorer:
    """Return the same model, but note the size of each batch that it gets."""

    def score(pairs: pd.DataFrame) -> np.ndarray:
        batches.append(len(pairs))
        return scorer.predict(pairs)

    return Scorer(score, scorer.kind)


def main(data: str, split: str = "paws_wiki/test", limit: str = "2000", *models: str) -> None:
    pairs = make_pairs(load_sentences(split, data, limit=int(limit)))
    for model in models or ("edits", "nli:cross-encoder/nli-deberta-v3-xsmall"):
        scorer = paws.load_scorer(model, train=TRAIN if model == "edits" else (), data_dir=data)
        rejected = pairs[scorer.predict(pairs) < 0.5].reset_index(drop=True)
        batches: list[int] = []
        found = by_explain(counting(scorer, batches), rejected)
        found["deletion"] = by_deletion(counting(scorer, batches), rejected).to_numpy()
        explaining, deleting = np.divide(batches, len(rejected))
        print(f"\n{model} rejects {len(rejected):,} of {len(pairs):,} pairs from {split}.")
        print(f"Scorings a pair: {explaining:.1f} to explain, {deleting:.1f} to delete each word.")
        decisive, harmless = (
            scorer.predict(rejected.assign(sentence2=rejected[edits]))
            for edits in ("decisive", "harmless")
        )
        parts = {"all": found, "for the right reason": found[decisive < harmless]}
        parts |= dict(list(found.groupby(rejected["rule"])))
        rows = {name: [len(part), *100 * part.mean()] for name, part in parts.items()}
        table = pd.DataFrame.from_dict(rows, "index", columns=["pairs", *found])
        print(table.round(1).to_string(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
