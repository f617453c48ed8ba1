"""A judge is a language model that answers in words. Its replies are cached by request."""

import gzip
import json
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, count
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, warn
from paws_utils._core.paths import cache_dir
from paws_utils._core.progress import progress
from paws_utils._stats import Floats
from paws_utils.scorers._answers import CUT_OFF, REFUSED, TOO_LONG, UNCLEAR, Parser, Token, valid
from paws_utils.scorers._cache import saving, stored

STOP_AFTER = 20
TOP_LOGPROBS = 20
_COLUMNS = (
    "score verdict weighted answer reasoning problem finish_reason input_tokens output_tokens"
)
_WARNINGS = {
    REFUSED: "The server refused {}.",
    CUT_OFF: "For {}, the reply was cut off before a verdict. If the model reasons before it "
    "answers, raise max_tokens.",
    TOO_LONG: "For {}, the prompt and max_tokens do not fit in the model's context.",
}
_REMEDIES = {
    REFUSED: "Change the prompt, or the server's content filter.",
    CUT_OFF: "Raise max_tokens, which a model's reasoning counts against.",
    TOO_LONG: "Shorten the prompt, or lower max_tokens.",
    UNCLEAR: "Set the option words or pattern, which reads the saved replies again for free, or "
    "change the prompt.",
}


@dataclass(frozen=True)
class Reply:
    """What a model said. `ended` is REFUSED, CUT_OFF or TOO_LONG if it did not get to finish.

    The cache holds these fields by name, so a new one needs a default.
    """

    text: str
    ended: str = ""
    finish_reason: str | None = None
    reasoning: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    tokens: Sequence[Token] = ()
    notes: list[str] = field(default_factory=list)


# Replies with their requests' positions, in any order. None says that the model is still at work.
Replies = Generator[tuple[int, Reply] | None, None, None]


@dataclass(frozen=True)
class Judge:
    """`send` gets replies to requests, and `key` is all else that a reply depends on."""

    send: Callable[[Sequence[Any]], Replies]
    key: Sequence[Any]

    def ask(self, requests: Sequence[Any], parser: Parser, stop_after: int) -> pd.DataFrame:
        """Return each request's score and reply, sending only those that the cache lacks.

        A score is the `verdict`'s value, unless it is `weighted` by probabilities; `problem` says
        why it is NaN. If none of the first `stop_after` replies has a verdict, no more are sent.
        """
        digests = [fingerprint(request) for request in requests]
        missing = dict(zip(digests, requests, strict=True))
        folder = cache_dir() / "replies" / fingerprint(self.key)
        rows: dict[str, dict[str, Any]] = {}
        for line in _lines(stored(folder, ".jsonl.gz")):
            # Log-probabilities make a line long, so only those that are wanted get parsed.
            if missing.pop(digest := line[2:34].decode(), None) is not None:
                rows[digest] = _row(Reply(**json.loads(line)[1]), parser)
        waiting = list(missing)
        trial = max(stop_after - len(rows), 0)
        with (
            progress("Asking", len(rows) + len(waiting), len(rows)) as advance,
            saving(folder, ".jsonl.gz") as save,
        ):
            for part in filter(None, (waiting[:trial], waiting[trial:])):
                if 0 < stop_after <= len(rows):
                    _check_readable(list(rows.values()))
                with closing(self.send([missing[digest] for digest in part])) as replies:
                    for result in replies:
                        if not result:
                            save(b"")
                            continue
                        digest, reply = part[result[0]], result[1]
                        if reply.ended != TOO_LONG:  # The server may be given a longer context.
                            line = json.dumps([digest, vars(reply)]).encode() + b"\n"
                            save(gzip.compress(line, mtime=0))
                        rows[digest] = _row(reply, parser)
                        advance(1)
        table = pd.DataFrame([rows[digest] for digest in digests], columns=_COLUMNS.split())
        table = table.astype({"score": float, "input_tokens": "Int64", "output_tokens": "Int64"})
        # A request that occurs twice is paid for once.
        table.loc[pd.Index(digests).duplicated(), ["input_tokens", "output_tokens"]] = 0
        return table


def _lines(files: Iterator[bytes]) -> Iterator[bytes]:
    for content in files:
        yield from gzip.decompress(content).splitlines()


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
        text = rows[problems.index(problem)]["answer"]
        shown = text if len(text) <= 300 else f"{text[:150]} ... {text[-150:]}"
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
