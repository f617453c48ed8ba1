"""The data sets that have names: their splits, and what each should hold."""

import csv
from pathlib import Path

from paws_utils._core.errors import InputError, unknown
from paws_utils._core.paths import PACKAGE

PAWS_X = tuple(f"paws_x_{language}" for language in ("de", "en", "es", "fr", "ja", "ko", "zh"))
# The benchmark's own split comes first.
SPLITS = {
    "sample": ("test", "dev", "train", "suite"),
    "paws_wiki": ("test", "dev", "train", "swap", "unlabeled"),
    "paws_qqp": ("dev", "train"),
    **dict.fromkeys(PAWS_X, ("test", "dev", "train")),
    "paraphrasus": ("test",),
    "mrpc": ("test", "train"),
    "stsb": ("test", "dev", "train"),
}
SPLIT_ALIASES = {"validation": "dev", "dev_and_test": "dev", "dev_2k": "dev", "test_2k": "test"}


def packaged_rows(name: str) -> list[list[str]]:
    """Read one of the tables beside this file, without its header."""
    return list(csv.reader(Path(__file__).with_name(name).read_text("utf-8").split()[1:]))


# The number of pairs and the fingerprint. An empty one is not known, so only the size is checked.
KNOWN = {split: (int(size), digest) for split, size, digest in packaged_rows("known_splits.csv")}

REBUILD_QQP = (
    "PAWS-QQP may not be redistributed, so each user rebuilds it: run the notebook 01_load_data "
    "with dataset paws_qqp, qqp_index (Google's index files) and qqp_questions (Quora's or GLUE's "
    "question file). docs/paws-qqp.md has the steps."
)


def split_name(dataset: str, split: str) -> str:
    """Return the usual name of a data set's split. An empty one means the benchmark's own."""
    name = split.strip().lower() or SPLITS[dataset][0]
    name = SPLIT_ALIASES.get(name, name)
    if (dataset, name) == ("paws_qqp", "test"):
        raise InputError(
            "PAWS-QQP has no test split: results are reported on dev (dev_and_test.tsv). "
            "Leave split empty, or set it to dev."
        )
    if name not in SPLITS[dataset]:
        raise unknown(f"split of {dataset}", split, SPLITS[dataset])
    return name


def sample_file(split: str) -> Path:
    """Return a split of the sample, which is part of the package."""
    return PACKAGE / "sample" / f"{split}.tsv"
