"""All the built-in indices for a table of texts, with what a report has to say about them."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from paws_utils._core.errors import InputError, count
from paws_utils._core.parameters import as_flag
from paws_utils._core.paths import shown_path
from paws_utils._core.text import words
from paws_utils._text_indices.entailer import (
    NO_PARSER,
    WordNet,
    entailer_indices,
    load_wordnet,
    parser_name,
    parser_present,
)
from paws_utils._text_indices.lexical import STOP_WORDS, lexical_indices
from paws_utils._text_indices.lsa import Space, cosines, fit_space, read_corpus, unknown_share

DEFINITIONS = {
    "stem": "1 if the texts share the stem of a content word, else 0",
    "lsa": "cosine in a latent semantic space",
    "len_t": "words in the target",
    "len_r": "words in the response",
    "len_t_r": "len_t less len_r",
    "len_dif": "the absolute value of len_t_r",
    "med_m": "fewest insertions, deletions and substitutions of words between the texts",
    "med_v": "med_m divided by the longer length",
    "ttr_c": "distinct content words over all content words, both texts pooled",
    "ent_f": "the Entailer: how far the target entails the response",
    "ent_r": "the Entailer: how far the response entails the target",
    "ent_a": "the mean of ent_f and ent_r",
    "cover_t": "share of the target's content stems that the response has",
    "cover_r": "share of the response's content stems that the target has",
}
# Two words in five of English prose are function words; in other languages a few coincide.
_FEWEST_FUNCTION_WORDS = 0.12
_MOST_UNKNOWN = 0.2


@dataclass(frozen=True, eq=False)
class Indices:
    """`values` has one row an item and one column an index; `definitions` says what each is."""

    values: pd.DataFrame = field(repr=False)
    definitions: dict[str, str] = field(repr=False)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def summary(self) -> pd.DataFrame:
        """Each index with its definition, mean, standard deviation and range."""
        figures = {"n": "count", "mean": "mean", "sd": "std", "min": "min", "max": "max"}
        columns = {name: getattr(self.values, method)() for name, method in figures.items()}
        return pd.DataFrame({"definition": self.definitions, **columns}).rename_axis("index")


def compute_indices(
    items: pd.DataFrame,
    *,
    corpus: str | Path = "",
    wordnet: object = False,
    entailer: object = True,
) -> Indices:
    """Compute the built-in indices for a table with the columns target and response.

    LSA is fitted on the file `corpus`, or else on these texts. `wordnet` is true for the system's
    WordNet, or its folder. Without the parser, the Entailer's three are absent and a warning
    says so.
    """
    if not {"target", "response"} <= set(items.columns):
        raise InputError("The indices need a table with the columns target and response.")
    targets, responses = (items[name].fillna("").tolist() for name in ("target", "response"))
    synonyms = load_wordnet(wordnet)
    texts = targets + responses
    space, notes = latent_space(corpus, texts, "the texts at hand")
    warnings = language_warnings(texts) + (corpus_warnings(space, texts) if corpus else [])
    values = lexical_indices(targets, responses).assign(lsa=cosines(space, targets, responses))
    if not as_flag(entailer, "entailer"):
        notes.append("The Entailer's indices ent_f, ent_r and ent_a are switched off.")
    elif parser_present():
        values = values.join(entailer_indices(targets, responses, synonyms))
        notes.append(entailer_note(synonyms))
    else:
        warnings.append(NO_PARSER)
    definitions = {name: text for name, text in DEFINITIONS.items() if name in values}
    return Indices(values[list(definitions)].set_axis(items.index), definitions, notes, warnings)


def latent_space(corpus: str | Path, texts: list[str], described: str) -> tuple[Space, list[str]]:
    """Fit LSA on the corpus file, or else on `texts`, and say which."""
    notes: list[str] = []
    if corpus:
        texts, notes = read_corpus(corpus)
        described = shown_path(corpus)
    space = fit_space(texts)
    notes.append(
        f"LSA is fitted on {described}: {count(space.documents, 'distinct text')}, "
        f"{count(len(space.rows), 'stem')}, {count(space.vectors.shape[1], 'dimension')}."
    )
    if not space.reduced:
        notes.append("With so little text no dimension is dropped, so it finds no synonyms.")
    return space, notes


def corpus_warnings(space: Space, texts: list[str]) -> list[str]:
    """Warn where the space was fitted on text that lacks much of these texts' vocabulary."""
    if (share := unknown_share(space, texts)) <= _MOST_UNKNOWN:
        return []
    return [
        f"{share:.0%} of the content words are not in the text that LSA was fitted on, and lsa "
        "ignores them. Name a larger corpus on the same subjects."
    ]


def language_warnings(texts: list[str]) -> list[str]:
    """Warn where the texts do not look like English sentences."""
    stop = [word in STOP_WORDS for text in texts[:: len(texts) // 2000 + 1] for word in words(text)]
    if len(stop) < 100 or sum(stop) >= _FEWEST_FUNCTION_WORDS * len(stop):
        return []
    return [
        "The texts do not look like English sentences. Every index has a value, but the stop "
        "list, the stemmer and the parser are English: only the lengths and the edit distances "
        "mean the same in any language."
    ]


def entailer_note(wordnet: WordNet | None) -> str:
    """Name the parser, and say how words match."""
    matching = (
        f"or as WordNet synonyms (files {wordnet.revision})" if wordnet else "without WordNet"
    )
    return f"The Entailer parses with {parser_name()}. Words match by lemma, {matching}."
