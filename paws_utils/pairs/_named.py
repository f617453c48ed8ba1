"""From the files of a named data set to its pairs."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._tables import parse_classes, parse_numbers, read_table
from paws_utils.pairs._datasets import KNOWN
from paws_utils.pairs._files import get_files
from paws_utils.pairs._groups import SENTENCES
from paws_utils.pairs._read import read_pairs
from paws_utils.pairs._split import Split

# In the Hub's copies, -1 stands for a missing label.
_PAWS = {"words": {"-1": None}}
# STS-B's 4 is "mostly equivalent, but some unimportant details differ"; at 3, important ones do.
_STSB = {"sentence1": 1, "sentence2": 2, "label": 3, "cut": 4}
# The sets of PARAPHRASUS: each one's objective and files.
_SUITE = {
    "STS-H": ("classify", "stsbenchmark-test-sts"),
    "MRPC": ("classify", "ms-mrpc"),
    "SNLI": ("minimize", "stannlp-snli-pre-hyp", "stannlp-snli-hyp-pre"),
    "ANLI": ("minimize", "fb-anli-pre-hyp", "fb-anli-hyp-pre"),
    "STS": ("minimize", "stsbenchmark-test-sts"),
    "SICK": ("minimize", "sickr-sts"),
    "TRUE": ("maximize", "amr_true_paraphrases"),
    "SIMP": ("maximize", "onestop_parallel_all_pairs"),
}
_UNRELATED_BELOW = 3


def read_published(
    dataset: str, split: str, data_dir: str | Path, columns: Mapping[str, Any]
) -> Split:
    """Read a split of a published data set, with no groups yet."""
    files = get_files(dataset, split, data_dir)
    if dataset == "paraphrasus":
        loaded = _read_suite({file.stem: file for file in files})
    elif dataset == "mrpc":
        loaded = _read_mrpc(files)
    else:
        loaded = read_pairs(files[0], {**(_STSB if dataset == "stsb" else _PAWS), **columns})
    loaded = replace(loaded, dataset=dataset, split=split, name=f"{dataset}/{split}")
    return replace(loaded, warnings=[*loaded.warnings, *_differences(loaded)])


def _differences(split: Split) -> list[str]:
    """Warn if a named split is not the one that published figures rest on."""
    size, known = KNOWN.get(split.name, (len(split.pairs), ""))
    if len(split.pairs) != size:
        difference = f"it has {count(len(split.pairs), 'pair')}, not {size:,}"
    elif known and known != split.fingerprint:
        difference = f"its fingerprint is {split.fingerprint}, not {known}"
    else:
        return []
    if split.dataset == "paws_qqp":
        from paws_utils.pairs._qqp import differing_rows

        if ids := differing_rows(split.pairs, split.split):
            rows = count(len(ids), "row is", "rows are")
            difference += f"; {rows} changed or missing: id {list_some(ids, 20)}"
    return [
        f"This copy of {split.name} differs from the known one: {difference}. Figures from it may "
        "not compare with published ones."
    ]


def _read_mrpc(files: list[Path]) -> Split:
    """GLUE divides the training pairs in two. Its ids give their order in Microsoft's file."""
    parts = [read_pairs(file, {}) for file in files]
    pairs = pd.concat(part.pairs for part in parts)
    pairs = pairs.sort_values("id", key=parse_numbers, kind="stable", ignore_index=True)
    pairs = pairs[["id", *SENTENCES, "label"]].assign(id=(pairs.index + 1).astype("str"))
    notes = [note for part in parts for note in part.notes]
    return replace(parts[0], pairs=pairs, notes=notes, ids_read=pairs["id"])


def _read_suite(files: Mapping[str, Path]) -> Split:
    """A pair's id is FILE:N, its place in its file from 1."""
    parts = []
    for name, (objective, *stems) in _SUITE.items():
        for stem in stems:
            table = read_table(files[stem])
            rows = table.frame.assign(set=name, objective=objective)
            rows["id"] = [f"{stem}:{place}" for place in range(1, len(rows) + 1)]
            try:
                if name in ("STS", "SICK"):
                    rows = rows[parse_numbers(rows["score"]) < _UNRELATED_BELOW]
                if objective == "classify":
                    rows["label"] = parse_classes(rows["label"])
                else:
                    rows["label"] = objective == "maximize"
                parts.append(rows[["id", *SENTENCES, "label", "set", "objective"]].dropna())
            except KeyError as error:
                raise InputError(
                    f"{table.source} is not the suite's file: a field is missing ({error}). Remove "
                    "it, and it is downloaded."
                ) from None
    pairs = pd.concat(parts, ignore_index=True).astype({"label": "int64"})
    account = f"Took {count(len(pairs), 'pair')} in {len(_SUITE)} sets from {len(files)} files."
    return Split(pairs, "", "", "", [account], [], pairs["id"])
