"""How a transformer reads pairs, in scoring and in fine-tuning, and what makes that quick."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

from paws_utils._core.errors import import_extra
from paws_utils._core.parameters import as_integer
from paws_utils._core.text import Pair
from paws_utils._stats import Bools, Floats, Ints

# Classifiers whose head reads the first token alone, and whose layers are laid out like BERT's.
_FIRST_TOKEN_MODELS = {"bert", "camembert", "deberta-v2", "electra", "roberta", "xlm-roberta"}
_THRESHOLD = 0.5


def batch_size(batch_tokens: object, device: str) -> int:
    """Return the tokens in a batch. On a CPU, small batches stay in the processor's cache."""
    return as_integer(batch_tokens, "batch_tokens") or (1024 if device == "cpu" else 16384)


def chunks_by_length(pairs: Sequence[Pair], size: int) -> Iterator[tuple[Ints, list[Pair]]]:
    """Yield positions and pairs of like length, longest first so that memory runs out early."""
    order = np.argsort([-len(first) - len(second) for first, second in pairs], kind="stable")
    for start in range(0, len(order), size):
        positions = order[start : start + size]
        yield positions, [pairs[position] for position in positions]


def batches(lengths: Sequence[int], tokens: int) -> Iterator[Ints]:
    """Yield the positions of inputs of like length, with at most `tokens` tokens once padded."""
    order = np.argsort(np.negative(lengths), kind="stable")
    while len(order):
        rows = max(1, tokens // max(1, lengths[order[0]]))
        yield order[:rows]
        order = order[rows:]


def padded(tokenizer: Any, encoded: Any, rows: Ints, device: Any) -> dict[str, Any]:
    """Turn some rows of a tokenizer's lists into tensors, padded on the right."""
    torch = import_extra("torch", "models")
    fillers = {"input_ids": tokenizer.pad_token_id, "token_type_ids": tokenizer.pad_token_type_id}
    width = max(len(encoded["input_ids"][row]) for row in rows)
    tensors = {}
    for name, lists in encoded.items():
        block = np.full((len(rows), width), fillers.get(name) or 0, dtype=np.int64)
        for line, row in zip(block, rows, strict=True):
            line[: len(lists[row])] = lists[row]
        tensors[name] = torch.from_numpy(block).to(device)
    return tensors


def skip_unread_work(classifier: Any) -> None:
    """Make a classifier leave out what cannot reach its logits."""
    if classifier.config.model_type not in _FIRST_TOKEN_MODELS:
        return
    layers = classifier.base_model.encoder.layer
    layers[-1].attention.output.register_forward_pre_hook(_first_token)
    for layer in layers:
        if getattr(layer.attention.self, "position_buckets", 0) > 0:
            layer.attention.self.register_forward_pre_hook(_near_positions, with_kwargs=True)


def _first_token(module: Any, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """After the last attention, no other token can affect the first."""
    return tuple(states[:, :1] for states in inputs)


def _near_positions(attention: Any, inputs: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """DeBERTa projects hundreds of relative positions, of which a short input uses a few."""
    middle = attention.position_buckets
    span = attention.pos_ebd_size = min(inputs[0].shape[1], middle)
    return inputs, {
        **named,
        "rel_embeddings": named["rel_embeddings"][middle - span : middle + span],
    }


def in_bfloat16(model: Any, body_of: Callable[[Any], Any]) -> Any:
    """Copy a model, with its body in bfloat16. Pooling and heads stay in float32."""
    torch = import_extra("torch", "models")
    fast = copy.deepcopy(model)
    body = body_of(fast)
    pooler = copy.deepcopy(getattr(body, "pooler", None))
    body.to(torch.bfloat16).register_forward_hook(_float32_states)
    if pooler is not None:
        body.pooler = pooler
        pooler.register_forward_pre_hook(_float32_input)
    return fast


def _float32_input(module: Any, inputs: tuple[Any, ...]) -> Any:
    return inputs[0].float()


def _float32_states(module: Any, inputs: Any, output: Any) -> None:
    output["last_hidden_state"] = output["last_hidden_state"].float()


def settle_near_threshold(rough: Floats, exact: Callable[[Ints], Floats], margin: float) -> Floats:
    """Replace the scores within `margin` of 0.5 by those that `exact` gives for their positions.

    A model may be rougher than the margin allows for, so it grows to twice the largest error seen.
    """
    scores = rough.copy()
    distance = np.nan_to_num(np.abs(rough - _THRESHOLD))
    settled = np.zeros(len(rough), dtype=bool)
    while len(near := np.flatnonzero((distance <= margin) & ~settled)):
        scores[near], settled[near] = exact(near), True
        margin = max(margin, 2 * float(np.nan_to_num(np.abs(scores - rough)).max()))
    return scores


# No token is this long, so text past it cannot fit and need not be tokenised.
CHARACTERS_PER_TOKEN = 100


def excerpt(pair: Pair, context: int) -> Pair:
    """Cut the words that both sentences start or end with down to `context`; 0 keeps them all."""
    if not context:
        return pair
    first, second = pair[0].split(), pair[1].split()
    start = Prefix.similarity(first, second)
    end = Postfix.similarity(first[start:], second[start:])
    start, end = max(start - context, 0), max(end - context, 0)
    return " ".join(first[start : len(first) - end]), " ".join(second[start : len(second) - end])


def encode(tokenizer: Any, pairs: Sequence[Pair], max_length: int) -> tuple[Any, Bools]:
    """Tokenise pairs without padding, and say which were truncated."""
    longest = max_length * CHARACTERS_PER_TOKEN
    first, second = ([text[:longest] for text in side] for side in zip(*pairs, strict=True))
    encoded = dict(tokenizer(first, second, verbose=False))
    too_long = np.array([len(ids) > max_length for ids in encoded["input_ids"]])
    for row in np.flatnonzero(too_long):
        shorter = tokenizer([first[row]], [second[row]], truncation=True, max_length=max_length)
        for name, lists in encoded.items():
            lists[row] = shorter[name][0]
    return encoded, too_long | np.array([max(map(len, pair)) > longest for pair in pairs])


def pair_logits(
    model: Any, tokenizer: Any, pairs: Sequence[Pair], max_length: int, batch_tokens: int
) -> tuple[Floats, Bools]:
    """Return a row of logits for each pair, and whether it was truncated."""
    torch = import_extra("torch", "models")
    encoded, truncated = encode(tokenizer, pairs, max_length)
    logits = np.empty((len(pairs), model.config.num_labels))
    lengths = [len(ids) for ids in encoded["input_ids"]]
    # BART finds its last token by counting end marks, which a user's "</s>" would put out of step.
    end_marks = [ids.count(tokenizer.eos_token_id) for ids in encoded["input_ids"]]
    with torch.inference_mode():
        for marks in set(end_marks):
            alike = np.flatnonzero(np.equal(end_marks, marks))
            for batch in batches([lengths[row] for row in alike], batch_tokens):
                inputs = padded(tokenizer, encoded, alike[batch], model.device)
                logits[alike[batch]] = model(**inputs).logits.float().cpu().numpy()
    return logits, truncated
