"""Edits to the text itself, so that its spacing and punctuation stay as they were.

Only the capital at a sentence's start, and the choice between "a" and "an", follow an edit.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import beside, text_of, word

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

_VOWEL_SOUND = re.compile(r"(?i)(?!uni|us[eu]|eu|one)[aeiou]|ho(ur|n)|8|1[18]\b")


def inside(span: Span) -> str:
    """Some words as they are written in the middle of a sentence."""
    if not span:
        return ""
    first, text = span[0], str(span.text)
    is_name = first.pos_ == "PROPN" or first.text == "I" or first.ent_type_ in ("NORP", "LANGUAGE")
    if first.is_sent_start and first.text.istitle() and not is_name:
        return text[0].lower() + text[1:]
    return text


def rewrite(*edits: tuple[Span | Token, str]) -> str:
    """Return the whole text with some words replaced. Each edit is a token or span, and new text.

    >>> doc = parser()("Buy a pear.")
    >>> rewrite((doc[0], "sell"), (doc[2], "apple"))
    'Sell an apple.'
    """
    doc = edits[0][0].doc
    spans = [(word(old) if hasattr(old, "i") else old, new) for old, new in edits]
    text = text_of(doc)
    # From the end, so that the earlier words keep their places.
    for old, new in sorted(spans, key=lambda edit: -edit[0].start):
        start = old.start_char
        if beside(old[0], -1) in ("a", "an"):
            article = doc[old.start - 1]
            ending = "n" if _VOWEL_SOUND.match(new) else ""
            start, new = article.idx, f"{article.text[0]}{ending} {new}"
        elif old[0].is_sent_start and old.text[0].isupper() and new[:2].islower():
            new = new[0].upper() + new[1:]
        text = text[:start] + new + text[old.end_char :]
    return text.upper() if text_of(doc).isupper() else text


def exchange(first: Span, second: Span) -> str:
    """Return the whole text, with two phrases in each other's place."""
    return rewrite((first, inside(second)), (second, inside(first)))
