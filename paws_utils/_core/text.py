"""The one tokeniser, and the measures of word overlap and word order that rest on it."""

import bisect
import math
import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import pairwise

# Kana and Han characters. Chinese and Japanese have no spaces, so each counts as a word.
_UNSPACED = (
    "\u3005\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)
WORD = re.compile(f"[^\\W{_UNSPACED}]+|[{_UNSPACED}]")
_NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]+")

Pair = tuple[str, str]

# PAWS-X holds this in place of a sentence that was not translated.
PLACEHOLDER = "NS"


def composed(text: str) -> str:
    """Join each accent to its letter (NFC). macOS stores them apart, which splits words."""
    return unicodedata.normalize("NFC", text)


def composed_pairs(first: Iterable[str], second: Iterable[str]) -> list[Pair]:
    """Pair up two columns of sentences, in the one form that the kit's models read."""
    return list(zip(map(composed, first), map(composed, second), strict=True))


def words(text: str) -> list[str]:
    """Split a text into case-folded runs of letters and digits."""
    return WORD.findall(composed(text).casefold())


def sentence_key(text: str) -> str:
    """Return what two spellings of the same sentence share; empty where it links nothing."""
    if text.strip() == PLACEHOLDER:
        return ""
    return _NOT_LETTER_OR_DIGIT.sub("", composed(text).casefold())


def count_cosine(first: Sequence[str], second: Sequence[str], *, bigrams: bool = False) -> float:
    """Return the cosine of two texts' word counts, or 0 where one has no word."""
    left: Counter[object] = Counter(first)
    right: Counter[object] = Counter(second)
    if bigrams:
        left.update(pairwise(first))
        right.update(pairwise(second))
    shared = sum([number * right[term] for term, number in left.items() if term in right])
    if not shared:
        return 0.0
    # Rounding noise would split true ties, and ties move PR-AUC.
    return round(shared / (math.hypot(*left.values()) * math.hypot(*right.values())), 12)


def inversion_rate(first: Sequence[str], second: Sequence[str]) -> float:
    """Return the share of pairs of word links that cross, or 0 with fewer than two links.

    Equal words are linked one to one, repeats in order of appearance.
    """
    waiting: defaultdict[str, deque[int]] = defaultdict(deque)
    for position, word in enumerate(second):
        waiting[word].append(position)
    seen: list[int] = []
    crossings = 0
    for target in (waiting[word].popleft() for word in first if waiting[word]):
        place = bisect.bisect(seen, target)
        crossings += len(seen) - place
        seen.insert(place, target)
    return crossings / math.comb(len(seen), 2) if crossings else 0.0
