"""Language models as raters: a question in, and a point of the rubric's scale out."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from paws_utils._core.checks import (
    Count,
    Flag,
    Options,
    Values,
    Whole,
    checked,
    model_entries,
    typed,
)
from paws_utils._core.errors import InputError, list_some
from paws_utils._core.notes import remarks, warn
from paws_utils.scorers._answers import AnswerOptions, Parser, Verdict, spelling
from paws_utils.scorers._context import Verbatim, read_options
from paws_utils.scorers._judges.judge import Judge, JudgeOptions, Replies
from paws_utils.scorers._judges.local import LocalModel, LocalOptions
from paws_utils.scorers._judges.prompt import Prompt
from paws_utils.scorers._judges.server import ServerOptions, connect

if TYPE_CHECKING:
    from paws_utils.ratings import Dimension, Ratings

Rater = Callable[[Sequence[str], "Dimension"], pd.DataFrame]
_COLUMNS = ["item", "rater", "dimension", "value", "answer", "problem"]
_NUMBER = r"[-+−–]?\d+(?:\.\d+)?"
# What may follow a number that is a rating, as against "3 words differ", "3-4" or "3, or 4".
_ALONE = r"""
    (?=[*_`"'\])}$]*+(?:\.?[*_ \t\r]*(?:\n|\Z)|<
      |[ ]?(?:[,.;:][ ]|[-–—][ ]|\()[*_"' ]*(?!(?:or|and|to|maybe|perhaps)\b)[^\W\d]))
"""


@dataclass(frozen=True)
class RaterOptions(JudgeOptions):
    """With `weighted`, a rating is the mean of the scale's points by their probabilities."""

    weighted: Flag = False


@dataclass(frozen=True)
class ApiRaterOptions(ServerOptions, RaterOptions):
    pass


@dataclass(frozen=True)
class LlmRaterOptions(LocalOptions, RaterOptions):
    """`prefill` opens a chat model's reply, as a small one would otherwise write an essay."""

    prefill: Verbatim = "Rating:"
    max_tokens: Count = 16


@checked
def ask_judges(
    judges: Values,
    ratings: "Ratings",
    question: Callable[[str, str, "Dimension"], str],
    *,
    limit: Whole = 0,
) -> tuple["Ratings", pd.DataFrame]:
    """Have language models rate the items that people have rated.

    Args:
        judges: The models, as `load_judges` takes them.
        ratings: The people's ratings. Their items need the texts `target` and `response`.
        question: Makes a prompt of an item's target, its response and a dimension.
        limit: Ask about only so many random items, which are always the same. 0 means all.

    Returns:
        The ratings with the judges among their `machines`, and a table of every answer.

    Example:
        def question(target, response, dimension):
            return f"Rate {response!r} as a paraphrase of {target!r}, from 1 to {dimension.max}."

        ratings, answers = ask_judges("api:my-model", ratings, question, limit=50)
    """
    if not (raters := load_judges(judges)):
        return ratings, pd.DataFrame(columns=[*_COLUMNS, "input_tokens", "output_tokens"])
    if not {"target", "response"} <= set(ratings.items):
        raise InputError("A judge needs each item's target and response. Give them as texts.")
    if clashes := sorted(raters.keys() & set(ratings.machines["rater"])):
        raise InputError(f"A machine is called {list_some(clashes)} too. Rename the judge.")
    items = ratings.items.sample(frac=1, random_state=0).iloc[: limit or None].sort_index()
    texts = list(zip(items["target"], items["response"], strict=True))
    tables, notes, warnings = [], [*ratings.notes], [*ratings.warnings]
    for name, rate in raters.items():
        for dimension in ratings.rubric.dimensions:
            table = rate([question(*item, dimension) for item in texts], dimension)
            notes += [f"{name}: {text}" for text in table.attrs["notes"]]
            warnings += [f"{name}, {dimension.name}: {text}" for text in table.attrs["warnings"]]
            tables.append(
                table.assign(item=items["item"].array, rater=name, dimension=dimension.name)
            )
    answers = pd.concat(tables, ignore_index=True)
    machines = pd.concat([ratings.machines, answers[ratings.machines.columns].dropna()])
    if machines.empty:
        raise InputError(
            f"No reply holds a rating. One is {answers['answer'].iloc[0]!r}. Change the question, "
            "or set the option pattern to find the rating in the reply."
        )
    machines = machines.astype({"value": float}).reset_index(drop=True)
    notes = list(dict.fromkeys(notes))
    return replace(ratings, machines=machines, notes=notes, warnings=warnings), answers


def load_judges(judges: Sequence[Any] | Mapping[str, Any] | str) -> dict[str, Rater]:
    """Prepare language models to rate items.

    Args:
        judges: One judge or a list. Each is "api:NAME" or "llm:ID", or a mapping with that as
            `model`, and with `name` and `options`.

    Returns:
        A function for each judge, by name. Given questions and a `Dimension`, it returns a row for
        each question: the rating as `value`, and the columns of answers.jsonl. The table's `attrs`
        hold `notes` and `warnings`.

    Example:
        judges = load_judges({"model": "api:my-model", "name": "mine"})
        judges["mine"](["Rate this from 1 to 6: ..."], rubric.dimensions[0])["value"]
    """
    raters: dict[str, Rater] = {}
    for entry in model_entries(judges, "judges", ("name", "options")):
        model = str(entry["model"]).strip()
        if (name := str(entry.get("name") or model)) in raters:
            raise InputError(f"Two judges are called {name}. Give each its own name.")
        raters[name] = _load_rater(model, typed(entry.get("options"), Options, "options"))
    return raters


def _load_rater(model: str, options: dict[str, Any]) -> Rater:
    kind, _, name = (part.strip() for part in model.partition(":"))
    if kind == "api" and name:
        options = {"logprobs": options.get("weighted") or False} | options
        remote = read_options(ApiRaterOptions, options, f"the judge {model}")
        return functools.partial(_rate, _remote_judge(name, remote), remote)
    if kind == "llm" and name:
        local = read_options(LlmRaterOptions, options, f"the judge {model}")
        return functools.partial(_rate, _local_judge(name, local), local)
    raise InputError(f"A judge is api:NAME or llm:ID, and not {model!r}.")


def _remote_judge(name: str, options: ApiRaterOptions) -> Judge:
    server, prompt = connect(name, options), Prompt(options.system)
    return replace(
        server,
        send=lambda questions: server.send(list(map(prompt.messages, questions))),
        key=[*server.key, "rater", options.system],
        earlier_keys=[[*key, "rater", options.system] for key in server.earlier_keys],
    )


def _local_judge(name: str, options: LlmRaterOptions) -> Judge:
    model, prompt = LocalModel(name, options, options.max_tokens), Prompt(options.system)
    prefill = options.prefill if model.chats else ""
    opening = model.tokenizer(prefill, add_special_tokens=False)["input_ids"]

    def send(questions: Sequence[str]) -> Replies:
        prompts = [model.token_ids(prompt, question) + opening for question in questions]
        return model.write_replies(prompts)

    revision = model.source.revision
    key = ["llm rater", revision, model.settings, options.system, opening, options.max_tokens]
    return Judge(send, key)


def _rate(
    judge: Judge, options: RaterOptions, questions: Sequence[str], dimension: "Dimension"
) -> pd.DataFrame:
    # The first token of 10 or of -3 does not tell which rating it starts.
    has_single_digits = all(len(dimension.label(point)) == 1 for point in dimension.points)
    is_weighted = options.weighted and has_single_digits and not dimension.categories
    with remarks() as found:
        answers = judge.ask(list(questions), RatingParser(dimension, options), options.stop_after)
        judge.warn_of_problems(answers, "question")
        all_weighted = is_weighted and answers["weighted"].sum() == answers["score"].count()
        if options.weighted and not all_weighted:
            warn(
                "Some ratings are not weighted, but as written. Weighting needs log-probabilities, "
                "and a scale of single digits."
            )
    table = answers.drop(columns=["score", "verdict", "weighted"])
    table.insert(0, "value", answers["score" if is_weighted else "verdict"].astype(float))
    table.attrs = {"notes": found.notes, "warnings": found.warnings}
    return table


class RatingParser(Parser):
    """Finds a rating on a dimension's scale. A number off the scale is no rating."""

    def __init__(self, dimension: "Dimension", options: AnswerOptions) -> None:
        self.dimension = dimension
        points = {spelling(dimension.label(point)): point for point in dimension.points}
        self.user_words = {
            word: value for word, value in options.user_words().items() if dimension.allows(value)
        }
        name = ".?".join(map(re.escape, re.split("[ _]", dimension.name)))
        labels = f"answer|verdict|rating|score|grade|category|{name}"
        super().__init__([points, self.user_words], options.compiled(), labels)

    def _word(self) -> str:
        if self.dimension.categories:
            return super()._word()
        words = "".join(f"|{re.escape(word)}" for word in self.user_words)
        top = re.escape(self.dimension.label(self.dimension.max))
        out_of = rf"(?:[*_]* ?(?:/|out of) ?{top}(?!\d))?"
        # Not the end of "1-6" or "0.5", nor the 1 that opens a numbered list.
        start = r"(?<![^\W_])(?<!\d[-–/.,])(?<![-−–.](?=\d))(?!^1\. )"
        return rf"{start}(?P<word>{_NUMBER}{words}){out_of}(?x:{_ALONE})"

    def _verdict(self, match: re.Match[str], group: str | int = "word") -> Verdict | None:
        text = (match[group] or "").strip()
        if self.dimension.categories or not re.fullmatch(_NUMBER, text):
            return super()._verdict(match, group) if text else None
        value = float(re.sub("[−–]", "-", text))
        # Half points are what a model means by them, though a person would not be offered one.
        is_on_scale = self.dimension.min <= value <= self.dimension.max
        return Verdict(text, match.start(group), value) if is_on_scale else None
