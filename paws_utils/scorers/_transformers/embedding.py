"""`embedding:` takes the cosine of two sentence vectors, pooled as the model prescribes."""

import copy
import functools
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paws_utils._core.checks import Text
from paws_utils._core.errors import InputError, import_extra, list_some, unknown
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note
from paws_utils._core.progress import progress
from paws_utils._core.text import Pair, composed
from paws_utils._stats import Floats, Ints
from paws_utils.pairs import SENTENCES, link_groups
from paws_utils.scorers._cache import Batches, Cached, Scored
from paws_utils.scorers._context import Context, Verbatim
from paws_utils.scorers._scorer import Scorer
from paws_utils.scorers._transformers import loading, precision
from paws_utils.scorers._transformers.batching import (
    CHARACTERS_PER_TOKEN,
    PROBE_PAIRS,
    Batcher,
    ignores_padding,
)
from paws_utils.scorers._transformers.source import ModelOptions, Source, find_model, identify_model

# A cosine this near 0.5 in bfloat16 is computed again in float32.
_MARGIN = 0.01
_PAIRS_PER_CHUNK = 2048
_LONGEST_PREFIX_SHOWN = 24


@dataclass(frozen=True)
class EmbeddingOptions(ModelOptions):
    prefix: Verbatim | None = None
    prompt_name: Text = ""


class _Vector(NamedTuple):
    unit: Floats
    is_truncated: bool


@dataclass(frozen=True)
class _Encoder:
    """A SentenceTransformer with the text before each sentence. A `limit` of 0 is none."""

    model: Any
    prefix: str
    limit: int
    batcher: Batcher

    def encode(self, sentences: Iterable[str]) -> dict[str, _Vector]:
        """Encode each distinct sentence once."""
        if not (distinct := list(dict.fromkeys(sentences))):
            return {}
        texts, lengths, truncated = distinct, np.ones(len(distinct), int), [False] * len(distinct)
        if self.limit:
            texts = [sentence[: self.limit * CHARACTERS_PER_TOKEN] for sentence in distinct]
            tokens = self.model.tokenizer([self.prefix + text for text in texts], verbose=False)
            lengths = np.array([len(ids) for ids in tokens["input_ids"]])
            truncated = [
                length > self.limit or text != sentence
                for length, text, sentence in zip(lengths, texts, distinct, strict=True)
            ]
            lengths = lengths.clip(max=self.limit)
        run = functools.partial(self._unit_vectors, texts)
        return {
            distinct[row]: _Vector(vector.copy(), truncated[row])
            for rows, vectors in self.batcher.map(run, lengths.tolist())
            for row, vector in zip(rows.tolist(), vectors, strict=True)
        }

    def _unit_vectors(self, texts: list[str], rows: Ints) -> Floats:
        torch, model = import_extra("torch", "models"), self.model
        features = model.preprocess([texts[row] for row in rows], prompt=self.prefix or None)
        for name, value in features.items():
            features[name] = value.to(model.device) if torch.is_tensor(value) else value
        with torch.inference_mode():
            pooled = model(features)["sentence_embedding"][:, : model.truncate_dim].cpu().double()
        return np.asarray(torch.nn.functional.normalize(pooled).numpy())

    def probe(self, batcher: Batcher) -> Floats:
        """Encode a few sentences, to see how the model behaves."""
        vectors = replace(self, batcher=batcher).encode(pair[0] for pair in PROBE_PAIRS)
        return np.array([vectors[sentence].unit for sentence in sorted(vectors)])


