"""Fine-tuning a model, and the record of how it went."""

import math
from dataclasses import asdict, dataclass, field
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
from paws_utils._stats import Bools, Floats, Ints
from paws_utils.finetune._checkpoint import Checkpoint
from paws_utils.finetune._head import freeze, load_starting_model
from paws_utils.pairs import Split, soft_labels
from paws_utils.scorers._excerpt import excerpt
from paws_utils.scorers._seen import sentence_digests
from paws_utils.scorers._transformers.batching import Batcher
from paws_utils.scorers._transformers.cross_encoder import FORMAT_VERSION, read_record
from paws_utils.scorers._transformers.loading import load_tokenizer
from paws_utils.scorers._transformers.readers import PairReader
from paws_utils.scorers._transformers.source import ModelOptions, find_model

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
    sentence_digests: frozenset[str] = field(repr=False)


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
    """Train a transformer to tell paraphrases, with AdamW, and keep the last step's weights.

    An interrupted run resumes when it is started again.

    Args:
        base_model: A name on the Hugging Face Hub, or a folder.
        training: The pairs to learn from. Graded pairs are learnt by their soft labels.
        validation: Held-out pairs, to measure the loss on and to score at the end.
        epochs: Passes over the training pairs. It may be a fraction.
        learning_rate: The peak, which is reached after a tenth of the steps.
        batch_size: Pairs in one step. A batch that does not fit in a GPU's memory is run in parts.
        frozen_layers: How many of the lowest layers stay as they are. The embeddings always do.
        dropout: Whether to train with dropout, which is slow on a CPU.
        context: Words to keep of what both sentences start or end with. 0 keeps all.
        both_orders: Show each pair in a random order, and score it as the mean of both orders.
        max_length: Tokens in a pair. 0 means the model's limit.
        precision: "float32", "bfloat16" for mixed precision, or "auto" for that where it is native.
        device: Where to train, such as "cpu" or "cuda:1". "auto" takes a GPU if there is one.
        revision: A branch, tag or commit of the base model on the Hub.
        trust_remote_code: Whether code that comes with the base model may run.
        seed: The seed of the batches, the orders and a new head.

    Example:
        learn, held_out = hold_out(training_pairs("paws_wiki/dev"))
        tuned = fine_tune("cross-encoder/nli-deberta-v3-xsmall", learn, held_out)
        model = save_model(tuned, "outputs/tuned/model")
    """
    options = ModelOptions(revision, trust_remote_code, max_length, precision, device)
    source = find_model(str(base_model), options)
    import_extra("torch", "models").manual_seed(seed)
    with remarks() as found:
        model, tokenizer = load_starting_model(source), load_tokenizer(source)
        earlier = read_record(source, model.config)
        freeze(model, frozen_layers)
        if getattr(config := model.config.get_text_config(), "pad_token_id", None) is None:
            config.pad_token_id = tokenizer.pad_token_id
        reader = PairReader(model.to(source.device), tokenizer, max_length)
        settings = _Settings(
            epochs=epochs,
            learning_rate=learning_rate,
            batch_size=batch_size,
            frozen_layers=frozen_layers,
            dropout=dropout,
            context=context,
            both_orders=both_orders,
            seed=seed,
            precision=source.precision,
            max_length=reader.limit,
        )
        splits = (training, validation)
        data = [(split.fingerprint, soft_labels(split.pairs).tolist()) for split in splits]
        checkpoint = Checkpoint(fingerprint(source.name, source.revision, data, asdict(settings)))
        trainer = _Trainer(model, reader, Batcher(source.batch_tokens), settings, training.pairs)
        history = trainer.train(validation.pairs, checkpoint)
    record = {
        "format_version": FORMAT_VERSION,
        "base_model": source.name,
        "base_revision": source.revision,
        "trained_on": ", then ".join(filter(None, [earlier.trained_on, training.name])),
        "pairs": len(training.pairs),
        "fingerprint": training.fingerprint,
        **asdict(settings),
    }
    digests = sentence_digests(training.pairs) | earlier.sentence_digests
    scores = validation.pairs[["id", "group", "label"]].assign(
        score=trainer.scores(validation.pairs)
    )
    checkpoint.remove()
    return FineTuned(
        history, scores, record, found.notes, found.warnings, model, tokenizer, digests
    )


