"""A judge behind an OpenAI-compatible server, and the ways in which real servers differ."""

import json
import math
import multiprocessing
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations
from multiprocessing.pool import ThreadPool
from typing import Any
from urllib.parse import urlsplit

from paws_utils._core.checks import Count, Options
from paws_utils._core.errors import InputError, import_extra
from paws_utils.scorers._answers import CUT_OFF, FAILED, REFUSED, TOO_LONG, Token
from paws_utils.scorers._judge import TOP_LOGPROBS, Judge, Replies, Reply

_OPENAI = "https://api.openai.com/v1"
# Gemini's finish reasons, with the prefix or without.
_FILTERED = re.compile("content_filter|SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_NO_CREDIT = "insufficient_quota"
# After a 429 that names no time. Five retries then span 93 s, which outlasts a quota by the minute.
_FIRST_WAIT, _LONGEST_WAIT = 3, 60
_TRIES_FOR_EMPTY = 3
_CUT = "The server cut the prompt to {} tokens. For Ollama, raise OLLAMA_CONTEXT_LENGTH."
# The length of a reply for a model that reasons first.
_LONG = 4096


@dataclass(frozen=True)
class ServerOptions:
    """The options of `api:` that a rating judge has too."""

    base_url: str = ""
    key_variable: str = "OPENAI_API_KEY"
    logprobs: bool = True
    max_tokens: Count = 0
    body: Options = field(default_factory=dict)
    revision: str = ""
    concurrency: Count = 4
    timeout: float = 60
    retries: int = 5

    @property
    def fields(self) -> dict[str, Any]:
        """What a request holds besides the model, the messages and the wish for probabilities."""
        fields = {"temperature": 0, "max_tokens": self.max_tokens or 16, **self.body}
        return {name: value for name, value in fields.items() if value is not None}

    @property
    def wanted(self) -> dict[str, Any]:
        """The fields, with the wish for probabilities."""
        wish = {"logprobs": True, "top_logprobs": TOP_LOGPROBS} if self.logprobs else {}
        return wish | self.fields

    @property
    def for_reasoning(self) -> dict[str, Any]:
        """The `body` that OpenAI's reasoning models need."""
        limit = self.max_tokens or _LONG
        return {"max_tokens": None, "temperature": None, "max_completion_tokens": limit}

    def before_mending(self) -> Iterator["ServerOptions"]:
        """Yield the options that earlier releases turned into these, when a server refused them."""
        body = self.body
        mends = self.for_reasoning | {"top_logprobs": body.get("top_logprobs")}
        made = [name for name in mends if name in body and body[name] == mends[name]]
        for size in range(len(made) + 1):
            for undone in combinations(made, size):
                rest = {name: value for name, value in body.items() if name not in undone}
                for logprobs in {self.logprobs, True}:
                    yield replace(self, body=rest, logprobs=logprobs)


def connect(model: str, options: ServerOptions) -> Judge:
    """Make a judge whose requests are lists of chat messages. This sends nothing yet."""
    openai = import_extra("openai", "api")
    address = server_address(options.base_url)
    key = _key(options.key_variable, address)
    client = openai.OpenAI(
        base_url=address,
        api_key=key or "none",
        timeout=options.timeout,
        max_retries=options.retries,
        http_client=openai.DefaultHttpxClient(event_hooks={"response": [_settle_retry]}),
    )
    wanted, replies = options.wanted, 0

    def send(messages: Any, fields: dict[str, Any]) -> Any:
        """Return the body of the response, as JSON if it is."""
        response = client.chat.completions.with_raw_response.create(
            model=model, messages=messages, extra_body=fields
        )
        with suppress(ValueError):
            return json.loads(response.text)
        return response.text

    def count_tokens(messages: Any) -> int:
        with suppress(openai.BadRequestError, LookupError, TypeError):
            return int(send(messages, wanted | {"max_tokens": 1})["usage"]["prompt_tokens"])
        return 0

    context = _Context(count_tokens)

    def get_reply(messages: Any) -> Reply:
        nonlocal replies
        for _ in range(min(_TRIES_FOR_EMPTY, options.retries + 1)):
            if not (reply := _reply(body := send(messages, wanted), key)).remedy:
                replies += 1
                cut = context.was_cut(
                    messages, reply, body.get("system_fingerprint") == "fp_ollama"
                )
                return Reply(_CUT.format(reply.input_tokens), TOO_LONG) if cut else reply
        return reply

    def ask(messages: Any) -> Reply:
        while True:
            before = replies
            try:
                return get_reply(messages)
            except openai.OpenAIError as error:
                # Where other requests took the quota, this one has only to wait for its turn.
                if not isinstance(error, openai.RateLimitError) or replies == before:
                    return _failure(error, key, options, model)

    own, *earlier = (
        ["api", address, model, each.revision, each.wanted, each.max_tokens]
        for each in (options, *options.before_mending())
    )
    return Judge(lambda requests: _in_parallel(ask, requests, options.concurrency), own, earlier)


@dataclass
class _Context:
    """Finds the prompts that a server cut to fit its context, with no error, as Ollama does.

    It drops the earliest turns, then the start of the last. So if more words at the start do not
    raise its count of tokens, the start was not read.
    """

    count_tokens: Callable[[Any], int]
    # The most tokens that the server is known to read.
    room: float = 0

    def was_cut(self, messages: Any, reply: Reply, is_ollama: bool) -> bool:
        """Check that the prompt and its reply fitted, where there is cause to doubt it."""
        texts = [turn["content"] for turn in messages]
        read, written = reply.input_tokens or 0, reply.output_tokens or 1
        if not read or not (is_ollama or read < len(" ".join(texts).split())):
            return False
        # No turn that was dropped has more tokens than bytes.
        spare = written + max(len(text.encode()) for text in texts)
        if read + spare <= self.room:
            return False
        first = next(turn for turn in messages if turn["role"] != "system")
        # The long probe finds room for the prompts to come, and the short one decides near the end.
        for words in (2 * spare, written + 1):
            padded = first | {"content": "the " * words + first["content"]}
            counted = self.count_tokens([padded if turn is first else turn for turn in messages])
            self.room = max(self.room, counted)
            if counted >= read + written:
                return False
        if not (is_ollama or 0 < self.count_tokens([first | {"content": "the"}]) < read):
            self.room = math.inf  # This server's counts mean nothing.
        return self.room < math.inf


def server_address(base_url: str) -> str:
    """Return the address that the option `base_url` stands for."""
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


def _settle_retry(response: Any) -> None:
    """Tell the client what the status does not: an error may come as a 200, and a 429 may last."""
    with suppress(ValueError, LookupError, AttributeError, TypeError):
        if response.status_code == 200:
            body = json.loads(response.read())
            choice = (body.get("choices") or [{}])[0]
            error = body.get("error") or choice.get("error")
            if error or choice.get("finish_reason") in _BROKEN_OFF:
                code = error.get("code") if isinstance(error, dict) else None
                response.status_code = code if code in range(400, 600) else 502
    if response.status_code == 429:
        if _NO_CREDIT.encode() in response.read():
            response.headers["x-should-retry"] = "false"
        elif response.headers.get("retry-after", "0") == "0":
            retries = int(response.request.headers.get("x-stainless-retry-count", 0))
            response.headers["retry-after"] = str(min(_FIRST_WAIT * 2**retries, _LONGEST_WAIT))


def _reply(body: Any, key: str) -> Reply:
    """Read a response with the status 200, which may still hold no reply."""
    with suppress(LookupError, AttributeError, TypeError):
        reply = _completion(body)
        if len(key) > 8 and key in f"{reply.text} {reply.reasoning}":
            reply = replace(reply, text=_without_key(reply.text, key), reasoning=None, tokens=())
        if not reply.is_empty:
            return reply
    remedy = "Check the model's name, and base_url, which often ends in /v1."
    return Reply(f"status 200 with no reply: {_reason(body, key)}", REFUSED, remedy=remedy)


def _completion(body: Any) -> Reply:
    choice, usage = body["choices"][0], body.get("usage") or {}
    finish, message = choice.get("finish_reason"), choice.get("message") or {}
    ended = CUT_OFF if finish == "length" else ""
    if message.get("refusal") or _FILTERED.match(finish or ""):
        ended = REFUSED
    content = message.get("content") or message.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    read, written = usage.get("prompt_tokens"), usage.get("completion_tokens")
    if read and usage.get("total_tokens"):  # Some count the reasoning in the total alone.
        written = max(written or 0, usage["total_tokens"] - read)
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    tokens = [_token(token) for token in (choice.get("logprobs") or {}).get("content") or []]
    return Reply(str(content), ended, finish, reasoning and str(reasoning), read, written, tokens)


def _token(chosen: Any) -> Token:
    """List the tokens in one place. Two may decode to the same text, and both count."""
    listed = chosen.get("top_logprobs") or []
    if all(other["token"] != chosen["token"] for other in listed):
        listed = [*listed, chosen]
    # JSON has no infinity, so a probability of 0 may come as null.
    return chosen["token"], [(t["token"], t["logprob"]) for t in listed if t["logprob"] is not None]


def _without_key(text: str, key: str) -> str:
    """Servers repeat a key whole, or its two ends."""
    ends = f"{re.escape(key[:6])}|{re.escape(key[-4:])}"
    text = text.replace(key, "[key]") if len(key) > 3 else text
    return re.sub(rf"[\w*.-]*(?:{ends})[\w*.-]*", "[key]", text) if len(key) > 8 else text


def _texts(body: Any) -> Iterator[str]:
    if isinstance(body, dict | list):
        for part in body.values() if isinstance(body, dict) else body:
            yield from _texts(part)
    elif isinstance(body, str) and body:
        yield body


def _reason(body: Any, key: str) -> str:
    """Join all that a body says, since a gateway nests its provider's reason."""
    return _without_key(" | ".join(dict.fromkeys(_texts(body)))[:4000], key)[:2000]


def _failure(error: Exception, key: str, options: ServerOptions, model: str) -> Reply:
    """Describe an error that may be about one request. Raise one that cannot be."""
    status = getattr(error, "status_code", 0)
    reason = _reason(getattr(error, "body", "") or str(error), key)
    said = f"status {status}: {reason}" if status else reason
    if status == 401:
        problem = f"refused the key (status 401). Check {options.key_variable} in the environment"
    elif status == 402 or _NO_CREDIT in said:
        problem = f"says that the account is out of credit ({said}). Add credit or raise its limit"
    elif status == 404:
        problem = f"does not know {model} ({said}). Check the model's name and base_url"
    elif not status:
        return Reply(said, FAILED, remedy="Check base_url, or raise timeout.")
    elif status in (408, 429) or status >= 500:
        return Reply(said, FAILED, remedy="Wait, lower concurrency or raise retries.")
    else:
        body = json.dumps({**options.body, **options.for_reasoning}).replace('"', "'")
        remedy = (
            f"Check the prompt, and that the account may use {model}. If the server objects to a "
            "field, set the option logprobs to false, or change the field in body. For OpenAI's "
            f'reasoning models, add the options "{{logprobs: false, body: {body}}}".'
        )
        return Reply(said, REFUSED, remedy=remedy)
    # Not chained: a server's error may repeat the key.
    raise InputError(f"The server {problem}. Run again to resume from the saved answers.") from None


def _in_parallel(ask: Callable[[Any], Reply], requests: Sequence[Any], workers: int) -> Replies:
    """Yield replies as they come. A failure stops new requests, and is raised after the rest.

    The threads are daemons, so that Ctrl-C does not wait for a server that hangs.
    """
    failures: list[Exception] = []

    def attempt(position: int) -> tuple[int, Reply] | None:
        try:
            return None if failures else (position, ask(requests[position]))
        except Exception as error:
            failures.append(error)
            return None

    with ThreadPool(min(workers, len(requests))) as pool:
        replies = pool.imap_unordered(attempt, range(len(requests)))
        with suppress(StopIteration):
            while True:
                try:
                    yield replies.next(timeout=1)
                except multiprocessing.TimeoutError:
                    yield None  # Lets the cache save while the server is silent.
    if failures:
        raise failures[0]
