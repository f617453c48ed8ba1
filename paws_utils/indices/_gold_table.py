"""A gold standard in memory: its texts, its values, and the groups that its items form."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from paws_utils._core.errors import MissingDataError, count, few_groups, list_some
from paws_utils._core.notes import note, warn
from paws_utils._core.text import sentence_key
from paws_utils._stats import Bools, Floats, Ints
from paws_utils._stats.bootstrap import Units, resampling_units
from paws_utils._tables import Table, id_keys
from paws_utils.ratings import Dimension, Ratings, Rubric

TEXTS = ["target", "response"]


@dataclass(frozen=True, eq=False)
class GoldTable:
    """Pairs of texts with their gold values, as `load_gold` returns them.

    Three tables are indexed by item. `items` has target, response and group. `values` has a column
    for each dimension. `provisional` has the raters' mean in the cells that are still undecided.
    `other` holds the file's remaining columns, row for row, and `ratings` the single raters'
    ratings, where they are known. `provenance` is what the file says of its own origin, such as
    "model-labelled". `name` says which gold this is, and `columns` how the user named its headers.

    >>> gold = load_gold("sample")
    >>> gold.values.shape, [way.suffix for way in gold.ways]
    ((120, 10), ['', '_provisional'])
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
    name: str = ""
    columns: Mapping[str, Any] = field(default_factory=dict, repr=False)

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
            caption=f"With the raters' mean in the {cells}",
        )
        return [replace(self, caption=f"Without the {cells}"), filled]

    @cached_property
    def groups(self) -> Ints:
        """The number of each item's group."""
        return pd.factorize(self.items["group"])[0].astype(np.int64)

    def units(self, used: Bools) -> Units:
        """Return what a bootstrap resamples among the items that are `used`."""
        return resampling_units(int(used.sum()), self.groups[used])

    def dimensions(self) -> Iterator[tuple[Dimension, Floats, Bools]]:
        """Yield each dimension with its values, and which items have one."""
        for name in self.values:
            truth = self.values[name].to_numpy(dtype=float)
            yield self.rubric[str(name)], truth, ~np.isnan(truth)


def from_frame(frame: pd.DataFrame, other: Table, rubric: Rubric, name: str) -> GoldTable:
    """Take apart a table that is shaped like gold.csv and indexed by item."""
    # Such as a row of means beneath the data, or an item that a file of texts lacks.
    has_no_text = (frame[TEXTS] == "").all(axis=1).to_numpy()
    if has_no_text.any():
        warn(f"Left out, with neither target nor response: {_items(frame.index[has_no_text])}.")
        frame, other = frame[~has_no_text], replace(other, frame=other.frame[~has_no_text])
    scales = _scales_in(frame, rubric)
    names = [dimension.name for dimension in scales]
    provisional = frame.reindex(columns=[f"{name}_provisional" for name in names])
    provisional = provisional.set_axis(names, axis="columns")
    gold = GoldTable(
        items=frame[TEXTS].assign(group=_groups(frame)),
        # A cell that was filled with the mean is undecided all the same.
        values=frame[names].mask(provisional.notna()),
        provisional=provisional,
        other=other,
        rubric=replace(rubric, dimensions=scales),
        provenance="; ".join(filter(None, dict.fromkeys(frame.get("provenance", [])))),
        name=name,
    )
    _note_gaps(gold)
    return gold


def _scales_in(frame: pd.DataFrame, rubric: Rubric) -> tuple[Dimension, ...]:
    scales = tuple(dimension for dimension in rubric.scales if dimension.name in frame)
    if not scales:
        raise MissingDataError("The indices need a scale, and the gold has only categories.")
    if absent := [dimension.name for dimension in rubric.scales if dimension not in scales]:
        note(f"The gold has no column for these dimensions: {list_some(absent, 10)}.")
    if unordered := [dimension.name for dimension in rubric.dimensions if dimension.categories]:
        note(f"Left out, as categories have no order: {list_some(unordered, 10)}.")
    return scales


def _items(ids: "pd.Index[Any]") -> str:
    return f"{count(len(ids), 'item')} ({list_some(ids)})"


def _note_gaps(gold: GoldTable) -> None:
    ids = gold.items.index
    for side in TEXTS:
        if len(empty := ids[gold.items[side].str.strip() == ""]):
            note(f"Kept, with an empty {side}: {_items(empty)}.")
    for name, is_blank in gold.values.fillna(gold.provisional).isna().items():
        if is_blank.any():
            note(f"Left out of {name}, with no gold value: {_items(ids[is_blank])}.")
    if undecided := int(gold.provisional.count().sum()):
        note(
            f"The gold has {count(undecided, 'undecided cell')}, where the raters were far apart "
            "and nobody has chosen a value yet. Those are the hard items, so the figures are given "
            "both ways: without them, and with the raters' mean in their place."
        )


def _groups(frame: pd.DataFrame) -> "pd.Series[str]":
    """Group items by their group, else by their target, else by their response."""
    keys = {side: "text " + frame[side].map(sentence_key) for side in TEXTS}
    if "group" in frame and (named := id_keys(frame["group"])).any():
        keys = {"group": named.where(named != "", keys["target"]), **keys}
    basis = next((name for name, key in keys.items() if key.nunique() > 1), "response")
    groups = _joined_by_copies(keys[basis], [keys["target"], keys["response"]])
    origin = "the column that names each item's group" if basis == "group" else f"their {basis}"
    note(f"Going by {origin}, the items form {count(groups.nunique(), 'group')}.")
    if basis == "response":
        warn("All items have one target, so the held-out figures say nothing about new targets.")
    if resampling_units(len(groups), groups).by_group:
        note("Items of one group are not independent, so the intervals resample whole groups.")
    else:
        warn(few_groups(groups))
    return groups


def _joined_by_copies(groups: "pd.Series[str]", texts: list[Any]) -> "pd.Series[str]":
    """Merge the groups that hold copies of one pair, which must not fall into different folds."""
    codes, names = pd.factorize(groups)
    first_with_copy = pd.Series(codes, groups.index).groupby(texts).transform("min")
    links = coo_array((np.ones(len(codes)), (codes, first_with_copy)), (len(names), len(names)))
    _, merged = connected_components(links)
    return groups.groupby(merged[codes]).transform("first")
