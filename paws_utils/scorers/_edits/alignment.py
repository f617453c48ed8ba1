"""Which word of one sentence became which word of the other."""

import functools
import heapq
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import Stemmer
from rapidfuzz.distance import Postfix, Prefix

from paws_utils._core.text import WORD

# Aligning takes time that grows with the square of the length.
LONGEST = 200
_CONTEXT = 20
_TOKEN = re.compile(f"{WORD.pattern}|[,;:()/&?，、]")
_STEMMER = Stemmer.Stemmer("english")


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


JOINING = _set_of("and or nor vs versus v , / & ; ， 、")
PREPOSITIONS = _set_of(
    "about above across after against among as at before behind below between by during for from "
    "in into near of on onto over since than through to towards under until via with within "
    "without"
)
VERBAL = _set_of(
    "am are be been being can could did do does had has have is may might must should was were "
    "will would"
)
_OTHER = _set_of(
    ": ( ) ? also although because both but he her his how i if it its me my n no not s she so t "
    "that their them then there these they this those we what when where whether which while who "
    "whom whose why you your"
)
FUNCTION_WORDS = JOINING | PREPOSITIONS | VERBAL | _OTHER
_ARTICLES = _set_of("a an the")
_DIRECTION = re.compile(r"(north|south|east|west)")
_MONTHS = _set_of(
    "january february march april june july august september october november december"
)
_ENDINGS = re.compile(r"..(ing|ed|ly|al|ic|est|er|ion|ive|ous|ble|an|s|y)$")


class Token(NamedTuple):
    """A word: its text in lower case, its stem, and a rough class, such as NAME or -ing."""

    text: str
    stem: str
    shape: str
    content: bool


class Block(NamedTuple):
    """A run of equal words, by its start in each sentence."""

    first: int
    second: int
    size: int


EDGE = Token("|", "|", "|", False)


@functools.lru_cache(maxsize=100_000)
def _token(word: str) -> Token:
    text = word.casefold()
    if text in FUNCTION_WORDS:
        return Token(text, text, text, False)
    if text[0].isdigit():
        shape = "YEAR" if len(text) == 4 else "NUMBER"
    elif text in _MONTHS:
        shape = "MONTH"
    elif word[0].isupper():
        shape = "NAME"
    elif _DIRECTION.match(text):
        shape = "DIRECTION"
    else:
        shape = f"-{ending[1]}" if (ending := _ENDINGS.search(text)) else "WORD"
    return Token(text, _STEMMER.stemWord(text), shape, True)


def tokenise(first: str, second: str) -> tuple[list[Token], list[Token], bool]:
    """Return both sentences' tokens, and whether any edit was lost in keeping them short."""
    left, right = (
        [_token(word) for word in _TOKEN.findall(text) if word.casefold() not in _ARTICLES]
        for text in (first, second)
    )
    if max(len(left), len(right)) > LONGEST:
        start = max(Prefix.similarity(left, right) - _CONTEXT, 0)
        end = max(Postfix.similarity(left[start:], right[start:]) - _CONTEXT, 0)
        left, right = left[start : len(left) - end], right[start : len(right) - end]
    return left[:LONGEST], right[:LONGEST], max(len(left), len(right)) > LONGEST


def blocks(first: Sequence[Token], second: Sequence[Token]) -> list[Block]:
    """Cover the sentences with shared runs, longest first, and list them in the first's order."""
    left, right = [token.stem for token in first], [token.stem for token in second]
    places = defaultdict(list)
    for j, stem in enumerate(right):
        places[stem].append(j)
    runs = []
    for i, stem in enumerate(left):
        for j in places[stem]:
            if not (i and j and left[i - 1] == right[j - 1]):
                runs.append((-Prefix.similarity(left[i:], right[j:]), abs(i - j), i, j))
    heapq.heapify(runs)
    free_left, free_right = [True] * len(left), [True] * len(right)
    found = []
    while runs:
        negative_size, shift, i, j = heapq.heappop(runs)
        size = -negative_size
        free = "".join("01"[free_left[i + k] and free_right[j + k]] for k in range(size))
        if "0" in free:
            for part in re.finditer("1+", free):
                heapq.heappush(runs, (-len(part[0]), shift, i + part.start(), j + part.start()))
        else:
            free_left[i : i + size] = free_right[j : j + size] = [False] * size
            found.append(Block(i, j, size))
    return sorted(found)
