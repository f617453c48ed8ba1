"""Rules that move words and keep the meaning: the harmless twins of the swaps."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import (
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
    word,
    words,
)
from paws_utils.challenge._rewrite import exchange, inside, rewrite

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

NOT_OWNED = words("""
    city town village municipality district province state county region island kingdom parish title
    name kind type sort form rest whole part half most number amount case time age help use day
    month year middle end top bottom front back side north south east west role position opposite
    rank left right battle spirit
""")
# "The investigation of the firm" need not be the firm's investigation.
EVENT = re.compile(r".*(ion|ment|ing|al|ure)s?")
ORDERED = words("respectively former latter then first second order from before after")


def item(head: Token) -> Span:
    """A member of a list, without the members that follow it."""
    later = [t.i for t in head.rights if t.dep_ in ("cc", "conj", "punct")]
    start = head.left_edge.i + (head.left_edge.dep_ == "preconj")
    return head.doc[start : min(later, default=head.right_edge.i + 1)]


def build(member: Span) -> str:
    """Say how a member of a list is built, if it can trade places with one that is built alike."""
    if member[-1] != member.root or not is_plain(member):
        return ""
    if all(token.pos_ == "PROPN" for token in member):
        # A title may be meant for the next name too.
        return "name" if len({token.ent_type_ for token in member}) == 1 else ""
    if member[0].tag_ == "DT":
        return "article"
    return "word" if len(member) == 1 else f"phrase of {member[0].tag_}"


def is_ambiguous(first: Span, second: Span) -> bool:
    """Whether the list may join other things than the parse says."""
    left, before, after = first.root, first.doc[: first.start][-1:], first.doc[second.end :][:1]
    outer = left.head.head  # "owners of cats and dogs"
    is_nested = left.dep_ == "pobj" and outer.tag_ == left.tag_ and left.head.text != "between"
    is_in_name = left.dep_ in ("nmod", "compound") or second[0].ent_iob_ == "I"
    is_one = left.dep_.startswith("nsubj") and after.text in ("is", "was", "has")
    # "Rome and Paris, Texas"
    is_address = (
        left.ent_type_ == "GPE" and len(left.conjuncts) < 3 and "," in (before.text, after.text)
    )
    touches = left.pos_ != "ADJ" and any(t.pos_ in ("NOUN", "PROPN") for t in [*before, *after])
    goes_on = after.text in ("of", "to", "(")
    return is_nested or is_in_name or is_one or is_address or touches or goes_on


def swap_conjuncts(doc: Doc) -> Iterator[str]:
    """Exchange two neighbours in a list of nouns or adjectives.

    Verbs stay, as "and" between them often means "and then". The two have to be built alike, or a
    modifier would change its reach, as in "old men and women".
    """
    for right in (t for t in doc if t.dep_ == "conj" and not has(t.sent, ORDERED)):
        left = right.head
        if left.tag_[:2] not in ("NN", "JJ") or left.pos_ != right.pos_ or right.i < left.i:
            continue
        first, second = item(left), item(right)
        if first[0].lower_ == "the" and left.tag_ == right.tag_ and second[0].tag_ != "DT":
            first = first[1:] or first  # they share it
        is_list = doc[first.end : second.start].text in ("and", "or", ",", ", and", ", or")
        is_list &= any(children(member, "cc") for member in (left, right, *right.conjuncts))
        if is_list and build(first) == build(second) != "" and not is_ambiguous(first, second):
            yield exchange(first, second)


def swap_apposition(doc: Doc) -> Iterator[str]:
    """Turn "Ann Lee, the mayor," into "the mayor, Ann Lee,", or back."""
    for right in (t for t in doc if t.dep_ == "appos" and t.head.i < t.i and not t.conjuncts):
        first, second = item(right.head), phrase(right)
        name, role = (first, second) if right.pos_ == "NOUN" else (second, first)
        is_set_off = doc[first.end : second.start].text == "," and beside(second[-1], 1) in ",."
        is_whole = (
            first.root.dep_ in words("nsubj nsubjpass dobj pobj") and not first.root.conjuncts
        )
        is_role = role.root.pos_ == "NOUN" and is_free(role) and not role.root.is_title
        is_role &= role[0].lower_ == "the" or role[0].tag_ == "PRP$"
        if is_set_off and is_whole and is_role and build(name) == "name" and "," not in role.text:
            yield exchange(first, second)


def swap_owner(doc: Doc) -> Iterator[str]:
    """Turn "the firm's history" into "the history of the firm", or "the coast of Peru" back."""
    apostrophe = " 's" if is_tokenised(doc) else "’s" if "’" in doc.text else "'s"
    for owner in (t for t in doc if t.dep_ in ("poss", "pobj") and t.tag_ in ("NN", "NNP")):
        thing = owner.head if owner.dep_ == "poss" else owner.head.head
        whole, part = phrase(thing), phrase(owner)
        stands = thing.pos_ == "NOUN" and thing.is_lower and not thing.conjuncts and is_plain(whole)
        after = doc[whole.end :][:1]
        ends = all(t.pos_ in words("PUNCT AUX VERB ADP") for t in after) and after.text != "of"
        if not (stands and ends) or EVENT.fullmatch(thing.text) or owner.ent_type_ == "DATE":
            continue
        if owner.dep_ == "poss":
            is_known = build(part[:-1] or part) == "name" or part[0].lower_ == "the"
            is_known &= owner.ent_type_ != "PERSON"  # "the class of Ann" is hardly English
            if is_known and part[-1].tag_ == "POS" and (whole[0], whole[-1]) == (part[0], thing):
                yield rewrite((whole, f"the {doc[part.end : whole.end]} of {inside(part[:-1])}"))
        elif owner.head.text == "of" and whole[0].lower_ == "the" and whole.end == part.end:
            is_owner = build(part) == "name" or (part[0].text == "the" and part[-1] == owner)
            if is_owner and thing.i + 2 == part.start and not has(word(thing), NOT_OWNED):
                yield rewrite((whole, f"{part}{apostrophe} {doc[whole.start + 1 : thing.i + 1]}"))


CONDITIONS = words("if when because although unless after before")
BOUND = NEGATIVE | words("only why then addition check see ask know tell but so")
ADVERBS = words("""
    today tomorrow yesterday tonight later currently originally eventually recently subsequently
    previously initially finally usually sometimes typically generally now
