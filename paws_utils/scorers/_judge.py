"""A judge is a language model that answers in words. Its replies are cached by request."""

import gzip
import json
import math
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, count
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, warn
from paws_utils._core.paths import cache_dir
from paws_utils._core.progress import progress
from paws_utils._core.text import composed
from paws_utils._stats import Floats
from paws_utils.scorers._answers import (
    CUT_OFF,
    FAILED,
    REFUSED,
    TOO_LONG,
    UNCLEAR,
    Parser,
    Token,
    valid,
)
from paws_utils.scorers._cache import saving, stored

STOP_AFTER = 20
TOP_LOGPROBS = 20
_COLUMNS = (
    "score verdict weighted answer reasoning problem finish_reason input_tokens output_tokens"
)
# So many failures in a row put the server in doubt. Those that were retried take long.
_REFUSALS_IN_A_ROW, _FAILURES_IN_A_ROW = 20, 4
_ONLY_THESE = " If only these first pairs are at fault, set the option stop_after to 0."
_WARNINGS = {
    REFUSED: "The server refused {}. answers.jsonl has its reasons.",
    FAILED: "The server kept failing on {}, while it answered others. Run again to retry.",
    CUT_OFF: "For {}, the reply was cut off before a verdict. If the model reasons before it "
    "answers, raise max_tokens.",
    TOO_LONG: "For {}, the prompt and max_tokens do not fit in the model's context.",
}
_REMEDIES = {
    REFUSED: "Change the prompt, or the server's content filter.",
    FAILED: "Wait, lower concurrency, or raise retries or timeout.",
    CUT_OFF: "Raise max_tokens, which a model's reasoning counts against.",
    TOO_LONG: "Use fewer examples or a shorter prompt, or give the model a longer context.",
    UNCLEAR: "Set the option words or pattern, which reads the saved replies again for free, or "
    "change the prompt.",
}


@dataclass(frozen=True)
class Reply:
    """What a model said. `ended` is the problem, if it did not get to finish.

    A request that got no reply has a `remedy`, for the case that all end so, and the server's
    reason as its `text`. The cache holds these fields by name, so a new one needs a default.
    """

    text: str
    ended: str = ""
    finish_reason: str | None = None
    reasoning: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    tokens: Sequence[Token] = ()
    notes: list[str] = field(default_factory=list)
    remedy: str = ""

    @property
    def is_empty(self) -> bool:
        """Whether it holds nothing, and gives no cause for that."""
        return not (self.text.strip() or self.reasoning or self.ended)


# Replies with their requests' positions, in any order. None says that the model is still at work.
Replies = Generator[tuple[int, Reply] | None, None, None]


@dataclass(frozen=True)
class Judge:
    """`send` gets replies to requests, and `key` is all else that a reply depends on.

    Earlier releases changed a request that the server refused, and stored its reply, with `notes`,
    under the key of the unchanged one. `mended_from` lists those keys.
    """

    send: Callable[[Sequence[Any]], Replies]
    key: Sequence[Any]
    mended_from: Sequence[Sequence[Any]] = ()

    def ask(self, requests: Sequence[Any], parser: Parser, stop_after: int) -> pd.DataFrame:
        """Return each request's score and reply, sending only those that the cache lacks.

        A score is the `verdict`'s value, unless it is `weighted` by probabilities; `problem` says
        why it is NaN. If none of the first `stop_after` replies has a verdict, no more are sent.
        A request that fails while others succeed is unanswered, and is sent again next time.
        """
        sent = list(map(_composed, requests))
        digests = [fingerprint(request) for request in sent]
        # A reply that was paid for with decomposed accents is a reply to the same text.
        aliases = dict(zip([*map(fingerprint, requests), *digests], digests * 2, strict=True))
        with saving(_folder(self.key), ".jsonl.gz") as save:
            inquiry = _Inquiry(self.send, dict(zip(digests, sent, strict=True)), parser, save)
            inquiry.recall(self.key, aliases)
            for key in filter(lambda key: key != self.key, self.mended_from):
                inquiry.recall(key, aliases, only_mended=True)
            inquiry.complete(stop_after)
        rows = inquiry.rows
        table = pd.DataFrame([rows[digest] for digest in digests], columns=_COLUMNS.split())
        table = table.astype({"score": float, "input_tokens": "Int64", "output_tokens": "Int64"})
        # A request that occurs twice is paid for once.
        table.loc[pd.Index(digests).duplicated(), ["input_tokens", "output_tokens"]] = 0
        return table


