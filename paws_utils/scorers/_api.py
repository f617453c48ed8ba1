"""`api:` asks a chat model behind any OpenAI-compatible server."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.checks import Options, Positive, typed
from paws_utils._core.errors import InputError, count
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note
from paws_utils._core.text import Pair
from paws_utils._stats import Floats
from paws_utils.scorers._answers import CUT_OFF, REFUSED, UNCLEAR, AnswerOptions
from paws_utils.scorers._cache import known_scores
from paws_utils.scorers._judge import STOP_AFTER, reported
from paws_utils.scorers._prompt import PromptOptions, read_prompt
from paws_utils.scorers._scorer import FromAnswers, Request, Scorer
from paws_utils.scorers._server import ServerOptions, connect, server_address


def build_api(
    request: Request,
    *,
    server: ServerOptions,
    prompting: PromptOptions,
    reading: AnswerOptions,
    stop_after: int = STOP_AFTER,
    prices: Options = {},
) -> Scorer:
    """Take P(yes) against P(no) at the verdict of the reply, or else the verdict alone.

    `prices` are those of a million input and a million output tokens.
    """
    asked, parser = read_prompt(request, prompting), reading.parser(bounded=True)
    judge, address = connect(request.argument, server), server_address(server.base_url)
    if prices and prices.keys() != {"input", "output"}:
        raise InputError("Give prices for a million tokens as {input: 0.15, output: 0.6}.")
    price = {
        side: typed(v, Positive, f"The {side} price") if v else 0 for side, v in prices.items()
    }

    def ask(pairs: pd.DataFrame) -> tuple[Floats, pd.DataFrame]:
        texts = list(zip(pairs["sentence1"].tolist(), pairs["sentence2"].tolist(), strict=True))
        settings = {name: v for name, v in scorer.settings.items() if name not in reading.settings}
        key = ["api", address, request.argument, server.revision]
        old = _first_release([*key, settings], texts)
        if not server.logprobs:  # That release dropped log-probabilities where they were refused.
            mended = _first_release([*key, settings | {"logprobs": True}], texts)
            old = old.combine_first(mended[~mended["weighted"]])[old.columns]
        if reading.settings:
            # Such a score holds only if it came from a yes or a no that still means the same.
            is_same = not reading.pattern and parser.read("yes") == 1 and parser.read("no") == 0
            old = old[(old["problem"] != UNCLEAR) & is_same]
        if len(old):
            note(
                f"The scores of {count(len(old), 'pair')} were cached by release 0.1.0, which read "
                "only a leading yes or no and kept no replies. To ask again, change the option "
                "revision."
            )
        rows = [row for row in range(len(texts)) if row not in old.index]
        new = judge.ask([asked.messages(texts[row]) for row in rows], parser, stop_after)
        answers = pd.concat([new.set_axis(rows), old]).sort_index() if len(old) else new
        if price:
            answers["cost"] = sum(answers[f"{side}_tokens"] * price[side] for side in price) / 1e6
        return reported(answers, "pair")

    settings = {"logprobs": server.logprobs, "request": fingerprint(server.fields)[:12]}
    settings |= reading.settings
    scorer = Scorer(FromAnswers(ask), "probability", revision=server.revision, settings=settings)
    return asked.describe(scorer)


def _first_release(key: Sequence[Any], pairs: Sequence[Pair]) -> pd.DataFrame:
    """Return the answers that release 0.1.0 cached as scores and flags, by their pairs' rows."""
    entries = known_scores(key, [fingerprint(*pair) for pair in pairs])
    scores, flags = entries["score"], entries["flags"]
    problems = pd.Series(flags).map({2: REFUSED, 4: CUT_OFF}).fillna(UNCLEAR)
    weighted = ~np.isnan(scores) & (flags == 0)
    table = {"score": scores, "weighted": weighted, "problem": problems.where(np.isnan(scores))}
    return pd.DataFrame(table).take(np.flatnonzero(entries["pair"] != b""))
