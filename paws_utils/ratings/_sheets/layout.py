"""Which columns of one sheet name the item, the rater and the dimension, and which hold ratings."""

import re
from collections import Counter
from dataclasses import dataclass, field

from paws_utils._core.errors import InputError, count, some
from paws_utils._tables import Sheet, Table, parse_numbers
from paws_utils.ratings._rubric import Rubric, header_key
from paws_utils.ratings._sheets.headers import (
    ROLES,
    Choices,
    Column,
    dimension_and_rater,
    find_table,
    is_derived,
    is_rater,
)

# A column's dimension and rater. Where one is empty, each row, or the sheet, has to give it.
Slot = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Layout:
    """One sheet's table, with the columns for each role and the columns of ratings."""

    table: Table
    sheet: str
    columns: list[Column]
    roles: dict[str, list[Column]] = field(default_factory=dict)
    slots: dict[Column, Slot] = field(default_factory=dict)

    @property
    def names_raters(self) -> bool:
        """Whether the sheet itself says who gave each rating."""
        return "rater" in self.roles or any(rater for _, rater in self.slots.values())

    @property
    def unused(self) -> list[Column]:
        """The columns that are not read."""
        used = {column for each in self.roles.values() for column in each} | set(self.slots)
        return [column for column in self.columns if column not in used]

    def numeric(self, column: Column) -> bool:
        """Tell whether a column holds mostly numbers."""
        cells = self.table.frame[column.label]
        return bool(2 * parse_numbers(cells).notna().sum() > (cells != "").sum())

    def describe(self) -> str:
        """Say how the sheet was read."""
        rows = [role for role in ("rater", "dimension") if role in self.roles]
        shape = "rating" if len(rows) == 2 else " and ".join(["item", *rows])
        headers = ", under two header rows" if any(c.above for c in self.slots) else ""
        roles = "".join(
            f"{role} from {' and '.join(column.label for column in columns)}, "
            for role, columns in self.roles.items()
            if role != "ignore"
        )
        unused = [column.label for column in self.unused + self.roles.get("ignore", [])]
        parts = [column.label for column in self.roles.get("item", [])]
        carried = len(parts) > 1 and (self.table.frame[parts] == "").any(axis=None)
        return (
            f"{self.table.source} has {count(len(self.table.frame), 'row')}, one for each {shape}"
            f"{headers}: {roles}ratings from {some((c.label for c in self.slots), 3)}."
            + (" A blank part of an item's name was taken from the row above." if carried else "")
            + (f" Columns not read: {some(unused, 20)}." if unused else "")
        )


def find_layout(sheet: Sheet, rubric: Rubric, choices: Choices) -> Layout:
    """Recognise a sheet's layout. It has no slots if no column holds this rubric's ratings."""
    table, columns = find_table(sheet, rubric, choices)
    layout = Layout(table, sheet.name, columns)
    for role, headers in choices.roles.items():
        if found := [column for text in headers for column in columns if column.is_called(text)]:
            layout.roles[role] = found
    for text, dimension, rater in choices.ratings:
        layout.slots.update({c: (dimension, rater) for c in columns if c.is_called(text)})
    named = {dimension for dimension, _ in layout.slots.values()}
    for role, aliases in ROLES.items():
        # A rubric may call a dimension "score" or "answer".
        free = [c for c in layout.unused if not c.above and not rubric.find(c.name)]
        for alias in [] if role in choices.roles else aliases.split():
            if found := [column for column in free if header_key(column.name) == alias]:
                layout.roles[role] = found
                break
    slots = {c: slot for c in layout.unused if (slot := dimension_and_rater(c, rubric))}
    layout.slots.update(
        _ratings_only({c: s for c, s in slots.items() if s[0] not in named}, layout)
    )
    values = layout.roles.pop("value", [])
    if not layout.slots:
        named_for = {c: name for c in layout.unused for name in (c.name, c.above) if is_rater(name)}
        raters = {c: ("", name) for c, name in named_for.items() if layout.numeric(c)}
        layout.slots.update(raters or dict.fromkeys(values, ("", "")))
    _settle_dimensions(layout, rubric)
    if layout.slots:
        _check(layout)
        _guess_item(layout)
    return layout


