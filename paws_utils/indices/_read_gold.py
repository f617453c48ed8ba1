"""From gold.csv, any table of two texts and gold columns, or a ratings sheet, to a GoldTable."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._errors import InputError, MissingDataError, count, some, unknown
from paws_utils._parameters import as_mapping
from paws_utils._tables import (
    Table,
    id_keys,
    is_absent,
    name_key,
    parse_labels,
    parse_numbers,
    read_table,
)
from paws_utils._tables._limits import check_limit
from paws_utils.indices._gold_table import GoldTable, build_gold
from paws_utils.ratings import Ratings, Rubric, adjudicate, gold_table, load_ratings, load_rubric
from paws_utils.ratings._headers import ROLES, Column, dimension_and_rater, is_derived, is_rater
from paws_utils.ratings._ratings import ITEM_FACTS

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
