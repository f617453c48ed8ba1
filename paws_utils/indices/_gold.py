"""A gold standard with its texts and groups, from gold.csv, any such table or a ratings sheet."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paws_utils import _tables as tables
from paws_utils import ratings as rated
from paws_utils._core.errors import InputError, MissingDataError, count, few_groups, some, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.parameters import as_list, as_mapping
from paws_utils._core.text import sentence_key
from paws_utils._stats import Bools, Floats, Ints
from paws_utils._stats.bootstrap import resampling_units
from paws_utils._tables import Source, Table, name_key
from paws_utils.pairs import load_pairs
from paws_utils.ratings import (
    ITEM_FACTS,
    RATING_ROLES,
    SAMPLE_NAME,
    Dimension,
    Ratings,
    Rubric,
    load_ratings,
)

_FACT_ROLES = {role: RATING_ROLES[role] for role in ("item", *ITEM_FACTS)}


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


def load_gold(
    gold: Source = "sample",
    rubric: str | Path | Mapping[str, Any] | Rubric = "ulpc",
    *,
    columns: Mapping[str, Any] | str = "",
    ratings: Ratings | None = None,
    decided_in: str | Path = "",
    data_dir: str | Path = "",
    keep: Sequence[str] | str = "",
) -> GoldTable:
    """Read a gold standard with its texts from "sample", "stsb/SPLIT", a file or a DataFrame.

    `columns` maps item, target, response, group or a dimension to a column that is not
    recognised. `ratings` are the single raters'. From a ratings sheet, or from `ratings` where
    `gold` is empty, the gold is what the rules settle, with the decisions in 07_gold's folder
    `decided_in` if they are for these ratings. `keep` names more columns for `items`.
    """
    with remarks() as said:
        scales, named = rated.load_rubric(rubric), as_mapping(columns, "gold_columns")
        kept = [str(name) for name in as_list(keep, "keep")]
        if not scales.scales:
            raise MissingDataError("The indices need a scale, and the rubric has only categories.")
        if isinstance(gold, str) and re.fullmatch(r"stsb(/\w+)?", gold):
            found: GoldTable | Ratings = _stsb(gold, scales, data_dir)
        else:
            found = _read(gold, scales, named, ratings, kept)
        if isinstance(found, Ratings):
            found = _by_the_rules(found, ratings, decided_in)
        if nominal := [each.name for each in scales.dimensions if each.categories]:
            note(f"Left out, as categories have no order: {some(nominal, 10)}.")
        items = found.items.assign(**{name: _kept(found, name) for name in kept})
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


def load_items(items: Source, *, columns: Mapping[str, Any] | str = "") -> GoldTable:
    """Read targets and responses that nobody has rated, as a `GoldTable` with no dimension.

    `columns` is that of `load_gold`. Where the table lacks a header in it, the usual ones count.
    """
    named = {k: v for k, v in as_mapping(columns, "gold_columns").items() if k in _FACT_ROLES}
    with remarks() as said:
        expected = [*tables.aliases(*_FACT_ROLES.values()), *named.values()]
        table = tables.read_table(items, expected=expected)
        given = {role: header for role, header in named.items() if table.find(header)}
        found = tables.assign_roles(table, _FACT_ROLES, given, parameter="gold_columns")
        if not found.keys() >= {"target", "response"}:
            raise InputError(
                f"{table.source} needs the columns target and response, and has "
                f"{some(table.frame.columns, 20)}. Rename them, or name them in gold_columns."
            )
        frame = pd.DataFrame({side: table.frame[found[side]] for side in ("target", "response")})
        longest = frame.map(len).to_numpy().max()
        tables.check_limit(table.source, longest, "characters in one sentence")
        frame.index = pd.Index(item_ids(table, found.get("item")), name="item")
        note(f"Read {count(len(frame), 'new response')} from {table.source}.")
    other = replace(table, frame=table.frame.drop(columns=list(found.values())))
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
    gold: Source, rubric: Rubric, named: dict[str, Any], ratings: Ratings | None, keep: list[str]
) -> GoldTable | Ratings:
    name = "a DataFrame" if isinstance(gold, pd.DataFrame) else gold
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
    given = dict(named)
    words = {} if rubric.find("words") else tables.read_words(given.pop("words", None))
    headers = [h for each in rubric.dimensions for h in (each.name, each.short, *each.aliases)]
    headers += tables.aliases(*_FACT_ROLES.values())
    try:
        with remarks() as said:
            table = tables.read_table(gold, expected=[*headers, *given.values()])
            found = _find_columns(table, rubric, given)
    except InputError as error:
        # Two rows of headers, or a sheet for each rater, make sense only as ratings.
        try:
            return load_ratings(gold, rubric, columns=named, keep=keep)
        except InputError:
            raise error from None
    if _holds_ratings(table, rubric, found):
        return load_ratings(gold, rubric, columns=named, keep=keep)
    said.pass_on()
    return _from_table(table, rubric, found, words, ratings)


def _by_the_rules(source: Ratings, ratings: Ratings | None, decided_in: str | Path) -> GoldTable:
    try:
        adjudication = rated.adjudicate(source, output_dir=decided_in)
    except InputError as error:
        warn(f"The decisions in {decided_in} do not fit these ratings. {some([error])}")
        adjudication = rated.adjudicate(source)
    frame = rated.gold_table(adjudication).set_index("item")
    _need_texts(frame, source.name, "Give the texts as a second file, in the parameter texts.")
    note(source.notes[0] if source.name == SAMPLE_NAME else " ".join(source.notes))
    note(f"The gold comes from these ratings by the rules. {adjudication.notes[0]}")
    warn(*source.warnings, *adjudication.warnings)
    facts = source.items.columns.difference(["item", *ITEM_FACTS])
    rubric = replace(source.rubric, dimensions=source.rubric.scales)
    return _build(frame, Table(frame[facts], source.name), rubric, ratings or source)


def _find_columns(table: Table, rubric: Rubric, named: dict[str, Any]) -> dict[str, str]:
    """Map each role, dimension and DIMENSION_provisional that the table has to its column."""
    given = {}
    for key, reference in named.items():
        if key not in _FACT_ROLES and not rubric.find(key):
            choices = [*_FACT_ROLES, "words", *(each.name for each in rubric.dimensions)]
            raise unknown("entry in gold_columns", key, choices)
        given[key if key in _FACT_ROLES else rubric[key].name] = reference
    # As in a ratings sheet, "Meaning score (1-5)" is meaning.
    slots = [
        (rated.dimension_and_rater(c, rubric), name_key(c.name)) for c in table.columns.values()
    ]
    roles = {}
    for each in rubric.dimensions:
        names = [name_key(name) for name in (each.name, each.short, *each.aliases)]
        worded = [key for slot, key in slots if slot == (each.name, "")]
        roles[each.name] = " ".join(dict.fromkeys(names)) + " > " + " ".join(worded)
        roles[f"{each.name}_provisional"] = name_key(f"{each.name}_provisional")
    return tables.assign_roles(table, roles | _FACT_ROLES, given, parameter="gold_columns")


def _holds_ratings(table: Table, rubric: Rubric, found: dict[str, str]) -> bool:
    """Tell a sheet with several raters' ratings of an item from a table with one value of it."""
    if tables.candidates(table, RATING_ROLES["rater"]):
        key = found.get("item") or found.get("response")
        return key is None or not table.frame[key].is_unique
    if any(dimension.name in found for dimension in rubric.dimensions):
        return False
    slots = (rated.dimension_and_rater(column, rubric) for column in table.columns.values())
    by_header = sum(slot is not None and not rated.is_derived(slot[1]) for slot in slots)
    return max(by_header, sum(map(rated.is_rater, table.frame.columns))) > 1


