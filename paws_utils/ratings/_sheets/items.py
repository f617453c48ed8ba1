"""What names each item, and what the sheets and a table of texts say about it."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, warn
from paws_utils._tables import id_keys, paste, question, shared_start
from paws_utils.ratings._sheets.layout import Layout

_NO_FACTS = ("item", "rater", "dimension", "ignore", "status")


def as_names(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Spell each name in one way. macOS may store an accent as a character of its own."""
    return id_keys(cells).str.normalize("NFC")


def joined_names(parts: pd.DataFrame) -> "pd.Series[str]":
    """Name items by several columns. A blank part was merged with the cell above it."""
    parts = parts.apply(as_names)
    filled = parts.where(parts != "").ffill().fillna("")
    names = filled.iloc[:, 0].str.cat(filled.iloc[:, 1:], sep=" / ")
    return names.where((parts != "").any(axis=1), "")


def _prose(layout: Layout) -> list[str]:
    """Return the unread columns that look like sentences, which is worth a question at most."""
    top, keys = layout.table.frame.head(100), (k for k in layout.unused if k not in layout.numbers)
    return [key for key in keys if top[key].str.count(" ").median() >= 2]


def _is_key(layout: Layout, keys: Iterable[str]) -> bool:
    """Tell whether some columns tell the rows of one rater and dimension apart."""
    frame, roles = layout.table.frame, layout.roles
    names = joined_names(frame[list(keys)])
    rows = frame[roles.get("rater", []) + roles.get("dimension", [])].assign(**{"": names})
    is_shared = "rater" not in roles or not names.is_unique
    return bool(is_shared and (names != "").all() and not rows.duplicated().any())


def proposals(layout: Layout) -> list[dict[str, Any]]:
    """List the settings for the item and its texts that would fit a sheet, for a question."""
    table, prose = layout.table, _prose(layout)
    sides = [side for side in ("target", "response") if side not in layout.roles]
    # Several responses share a target.
    texts = table.names(sorted(prose[: len(sides)], key=lambda key: table.frame[key].nunique()))
    found = dict(zip(sides[len(sides) - len(texts) :], texts, strict=True))
    parts = [key for key in layout.unused if key not in prose and "item" not in layout.roles]
    for size in (1, 2, 3):
        if keys := [keys for keys in combinations(parts[:8], size) if _is_key(layout, keys)]:
            return [{"item": table.names(each), **found} for each in keys[:3]]
    return [found]


def find_item(layout: Layout, *, alone: bool) -> None:
    """With no header for it, take the columns before the ratings where they are the one reading."""
    table, keys = layout.table, list(layout.table.columns)
    if "item" in layout.roles or layout.row_for_each_rater:
        return
    leading = [key for key in layout.unused if keys.index(key) < min(map(keys.index, layout.slots))]
    if table.unit == "record" and table.row_names is not None:  # JSON records under their ids
        layout.table, leading = replace(table, frame=table.frame.assign(id=table.row_names)), ["id"]
    elif table.unit == "record" and not table.columns[keys[0]].name:
        leading = keys[:1]
    elif len(leading) > 1 or (leading and "rater" in layout.roles):
        # Where each row is an item, its name can change no figure.
        is_row = alone and not set(leading) & set(_prose(layout)) and _is_key(layout, leading)
        rivals = leading[1:] or [key for key in layout.unused[1:8] if _is_key(layout, [key])]
        if rivals and not is_row:
            offers = [{"item": table.names(leading)} | offer for offer in proposals(layout)]
            readings = (
                paste(f"If {list_some(offer['item'])} names an item", offer) for offer in offers
            )
            raise question(table, "no column is called item, and several could name it.", *readings)
    if leading:
        layout.roles["item"] = leading