""")
TIME_AND_PLACE = [{"DATE", place} for place in ("GPE", "LOC", "FAC", "ORG")]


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
        return part.text.lower() in ADVERBS
    is_time = all(t.ent_type_ in ("DATE", "TIME") for t in part[1:]) and len(part) > 1
    is_point = bool(re.search(r"(\d{4}|[A-Z][a-z]+|[ap]m|noon|morning|evening)$", part.text))
    return (is_time and is_point) or (part[0].is_sent_start and is_plain(part))


def is_whole(sentence: Span) -> bool:
    """Whether punctuation agrees with the parser on where a sentence starts and ends."""
    starts = sentence[0].is_alpha and beside(sentence[0], -1) in ("", ".", "?", "!")
    ends = sentence.end == len(sentence.doc) or sentence[-1].text in (".", "?", "!")
    return starts and ends and not has(sentence[:-1], {".", "?", "!"})


def to_the_end(part: Span, body: Span, subject: Token) -> str:
    """Move an opening adverbial to the end, or past the subject if the end is another verb's."""
    doc, verb, comma = body.doc, subject.head, " ," if is_tokenised(body.doc) else ","
    rest, name = doc[part.end + (beside(part[-1], 1) == ",") : body.end], phrase(subject)
    if not rest or not (rest[0] == name[0] or rest[0].tag_.startswith("W")):
        return ""
    # A pronoun must not get ahead of what it stands for.
    if has(rest, words("he she it they this")) and part[-1].ent_type_ != "DATE":
        return ""
    is_crowded = has(rest, words(", : ; -- ( with for")) or any(t.ent_type_ == "DATE" for t in rest)
    if not is_crowded and rest[-1].pos_ != "AUX" and set(verbs(rest)) <= {verb}:
        return f"{rest} {inside(part)}"
    if part.root.dep_ == "prep" and rest[0] == name[0] and is_plain(name) and name.end < body.end:
        return f"{name}{comma} {inside(part)}{comma} {doc[name.end : body.end]}"
    return ""


