"""Loading a model and its tokenizer, and refusing one that is incomplete."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from paws_utils._core.errors import InputError, import_extra, list_some
from paws_utils.scorers._transformers.source import Source

# Where a CrossEncoder that was saved without modules.json keeps its activation function.
CROSS_ENCODER_SETTINGS = ("sentence_transformers", "sbert_ce_default_activation_function")
# The limit on tokens where neither the tokenizer nor the model states one.
_USUAL_LENGTH = 512
_SHORTEST_LENGTH = 8


@contextmanager
def quiet() -> Iterator[None]:
    """Keep transformers' load reports and progress bars out of a notebook."""
    logging = import_extra("transformers", "models").logging
    level, shows_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if shows_bars:
            logging.enable_progress_bar()


@contextmanager
def _explaining_failure(source: Source) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        with quiet():
            yield
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{source.name} comes with code of its own, which was not run. If you trust it, "
                "set trust_remote_code to true."
            ) from error
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load {source.name}: {reason} Check that its files are complete, and that it "
            "is a model of this kind."
        ) from error


def load_part(source: Source, auto_class: str, **options: Any) -> Any:
    """Call `from_pretrained` of one of transformers' Auto classes."""
    loader = getattr(import_extra("transformers", "models"), auto_class)
    with _explaining_failure(source):
        return loader.from_pretrained(str(source.location), **source.pinned, **options)


def load_trained(source: Source, auto_class: str, advice: str, dtype: str = "float32") -> Any:
    """Load a model that has all its weights. transformers would fill in the rest at random."""
    model, report = load_part(source, auto_class, dtype=dtype, output_loading_info=True)
    if report["missing_keys"]:
        raise missing_weights(source, report["missing_keys"], advice)
    return model.eval()


def load_modules(source: Source, class_name: str, **options: Any) -> tuple[Any, dict[str, Any]]:
    """Load a model of sentence-transformers. Return it, and the weights that it had to make up."""
    loader = getattr(import_extra("sentence_transformers", "models"), class_name)
    base = import_extra("transformers", "models").PreTrainedModel
    from_pretrained, missing = base.from_pretrained.__func__, {}

    # That library passes on nothing of what transformers finds on loading.
    def load_and_record(*arguments: Any, **named: Any) -> Any:
        model, report = from_pretrained(*arguments, **named | {"output_loading_info": True})
        weights = model.state_dict(keep_vars=True)
        missing.update({name: weights[name] for name in weights.keys() & report["missing_keys"]})
        return (model, report) if named.get("output_loading_info") else model

    with (
        _explaining_failure(source),
        patch.object(base, "from_pretrained", classmethod(load_and_record)),
    ):
        return loader(str(source.location), device="cpu", **source.pinned, **options), missing


def missing_weights(source: Source, names: Iterable[str], advice: str = "") -> InputError:
    """Build the error for weights that a checkpoint lacks."""
    return InputError(
        f"{source.name} has no weights for {list_some(sorted(names), 2)}, so its scores would be "
        "random. If it was saved from a wrapper such as torch.compile's, which renames the "
        f"weights, save the model inside it. {advice}".strip()
    )


def load_tokenizer(source: Source) -> Any:
    """Load the tokenizer, with a token to pad with."""
    return prepare_tokenizer(source, load_part(source, "AutoTokenizer"))


def prepare_tokenizer(source: Source, tokenizer: Any) -> Any:
    """Give a tokenizer a token to pad with. Refuse the empty one of a folder without its files."""
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise InputError(
            f"{source.name} has no tokenizer. Save one there with tokenizer.save_pretrained."
        )
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


def token_limit(max_length: int, tokenizer: Any, config: Any) -> int:
    """Return the most tokens in one input: `max_length`, or for 0 what the model can take."""
    # A model that also reads images, such as Gemma 3, nests the config of its text model.
    positions = getattr(config.get_text_config(), "max_position_embeddings", None) or 0
    if "roberta" in config.model_type or config.model_type in ("camembert", "mpnet"):
        positions -= 2  # They keep the first two positions for padding.
    stated = [size for size in (tokenizer.model_max_length, positions) if 0 < size < 10**8]
    limit: int = min(stated, default=_USUAL_LENGTH)
    if 0 < max_length < _SHORTEST_LENGTH:
        raise InputError(f"max_length must be at least {_SHORTEST_LENGTH}, not {max_length}.")
    if positions > 0 and max_length > max(limit, positions):
        raise InputError(f"max_length is {max_length}, but the model takes {limit} tokens at most.")
    return max_length or int(limit)


def label_names(config: Any) -> list[str]:
    """List the names of a classifier's outputs, in their order."""
    return [str(config.id2label[position]) for position in sorted(config.id2label)]
