"""Cross-encoders: `classifier:` reads a pair once, and `nli:` in both directions."""

import copy
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from paws_utils._core.errors import InputError, some
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, warn
from paws_utils._core.text import Pair
from paws_utils._hf import batching, loading
from paws_utils._hf.loading import ModelOptions, Source
from paws_utils._stats import Bools, Floats
from paws_utils.pairs import SENTENCES
from paws_utils.scorers._cache import Chunks, transformer_scorer
from paws_utils.scorers._scorer import Request, ScoreKind, Scorer

# A probability this near 0.5 in bfloat16 is computed again in float32.
_MARGIN = 0.15
_BATCHES_PER_CHUNK = 16
_TOKENS_PER_PAIR = 64


@dataclass(frozen=True)
class _Reading:
    """How logits become a score. With `combine`, both orders are read and it joins their scores."""

    to_score: Callable[[Floats], Floats]
    settings: dict[str, Any]
    combine: Callable[[Floats, Floats], Floats] | None = None


def build_classifier(
    request: Request,
    *,
    label: str = "",
    scale: int = 0,
    both_orders: bool | None = None,
    shared: ModelOptions,
) -> Scorer:
    """Take the probability of the paraphrase class, or a regression's output over `scale`."""
    if hasattr(request.loaded, "activation_fn") and not _is_plain(request.loaded):
        if both_orders:
            raise InputError("This CrossEncoder has a prompt or template. Leave out both_orders.")
        return _through_predict(request, label, scale, shared)
    source, model, tokenizer = _load(request, shared)
    record = loading.training_record(source, model.config)
    reading = _head(model.config, source.name, label, scale)
    if record.get("both_orders") if both_orders is None else both_orders:
        settings = {**reading.settings, "both_orders": True}
        reading = _Reading(reading.to_score, settings, lambda one, other: (one + other) / 2)
    if record:
        note(f"This is {record['base_model']}, fine-tuned on {record['trained_on']}.")
        if request.split:
            loading.warn_of_overlap(record, request.split)
    return _scorer(request, "classifier", source, model, tokenizer, reading, record)


def build_nli(request: Request, *, label: str = "", shared: ModelOptions) -> Scorer:
    """Take the smaller of the probabilities that each sentence entails the other."""
    source, model, tokenizer = _load(request, shared)
    names = loading.label_names(model.config.id2label)
    if len(names) == 1:
        raise InputError(f"{source.name} has one output and no entailment class. Use classifier:.")
    position = loading.named_class(label, names) if label else loading.entailment_class(names)
    if position is None:
        raise loading.unclear(source.name, "entailment", names)
    reading = replace(_probability_of(position, names), combine=np.minimum)
    return _scorer(request, "nli", source, model, tokenizer, reading, {})


def _load(request: Request, options: ModelOptions) -> tuple[Source, Any, Any]:
    if (loaded := request.loaded) is None:
        source = loading.find_model(request.argument, options)
        fix = "Fine-tune it with 05_finetune first, or score it with embedding: or llm:."
        model = loading.load_trained(source, "AutoModelForSequenceClassification", fix)
        return source, model, loading.load_tokenizer(source)
    # A pipeline or a CrossEncoder. Scoring adds hooks and a pad token, so it works on a copy.
    model, tokenizer = copy.deepcopy((loaded.model, loaded.tokenizer))
    own_length = getattr(loaded, "_preprocess_params", {}).get("max_length")
    options = replace(options, max_length=options.max_length or own_length or 0)
    source = loading.describe_loaded(model, model.name_or_path, options)
    return source, model.float(), loading.check_tokenizer(source, tokenizer)


def _is_plain(cross_encoder: Any) -> bool:
    """Say whether a CrossEncoder is only a classifier, with no prompt, template or further head."""
    first, *others = cross_encoder
    templated = "message" in first.modality_config or cross_encoder.default_prompt_name
    return not (others or templated or first.processing_kwargs)


