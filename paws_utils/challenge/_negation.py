"""The rule that puts "not" into a statement, a question or a command, or takes it out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from paws_utils.challenge._grammar import (
    NEGATIVE,
    NOT,
    QUESTION_WORDS,
    beside,
    children,
    has,
    is_command,
    is_free,
    is_ordinary,
    is_question,
    main_verb,
    phrase,
    rewrite,
    spelling,
    text_of,
    words,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

# With one of these in a sentence, it is unclear what a negation would deny.
UNCLEAR_SCOPE = words("""
    some any something anything someone anyone ever yet still already also too either only just even
    both may might must several sometimes usually often basically simply generally typically
""")
# The form of "do" for each tag of a finite verb.
DO = {"MD": "do", "VBP": "do", "VBZ": "does", "VBD": "did"}
_WITHOUT_NT = {"ca": "can", "wo": "will"}


@dataclass(frozen=True)
class Clause:
    """A sentence's main clause. `finite` is its first auxiliary, or else the verb itself."""

    sentence: Span
    verb: Token
    finite: Token
    subject: Token | None

    @property
    def is_inverted(self) -> bool:
        """Whether the finite verb stands before the subject, as in "why does it leak"."""
        return self.subject is not None and self.finite.i < self.subject.i

    @property
    def asks(self) -> bool:
        """Whether it is a question. In a text with no end mark, one may follow other words."""
        if is_question(self.sentence) or (self.is_inverted and self.finite != self.verb):
            return True
        return beside(self.finite, -1) in QUESTION_WORDS and self.verb.dep_ == "ROOT"

    @property
    def question_word(self) -> Token | None:
        """The "how" or "what" before the finite verb. A yes/no question has none."""
        before = self.sentence.doc[self.sentence.start : self.finite.i]
        return next((token for token in reversed(before) if token.lower_ in QUESTION_WORDS), None)


def negate(doc: Doc) -> Iterator[str]:
    """Put "not" into a main clause, or take it out."""
    for sentence in doc.sents:
        verb = main_verb(sentence)
        finite = next(iter(children(verb, "aux auxpass")), verb)
        if has(sentence, UNCLEAR_SCOPE) or children(verb, "conj"):
            continue
        subject = next(iter(children(verb, "nsubj nsubjpass expl")), None)
        if _is_editable(verb) and (edit := _edit(Clause(sentence, verb, finite, subject))):
            yield edit


def _is_editable(verb: Token) -> bool:
    """Whether a verb is an ordinary word, with or without an "n't" that is joined to it."""
    if beside(verb, 1) in NOT and not verb.whitespace_:
        return verb.is_lower and is_free(verb.doc[verb.i : verb.i + 2])
    return is_ordinary(verb)


def _edit(clause: Clause) -> str:
    verb = clause.verb
    if negations := [token for token in clause.sentence if token.lower_ in NEGATIVE]:
        is_single = len(negations) == 1 and negations[0].lower_ in NOT
        return _affirmed(clause, negations[0]) if is_single else ""
    if is_command(verb):
        return rewrite((verb, f"do not {verb.lower_}"))
    if clause.asks:
        return _negated_question(clause)
    if clause.sentence[0].pos_ == "AUX":  # a condition such as "Had it closed, ...", or a fragment
        return ""
    if verb.is_sent_start and verb.tag_ == "VBZ" and beside(verb, 1) in ("a", "an", "the"):
        return rewrite((verb, f"does not {verb.lemma_}"))  # as in a manual: "Returns the size."
    return _negated_statement(clause)


def _negated_statement(clause: Clause) -> str:
    verb, finite = clause.verb, clause.finite
    if clause.subject is None or finite.tag_ not in DO or not is_ordinary(finite):
        return ""
    if finite.lemma_ == "be" or (finite != verb and finite.lemma_ != "get"):
        return rewrite((finite, "cannot" if finite.text == "can" else f"{finite} not"))
    if finite.pos_ == "VERB" and phrase(clause.subject).end == verb.i == finite.i:
        return rewrite((verb, f"{DO[verb.tag_]} not {verb.lemma_}"))
    return ""


def _negated_question(clause: Clause) -> str:
    verb, finite, asking = clause.verb, clause.finite, clause.question_word
    if asking and asking.lower_ == "how" and asking.i + 1 != finite.i:
        return ""  # "How long does it not take?" asks nothing.
    if asking and finite.tag_ == "TO" and finite.i == asking.i + 1 and asking.is_sent_start:
        return rewrite((finite, "not to"))
    if clause.subject is None or finite.tag_ not in DO:
        return ""
    if clause.subject.tag_ == "WP" and finite.pos_ == "VERB":
        return _negated_statement(clause)  # "Who wrote it?" has a statement's order.
    # "Is it on or off?" offers a choice, and "Is there not one?" asks what "Is there one?" does.
    if not asking and (has(clause.sentence, {"or"}) or clause.subject.dep_ == "expl"):
        return ""
    subject = phrase(clause.subject)
    if subject.start != finite.i + 1 or not _goes_on_after(subject, clause):
        return ""
    if text_of(verb.doc).islower() and _may_be_half_a_name(subject):
        return ""
    following = verb.doc[subject.end]
    return rewrite((following, f"not {following}"))


def _may_be_half_a_name(subject: Span) -> bool:
    """Whether a subject is a bare noun, after which a surname could pass for the verb."""
    is_bare = subject[0].tag_ not in ("DT", "PRP$") and subject[-1].tag_ in ("NN", "NNP")
    return is_bare and spelling(subject[-1]).islower()


def _goes_on_after(subject: Span, clause: Clause) -> bool:
    """Whether the word after a question's subject is one that its auxiliary calls for.

    If it is not, the parser has taken too much or too little for the subject.
    """
    if subject.end >= clause.sentence.end:
        return False
    following, asking = subject.doc[subject.end], clause.question_word
    if clause.finite == clause.verb:
        asks_if_or_why = asking is None or asking.lower_ == "why"
        is_adjective = following.dep_ == "acomp" and following.tag_ in ("JJ", "JJR", "VBN")
        return clause.verb.lemma_ == "be" and asks_if_or_why and is_adjective
    forms = {"be": ("VBG", "VBN"), "have": ("VBN",)}.get(clause.finite.lemma_, ("VB", "VBP"))
    return following.tag_ in forms and clause.verb in (following, following.head)


def _affirmed(clause: Clause, negation: Token) -> str:
    """Take out a clause's one "not", where the rest can stay as it is."""
    doc, verb, finite = negation.doc, clause.verb, clause.finite
    follows_finite = negation.i == finite.i + 1
    if clause.asks and not clause.question_word:
        return ""  # "Isn't it late?" asks what "Is it late?" does.
    if clause.is_inverted and clause.subject and clause.question_word:
        if follows_finite:
            return rewrite(
                (doc[finite.i : negation.i + 1], _WITHOUT_NT.get(finite.text, finite.text))
            )
        if negation.i == phrase(clause.subject).end < clause.sentence.end - 1:
            return rewrite((doc[negation.i : negation.i + 2], doc[negation.i + 1].text))
    if not follows_finite:
        return ""
    if finite.lower_ == "do" and finite.is_sent_start and verb.i == negation.i + 1:
        return "" if clause.subject else rewrite((doc[finite.i : verb.i + 1], verb.text))
    if negation.text == "not" and finite.lemma_ != "do" and is_ordinary(finite):
        return rewrite((doc[finite.i : negation.i + 1], finite.text))
    return ""
