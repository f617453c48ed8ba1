"""The training loop, and the folder that it leaves."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from paws_utils._arrays import Floats, Ints
from paws_utils._errors import InputError, count, import_extra
from paws_utils._files import writing_folder
from paws_utils._fingerprint import record_input
from paws_utils._parameters import as_flag, as_integer, as_number
from paws_utils._progress import progress
from paws_utils._workspace import from_root, resolve, shown_path
from paws_utils.finetune._model import freeze, starting_model
from paws_utils.pairs._split import Split
from paws_utils.scorers import _transformer as models
from paws_utils.scorers import _transformer_record as records
from paws_utils.scorers._cache import Pair
from paws_utils.scorers._transformer_pairs import encode, excerpt, pair_logits
from paws_utils.scorers._transformer_speed import batch_size as scoring_tokens
from paws_utils.scorers._transformer_speed import padded, skip_unread_work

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


def fine_tune(
    base_model: str | Path,
    training: Split,
    validation: Split,
    *,
    epochs: object = 1,
    learning_rate: object = 6e-5,
    batch_size: object = 16,
    frozen_layers: object = 0,
    dropout: object = False,
    context: object = 0,
    both_orders: object = True,
    max_length: object = 0,
    precision: str = "float32",
    device: str = "auto",
    revision: str = "",
    trust_remote_code: object = False,
    seed: object = 0,
) -> FineTuned:
    """Train a Hugging Face model or a folder on `training`, and score `validation`.

    With `both_orders`, each pair is shown in a random order, and a score is the mean of both.
    With `context`, the words that both sentences start or end with are cut down to that many.
    """
    settings: dict[str, Any] = {
        "epochs": as_number(epochs, "epochs", above=0),
        "learning_rate": as_number(learning_rate, "learning_rate", above=0, below=1),
        "batch_size": as_integer(batch_size, "batch_size", least=1),
        "frozen_layers": as_integer(frozen_layers, "frozen_layers"),
        "dropout": as_flag(dropout, "dropout"),
        "context": as_integer(context, "context"),
        "both_orders": as_flag(both_orders, "both_orders"),
        "seed": as_integer(seed, "seed"),
    }
    source = models.find_model(str(base_model), revision, trust_remote_code)
    device = models.choose_device(device)
    settings["precision"] = models.choose_precision(precision, device)
    import_extra("torch", "models").manual_seed(settings["seed"])
    model, head_note = starting_model(source)
    tokenizer = models.load_tokenizer(source, model.config)
    settings["max_length"] = models.token_limit(max_length, tokenizer, model.config)
    earlier = records.training_record(source, model.config)
    freeze(model, settings["frozen_layers"])
    skip_unread_work(model.to(device))

    history, truncated = _train(model, tokenizer, training.pairs, validation.pairs, settings)
    scores = _validation_scores(model, tokenizer, validation.pairs, settings)
    record = {
        "format_version": records.FORMAT_VERSION,
        "base_model": source.name,
        "base_revision": source.revision,
        "trained_on": ", then ".join(filter(None, [earlier.get("trained_on"), training.name])),
        "pairs": len(training.pairs),
        "fingerprint": training.fingerprint,
        **settings,
    }
    sentences = records.sentence_digests(training.pairs[["sentence1", "sentence2"]].to_numpy().flat)
    cut = f"{count(truncated, 'training pair')} had more than {settings['max_length']} tokens"
    return FineTuned(
        history,
        validation.pairs[["id", "group", "label"]].assign(score=scores),
        record,
        [head_note, f"Training took {count(len(history), 'step')}."],
        [f"{cut} and were truncated."] if truncated else [],
        model,
        tokenizer,
        {*sentences, *earlier.get("sentences", ())} - {""},
    )


def _excerpts(pairs: pd.DataFrame, context: int) -> list[Pair]:
    texts = zip(pairs["sentence1"].tolist(), pairs["sentence2"].tolist(), strict=True)
    return [excerpt(pair, context) for pair in texts]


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
    model: Any, tokenizer: Any, pairs: pd.DataFrame, held: pd.DataFrame, settings: dict[str, Any]
) -> tuple[pd.DataFrame, int]:
    """Return the losses by step, and the number of pairs that were truncated."""
    torch, transformers = import_extra("torch", "models"), import_extra("transformers", "models")
    generator = np.random.default_rng(settings["seed"])
    texts, labels = _excerpts(pairs, settings["context"]), torch.tensor(pairs["label"].tolist())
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
    history, truncated = [], np.zeros(len(texts), dtype=bool)
    with progress("Training", sum(map(len, plan))) as advance:
        for step, rows in enumerate(plan, 1):
            turned = (generator.random(len(rows)) < 0.5) & settings["both_orders"]
            batch = [texts[r][::-1] if t else texts[r] for r, t in zip(rows, turned, strict=True)]
            encoded, truncated[rows] = encode(tokenizer, batch, settings["max_length"])
            model.train(settings["dropout"])
            with torch.autocast(model.device.type, torch.bfloat16, enabled=mixed):
                output = model(**padded(tokenizer, encoded, np.arange(len(rows)), model.device))
            truth = labels[rows].to(model.device)
            loss = torch.nn.functional.cross_entropy(output.logits.float(), truth)
            if not math.isfinite(loss.item()):
                raise InputError(f"The loss overflowed at step {step}. Lower learning_rate.")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            check = _loss(model, tokenizer, held, settings) if step in checks else math.nan
            history.append((step, loss.item(), check))
            advance(len(rows))
    losses = pd.DataFrame(history, columns=["step", "training_loss", "validation_loss"])
    window = losses["training_loss"].rolling(max(3, len(plan) // 15), min_periods=1, center=True)
    return losses.assign(running_mean=window.mean()), int(truncated.sum())


def _logits(model: Any, tokenizer: Any, texts: list[Pair], settings: dict[str, Any]) -> Floats:
    tokens = scoring_tokens(0, model.device.type)
    return pair_logits(model.eval(), tokenizer, texts, settings["max_length"], tokens)[0]


def _loss(model: Any, tokenizer: Any, pairs: pd.DataFrame, settings: dict[str, Any]) -> float:
    logits = _logits(model, tokenizer, _excerpts(pairs, settings["context"]), settings)
    return float(-log_softmax(logits, axis=1)[np.arange(len(pairs)), pairs["label"]].mean())


def _validation_scores(
    model: Any, tokenizer: Any, pairs: pd.DataFrame, settings: dict[str, Any]
) -> Floats:
    texts = _excerpts(pairs, settings["context"])
    both = [*texts, *(pair[::-1] for pair in texts if settings["both_orders"])]
    scores = softmax(_logits(model, tokenizer, both, settings), axis=1)[:, 1]
    return np.asarray(scores.reshape(-1, len(texts)).mean(axis=0))


def save_model(tuned: FineTuned, folder: str | Path) -> str:
    """Write a Hugging Face folder, whole or not at all. Return the `model` value that loads it."""
    from safetensors import SafetensorError

    target = resolve(folder)
    if target.exists() and not (target / records.SENTENCES).is_file() and any(target.glob("*")):
        raise InputError(
            f"{shown_path(target)} holds files that fine-tuning did not write, and saving would "
            "replace them. Choose another folder."
        )
    setattr(tuned.model.config, records.RECORD, tuned.record)
    try:
        with writing_folder(target) as partial, models.quiet():
            tuned.model.save_pretrained(partial)
            tuned.tokenizer.save_pretrained(partial)
            (partial / records.SENTENCES).write_text("\n".join(sorted(tuned.sentence_digests)))
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"Cannot write {shown_path(target)}: {error}. Free some space or choose another folder."
        ) from error
    # So that a study trains again when the folder is lost or changed.
    record_input(target)
    return f"classifier:{from_root(target)}"