def plot_loss(history: pd.DataFrame, *, ax: OwnAxes = None) -> Figure:
    """Draw the loss of each training batch, its running mean, and the loss on held-out pairs.

    Args:
        history: The `history` of a `FineTuned`.
        ax: The axes to draw on. By default a new figure is made.

    Example:
        plot_loss(tuned.history).savefig("loss.png")
    """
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


@dataclass(frozen=True)
class _Settings:
    """All that decides the training besides the model and the pairs. `fine_tune` explains them."""

    epochs: float
    learning_rate: float
    batch_size: int
    frozen_layers: int
    dropout: bool
    context: int
    both_orders: bool
    seed: int
    precision: str
    max_length: int


class _Trainer:
    """Trains a model on some pairs. `history` has a row for each step that has been taken."""

    def __init__(
        self,
        model: Any,
        reader: PairReader,
        batcher: Batcher,
        settings: _Settings,
        pairs: pd.DataFrame,
    ) -> None:
        self.torch = torch = import_extra("torch", "models")
        self.model, self.reader, self.batcher, self.settings = model, reader, batcher, settings
        self.texts = self._excerpts(pairs)
        self.targets = torch.tensor(_targets(pairs), dtype=torch.float32, device=model.device)
        self.generator = np.random.default_rng(settings.seed)
        self.batches = _draw_batches(self.texts, settings, self.generator)
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        self.optimiser = torch.optim.AdamW(self.weights, settings.learning_rate, fused=True)
        self.schedule = import_extra("transformers", "models").get_linear_schedule_with_warmup(
            self.optimiser, int(_WARM_UP_SHARE * len(self.batches)), len(self.batches)
        )
        self.history: list[tuple[int, float, float]] = []
        self.truncated = np.zeros(len(pairs), dtype=bool)
        # It divides a step's pairs only if memory runs out, or if the model reads padding.
        self.step_batcher = Batcher(keeps_order=True)

    def train(self, held_out: pd.DataFrame, checkpoint: Checkpoint) -> pd.DataFrame:
        """Take the steps that the checkpoint lacks, and return the losses of all."""
        held_out = held_out.iloc[self.generator.permutation(len(held_out))[:_PAIRS_PER_CHECK]]
        steps, sizes = len(self.batches), list(map(len, self.batches))
        checks = {
            math.ceil(steps * (n + 1) / _VALIDATION_CHECKS) for n in range(_VALIDATION_CHECKS)
        }
        if state := checkpoint.load():
            self._restore(state)
        with progress("Training", sum(sizes), sum(sizes[: len(self.history)])) as advance:
            for step, rows in enumerate(self.batches, 1):
                # Drawn for finished steps too, so that a resumed run goes on as it would have.
                swaps = (self.generator.random(len(rows)) < 0.5) & self.settings.both_orders
                if step <= len(self.history):
                    continue
                loss = self._step(rows, swaps)
                if not math.isfinite(loss):
                    raise InputError(f"The loss overflowed at step {step}. Lower learning_rate.")
                self.history.append(
                    (step, loss, self._loss(held_out) if step in checks else np.nan)
                )
                checkpoint.save_if_due(self._state)
                advance(len(rows))
        note(f"Training took {count(steps, 'step')}.")
        if truncated := int(self.truncated.sum()):
            pairs = count(truncated, "training pair")
            warn(f"{pairs} had more than {self.reader.limit} tokens and were truncated.")
        losses = pd.DataFrame(self.history, columns=["step", "training_loss", "validation_loss"])
        window = losses["training_loss"].rolling(max(3, steps // 15), min_periods=1, center=True)
        return losses.assign(running_mean=window.mean())

    def scores(self, pairs: pd.DataFrame) -> Floats:
        """Score pairs as `classifier:` will, once the model is saved."""
        texts = self._excerpts(pairs)
        if self.settings.both_orders:
            texts += [pair[::-1] for pair in texts]
        probabilities = softmax(self.reader.logits(self.model, texts, self.batcher)[0], axis=1)
        return np.asarray(probabilities[:, 1].reshape(-1, len(pairs)).mean(axis=0))

    def _loss(self, pairs: pd.DataFrame) -> float:
        logits = self.reader.logits(self.model, self._excerpts(pairs), self.batcher)[0]
        return float(-(log_softmax(logits, axis=1) * _targets(pairs)).sum(axis=1).mean())

    def _step(self, rows: Ints, swaps: Bools) -> float:
        """Learn from one batch. If it does not fit in memory, its gradient is summed over parts."""
        batch = [self.texts[row] for row in rows]
        batch = [pair[::-1] if swap else pair for pair, swap in zip(batch, swaps, strict=True)]
        torch, total = self.torch, 0.0

        def differentiate(part: Ints, logits: Any) -> tuple[float, Any]:
            loss = torch.nn.functional.cross_entropy(logits.float(), self.targets[rows[part]])
            loss = loss * (len(part) / len(rows))
            # Unlike backward, this leaves no half of a gradient behind when memory runs out.
            with torch.autocast(device, enabled=False):
                return loss.item(), torch.autograd.grad(loss, self.weights, materialize_grads=True)

        model, device = self.model.train(self.settings.dropout), self.model.device.type
        parts = self.reader.map(model, batch, self.step_batcher, differentiate)
        with torch.autocast(device, torch.bfloat16, enabled=self.settings.precision == "bfloat16"):
            for part, (loss, gradients), truncated in parts:
                torch.autograd.backward(self.weights, gradients)  # Adds them to the weights' own.
                self.truncated[rows[part]] = truncated
                total += loss
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
        self.optimiser.step()
        self.schedule.step()
        self.optimiser.zero_grad()
        return total

    def _excerpts(self, pairs: pd.DataFrame) -> list[Pair]:
        texts = composed_pairs(pairs["sentence1"], pairs["sentence2"])
        return [excerpt(pair, self.settings.context) for pair in texts]

    def _state(self) -> dict[str, Any]:
        return {
            "weights": [weight.detach() for weight in self.weights],
            "optimiser": self.optimiser.state_dict(),
            "schedule": self.schedule.state_dict(),
            "random": self.torch.get_rng_state(),
            "history": self.history,
            "truncated": self.truncated.tolist(),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        for weight, value in zip(self.weights, state["weights"], strict=True):
            weight.data.copy_(value)
        self.optimiser.load_state_dict(state["optimiser"])
        self.schedule.load_state_dict(state["schedule"])
        self.torch.set_rng_state(state["random"])
        self.history, self.truncated[:] = state["history"], state["truncated"]
        note(f"Training resumed from a checkpoint after step {len(self.history):,}.")


def _targets(pairs: pd.DataFrame) -> Floats:
    """Give each pair the probabilities of the two classes."""
    return np.column_stack([1 - soft_labels(pairs), soft_labels(pairs)])


def _draw_batches(
    texts: list[Pair], settings: _Settings, generator: np.random.Generator
) -> list[Ints]:
    """Draw the batches of all epochs, each of pairs of like length, as padding is wasted work."""
    lengths = np.array([len(first) + len(second) for first, second in texts])
    pool_size = settings.batch_size * _BATCHES_SORTED_TOGETHER
    batches: list[Ints] = []
    for epoch in range(math.ceil(settings.epochs)):
        rows = generator.permutation(len(texts))[
            : math.ceil((settings.epochs - epoch) * len(texts))
        ]
        drawn = []
        for pool in np.split(rows, range(pool_size, len(rows), pool_size)):
            by_length = pool[np.argsort(lengths[pool], kind="stable")]
            drawn += np.array_split(by_length, math.ceil(len(pool) / settings.batch_size))
        batches += [drawn[position] for position in generator.permutation(len(drawn))]
    return batches
