"""A language model that runs on this machine: its next token, or a whole reply."""

import copy
import functools
import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from jinja2 import TemplateError

from paws_utils._core.checks import Flag
from paws_utils._core.errors import InputError, import_extra
from paws_utils._core.notes import note
from paws_utils._stats import Floats, Ints
from paws_utils.scorers._answers import CUT_OFF, TOO_LONG
from paws_utils.scorers._judges.judge import TOP_LOGPROBS, Replies, Reply
from paws_utils.scorers._judges.prompt import Prompt
from paws_utils.scorers._transformers import loading
from paws_utils.scorers._transformers.batching import Batcher, padded
from paws_utils.scorers._transformers.source import ModelOptions, Source, find_model

# The model's own settings may sample, or penalise the yes and no that the prompt holds.
_GREEDY = {"do_sample": False, "num_beams": 1, "repetition_penalty": 1.0, "no_repeat_ngram_size": 0}
# So that scores do not change overnight. A macro, since transformers hands templates no function.
_DATE = date(2025, 1, 1)
_DATE_CODES = {f"%{code}": _DATE.strftime(f"%{code}") for code in "aAbBdFHIjmMpSyY"} | {"%-d": "1"}
_FIXED_DATE = (
    "{% macro strftime_now(format) %}{{ format"
    + "".join(f" | replace('{code}', '{text}')" for code, text in _DATE_CODES.items())
    + " }}{% endmacro %}\n"
)


@dataclass(frozen=True)
class LocalOptions(ModelOptions):
    """The options of `llm:`, whether it scores pairs or rates."""

    chat: Flag = True


class _Step(NamedTuple):
    """One token of a reply, and the likeliest tokens in its place."""

    chosen: int
    likeliest: list[int]
    logprobs: list[float]


class LocalModel:
    """`max_tokens` is the length of a reply, and `limit` what that leaves for the prompt.

    `settings` are those that can change a reply.
    """

    def __init__(self, name: str, options: LocalOptions, max_tokens: int) -> None:
        self.source, self.max_tokens = find_model(name, options), max_tokens
        # No second copy fits for the pairs near 0.5, so the processor must not choose bfloat16.
        self.precision = "bfloat16" if options.precision == "bfloat16" else "float32"
        self.model = _load(self.source, self.precision).to(self.source.device)
        self.tokenizer = tokenizer = loading.load_tokenizer(self.source)
        self.batcher = Batcher(self.source.batch_tokens)
        config = self.model.config
        if hasattr(config, "vision_config") and not tokenizer.chat_template:
            # A model that also reads images may keep its template with its image processor.
            stored = json.loads(self.source.read("chat_template.json") or "{}")
            tokenizer.chat_template = stored.get("chat_template")
        self.limit = loading.token_limit(options.max_length, tokenizer, config)
        if not config.is_encoder_decoder:
            self.limit -= max_tokens
        self.chats = options.chat and bool(tokenizer.chat_template)
        self.settings = {"chat": self.chats, "max_length": self.limit, "precision": self.precision}
        if self.chats and "strftime_now" in tokenizer.get_chat_template():
            tokenizer.chat_template = _FIXED_DATE + tokenizer.get_chat_template()
            note(f"The chat template asks for today's date, and always gets {_DATE}.")
            self.settings["date"] = str(_DATE)

    def token_ids(self, prompt: Prompt, question: str) -> list[int]:
        """Tokenise a prompt, through the model's chat template if that is in use."""
        if not self.chats:
            return list(self.tokenizer(prompt.plain_text(question), verbose=False).input_ids)
        try:
            text = self.tokenizer.apply_chat_template(
                prompt.messages(question),
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
            )
        except TemplateError as error:
            raise InputError(
                f"The model's chat template refused the prompt: {error}. Leave out the option "
                "system, or set chat to false."
            ) from error
        return list(self.tokenizer(text, add_special_tokens=False, verbose=False).input_ids)

    def next_token_logits(self, prompts: list[list[int]]) -> Iterator[tuple[Ints, Floats]]:
        """Yield the positions of some prompts, and the logits of their replies' first token."""
        encoded = {"input_ids": prompts, "attention_mask": [[1] * len(ids) for ids in prompts]}

        def run(rows: Ints) -> Floats:
            return _last_logits(
                self.model, padded(self.tokenizer, encoded, rows, self.model.device)
            )

        return self.batcher.map(run, [len(ids) for ids in prompts])

    def write_replies(self, prompts: Sequence[list[int]], stop: str = "") -> Replies:
        """Write the likeliest token each time, up to the text `stop` if there is one.

        A batch holds prompts of one length, so it needs no padding.
        """
        ends = [*np.ravel(self.model.generation_config.eos_token_id), self.tokenizer.eos_token_id]
        ends = [int(token) for token in ends if token is not None]
        rules: dict[str, Any] = {**_GREEDY, "max_new_tokens": self.max_tokens}
        rules |= {"eos_token_id": ends or None, "pad_token_id": min(ends, default=0)}
        if stop:
            rules |= {"stop_strings": stop, "tokenizer": self.tokenizer}
        spell = functools.cache(lambda token: self.tokenizer.decode([token]))
        fitting = [row for row, prompt in enumerate(prompts) if len(prompt) <= self.limit]

        def run(batch: Ints) -> list[list[_Step]]:
            return _generate(self.model, [prompts[fitting[place]] for place in batch], rules)

        def as_reply(steps: list[_Step], prompt_length: int) -> Reply:
            steps = list(itertools.takewhile(lambda step: step.chosen not in ends, steps))
            ids = [step.chosen for step in steps if step.chosen != self.tokenizer.bos_token_id]
            tokens = [
                (spell(chosen), list(zip(map(spell, likeliest), logprobs, strict=True)))
                for chosen, likeliest, logprobs in steps
            ]
            ended, finish = (CUT_OFF, "length") if len(steps) == self.max_tokens else ("", "stop")
            text = self.tokenizer.decode(ids)
            return Reply(text, ended, finish, None, prompt_length, len(steps), tokens)

        for row in sorted(set(range(len(prompts))) - set(fitting)):
            yield row, Reply("", TOO_LONG)
        sizes = [len(prompts[row]) + self.max_tokens for row in fitting]
        for batch, written in self.batcher.map(run, sizes, kinds=sizes):
            for place, steps in zip(batch, written, strict=True):
                yield fitting[place], as_reply(steps, len(prompts[fitting[place]]))


