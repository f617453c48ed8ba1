"""Rules that add or replace a word and keep the meaning: the harmless twins of the changes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import (
    NUMBERS,
    beside,
    children,
    has,
    is_command,
    is_free,
    is_ordinary,
    is_year,
    one_way,
    word,
    words,
)
from paws_utils.challenge._rewrite import rewrite

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

SHORT = {"is": "'s", "are": "'re", "am": "'m", "will": "'ll", "not": "n't"}
LONG = {short: long for long, short in SHORT.items()}
HOSTS = {
    "is": words("it he she that there what who where how"),
    "are": words("we you they"),
    "am": words("i"),
    "will": words("i we you they he she it"),
    "not": words("is are was were do does did has have had should would could"),
}


def can_contract(host: Token, token: Token, long: str) -> bool:
    """Rule out "I know what it's" and "Why do not you"."""
    following = token.nbor()
    if long == "not":
        is_inverted = any(t.i > host.i for t in children(token.head, "nsubj nsubjpass expl"))
        return host.pos_ == "AUX" and not is_inverted and following.text != "only"
    is_subject = host.dep_ in words("nsubj nsubjpass expl") or host.is_sent_start
    ends = token.dep_ in words("ccomp relcl pcomp csubj") and following.pos_ == "ADP"
    ends |= following.is_punct or following.lower_ in words("it and or that this n't")
    may_be_has = long == "is" and token.lower_ != "is" and token.head.tag_ == "VBN"
    return is_subject and not (ends or may_be_has)


def contract(doc: Doc) -> Iterator[str]:
    """Turn "it is" into "it's" and "do not" into "don't", or back."""
    apostrophe = "’" if "’" in doc.text else "'"
    for host, token in pairwise(doc[:-1]):
        both = doc[host.i : token.i + 1]
        long = LONG.get(token.lower_.replace("’", "'"), token.lower_)
        if host.lower_ in HOSTS.get(long, ()) and is_free(both) and can_contract(host, token, long):
            if token.text == long:
                yield rewrite((both, host.text + SHORT[long].replace("'", apostrophe)))
            elif not host.whitespace_:
                yield rewrite((both, f"{host} {long}"))


SPELT = dict(zip(map(str, range(2, 13)), NUMBERS[2:], strict=True))
SPELT |= {"15": "fifteen", "20": "twenty", "30": "thirty", "40": "forty", "50": "fifty"}
SPELT |= {word: digits for digits, word in SPELT.items()}


def spell_number(doc: Doc) -> Iterator[str]:
    """Write a count in words, or in digits. The number in "Windows 10" is no count."""
    for token in (t for t in doc[1:] if t.text in SPELT and t.dep_ == "nummod"):
        counts = token.head.tag_ == "NNS" and token.head.i > token.i and token.head.is_lower
        is_alone = token.nbor(-1).pos_ in words("ADP ADJ AUX DET PRON VERB") and not list(
            token.children
        )
        if counts and is_alone and is_free(word(token)):
            yield rewrite((token, SPELT[token.text]))


# Most go one way only: every movie is a film, but a film may be a layer of oil.
SYNONYMS = one_way(
    NOUN="""movie/film movies/films photo/picture photos/pictures kids/children beginning/start
        disadvantages/drawbacks disadvantage/drawback kinds/types kind/type portion/part""",
    VERB="""buy/purchase bought/purchased purchase/buy purchased/bought begin/start began/started
        begins/starts select/choose selected/chosen allows/permits happen/occur happens/occurs
        happened/occurred located/situated situated/located modify/alter modified/altered
        require/need requires/needs founded/established places/puts use/utilize uses/utilizes
        using/utilizing""",
    ADJ="""largest/biggest larger/bigger huge/enormous entire/whole fastest/quickest faster/quicker
        difficult/hard main/principal cheap/inexpensive famous/well-known numerous/many
        primary/main""",
    ADV="""often/frequently usually/normally mainly/chiefly mostly/mainly nearly/almost
        almost/nearly approximately/roughly quickly/rapidly basically/essentially maybe/perhaps
        originally/initially initially/originally previously/formerly formerly/previously
        exactly/precisely completely/entirely incorrectly/wrongly generally/usually
        subsequently/later primarily/mainly simply/just currently/presently""",
    ADP="until/till inside/within among/amongst towards/toward toward/towards",
    SCONJ="although/though until/till",
    DET="each/every every/each",
    PRON="someone/somebody anyone/anybody everyone/everybody somebody/someone anybody/anyone",
)


def synonym(doc: Doc) -> Iterator[str]:
    """Replace a word by one that means the same."""
    for token in (t for t in doc if (t.pos_, t.lower_) in SYNONYMS and is_ordinary(t)):
        other = SYNONYMS[token.pos_, token.lower_]
        is_compound = token.dep_ == "compound" or children(token, "compound prt")
        is_bound = token.pos_ != "NOUN" and beside(token, 1) in words("to of other single now")
        if not (is_compound or is_bound or beside(token, -1) == "almost" or has(doc, {other})):
            yield rewrite((token, other))


PERSON = re.compile(r".*(er|or|ist|an|nt|person|girl|boy|guy|friend|child)")  # no "friend which"


def reword(doc: Doc) -> Iterator[str]:
    """Reword "how do I", "which is the", "turn on", and a relative "that" or "which"."""
    for token in filter(is_ordinary, doc):
        before, after, noun = beside(token, -1), beside(token, 1), token.head.head
        is_relative = token.dep_ == "nsubj" and token.head.dep_ == "relcl" and noun.i == token.i - 1
        is_thing = (
            noun.pos_ == "NOUN"
            and noun.left_edge.lower_ in ("a", "an")
            and not PERSON.fullmatch(before)
        )
        asks = token.is_sent_start and after in ("is", "are") and beside(token, 2) == "the"
        if token.text in ("do", "can") and (before, after) == ("how", "i"):
            yield rewrite((token, "can" if token.text == "do" else "do"))
        elif token.lower_ == "which" and asks and not has(doc, {"or"}):
            yield rewrite((token, "what"))
        elif token.lower_ in ("turn", "switch") and after in ("on", "off") and is_command(token):
            yield rewrite((token, "switch" if token.lower_ == "turn" else "turn"))
        elif token.text in ("that", "which") and is_relative and is_thing:
            yield rewrite((token, "which" if token.text == "that" else "that"))


def add_filler(doc: Doc) -> Iterator[str]:
    """Add "please" to a command, "exactly" to a question, or "the year" to a year."""
    for token in doc:
        before, after = beside(token, -1), beside(token, 1)
        asks = token.is_sent_start and token.lower_ in words("what how why where")
        asks = asks and "?" in token.sent.text and after in words("is are do does did can should")
        dates = before in words("in since until") and after in words(". , ? the he she it they by")
        if is_command(token) and not has(doc, {"please"}):
            yield rewrite((token, f"please {token.lower_}"))
        elif asks and not has(doc, words("exactly some")):
            yield rewrite((token, f"{token} exactly"))
        elif dates and is_year(token) and is_free(word(token)):
            yield rewrite((token, f"the year {token}"))


REPORTING = words("say think believe know mean claim feel hope suggest state realize announce")
STATES = words("located situated based known used designed stored")


def add_link(doc: Doc) -> Iterator[str]:
    """Add the "that" or "that is" of a clause, "in order" to a purpose, or "of" to "all the"."""
    for token in filter(is_ordinary, doc):
        first, head = token.left_edge, token.head
        follows = first.i == head.i + 1 and is_ordinary(head)
        is_reported = (
            token.dep_ == "ccomp" and head.lemma_ in REPORTING and "?" not in token.sent.text
        )
        is_relative = token.dep_ == "relcl" and head.left_edge.lower_ in ("the", "every")
        is_relative &= head.dep_ != "pobj"
        defines = head.dep_ == "ROOT" or (head.dep_ == "attr" and head.head.text == "is")
        defines &= head.tag_ == "NN" and head.left_edge.lower_ in ("a", "an")
        if (
            follows
            and first.lower_ in words("i you he she we they")
            and (is_reported or is_relative)
        ):
            yield rewrite((head, f"{head} that"))
        elif (
            follows and token.dep_ == "acl" and token == first and token.text in STATES and defines
        ):
            yield rewrite((token, f"that is {token}"))
        elif (
            token.dep_ == "advcl"
            and first.text == "to"
            and head.lemma_ == beside(first, -1) == "do"
        ):
            yield rewrite((first, "in order to"))
        elif token.lower_ == "all" and beside(token, 1) == "the" and head.tag_ == "NNS":
            yield rewrite((token, f"{token} of"))
