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
from paws_utils._core.notes import note
from paws_utils._core.paths import resolve
from paws_utils._core.text import Pair
from paws_utils._stats import Floats
from paws_utils._text_indices import DEFINITIONS, entailer, lexical
from paws_utils.scorers._cache import Chunks, cached_scores
from paws_utils.scorers._scorer import Request, Scorer

_PAIRS_PER_CHUNK = 1000


def build_index(request: Request, *, corpus: str = "", wordnet: bool | str = False) -> Scorer:
    """Fit a one-feature logistic regression on `train`; sentence1 is the target.

    `corpus` is a file to fit LSA on, in place of the training sentences. `wordnet` lets the
    Entailer match synonyms.
    """
    name = request.argument.lower()
    if name not in DEFINITIONS:
        raise unknown("index", request.argument, DEFINITIONS)
    if name == "lsa":
        evaluated = _sentences(request.split.pairs) if request.split else []
        texts = _sentences(request.training().pairs)
        space = lexical.latent_space(corpus, texts, "the training sentences", evaluated)
        index = Scorer(lambda pairs: lexical.cosines(space, *_texts(pairs)), "similarity")
        index.settings = {"corpus": fingerprint(resolve(corpus))[:12]} if corpus else {}
    elif name in entailer.ENTAILER:
        index = _entailment(name, wordnet)
    else:
        index = Scorer(
            lambda pairs: lexical.lexical_indices(*_texts(pairs))[name].to_numpy(float),
            "similarity",
        )
    training = request.training()
    if training.pairs["label"].nunique() < 2:
        raise InputError(f"index:{name} needs both labels in {training.name}. Name another train.")
    intercept, slope = _logistic_fit(index.predict(training.pairs), training.pairs["label"])
    note(
        lexical.STEMMER_NOTE if name in ("stem", "lsa", "cover_t", "cover_r") else "",
        f"With sentence1 as the target, the log-odds of a paraphrase are {intercept:z.3f} "
        f"{'-' if slope < 0 else '+'} {abs(slope):.3f} × {name} ({DEFINITIONS[name]}).",
    )
    lexical.warn_of_language(_sentences((request.split or training).pairs))

    def predict(pairs: pd.DataFrame) -> Floats:
        return np.asarray(expit(intercept + slope * index.predict(pairs)))

    description = (
        f"Turns the index {name} ({DEFINITIONS[name]}) into a probability, by a logistic "
        "regression on labelled pairs."
    )
    return replace(index, predict=predict, kind="probability", description=description)


def _entailment(name: str, wordnet: bool | str) -> Scorer:
    if not entailer.parser_present():
        raise MissingDataError(entailer.NO_PARSER)
    synonyms, parser = entailer.load_wordnet(wordnet), entailer.parser_name()
    settings = {"wordnet": synonyms.revision} if synonyms else {}
    graphs: dict[str, entailer.Graph] = {}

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
        return entailer.from_directions(*np.split(scores, 2))[name].to_numpy(float)

    note(entailer.describe(synonyms))
    return Scorer(predict, "similarity", revision=parser, settings=dict(settings))


def _texts(pairs: pd.DataFrame) -> tuple[list[str], list[str]]:
    return pairs["sentence1"].tolist(), pairs["sentence2"].tolist()


def _sentences(pairs: pd.DataFrame) -> list[str]:
    return [*pairs["sentence1"], *pairs["sentence2"]]


def _logistic_fit(values: Floats, labels: pd.Series) -> tuple[float, float]:
    """Return intercept and slope. On standard scores the penalty treats every index alike."""
    mean, spread = values.mean(), values.std() if np.ptp(values) else 1.0
    model = LogisticRegression(tol=1e-8).fit(((values - mean) / spread)[:, None], labels)
    slope = float(model.coef_[0, 0] / spread)
    return float(model.intercept_[0] - slope * mean), slope
