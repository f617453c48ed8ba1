"""Training pairs, from one or several sources, kept apart from the pairs that are evaluated."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.checks import Values, checked
from paws_utils._core.errors import InputError, MissingDataError, count
from paws_utils._core.notes import note, remarks, warn
from paws_utils._tables import rewriting_answers
from paws_utils.pairs._datasets import SPLITS
from paws_utils.pairs._groups import link_groups
from paws_utils.pairs._load import load_pairs, need_labels
from paws_utils.pairs._overlap import need_originals, shares_sentence
from paws_utils.pairs._split import Split, with_remarks

_ENTRY_KEYS = {"dataset", "split", "columns", "name"}


@checked
def load_training(
    train: Values,
    evaluated: Split | None,
    data_dir: str | Path,
    *,
    drop_overlap: bool = True,
    others: Sequence[Split] = (),
) -> Split:
    """Load `train`, without the pairs that share a sentence with `evaluated` or the `others`.

    Each entry of `train` is `dataset/split`, a path, or a mapping of `dataset` with `split`,
    `columns` or `name`. A data set's bare name means its train split, and an empty `train` means
    that of the evaluated data set.
    """
    if train:
        parts = load_entries(train, data_dir, "train", "train")
    else:
        parts = [_own_train_split(evaluated, data_dir)]
    parts = list({(part.name, part.fingerprint): part for part in parts}.values())
    held_out = {split.fingerprint: split for split in (evaluated, *others) if split}
    for split in held_out.values():
        parts = [_keep_apart(part, split, data_dir, drop_overlap) for part in parts]
    training = parts[0] if len(parts) == 1 else _stack(parts)
    if training.pairs.empty:
        raise InputError(
            f"No training pair is left: all of {training.name} shares sentences with the evaluated "
            "split. Set train to other pairs. To score a training set itself, in folds, give it as "
            "dataset to the notebook 13_label_audit, or to paws_utils.audit.score_in_folds."
        )
    return training


def _own_train_split(evaluated: Split | None, data_dir: str | Path) -> Split:
    if evaluated is None or "train" not in SPLITS.get(evaluated.dataset, ()):
        raise InputError(
            "This model needs training pairs. Set train to a split such as paws_wiki/train, or to "
            "the path of a file."
        )
    try:
        return load_pairs(evaluated.dataset, "train", data_dir)
    except MissingDataError as error:
        raise MissingDataError(f"{error} Or set train to other pairs.") from None


def load_entries(
    entries: Sequence[Any], data_dir: str | Path, parameter: str, bare_split: str
) -> list[Split]:
    """Load a parameter's list of splits. A data set's bare name stands for its `bare_split`."""

    def with_answer(position: int, settings: dict[str, Any], answer: Any) -> dict[str, Any]:
        return {parameter: [*entries[:position], {**settings, **answer}, *entries[position + 1 :]]}

    splits = []
    for position, entry in enumerate(entries):
        settings = dict(entry) if isinstance(entry, dict) else {"dataset": entry}
        with rewriting_answers(partial(with_answer, position, settings)):
            splits.append(_load_entry(settings, data_dir, parameter, bare_split))
    return splits


def _load_entry(
    settings: dict[str, Any], data_dir: str | Path, parameter: str, bare_split: str
) -> Split:
    if "dataset" not in settings or not settings.keys() <= _ENTRY_KEYS:
        raise InputError(
            f"An entry of {parameter} is {settings!r}. Write dataset/split, a path, or a mapping "
            "of dataset with split, columns or name."
        )
    dataset, labelled = settings["dataset"], parameter == "train"
    if isinstance(dataset, Split):
        return need_labels(dataset) if labelled else dataset
    if not isinstance(dataset, pd.DataFrame) and str(dataset).strip() in SPLITS:
        settings = settings | {"split": settings.get("split") or bare_split}
    return load_pairs(data_dir=data_dir, labelled=labelled, **settings)


def _keep_apart(part: Split, evaluated: Split, data_dir: str | Path, drop: bool) -> Split:
    if part.pairs.empty:
        return part
    if drop:
        need_originals(part, evaluated, data_dir)
    is_shared = shares_sentence(part, evaluated, data_dir)
    number = int(is_shared.sum())
    overlap = (
        f"{number:,} of the {count(len(is_shared), 'training pair')} in {part.name} share a "
        f"sentence with {evaluated.name}"
    )
    with remarks() as outcome:
        if not number:
            note(f"No pair in {part.name} shares a sentence with {evaluated.name}.")
        elif drop:
            note(f"{overlap} and were dropped, which leaves {len(is_shared) - number:,}.")
            pairs = part.pairs[~is_shared].reset_index(drop=True)
            part = replace(part, pairs=pairs, overlap_dropped=part.overlap_dropped + number)
        else:
            warn(f"{overlap} and were kept, so the figures may be too high.")
    return with_remarks(part, outcome)


def _stack(parts: list[Split]) -> Split:
    """Stack the sources. Ids restart in each, so they get its number in front."""
    tables = [
        part.pairs[["id", "sentence1", "sentence2", "label", "group"]].assign(
            id=f"{number}/" + part.pairs["id"],
            group=f"{number}/" + part.pairs["group"],
            soft_label=soft_labels(part.pairs),
        )
        for number, part in enumerate(parts, 1)
    ]
    pairs = pd.concat(tables, ignore_index=True)
    if len(pairs):
        pairs["group"] = link_groups(pairs, pairs)
    name = " + ".join(part.name for part in parts)
    return Split(
        pairs,
        dataset=name,
        split="",
        name=name,
        notes=[sentence for part in parts for sentence in part.notes],
        warnings=list(dict.fromkeys(sentence for part in parts for sentence in part.warnings)),
        overlap_dropped=sum(part.overlap_dropped for part in parts),
        _sources=tuple(parts),
    )


def soft_labels(pairs: pd.DataFrame) -> "pd.Series[float]":
    """Return what a model should learn: the soft label of a graded pair, else the label."""
    # A file's own column of this name is text.
    is_graded = "soft_label" in pairs and pairs["soft_label"].dtype == float
    return pairs["soft_label" if is_graded else "label"].astype(float)
