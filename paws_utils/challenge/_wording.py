"""Rules that add or replace a word and keep the meaning: the harmless twins of the changes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import (
    AUXILIARIES,
    NUMBERS,
    QUESTION_WORDS,
    beside,
    children,
    has,
    is_command,
    is_free,
    is_ordinary,
    is_question,
    is_year,
    partners,
    rewrite,
    text_of,
    word,
    words,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

SHORT = {"is": "'s", "are": "'re", "am": "'m", "will": "'ll", "not": "n't"}
LONG = {short: long for long, short in SHORT.items()}
# The words that each short form can be joined to.
HOSTS = {
    "is": words("it he she that there what who where how"),
    "are": words("we you they"),
    "am": words("i"),
    "will": words("i we you they he she it"),
    "not": words("is are was were do does did has have had should would could"),
}
_SUBJECTS = "nsubj nsubjpass expl"


def contract(doc: Doc) -> Iterator[str]:
    """Turn "it is" into "it's" and "do not" into "don't", or back."""
    apostrophe = "’" if "’" in text_of(doc) else "'"
    for host, token in pairwise(doc[:-1]):
        long = LONG.get(token.lower_.replace("’", "'"), token.lower_)
        if host.lower_ not in HOSTS.get(long, ()):
            continue
        both = doc[host.i : token.i + 1]
        if not (is_free(both) and _has_both_forms(host, token, long)):
            continue
        if token.text == long:
            yield rewrite((both, host.text + SHORT[long].replace("'", apostrophe)))
        elif not host.whitespace_ and (written_out := _long_s(token) if long == "is" else long):
            yield rewrite((both, f"{host} {written_out}"))


def _has_both_forms(host: Token, token: Token, long: str) -> bool:
    """Rule out "I know what it's" and "Why do not you"."""
    following = token.nbor()
    if long == "not":
        subjects = children(token.head, _SUBJECTS)
        # A question's subject may have been missed, so there it has to be seen to come first.
        is_inverted = any(t.i > host.i for t in subjects) or (
            is_question(token.sent) and not subjects
        )
        return host.pos_ == "AUX" and not is_inverted and following.text != "only"
    # After an auxiliary, as in "how does it's price compare", it is a slip for "its".
    follows_auxiliary = token.lower_ != long and beside(host, -1) in AUXILIARIES
    is_subject = (host.dep_ in words(_SUBJECTS) or host.is_sent_start) and not follows_auxiliary
    is_stranded = token.dep_ in words("ccomp relcl pcomp csubj") and following.pos_ == "ADP"
    ends_clause = following.is_punct or following.lower_ in words("it and or that this n't")
    return is_subject and not (is_stranded or ends_clause)


def _long_s(token: Token) -> str:
    """Tell what "'s" stands for by the verb that comes next. It is nothing where two readings fit.

    Before "been" or "got" it is "has". Before another participle it can be "is" or "has", as in
    "it's closed", and in a question it can be "does", as in "what's the sign say".
    """
    rest = [
        t for t in token.doc[token.i + 1 : token.sent.end] if t.pos_ != "ADV" and t.dep_ != "neg"
    ]
    if beside(token, -1) in QUESTION_WORDS:  # Then a subject may stand before that verb.
        while len(rest) > 1 and rest[0].pos_ in words("DET PRON ADJ NOUN PROPN"):
            rest.pop(0)
    if rest and rest[0].lower_ in ("been", "got"):
        return "has"
    verb_follows = bool(rest) and rest[0].tag_ in words("VBN VBD VB VBP")
    # The parse may tie it to a verb that comes later still.
    helps_a_verb = token.head.tag_ == "VBN" or (token.dep_ == "aux" and token.head.tag_ == "VB")
    return "" if verb_follows or helps_a_verb else "is"


_DIGITS_TO_WORDS = dict(zip(map(str, range(2, 13)), NUMBERS[2:], strict=True))
_DIGITS_TO_WORDS |= {"15": "fifteen", "20": "twenty", "30": "thirty", "40": "forty", "50": "fifty"}
RESPELT = _DIGITS_TO_WORDS | {text: digits for digits, text in _DIGITS_TO_WORDS.items()}


def spell_number(doc: Doc) -> Iterator[str]:
    """Write a count in words, or in digits. The number in "Windows 10" is no count."""
    for token in doc[1:]:
        if token.text not in RESPELT or token.dep_ != "nummod" or list(token.children):
            continue
        noun = token.head
        counts = noun.tag_ == "NNS" and noun.i > token.i and noun.is_lower
        follows_no_name = token.nbor(-1).pos_ in words("ADP ADJ AUX DET PRON VERB")
        if counts and follows_no_name and is_free(word(token)):
            yield rewrite((token, RESPELT[token.text]))


# Most go one way only: every movie is a film, but a film may be a layer of oil.
SYNONYMS = partners(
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
    for token in doc:
        other = SYNONYMS.get((token.pos_, token.lower_))
        if not other or not is_ordinary(token) or has(doc, {other}):
            continue
        is_compound = token.dep_ == "compound" or children(token, "compound prt")
        is_in_set_phrase = token.pos_ != "NOUN" and beside(token, 1) in words(
            "to of other single now"
        )
        if not (is_compound or is_in_set_phrase or beside(token, -1) == "almost"):
            yield rewrite((token, other))


PERSON = re.compile(r".*(er|or|ist|an|nt|person|girl|boy|guy|friend|child)")  # no "friend which"


def reword(doc: Doc) -> Iterator[str]:
    """Reword "how do I", "which is the", "turn on", and a relative "that" or "which"."""
    for token in doc:
        if token.lower_ not in words("do can turn switch that which") or not is_ordinary(token):
            continue
        if other := _other_wording(token):
            yield rewrite((token, other))


def _other_wording(token: Token) -> str:
    before, after = beside(token, -1), beside(token, 1)
    if token.text in ("do", "can") and (before, after) == ("how", "i"):
        return "can" if token.text == "do" else "do"
    if token.lower_ in ("turn", "switch") and after in ("on", "off") and is_command(token):
        return "switch" if token.lower_ == "turn" else "turn"
    asks_which = token.lower_ == "which" and token.is_sent_start and after in ("is", "are")
    if asks_which and beside(token, 2) == "the" and not has(token.doc, {"or"}):
        return "what"
    if token.text in ("that", "which") and _opens_clause_about_a_thing(token):
        return "which" if token.text == "that" else "that"
    return ""


def _opens_clause_about_a_thing(pronoun: Token) -> bool:
    """Whether a word is the "that" of "a cable that fits"."""
    verb, noun = pronoun.head, pronoun.head.head
    is_relative = pronoun.dep_ == "nsubj" and verb.dep_ == "relcl" and noun.i == pronoun.i - 1
    is_indefinite = noun.pos_ == "NOUN" and noun.left_edge.lower_ in ("a", "an")
    return is_relative and is_indefinite and not PERSON.fullmatch(noun.lower_)


def add_filler(doc: Doc) -> Iterator[str]:
    """Add "please" to a command, "exactly" to a question, or "the year" to a year."""
    for token in doc:
        if is_command(token) and not has(doc, {"please"}):
            yield rewrite((token, f"please {token.lower_}"))
        elif _can_take_exactly(token):
            yield rewrite((token, f"{token} exactly"))
        elif is_year(token) and _dates_a_clause(token):
            yield rewrite((token, f"the year {token}"))


def _can_take_exactly(token: Token) -> bool:
    if not token.is_sent_start or token.lower_ not in words("what how why where"):
        return False
    asks = is_question(token.sent) and beside(token, 1) in words("is are do does did can should")
    return asks and not has(token.doc, words("exactly some"))


def _dates_a_clause(year: Token) -> bool:
    """Whether a year stands alone, as in "in 1990, the firm", and not as in "in 1990 prices"."""
    ends = beside(year, 1) in words(". , ? the he she it they by")
    return beside(year, -1) in words("in since until") and ends and is_free(word(year))


REPORTING = words("say think believe know mean claim feel hope suggest state realize announce")
DESCRIBING = words("located situated based known used designed stored")


def add_link(doc: Doc) -> Iterator[str]:
    """Add the "that" or "that is" of a clause, "in order" to a purpose, or "of" to "all the"."""
    for token in doc:
        if token.dep_ not in words("ccomp relcl acl advcl") and token.lower_ != "all":
            continue
        if not is_ordinary(token):
            continue
        first, head = token.left_edge, token.head
        if _lacks_that(token):
            yield rewrite((head, f"{head} that"))
        elif _lacks_that_is(token):
            yield rewrite((token, f"that is {token}"))
        elif (
            token.dep_ == "advcl"
            and first.text == "to"
            and head.lemma_ == beside(first, -1) == "do"
        ):
            yield rewrite((first, "in order to"))
        elif token.lower_ == "all" and beside(token, 1) == "the" and head.tag_ == "NNS":
            yield rewrite((token, f"{token} of"))


def _follows_its_head(verb: Token) -> bool:
    return verb.left_edge.i == verb.head.i + 1 and is_ordinary(verb.head)


def _lacks_that(verb: Token) -> bool:
    """Whether a verb's clause is like those of "I think you left" and "the book I read"."""
    head = verb.head
    if verb.left_edge.lower_ not in words("i you he she we they") or not _follows_its_head(verb):
        return False
    if verb.dep_ == "ccomp":
        return head.lemma_ in REPORTING and not is_question(verb.sent)
    return (
        verb.dep_ == "relcl" and head.left_edge.lower_ in ("the", "every") and head.dep_ != "pobj"
    )


def _lacks_that_is(participle: Token) -> bool:
    """Whether a word is like "used" in the definition "It is a tool used in mines"."""
    noun = participle.head
    describes = participle.dep_ == "acl" and participle.text in DESCRIBING
    is_defined = noun.dep_ == "ROOT" or (noun.dep_ == "attr" and noun.head.text == "is")
    is_indefinite = noun.tag_ == "NN" and noun.left_edge.lower_ in ("a", "an")
    comes_next = participle == participle.left_edge and _follows_its_head(participle)
    return describes and is_defined and is_indefinite and comes_next
