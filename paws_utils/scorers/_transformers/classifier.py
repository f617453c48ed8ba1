"""`classifier:` reads a pair once, and `nli:` in both directions."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from paws_utils._core.checks import Flag, Text, Whole
from paws_utils._core.errors import InputError, import_extra, unknown
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note
from paws_utils._core.text import Pair
from paws_utils._stats import Bools, Floats
from paws_utils.scorers._cache import Batches, Cached, Scored
from paws_utils.scorers._context import Context
from paws_utils.scorers._excerpt import excerpt
from paws_utils.scorers._labels import (
    entailment_class,
    named_class,
    paraphrase_class,
    unclear_labels,
)
from paws_utils.scorers._scale import Scale
from paws_utils.scorers._scorer import Scorer
from paws_utils.scorers._seen import SeenDigests
from paws_utils.scorers._transformers import precision
from paws_utils.scorers._transformers.batching import Batcher, chunks_by_length
from paws_utils.scorers._transformers.cross_encoder import (
    CrossEncoder,
    activation_for_logits,
    open_cross_encoder,
)
from paws_utils.scorers._transformers.readers import CrossEncoderReader
from paws_utils.scorers._transformers.source import ModelOptions

# A probability this near 0.5 in bfloat16 is computed again in float32.
_MARGIN = 0.15
# A chunk of pairs is tokenised, and saved, at once.
_BATCHES_PER_CHUNK = 16
_USUAL_TOKENS_PER_PAIR = 64
_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "sigmoid": expit,
    "softmax": functools.partial(softmax, axis=1),
    "none": np.asarray,
}
_DESCRIPTIONS = {
    "classifier": "Reads the two sentences together with a transformer that was trained on pairs.",
    "nli": "Asks a transformer whether each sentence follows from the other, and takes the lower "
    "of the two probabilities.",
}
# They differ in mood and topic, so that a classifier of something else does not treat all alike.
_SENTENCES = [
    "A man sings.",
    "How do I reset my password?",
    "The film was dull, and I hated it.",
    "What a wonderful day this has been!",
    "The river rises in the hills and flows north to the sea.",
]


@dataclass(frozen=True)
class NliOptions(ModelOptions):
    label: Text = ""
    kind: Text = ""


@dataclass(frozen=True)
class ClassifierOptions(NliOptions):
    scale: Whole = 0
    both_orders: Flag | None = None


@dataclass(frozen=True)
class _Reading:
    """How a model's outputs become a score.

    With `combine`, both orders of a pair are read, and it joins their scores. `context` is how many
    of the words that both sentences start or end with are kept; 0 keeps all.
    """

    to_score: Callable[[Floats], Floats]
    settings: dict[str, Any]
    scale: Scale = field(default_factory=Scale)
    combine: Callable[[Floats, Floats], Floats] | None = None
    context: int = 0


def load_classifier(model: Any, context: Context) -> Scorer:
    """Take the probability of the paraphrase class, or a regression's output over `scale`."""
    options = context.read_options(ClassifierOptions)
    encoder = open_cross_encoder(model, options)
    position = _paraphrase_output(encoder, options.label, is_index=context.as_index)
    reading = _reading(encoder, position, options.kind, options.scale)
    reading = replace(reading, context=encoder.record.context)
    if encoder.record.both_orders if options.both_orders is None else options.both_orders:
        settings = {**reading.settings, "both_orders": True}
        reading = replace(reading, settings=settings, combine=lambda one, other: (one + other) / 2)
    return _scorer("classifier", encoder, reading, options, context)


def load_nli(model: str, context: Context) -> Scorer:
    """Take the smaller of the probabilities that each sentence entails the other."""
    options = context.read_options(NliOptions)
    encoder = open_cross_encoder(model, options)
    name, labels = encoder.source.name, encoder.labels
    if len(labels) == 1:
        raise InputError(f"{name} has one output and no entailment class. Use classifier:.")
    position = named_class(options.label, labels) if options.label else entailment_class(labels)
    if position is None:
        raise unclear_labels(name, "entailment", labels)
    reading = replace(_reading(encoder, position, options.kind, 0), combine=np.minimum)
    return _scorer("nli", encoder, reading, options, context)


def _paraphrase_output(encoder: CrossEncoder, label: str, *, is_index: bool) -> int:
    name, labels = encoder.source.name, encoder.labels
    if label:
        return named_class(label, labels)
    if len(labels) == 1:
        return 0
    if (position := paraphrase_class(labels)) is not None:
        return position
    if (position := entailment_class(labels)) is not None:
        if is_index:  # An index has no threshold, so it need not mean a paraphrase.
            return position
        raise InputError(
            f"{name} is an NLI model, and entailment in one direction is no paraphrase. Use nli:, "
            f'which asks in both, or set options to "{{label: {labels[position]}}}".'
        )
    if labels == ["LABEL_0", "LABEL_1"]:
        choices = encoder.probe([(sentence, sentence) for sentence in _SENTENCES]).argmax(axis=1)
        if (choices == 1).all():
            note(
                "The model's classes have no names. LABEL_1 is taken to mean a paraphrase, since "
                "the model chooses it for sentences that are paired with themselves."
            )
            return 1
    raise unclear_labels(name, "paraphrase", labels)


