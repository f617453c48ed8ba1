"""From pairs to a classifier's logits, in scoring and in fine-tuning."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from paws_utils._core.errors import import_extra
from paws_utils._core.text import Pair
from paws_utils._stats import Bools, Floats, Ints
from paws_utils.scorers._transformers.batching import (
    CHARACTERS_PER_TOKEN,
    PROBE_PAIRS,
    Batcher,
    Output,
    ignores_padding,
    padded,
    same_outputs,
)
from paws_utils.scorers._transformers.loading import token_limit

# Their layers are laid out like BERT's, and their usual head reads the first token alone.
_CANDIDATES = {"bert", "camembert", "deberta-v2", "electra", "roberta", "xlm-roberta"}


class PairReader:
    """Feeds pairs to a model of transformers, in batches that give the logits of single pairs.

    Its methods take the model, so that a copy in bfloat16 can be read too.
    """

    def __init__(self, model: Any, tokenizer: Any, max_length: int) -> None:
        self.tokenizer = tokenizer
        self.limit = token_limit(max_length, tokenizer, model.config)
        config = model.config.get_text_config()
        if getattr(config, "pad_token_id", None) is None:
            # A decoder reads the last token that is not padding, and refuses a batch without one.
            pad = tokenizer.pad_token_id
            config.pad_token_id = -1 if pad in (None, tokenizer("a", "a").input_ids[-1]) else pad

        def probe(batcher: Batcher) -> Floats:
            return self.logits(model, PROBE_PAIRS, batcher)[0]

        self.pads = True  # For the probes, which have to try padding.
        self.rejects_shortcut = _add_shortcuts(model, functools.partial(probe, Batcher(1)))
        self.pads = ignores_padding(probe)

    def map(
        self,
        model: Any,
        pairs: Sequence[Pair],
        batcher: Batcher,
        use: Callable[[Ints, Any], Output],
    ) -> Iterator[tuple[Ints, Output, Bools]]:
        """Call `use` with the positions and the logits of each batch.

        Yield those positions, what it returned, and which of the pairs were truncated.
        """
        encoded, truncated = self._tokenise(pairs)
        inputs, end_mark = encoded["input_ids"], self.tokenizer.eos_token_id
        # BART needs as many end marks in each row of a batch, and a user's "</s>" is one more.
        kinds = [(ids.count(end_mark), 0 if self.pads else len(ids)) for ids in inputs]

        def run(rows: Ints) -> Output:
            return use(rows, model(**padded(self.tokenizer, encoded, rows, model.device)).logits)

        for rows, output in batcher.map(run, list(map(len, inputs)), kinds):
            yield rows, output, truncated[rows]

    def logits(self, model: Any, pairs: Sequence[Pair], batcher: Batcher) -> tuple[Floats, Bools]:
        """Return a row of logits for each pair, without dropout, and which pairs were truncated."""
        logits = np.empty((len(pairs), model.config.num_labels))
        truncated = np.zeros(len(pairs), dtype=bool)
        batches = self.map(model.eval(), pairs, batcher, lambda _, output: output.cpu().double())
        with import_extra("torch", "models").no_grad():
            for rows, output, were_truncated in batches:
                logits[rows], truncated[rows] = output.numpy(), were_truncated
        return logits, truncated

    def _tokenise(self, pairs: Sequence[Pair]) -> tuple[Any, Bools]:
        """Tokenise pairs without padding, and say which were truncated."""
        longest = self.limit * CHARACTERS_PER_TOKEN
        first, second = ([text[:longest] for text in side] for side in zip(*pairs, strict=True))
        encoded = dict(self.tokenizer(first, second, verbose=False))
        too_long = np.array([len(ids) > self.limit for ids in encoded["input_ids"]])
        for row in np.flatnonzero(too_long):
            cut = self.tokenizer(
                [first[row]], [second[row]], truncation=True, max_length=self.limit
            )
            for name, lists in encoded.items():
                lists[row] = cut[name][0]
        return encoded, too_long | np.array([max(map(len, pair)) > longest for pair in pairs])


class CrossEncoderReader:
    """Lets a CrossEncoder with a prompt, a template or a head of its own compute its logits."""

    rejects_shortcut = False

    def __init__(self, model: Any, max_length: int) -> None:
        if max_length:
            model.max_seq_length = token_limit(max_length, model.tokenizer, model.config)
        self.limit: int = model.max_seq_length
        self.prompt: str = model.prompts.get(model.default_prompt_name) or ""
        self.pads = True  # For the probe, which has to try padding.
        self.pads = ignores_padding(lambda batcher: self.logits(model, PROBE_PAIRS, batcher)[0])

    def logits(self, model: Any, pairs: Sequence[Pair], batcher: Batcher) -> tuple[Floats, Bools]:
        """Return a row of logits for each pair, and which pairs reached the limit on length."""
        inputs = (model.preprocess([pair], prompt=self.prompt or None) for pair in pairs)
        lengths = [tokens["input_ids"].shape[-1] for tokens in inputs]

        def run(rows: Ints) -> Any:
            batch = [pairs[row] for row in rows.tolist()]
            return model.predict(batch, batch_size=len(batch), activation_fn=lambda logits: logits)

        logits = np.empty((len(pairs), model.num_labels))
        for rows, output in (batcher if self.pads else Batcher(1)).map(run, lengths):
            logits[rows] = output.reshape(len(rows), -1)
        return logits, np.array(lengths) >= self.limit


def _add_shortcuts(classifier: Any, probe: Callable[[], Floats]) -> bool:
    """Add each shortcut with which `probe` gives the logits of the untouched model.

    A model's own code may read what its type usually does not. Return whether any was rejected.
    """
    if classifier.config.model_type not in _CANDIDATES:
        return False
    expected, any_rejected = probe(), False
    for add in (_keep_first_token, _keep_near_positions):
        with ExitStack() as undo:
            is_exact = False
            with suppress(AttributeError, LookupError, RuntimeError, TypeError, ValueError):
                add(classifier.base_model.encoder.layer, undo)
                is_exact = same_outputs(probe(), expected)
            if is_exact:
                undo.pop_all()
            else:
                any_rejected = True
    return any_rejected


def _keep_first_token(layers: Any, undo: ExitStack) -> None:
    """After the last attention, no other token can affect the first."""
    undo.enter_context(layers[-1].attention.output.register_forward_pre_hook(_first_token))


def _first_token(module: Any, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(states[:, :1] for states in inputs)


def _keep_near_positions(layers: Any, undo: ExitStack) -> None:
    """DeBERTa projects hundreds of relative positions, of which a short input uses a few."""
    for attention in (layer.attention.self for layer in layers):
        if getattr(attention, "position_buckets", 0) > 0:
            undo.callback(setattr, attention, "pos_ebd_size", attention.pos_ebd_size)
            undo.enter_context(attention.register_forward_pre_hook(_near, with_kwargs=True))


def _near(attention: Any, inputs: tuple[Any, ...], named: dict[str, Any]) -> Any:
    middle = attention.position_buckets
    span = attention.pos_ebd_size = min(inputs[0].shape[1], middle)
    near_embeddings = named["rel_embeddings"][middle - span : middle + span]
    return inputs, named | {"rel_embeddings": near_embeddings}
