"""Cross-encoders: `classifier:` reads a pair once, and `nli:` in both directions."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from paws_utils._core.errors import InputError, some
from paws_utils._core.parameters import as_flag, as_integer
from paws_utils._core.text import Pair
from paws_utils._hf import batching, labels, loading
from paws_utils._hf.batching import excerpt, pair_logits
from paws_utils._hf.loading import overlap_warnings, training_record
from paws_utils._stats import Bools, Floats
from paws_utils.scorers._cache import Chunks, cached_scorer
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
    context: int = 0
    kind: ScoreKind = "probability"


def build_classifier(
    request: Request,
    *,
    label: object = "",
    scale: object = 0,
    both_orders: object = None,
    revision: str = "",
    trust_remote_code: object = False,
    max_length: object = 0,
    precision: str = "auto",
    device: str = "auto",
    batch_tokens: object = 0,
) -> Scorer:
    """Take the probability of the paraphrase class, or a regression's output over `scale`."""
    source = loading.find_model(request.argument, revision, trust_remote_code)
    model = _load(source)
    record = training_record(source, model.config)
    to_score, settings, warnings = _head(
        model.config, source.name, label, as_integer(scale, "scale")
    )
    both_orders = record.get("both_orders", False) if both_orders is None else both_orders
    if both := as_flag(both_orders, "both_orders"):
        settings["both_orders"] = True
    reading = _Reading(
        to_score,
        settings,
        combine=(lambda forward, backward: (forward + backward) / 2) if both else None,
        context=record.get("context", 0),
        kind="similarity" if "scale" in settings else "probability",
    )
    max_length = max_length or record.get("max_length", 0)
    scorer = _scorer(source, model, reading, max_length, precision, device, batch_tokens)
    scorer.model = f"classifier:{source.name}"
    scorer.trained_on = record.get("trained_on", scorer.trained_on)
    scorer.warnings += warnings + overlap_warnings(record, request.split)
    if record:
        scorer.notes.append(f"This is {record['base_model']}, fine-tuned on {scorer.trained_on}.")
    return scorer


def build_nli(
    request: Request,
    *,
    label: object = "",
    revision: str = "",
    trust_remote_code: object = False,
    max_length: object = 0,
    precision: str = "auto",
    device: str = "auto",
    batch_tokens: object = 0,
) -> Scorer:
    """Take the smaller of the probabilities that each sentence entails the other."""
    source = loading.find_model(request.argument, revision, trust_remote_code)
    model = _load(source)
    names = labels.label_names(model.config.id2label)
    if len(names) == 1:
        raise InputError(f"{source.name} has one output and no entailment class. Use classifier:.")
    position = labels.entailment_class(names) if label == "" else labels.named_class(label, names)
    if position is None:
        raise labels.unclear(source.name, "entailment", names)
    reading = _Reading(_probability_of(position), {"label": names[position]}, np.minimum)
    scorer = _scorer(source, model, reading, max_length, precision, device, batch_tokens, "nli")
    scorer.model = f"nli:{source.name}"
    return scorer


def _load(source: loading.Source) -> Any:
    fix = "Fine-tune it with 05_finetune first, or score it with embedding: or llm:."
    return loading.load_trained(source, "AutoModelForSequenceClassification", fix)


def _probability_of(position: int) -> Callable[[Floats], Floats]:
    return lambda logits: np.asarray(softmax(logits, axis=1)[:, position])


def _head(
    config: Any, model: str, label: object, scale: int
) -> tuple[Callable[[Floats], Floats], dict[str, Any], list[str]]:
    """Return the function from logits to scores, its settings, and what had to be assumed."""
    names = labels.label_names(config.id2label)
    if len(names) == 1:
        if label != "":
            raise InputError(f"{model} has one output, so leave out the option label.")
        if scale:
            return lambda logits: logits[:, 0] / scale, {"scale": scale}, []
        assumption = (
            f"{model} has one output, which is taken as the logit of a paraphrase. If it is a "
            'rating instead, such as 0 to 5, set options to "{scale: 5}".'
        )
        told = labels.paraphrase_class(names) == 0 and config.problem_type != "regression"
        return lambda logits: np.asarray(expit(logits[:, 0])), {}, [] if told else [assumption]
    if scale:
        raise InputError(f"{model} has {len(names)} classes, so leave out the option scale.")
    warnings = []
    position = labels.paraphrase_class(names) if label == "" else labels.named_class(label, names)
    if position is None:
        if len(names) > 2:
            raise labels.unclear(model, "paraphrase", names)
        position = 1
        warnings.append(
            f"The labels of {model} ({some(names)}) do not say which one means paraphrase, so "
            f"{names[1]} is assumed. Set the option label to confirm or change that."
        )
    elif label == "" and position == labels.entailment_class(names):
        warnings.append(
            "Entailment is taken to mean paraphrase. nli: asks for it in both directions."
        )
    return _probability_of(position), {"label": names[position]}, warnings


def _scorer(
    source: loading.Source,
    model: Any,
    reading: _Reading,
    max_length: object,
    precision: str,
    device: str,
    batch_tokens: object,
    family: str = "classifier",
) -> Scorer:
    tokenizer = loading.load_tokenizer(source, model.config)
    limit = loading.token_limit(max_length, tokenizer, model.config)
    device = loading.choose_device(device)
    precision = loading.choose_precision(precision, device)
    tokens = batching.batch_size(batch_tokens, device)
    batching.skip_unread_work(model.to(device))
    fast_model = functools.cache(lambda: batching.in_bfloat16(model, lambda copy: copy.base_model))

    def score(network: Any, pairs: Sequence[Pair]) -> tuple[Floats, Bools]:
        both = [*pairs, *(pair[::-1] for pair in pairs if reading.combine)]
        logits, truncated = pair_logits(network, tokenizer, both, limit, tokens)
        scores = reading.to_score(logits)
        if reading.combine:
            scores = reading.combine(*np.split(scores, 2))
        return scores, truncated[: len(pairs)]

    def score_quickly(pairs: Sequence[Pair]) -> tuple[Floats, Bools]:
        rough, truncated = score(fast_model(), pairs)
        settled = batching.settle_near_threshold(
            rough, lambda near: score(model, [pairs[row] for row in near])[0], _MARGIN
        )
        return settled, truncated

    def compute(pairs: Sequence[Pair]) -> Chunks:
        excerpts = [excerpt(pair, reading.context) for pair in pairs]
        size = max(1, tokens * _BATCHES_PER_CHUNK // _TOKENS_PER_PAIR)
        for positions, chunk in batching.chunks_by_length(excerpts, size):
            yield (
                positions,
                *(score(model, chunk) if precision == "float32" else score_quickly(chunk)),
            )

    remark = f"{{}} had more than {limit} tokens and were truncated."
    scorer = cached_scorer(compute, reading.kind, [family, source.revision], [remark])
    scorer.revision = source.revision
    scorer.settings = {**reading.settings, "max_length": limit, "precision": precision}
    return scorer
