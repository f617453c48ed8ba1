"""A judge behind an OpenAI-compatible server, and the ways in which real servers differ."""

import json
import multiprocessing
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool
from typing import Any
from urllib.parse import urlsplit

from paws_utils._core.errors import InputError, import_extra
from paws_utils.scorers._answers import CUT_OFF, REFUSED, TOO_LONG, Token
from paws_utils.scorers._judge import TOP_LOGPROBS, Judge, Replies, Reply
from paws_utils.scorers._scorer import Positive

_OPENAI = "https://api.openai.com/v1"
# The default length of a reply: for a word or two, and for a model that reasons first.
_SHORT, _LONG = 16, 4096
# Errors that are about one request, so that the others can go on. Each is a code or some words.
_ENDINGS = {
    REFUSED: "content_filter|content_policy_violation|invalid_prompt|input was flagged",
    CUT_OFF: "Could not finish the message",
    TOO_LONG: "context_length_exceeded|exceed_context_size|maximum context length",
}
# Gemini's finish reasons, with the prefix or without.
_FILTERED = re.compile("content_filter|SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
_NO_CREDIT = "insufficient_quota"

Fields = dict[str, Any]


@dataclass(frozen=True)
class ServerOptions:
    """`body` adds to each request, or with null takes a field out.

    A server does not say when its model changes, so `revision` is a label of the user's. Another
    one asks again.
    """

    base_url: str = ""
    key_variable: str = "OPENAI_API_KEY"
    logprobs: bool = True
    max_tokens: Positive = 0
    body: dict[str, Any] | None = None
    revision: str = ""
    concurrency: Positive = 4
    timeout: float = 60
    retries: int = 5

    @property
    def fields(self) -> Fields:
        """What a request holds besides the model, the messages and the wish for probabilities."""
        fields = {"temperature": 0, "max_tokens": self.max_tokens or _SHORT} | (self.body or {})
        return {name: value for name, value in fields.items() if value is not None}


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
    wanted = {"logprobs": True, "top_logprobs": TOP_LOGPROBS} if options.logprobs else {}
    wanted |= options.fields
    # The fields that the server last accepted, and how they differ from those wanted.
    accepted: tuple[Fields, list[str]] = wanted, []

    def send(messages: Any, fields: Fields, changes: list[str]) -> Reply:
        nonlocal accepted
        try:
            response = client.chat.completions.with_raw_response.create(
                model=model, messages=messages, extra_body=fields
            )
        except openai.APIStatusError as error:
            said = _without_key(str(error.body), key)
            ended = [name for name, sign in _ENDINGS.items() if re.search(sign, said)]
            if ended and error.status_code in (400, 403):
                return Reply(_message(error, key), ended[0], notes=changes)
            if error.status_code in (401, 429) or not (mended := _mend(fields, error, options)):
                raise
            return send(messages, mended[0], [*changes, mended[1]])
        reply = _reply(json.loads(response.text))
        if len(changes) > len(accepted[1]):
            accepted = fields, changes
        if len(key) > 8 and key in f"{reply.text} {reply.reasoning}":
            reply = replace(reply, text=_without_key(reply.text, key), reasoning=None, tokens=())
        return replace(reply, notes=changes)

    def ask(messages: Any) -> Reply:
        try:
            return send(messages, *accepted)
        except (openai.OpenAIError, ValueError, LookupError, AttributeError, TypeError) as error:
            # Not chained: a server's error may repeat the key.
            raise _failure(error, key, options.key_variable, model) from None

    identity = ["api", address, model, options.revision, wanted, options.max_tokens]
    return Judge(lambda requests: _in_parallel(ask, requests, options.concurrency), identity)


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
        body = json.loads(response.read())
        if response.status_code == 429 and _NO_CREDIT in str(body):
            response.headers["x-should-retry"] = "false"
        elif response.status_code == 200:
            choice = (body.get("choices") or [{}])[0]
            error = body.get("error") or choice.get("error")
            if error or choice.get("finish_reason") in _BROKEN_OFF:
                code = error.get("code") if isinstance(error, dict) else None
                response.status_code = code if code in range(400, 600) else 502


def _mend(fields: Fields, error: Any, options: ServerOptions) -> tuple[Fields, str] | None:
    """Change a field that the server objects to, and say so. What is in `body` stays."""
    said = _message(error, "")
    ours = fields.keys() - (options.body or {}).keys()
    is_refusal = error.status_code < 500

    def without(*names: str) -> Fields:
        return {name: value for name, value in fields.items() if name not in names}

    if "max_tokens" in ours and is_refusal and "max_completion_tokens" in said:
        renamed = {"max_completion_tokens": options.max_tokens or _LONG} | without("max_tokens")
        limit = renamed["max_completion_tokens"]
        return renamed, f"The server refused max_tokens, and got max_completion_tokens {limit}."
    if "temperature" in ours and is_refusal and "temperature" in said:
        return without("temperature"), "The server refused temperature 0, so replies are sampled."
    if "logprobs" in ours and re.search(r"(?i)log.?prob", said):
        numbers = map(int, re.findall(r"(?<![\w.-])\d+\b", said))
        caps = [n for n in numbers if "top_logprobs" in ours and 1 < n < fields["top_logprobs"]]
        if caps:
            change = f"The server lists only the {max(caps)} likeliest tokens."
            return fields | {"top_logprobs": max(caps)}, change
        return without("logprobs", "top_logprobs"), "The server refused to give log-probabilities."
    return None


def _reply(body: Any) -> Reply:
    choice, usage = body["choices"][0], body.get("usage") or {}
    finish, message = choice.get("finish_reason"), choice.get("message") or {}
    ended = CUT_OFF if finish == "length" else ""
    if message.get("refusal") or _FILTERED.match(finish or ""):
        ended = REFUSED
    elif not (ended or message):
        raise LookupError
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


def _message(error: Exception, key: str) -> str:
    body = getattr(error, "body", None)
    said = body.get("message") or body if isinstance(body, dict) else body or error
    return _without_key(str(said)[:2000], key)[:300]


def _failure(error: Exception, key: str, variable: str, model: str) -> InputError:
    status = getattr(error, "status_code", 0)
    said = f"status {status}: " * bool(status) + _message(error, key)
    if status == 401:
        problem = f"refused the key (status 401). Check {variable} in the environment"
    elif status == 403:
        problem = f"denied access to {model} ({said}). Check that the account may use this model"
    elif status == 402 or _NO_CREDIT in str(getattr(error, "body", "")):
        problem = f"says that the account is out of credit ({said}). Add credit or raise its limit"
    elif status == 429 or status >= 500:
        problem = f"kept failing ({said}). Wait, lower concurrency or raise retries"
    elif status:
        problem = (
            f"rejected the request ({said}). Check the model's name and base_url. The option body "
            "sets a field of the request, or with null takes it out"
        )
    elif type(error).__name__ in {"APITimeoutError", "APIConnectionError"}:
        problem = f"did not answer ({said}) Check base_url, or raise timeout"
    else:
        problem = "did not send a chat completion. Check base_url, which often ends in /v1"
    return InputError(f"The server {problem}. Run again to resume from the saved answers.")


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
