"""`api:` asks a chat model behind any OpenAI-compatible server."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.checks import Options, Positive, typed
from paws_utils._core.errors import InputError, count
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note
from paws_utils._core.text import Pair
from paws_utils.scorers._answers import CUT_OFF, REFUSED, UNCLEAR
from paws_utils.scorers._cache import look_up, pair_digests
from paws_utils.scorers._context import Context
from paws_utils.scorers._judges.prompt import (
    PromptOptions,
    as_results,
    prompted_scorer,
    read_prompt,
)
from paws_utils.scorers._judges.server import ServerOptions, connect
from paws_utils.scorers._scorer import Scorer

_PROBLEM_BY_FLAGS = {2: REFUSED, 4: CUT_OFF}


@dataclass(frozen=True)
class ApiOptions(ServerOptions, PromptOptions):
    """`prices` are those of a million input tokens and a million output tokens."""

    prices: Options = field(default_factory=dict)


def load_api(model: str, context: Context) -> Scorer:
    """Take P(yes) against P(no) at the verdict of the reply, or else the verdict alone."""
    options = context.read_options(ApiOptions)
    prompt, parser = read_prompt(options, context), options.parser(bounded=True)
    judge, prices = connect(model, options), _read_prices(options.prices)
    settings = {"logprobs": options.logprobs, "request": fingerprint(options.fields)[:12]}
    settings |= prompt.settings
    if context.training is not None and not context.common.drop_overlap:
        settings["drop_overlap"] = False

    def plan(pairs: pd.DataFrame) -> tuple[pd.DataFrame, dict[int, Any]]:
        """Return the answers that have only a score in the cache, and the other rows' requests."""
        texts = list(zip(pairs["sentence1"].tolist(), pairs["sentence2"].tolist(), strict=True))
        old = _cached_by_first_release(model, options, settings, texts)
        rows = [row for row in range(len(texts)) if row not in old.index]
        return old, {row: prompt.messages(prompt.question(texts[row])) for row in rows}

    def score(pairs: pd.DataFrame) -> pd.DataFrame:
        old, requests = plan(pairs)
        answers = judge.ask(list(requests.values()), parser, options.stop_after)
        if len(old):
            answers = pd.concat([answers.set_axis(list(requests)), old]).sort_index()
        if prices:
            answers["cost"] = sum(answers[f"{side}_tokens"] * prices[side] for side in prices) / 1e6
        return as_results(answers, judge)

    return prompted_scorer(
        score,
        prompt,
        context,
        revision=options.revision,
        settings=settings | options.settings,
        count_requests=lambda pairs: judge.count_uncached(list(plan(pairs)[1].values())),
    )


def _read_prices(prices: Options) -> dict[str, float]:
    if prices and prices.keys() != {"input", "output"}:
        raise InputError("Give prices for a million tokens as {input: 0.15, output: 0.6}.")
    return {
        side: typed(price, Positive, f"The {side} price") if price else 0
        for side, price in prices.items()
    }


def _cached_by_first_release(
    model: str, options: ApiOptions, settings: dict[str, Any], pairs: Sequence[Pair]
) -> pd.DataFrame:
    """That release cached scores, and not replies. Return those that still hold, by their rows."""
    key = ["api", options.address, model, options.revision]
    answers = _stored_answers([*key, settings], pairs)
    if not options.logprobs:  # That release went on without them where a server refused them.
        asked_with = _stored_answers([*key, settings | {"logprobs": True}], pairs)
        answers = answers.combine_first(asked_with[~asked_with["weighted"]])[answers.columns]
    if options.settings:
        # A score holds only if it came from a yes or a no that still means the same.
        parser = options.parser()
        reads_alike = not options.pattern and parser.read("yes") == 1 and parser.read("no") == 0
        answers = answers[(answers["problem"] != UNCLEAR) & reads_alike]
    if len(answers):
        note(
            f"The scores of {count(len(answers), 'pair')} were cached by release 0.1.0, which read "
            "only a leading yes or no and kept no replies. To ask again, change the option "
            "revision."
        )
    return answers


def _stored_answers(key: Sequence[Any], pairs: Sequence[Pair]) -> pd.DataFrame:
    entries = look_up(key, pair_digests(pairs))
    scores, flags = entries["score"], entries["flags"]
    problems = pd.Series(flags).map(_PROBLEM_BY_FLAGS).fillna(UNCLEAR).where(np.isnan(scores))
    weighted = ~np.isnan(scores) & (flags == 0)
    answers = pd.DataFrame({"score": scores, "weighted": weighted, "problem": problems})
    return answers.take(np.flatnonzero(entries["pair"] != b""))
