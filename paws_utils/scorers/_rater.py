"""Language models as raters: a question in, and a point of the rubric's scale out."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from paws_utils._core.checks import Options, model_entries, typed
from paws_utils._core.errors import InputError, unknown
from paws_utils._core.notes import remarks
from paws_utils.scorers._answers import AnswerOptions, Parser, Verdict, spelling
from paws_utils.scorers._judge import STOP_AFTER, Judge, warn_of_problems
from paws_utils.scorers._llm import local_rater
from paws_utils.scorers._scorer import take_options
from paws_utils.scorers._server import ServerOptions, connect

if TYPE_CHECKING:
    from paws_utils.ratings import Dimension

Rater = Callable[[Sequence[str], "Dimension"], pd.DataFrame]
_NUMBER = r"[-+−–]?\d+(?:\.\d+)?"
# What may follow a number that is a rating, as against "3 words differ", "3-4" or "3, or 4".
_ALONE = r"""
    (?=[*_`"'\])}$]*+(?:\.?[*_ \t\r]*(?:\n|\Z)|<
      |[ ]?(?:[,.;:][ ]|[-–—][ ]|\()[*_"' ]*(?!(?:or|and|to|maybe|perhaps)\b)[^\W\d]))
"""


class RatingParser(Parser):
    """Finds a rating on a dimension's scale. A number off the scale is no rating."""

    def __init__(self, scale: "Dimension", reading: AnswerOptions) -> None:
        self.scale = scale
        points = {spelling(scale.label(point)): point for point in scale.points}
        own = {word: v for word, v in reading.own_words().items() if scale.allows(v)}
        name = ".?".join(map(re.escape, re.split("[ _]", scale.name)))
        labels = f"answer|verdict|rating|score|grade|category|{name}"
        super().__init__([points, own], reading.compiled(), labels)

    def _word(self) -> str:
        if self.scale.categories:
            return super()._word()
        words = "".join(f"|{re.escape(word)}" for word in self.choices[1])
        out_of = rf"(?:[*_]* ?(?:/|out of) ?{re.escape(self.scale.label(self.scale.max))}(?!\d))?"
        # Not the end of "1-6" or "0.5", nor the 1 that opens a numbered list.
        start = r"(?<![^\W_])(?<!\d[-–/.,])(?<![-−–.](?=\d))(?!^1\. )"
        return rf"{start}(?P<word>{_NUMBER}{words}){out_of}(?x:{_ALONE})"

    def _verdict(self, found: re.Match[str], group: str | int = "word") -> Verdict | None:
        text = (found[group] or "").strip()
        if self.scale.categories or not re.fullmatch(_NUMBER, text):
            return super()._verdict(found, group) if text else None
        value = float(re.sub("[−–]", "-", text))
        # Half points are what a model means by them, though a person would not be offered one.
        is_on_scale = self.scale.min <= value <= self.scale.max
        return Verdict(text, found.start(group), value) if is_on_scale else None


def load_judges(judges: Sequence[Any] | Mapping[str, Any] | str) -> dict[str, Rater]:
    """Prepare language models to rate items, and return them by name.

    Each is "api:NAME" or "llm:ID", or a mapping with that as `model`, and `name` and `options`.
    Called with questions and a `Dimension`, a judge returns a row for each question: its rating as
    `value`, and the columns of answers.jsonl. The table's `attrs` hold "notes" and "warnings".
    """
    loaded: dict[str, Rater] = {}
    for given in model_entries(judges, "judges", ("name", "options")):
        model = str(given["model"]).strip()
        if (name := str(given.get("name") or model)) in loaded:
            raise InputError(f"Two judges are called {name}. Give each its own name.")
        loaded[name] = _load(model, typed(given.get("options"), Options, "options"))
    return loaded


def _load(model: str, options: dict[str, Any]) -> Rater:
    kind, _, argument = (part.strip() for part in model.partition(":"))
    if kind not in ("api", "llm") or not argument:
        raise InputError(f"A judge is api:NAME or llm:ID, and not {model!r}.")
    shared, known = take_options(_rater, options)
    build: Any = local_rater if kind == "llm" else _remote_rater
    if kind == "api":
        options = {"logprobs": shared.get("weighted", False)} | options
    own, more = take_options(build, options)
    if options:
        raise unknown(f"option of the judge {model}", min(options), known + more)
    return _rater(lambda system: build(argument, system, **own), **shared)


def _remote_rater(name: str, system: str, *, server: ServerOptions) -> Judge:
    judge = connect(name, server)
    opening = [{"role": "system", "content": system}] * bool(system)

    def send(questions: Sequence[str]) -> Any:
        return judge.send([[*opening, {"role": "user", "content": text}] for text in questions])

    own, *earlier = ([*key, "rater", system] for key in (judge.key, *judge.mended_from))
    return Judge(send, own, earlier)


def _rater(
    build: Callable[[str], Judge],
    *,
    system: str = "",
    weighted: bool = False,
    reading: AnswerOptions,
    stop_after: int = STOP_AFTER,
) -> Rater:
    judge = build(system)

    def rate(questions: Sequence[str], dimension: "Dimension") -> pd.DataFrame:
        # The first token of 10 or of -3 does not tell which rating it starts.
        digits = all(len(dimension.label(point)) == 1 for point in dimension.points)
        by_chances = weighted and digits and not dimension.categories
        with remarks() as said:
            answers = judge.ask(list(questions), RatingParser(dimension, reading), stop_after)
            warn_of_problems(answers, "question")
        if weighted and not (by_chances and answers["weighted"].sum() == answers["score"].count()):
            said.warnings.append(
                "Some ratings are not weighted, but as written. That needs log-probabilities, and "
                "a scale of single digits."
            )
        table = answers.drop(columns=["score", "verdict", "weighted"])
        table.insert(0, "value", answers["score" if by_chances else "verdict"].astype(float))
        table.attrs = {"notes": said.notes, "warnings": said.warnings}
        return table

    return rate
