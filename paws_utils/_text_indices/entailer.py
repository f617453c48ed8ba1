"""The Entailer: how much of one text's graph of content words and relations the other holds.

Relations are named for who does what to whom, so that a passive, a relative clause or a
reordered list gives the edges of the plain sentence. Labels are those of spaCy's English models.
"""

import importlib.util
import os
import sysconfig
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paws_utils._core.checks import Flag, typed
from paws_utils._core.errors import InputError, MissingDataError
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.paths import resolve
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
            # A second negation of the same word undoes the first.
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
        for subject in _shared_subjects(token, first):
            yield token, _RELATIONS[subject.dep_], subject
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


def _shared_subjects(verb: Token, first_verb: Token) -> list[Token]:
    """Return the subjects that a verb takes from the first of its list, as in "she sat and ran"."""
    if any(child.dep_ in _SUBJECTS for child in verb.children):
        return []
    return [child for child in first_verb.children if child.dep_ in _SUBJECTS]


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


_DEBIAN_FOLDER = "/usr/share/wordnet"
# Universal parts of speech, and the index file of each.
_FILES = {"NOUN": "index.noun", "VERB": "index.verb", "ADJ": "index.adj", "ADV": "index.adv"}


@dataclass(frozen=True, eq=False)
class WordNet:
    """The lines of the index files, which NLTK's reader opens only with all the others."""

    lines: dict[str, dict[str, str]]
    revision: str

    def synsets(self, lemma: str, part_of_speech: str) -> list[tuple[str, str]]:
        """Return a word's sets of synonyms. Two words are synonyms when they share one."""
        fields = self.lines.get(part_of_speech, {}).get(lemma, "").split()
        # The third field counts the synsets, whose numbers end the line.
        return [(part_of_speech, at) for at in fields[-int(fields[2]) :]] if fields else []


def load_wordnet(wordnet: bool | str | Path) -> WordNet | None:
    """Read the `wordnet` option: false, true for the system's copy, or a folder."""
    try:
        if not typed(wordnet or False, Flag, "wordnet"):
            return None
        folder = Path(os.environ.get("WNSEARCHDIR") or _DEBIAN_FOLDER)
    except InputError:  # It is neither true nor false.
        folder = resolve(str(wordnet))
    files = {part: record_input(folder / name) for part, name in _FILES.items()}
    lines = {part: _read_index(file) for part, file in files.items()}
    return WordNet(lines, fingerprint(files)[:12])


def _read_index(file: Path) -> dict[str, str]:
    try:
        text = file.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise MissingDataError(
            f"Cannot read WordNet's {file}: {error.strerror}. On Debian or Ubuntu run "
            "`apt install wordnet-base`; elsewhere set wordnet to the folder that holds index.noun."
        ) from None
    lines = {}
    for number, line in enumerate(text.splitlines(), 1):
        # The licence at the top is indented.
        if line and not line.startswith(" "):
            fields = line.split(" ", 3)
            if len(fields) < 4 or not fields[2].isdecimal():
                raise InputError(
                    f"{file}, line {number}: this is not an entry of a WordNet index. "
                    "Set wordnet to an undamaged copy of WordNet's dict folder."
                )
            lines[fields[0]] = line
    return lines


ENTAILER = ("ent_f", "ent_r", "ent_a")
PARSER = "en_core_web_sm"
NO_PARSER = (
    f"The Entailer's indices ent_f, ent_r and ent_a are missing: they need spaCy and its parser "
    f"{PARSER}. To add them, run `make parser` in the Paws Eval checkout, or in any environment "
    f'`pip install "spacy<3.9"` and then `python -m spacy download {PARSER}`.'
)
VERTEX_WEIGHT = 0.5
BATCH = 128


def parser_present() -> bool:
    """Say whether the parser is installed, without the seconds that importing it takes."""
    # So that a study runs again once the parser has been added.
    record_input(Path(sysconfig.get_path("purelib"), PARSER, "meta.json"))
    return all(importlib.util.find_spec(package) for package in ("spacy", PARSER))


@cache
def load_parser() -> Any:
    """Load the parser once, without the entity recogniser, which no index uses."""
    return importlib.import_module(PARSER).load(exclude=["ner"])


def parser_name() -> str:
    """Name the parser with its version."""
    return f"{PARSER} {load_parser().meta['version']}"


def describe(wordnet: WordNet | None) -> str:
    """Name the parser, and say how words match."""
    matching = f"The Entailer parses with {parser_name()}, and matches words by their base form"
    if wordnet:
        return f"{matching} or as WordNet synonyms (files {wordnet.revision})."
    return f"{matching}, without synonyms."


def parse_graphs(texts: Iterable[str]) -> dict[str, Graph]:
    """Parse each distinct text once."""
    distinct = sorted(set(texts))
    # The parser would take a line break for a word, and tell two encodings of an accent apart.
    spaced = (" ".join(unicodedata.normalize("NFC", text).split()) for text in distinct)
    parses = load_parser().pipe(spaced, batch_size=BATCH)
    return dict(zip(distinct, map(to_graph, parses), strict=True))


def entailer_indices(
    targets: Sequence[str], responses: Sequence[str], wordnet: WordNet | None = None
) -> pd.DataFrame:
    """Return the indices named in ENTAILER, one row a pair."""
    graphs = parse_graphs([*targets, *responses])
    pairs = [(graphs[a], graphs[b]) for a, b in zip(targets, responses, strict=True)]
    return from_directions(
        [entailment(target, response, wordnet) for target, response in pairs],
        [entailment(response, target, wordnet) for target, response in pairs],
    )


def from_directions(forward: ArrayLike, reverse: ArrayLike) -> pd.DataFrame:
    """Make the three indices from the scores in each direction."""
    both = np.column_stack([forward, reverse])
    # Rounding noise would split true ties, and could move a score across 0.5.
    return pd.DataFrame(np.c_[both, both.mean(axis=1)].round(12), columns=list(ENTAILER))


def entailment(text: Graph, hypothesis: Graph, wordnet: WordNet | None = None) -> float:
    """Return the weighted share of the hypothesis's vertices and edges that the text holds.

    It is 0 where the hypothesis has no content word, and where a negation is unmatched. A
    hypothesis with no edge is scored by its vertices alone.
    """
    matches = _matches(text, hypothesis, wordnet)
    denies_more = any(matches[word].isdisjoint(text.negated) for word in hypothesis.negated)
    affirms_denied = any(
        matches[word] and matches[word].isdisjoint(text.affirmed) for word in hypothesis.affirmed
    )
    if denies_more or affirms_denied or not matches:
        return 0.0
    vertices = sum(map(bool, matches.values())) / len(matches)
    if not hypothesis.edges:
        return vertices
    edges = sum(
        any((a, relation, b) in text.edges for a in matches[head] for b in matches[dependent])
        for head, relation, dependent in hypothesis.edges
    )
    return VERTEX_WEIGHT * vertices + (1 - VERTEX_WEIGHT) * edges / len(hypothesis.edges)


def _matches(text: Graph, hypothesis: Graph, wordnet: WordNet | None) -> dict[str, set[str]]:
    """Give each word of the hypothesis the words of the text that it matches."""
    matches = {word: {word} if word in text.vertices else set() for word in hypothesis.vertices}
    if wordnet:
        members = defaultdict(set)
        for word, part_of_speech in text.vertices.items():
            for synset in wordnet.synsets(word, part_of_speech):
                members[synset].add(word)
        for word, part_of_speech in hypothesis.vertices.items():
            for synset in wordnet.synsets(word, part_of_speech):
                matches[word].update(members.get(synset, ()))
    return matches
