"""Rules that move noun phrases and keep the meaning: the harmless twins of the swaps."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import (
    beside,
    children,
    has,
    is_free,
    is_plain,
    is_question,
    is_tokenised,
    phrase,
    text_of,
    words,
)
from paws_utils.challenge._rewrite import exchange, inside, rewrite

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

# With one of these in a sentence, the order of a list may matter.
ORDERED = words("respectively former latter then first second order from before after")


def _member(head: Token) -> Span:
    """A member of a list, without the "both" before it and the members after it."""
    start = head.left_edge.i
    if head.left_edge.dep_ == "preconj" and head.left_edge != head:
        start += 1
    later = [token.i for token in head.rights if token.dep_ in ("cc", "conj", "punct")]
    return head.doc[start : min(later, default=head.right_edge.i + 1)]


def _build(member: Span) -> str:
    """Say how a phrase is built, if it can trade places with one that is built alike."""
    if not is_plain(member) or member[-1] != member.root:
        return ""
    if all(token.pos_ == "PROPN" for token in member):
        # A title may be meant for the next name too.
        return "name" if len({token.ent_type_ for token in member}) == 1 else ""
    if member[0].tag_ == "DT":
        return "article"
    return "word" if len(member) == 1 else f"phrase of {member[0].tag_}"


def swap_conjuncts(doc: Doc) -> Iterator[str]:
    """Exchange two neighbours in a list of nouns or adjectives.

    Verbs stay, as "and" between them often means "and then". The two have to be built alike, or a
    modifier would change its reach, as in "old men and women".
    """
    for right in doc:
        left = right.head
        if right.dep_ != "conj" or right.i < left.i or has(right.sent, ORDERED):
            continue
        if left.tag_[:2] not in ("NN", "JJ") or left.pos_ != right.pos_:
            continue
        first, second = _member(left), _member(right)
        share_article = first[0].lower_ == "the" and second[0].tag_ != "DT"
        if share_article and left.tag_ == right.tag_ and len(first) > 1:
            first = first[1:]
        are_neighbours = doc[first.end : second.start].text in ("and", "or", ",", ", and", ", or")
        is_list = any(children(member, "cc") for member in (left, right, *right.conjuncts))
        are_alike = _build(first) == _build(second) != ""
        if are_neighbours and is_list and are_alike and not _is_ambiguous(first, second):
            yield exchange(first, second)


def _is_ambiguous(first: Span, second: Span) -> bool:
    """Whether the list may join other things than the parse says."""
    left, before, after = first.root, first.doc[: first.start][-1:], first.doc[second.end :][:1]
    # "owners of cats and dogs"
    is_nested = (
        left.dep_ == "pobj" and left.head.head.tag_ == left.tag_ and left.head.text != "between"
    )
    is_in_name = left.dep_ in ("nmod", "compound") or second[0].ent_iob_ == "I"
    # "Law and Order is"
    is_one_thing = left.dep_.startswith("nsubj") and after.text in ("is", "was", "has")
    # "Rome and Paris, Texas"
    beside_comma = "," in (before.text, after.text)
    is_address = left.ent_type_ == "GPE" and len(left.conjuncts) < 3 and beside_comma
    touches_noun = left.pos_ != "ADJ" and any(
        t.pos_ in ("NOUN", "PROPN") for t in [*before, *after]
    )
    goes_on = after.text in ("of", "to", "(")
    return is_nested or is_in_name or is_one_thing or is_address or touches_noun or goes_on


def swap_apposition(doc: Doc) -> Iterator[str]:
    """Turn "Ann Lee, the mayor," into "the mayor, Ann Lee,", or back."""
    for right in doc:
        if right.dep_ != "appos" or right.i < right.head.i or right.conjuncts:
            continue
        first, second = _member(right.head), phrase(right)
        name, role = (first, second) if right.pos_ == "NOUN" else (second, first)
        ends = beside(second[-1], 1) in ("", ",", ".")
        is_set_off = doc[first.end : second.start].text == "," and ends
        stands_alone = (
            first.root.dep_ in words("nsubj nsubjpass dobj pobj") and not first.root.conjuncts
        )
        if is_set_off and stands_alone and _is_role(role) and _build(name) == "name":
            yield exchange(first, second)


def _is_role(part: Span) -> bool:
    """Whether a phrase is like "the mayor" or "her brother"."""
    is_definite = part[0].lower_ == "the" or part[0].tag_ == "PRP$"
    is_common_noun = part.root.pos_ == "NOUN" and not part.root.is_title
    return is_definite and is_common_noun and "," not in part.text and is_free(part)


# "The city of Lima" is not Lima's city.
NOT_OWNED = words("""
    city town village municipality district province state county region island kingdom parish title
    name kind type sort form rest whole part half most number amount case time age help use day
    month year middle end top bottom front back side north south east west role position opposite
    rank left right battle spirit
