"""Which columns of one sheet name the item, the rater and the dimension, and which hold ratings."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from paws_utils import _tables as tables
from paws_utils._core.errors import count, list_some
from paws_utils._tables import Sheet, Table, parse_numbers
from paws_utils.ratings._rubric import Rubric
from paws_utils.ratings._sheets import headers
from paws_utils.ratings._sheets.headers import RATING_ROLES, Choices, is_item, is_rater

# A column's dimension, and its rater or, where each row is a rater's, its item. Where one is empty,
# each row, or the sheet, has to give it.
Slot = tuple[str, str]

# The rater of a column that names none, beside columns that do.
UNNAMED = "(unnamed)"
_IN_LISTS = {"rater": f"{RATING_ROLES['rater']} raters annotators user user_id completed_by"}
_PLACE = re.compile(r"\.(\d+)(?=\.|$)")


@dataclass(eq=False)
class Layout:
    """One sheet's table, with the columns for each role and the columns of ratings.

    `rater` is whose sheet it is, if nothing in it says so. With `counts`, each column counts the
    raters who gave one point.
    """

    table: Table
    words: dict[str, str]
    roles: dict[str, list[str]] = field(default_factory=dict)
    slots: dict[str, Slot] = field(default_factory=dict)
    rater: str = ""
    row_for_each_rater: bool = False
    counts: bool = False

    @property
    def names(self) -> set[str]:
        """What the headers of the ratings say beside their dimension."""
        return {name for _, name in self.slots.values()}

    @property
    def unused(self) -> list[str]:
        """The columns that are not read."""
        used = {key for each in self.roles.values() for key in each} | set(self.slots)
        return [key for key in self.table.columns if key not in used]

    @cached_property
    def numbers(self) -> pd.DataFrame:
        """The columns that hold any number or rating in words, as numbers."""
        frame = self.table.frame
        values = tables.each_cell(frame, lambda x: parse_numbers(tables.translate(x, self.words)))
        return pd.DataFrame(values, frame.index, frame.columns).dropna(axis=1, how="all")

    def place(self, key: str) -> str:
        """Return a column's place in the JSON lists that it came from, or nothing."""
        found = self.table.columns[key].place is None and _PLACE.search(key)
        return found[1] if found else ""

    def beside(self, key: str, role: str) -> "pd.Series[str] | None":
        """Return a rating's rater or status: from the same place in a list, or from its row."""
        keys = self.roles.get(role, [])
        if place := self.place(key):
            listed = [
                k for k in self.table.columns if self.place(k) == place and _is_field(k, role)
            ]
            keys = sorted(listed, key=lambda k: k.split(".")[0] != key.split(".")[0]) or keys
        return self.table.frame[keys[0]] if keys else None

    def describe(self) -> str:
        """Say how the sheet was read."""
        table, read = self.table, self.roles | {"ratings": [*self.slots]}
        unused = list_some(table.labels(self.unused + read.pop("ignore", [])), 20)
        rows = count(len(table.frame), "row") + ", one for each rater" * self.row_for_each_rater
        parts = (f"{role} from {list_some(table.labels(keys), 3)}" for role, keys in read.items())
        account = f"{table.source} has {rows}: {'; '.join(parts)}."
        return f"{account} Columns not read: {unused}." if unused else account


def _is_field(path: str, role: str) -> bool:
    return _PLACE.sub("", path).rpartition(".")[2] in _IN_LISTS.get(role, role).split()


def find_layout(sheet: Sheet, rubric: Rubric, choices: Choices) -> Layout | None:
    """Read the headers of a sheet that has rows. It has no slots if it holds no ratings."""
    if (table := headers.find_table(sheet, rubric, choices)) is None:
        return None
    lists = [key for key, cell in table.frame.iloc[0].items() if re.match(r'\[["\d{]', cell)]
    table = table.opened(f"{key}." for key in lists)
    categories = (name for each in rubric.dimensions for name in each.categories)
    layout = Layout(table, dict.fromkeys(map(tables.word_key, categories), "0") | choices.words)
    by_header = {key: headers.dimension_and_rater(c, rubric) for key, c in table.columns.items()}
    _take_choices(layout, choices, has_dimensions=any(by_header.values()))

    # A rubric may call a dimension "score" or "answer".
    free = [k for k in layout.unused if not (table.columns[k].above or layout.place(k))]
    free = [key for key in free if not rubric.find(key)]
    settled = layout.roles.keys() | {role for role, named in choices.roles.items() if not named}
    usual = {role: names for role, names in choices.usual_roles.items() if role not in settled}
    for role, key in tables.assign_roles(table, usual, among=free).items():
        layout.roles[role] = [key]

    values, chosen = layout.roles.pop("value", []), {name for name, _ in layout.slots.values()}
    keys = (key for key in layout.unused + values if key not in lists)
    named = {key: slot for key in keys if (slot := by_header[key]) and slot[0] not in chosen}
    layout.slots |= _ratings_only(named, layout, rubric, choices.whose != "people")
    layout.slots = layout.slots or _plain_ratings(layout, values)

    # A column that names no dimension has that of its row, of the rubric or of its sheet.
    if layout.slots and all(dimension for dimension, _ in layout.slots.values()):
        layout.roles.pop("dimension", None)
    elif "dimension" not in layout.roles:
        only = rubric.dimensions[0] if len(rubric.dimensions) == 1 else rubric.find(table.sheet)
        default, slots = only.name if only else "", layout.slots.items()
        layout.slots = {key: (own or default, name) for key, (own, name) in slots if own or default}

    # Only now, so that naming such a column changes nothing in how the rest is read.
    kept = {role: [header] for role, header in choices.keep.items()}
    for role, references in (kept | {"join": choices.roles.get("join", [])}).items():
        if found := [key for reference in references for key in table.find(reference)]:
            layout.roles[role] = found[:1]
    return layout


