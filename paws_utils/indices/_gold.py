"""A gold standard as the indices meet it: texts, groups, and a column of values a dimension."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, few_groups, some
from paws_utils._core.notes import note, warn
from paws_utils._core.text import sentence_key
from paws_utils._stats import Bools, Floats, Ints
from paws_utils._stats.bootstrap import resampling_units
from paws_utils._tables import Table, id_keys
from paws_utils.ratings import Dimension, Ratings, Rubric


@dataclass(frozen=True, eq=False)
class GoldTable:
    """Pairs of texts with their gold values.

    `items` has target, response and group, `values` one column a dimension, and `provisional` the
    raters' mean in the cells that are undecided; all three are indexed by item. `other` holds the
    file's remaining columns, row for row. `ratings` are the single raters', where known.
    `provenance` is what the file says of its own origin, such as "model-labelled".
    """

    items: pd.DataFrame = field(repr=False)
    values: pd.DataFrame = field(repr=False)
    provisional: pd.DataFrame = field(repr=False)
    other: Table = field(repr=False)
    rubric: Rubric = field(repr=False)
    ratings: Ratings | None = field(default=None, repr=False)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    provenance: str = ""
    # What tells one of `ways` from the other, in a file's name and in a report.
    suffix: str = ""
    caption: str = ""

    @cached_property
    def ways(self) -> list["GoldTable"]:
        """The gold as it is and, for the dimensions with undecided cells, with those filled in."""
        undecided = self.provisional.dropna(axis="columns", how="all")
        if undecided.columns.empty:
            return [self]
        cells = count(int(undecided.count().sum()), "undecided cell")
        filled = replace(
            self,
            values=self.values[undecided.columns].fillna(undecided),
            provisional=undecided[[]],
            suffix="_provisional",
            caption=f"With the provisional means of the {cells}",
        )
        return [replace(self, caption=f"Without the {cells}"), filled]

    @cached_property
    def groups(self) -> Ints:
        """Number each item's group."""
        return pd.factorize(self.items["group"])[0].astype(np.int64)

    def dimensions(self) -> Iterator[tuple[Dimension, Floats, Bools]]:
        """Yield each dimension with its values, and which items have one."""
        for name in self.values:
            truth = self.values[name].to_numpy(dtype=float)
            yield self.rubric[str(name)], truth, ~np.isnan(truth)


def build_gold(
    frame: pd.DataFrame, other: Table, rubric: Rubric, ratings: Ratings | None
) -> GoldTable:
    """Take apart a table shaped like gold.csv and indexed by item, and account for its cells."""
    # Such as a row of means beneath the data, or an item that a file of texts lacks.
    if (bare := ((frame["target"] == "") & (frame["response"] == "")).to_numpy()).any():
        left_out = f"{count(bare.sum(), 'item')} ({some(frame.index[bare])})"
        warn(f"Left out, with neither target nor response: {left_out}.")
        frame, other = frame[~bare], replace(other, frame=other.frame[~bare])
    names = [dimension.name for dimension in rubric.dimensions]
    provisional = frame.reindex(columns=[f"{name}_provisional" for name in names])
    provisional = provisional.set_axis(names, axis="columns")
    # A cell that was filled with the mean is undecided all the same.
    values = frame[names].mask(provisional.notna())
    items = frame[["target", "response"]].assign(group=_groups(frame))
    for side in ("target", "response"):
        if len(empty := items.index[items[side].str.strip() == ""]):
            note(f"Kept, with an empty {side}: {count(len(empty), 'item')} ({some(empty)}).")
    for name, blank in (values.isna() & provisional.isna()).items():
        if blank.any():
            note(
                f"Left out of {name}, with no gold value: {count(blank.sum(), 'item')} "
                f"({some(blank.index[blank])})."
            )
    if undecided := int(provisional.count().sum()):
        warn(
            f"The gold has {count(undecided, 'undecided cell')}. Such cells are not missing at "
            "random, so each dimension that has any comes both ways: without them, and with the "
            "raters' mean."
        )
    if ratings is not None:
        _check_ratings(ratings, items, other.source)
    origin = "; ".join(text for text in dict.fromkeys(frame.get("provenance", [])) if text)
    return GoldTable(items, values, provisional, other, rubric, ratings, provenance=origin)


def _groups(frame: pd.DataFrame) -> "pd.Series[str]":
    """Group items by their group, else by their target, else by their response."""
    keys = {side: "text " + frame[side].map(sentence_key) for side in ("target", "response")}
    if "group" in frame and (given := id_keys(frame["group"])).any():
        keys = {"group": given.where(given != "", keys["target"]), **keys}
    basis = next((name for name, key in keys.items() if key.nunique() > 1), "response")
    groups = keys[basis]
    note(f"By {basis}, the items form {count(groups.nunique(), 'group')}; no fold splits one.")
    if basis == "response":
        warn("All items have one target, so the held-out figures say nothing about new targets.")
    if not resampling_units(len(groups), groups).by_group:
        warn(few_groups(groups))
    else:
        note("Intervals resample whole groups.")
    spread = groups.groupby([keys["target"], keys["response"]]).transform("nunique") > 1
    if spread.any():
        warn(
            f"{count(spread.sum(), 'item')} share both texts with an item of another group "
            f"({some(groups.index[spread])}), which may flatter the held-out figures."
        )
    return groups


def _check_ratings(ratings: Ratings, items: pd.DataFrame, source: str) -> None:
    """Refuse ratings of other items. Ids such as 1, 2, 3 match by chance, so texts count too."""
    rated = ratings.items.set_index("item")
    shared = items.index.intersection(rated.index)
    fix = "Give the ratings that the gold was made from, or leave one of the two empty."
    if shared.empty:
        raise InputError(
            f"The ratings in {ratings.name} share no item with the gold of {source}: they have "
            f"{some(rated.index, 3)}, and it has {some(items.index, 3)}. {fix}"
        )
    if "response" in rated:
        theirs, ours = (t.loc[shared, "response"].map(sentence_key) for t in (rated, items))
        if 2 * (differs := (theirs != ours) & (theirs != "")).sum() > len(shared):
            raise InputError(
                f"The items {some(shared[differs])} have one response in {ratings.name} and "
                f"another in {source}. {fix}"
            )
    if not len(shared) == len(items) == len(rated):
        warn(
            f"The comparison with the raters rests on the {count(len(shared), 'item')} that the "
            f"gold ({len(items):,}) and the ratings ({len(rated):,}) share."
        )
