"""The edits that turn one sentence into another. Each can be applied without the others."""

import re
from dataclasses import dataclass, field
from itertools import groupby, pairwise, permutations
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from paws_utils._core.errors import InputError
from paws_utils.diagnosis._alignment import Sentence, align

# From the kind that is most apt to change the meaning to the least.
KINDS = [
    "a negation",
    "a changed number",
    "swapped names",
    "swapped words",
    "moved words",
    "replaced words",
    "added or removed words",
    "case or punctuation",
]
_NEGATION = re.compile(r"(?i)\b(?:no|not|never|cannot|nobody|nothing|none|without)\b|['’]t\b")
_MOST_PLACES = 200
_LONGEST_CONTEXT = 30


@dataclass
class Stretch:
    """Some text of the first sentence, and what the second has in its place.

    `removed` and `added` are the words in it that are not aligned. `edit` is the number of the
    edit that it is part of, or None if the two texts are equal.
    """

    before: str
    after: str
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    edit: int | None = None


class Edit(NamedTuple):
    before: str
    after: str
    kind: str


class Edits:
    """Two sentences as `stretches`, of which those that differ make up the `edits`.

    >>> pair = Edits("Ann thanked Bo for the gift.", "Bo thanked Ann for the present.")
    >>> pair.edits[0]
    Edit(before='Ann thanked Bo', after='Bo thanked Ann', kind='swapped names')
    >>> pair.apply(frozenset([1]))
    'Ann thanked Bo for the present.'
    """

    def __init__(self, first: str, second: str) -> None:
        stretches = _stretches(*align(first, second))
        count = _number_edits(stretches)
        self.stretches = [part for stretch in stretches for part in _trimmed(stretch)]
        self.edits = [self._describe(edit) for edit in range(count)]

    def apply(self, edits: frozenset[int]) -> str:
        """Return the first sentence with some of the edits made. With all, it is the second."""
        return "".join(part.after if part.edit in edits else part.before for part in self.stretches)

    def _describe(self, edit: int) -> Edit:
        places = [place for place, part in enumerate(self.stretches) if part.edit == edit]
        span = self.stretches[places[0] : places[-1] + 1]
        before, after = "", ""
        for is_edited, parts in groupby(span, lambda part: part.edit == edit):
            run = list(parts)
            old = "".join(part.before for part in run)
            if not is_edited and len(old) > _LONGEST_CONTEXT:
                old = " … "
            before += old
            after += "".join(part.after for part in run) if is_edited else old
        kind = _kind([self.stretches[place] for place in places])
        return Edit(" ".join(before.split()), " ".join(after.split()), kind)


def _stretches(left: Sentence, right: Sentence) -> list[Stretch]:
    """Make a stretch of each aligned word, and one of all that lies between two such words."""

    def divide(sentence: Sentence) -> list[tuple[str, list[str]]]:
        pieces, marks = sentence
        aligned = [place for place in range(1, len(pieces), 2) if place not in marks]
        edges = [0, *(edge for place in aligned for edge in (place, place + 1)), len(pieces)]
        return [
            ("".join(pieces[start:end]), [pieces[at] for at in range(start, end) if at in marks])
            for start, end in pairwise(edges)
        ]

    sides = zip(divide(left), divide(right), strict=True)
    return [Stretch(before, after, removed, added) for (before, removed), (after, added) in sides]


def _number_edits(stretches: list[Stretch]) -> int:
    """Put each stretch that differs into an edit, and return the number of edits."""
    reworded = {at: part for at, part in enumerate(stretches) if part.removed or part.added}
    if len(reworded) > _MOST_PLACES:
        raise InputError(
            f"Two texts differ in {len(reworded):,} places, and at most {_MOST_PLACES} can be "
            "explained. Split them into sentences, and explain those."
        )
    # A phrase that moves, or two that trade places, differ in two places but are one edit.
    edit_at = {place: place for place in reworded}
    for source, target in permutations(reworded, 2):
        if _is_move(reworded[source].removed, reworded[target].added):
            old, new = edit_at[source], edit_at[target]
            edit_at = {place: new if edit == old else edit for place, edit in edit_at.items()}

    # A capital follows the edit next to it. All other case and punctuation is one more edit.
    numbers: dict[int | None, int] = {}
    for place, stretch in enumerate(stretches):
        if stretch.before != stretch.after:
            near = (edit_at[at] for at in (place, place - 1, place + 1) if at in edit_at)
            stretch.edit = numbers.setdefault(next(near, None), len(numbers))
    return len(numbers)


def _is_move(removed: list[str], added: list[str]) -> bool:
    """Tell whether the words that two places share make up a third of the letters of either."""
    old, new = (set(map(str.casefold, words)) for words in (removed, added))
    shared, *letters = (sum(map(len, words)) for words in (old & new, old, new))
    return shared > 0 and 3 * shared >= min(letters)


def _trimmed(stretch: Stretch) -> list[Stretch]:
    """Take the spaces and punctuation that both texts start or end with out of an edit."""
    if stretch.edit is None:
        return [stretch] if stretch.before else []
    before, after = stretch.before, stretch.after
    start = re.sub(r"(?s)\w.*", "", before[: Prefix.similarity(before, after)])
    before, after = before.removeprefix(start), after.removeprefix(start)
    end = re.sub(r"(?s).*\w", "", before[len(before) - Postfix.similarity(before, after) :])
    stretch.before, stretch.after = before.removesuffix(end), after.removesuffix(end)
    parts = Stretch(start, start), stretch, Stretch(end, end)
    return [part for part in parts if part.before or part.after]


def _kind(parts: list[Stretch]) -> str:
    """Name an edit by its words. Negations and names are told as English writes them."""
    removed = [word for part in parts for word in part.removed]
    added = [word for part in parts for word in part.added]
    if sum(len(_NEGATION.findall(p.after)) - len(_NEGATION.findall(p.before)) for p in parts):
        return "a negation"
    old, new = (list(map(str.casefold, words)) for words in (removed, added))
    if shared := set(old) & set(new):
        if [word for word in old if word in shared] == [word for word in new if word in shared]:
            return "moved words"
        has_name = any(word.istitle() and len(word) > 1 for word in set(removed) & set(added))
        return "swapped names" if has_name else "swapped words"
    if any(map(str.isdigit, old)) and any(map(str.isdigit, new)):
        return "a changed number"
    if old and new:
        return "replaced words"
    return "added or removed words" if old or new else "case or punctuation"
