"""Rules that replace a number, a name or another word, and so change the meaning."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import (
    NUMBERS,
    SIMILAR_NAMES,
    beside,
    children,
    has,
    is_free,
    is_ordinary,
    is_question,
    partners,
    phrase,
    rewrite,
    spelling,
    text_of,
    word,
    words,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

VAGUE = words("about around approximately roughly nearly almost example e.g. eg")


def change_number(doc: Doc) -> Iterator[str]:
    """Replace a number by another that fits: 1 stays, and an hour or a day stays one."""
    for token in doc:
        if token.pos_ != "NUM" or has(token.sent, VAGUE) or not is_free(word(token)):
            continue
        if re.fullmatch(r"[2-9]|[1-9]\d+", token.text):
            yield rewrite((token, str(_other_number(token))))
        elif token.lower_ in NUMBERS[2:10] and is_ordinary(token):
            yield rewrite((token, NUMBERS[NUMBERS.index(token.lower_) + 3]))


def _other_number(token: Token) -> int:
    number = int(token.text)
    is_hour = beside(token, 1) in words("am pm a.m. p.m. o'clock")
    return number + 3 if number < (10 if is_hour else 20) else number - 7


# For people, and for places (which spaCy calls GPE), that are in no list of similar names.
STAND_INS = {"PERSON": ["Robin Keller", "Alex Okafor", "Kiran Nair"], "GPE": ["Lisbon", "Kenya"]}


def change_name(doc: Doc) -> Iterator[str]:
    """Replace a listed name by another of its kind, and other people and places by stand-ins."""
    text = text_of(doc)
    for name, others in _names(doc):
        around = doc[max(name.start - 1, 0) : name.end + 1]
        is_part_of_a_name = any(token.pos_ == "PROPN" and token not in name for token in around)
        if is_part_of_a_name or not is_free(name) or text.count(name[-1].text) > 1:
            continue
        for other in map(str.lower, others) if text.islower() else others:
            if other not in text:
                yield rewrite((name, other))


def _names(doc: Doc) -> Iterator[tuple[Span, list[str]]]:
    """Yield each name with those that can take its place."""
    for token in doc:
        if others := SIMILAR_NAMES.get(spelling(token)):
            yield word(token), others
    for name in doc.ents:
        if name.label_ not in STAND_INS or name.text in SIMILAR_NAMES or not name.text.istitle():
            continue
        stands_alone = name.text == phrase(name.root).text
        has_a_role = name.root.dep_ in words("nsubj dobj pobj")
        if stands_alone and has_a_role and (name.label_ == "GPE" or len(name) == 2):
            yield name, STAND_INS[name.label_]


def _both_ways(**lists: str) -> dict[tuple[str, str], str]:
    forward = partners(**lists)
    return forward | {(pos, second): first for (pos, first), second in forward.items()}


# By part of speech, as "close" is the opposite of "open" only as a verb.
OPPOSITES = _both_ways(
    ADJ="""best/worst good/bad better/worse large/small larger/smaller largest/smallest high/low
        higher/lower highest/lowest easy/difficult easier/harder easiest/hardest fast/slow
        faster/slower fastest/slowest longest/shortest cheap/expensive hot/cold rich/poor
        strong/weak young/old oldest/youngest first/last positive/negative public/private
        legal/illegal safe/dangerous true/false possible/impossible common/rare maximum/minimum
        northern/southern eastern/western internal/external static/dynamic local/global
        male/female successful/unsuccessful important/unimportant healthy/unhealthy next/previous
        ascending/descending finite/infinite sorted/unsorted""",
    ADV="always/never quickly/slowly",
    ADP="before/after above/below inside/outside",
    NOUN="""advantage/disadvantage advantages/disadvantages benefits/drawbacks top/bottom
        beginning/end success/failure north/south east/west input/output men/women front/back""",
    VERB="""increase/decrease increases/decreases increased/decreased enable/disable open/close
        opened/closed lock/unlock start/stop buy/sell bought/sold won/lost love/hate accept/reject
        accepted/rejected improve/worsen install/uninstall upload/download show/hide create/delete
        created/deleted creates/deletes import/export include/exclude includes/excludes
        mute/unmute upgrade/downgrade activate/deactivate""",
)
PARTICLES = _both_ways(turn="on/off up/down", switch="on/off", log="in/out", zoom="in/out")
# What a thing can be asked to be. In "an open question" or "on Monday", they have no opposite.
STATES = {"open": "closed", "closed": "open", "on": "off", "off": "on"}


def opposite(doc: Doc) -> Iterator[str]:
    """Replace a word by its opposite.

    That changes a yes/no question too: the answer to "Is it on?" is wrong for "Is it off?".
    """
    for token in doc:
        other = _opposite_of(token)
        if not other or not is_ordinary(token) or _is_idiom(token):
            continue
        is_listed = token.dep_ == "conj" or children(token, "conj")
        offers_both = has(doc, {other, "whether"}) or _offers_a_choice(token.sent)
        if not (is_listed or offers_both or _is_hypothetical(token.sent)):
            yield rewrite((token, other))


def _opposite_of(token: Token) -> str | None:
    if other := OPPOSITES.get((token.pos_, token.lower_)):
        return other
    if token.lower_ in STATES and _is_asked_state(token):
        return STATES[token.lower_]
    if token.dep_ == "prt" or token.head.i == token.i - 1:
        return PARTICLES.get((token.head.lemma_.lower(), token.lower_))
    return None


def _is_asked_state(token: Token) -> bool:
    """Whether a word is what "Is the gate open?" or "Is the heating on?" asks about."""
    sentence, head = token.sent, token.head
    if sentence[0].lemma_.lower() != "be" or not is_question(sentence):
        return False
    if token.lower_ in ("open", "closed"):
        return token.dep_ == "acomp" and beside(token, 1) not in words("to for about")
    # Not "Is it going on?". After an article, a word such as "heating" is no verb.
    belongs_to_a_verb = head.pos_ == "VERB" and beside(head, -1) not in words("the my")
    return beside(token, 1) in ("", "?") and not belongs_to_a_verb


def _offers_a_choice(sentence: Span) -> bool:
    """Whether a question is like "Is it safe or not?" or "Which is better, A or B?".

    Its opposite asks for the same information.
    """
    chooses = sentence[0].pos_ == "AUX" or sentence[0].lower_ in ("which", "who")
    return chooses and is_question(sentence) and has(sentence, {"or"})


def _is_hypothetical(sentence: Span) -> bool:
    """Whether an auxiliary opens a sentence that is no question, as in "Had it shut, we..."."""
    return sentence[0].pos_ == "AUX" and not is_question(sentence) and sentence[0].lemma_ != "do"


def _is_idiom(token: Token) -> bool:
    """Whether a word has no opposite here, as in "how large", "named after" or "show me"."""
    if token.lower_ in ("first", "last"):
        return beside(token, -1) != "the"
    if token.lower_ in ("show", "stop"):
        return has(token.sent, words("me us from that how"))
    return beside(token, -1) in words("how at as years named look in")
