"""How one sentence was edited into the other, as named features and counts.

Each rule reads all sentences at once, so `i` and `j` are arrays of positions in `Words`.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from rapidfuzz import fuzz, process

from paws_utils._stats import Bools, Ints
from paws_utils._text_indices.contrasts import KINDS, contrast
from paws_utils.scorers._edits.alignment import Words, matches, stretches

_MOST_RUNS = 10
# So few rows are quicker to spell than to sort.
_FEW = 100


class Description:
    """Pairs' edits, as features for a linear model and as counts for trees.

    Pair `rows[k]` has the feature `names[columns[k]]`, which may be listed more than once.
    `counts` has one number a pair under each name. With `kinds`, both also tell which kinds of
    word differ.
    """

    def __init__(self, words: Words, kinds: bool = False) -> None:
        self.words = words
        self.names: list[str] = []
        self._cells: list[tuple[Ints, Ints]] = []
        self._by_sentence: dict[str, Ints] = defaultdict(lambda: np.zeros(len(words.first), int))
        for rule in (_changes, _dropped, _neighbours, _places_taken, _reordering):
            rule(words, self)
        self.counts: dict[str, Ints] = {}
        amounts = words.codes.of(["0", "1", "2", "3", "4+"])
        for name, numbers in self._by_sentence.items():
            for scope, join in (("either sentence", np.maximum), ("both sentences", np.minimum)):
                joined = self.counts[f"{name} ({scope})"] = join(numbers[::2], numbers[1::2])
                amount = amounts[joined[joined > 0].clip(max=4)]
                self.name(words.first[::2][joined > 0], f"{name} ({scope}): {{}}", amount)
        spelt = words.codes.spell(words.text)
        texts = [" ".join(spelt[i : j + 1]) for i, j in zip(words.first, words.last, strict=True)]
        for name, ratio in (("", fuzz.ratio), (" in any order", fuzz.token_sort_ratio)):
            self.counts[f"similarity{name}"] = np.round(list(map(ratio, texts[::2], texts[1::2])))
        self.counts["words"] = (words.last + 1 - words.first).reshape(-1, 2).min(axis=1)
        if kinds:
            _contrasts(words, self)
        self.rows, self.columns = np.hstack(self._cells)

    def name(self, i: Ints, template: str, *parts: Ints) -> None:
        """Give the pair of each word `i` a feature. The parts around a ↔ are put in order."""
        which, texts = self._distinct(parts)
        if "↔" in template:
            texts[-2:] = list(map(min, *texts[-2:])), list(map(max, *texts[-2:]))
        self._cells.append((self.words.sentence[i] // 2, which + len(self.names)))
        self.names += map(template.format, *texts)

    def count(self, i: Ints, name: str, amounts: Ints | Bools | int = 1) -> None:
        """Add to a count in the sentence of each word `i`."""
        np.add.at(self._by_sentence[name], self.words.sentence[i], np.asarray(amounts, int))

    def phrase(self, codes: Ints, start: Ints, end: Ints, separator: str = " ") -> Ints:
        """Join each short stretch of `codes` into one text, and return its code."""
        at = start + np.arange((end - start).max(initial=1))[:, None]
        parts = np.append(codes, self.words.codes[""])[np.where(at < end, at, -1)]
        which, texts = self._distinct(parts)
        padded = map(separator.join, zip(*texts, strict=True))
        return self.words.codes.of(map(str.rstrip, padded))[which]

    def outline(self, codes: Ints, start: Ints, end: Ints) -> Ints:
        """Make phrases with one of each run of equal texts, and no middle if over four are left."""
        opens = np.diff(codes, prepend=-1) != 0
        run = opens.cumsum() - 1
        first, last = run[start], run[end - 1]
        size = np.where(start < end, last - first + 1, 1)
        parts = codes[opens].take(first[:, None] + np.arange(5), mode="clip")
        long = size > 4
        parts[long, 2] = self.words.codes["…"]
        parts[long, 3:] = codes[opens][last[long, None] + [-1, 0]]
        parts[start == end] = self.words.codes["(nothing)"]
        row = np.arange(0, parts.size, 5)
        return self.phrase(parts.ravel(), row, row + size.clip(max=5))

    def _distinct(self, parts: Sequence[Ints] | Ints) -> tuple[Ints, list[list[str]]]:
        """Spell each combination of parts once, and say which of them each row has."""
        if len(parts[0]) < _FEW:
            return np.arange(len(parts[0])), list(map(self.words.codes.spell, parts))
        which = np.zeros(1, int)
        for part in parts:
            which, seen = pd.factorize(which * len(self.words.codes) + part)
        examples = np.empty(len(seen), int)
        examples[which] = np.arange(len(which))
        return which, [self.words.codes.spell(part[examples]) for part in parts]


def _among(flags: Bools, start: Ints, end: Ints) -> Ints:
    """Count the flagged words in each stretch."""
    flagged = np.flatnonzero(flags)
    return flagged.searchsorted(end) - flagged.searchsorted(start)


def _contrasts(words: Words, found: Description) -> None:
    """The kinds of word that differ, which matter most where little else does."""
    rows = [contrast(*texts) for texts in words.texts]
    counts = dict(zip(rows[0], np.array([[*row.values()] for row in rows]).T, strict=True))
    # What is learnt of their sum carries over to a kind that training lacks.
    counts["words that matter"] = sum(counts[kind] for kind in KINDS)
    others = words.codes.of(["0", "1", "2", "3+"])[counts["other words"].clip(max=3)]
    for kind in (*KINDS, "words that matter"):
        i = words.first[::2][differ := counts[kind] > 0]
        found.name(i, "{} differ", words.codes.of([kind]).repeat(len(i)))
        found.name(i, kind + " differ, and {} others", others[differ])
    found.counts |= counts


def _changes(words: Words, found: Description) -> None:
    """Words that only one sentence has, and what stands in their place."""
    stem, shape, link = words.stem, words.shape, words.link
    lone = np.flatnonzero(link < 0)
    found.name(lone, "only in one: {}", stem[lone])
    found.name(lone, "only in one: {} [{}] {}", shape[lone - 1], shape[lone], shape[lone + 1])
    found.count(lone, "function words dropped", ~words.content[lone])
    for step in (-1, 1):
        beside = lone[(link[lone + step] >= 0) & ~words.edge[lone + step]]
        other = link[beside + step] - step
        moved = (link[other] >= 0) & ~words.edge[other]
        for kind, chosen in (("replaced", link[other] < 0), ("replaced by a moved word", moved)):
            i, j = beside[chosen], other[chosen]
            found.count(i, kind, words.content[i] & words.content[j])
            found.name(i, kind + ": {} ↔ {}", stem[i], stem[j])
            found.name(i, kind + ": {} ↔ {}", shape[i], shape[j])


def _dropped(words: Words, found: Description) -> None:
    """Content words that only one sentence has: repeats, other spellings, and the rest."""
    lone = np.flatnonzero(words.content & (words.link < 0))
    there, size = words.sentence[lone] ^ 1, len(words.codes)
    repeated = pd.Index(there * size + words.stem[lone]).isin(words.sentence * size + words.stem)
    found.count(lone, "repeats dropped", repeated)
    found.name(lone[repeated], "repeat dropped: {}", words.shape[lone[repeated]])
    one, other = matches(there[~repeated], words.sentence[lone])
    i, j = lone[~repeated][one], lone[other]
    texts = words.codes.spell(words.text[i]), words.codes.spell(words.text[j])
    respelt = np.unique(i[process.cpdist(*texts, scorer=fuzz.ratio, dtype=np.float64) >= 70])
    found.count(respelt, "words respelt")
    i = np.setdiff1d(lone[~repeated], respelt)
    found.count(i, "content words dropped")
    found.count(i, "names dropped", words.name[i])


def _neighbours(words: Words, found: Description) -> None:
    """Content words whose surroundings changed."""
    text, stem, shape, link, kept = words.text, words.stem, words.shape, words.link, words.kept
    # A word's governor is the nearest function word on one side, passing over the items of a list.
    governors = np.flatnonzero(~words.content & ~words.joining)
    changes = np.zeros(len(link), int)
    for side, step in (("before", -1), ("after", 1)):
        i = kept[stem[kept + step] != stem[link[kept] + step]]
        changes[i] += 1
        old, new = i + step, link[i] + step
        found.name(i, side + " {}: {} ↔ {}", shape[i], shape[old], shape[new])
        found.name(i, side + " a word: {} ↔ {}", stem[old], stem[new])
        found.name(i, f"new neighbour {side}: {{}}", stem[i])
        regrouped = np.isin(old, kept) & np.isin(new, kept)
        found.count(i, f"other content word {side}", regrouped)
        found.count(i, "name parts regrouped", regrouped & words.name[[i, old, new]].all(axis=0))
        following = governors.searchsorted(np.array([kept, link[kept]]) + (step > 0))
        both = governors[following - (step < 0)]
        differs = text[both[0]] != text[both[1]]
        i, both = kept[differs], both[:, differs]
        found.name(i, f"function word {side} {{}}: {{}} ↔ {{}}", shape[i], *text[both])
        found.count(i, f"other function word {side}")
        found.count(i, f"other preposition {side}", np.logical_and(*words.preposition[both]))
    found.count(kept, "words with two new neighbours", changes[kept] == 2)
    found.count(kept, "words with a new neighbour", changes[kept] == 1)


def _places_taken(words: Words, found: Description) -> None:
    """Content words whose place next to a neighbour went to another word of their sentence."""
    stem, shape, link = words.stem, words.shape, words.link
    i, step = np.tile(words.kept, 2), np.repeat([-1, 1], len(words.kept))
    rival = link[link[i + step] - step]
    taken = (link[i + step] >= 0) & (rival >= 0) & words.content[rival] & (stem[rival] != stem[i])
    i, j = np.sort([i[taken], rival[taken]], axis=0)
    listed = _among(words.content | words.joining, i + 1, j) == j - i - 1
    joined = _among(words.joining, i + 1, j) > 0
    for kind, at in (("clause", ~listed), ("list", listed & joined), ("phrase", listed & ~joined)):
        found.count(i[at], f"places taken in a {kind}")
        found.name(i[at], f"place taken in a {kind}: {{}} ↔ {{}}", shape[i[at]], shape[j[at]])
    found.name(i, "place taken: {} ↔ {}", stem[i], stem[j])
    found.name(i, "place taken across: {}", found.outline(words.mark, i + 1, j))


def _content_runs(words: Words) -> tuple[Ints, Ints]:
    """Find the starts and ends of runs of linked content words that stay together."""
    kept = words.kept
    rank = words.link[kept].argsort().argsort()
    opens = (np.diff(rank, prepend=-2) != 1) | (np.diff(words.sentence[kept], prepend=-1) != 0)
    start, end = kept[opens], kept[np.roll(opens, -1)] + 1
    sentence = words.sentence[start]
    early = np.arange(len(start)) - sentence.searchsorted(sentence) < _MOST_RUNS
    return start[early], end[early]


def _reordering(words: Words, found: Description) -> None:
    """The order of the runs, and the region where it changed."""
    stem = words.stem
    start, end = _content_runs(words)
    one, other = matches(words.sentence[start], words.sentence[start])
    later = words.link[start[one]] > words.link[start[other]]
    order = words.codes.of("0123456789")[np.bincount(one[later], minlength=len(start))]
    order = found.phrase(order, start.searchsorted(words.first), start.searchsorted(words.last), "")
    found.count(start, "runs")
    found.name(words.first, "order of runs: {}", order)

    one, other = one[later & (one < other)], other[later & (one < other)]
    moved = np.union1d(one, other)
    owners = words.sentence[start[moved]]
    sentence, firsts, number = np.unique(owners, return_index=True, return_counts=True)
    i, j = start[moved[firsts]], end[moved[firsts + number - 1]]
    first, last = words.first[sentence], words.last[sentence]
    for name, amounts in {
        "runs moved": number,
        "shortest run moved": np.minimum.reduceat((end - start)[moved], firsts),
        "longest run moved": np.maximum.reduceat((end - start)[moved], firsts),
        "words before": i - first - 1,
        "words after": last - j,
        "words in the region": j - i,
        "joining in the region": _among(words.joining, i, j),
        "prepositions in the region": _among(words.preposition, i, j),
        "verbs in the region": _among(words.verbal, i, j),
        "names in the region": _among(words.name, i, j),
    }.items():
        found.count(i, name, amounts)
    size = words.codes.of("01234")[number.clip(max=4)]
    found.name(i, "{} runs reordered: {}", size, found.outline(words.shape, i, j))
    found.name(i, "{} runs reordered after: {}", size, stem[i - 1])
    found.name(i, "{} runs reordered before: {}", size, stem[j])
    before, after = (np.maximum(first + 1, i - 4), i), (j, np.minimum(j + 3, last + 1))
    for where, stretch in {"before": before, "after": after, "among": (i, j)}.items():
        at, _ = stretches(*stretch)
        found.name(at, where + " the edits: {}", stem[at])
    size = size[last.searchsorted(start[one])]
    _swaps(words, found, (start[one], end[one]), (start[other], end[other]), size)


def _swaps(
    words: Words, found: Description, x: tuple[Ints, Ints], y: tuple[Ints, Ints], size: Ints
) -> None:
    """Runs X and Y that changed order, by their starts and ends, and the words between them."""
    stem, shape = words.stem, words.shape
    i, j = x[1], y[0]
    names = ["next to each other", "apart", "joined", "related"]
    tests = [i == j, _among(words.content, i, j) > 0, _among(words.joining, i, j) == j - i, i < j]
    kind = words.codes.of(names)[np.argmax(tests, axis=0)]  # The first that fits.
    found.count(i, "crossings")
    for name in names:
        found.count(i, f"crossings {name}", kind == words.codes[name])
    gap = found.outline(words.mark, i, j)
    found.name(i, "swapped across: {}", gap)
    found.name(i, "swapped, {}: {} ↔ {}", kind, found.outline(shape, *x), found.outline(shape, *y))
    found.name(i, "{} runs swapped: {} X {} Y", size, shape[x[0] - 1], gap)
    found.name(i, "{} runs swapped: X {} Y {}", size, gap, shape[y[1]])
    found.name(i, "{} runs swapped: {} {} {}", size, shape[i - 1], gap, shape[j])
    near = j - i <= 3
    found.name(i[near], "swapped across the words: {}", found.phrase(stem, i[near], j[near]))
    for start, end in (x, y):
        short = end - start <= 2
        at, swap = stretches(start[short], end[short])
        found.name(at, "moved, {}: {}", kind[short][swap], stem[at])
