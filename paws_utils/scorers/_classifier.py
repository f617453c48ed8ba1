"""Cross-encoders: `classifier:` reads a pair once, and `nli:` in both directions."""

import copy
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from paws_utils._core.errors import InputError, count, import_extra, unknown
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, warn
from paws_utils._core.text import Pair
from paws_utils._hf import batching, loading
from paws_utils._hf.batching import CrossEncoderReader, PairReader
from paws_utils._hf.labels import (
    entailment_class,
    label_names,
    named_class,
    paraphrase_class,
    unclear,
)
from paws_utils._hf.loading import ModelOptions, Source
from paws_utils._hf.record import has_seen, training_record
from paws_utils._stats import Bools, Floats
from paws_utils.scorers._cache import Chunks, transformer_scorer
from paws_utils.scorers._scale import Scale
from paws_utils.scorers._scorer import Request, Scorer

# A probability this near 0.5 in bfloat16 is computed again in float32.
_MARGIN = 0.15
_BATCHES_PER_CHUNK = 16
_TOKENS_PER_PAIR = 64
_NO_HEAD = "If it has no head, fine-tune it with 05_finetune, or score it with embedding: or llm:."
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
_SAME_AND_UNRELATED = [("A man sings.", "A man sings."), ("A man sings.", "Wheat prices fell.")]


@dataclass(frozen=True)
class _Model:
    """A classifier, however it was handed over.

    `activation` is what its library applies to the logits: a key of _ACTIVATIONS, or a module.
    """

    source: Source
    network: Any
    reader: PairReader | CrossEncoderReader
    labels: list[str]
    activation: Any
    record: dict[str, Any]


@dataclass(frozen=True)
class _Reading:
    """How logits become a score. With `combine`, both orders are read and it joins their scores."""

    to_score: Callable[[Floats], Floats]
    settings: dict[str, Any]
    combine: Callable[[Floats, Floats], Floats] | None = None
    scale: Scale = field(default_factory=Scale)


def build_classifier(
    request: Request,
    *,
    label: str = "",
    kind: str = "",
    scale: int = 0,
    both_orders: bool | None = None,
    shared: ModelOptions,
) -> Scorer:
    """Take the probability of the paraphrase class, or a regression's output over `scale`."""
    model = _load(request, shared)
    reading = _reading(model, _paraphrase_output(model, label, request), kind, scale)
    if model.record.get("both_orders") if both_orders is None else both_orders:
        settings = {**reading.settings, "both_orders": True}
        reading = replace(reading, settings=settings, combine=lambda one, other: (one + other) / 2)
    return _scorer(request, "classifier", model, reading)


def build_nli(request: Request, *, label: str = "", kind: str = "", shared: ModelOptions) -> Scorer:
    """Take the smaller of the probabilities that each sentence entails the other."""
    model = _load(request, shared)
    name, labels = model.source.name, model.labels
    if len(labels) == 1:
        raise InputError(f"{name} has one output and no entailment class. Use classifier:.")
    position = named_class(label, labels) if label else entailment_class(labels)
    if position is None:
        raise unclear(name, "entailment", labels)
    reading = replace(_reading(model, position, kind, 0), combine=np.minimum)
    return _scorer(request, "nli", model, reading)


def _load(request: Request, options: ModelOptions) -> _Model:
    if (loaded := request.loaded) is not None:
        # A pipeline or a CrossEncoder. Scoring adds hooks and a pad token, so it works on a copy.
        own_length = getattr(loaded, "_preprocess_params", {}).get("max_length")
        options = replace(options, max_length=options.max_length or own_length or 0)
        if hasattr(loaded, "activation_fn"):
            source = loading.describe_loaded(loaded, loaded.model.name_or_path, options)
            return _from_cross_encoder(source, copy.deepcopy(loaded))
        source = loading.describe_loaded(loaded.model, loaded.model.name_or_path, options)
        model = _from_transformers(source, *copy.deepcopy((loaded.model, loaded.tokenizer)))
        chosen = loaded._postprocess_params.get("function_to_apply")
        return replace(model, activation=chosen.value) if chosen else model
    source = loading.find_model(request.argument, options)
    if source.text_of("modules.json") is None:
        config = loading.load_part(source, "AutoConfig")
        # Training with transformers sets problem_type, and keeps a base model's other settings.
        if config.problem_type or vars(config).keys().isdisjoint(loading.CROSS_ENCODER_SETTINGS):
            network = loading.load_trained(source, "AutoModelForSequenceClassification", _NO_HEAD)
            return _from_transformers(source, network, loading.load_tokenizer(source))
    encoder, missing = loading.load_modules(
        source, "CrossEncoder", model_kwargs={"dtype": "float32"}
    )
    if missing:
        raise loading.incomplete(source, missing, _NO_HEAD)
    return _from_cross_encoder(source, encoder)


