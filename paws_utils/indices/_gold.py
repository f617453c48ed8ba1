"""A gold standard with its texts and groups, from gold.csv, any such table or a ratings sheet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from paws_utils import _tables as tables
from paws_utils import ratings as rated
from paws_utils._core.checks import Names, Options, checked
from paws_utils._core.errors import (
    InputError,
    MissingDataError,
    count,
    few_groups,
    list_some,
    unknown,
)
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.parameters import read_yaml
from paws_utils._core.paths import resolve
from paws_utils._core.text import sentence_key
from paws_utils._stats import Bools, Floats, Ints
from paws_utils._stats.bootstrap import resampling_units
from paws_utils._tables import Source, Table
from paws_utils.pairs import load_pairs
from paws_utils.ratings import ITEM_FACTS, SAMPLE_NAME, Dimension, Ratings, Rubric, load_ratings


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


@checked
def load_gold(
    gold: Source = "sample",
    rubric: str | Path | Mapping[str, Any] | Rubric = "ulpc",
    *,
    columns: Options = {},
    ratings: Ratings | None = None,
    data_dir: str | Path = "",
    keep: Names = (),
) -> GoldTable:
    """Read a gold standard with its texts from "sample", "stsb/SPLIT", a file or a DataFrame.

    `columns` maps item, target, response, group or a dimension to a column that is not
    recognised. `ratings` are the single raters'. From a ratings sheet, or from `ratings` where
    `gold` is empty, the gold is what the rules settle. 07_gold's folder brings its own rubric and
    ratings. `keep` names more columns for `items`.
    """
    if isinstance(gold, str | Path) and gold and (resolve(gold) / "gold.csv").is_file():
        file = resolve(gold) / "source.json"
        source: Mapping[str, Any] = read_yaml(file) if file.is_file() else {}
        gold, rubric = resolve(gold) / "gold.csv", source.get("rubric", rubric)
        if ratings is None and "ratings" in source:
            ratings = load_ratings(**source, keep=keep)
    with remarks() as said:
        scales = rated.load_rubric(rubric)
        if not scales.scales:
            raise MissingDataError("The indices need a scale, and the rubric has only categories.")
        if isinstance(gold, str) and re.fullmatch(r"stsb(/\w+)?", gold):
            found: GoldTable | Ratings = _stsb(gold, scales, data_dir)
        else:
            found = _read(gold, scales, columns, ratings, keep)
        if isinstance(found, Ratings):
            found = replace(found, parameters=found.parameters | {"rubric": rubric})
            found = _by_the_rules(found, ratings)
        if nominal := [each.name for each in scales.dimensions if each.categories]:
            note(f"Left out, as categories have no order: {list_some(nominal, 10)}.")
        items = found.items.assign(**{name: _kept(found, name) for name in keep})
    marked = [f"This gold is marked as {found.provenance}."] * bool(found.provenance)
    if any(found.provenance in warning for warning in said.warnings):
        marked = []
    return replace(found, items=items, notes=said.notes, warnings=marked + said.warnings)


def _kept(gold: GoldTable, name: str) -> Any:
    if gold.other.find(name):
        return gold.other.frame[gold.other.column(name)].str.strip().to_numpy()
    if gold.ratings is None or name not in gold.ratings.items:
        raise InputError(
            f"{unknown(f'column of {gold.other.source}', name, gold.other.columns)} To carry a "
            "column of the ratings into gold.csv, give 07_gold the parameter keep."
        )
    return gold.ratings.items.set_index("item")[name].reindex(gold.items.index).fillna("")


@checked
def load_items(items: Source, *, columns: Options = {}) -> GoldTable:
    """Read targets and responses that nobody has rated, as a `GoldTable` with no dimension.

    `columns` is that of `load_gold`. Where the table lacks a header in it, the usual ones count.
    """
    with remarks() as said:
        frame, other = rated.read_items(items, columns)
        note(f"Read {count(len(frame), 'new response')} from {other.source}.")
    return GoldTable(
        frame, frame[[]], frame[[]], other, Rubric("", ()), None, said.notes, said.warnings
    )


def _stsb(name: str, rubric: Rubric, data_dir: str | Path) -> GoldTable:
    split = load_pairs(name, "", data_dir)
    rubric = rubric if rubric.find("similarity") else rated.load_rubric("stsb")
    rubric = Rubric(rubric.name, (dimension := rubric["similarity"],))
    names = {"sentence1": "target", "sentence2": "response", "grade": dimension.name}
    frame = split.pairs.rename(columns=names).set_index("id").rename_axis("item")
    note(f"Read {count(len(frame), 'pair')} of {split.name}, with their similarity as the gold.")
    warn(*split.warnings)
    return _build(frame, Table(frame[[]], split.name), rubric, None)


def _read(
    gold: Source,
    rubric: Rubric,
    named: Mapping[str, Any],
    ratings: Ratings | None,
    keep: Sequence[str],
) -> GoldTable | Ratings:
    name = tables.shown_source(gold) if isinstance(gold, pd.DataFrame) else gold
    if name == "sample":
        if ratings and ratings.name != SAMPLE_NAME:
            raise InputError(
                f"gold is the sample, but the ratings are {ratings.name}. Set gold to their "
                "gold.csv, or leave it empty to take what the rules settle."
            )
        return load_ratings("sample", rubric)
    if not name:
        if ratings is None:
            raise InputError("gold and ratings are both empty. Name a file, such as gold.csv.")
        return ratings
    if isinstance(found := rated.read_gold(gold, rubric, named, keep), Ratings):
        return found
    present = tuple(each for each in rubric.scales if each.name in found[0])
    if absent := [each.name for each in rubric.scales if each not in present]:
        note(f"It has no column for {list_some(absent, 10)}.")
    if not present:
        raise MissingDataError("The indices need a scale, and the gold has only categories.")
    return _build(*found, Rubric(rubric.name, present), ratings)


def _by_the_rules(source: Ratings, ratings: Ratings | None) -> GoldTable:
    adjudication = rated.adjudicate(source)
    frame = rated.gold_table(adjudication).set_index("item")
    for side in (x for x in ("target", "response") if x not in frame or not frame[x].any()):
        raise MissingDataError(
            f"The indices need two texts, but {source.name} has no {side}. Name its column in "
            "columns, or give the texts as a second file, in the parameter texts."
        )
    tables.check_sentences(f"{source.name}, item", pd.concat([frame["target"], frame["response"]]))
    note(source.notes[0] if source.name == SAMPLE_NAME else " ".join(source.notes))
    note(f"The gold comes from these ratings by the rules. {adjudication.notes[0]}")
    warn(*source.warnings, *adjudication.warnings)
    facts = source.items.columns.difference(["item", *ITEM_FACTS])
    rubric = replace(source.rubric, dimensions=source.rubric.scales)
    return _build(frame, Table(frame[facts], source.name), rubric, ratings or source)


def _build(frame: pd.DataFrame, other: Table, rubric: Rubric, ratings: Ratings | None) -> GoldTable:
    """Take apart a table shaped like gold.csv and indexed by item, and account for its cells."""
    # Such as a row of means beneath the data, or an item that a file of texts lacks.
    if (bare := ((frame["target"] == "") & (frame["response"] == "")).to_numpy()).any():
        left_out = f"{count(bare.sum(), 'item')} ({list_some(frame.index[bare])})"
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
            note(f"Kept, with an empty {side}: {count(len(empty), 'item')} ({list_some(empty)}).")
    for name, blank in (values.isna() & provisional.isna()).items():
        if blank.any():
            note(
                f"Left out of {name}, with no gold value: {count(blank.sum(), 'item')} "
                f"({list_some(blank.index[blank])})."
            )
    if undecided := int(provisional.count().sum()):
        note(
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
    if "group" in frame and (given := tables.id_keys(frame["group"])).any():
        keys = {"group": given.where(given != "", keys["target"]), **keys}
    basis = next((name for name, key in keys.items() if key.nunique() > 1), "response")
    # Copies of a pair must not lie on both sides of a fold, so they join their groups.
    codes, names = pd.factorize(keys[basis])
    copies = pd.Series(codes, frame.index).groupby([keys["target"], keys["response"]])
    first = copies.transform("min")
    links = coo_array((np.ones(len(codes)), (codes, first)), shape=(len(names), len(names)))
    groups = keys[basis].groupby(connected_components(links)[1][codes]).transform("first")
    note(f"By {basis}, the items form {count(groups.nunique(), 'group')}; no fold splits one.")
    if basis == "response":
        warn("All items have one target, so the held-out figures say nothing about new targets.")
    if not resampling_units(len(groups), groups).by_group:
        warn(few_groups(groups))
    else:
        note("Intervals resample whole groups.")
    return groups


def _check_ratings(ratings: Ratings, items: pd.DataFrame, source: str) -> None:
    """Refuse ratings of other items. Ids such as 1, 2, 3 match by chance, so texts count too."""
    known = ratings.items.set_index("item")
    shared = items.index.intersection(known.index)
    fix = "Give the ratings that the gold was made from, or leave one of the two empty."
    if shared.empty:
        raise InputError(
            f"The ratings in {ratings.name} share no item with the gold of {source}: they have "
            f"{list_some(known.index, 3)}, and it has {list_some(items.index, 3)}. {fix}"
        )
    if "response" in known:
        theirs, ours = (t.loc[shared, "response"].map(sentence_key) for t in (known, items))
        if 2 * (differs := (theirs != ours) & (theirs != "")).sum() > len(shared):
            raise InputError(
                f"The items {list_some(shared[differs])} have one response in {ratings.name} and "
                f"another in {source}. {fix}"
            )
    if not len(shared) == len(items) == len(known):
        warn(
            f"The comparison with the raters rests on the {count(len(shared), 'item')} that the "
            f"gold ({len(items):,}) and the ratings ({len(known):,}) share."
        )
