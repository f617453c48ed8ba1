"""A dependency parse as the Entailer's graph: content words, and the relations between them.

Relations are named for who does what to whom, so that a passive, a relative clause or a
reordered list gives the edges of the plain sentence. Labels are those of spaCy's English models.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from paws_utils._core.text import WORD
from paws_utils._text_indices.lexical import STOP_WORDS

# A spaCy token. spaCy is an extra, so its own type cannot be named here.
Token = Any
Edge = tuple[str, str, str]

_RELATIONS = {
    **dict.fromkeys(("nsubj", "csubj", "agent"), "subject"),
    **dict.fromkeys(("dobj", "nsubjpass", "csubjpass"), "object"),
    **dict.fromkeys(("amod", "compound", "nmod", "nummod", "advmod", "npadvmod"), "modifier"),
    "poss": "of",
    "dative": "to",
}
_SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass")
_COMPLEMENTS = ("acomp", "attr", "dobj", "xcomp", "ccomp", "prep", "pobj", "pcomp")
_RELATIVE_PRONOUNS = ("that", "which", "who", "whom")
_NEGATIONS = ("not", "never", "no", "nobody", "none", "nothing")


@dataclass(frozen=True)
class Graph:
    """Lemmas with their part of speech, and edges as (head, relation, dependent).

    A lemma that occurs both plain and under a negation is in both `affirmed` and `negated`.
    """

    vertices: dict[str, str]
    edges: frozenset[Edge]
    affirmed: frozenset[str]
    negated: frozenset[str]


def to_graph(parse: Any) -> Graph:
    """Turn a parsed text into its graph."""
    tokens = list(parse)
    lemmas = {token.i: token.lemma_.casefold() for token in tokens if _is_content(token)}
    edges = set()
    negated: set[int | None] = set()
    for token in tokens:
        if token.i in lemmas or token.lower_ in _RELATIVE_PRONOUNS:
            for head, relation, dependent in _relations(token):
                source = _standing_for(head, lemmas)
                if source is not None and source != dependent.i and dependent.i in lemmas:
                    edges.add((lemmas[source], relation, lemmas[dependent.i]))
        elif token.norm_ in _NEGATIONS:
            negated ^= {_negated_word(token, lemmas)}
    return Graph(
        vertices={lemma: tokens[at].pos_ for at, lemma in lemmas.items()},
        edges=frozenset(edges),
        affirmed=frozenset(lemma for at, lemma in lemmas.items() if at not in negated),
        negated=frozenset(lemma for at, lemma in lemmas.items() if at in negated),
    )


def _is_content(token: Token) -> bool:
    # The norm spells out contractions: "ca" and "n't" become "can" and "not".
    word = token.norm_.lstrip("'’")
    return word not in STOP_WORDS and WORD.search(token.text) is not None


def _first_conjunct(token: Token) -> Token:
    while token.dep_ == "conj":
        token = token.head
    return token


def _relations(token: Token) -> Iterator[tuple[Token, str, Token]]:
    """Yield the relations that a token takes part in, but for those that its dependents yield."""
    # Each member of a list plays the part of the first.
    first = _first_conjunct(token)
    label, head = first.dep_, first.head
    if token.i not in (first.i, head.i) and token.pos_ in ("VERB", "AUX"):
        own = any(child.dep_ in _SUBJECTS for child in token.children)
        for child in () if own else first.children:
            if child.dep_ in _SUBJECTS:
                yield token, _RELATIONS[child.dep_], child
    if label == "ROOT":
        return
    if label in ("pobj", "pcomp"):
        preposition = _first_conjunct(head)
        yield preposition.head, _RELATIONS.get(preposition.dep_, head.lower_), token
    elif token.lower_ in _RELATIVE_PRONOUNS:
        if head.dep_ == "relcl":
            yield head, _RELATIONS.get(label, label), head.head
    elif label == "acl" and token.tag_ in ("VBN", "VBG"):
        yield token, "object" if token.tag_ == "VBN" else "subject", head
    elif label != "relcl":
        yield head, _RELATIONS.get(label, label), token


def _standing_for(token: Token, lemmas: dict[int, str]) -> int | None:
    """Find the content word that carries a token's meaning: "red" for "is" in "it is red"."""
    while token is not None and token.i not in lemmas:
        token = next((child for child in token.children if child.dep_ in _COMPLEMENTS), None)
    return None if token is None else int(token.i)


def _negated_word(negation: Token, lemmas: dict[int, str]) -> int | None:
    """Find the word that a negation denies: the verb, in "no dog barks" as in "does not bark"."""
    following = negation.doc[negation.i + 1 : negation.i + 2].text.lower()
    if negation.dep_ in ("intj", "ROOT") or following == "only":
        return None
    head = negation.head
    if negation.dep_ == "det" and head.dep_ in (*_SUBJECTS, "dobj"):
        head = head.head
    denied = _standing_for(head, lemmas)
    if denied is None:
        # "Fish do not" leaves only its subject to carry the negation.
        return next((int(child.i) for child in head.children if child.i in lemmas), None)
    return denied