def _from_transformers(source: Source, network: Any, tokenizer: Any) -> _Model:
    config, record = network.config, training_record(source, network.config)
    max_length = source.options.max_length or record.get("max_length", 0)
    network = network.float().to(source.options.device)
    reader = PairReader(network, loading.check_tokenizer(source, tokenizer), max_length)
    labels = label_names(config.id2label)
    activation = "none" if config.problem_type == "regression" else _of_logits(config, labels)
    return _Model(source, network, reader, labels, activation, record)


def _from_cross_encoder(source: Source, encoder: Any) -> _Model:
    first, *others = encoder
    templated = "message" in first.modality_config or encoder.default_prompt_name
    if others or templated or first.processing_kwargs:
        source = replace(source, options=replace(source.options, precision="float32"))
        config, record = encoder.config, training_record(source, encoder.config)
        loading.check_tokenizer(source, encoder.tokenizer)
        encoder = encoder.float().to(source.options.device)
        reader = CrossEncoderReader(encoder, source.options.max_length)
        if config.num_labels != encoder.num_labels:  # Its head is a module of its own.
            config = type(config)(num_labels=encoder.num_labels)
        labels = label_names(config.id2label)
        model = _Model(source, encoder, reader, labels, "", record)
    else:
        model = _from_transformers(source, encoder.model, encoder.tokenizer)
    own = encoder.activation_fn
    activation = {"Sigmoid": "sigmoid", "Identity": "none"}.get(type(own).__name__, own)
    # For several classes, a CrossEncoder leaves the probabilities to its caller.
    has_classes = len(model.labels) > 1 and encoder.config.problem_type != "regression"
    if activation == "none" and has_classes:
        activation = _of_logits(encoder.config, model.labels)
    return replace(model, activation=activation)


def _of_logits(config: Any, labels: list[str]) -> str:
    """Name the function that makes probabilities of a model's logits."""
    independent = len(labels) == 1 or config.problem_type == "multi_label_classification"
    return "sigmoid" if independent else "softmax"


def _paraphrase_output(model: _Model, label: str, request: Request) -> int:
    name, labels = model.source.name, model.labels
    if label:
        return named_class(label, labels)
    if (position := paraphrase_class(labels)) is not None or len(labels) == 1:
        return position or 0
    if (position := entailment_class(labels)) is not None:
        if request.split is None:  # An index is not cut, so it need not mean a paraphrase.
            return position
        raise InputError(
            f"{name} is an NLI model, and entailment in one direction is no paraphrase. Use nli:, "
            f'which asks in both, or set options to "{{label: {labels[position]}}}".'
        )
    raise unclear(name, "paraphrase", labels)


def _reading(model: _Model, position: int, kind: str, scale: int) -> _Reading:
    """Score one output as the model's library does, unless `kind` or `scale` says otherwise."""
    several = len(model.labels) > 1
    settings: dict[str, Any] = {"label": model.labels[position]} if several else {}
    if kind not in ("", "logit", "similarity"):
        raise unknown("kind of output", kind, ("logit", "similarity"))
    if scale:
        if kind == "logit" or model.activation == "softmax":
            raise InputError(f"{model.source.name} gives logits, so leave out the option scale.")
        return _Reading(
            lambda logits: logits[:, position] / scale,
            settings | {"scale": scale},
            scale=Scale(top=scale),
        )
    activation = model.activation
    if kind == "logit":
        activation = _of_logits(model.network.config, model.labels)
    elif kind:
        settings["kind"] = kind
    elif activation not in ("sigmoid", "softmax") or _rates(model):
        raise InputError(
            f'Say what the output of {model.source.name} is. Set options to "{{scale: 5}}" for a '
            'rating from 0 to 5, to "{kind: logit}" for a logit, or to "{kind: similarity}" to '
            "cut its library's own score at 0.5."
        )
    if activation != ("softmax" if several else "sigmoid"):
        settings["activation"] = getattr(activation, "__name__", str(activation))
    tensor = import_extra("torch", "models").from_numpy
    apply = _ACTIVATIONS.get(activation, lambda logits: activation(tensor(logits)).detach().numpy())
    return _Reading(
        lambda logits: apply(logits)[:, position], settings, scale=Scale(logit=kind == "logit")
    )


