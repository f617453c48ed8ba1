"""Work that a classifier can leave out, because it cannot reach the logits."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from paws_utils._stats import Floats
from paws_utils.scorers._transformers.batching import same_outputs

# Their layers are laid out like BERT's, and their usual head reads the first token alone.
_CANDIDATES = {"bert", "camembert", "deberta-v2", "electra", "roberta", "xlm-roberta"}


def add_shortcuts(classifier: Any, probe: Callable[[], Floats]) -> bool:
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
