"""The model that training starts from: a head with two classes, and the layers that may move."""

from typing import Any

from paws_utils._core.errors import InputError, import_extra
from paws_utils._core.notes import note
from paws_utils.scorers._labels import entailment_class, paraphrase_class
from paws_utils.scorers._transformers import loading
from paws_utils.scorers._transformers.source import Source

_LABELS = ("not_paraphrase", "paraphrase")
# A trained head is sure of itself, and on PAWS often wrong. Halved logits soften the first steps.
_SOFTENING = 0.5


def load_starting_model(source: Source) -> Any:
    """Load a model with a head of two classes, and say where that head comes from."""
    model, report = loading.load_part(
        source, "AutoModelForSequenceClassification", dtype="float32", output_loading_info=True
    )
    body, missing = f"{model.base_model_prefix}.", report["missing_keys"]
    if lost := [name for name in missing if name.startswith(body) and "pooler" not in name]:
        raise loading.missing_weights(source, lost)
    names = loading.label_names(model.config)
    position = None if missing else _output_to_keep(names)
    linear = import_extra("torch", "models").nn.Linear
    above_body = [part for name, part in model.named_modules() if not name.startswith(body)]
    _make_two_classes([part for part in above_body if isinstance(part, linear)][-1], position)
    model.num_labels = len(_LABELS)
    model.config.id2label = dict(enumerate(_LABELS))
    model.config.label2id = {name: number for number, name in enumerate(_LABELS)}
    model.config.problem_type = "single_label_classification"
    for name in loading.CROSS_ENCODER_SETTINGS:  # They describe the head that was replaced.
        vars(model.config).pop(name, None)
    if position is None:
        note("The head starts from random weights.")
    else:
        note(f"The head starts from the model's own output for {names[position]}.")
    return model


def _output_to_keep(names: list[str]) -> int | None:
    if len(names) == 1:
        return 0
    position = paraphrase_class(names)
    return entailment_class(names) if position is None else position


def _make_two_classes(layer: Any, position: int | None) -> None:
    """Set one output against the mean of the others, or else start from random weights."""
    torch = import_extra("torch", "models")
    for name, old in list(layer.named_parameters()):
        if position is None:
            spread = 0.02 if name == "weight" else 0.0
            new = torch.randn(2, *old.shape[1:]) * spread
        else:
            others = [row for row in range(len(old)) if row != position]
            against = old[others].mean(dim=0) if others else torch.zeros_like(old[0])
            new = torch.stack([against, old[position]]).detach() * _SOFTENING
        setattr(layer, name, torch.nn.Parameter(new))
    layer.out_features = len(_LABELS)


def freeze(model: Any, frozen_layers: int) -> None:
    """Fix the embeddings, whose updates would cost the most, and the lowest layers."""
    layers = _layers(model.base_model)
    if frozen_layers > len(layers):
        raise InputError(f"frozen_layers is {frozen_layers}, but the model has {len(layers)}.")
    model.base_model.requires_grad_(False)
    for part in [*layers[frozen_layers:], getattr(model.base_model, "pooler", None)]:
        if part is not None:
            part.requires_grad_(True)


def _layers(module: Any) -> list[Any]:
    if isinstance(module, import_extra("torch", "models").nn.ModuleList):
        return list(module)
    return [layer for child in module.children() for layer in _layers(child)]