def item_rows(layout: Layout, *, alone: bool = False) -> pd.DataFrame:
    """Return each row's item, what it says of that item, and its place in the file.

    Only where one row holds all of an item's ratings (`alone`) can the row's number name it.
    """
    table, roles = layout.table, layout.roles
    if layout.row_for_each_rater:
        items = list(dict.fromkeys(item for _, item in layout.slots.values()))
        return pd.DataFrame({"item": items, "source": table.source, "unit": "item", "row": items})
    facts = {role: table.frame[keys[0]] for role, keys in roles.items() if role not in _NO_FACTS}
    facts |= {k: as_names(facts[k]) for k in facts.keys() - {"target", "response", "provenance"}}
    rows = pd.DataFrame(facts, table.frame.index)
    if "item" in roles:
        rows["item"] = joined_names(table.frame[roles["item"]])
    elif alone:
        rows["item"] = [f"{table.unit} {number}" for number in rows.index]
    elif "response" in rows:
        texts = rows.filter(["target", "response"]).to_numpy().tolist()
        rows["item"] = [f"text {fingerprint(*map(str.split, pair))[:10]}" for pair in texts]
    else:
        readings = (paste("If this names an item", x) for x in proposals(layout) if "item" in x)
        raise question(table, "no column names the item. Add one called item.", *readings)
    return rows.assign(source=table.source, unit=table.unit, row=rows.index)


def item_facts(rows: pd.DataFrame, facts: Iterable[str]) -> pd.DataFrame:
    """Return one row an item with these facts. Its rows may leave one out, but not differ in it."""
    items = rows[["item"]].drop_duplicates().reset_index(drop=True)
    for fact in (name for name in facts if name in rows):
        given = rows[rows[fact].fillna("") != ""].drop_duplicates(["item", fact])
        spelling = given[fact].str.normalize("NFKC").str.replace(r"\s+", "", regex=True)
        given = given.assign(spelling=spelling).drop_duplicates(["item", "spelling"])
        if len(clashing := given.loc[given.duplicated("item"), "item"].unique()):
            places = given.loc[given["item"] == clashing[0], [fact, "source", "unit", "row"]]
            # Long texts are shown from shortly before the place where they part.
            at = max(0, len(shared_start(places[fact].tolist())) - 30)
            shown = (f"{x[at : at + 60]!r} in {s}, {u} {n}" for x, s, u, n in places.to_numpy()[:3])
            raise InputError(
                f"Rows of one item differ, for {list_some(clashing, 20)}: the {fact} of item "
                f"{clashing[0]!r} is {' but '.join(shown)}. Correct the rows, in case ratings have "
                "slipped. If it takes several columns to name an item, list them in columns."
            )
        items[fact] = items["item"].map(given.set_index("item")[fact]).fillna("")
    if "group" in items:
        items["group"] = items["group"].where(items["group"] != "", "item " + items["item"])
    return items


def text_rows(texts: Layout, rated: Layout, rows: pd.DataFrame) -> pd.DataFrame:
    """Give each row of a table of texts the item or items that it belongs to, among `rows`."""
    table, found = texts.table, item_rows(texts, alone=True)
    wanted = pd.DataFrame({"item": rows["item"], "join": rows.get("join", rows["item"])})
    found = found.assign(join=found.get("join", found["item"] if "item" in texts.roles else ""))
    matched = found["join"].isin(wanted["join"].unique()) & (found["join"] != "")
    if not matched.any():
        shared = [key for key in texts.unused if key in rated.table.columns]
        raise question(
            table,
            f"it names none of the rated items ({list_some(rows['item'].unique(), 3)}). Name them alike "
            "in both, or name the columns that match, as in {join: [IN_RATINGS, IN_TEXTS]}.",
            *(paste(f"If {key!r} matches in both", {"join": key}) for key in shared[:3]),
        )
    note(f"Texts come from {count(matched.sum(), 'row')} of {table.source}.")
    if not matched.all():
        note(f"Its other rows match no rated item: {table.rows(found.index[~matched])}.")
    joined = found[matched].drop(columns="item").merge(wanted.drop_duplicates(), on="join")
    if len(lacking := rows.loc[~rows["item"].isin(joined["item"].unique()), "item"].unique()):
        warn(f"{table.source} has no row for {count(len(lacking), 'item')}: {list_some(lacking)}.")
    return joined
