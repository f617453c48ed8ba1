"""`embedding:` takes the cosine of two sentence vectors, pooled as the model prescribes."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, import_extra
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.parameters import as_integer
from paws_utils._core.text import Pair
from paws_utils._hf import batching, loading
from paws_utils._hf.batching import CHARACTERS_PER_TOKEN
from paws_utils._stats import Floats, Ints
from paws_utils.pairs import SENTENCES, link_groups
from paws_utils.scorers._cache import Chunks, cached_scorer
from paws_utils.scorers._scorer import Request, Scorer

# A cosine this near 0.5 in bfloat16 is computed again in float32.
_MARGIN = 0.01
_PAIRS_PER_CHUNK = 2048

# Each sentence's unit vector, and whether it was truncated.
Vectors = dict[str, tuple[Floats, bool]]


def build_embedding(
    request: Request,
    *,
    prefix: str | None = None,
    revision: str = "",
    trust_remote_code: object = False,
    max_length: object = 0,
    precision: str = "auto",
    device: str = "auto",
    batch_tokens: object = 0,
) -> Scorer:
    """Take the cosine. `prefix` goes before each sentence, in place of the model's own prompt."""
    source = loading.find_model(request.argument, revision, trust_remote_code)
    library = import_extra("sentence_transformers", "models")
    device = loading.choose_device(device)
    with loading.loading(source):
        model = library.SentenceTransformer(source.location, device=device, **source.options)
    model.float().eval()
    precision = loading.choose_precision(precision, device)
    if model.transformers_model is None:
        # A table of word vectors has no layers to speed up, and no limit on length.
        precision, limit = "float32", 0
    else:
        loading.check_tokenizer(source, model.tokenizer)
        if as_integer(max_length, "max_length"):
            config = model.transformers_model.config
            model.max_seq_length = loading.token_limit(max_length, model.tokenizer, config)
        limit = model.max_seq_length
    prompt = model.prompts.get(model.default_prompt_name) if prefix is None else str(prefix)
    tokens = batching.batch_size(batch_tokens, device)
    fast_model = functools.cache(
        lambda: batching.in_bfloat16(model, lambda copy: copy.transformers_model)
    )

    def encode(network: Any, sentences: Iterable[str]) -> Vectors:
        return _encode(network, list(dict.fromkeys(sentences)), prompt or "", limit, tokens)

    def compute(pairs: Sequence[Pair]) -> Chunks:
        exact = functools.partial(encode, model)
        if precision == "float32":
            return _cosines(pairs, exact, None)
        return _cosines(pairs, functools.partial(encode, fast_model()), exact)

    remark = f"{{}} had a sentence of more than {limit} tokens, which was truncated."
    scorer = cached_scorer(compute, "similarity", ["embedding", source.revision], [remark])
    scorer.model, scorer.revision = f"embedding:{source.name}", source.revision
    scorer.settings = {"max_length": limit, "precision": precision}
    if prompt:
        scorer.settings["prefix"] = prompt if len(prompt) <= 24 else fingerprint(prompt)[:12]
    for module in model:
        if mode := getattr(module, "pooling_mode", ""):
            scorer.notes.append(f"Token vectors are pooled by {mode}.")
    return scorer


def _encode(model: Any, sentences: list[str], prompt: str, limit: int, tokens: int) -> Vectors:
    if not sentences:
        return {}
    torch = import_extra("torch", "models")
    texts = [sentence[: limit * CHARACTERS_PER_TOKEN or None] for sentence in sentences]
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
        if not pooled.isfinite().all():
            raise InputError("The model gave vectors that are not finite. Check its weights.")
        for row, vector in zip(rows, torch.nn.functional.normalize(pooled).numpy(), strict=True):
            truncated = 0 < limit < lengths[row] or len(texts[row]) < len(sentences[row])
            vectors[sentences[row]] = vector.copy(), truncated
    return vectors


def _cosines(
    pairs: Sequence[Pair],
    encode: Callable[[Iterable[str]], Vectors],
    encode_exactly: Callable[[Iterable[str]], Vectors] | None,
) -> Chunks:
    """Encode each sentence once, and keep its vector only until its last pair is scored."""
    waiting = Counter(sentence for pair in pairs for sentence in pair)
    order = _linked_order(pairs)
    vectors: Vectors = {}
    for positions in np.split(order, range(_PAIRS_PER_CHUNK, len(order), _PAIRS_PER_CHUNK)):
        chunk = [pairs[position] for position in positions]
        sentences = [sentence for pair in chunk for sentence in pair]
        vectors |= encode(sentence for sentence in sentences if sentence not in vectors)
        scores = _dot(chunk, vectors)
        if encode_exactly:
            again = functools.partial(_score_again, chunk, encode_exactly)
            scores = batching.settle_near_threshold(scores, again, _MARGIN)
        yield positions, scores, [vectors[a][1] or vectors[b][1] for a, b in chunk]
        waiting.subtract(sentences)
        vectors = {sentence: known for sentence, known in vectors.items() if waiting[sentence]}


def _score_again(
    chunk: list[Pair], encode: Callable[[Iterable[str]], Vectors], rows: Ints
) -> Floats:
    pairs = [chunk[row] for row in rows]
    return _dot(pairs, encode(sentence for pair in pairs for sentence in pair))


def _dot(pairs: Sequence[Pair], vectors: Vectors) -> Floats:
    # Rounding noise would split the tie between pairs of identical sentences.
    return np.round([vectors[first][0] @ vectors[second][0] for first, second in pairs], 12)


def _linked_order(pairs: Sequence[Pair]) -> Ints:
    """Order pairs so that those which share a sentence are close."""
    table = pd.DataFrame(pairs, columns=SENTENCES).assign(id=range(len(pairs)))
    return np.argsort(link_groups(table, table).to_numpy(), kind="stable")
