"""A gold standard as the indices meet it, from gold.csv, any such table, or a ratings sheet."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, MissingDataError, count, few_groups, some, unknown
from paws_utils._core.parameters import as_mapping
from paws_utils._core.text import sentence_key
from paws_utils._stats import Bools, Floats, Ints
from paws_utils._stats.bootstrap import resampling_units
from paws_utils._tables import (
    Table,
    check_limit,
    id_keys,
    is_absent,
    name_key,
    parse_labels,
    parse_numbers,
    read_table,
)
from paws_utils.ratings import (
    ITEM_FACTS,
    ROLES,
    Column,
    Dimension,
    Ratings,
    Rubric,
    adjudicate,
    dimension_and_rater,
    gold_table,
    is_derived,
    is_rater,
    load_ratings,
    load_rubric,
)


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
    frame: pd.DataFrame,
    other: Table,
    rubric: Rubric,
    ratings: Ratings | None,
    notes: list[str],
    warnings: list[str],
) -> GoldTable:
    """Take apart a table shaped like gold.csv and indexed by item, and account for its cells."""
    notes, warnings = list(notes), list(warnings)
    # Such as a row of means beneath the data, or an item that a file of texts lacks.
    if (bare := ((frame["target"] == "") & (frame["response"] == "")).to_numpy()).any():
        left_out = f"{count(bare.sum(), 'item')} ({some(frame.index[bare])})"
        warnings.append(f"Left out, with neither target nor response: {left_out}.")
        frame, other = frame[~bare], replace(other, frame=other.frame[~bare])
    names = [dimension.name for dimension in rubric.dimensions]
    provisional = frame.reindex(columns=[f"{name}_provisional" for name in names])
    provisional = provisional.set_axis(names, axis="columns")
    # A cell that was filled with the mean is undecided all the same.
    values = frame[names].mask(provisional.notna())
    items = frame[["target", "response"]].assign(group=_groups(frame, notes, warnings))
    for side in ("target", "response"):
        if len(empty := items.index[items[side].str.strip() == ""]):
            notes.append(
                f"Kept, with an empty {side}: {count(len(empty), 'item')} ({some(empty)})."
            )
    for name, blank in (values.isna() & provisional.isna()).items():
        if blank.any():
            notes.append(
                f"Left out of {name}, with no gold value: {count(blank.sum(), 'item')} "
                f"({some(blank.index[blank])})."
            )
    if undecided := int(provisional.count().sum()):
        warnings.append(
            f"The gold has {count(undecided, 'undecided cell')}. Such cells are not missing at "
            "random, so each dimension that has any comes both ways: without them, and with the "
            "raters' mean."
        )
    if ratings is not None:
        warnings += _check_ratings(ratings, items, other.source)
    origin = "; ".join(text for text in dict.fromkeys(frame.get("provenance", [])) if text)
    if origin and not any(origin in warning for warning in warnings):
        warnings.insert(0, f"This gold is marked as {origin}.")
    return GoldTable(items, values, provisional, other, rubric, ratings, notes, warnings, origin)


def _groups(frame: pd.DataFrame, notes: list[str], warnings: list[str]) -> "pd.Series[str]":
    """Group items by their group, else by their target, else by their response."""
    keys = {side: "text " + frame[side].map(sentence_key) for side in ("target", "response")}
    if "group" in frame and (given := id_keys(frame["group"])).any():
        keys = {"group": given.where(given != "", keys["target"]), **keys}
    basis = next((name for name, key in keys.items() if key.nunique() > 1), "response")
    groups = keys[basis]
    notes.append(
        f"By {basis}, the items form {count(groups.nunique(), 'group')}; no fold splits one."
    )
    if basis == "response":
        warnings.append(
            "All items have one target, so the held-out figures say nothing about new targets."
        )
    if not resampling_units(len(groups), groups).by_group:
        warnings.append(few_groups(groups))
    else:
        notes[-1] += " Intervals resample whole groups."
    spread = groups.groupby([keys["target"], keys["response"]]).transform("nunique") > 1
    if spread.any():
        warnings.append(
            f"{count(spread.sum(), 'item')} share both texts with an item of another group "
            f"({some(groups.index[spread])}), which may flatter the held-out figures."
        )
    return groups


def _check_ratings(ratings: Ratings, items: pd.DataFrame, source: str) -> list[str]:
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
    if len(shared) == len(items) == len(rated):
        return []
    return [
        f"The comparison with the raters rests on the {count(len(shared), 'item')} that the gold "
        f"({len(items):,}) and the ratings ({len(rated):,}) share."
    ]


ALIASES = {role: ROLES[role].split() for role in ("item", *ITEM_FACTS)}
_SAMPLE = "the sample"


def load_gold(
    gold: str | Path = "sample",
    rubric: str | Path | Mapping[str, Any] | Rubric = "ulpc",
    *,
    columns: object = "",
    ratings: Ratings | None = None,
) -> GoldTable:
    """Read a gold standard with its texts from "sample" or a file.

    `columns` maps item, target, response, group or a dimension to a header that is not
    recognised. `ratings` are the single raters'. From a ratings sheet, or from `ratings` where
    `gold` is empty, the gold is what the rules settle.
    """
    rubric, named = load_rubric(rubric), as_mapping(columns, "gold_columns")
    if gold == "sample":
        if ratings and ratings.name != _SAMPLE:
            raise InputError(
                f"gold is the sample, but the ratings are {ratings.name}. Set gold to their "
                "gold.csv, or leave it empty to take what the rules settle."
            )
        return _by_the_rules(load_ratings("sample", rubric), ratings)
    if not gold:
        if ratings is None:
            raise InputError("gold and ratings are both empty. Name a file, such as gold.csv.")
        return _by_the_rules(ratings, ratings)
    headers = [h for each in rubric.dimensions for h in (each.name, each.short, *each.aliases)]
    expected = [name for names in ALIASES.values() for name in names] + headers
    try:
        table = read_table(gold, expected=[*expected, *map(str, named.values())])
    except InputError as error:
        # Two rows of headers, or a sheet for each rater, make sense only as ratings.
        try:
            sheet = load_ratings(gold, rubric, columns=named)
        except InputError:
            raise error from None
        return _by_the_rules(sheet, ratings)
    found = _find_columns(table, rubric, named)
    if _holds_ratings(table, rubric, found):
        return _by_the_rules(load_ratings(gold, rubric, columns=named), ratings)
    return _from_table(table, rubric, found, ratings)


def _by_the_rules(source: Ratings, ratings: Ratings | None) -> GoldTable:
    adjudication = adjudicate(source)
    frame = gold_table(adjudication).set_index("item")
    _need_texts(frame, source.name, "Give the texts as a second file, in the parameter texts.")
    notes = [
        source.notes[0] if source.name == _SAMPLE else " ".join(source.notes),
        f"The gold comes from these ratings by the rules. {adjudication.notes[0]}",
    ]
    other = Table(frame[[]], source.name)
    return build_gold(frame, other, source.rubric, ratings or source, notes, source.warnings)


def _find_columns(table: Table, rubric: Rubric, named: dict[str, Any]) -> dict[str, str]:
    """Map each role, dimension and DIMENSION_provisional that the table has to its header."""
    found = {}
    for key, header in named.items():
        if key not in ALIASES and not rubric.find(key):
            choices = [*ALIASES, *(each.name for each in rubric.dimensions)]
            raise unknown("entry in gold_columns", key, choices)
        if (column := table.column(str(header))) is None:
            raise unknown(f"column of {table.source}", header, table.frame.columns)
        found[key if key in ALIASES else rubric[key].name] = column
    free = [name for name in table.frame.columns if name not in found.values()]
    for dimension in rubric.dimensions:
        matches = [name for name in free if rubric.find(name) == dimension]
        if matches and dimension.name not in found:
            if len(matches) > 1:
                raise InputError(
                    f"{table.source}: the columns {some(matches)} could each be {dimension.name}. "
                    f"Choose one, as in gold_columns: {{{dimension.name}: {matches[0]}}}."
                )
            found[dimension.name] = matches[0]
        provisional = f"{dimension.name}_provisional"
        if dimension.name in found and (column := table.column(provisional)):
            found[provisional] = column
    for role, aliases in ALIASES.items():
        taken = [name_key(name) for name in found.values()]
        if column := table.column(*(alias for alias in aliases if alias not in taken)):
            found.setdefault(role, column)
    return found


def _holds_ratings(table: Table, rubric: Rubric, found: dict[str, str]) -> bool:
    """Tell a sheet with several raters' ratings of an item from a table with one value of it."""
    if table.column(*ROLES["rater"].split()):
        key = found.get("item") or found.get("response")
        return key is None or not table.frame[key].is_unique
    if any(dimension.name in found for dimension in rubric.dimensions):
        return False
    slots = (dimension_and_rater(Column(letter="", name=n), rubric) for n in table.frame.columns)
    by_header = sum(slot is not None and not is_derived(slot[1]) for slot in slots)
    return max(by_header, sum(map(is_rater, table.frame.columns))) > 1


