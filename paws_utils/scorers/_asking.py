"""Language models rate the items of a study, as further machines among its ratings."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from paws_utils._core.checks import Values, Whole, checked
from paws_utils._core.errors import InputError
from paws_utils.ratings import Dimension, Ratings
from paws_utils.scorers._rater import load_judges

_COLUMNS = ["item", "rater", "dimension", "value", "answer", "problem"]


@checked
def ask_judges(
    judges: Values,
    ratings: Ratings,
    question: Callable[[str, str, Dimension], str],
    *,
    limit: Whole = 0,
) -> tuple[Ratings, pd.DataFrame]:
    """Return the ratings with the judges among their `machines`, and every answer.

    `judges` are those of `load_judges`. Each is asked `question(target, response, dimension)` for
    every item, or for `limit` random ones, which are always the same.
    """
    if not (loaded := load_judges(judges)):
        return ratings, pd.DataFrame(columns=[*_COLUMNS, "input_tokens", "output_tokens"])
    if not {"target", "response"} <= set(ratings.items):
        raise InputError("A judge needs each item's target and response. Give them as texts.")
    for name in loaded.keys() & set(ratings.machines["rater"]):
        raise InputError(f"A machine is called {name} too. Give the judge another name.")
    items = ratings.items.sample(frac=1, random_state=0).iloc[: limit or None].sort_index()
    parts, notes, warnings = [], [*ratings.notes], [*ratings.warnings]
    for name, judge in loaded.items():
        for scale in ratings.rubric.dimensions:
            texts = zip(items["target"], items["response"], strict=True)
            part = judge([question(target, response, scale) for target, response in texts], scale)
            notes += [f"{name}: {text}" for text in part.attrs["notes"]]
            warnings += [f"{name}, {scale.name}: {text}" for text in part.attrs["warnings"]]
            parts.append(part.assign(item=items["item"].array, rater=name, dimension=scale.name))
    answers = pd.concat(parts, ignore_index=True)
    machines = pd.concat([ratings.machines, answers[ratings.machines.columns].dropna()])
    if machines.empty:
        raise InputError(f"No reply holds a rating. One is {answers['answer'].iloc[0]!r}.")
    machines = machines.astype({"value": float}).reset_index(drop=True)
    notes = list(dict.fromkeys(notes))
    return replace(ratings, machines=machines, notes=notes, warnings=warnings), answers
