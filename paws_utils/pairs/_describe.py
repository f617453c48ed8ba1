"""What a split holds: its counts, its oddities, how alike its sentences look, and its pairs."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, list_some, unknown
from paws_utils._core.text import count_cosine, inversion_rate, words
from paws_utils._stats import Ints
from paws_utils.pairs._datasets import SPLITS
from paws_utils.pairs._files import find_files
from paws_utils.pairs._groups import SENTENCES
from paws_utils.pairs._load import has_placeholder, read_split
from paws_utils.pairs._overlap import shares_sentence
from paws_utils.pairs._split import Split

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from paws_utils._core.figures import OwnAxes


def describe_split(split: Split) -> dict[str, Any]:
    """Count a split's pairs, labels, groups and distinct sentences, the last by exact text.

    >>> from paws_utils import load_pairs
    >>> describe_split(load_pairs("sample", "dev"))["n"]
    60
    """
    pairs = split.pairs
    positives, negatives = (int(_labels(pairs).eq(label).sum()) for label in (1, 0))
    groups = pairs["group"].value_counts()
    return {
        "format_version": 1,
        "name": split.name,
        "fingerprint": split.fingerprint,
        "n": len(pairs),
        "positives": positives,
        "negatives": negatives,
        "left_out": 0 if split.ids_read is None else len(split.ids_read) - len(pairs),
        "majority_accuracy": max(positives, negatives) / len(pairs) or None,
        "sentences": int(_exact_numbers(pairs).max()) + 1,
        "groups": len(groups),
        "largest_group": int(groups.max()),
        "notes": split.notes,
        "warnings": split.warnings,
    }


def _labels(pairs: pd.DataFrame) -> "pd.Series[float]":
    return pairs.reindex(columns=["label"])["label"]


def _exact_numbers(pairs: pd.DataFrame) -> Ints:
    numbers: Ints = pd.factorize(pd.concat([pairs[name] for name in SENTENCES]))[0]
    return numbers.reshape(2, -1).T


def find_oddities(split: Split, data_dir: str | Path = "") -> tuple[pd.DataFrame, pd.DataFrame]:
    """Find repeated pairs, conflicting labels, empty sentences and overlap with other splits.

    Args:
        split: What `load_pairs` returned. Its pairs are compared by their exact text.
        data_dir: Where the data set's other splits are. None is downloaded for this, and the count
            for an absent one is undefined.

    Returns:
        The number of pairs with each oddity, and a list of those pairs by id.

    >>> from paws_utils import load_pairs
    >>> counts, listing = find_oddities(load_pairs("sample"))
    >>> list(counts.columns), list(listing.columns)
    (['oddity', 'pairs', 'share', 'ids'], ['oddity', 'id'])
    """
    pairs, labels = split.pairs, _labels(split.pairs)
    numbers = _exact_numbers(pairs)
    empty = (pairs[SENTENCES] == "").any(axis=1)
    placeholder = has_placeholder(pairs)
    real = ~(empty | placeholder)
    identical = real & (numbers[:, 0] == numbers[:, 1])
    either_order = labels.groupby([numbers.min(axis=1), numbers.max(axis=1)])
    marks = {
        "copy of an earlier pair": real & pd.DataFrame(numbers).duplicated().to_numpy(),
        "same two sentences with both labels": real & (either_order.transform("nunique") > 1),
        "identical sentences": identical,
        "identical sentences, labelled 0": identical & (labels == 0),
        "empty sentence": empty,
        "placeholder NS for a sentence": placeholder,
    }
    found = {name: pairs["id"][mark] for name, mark in marks.items()}
    unchecked = {}
    for part in ("train", "dev", "test"):
        if part == split.split or part not in SPLITS.get(split.dataset, ()):
            continue
        oddity = f"shares a sentence with {split.dataset}/{part}"
        if not find_files(split.dataset, part, data_dir):
            unchecked[oddity] = "not checked: that split is not at hand"
            continue
        try:
            other = read_split(split.dataset, part, data_dir, {}, labelled=False)
        except InputError as error:
            unchecked[oddity] = f"not checked: {error}"
        else:
            found[oddity] = pairs["id"][shares_sentence(split, other, data_dir)]
    rows = [(name, len(ids), len(ids) / len(pairs), list_some(ids)) for name, ids in found.items()]
    counts = pd.DataFrame(
        [*rows, *((name, None, None, why) for name, why in unchecked.items())],
        columns=["oddity", "pairs", "share", "ids"],
    )
    listing = pd.concat(found, names=["oddity"]).reset_index("oddity").reset_index(drop=True)
    return counts.astype({"pairs": "Int64"}), listing


def export_pairs(split: Split) -> str:
    """Write the pairs as JSON Lines, without labels, under ids that name the split.

    JSON keeps the text exact, whereas a CSV that is safe in a spreadsheet has to alter some cells.

    >>> from paws_utils import load_pairs
    >>> export_pairs(load_pairs("sample", "dev")).startswith('{"id": "sample/dev/')
    True
    """
    pairs = split.pairs[["id", *SENTENCES]].assign(id=split.id_prefix + split.pairs["id"])
    return "".join(json.dumps(record) + "\n" for record in pairs.to_dict("records"))


_TYPES = {"overlap": float, "inversion": float, "length": float, "same_words": bool}


def word_measures(pairs: pd.DataFrame) -> pd.DataFrame:
    """Measure each pair, keeping the table's index.

    `overlap` is the cosine of the word counts, `inversion` the share of links between equal words
    that cross, `length` the mean number of words, and `same_words` whether only order can differ.

    >>> word_measures(pd.DataFrame({"sentence1": ["Al met Bo"], "sentence2": ["Bo met Al"]}))
       overlap  inversion  length  same_words
    0      1.0        1.0     3.0        True
    """
    rows = map(_measure, pairs["sentence1"], pairs["sentence2"])
    return pd.DataFrame(rows, index=pairs.index, columns=list(_TYPES)).astype(_TYPES)


def _measure(sentence1: str, sentence2: str) -> tuple[float, float, float, bool]:
    first, second = words(sentence1), words(sentence2)
    same_words = len(first) == len(second) > 0 and sorted(first) == sorted(second)
    length = (len(first) + len(second)) / 2
    return count_cosine(first, second), inversion_rate(first, second), length, same_words


_AXIS_LABELS = {
    "overlap": "Word overlap (cosine of word counts)",
    "inversion": "Word-order inversion rate (share of word links that cross)",
}
_BINS = 25


def plot_by_label(
    measures: pd.DataFrame, labels: "pd.Series[int]", measure: str, *, ax: "OwnAxes" = None
) -> "Figure":
    """Draw a histogram for each label, as in `plot_by_label(measures, pairs["label"], "overlap")`.

    Args:
        measures: What `word_measures` returned.
        labels: Each pair's label; missing where it has none.
        measure: "overlap" or "inversion".
        ax: The axes to draw on; by default, those of a new figure.
    """
    # What only measures words should not wait for matplotlib.
    from matplotlib.ticker import PercentFormatter

    from paws_utils._core.figures import BLUE, ORANGE, Canvas

    if measure not in _AXIS_LABELS:
        raise unknown("measure", measure, _AXIS_LABELS)
    canvas = Canvas(ax, f"{_AXIS_LABELS[measure]}, as a histogram for each label.", (6.0, 3.4))
    axes = canvas.axes
    styles = {
        1: ("Paraphrase", BLUE, "-"),
        0: ("Not a paraphrase", ORANGE, "--"),
        -1: ("No label", BLUE, "-"),
    }
    for label, (name, colour, line) in styles.items():
        values = measures[measure][pd.Series(labels, measures.index).fillna(-1) == label]
        if len(values):
            counts, edges = np.histogram(values, _BINS, (0, 1))
            shares, legend = counts / len(values), f"{name} (n = {len(values):,})"
            axes.stairs(shares, edges, fill=True, color=colour, alpha=0.2)
            axes.stairs(shares, edges, color=colour, linestyle=line, linewidth=1.6, label=legend)
    axes.set(xlabel=_AXIS_LABELS[measure], ylabel="Share of the label's pairs", xlim=(-0.01, 1.01))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    canvas.legend(at="upper center", ncols=2)
    return canvas.figure
