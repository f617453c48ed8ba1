"""Rules that exchange two phrases, and so change the meaning."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import (
    children,
    has,
    is_free,
    is_plain,
    is_year,
    phrase,
    word,
    words,
)
from paws_utils.challenge._rewrite import exchange

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

SYMMETRIC = words("""
    marry wed divorce date meet encounter join accompany befriend kiss hug face play fight battle
    tie resemble equal match mirror parallel complement mean become remain represent constitute form
    comprise border adjoin neighbor neighbour touch cross intersect overlap connect link share merge
    combine compare differ relate contact swap exchange alternate together respectively between
    versus vs distance far near versa begin start
""")


def are_alike(first: Span, second: Span) -> bool:
    """Whether two phrases can change places: names of one kind, or nouns of one number."""
    kinds = [
        (p.root.tag_, p.root.ent_type_.replace("LANGUAGE", "NORP"), p[0].tag_ in ("DT", "PRP$"))
        for p in (first, second)
    ]
    differ = first.root.lemma_.lower() != second.root.lemma_.lower()
    return kinds[0] == kinds[1] and differ and is_plain(first) and is_plain(second)


def swap_roles(doc: Doc) -> Iterator[str]:
    """Exchange a subject with the object, the agent, or what it is compared with.

    A symmetric relation stays: if Ann married Bob, then Bob married Ann.
    """
    for subject in (t for t in doc if t.dep_ in ("nsubj", "nsubjpass")):
        verb, first = subject.head, phrase(subject)
        if has(verb.sent, SYMMETRIC) or children(verb, "xcomp ccomp oprd dative"):
            continue
        links = [t for t in verb.subtree if t.lower_ == "than" and verb in (t.head, t.head.head)]
        others = [t for link in links + children(verb, "agent") for t in children(link, "pobj")]
        if verb.pos_ == "VERB" and verb.lemma_ != "have" and not links:
            is_bare = subject.tag_ == "NN" and first[0].tag_ != "DT"  # often a misread noun
            others += [] if is_bare else children(verb, "dobj")
        for second in map(phrase, others):
            between = doc[first.end : second.start]
            ends = second.end == len(doc) or second[-1].nbor().pos_ in ("PUNCT", "ADP", "ADV")
            is_clean = re.fullmatch(r"[\w '’]+", doc[first.start : second.end].text)
            is_close = between and all(t.head in (verb, verb.head) or links for t in between)
            if ends and is_clean and is_close and are_alike(first, second):
                yield exchange(first, second)


FRAMES = words("from/to from/into convert/to convert/into translate/into prefer/to of/on of/over")
PARTS = words("""
    kind type sort form rest whole beginning middle end front back top bottom head side left right
""")
RANGES = words("range vary run extend stretch span road route path highway line time")


def framed(chunks: list[Span]) -> Iterator[tuple[Span, Span]]:
    """X and Y in "from X to Y" and the other frames, or in "the X of the Y"."""
    for first, second in pairwise(chunks):
        link, after = first.doc[first.end : second.start].text, first.doc[second.end :]
        owns = link == "of" and first[0].lower_ == second[0].lower_ == "the"
        owns &= all(t.pos_ == "NOUN" for t in first[1:]) and not has(first, PARTS)
        ends = not after or (after[0].pos_ in words("PUNCT ADP AUX VERB") and after[0].text != "of")
        if ends and (owns or f"{first.root.head.lemma_.lower()}/{link}" in FRAMES):
            yield first, second


def in_other_roles(names: list[Span]) -> Iterator[tuple[Span, Span]]:
    """Each two names that play different roles, and that nothing equates."""
    names = [name for name in names if name.root.dep_ in words("nsubj nsubjpass dobj pobj")]
    for first, second in combinations(sorted(names, key=lambda name: name.start), 2):
        roles = {(t.dep_, t.head.lower_, t.head.head.lemma_) for t in (first.root, second.root)}
        between = first.doc[first.start : second.end]
        if len(roles) == 2 and not has(between, words("with as be to or")):
            yield first, second


def swap_phrases(doc: Doc) -> Iterator[str]:
    """Exchange the two phrases of a frame, or two people, places or years.

    Members of one list stay, and so do the ends of a range.
    """
    for sentence in (s for s in doc.sents if not has(s, SYMMETRIC | RANGES)):
        chunks = [
            c for c in sentence.noun_chunks if not children(c.root, "conj cc appos relcl acl")
        ]
        names = [c for c in chunks if c.root.ent_type_ in ("PERSON", "GPE") and c.text.istitle()]
        names = [c for c in names if not any(t.is_title for t in doc[c.end : c.end + 1])]
        names = [c for c in names if c[0].is_sent_start or not c[0].nbor(-1).is_title]
        years = [word(token) for token in sentence if is_year(token)]
        for first, second in [*framed(chunks), *in_other_roles(names + years)]:
            if are_alike(first, second):
                yield exchange(first, second)


FIXED = words("lot number couple group amount bulk bit way thing fact result order data able due")


def path(first: Token, second: Token) -> list[Token]:
    """The words on the way from one to the other through the parse."""
    up, down = [first, *first.ancestors], [second, *second.ancestors]
    top = next(token for token in up if token in down)
    return [*up[: up.index(top) + 1], *down[: down.index(top)]]


def kind(token: Token) -> str:
    """What another word must be to fit in this one's place; nothing if it has to stay."""
    if not is_free(word(token)) or has(word(token), PARTS | SYMMETRIC | FIXED):
        return ""
    if token.dep_ == "nummod" and token.head.tag_ == "NNS" and token.i < token.head.i:
        return "count" if re.fullmatch(r"[2-9]|[1-9]\d\d?", token.text) else ""
    if token.ent_type_ or not (token.is_lower and token.is_alpha):
        return ""
    if token.tag_ == "JJ" and token.dep_ == "amod" and token.head.i == token.i + 1:
        return "" if token.is_stop or list(token.children) else "adjective"
    if token.dep_ not in words("nsubj nsubjpass dobj pobj") or children(token, "compound acl conj"):
        return ""
    is_counted = token.tag_ == "NN" and has(phrase(token)[:1], words("a an the"))
    return token.tag_ if is_counted or token.tag_ == "NNS" else ""


def swap_words(doc: Doc) -> Iterator[str]:
    """Exchange two nouns in different roles, or the adjectives or counts of two nouns."""
    for sentence in doc.sents:
        once = [token for token in sentence if sentence.text.count(token.text) == 1]
        movable = [(token, fit) for token in once if (fit := kind(token))]
        for (first, fit), (second, other) in combinations(movable, 2):
            if fit != other or first.lemma_ == second.lemma_:
                continue
            way = path(first, second)
            is_equated = any(t.lemma_ in SYMMETRIC | RANGES | {"with", "as", "like"} for t in way)
            is_equated |= any(t.dep_ in ("attr", "appos", "oprd") for t in way)
            if fit.startswith("NN"):
                is_equated |= any(t.dep_ == "conj" for t in way)
            else:
                is_equated |= first.head.lemma_ == second.head.lemma_
            if not is_equated:
                yield exchange(word(first), word(second))
