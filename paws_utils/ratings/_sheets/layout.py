"""Which columns of one sheet name the item, the rater and the dimension, and which hold ratings."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from paws_utils._core.errors import InputError, count, some
from paws_utils._core.notes import warn
from paws_utils._tables import (
    Sheet,
    Table,
    aliases,
    assign_roles,
    candidates,
    each_cell,
    name_key,
    parse_numbers,
    pattern_matches,
    translate,
)
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets.headers import (
    RATING_ROLES,
    Choices,
    dimension_and_rater,
    find_table,
    is_derived,
    is_item,
    is_rater,
)

# A column's dimension, and its rater or, where each row is a rater's, its item. Where one is empty,
# each row, or the sheet, has to give it.
Slot = tuple[str, str]

# What forms and survey tools add to each submission, and what may name the person who made it.
_SUBMISSION = "timestamp start_date end_date recorded_date start_time completion_time submitted_at"
_PERSON = (
    "name > your_name > respondent > respondent_id > participant > participant_id > subject"
    " > subject_id > email > email_address > username > prolific_pid"
)
_FEWEST_TO_TELL_A_COUNT = 5
_MOST_RATERS_OF_A_PERSON = 3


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
        values = each_cell(frame, lambda cells: parse_numbers(translate(cells, self.words)))
        filled = each_cell(frame, lambda cells: cells != "").sum(axis=0)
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
    if (table := find_table(sheet, rubric, choices)) is None:
        return None
    layout = Layout(table, choices.words)
    for role, references in choices.roles.items():
        if found := [key for reference in references for key in table.find(reference)]:
            layout.roles[role] = found
    for reference, dimension, rest in choices.ratings:
        named = dict.fromkeys(table.find(reference), rest) or pattern_matches(table, reference)
        layout.slots |= {key: (dimension, name) for key, name in named.items()}
    named_dimensions = _dimensions(layout.slots)
    # A rubric may call a dimension "score" or "answer".
    plain = {key: column for key in layout.unused if not (column := table.columns[key]).above}
    free = [key for key, column in plain.items() if not rubric.find(column.name)]
    usual = {r: names for r, names in RATING_ROLES.items() if r not in (*choices.roles, "value")}
    layout.roles |= {r: [key] for r, key in assign_roles(table, usual, among=free).items()}
    slots = {k: dimension_and_rater(table.columns[k], rubric) for k in layout.unused}
    layout.slots |= _ratings_only(
        {key: slot for key, slot in slots.items() if slot and slot[0] not in named_dimensions},
        layout,
    )
    values = layout.roles.pop("value", [])
    if not layout.slots:
        free = [key for key in free if key in layout.unused] if not values else []
        layout.slots = _plain_ratings(layout, rubric, values, free)
    _settle_dimensions(layout, rubric)
    if layout.slots:
        _find_respondents(layout, choices)
        _check(layout)
        _guess_item(layout, [key for key, slot in slots.items() if slot])
    return layout


def _ratings_only(slots: dict[str, Slot], layout: Layout) -> dict[str, Slot]:
    """Leave out the columns that share a dimension's name but are no rater's ratings."""
    # Either alone is more likely somebody's name.
    ends = {"min", "max"}
    if not ends <= {rater.casefold() for _, rater in slots.values()}:
        ends = set()
    # An item may be named by its whole text, whatever words that has.
    remarks = {k for k, (_, rest) in slots.items() if is_derived(rest) and len(rest.split()) < 4}
    slots = {k: s for k, s in slots.items() if k not in remarks and s[1].casefold() not in ends}
    slots = {key: slot for key, slot in slots.items() if not _counts_others(key, slots, layout)}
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
    # Beside meaning_R1 and meaning_R2, "meaning" is their mean; beside pandas' "meaning.1" it is
    # a rater's. Such doubtful ones stay, for _check to ask about.
    raters = Counter(slot[0] for key, slot in own.items() if not re.search(r"\.\d+\)$", key))
    return {k: s for k, s in slots.items() if k in own or (k in plain and raters[s[0]] < 2)}


def _counts_others(key: str, slots: dict[str, Slot], layout: Layout) -> bool:
    """Tell a column such as meaning_n, which says how many ratings stand beside it."""
    dimension, name = slots[key]
    if len(layout.numbers) < _FEWEST_TO_TELL_A_COUNT or key not in layout.numbers:
        return False
    if not name or is_rater(name) or is_item(name) or name[-1].isdigit():
        return False
    others = [k for k, s in slots.items() if s[0] == dimension and k != key and k in layout.numbers]
    return (
        len(others) > 1
        and layout.numbers[key].eq(layout.numbers[others].count(axis=1)).all().item()
    )


def _plain_ratings(
    layout: Layout, rubric: Rubric, values: list[str], free: list[str]
) -> dict[str, Slot]:
    """With no dimension in a header, find columns such as "Rater 2", "value" or "Pair 7"."""

    def on_a_scale(cells: "pd.Series[str]") -> "pd.Series[float]":
        numbers = parse_numbers(translate(cells, layout.words))
        return numbers.where(np.any([each.allows(numbers) for each in rubric.dimensions], axis=0))

    def named(test: Callable[[str], bool]) -> dict[str, Slot]:
        columns = {key: layout.table.columns[key] for key in layout.unused if key in layout.numbers}
        return {k: ("", n) for k, c in columns.items() for n in (c.name, c.above) if test(n)}

    if raters := named(is_rater):
        return raters
    if rubric.dimensions and not values:
        role = {"value": RATING_ROLES["value"]}
        found = assign_roles(layout.table, role, meanings={"value": on_a_scale}, among=free)
        values = list(found.values())
    items = named(is_item) if "item" not in layout.roles or _is_survey(layout) else {}
    return dict.fromkeys(values, ("", "")) or (items if len(items) > 1 else {})


def _dimensions(slots: dict[str, Slot]) -> set[str]:
    return {dimension for dimension, _ in slots.values()}


def _settle_dimensions(layout: Layout, rubric: Rubric) -> None:
    """Give columns that name no dimension the sheet's name, or the rubric's only dimension."""
    if "" not in _dimensions(layout.slots):
        layout.roles.pop("dimension", None)
    elif "dimension" not in layout.roles:
        several = len(rubric.dimensions) != 1
        only = rubric.find(layout.table.sheet) if several else rubric.dimensions[0]
        for key in [key for key, slot in layout.slots.items() if not slot[0]]:
            _, rater = layout.slots.pop(key)
            if only:
                layout.slots[key] = (only.name, rater)


def _is_survey(layout: Layout) -> bool:
    stamps = set(map(name_key, aliases(_SUBMISSION)))
    return any(name_key(column.name) in stamps for column in layout.table.columns.values())


def _find_respondents(layout: Layout, choices: Choices) -> None:
    """Tell whether meaning_1 and meaning_2 are two raters of a row's item, or two items."""
    table, roles = layout.table, layout.roles
    names = {name for _, name in layout.slots.values()}
    if "" in names or len(names) < 2 or "item" in choices.roles or "response" in roles:
        return
    are_items = all(map(is_item, names))
    if "rater" not in roles and all(map(is_rater, names)):
        return
    # In a survey, a response id names a submission, and so a rater.
    submission = [
        k for k in roles.get("item", []) if name_key(table.columns[k].name) in ("responseid", "id")
    ]
    if "item" in roles and not (
        submission and (are_items or _is_survey(layout) or "rater" in choices.roles)
    ):
        return
    person = candidates(table, _PERSON, among=layout.unused)
    if "rater" in roles or are_items or _is_survey(layout):
        unnamed = submission or candidates(table, _SUBMISSION.replace(" ", ">")) or layout.unused
        named = [key for key in person if (table.frame[key] != "").all()]
        roles.pop("item", None)
        if rater := roles.get("rater") or (named or unnamed)[:1]:
            roles["rater"], layout.row_for_each_rater = rater, True
            return
    if are_items or (person and all(name.isdigit() for name in names)):
        who = table.columns[person[0]].name if person else "HEADER"
        doubt = (
            f"{table.source}: the columns {some(layout.slots, 3)} could be raters, with a row for "
            "each item, or items, with a row for each rater. Say which with columns: "
            f"{{item: {who}}} or {{rater: {who}}}."
        )
        if are_items or len(names) > _MOST_RATERS_OF_A_PERSON:
            raise InputError(doubt)
        warn(f"{doubt} They were taken for raters.")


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
            "{R1: HEADER, R2: HEADER}}, or just HEADER beside a rater column. List columns that "
            "hold no ratings under ignore."
        )


def _guess_item(layout: Layout, about_ratings: list[str]) -> None:
    """With no usual name for the item, take the unexplained columns to the left of the ratings."""
    keys = list(layout.table.columns)
    leading = set(keys[: min(map(keys.index, layout.slots))]) - set(about_ratings)
    parts = [key for key in layout.unused if key in leading and not _is_row_counter(layout, key)]
    if parts and "item" not in layout.roles and not layout.row_for_each_rater:
        layout.roles["item"], layout.item_is_guessed = parts, True


def _is_row_counter(layout: Layout, key: str) -> bool:
    name = layout.table.columns[key].name
    unnamed = not name or name.startswith(("Unnamed: ", "__index_level_"))
    return unnamed and key in layout.numbers and layout.table.frame[key].is_unique
