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
_NOT = "not no never nothing none nobody nowhere neither without hardly"
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
# The words of one group can stand for each other, and those of two groups cannot.
_GROUPS = {
    "negations": [_NOT],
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
_DENIAL = re.compile(r"\bnot ((?:true|the case) that (?:\w+ ){1,6}?)?(?:not|never) ")
_FEW_WORDS = 4
_PREFIXES = ("un", "non", "dis")
_STEMMER = Stemmer.Stemmer("english")


def contrast(first: str, second: str) -> dict[str, int]:
    """Count the differences of each of KINDS, and the "other words" that only one text has.

    A negation counts where one text has more. The other kinds count where one took another's place.
    """
    one, other = map(_tokens, cancelled((first, second)))
    lone = _unmatched(one, other)
    ours, theirs = _by_kind(one, *lone), _by_kind(other, *lone[::-1])
    found = dict.fromkeys(KINDS, 0)
    for kind in found.keys() & ours.keys() & theirs.keys():
        found[kind] = min(len(ours[kind]), len(theirs[kind]))
    found["negations"] = len(ours["negations"] + theirs["negations"])
    if found["names"]:  # Another spelling is not another name.
        respelt = sum(fuzz.ratio(x, y) >= 80 for x, y in product(ours["names"], theirs["names"]))
        found["names"] = max(found["names"] - respelt, 0)
    left, right = ({*side["content"], *side["function"]} for side in (ours, theirs))
    found["opposites"] = sum(len(_opposites(stem) & right) for stem in left) if right else 0
    others = len(ours["content"] + theirs["content"]) - 2 * found["opposites"]
    return found | {"other words": max(others, 0)}


def may_contradict(first: str, second: str) -> bool:
    """Whether a negation sets two texts apart, or another of KINDS does and little else."""
    found = contrast(first, second)
    is_close = found["other words"] <= _FEW_WORDS
    return bool(found["negations"] or (is_close and any(found[kind] for kind in KINDS)))


def cancelled(pair: Pair) -> Pair:
    """Take out "not" that denies a denial, and turn "not guilty" into the other's "innocent"."""
    if "not" not in (both := " ".join(pair)) and "n't" not in both and "n’t" not in both:
        return pair
    first, second = map(_tokens, pair)
    left, right = _affirmed(first, second), _affirmed(second, first)
    return pair if (left, right) == (" ".join(first), " ".join(second)) else (left, right)


def _affirmed(text: list[str], other: list[str]) -> str:
    if text.count("not") > other.count("not"):
        for at, (before, token) in enumerate(pairwise(text)):
            opposed = _opposites(_key(token)[1], "adj") if before == "not" else ()
            for word in (word for word in other if _key(word)[1] in opposed):
                if word not in text and token not in other:
                    return " ".join([*text[:at], word, *text[at + 2 :]])
    return _DENIAL.sub(r"\1", " ".join(text))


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
    is_function = text in STOP_WORDS or not text[0].isalpha()
    kind = "function" if is_function else "names" if token[0].isupper() else "content"
    return _KNOWN.get(text, (kind, _STEMMER.stemWord(text)))


def _unmatched(first: list[str], second: list[str]) -> tuple[list[str], list[str]]:
    """Cross out the words that two lists share, one for one."""
    ours, theirs = [], second.copy()
    for word in first:
        if word in theirs:
            theirs.remove(word)
        else:
            ours.append(word)
    return ours, theirs


def _by_kind(text: list[str], lone: list[str], other: list[str]) -> dict[str, list[str]]:
    """Sort a text's lone words by kind, less those that one of the other's can stand for."""
    found, theirs = defaultdict(list), [key for _, key in map(_key, other)]
    for token in lone:
        kind, key = _key(token)
        if key in theirs:
            theirs.remove(key)
        elif kind == "names" and token == text[0] and not "".join(text[1:2]).istitle():
            found["content"].append(key)  # A capital at the start makes no name.
        else:
            found[kind].append(key)
    return found


@functools.lru_cache(maxsize=100_000)
def _opposites(stem: str, part: str = "") -> set[str]:
    """Give the stems that WordNet or a prefix opposes to one, as this part of speech or as any."""
    prefixed = {prefix + stem for prefix in _PREFIXES if len(stem) > 3}
    bare = {stem[len(p) :] for p in _PREFIXES if stem.startswith(p) and len(stem) > len(p) + 3}
    return prefixed | bare | {other for its, other in _wordnet().get(stem, ()) if part in ("", its)}


@functools.cache
def _wordnet() -> dict[str, list[Pair]]:
    """Read each stem's opposites, with their parts of speech."""
    found = defaultdict(list)
    lines = Path(__file__).with_name("opposites.txt").read_text().splitlines()
    for part, *sides in (line.split() for line in lines if not line.startswith("#")):
        forms = [side.split("/") for side in sides]
        for each in forms if part == "adj" else ():
            each += [each[0].rstrip("e") + ending for ending in ("er", "est")]
        for x, y in product(*map(_STEMMER.stemWords, forms)):
            found[x].append((part, y))
            found[y].append((part, x))
    return found
