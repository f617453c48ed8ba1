"""Fine-tuning a transformer: the pairs that it uses, and the folder that `classifier:` loads."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np

from paws_utils._core.checks import Share, Values, Whole, checked
from paws_utils._core.errors import InputError, MissingDataError, count, list_some
from paws_utils._core.files import json_text
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.folder import read_record
from paws_utils._core.paths import from_root, resolve, shown_path
from paws_utils.finetune._train import FineTuned, fine_tune, plot_loss
from paws_utils.pairs import SPLITS, Split, load_entries, load_pairs, load_training, split_name
from paws_utils.scorers._transformers.cross_encoder import RECORD_KEY, SENTENCES_FILE
from paws_utils.scorers._transformers.loading import quiet

__all__ = ["FineTuned", "fine_tune", "hold_out", "plot_loss", "save_model", "training_pairs"]


@checked
def training_pairs(train: Values, *, evaluate_on: Values = (), data_dir: str | Path = "") -> Split:
    """Load training pairs, less those that share a sentence with a split that will be evaluated.

    Args:
        train: "dataset/split", a path, or a list of those.
        evaluate_on: The splits that the model will be scored on, in the same form. A data set's
            bare name stands for the split that results are reported on. Empty means those splits
            of the data sets in `train`.
        data_dir: The folder with the data sets. Empty means $PAWS_DATA_DIR, or else the cache.

    >>> len(training_pairs("sample/train", evaluate_on="sample/test").pairs)
    196
    """
    evaluated = load_entries(evaluate_on, data_dir, "evaluate_on", "")
    evaluated = evaluated or _own_benchmarks(train, data_dir)
    training = load_training(train, next(iter(evaluated), None), data_dir, others=evaluated[1:])
    if len(evaluated) > 1:
        training.notes.append(f"Taken together, that leaves {count(len(training.pairs), 'pair')}.")
    if not evaluated:
        unchecked = (
            "evaluate_on is empty, so no training pair was dropped for sharing a sentence with a "
            "split that the model will be scored on."
        )
        return replace(training, warnings=[*training.warnings, unchecked])
    return training


def _own_benchmarks(train: Values, data_dir: str | Path) -> list[Split]:
    """Load the split that each data set in `train` is reported on, unless `train` holds it."""
    named = [str(entry).strip().partition("/") for entry in train]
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


@checked
def hold_out(training: Split, *, share: Share = 0.1, seed: Whole = 0) -> tuple[Split, Split]:
    """Divide pairs into those to learn from and those to validate on, which share no sentence.

    Args:
        training: The pairs to divide.
        share: About how much to validate on. A group of linked pairs is never divided.
        seed: The seed of the draw.

    >>> learn, held_out = hold_out(training_pairs("sample/train"))
    >>> len(learn.pairs) + len(held_out.pairs)
    196
    """
    pairs = training.pairs
    sizes = pairs["group"].value_counts(sort=False)
    sizes = sizes.iloc[np.random.default_rng(seed).permutation(len(sizes))]
    wanted = max(1.0, share * len(pairs))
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


# The fingerprint of each file that saving wrote. Hidden, so it is no part of the model's revision.
_WRITTEN = ".paws_files.json"


def save_model(tuned: FineTuned, folder: str | Path) -> str:
    """Write a Hugging Face folder, and return the `model` value that loads it.

    Args:
        tuned: What `fine_tune` returned.
        folder: Where to write. Only the unchanged files of an earlier save are replaced, and
            others, such as a README, stay. If a changed file is in the way, the model is saved
            beside the folder, and an error says where.

    Example:
        run = paws.evaluate(save_model(tuned, "outputs/tuned/model"), "paws_wiki")
    """
    from safetensors import SafetensorError

    target = resolve(folder)
    setattr(tuned.model.config, RECORD_KEY, tuned.record)
    try:
        target.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", ".", target.parent) as temporary, quiet():
            new = Path(temporary)
            tuned.model.save_pretrained(new)
            tuned.tokenizer.save_pretrained(new)
            (new / SENTENCES_FILE).write_text("\n".join(sorted(tuned.sentence_digests)))
            written = {file.name: fingerprint(file) for file in new.iterdir()}
            (new / _WRITTEN).write_text(json_text({"format_version": 1, "files": written}))
            _move_in(new, target, list(written))
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"Cannot write {shown_path(target)}: {error}. Free some space or choose another folder."
        ) from error
    # So that a study trains again when one of them is lost or changed.
    for name in written:
        record_input(target / name)
    return f"classifier:{from_root(target)}"


def _move_in(new: Path, target: Path, names: list[str]) -> None:
    present = sorted(file.name for file in target.iterdir())
    if listed := read_record(target / _WRITTEN).get("files", {}):
        replaced = [name for name in present if name in listed or name in names]
    else:  # Another model's files would mix with the new ones.
        replaced = [name for name in present if not name.startswith((".", "README"))]
    if in_the_way := [name for name in replaced if fingerprint(target / name) != listed.get(name)]:
        # Training may have taken hours.
        spare = mkdtemp(prefix=f"{target.name}_new_", dir=target.parent)
        shutil.copytree(new, spare, dirs_exist_ok=True)
        raise InputError(
            f"{shown_path(target)} has files that fine-tuning did not write or that were changed "
            f"since ({list_some(in_the_way)}), and saving would replace them. Move them away or "
            f"choose another folder. The new model was saved in {shown_path(spare)}."
        )
    # A folder without config.json is refused, so an interruption never leaves a mixed model.
    for name in sorted(replaced, key=lambda name: name != "config.json"):
        path = target / name
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    for name in [_WRITTEN, *sorted(names, key=lambda name: name == "config.json")]:
        shutil.move(new / name, target / name)