@dataclass
class _Inquiry:
    """Some requests, by their digests, and what has come of them so far."""

    send: Callable[[Sequence[Any]], Replies]
    requests: dict[str, Any]
    parser: Parser
    save: Callable[[bytes], None]
    rows: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The requests that need not be sent again.
    answered: dict[str, Any] = field(default_factory=dict)

    def recall(
        self, key: Sequence[Any], aliases: dict[str, str], only_mended: bool = False
    ) -> None:
        """Take what the cache has."""
        files = stored(_folder(key), ".jsonl.gz")
        for line in chain.from_iterable(gzip.decompress(file).splitlines() for file in files):
            # Log-probabilities make a line long, so only those that are wanted get parsed.
            if (digest := aliases.get(line[2:34].decode())) and digest not in self.answered:
                reply = Reply(**json.loads(line)[1])
                if not reply.is_empty and (reply.notes or not only_mended):
                    self._record(digest, reply)

    def complete(self, stop_after: int) -> None:
        """Send a few requests as a trial, then the rest, and last those that failed before."""
        new = [digest for digest in self.requests if digest not in self.rows]
        again = [digest for digest in self.rows if digest not in self.answered]
        trial = max(stop_after - len(self.rows), 0)
        with progress("Asking", len(self.requests), len(self.rows)) as advance:
            for part in filter(None, (new[:trial], new[trial:])):
                if 0 < stop_after <= len(self.rows):
                    _check_readable(list(self.rows.values()))
                self._send(part, advance, may_stop=bool(stop_after))
        if again := again + [digest for digest in new if self.rows[digest]["problem"] == FAILED]:
            self._send(again, lambda _: None, may_stop=False)
        if stop_after and self.rows and not self.answered:
            _check_readable(list(self.rows.values()))

    def _send(self, part: list[str], advance: Callable[[int], None], *, may_stop: bool) -> None:
        # A failure is its request's own only if the server works, which a later reply shows.
        doubted: dict[str, Reply] = {}
        with closing(self.send([self.requests[digest] for digest in part])) as replies:
            for result in replies:
                if not result:
                    self.save(b"")
                    continue
                digest, reply = part[result[0]], result[1]
                advance(1)
                if reply.remedy and digest in self.rows:
                    if (self.rows[digest]["problem"], reply.ended) == (REFUSED, FAILED):
                        break  # The server is away, and the saved replies can be read without it.
                    continue
                doubted[digest] = reply
                if not reply.remedy:
                    self._keep(doubted)
                elif _is_streak(doubted, refusals=may_stop or bool(self.answered)):
                    self._keep_if_server_works(doubted)
        if doubted:
            self._keep_if_server_works(doubted)

    def _keep_if_server_works(self, failures: dict[str, Reply]) -> None:
        """Send a request that was answered before, and stop if that fails too."""
        known = list(self.answered.values())[-1:]
        if not known or any(reply.remedy for _, reply in filter(None, self.send(known))):
            *_, last = failures.values()
            problem = "refused the requests" if last.ended == REFUSED else "kept failing"
            onward = "" if known or last.ended != REFUSED else _ONLY_THESE
            raise InputError(
                f"The server {problem} ({_excerpt(last.text)}). {last.remedy} Run again to "
                f"resume.{onward}"
            )
        self._keep(failures)

    def _keep(self, replies: dict[str, Reply]) -> None:
        for digest, reply in replies.items():
            self._record(digest, reply)
            if reply.ended != TOO_LONG:  # The model may be given a longer context.
                line = json.dumps([digest, vars(reply)]).encode() + b"\n"
                self.save(gzip.compress(line, mtime=0))
        replies.clear()

    def _record(self, digest: str, reply: Reply) -> None:
        self.rows[digest] = _row(reply, self.parser)
        if not reply.remedy and reply.ended != TOO_LONG:
            self.answered[digest] = self.requests[digest]


