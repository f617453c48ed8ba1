"""The training loop."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import log_softmax, softmax

from paws_utils._core.checks import Count, Flag, Positive, Share, Text, Whole, checked
from paws_utils._core.errors import InputError, count, import_extra
from paws_utils._core.figures import BLUE, ORANGE, Canvas, OwnAxes
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.progress import progress
from paws_utils._core.text import Pair, composed_pairs
from paws_utils._hf import labels, loading
from paws_utils._hf.batching import ONE_BATCH, PairReader, excerpt
from paws_utils._hf.record import FORMAT_VERSION, sentence_digests, training_record
from paws_utils._stats import Floats, Ints
from paws_utils.finetune._checkpoint import Checkpoint
from paws_utils.pairs import Split, soft_labels

_WARM_UP_SHARE = 0.1
_VALIDATION_CHECKS = 4
_PAIRS_PER_CHECK = 256
_BATCHES_SORTED_TOGETHER = 64


@dataclass(frozen=True, eq=False)
class FineTuned:
    """A trained model that is not saved yet.

    `history` has step, training_loss, its running_mean and, at a few steps, validation_loss.
    `validation` has id, group, label and score for the held-out pairs. `record` says how the model
    was trained.
    """

    history: pd.DataFrame = field(repr=False)
    validation: pd.DataFrame = field(repr=False)
    record: dict[str, Any]
    notes: list[str]
    warnings: list[str]
    model: Any = field(repr=False)
    tokenizer: Any = field(repr=False)
    sentence_digests: set[str] = field(repr=False)


@checked
def fine_tune(
    base_model: str | Path,
    training: Split,
    validation: Split,
    *,
    epochs: Positive = 1,
    learning_rate: Share = 6e-5,
    batch_size: Count = 16,
    frozen_layers: Whole = 0,
    dropout: Flag = False,
    context: Whole = 0,
    both_orders: Flag = True,
    max_length: Whole = 0,
    precision: Text = "float32",
    device: Text = "auto",
    revision: Text = "",
    trust_remote_code: Flag = False,
    seed: Whole = 0,
) -> FineTuned:
    """Train a Hugging Face model or a folder on `training`, and score `validation`.

    With `both_orders`, each pair is shown in a random order, and a score is the mean of both.
    With `context`, the words that both sentences start or end with are cut down to that many.
    Graded pairs are learnt by their soft labels. The optimiser is AdamW, "bfloat16" means mixed
    precision, and the last step's weights are kept. A killed run resumes when it is started again.
    """
    settings: dict[str, Any] = {
        "epochs": epochs,
        "learning_rate": learning_rate,
        "batch_size": batch_size,
        "frozen_layers": frozen_layers,
        "dropout": dropout,
        "context": context,
        "both_orders": both_orders,
        "seed": seed,
    }
    options = loading.ModelOptions(revision, trust_remote_code, max_length, precision, device)
    source = loading.find_model(str(base_model), options)
    import_extra("torch", "models").manual_seed(seed)
    with remarks() as said:
        model, tokenizer = _starting_model(source), loading.load_tokenizer(source)
        earlier = training_record(source, model.config)
        _freeze(model, frozen_layers)
        if getattr(config := model.config.get_text_config(), "pad_token_id", None) is None:
            config.pad_token_id = tokenizer.pad_token_id
        reader = PairReader(model.to(source.options.device), tokenizer, max_length)
        settings |= {"precision": source.options.precision, "max_length": reader.limit}

        def logits(texts: list[Pair]) -> Floats:
            return reader.logits(model, texts, source.options.batch_tokens)[0]

        data = [(s.fingerprint, soft_labels(s.pairs).tolist()) for s in (training, validation)]
        checkpoint = Checkpoint(fingerprint(source.name, source.revision, data, settings))
        history = _train(
            model, reader, logits, training.pairs, validation.pairs, settings, checkpoint
        )
    texts = _excerpts(validation.pairs, context)
    both = [*texts, *(pair[::-1] for pair in texts if both_orders)]
    scores = softmax(logits(both), axis=1)[:, 1].reshape(-1, len(texts)).mean(axis=0)
    record = {
        "format_version": FORMAT_VERSION,
        "base_model": source.name,
        "base_revision": source.revision,
        "trained_on": ", then ".join(filter(None, [earlier.get("trained_on"), training.name])),
        "pairs": len(training.pairs),
        "fingerprint": training.fingerprint,
        **settings,
    }
    sentences = sentence_digests(training.pairs[["sentence1", "sentence2"]].to_numpy().flat)
    digests = {*sentences, *earlier.get("sentences", ())} - {""}
    held = validation.pairs[["id", "group", "label"]].assign(score=scores)
    checkpoint.remove()
    return FineTuned(history, held, record, said.notes, said.warnings, model, tokenizer, digests)


def _excerpts(pairs: pd.DataFrame, context: int) -> list[Pair]:
    texts = composed_pairs(pairs["sentence1"], pairs["sentence2"])
    return [excerpt(pair, context) for pair in texts]


def _targets(pairs: pd.DataFrame) -> Floats:
    """Give each pair the probabilities of the two classes."""
    return np.column_stack([1 - soft_labels(pairs), soft_labels(pairs)])


def _plan(
    texts: list[Pair], epochs: float, batch_size: int, generator: np.random.Generator
) -> list[Ints]:
    """Draw all batches, each of pairs of like length, since padding is wasted work."""
    lengths = np.array([len(first) + len(second) for first, second in texts])
    plan: list[Ints] = []
    for epoch in range(math.ceil(epochs)):
        rows = generator.permutation(len(texts))[: math.ceil((epochs - epoch) * len(texts))]
        span = batch_size * _BATCHES_SORTED_TOGETHER
        drawn = []
        for pool in np.split(rows, range(span, len(rows), span)):
            ordered = pool[np.argsort(lengths[pool], kind="stable")]
            drawn += np.array_split(ordered, math.ceil(len(pool) / batch_size))
        plan += [drawn[position] for position in generator.permutation(len(drawn))]
    return plan


def _train(
    model: Any,
    reader: PairReader,
    logits_of: Callable[[list[Pair]], Floats],
    pairs: pd.DataFrame,
    held: pd.DataFrame,
    settings: dict[str, Any],
    checkpoint: Checkpoint,
) -> pd.DataFrame:
    """Return the losses by step."""
    torch, transformers = import_extra("torch", "models"), import_extra("transformers", "models")
    generator = np.random.default_rng(settings["seed"])
    texts = _excerpts(pairs, settings["context"])
    targets = torch.tensor(_targets(pairs), dtype=torch.float32, device=model.device)
    plan = _plan(texts, settings["epochs"], settings["batch_size"], generator)
    held = held.iloc[generator.permutation(len(held))[:_PAIRS_PER_CHECK]]
    checks = {
        math.ceil(len(plan) * n / _VALIDATION_CHECKS) for n in range(1, _VALIDATION_CHECKS + 1)
    }
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, settings["learning_rate"], fused=True)
    warm_up = int(_WARM_UP_SHARE * len(plan))
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, warm_up, len(plan))
    mixed = settings["precision"] == "bfloat16"
    history: list[tuple[int, float, float]] = []
    truncated = np.zeros(len(texts), dtype=bool)

    def state() -> dict[str, Any]:
        return {
            "weights": [weight.detach() for weight in weights],
            "optimiser": optimiser.state_dict(),
            "schedule": schedule.state_dict(),
            "random": torch.get_rng_state(),
            "history": history,
            "truncated": truncated.tolist(),
        }

    if saved := checkpoint.load():
        for weight, value in zip(weights, saved["weights"], strict=True):
            weight.data.copy_(value)
        optimiser.load_state_dict(saved["optimiser"])
        schedule.load_state_dict(saved["schedule"])
        torch.set_rng_state(saved["random"])
        history, truncated[:] = saved["history"], saved["truncated"]
        note(f"Training resumed from a checkpoint after step {len(history):,}.")
    sizes = list(map(len, plan))
    with progress("Training", sum(sizes), sum(sizes[: len(history)])) as advance:
        for step, rows in enumerate(plan, 1):
            turned = (generator.random(len(rows)) < 0.5) & settings["both_orders"]
            if step <= len(history):
                continue
            batch = [texts[r][::-1] if t else texts[r] for r, t in zip(rows, turned, strict=True)]
            model.train(settings["dropout"])
            with torch.autocast(model.device.type, torch.bfloat16, enabled=mixed):
                logits, truncated[rows] = reader.forward(model, batch, ONE_BATCH)
            loss = torch.nn.functional.cross_entropy(logits, targets[rows])
            if not math.isfinite(loss.item()):
                raise InputError(f"The loss overflowed at step {step}. Lower learning_rate.")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            check = math.nan
            if step in checks:
                chances = log_softmax(logits_of(_excerpts(held, settings["context"])), axis=1)
                check = float(-(chances * _targets(held)).sum(axis=1).mean())
            history.append((step, loss.item(), check))
            checkpoint.save_if_due(state)
            advance(len(rows))
    note(f"Training took {count(len(history), 'step')}.")
    if cut := int(truncated.sum()):
        warn(
            f"{count(cut, 'training pair')} had more than {reader.limit} tokens and were truncated."
        )
    losses = pd.DataFrame(history, columns=["step", "training_loss", "validation_loss"])
    window = losses["training_loss"].rolling(max(3, len(plan) // 15), min_periods=1, center=True)
    return losses.assign(running_mean=window.mean())


_LABELS = ("not_paraphrase", "paraphrase")
# A trained head is sure of itself, and on PAWS often wrong. Halved logits soften the first steps.
_SOFTENING = 0.5


def _starting_model(source: loading.Source) -> Any:
    """Load a model with a head of two classes, and say where that head comes from."""
    torch = import_extra("torch", "models")
    model, found = loading.load_part(
        source, "AutoModelForSequenceClassification", dtype="float32", output_loading_info=True
    )
    body = f"{model.base_model_prefix}."
    lost = sorted(k for k in found["missing_keys"] if k.startswith(body) and "pooler" not in k)
    if lost:
        raise loading.incomplete(source, lost)
    names = labels.label_names(model.config.id2label)
    above = [part for name, part in model.named_modules() if not name.startswith(body)]
    head = [part for part in above if isinstance(part, torch.nn.Linear)][-1]
    position = 0 if len(names) == 1 else labels.paraphrase_class(names)
    position = labels.entailment_class(names) if position is None else position
    position = None if found["missing_keys"] else position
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
    for name in loading.CROSS_ENCODER_SETTINGS:  # They describe the head that was replaced.
        vars(model.config).pop(name, None)
    start = (
        "random weights" if position is None else f"the model's own output for {names[position]}"
    )
    note(f"The head starts from {start}.")
    return model


def _freeze(model: Any, frozen_layers: int) -> None:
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


def plot_loss(history: pd.DataFrame, *, ax: OwnAxes = None) -> Figure:
    """Draw the loss of each training batch, its running mean, and the loss on held-out pairs."""
    canvas = Canvas(ax, "Training loss and held-out loss by training step.", (6.5, 3.8))
    axes = canvas.axes
    steps, checks = history["step"], history.dropna(subset="validation_loss")
    axes.plot(steps, history["training_loss"], color=BLUE, alpha=0.25, lw=0.8, label="each batch")
    axes.plot(steps, history["running_mean"], color=BLUE, label="training, running mean")
    axes.plot(checks["step"], checks["validation_loss"], "o--", color=ORANGE, label="held out")
    axes.set(xlabel="Training step", ylabel="Cross-entropy loss", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    canvas.legend(at="upper center", ncols=3)
    return canvas.figure
