"""The one way to ask a language model. Each reply is paid for once, and cached by its request."""

import gzip
import json
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from paws_utils._core.checks import Whole
from paws_utils._core.errors import InputError, count
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, warn
from paws_utils._core.paths import cache_dir
from paws_utils._core.progress import progress
from paws_utils._core.text import composed
from paws_utils.scorers._answers import (
    CUT_OFF,
    FAILED,
    REFUSED,
    STOP_AFTER,
    TOO_LONG,
    UNCLEAR,
    AnswerOptions,
    Parser,
    Token,
    valid_text,
)
from paws_utils.scorers._cache import Store
from paws_utils.scorers._context import Verbatim

TOP_LOGPROBS = 20
# So many failures in a row put the server in doubt. Those that were retried take long.
_REFUSALS_IN_A_ROW, _FAILURES_IN_A_ROW = 20, 4
_WARNINGS = {
    REFUSED: "The server refused {}. answers.jsonl has its reasons.",
    FAILED: "The server kept failing on {}, while it answered others. Run again to retry.",
    CUT_OFF: "For {}, the reply was cut off before a verdict.",
    TOO_LONG: "For {}, the prompt and max_tokens do not fit in the model's context.",
}
_REMEDIES = {
    REFUSED: "Change the prompt, or the server's content filter.",
    FAILED: "Wait, lower concurrency, or raise retries or timeout.",
    TOO_LONG: "Use fewer examples or a shorter prompt, or give the model a longer context.",
    UNCLEAR: "Set the option words or pattern, which reads the saved replies again for free, or "
    "change the prompt.",
}


@dataclass(frozen=True)
class JudgeOptions(AnswerOptions):
    """The options that every judge has."""

    system: Verbatim = ""
    stop_after: Whole = STOP_AFTER


