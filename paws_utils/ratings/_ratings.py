"""Ratings that have been checked against a rubric."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from paws_utils._core.display import summary_bundle
from paws_utils._core.errors import InputError
from paws_utils._core.text import sentence_key
from paws_utils._stats import Ints
from paws_utils._stats.bootstrap import resampling_units
from paws_utils.ratings._rubric import Rubric

# What a sheet can say about an item beside its ratings, in the order of gold.csv.
ITEM_FACTS = ("target", "response", "group", "provenance")
RATING_COLUMNS = ["item", "rater", "dimension", "value"]


def _no_ratings() -> pd.DataFrame:
    return pd.DataFrame(columns=RATING_COLUMNS)


@dataclass(frozen=True, eq=False)
class Ratings:
    """Checked ratings.

    `table` has one row a rating: item, rater, dimension and value, which for a category is its
    place in the rubric's list, from 1. `items` has one row an item: item, and target, response,
    group and provenance where given. `rubric` holds only the dimensions that were rated. `notes`
    account for every row that was read.

    Two more tables have the columns of `table`, and count in neither agreement nor gold: `repeated`
    has every rating of each cell that one rater rated again, and `machines` those of models.
    In `anonymous` ratings, such as counts, a rater is only a place among an item's ratings.
    `parameters` are the arguments with which `load_ratings` reads the people's ratings again.
    """

    table: pd.DataFrame = field(repr=False)
    items: pd.DataFrame = field(repr=False)
    rubric: Rubric = field(repr=False)
    name: str
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    repeated: pd.DataFrame = field(default_factory=_no_ratings, repr=False)
    machines: pd.DataFrame = field(default_factory=_no_ratings, repr=False)
    anonymous: bool = False
    parameters: dict[str, Any] = field(default_factory=dict, repr=False)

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
    def groups(self) -> Ints:
        """Number each item's group."""
        return pd.factorize(item_groups(self.items))[0].astype("int64")

    @property
    def units(self) -> Ints:
        """Number, for each item, what a bootstrap draws: its group, or with few groups itself."""
        return resampling_units(len(self.items), item_groups(self.items)).of_row

    @property
    def provenance(self) -> str:
        """What the sheet says of its own origin, such as "model-labelled"; else empty."""
        if "provenance" not in self.items:
            return ""
        return "; ".join(text for text in self.items["provenance"].unique() if text)

    @property
    def source(self) -> dict[str, Any]:
        """The `parameters` for a file: all, or with a table among them, the rubric at most."""
        for kept in (self.parameters, {"rubric": self.parameters.get("rubric")}):
            with suppress(TypeError):
                return dict(json.loads(json.dumps(kept, default=os.fspath)))
        return {}

    def require_raters(self, purpose: str) -> None:
        """Refuse what compares raters, where the ratings do not say who gave which."""
        if self.anonymous:
            raise InputError(
                f"{self.name} does not say who gave which rating, and {purpose} needs that. If "
                "each place in a list is one person, name them, as in "
                "columns: {DIMENSION: {A: votes.0, B: votes.1}}."
            )

    def wide(self, dimension: str) -> pd.DataFrame:
        """Return one dimension with a row an item and a column a rater; NaN is not rated."""
        rows = self.table[self.table["dimension"] == self.rubric[dimension].name]
        values = rows.set_index(["item", "rater"])["value"].unstack()
        return values.reindex(index=pd.Index(self.items["item"]), columns=self.raters)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        table = self.table.groupby("dimension").agg(
            items=("item", "nunique"),
            raters=("rater", "nunique"),
            ratings=("value", "size"),
            mean=("value", "mean"),
        )
        scales = pd.Series({each.name: each.scale for each in self.rubric.dimensions}, name="scale")
        return summary_bundle(
            scales.to_frame().join(table).rename_axis("dimension"), self.name, self.warnings
        )


def item_groups(items: pd.DataFrame) -> "pd.Series[str]":
    """Name each item's group: its own, else its target's, unless all items have one target."""
    facts = items.reindex(columns=["item", "target", "group"], fill_value="").fillna("").astype(str)
    targets = facts["target"].map(sentence_key)
    groups = "item " + facts["item"]
    if targets.nunique() > 1:
        groups = groups.where(targets == "", "target " + targets)
    return groups.where(facts["group"] == "", "group " + facts["group"])
