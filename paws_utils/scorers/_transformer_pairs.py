"""How a cross-encoder reads a pair, in scoring and in fine-tuning alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

from paws_utils._arrays import Bools, Floats
from paws_utils._errors import import_extra
from paws_utils.scorers._cache import Pair
from paws_utils.scorers._transformer_speed import batches, padded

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
