"""The tokens that the PAWS-QQP index counts: those of NLTK 3.2.5's `word_tokenize`, in Python 2.

One token more or less shifts every later position, so the oddities here are deliberate.
"""

import re

from paws_utils.pairs._rebuild_sentences import split_sentences

_FUSED = ("can not", "d 'ye", "gim me", "gon na", "got ta", "lem me", "mor 'n")
_APART = r" \g<0> "
_BOTH_APART = r" \1 \2 "

# Each rule puts spaces around something, and sees the spaces of the rules before it. In Python 2,
# \b, \d and \s know ASCII alone, unless a rule asks for more.
_RULES = [
    (re.compile(pattern, 0 if pattern.startswith("(?u)") else re.ASCII), replacement)
    for pattern, replacement in [
        # Opening quotes.
        ("[«“‘]", _APART),
        (r'\A"', "``"),
        ("``", _APART),
        (r'(?<=[ (\[{<])"', " `` "),
        # The sentence's last full stop, even inside closing quotes or brackets.
        (r"""(?u)(?<=[^.])\.([\])}>"'»”’ ]*+)\s*\Z""", r" . \1 "),
        # Commas and colons, except before a digit. Of two in a row, the second keeps its word.
        (r"([:,])(\D)", r" \1 \2"),
        (r"[:,]$", _APART),
        (r"\.{3}|[;@#$%&?!]", _APART),
        (r"([^'])' ", r"\1 ' "),
        (r"[\[\](){}<>]|--", _APART),
        # From here on, a space marks each end of every word.
        (r"\A|\Z", " "),
        # Closing quotes, then the endings of possessives and contractions.
        ("[»”’]", _APART),
        ('"', " '' "),
        (r"(\S)''", r"\1 '' "),
        (r"(?<=[^' ])'[sSmMdD]? ", r" \g<0>"),
        (r"(?<=[^' ])(?:'ll|'LL|'re|'RE|'ve|'VE|n't|N'T) ", r" \g<0>"),
        # Two words written as one.
        *((r"(?i)\b({})({})\b".format(*words.split()), _BOTH_APART) for words in _FUSED),
        (r"(?i)\b(wan)(na)\s", _BOTH_APART),
        (r"(?i) ('t)(is)\b", _BOTH_APART),
        (r"(?i) ('t)(was)\b", _BOTH_APART),
    ]
]


def tokenize(question: str) -> list[str]:
    """Split a question into sentences, and each of them into Penn Treebank tokens."""
    tokens = []
    for sentence in split_sentences(question):
        for pattern, replacement in _RULES:
            sentence = pattern.sub(replacement, sentence)
        tokens += sentence.split()
    return tokens
