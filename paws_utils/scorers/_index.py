"""`index:NAME`: one computational index, turned into a probability by a logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from paws_utils._core.checks import Text
from paws_utils._core.errors import InputError, MissingDataError, unknown
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note
from paws_utils._core.paths import resolve
from paws_utils._core.text import Pair
from paws_utils._stats import Floats
from paws_utils._text_indices import DEFINITIONS, entailer, lexical
from paws_utils.pairs import Split
from paws_utils.scorers._cache import Batches, Cached, Scored
from paws_utils.scorers._context import Context
from paws_utils.scorers._scorer import Scorer

_PAIRS_PER_CHUNK = 1000


@dataclass(frozen=True)
class IndexOptions:
    """`corpus` is a file to fit LSA on. `wordnet` lets the Entailer match synonyms."""

    corpus: Text = ""
    wordnet: Any = False


def load_index(name: str, context: Context) -> Scorer:
    """Fit a regression with one feature on `train`. The index takes sentence1 as the target."""
    options = context.read_options(IndexOptions)
    if name.lower() not in DEFINITIONS:
        raise unknown("index", name, DEFINITIONS)
    name, training = name.lower(), context.load_training()
    if training.pairs["label"].nunique() < 2:
        raise InputError(f"index:{name} needs both labels in {training.name}. Name another train.")
    if name == "lsa":
        index = _lsa(options.corpus, training, context.split)
    elif name in entailer.ENTAILER:
        index = _entailer(name, options.wordnet)
    else:
        index = _lexical(name)
    intercept, slope = _logistic_fit(index.predict(training), training.pairs["label"])
    if name in ("stem", "lsa", "cover_t", "cover_r"):
        note(lexical.STEMMER_NOTE)
    note(
        f"With sentence1 as the target, the log-odds of a paraphrase are {intercept:z.3f} "
        f"{'-' if slope < 0 else '+'} {abs(slope):.3f} × {name} ({DEFINITIONS[name]})."
    )
    lexical.warn_of_language(_sentences(context.split or training))
    return replace(
        index,
        function=lambda pairs: expit(intercept + slope * index.predict(pairs)),
        kind="probability",
        description=f"Turns the index {name} ({DEFINITIONS[name]}) into a probability, by a "
        "logistic regression on labelled pairs.",
    )


def _lexical(name: str) -> Scorer:
    def values(pairs: pd.DataFrame) -> Floats:
        return lexical.lexical_indices(*_sides(pairs))[name].to_numpy(float)

    return Scorer(values, "similarity")


def _lsa(corpus: str, training: Split, evaluated: Split | None) -> Scorer:
    to_score = _sentences(evaluated) if evaluated else []
    space = lexical.latent_space(corpus, _sentences(training), "the training sentences", to_score)
    settings = {"corpus": fingerprint(resolve(corpus))[:12]} if corpus else {}
    return Scorer(
        lambda pairs: lexical.cosines(space, *_sides(pairs)), "similarity", settings=settings
    )


def _entailer(name: str, wordnet: bool | str) -> Scorer:
    if not entailer.parser_present():
        raise MissingDataError(entailer.NO_PARSER)
    synonyms, parser = entailer.load_wordnet(wordnet), entailer.parser_name()
    settings = {"wordnet": synonyms.revision} if synonyms else {}
    graphs: dict[str, entailer.Graph] = {}

    def compute(pairs: Sequence[Pair]) -> Batches:
        for start in range(0, len(pairs), _PAIRS_PER_CHUNK):
            chunk = pairs[start : start + _PAIRS_PER_CHUNK]
            unparsed = [text for pair in chunk for text in pair if text not in graphs]
            graphs.update(entailer.parse_graphs(unparsed))
            scores = [entailer.entailment(graphs[a], graphs[b], synonyms) for a, b in chunk]
            yield Scored(np.arange(start, start + len(chunk)), scores)

    # spaCy's lemmas change between its releases, even with the same parser.
    one_direction = Cached(compute, ["entailer", parser, version("spacy"), settings])

    def values(pairs: pd.DataFrame) -> Floats:
        # Each direction is cached as a pair of its own, so that the three indices share the work.
        swapped = pairs.rename(columns={"sentence1": "sentence2", "sentence2": "sentence1"})
        forward, backward = np.split(one_direction(pd.concat([pairs, swapped])), 2)
        return entailer.from_directions(forward, backward)[name].to_numpy(float)

    note(entailer.describe(synonyms))
    return Scorer(values, "similarity", revision=parser, settings=settings)


def _sides(pairs: pd.DataFrame) -> tuple[list[str], list[str]]:
    return pairs["sentence1"].tolist(), pairs["sentence2"].tolist()


def _sentences(split: Split) -> list[str]:
    return [*split.pairs["sentence1"], *split.pairs["sentence2"]]


def _logistic_fit(values: Floats, labels: pd.Series) -> tuple[float, float]:
    """Return intercept and slope. On standard scores the penalty treats every index alike."""
    mean, spread = values.mean(), values.std() if np.ptp(values) else 1.0
    model = LogisticRegression(tol=1e-8).fit(((values - mean) / spread)[:, None], labels)
    slope = float(model.coef_[0, 0] / spread)
    return float(model.intercept_[0] - slope * mean), slope
