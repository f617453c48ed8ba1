"""A model that reads both sentences at once, whichever library it was saved or loaded with."""

import copy
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from paws_utils._core.errors import InputError
from paws_utils._core.notes import note, warn
from paws_utils._core.text import Pair
from paws_utils._stats import Floats
from paws_utils.scorers._transformers import loading
from paws_utils.scorers._transformers.batching import Batcher
from paws_utils.scorers._transformers.readers import CrossEncoderReader, PairReader
from paws_utils.scorers._transformers.source import (
    ModelOptions,
    NotCachedError,
    Source,
    find_model,
    identify_model,
)

# The entry in config.json, and the file beside it with a digest of each training sentence.
RECORD_KEY = "paws_eval"
SENTENCES_FILE = "training_sentences.txt"
FORMAT_VERSION = 1
_NO_HEAD = "If it has no head, fine-tune it with 05_finetune, or score it with embedding: or llm:."


@dataclass(frozen=True)
class TrainingRecord:
    """The part of the record that scoring needs. The defaults are for a model from elsewhere."""

    base_model: str = ""
    trained_on: str = ""
    context: int = 0
    both_orders: bool = False
    max_length: int = 0
    sentence_digests: frozenset[str] = frozenset()


def read_record(source: Source, config: Any) -> TrainingRecord:
    """Read the record from a model's config, and its sentences from the file beside that."""
    stored = getattr(config, RECORD_KEY, None)
    if stored is None:
        return TrainingRecord()
    if stored.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{source.name} comes from a later release. Update Paws Eval.")
    digests = None
    with suppress(NotCachedError):
        digests = source.read(SENTENCES_FILE)
    if digests is None:
        warn(
            f"{source.name} has no {SENTENCES_FILE}, so it is unknown whether it was trained on "
            "sentences that it is scored on."
        )
    names = stored.keys() & vars(TrainingRecord()).keys()
    return TrainingRecord(
        **{name: stored[name] for name in names},
        sentence_digests=frozenset((digests or "").split()),
    )


@dataclass(frozen=True)
class CrossEncoder:
    """A loaded model, and how to feed it.

    `activation` is what its library applies to logits: "sigmoid", "softmax", "none" or a module.
    """

    source: Source
    network: Any
    reader: PairReader | CrossEncoderReader
    labels: list[str]
    activation: Any
    record: TrainingRecord

    def probe(self, pairs: list[Pair]) -> Floats:
        """Return the logits of a few pairs, to see how the model behaves."""
        return self.reader.logits(self.network, pairs, Batcher(1))[0]


def open_cross_encoder(model: Any, options: ModelOptions) -> CrossEncoder:
    """Load a model by name, or copy a pipeline or a CrossEncoder, since scoring adds hooks."""
    if isinstance(model, str):
        return _from_name(find_model(model, options), options.max_length)
    origin = model.model.name_or_path
    if hasattr(model, "activation_fn"):
        source = identify_model(model, type(model), origin, options)
        return _from_sentence_transformers(source, copy.deepcopy(model), options.max_length)
    source = identify_model(model.model, type(model), origin, options)
    max_length = options.max_length or model._preprocess_params.get("max_length") or 0
    encoder = _from_transformers(source, *copy.deepcopy((model.model, model.tokenizer)), max_length)
    activation = model._postprocess_params.get("function_to_apply")
    return replace(encoder, activation=activation.value) if activation else encoder


def _from_name(source: Source, max_length: int) -> CrossEncoder:
    if not _is_for_sentence_transformers(source):
        network = loading.load_trained(source, "AutoModelForSequenceClassification", _NO_HEAD)
        return _from_transformers(source, network, loading.load_tokenizer(source), max_length)
    model, missing = loading.load_modules(source, "CrossEncoder", model_kwargs={"dtype": "float32"})
    if missing:
        raise loading.missing_weights(source, missing, _NO_HEAD)
    return _from_sentence_transformers(source, model, max_length)


def _is_for_sentence_transformers(source: Source) -> bool:
    try:
        has_modules = source.read("modules.json") is not None
    except NotCachedError:
        # Whoever cached the model loaded it with transformers, which never asks for that file.
        note("The Hub could not be asked for modules.json, so the model runs as in transformers.")
        has_modules = False
    if has_modules:
        source.read("config_sentence_transformers.json")  # It has the prompt and the activation.
        return True
    config = loading.load_part(source, "AutoConfig")
    # Training with transformers sets problem_type, and keeps a base model's other settings.
    has_settings = not vars(config).keys().isdisjoint(loading.CROSS_ENCODER_SETTINGS)
    return has_settings and not config.problem_type


def _from_transformers(
    source: Source, network: Any, tokenizer: Any, max_length: int
) -> CrossEncoder:
    config = network.config
    record, labels = read_record(source, config), loading.label_names(config)
    network = network.float().to(source.device)
    tokenizer = loading.prepare_tokenizer(source, tokenizer)
    reader = PairReader(network, tokenizer, max_length or record.max_length)
    is_regression = config.problem_type == "regression"
    activation = "none" if is_regression else activation_for_logits(config, labels)
    return CrossEncoder(source, network, reader, labels, activation, record)


def _from_sentence_transformers(source: Source, model: Any, max_length: int) -> CrossEncoder:
    first, *later_modules = model
    has_template = "message" in first.modality_config or model.default_prompt_name
    if later_modules or has_template or first.processing_kwargs:
        encoder = _run_by_its_library(source, model, max_length)
    else:
        encoder = _from_transformers(source, model.model, model.tokenizer, max_length)
    names = {"Sigmoid": "sigmoid", "Identity": "none"}
    activation = names.get(type(model.activation_fn).__name__, model.activation_fn)
    # For several classes, a CrossEncoder leaves the probabilities to its caller.
    has_classes = len(encoder.labels) > 1 and model.config.problem_type != "regression"
    if activation == "none" and has_classes:
        activation = activation_for_logits(model.config, encoder.labels)
    return replace(encoder, activation=activation)


def _run_by_its_library(source: Source, model: Any, max_length: int) -> CrossEncoder:
    loading.prepare_tokenizer(source, model.tokenizer)
    model, config = model.float().to(source.device), model.config
    record = read_record(source, config)
    if config.num_labels != model.num_labels:  # Its head is a module of its own.
        config = type(config)(num_labels=model.num_labels)
    reader, labels = CrossEncoderReader(model, max_length), loading.label_names(config)
    return CrossEncoder(replace(source, precision="float32"), model, reader, labels, "", record)


def activation_for_logits(config: Any, labels: list[str]) -> str:
    """Name the function that makes probabilities of a model's logits."""
    are_independent = len(labels) == 1 or config.problem_type == "multi_label_classification"
    return "sigmoid" if are_independent else "softmax"
