"""Load a split by name or by path, and training pairs that are kept apart from it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.checks import Flag, Options, Text, Values, checked
from paws_utils._core.errors import InputError, MissingDataError, count, list_some, unknown
from paws_utils._core.notes import Remarks, note, remarks, warn
from paws_utils._core.paths import resolve
from paws_utils._core.text import PLACEHOLDER
from paws_utils._tables import Source, rewriting_answers
from paws_utils.pairs._datasets import KNOWN, SPLITS, get_files, split_name
from paws_utils.pairs._groups import (
    english_originals,
    is_translated,
    link_groups,
    need_originals,
    shares_sentence,
)
from paws_utils.pairs._named import read_named
from paws_utils.pairs._qqp import differing_rows
from paws_utils.pairs._read import read_pairs, soft_labels
from paws_utils.pairs._split import Split

SAMPLE_WARNING = (
    "The sample is model-written and model-labelled. It shows how the kit works and is not a "
    "benchmark: do not report figures from it."
)


@checked
def load_pairs(
    dataset: Source,
    split: Text = "",
    data_dir: str | Path = "",
    *,
    columns: Options = {},
    drop_placeholders: Flag = False,
    name: Text = "",
    labelled: Flag = False,
) -> Split:
    """Load pairs: a data set such as `sample` or `paws_wiki`, a file or a DataFrame.

    An empty `split` is the benchmark's own; for a file, it may name a sheet or a value of its
    split column. `columns` maps id, sentence1, sentence2, label or group to a file's own names,
    and its `cut` turns grades into labels. `name` is what reports call a file or a DataFrame.
    `drop_placeholders` leaves out the pairs in which PAWS-X has "NS" for a sentence. Pairs with no
    labels come without that column, or are refused if they have to be `labelled`.

    >>> len(load_pairs("sample", "dev").pairs)
    60
    """
    loaded = renamed(read_split(dataset, split, data_dir, columns, labelled=labelled), name)
    return grouped(loaded, data_dir, drop_placeholders)


def need_labels(split: Split) -> Split:
    """Refuse pairs that were loaded without labels."""
    if "label" not in split.pairs:
        raise InputError(
            f"{split.name} has no labels, which this needs. If a column holds them, name it, as in "
            'columns={"label": NAME}. Else 12_few_labels chooses some pairs to label.'
        )
    return split


@checked
def renamed(split: Split, name: Text) -> Split:
    """Give a user's own pairs a name. It may not make them pass for a benchmark."""
    if not name:
        return split
    if split.split:
        raise InputError(f"{split.name} has a name already. Give {name!r} to a file of your own.")
    if name.partition("/")[0] in SPLITS:
        raise InputError(f"{name!r} names one of the kit's data sets. Choose another name.")
    return replace(split, name=name)


def grouped(split: Split, data_dir: str | Path, drop_placeholders: bool) -> Split:
    """Deal with a split's placeholders, and link its pairs into groups."""
    with remarks() as said:
        split = _handle_placeholders(split, drop_placeholders)
        originals = english_originals(split, data_dir)
        if originals is not None:
            note("Groups and shared sentences follow the English originals.")
        elif is_translated(split):
            warn(
                f"The English originals of {split.name} are not at hand, so only equal "
                "translations count as the same sentence: intervals may be too narrow. "
                f"Add paws_x_en/{split.split} to data_dir."
            )
    groups = link_groups(split.pairs, split.pairs if originals is None else originals)
    pairs = split.pairs.drop(columns="group", errors="ignore")
    pairs.insert(3 + ("label" in pairs), "group", groups)
    return _told(replace(split, pairs=pairs), said)


def _told(split: Split, said: Remarks) -> Split:
    return replace(split, notes=split.notes + said.notes, warnings=split.warnings + said.warnings)