def _reading(encoder: CrossEncoder, position: int, kind: str, top: int) -> _Reading:
    """Score one output as the model's library does, unless `kind` or a rating's `top` is set."""
    name, has_classes = encoder.source.name, len(encoder.labels) > 1
    settings: dict[str, Any] = {"label": encoder.labels[position]} if has_classes else {}
    if kind not in ("", "logit", "similarity"):
        raise unknown("kind of output", kind, ("logit", "similarity"))
    if top:
        if kind == "logit" or encoder.activation == "softmax":
            raise InputError(f"{name} gives logits, so leave out the option scale.")
        scale, settings["scale"] = Scale(top=top), top
        return _Reading(lambda outputs: scale.to_score(outputs[:, position]), settings, scale)
    activation = encoder.activation
    if kind == "logit":
        activation = activation_for_logits(encoder.network.config, encoder.labels)
    elif kind == "similarity":
        settings["kind"] = kind
    elif activation not in ("sigmoid", "softmax") or _gives_ratings(encoder):
        raise InputError(
            f'Say what the output of {name} is. Set options to "{{scale: 5}}" for a rating from 0 '
            'to 5, to "{kind: logit}" for a logit, or to "{kind: similarity}" to compare its '
            "library's own score with 0.5."
        )
    if activation != ("softmax" if has_classes else "sigmoid"):
        settings["activation"] = getattr(activation, "__name__", str(activation))
    activate = _ACTIVATIONS.get(activation) or functools.partial(_apply_module, activation)
    scale = Scale(logit=kind == "logit")
    return _Reading(lambda outputs: activate(outputs)[:, position], settings, scale)


def _apply_module(module: Any, outputs: Floats) -> Floats:
    return np.asarray(module(import_extra("torch", "models").from_numpy(outputs)).detach().numpy())


def _gives_ratings(encoder: CrossEncoder) -> bool:
    """Say whether an unnamed output looks like a rating from 0 up, which a config need not tell."""
    if len(encoder.labels) > 1 or paraphrase_class(encoder.labels) == 0:
        return False
    pairs = [("A man sings.", "A man sings."), ("A man sings.", "Wheat prices fell.")]
    same, unrelated = encoder.probe(pairs)[:, 0]
    return bool(same > 2 and unrelated > -1)


def _scorer(
    family: str, encoder: CrossEncoder, reading: _Reading, options: ModelOptions, context: Context
) -> Scorer:
    source, reader, record = encoder.source, encoder.reader, encoder.record
    settings = {**reading.settings, "max_length": reader.limit, "precision": source.precision}
    advice = precision.speed_advice(options, source.device)
    if isinstance(reader, CrossEncoderReader):  # It runs in float32 alone.
        settings["prefix"], advice = fingerprint(reader.prompt)[:12], ""
    if record.base_model:
        note(f"This is {record.base_model}, fine-tuned on {record.trained_on}.")
    variants = precision.cache_variants(reader.pads, source.precision)
    if reader.rejects_shortcut:
        variants.append("without a shortcut")
    score = Cached(
        _compute(encoder, reading),
        source.cache_key(family, settings, variants),
        [f"{{}} had more than {reader.limit} tokens and were truncated."],
        note_if_long=advice,
    )
    digests = record.sentence_digests
    return Scorer(
        score,
        "similarity" if settings.keys() & {"scale", "kind"} else "probability",
        model=source.model_name(family),
        revision=source.revision,
        trained_on=record.trained_on or "unknown",
        settings=settings,
        base_model=record.base_model,
        description=_DESCRIPTIONS[family],
        scale=reading.scale,
        has_seen=SeenDigests(digests, context.data_dir) if digests else None,
    )


def _compute(encoder: CrossEncoder, reading: _Reading) -> Callable[[Sequence[Pair]], Batches]:
    batcher = Batcher(encoder.source.batch_tokens)
    pairs_per_chunk = max(1, batcher.tokens * _BATCHES_PER_CHUNK // _USUAL_TOKENS_PER_PAIR)
    fast_network = functools.cache(
        lambda: precision.in_bfloat16(encoder.network, lambda copy: copy.base_model)
    )

    def score(network: Any, pairs: Sequence[Pair]) -> tuple[Floats, Bools]:
        inputs = [*pairs, *(pair[::-1] for pair in pairs)] if reading.combine else list(pairs)
        # A split may hold a pair in both orders itself, as most of PARAPHRASUS does.
        rows, distinct = pd.factorize(pd.Series(inputs))
        outputs, truncated = encoder.reader.logits(network, distinct.tolist(), batcher)
        scores = reading.to_score(outputs)[rows]
        if reading.combine:
            scores = reading.combine(*np.split(scores, 2))
        return scores, truncated[rows[: len(pairs)]]

    def exact(pairs: list[Pair]) -> Floats:
        return score(encoder.network, pairs)[0]

    def compute(pairs: Sequence[Pair]) -> Batches:
        excerpts = [excerpt(pair, reading.context) for pair in pairs]
        for positions, chunk in chunks_by_length(excerpts, pairs_per_chunk):
            if encoder.source.precision == "float32":
                scores, truncated = score(encoder.network, chunk)
            else:
                rough, truncated = score(fast_network(), chunk)
                scores = precision.settle_near_threshold(rough, chunk, exact, _MARGIN)
            yield Scored(positions, scores, truncated)

    return compute
