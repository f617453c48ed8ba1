"""Scoring in bfloat16, with the predictions of float32."""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paws_utils._core.errors import import_extra
from paws_utils._core.text import Pair
from paws_utils._stats import Floats
from paws_utils._stats.measures import THRESHOLD
from paws_utils.scorers._transformers.loading import quiet
from paws_utils.scorers._transformers.source import ModelOptions, choose_precision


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
    body.forward = functools.partial(_with_float32_states, body.forward)
    if pooler is not None:
        body.pooler = pooler
        pooler.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
    return fast


def _with_float32_states(forward: Callable[..., Any], *inputs: Any, **named: Any) -> Any:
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
    is_settled = np.zeros(len(rough), dtype=bool)
    while len(near := np.flatnonzero((distance <= margin) & ~is_settled)):
        scores[near], is_settled[near] = exact([pairs[row] for row in near.tolist()]), True
        margin = max(margin, 2 * float(np.nan_to_num(np.abs(scores - rough)).max()))
    return scores


def speed_advice(options: ModelOptions, device: str) -> str:
    """Word the note for a long run that takes float32 by default, where bfloat16 is native."""
    if options.precision or device != "cpu" or choose_precision("auto", device) == "float32":
        return ""
    return (
        "The model ran in float32. This processor has bfloat16, with which the option "
        "precision: auto is about three times as fast."
    )


def cache_variants(pads: bool, precision: str) -> list[str]:
    """Name the two ways of computing in which the first release gave other scores."""
    variants = [] if pads else ["unpadded"]
    return [*variants, "as loaded"] if precision == "bfloat16" else variants
