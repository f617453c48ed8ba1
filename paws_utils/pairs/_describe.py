"""What a split holds: its counts, its oddities, and its pairs for use elsewhere."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._arrays import Ints
from paws_utils._errors import InputError, some
from paws_utils.pairs._datasets import SPLITS, find_file
from paws_utils.pairs._groups import SENTENCES, shares_sentence
from paws_utils.pairs._load import has_placeholder, read_split
from paws_utils.pairs._split import Split


def describe_split(split: Split) -> dict[str, Any]:
    """Count a split's pairs, labels, groups and distinct sentences, the last by exact text."""
    pairs = split.pairs
    positives = int(pairs["label"].sum())
    groups = pairs["group"].value_counts()
    return {
        "format_version": 1,
        "name": split.name,
        "fingerprint": split.fingerprint,
        "n": len(pairs),
        "positives": positives,
        "negatives": len(pairs) - positives,
        "left_out": 0 if split.ids_read is None else len(split.ids_read) - len(pairs),
        "majority_accuracy": max(positives, len(pairs) - positives) / len(pairs),
        "sentences": int(_exact_numbers(pairs).max()) + 1,
        "groups": len(groups),
        "largest_group": int(groups.max()),
        "notes": split.notes,
        "warnings": split.warnings,
    }


def _exact_numbers(pairs: pd.DataFrame) -> Ints:
    numbers: Ints = pd.factorize(pd.concat([pairs[name] for name in SENTENCES]))[0]
    return numbers.reshape(2, -1).T


def find_oddities(split: Split, data_dir: str | Path = "") -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the number of pairs with each oddity, and a list of those pairs by id.

    Copies and identical sentences go by exact text. The dataset's other splits are compared where
    they are at hand; none is downloaded for this, and the count for an absent one is undefined.
    """
    pairs = split.pairs
    numbers = _exact_numbers(pairs)
    empty = (pairs[SENTENCES] == "").any(axis=1)
    placeholder = has_placeholder(pairs)
    real = ~(empty | placeholder)
    identical = real & (numbers[:, 0] == numbers[:, 1])
    either_order = pairs["label"].groupby([numbers.min(axis=1), numbers.max(axis=1)])
    marks = {
        "copy of an earlier pair": real & pd.DataFrame(numbers).duplicated().to_numpy(),
        "same two sentences with both labels": real & (either_order.transform("nunique") > 1),
        "identical sentences": identical,
        "identical sentences, labelled 0": identical & (pairs["label"] == 0),
        "empty sentence": empty,
        "placeholder NS for a sentence": placeholder,
    }
    found = {name: pairs["id"][mark] for name, mark in marks.items()}
    unchecked = {}
    for name, other in _other_splits(split, data_dir):
        oddity = f"shares a sentence with {name}"
        if isinstance(other, Split):
            found[oddity] = pairs["id"][shares_sentence(split, other, data_dir)]
        else:
            unchecked[oddity] = other
    rows = [(name, len(ids), len(ids) / len(pairs), some(ids)) for name, ids in found.items()]
    counts = pd.DataFrame(
        [*rows, *((name, None, None, why) for name, why in unchecked.items())],
        columns=["oddity", "pairs", "share", "ids"],
    )
    listing = pd.concat(found, names=["oddity"]).reset_index("oddity").reset_index(drop=True)
    return counts.astype({"pairs": "Int64"}), listing


def _other_splits(split: Split, data_dir: str | Path) -> Iterator[tuple[str, Split | str]]:
    """Give each other split of the dataset, or the reason why it cannot be compared."""
    for part in ("train", "dev", "test"):
        if part == split.split or part not in SPLITS.get(split.dataset, ()):
            continue
        other: Split | str = "not checked: it is not in data_dir"
        if find_file(split.dataset, part, data_dir):
            try:
                other = read_split(split.dataset, part, data_dir, None)
            except InputError as error:
                other = f"not checked: {error}"
        yield f"{split.dataset}/{part}", other


def export_pairs(split: Split) -> str:
    """Write the pairs as JSON Lines, without labels, under ids that name the split.

    JSON keeps the text exact, whereas a CSV that is safe in a spreadsheet has to alter some cells.
    """
    pairs = split.pairs[["id", *SENTENCES]].assign(id=split.id_prefix + split.pairs["id"])
    rows = pairs.itertuples(index=False)
    return "".join(json.dumps(dict(zip(pairs.columns, row, strict=True))) + "\n" for row in rows)
