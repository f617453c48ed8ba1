"""The parser, which also has to cope with questions and commands as people type them.

It learnt from edited prose, and so misreads "is the gate open" and "Delete account". Such a text is
parsed in a tidy form, as "Is the gate open?" or "Please delete account.", and that parse is then
put on the words as they were typed.
"""

from __future__ import annotations

import functools
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from paws_utils._core.errors import InputError
from paws_utils.challenge._grammar import (
    AFTER_A_VERB,
    AUXILIARIES,
    COMMANDS,
    END_MARKS,
    NOT,
    ONLY_VERBS,
    beside,
    opens_like_a_question,
    spelling,
    words,
)

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_ANNOTATIONS = ["HEAD", "DEP", "ENT_IOB", "ENT_TYPE", "TAG", "POS", "MORPH", "LEMMA"]
# spaCy's codes for a word inside a name, and for one that begins it.
_INSIDE, _BEGINS = 1, 3


@functools.cache
def parser() -> Language:
    """Load spaCy's English parser. Call the result on a text, or its `pipe` on many.

    >>> [token.pos_ for token in parser()("delete my account")]
    ['VERB', 'PRON', 'NOUN']
    """
    if not (find_spec("spacy") and find_spec("en_core_web_sm")):
        raise InputError(
            "A challenge set needs spaCy and its English parser. Run `make parser` in the "
            'checkout, or `pip install "spacy<3.9"` and `python -m spacy download en_core_web_sm`.'
        )
    import spacy

    pipeline = spacy.load("en_core_web_sm")
    spacy.Language.component("paws_tidied", func=_tidied)
    spacy.Language.component("paws_as_typed", func=_as_typed)
    pipeline.add_pipe("paws_tidied", first=True)
    pipeline.add_pipe("paws_as_typed", last=True)
    # The parser may still take a command's verb for a name, after "please" or in a later sentence.
    verb = {"LOWER": {"IN": sorted(COMMANDS)}}
    opening = [{**verb, "IS_SENT_START": True}, {"LOWER": {"IN": sorted(AFTER_A_VERB)}}]
    as_verb, ruler = {"TAG": "VB", "POS": "VERB"}, pipeline.get_pipe("attribute_ruler")
    ruler.add([opening], as_verb)
    ruler.add([[{"LOWER": "please"}, verb]], as_verb, index=1)
    return pipeline


def _opens_like_a_command(doc: Doc) -> bool:
    first, second = doc[0].lower_, beside(doc[0], 1)
    if "?" in doc.text or not doc[0].whitespace_:
        return False
    if first in ONLY_VERBS or (first in COMMANDS and second in AFTER_A_VERB):
        return True
    # Any other word may be a noun, as in "upload speed is slow" or "Order status shown above."
    is_typed = doc[0].is_lower or doc[-1].text not in END_MARKS
    if not is_typed or any(token.lower_ in AUXILIARIES | NOT for token in doc):
        return False
    may_be_a_verb = not doc[0].is_stop and not first.endswith(("s", "ed", "ing", "ly"))
    return second != "of" if first in COMMANDS else may_be_a_verb and second in words("the my me")


def _tidied(typed: Doc) -> Doc:
    """Give a text the capitals, the end mark and the "please" that the parser goes by."""
    from spacy.tokens import Doc

    if not len(typed):
        return typed
    texts = [spelling(token) for token in typed]
    has_end_mark = typed[-1].text in END_MARKS
    before: list[str] = []
    after: list[str] = []
    if opens_like_a_question(typed):
        texts[0] = texts[0][0].upper() + texts[0][1:]
        after = [] if has_end_mark else ["?"]
    elif _opens_like_a_command(typed):
        texts[0], before = typed[0].lower_, ["Please"]
        after = [] if has_end_mark else ["."]
    tidy_texts = [*before, *texts, *after]
    if tidy_texts == [token.text for token in typed]:
        return typed
    spaces = [True for _ in before] + [bool(t.whitespace_) for t in typed] + [False for _ in after]
    return Doc(typed.vocab, tidy_texts, spaces, user_data={"typed": typed, "start": len(before)})


def _as_typed(tidy: Doc) -> Doc:
    """Copy a tidied text's parse to the words as they were typed."""
    if "typed" not in tidy.user_data:
        return tidy
    typed, start = tidy.user_data["typed"], tidy.user_data["start"]
    annotations = tidy.to_array(_ANNOTATIONS)[start : start + len(typed)]
    # A head is stored as its distance. A word that hung on an added one becomes a root.
    heads = np.arange(len(typed)) + annotations[:, 0].astype(np.int64)
    annotations[(heads < 0) | (heads >= len(typed)), :2] = 0, tidy.vocab.strings["ROOT"]
    if annotations[0, 2] == _INSIDE:
        annotations[0, 2] = _BEGINS
    return typed.from_array(_ANNOTATIONS, annotations)
