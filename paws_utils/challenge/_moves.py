"""Rules that move words and keep the meaning: the harmless twins of the swaps."""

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
    exchange,
    has,
    inside,
    is_command,
    is_free,
    is_plain,
    is_question,
    is_tokenised,
    main_verb,
    phrase,
    rewrite,
    text_of,
    words,
)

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
