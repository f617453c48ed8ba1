"""Which columns of one sheet name the item, the rater and the dimension, and which hold ratings."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import InputError, count, some
from paws_utils._core.notes import warn
from paws_utils._tables import Sheet, Table, candidates, parse_numbers
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets import headers
from paws_utils.ratings._sheets.headers import (
    MACHINE_ROLES,
    RATING_ROLES,
    Choices,
    is_item,
    is_rater,
)

# A column's dimension, and its rater or, where each row is a rater's, its item. Where one is empty,
# each row, or the sheet, has to give it.
Slot = tuple[str, str]

# What a form adds to each submission: a date, an id, and perhaps the person who made it.
_DATE = r"\d{1,4}([-/.])\d\d?\1\d{2,4}"
_SUBMISSION = "response_id > id"
_PERSON = (
    "name your_name respondent respondent_id participant participant_id subject subject_id email"
    " email_address username prolific_pid"
)
# How many raters a sheet with a column for each usually has, and has at most.
_USUAL_RATERS, _MOST_RATERS = 3, 8
_RANGES = ({"min", "max"}, {"low", "high", "check"})


@dataclass(eq=False)
class Layout:
    """One sheet's table, with the columns for each role and the columns of ratings."""

    table: Table
    words: Mapping[str, str]
    roles: dict[str, list[str]] = field(default_factory=dict)
    slots: dict[str, Slot] = field(default_factory=dict)
    row_for_each_rater: bool = False
    item_is_guessed: bool = False

    @property
    def names_raters(self) -> bool:
        """Whether the sheet itself says who gave each rating."""
        return "rater" in self.roles or any(rater for _, rater in self.slots.values())

    @property
    def unused(self) -> list[str]:
        """The columns that are not read."""
        used = {key for each in self.roles.values() for key in each} | set(self.slots)
        return [key for key in self.table.columns if key not in used]

    @cached_property
    def numbers(self) -> pd.DataFrame:
        """The columns that hold mostly numbers, as such."""
        frame = self.table.frame
        values = tables.each_cell(
            frame, lambda cells: parse_numbers(tables.translate(cells, self.words))
        )
        filled = tables.each_cell(frame, lambda cells: cells != "").sum(axis=0)
        numeric = 2 * (~np.isnan(values)).sum(axis=0) > filled
        return pd.DataFrame(values[:, numeric], frame.index, frame.columns[numeric])

    def describe(self) -> str:
        """Say how the sheet was read."""
        rows = [role for role in ("rater", "dimension") if role in self.roles]
        shape = "rating" if len(rows) == 2 else " and ".join(["item", *rows])
        stacked = any(self.table.columns[key].above for key in self.slots)
        roles = "".join(
            f"{role} from {' and '.join(keys)}, "
            for role, keys in self.roles.items()
            if role != "ignore"
        )
        unused, parts = self.unused + self.roles.get("ignore", []), self.roles.get("item", [])
        carried = len(parts) > 1 and (self.table.frame[parts] == "").any(axis=None)
        return (
            f"{self.table.source} has {count(len(self.table.frame), 'row')}, one for each "
            f"{'rater' if self.row_for_each_rater else shape}{', under two header rows' * stacked}"
            f": {roles}ratings from {some(self.slots, 3)}."
            + (" A blank part of an item's name was taken from the row above." if carried else "")
            + (f" Columns not read: {some(unused, 20)}." if unused else "")
        )


def find_layout(sheet: Sheet, rubric: Rubric, choices: Choices) -> Layout | None:
    """Recognise the layout of a sheet that has rows. It has no slots if it holds no ratings."""
    if (table := headers.find_table(sheet, rubric, choices)) is None:
        return None
    layout = Layout(table, headers.rating_words(rubric, choices))
    _take_choices(layout, choices)
    # A rubric may call a dimension "score" or "answer".
    plain = [key for key in layout.unused if not table.columns[key].above]
    free = [key for key in plain if not rubric.find(table.columns[key].name)]
    usual = {role: names for role, names in RATING_ROLES.items() if role not in choices.roles}
    if choices.of_machines:  # `columns` is about the people's sheet, and may not fit this one.
        usual = {role: names for role, names in MACHINE_ROLES.items() if role not in layout.roles}
    for role, key in tables.assign_roles(table, usual, among=free).items():
        layout.roles[role] = [key]
    read = {key: headers.dimension_and_rater(table.columns[key], rubric) for key in layout.unused}
    slots, chosen = {key: slot for key, slot in read.items() if slot}, _dimensions(layout.slots)
    layout.slots |= _ratings_only({k: s for k, s in slots.items() if s[0] not in chosen}, layout)
    values = layout.roles.pop("value", [])
    layout.slots = layout.slots or _plain_ratings(layout, values)
    _settle_dimensions(layout, rubric)
    if layout.slots:
        if "item" not in choices.roles and _has_items_in_headers(layout):
            _name_respondents(layout)
        _check(layout)
        _guess_item(layout, list(slots))
    # Only now, so that naming such a column changes nothing in how the rest is read.
    more = {role: [header] for role, header in choices.keep.items()}
    for role, references in (more | {"join": choices.roles.get("join", [])}).items():
        if found := [key for reference in references for key in table.find(reference)]:
            layout.roles[role] = found[:1]
    return layout


