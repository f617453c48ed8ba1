"""What rules ask of a parse, and how they edit its text.

Labels such as nsubj and tags such as VBZ are those of spaCy's English models. A parse can be wrong
in any way, so nothing here may assume that a phrase is whole or that a word has a neighbour.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Set
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token


@functools.cache
def words(text: str) -> frozenset[str]:
    """The words of a list that is written with spaces between them."""
    return frozenset(text.split())


# Words that open a command whatever follows them, and those that can be nouns too: "order status".
ONLY_VERBS = words("""
    activate add ask bring buy cancel compare convert create deactivate decrease define delete
    describe disable enable explain find get give hide increase install make mute put remind remove
    rename restart sell send tell translate uninstall unlock unmute write
""")
COMMANDS = ONLY_VERBS | words("""
    book call change check close copy download export import list lock log move open order pause pay
    play print read reset save schedule search set show start stop switch transfer turn update
    upload
""")
# After one of these, a word that opens a command is a verb: "order a taxi".
AFTER_A_VERB = words("a an the my our me all this on off up down out")
NEGATIVE = words("not n't n’t nt no never nothing none nobody neither nor cannot hardly without")
NOT = words("not n't n’t nt")
QUESTION_WORDS = words("what which who whom whose why how when where")
# spaCy splits "can't" and "won't" into "ca" or "wo", and "n't".
AUXILIARIES = words("""
    is are am was were do does did has have had can could will would shall should may might must
    's ’s ca wo
