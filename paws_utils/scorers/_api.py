"""`api:` asks a chat model behind any OpenAI-compatible server."""

import math
import multiprocessing
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, import_extra
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import warn
from paws_utils._core.text import Pair
from paws_utils._stats import Floats
from paws_utils.scorers._cache import Chunks, cached_scores
from paws_utils.scorers._prompt import PromptOptions, parse_answer, read_prompt
from paws_utils.scorers._scorer import Positive, Request, Scorer

_OPENAI = "https://api.openai.com/v1"
_TOP_LOGPROBS = 20
# A pair's flags.
_FROM_TEXT, _REFUSED, _CUT_OFF = 1, 2, 4
_REFUSALS = {"content_filter", "content_policy_violation", "context_length_exceeded"}

Answer = tuple[float, int]


def build_api(
    request: Request,
    *,
    base_url: str = "",
    key_variable: str = "OPENAI_API_KEY",
    prompting: PromptOptions,
    logprobs: bool = True,
    max_tokens: Positive = 16,
    body: dict[str, Any] | None = None,
    revision: str = "",
    concurrency: Positive = 4,
    timeout: float = 60,
    retries: int = 5,
) -> Scorer:
    """Take P(yes) against P(no) from log-probabilities, or else the answer's leading word.

    `body` adds to each request, or with null takes a field out. A server does not say when its
    model changes, so `revision` is a label of the user's that keeps old scores apart.
    """
    openai = import_extra("openai", "api")
    asked = read_prompt(request, prompting)
    address = _address(base_url)
    key = _key(key_variable, address)
    client = openai.OpenAI(
        base_url=address, api_key=key or "none", timeout=timeout, max_retries=retries
    )
    fields = {"temperature": 0, "max_tokens": max_tokens} | (body or {})
    fields = {name: value for name, value in fields.items() if value is not None}
    declined = threading.Event()

    def send(pair: Pair, with_logprobs: bool) -> Answer:
        extra = {"logprobs": True, "top_logprobs": _TOP_LOGPROBS} if with_logprobs else {}
        try:
            reply = client.chat.completions.create(
                model=request.argument, messages=asked.messages(pair), extra_body=extra | fields
            )
        except openai.APIStatusError as error:
            if error.code in _REFUSALS:
                return math.nan, _REFUSED
            if not with_logprobs or "logprob" not in str(error).lower().replace("_", ""):
                raise
            answer = send(pair, False)
            declined.set()
            return answer
        return _read_reply(reply)

    def ask(pair: Pair) -> Answer:
        try:
            return send(pair, logprobs and not declined.is_set())
        except (openai.OpenAIError, ValueError, LookupError, AttributeError, TypeError) as error:
            # Not chained: a server's error may repeat the key.
            raise _failure(error, key, key_variable) from None

    def predict(pairs: pd.DataFrame) -> Floats:
        identity = ["api", address, request.argument, scorer.revision, scorer.settings]
        scores, flags = cached_scores(
            lambda todo: _in_parallel(ask, todo, concurrency), identity, pairs
        )
        answered = ~np.isnan(scores)
        from_text = answered & (flags & _FROM_TEXT > 0)
        among_probabilities = from_text & (from_text != answered).any()
        remarks = {
            "{} had no log-probabilities, and count as 0 or 1.": among_probabilities,
            "The server refused {}.": flags & _REFUSED > 0,
            "For {}, the answer was cut off with no leading yes or no. If the model reasons "
            "before it answers, raise max_tokens.": flags & _CUT_OFF > 0,
        }
        for remark, rows in remarks.items():
            if rows.any():
                warn(remark.format(count(int(rows.sum()), "pair")))
        return scores

    settings = {"logprobs": logprobs, "request": fingerprint(fields)[:12]}
    scorer = Scorer(predict, "probability", revision=revision, settings=settings)
    return asked.describe(scorer)


def _address(base_url: str) -> str:
    address = (base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI).strip().rstrip("/")
    try:
        parts = urlsplit(address)
        sound = parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or parts.query or "@" in parts.netloc:
        raise InputError(
            "base_url must look like http://localhost:8000/v1, with no key or password in it: "
            "parameters are saved with the run. Put the key in the environment."
        )
    return address


def _key(variable: str, address: str) -> str:
    key = os.environ.get(variable, "").strip()
    # The variable's name is not repeated, in case the key itself was given in its place.
    if not key and (address == _OPENAI or variable != "OPENAI_API_KEY"):
        raise InputError(
            "There is no key in the environment. Export it as OPENAI_API_KEY, or under the name "
            "in the option key_variable. For a server of your own, set the option base_url."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError("The API key in the environment has an invalid character. Set it again.")
    return key


def _read_reply(reply: Any) -> Answer:
    choice = reply.choices[0]
    if getattr(choice.message, "refusal", None) or choice.finish_reason == "content_filter":
        return math.nan, _REFUSED
    answer = parse_answer(choice.message.content or "")
    if math.isnan(answer):
        return answer, _CUT_OFF * (choice.finish_reason == "length")
    for token in getattr(choice.logprobs, "content", None) or []:
        if not any(map(str.isalnum, token.token)):
            continue
        options = {other.token: other.logprob for other in [*(token.top_logprobs or []), token]}
        if parse_answer(token.token) == answer and len(options) > 1:
            return _share_of_yes(options), 0
        break
    return answer, _FROM_TEXT


def _share_of_yes(options: dict[str, float]) -> float:
    """A word that is not among the likeliest tokens gets the most that it can have."""
    listed = {token: math.exp(logprob) for token, logprob in options.items()}
    unlisted = min(*listed.values(), max(0.0, 1 - sum(listed.values())))
    yes, no = (
        sum(chance for token, chance in listed.items() if parse_answer(token) == word) or unlisted
        for word in (1, 0)
    )
    return yes / (yes + no)


def _failure(error: Exception, key: str, variable: str) -> InputError:
    status = getattr(error, "status_code", 0)
    said = str(error).replace(key, "[key]")[:300] if key else str(error)[:300]
    if status in {401, 403}:
        # Servers repeat parts of a wrong key, so their words are left out.
        problem = f"refused the key (status {status}). Check {variable} in the environment"
    elif status == 429 or status >= 500:
        problem = f"kept failing ({said}). Wait, lower concurrency or raise retries"
    elif status:
        problem = f"rejected the request ({said}). Check the model's name, base_url and body"
    elif type(error).__name__ in {"APITimeoutError", "APIConnectionError"}:
        problem = f"did not answer ({said}) Check base_url, or raise timeout"
    else:
        problem = "did not send a chat completion. Check base_url, which often ends in /v1"
    return InputError(f"The server {problem}. Run again to resume from the saved answers.")


def _in_parallel(ask: Callable[[Pair], Answer], pairs: Sequence[Pair], workers: int) -> Chunks:
    """Yield answers as they come. A failure stops new requests, and is raised after the rest.

    The threads are daemons, so that Ctrl-C does not wait for a server that hangs.
    """
    failures: list[Exception] = []

    def attempt(position: int) -> tuple[list[int], list[float], list[int]]:
        try:
            if not failures:
                score, flags = ask(pairs[position])
                return [position], [score], [flags]
        except Exception as error:
            failures.append(error)
        return [], [], []

    with ThreadPool(min(workers, len(pairs))) as pool:
        answers = pool.imap_unordered(attempt, range(len(pairs)))
        with suppress(StopIteration):
            while True:
                try:
                    yield answers.next(timeout=1)
                except multiprocessing.TimeoutError:
                    yield [], [], []  # Lets the cache save while the server is silent.
    if failures:
        raise failures[0]
