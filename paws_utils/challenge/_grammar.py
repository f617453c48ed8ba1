"""The parser, and the questions that rules ask of a parse."""

from __future__ import annotations

import functools
import re
from importlib.util import find_spec
from typing import TYPE_CHECKING

from paws_utils._core.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span, Token


def words(text: str) -> set[str]:
    return set(text.split())


COMMANDS = words("""
    add book buy call cancel change check close convert copy create delete disable download enable
    export find give hide import increase decrease install lock log move open order pay play print
    remove reset restart sell send set show start stop switch transfer translate turn uninstall
    unlock update upload
""")
FOLLOWERS = words("a an the my our me all this on off up down out")
NEGATIVE = words("not n't n’t nt no never nothing none nobody neither nor cannot hardly without")
QUOTES = r"""["“”]|``|''"""
NUMBERS = re.findall(r"\w+", "zero one two three four five six seven eight nine ten eleven twelve")


@functools.cache
def parser() -> Language:
    """Load spaCy's English parser. Call it on a text, or its `pipe` on many."""
    if not (find_spec("spacy") and find_spec("en_core_web_sm")):
        raise InputError(
            "A challenge set needs spaCy and its English parser. Run `make parser` in the "
            'checkout, or `pip install "spacy<3.9"` and `python -m spacy download en_core_web_sm`.'
        )
    import spacy

    loaded = spacy.load("en_core_web_sm")
    # It learnt from few commands, and takes "Delete" in "Delete my account" for a name.
    verb = {"IS_SENT_START": True, "LOWER": {"IN": [*COMMANDS]}}
    command = [verb, {"LOWER": {"IN": [*FOLLOWERS]}}]
    loaded.get_pipe("attribute_ruler").add([command], {"TAG": "VB", "POS": "VERB"})
    return loaded


def one_way(**lists: str) -> dict[tuple[str, str], str]:
    """Map each part of speech and word to its partner, from lists of word/partner."""
    entries = [(pos, *entry.split("/")) for pos, text in lists.items() for entry in text.split()]
    return {(pos, first): second for pos, first, second in entries}


def children(token: Token, roles: str) -> list[Token]:
    """The words that depend on this one in any of these roles."""
    return [child for child in token.children if child.dep_ in roles.split()]


def phrase(token: Token) -> Span:
    return token.doc[token.left_edge.i : token.right_edge.i + 1]


def has(span: Span | Doc, wanted: set[str]) -> bool:
    """Whether any word is among those wanted, as written or by its lemma."""
    return any(token.lower_ in wanted or token.lemma_.lower() in wanted for token in span)


def beside(token: Token, step: int) -> str:
    """A neighbouring word in lower case, or nothing at the text's ends."""
    return token.nbor(step).lower_ if 0 <= token.i + step < len(token.doc) else ""


def is_free(span: Span) -> bool:
    """Whether some words can be edited: they lie in no quotation, and in no longer word or code."""
    before, after = span.doc.text[: span.start_char], span.doc.text[span.end_char :]
    quoted = len(re.findall(QUOTES, before)) % 2
    attached = re.search(r"[^\s($£€]$", before) or re.match(r"[.,;:!?)]*[^\s.,;:!?)]", after)
    return not (quoted or attached)


def is_tokenised(doc: Doc) -> bool:
    """Whether a text has spaces before its punctuation, as PAWS does."""
    return bool(re.search(r" [,.?]( |$)", doc.text))


def word(token: Token) -> Span:
    return token.doc[token.i : token.i + 1]


def is_year(token: Token) -> bool:
    return bool(re.fullmatch(r"(1[5-9]|20)\d\d", token.text))


def is_ordinary(token: Token) -> bool:
    """Whether a word is free, and is no part of a name or a title."""
    return is_free(word(token)) and (token.is_lower or token.is_sent_start)


def is_plain(span: Span) -> bool:
    """Whether a phrase can move: it holds no clause, list, pronoun or quantifier."""
    tags = words("DT NN NNS NNP NNPS JJ JJS JJR CD POS IN HYPH PRP$")
    unsure = words("any no each every all both some this that other another same its their his her")
    is_whole = span[-1].tag_ not in words("DT IN POS HYPH") and span[0].tag_ != "IN"
    return is_whole and is_free(span) and {t.tag_ for t in span} <= tags and not has(span, unsure)


def asks_yes_or_no(sentence: Span) -> bool:
    """Some rules leave such questions alone: "Is it on?" asks the same as "Is it off?"."""
    is_question = "?" in sentence.text or sentence[0].pos_ == "AUX"
    return is_question and sentence[0].lower_ not in words("what which who why how when where")


def is_command(verb: Token) -> bool:
    opens = verb.is_sent_start or beside(verb, -1) == verb.sent[0].lower_ == "please"
    is_bare = (
        verb.tag_ == "VB" and not children(verb, "nsubj aux") and verb.lower_ not in ("do", "let")
    )
    takes_object = beside(verb, 1) in FOLLOWERS or (
        verb.lower_ in COMMANDS and bool(children(verb, "dobj"))
    )
    return opens and is_bare and takes_object and "?" not in verb.sent.text


def main_verb(sentence: Span) -> Token:
    """The verb of a command or a main clause, or that of "a list that grows"."""
    root = sentence.root
    clauses = [
        t for t in children(root, "relcl") if root.pos_ == "NOUN" and t.left_edge.tag_ == "WDT"
    ]
    return [*filter(is_command, sentence), *clauses, root][0]
