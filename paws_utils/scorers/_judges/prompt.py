"""The question that `llm:` and `api:` ask about a pair, and the scorer that they make of it."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.checks import Flag, Whole, typed
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, warn
from paws_utils._core.text import Pair
from paws_utils._stats import Floats
from paws_utils.pairs import SENTENCES, Split
from paws_utils.scorers._context import Context, Verbatim
from paws_utils.scorers._judges.judge import Judge, JudgeOptions
from paws_utils.scorers._scorer import Scorer
from paws_utils.scorers._seen import SeenPairs

PROMPT = (
    "Sentence 1: {sentence1}\nSentence 2: {sentence2}\n"
    "Do these two sentences have the same meaning? Answer yes or no."
)
_PLACEHOLDER = re.compile(r"\{sentence([12])\}")
_EXAMPLE_FIELDS = [*SENTENCES, "label"]


@dataclass(frozen=True)
class PromptOptions(JudgeOptions):
    """`examples` is a number of pairs to draw from `train`, or a list of labelled pairs."""

    prompt: Verbatim = PROMPT
    examples: Any = 0


@dataclass(frozen=True)
class Prompt:
    """A system message, the template of a question, and the labelled pairs shown before it."""

    system: str
    template: str = PROMPT
    examples: Split | None = None

    def question(self, pair: Pair) -> str:
        """Fill in the template. Other braces, in it or in the sentences, stay as they are."""
        return _PLACEHOLDER.sub(lambda match: pair[int(match[1]) - 1], self.template)

    def messages(self, question: str) -> list[dict[str, str]]:
        """Return the messages for a chat model, with each example as an earlier turn."""
        turns = [("system", self.system)] if self.system else []
        for pair, answer in self._answered:
            turns += [("user", self.question(pair)), ("assistant", answer)]
        turns.append(("user", question))
        return [{"role": role, "content": content} for role, content in turns]

    def plain_text(self, question: str) -> str:
        """Return the same as one text, for a model with no chat template."""
        examples = [f"{self.question(pair)}\nAnswer: {answer}" for pair, answer in self._answered]
        return "\n\n".join(filter(None, [self.system, *examples, f"{question}\nAnswer:"]))

    @property
    def settings(self) -> dict[str, Any]:
        """What identifies the prompt in a run's record."""
        examples = self._answered
        digest = fingerprint(self.template, self.system, examples)[:12]
        return {"prompt": digest, "examples": len(examples)} if examples else {"prompt": digest}

    @functools.cached_property
    def _answered(self) -> list[tuple[Pair, str]]:
        if self.examples is None:
            return []
        rows = self.examples.pairs[_EXAMPLE_FIELDS].itertuples(index=False)
        return [((first, second), "yes" if label else "no") for first, second, label in rows]


def read_prompt(options: PromptOptions, context: Context) -> Prompt:
    """Check the template, and draw the examples."""
    if set(_PLACEHOLDER.findall(options.prompt)) != {"1", "2"}:
        raise InputError("The option prompt must be text that holds {sentence1} and {sentence2}.")
    examples = None
    if options.examples and isinstance(options.examples, list):
        pairs = pd.DataFrame(map(_read_example, options.examples), columns=_EXAMPLE_FIELDS)
        examples = Split(pairs, "", "", "the options")
    elif number := typed(options.examples or 0, Whole, "examples"):
        examples = _draw_examples(number, context)
    return Prompt(options.system, options.prompt, examples)


def _read_example(row: Any) -> tuple[str, str, bool]:
    if not isinstance(row, dict) or row.keys() != set(_EXAMPLE_FIELDS):
        raise InputError(
            f"An example must have sentence1, sentence2 and label: {list_some([row])}."
        )
    label = typed(row["label"], Flag, "An example's label")
    return str(row["sentence1"]), str(row["sentence2"]), label


def _draw_examples(number: int, context: Context) -> Split:
    """Draw as many pairs of one label as of the other, in a random order."""
    training = context.load_training()
    pairs = training.pairs
    if number > len(pairs):
        raise InputError(f"examples is {number}, but train has {count(len(pairs), 'pair')}.")
    generator = np.random.default_rng(context.seed)
    shuffled = pairs.iloc[generator.permutation(len(pairs))]
    turn = shuffled.groupby("label").cumcount().to_numpy()
    chosen = generator.permutation(np.argsort(turn, kind="stable")[:number])
    return replace(training, pairs=shuffled.iloc[chosen])


def prompted_scorer(
    score: Callable[[pd.DataFrame], pd.DataFrame | Floats],
    prompt: Prompt,
    context: Context,
    **fields: Any,
) -> Scorer:
    """Make a scorer that says how its model is prompted."""
    if prompt.system:
        note(f"The system message is {prompt.system!r}.")
    note(f"The prompt is {prompt.template!r}.")
    description = "Asks a language model whether the two sentences mean the same."
    scorer = Scorer(score, "probability", description=description, **fields)
    if prompt.examples is not None:
        examples = f"{count(len(prompt.examples.pairs), 'example')} from {prompt.examples.name}"
        scorer.trained_on = f"unknown, with {examples} in the prompt"
        scorer.has_seen = SeenPairs(prompt.examples, context.data_dir)
    return scorer


def as_results(answers: pd.DataFrame, judge: Judge) -> pd.DataFrame:
    """Say what a reader should know about a judge's answers on pairs, and return their table."""
    is_hard = answers["score"].notna() & ~answers["weighted"].astype(bool)
    if is_hard.any() and answers["weighted"].any():
        pairs = count(int(is_hard.sum()), "pair")
        warn(f"{pairs} had no log-probabilities at the verdict, which then counts as certain.")
    elif is_hard.any():
        note("No reply has log-probabilities at its verdict, so the scores are hard labels.")
    if overruled := int(((answers["score"] - answers["verdict"]).abs() > 0.5).sum()):
        note(
            f"For {count(overruled, 'pair')}, the model wrote another verdict than the one that is "
            "likeliest over all its spellings. The score follows the probabilities."
        )
    judge.warn_of_problems(answers, "pair")
    if unfinished := int(answers.loc[answers["finish_reason"] == "length", "score"].count()):
        note(
            f"For {count(unfinished, 'pair')}, the reply was cut off after its verdict. If the "
            "model may change its mind further on, raise max_tokens."
        )
    return answers.drop(columns=["verdict", "weighted"])
