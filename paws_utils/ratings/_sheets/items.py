"""What names each item, and what the sheets and a table of texts say about it.

Stored queues and gold refer to items by these ids, so the rules that make them must not change.
"""

from dataclasses import replace

import pandas as pd

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.fingerprint import fingerprint
from paws_utils._core.notes import note, warn
from paws_utils._tables import (
    Table,
    id_keys,
    is_among,
    once_for_each,
    paste,
    question,
    row_list,
    shared_start,
)
from paws_utils.ratings._ratings import ITEM_FACTS
from paws_utils.ratings._sheets.columns import RatedSheet
from paws_utils.ratings._sheets.questions import ask_for_roles

_TEXTS = ("target", "response")
_SAY_NOTHING_OF_THE_ITEM = ("item", "rater", "dimension", "ignore", "status")
_ADD_AN_ITEM_COLUMN = (
    "Add a column called item before anyone fills in a queue, so that rows can be sorted and added."
)


def as_names(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Spell each name in one way. macOS may store an accent as a character of its own."""
    return once_for_each(cells, lambda names: id_keys(names).str.normalize("NFC"))


def item_ids(table: Table, keys: list[str]) -> "pd.Series[str]":
    """Name each row's item by these columns, as "S1 / 2", or else by its place, as "line 2"."""
    if not keys:
        return f"{table.unit} " + table.frame.index.to_series().astype("str")
    parts = table.frame[keys].apply(as_names)
    if len(keys) == 1:
        return parts[keys[0]]
    # A blank part was merged with the cell above it.
    filled = parts.where(parts != "").ffill().fillna("")
    names = filled.iloc[:, 0].str.cat(filled.iloc[:, 1:], sep=" / ")
    return names.where((parts != "").any(axis=1), "")


def _columns_before_ratings(sheet: RatedSheet) -> list[str]:
    keys = list(sheet.table.columns)
    first = next((place for place, key in enumerate(keys) if key in sheet.ratings), 0)
    before = set(keys[:first])
    return [key for key in sheet.unread if key in before]


def _add_item_columns(sheet: RatedSheet) -> None:
    """Where no header names the item, take the keys of JSON records, or the leading columns."""
    table, first = sheet.table, next(iter(sheet.table.columns))
    if table.unit == "record" and table.row_names is not None:
        sheet.table = replace(table, frame=table.frame.assign(id=table.row_names))
        sheet.roles["item"] = ["id"]
    elif table.unit == "record" and not table.columns[first].name:
        sheet.roles["item"] = [first]
    elif keys := _columns_before_ratings(sheet):
        sheet.roles["item"] = keys


def _row_items(sheet: RatedSheet) -> "pd.Series[str]":
    """Name each row's item. An id that stands for different texts, as a student's, gets the row."""
    table, keys = sheet.table, sheet.roles.get("item", [])
    ids = item_ids(table, keys)
    repeated = ids.duplicated(keep=False)
    if not repeated.any():
        return ids
    texts = {role: _spelling(sheet.role(role)[repeated]) for role in _TEXTS if role in sheet.roles}
    rows = pd.DataFrame({"item": ids[repeated], **texts})
    # A list of ratings may be the only leading column, and equal lists do not make one item.
    if not any(rating.startswith(f"{key}.") for key in keys for rating in sheet.ratings):
        rows = rows[(rows[list(texts)] != "").any(axis=1)]
        if rows.drop_duplicates()["item"].is_unique:
            return ids
    places = item_ids(table, [])[rows.index]
    ids = ids.copy()
    ids[rows.index] = (rows["item"] + " / " + places).where(rows["item"] != "", places)
    warn(
        f"In {table.source}, different rows have the same "
        f"{list_some(table.labels(keys))}. Each is an item of its own, named as in "
        f"{ids[rows.index[0]]!r}. {_ADD_AN_ITEM_COLUMN}"
    )
    return ids


def find_items(sheet: RatedSheet, *, row_is_item: bool, by_columns: bool) -> "pd.Series[str]":
    """Return each row's item, and add the columns that name it to the sheet's roles.

    With `row_is_item`, one row holds all ratings of an item. `by_columns` is false where the user
    has said that no column names the items.
    """
    if by_columns and "item" not in sheet.roles:
        leading = _columns_before_ratings(sheet)
        _add_item_columns(sheet)
        if sheet.roles.get("item") == leading:
            _check_leading_columns(sheet, row_is_item)
    if "item" not in sheet.roles:
        basis = "place in the file" if row_is_item else "text"
        warn(f"No column names the items, so they go by their {basis}. {_ADD_AN_ITEM_COLUMN}")
    if row_is_item:
        return _row_items(sheet)
    if "item" in sheet.roles:
        return item_ids(sheet.table, sheet.roles["item"])
    if "response" not in sheet.roles:
        problem = "no column names the item. If none of these does, add one called item."
        raise ask_for_roles(sheet, problem, "item", *_TEXTS)
    texts = zip(*(sheet.role(role) for role in _TEXTS if role in sheet.roles), strict=True)
    ids = [f"text {fingerprint(*map(str.split, pair))[:10]}" for pair in texts]
    return pd.Series(ids, sheet.table.frame.index, dtype="str")


def _check_leading_columns(sheet: RatedSheet, row_is_item: bool) -> None:
    """Ask which columns name the item, if those before the ratings are not the only reading."""
    keys = sheet.roles["item"]
    if len(keys) == 1:
        rivals = sheet.unread[:7] if "rater" in sheet.roles else []
        is_clear = not any(_could_name_items(sheet, [key]) for key in rivals)
    elif row_is_item and "response" not in sheet.roles:
        # Sentences among these columns are likely the texts, which would be lost in an id.
        spaces = sheet.table.frame[keys].head(100).apply(lambda cells: cells.str.count(" "))
        is_clear = bool((spaces.median() < 2).all()) and _could_name_items(sheet, keys)
    else:
        is_clear = row_is_item
    if not is_clear:
        del sheet.roles["item"]
        problem = "which columns name the item, and which hold its texts? None is called item."
        raise ask_for_roles(sheet, problem, "item", *_TEXTS)


def _could_name_items(sheet: RatedSheet, keys: list[str]) -> bool:
    """Tell whether some columns tell apart the rows of one rater and dimension."""
    ids = item_ids(sheet.table, keys)
    if (ids == "").any() or ("rater" in sheet.roles and ids.is_unique):
        return False
    others: dict[str, pd.Series[str]] = {
        role: sheet.role(role) for role in ("rater", "dimension") if role in sheet.roles
    }
    return not pd.DataFrame(others | {"item": ids}).duplicated().any()


def row_facts(sheet: RatedSheet, items: "pd.Series[str]") -> pd.DataFrame:
    """Return each row's item, what the row says of that item, and where the row stands."""
    rows = pd.DataFrame({"item": items})
    for role in sheet.roles:
        if role in (*_TEXTS, "provenance"):
            rows[role] = sheet.role(role)
        elif role not in _SAY_NOTHING_OF_THE_ITEM:
            rows[role] = as_names(sheet.role(role))
    return rows.assign(source=sheet.table.source, unit=sheet.table.unit, row=rows.index)


def rated_rows(rows: pd.DataFrame, rated_items: "pd.Series[str]") -> pd.DataFrame:
    """Keep the rows whose item has a rating, and say which are left out."""
    is_rated = is_among(rows["item"], rated_items)
    for (source, unit), unrated in rows[~is_rated].groupby(["source", "unit"], sort=False):
        left_out = row_list(str(unit), unrated["row"], 10)
        note(f"Left out of {source}, as nobody rated the item: {left_out}.")
    return rows[is_rated]


def joined_texts(texts: RatedSheet, ratings: RatedSheet, rows: pd.DataFrame) -> pd.DataFrame:
    """Give each row of a table of texts to the items among `rows` that it belongs to."""
    table = texts.table
    found = row_facts(texts, item_ids(table, texts.roles.get("item", [])))
    if "join" not in found:
        found["join"] = found["item"] if "item" in texts.roles else ""
    wanted = pd.DataFrame({"item": rows["item"], "join": rows.get("join", rows["item"])})
    matched = is_among(found["join"], wanted["join"]) & (found["join"] != "")
    if not matched.any():
        shared = [key for key in texts.unread if key in ratings.table.columns]
        raise question(
            table,
            f"it names none of the rated items ({list_some(rows['item'].unique(), 3)}). Give the "
            "items the same ids in both files, or name the columns that match, as in columns: "
            "{join: [HEADER_IN_RATINGS, HEADER_IN_TEXTS]}.",
            *(paste(f"If {key!r} matches in both", {"join": key}) for key in shared[:3]),
        )
    note(f"Texts come from {matched.sum():,} of the {count(len(found), 'row')} of {table.source}.")
    joined = found[matched].drop(columns="item").merge(wanted.drop_duplicates(), on="join")
    if len(lacking := rows.loc[~is_among(rows["item"], joined["item"]), "item"].unique()):
        warn(f"{table.source} has no row for {count(len(lacking), 'item')}: {list_some(lacking)}.")
    return joined


def item_table(rows: pd.DataFrame, keep: dict[str, str]) -> pd.DataFrame:
    """Return one row an item. An item's rows may leave a fact blank, but not differ in it."""
    codes, names = pd.factorize(rows["item"])
    items, rows = pd.DataFrame({"item": names}), rows.assign(code=codes)
    for fact in [fact for fact in (*ITEM_FACTS, *keep) if fact in rows]:
        stated = rows[rows[fact].fillna("") != ""].drop_duplicates(["code", fact])
        _refuse_differing(stated[stated.duplicated("code", keep=False)], fact)
        first = stated.drop_duplicates("code").set_index("code")[fact]
        items[fact] = first.reindex(items.index).fillna("")
    if "group" in items:
        items["group"] = items["group"].where(items["group"] != "", "item " + items["item"])
    return items.rename(columns=keep)


def _spelling(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Return what copies of a text share that differ only in spaces or in the form of a letter."""
    return texts.str.normalize("NFKC").str.replace(r"\s+", "", regex=True)


def _refuse_differing(rows: pd.DataFrame, fact: str) -> None:
    rows = rows.assign(spelling=_spelling(rows[fact])).drop_duplicates(["item", "spelling"])
    if not len(items := rows.loc[rows.duplicated("item"), "item"].unique()):
        return
    versions = rows.loc[rows["item"] == items[0], [fact, "source", "unit", "row"]]
    # Long texts are shown from shortly before the place where they part.
    start = max(0, len(shared_start(versions[fact].tolist())) - 30)
    shown = [
        f"{text[start : start + 60]!r} in {source}, {unit} {row}"
        for text, source, unit, row in versions.to_numpy()[:3]
    ]
    raise InputError(
        f"Rows of one item differ, for {list_some(items, 20)}: the {fact} of item {items[0]!r} is "
        f"{' but '.join(shown)}. Correct the rows, in case ratings have slipped. If it takes "
        "several columns to name an item, give columns: {item: [HEADER, HEADER]}."
    )
