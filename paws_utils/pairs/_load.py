"""Load a split by name, by path or from a DataFrame."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.checks import Flag, Options, Text, checked
from paws_utils._core.errors import InputError, count, list_some, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.paths import resolve
from paws_utils._core.text import PLACEHOLDER
from paws_utils._tables import Source
from paws_utils.pairs._datasets import SPLITS, sample_file, split_name
from paws_utils.pairs._groups import link_groups
from paws_utils.pairs._overlap import english_originals, is_translated
from paws_utils.pairs._read import read_pairs
from paws_utils.pairs._split import Split, with_remarks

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
    """Load sentence pairs, and link those that share a sentence into groups.

    Args:
        dataset: A data set's name, such as "sample" or "paws_wiki", a file's path or a DataFrame.
        split: "train", "dev" or "test"; empty means the one that results are reported on. For a
            file, it names a worksheet, or a value in a column called split.
        data_dir: The folder that holds the data sets. What is not there is downloaded.
        columns: The file's own names for id, sentence1, sentence2, label and group. It may also
            hold `words` (what each label means), `cut` (the lowest grade of a paraphrase) and
            `encoding`.
        drop_placeholders: Leave out the pairs in which PAWS-X has "NS" for a sentence.
        name: What reports call a file or a DataFrame.
        labelled: Refuse pairs that have no labels. Otherwise they come without that column.

    >>> dev = load_pairs("sample", "dev")
    >>> len(dev.pairs), list(dev.pairs.columns[:5])
    (60, ['id', 'sentence1', 'sentence2', 'label', 'group'])
    """
    loaded = renamed(read_split(dataset, split, data_dir, columns, labelled=labelled), name)
    return _grouped(loaded, data_dir, drop_placeholders)


@checked
def read_split(
    dataset: Source, split: Text, data_dir: str | Path, columns: Options, *, labelled: bool = True
) -> Split:
    """Find, read and check a split, without the groups."""
    if isinstance(dataset, pd.DataFrame):
        return read_pairs(dataset, columns, split, labelled=labelled)
    if not isinstance(dataset, str | int | os.PathLike | None):
        raise InputError(
            "Give the pairs as a data set's name, a path or a DataFrame, not as "
            f"{type(dataset).__name__}."
        )
    text = str(dataset or "").strip()
    name, _, part = text.partition("/")
    is_file = bool(Path(text).suffix) or resolve(text).is_file()
    if name in SPLITS and not (part and is_file):
        if part and split and split_name(name, part) != split_name(name, split):
            raise InputError(f"dataset is {text}, but split is {split}. Leave split empty.")
        return _read_named(name, split_name(name, part or split), data_dir, columns)
    if not (part or is_file):
        raise InputError(f"{unknown('dataset', text, SPLITS)} Or give the path of a file.")
    return replace(read_pairs(resolve(text), columns, split, labelled=labelled), dataset=text)


def _read_named(name: str, split: str, data_dir: str | Path, columns: Mapping[str, Any]) -> Split:
    # One study may pass the same `columns` to its own files and to named data sets.
    applicable = {
        key: value for key, value in columns.items() if value in (None, "") or key == "encoding"
    }
    if name == "stsb" and columns.keys() == {"cut"}:
        applicable = dict(columns)
    if name == "sample":
        loaded = read_pairs(sample_file(split), applicable)
        warnings = [*loaded.warnings, SAMPLE_WARNING]
        loaded = replace(
            loaded, dataset=name, split=split, name=f"{name}/{split}", warnings=warnings
        )
    else:
        from paws_utils.pairs._named import read_published

        loaded = read_published(name, split, data_dir, applicable)
    if applicable == columns:
        return loaded
    unused = f"The names in columns are for files, and are unused for {name}."
    return replace(loaded, notes=[*loaded.notes, unused])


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


def _grouped(split: Split, data_dir: str | Path, drop_placeholders: bool) -> Split:
    """Keep or drop a split's placeholders, and link its pairs into groups."""
    with remarks() as grouping:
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
    pairs.insert(4 if "label" in pairs else 3, "group", groups)
    return with_remarks(replace(split, pairs=pairs), grouping)


def has_placeholder(pairs: pd.DataFrame) -> "pd.Series[bool]":
    """Mark the pairs in which a sentence was not translated."""
    first, second = pairs["sentence1"].str.strip(), pairs["sentence2"].str.strip()
    return (first == PLACEHOLDER) | (second == PLACEHOLDER)


def _handle_placeholders(split: Split, drop: bool) -> Split:
    is_marked = has_placeholder(split.pairs)
    if not (number := int(is_marked.sum())):
        return split
    marked = f"{count(number, 'pair')} with the placeholder {PLACEHOLDER} for a sentence"
    if not drop:
        note(f"Kept {marked}, as published figures do.")
        return split
    if is_marked.all():
        raise InputError(f"{split.name} has only {marked}. Set drop_placeholders to false.")
    warn(
        f"Left out {marked} (ids {list_some(split.pairs['id'][is_marked])}), which leaves "
        f"{len(split.pairs) - number:,}. Published figures keep them."
    )
    return replace(
        split,
        pairs=split.pairs[~is_marked].reset_index(drop=True),
        preparation=replace(split.preparation, placeholder_rows=number),
    )


def need_labels(split: Split) -> Split:
    """Refuse pairs that were loaded without labels."""
    if "label" not in split.pairs:
        raise InputError(
            f"{split.name} has no labels, which this needs. If a column holds them, name it, as in "
            'columns={"label": NAME}. Otherwise 12_few_labels chooses some pairs to label.'
        )
    return split
