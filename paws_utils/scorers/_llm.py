"""`llm:` weighs "yes" against "no" as a local language model's first token, or reads its reply."""

import copy
import functools
import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import TemplateError
from scipy.special import expit, logsumexp

from paws_utils._core.checks import Count
from paws_utils._core.errors import InputError, import_extra
from paws_utils._core.notes import note
from paws_utils._core.text import Pair, composed_pairs
from paws_utils._hf import batching, loading
from paws_utils._hf.loading import ModelOptions
from paws_utils._stats import Floats
from paws_utils.scorers._answers import AnswerOptions, Choice
from paws_utils.scorers._cache import Chunks, transformer_scorer
from paws_utils.scorers._generate import generate_replies
from paws_utils.scorers._judge import STOP_AFTER, Judge, Replies, reported
from paws_utils.scorers._prompt import Prompt, PromptOptions, read_prompt
from paws_utils.scorers._scorer import FromAnswers, Request, Scorer

_PAIRS_PER_CHUNK = 64
_REPLY_TOKENS = 256
# A score's flags in the cache.
_TOO_LONG, _UNLIKELY = 1, 2
# Below this probability of yes and no together, the model was about to say something else.
_LEAST_MASS = 0.1
# So that scores do not change overnight. A macro, since transformers hands templates no function.
_DATE = date(2025, 1, 1)
_DATE_CODES = {f"%{code}": _DATE.strftime(f"%{code}") for code in "aAbBdFHIjmMpSyY"} | {"%-d": "1"}
_FIXED_DATE = (
    "{% macro strftime_now(format) %}{{ format"
    + "".join(f" | replace('{code}', '{text}')" for code, text in _DATE_CODES.items())
    + " }}{% endmacro %}\n"
)


def build_llm(
    request: Request,
    *,
    prompting: PromptOptions,
    chat: bool = True,
    generate: bool = False,
    max_tokens: Count = 0,
    reading: AnswerOptions,
    stop_after: int = STOP_AFTER,
    shared: ModelOptions,
) -> Scorer:
    """Take P(yes) / (P(yes) + P(no)), through the model's chat template if it has one.

    That is at the first token or, with `generate`, at the verdict of a reply of up to `max_tokens`.
    """
    asked, parser = read_prompt(request, prompting), reading.parser(bounded=True)
    if not generate and (max_tokens or reading.pattern):
        raise InputError("max_tokens and pattern are for a written reply. Set generate to true.")
    max_tokens = max_tokens or _REPLY_TOKENS * generate
    source, model, tokenizer, settings = _open(request.argument, shared, chat, max_tokens)
    device, tokens = source.options.device, source.options.batch_tokens
    use_chat, limit, precision = (settings[key] for key in ("chat", "max_length", "precision"))
    to_ids = functools.partial(_token_ids, tokenizer, asked, use_chat)
    if (bare := len(to_ids(("", "")))) >= limit:
        raise InputError(
            f"The prompt and its examples take {bare} tokens, which leaves none of {limit} for a "
            f"pair. Use fewer examples{', a lower max_tokens' * generate} or a larger max_length."
        )
    settings |= reading.settings

    def ask(pairs: pd.DataFrame) -> tuple[Floats, pd.DataFrame]:
        # With no turn to end, a model goes on to make up the next question, and answers that too.
        opening = "" if use_chat else asked.template.partition("{sentence")[0].strip()
        stop = opening and f"\n\n{opening}"
        send = functools.partial(
            generate_replies, model, tokenizer, max_tokens, stop, tokens, limit
        )
        judge = Judge(send, ["llm", source.revision, precision, max_tokens, stop])
        prompts = list(map(to_ids, composed_pairs(pairs["sentence1"], pairs["sentence2"])))
        return reported(judge.ask(prompts, parser, stop_after), "pair")

    if generate:
        settings["max_tokens"] = max_tokens
        scorer = Scorer(FromAnswers(ask), "probability", f"llm:{source.name}", source.revision)
        return asked.describe(replace(scorer, settings=settings))
    words = reading.own_words() or {"yes": 1, "no": 0}
    yes, no = (_answer_tokens(tokenizer, words, value, source.name) for value in (1, 0))

    def compute(pairs: Sequence[Pair]) -> Chunks:
        for positions, chunk in batching.chunks_by_length(pairs, _PAIRS_PER_CHUNK):
            ids = list(map(to_ids, chunk))
            fits = np.array([len(row) <= limit for row in ids])
            yield positions[~fits], np.nan, _TOO_LONG
            positions, ids = positions[fits], list(compress(ids, fits))
            encoded = {"input_ids": ids, "attention_mask": [[1] * len(row) for row in ids]}
            for rows in batching.batches([len(row) for row in ids], tokens):
                inputs = batching.padded(tokenizer, encoded, rows, device)
                logits = _next_token_logits(model, inputs)
                for_yes, for_no = (logsumexp(logits[:, word], axis=1) for word in (yes, no))
                mass = np.exp(np.logaddexp(for_yes, for_no) - logsumexp(logits, axis=1))
                yield positions[rows], expit(for_yes - for_no), _UNLIKELY * (mass < _LEAST_MASS)

    warnings = [
        f"{{}} made a prompt of more than {limit} tokens, and are unanswered.",
        f"For {{}}, yes and no together had a probability under {_LEAST_MASS:.0%}: the model was "
        "about to say something else. Try another prompt, examples, or the option generate.",
    ]
    described: dict[str, Any] = {"kind": "probability", "settings": settings}
    scorer = transformer_scorer(
        request, "llm", source, compute, warnings, unanswered=_TOO_LONG, **described
    )
    return asked.describe(scorer)


