"""From layouts to one row a filled cell, and the check that lists every faulty cell at once."""

from collections.abc import Iterable
from os.path import commonprefix
from pathlib import Path

import pandas as pd

from paws_utils._core.errors import InputError, count, some
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import warn
from paws_utils._tables import id_key, id_keys, parse_numbers, row_list
from paws_utils.ratings._rubric import ITEM_FACTS, Rubric
from paws_utils.ratings._sheets.layout import Layout

_CELL = ["item", "rater", "dimension"]
# Enough for every slip of the hand. More than this of one fault is a wrong rubric or layout.
_MOST_ROWS, _MOST_LINES = 200, 500
# A study may have this share of items with one rater. More suggests that items were split up.
_FEW = 0.25


def _names(cells: "pd.Series[str]") -> "pd.Series[str]":
    # macOS may store an accent as a character of its own.
    return id_keys(cells).str.normalize("NFC")


def item_rows(layout: Layout, *, numbered: bool = False) -> pd.DataFrame:
    """Return each row's item, what it says of that item, and its place in the file.

    Only where one row holds all of an item's ratings (`numbered`) can the row's number name it.
    """
    table, roles = layout.table, layout.roles
    if layout.row_for_each_rater:
        items = dict.fromkeys(item for _, item in layout.slots.values())
        return pd.DataFrame(
            {"item": list(items), "source": table.source, "unit": "item", "row": list(items)}
        )
    rows = pd.DataFrame(
        {fact: table.frame[roles[fact][0]] for fact in ITEM_FACTS if fact in roles},
        index=table.frame.index,
    )
    if "group" in rows:
        rows["group"] = _names(rows["group"])
    if "item" in roles:
        parts = pd.concat([_names(table.frame[key]) for key in roles["item"]], axis=1)
        # A blank part of a longer name was merged with the cell above before it became CSV.
        named = (parts != "").any(axis=1)
        filled = parts.where(parts != "").ffill().fillna("")
        item = filled.iloc[:, 0].str.cat(filled.iloc[:, 1:], sep=" / ")
        rows["item"] = item.where(named, "")
    elif numbered:
        rows["item"] = [f"{table.unit} {number}" for number in rows.index]
    elif "response" in rows:
        texts = rows.filter(["target", "response"]).to_numpy().tolist()
        rows["item"] = [f"text {fingerprint(*map(str.split, pair))[:10]}" for pair in texts]
    else:
        raise InputError(
            f"{table.source} has no column that names the item, so its rows cannot be matched with "
            "others. Add one called item, or name it, as in columns: {item: HEADER}."
        )
    return rows.assign(source=table.source, unit=table.unit, row=rows.index)


def filled_cells(layout: Layout, items: "pd.Series[str]", rater: str) -> pd.DataFrame:
    """Return every cell of the rating columns as text, with its item, rater and dimension."""
    table, by_rater = layout.table, layout.row_for_each_rater

    def role(name: str, default: "pd.Series[str] | str") -> "pd.Series[str] | str":
        return _names(table.frame[layout.roles[name][0]]) if name in layout.roles else default

    rows = f"{Path(table.source).name} {table.unit} " + table.frame.index.to_series().astype("str")
    raters, dimensions = role("rater", rows if by_rater else rater), role("dimension", "")
    cells = pd.concat(
        pd.DataFrame(
            {
                "item": name if by_rater else items,
                "rater": raters if by_rater or not name else name,
                "dimension": dimension or dimensions,
                "text": table.cells(key),
                "column": key,
                "row": table.frame.index,
            }
        )
        for key, (dimension, name) in layout.slots.items()
    )
    cells = cells.assign(text=cells["text"].str.strip(), source=table.source, unit=table.unit)
    return cells.sort_values("row", kind="stable")


def check_guessed_items(layouts: list[tuple[Layout, str]]) -> None:
    """Stop where a column that was taken as part of the item may describe the rating instead."""
    sheets = []
    for layout, rater in layouts:
        table, roles = layout.table, layout.roles
        if layout.item_is_guessed and (rater or "rater" in roles):
            # A label holds the column's letter, which may differ from one file to the next.
            named = {table.columns[key].name or key: table.frame[key] for key in roles["item"]}
            raters = table.frame[roles["rater"][0]] if "rater" in roles else rater
            sheets.append(pd.DataFrame(named).replace("", None).ffill().assign(**{"": raters}))
    if not sheets:
        return
    rows = pd.concat(sheets).fillna("").drop_duplicates()
    parts = [name for name in rows.columns if name]
    raters_of = rows.value_counts(parts)
    attributes = [name for name in parts if rows.groupby("")[name].nunique().max() == 1]
    if not any(rows[name].nunique() > 1 for name in attributes):
        attributes = []
    spares = [attributes] if attributes else [[name] for name in parts]
    shorter = [[name for name in parts if name not in spare] for spare in spares]
    # A column is needed if, without it, somebody would have rated an item twice.
    shorter = [rest for rest in shorter if rest and not rows.duplicated([*rest, ""]).any()]
    if shorter := [rest for rest in shorter if len(rows.value_counts(rest)) < len(raters_of)]:
        spare = [name for name in parts if not all(name in rest for rest in shorter)]
        options = " or ".join(f"{{item: [{some(names, 20)}]}}" for names in (*shorter, parts))
        doubt = (
            f"{layouts[0][0].table.source} has no column called item, and "
            f"{some(map(repr, spare))} could be part of the item or say something about the rater "
            f"or the rating. Name the columns that identify an item, as in columns: {options}."
        )
        if attributes or (raters_of == 1).mean() > _FEW:
            raise InputError(doubt)
        warn(f"{doubt} All were taken.")