@dataclass(frozen=True)
class Reply:
    """What a model said. `ended` is the problem, if it did not get to finish.

    A request that got no reply has the server's reason as its `text`, and a `remedy` for the case
    that all end so. The cache holds these fields by name, so a new one needs a default.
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

    @property
    def is_failure(self) -> bool:
        """Whether the request never reached the model, or its reply never came back."""
        return bool(self.remedy)

    @property
    def is_final(self) -> bool:
        """Whether asking again is pointless. A prompt that is too long may get a longer context."""
        return not self.is_failure and self.ended != TOO_LONG


# Replies with their requests' positions, in any order. None says that the model is still at work.
Replies = Generator[tuple[int, Reply] | None, None, None]


@dataclass(frozen=True)
class Answer:
    """A reply, as it was read.

    `verdict` is the value of the word that the model wrote. `score` is the same, unless it is
    `weighted` by the probabilities of the other words. `problem` says why both are NaN.
    """

    score: float
    verdict: float
    weighted: bool
    answer: str
    reasoning: str | None
    problem: str | None
    finish_reason: str | None
    input_tokens: int | None
    output_tokens: int | None


@dataclass(frozen=True)
class Judge:
    """`send` gets the replies to requests, and `key` is all else that a reply depends on.

    `earlier_keys` are those under which a release stored the replies to requests that it changed.
    """

    send: Callable[[Sequence[Any]], Replies]
    key: Sequence[Any]
    earlier_keys: Sequence[Sequence[Any]] = ()
    remedy_if_cut_off: str = "If the model reasons before it answers, raise max_tokens."

    def ask(self, requests: Sequence[Any], parser: Parser, stop_after: int) -> pd.DataFrame:
        """Return an `Answer` for each request, and send only those that the cache lacks.

        If none of the first `stop_after` replies has a verdict, no more are sent. A request that
        fails while others succeed is unanswered, and is sent again next time.
        """
        digests = [_digest(request) for request in requests]
        with _store(self.key).writing() as save:
            asking = _Asking(self, dict(zip(digests, requests, strict=True)), parser, save)
            for digest, reply in self._cached(requests):
                asking.read(digest, reply)
            asking.send_the_rest(stop_after)
        rows = [vars(asking.answers[digest]) for digest in digests]
        table = pd.DataFrame(rows, columns=list(Answer.__dataclass_fields__))
        table = table.astype({"score": float, "input_tokens": "Int64", "output_tokens": "Int64"})
        # A request that occurs twice is paid for once.
        table.loc[pd.Index(digests).duplicated(), ["input_tokens", "output_tokens"]] = 0
        return table

    def count_uncached(self, requests: Sequence[Any]) -> int:
        """Count the distinct requests that `ask` would send."""
        answered = {digest for digest, reply in self._cached(requests) if reply.is_final}
        return len(set(map(_digest, requests)) - answered)

    def warn_of_problems(self, answers: pd.DataFrame, noun: str) -> None:
        """Count the requests that the model did not get to answer, each about one `noun`."""
        for problem, warning in _WARNINGS.items():
            if affected := int((answers["problem"] == problem).sum()):
                remedy = self.remedy_if_cut_off if problem == CUT_OFF else ""
                warn(f"{warning.format(count(affected, noun))} {remedy}".strip())

    def _cached(self, requests: Sequence[Any]) -> Iterator[tuple[str, Reply]]:
        """Yield the cached replies to requests: for each, any failures and then its answer."""
        # A reply that was paid for with decomposed accents is a reply to the same text.
        digest_of = {fingerprint(request): _digest(request) for request in requests}
        digest_of |= {digest: digest for digest in digest_of.values()}
        answered = set()
        for key in [self.key, *(key for key in self.earlier_keys if key != self.key)]:
            for file in _store(key).read():
                for line in gzip.decompress(file).splitlines():
                    # Log-probabilities make a line long, so only those that are wanted get parsed.
                    digest = digest_of.get(line[2:34].decode())
                    if digest is None or digest in answered:
                        continue
                    reply = Reply(**json.loads(line)[1])
                    # The release noted its change. Without a note, that key's request was sent.
                    if not reply.is_empty and (key == self.key or reply.notes):
                        yield digest, reply
                        if reply.is_final:
                            answered.add(digest)


@dataclass
class _Asking:
    """The state of one `Judge.ask`. Requests and answers go by their digests."""

    judge: Judge
    requests: dict[str, Any]
    parser: Parser
    save: Callable[[bytes], None]
    answers: dict[str, Answer] = field(default_factory=dict)
    # The requests that need not be sent again, the latest last.
    answered: list[str] = field(default_factory=list)

    def read(self, digest: str, reply: Reply) -> None:
        self.answers[digest] = _read(reply, self.parser)
        if reply.is_final:
            self.answered.append(digest)

    def send_the_rest(self, stop_after: int) -> None:
        """Send a few requests as a trial, then the other new ones, and last those that failed."""
        new = [digest for digest in self.requests if digest not in self.answers]
        answered = set(self.answered)
        failed = [digest for digest in self.answers if digest not in answered]
        trial_size = max(stop_after - len(self.answers), 0)
        with progress("Asking", len(self.requests), len(self.answers)) as advance:
            for digests in filter(None, (new[:trial_size], new[trial_size:])):
                if 0 < stop_after <= len(self.answers):
                    self._require_a_verdict()
                self._send(digests, advance, may_stop=bool(stop_after))
        self._retry(failed + [digest for digest in new if self.answers[digest].problem == FAILED])
        if stop_after and self.answers and not self.answered:
            self._require_a_verdict()

    def _send(self, digests: list[str], advance: Callable[[int], None], *, may_stop: bool) -> None:
        # A failure is its request's own only if the server works, which a later reply shows.
        in_doubt: dict[str, Reply] = {}
        with closing(self._replies(digests)) as replies:
            for digest, reply in replies:
                advance(1)
                in_doubt[digest] = reply
                if reply.is_failure:
                    if not _is_streak(in_doubt, count_refusals=may_stop or bool(self.answered)):
                        continue
                    self._require_working_server(reply)
                self._keep(in_doubt)
                in_doubt = {}
        if in_doubt:
            self._require_working_server(list(in_doubt.values())[-1])
            self._keep(in_doubt)

    def _retry(self, digests: list[str]) -> None:
        with closing(self._replies(digests)) as replies:
            for digest, reply in replies:
                if not reply.is_failure:
                    self._keep({digest: reply})
                elif self.answers[digest].problem == REFUSED and reply.ended == FAILED:
                    break  # The server is away, and the saved replies can be read without it.

    def _replies(self, digests: list[str]) -> Generator[tuple[str, Reply], None, None]:
        if not digests:
            return
        requests = [_composed(self.requests[digest]) for digest in digests]
        with closing(self.judge.send(requests)) as results:
            for result in results:
                if result is None:
                    self.save(b"")  # What has come so far is saved while the server is silent.
                else:
                    yield digests[result[0]], result[1]

    def _keep(self, replies: dict[str, Reply]) -> None:
        for digest, reply in replies.items():
            self.read(digest, reply)
            if reply.ended != TOO_LONG:
                line = json.dumps([digest, vars(reply)]).encode() + b"\n"
                self.save(gzip.compress(line, mtime=0))

    def _require_working_server(self, failure: Reply) -> None:
        """Send a request that was answered before, and stop if there is none or it fails too."""
        trial = [reply for _, reply in self._replies(self.answered[-1:])]
        if trial and not trial[0].is_failure:
            return
        problem = "refused the requests" if failure.ended == REFUSED else "kept failing"
        message = f"The server {problem} ({_excerpt(failure.text)}). {failure.remedy}"
        message += " Run again to resume."
        if failure.ended == REFUSED and not trial:
            message += " If only these first pairs are at fault, set the option stop_after to 0."
        raise InputError(message)

    def _require_a_verdict(self) -> None:
        answers = list(self.answers.values())
        problems = [answer.problem for answer in answers if answer.problem]
        if len(problems) < len(answers):
            return
        commonest = max(problems, key=problems.count)
        example = _excerpt(answers[problems.index(commonest)].answer)
        remedy = self.judge.remedy_if_cut_off if commonest == CUT_OFF else _REMEDIES[commonest]
        raise InputError(
            f"None of the first {count(len(answers), 'reply', 'replies')} has a verdict, so "
            f"nothing more was sent. One that is {commonest}: {example!r}. {remedy} To go on "
            "regardless, set the option stop_after to 0."
        )


def _read(reply: Reply, parser: Parser) -> Answer:
    note(*reply.notes)
    verdict = None
    if reply.ended in ("", CUT_OFF):
        verdict = parser.find(reply.text, cut_off=reply.ended == CUT_OFF)
    value = verdict.value if verdict else math.nan
    weighted = parser.weigh(reply.text, verdict, reply.tokens) if verdict else math.nan
    return Answer(
        score=value if math.isnan(weighted) else weighted,
        verdict=value,
        weighted=not math.isnan(weighted),
        answer=valid_text(reply.text),
        reasoning=reply.reasoning and valid_text(reply.reasoning),
        problem=None if verdict else reply.ended or UNCLEAR,
        finish_reason=reply.finish_reason,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
    )


def _is_streak(failures: dict[str, Reply], *, count_refusals: bool) -> bool:
    if sum(reply.ended == FAILED for reply in failures.values()) >= _FAILURES_IN_A_ROW:
        return True
    return count_refusals and len(failures) >= _REFUSALS_IN_A_ROW


def _store(key: Sequence[Any]) -> Store:
    return Store(cache_dir() / "replies" / fingerprint(key), ".jsonl.gz")


def _digest(request: Any) -> str:
    return fingerprint(_composed(request))


def _composed(request: Any) -> Any:
    if isinstance(request, dict):
        return {name: _composed(value) for name, value in request.items()}
    if isinstance(request, list):
        return list(map(_composed, request))
    return composed(request) if isinstance(request, str) else request


def _excerpt(text: str) -> str:
    return text if len(text) <= 600 else f"{text[:300]} ... {text[-300:]}"