""")
# "The investigation of the firm" need not be the firm's investigation.
EVENT = re.compile(r".*(ion|ment|ing|al|ure)s?")


def swap_owner(doc: Doc) -> Iterator[str]:
    """Turn "the firm's history" into "the history of the firm", or "the coast of Peru" back."""
    for owner in doc:
        if owner.tag_ not in ("NN", "NNP") or owner.ent_type_ == "DATE":
            continue
        if owner.dep_ == "poss" and _can_be_owned(owner.head):
            yield from _with_of(owner, owner.head)
        elif owner.dep_ == "pobj" and owner.head.text == "of" and _can_be_owned(owner.head.head):
            yield from _with_apostrophe(owner, owner.head.head)


def _can_be_owned(thing: Token) -> bool:
    if thing.pos_ != "NOUN" or not thing.is_lower or thing.conjuncts or EVENT.fullmatch(thing.text):
        return False
    after = thing.doc[thing.right_edge.i + 1 :][:1]
    ends = all(token.pos_ in words("PUNCT AUX VERB ADP") for token in after) and after.text != "of"
    return ends and is_plain(phrase(thing))


def _with_of(owner: Token, thing: Token) -> Iterator[str]:
    both, possessive = phrase(thing), phrase(owner)
    name = possessive[:-1]
    if possessive[-1].tag_ != "POS" or not name or (both[0], both[-1]) != (name[0], thing):
        return
    is_definite = _build(name) == "name" or name[0].lower_ == "the"
    if is_definite and owner.ent_type_ != "PERSON":  # "The class of Ann" is hardly English.
        yield rewrite((both, f"the {thing.doc[possessive.end : both.end]} of {inside(name)}"))


def _with_apostrophe(owner: Token, thing: Token) -> Iterator[str]:
    doc, both, name = owner.doc, phrase(thing), phrase(owner)
    if both[0].lower_ != "the" or both.end != name.end or thing.i + 2 != name.start:
        return
    is_definite = _build(name) == "name" or (name[0].text == "the" and name[-1] == owner)
    if is_definite and not has([thing], NOT_OWNED):
        yield rewrite(
            (both, f"{name}{_possessive_ending(doc)} {doc[both.start + 1 : thing.i + 1]}")
        )


def _possessive_ending(doc: Doc) -> str:
    if is_tokenised(doc):
        return " 's"
    return "’s" if "’" in text_of(doc) else "'s"


SEPARABLE = words("""
    turn/on turn/off turn/up turn/down switch/on switch/off shut/down pick/up set/up put/on take/off
    fill/in fill/out write/down back/up clean/up look/up give/up slow/down speed/up
    print/out take/out bring/up throw/away figure/out try/out check/out break/down take/down
""")
_LONGEST_MOVED_OBJECT = 4


def move_particle(doc: Doc) -> Iterator[str]:
    """Turn "pick up the box" into "pick the box up", or back."""
    for particle in doc:
        verb = particle.head
        if particle.tag_ != "RP" or f"{verb.lemma_.lower()}/{particle}" not in SEPARABLE:
            continue
        for thing in map(phrase, children(verb, "dobj")):
            if not is_plain(thing) or len(thing) > _LONGEST_MOVED_OBJECT:
                continue
            if (particle.i, thing.start) == (verb.i + 1, verb.i + 2):
                ends = beside(thing[-1], 1) in {"", *words(". ? ! , and in if when without")}
                if ends and thing[0].tag_ in ("DT", "PRP$"):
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


def _regular_past(verb: str) -> str:
    return re.sub("fy$", "fi", verb).removesuffix("e") + "ed"


# Each verb's past tense and past participle.
FORMS = {verb: (_regular_past(verb), _regular_past(verb)) for verb in REGULAR.split()}
FORMS |= {
    verb: (past, done) for verb, past, done in (forms.split("/") for forms in IRREGULAR.split())
}


def change_voice(doc: Doc) -> Iterator[str]:
    """Turn "X wrote Y" into "Y was written by X", or back."""
    for sentence in doc.sents:
        verb = sentence.root
        if is_question(sentence) or children(verb, "conj xcomp ccomp advcl oprd dative prt"):
            continue
        subjects = children(verb, "nsubj nsubjpass")
        agents = [noun for by in children(verb, "agent") for noun in children(by, "pobj")]
        objects = agents or children(verb, "dobj")
        if not (subjects and objects):
            continue
        first, second = phrase(subjects[0]), phrase(objects[0])
        # "A van holds a ton" is about all vans, and its passive is not.
        is_general = verb.tag_ != "VBD" and not agents and second[0].lower_ != "the"
        is_bare = objects[0].tag_ == "NN" and second[0].tag_ != "DT"  # a headline's "sent home"
        if is_general or is_bare or not _can_trade_places(first, second, sentence):
            continue
        is_plural = objects[0].tag_ in ("NNS", "NNPS")
        if verbs := _other_voice(verb, doc[first.end : second.start].text, is_plural):
            yield rewrite(
                (doc[first.start : second.end], f"{inside(second)} {verbs} {inside(first)}")
            )


def _can_trade_places(first: Span, second: Span, sentence: Span) -> bool:
    """Whether two plain phrases open and end a clause, but for a time or a place after it."""
    opens = beside(first[0], -1) in ("", ".", ",") and not has(first, {"-"})
    after = sentence.doc[second.end : sentence.end]
    ends = all(t.text in (".", ",", "in", "on") or t.ent_type_ == "DATE" for t in after)
    is_long = any(token.tag_ == "IN" and token.text != "of" for token in [*first, *second])
    return opens and ends and not is_long and is_plain(first) and is_plain(second)


def _other_voice(verb: Token, verbs: str, is_plural: bool) -> str:
    """Turn `verbs` such as "wrote" into "was written by", or back, if the forms are known."""
    if re.fullmatch(r"(was|were) \w+ed by", verbs):
        return str(verb.text)
    if verb.lemma_ not in FORMS:
        return ""
    past, participle = FORMS[verb.lemma_]
    past_of_be, present_of_be = ("were", "are") if is_plural else ("was", "is")
    return {
        past: f"{past_of_be} {participle} by",
        f"{verb.lemma_}s": f"{present_of_be} {participle} by",
        f"will {verb.lemma_}": f"will be {participle} by",
        f"was {participle} by": past,
        f"were {participle} by": past,
    }.get(verbs, "")
