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

from paws_utils._core.checks import Count, Flag, Options, Positive, Text, Whole
from paws_utils._core.errors import InputError, import_extra
from paws_utils.scorers._answers import CUT_OFF, FAILED, REFUSED, TOO_LONG, Token
from paws_utils.scorers._context import Verbatim
from paws_utils.scorers._judges.judge import TOP_LOGPROBS, Judge, Replies, Reply

Messages = list[dict[str, str]]

_OPENAI = "https://api.openai.com/v1"
_TRIES_FOR_EMPTY = 3
# The length of a reply: enough for a verdict, or for reasoning before it.
_SHORT_REPLY, _LONG_REPLY = 16, 4096
_IF_CUT_OFF = (
    "A model that reasons, as Ollama's do by default, uses up max_tokens before it answers. Where "
    'the server can turn that off, the cheap fix is the options "{body: {reasoning_effort: '
    'none}}". Otherwise raise max_tokens.'
)
_NO_CREDIT = "insufficient_quota"
# Gemini's finish reasons, with the prefix or without.
_FILTERED = re.compile("content_filter|SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
# After a 429 that names no time. Five retries then span 93 s, which outlasts a quota by the minute.
_FIRST_WAIT, _LONGEST_WAIT = 3, 60


@dataclass(frozen=True)
class ServerOptions:
    """The options of `api:`, whether it scores pairs or rates."""

    base_url: Text = ""
    key_variable: Text = "OPENAI_API_KEY"
    logprobs: Flag = True
    max_tokens: Count = 0
    body: Options = field(default_factory=dict)
    revision: Verbatim = ""
    concurrency: Count = 4
    timeout: Positive = 60
    retries: Whole = 5

    @property
    def address(self) -> str:
        """The address that `base_url` stands for."""
        address = self.base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI
        address = address.strip().rstrip("/")
        with suppress(ValueError):
            parts = urlsplit(address)
            is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            if is_url and not parts.query and "@" not in parts.netloc:
                return address
        raise InputError(
            "base_url must look like http://localhost:8000/v1, with no key or password in it: "
            "parameters are saved with the run. Put the key in the environment."
        )

    @property
    def fields(self) -> dict[str, Any]:
        """What a request holds besides the model, the messages and the wish for probabilities."""
        fields = {"temperature": 0, "max_tokens": self.max_tokens or _SHORT_REPLY, **self.body}
        return {name: value for name, value in fields.items() if value is not None}

    @property
    def all_fields(self) -> dict[str, Any]:
        """The fields, with the wish for probabilities."""
        wish = {"logprobs": True, "top_logprobs": TOP_LOGPROBS} if self.logprobs else {}
        return wish | self.fields

    @property
    def body_for_reasoning(self) -> dict[str, Any]:
        """The `body` that OpenAI's reasoning models need."""
        limit = self.max_tokens or _LONG_REPLY
        return {"max_tokens": None, "temperature": None, "max_completion_tokens": limit}


def connect(model: str, options: ServerOptions) -> Judge:
    """Make a judge whose requests are lists of chat messages. This sends nothing yet."""
    client = _Client(model, options)

    def cache_key(asked: ServerOptions) -> list[Any]:
        return ["api", asked.address, model, asked.revision, asked.all_fields, asked.max_tokens]

    return Judge(
        lambda requests: _in_parallel(client.ask, requests, options.concurrency),
        cache_key(options),
        [cache_key(earlier) for earlier in _before_changes(options)],
        _IF_CUT_OFF,
    )


def _before_changes(options: ServerOptions) -> Iterator[ServerOptions]:
    """Yield the options that earlier releases turned into these, when a server refused them."""
    body = options.body
    changes = options.body_for_reasoning | {"top_logprobs": body.get("top_logprobs")}
    made = [name for name in changes if name in body and body[name] == changes[name]]
    for size in range(len(made) + 1):
        for undone in combinations(made, size):
            rest = {name: value for name, value in body.items() if name not in undone}
            for logprobs in {options.logprobs, True}:
                yield replace(options, body=rest, logprobs=logprobs)


class _Client:
    """Turns each request into a Reply, whatever the server does. Several threads share it."""

    def __init__(self, model: str, options: ServerOptions) -> None:
        self.openai = import_extra("openai", "api")
        self.model, self.options, self.key = model, options, _api_key(options)
        self.client = self.openai.OpenAI(
            base_url=options.address,
            api_key=self.key or "none",
            timeout=options.timeout,
            max_retries=options.retries,
            http_client=self.openai.DefaultHttpxClient(event_hooks={"response": [_settle_retry]}),
        )
        self.replies = 0
        # The most tokens that the server is known to read.
        self.room: float = 0

    def ask(self, messages: Messages) -> Reply:
        while True:
            replies_before = self.replies
            try:
                return self._get_reply(messages)
            except self.openai.OpenAIError as error:
                # Where other requests took the quota, this one has only to wait for its turn.
                is_limited = isinstance(error, self.openai.RateLimitError)
                if not (is_limited and self.replies > replies_before):
                    return self._failure(error)

    def _post(self, messages: Messages, **changes: Any) -> Any:
        """Return the body of the response, as JSON if it is."""
        response = self.client.chat.completions.with_raw_response.create(
            model=self.model, messages=messages, extra_body=self.options.all_fields | changes
        )
        with suppress(ValueError):
            return json.loads(response.text)
        return response.text

    def _get_reply(self, messages: Messages) -> Reply:
        for _ in range(min(_TRIES_FOR_EMPTY, self.options.retries + 1)):
            body = self._post(messages)
            if not (reply := _read_response(body, self.key)).is_failure:
                break
        else:
            return reply
        self.replies += 1
        if self._was_cut(messages, reply, is_ollama=body.get("system_fingerprint") == "fp_ollama"):
            reason = (
                f"The server cut the prompt to {reply.input_tokens} tokens. For Ollama, raise "
                "OLLAMA_CONTEXT_LENGTH."
            )
            return Reply(reason, TOO_LONG)
        return reply

    def _was_cut(self, messages: Messages, reply: Reply, *, is_ollama: bool) -> bool:
        """Find out whether the server cut a prompt to fit, with no error, as Ollama does.

        It drops the earliest turns, then the start of the last. So if more words at the start do
        not raise its count of tokens, the start was not read.
        """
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
            counted = self._count_tokens([padded if turn is first else turn for turn in messages])
            self.room = max(self.room, counted)
            if counted >= read + written:
                return False
        if not (is_ollama or 0 < self._count_tokens([first | {"content": "the"}]) < read):
            self.room = math.inf  # This server's counts mean nothing.
        return self.room < math.inf

    def _count_tokens(self, messages: Messages) -> int:
        with suppress(self.openai.BadRequestError, LookupError, TypeError):
            return int(self._post(messages, max_tokens=1)["usage"]["prompt_tokens"])
        return 0

    def _failure(self, error: Exception) -> Reply:
        """Describe an error that may be about one request. Raise one that cannot be."""
        status = getattr(error, "status_code", 0)
        reason = _reason_in(getattr(error, "body", "") or str(error), self.key)
        if not status:
            return Reply(reason, FAILED, remedy="Check base_url, or raise timeout.")
        reason = f"status {status}: {reason}"
        if status == 401:
            variable = self.options.key_variable
            problem = f"refused the key (status 401). Check {variable} in the environment"
        elif status == 402 or _NO_CREDIT in reason:
            problem = f"says that the account is out of credit ({reason}). Add credit to it"
        elif status == 404:
            problem = f"does not know {self.model} ({reason}). Check the model's name and base_url"
        elif status in (408, 429) or status >= 500:
            return Reply(reason, FAILED, remedy="Wait, lower concurrency or raise retries.")
        else:
            return Reply(reason, REFUSED, remedy=self._remedy_if_refused())
        # Not chained, since a server's error may repeat the key.
        raise InputError(
            f"The server {problem}. Run again to resume from the saved answers."
        ) from None

    def _remedy_if_refused(self) -> str:
        body = json.dumps({**self.options.body, **self.options.body_for_reasoning})
        body = body.replace('"', "'")
        return (
            f"Check the prompt, and that the account may use {self.model}. If the server objects "
            "to a field, set the option logprobs to false, or change the field in body. For "
            f'OpenAI\'s reasoning models, add the options "{{logprobs: false, body: {body}}}". '
            "Where the model allows it, reasoning_effort: none in that body costs much less."
        )


def _api_key(options: ServerOptions) -> str:
    key = os.environ.get(options.key_variable, "").strip()
    # The variable's name is not repeated, in case the key itself was given in its place.
    if not key and (options.address == _OPENAI or options.key_variable != "OPENAI_API_KEY"):
        raise InputError(
            "There is no key in the environment. Export it as OPENAI_API_KEY, or under the name "
            "in the option key_variable. For a server of your own, set the option base_url."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError("The API key in the environment has an invalid character. Set it again.")
    return key


def _in_parallel(ask: Callable[[Any], Reply], requests: Sequence[Any], workers: int) -> Replies:
    """Yield replies as they come. An error stops new requests, and is raised after the rest.

    The threads are daemons, so that Ctrl-C does not wait for a server that hangs.
    """
    errors: list[Exception] = []

    def attempt(position: int) -> tuple[int, Reply] | None:
        try:
            return None if errors else (position, ask(requests[position]))
        except Exception as error:
            errors.append(error)
            return None

    with ThreadPool(min(workers, len(requests))) as pool:
        replies = pool.imap_unordered(attempt, range(len(requests)))
        with suppress(StopIteration):
            while True:
                try:
                    yield replies.next(timeout=1)
                except multiprocessing.TimeoutError:
                    yield None
    if errors:
        raise errors[0]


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


def _read_response(body: Any, key: str) -> Reply:
    """Read a response with the status 200, which may still hold no reply."""
    with suppress(LookupError, AttributeError, TypeError):
        reply = _completion(body)
        if len(key) > 8 and key in f"{reply.text} {reply.reasoning}":
            reply = replace(reply, text=_without_key(reply.text, key), reasoning=None, tokens=())
        if not reply.is_empty:
            return reply
    remedy = "Check the model's name, and base_url, which often ends in /v1."
    return Reply(f"status 200 with no reply: {_reason_in(body, key)}", REFUSED, remedy=remedy)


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
    possible = [other for other in listed if other["logprob"] is not None]
    return chosen["token"], [(other["token"], other["logprob"]) for other in possible]


def _reason_in(body: Any, key: str) -> str:
    """Join all that a body says, since a gateway nests its provider's reason."""
    return _without_key(" | ".join(dict.fromkeys(_texts(body)))[:4000], key)[:2000]


def _texts(body: Any) -> Iterator[str]:
    if isinstance(body, dict | list):
        for part in body.values() if isinstance(body, dict) else body:
            yield from _texts(part)
    elif isinstance(body, str) and body:
        yield body


def _without_key(text: str, key: str) -> str:
    """Servers repeat a key in full, or its two ends."""
    ends = f"{re.escape(key[:6])}|{re.escape(key[-4:])}"
    text = text.replace(key, "[key]") if len(key) > 3 else text
    return re.sub(rf"[\w*.-]*(?:{ends})[\w*.-]*", "[key]", text) if len(key) > 8 else text
