"""The part of a pair in which its sentences differ."""

from rapidfuzz.distance import Postfix, Prefix

from paws_utils._core.text import Pair


def excerpt(pair: Pair, context: int) -> Pair:
    """Cut the words that both sentences start or end with down to `context`; 0 keeps them all."""
    if not context:
        return pair
    first, second = pair[0].split(), pair[1].split()
    start = Prefix.similarity(first, second)
    end = Postfix.similarity(first[start:], second[start:])
    start, end = max(start - context, 0), max(end - context, 0)
    return " ".join(first[start : len(first) - end]), " ".join(second[start : len(second) - end])
