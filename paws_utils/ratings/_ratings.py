"""A study's ratings, whatever layout they came in."""

import re
from dataclasses import dataclass, field

import pandas as pd

from paws_utils.ratings._rubric import Rubric

# What a sheet can say about an item beside its ratings, in the order of gold.csv.
ITEM_FACTS = ("target", "response", "group", "provenance")


@dataclass(frozen=True, eq=False)
class Ratings:
    """Checked ratings.

    `table` has one row a rating: item, rater, dimension and value. `items` has one row an item:
    item, and target, response, group and provenance where given. `rubric` holds only the
    dimensions that were rated. `notes` account for every row that was read.
    """

    table: pd.DataFrame = field(repr=False)
    items: pd.DataFrame = field(repr=False)
    rubric: Rubric = field(repr=False)
    name: str
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def raters(self) -> list[str]:
        """The raters in order of their names, with R2 before R10."""
        return sorted(
            self.table["rater"].unique(),
            key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()),
        )

    @property
    def coded(self) -> pd.DataFrame:
        """`table` with each item and rater as its place in `items` and `raters`."""
        return self.table.assign(
            item=pd.Index(self.items["item"]).get_indexer(pd.Index(self.table["item"])),
            rater=pd.Index(self.raters).get_indexer(pd.Index(self.table["rater"])),
        )

    @property
    def provenance(self) -> str:
        """What the sheet says of its own origin, such as "model-labelled"; else empty."""
        if "provenance" not in self.items:
            return ""
        return "; ".join(text for text in self.items["provenance"].unique() if text)

    def wide(self, dimension: str) -> pd.DataFrame:
        """Return one dimension with a row an item and a column a rater; NaN is not rated."""
        rows = self.table[self.table["dimension"] == self.rubric[dimension].name]
        values = rows.set_index(["item", "rater"])["value"].unstack()
        return values.reindex(index=pd.Index(self.items["item"]), columns=self.raters)
