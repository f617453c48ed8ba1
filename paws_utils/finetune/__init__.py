"""Fine-tuning a transformer into a folder that `classifier:` loads, and the pairs that it uses."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from paws_utils._core.errors import InputError, MissingDataError, count
from paws_utils._core.parameters import as_integer, as_list, as_number
from paws_utils.finetune._save import save_model
from paws_utils.finetune._train import FineTuned, fine_tune, plot_loss
from paws_utils.pairs import SPLITS, Split, load_entry, load_pairs, load_training, split_name

__all__ = ["FineTuned", "fine_tune", "hold_out", "plot_loss", "save_model", "training_pairs"]

_Splits = str | Path | Mapping[str, Any] | Sequence[Any]


def training_pairs(
    train: _Splits, *, evaluate_on: _Splits = "", data_dir: str | Path = ""
) -> Split:
    """Load `train`, less the pairs that share a sentence with any split in `evaluate_on`.

    Both are `dataset/split`, a path, or a list. In `evaluate_on`, a dataset's bare name is the
    benchmark's own split, and empty stands for those of the datasets in `train`.
    """
    entries = as_list(evaluate_on, "evaluate_on")
    evaluated = [load_entry(entry, data_dir, "evaluate_on", "") for entry in entries]
    evaluated = evaluated or _own_benchmarks(train, data_dir)
    training = load_training(train, evaluated[0] if evaluated else None, data_dir)
    for split in evaluated[1:]:
        # PAWS-X's overlap is found by id, so each source has to be checked while it is whole.
        kept = load_training(train, split, data_dir)
        pairs = training.pairs[training.pairs["id"].isin(kept.pairs["id"])]
        notes = list(dict.fromkeys(training.notes + kept.notes))
        training = replace(training, pairs=pairs.reset_index(drop=True), notes=notes)
    if len(evaluated) > 1:
        training.notes.append(f"Taken together, that leaves {count(len(training.pairs), 'pair')}.")
    if not evaluated:
        training.warnings.append(
            "evaluate_on is empty, so no training pair was dropped for sharing a sentence with a "
            "split that the model will be scored on."
        )
    return training


def _own_benchmarks(train: _Splits, data_dir: str | Path) -> list[Split]:
    """Load the split that each dataset in `train` is reported on, unless `train` holds it."""
    named = [str(entry).strip().partition("/") for entry in as_list(train, "train")]
    used = [
        (name, split_name(name, part or "train"))
        for name, _, part in named
        if name in SPLITS and "." not in part
    ]
    benchmarks = dict.fromkeys((name, split_name(name, "")) for name, _ in used)
    found = []
    for name, split in benchmarks:
        if (name, split) not in used:
            with suppress(MissingDataError):
                found.append(load_pairs(name, split, data_dir))
    return found


def hold_out(
    training: Split, *, share: float | str = 0.1, seed: int | str = 0
) -> tuple[Split, Split]:
    """Divide pairs into those to learn from and about `share` to validate on, by whole groups."""
    fraction = as_number(share, "validation_share", above=0, below=1)
    pairs = training.pairs
    sizes = pairs["group"].value_counts(sort=False)
    sizes = sizes.iloc[np.random.default_rng(as_integer(seed, "seed")).permutation(len(sizes))]
    wanted = max(1.0, fraction * len(pairs))
    # One huge group would take most of the data with it.
    sizes = sizes[sizes <= 2 * wanted]
    held = pairs["group"].isin(sizes.index[sizes.cumsum() - sizes < wanted])
    if not held.any() or pairs["label"][~held].nunique() < 2:
        raise InputError(
            f"{training.name} cannot be divided into groups to learn from, with both labels, and "
            f"groups to validate on: it has {count(len(pairs), 'pair')} in "
            f"{count(pairs['group'].nunique(), 'group')}, {pairs['label'].sum():,} of them "
            "paraphrases. Add pairs to train, or change validation_share."
        )
    note = (
        f"{count(int(held.sum()), 'pair')} in {count(pairs['group'][held].nunique(), 'group')} "
        f"are held out, which leaves {int((~held).sum()):,} to learn from."
    )
    return (
        replace(training, pairs=pairs[~held].reset_index(drop=True)),
        Split(pairs[held].reset_index(drop=True), training.name, "", "held-out groups", [note]),
    )