""")
END_MARKS = words(". ? !")
QUOTES = r"""["“”]|``|''"""
NUMBERS = re.findall(r"\w+", "zero one two three four five six seven eight nine ten eleven twelve")
# Names that can take each other's place. The long months are apart, so that the 31st stays a date.
_NAME_KINDS = [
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
SIMILAR_NAMES = {name: kind.split() for kind in _NAME_KINDS for name in kind.split()}
_WITH_CAPITALS = {name.lower(): name for name in (*SIMILAR_NAMES, "I") if name != "March"}


def partners(**lists: str) -> dict[tuple[str, str], str]:
    """Map each part of speech and word to its partner, from lists of word/partner."""
    entries = [(pos, *entry.split("/")) for pos, text in lists.items() for entry in text.split()]
    return {(pos, first): second for pos, first, second in entries}


@functools.lru_cache(maxsize=1)
def text_of(doc: Doc) -> str:
    """A parse's text. spaCy puts it together anew each time, and the rules ask for it often."""
    return str(doc.text)


def spelling(token: Token) -> str:
    """A word as it is written, but with its capitals if it is a known name in a lower-case text."""
    if token.text in _WITH_CAPITALS and text_of(token.doc).islower():
        return _WITH_CAPITALS[token.text]
    return str(token.text)


def children(token: Token, roles: str) -> list[Token]:
    """The words that depend on this one in any of these roles."""
    return [child for child in token.children if child.dep_ in words(roles)]


def phrase(token: Token) -> Span:
    """A word with all that depends on it."""
    return token.doc[token.left_edge.i : token.right_edge.i + 1]


def word(token: Token) -> Span:
    """A word alone, as a span."""
    return token.doc[token.i : token.i + 1]


def has(tokens: Iterable[Token], wanted: Set[str]) -> bool:
    """Whether any word is among those wanted, as written or by its lemma."""
    return any(token.lower_ in wanted or token.lemma_.lower() in wanted for token in tokens)


def beside(token: Token, step: int) -> str:
    """A neighbouring word in lower case, or nothing at the text's ends."""
    return token.nbor(step).lower_ if 0 <= token.i + step < len(token.doc) else ""


def is_free(span: Span) -> bool:
    """Whether some words can be edited: they lie in no quotation, and in no longer word or code."""
    text = text_of(span.doc)
    before, after = text[: span.start_char], text[span.end_char :]
    is_quoted = len(re.findall(QUOTES, before)) % 2 == 1
    joins_before = re.match(r"[^\s($£€]", before[-1:])
    joins_after = re.match(r"[.,;:!?)]*[^\s.,;:!?)]", after)
    return not (is_quoted or joins_before or joins_after)


def is_tokenised(doc: Doc) -> bool:
    """Whether a text has spaces before its punctuation, as PAWS does."""
    return bool(re.search(r" [,.?]( |$)", text_of(doc)))


def is_year(token: Token) -> bool:
    """Whether a word is a number from 1500 to 2099."""
    return bool(re.fullmatch(r"(1[5-9]|20)\d\d", token.text))


def is_ordinary(token: Token) -> bool:
    """Whether a word is free, and has no capital that makes it part of a name or a title."""
    return bool(token.is_lower or token.is_sent_start) and is_free(word(token))


def is_plain(span: Span) -> bool:
    """Whether a phrase can move: it holds no clause, list, pronoun or quantifier."""
    if not span or span[0].tag_ == "IN" or span[-1].tag_ in words("DT IN POS HYPH"):
        return False
    plain_tags = words("DT NN NNS NNP NNPS JJ JJS JJR CD POS IN HYPH PRP$")
    bound = words("any no each every all both some this that other another same its their his her")
    return {token.tag_ for token in span} <= plain_tags and not has(span, bound) and is_free(span)


def opens_like_a_question(tokens: Span | Doc) -> bool:
    """Whether the first words are a question's. This needs no parse."""
    first, second = tokens[0].lower_, beside(tokens[0], 1)
    if first in ("when", "where"):  # and not "when the timer ends"
        return second in AUXILIARIES or second == "to"
    if first == "have":  # and not "have a look"
        return second in words("i you we they")
    is_prohibition = first == "do" and second in NOT
    return first in QUESTION_WORDS or (first in AUXILIARIES and not is_prohibition)


def is_question(sentence: Span) -> bool:
    """Whether a sentence has a question mark, or has no end mark and opens like a question."""
    if "?" in sentence.text:
        return True
    return sentence[-1].text not in END_MARKS and opens_like_a_question(sentence)


def is_command(verb: Token) -> bool:
    """Whether a verb opens a command, with or without "please"."""
    if verb.tag_ != "VB" or verb.lower_ in ("do", "let") or children(verb, "nsubj aux"):
        return False
    opens = verb.is_sent_start or beside(verb, -1) == verb.sent[0].lower_ == "please"
    if not opens or is_question(verb.sent):
        return False
    if verb.lower_ in ONLY_VERBS or beside(verb, 1) in AFTER_A_VERB:
        return True
    # The parser also finds a verb with its object in "upload speed is slow".
    has_object = verb.lower_ in COMMANDS and bool(children(verb, "dobj"))
    return has_object and not any(token.lower_ in AUXILIARIES for token in verb.sent)


def main_verb(sentence: Span) -> Token:
    """The verb of a command or a main clause, or of a definition such as "a list that grows"."""
    if commands := [token for token in sentence if is_command(token)]:
        return commands[0]
    root = sentence.root
    clauses = [verb for verb in children(root, "relcl") if verb.left_edge.tag_ == "WDT"]
    return clauses[0] if clauses and root.pos_ == "NOUN" else root


_VOWEL_SOUND = re.compile(r"(?i)(?!uni|us[eu]|eu|one)[aeiou]|ho(ur|n)|8|1[18]\b")


def inside(span: Span) -> str:
    """Some words as they are written in the middle of a sentence."""
    if not span:
        return ""
    first, text = span[0], str(span.text)
    is_name = first.pos_ == "PROPN" or first.text == "I" or first.ent_type_ in ("NORP", "LANGUAGE")
    if first.is_sent_start and first.text.istitle() and not is_name:
        return text[0].lower() + text[1:]
    return text


def rewrite(*edits: tuple[Span | Token, str]) -> str:
    """Return the whole text with some words replaced. Each edit is a token or span, and new text.

    Spacing and punctuation stay. Only a sentence's first capital, and "a" or "an", follow an edit.

    >>> from paws_utils.challenge import parser
    >>> doc = parser()("Buy a pear.")
    >>> rewrite((doc[0], "sell"), (doc[2], "apple"))
    'Sell an apple.'
    """
    doc = edits[0][0].doc
    spans = [(word(old) if hasattr(old, "i") else old, new) for old, new in edits]
    text = text_of(doc)
    # From the end, so that the earlier words keep their places.
    for old, new in sorted(spans, key=lambda edit: -edit[0].start):
        start = old.start_char
        if beside(old[0], -1) in ("a", "an"):
            article = doc[old.start - 1]
            ending = "n" if _VOWEL_SOUND.match(new) else ""
            start, new = article.idx, f"{article.text[0]}{ending} {new}"
        elif old[0].is_sent_start and old.text[0].isupper() and new[:2].islower():
            new = new[0].upper() + new[1:]
        text = text[:start] + new + text[old.end_char :]
    return text.upper() if text_of(doc).isupper() else text


def exchange(first: Span, second: Span) -> str:
    """Return the whole text, with two phrases in each other's place."""
    return rewrite((first, inside(second)), (second, inside(first)))