def _load(source: Source, precision: str) -> Any:
    from transformers import MODEL_FOR_CAUSAL_LM_MAPPING

    config = loading.load_part(source, "AutoConfig")
    advice = "llm: needs a model that writes text; try classifier:, nli: or embedding:."
    if any(str(name).endswith("MaskedLM") for name in config.architectures or ()):
        raise InputError(f"{source.name} is a masked language model. {advice}")
    auto_class = "AutoModelForCausalLM"
    if config.is_encoder_decoder:
        auto_class = "AutoModelForSeq2SeqLM"
    elif hasattr(config, "vision_config") and type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
        auto_class = "AutoModelForImageTextToText"
    model = loading.load_trained(source, auto_class, advice, precision)
    if precision != "float32":
        # Logits in bfloat16 tie. The head may share its weights with the embeddings, hence a copy.
        model.set_output_embeddings(copy.deepcopy(model.get_output_embeddings()).float())
    return model


def _last_logits(model: Any, inputs: dict[str, Any]) -> Floats:
    torch = import_extra("torch", "models")
    rows = torch.arange(len(inputs["input_ids"]), device=model.device)
    if model.config.is_encoder_decoder:
        rules = model.generation_config
        start = [rules.decoder_start_token_id, rules.forced_bos_token_id]
        start = [token for token in start if token is not None]
        inputs["decoder_input_ids"] = torch.tensor([start] * len(rows), device=model.device)
        last = torch.full_like(rows, len(start) - 1)
    else:
        last = inputs["attention_mask"].sum(dim=1) - 1
    # Only the last position of each row goes through the head, which is the largest layer.
    head = model.get_output_embeddings()
    with (
        head.register_forward_pre_hook(lambda _, states: states[0][rows, last, None].float()),
        torch.inference_mode(),
    ):
        return np.asarray(model(**inputs, use_cache=False).logits[:, 0].cpu().numpy(), np.float64)


def _generate(model: Any, prompts: list[list[int]], rules: dict[str, Any]) -> list[list[_Step]]:
    """Return the steps of each prompt's reply."""
    torch = import_extra("torch", "models")
    top_by_step = []

    def record(_: Any, logits: Any) -> Any:
        top_by_step.append(logits.cpu().double().log_softmax(-1).topk(TOP_LOGPROBS))
        return logits

    ids = torch.tensor(prompts, device=model.device)
    head = model.get_output_embeddings()
    with head.register_forward_pre_hook(lambda _, states: states[0].float()):
        mask = torch.ones_like(ids)
        written = model.generate(ids, attention_mask=mask, logits_processor=[record], **rules)
    chosen = written[:, -len(top_by_step) :].tolist()
    likeliest = torch.stack([top.indices for top in top_by_step], dim=1).tolist()
    logprobs = torch.stack([top.values for top in top_by_step], dim=1).tolist()
    return [list(map(_Step, *row)) for row in zip(chosen, likeliest, logprobs, strict=True)]
