"""Rules that move words and keep the meaning: the harmless twins of the swaps."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import (
    NEGATIVE,
    beside,
    children,
    has,
    is_command,
    is_plain,
    main_verb,
    phrase,
    word,
    words,
)
from paws_utils.challenge._rewrite import exchange, inside, rewrite

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

ORDERED = words("respectively former latter then first second order from before after")


def is_ambiguous(left: Token, link: Token, first: Span, second: Span) -> bool:
    """Whether "and" may join other things than the parse says."""
    before, after = first.doc[: first.start][-1:], first.doc[second.end :][:1]
    is_nested = (
        left.dep_ == "pobj" and left.head.head.pos_ == "NOUN" and left.head.text != "between"
    )
    is_in_name = left.dep_ in ("nmod", "compound") or link.ent_iob_ == "I"  # "Trinidad and Tobago"
    is_one = (
        link.text == "and" and left.dep_.startswith("nsubj") and after.text in ("is", "was", "has")
    )
    has_comma = left.pos_ == "PROPN" and "," in (before.text, after.text)  # "Rome and Paris, Texas"
    touches_noun = left.pos_ != "ADJ" and any(
        t.pos_ in ("NOUN", "PROPN") for t in [*before, *after]
    )
    goes_on = second[-1] != second.root or after.text in ("of", "to")
    return is_nested or is_in_name or is_one or has_comma or touches_noun or goes_on


def swap_conjuncts(doc: Doc) -> Iterator[str]:
    """Exchange two nouns or adjectives that "and" or "or" joins.

    Verbs stay, as "and" between them often means "and then". The parts have to be built alike, or
    a modifier would change its reach, as in "old men and women".
    """
    for link in (t for t in doc if t.text in ("and", "or") and not has(t.sent, ORDERED)):
        left, right = link.head, [*children(link.head, "conj"), link][0]
        if left.i != link.i - 1 or left.tag_ != right.tag_ or left.tag_[:2] not in ("NN", "JJ"):
            continue
        first, second = doc[left.left_edge.i : link.i], phrase(right)
        if len(second) == 1 and not children(left, "amod compound nummod advmod nmod"):
            first = word(left)  # they share any article
        are_bare = len(first) == 1 or all(t.pos_ == "PROPN" for t in [*first, *second])
        match = (are_bare and len(first) == len(second)) or first[0].tag_ == second[0].tag_ == "DT"
        are_plain = is_plain(first) and is_plain(second) and second.start == link.i + 1
        if match and are_plain and not is_ambiguous(left, link, first, second):
            yield exchange(first, second)


CONDITIONS = words("if when because although unless after before")
BOUND = NEGATIVE | words("only why then addition check see ask know tell but so")
DAYS = words("today tomorrow yesterday tonight")


def is_adverbial(part: Span) -> bool:
    """Whether a phrase is a condition, a point in time, or a setting that opens a sentence."""
    head, opener = part.root, part[0].lower_
    if head.dep_ == "advcl":
        return (
            opener in CONDITIONS
            and bool(children(head, "nsubj nsubjpass"))
            and "," not in part.text
        )
    if head.dep_ != "prep" or opener not in words("in on at during after before"):
        return part.text.lower() in DAYS
    is_time = all(t.ent_type_ in ("DATE", "TIME") for t in part[1:]) and len(part) > 1
    is_point = bool(re.search(r"(\d{4}|[A-Z][a-z]+|[ap]m|noon|morning|evening)$", part.text))
    return (is_time and is_point) or (part[0].is_sent_start and is_plain(part))


def is_whole(sentence: Span) -> bool:
    """Whether punctuation agrees with the parser on where a sentence starts and ends."""
    starts = sentence[0].is_alpha and beside(sentence[0], -1) in ("", ".", "?", "!")
    ends = sentence.end == len(sentence.doc) or sentence[-1].text in (".", "?", "!")
    return starts and ends and not has(sentence[:-1], {".", "?", "!"})


def to_the_end(part: Span, body: Span, subject: Token) -> str:
    rest = body.doc[part.end + (beside(part[-1], 1) == ",") : body.end]
    is_clause = rest[0] == subject.left_edge or rest[0].tag_.startswith("W")
    # A pronoun must not get ahead of what it stands for.
    refers = has(rest, words("he she it they this")) and (
        part.root.dep_ == "advcl" or part[-1].ent_type_ != "DATE"
    )
    is_crowded = has(rest, words(", : ; -- ( with for")) or any(t.ent_type_ == "DATE" for t in rest)
    is_safe = is_clause and not (refers or is_crowded) and rest[-1].pos_ != "AUX"
    return f"{rest} {inside(part)}" if is_safe else ""


def to_the_start(part: Span, body: Span, subject: Token) -> str:
    before, after = body.doc[body.start : part.start], body.doc[part.end : body.end]
    comma = " ," if re.search(r" [,.?]( |$)", body.doc.text) else ","  # as the text spaces it
    is_free_start = body[0] == subject.left_edge or body[0].tag_.startswith("W")
    is_needed = before[-1].pos_ in words("PUNCT AUX ADV ADP CCONJ") or part.start < part.root.head.i
    is_needed |= any(t.ent_type_ == "DATE" for t in before) or has(part, {"or"})
    is_needed |= body[0].tag_.startswith("W") and part.root.dep_ == "prep"
    is_safe = (
        is_free_start
        and not is_needed
        and (not after or after[0].text in words("in at by with for"))
    )
    return f"{part}{comma} {inside(before)} {after}".rstrip() if is_safe else ""


def move_adverbial(doc: Doc) -> Iterator[str]:
    """Move an adverbial from a sentence's start to its end, or from later on to the start.

    With a second verb or a negation in the sentence, it might then belong to something else.
    """
    for sentence in (s for s in doc.sents if is_whole(s) and not has(s, BOUND)):
        verb = main_verb(sentence)
        body = sentence[:-1] if sentence[-1].text in (".", "?", "!") else sentence
        subjects = [verb] if is_command(verb) else children(verb, "nsubj nsubjpass")
        verbs = [
            t for t in body if t.pos_ in ("VERB", "AUX") and t.dep_ not in words("aux auxpass amod")
        ]
        for part in filter(is_adverbial, map(phrase, children(verb, "prep advcl npadvmod"))):
            move = to_the_end if part.start == body.start else to_the_start
            is_simple = subjects and [t for t in verbs if t not in part] == [verb]
            if is_simple and (moved := move(part, body, subjects[0])):
                yield rewrite((body, moved))


SEPARABLE = words("""
    turn/on turn/off turn/up turn/down switch/on switch/off shut/down pick/up set/up put/on take/off
    fill/in fill/out write/down back/up clean/up look/up give/up slow/down speed/up
    print/out take/out bring/up throw/away figure/out try/out check/out break/down take/down