@checked
def read_split(
    dataset: Source, split: Text, data_dir: str | Path, roles: Options, *, labelled: bool = True
) -> Split:
    """Find, read and check a split, without the groups. `roles` is the parameter `columns`."""
    if isinstance(dataset, pd.DataFrame):
        return read_pairs(dataset, roles, split, labelled=labelled)
    if not isinstance(dataset, str | int | os.PathLike | None):
        raise InputError(
            "Give the pairs as a data set's name, a path or a DataFrame, not as "
            f"{type(dataset).__name__}."
        )
    given = str(dataset or "").strip()
    name, _, part = given.partition("/")
    if name not in SPLITS or (part and (resolve(given).is_file() or Path(part).suffix)):
        if not (part or Path(given).suffix or resolve(given).is_file()):
            error = unknown("dataset", given, SPLITS)
            raise InputError(f"{error} Or give the path of a file.")
        return replace(read_pairs(resolve(given), roles, split, labelled=labelled), dataset=given)
    if part and split and split_name(name, part) != split_name(name, split):
        raise InputError(f"dataset is {given}, but split is {split}. Leave split empty.")
    split = split_name(name, part or split)
    # One study may pass `columns` to named datasets and to its own files alike.
    unnamed = {role: x for role, x in roles.items() if x in (None, "") or role == "encoding"}
    # But a cut that comes with no column is for this one.
    cut = dict(roles) if name == "stsb" and roles.keys() == {"cut"} else {}
    loaded = read_named(name, get_files(name, split, data_dir), unnamed | cut)
    loaded = replace(loaded, dataset=name, split=split, name=f"{name}/{split}")
    with remarks() as said:
        if roles != unnamed | cut:
            note(f"The names in columns are for files, and are unused for {name}.")
        warn(SAMPLE_WARNING if name == "sample" else _difference(loaded))
    return _told(loaded, said)


def _difference(split: Split) -> str:
    """Say where a named split is not the one that published figures rest on."""
    size, known = KNOWN.get(split.name, (len(split.pairs), ""))
    if len(split.pairs) == size and (not known or known == split.fingerprint):
        return ""
    found = f"it has {count(len(split.pairs), 'pair')}, not {size:,}"
    if len(split.pairs) == size:
        found = f"its fingerprint is {split.fingerprint}, not {known}"
    if split.dataset == "paws_qqp" and (ids := differing_rows(split.pairs, split.split)):
        found += (
            f"; {count(len(ids), 'row is', 'rows are')} changed or missing: id {list_some(ids, 20)}"
        )
    return (
        f"This copy of {split.name} differs from the known one: {found}. Figures from it may not "
        "compare with published ones."
    )


def has_placeholder(pairs: pd.DataFrame) -> "pd.Series[bool]":
    """Mark the pairs in which a sentence was not translated."""
    first, second = pairs["sentence1"].str.strip(), pairs["sentence2"].str.strip()
    return (first == PLACEHOLDER) | (second == PLACEHOLDER)


def _handle_placeholders(split: Split, drop: bool) -> Split:
    marked = has_placeholder(split.pairs)
    if not marked.any():
        return split
    found = f"{count(int(marked.sum()), 'pair')} with the placeholder {PLACEHOLDER} for a sentence"
    if not drop:
        note(f"Kept {found}, as published figures do; drop_placeholders drops them.")
        return split
    if marked.all():
        raise InputError(f"{split.name} has only {found}. Set drop_placeholders to false.")
    warn(
        f"Left out {found} (ids {list_some(split.pairs['id'][marked])}), which leaves "
        f"{int((~marked).sum()):,}. Published figures keep them."
    )
    return replace(
        split,
        pairs=split.pairs[~marked].reset_index(drop=True),
        preparation=replace(split.preparation, placeholder_rows=int(marked.sum())),
    )


