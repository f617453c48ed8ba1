"""Rules that add or replace a word, and so change the meaning."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import (
    NEGATIVE,
    NUMBERS,
    asks_yes_or_no,
    beside,
    children,
    has,
    is_command,
    is_free,
    is_ordinary,
    main_verb,
    one_way,
    phrase,
    word,
    words,
)
from paws_utils.challenge._rewrite import rewrite

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

# These make the scope of a negation unclear.
SCOPED = words("""
    some any something anything someone anyone ever yet still already also too either only just even
    both may might must several sometimes usually often basically simply generally typically
""")
DO = {"MD": "do", "VBP": "do", "VBZ": "does", "VBD": "did"}


def negate(doc: Doc) -> Iterator[str]:
    """Put "not" into a main clause, or take it out."""
    for sentence in (s for s in doc.sents if not (asks_yes_or_no(s) or has(s, SCOPED))):
        verb, negations = main_verb(sentence), [t for t in sentence if t.lower_ in NEGATIVE]
        subjects = children(verb, "nsubj nsubjpass expl")
        finite = [*children(verb, "aux auxpass"), verb][0]
        if not (is_ordinary(verb) and is_ordinary(finite)) or children(verb, "conj"):
            continue
        if negations:
            if [(t.text, t.i) for t in negations] == [
                ("not", finite.i + 1)
            ] and finite.lemma_ != "do":
                yield rewrite((doc[finite.i : finite.i + 2], finite.text))
        elif is_command(verb):
            yield rewrite((verb, f"do not {verb.lower_}"))
        elif verb.is_sent_start and verb.tag_ == "VBZ" and beside(verb, 1) in ("a", "an", "the"):
            yield rewrite((verb, f"does not {verb.lemma_}"))  # as in a manual: "Returns the size."
        elif not subjects or finite.tag_ not in words("VBP VBZ VBD MD"):
            continue
        elif "?" in sentence.text and not (subjects[0].tag_ == "WP" and finite.pos_ == "VERB"):
            if subjects[0].tag_ == "PRP" and finite.i + 1 == subjects[0].i < verb.i:
                yield rewrite((subjects[0], f"{subjects[0]} not"))
        elif finite.lemma_ == "be" or (finite != verb and finite.lemma_ != "get"):
            yield rewrite((finite, "cannot" if finite.text == "can" else f"{finite} not"))
        elif finite.pos_ == "VERB" and phrase(subjects[0]).end == verb.i == finite.i:
            yield rewrite((verb, f"{DO[verb.tag_]} not {verb.lemma_}"))


VAGUE = words("about around approximately roughly nearly almost example e.g. eg")


def change_number(doc: Doc) -> Iterator[str]:
    """Replace a number by another that fits: 1 stays, and a day of the month stays one."""
    for token in (t for t in doc if t.pos_ == "NUM" and not has(t.sent, VAGUE)):
        if not is_free(word(token)):
            continue
        if re.fullmatch(r"[2-9]|[1-9]\d+", token.text):
            number = int(token.text)
            yield rewrite((token, str(number + 3 if number < 20 else number - 7)))
        elif token.lower_ in NUMBERS[2:10] and is_ordinary(token):
            yield rewrite((token, NUMBERS[NUMBERS.index(token.lower_) + 3]))


KINDS = [
    "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "January March July August October December",
    "February April June September November",
    "India China Canada Germany France Australia Japan Russia Pakistan Italy Spain Brazil Mexico",
    "Paris Rome London Berlin Tokyo Delhi Mumbai Bangalore Chicago Boston Sydney Toronto Moscow",
    "English French German Spanish Chinese Japanese Russian Italian",
    "American Indian Canadian Australian Mexican Brazilian",
    "Facebook Instagram Twitter Quora YouTube WhatsApp Snapchat LinkedIn Reddit",
    "Google Microsoft Amazon Samsung Netflix Uber",
    "Java Python JavaScript PHP C++",
]
OTHER_NAMES = {name: kind.split() for kind in KINDS for name in kind.split()}
STAND_INS = {"PERSON": ["Robin Keller", "Alex Okafor", "Kiran Nair"], "GPE": ["Lisbon", "Kenya"]}


def change_name(doc: Doc) -> Iterator[str]:
    """Replace a listed name by another of its kind, and other people and places by stand-ins."""
    names = [(word(t), OTHER_NAMES[t.text]) for t in doc if t.text in OTHER_NAMES]
    for name in (e for e in doc.ents if e.label_ in STAND_INS and e.text not in OTHER_NAMES):
        is_whole = name.text == phrase(name.root).text and name.root.dep_ in words(
            "nsubj dobj pobj"
        )
        if is_whole and name.text.istitle() and (name.label_ == "GPE" or len(name) == 2):
            names.append((name, STAND_INS[name.label_]))
    for name, others in names:
        around = doc[max(name.start - 1, 0) : name.end + 1]
        is_part = any(t.pos_ == "PROPN" and t not in name for t in around)
        if is_free(name) and not is_part and doc.text.count(name[-1].text) == 1:
            yield from (rewrite((name, other)) for other in others if other not in doc.text)


def both_ways(**lists: str) -> dict[tuple[str, str], str]:
    forward = one_way(**lists)
    return forward | {(pos, second): first for (pos, first), second in forward.items()}


# By part of speech, as "close" is the opposite of "open" only as a verb.
OPPOSITES = both_ways(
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
PARTICLES = both_ways(turn="on/off up/down", switch="on/off", log="in/out", zoom="in/out")


def is_idiom(token: Token) -> bool:
    """Whether a word has no opposite here, as in "how large", "named after" or "show me"."""
    if token.lower_ in ("first", "last"):
        return beside(token, -1) != "the"
    if token.lower_ in ("show", "stop"):
        return has(token.sent, words("me us from that how"))
    return beside(token, -1) in words("how at as years named look in")


def opposite(doc: Doc) -> Iterator[str]:
    """Replace a word by its opposite."""
    for token in filter(is_ordinary, doc):
        other = OPPOSITES.get((token.pos_, token.lower_))
        if token.dep_ == "prt" or token.head.i == token.i - 1:
            other = other or PARTICLES.get((token.head.lemma_.lower(), token.lower_))
        is_action = token.sent[0].tag_ == "MD" and token.tag_ in ("VB", "RP")  # "Can you open it?"
        is_unsure = is_idiom(token) or (asks_yes_or_no(token.sent) and not is_action)
        is_listed = token.dep_ == "conj" or children(token, "conj")
        if other and not (is_unsure or is_listed or has(doc, {other, "whether"})):
            yield rewrite((token, other))