def _from_table(
    table: Table,
    rubric: Rubric,
    found: dict[str, str],
    words: Mapping[str, str],
    ratings: Ratings | None,
) -> GoldTable:
    present = tuple(dimension for dimension in rubric.scales if dimension.name in found)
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
            values = frame[name] = read_numbers(table, found[name], words)
            off = (values < dimension.min - 1e-9) | (values > dimension.max + 1e-9)
            if off.any() and not table.find("standardised"):
                raise InputError(
                    f"{table.source}, column {found[name]}: off the scale of {dimension.name}, "
                    f"{dimension.scale}: {table.examples(table.frame.loc[off, found[name]])}. "
                    "Correct these cells, or the rubric. A blank cell has no gold value."
                )
    frame.index = pd.Index(item_ids(table, found.get("item")), name="item")
    other = replace(table, frame=table.frame.drop(columns=list(found.values())))
    renamed = [f"{key} from {at}" for key, at in found.items() if name_key(key) != name_key(at)]
    note(
        f"Read {count(len(frame), 'row')} of {table.source}, with gold on "
        f"{count(len(present), 'dimension')}." + f" Taken: {', '.join(renamed)}." * bool(renamed)
    )
    if len(other.frame.columns):
        note(f"Its other columns, which can join as indices: {some(other.frame, 20)}.")
    if absent := [each.name for each in rubric.scales if each not in present]:
        note(f"It has no column for {some(absent, 10)}.")
    return _build(frame, other, Rubric(rubric.name, present), ratings)


