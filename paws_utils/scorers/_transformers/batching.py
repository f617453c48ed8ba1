"""Batches of inputs of like length, which waste little work on padding."""

import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from paws_utils._core.errors import InputError, import_extra
from paws_utils._core.text import Pair
from paws_utils._stats import Floats, Ints

Output = TypeVar("Output")

# No token is this long, so text past it cannot fit and need not be tokenised.
CHARACTERS_PER_TOKEN = 100
# Of unlike lengths, so that a batch of them is padded.
PROBE_PAIRS = [("a", "a"), ("the cat", "a dog was"), ("it was in the house by a river " * 2, "it")]
_DOES_NOT_FIT = (
    "The device ran out of memory on a single input. Close other programs that use it, lower "
    "max_length, or set device to cpu."
)


@dataclass
class Batcher:
    """Runs a model on batches of at most `tokens` tokens, padding included.

    When the device runs out of memory, the batch is halved, and later ones stay that small.
    With `keeps_order`, the rows within a batch are in the order of the inputs.
    """

    tokens: int = sys.maxsize
    keeps_order: bool = False

    def map(
        self,
        model: Callable[[Ints], Output],
        lengths: Sequence[int],
        kinds: Sequence[Hashable] = (),
    ) -> Iterator[tuple[Ints, Output]]:
        """Yield the positions in each batch and the model's output for them, longest first.

        If the inputs have `kinds`, only those of one kind share a batch.
        """
        by_kind = defaultdict(list)
        for row in np.argsort(np.negative(lengths), kind="stable").tolist():
            by_kind[kinds[row] if kinds else None].append(row)
        for waiting in map(np.array, by_kind.values()):
            while len(waiting):
                width = max(1, lengths[waiting[0]])
                rows = waiting[: max(1, self.tokens // width)]
                if self.keeps_order:
                    rows = np.sort(rows)
                try:
                    output = model(rows)
                except RuntimeError as error:
                    # Apple's GPUs raise a plain RuntimeError, so the message has to tell.
                    if "out of memory" not in str(error).lower():
                        raise
                    if len(rows) == 1:
                        raise InputError(_DOES_NOT_FIT) from error
                    self.tokens = len(rows) // 2 * width
                else:
                    yield rows, output
                    waiting = waiting[len(rows) :]


def same_outputs(one: Floats, other: Floats) -> bool:
    """Say whether two ways of running a model differ by rounding alone."""
    return one.shape == other.shape and np.allclose(one, other, rtol=1e-5, atol=1e-5)


def ignores_padding(outputs: Callable[[Batcher], Floats]) -> bool:
    """Say whether a model gives the same outputs in a padded batch as one input at a time.

    Many architectures read padding: XLNet takes the last position, a Llama classifier looks for
    its config's pad token, and ConvBERT and FNet mix all positions.
    """
    return same_outputs(outputs(Batcher(1)), outputs(Batcher()))


def chunks_by_length(pairs: Sequence[Pair], size: int) -> Iterator[tuple[Ints, list[Pair]]]:
    """Yield positions and pairs of like length, longest first so that memory runs out early."""
    order = np.argsort([-len(first) - len(second) for first, second in pairs], kind="stable")
    for start in range(0, len(order), size):
        positions = order[start : start + size]
        yield positions, [pairs[position] for position in positions]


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