def is_missing(texts: "pd.Series[str]", codes: Iterable[object]) -> "pd.Series[bool]":
    """Tell which cells are blank, or hold one of the user's codes for no rating."""
    known = {"", *(id_key(str(code)).casefold() for code in codes)}
    return texts.isin([text for text in texts.unique() if id_key(text).casefold() in known])


def find_faults(cells: pd.DataFrame, rubric: Rubric) -> "pd.Series[str]":
    """Say what is wrong with each faulty cell. `cells` has the parsed `value` beside the text."""
    faults = pd.Series("", cells.index)
    for name, values in cells.groupby("dimension")["value"]:
        if name:
            scale = rubric[str(name)]
            faults[values.index[~scale.allows(values)]] = (
                f"is off the scale of {scale.name}, {scale.scale}"
            )
    faults[cells["value"].isna()] = "is not a number"
    for role in _CELL:
        faults[cells[role] == ""] = f"has no {role} in its row"
    sound = cells[faults == ""]
    again = sound[sound.duplicated(_CELL, keep=False)]
    clash = again[again.groupby(_CELL)["value"].transform("nunique") > 1]
    differences = [
        f"differs from another rating of item {item!r} on {dimension} by {rater}"
        for item, rater, dimension in clash[_CELL].to_numpy()
    ]
    faults.update(pd.Series(differences, clash.index, "str"))
    return faults[faults != ""]


def list_faults(cells: pd.DataFrame, faults: "pd.Series[str]") -> str:
    """Name the sheet, row and column of each faulty cell, and say what to do."""
    faulty = cells.loc[faults.index].assign(fault=faults)
    alike = faulty.groupby(["source", "unit", "column", "text", "fault"], sort=False)["row"]
    lines = [
        f"- {source}, {row_list(unit, rows, _MOST_ROWS)}, column {column}: {text[:40]!r} {fault}"
        for source, unit, column, text, fault, rows in alike.agg(list).reset_index().to_numpy()
    ]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"- and {count(len(lines) - _MOST_LINES, 'more fault')}"]
    advice = ["Correct these cells and run again. A blank cell is a missing rating."]
    if (faults == "is not a number").any():
        advice.append(
            "If a code stands for no rating, list it, as in missing: [NA]. If words stand for "
            "points, give columns: {words: {Same: 5, Different: 1}}."
        )
    if faults.str.startswith("differs").any():
        advice.append("If it takes other columns to name an item, give columns: {item: [A, B]}.")
    return "\n".join([f"{count(len(faults), 'rating')} cannot be used:", *lines, " ".join(advice)])


def with_values(cells: pd.DataFrame) -> pd.DataFrame:
    """Parse each cell, and give each rater one spelling, the first."""
    keys = cells["rater"].str.normalize("NFKC").str.casefold().str.rstrip(".")
    return cells.assign(
        value=parse_numbers(cells["text"].str.normalize("NFKC")),
        rater=cells["rater"].groupby(keys).transform("first"),
    )


def item_facts(rows: pd.DataFrame) -> pd.DataFrame:
    """Return one row an item with its texts and group. Rows may leave these out, but not differ."""
    items = rows[["item"]].drop_duplicates().reset_index(drop=True)
    lines = []
    for fact in (name for name in ITEM_FACTS if name in rows):
        given = rows[rows[fact].fillna("") != ""].drop_duplicates(["item", fact])
        given = given.assign(
            key=given[fact].str.normalize("NFKC").str.replace(r"\s+", "", regex=True)
        )
        given = given.drop_duplicates(["item", "key"])
        for item, each in given[given.duplicated("item", keep=False)].groupby("item", sort=False):
            # Long texts are shown from shortly before the place where they part.
            start = max(0, len(commonprefix(each[fact].tolist())) - 30)  # noqa: RUF071
            places = each[[fact, "source", "unit", "row"]].to_numpy()
            shown = (
                f"{text[start : start + 60]!r} in {source}, {unit} {row}"
                for text, source, unit, row in places
            )
            lines.append(f"- the {fact} of item {item!r} is {' but '.join(shown)}")
        known = given.drop_duplicates("item").set_index("item")[fact]
        items[fact] = known.reindex(items["item"]).fillna("").to_numpy()
    if lines:
        more = [f"- and {len(lines) - 50:,} more"] * (len(lines) > 50)
        advice = (
            "Correct the rows, in case ratings have slipped to the wrong item. If it takes other "
            "columns to name an item, give columns: {item: [A, B]}."
        )
        raise InputError("\n".join(["Rows of one item differ:", *lines[:50], *more, advice]))
    if "group" in items:
        items["group"] = items["group"].where(items["group"] != "", "item " + items["item"])
    return items
