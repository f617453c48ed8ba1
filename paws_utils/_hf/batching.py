"""How a transformer reads pairs, in scoring and in fine-tuning, and what makes that quick."""

import copy
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

from paws_utils._core.errors import import_extra
from paws_utils._core.text import Pair
from paws_utils._hf.loading import quiet, token_limit
from paws_utils._stats import Bools, Floats, Ints
from paws_utils._stats.measures import THRESHOLD

# Classifiers whose head reads the first token alone, and whose layers are laid out like BERT's.
_FIRST_TOKEN_MODELS = {"bert", "camembert", "deberta-v2", "electra", "roberta", "xlm-roberta"}
# No token is this long, so text past it cannot fit and need not be tokenised.
CHARACTERS_PER_TOKEN = 100
ONE_BATCH = 10**9
# Of unlike lengths, so that a batch of them is padded.
PROBE_PAIRS = [("a", "a"), ("the cat", "a dog was"), ("it was in the house by a river " * 2, "it")]


def ignores_padding(outputs: Callable[[int], Floats]) -> bool:
    """Say whether `outputs(batch_tokens)` is the same one input at a time as in a padded batch.

    Many architectures read padding: XLNet takes the last position, a Llama classifier looks for
    its config's pad token, and ConvBERT and FNet mix all positions.
    """
    return np.allclose(outputs(1), outputs(ONE_BATCH), rtol=1e-5, atol=1e-5)


def variant(pads: bool, precision: str) -> list[str]:
    """Name, for the cache, batches without padding and the copy that `in_bfloat16` makes."""
    return ["unpadded"] * (not pads) + ["as loaded"] * (precision == "bfloat16")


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


def _skip_unread_work(classifier: Any) -> None:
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
    # A cast would round all buffers, while loading spares some, such as the rotary frequencies.
    with quiet():
        loaded = type(body).from_pretrained(
            None, config=copy.deepcopy(body.config), state_dict=body.state_dict(), dtype="bfloat16"
        )
    body.to(torch.bfloat16)
    for name, buffer in loaded.named_buffers():
        body.get_buffer(name).data = buffer.to(body.device)
    # Not a hook, since sentence-transformers calls forward itself.
    body.forward = functools.partial(_float32_states, body.forward)
    if pooler is not None:
        body.pooler = pooler
        pooler.register_forward_pre_hook(_float32_input)
    return fast


def _float32_input(module: Any, inputs: tuple[Any, ...]) -> Any:
    return inputs[0].float()


def _float32_states(forward: Callable[..., Any], *inputs: Any, **named: Any) -> Any:
    output = forward(*inputs, **named)
    output["last_hidden_state"] = output["last_hidden_state"].float()
    return output


def settle_near_threshold(
    rough: Floats, pairs: Sequence[Pair], exact: Callable[[list[Pair]], Floats], margin: float
) -> Floats:
    """Replace the scores within `margin` of 0.5 by those that `exact` gives for their pairs.

    A model may be rougher than the margin allows for, so it grows to twice the largest error seen.
    """
    scores = rough.copy()
    distance = np.nan_to_num(np.abs(rough - THRESHOLD))
    settled = np.zeros(len(rough), dtype=bool)
    while len(near := np.flatnonzero((distance <= margin) & ~settled)):
        scores[near], settled[near] = exact([pairs[row] for row in near.tolist()]), True
        margin = max(margin, 2 * float(np.nan_to_num(np.abs(scores - rough)).max()))
    return scores


def excerpt(pair: Pair, context: int) -> Pair:
    """Cut the words that both sentences start or end with down to `context`; 0 keeps them all."""
    if not context:
        return pair
    first, second = pair[0].split(), pair[1].split()
    start = Prefix.similarity(first, second)
    end = Postfix.similarity(first[start:], second[start:])
    start, end = max(start - context, 0), max(end - context, 0)
    return " ".join(first[start : len(first) - end]), " ".join(second[start : len(second) - end])


def _encode(tokenizer: Any, pairs: Sequence[Pair], max_length: int) -> tuple[Any, Bools]:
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


class PairReader:
    """Feeds pairs to a classifier in batches that give the logits of one pair at a time."""

    def __init__(self, model: Any, tokenizer: Any, max_length: int) -> None:
        self.tokenizer = tokenizer
        self.limit = token_limit(max_length, tokenizer, model.config)
        config = model.config.get_text_config()
        if getattr(config, "pad_token_id", None) is None:
            # A decoder reads the last token that is not padding, and refuses a batch without one.
            pad = tokenizer.pad_token_id
            config.pad_token_id = -1 if pad in (None, tokenizer("a", "a").input_ids[-1]) else pad
        _skip_unread_work(model)
        self.pads = True
        self.pads = ignores_padding(lambda tokens: self.logits(model, PROBE_PAIRS, tokens)[0])

    def forward(self, model: Any, pairs: Sequence[Pair], tokens: int) -> tuple[Any, Bools]:
        """Return a tensor with a row of logits for each pair, and which pairs were truncated."""
        torch = import_extra("torch", "models")
        encoded, truncated = _encode(self.tokenizer, pairs, self.limit)
        lengths = np.array([len(ids) for ids in encoded["input_ids"]])
        # BART needs as many end marks in each row of a batch, and a user's "</s>" is one more.
        end_marks = [ids.count(self.tokenizer.eos_token_id) for ids in encoded["input_ids"]]
        kinds = np.c_[end_marks, lengths * (not self.pads)]
        logits = torch.empty(len(pairs), model.config.num_labels, device=model.device)
        for kind in np.unique(kinds, axis=0):
            alike = np.flatnonzero((kinds == kind).all(axis=1))
            for batch in batches(lengths[alike].tolist(), tokens):
                rows = np.sort(alike[batch])
                inputs = padded(self.tokenizer, encoded, rows, model.device)
                logits[rows] = model(**inputs).logits.float()
        return logits, truncated

    def logits(self, model: Any, pairs: Sequence[Pair], tokens: int) -> tuple[Floats, Bools]:
        """Return the same as an array, without dropout or gradients."""
        with import_extra("torch", "models").no_grad():
            logits, truncated = self.forward(model.eval(), pairs, tokens)
        return logits.cpu().double().numpy(), truncated


class CrossEncoderReader:
    """Lets a CrossEncoder with a prompt, a template or a head of its own compute its logits."""

    def __init__(self, model: Any, max_length: int) -> None:
        if max_length:
            model.max_seq_length = token_limit(max_length, model.tokenizer, model.config)
        self.limit: int = model.max_seq_length
        self.prompt: str = model.prompts.get(model.default_prompt_name) or ""
        self.pads = True
        self.pads = ignores_padding(lambda tokens: self.logits(model, PROBE_PAIRS, tokens)[0])

    def logits(self, model: Any, pairs: Sequence[Pair], tokens: int) -> tuple[Floats, Bools]:
        """Return a row of logits for each pair, and which pairs reached the limit on length."""
        inputs = (model.preprocess([pair], prompt=self.prompt or None) for pair in pairs)
        lengths = [one["input_ids"].shape[-1] for one in inputs]
        logits = np.empty((len(pairs), model.num_labels))
        for rows in batches(lengths, tokens if self.pads else 1):
            batch = [pairs[row] for row in rows.tolist()]
            raw = model.predict(batch, batch_size=len(batch), activation_fn=lambda logits: logits)
            logits[rows] = raw.reshape(len(batch), -1)
        return logits, np.array(lengths) >= self.limit