def _take_choices(layout: Layout, choices: Choices) -> None:
    table = layout.table
    if choices.of_machines:  # A letter or a number is a place in the people's sheet alone.
        unplaced = {key: replace(column, place=None) for key, column in table.columns.items()}
        table = replace(table, headers=unplaced)
    for role, references in choices.roles.items():
        found = [key for reference in references for key in table.find(reference)]
        if found and role != "join":
            layout.roles[role] = found
    for reference, dimension, rest in choices.ratings:
        named = dict.fromkeys(table.find(reference), rest)
        if not any(table.columns[key].name == reference for key in named):
            matches = tables.pattern_matches(table, reference)
            named = {key: matches[key] for key in layout.unused if key in matches} or named
        layout.slots |= {key: (dimension, name) for key, name in named.items()}


def _ratings_only(slots: dict[str, Slot], layout: Layout) -> dict[str, Slot]:
    """Leave out the columns that share a dimension's name but are no rater's ratings."""
    names = {name.casefold() for _, name in slots.values()}
    # Max alone is more likely somebody's name, as is N among other letters.
    figures = set().union(*(ends for ends in _RANGES if ends <= names))
    figures |= {"n"} if sum(len(name) == 1 and name.isalpha() for name in names) == 1 else set()
    # An item may be named by its whole text, whatever words that has.
    figures |= {name for name in names if headers.is_derived(name) and len(name.split()) < 4}
    slots = {key: slot for key, slot in slots.items() if slot[1].casefold() not in figures}
    if "rater" in layout.roles and len({rater for _, rater in slots.values()}) == 1:
        return {key: (dimension, "") for key, (dimension, _) in slots.items()}
    plain = {key: slot for key, slot in slots.items() if not slot[1]}
    if "rater" in layout.roles and plain:
        return plain
    # Beside "meaning", a column of words called "meaning why" is a remark.
    own = {
        key: slot
        for key, slot in slots.items()
        if slot[1] and (slot[0] not in _dimensions(plain) or key in layout.numbers)
    }
    # Beside meaning_R1 and meaning_R2, "meaning" is their mean. Where a tool has numbered the
    # repeats of one header, it is a rater's, and stays for _check to ask about.
    repeat = r"\.1\)$" if "1" in names else r"[a-z]2\)$"
    are_repeats = any(re.search(repeat, key) and own[key][1].isdigit() for key in own)
    raters = Counter(dimension for dimension, _ in own.values() if not are_repeats)
    return {k: s for k, s in slots.items() if k in own or (k in plain and raters[s[0]] < 2)}


def _plain_ratings(layout: Layout, values: list[str]) -> dict[str, Slot]:
    """With no dimension in a header, take columns such as "Rater 2", the `values` or "Pair 7"."""

    def named(test: Callable[[str], bool]) -> dict[str, Slot]:
        columns = {key: layout.table.columns[key] for key in layout.unused}
        found = {k: ("", n) for k, c in columns.items() for n in (c.name, c.above) if test(n)}
        return {key: slot for key, slot in found.items() if key in layout.numbers}

    items = named(is_item)
    is_survey = len(items) > 1 and _may_be_a_survey(layout)
    return named(is_rater) or dict.fromkeys(values, ("", "")) or (items if is_survey else {})


def _dimensions(slots: dict[str, Slot]) -> set[str]:
    return {dimension for dimension, _ in slots.values()}


def _settle_dimensions(layout: Layout, rubric: Rubric) -> None:
    """Give columns that name no dimension the sheet's name, or the rubric's only dimension."""
    if "" not in _dimensions(layout.slots):
        layout.roles.pop("dimension", None)
    elif "dimension" not in layout.roles:
        scales = rubric.dimensions
        only = scales[0] if len(scales) == 1 else rubric.find(layout.table.sheet)
        slots = {k: (d or (only.name if only else ""), r) for k, (d, r) in layout.slots.items()}
        layout.slots = {key: slot for key, slot in slots.items() if slot[0]}


