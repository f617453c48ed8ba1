"""The tokens that the PAWS-QQP index counts: those of NLTK 3.2.5's `word_tokenize`, in Python 2.

One token more or less shifts every later position, so the oddities here are deliberate. A full stop
is a token only at the end of a sentence, so sentences end where that release's English Punkt model
(Kiss and Strunk 2006) ends them. Later releases differ, and need a download.
"""

import gzip
import json
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

_MODEL = Path(__file__).with_name("data") / "punkt_english.json.gz"

_MARK = r"""[?!;:*@'"(){}\[\]]"""
_RUN = r"--+|\.\.+"
_WORD_END = rf"\s|$|{_MARK}|{_RUN}"
# Punkt's own rough words, which keep their full stops.
_WORD = re.compile(rf"""{_RUN}|[^\s"`(){{}}\[\]:;&#*@,-]\S*?(?=,?(?:{_WORD_END}))|\S""")
# Text between spaces has at most one candidate: its last stop before a mark or more text.
_CANDIDATE = re.compile(rf"(?<!\S)\S*[.?!](?=(?P<after>{_MARK}|(?P<gap>\s+)\S+))")
_CLOSERS = re.compile(r"""(["')\]}]+)(?:\s+|(?=--)|$)""", re.ASCII)
_NUMERIC = re.compile(r"-?[.,]?[0-9][0-9,.-]*")
_INITIAL = re.compile(r"[^\W\d]\.")
_NUMBER = "##number##"


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(json.loads(gzip.decompress(_MODEL.read_bytes()))["lists"][name])


def _looks_final(word: str) -> bool:
    """Judge a word alone: it is a stop, or ends in one full stop and is no abbreviation."""
    if not word.endswith(".") or word.endswith(".."):
        return word in {"?", "!"}
    stem = word[:-1].lower()
    return not any(form in _listed("abbreviations") for form in (stem, stem.rpartition("-")[2]))


def _entry(word: str, *, drop_stop: bool) -> str:
    """Spell a word as the model's lists do."""
    if _NUMERIC.fullmatch(word):
        return _NUMBER
    return (word.removesuffix(".") or word if drop_stop else word).lower()


def _ends_sentence(word: str, following: str) -> bool:
    """Judge a word again, in the light of the next one."""
    final = _looks_final(word)
    if not word.endswith("."):
        return final
    this = _entry(word, drop_stop=True)
    then = _entry(following, drop_stop=_looks_final(following))
    if f"{this} {then}" in _listed("collocations"):
        return False

    capital = following[0].isupper()
    capital_means_start = then in _listed("capital_only_at_start")
    continues = following in set(";:,.!?") or (
        following[0].islower() and then not in _listed("lower_case_at_start")
    )
    if _INITIAL.fullmatch(word):
        surname = capital and not (capital_means_start or then in _listed("either_case_inside"))
        return final and not (continues or surname)
    if final:
        return not (this == _NUMBER and continues)
    # An abbreviation or an ellipsis may end a sentence too, but a word with ".." glued on may not.
    if word.endswith("..") and word.strip("."):
        return False
    return capital and (capital_means_start or then in _listed("starters"))


def _holds_boundary(context: str) -> bool:
    words = [word for line in context.split("\n") for word in _WORD.findall(line)]
    return any(_ends_sentence(*neighbours) for neighbours in pairwise(words))


def split_sentences(text: str) -> list[str]:
    """Split a text into sentences, each with the quotes and brackets that close it."""
    starts, ends = [0], []
    for candidate in _CANDIDATE.finditer(text):
        if _holds_boundary(candidate[0] + candidate["after"]):
            ends.append(candidate.end())
            starts.append(candidate.end() + len(candidate["gap"] or ""))
    ends.append(len(text.rstrip()))

    for number in range(1, len(starts)):
        if closers := _CLOSERS.match(text, starts[number], ends[number]):
            ends[number - 1], starts[number] = closers.end(1), closers.end()
    return [text[start:end] for start, end in zip(starts, ends, strict=True) if start < end]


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