def _through_predict(request: Request, label: str, scale: int, options: ModelOptions) -> Scorer:
    """Let a CrossEncoder compute its logits in its own way."""
    if options != ModelOptions():
        raise InputError("Set the device, precision and length on this CrossEncoder itself.")
    model = copy.deepcopy(request.loaded)
    source = loading.describe_loaded(model, model.model.name_or_path, options)
    config = model.config
    if config.num_labels != model.num_labels:  # Its head is a module of its own.
        config = type(config)(num_labels=model.num_labels)
    reading = _head(config, source.name, label, scale)

    def predict(pairs: pd.DataFrame) -> Floats:
        texts = pairs[SENTENCES].to_numpy().tolist()
        logits = model.predict(texts, activation_fn=lambda logits: logits)
        return reading.to_score(np.reshape(logits, (-1, model.num_labels)).astype(float))

    revision = fingerprint(source.revision, model.prompts.get(model.default_prompt_name))[:12]
    kind: ScoreKind = "similarity" if scale else "probability"
    return Scorer(predict, kind, f"CrossEncoder {source.name}", revision, settings=reading.settings)


def _probability_of(position: int, names: list[str]) -> _Reading:
    return _Reading(lambda logits: softmax(logits, axis=1)[:, position], {"label": names[position]})


def _head(config: Any, model: str, label: str, scale: int) -> _Reading:
    """Find which output means a paraphrase, and warn of what had to be assumed."""
    names = loading.label_names(config.id2label)
    if len(names) == 1:
        if label:
            raise InputError(f"{model} has one output, so leave out the option label.")
        if scale:
            return _Reading(lambda logits: logits[:, 0] / scale, {"scale": scale})
        if loading.paraphrase_class(names) != 0 or config.problem_type == "regression":
            warn(
                f"{model} has one output, which is taken as the logit of a paraphrase. If it is a "
                'rating instead, such as 0 to 5, set options to "{scale: 5}".'
            )
        return _Reading(lambda logits: expit(logits[:, 0]), {})
    if scale:
        raise InputError(f"{model} has {len(names)} classes, so leave out the option scale.")
    position = loading.named_class(label, names) if label else loading.paraphrase_class(names)
    if position is None:
        if len(names) > 2:
            raise loading.unclear(model, "paraphrase", names)
        position = 1
        warn(
            f"The labels of {model} ({some(names)}) do not say which one means paraphrase, so "
            f"{names[1]} is assumed. Set the option label to confirm or change that."
        )
    elif not label and position == loading.entailment_class(names):
        warn("Entailment is taken to mean paraphrase. nli: asks for it in both directions.")
    return _probability_of(position, names)


def _scorer(
    request: Request,
    family: str,
    source: Source,
    model: Any,
    tokenizer: Any,
    reading: _Reading,
    record: dict[str, Any],
) -> Scorer:
    options = source.options
    max_length = options.max_length or record.get("max_length", 0)
    reader = batching.PairReader(model.to(options.device), tokenizer, max_length)
    fast_model = functools.cache(lambda: batching.in_bfloat16(model, lambda copy: copy.base_model))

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
        rough, truncated = score(fast_model(), pairs)
        settled = batching.settle_near_threshold(
            rough, pairs, lambda near: score(model, near)[0], _MARGIN
        )
        return settled, truncated

    def compute(pairs: Sequence[Pair]) -> Chunks:
        excerpts = [batching.excerpt(pair, record.get("context", 0)) for pair in pairs]
        size = max(1, options.batch_tokens * _BATCHES_PER_CHUNK // _TOKENS_PER_PAIR)
        exact = options.precision == "float32"
        for positions, chunk in batching.chunks_by_length(excerpts, size):
            yield positions, *(score(model, chunk) if exact else score_quickly(chunk))

    return transformer_scorer(
        request,
        family,
        source,
        compute,
        [f"{{}} had more than {reader.limit} tokens and were truncated."],
        kind="similarity" if "scale" in reading.settings else "probability",
        settings={**reading.settings, "max_length": reader.limit, "precision": options.precision},
        trained_on=record.get("trained_on", "unknown"),
        base_model=record.get("base_model", ""),
        pads=reader.pads,
    )