def _may_be_a_survey(layout: Layout) -> bool:
    """Tell that nothing marks the rows as items. In a survey, an id names a submission."""
    ids = layout.roles.get("item", [])
    return candidates(layout.table, _SUBMISSION, ids) == ids


def _has_items_in_headers(layout: Layout) -> bool:
    """Tell whether meaning_1 and meaning_2 are two items, and not two raters of a row's item."""
    table, names = layout.table, {name for _, name in layout.slots.values()}
    if "" in names or len(names) < 2 or all(map(is_rater, names)) or not _may_be_a_survey(layout):
        return False
    if all(map(is_item, names)):
        return True
    if "response" in layout.roles:
        return False
    if rater := layout.roles.get("rater"):
        return "item" not in layout.roles or table.frame[rater[0]].is_unique
    is_dated = table.frame.iloc[0].str.match(_DATE).any()
    people = candidates(table, _PERSON, layout.unused)
    are_numbered = len(names) > _USUAL_RATERS and all(name[-1].isdigit() for name in names)
    # Items usually differ more than raters do.
    ratings = layout.numbers.filter(list(layout.slots))
    columns_differ = np.nan_to_num(ratings.mean().var() - ratings.mean(axis=1).var()) > 0
    if is_dated and len(names) > _USUAL_RATERS and columns_differ:
        return True
    who = table.columns[(people or layout.roles.get("item") or list(table.columns))[0]].name
    doubt = (
        f"{table.source}: the columns {some(layout.slots, 3)} could be raters, with a row for "
        "each item, or items, with a row for each rater. Say which by adding to columns: "
        f"{{item: {who}}} or {{rater: {who}}}."
    )
    is_form = is_dated or people
    if (columns_differ and (is_form or are_numbered)) or (is_form and len(names) > _MOST_RATERS):
        raise InputError(doubt)
    if is_form:
        warn(f"{doubt} They were taken for raters.")
    return False


def _name_respondents(layout: Layout) -> None:
    """Find who filled in each row of a survey. With no column for it, the row's number tells."""
    frame, ids = layout.table.frame, layout.roles.pop("item", [])
    people = candidates(layout.table, _PERSON, layout.unused)
    named = [key for key in people if (frame[key] != "").all() and frame[key].nunique() > 1]
    if rater := layout.roles.get("rater") or named[:1] or ids:
        layout.roles["rater"] = rater
    layout.row_for_each_rater = True


def _check(layout: Layout) -> None:
    source, slots = layout.table.source, layout.slots
    for role, keys in layout.roles.items():
        if role not in ("item", "ignore") and len(keys) > 1:
            raise InputError(
                f"{source}: the columns {some(keys)} could each be the {role}. Name one by its "
                f"letter, as in columns: {{{role}: column {layout.table.columns[keys[0]].letter}}}."
            )
    uses = Counter(slots.values())
    unclear = [key for key, slot in slots.items() if uses[slot] > 1]
    if not unclear and any(rater for _, rater in uses) and not layout.row_for_each_rater:
        # A rater is named in each row or in each header, never in both or in only some.
        unclear = [k for k, (_, rater) in slots.items() if bool(rater) == ("rater" in layout.roles)]
    if unclear:
        raise InputError(
            f"{source}: cannot tell whose ratings are in {some(unclear)}. Name "
            f"each dimension's columns, as in columns: {{{slots[unclear[0]][0] or 'raters'}: "
            '{R1: HEADER, R2: HEADER}}, by a pattern such as "Q*", or just HEADER beside a rater '
            "column. List columns that hold no ratings under ignore."
        )


def _guess_item(layout: Layout, about_ratings: list[str]) -> None:
    """With no usual name for the item, take the unexplained columns to the left of the ratings."""
    if "item" in layout.roles or layout.row_for_each_rater:
        return
    table, keys = layout.table, list(layout.table.columns)
    leading = set(keys[: min(map(keys.index, layout.slots))]) - set(about_ratings)

    def counts_rows(key: str) -> bool:
        name = table.columns[key].name
        is_unnamed = not name or name.startswith(("Unnamed: ", "__index_level_"))
        return is_unnamed and key in layout.numbers and table.frame[key].is_unique

    # JSON records under their ids, each with its raters in a field of its own.
    is_nested = all("." in table.columns[key].name for key in layout.slots)
    if table.unit == "record" and is_nested and not table.columns[keys[0]].name:
        layout.roles["item"] = keys[:1]
    elif parts := [key for key in layout.unused if key in leading and not counts_rows(key)]:
        layout.roles["item"], layout.item_is_guessed = parts, True
