"""The model's weights as a reader can understand them: edits in words, each with an example."""

import re

import pandas as pd

from paws_utils._core.text import Pair, words
from paws_utils._text_indices.contrasts import KINDS
from paws_utils.pairs import SENTENCES, Split
from paws_utils.scorers._edits.alignment import STEMMER
from paws_utils.scorers._edits.model import Model
from paws_utils.scorers._excerpt import excerpt

_EDITS_PER_SIDE = 8
_CONTEXT = 2
_CLASSES = {
    "NAME": "a name",
    "NUMBER": "a number",
    "YEAR": "a year",
    "MONTH": "a month",
    "DIRECTION": "a point of the compass",
}
# A stem, or one of the classes. The others, such as -ing, would need explaining.
_WORD = rf"([^\W_A-Z]+|{'|'.join(_CLASSES)})"
# The features that can be put into plain words, and those words.
_WORDING = {
    "swapped across the words: ": "neighbouring words swap places",
    rf"swapped across the words: {_WORD}": "words swap places around {}",
    "swapped across the words: ,": "words swap places around a comma",
    rf"only in one: {_WORD}": "only one sentence has {}",
    rf"replaced: {_WORD} ↔ {_WORD}": "one sentence has {} where the other has {}",
    rf"place taken: {_WORD} ↔ {_WORD}": "{} stands where the other sentence has {}",
    rf"place taken in a list: {_WORD} ↔ {_WORD}": "{} takes the place of {} in a list",
    rf"place taken in a clause: {_WORD} ↔ {_WORD}": "{} moves to where {} stood",
    **{f"{kind} differ": f"the sentences differ in their {kind}" for kind in KINDS},
}
_CAPTION = (
    "The edits that count most for and against a paraphrase, of those that can be put into words. "
    "The weight is what the edit adds to the log-odds of a paraphrase. One change in a sentence "
    "matches several rows, and many that are not shown, and all their weights add up."
)


def learnt_edits(model: Model, training: Split) -> pd.DataFrame:
    """List the strongest edits for and against a paraphrase, with a training pair that has each."""
    firsts, seconds = (training.pairs[side].tolist() for side in SENTENCES)
    ranked = sorted(range(len(model.weights)), key=lambda feature: -abs(model.weights[feature]))
    rows: dict[str, list[tuple[str, str, str, float, int]]] = {
        "paraphrase": [],
        "no paraphrase": [],
    }
    for feature in ranked:
        weight, example = model.weights[feature], model.example_rows[feature]
        favours = "paraphrase" if weight > 0 else "no paraphrase"
        if len(rows[favours]) == _EDITS_PER_SIDE:
            continue
        pair = firsts[example], seconds[example]
        if edit := _in_words(model.features[feature], pair):
            pairs = model.training_pairs[feature]
            rows[favours].append((edit, _shorten(pair), favours, weight, pairs))
    columns = ["edit", "example", "favours", "weight", "training_pairs"]
    table = pd.DataFrame([*rows["paraphrase"], *rows["no paraphrase"]], columns=columns)
    if training.terms:  # Its sentences may not be passed on.
        table = table.drop(columns="example")
        table.attrs["caption"] = _CAPTION
    else:
        table.attrs["caption"] = f"{_CAPTION} Each example is from a training pair."
    return table


def _in_words(feature: str, pair: Pair) -> str:
    """Describe a feature that `pair` has. It is empty for one that has no plain wording."""
    for pattern, wording in _WORDING.items():
        if match := re.fullmatch(pattern, feature):
            parts = [_spell(stem, pair) for stem in match.groups()]
            if len(parts) == 2 and parts[0] == parts[1]:
                parts[1] = "another"
            return wording.format(*parts)
    return ""


def _spell(stem: str, pair: Pair) -> str:
    """Name a class of words, or quote the word of the pair that has this stem."""
    if stem in _CLASSES:
        return _CLASSES[stem]
    spellings = [word for word in words(" ".join(pair)) if STEMMER.stemWord(word) == stem]
    return f'"{spellings[0] if spellings else stem}"'


def _shorten(pair: Pair) -> str:
    sides = []
    for sentence, part in zip(pair, excerpt(pair, _CONTEXT), strict=True):
        spaced = " ".join(sentence.split())
        start = "" if spaced.startswith(part) else "… "
        end = "" if spaced.endswith(part) else " …"
        sides.append(f"{start}{part}{end}")
    return " → ".join(sides)
