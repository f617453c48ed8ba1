"""Which words two sentences have in the same order, and which have moved or changed."""

import re
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from paws_utils._core.text import WORD

MOVED, CHANGED = "moved", "changed"
_AROUND_WORDS = re.compile(f"({WORD.pattern})")


class Sentence(NamedTuple):
    """A sentence in `pieces`: its words at the odd places, and what lies between them at the even.

    `marks` has MOVED or CHANGED for the place of each word that was not aligned, in order.
    """

    pieces: list[str]
    marks: dict[int, str]


def align(first: str, second: str) -> tuple[Sentence, Sentence]:
    """Align two sentences on their longest common subsequence of words, in any letter case.

    A word that is left over has moved if it is left over in the other sentence too.
    """
    pieces = _AROUND_WORDS.split(first), _AROUND_WORDS.split(second)
    left, right = (list(map(str.casefold, side[1::2])) for side in pieces)
    removed, added = {}, {}
    for step in LCSseq.editops(left, right):
        if step.tag == "delete":
            removed[2 * step.src_pos + 1] = left[step.src_pos]
        else:
            added[2 * step.dest_pos + 1] = right[step.dest_pos]
    return Sentence(pieces[0], _marks(removed, added)), Sentence(pieces[1], _marks(added, removed))


def _marks(left_over: dict[int, str], in_other: dict[int, str]) -> dict[int, str]:
    partners: dict[str, int] = {}
    for word in in_other.values():
        partners[word] = partners.get(word, 0) + 1
    marks = {}
    for place, word in left_over.items():
        if partners.get(word):
            partners[word] -= 1
            marks[place] = MOVED
        else:
            marks[place] = CHANGED
    return marks
