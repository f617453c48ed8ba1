"""The words of many pairs in one table, each linked to its equal in the other sentence."""

import functools
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import Stemmer
import yaml
from rapidfuzz.distance import Postfix, Prefix

from paws_utils._core.text import WORD, Pair
from paws_utils._stats import Ints

# Aligning takes time that grows with the square of the length.
LONGEST = 200
_CONTEXT = 20
# So does memory. A table ends at this sum of squared lengths: about 3,000 pairs of sentences.
_TABLE_SIZE = 12_000_000
_TOKEN = re.compile(f"{WORD.pattern}|[,;:()/&?，、]")
STEMMER = Stemmer.Stemmer("english")
_LISTS = yaml.safe_load(Path(__file__).with_name("words.yaml").read_bytes())
_KINDS = {word: kind for kind, words in _LISTS.items() for word in words.split()}
_DIRECTION = re.compile(r"(north|south|east|west)")
_ENDINGS = re.compile(r"..(ing|ed|ly|al|ic|est|er|ion|ive|ous|ble|an|s|y)$")

# A token has four fields, with spaces between: the word in lower case, its stem, a rough class such
# as NAME or -ing, and its kind. One text is quicker to look up than a tuple.
_EDGE = "| | | edge"


class Codes(dict[str, int]):
    """Numbers texts as they come, since arrays of numbers are quick to compare."""

    def __init__(self) -> None:
        self.texts: list[str] = []

    def __missing__(self, text: str) -> int:
        self[text] = code = len(self)
        self.texts.append(text)
        return code

    def of(self, texts: Iterable[str]) -> Ints:
        """Return each text's code."""
        return np.fromiter(map(self.__getitem__, texts), np.int64)

    def spell(self, codes: Ints) -> list[str]:
        """Return each code's text."""
        return list(map(self.texts.__getitem__, codes.tolist()))


class Words:
    """Arrays with one entry a word. Pair n has the sentences 2n and 2n + 1, each between edges.

    `text`, `stem` and `shape` hold `codes`, as does `mark`: a function word's text, or else _.
    `link` is the position of the same word or edge in the other sentence, or -1.
    `first` and `last` are each sentence's edges, and `kept` the linked content words.
    `texts` has each pair's sentences.
    """

    def __init__(self, texts: list[Pair], read: list[tuple[list[str], list[str], bool]]) -> None:
        self.texts, self.pairs = texts, len(read)
        self.truncated = sum(truncated for *_, truncated in read)
        sentences = [[_EDGE, *tokens, _EDGE] for *both, _ in read for tokens in both]
        self.sentence = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
        tokens, codes = Codes(), Codes()
        which = tokens.of(chain.from_iterable(sentences))
        fields = codes.of(" ".join(tokens).split(" ")).reshape(-1, 4).T
        self.codes = codes
        self.text, self.stem, self.shape, kind = (field[which] for field in fields)
        self.edge, self.content, self.joining, self.preposition, self.verbal = (
            kind == codes[name] for name in ("edge", "content", "joining", "prepositions", "verbal")
        )
        self.name = self.shape == codes["NAME"]
        self.mark = np.where(self.content, codes["_"], self.text)
        self.first, self.last = np.flatnonzero(self.edge).reshape(-1, 2).T
        self.link = _align(self)
        self.kept = np.flatnonzero(self.content & (self.link >= 0))


def aligned(pairs: Iterable[Pair]) -> Iterator[Words]:
    """Read pairs into tables of bounded size. The order of a pair's sentences is ignored."""
    texts, read, size = [], [], 0
    for first, second in map(sorted, pairs):
        left, right, truncated = _tokenise(first, second)
        texts.append((first, second))
        read.append((left, right, truncated))
        size += (len(left) + len(right) + 20) ** 2  # The shortest pair takes room too.
        if size > _TABLE_SIZE:
            yield Words(texts, read)
            texts, read, size = [], [], 0
    if read:
        yield Words(texts, read)


@functools.lru_cache(maxsize=100_000)
def _token(word: str) -> str:
    text = word.casefold()
    kind = _KINDS.get(text)
    if kind == "articles":
        return ""
    if kind == "months":
        shape = "MONTH"
    elif kind:
        return f"{text} {text} {text} {kind}"
    elif text[0].isdigit():
        shape = "YEAR" if len(text) == 4 else "NUMBER"
    elif word[0].isupper():
        shape = "NAME"
    elif _DIRECTION.match(text):
        shape = "DIRECTION"
    else:
        shape = f"-{ending[1]}" if (ending := _ENDINGS.search(text)) else "WORD"
    return f"{text} {STEMMER.stemWord(text)} {shape} content"


def _tokenise(*texts: str) -> tuple[list[str], list[str], bool]:
    """Return both sentences' tokens, and whether any edit was lost in keeping them short."""
    left, right = (list(filter(None, map(_token, _TOKEN.findall(text)))) for text in texts)
    if max(len(left), len(right)) > LONGEST:
        start = max(Prefix.similarity(left, right) - _CONTEXT, 0)
        end = max(Postfix.similarity(left[start:], right[start:]) - _CONTEXT, 0)
        left, right = left[start : len(left) - end], right[start : len(right) - end]
    return left[:LONGEST], right[:LONGEST], max(len(left), len(right)) > LONGEST


def stretches(start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """List the positions from each start up to its end, and the number of the stretch of each."""
    owner = np.repeat(np.arange(len(start)), end - start)
    return np.arange(len(owner)) + (end - np.cumsum(end - start))[owner], owner


def matches(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Return every i and j where `left[i] == right[j]`."""
    order = right.argsort()
    j, i = stretches(right[order].searchsorted(left), right[order].searchsorted(left, "right"))
    return i, order[j]


def _align(words: Words) -> Ints:
    """Link runs of equal stems. In each round, every pair links its longest run of free words."""
    link = np.full(len(words.text), -1)
    for edge in (words.first, words.last):
        link[edge[::2]], link[edge[1::2]] = edge[1::2], edge[::2]
    pair, side = divmod(words.sentence, 2)
    place = np.arange(len(link)) - words.first[words.sentence]
    key = pair * len(words.codes) + words.stem
    left, right = (np.flatnonzero(~words.edge & (side == number)) for number in (0, 1))
    i, j = matches(key[left], key[right])
    along_runs = np.argsort(right[j] - left[i], kind="stable")
    # Equal words, in an order that keeps each run together.
    i, j = left[i][along_runs], right[j][along_runs]
    while len(i):
        start = np.flatnonzero((np.diff(i, prepend=-2) != 1) | (np.diff(j, prepend=-2) != 1))
        size = np.diff(start, append=len(i))
        x, y = i[start], j[start]
        # Of runs that are equally long, the one that moved least wins, and then the earliest.
        ranked = np.lexsort((y, x, abs(place[x] - place[y]), -size, pair[x]))
        best = ranked[np.diff(pair[x[ranked]], prepend=-1) > 0]
        taken, _ = stretches(start[best], start[best] + size[best])
        link[i[taken]], link[j[taken]] = j[taken], i[taken]
        free = (link[i] < 0) & (link[j] < 0)
        i, j = i[free], j[free]
    return link
