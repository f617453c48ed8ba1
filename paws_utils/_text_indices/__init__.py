"""All the built-in indices for a table of texts, with what a report has to say about them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pandas as pd

from paws_utils._core.checks import Flag, checked
from paws_utils._core.errors import InputError
from paws_utils._core.notes import Remarks, note, remarks, warn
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
    "stem": "1 if the two texts share the stem of a content word, else 0",
    "lsa": "how close the texts are by latent semantic analysis, as a cosine",
    "len_t": "number of words in the target",
    "len_r": "number of words in the response",
    "len_t_r": "the target's length minus the response's",
    "len_dif": "difference in length, whichever text is longer",
    "med_m": "fewest words to insert, delete or replace, to turn one text into the other",
    "med_v": "the edits of med_m, divided by the length of the longer text",
    "ttr_c": "share of distinct words among the content words of both texts; low means overlap",
    "ent_f": "the Entailer: how much of the response is contained in the target",
    "ent_r": "the Entailer: how much of the target is contained in the response",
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
        figures = self.values.agg(["count", "mean", "std", "min", "max"]).T.astype({"count": int})
        figures = figures.rename(columns={"count": "n", "std": "sd"})
        return (
            pd.Series(self.definitions, name="definition")
            .rename_axis("index")
            .to_frame()
            .join(figures)
        )

    def with_remarks(self, remarked: Remarks) -> Self:
        """Return a copy with further notes and warnings."""
        notes, warnings = self.notes + remarked.notes, self.warnings + remarked.warnings
        return replace(self, notes=notes, warnings=warnings)


@checked
def compute_indices(
    items: pd.DataFrame,
    *,
    corpus: str | Path = "",
    wordnet: bool | str | Path = False,
    entailer: Flag = True,
) -> Indices:
    """Compute the built-in indices for `items`, a table with the columns target and response.

    LSA is fitted on the file `corpus`, or else on these texts. `entailer=False` leaves out the
    three indices that need the parser; if it is not installed, they are left out with a warning.
    With `wordnet`, true for the system's WordNet or else its folder, they match synonyms too.

    >>> pair = pd.DataFrame({"target": ["The ice melts."], "response": ["The ice is melting."]})
    >>> compute_indices(pair, entailer=False).values.loc[0, ["len_r", "cover_t"]].tolist()
    [4.0, 1.0]
    """
    targets, responses = both_texts(items)
    texts, synonyms = targets + responses, load_wordnet(wordnet)
    parses = entailer and parser_present()
    with remarks() as remarked:
        lexical.warn_of_language(texts)
        space = lexical.latent_space(corpus, texts, "the texts at hand", texts if corpus else [])
        note(lexical.STEMMER_NOTE)
        if parses:
            note(describe(synonyms))
        elif entailer:
            warn(NO_PARSER)
        else:
            note("The Entailer's indices ent_f, ent_r and ent_a are switched off.")
    values = index_values(items, space, parses, synonyms)
    return Indices(values, {name: DEFINITIONS[name] for name in values.columns}).with_remarks(
        remarked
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
