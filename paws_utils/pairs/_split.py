"""A split: its table of pairs, and what a report has to say about them."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from paws_utils._core.fingerprint import fingerprint


@dataclass(frozen=True, eq=False)
class Split:
    """Labelled sentence pairs.

    `pairs` has the text columns id, sentence1, sentence2 and group, the integer column label
    (1 is a paraphrase), and any other columns of the file. `dataset` is a dataset's name or a
    file's path, and `split` is empty for a file. `name` is what reports call it, such as
    "paws_wiki/test". `notes` account for every row that was read. Where rows were left out,
    `ids_read` has the id of every row in the file's order, to line up predictions made for all.
    """

    pairs: pd.DataFrame = field(repr=False)
    dataset: str
    split: str
    name: str
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ids_read: "pd.Series[str] | None" = field(default=None, repr=False)

    @property
    def fingerprint(self) -> str:
        """Identify the content, whatever file format it came in."""
        columns = ("id", "sentence1", "sentence2", "label")
        return fingerprint(*(fingerprint(self.pairs[name].tolist()) for name in columns))[:12]

    @property
    def id_prefix(self) -> str:
        """Return what makes an id unique across splits, such as "paws_wiki/test/"."""
        if self.split:
            return f"{self.name}/"
        file = Path(self.dataset).name  # without its folders, so that the file may move
        return f"{file}{self.name.rpartition(file)[2]}/"
