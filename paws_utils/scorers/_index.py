"""`index:NAME`: one computational index, turned into a probability by a logistic fit."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from paws_utils._core.errors import InputError, MissingDataError, unknown
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.paths import resolve
from paws_utils._core.text import Pair
from paws_utils._stats import Floats
from paws_utils._text_indices import (
    DEFINITIONS,
    corpus_warnings,
    entailer,
    entailer_note,
    language_warnings,
    latent_space,
)
from paws_utils._text_indices.entailer import load_wordnet
from paws_utils._text_indices.graph import Graph
from paws_utils._text_indices.lexical import lexical_indices
from paws_utils._text_indices.lsa import cosines
from paws_utils.scorers._cache import Chunks, cached_scores
from paws_utils.scorers._scorer import Request, Scorer

_PAIRS_PER_CHUNK = 1000


def build_index(request: Request, *, corpus: str = "", wordnet: object = False) -> Scorer:
    """Fit a one-feature logistic regression on `train`; sentence1 is the target.

    `corpus` is a file to fit LSA on, in place of the training sentences. `wordnet` lets the
    Entailer match synonyms.
    """
    name = request.argument.lower()
    if name not in DEFINITIONS:
        raise unknown("index", request.argument, DEFINITIONS)
    if name == "lsa":
        index = _lsa(request, corpus)
    elif name in entailer.ENTAILER:
        index = _entailment(name, wordnet)
    else:
        index = Scorer(lambda pairs: _floats(lexical_indices(*_texts(pairs))[name]), "similarity")
    training = request.training()
    if training.pairs["label"].nunique() < 2:
        raise InputError(f"index:{name} needs both labels in {training.name}. Name another train.")
    intercept, slope = _logistic_fit(index.predict(training.pairs), training.pairs["label"])
    fitted = (
        f"With sentence1 as the target, the log-odds of a paraphrase are {intercept:z.3f} "
        f"{'-' if slope < 0 else '+'} {abs(slope):.3f} × {name} ({DEFINITIONS[name]})."
    )
    scored = request.split or training
    return replace(
        index,
        predict=lambda pairs: expit(intercept + slope * index.predict(pairs)),
        kind="probability",
        notes=[*index.notes, fitted],
        warnings=index.warnings + language_warnings(_sentences(scored.pairs)),
    )


def _lsa(request: Request, corpus: str) -> Scorer:
    training = _sentences(request.training().pairs)
    space, notes = latent_space(corpus, training, "the training sentences")
    evaluated = _sentences(request.split.pairs) if request.split else []
    return Scorer(
        lambda pairs: cosines(space, *_texts(pairs)),
        "similarity",
        settings={"corpus": fingerprint(resolve(corpus))[:12]} if corpus else {},
        notes=notes,
        warnings=corpus_warnings(space, evaluated),
    )


def _entailment(name: str, wordnet: object) -> Scorer:
    if not entailer.parser_present():
        raise MissingDataError(entailer.NO_PARSER)
    synonyms, parser = load_wordnet(wordnet), entailer.parser_name()
    settings = {"wordnet": synonyms.revision} if synonyms else {}
    graphs: dict[str, Graph] = {}

    def compute(pairs: Sequence[Pair]) -> Chunks:
        for start in range(0, len(pairs), _PAIRS_PER_CHUNK):
            chunk = pairs[start : start + _PAIRS_PER_CHUNK]
            graphs.update(entailer.parse_graphs(t for p in chunk for t in p if t not in graphs))
            scores = [entailer.entailment(graphs[a], graphs[b], synonyms) for a, b in chunk]
            yield np.arange(start, start + len(chunk)), scores, 0

    def predict(pairs: pd.DataFrame) -> Floats:
        # Caching each direction as a pair of its own lets the three indices share one parse.
        swapped = pairs.rename(columns={"sentence1": "sentence2", "sentence2": "sentence1"})
        # spaCy's lemmas change between its releases, even with the same parser.
        key = ["entailer", parser, version("spacy"), settings]
        scores, _ = cached_scores(compute, key, pd.concat([pairs, swapped]))
        return _floats(entailer.from_directions(*np.split(scores, 2))[name])

    notes = [entailer_note(synonyms)]
    return Scorer(predict, "similarity", revision=parser, settings=dict(settings), notes=notes)


def _texts(pairs: pd.DataFrame) -> tuple[list[str], list[str]]:
    return pairs["sentence1"].tolist(), pairs["sentence2"].tolist()


def _sentences(pairs: pd.DataFrame) -> list[str]:
    return [*pairs["sentence1"], *pairs["sentence2"]]


def _floats(column: pd.Series) -> Floats:
    return np.asarray(column, dtype=float)


def _logistic_fit(values: Floats, labels: pd.Series) -> tuple[float, float]:
    """Return intercept and slope. On standard scores the penalty treats every index alike."""
    mean, spread = values.mean(), values.std() if np.ptp(values) else 1.0
    model = LogisticRegression(tol=1e-8).fit(((values - mean) / spread)[:, None], labels)
    slope = float(model.coef_[0, 0] / spread)
    return float(model.intercept_[0] - slope * mean), slope
