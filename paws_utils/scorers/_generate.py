"""A local language model writes its replies."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from paws_utils._core.errors import import_extra
from paws_utils._hf.batching import batches
from paws_utils.scorers._answers import CUT_OFF, TOO_LONG
from paws_utils.scorers._judge import TOP_LOGPROBS, Replies, Reply

# The model's own settings may sample, or penalise the yes and no that the prompt holds.
_GREEDY = {"do_sample": False, "num_beams": 1, "repetition_penalty": 1.0, "no_repeat_ngram_size": 0}


def generate_replies(
    model: Any,
    tokenizer: Any,
    max_tokens: int,
    stop: str,
    batch_tokens: int,
    limit: int,
    prompts: Sequence[list[int]],
) -> Replies:
    """Write the likeliest token each time, up to the text `stop` if there is one.

    A batch holds prompts of one length, so it needs no padding. One of more than `limit` tokens
    goes unanswered.
    """
    ends = [*np.ravel(model.generation_config.eos_token_id), tokenizer.eos_token_id]
    ends = [int(token) for token in ends if token is not None]
    spell = functools.cache(lambda token: tokenizer.decode([token]))
    rules: dict[str, Any] = _GREEDY | {"max_new_tokens": max_tokens, "eos_token_id": ends or None}
    rules |= {"pad_token_id": min(ends, default=0)}
    rules |= {"stop_strings": stop, "tokenizer": tokenizer} if stop else {}
    lengths = np.array([len(prompt) for prompt in prompts])
    yield from ((row, Reply("", TOO_LONG)) for row in np.flatnonzero(lengths > limit).tolist())
    for length in np.unique(lengths[lengths <= limit]).tolist():
        alike = np.flatnonzero(lengths == length)
        for batch in batches([length + max_tokens] * len(alike), batch_tokens):
            rows = alike[batch].tolist()
            written = _steps(model, [prompts[row] for row in rows], rules)
            for row, steps in zip(rows, written, strict=True):
                said = list(itertools.takewhile(lambda step: step[0] not in ends, steps))
                text = tokenizer.decode([i for i, _, _ in said if i != tokenizer.bos_token_id])
                tokens = [
                    (spell(chosen), list(zip(map(spell, others), logprobs, strict=True)))
                    for chosen, others, logprobs in said
                ]
                ended, finish = (CUT_OFF, "length") if len(said) == max_tokens else ("", "stop")
                yield row, Reply(text, ended, finish, None, length, len(said), tokens)


def _steps(
    model: Any, prompts: list[list[int]], rules: dict[str, Any]
) -> list[list[tuple[int, list[int], list[float]]]]:
    """Return, by prompt and step: the token, the likeliest tokens, and their log-probabilities."""
    torch = import_extra("torch", "models")
    likeliest = []

    def record(_: Any, logits: Any) -> Any:
        likeliest.append(logits.cpu().double().log_softmax(-1).topk(TOP_LOGPROBS))
        return logits

    ids = torch.tensor(prompts, device=model.device)
    head = model.get_output_embeddings()
    with head.register_forward_pre_hook(lambda _, states: states[0].float()):
        mask = torch.ones_like(ids)
        written = model.generate(ids, attention_mask=mask, logits_processor=[record], **rules)
    logprobs, others = (torch.stack(part, dim=1).tolist() for part in zip(*likeliest, strict=True))
    rows = zip(written[:, -len(likeliest) :].tolist(), others, logprobs, strict=True)
    return [list(zip(*row, strict=True)) for row in rows]
