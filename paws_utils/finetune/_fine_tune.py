"""Fine-tuning a model, and the record of how it went."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from paws_utils._core.checks import Count, Flag, Positive, Share, Text, Whole, checked
from paws_utils._core.errors import import_extra
from paws_utils._core.figures import BLUE, ORANGE, Canvas, OwnAxes
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import remarks
from paws_utils.finetune._checkpoint import Checkpoint
from paws_utils.finetune._head import freeze, load_starting_model
from paws_utils.finetune._train import Settings, Trainer
from paws_utils.pairs import Split, soft_labels
from paws_utils.scorers._seen import sentence_digests
from paws_utils.scorers._transformers.batching import Batcher
from paws_utils.scorers._transformers.loading import load_tokenizer
from paws_utils.scorers._transformers.readers import PairReader
from paws_utils.scorers._transformers.record import FORMAT_VERSION, read_record
from paws_utils.scorers._transformers.source import ModelOptions, find_model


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
        settings = Settings(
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
        trainer = Trainer(model, reader, Batcher(source.batch_tokens), settings, training.pairs)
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
