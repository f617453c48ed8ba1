"""The question that `llm:` and `api:` put to a language model."""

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
from paws_utils._core.notes import note
from paws_utils._core.text import Pair
from paws_utils._stats import Bools
from paws_utils.pairs import SENTENCES, Split, shares_sentence
from paws_utils.scorers._scorer import Request, Scorer

PROMPT = (
    "Sentence 1: {sentence1}\nSentence 2: {sentence2}\n"
    "Do these two sentences have the same meaning? Answer yes or no."
)
_PLACEHOLDER = re.compile(r"\{sentence([12])\}")
_EXAMPLE_FIELDS = {"sentence1", "sentence2", "label"}


@dataclass(frozen=True)
class PromptOptions:
    """How `llm:` and `api:` ask."""

    prompt: str = PROMPT
    system: str = ""
    examples: int | list[Any] = 0


@dataclass(frozen=True)
class Prompt:
    """A template, a system message, and worked examples with their answers."""

    template: str
    system: str
    examples: list[tuple[Pair, str]]
    examples_from: str
    has_seen: Callable[[Split], Bools] | None = None

    def question(self, pair: Pair) -> str:
        """Fill in the template. Other braces, in it or in the sentences, stay as they are."""
        return _PLACEHOLDER.sub(lambda found: pair[int(found[1]) - 1], self.template)

    def messages(self, pair: Pair) -> list[dict[str, str]]:
        """Return the conversation for a chat model, with each example as an earlier turn."""
        turns = [("system", self.system)] if self.system else []
        for example, answer in self.examples:
            turns += [("user", self.question(example)), ("assistant", answer)]
        turns.append(("user", self.question(pair)))
        return [{"role": role, "content": content} for role, content in turns]

    def plain_text(self, pair: Pair) -> str:
        """Return the same as one text, for a model with no chat template."""
        shots = [f"{self.question(example)}\nAnswer: {answer}" for example, answer in self.examples]
        return "\n\n".join(filter(None, [self.system, *shots, f"{self.question(pair)}\nAnswer:"]))

    def describe(self, scorer: Scorer) -> Scorer:
        """Note the prompt, and put its fingerprint in a new scorer's settings."""
        scorer.settings["prompt"] = fingerprint(self.template, self.system, self.examples)[:12]
        scorer.has_seen = self.has_seen
        scorer.description = "Asks a language model whether the two sentences mean the same."
        note(self.system and f"The system message is {self.system!r}.")
        note(f"The prompt is {self.template!r}.")
        if self.examples:
            scorer.settings["examples"] = len(self.examples)
            shots = f"{count(len(self.examples), 'example')} from {self.examples_from}"
            scorer.trained_on = f"unknown, with {shots} in the prompt"
        return scorer


def read_prompt(request: Request, options: PromptOptions) -> Prompt:
    """Check the template, and draw the examples."""
    if set(_PLACEHOLDER.findall(options.prompt)) != {"1", "2"}:
        raise InputError("The option prompt must be text that holds {sentence1} and {sentence2}.")
    if isinstance(options.examples, list):
        examples = [_example(row) for row in options.examples]
        pairs = pd.DataFrame([pair for pair, _ in examples], columns=SENTENCES)
        shown = Split(pairs, "", "", "the options")
    elif number := typed(options.examples or 0, Whole, "examples"):
        shown = replace(request.training(), pairs=_draw(request, number))
        examples = list(map(_example, shown.pairs[sorted(_EXAMPLE_FIELDS)].to_dict("records")))
    else:
        examples = []
    if not examples:
        return Prompt(options.prompt, options.system, [], "")
    has_seen = functools.partial(shares_sentence, other=shown, data_dir=request.data_dir)
    return Prompt(options.prompt, options.system, examples, shown.name, has_seen)


def _draw(request: Request, number: int) -> pd.DataFrame:
    """Draw as many of one label as of the other, in a random order."""
    pairs = request.training().pairs
    if number > len(pairs):
        raise InputError(f"examples is {number}, but train has {count(len(pairs), 'pair')}.")
    generator = np.random.default_rng(request.seed)
    shuffled = pairs.iloc[generator.permutation(len(pairs))]
    turn = shuffled.groupby("label").cumcount().to_numpy()
    chosen = generator.permutation(np.argsort(turn, kind="stable")[:number])
    return shuffled.iloc[chosen]


def _example(row: Any) -> tuple[Pair, str]:
    if not isinstance(row, dict) or row.keys() != _EXAMPLE_FIELDS:
        raise InputError(
            f"An example must have sentence1, sentence2 and label: {list_some([row])}."
        )
    answer = "yes" if typed(row["label"], Flag, "An example's label") else "no"
    return (str(row["sentence1"]), str(row["sentence2"])), answer
