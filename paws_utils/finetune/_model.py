"""The model at the start of fine-tuning: its head, and which of its weights may move."""

from typing import Any

from paws_utils._errors import InputError, import_extra, some
from paws_utils.scorers import _transformer as models
from paws_utils.scorers._transformer_labels import label_names, paraphrase_class

_LABELS = ("not_paraphrase", "paraphrase")
# A trained head is sure of itself, and on PAWS often wrong. Halved logits soften the first steps.
_SOFTENING = 0.5


def starting_model(source: models.Source) -> tuple[Any, str]:
    """Load a model with a head of two classes, and say where that head comes from."""
    torch = import_extra("torch", "models")
    model, found = models.load_part(
        source, "AutoModelForSequenceClassification", dtype="float32", output_loading_info=True
    )
    body = f"{model.base_model_prefix}."
    lost = sorted(k for k in found["missing_keys"] if k.startswith(body) and "pooler" not in k)
    if lost:
        raise InputError(f"{source.name} has no weights for {some(lost, 2)}. Choose another model.")
    names = label_names(model.config.id2label)
    head = [part for part in model.modules() if isinstance(part, torch.nn.Linear)][-1]
    position = None if found["missing_keys"] else 0 if len(names) == 1 else paraphrase_class(names)
    for name, old in list(head.named_parameters()):
        if position is None:
            new = torch.randn(2, *old.shape[1:]) * (0.02 if name == "weight" else 0)
        else:
            others = [row for row in range(len(names)) if row != position]
            against = old[others].mean(dim=0) if others else torch.zeros_like(old[0])
            new = torch.stack([against, old[position]]).detach() * _SOFTENING
        setattr(head, name, torch.nn.Parameter(new))
    head.out_features = model.num_labels = len(_LABELS)
    model.config.id2label = dict(enumerate(_LABELS))
    model.config.label2id = {name: number for number, name in enumerate(_LABELS)}
    model.config.problem_type = "single_label_classification"
    if position is None:
        return model, "The head starts from random weights."
    return model, f"The head starts from the model's own output for {names[position]}."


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