def _rates(model: _Model) -> bool:
    """Say whether an unnamed output looks like a rating from 0 up, which a config need not tell."""
    if len(model.labels) > 1 or paraphrase_class(model.labels) == 0:
        return False
    same, unrelated = model.reader.logits(model.network, _SAME_AND_UNRELATED, 1)[0][:, 0]
    return bool(same > 2 and unrelated > -1)


def _leaks(request: Request, model: _Model) -> bool:
    """Refuse a split that a fine-tuned model has learnt from, unless the user allows it."""
    if not (split := request.split):
        return False
    if shared := int(has_seen(model.record, request.data_dir, split).sum()):
        found = (
            f"The model's training data shares a sentence with {count(shared, 'pair')} of "
            f"{split.name}, so the figures may be too high."
        )
        if request.drop_overlap:
            raise InputError(
                f"{found} Fine-tune with that split in evaluate_on. To score it regardless, set "
                'options to "{drop_overlap: false}".'
            )
        warn(found)
    return bool(shared)


def _scorer(request: Request, family: str, model: _Model, reading: _Reading) -> Scorer:
    options, reader, record = model.source.options, model.reader, model.record
    settings = {**reading.settings, "max_length": reader.limit, "precision": options.precision}
    if isinstance(reader, CrossEncoderReader):
        settings["prefix"] = fingerprint(reader.prompt)[:12]
    if record:
        note(f"This is {record['base_model']}, fine-tuned on {record['trained_on']}.")
        settings |= {"drop_overlap": False} if _leaks(request, model) else {}
    fast_network = functools.cache(
        lambda: batching.in_bfloat16(model.network, lambda copy: copy.base_model)
    )

    def score(network: Any, pairs: Sequence[Pair]) -> tuple[Floats, Bools]:
        both = [*pairs, *(pair[::-1] for pair in pairs if reading.combine)]
        # A split may hold a pair in both orders itself, as most of PARAPHRASUS does.
        rows, distinct = pd.factorize(pd.Series(both))
        logits, truncated = reader.logits(network, distinct.tolist(), options.batch_tokens)
        scores = reading.to_score(logits)[rows]
        if reading.combine:
            scores = reading.combine(*np.split(scores, 2))
        return scores, truncated[rows[: len(pairs)]]

    def score_quickly(pairs: Sequence[Pair]) -> tuple[Floats, Bools]:
        rough, truncated = score(fast_network(), pairs)
        settled = batching.settle_near_threshold(
            rough, pairs, lambda near: score(model.network, near)[0], _MARGIN
        )
        return settled, truncated

    def compute(pairs: Sequence[Pair]) -> Chunks:
        context = record.get("context", 0) if family == "classifier" else 0
        excerpts = [batching.excerpt(pair, context) for pair in pairs]
        size = max(1, options.batch_tokens * _BATCHES_PER_CHUNK // _TOKENS_PER_PAIR)
        exact = options.precision == "float32"
        for positions, chunk in batching.chunks_by_length(excerpts, size):
            yield positions, *(score(model.network, chunk) if exact else score_quickly(chunk))

    return transformer_scorer(
        request,
        family,
        model.source,
        compute,
        [f"{{}} had more than {reader.limit} tokens and were truncated."],
        batching.variant(reader.pads, options.precision),
        kind="similarity" if settings.keys() & {"scale", "kind"} else "probability",
        settings=settings,
        trained_on=record.get("trained_on", "unknown"),
        base_model=record.get("base_model", ""),
        scale=reading.scale,
        has_seen=functools.partial(has_seen, record, request.data_dir)
        if record.get("sentences")
        else None,
        description=_DESCRIPTIONS[family],
    )