def _need_texts(frame: pd.DataFrame, source: str, fix: str) -> None:
    for side in ("target", "response"):
        if side not in frame or not frame[side].any():
            raise MissingDataError(f"The indices need two texts, but {source} has no {side}. {fix}")
        tables.check_limit(source, frame[side].str.len().max(), "characters in one sentence")


def _no_dimension(table: Table, rubric: Rubric, found: dict[str, str]) -> InputError:
    rest = table.frame.drop(columns=list(found.values())).apply(tables.parse_numbers)
    scales = [
        f"{json.dumps(name)}: {{min: {math.floor(values.min())}, max: {math.ceil(values.max())}}}"
        for name, values in rest.items()
        if 2 * values.count() > len(values)
    ]
    example = ", ".join(scales[:10]) or "correctness: {min: 0, max: 5}"
    return InputError(
        f"{table.source} has no column for a dimension of the rubric {rubric.name}; its columns "
        f"are {some(table.frame.columns, 20)}. If it holds several raters' ratings, pass it "
        "through 07_gold. Else give gold_columns: {DIMENSION: HEADER}, or a rubric that names the "
        f"gold columns with the ends of their scales, such as: dimensions: {{{example}}}"
    )


def item_ids(table: Table, column: str | None) -> "pd.Series[str]":
    """Return each row's item. With no column for it, that is the row's place in the file."""
    if column is None:
        return table.frame.index.to_series().map(f"{table.unit} {{}}".format)
    items = tables.id_keys(table.frame[column])
    if (unclear := items.duplicated(keep=False) | (items == "")).any():
        raise InputError(
            f"{table.source}, column {column}: each row needs an item of its own, but these are "
            f"blank or repeated: {table.examples(items[unclear].sort_values(kind='stable'))}. "
            "Correct them. If the rows are several raters' ratings, pass them through 07_gold."
        )
    return items


def read_numbers(table: Table, column: str, words: Mapping[str, str]) -> "pd.Series[float]":
    """Read a column of numbers, or of yes and no. A blank or NA is NaN, and other text an error."""
    cells = tables.translate(table.cells(column), words)
    values = tables.parse_labels(cells)
    if (unread := values.isna() & ~tables.is_absent(cells)).any():
        raise InputError(
            f"{table.source}, column {column}: expected numbers, but found "
            f"{table.examples(cells[unread])}. Correct these cells, or leave them blank."
        )
    return values


def _build(frame: pd.DataFrame, other: Table, rubric: Rubric, ratings: Ratings | None) -> GoldTable:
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
    if "group" in frame and (given := tables.id_keys(frame["group"])).any():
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
    known = ratings.items.set_index("item")
    shared = items.index.intersection(known.index)
    fix = "Give the ratings that the gold was made from, or leave one of the two empty."
    if shared.empty:
        raise InputError(
            f"The ratings in {ratings.name} share no item with the gold of {source}: they have "
            f"{some(known.index, 3)}, and it has {some(items.index, 3)}. {fix}"
        )
    if "response" in known:
        theirs, ours = (t.loc[shared, "response"].map(sentence_key) for t in (known, items))
        if 2 * (differs := (theirs != ours) & (theirs != "")).sum() > len(shared):
            raise InputError(
                f"The items {some(shared[differs])} have one response in {ratings.name} and "
                f"another in {source}. {fix}"
            )
    if not len(shared) == len(items) == len(known):
        warn(
            f"The comparison with the raters rests on the {count(len(shared), 'item')} that the "
            f"gold ({len(items):,}) and the ratings ({len(known):,}) share."
        )
