"""Rules that exchange two phrases, and so change the meaning."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import (
    children,
    exchange,
    has,
    is_free,
    is_plain,
    is_year,
    phrase,
    word,
    words,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

# Relations that hold both ways: if Ann married Bob, then Bob married Ann.
SYMMETRIC = words("""
    marry wed divorce date meet encounter join accompany befriend kiss hug face play fight battle
    tie resemble equal match mirror parallel complement mean become remain represent constitute form
    comprise border adjoin neighbor neighbour touch cross intersect overlap connect link share merge
    combine compare differ relate contact swap exchange alternate together respectively between
    versus vs distance far near versa begin start
""")


def _are_alike(first: Span, second: Span) -> bool:
    """Whether two phrases can change places: names of one kind, or nouns of one number."""

    def form(part: Span) -> tuple[str, str, bool]:
        kind_of_name = part.root.ent_type_.replace("LANGUAGE", "NORP")
        return part.root.tag_, kind_of_name, part[0].tag_ in ("DT", "PRP$")

    differ = first.root.lemma_.lower() != second.root.lemma_.lower()
    return form(first) == form(second) and differ and is_plain(first) and is_plain(second)


def swap_roles(doc: Doc) -> Iterator[str]:
    """Exchange a subject with the object, the agent, or what it is compared with."""
    for subject in doc:
        verb = subject.head
        if subject.dep_ not in ("nsubj", "nsubjpass") or has(verb.sent, SYMMETRIC):
            continue
        if children(verb, "xcomp ccomp oprd dative"):
            continue
        first = phrase(subject)
        thans = [t for t in verb.subtree if t.lower_ == "than" and verb in (t.head, t.head.head)]
        for second in map(phrase, _counterparts(subject, thans)):
            between = doc[first.end : second.start]
            share_a_clause = bool(thans) or all(t.head in (verb, verb.head) for t in between)
            ends = second.end == len(doc) or doc[second.end].pos_ in ("PUNCT", "ADP", "ADV")
            has_only_words = re.fullmatch(r"[\w '’]+", doc[first.start : second.end].text)
            if between and share_a_clause and ends and has_only_words and _are_alike(first, second):
                yield exchange(first, second)


def _counterparts(subject: Token, thans: list[Token]) -> list[Token]:
    """The nouns after "than" and after a passive's "by", and the object."""
    verb = subject.head
    nouns = [noun for link in thans + children(verb, "agent") for noun in children(link, "pobj")]
    # A singular noun with no article is often a misread part of a longer phrase.
    is_bare = subject.tag_ == "NN" and subject.left_edge.tag_ != "DT"
    if verb.pos_ == "VERB" and verb.lemma_ != "have" and not thans and not is_bare:
        nouns += children(verb, "dobj")
    return nouns


# The word before the first phrase, and the word between the two.
FRAMES = words("from/to from/into convert/to convert/into translate/into prefer/to of/on of/over")
PARTS = words("""
    kind type sort form rest whole beginning middle end front back top bottom head side left right
""")
RANGES = words("range vary run extend stretch span road route path highway line time")


def swap_phrases(doc: Doc) -> Iterator[str]:
    """Exchange the phrases of a frame such as "from X to Y", or two people, places or years.

    Members of one list stay, and so do the ends of a range.
    """
    for sentence in doc.sents:
        if has(sentence, SYMMETRIC | RANGES):
            continue
        chunks = [
            c for c in sentence.noun_chunks if not children(c.root, "conj cc appos relcl acl")
        ]
        years = [word(token) for token in sentence if is_year(token)]
        names = [chunk for chunk in chunks if _is_whole_name(chunk)]
        for first, second in [*_framed(chunks), *_in_other_roles(names + years)]:
            if _are_alike(first, second):
                yield exchange(first, second)


def _is_whole_name(chunk: Span) -> bool:
    """Whether a phrase names a person or a place, with no further capitals on either side."""
    neighbours = list(chunk.doc[chunk.end : chunk.end + 1])
    if not chunk[0].is_sent_start:
        neighbours.append(chunk[0].nbor(-1))
    is_name = chunk.root.ent_type_ in ("PERSON", "GPE") and chunk.text.istitle()
    return is_name and not any(token.is_title for token in neighbours)


