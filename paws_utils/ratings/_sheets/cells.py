"""From layouts to one row a filled cell, and one row an item."""

from collections.abc import Iterable
from os.path import commonprefix
from pathlib import Path

import pandas as pd

from paws_utils._core.errors import InputError, count, some
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, warn
from paws_utils._tables import id_keys, name_key
from paws_utils.ratings._sheets.layout import Layout

_NO_FACTS = ("item", "rater", "dimension", "ignore")
# A study may have this share of items with one rater. More suggests that items were split up.
_FEW = 0.25


def _names(cells: "pd.Series[str]") -> "pd.Series[str]":
    # macOS may store an accent as a character of its own.
    return id_keys(cells).str.normalize("NFC")


def fact_rows(layout: Layout) -> pd.DataFrame:
    """Return what each row says of its item, and the row's place in the file."""
    table = layout.table
    facts = {role: keys[0] for role, keys in layout.roles.items() if role not in _NO_FACTS}
    rows = pd.DataFrame({fact: table.frame[key] for fact, key in facts.items()}, table.frame.index)
    for fact in facts.keys() - {"target", "response", "provenance"}:
        rows[fact] = _names(rows[fact])
    return rows.assign(source=table.source, unit=table.unit, row=rows.index)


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
    rows = fact_rows(layout)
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
    return rows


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


def item_facts(rows: pd.DataFrame, facts: Iterable[str]) -> pd.DataFrame:
    """Return one row an item with these facts. Its rows may leave one out, but not differ in it."""
    items = rows[["item"]].drop_duplicates().reset_index(drop=True)
    lines = []
    for fact in (name for name in facts if name in rows):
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


def text_rows(texts: Layout, layouts: list[Layout], rows: pd.DataFrame) -> pd.DataFrame:
    """Give each row of a table of texts the item or items that it belongs to, among `rows`."""
    table, found = texts.table, fact_rows(texts)
    if "join" in rows and "join" in found:
        on, keys = "join", found.pop("join")
    elif "join" in rows or "join" in found or not _names_whole_items(texts, layouts):
        headers = [{name_key(c.name) for c in x.table.columns.values()} for x in layouts]
        shared = [
            c.name for c in table.columns.values() if all(name_key(c.name) in x for x in headers)
        ]
        raise InputError(
            f"{table.source} needs the column item, or one that the ratings have too, as in "
            f"columns: {{join: {(shared or ['HEADER'])[0]}}}. If its headers differ, give both: "
            "{join: [IN_RATINGS, IN_TEXTS]}."
        )
    else:
        on, keys = "item", item_rows(texts)["item"]
    wanted = pd.DataFrame({"item": rows["item"], "join": rows[on]}).drop_duplicates()
    found = found.assign(join=keys)[keys != ""]
    matched = found["join"].isin(wanted["join"].unique())
    if not matched.any():
        raise InputError(
            f"{table.source} has none of the rated items. It has {some(keys, 3)}, and the "
            f"ratings have {some(wanted['join'].unique(), 3)}. Name the items alike in both, or "
            "name the column that they share, as in columns: {join: HEADER}."
        )
    note(f"Texts come from {count(matched.sum(), 'row')} of {table.source}.")
    if not matched.all():
        note(f"Its other rows match no rated item: {table.rows(found.index[~matched])}.")
    joined = found.merge(wanted, on="join")
    if len(lacking := rows.loc[~rows["item"].isin(joined["item"].unique()), "item"].unique()):
        warn(f"{table.source} has no row for {count(len(lacking), 'item')}: {some(lacking)}.")
    return joined


def _names_whole_items(texts: Layout, layouts: list[Layout]) -> bool:
    """Tell whether a table has one column for the item, or else all its parts."""
    own = [name_key(texts.table.columns[key].name) for key in texts.roles.get("item", [])]
    parts = [
        name_key(layouts[0].table.columns[key].name) for key in layouts[0].roles.get("item", [])
    ]
    return bool(own) and not set(own) < set(parts)