def local_rater(
    name: str,
    system: str,
    *,
    chat: bool = True,
    prefill: str = "Rating:",
    max_tokens: Count = 16,
    shared: ModelOptions,
) -> Judge:
    """Make a judge whose requests are questions. One that is too long goes unanswered.

    `prefill` opens a chat model's reply for it, as a small one would otherwise write an essay.
    """
    source, model, tokenizer, settings = _open(name, shared, chat, max_tokens)
    prompt = Prompt("{sentence1}", system, [], "")
    opening = tokenizer(prefill * settings["chat"], add_special_tokens=False)["input_ids"]

    def send(questions: Sequence[str]) -> Replies:
        ids = [
            _token_ids(tokenizer, prompt, settings["chat"], (text, "")) + opening
            for text in questions
        ]
        batch, limit = source.options.batch_tokens, settings["max_length"]
        return generate_replies(model, tokenizer, max_tokens, "", batch, limit, ids)

    return Judge(send, ["llm rater", source.revision, settings, system, opening, max_tokens])


def _open(
    name: str, shared: ModelOptions, chat: bool, max_tokens: int
) -> tuple[loading.Source, Any, Any, dict[str, Any]]:
    """Load a model and its tokenizer, and settle the settings that can change a reply."""
    source = loading.find_model(name, shared)
    # No second copy fits for the pairs near 0.5, so the processor must not choose the precision.
    precision = "float32" if shared.precision == "auto" else shared.precision
    model = _load(source, precision).to(source.options.device)
    tokenizer = loading.load_tokenizer(source)
    if hasattr(model.config, "vision_config") and not tokenizer.chat_template:
        # A model that also reads images may keep its template with its image processor.
        stored = json.loads(source.text_of("chat_template.json") or "{}")
        tokenizer.chat_template = stored.get("chat_template")
    limit = loading.token_limit(shared.max_length, tokenizer, model.config)
    limit -= 0 if model.config.is_encoder_decoder else max_tokens
    use_chat = chat and bool(tokenizer.chat_template)
    settings: dict[str, Any] = {"chat": use_chat, "max_length": limit, "precision": precision}
    if use_chat and "strftime_now" in tokenizer.get_chat_template():
        tokenizer.chat_template = _FIXED_DATE + tokenizer.get_chat_template()
        note(f"The chat template asks for today's date, and always gets {_DATE}.")
        settings["date"] = str(_DATE)
    return source, model, tokenizer, settings


def _load(source: loading.Source, precision: str) -> Any:
    from transformers import MODEL_FOR_CAUSAL_LM_MAPPING

    config = loading.load_part(source, "AutoConfig")
    fix = "llm: needs a model that writes text; try classifier:, nli: or embedding:."
    if any(str(name).endswith("MaskedLM") for name in config.architectures or ()):
        raise InputError(f"{source.name} is a masked language model. {fix}")
    auto_class = "AutoModelForCausalLM"
    if config.is_encoder_decoder:
        auto_class = "AutoModelForSeq2SeqLM"
    elif hasattr(config, "vision_config") and type(config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
        auto_class = "AutoModelForImageTextToText"
    model = loading.load_trained(source, auto_class, fix, precision)
    if precision != "float32":
        # Logits in bfloat16 tie. The head may share its weights with the embeddings, hence a copy.
        model.set_output_embeddings(copy.deepcopy(model.get_output_embeddings()).float())
    return model


def _answer_tokens(tokenizer: Any, meanings: Choice, value: int, model: str) -> list[int]:
    """Find the tokens that are a whole word for `value`, in any case, after a space or not."""
    if not (words := [word for word in meanings if meanings[word] == value]):
        raise InputError("The option words must have a word for 1 and a word for 0.")
    spellings = [gap + s for gap in ("", " ") for w in words for s in (w, w.title(), w.upper())]
    pieces = {i for ids in tokenizer(spellings, add_special_tokens=False)["input_ids"] for i in ids}
    whole = sorted(i for i in pieces if tokenizer.decode([i]).strip().casefold() in words)
    if not whole:
        raise InputError(f"{model} has no single token for {words[0]!r}. Set generate to true.")
    return whole


def _token_ids(tokenizer: Any, prompt: Prompt, chat: bool, pair: Pair) -> list[int]:
    text = prompt.plain_text(pair)
    if chat:
        try:
            text = tokenizer.apply_chat_template(
                prompt.messages(pair),
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
            )
        except TemplateError as error:
            raise InputError(
                f"The model's chat template refused the prompt: {error}. Leave out the option "
                "system, or set chat to false."
            ) from error
    return list(tokenizer(text, add_special_tokens=not chat, verbose=False)["input_ids"])


def _next_token_logits(model: Any, inputs: dict[str, Any]) -> Floats:
    torch = import_extra("torch", "models")
    rows = torch.arange(len(inputs["input_ids"]), device=model.device)
    if model.config.is_encoder_decoder:
        rules = model.generation_config
        start = [
            i for i in (rules.decoder_start_token_id, rules.forced_bos_token_id) if i is not None
        ]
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
