"""The first release cached a paid model's scores, and not its replies. They still count."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import count
from paws_utils._core.notes import note
from paws_utils._core.text import Pair
from paws_utils.scorers._answers import CUT_OFF, REFUSED, UNCLEAR, AnswerOptions
from paws_utils.scorers._cache import look_up, pair_digests
from paws_utils.scorers._judges.server import ServerOptions

_PROBLEM_BY_FLAGS = {2: REFUSED, 4: CUT_OFF}


def cached_by_first_release(
    model: str,
    server: ServerOptions,
    reading: AnswerOptions,
    settings: dict[str, Any],
    pairs: Sequence[Pair],
) -> pd.DataFrame:
    """Return those answers that hold for today's options, with their pairs' rows as the index."""
    key = ["api", server.address, model, server.revision]
    answers = _answers([*key, settings], pairs)
    if not server.logprobs:  # That release went on without them where a server refused them.
        asked_with = _answers([*key, settings | {"logprobs": True}], pairs)
        answers = answers.combine_first(asked_with[~asked_with["weighted"]])[answers.columns]
    if reading.settings:
        # A score holds only if it came from a yes or a no that still means the same.
        parser = reading.parser()
        reads_alike = not reading.pattern and parser.read("yes") == 1 and parser.read("no") == 0
        answers = answers[(answers["problem"] != UNCLEAR) & reads_alike]
    if len(answers):
        note(
            f"The scores of {count(len(answers), 'pair')} were cached by release 0.1.0, which read "
            "only a leading yes or no and kept no replies. To ask again, change the option "
            "revision."
        )
    return answers


def _answers(key: Sequence[Any], pairs: Sequence[Pair]) -> pd.DataFrame:
    entries = look_up(key, pair_digests(pairs))
    scores, flags = entries["score"], entries["flags"]
    problems = pd.Series(flags).map(_PROBLEM_BY_FLAGS).fillna(UNCLEAR).where(np.isnan(scores))
    weighted = ~np.isnan(scores) & (flags == 0)
    answers = pd.DataFrame({"score": scores, "weighted": weighted, "problem": problems})
    return answers.take(np.flatnonzero(entries["pair"] != b""))