def load_embedding(model: Any, context: Context) -> Scorer:
    """Take the cosine, from a model's name or from a SentenceTransformer."""
    options = context.read_options(EmbeddingOptions)
    source, network, missing = _open(model, options)
    prefix, limit = _prefix(network, options), _limit(source, network, options.max_length)
    exact = _Encoder(network, prefix, limit, Batcher(source.batch_tokens))
    # A weight that is never read, such as BERT's pooler, may be missing. Any other shows as NaN.
    for weight in missing.values():
        weight.data.fill_(np.nan)
    if missing and not np.isfinite(exact.probe(Batcher(1))).all():
        raise loading.missing_weights(source, missing)
    if not (pads := ignores_padding(exact.probe)):
        exact = replace(exact, batcher=Batcher(1))

    @functools.cache
    def main_encoder() -> _Encoder:
        if source.precision == "float32":
            return exact
        fast = precision.in_bfloat16(network, lambda copy: copy.transformers_model)
        return replace(exact, model=fast)

    settings: dict[str, Any] = {"max_length": limit, "precision": source.precision}
    if prefix:
        is_short = len(prefix) <= _LONGEST_PREFIX_SHOWN
        settings["prefix"] = prefix if is_short else fingerprint(prefix)[:12]
    _note_how_it_pools(network)
    variants = precision.cache_variants(pads, source.precision) + _pooling_variants(network)
    score = Cached(
        lambda pairs: _compute(main_encoder(), exact, pairs),
        source.cache_key("embedding", settings, variants),
        [f"{{}} had a sentence of more than {limit} tokens, which was truncated."],
        note_if_long=precision.speed_advice(options, source.device) if limit else "",
    )
    return Scorer(
        score,
        "similarity",
        model=source.model_name("embedding"),
        revision=source.revision,
        settings=settings,
        description="Turns each sentence into a vector, and takes the cosine of the two.",
        encode=lambda texts: _matrix(main_encoder(), texts),
    )


def _open(model: Any, options: ModelOptions) -> tuple[Source, Any, dict[str, Any]]:
    """Return the source, a SentenceTransformer, and the weights that its files lack."""
    if isinstance(model, str):
        source = find_model(model, options)
        _require_settings(source)
        network, missing = loading.load_modules(source, "SentenceTransformer")
    else:
        network, missing = copy.deepcopy(model), {}
        origin = getattr(network.transformers_model, "name_or_path", "")
        source = identify_model(network, type(model), origin, options)
        source = replace(source, revision=fingerprint(source.revision, network.truncate_dim)[:12])
    if network.transformers_model is None:  # A table of word vectors has no layers to speed up.
        source = replace(source, precision="float32")
    return source, network.float().eval().to(source.device), missing


def _require_settings(source: Source) -> None:
    """Read the files that decide the vectors. Where one is not cached, the library would guess."""
    if (modules := source.read("modules.json")) is None:
        note("The model does not say how to pool, so sentence-transformers' default is used.")
        return
    source.read("config_sentence_transformers.json")
    files = {"Transformer": "sentence_bert_config.json", "Pooling": "config.json"}
    for module in json.loads(modules):
        kind = module["type"].rpartition(".")[2]
        if kind in files:
            file = str(PurePosixPath(module["path"], files[kind]))
            if source.read(file) is None and kind == "Pooling":
                raise InputError(
                    f"{source.name} has no {file}, which says how it pools. Copy or save the "
                    "model again, with its subfolders."
                )


def _limit(source: Source, network: Any, max_length: int) -> int:
    if network.transformers_model is None:
        return 0
    tokenizer = loading.prepare_tokenizer(source, network.tokenizer)
    if max_length:
        config = network.transformers_model.config
        network.max_seq_length = loading.token_limit(max_length, tokenizer, config)
    return int(network.max_seq_length)


def _prefix(network: Any, options: EmbeddingOptions) -> str:
    """Choose the text that goes before each sentence, and say which named prompt that is."""
    prompts: dict[str, str] = {name: text for name, text in network.prompts.items() if text}
    if options.prompt_name and options.prompt_name not in prompts:
        raise unknown("prompt of this model", options.prompt_name, prompts)
    if options.prefix is not None:
        note(f"Each sentence is read with {options.prefix!r} before it.")
        return options.prefix
    name = options.prompt_name or network.default_prompt_name
    if name in prompts:
        note(f"Each sentence is read with the model's prompt {name}, {prompts[name]!r}, before it.")
    elif prompts:
        note(
            f"None of the model's prompts ({list_some(prompts, 20)}) is used, as it names no "
            "default. The option prompt_name chooses one."
        )
    return prompts.get(name, "")