def _from_table(
    table: Table, rubric: Rubric, found: dict[str, str], ratings: Ratings | None
) -> GoldTable:
    present = tuple(dimension for dimension in rubric.dimensions if dimension.name in found)
    if not present:
        raise _no_dimension(table, rubric, found)
    frame = pd.DataFrame({fact: table.frame[found[fact]] for fact in ITEM_FACTS if fact in found})
    _need_texts(
        frame,
        table.source,
        "Name them, as in gold_columns: {target: HEADER, response: HEADER}, or give 07_gold the "
        f"parameter texts. The columns are {some(table.frame.columns, 20)}.",
    )
    for dimension in present:
        for name in filter(found.get, (dimension.name, f"{dimension.name}_provisional")):
            values = frame[name] = read_numbers(table, found[name])
            if (off := (values < dimension.min - 1e-9) | (values > dimension.max + 1e-9)).any():
                raise InputError(
                    f"{table.source}, column {found[name]}: off the scale of {dimension.name}, "
                    f"{dimension.scale}: {table.examples(table.frame.loc[off, found[name]])}. "
                    "Correct these cells, or the rubric. A blank cell has no gold value."
                )
    frame.index = pd.Index(item_ids(table, found.get("item")), name="item")
    other = Table(table.frame.drop(columns=list(found.values())), table.source, unit=table.unit)
    renamed = [f"{key} from {at}" for key, at in found.items() if name_key(key) != name_key(at)]
    notes = [
        f"Read {count(len(frame), 'row')} of {table.source}, with gold on "
        f"{count(len(present), 'dimension')}." + f" Taken: {', '.join(renamed)}." * bool(renamed),
        *table.notes,
    ]
    if len(other.frame.columns):
        notes.append(f"Its other columns, which can join as indices: {some(other.frame, 20)}.")
    if absent := [each.name for each in rubric.dimensions if each not in present]:
        notes.append(f"It has no column for {some(absent, 10)}.")
    return build_gold(frame, other, Rubric(rubric.name, present), ratings, notes, [])


