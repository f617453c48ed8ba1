"""From one or more files, in any layout, to checked ratings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, count, some
from paws_utils._core.parameters import as_list
from paws_utils._core.paths import shown_path
from paws_utils._tables import row_list
from paws_utils.ratings._rubric import Ratings, Rubric, load_rubric
from paws_utils.ratings._sheets import sources
from paws_utils.ratings._sheets.cells import (
    filled_cells,
    find_faults,
    is_missing,
    item_facts,
    item_rows,
    list_faults,
    with_values,
)
from paws_utils.ratings._sheets.headers import parse_choices
from paws_utils.ratings._sheets.layout import Layout
from paws_utils.ratings._sheets.starter import starter_rubric

# With more than this share of a dimension off its scale, the rubric is the likelier fault.
_MISFIT_SHARE = 0.05


def load_ratings(
    ratings: object = "sample",
    rubric: str | Path | Mapping[str, Any] | Rubric = "ulpc",
    *,
    columns: object = "",
    sheets: object = "",
    texts: str | Path = "",
    missing: object = "",
) -> Ratings:
    """Read ratings from "sample", a file, a folder, a list of files, or a mapping of rater to file.

    `columns` names the columns that are not recognised, `sheets` the worksheets to read, `texts`
    a second file to join on item, and `missing` the codes that stand for no rating.
    """
    rubric = load_rubric(rubric)
    choices = parse_choices(columns, rubric)
    files = sources.find_files(ratings)
    notes: list[str] = []
    warnings: list[str] = []
    wanted = [str(name) for name in as_list(sheets, "sheets")]
    read = sources.read_layouts(files, rubric, choices, wanted, notes, warnings)
    layouts = [layout for layout, _ in read]
    text_sheet = [sources.read_texts(texts, rubric, choices)] if texts else []
    sources.check_choices(choices, layouts + text_sheet)

    alone = len(read) == 1 and "rater" not in layouts[0].roles
    rows = [item_rows(x, numbered=alone and "dimension" not in x.roles) for x in layouts]
    if any("item" not in layout.roles for layout in layouts):
        warnings.append(
            "No column names the items, so they go by their place or their text, as in "
            f"{rows[0]['item'].iloc[0]!r}. Add a column called item before anyone fills in a queue."
        )
    cells = pd.concat(
        [filled_cells(x, own["item"], rater) for (x, rater), own in zip(read, rows, strict=True)],
        ignore_index=True,
    )
    table = _checked(cells, rubric, as_list(missing, "missing"), layouts, notes, warnings)
    every_row = pd.concat(rows, ignore_index=True)
    rated = every_row["item"].isin(table["item"].unique())
    for (source, unit), unrated in every_row[~rated].groupby(["source", "unit"], sort=False):
        left_out = row_list(str(unit), unrated["row"], 10)
        notes.append(f"Left out of {source}, as nobody rated the item: {left_out}.")
    facts = [every_row[rated], *(_text_rows(x, table["item"], notes, warnings) for x in text_sheet)]
    items = item_facts(pd.concat(facts, ignore_index=True))

    present = set(table["dimension"].unique())
    if absent := [each.name for each in rubric.dimensions if each.name not in present]:
        warnings.append(f"The rubric has dimensions with no ratings: {some(absent, 10)}.")
    used = Rubric(rubric.name, tuple(each for each in rubric.dimensions if each.name in present))
    name = some("the sample" if p == sources.SAMPLE else shown_path(p) for p in files)
    if sources.SAMPLE in files:
        notes.append("The sample only shows the method: it says nothing of how well people agree.")
    found = Ratings(table, items, used, name, notes, warnings)
    _sum_up(found, layouts)
    return found


def _checked(
    cells: pd.DataFrame,
    rubric: Rubric,
    codes: list[object],
    layouts: list[Layout],
    notes: list[str],
    warnings: list[str],
) -> pd.DataFrame:
    """Return one row a rating, or list every faulty cell."""
    blank = is_missing(cells["text"], codes)
    if blank.any():
        notes.append(f"Missing ratings: {count(blank.sum(), 'cell')} blank or coded as missing.")
    cells = cells[~blank]
    names = {text: rubric.find(text) for text in cells["dimension"].unique()}
    if strange := [text for text, dimension in names.items() if text and not dimension]:
        foreign = cells["dimension"].isin(strange)
        text = f"The rubric {rubric.name} has no dimension {some(map(repr, strange), 10)}"
        if foreign.all():
            raise InputError(f"{layouts[0].table.source}: {text}. {starter_rubric(layouts)}")
        first = cells[foreign].iloc[0]
        warnings.append(
            f"{text}. Left out for this: {count(foreign.sum(), 'rating')}, the first in "
            f"{first['source']}, {first['unit']} {first['row']}."
        )
        cells = cells[~foreign]
    if cells.empty:
        raise InputError(f"{layouts[0].table.source} has no rating yet: every such cell is blank.")
    known = {text: dimension.name if dimension else "" for text, dimension in names.items()}
    cells = with_values(cells.assign(dimension=cells["dimension"].map(known)))
    faults = find_faults(cells, rubric)
    if len(faults):
        off = cells.loc[faults.index[faults.str.startswith("is off")], "dimension"].value_counts()
        misfit = (off[off > 2] / cells["dimension"].value_counts() > _MISFIT_SHARE).any()
        starter = f"\n{starter_rubric(layouts)}" if misfit else ""
        raise InputError(list_faults(cells, faults) + starter)
    again = cells.duplicated(["item", "rater", "dimension"])
    for (source, unit), rows in cells[again].groupby(["source", "unit"], sort=False)["row"]:
        where = row_list(str(unit), rows.unique(), 10)
        warnings.append(f"Ratings that repeat earlier ones were counted once: {source}, {where}.")
    return cells.loc[~again, ["item", "rater", "dimension", "value"]].reset_index(drop=True)


def _text_rows(
    layout: Layout, items: "pd.Series[str]", notes: list[str], warnings: list[str]
) -> pd.DataFrame:
    rows, source = item_rows(layout), layout.table.source
    matched = rows["item"].isin(items.unique())
    if not matched.any():
        raise InputError(
            f"{source} has none of the rated items. It has {some(rows['item'], 3)}, and the "
            f"ratings have {some(items.unique(), 3)}. Name the items alike in both."
        )
    notes += [f"Texts come from {count(matched.sum(), 'row')} of {source}.", *layout.table.notes]
    if not matched.all():
        notes.append(
            f"Its other rows match no rated item: {layout.table.rows(rows.index[~matched])}."
        )
    if len(lacking := items[~items.isin(rows["item"])].unique()):
        warnings.append(f"{source} has no row for {count(len(lacking), 'item')}: {some(lacking)}.")
    return rows[matched]


def _sum_up(ratings: Ratings, layouts: list[Layout]) -> None:
    sizes = ratings.table.groupby(["item", "dimension"], sort=False).size()
    if sizes.max() < 2:
        raise InputError(
            f"No item has ratings from two raters. {' '.join(x.describe() for x in layouts)} The "
            f"raters are {some(ratings.raters)}. Give all raters' files, or name the columns, as "
            "in columns: {item: HEADER, rater: HEADER}."
        )
    ratings.notes.insert(
        0,
        f"Read {count(len(ratings.table), 'rating')} of {count(len(ratings.items), 'item')} on "
        f"{count(len(ratings.rubric.dimensions), 'dimension')}, by "
        f"{count(len(ratings.raters), 'rater')} ({some(ratings.raters, 8)}).",
    )
    if len(once := sizes[sizes == 1]):
        ratings.warnings.append(
            f"Only one rating was given in {count(len(once), 'cell')}, of the items "
            f"{some(once.index.unique('item'))}. Such a cell shows no agreement, and its gold "
            "value is that rating."
        )
    if ratings.provenance:
        ratings.warnings.append(f"These ratings are marked as {ratings.provenance}.")