def to_the_start(part: Span, body: Span, subject: Token) -> str:
    """Move an adverbial to the start, unless it may belong to another verb or phrase."""
    before, after = body.doc[body.start : part.start], body.doc[part.end : body.end]
    verb, comma = part.root.head, " ," if is_tokenised(body.doc) else ","
    is_free_start = body[0] == subject.left_edge or body[0].tag_.startswith("W")
    is_needed = has(part, {"or"}) or (body[0].tag_.startswith("W") and part.root.dep_ != "advcl")
    if part.root.dep_ != "advmod":
        is_needed |= before[-1].pos_ in words("PUNCT AUX ADV ADP CCONJ SCONJ")
        is_needed |= part.start < verb.i
        is_needed |= any(t.ent_type_ == "DATE" for t in before) or verbs(before)[-1:] != [verb]
        is_needed |= bool(after) and after[0].text not in words("in at by with for to that")
    if not is_free_start or is_needed or children(verb, "conj"):
        return ""
    return f"{part}{comma} {inside(before)} {after}".rstrip()


def verbs(span: Span) -> list[Token]:
    return [
        t for t in span if t.pos_ in ("VERB", "AUX") and t.dep_ not in words("aux auxpass amod")
    ]


def move_adverbial(doc: Doc) -> Iterator[str]:
    """Move an adverbial away from a sentence's start or to it, or exchange a time and a place."""
    for sentence in (s for s in doc.sents if is_whole(s) and not has(s, BOUND)):
        verb = main_verb(sentence)
        body = sentence[:-1] if sentence[-1].text in (".", "?", "!") else sentence
        subjects = [verb] if is_command(verb) else children(verb, "nsubj nsubjpass")
        parts = [*map(phrase, children(verb, "prep advcl npadvmod advmod"))] if subjects else []
        for part in filter(is_adverbial, parts):
            move = to_the_end if part.start == body.start else to_the_start
            if is_free(part) and (moved := move(part, body, subjects[0])):
                yield rewrite((body, moved))
        for first, second in pairwise(part for part in parts if part.start > verb.i):
            kinds = {first[-1].ent_type_, second[-1].ent_type_}
            are_settings = {first[0].text, second[0].text} <= words("in on at")
            are_settings &= not any(part[-1].is_punct or verbs(part) for part in (first, second))
            if are_settings and first.end == second.start and kinds in TIME_AND_PLACE:
                yield exchange(first, second)


def move_source(doc: Doc) -> Iterator[str]:
    """Turn "It rained, the police said" into "The police said it rained", or back."""
    for sentence in (s for s in doc.sents if s[-1].text == "." and is_whole(s)):
        verb, body, comma = sentence.root, sentence[:-1], " ," if is_tokenised(doc) else ","
        subjects, claims = children(verb, "nsubj"), children(verb, "ccomp")
        if verb.lemma_ != "say" or not (subjects and claims) or re.search(QUOTES, sentence.text):
            continue
        if has(body, words("i we my our :")) or not children(claims[0], "nsubj nsubjpass expl"):
            continue
        source = doc[subjects[0].left_edge.i : verb.i + 1]
        if source.end == body.end and beside(source[0], -1) == ",":
            claim = doc[body.start : source.start - 1]
            if claim[0].pos_ not in words("CCONJ SCONJ ADP"):
                yield rewrite((body, f"{source} {inside(claim)}"))
        elif source.start == body.start and claims[0].left_edge.i == source.end:
            claim = doc[source.end + (beside(verb, 1) == "that") : body.end]
            refers = has(claim, words("he she it they his her its their that"))
            if claims[0].right_edge == body[-1] and not refers:
                yield rewrite((body, f"{claim}{comma} {inside(source)}"))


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
