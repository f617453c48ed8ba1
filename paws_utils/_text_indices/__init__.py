"""All the built-in indices for a table of texts, with what a report has to say about them."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from paws_utils._core.checks import Flag, checked
from paws_utils._core.errors import InputError
from paws_utils._core.notes import note, remarks, warn
from paws_utils._text_indices import lexical
from paws_utils._text_indices.entailer import (
    NO_PARSER,
    WordNet,
    describe,
    entailer_indices,
    load_wordnet,
    parser_present,
)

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


@checked
def compute_indices(
    items: pd.DataFrame,
    *,
    corpus: str | Path = "",
    wordnet: bool | str | Path = False,
    entailer: Flag = True,
) -> Indices:
    """Compute the built-in indices for a table with the columns target and response.

    LSA is fitted on the file `corpus`, or else on these texts. `wordnet` is true for the system's
    WordNet, or its folder. Without the parser, the Entailer's three are absent and a warning
    says so.
    """
    targets, responses = both_texts(items)
    synonyms = load_wordnet(wordnet)
    texts = targets + responses
    with remarks() as said:
        lexical.warn_of_language(texts)
        space = lexical.latent_space(corpus, texts, "the texts at hand", texts if corpus else [])
        note(lexical.STEMMER_NOTE)
        if not (parses := entailer):
            note("The Entailer's indices ent_f, ent_r and ent_a are switched off.")
        elif parses := parser_present():
            note(describe(synonyms))
        else:
            warn(NO_PARSER)
    values = index_values(items, space, parses, synonyms)
    return Indices(
        values, {name: DEFINITIONS[name] for name in values.columns}, said.notes, said.warnings
    )


def both_texts(items: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return the targets and the responses."""
    if not isinstance(items, pd.DataFrame) or not {"target", "response"} <= set(items.columns):
        raise InputError("The indices need a table with the columns target and response.")
    targets, responses = (items[name].fillna("").astype("str") for name in ("target", "response"))
    return targets.tolist(), responses.tolist()


def index_values(
    items: pd.DataFrame, space: lexical.Space, parses: bool, synonyms: WordNet | None
) -> pd.DataFrame:
    """Compute the indices in a given LSA space. An item's values depend on no other item."""
    texts = both_texts(items)
    values = lexical.lexical_indices(*texts).assign(lsa=lexical.cosines(space, *texts))
    if parses:
        values = values.join(entailer_indices(*texts, synonyms))
    return values.filter(list(DEFINITIONS)).set_axis(items.index)