def _ratings_only(slots: dict[Column, Slot], layout: Layout) -> dict[Column, Slot]:
    """Leave out the columns that share a dimension's name but are no rater's ratings."""
    # Either alone is more likely somebody's name.
    ends = {"min", "max"}
    if not ends <= {rater.casefold() for _, rater in slots.values()}:
        ends = set()
    slots = {c: s for c, s in slots.items() if not is_derived(s[1]) and s[1].casefold() not in ends}
    if "rater" in layout.roles and len({rater for _, rater in slots.values()}) == 1:
        return {column: (dimension, "") for column, (dimension, _) in slots.items()}
    plain = {column: slot for column, slot in slots.items() if not slot[1]}
    if "rater" in layout.roles and plain:
        return plain
    # Beside "meaning", a column of words called "meaning why" is a remark.
    own = {
        column: slot
        for column, slot in slots.items()
        if slot[1] and (slot[0] not in _dimensions(plain) or layout.numeric(column))
    }
    # Beside meaning_R1 and meaning_R2, "meaning" is their mean; beside pandas' "meaning.1" it is
    # a rater's. Such doubtful ones stay, for _check to ask about.
    raters = Counter(s[0] for c, s in own.items() if not re.search(r"\.\d+$", c.name))
    return {c: s for c, s in slots.items() if c in own or (c in plain and raters[s[0]] < 2)}


def _dimensions(slots: dict[Column, Slot]) -> set[str]:
    return {dimension for dimension, _ in slots.values()}


def _settle_dimensions(layout: Layout, rubric: Rubric) -> None:
    """Give columns that name no dimension the sheet's name, or the rubric's only dimension."""
    if "" not in _dimensions(layout.slots):
        layout.roles.pop("dimension", None)
    elif "dimension" not in layout.roles:
        only = rubric.dimensions[0] if len(rubric.dimensions) == 1 else rubric.find(layout.sheet)
        for column in [column for column, slot in layout.slots.items() if not slot[0]]:
            _, rater = layout.slots.pop(column)
            if only:
                layout.slots[column] = (only.name, rater)


def _check(layout: Layout) -> None:
    source, slots = layout.table.source, layout.slots
    for role, columns in layout.roles.items():
        if role not in ("item", "ignore") and len(columns) > 1:
            raise InputError(
                f"{source}: the columns {some(c.label for c in columns)} could each be the {role}. "
                "Rename or remove all but one."
            )
    unclear = [column for column, slot in slots.items() if list(slots.values()).count(slot) > 1]
    if not unclear and any(rater for _, rater in slots.values()):
        # A rater is named in each row or in each header, never in both or in only some.
        unclear = [c for c, (_, rater) in slots.items() if bool(rater) == ("rater" in layout.roles)]
    if unclear:
        raise InputError(
            f"{source}: cannot tell whose ratings are in {some(c.label for c in unclear)}. Name "
            f"each dimension's columns, as in columns: {{{slots[unclear[0]][0] or 'raters'}: "
            "{R1: HEADER, R2: HEADER}}, or just HEADER beside a rater column. List columns that "
            "hold no ratings under ignore."
        )


def _guess_item(layout: Layout) -> None:
    """With no usual name for the item, take the unexplained columns to the left of the ratings."""
    start = min(map(layout.columns.index, layout.slots))
    leading = [
        column
        for column in layout.unused
        if layout.columns.index(column) < start and not _is_row_counter(layout, column)
    ]
    if leading and "item" not in layout.roles:
        layout.roles["item"] = leading


def _is_row_counter(layout: Layout, column: Column) -> bool:
    unnamed = not column.name or column.name.startswith(("Unnamed: ", "__index_level_"))
    return unnamed and layout.numeric(column) and layout.table.frame[column.label].is_unique
