"""Reading a server's responses, in the many ways in which real servers write them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from paws_utils.scorers._answers import CUT_OFF, REFUSED, Token
from paws_utils.scorers._judges.judge import Reply

NO_CREDIT = "insufficient_quota"
# Gemini's finish reasons, with the prefix or without.
_FILTERED = re.compile("content_filter|SAFETY|RECITATION|BLOCKLIST|PROHIBITED_CONTENT|SPII")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")
# After a 429 that names no time. Five retries then span 93 s, which outlasts a quota by the minute.
_FIRST_WAIT, _LONGEST_WAIT = 3, 60


def settle_retry(response: Any) -> None:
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
        if NO_CREDIT.encode() in response.read():
            response.headers["x-should-retry"] = "false"
        elif response.headers.get("retry-after", "0") == "0":
            retries = int(response.request.headers.get("x-stainless-retry-count", 0))
            response.headers["retry-after"] = str(min(_FIRST_WAIT * 2**retries, _LONGEST_WAIT))


def read_response(body: Any, key: str) -> Reply:
    """Read a response with the status 200, which may still hold no reply."""
    with suppress(LookupError, AttributeError, TypeError):
        reply = _completion(body)
        if len(key) > 8 and key in f"{reply.text} {reply.reasoning}":
            reply = replace(reply, text=_without_key(reply.text, key), reasoning=None, tokens=())
        if not reply.is_empty:
            return reply
    remedy = "Check the model's name, and base_url, which often ends in /v1."
    return Reply(f"status 200 with no reply: {reason_in(body, key)}", REFUSED, remedy=remedy)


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


def reason_in(body: Any, key: str) -> str:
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
