"""How one sentence was edited into the other: its words aligned, as named features and counts."""

import functools
import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, groupby
from pathlib import Path
from typing import NamedTuple

import Stemmer
import yaml
from rapidfuzz import fuzz
from rapidfuzz.distance import Postfix, Prefix

from paws_utils._core.text import WORD

# Aligning takes time that grows with the square of the length.
LONGEST = 200
_CONTEXT = 20
_TOKEN = re.compile(f"{WORD.pattern}|[,;:()/&?，、]")
_STEMMER = Stemmer.Stemmer("english")
_LISTS = yaml.safe_load(Path(__file__).with_name("words.yaml").read_bytes())
_WORDS = {name: frozenset(words.split()) for name, words in _LISTS.items()}
JOINING, PREPOSITIONS, VERBAL = _WORDS["joining"], _WORDS["prepositions"], _WORDS["verbal"]
FUNCTION_WORDS = JOINING | PREPOSITIONS | VERBAL | _WORDS["other"]
_DIRECTION = re.compile(r"(north|south|east|west)")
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
    elif text in _WORDS["months"]:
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
        [_token(word) for word in _TOKEN.findall(text) if word.casefold() not in _WORDS["articles"]]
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


Counts = Counter[str]
_MOST_BLOCKS = 10


class Description(NamedTuple):
    """A pair's edits as features for a linear model, and as counts for trees."""

    features: list[str]
    counts: Counts
    truncated: bool


def describe(first: str, second: str) -> Description:
    """Describe a pair. The order of its sentences makes no difference."""
    left, right, truncated = tokenise(*sorted((first, second)))
    left, right = [EDGE, *left, EDGE], [EDGE, *right, EDGE]
    inner = blocks(left[1:-1], right[1:-1])
    links = {i + 1 + k: j + 1 + k for i, j, size in inner for k in range(size)}
    back = {j: i for i, j in sorted(links.items(), key=lambda link: link[1])}
    features: list[str] = []
    sides = []
    for here, there, linked in ((left, right, links), (right, left, back)):
        counts: Counts = Counter()
        features += _changes(here, there, linked, counts)
        features += _neighbours(here, there, linked, counts)
        features += _crossings(here, linked, counts)
        sides.append(counts)
    counts = Counter({f"{name} (either sentence)": n for name, n in (sides[0] | sides[1]).items()})
    counts.update({f"{name} (both sentences)": n for name, n in (sides[0] & sides[1]).items()})
    features += [f"{name}: {number if number < 4 else '4+'}" for name, number in counts.items()]
    texts = [" ".join(token.text for token in side) for side in (left, right)]
    counts["similarity"] = round(fuzz.ratio(*texts))
    counts["similarity in any order"] = round(fuzz.token_sort_ratio(*texts))
    counts["words"] = min(len(left), len(right))
    return Description(list(dict.fromkeys(features)), counts, truncated)


def _either(one: str, other: str) -> str:
    return f"{one} ↔ {other}" if one < other else f"{other} ↔ {one}"


def _outline(tokens: Sequence[Token], *, shapes: bool = False) -> str:
    """Keep the function words, and put a mark for each run of others."""
    marks = [token.shape if shapes or not token.content else "_" for token in tokens]
    short = [mark for mark, _ in groupby(marks)]
    return " ".join(short if len(short) <= 4 else [*short[:2], "…", *short[-2:]]) or "(nothing)"


def _changes(
    here: list[Token], there: list[Token], links: dict[int, int], counts: Counts
) -> Iterator[str]:
    """Words that only this sentence has, and what stands in their place."""
    taken, stems = set(links.values()), {token.stem for token in there}
    novel = [token for j, token in enumerate(there[1:-1], 1) if j not in taken and token.content]
    for i, token in enumerate(here[1:-1], 1):
        if i in links:
            continue
        yield f"only in one: {token.stem}"
        yield f"only in one: {here[i - 1].shape} [{token.shape}] {here[i + 1].shape}"
        if not token.content:
            counts["function words dropped"] += 1
        elif token.stem in stems:
            counts["repeats dropped"] += 1
            yield f"repeat dropped: {token.shape}"
        elif any(fuzz.ratio(token.text, other.text) >= 70 for other in novel):
            counts["words respelt"] += 1
        else:
            counts["content words dropped"] += 1
            counts["names dropped"] += token.shape == "NAME"
        for step in (-1, 1):
            j = links.get(i + step, -9) - step
            if 0 < j < len(there) - 1:
                kind = "replaced by a moved word" if j in taken else "replaced"
                counts[kind] += token.content and there[j].content
                yield f"{kind}: {_either(token.stem, there[j].stem)}"
                yield f"{kind}: {_either(token.shape, there[j].shape)}"


def _governor(tokens: list[Token], position: int, step: int) -> str:
    """Return the nearest function word on one side, passing over the items of a list."""
    position += step
    while tokens[position].content or tokens[position].text in JOINING:
        position += step
    return tokens[position].text


