"""All the built-in indices for a table of texts, with what a report has to say about them."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from paws_utils._core.errors import InputError
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.parameters import as_flag
from paws_utils._text_indices import lexical
from paws_utils._text_indices.entailer import (
    NO_PARSER,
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


def compute_indices(
    items: pd.DataFrame,
    *,
    corpus: str | Path = "",
    wordnet: bool | str | Path = False,
    entailer: bool | str = True,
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
    with remarks() as said:
        lexical.warn_of_language(texts)
        space = lexical.latent_space(corpus, texts, "the texts at hand", texts if corpus else [])
        note(lexical.STEMMER_NOTE)
        values = lexical.lexical_indices(targets, responses)
        values["lsa"] = lexical.cosines(space, targets, responses)
        if not as_flag(entailer, "entailer"):
            note("The Entailer's indices ent_f, ent_r and ent_a are switched off.")
        elif parser_present():
            values = values.join(entailer_indices(targets, responses, synonyms))
            note(describe(synonyms))
        else:
            warn(NO_PARSER)
    definitions = {name: text for name, text in DEFINITIONS.items() if name in values}
    values = values[list(definitions)].set_axis(items.index)
    return Indices(values, definitions, said.notes, said.warnings)