def _need_texts(frame: pd.DataFrame, source: str, fix: str) -> None:
    for side in ("target", "response"):
        if side not in frame or not frame[side].any():
            raise MissingDataError(f"The indices need two texts, but {source} has no {side}. {fix}")
        check_limit(source, frame[side].str.len().max(), "characters in one sentence")


def _no_dimension(table: Table, rubric: Rubric, found: dict[str, str]) -> InputError:
    rest = table.frame.drop(columns=list(found.values())).apply(parse_numbers)
    scales = [
        f"{json.dumps(name)}: {{min: {math.floor(values.min())}, max: {math.ceil(values.max())}}}"
        for name, values in rest.items()
        if 2 * values.count() > len(values)
    ]
    example = ", ".join(scales[:10]) or "correctness: {min: 0, max: 5}"
    return InputError(
        f"{table.source} has no column for a dimension of the rubric {rubric.name}; its columns "
        f"are {some(table.frame.columns, 20)}. If it holds several raters' ratings, pass it "
        "through 07_gold. Else set rubric to one that names the gold columns with the ends of "
        f"their scales, such as: dimensions: {{{example}}}"
    )


def item_ids(table: Table, column: str | None) -> "pd.Series[str]":
    """Return each row's item. With no column for it, that is the row's place in the file."""
    if column is None:
        return table.frame.index.to_series().map(f"{table.unit} {{}}".format)
    items = id_keys(table.frame[column])
    if (unclear := items.duplicated(keep=False) | (items == "")).any():
        raise InputError(
            f"{table.source}, column {column}: each row needs an item of its own, but these are "
            f"blank or repeated: {table.examples(items[unclear].sort_values(kind='stable'))}. "
            "Correct them. If the rows are several raters' ratings, pass them through 07_gold."
        )
    return items


def read_numbers(table: Table, column: str) -> "pd.Series[float]":
    """Read a column of numbers, or of yes and no. A blank or NA is NaN, and other text an error."""
    cells = table.frame[column]
    values = parse_labels(cells)
    if (unread := values.isna() & ~is_absent(cells)).any():
        raise InputError(
            f"{table.source}, column {column}: expected numbers, but found "
            f"{table.examples(cells[unread])}. Correct these cells, or leave them blank."
        )
    return values
