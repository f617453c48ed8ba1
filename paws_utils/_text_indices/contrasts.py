"""The kinds of word that two English texts differ in, where one word can change the meaning."""

import functools
import re
from collections import defaultdict
from itertools import pairwise, product
from pathlib import Path

import Stemmer
from rapidfuzz import fuzz

from paws_utils._core.text import Pair
from paws_utils._text_indices.lexical import STOP_WORDS

KINDS = ("negations", "opposites", "numbers", "names", "modals", "quantifiers")

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|\w+|[,;.?!]")
# In this order, since tokenised text has a space before "n't".
_SPELT_OUT = {"’": "'", " n't": "n't", "can't": "can not", "won't": "will not", "n't": " not"}
_SPELT_OUT |= {"cannot": "can not", "not only": "only"}
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
# The words of one group can stand for each other, and those of two groups cannot.
_GROUPS = {
    "negations": ["not no never nothing none nobody nowhere neither without hardly"],
    "modals": ["can could may might", "must should ought", "will would shall"],
    "quantifiers": [
        *("all every each both always", "most usually", "many often"),
        *("some several sometimes", "few rarely"),
    ],
}
_KNOWN = {
    **{
        word: (kind, group) for kind in _GROUPS for group in _GROUPS[kind] for word in group.split()
    },
    **{word: ("numbers", str(n)) for n, word in enumerate(_NUMBERS.split())},
    **{word: ("numbers", f"{n}0") for n, word in enumerate(_TENS.split(), 2)},
}
_DOUBLE_NEGATION = re.compile(r"\bnot ((?:true|the case) that (?:\w+ ){1,6}?)?(?:not|never) ")
_FEW_WORDS = 4
_PREFIXES = ("un", "non", "dis")
_STEMMER = Stemmer.Stemmer("english")


def contrast(first: str, second: str) -> dict[str, int]:
    """Count the differences of each of KINDS, and the "other words" that only one text has.

    A negation counts where one text has more. The other kinds count where one took another's place.
    """
    first_tokens, second_tokens = map(_tokens, cancelled((first, second)))
    only_first, only_second = _unmatched(first_tokens, second_tokens)
    left = _by_kind(first_tokens, only_first, only_second)
    right = _by_kind(second_tokens, only_second, only_first)
    counts = {kind: min(len(left[kind]), len(right[kind])) for kind in KINDS}
    counts["negations"] = len(left["negations"]) + len(right["negations"])
    if counts["names"]:  # Another spelling is not another name.
        respelt = sum(fuzz.ratio(x, y) >= 80 for x, y in product(left["names"], right["names"]))
        counts["names"] = max(counts["names"] - respelt, 0)
    left_stems = {*left["content"], *left["function"]}
    if right_stems := {*right["content"], *right["function"]}:
        counts["opposites"] = sum(len(_opposites(stem) & right_stems) for stem in left_stems)
    other_words = len(left["content"]) + len(right["content"]) - 2 * counts["opposites"]
    return counts | {"other words": max(other_words, 0)}


def may_contradict(first: str, second: str) -> bool:
    """Whether a negation sets two texts apart, or another of KINDS does and little else."""
    found = contrast(first, second)
    is_close = found["other words"] <= _FEW_WORDS
    return bool(found["negations"] or (is_close and any(found[kind] for kind in KINDS)))


def cancelled(pair: Pair) -> Pair:
    """Take out a double negation, and turn "not guilty" into the other text's "innocent"."""
    both = " ".join(pair)
    if "not" not in both and "n't" not in both and "n’t" not in both:
        return pair
    first, second = map(_tokens, pair)
    affirmed = _affirmed(first, second), _affirmed(second, first)
    return pair if affirmed == (" ".join(first), " ".join(second)) else affirmed


def _affirmed(text: list[str], other: list[str]) -> str:
    if text.count("not") > other.count("not"):
        for place, (before, word) in enumerate(pairwise(text)):
            if before != "not" or word in other:
                continue
            opposed_stems = _opposites(_key(word)[1], "adj")
            for opposite in other:
                if _key(opposite)[1] in opposed_stems and opposite not in text:
                    return " ".join([*text[:place], opposite, *text[place + 2 :]])
    return _DOUBLE_NEGATION.sub(r"\1", " ".join(text))


def _tokens(text: str) -> list[str]:
    for short, long in _SPELT_OUT.items():
        text = text.replace(short, long)
    return _TOKEN.findall(text)


@functools.lru_cache(maxsize=100_000)
def _key(token: str) -> tuple[str, str]:
    """Give a word's kind, and what it shares with the words that can stand for it."""
    text = token.casefold()
    if text[0].isdigit():
        return "numbers", text.replace(",", "")
    if text in _KNOWN:
        return _KNOWN[text]
    if text in STOP_WORDS or not text[0].isalpha():
        return "function", _STEMMER.stemWord(text)
    return "names" if token[0].isupper() else "content", _STEMMER.stemWord(text)


def _unmatched(first: list[str], second: list[str]) -> tuple[list[str], list[str]]:
    """Cross out the words that two lists share, one for one."""
    only_first, only_second = [], second.copy()
    for word in first:
        if word in only_second:
            only_second.remove(word)
        else:
            only_first.append(word)
    return only_first, only_second


def _by_kind(text: list[str], unshared: list[str], others: list[str]) -> dict[str, list[str]]:
    """Sort a text's unshared words by kind, less those that one of the `others` can stand for."""
    found, other_keys = defaultdict(list), [key for _, key in map(_key, others)]
    for token in unshared:
        kind, key = _key(token)
        if key in other_keys:
            other_keys.remove(key)
        elif kind == "names" and token == text[0] and not "".join(text[1:2]).istitle():
            found["content"].append(key)  # A capital at the start makes no name.
        else:
            found[kind].append(key)
    return found


@functools.lru_cache(maxsize=100_000)
def _opposites(stem: str, part_of_speech: str = "") -> set[str]:
    """Give the stems that WordNet or a prefix opposes to one, as this part of speech or as any."""
    found = {other for part, other in _wordnet().get(stem, ()) if part_of_speech in ("", part)}
    for prefix in _PREFIXES:
        if len(stem) > 3:
            found.add(prefix + stem)
        if stem.startswith(prefix) and len(stem) > len(prefix) + 3:
            found.add(stem.removeprefix(prefix))
    return found


@functools.cache
def _wordnet() -> dict[str, list[Pair]]:
    """Read each stem's opposites, with their parts of speech."""
    found = defaultdict(list)
    lines = Path(__file__).with_name("opposites.txt").read_text().splitlines()
    for part, *sides in (line.split() for line in lines if not line.startswith("#")):
        for one, other in product(*(_stems_of_forms(side, part) for side in sides)):
            found[one].append((part, other))
            found[other].append((part, one))
    return found


def _stems_of_forms(entry: str, part_of_speech: str) -> list[str]:
    """Stem an entry such as "good/better/best". The stemmer leaves "-er" and "-est" on."""
    forms = entry.split("/")
    if part_of_speech == "adj":
        forms += [forms[0].rstrip("e") + ending for ending in ("er", "est")]
    return list(_STEMMER.stemWords(forms))
