"""Predictions with nothing in them that shows their split: look for signs of another."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError
from paws_utils._core.notes import warn
from paws_utils._stats import Floats
from paws_utils._tables import Table, paste, question
from paws_utils.pairs import KNOWN, SPLIT_ALIASES, SPLITS, Split, load_pairs
from paws_utils.scorers._predictions.scores import correlation

# In standard errors of a correlation of 0. Chance passes the second once in 16,000 times.
_AT_CHANCE, _BEYOND_CHANCE = 3, 4


def check_unconfirmed(table: Table, scores: Floats, split: Split, data_dir: str | Path) -> None:
    """Ask if the file's name or its scores point to another split. Otherwise warn."""
    _check_name(table, split)
    standard_error = 1 / np.sqrt(len(scores))
    truth = split.pairs.get("label")
    is_at_chance = (
        truth is not None and abs(correlation(scores, truth)) < _AT_CHANCE * standard_error
    )
    if is_at_chance:
        for sibling in _siblings(split, data_dir):
            fit = correlation(scores, _labels_in(sibling, split))
            if abs(fit) > _BEYOND_CHANCE * standard_error:
                raise question(
                    table,
                    f"its scores are at chance on {split.name}, but they follow the labels of "
                    f"{sibling.name} (r = {fit:.2f}), which its rows fit just as well.",
                    paste(
                        f"If it is for {sibling.name}", dataset=sibling.dataset, split=sibling.split
                    ),
                    _for_this_split(split),
                )
    warn(
        f"Nothing in {table.source} shows that it was made for {split.name} and not for another "
        "split or language. To have that checked, add the sentences to it, or the true labels as a "
        "column named label."
    )


def _for_this_split(split: Split) -> str:
    return paste(f"If it is for {split.name}", {"made_for": split.name})


def _check_name(table: Table, split: Split) -> None:
    languages = {name.removeprefix("paws_x_"): name for name in SPLITS if "paws_x_" in name}
    parts = {name: name for name in ("train", "dev", "test")}
    for parameter, meanings in (("split", parts), ("dataset", languages)):
        of_split, of_file = (_words(name) & meanings.keys() for name in (split.name, table.source))
        if of_split and of_file and not of_split & of_file:
            word = min(of_file)
            readings = [_for_this_split(split)]
            if split.split:
                other = {"dataset": split.dataset, "split": split.split, parameter: meanings[word]}
                readings.insert(0, paste(f"If it is for {word}", None, **other))
            problem = f"its name says {word}, and nothing in it shows that it is for {split.name}."
            raise question(table, problem, *readings)


def _words(name: str) -> set[str]:
    """List the words of a file's name, its folders' names, and the language of PAWS-X."""
    *folders, file = name.split("/")
    words = [folder.removeprefix("paws_x_") for folder in folders]
    words += re.findall("[A-Z]?[a-z]+|[A-Z]+", file)
    return {SPLIT_ALIASES.get(word.lower(), word.lower()) for word in words}


def _siblings(split: Split, data_dir: str | Path) -> Iterator[Split]:
    """Load the data set's other splits of the same size. A file may be a copy of a named split."""
    name = split.name
    if not split.split:
        fingerprint = split.fingerprint
        name = next((name for name in KNOWN if KNOWN[name][1] == fingerprint), "")
    if name not in KNOWN:
        return
    dataset = name.partition("/")[0]
    for other, (size, _) in KNOWN.items():
        if other != name and other.startswith(f"{dataset}/") and size == KNOWN[name][0]:
            try:
                yield load_pairs(other, data_dir=data_dir, labelled=True)
            except InputError:
                warn(f"The scores are at chance. Check that they are not those for {other}.")


def _labels_in(sibling: Split, split: Split) -> "pd.Series[float]":
    """Give the label that each row of the file would be scored against in the sibling."""
    labels = sibling.pairs.set_index("id")["label"]
    by_id = labels.reindex(split.pairs["id"])
    if by_id.notna().all() or sibling.ids_read is None or split.ids_read is None:
        return by_id
    in_the_same_place = dict(zip(split.ids_read, sibling.ids_read, strict=False))
    return labels.reindex(split.pairs["id"].map(in_the_same_place))