def _note_how_it_pools(network: Any) -> None:
    for module in network:
        if mode := getattr(module, "pooling_mode", ""):
            note(f"Token vectors are pooled by {mode}.")
    if (similarity := network.similarity_fn_name) != "cosine":
        note(f"The score is the cosine, not the model's own {similarity} similarity.")


def _pooling_variants(network: Any) -> list[str]:
    """Describe, for the cache, all that makes the vectors other than the mean of the tokens'.

    Release 0.1.0 could cache the library's default in place of a model's own pooling. So only a
    model for which the two are the same keeps that release's key.
    """
    if network.transformers_model is None:
        return []
    first, *later = network
    steps = [
        [
            type(module).__name__,
            *(getattr(module, x, None) for x in ("pooling_mode", "include_prompt")),
        ]
        for module in later
        if type(module).__name__ != "Normalize"
    ]
    # The default for a model that writes text is its last token.
    architectures = network.transformers_model.config.architectures or [""]
    is_default = steps == [["Pooling", "mean", True]] and "ForCausalLM" not in architectures[0]
    other_settings = [getattr(first, "do_lower_case", False), network.truncate_dim]
    return [] if is_default and not any(other_settings) else [json.dumps([steps, other_settings])]


def _compute(encoder: _Encoder, exact: _Encoder, pairs: Sequence[Pair]) -> Batches:
    """Encode each sentence once, and keep its vector only until its last pair is scored."""
    uses_left = Counter(chain.from_iterable(pairs))
    vectors: dict[str, _Vector] = {}
    for positions in _linked_chunks(pairs):
        chunk = [pairs[position] for position in positions]
        vectors |= encoder.encode(text for text in chain(*chunk) if text not in vectors)
        scores = _cosines(chunk, vectors)
        if encoder is not exact:
            scores = precision.settle_near_threshold(
                scores, chunk, lambda near: _cosines(near, exact.encode(chain(*near))), _MARGIN
            )
        truncated = [any(vectors[text].is_truncated for text in pair) for pair in chunk]
        yield Scored(positions, scores, truncated)
        uses_left.subtract(chain(*chunk))
        vectors = {text: vector for text, vector in vectors.items() if uses_left[text]}


def _cosines(pairs: Sequence[Pair], vectors: dict[str, _Vector]) -> Floats:
    cosines = [vectors[first].unit @ vectors[second].unit for first, second in pairs]
    if not np.isfinite(cosines).all():
        raise InputError("The model gave vectors that are not finite. Check its weights.")
    # Rounding noise would split the tie between pairs of identical sentences.
    return np.round(cosines, 12)


def _linked_chunks(pairs: Sequence[Pair]) -> list[Ints]:
    """Divide the positions of pairs into chunks, with those that share a sentence close."""
    table = pd.DataFrame(pairs, columns=SENTENCES).assign(id=range(len(pairs)))
    order = np.argsort(link_groups(table, table).to_numpy(), kind="stable")
    return np.split(order, range(_PAIRS_PER_CHUNK, len(order), _PAIRS_PER_CHUNK))


def _matrix(encoder: _Encoder, texts: Sequence[str]) -> NDArray[np.float32]:
    sentences, rows = list(map(composed, texts)), []
    with progress("Encoding", len(sentences)) as advance:
        for start in range(0, len(sentences), _PAIRS_PER_CHUNK):
            chunk = sentences[start : start + _PAIRS_PER_CHUNK]
            vectors = encoder.encode(chunk)
            rows += [vectors[sentence].unit.astype(np.float32) for sentence in chunk]
            advance(len(chunk))
    return np.array(rows, np.float32)
