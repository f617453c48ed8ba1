"""Edits to the text itself, so that its spacing and punctuation stay as they were.

Only the capital at a sentence's start, and the choice between "a" and "an", follow an edit.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import beside, word

if TYPE_CHECKING:
    from spacy.tokens import Span, Token


def inside(span: Span) -> str:
    """Some words as they are written in the middle of a sentence."""
    first = span[0]
    is_name = first.pos_ == "PROPN" or first.text == "I" or first.ent_type_ in ("NORP", "LANGUAGE")
    text: str = span.text
    if first.is_sent_start and first.text.istitle() and not is_name:
        return text[0].lower() + text[1:]
    return text


def rewrite(*edits: tuple[Span | Token, str]) -> str:
    """The whole text, with each of these words or phrases replaced."""
    doc = edits[0][0].doc
    spans = [(word(old) if hasattr(old, "i") else old, new) for old, new in edits]
    text: str = doc.text
    for old, new in sorted(spans, key=lambda edit: -edit[0].start):
        start = old.start_char
        if beside(old[0], -1) in ("a", "an"):
            vowel = re.match(r"(?i)(?!uni|us[eu]|eu|one)[aeiou]|ho(ur|n)|8|1[18]\b", new)
            article = doc[old.start - 1]
            start, new = article.idx, f"{article.text[0]}{'n' if vowel else ''} {new}"
        elif old[0].is_sent_start and old.text[0].isupper() and new[:2].islower():
            new = new[0].upper() + new[1:]
        text = text[:start] + new + text[old.end_char :]
    return text.upper() if doc.text.isupper() else text


def exchange(first: Span, second: Span) -> str:
    return rewrite((first, inside(second)), (second, inside(first)))
