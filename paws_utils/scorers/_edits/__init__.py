"""`edits` learns from how one sentence was edited into the other, in seconds and offline."""

import gzip
import json
import sys
import zlib
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from paws_utils._core.checks import Positive
from paws_utils._core.errors import InputError, count
from paws_utils._core.files import write_file
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note
from paws_utils._core.paths import cache_dir
from paws_utils._core.text import WORD
from paws_utils._text_indices import contrasts
from paws_utils._text_indices.lexical import STEMMER_NOTE
from paws_utils.pairs import SENTENCES
from paws_utils.scorers._context import Context
from paws_utils.scorers._edits.examples import learnt_edits
from paws_utils.scorers._edits.model import Model, fit
from paws_utils.scorers._scorer import Scorer

_FEATURES_SHOWN = 10
_LIBRARIES = ("numpy", "pandas", "PyStemmer", "rapidfuzz", "scikit-learn", "scipy")
# Taken on import, since a running kernel keeps its code when the files change.
_FILES = [Path(module).with_name("*.*") for module in (__file__, contrasts.__file__)]
_CODE = fingerprint(*_FILES, WORD.pattern, sys.version, list(map(version, _LIBRARIES)))


@dataclass(frozen=True)
class EditsOptions:
    """A larger `regularisation` keeps the weights of the named edits smaller."""

    regularisation: Positive = 10.0


def load_edits(_: str, context: Context) -> Scorer:
    """Train on `train`."""
    regularisation = context.read_options(EditsOptions).regularisation
    training = context.load_training()
    if len(labels := training.pairs["label"].unique()) < 2:
        raise InputError(
            f"edits needs both labels to learn from, but each pair of {training.name} has the "
            f"label {labels[0]}. Add other pairs to train."
        )
    model = _trained(training.pairs[[*SENTENCES, "label", "group"]], regularisation)
    note(f"The model has weights for {count(len(model.weights), 'kind')} of edit.", STEMMER_NOTE)
    return Scorer(
        model.predict,
        "probability",
        revision=training.fingerprint,
        settings={"regularisation": regularisation},
        tables={
            "learnt_edits": learnt_edits(model, training),
            "strongest_features": _strongest(model),
        },
        description="Lines up the two sentences word by word, and learns from labelled pairs which "
        "differences between them change the meaning.",
    )


def _trained(pairs: pd.DataFrame, regularisation: float) -> Model:
    """Train, unless the same code has done so on the same pairs before."""
    key = fingerprint(_CODE, pairs.to_numpy().tolist(), regularisation)
    file = cache_dir() / "edits" / f"{key}.json.gz"
    # The file may be missing, or damaged, which gzip's checksum gives away.
    with suppress(OSError, EOFError, zlib.error, ValueError, TypeError):
        return Model(**json.loads(gzip.decompress(file.read_bytes())))
    # Threads cost more than they gain here, and their number would change the sums.
    with threadpool_limits(1):
        model = fit(pairs, regularisation)
    with suppress(InputError):  # A full or read-only cache only costs time.
        write_file(file, gzip.compress(json.dumps(vars(model)).encode(), compresslevel=1))
    return model


def _strongest(model: Model) -> pd.DataFrame:
    weights = pd.DataFrame(
        {"feature": model.features, "weight": model.weights, "training_pairs": model.training_pairs}
    )
    # Features that always occur together share a weight, and one of them speaks for all.
    ranked = weights.round(9).drop_duplicates(["weight", "training_pairs"])
    ranked = ranked.sort_values("weight", ascending=False, kind="stable")
    ends = pd.concat([ranked.head(_FEATURES_SHOWN), ranked.tail(_FEATURES_SHOWN)])
    table = ends.drop_duplicates().reset_index(drop=True)
    table.attrs["caption"] = (
        "The largest weights, under the model's own names. A positive weight favours a paraphrase; "
        "↔ separates the two sentences' words, _ stands for content words, and | for the start or "
        "end of a sentence."
    )
    return table
