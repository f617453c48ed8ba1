"""`llm:` weighs "yes" against "no" as a local language model's first token, or reads its reply."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

from paws_utils._core.checks import Count, Flag
from paws_utils._core.errors import InputError
from paws_utils._core.text import Pair, composed_pairs
from paws_utils._stats import Floats
from paws_utils.scorers._answers import Choice
from paws_utils.scorers._cache import Batches, Cached, Scored
from paws_utils.scorers._context import Context
from paws_utils.scorers._judges.judge import Judge
from paws_utils.scorers._judges.local import LocalModel, LocalOptions
from paws_utils.scorers._judges.prompt import (
    PromptOptions,
    as_results,
    prompted_scorer,
    read_prompt,
)
from paws_utils.scorers._scorer import Scorer
from paws_utils.scorers._transformers.batching import chunks_by_length

_PAIRS_PER_CHUNK = 64
_REPLY_TOKENS = 256
# A score's flags in the cache.
_TOO_LONG, _UNLIKELY = 1, 2
# Below this probability of yes and no together, the model was about to say something else.
_LEAST_MASS = 0.1


@dataclass(frozen=True)
class LlmOptions(LocalOptions, PromptOptions):
    generate: Flag = False
    max_tokens: Count = 0


def load_llm(name: str, context: Context) -> Scorer:
    """Take P(yes) / (P(yes) + P(no)), at the first token or at the verdict of a written reply."""
    options = context.read_options(LlmOptions)
    prompt = read_prompt(options, context)
    options.parser(bounded=True)  # A mistake in the words should not wait for the model to load.
    if not options.generate and (options.max_tokens or options.pattern):
        raise InputError("max_tokens and pattern are for a written reply. Set generate to true.")
    max_tokens = (options.max_tokens or _REPLY_TOKENS) if options.generate else 0
    model = LocalModel(name, options, max_tokens)

    def token_ids(pair: Pair) -> list[int]:
        return model.token_ids(prompt, prompt.question(pair))

    if (bare_length := len(token_ids(("", "")))) >= model.limit:
        raise InputError(
            f"The prompt and its examples take {bare_length} tokens, which leaves none of "
            f"{model.limit} for a pair. Use fewer examples, a larger max_length or, with generate, "
            "a lower max_tokens."
        )
    settings = model.settings | options.settings | prompt.settings
    score: Callable[[pd.DataFrame], pd.DataFrame | Floats]
    if options.generate:
        settings["max_tokens"] = max_tokens
        score = _from_replies(model, token_ids, options)
    else:
        key = model.source.cache_key("llm", settings, [])
        score = _from_first_token(model, token_ids, options.user_words(), key)
    name, revision = model.source.model_name("llm"), model.source.revision
    return prompted_scorer(score, prompt, context, model=name, revision=revision, settings=settings)


def _from_replies(
    model: LocalModel, token_ids: Callable[[Pair], list[int]], options: LlmOptions
) -> Callable[[pd.DataFrame], pd.DataFrame]:
    # With no turn to end, a model goes on to make up the next question, and answers that too.
    opening = options.prompt.partition("{sentence")[0].strip()
    stop = f"\n\n{opening}" if opening and not model.chats else ""
    key = ["llm", model.source.revision, model.precision, model.max_tokens, stop]
    judge = Judge(functools.partial(model.write_replies, stop=stop), key)
    parser = options.parser(bounded=True)

    def score(pairs: pd.DataFrame) -> pd.DataFrame:
        prompts = list(map(token_ids, composed_pairs(pairs["sentence1"], pairs["sentence2"])))
        return as_results(judge.ask(prompts, parser, options.stop_after), judge)

    return score


def _from_first_token(
    model: LocalModel, token_ids: Callable[[Pair], list[int]], words: Choice, key: list[Any] | None
) -> Cached:
    yes, no = (_tokens_for(value, words or {"yes": 1, "no": 0}, model) for value in (1, 0))

    def compute(pairs: Sequence[Pair]) -> Batches:
        for positions, chunk in chunks_by_length(pairs, _PAIRS_PER_CHUNK):
            prompts = list(map(token_ids, chunk))
            fits = np.array([len(ids) <= model.limit for ids in prompts])
            yield Scored(positions[~fits], np.nan, _TOO_LONG)
            for rows, logits in model.next_token_logits(list(compress(prompts, fits))):
                for_yes, for_no = (logsumexp(logits[:, tokens], axis=1) for tokens in (yes, no))
                mass = np.exp(np.logaddexp(for_yes, for_no) - logsumexp(logits, axis=1))
                flags = np.where(mass < _LEAST_MASS, _UNLIKELY, 0)
                yield Scored(positions[fits][rows], expit(for_yes - for_no), flags)

    warnings = [
        f"{{}} made a prompt of more than {model.limit} tokens, and are unanswered.",
        f"For {{}}, yes and no together had a probability under {_LEAST_MASS:.0%}: the model was "
        "about to say something else. Try another prompt, examples, or the option generate.",
    ]
    return Cached(compute, key, warnings, unanswered=_TOO_LONG)


def _tokens_for(value: int, meanings: Choice, model: LocalModel) -> list[int]:
    """Find the tokens that are a complete word for `value`, in any case, after a space or not."""
    if not (words := [word for word in meanings if meanings[word] == value]):
        raise InputError("The option words must have a word for 1 and a word for 0.")
    forms = [form for word in words for form in (word, word.title(), word.upper())]
    tokenizer = model.tokenizer
    encoded = tokenizer([*forms, *(f" {form}" for form in forms)], add_special_tokens=False)
    pieces = {token for ids in encoded["input_ids"] for token in ids}
    tokens = [token for token in pieces if tokenizer.decode([token]).strip().casefold() in words]
    if not tokens:
        raise InputError(
            f"{model.source.name} has no single token for {words[0]!r}. Set generate to true."
        )
    return sorted(tokens)