@checked
def load_training(
    train: Values,
    evaluated: Split | None,
    data_dir: str | Path,
    *,
    drop_overlap: bool = True,
    others: Sequence[Split] = (),
) -> Split:
    """Load `dataset/split`, a path or a list, less what shares a sentence with `evaluated`.

    An empty `train` is the evaluated dataset's own train split, as is a dataset's bare name. An
    entry may also be a mapping of `dataset`, and `split`, `columns` or `name`. The pairs are kept
    apart from the `others` too.
    """
    if train:
        parts = load_entries(train, data_dir, "train", "train")
    elif evaluated is None or "train" not in SPLITS.get(evaluated.dataset, ()):
        raise InputError(
            "This model needs training pairs. Set train to a split such as paws_wiki/train, or to "
            "the path of a file."
        )
    else:
        try:
            parts = [load_pairs(evaluated.dataset, "train", data_dir)]
        except MissingDataError as error:
            raise MissingDataError(f"{error} Or set train to other pairs.") from None
    parts = list({(part.name, part.fingerprint): part for part in parts}.values())
    for split in {each.fingerprint: each for each in (evaluated, *others) if each}.values():
        parts = [_keep_apart(part, split, data_dir, drop_overlap) for part in parts]
    training = parts[0] if len(parts) == 1 else _join(parts)
    if training.pairs.empty:
        raise InputError(
            f"No training pair is left: all of {training.name} shares sentences with the evaluated "
            "split. Set train to other pairs."
        )
    return training


def load_entries(
    entries: Sequence[Any], data_dir: str | Path, parameter: str, bare_split: str
) -> list[Split]:
    """Load a parameter's list of splits. A dataset's bare name stands for `bare_split`."""

    def load(at: int, entry: Any) -> Split:
        own = dict(entry) if isinstance(entry, dict) else {"dataset": entry}
        before, after = entries[:at], entries[at + 1 :]
        with rewriting_answers(lambda answer: {parameter: [*before, {**own, **answer}, *after]}):
            return _load_entry(dict(own), data_dir, parameter, bare_split)

    return [load(at, entry) for at, entry in enumerate(entries)]


def _load_entry(
    settings: dict[str, Any], data_dir: str | Path, parameter: str, bare_split: str
) -> Split:
    if "dataset" not in settings or not settings.keys() <= {"dataset", "split", "columns", "name"}:
        raise InputError(
            f"An entry of {parameter} is {settings!r}. Write dataset/split, a path, or a mapping "
            "of dataset with split, columns or name."
        )
    dataset = settings["dataset"]
    labelled = parameter == "train"
    if isinstance(dataset, Split):
        return need_labels(dataset) if labelled else dataset
    if not isinstance(dataset, pd.DataFrame) and str(dataset).strip() in SPLITS:
        settings["split"] = settings.get("split") or bare_split
    return load_pairs(data_dir=data_dir, labelled=labelled, **settings)


def _keep_apart(part: Split, evaluated: Split, data_dir: str | Path, drop: bool) -> Split:
    if part.pairs.empty:
        return part
    if drop:
        need_originals(part, evaluated, data_dir)
    shared = shares_sentence(part, evaluated, data_dir)
    found = (
        f"{int(shared.sum()):,} of the {count(len(shared), 'training pair')} in {part.name} "
        f"share a sentence with {evaluated.name}"
    )
    with remarks() as said:
        if not shared.any():
            note(f"No pair in {part.name} shares a sentence with {evaluated.name}.")
        elif drop:
            note(f"{found} and were dropped, which leaves {int((~shared).sum()):,}.")
            part = replace(
                part,
                pairs=part.pairs[~shared].reset_index(drop=True),
                overlap_dropped=part.overlap_dropped + int(shared.sum()),
            )
        else:
            warn(f"{found} and were kept, so the figures may be too high.")
    return _told(part, said)


def _join(parts: list[Split]) -> Split:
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
    notes = [note for part in parts for note in part.notes]
    warnings = dict.fromkeys(warning for part in parts for warning in part.warnings)
    dropped = sum(part.overlap_dropped for part in parts)
    return Split(
        pairs, name, "", name, notes, list(warnings), overlap_dropped=dropped, _sources=tuple(parts)
    )