def _take_choices(layout: Layout, choices: Choices, *, has_dimensions: bool) -> None:
    table = layout.table
    if choices.whose == "machines":  # A letter or a number is a place in the people's sheet alone.
        unplaced = {key: replace(column, place=None) for key, column in table.columns.items()}
        table = replace(table, headers=unplaced)
    for role, references in choices.roles.items():
        if role != "join" and (found := [k for name in references for k in table.find(name)]):
            several = role in ("item", "ignore")
            layout.roles[role] = found if several else [table.column(references[0])]
    for reference, dimension, rater in choices.ratings:
        if "*" in reference and reference not in table.columns:
            matches, unused = pattern_matches(table, reference).items(), set(layout.unused)
            layout.slots |= {key: (dimension, name) for key, name in matches if key in unused}
        # Where the headers name dimensions, `raters` names people and not places.
        elif dimension or not has_dimensions or reference in table.columns:
            layout.slots |= dict.fromkeys(table.find(reference), (dimension, rater))


def pattern_matches(table: Table, pattern: str) -> dict[str, str]:
    """Find the columns whose header fits a pattern such as "Q1_*", each with what * stands for."""
    before, star, after = map(re.escape, pattern.partition("*"))
    texts = {key: f"{c.above} {c.name}".strip() for key, c in table.columns.items() if star}
    found = {key: re.fullmatch(f"(?is){before}(.*){after}", text) for key, text in texts.items()}
    parts = {key: match[1].strip() or key for key, match in found.items() if match}
    if len(set(parts.values())) == len(parts):
        return parts
    return dict(zip(parts, table.labels(parts), strict=True))


def _ratings_only(
    slots: dict[str, Slot], layout: Layout, rubric: Rubric, one_a_row: bool
) -> dict[str, Slot]:
    """Leave out the columns that share a dimension's name, but by the layout hold no ratings."""
    # Where a record has a list or a field for the dimension, its ratings are in there.
    entries = (key for key in slots if layout.place(key) and key in layout.numbers)
    listed = {k: (slots[k][0], layout.place(k)) for k in entries if not _is_field(k, "rater")}
    nested = {k: slot for k, slot in slots.items() if "." in k and rubric.find(k.split(".")[0])}
    slots = listed or (nested if layout.table.unit == "record" else {}) or slots
    # Remarks are no ratings, while a few words that come back may be.
    for key in [key for key in slots if key not in layout.numbers]:
        cells = layout.table.frame[key].replace("", None)
        if 2 * cells.nunique() >= cells.count() and len(slots) > 1:
            del slots[key]
    one_a_row = one_a_row or "rater" in layout.roles
    if one_a_row and len({name for _, name in slots.values()}) == 1:
        return {key: (dimension, "") for key, (dimension, _) in slots.items()}
    plain = {dimension for dimension, name in slots.values() if not name}
    if one_a_row and plain:
        return {key: slot for key, slot in slots.items() if not slot[1]}
    # Beside meaning_R1 and meaning_R2, the column meaning has to show what it is.
    others = Counter(dimension for dimension, name in slots.values() if name)
    return {
        key: (dimension, name or UNNAMED * (others[dimension] > 1))
        for key, (dimension, name) in slots.items()
        if not (name and dimension in plain and others[dimension] == 1)
    }


def _plain_ratings(layout: Layout, values: list[str]) -> dict[str, Slot]:
    """With no dimension in a header, take columns such as "Rater 2", the `values` or "Pair 7"."""
    columns = {key: layout.table.columns[key] for key in layout.unused if key in layout.numbers}
    texts = [(key, text) for key, c in columns.items() for text in (c.name, c.above)]
    raters = {key: ("", text) for key, text in texts if is_rater(text)}
    items = {key: ("", text) for key, text in texts if is_item(text) and "item" not in layout.roles}
    return raters or dict.fromkeys(values, ("", "")) or (items if len(items) > 1 else {})
