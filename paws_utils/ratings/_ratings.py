"""Ratings that have been checked against a rubric."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import pandas as pd

from paws_utils._core.display import summary_bundle
from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.text import sentence_key
from paws_utils._stats import Ints
from paws_utils.ratings._rubric import Rubric

# What a sheet can say about an item beside its ratings, in the order of gold.csv.
ITEM_FACTS = ("target", "response", "group", "provenance")
RATING_COLUMNS = ["item", "rater", "dimension", "value"]


def _no_ratings() -> pd.DataFrame:
    return pd.DataFrame(columns=RATING_COLUMNS)


@dataclass(frozen=True, eq=False)
class Ratings:
    """Checked ratings, as `load_ratings` returns them.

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
        """Number each item's group: its own, else its target's, unless all have one target."""
        facts = self.items.reindex(columns=["item", "target", "group"], fill_value="").fillna("")
        targets = facts["target"].map(sentence_key)
        groups = "item " + facts["item"].astype(str)
        if targets.nunique() > 1:
            groups = groups.where(targets == "", "target " + targets)
        groups = groups.where(facts["group"] == "", "group " + facts["group"].astype(str))
        return pd.factorize(groups)[0].astype("int64")

    @property
    def short_name(self) -> str:
        """`name` without the files' folders, for a title."""
        return ", ".join(PurePath(name).name for name in self.name.split(", "))

    @property
    def description(self) -> str:
        """Say in a sentence who rated what."""
        items, rubric = count(len(self.items), "item"), self.rubric
        raters = "Unnamed raters" if self.anonymous else count(len(self.raters), "rater")
        sentence = (
            f"{raters} gave {count(len(self.table), 'rating')} to {items} on "
            f"{count(len(rubric.dimensions), 'dimension')} "
            f"({list_some((dimension.name for dimension in rubric.dimensions), 5)})."
        )
        if "target" in self.items and "response" in self.items:
            sentence += " An item is a response, with the target text that it restates or answers."
        return sentence

    @property
    def provenance(self) -> str:
        """What the sheet says of its own origin, such as "model-labelled"; else empty."""
        if "provenance" not in self.items:
            return ""
        return "; ".join(text for text in self.items["provenance"].unique() if text)

    @property
    def source(self) -> dict[str, Any]:
        """The `parameters` as JSON values. With a DataFrame among them, only the rubric."""
        for parameters in (self.parameters, {"rubric": self.parameters.get("rubric")}):
            with suppress(TypeError):
                return dict(json.loads(json.dumps(parameters, default=os.fspath)))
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
        scales = pd.Series({x.name: x.scale for x in self.rubric.dimensions}, name="scale")
        return summary_bundle(
            scales.to_frame().join(table).rename_axis("dimension"), self.name, self.warnings
        )
