"""Rules that move an adverbial, or who said something, within a sentence, and keep the meaning."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import (
    END_MARKS,
    NEGATIVE,
    QUOTES,
    beside,
    children,
    has,
    is_command,
    is_free,
    is_plain,
    is_tokenised,
    main_verb,
    phrase,
    words,
)
from paws_utils.challenge._rewrite import exchange, inside, rewrite

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

CONDITIONS = words("if when because although unless after before")
# With one of these in a sentence, what an adverbial applies to depends on its place.
BINDING = NEGATIVE | words("only why then addition check see ask know tell but so")
ADVERBS = words("""
    today tomorrow yesterday tonight later currently originally eventually recently subsequently
    previously initially finally usually sometimes typically generally now
""")
TIME_AND_PLACE = [{"DATE", place} for place in ("GPE", "LOC", "FAC", "ORG")]


def move_adverbial(doc: Doc) -> Iterator[str]:
    """Move an adverbial away from a sentence's start or to it, or exchange a time and a place."""
    for sentence in doc.sents:
        if not _is_whole(sentence) or has(sentence, BINDING):
            continue
        verb = main_verb(sentence)
        if not (subjects := [verb] if is_command(verb) else children(verb, "nsubj nsubjpass")):
            continue
        body = sentence[:-1] if sentence[-1].text in END_MARKS else sentence
        parts = [phrase(head) for head in children(verb, "prep advcl npadvmod advmod")]
        for part in filter(_is_adverbial, parts):
            move = _to_the_end if part.start == body.start else _to_the_start
            if is_free(part) and (moved := move(part, body, subjects[0])):
                yield rewrite((body, moved))
        for first, second in pairwise(part for part in parts if part.start > verb.i):
            if _are_time_and_place(first, second):
                yield exchange(first, second)


def _is_whole(sentence: Span) -> bool:
    """Whether punctuation agrees with the parser on where a sentence starts and ends."""
    starts = sentence[0].is_alpha and beside(sentence[0], -1) in {"", *END_MARKS}
    ends = sentence.end == len(sentence.doc) or sentence[-1].text in END_MARKS
    return starts and ends and not has(sentence[:-1], END_MARKS)


def _is_adverbial(part: Span) -> bool:
    """Whether a phrase is a condition, a point in time, or a setting that opens a sentence."""
    head, opener = part.root, part[0].lower_
    if head.dep_ == "advcl":
        has_subject = bool(children(head, "nsubj nsubjpass"))
        return opener in CONDITIONS and has_subject and "," not in part.text
    if head.dep_ != "prep" or opener not in words("in on at during after before"):
        return part.text.lower() in ADVERBS
    is_time = len(part) > 1 and all(token.ent_type_ in ("DATE", "TIME") for token in part[1:])
    is_point = bool(re.search(r"(\d{4}|[A-Z][a-z]+|[ap]m|noon|morning|evening)$", part.text))
    return (is_time and is_point) or (part[0].is_sent_start and is_plain(part))


def _are_time_and_place(first: Span, second: Span) -> bool:
    if (
        first.end != second.start
        or {first[-1].ent_type_, second[-1].ent_type_} not in TIME_AND_PLACE
    ):
        return False
    return all(
        part[0].text in ("in", "on", "at") and not part[-1].is_punct and not _verbs(part)
        for part in (first, second)
    )


def _to_the_end(part: Span, body: Span, subject: Token) -> str:
    """Move an opening adverbial to the end, or past the subject if the end is another verb's."""
    doc, verb, name = body.doc, subject.head, phrase(subject)
    start = part.end + 1 if beside(part[-1], 1) == "," else part.end
    rest = doc[start : body.end]
    if not rest or not (rest[0] == name[0] or _is_question_word(rest[0])):
        return ""
    # A pronoun must not get ahead of what it stands for.
    if has(rest, words("he she it they this")) and part[-1].ent_type_ != "DATE":
        return ""
    is_crowded = has(rest, words(", : ; -- ( with for")) or _has_date(rest)
    if not is_crowded and rest[-1].pos_ != "AUX" and set(_verbs(rest)) <= {verb}:
        return f"{rest} {inside(part)}"
    if part.root.dep_ == "prep" and rest[0] == name[0] and is_plain(name) and name.end < body.end:
        return f"{name}{_comma(doc)} {inside(part)}{_comma(doc)} {doc[name.end : body.end]}"
    return ""


def _to_the_start(part: Span, body: Span, subject: Token) -> str:
    """Move an adverbial to the start, unless it may belong to another verb or phrase."""
    before, after = body.doc[body.start : part.start], body.doc[part.end : body.end]
    # "At noon, book a table" would be about when to make the booking.
    if _is_question_word(body[0]) or is_command(part.root.head):
        start_is_free = part.root.dep_ == "advcl"
    else:
        start_is_free = body[0] == subject.left_edge
    if not (start_is_free and before) or has(part, {"or"}) or children(part.root.head, "conj"):
        return ""
    if part.root.dep_ != "advmod" and _may_be_tied(part, before, after):
        return ""
    return f"{part}{_comma(body.doc)} {inside(before)} {after}".rstrip()


def _may_be_tied(part: Span, before: Span, after: Span) -> bool:
    """Whether a phrase may belong to the words around it, and not to its verb as the parse says."""
    verb = part.root.head
    completes_a_word = before[-1].pos_ in words("PUNCT AUX ADV ADP CCONJ SCONJ")
    follows_its_verb = part.start > verb.i and _verbs(before)[-1:] == [verb]
    goes_on = bool(after) and after[0].text not in words("in at by with for to that")
    return completes_a_word or not follows_its_verb or _has_date(before) or goes_on


def move_source(doc: Doc) -> Iterator[str]:
    """Turn "It rained, the police said" into "The police said it rained", or back."""
    for sentence in doc.sents:
        verb, body = sentence.root, sentence[:-1]
        if verb.lemma_ != "say" or sentence[-1].text != "." or not _is_whole(sentence):
            continue
        subjects, claims = children(verb, "nsubj"), children(verb, "ccomp")
        if not (subjects and claims and children(claims[0], "nsubj nsubjpass expl")):
            continue
        # These would mean something else in the speaker's own words.
        if has(body, words("i we my our :")) or re.search(QUOTES, sentence.text):
            continue
        source = doc[subjects[0].left_edge.i : verb.i + 1]
        if source and (moved := _with_source_moved(body, source, phrase(claims[0]))):
            yield rewrite((body, moved))


def _with_source_moved(body: Span, source: Span, clause: Span) -> str:
    doc = body.doc
    if source.end == body.end and beside(source[0], -1) == ",":
        claim = doc[body.start : source.start - 1]
        if claim and claim[0].pos_ not in words("CCONJ SCONJ ADP"):
            return f"{source} {inside(claim)}"
    elif source.start == body.start and (clause.start, clause.end) == (source.end, body.end):
        claim = clause[1:] if clause[0].lower_ == "that" else clause
        # A pronoun must not get ahead of what it stands for.
        if not has(claim, words("he she it they his her its their that")):
            return f"{claim}{_comma(doc)} {inside(source)}"
    return ""


def _comma(doc: Doc) -> str:
    return " ," if is_tokenised(doc) else ","


def _is_question_word(token: Token) -> bool:
    return bool(token.tag_.startswith("W"))


def _has_date(span: Span) -> bool:
    return any(token.ent_type_ == "DATE" for token in span)


def _verbs(span: Span) -> list[Token]:
    """The verbs that head a clause."""
    return [
        t for t in span if t.pos_ in ("VERB", "AUX") and t.dep_ not in words("aux auxpass amod")
    ]
