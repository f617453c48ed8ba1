"""`embedding:` takes the cosine of two sentence vectors, pooled as the model prescribes."""

import copy
import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, import_extra
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note
from paws_utils._core.text import Pair
from paws_utils._hf import batching, loading
from paws_utils._hf.loading import ModelOptions
from paws_utils._stats import Floats, Ints
from paws_utils.pairs import SENTENCES, link_groups
from paws_utils.scorers._cache import Chunks, transformer_scorer
from paws_utils.scorers._scorer import Request, Scorer

# A cosine this near 0.5 in bfloat16 is computed again in float32.
_MARGIN = 0.01
_PAIRS_PER_CHUNK = 2048

# Each sentence's unit vector, and whether it was truncated.
Vectors = dict[str, tuple[Floats, bool]]


def build_embedding(request: Request, *, prefix: str | None = None, shared: ModelOptions) -> Scorer:
    """Take the cosine. `prefix` goes before each sentence, in place of the model's own prompt."""
    source, model, missing = _load(request, shared)
    precision, tokens = source.options.precision, source.options.batch_tokens
    if model.transformers_model is None:
        # A table of word vectors has no layers to speed up, and no limit on length.
        precision, limit = "float32", 0
    else:
        tokenizer = loading.check_tokenizer(source, model.tokenizer)
        if shared.max_length:
            config = model.transformers_model.config
            model.max_seq_length = loading.token_limit(shared.max_length, tokenizer, config)
        limit = model.max_seq_length
    prompt = (model.prompts.get(model.default_prompt_name) if prefix is None else prefix) or ""

    def probe(tokens: int) -> Floats:
        vectors = _encode(model, [pair[0] for pair in batching.PROBE_PAIRS], prompt, limit, tokens)
        return np.array([vectors[sentence][0] for sentence in sorted(vectors)])

    # A weight that is never read, such as BERT's pooler, may be missing. Any other shows as NaN.
    for weight in missing.values():
        weight.data.fill_(np.nan)
    if missing and not np.isfinite(probe(tokens)).all():
        raise loading.incomplete(source, missing)
    pads = batching.ignores_padding(probe)
    fast_model = functools.cache(
        lambda: batching.in_bfloat16(model, lambda copy: copy.transformers_model)
    )

    def encode(network: Any, sentences: Iterable[str]) -> Vectors:
        distinct = list(dict.fromkeys(sentences))
        return _encode(network, distinct, prompt, limit, tokens if pads else 1)

    def exact(pairs: list[Pair]) -> Floats:
        return _dot(pairs, encode(model, chain(*pairs)))

    def compute(pairs: Sequence[Pair]) -> Chunks:
        """Encode each sentence once, and keep its vector only until its last pair is scored."""
        network = model if precision == "float32" else fast_model()
        waiting = Counter(chain.from_iterable(pairs))
        vectors: Vectors = {}
        for positions in _linked_chunks(pairs):
            chunk = [pairs[position] for position in positions]
            vectors |= encode(network, (text for text in chain(*chunk) if text not in vectors))
            scores = _dot(chunk, vectors)
            if network is not model:
                scores = batching.settle_near_threshold(scores, chunk, exact, _MARGIN)
            yield positions, scores, [vectors[a][1] or vectors[b][1] for a, b in chunk]
            waiting.subtract(chain(*chunk))
            vectors = {text: known for text, known in vectors.items() if waiting[text]}

    settings: dict[str, Any] = {"max_length": limit, "precision": precision}
    if prompt:
        settings["prefix"] = prompt if len(prompt) <= 24 else fingerprint(prompt)[:12]
    for module in model:
        if mode := getattr(module, "pooling_mode", ""):
            note(f"Token vectors are pooled by {mode}.")
    if model.similarity_fn_name != "cosine":
        note(f"The score is the cosine, not the model's own {model.similarity_fn_name} similarity.")
    cut = [f"{{}} had a sentence of more than {limit} tokens, which was truncated."]
    described: dict[str, Any] = {"kind": "similarity", "settings": settings}
    described["description"] = "Turns each sentence into a vector, and takes the cosine of the two."
    variant = batching.variant(pads, precision)
    return transformer_scorer(request, "embedding", source, compute, cut, variant, **described)


def _load(request: Request, options: ModelOptions) -> tuple[loading.Source, Any, dict[str, Any]]:
    if request.loaded is None:
        source = loading.find_model(request.argument, options)
        model, missing = loading.load_modules(source, "SentenceTransformer")
    else:
        model, missing = copy.deepcopy(request.loaded), {}
        location = getattr(model.transformers_model, "name_or_path", "")
        source = loading.describe_loaded(model, location, options)
        source = replace(source, revision=fingerprint(source.revision, model.truncate_dim)[:12])
    return source, model.float().eval().to(source.options.device), missing


def _encode(model: Any, sentences: list[str], prompt: str, limit: int, tokens: int) -> Vectors:
    if not sentences:
        return {}
    torch = import_extra("torch", "models")
    texts = [sentence[: limit * batching.CHARACTERS_PER_TOKEN or None] for sentence in sentences]
    lengths = [1] * len(texts)
    if limit:
        ids = model.tokenizer([prompt + text for text in texts], verbose=False)["input_ids"]
        lengths = [len(row) for row in ids]
    vectors = {}
    for rows in batching.batches([min(length, limit or 1) for length in lengths], tokens):
        features = model.preprocess([texts[row] for row in rows], prompt=prompt or None)
        for name, value in features.items():
            features[name] = value.to(model.device) if torch.is_tensor(value) else value
        with torch.inference_mode():
            pooled = model(features)["sentence_embedding"][:, : model.truncate_dim].cpu().double()
        for row, vector in zip(rows, torch.nn.functional.normalize(pooled).numpy(), strict=True):
            truncated = 0 < limit < lengths[row] or len(texts[row]) < len(sentences[row])
            vectors[sentences[row]] = vector.copy(), truncated
    return vectors


def _dot(pairs: Sequence[Pair], vectors: Vectors) -> Floats:
    cosines = [vectors[first][0] @ vectors[second][0] for first, second in pairs]
    if not np.isfinite(cosines).all():
        raise InputError("The model gave vectors that are not finite. Check its weights.")
    # Rounding noise would split the tie between pairs of identical sentences.
    return np.round(cosines, 12)


def _linked_chunks(pairs: Sequence[Pair]) -> list[Ints]:
    """Divide the positions of pairs into chunks, with those that share a sentence close."""
    table = pd.DataFrame(pairs, columns=SENTENCES).assign(id=range(len(pairs)))
    order = np.argsort(link_groups(table, table).to_numpy(), kind="stable")
    return np.split(order, range(_PAIRS_PER_CHUNK, len(order), _PAIRS_PER_CHUNK))