def _neighbours(
    here: list[Token], there: list[Token], links: dict[int, int], counts: Counts
) -> Iterator[str]:
    """Content words whose surroundings changed, and those which took each other's place."""
    back = {j: i for i, j in links.items()}
    around = {0: 0, **links, len(here) - 1: len(there) - 1}
    for i, j in links.items():
        token = here[i]
        if not token.content:
            continue
        changed = 0
        for side, step in (("before", -1), ("after", 1)):
            old, new = here[i + step], there[j + step]
            if old.stem != new.stem:
                changed += 1
                yield f"{side} {token.shape}: {_either(old.shape, new.shape)}"
                yield f"{side} a word: {_either(old.stem, new.stem)}"
                yield f"new neighbour {side}: {token.stem}"
                if old.content and new.content and i + step in links and j + step in back:
                    counts[f"other content word {side}"] += 1
                    counts["name parts regrouped"] += (
                        token.shape == old.shape == new.shape == "NAME"
                    )
            governors = _governor(here, i, step), _governor(there, j, step)
            if governors[0] != governors[1]:
                yield f"function word {side} {token.shape}: {_either(*governors)}"
                counts[f"other function word {side}"] += 1
                counts[f"other preposition {side}"] += PREPOSITIONS.issuperset(governors)
            rival = back.get(around.get(i + step, -9) - step, i)
            if rival != i and here[rival].content and here[rival].stem != token.stem:
                low, high = sorted((i, rival))
                between = here[low + 1 : high]
                listed = all(word.content or word.text in JOINING for word in between)
                joined = any(word.text in JOINING for word in between)
                kind = ("list" if joined else "phrase") if listed else "clause"
                counts[f"places taken in a {kind}"] += 1
                yield f"place taken in a {kind}: {_either(token.shape, here[rival].shape)}"
                yield f"place taken: {_either(token.stem, here[rival].stem)}"
                yield f"place taken across: {_outline(between)}"
        counts["words with two new neighbours"] += changed == 2
        counts["words with a new neighbour"] += changed == 1


def _content_runs(tokens: list[Token], links: dict[int, int]) -> list[Block]:
    """Find runs of linked content words that stay together. `size` spans this sentence."""
    kept = [(i, j) for i, j in links.items() if tokens[i].content]
    rank = {j: place for place, j in enumerate(sorted(j for _, j in kept))}
    runs = []
    for _, members in groupby(enumerate(kept), lambda item: rank[item[1][1]] - item[0]):
        run = [link for _, link in members]
        runs.append(Block(run[0][0], run[0][1], run[-1][0] - run[0][0] + 1))
    return runs


def _crossings(tokens: list[Token], links: dict[int, int], counts: Counts) -> Iterator[str]:
    """Runs of words that changed order, and the words around and between them."""
    runs = _content_runs(tokens, links)[:_MOST_BLOCKS]
    order = "".join(str(sum(other.second < run.second for other in runs)) for run in runs)
    counts["runs"] = len(runs)
    yield f"order of runs: {order}"
    crossed = [(a, b) for a, b in combinations(runs, 2) if a.second > b.second]
    moved = sorted({run for pair in crossed for run in pair})
    counts["crossings"], counts["runs moved"] = len(crossed), len(moved)
    if not moved:
        return
    start, end = moved[0].first, moved[-1].first + moved[-1].size
    region = tokens[start:end]
    counts["words in the region"] = len(region)
    counts["shortest run moved"] = min(run.size for run in moved)
    counts["longest run moved"] = max(run.size for run in moved)
    counts["words before"], counts["words after"] = start - 1, len(tokens) - end - 1
    for name, group in (("joining", JOINING), ("prepositions", PREPOSITIONS), ("verbs", VERBAL)):
        counts[f"{name} in the region"] = sum(token.text in group for token in region)
    counts["names in the region"] = sum(token.shape == "NAME" for token in region)
    size = f"{min(len(moved), 4)} runs"
    yield f"{size} reordered: {_outline(region, shapes=True)}"
    yield f"{size} reordered after: {tokens[start - 1].stem}"
    yield f"{size} reordered before: {tokens[end].stem}"
    yield from (f"before the edits: {token.stem}" for token in tokens[max(1, start - 4) : start])
    yield from (f"after the edits: {token.stem}" for token in tokens[end : end + 3])
    yield from (f"among the edits: {token.stem}" for token in region)
    for one, other in crossed:
        between = tokens[one.first + one.size : other.first]
        spans = [tokens[run.first : run.first + run.size] for run in (one, other)]
        shapes = _either(*(_outline(span, shapes=True) for span in spans))
        gap = _outline(between)
        kind = "next to each other" if not between else "apart"
        if between and not any(token.content for token in between):
            kind = "joined" if all(token.text in JOINING for token in between) else "related"
        counts[f"crossings {kind}"] += 1
        yield f"swapped across: {gap}"
        yield f"swapped, {kind}: {shapes}"
        yield f"{size} swapped: {tokens[one.first - 1].shape} X {gap} Y"
        yield f"{size} swapped: X {gap} Y {tokens[other.first + other.size].shape}"
        yield f"{size} swapped: {spans[0][-1].shape} {gap} {spans[1][0].shape}"
        if len(between) <= 3:
            yield f"swapped across the words: {' '.join(token.stem for token in between)}"
        for span in spans:
            if len(span) <= 2:
                yield from (f"moved, {kind}: {token.stem}" for token in span)