def _folder(key: Sequence[Any]) -> Path:
    return cache_dir() / "replies" / fingerprint(key)


def _is_streak(failures: dict[str, Reply], *, refusals: bool) -> bool:
    retried = sum(reply.ended == FAILED for reply in failures.values())
    return (refusals and len(failures) >= _REFUSALS_IN_A_ROW) or retried >= _FAILURES_IN_A_ROW


def _composed(request: Any) -> Any:
    if isinstance(request, dict):
        return {name: _composed(value) for name, value in request.items()}
    if isinstance(request, list):
        return list(map(_composed, request))
    return composed(request) if isinstance(request, str) else request


def _excerpt(text: str) -> str:
    return text if len(text) <= 600 else f"{text[:300]} ... {text[-300:]}"


def _row(reply: Reply, parser: Parser) -> dict[str, Any]:
    note(*reply.notes)
    is_said = reply.ended in ("", CUT_OFF)
    verdict = parser.find(reply.text, cut_off=bool(reply.ended)) if is_said else None
    weighted = parser.weigh(reply.text, verdict, reply.tokens) if verdict else math.nan
    return {
        "score": verdict.value if verdict and math.isnan(weighted) else weighted,
        "verdict": verdict.value if verdict else math.nan,
        "weighted": not math.isnan(weighted),
        "answer": valid(reply.text),
        "reasoning": reply.reasoning and valid(reply.reasoning),
        "problem": None if verdict else reply.ended or UNCLEAR,
    } | {name: getattr(reply, name) for name in ("finish_reason", "input_tokens", "output_tokens")}


def _check_readable(rows: list[dict[str, Any]]) -> None:
    if all(problems := [row["problem"] for row in rows]):
        problem = max(problems, key=problems.count)
        shown = _excerpt(rows[problems.index(problem)]["answer"])
        raise InputError(
            f"None of the first {count(len(rows), 'reply', 'replies')} has a verdict, so nothing "
            f"more was sent. One that is {problem}: {shown!r}. {_REMEDIES[problem]} To go on "
            "regardless, set the option stop_after to 0."
        )


def warn_of_problems(answers: pd.DataFrame, noun: str) -> None:
    """Count the requests that the model did not get to answer."""
    for problem, warning in _WARNINGS.items():
        if affected := int((answers["problem"] == problem).sum()):
            warn(warning.format(count(affected, noun)))


def reported(answers: pd.DataFrame, noun: str) -> tuple[Floats, pd.DataFrame]:
    """Say what went wrong with the answers, each about one `noun`. Split off their scores."""
    hard = answers["score"].notna() & ~answers["weighted"].astype(bool)
    if hard.any() and answers["weighted"].any():
        number = count(int(hard.sum()), noun)
        warn(f"{number} had no log-probabilities at the verdict, which then counts as certain.")
    elif hard.any():
        note("No reply has log-probabilities at its verdict, so the scores are hard labels.")
    if overruled := int(((answers["score"] - answers["verdict"]).abs() > 0.5).sum()):
        note(
            f"For {count(overruled, noun)}, the model wrote another verdict than the one that is "
            "likeliest over all its spellings. The score follows the probabilities."
        )
    warn_of_problems(answers, noun)
    if cut := int(answers.loc[answers["finish_reason"] == "length", "score"].count()):
        note(
            f"For {count(cut, noun)}, the reply was cut off after its verdict. If the model may "
            "change its mind further on, raise max_tokens."
        )
    scores = answers["score"].to_numpy(float, copy=True)
    return scores, answers.drop(columns=["score", "verdict", "weighted"])
