"""Training pairs, from one source or several, kept apart from the pairs under evaluation."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from paws_utils._errors import InputError, MissingDataError, count
from paws_utils._parameters import as_list
from paws_utils.pairs._datasets import SPLITS
from paws_utils.pairs._groups import link_groups, shares_sentence
from paws_utils.pairs._load import load_pairs
from paws_utils.pairs._split import Split


def load_training(
    train: object, evaluated: Split | None, data_dir: str | Path, *, drop_overlap: bool = True
) -> Split:
    """Load `dataset/split`, a path or a list, less what shares a sentence with `evaluated`.

    An empty `train` is the evaluated dataset's own train split, as is a dataset's bare name. An
    entry may also be a mapping of `dataset`, and `split` or `columns`.
    """
    entries = as_list(train, "train")
    if entries:
        parts = [load_entry(entry, data_dir, "train", "train") for entry in entries]
    elif evaluated is None or evaluated.dataset not in SPLITS:
        raise InputError(
            "This model needs training pairs. Set train to a split such as paws_wiki/train, or to "
            "the path of a file."
        )
    else:
        try:
            parts = [load_pairs(evaluated.dataset, "train", data_dir)]
        except MissingDataError as error:
            raise MissingDataError(f"{error} Or set train to other pairs.") from None
    parts = list({(part.dataset, part.name): part for part in parts}.values())
    if evaluated is not None:
        parts = [_keep_apart(part, evaluated, data_dir, drop_overlap) for part in parts]
    training = parts[0] if len(parts) == 1 else _join(parts)
    if training.pairs.empty:
        raise InputError(
            f"No training pair is left: all of {training.name} shares sentences with the evaluated "
            "split. Set train to other pairs."
        )
    return training


def load_entry(entry: object, data_dir: str | Path, parameter: str, bare_split: str) -> Split:
    """Load one entry of a list of splits. A dataset's bare name stands for `bare_split`."""
    settings = dict(entry) if isinstance(entry, dict) else {"dataset": entry}
    if "dataset" not in settings or not settings.keys() <= {"dataset", "split", "columns"}:
        raise InputError(
            f"An entry of {parameter} is {entry!r}. Write dataset/split, a path, or a mapping of "
            "dataset with split or columns."
        )
    dataset = str(settings["dataset"]).strip()
    split = str(settings.get("split") or (bare_split if dataset in SPLITS else ""))
    return load_pairs(dataset, split, data_dir, columns=settings.get("columns"))


def _keep_apart(part: Split, evaluated: Split, data_dir: str | Path, drop: bool) -> Split:
    shared = shares_sentence(part, evaluated, data_dir)
    found = (
        f"{int(shared.sum()):,} of the {count(len(shared), 'training pair')} in {part.name} "
        f"share a sentence with {evaluated.name}"
    )
    if not shared.any():
        part.notes.append(f"No pair in {part.name} shares a sentence with {evaluated.name}.")
    elif drop:
        part.notes.append(f"{found} and were dropped, which leaves {int((~shared).sum()):,}.")
        return replace(part, pairs=part.pairs[~shared].reset_index(drop=True))
    else:
        part.warnings.append(f"{found} and were kept, so the figures may be too high.")
    return part


def _join(parts: list[Split]) -> Split:
    """Stack the sources. Ids restart in each, so they get its number in front."""
    tables = [
        part.pairs[["id", "sentence1", "sentence2", "label", "group"]].assign(
            id=f"{number}/" + part.pairs["id"], group=f"{number}/" + part.pairs["group"]
        )
        for number, part in enumerate(parts, 1)
    ]
    pairs = pd.concat(tables, ignore_index=True)
    if len(pairs):
        pairs["group"] = link_groups(pairs, pairs)
    name = " + ".join(part.name for part in parts)
    notes = [note for part in parts for note in part.notes]
    warnings = dict.fromkeys(warning for part in parts for warning in part.warnings)
    return Split(pairs, name, "", name, notes, list(warnings))
