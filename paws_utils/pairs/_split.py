"""A split: its table of pairs, and what a report has to say about them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.display import summary_bundle
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import Remarks
from paws_utils.pairs._datasets import KNOWN

# Opens the warning that quotes a file's provenance column.
MARKED = "The labels are marked as"


@dataclass(frozen=True)
class Preparation:
    """How a file's rows became a split's pairs: the facts that a paper's methods section needs."""

    # Rows that were left out because they have no label.
    unlabelled_rows: int = 0
    # Rows that were left out because PAWS-X has a placeholder for one of their sentences.
    placeholder_rows: int = 0
    # Where grades were made into labels, the lowest grade that counts as a paraphrase.
    paraphrase_from_grade: float | None = None
    # The user's own column that links pairs into groups, beside their shared sentences.
    group_column: str = ""


@dataclass(frozen=True, eq=False)
class Split:
    """Sentence pairs, with an account of how they were read.

    Attributes:
        pairs: A row for each pair: id, sentence1, sentence2, label (1 is a paraphrase; absent if
            there are no labels), group, and then any other columns of the file, as text.
        dataset: A data set's name or a file's path; empty for a DataFrame.
        split: "train", "dev", "test" or the like; empty for a file.
        name: What reports call it, such as "paws_wiki/test".
        notes: What was done, which accounts for every row that was read.
        warnings: What may make a figure wrong.
        ids_read: The id of every row in the file's order, those that were left out included.
        preparation: The number of rows left out, and any settings that made labels or groups.
    """

    pairs: pd.DataFrame = field(repr=False)
    dataset: str
    split: str
    name: str
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ids_read: "pd.Series[str] | None" = field(default=None, repr=False)
    preparation: Preparation = field(default=Preparation(), repr=False, kw_only=True)
    # In training pairs: how many were left out for sharing a sentence with an evaluated split.
    overlap_dropped: int = field(default=0, repr=False, kw_only=True)
    # The splits that were stacked to make this one, if several were.
    _sources: "tuple[Split, ...]" = field(default=(), repr=False, kw_only=True)
    # What a sample was drawn from.
    _whole: "Split | None" = field(default=None, repr=False, kw_only=True)

    @property
    def fingerprint(self) -> str:
        """Identify the content, whatever file format it came in."""
        columns = [name for name in ("id", "sentence1", "sentence2", "label") if name in self.pairs]
        return fingerprint(*(fingerprint(self.pairs[name].tolist()) for name in columns))[:12]

    @property
    def id_prefix(self) -> str:
        """Return what makes an id unique across splits, such as "paws_wiki/test/"."""
        if self.split:
            return f"{self.name}/"
        if not self.dataset:
            return "pairs/"
        file = Path(self.dataset).name  # without its folders, so that the file may move
        part = self.name.rpartition(file)[2] if file in self.name else ""  # such as "/test"
        return f"{file}{part}/"

    @property
    def terms(self) -> str:
        """Say why these sentences may not be shared; empty if the kit knows of no reason."""
        full_split = self._whole or self
        return sharing_terms(full_split.name, full_split.fingerprint, full_split.warnings)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        pairs = self.pairs.filter(["id", "sentence1", "sentence2", "label", "group"])
        caption = f"{self.name}: {len(pairs):,} pairs, of which these are the first"
        return summary_bundle(pairs.head(), caption, [*self.warnings, *filter(None, [self.terms])])


def with_remarks(split: Split, remarks: Remarks) -> Split:
    """Add notes and warnings to those that a split has."""
    notes, warnings = split.notes + remarks.notes, split.warnings + remarks.warnings
    return replace(split, notes=notes, warnings=warnings)


def sharing_terms(name: str, digest: str, warnings: Iterable[str] = ()) -> str:
    """Give the terms of PARAPHRASUS, or of PAWS-QQP by its name, fingerprint or provenance."""
    if name.startswith("paraphrasus/test"):
        return "This holds sentences of PARAPHRASUS. Check each set's terms before sharing them."
    origins = [name, *(warning for warning in warnings if MARKED in warning)]
    qqp_digests = [KNOWN[split][1] for split in KNOWN if split.startswith("paws_qqp")]
    if not any("paws_qqp" in origin for origin in origins) and digest not in qqp_digests:
        return ""
    return (
        "This holds sentences of PAWS-QQP, which may not be redistributed. Do not share the report "
        "or its folder. Figures, and tables without sentences, may be shared."
    )
