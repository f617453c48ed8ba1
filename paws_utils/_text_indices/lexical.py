"""The indices that need only the words of the two texts."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version

import pandas as pd
import Stemmer
from rapidfuzz.distance import Levenshtein

from paws_utils._core.text import words

# Snowball's English stems change between releases.
STEMMER_NOTE = f"Stems are from PyStemmer {version('PyStemmer')}."
LEXICAL = (
    *("stem", "len_t", "len_r", "len_t_r", "len_dif"),
    *("med_m", "med_v", "ttr_c", "cover_t", "cover_r"),
)

# English function words, and the pieces that contractions split into. The usual lists from
# information retrieval also drop words such as "system", "first" and "empty", which can be
# the whole point of a short answer.
_FUNCTION_WORDS = """
    a an the this that these those each every either neither some any no all both such
    another other others much many more most few several
    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    who whom whose which what whoever whatever whichever when where why how there here
    someone somebody something anyone anybody anything everyone everybody everything
    nobody none nothing
    am is are was were be been being have has had having do does did doing done
    will would shall should can cannot could may might must ought
    about above across after against along among around as at before behind below beneath
    beside between beyond by despite down during except for from in inside into near of off on
    onto out outside over per since through throughout to toward towards under until up upon
    via with within without
    and or but nor so yet if then than because although though while whereas whether unless
    not never also too very just only again however therefore thus
    s t d ll m re ve don doesn didn isn aren wasn weren hasn haven hadn wouldn couldn shouldn
"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


def content_stems(texts: Iterable[str]) -> list[list[str]]:
    """Return, for each text, the Snowball stems of its words outside the stop list."""
    # With no cache the stemmer is faster, and its time does not depend on the vocabulary.
    stem = Stemmer.Stemmer("english", 0).stemWords
    return [stem([word for word in words(text) if word not in STOP_WORDS]) for text in texts]


def lexical_indices(targets: Sequence[str], responses: Sequence[str]) -> pd.DataFrame:
    """Return the indices named in LEXICAL, one row a pair. Each is defined for any text."""
    stem = Stemmer.Stemmer("english", 0).stemWords
    rows = []
    for target, response in zip(map(words, targets), map(words, responses), strict=True):
        content = [[word for word in text if word not in STOP_WORDS] for text in (target, response)]
        target_stems, response_stems = (set(stem(text)) for text in content)
        shared = len(target_stems & response_stems)
        pooled = content[0] + content[1]
        difference = len(target) - len(response)
        moves = Levenshtein.distance(target, response)
        rows.append(
            (
                int(shared > 0),
                len(target),
                len(response),
                difference,
                abs(difference),
                moves,
                moves / max(len(target), len(response), 1),
                # With no content word nothing is repeated, which is what 1 stands for.
                len(set(pooled)) / len(pooled) if pooled else 1.0,
                shared / max(len(target_stems), 1),
                shared / max(len(response_stems), 1),
            )
        )
    return pd.DataFrame(rows, columns=list(LEXICAL))