""")


def move_particle(doc: Doc) -> Iterator[str]:
    """Turn "pick up the box" into "pick the box up", or back."""
    for particle in (
        t for t in doc if t.tag_ == "RP" and f"{t.head.lemma_.lower()}/{t}" in SEPARABLE
    ):
        verb = particle.head
        for thing in (p for p in map(phrase, children(verb, "dobj")) if is_plain(p) and len(p) < 5):
            follows = (particle.i, thing.start) == (verb.i + 1, verb.i + 2)
            ends = beside(thing[-1], 1) in {"", *words(". ? ! , and in if when without")}
            if follows and ends and thing[0].tag_ in ("DT", "PRP$"):
                yield rewrite((doc[particle.i : thing.end], f"{thing} {particle}"))
            elif (thing.start, thing.end) == (verb.i + 1, particle.i) and beside(
                particle, 1
            ) != "of":
                yield rewrite((doc[thing.start : particle.i + 1], f"{particle} {thing}"))


# Verbs that have a natural passive.
REGULAR = """
    use create call store return execute replace design produce direct publish release found defeat
    attack destroy invent discover develop acquire purchase own cause affect kill support approve
    reject sign open invade capture establish compose record define declare allocate initialize
    modify access remove delete add insert change determine provide require visit select perform
    influence introduce launch operate manage protect invite hire help check test chase
"""
IRREGULAR = """
    write/wrote/written build/built/built buy/bought/bought sell/sold/sold win/won/won
    send/sent/sent teach/taught/taught choose/chose/chosen eat/ate/eaten steal/stole/stolen
    bite/bit/bitten beat/beat/beaten pay/paid/paid draw/drew/drawn catch/caught/caught
"""
FORMS = {
    verb: [re.sub("e?$", "ed", re.sub("fy$", "fi", verb), count=1)] * 2 for verb in words(REGULAR)
}
FORMS |= {verb: forms for verb, *forms in (entry.split("/") for entry in words(IRREGULAR))}


def other_voice(verb: Token, group: str, plural: bool) -> str:
    """Turn "wrote" into "was written by", or back. Nothing where the forms are not known."""
    if re.fullmatch(r"(was|were) \w+ed by", group):
        return str(verb.text)
    past, participle = FORMS.get(verb.lemma_, ("", ""))
    was, is_now = ("were", "are") if plural else ("was", "is")
    forms = {
        past: f"{was} {participle} by",
        f"was {participle} by": past,
        f"were {participle} by": past,
    }
    forms[f"{verb.lemma_}s"] = f"{is_now} {participle} by"
    forms[f"will {verb.lemma_}"] = f"will be {participle} by"
    return forms.get(group, "") if past else ""


def change_voice(doc: Doc) -> Iterator[str]:
    """Turn "X wrote Y" into "Y was written by X", or back."""
    for verb in (s.root for s in doc.sents if "?" not in s.text):
        subjects = children(verb, "nsubj nsubjpass")
        agents = [t for by in children(verb, "agent") for t in children(by, "pobj")]
        others = agents or children(verb, "dobj")
        if not (subjects and others) or children(verb, "conj xcomp ccomp advcl oprd dative prt"):
            continue
        first, second = phrase(subjects[0]), phrase(others[0])
        after = doc[second.end : verb.sent.end]
        ends = all(t.text in (".", ",", "in", "on") or t.ent_type_ == "DATE" for t in after)
        # "A van holds a ton" is about all vans, and its passive is not.
        is_general = verb.tag_ != "VBD" and not agents and second[0].lower_ != "the"
        is_long = any(t.tag_ == "IN" and t.text != "of" for t in [*first, *second])
        is_bare = others[0].tag_ == "NN" and second[0].tag_ != "DT"  # a headline's "sent home"
        opens = beside(first[0], -1) in ("", ".", ",") and not has(first, {"-"})
        middle = other_voice(verb, doc[first.end : second.start].text, others[0].tag_[-1] == "S")
        is_sure = opens and ends and not (is_general or is_long or is_bare)
        if middle and is_sure and is_plain(first) and is_plain(second):
            yield rewrite(
                (doc[first.start : second.end], f"{inside(second)} {middle} {inside(first)}")
            )