def _framed(chunks: list[Span]) -> Iterator[tuple[Span, Span]]:
    """X and Y in one of FRAMES, or in "the X of the Y"."""
    for first, second in pairwise(chunks):
        link, after = first.doc[first.end : second.start].text, first.doc[second.end :]
        is_owned = (
            link == "of"
            and first[0].lower_ == second[0].lower_ == "the"
            and all(token.pos_ == "NOUN" for token in first[1:])
            and not has(first, PARTS)
        )
        ends = not after or (after[0].pos_ in words("PUNCT ADP AUX VERB") and after[0].text != "of")
        if ends and (is_owned or f"{first.root.head.lemma_.lower()}/{link}" in FRAMES):
            yield first, second


def _in_other_roles(names: list[Span]) -> Iterator[tuple[Span, Span]]:
    """Each two names that play different roles, and that nothing between them equates."""
    names = [name for name in names if name.root.dep_ in words("nsubj nsubjpass dobj pobj")]
    for first, second in combinations(sorted(names, key=lambda name: name.start), 2):
        roles = {(t.dep_, t.head.lower_, t.head.head.lemma_) for t in (first.root, second.root)}
        between = first.doc[first.start : second.end]
        if len(roles) == 2 and not has(between, words("with as be to or")):
            yield first, second


IN_SET_PHRASES = words(
    "lot number couple group amount bulk bit way thing fact result order data able due"
)
_STAYING = PARTS | SYMMETRIC | IN_SET_PHRASES
_EQUATING = SYMMETRIC | RANGES | {"with", "as", "like"}


def swap_words(doc: Doc) -> Iterator[str]:
    """Exchange two nouns in different roles, or the adjectives or counts of two nouns."""
    for sentence in doc.sents:
        text = sentence.text
        kinds = {token: _kind(token) for token in sentence if text.count(token.text) == 1}
        movable = [token for token, kind in kinds.items() if kind]
        for first, second in combinations(movable, 2):
            fit = kinds[first] == kinds[second] and first.lemma_ != second.lemma_
            if fit and not _are_equated(first, second):
                yield exchange(word(first), word(second))


def _kind(token: Token) -> str:
    """What another word must be to fit in this one's place; nothing if it has to stay."""
    if token.dep_ not in words("nummod amod nsubj nsubjpass dobj pobj"):
        return ""
    if has([token], _STAYING) or not is_free(word(token)):
        return ""
    if token.dep_ == "nummod":
        counts = token.head.tag_ == "NNS" and token.i < token.head.i
        return "count" if counts and re.fullmatch(r"[2-9]|[1-9]\d\d?", token.text) else ""
    if token.ent_type_ or not (token.is_lower and token.is_alpha):
        return ""
    if token.dep_ == "amod":
        stands_alone = token.head.i == token.i + 1 and not list(token.children)
        return "adjective" if token.tag_ == "JJ" and stands_alone and not token.is_stop else ""
    if children(token, "compound acl conj"):
        return ""
    if token.tag_ == "NN" and has([token.left_edge], words("a an the")):
        return "singular"
    return "plural" if token.tag_ == "NNS" else ""


def _are_equated(first: Token, second: Token) -> bool:
    """Whether the sentence sets two words on a par, so that their exchange may change nothing."""
    path = _path(first, second)
    if any(t.lemma_ in _EQUATING or t.dep_ in ("attr", "appos", "oprd") for t in path):
        return True
    if first.dep_ in ("amod", "nummod"):
        return bool(first.head.lemma_ == second.head.lemma_)
    return any(token.dep_ == "conj" for token in path)


def _path(first: Token, second: Token) -> list[Token]:
    """The words on the way from one to the other through the parse."""
    up, down = [first, *first.ancestors], [second, *second.ancestors]
    below_the_top = [token for token in up if token not in down] + [t for t in down if t not in up]
    top = [token for token in up if token in down][:1]
    return below_the_top + top
