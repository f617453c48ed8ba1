"""From one or more files, in any layout, to checked ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, count, some
from paws_utils._core.notes import note, remarks, warn
from paws_utils._core.parameters import as_list, as_mapping
from paws_utils._tables import Source, row_list, shown_source, translate
from paws_utils.ratings._rubric import Ratings, Rubric, load_rubric
from paws_utils.ratings._sheets import cells as checks
from paws_utils.ratings._sheets import sources
from paws_utils.ratings._sheets.cells import filled_cells, is_missing, item_facts, item_rows
from paws_utils.ratings._sheets.headers import parse_choices
from paws_utils.ratings._sheets.layout import Layout
from paws_utils.ratings._sheets.sources import starter_rubric

SAMPLE_NAME = "the sample"
# With more than this share of a dimension off its scale, the rubric is the likelier fault.
_MISFIT_SHARE = 0.05


def load_ratings(
    ratings: Source | Sequence[Source] | Mapping[str, Source] = "sample",
    rubric: str | Path | Mapping[str, Any] | Rubric = "ulpc",
    *,
    columns: Mapping[str, Any] | str = "",
    sheets: Sequence[str] | str = "",
    texts: Source = "",
    missing: Sequence[str | float] | str = "",
) -> Ratings:
    """Read ratings in any layout: "sample", a file, a DataFrame, a folder, or one for each rater.

    `columns` names the columns that are not recognised, `sheets` the worksheets to read, `texts`
    a second table to join on item, and `missing` the codes that stand for no rating.

    >>> marks = pd.DataFrame({"item": [1, 2], "correctness_R1": [5, 1], "correctness_R2": [4, 1]})
    >>> load_ratings(marks, "mohler").raters
    ['R1', 'R2']
    """
    rubric = load_rubric(rubric)
    choices = parse_choices(as_mapping(columns, "columns"), rubric)
    files = sources.find_files(ratings)
    wanted = [str(name) for name in as_list(sheets, "sheets")]
    with remarks() as said:
        read = sources.read_layouts(files, rubric, choices, wanted)
        layouts = [layout for layout, _ in read]
        text_sheets = [sources.read_texts(t, rubric, choices) for t in as_list(texts, "texts")]
        sources.check_choices(choices, [layout.table for layout in layouts + text_sheets])
        table, items = _read(read, text_sheets, rubric, as_list(missing, "missing"))
        present = set(table["dimension"].unique())
        if absent := [each.name for each in rubric.dimensions if each.name not in present]:
            warn(f"The rubric has dimensions with no ratings: {some(absent, 10)}.")
        used = Rubric(rubric.name, tuple(x for x in rubric.dimensions if x.name in present))
        names = [SAMPLE_NAME if data is sources.SAMPLE else shown_source(data) for data, _ in files]
        if SAMPLE_NAME in names:
            note("The sample only shows the method: it says nothing of how well people agree.")
        found = Ratings(table, items, used, some(dict.fromkeys(names)))
        summary = _sum_up(found, layouts)
    return replace(found, notes=[summary, *said.notes], warnings=said.warnings)


def _read(
    read: list[tuple[Layout, str]], text_sheets: list[Layout], rubric: Rubric, missing: list[Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one row a rating, and one row an item."""
    layouts = [layout for layout, _ in read]
    checks.check_guessed_items(read)
    alone = len(read) == 1 and not layouts[0].roles.keys() & {"rater", "dimension"}
    rows = [item_rows(layout, numbered=alone) for layout in layouts]
    if any("item" not in x.roles and not x.row_for_each_rater for x in layouts):
        warn(
            "No column names the items, so they go by their place or their text, as in "
            f"{rows[0]['item'].iloc[0]!r}. Add a column called item before anyone fills in a queue."
        )
    parts = (
        filled_cells(x, own["item"], rater) for (x, rater), own in zip(read, rows, strict=True)
    )
    table = _checked(pd.concat(parts, ignore_index=True), rubric, missing, layouts)
    every_row = pd.concat(rows, ignore_index=True)
    rated = every_row["item"].isin(table["item"].unique())
    for (source, unit), unrated in every_row[~rated].groupby(["source", "unit"], sort=False):
        left_out = row_list(str(unit), unrated["row"], 10)
        note(f"Left out of {source}, as nobody rated the item: {left_out}.")
    facts = [every_row[rated], *(_text_rows(layout, table["item"]) for layout in text_sheets)]
    return table, item_facts(pd.concat(facts, ignore_index=True))


def _checked(
    cells: pd.DataFrame, rubric: Rubric, codes: list[Any], layouts: list[Layout]
) -> pd.DataFrame:
    """Return one row a rating, or list every faulty cell."""
    coded = is_missing(cells["text"], codes)
    cells["text"] = translate(cells["text"], layouts[0].words)
    blank = coded | is_missing(cells["text"], codes)
    if blank.any():
        note(f"Missing ratings: {count(blank.sum(), 'cell')} blank or coded as missing.")
    cells = cells[~blank]
    names = {text: rubric.find(text) for text in cells["dimension"].unique()}
    if strange := [text for text, dimension in names.items() if text and not dimension]:
        foreign = cells["dimension"].isin(strange)
        text = f"The rubric {rubric.name} has no dimension {some(map(repr, strange), 10)}"
        if foreign.all():
            raise InputError(f"{layouts[0].table.source}: {text}. {starter_rubric(layouts)}")
        first = cells[foreign].iloc[0]
        warn(
            f"{text}. Left out for this: {count(foreign.sum(), 'rating')}, the first in "
            f"{first['source']}, {first['unit']} {first['row']}."
        )
        cells = cells[~foreign]
    if cells.empty:
        raise InputError(f"{layouts[0].table.source} has no rating yet: every such cell is blank.")
    known = {text: dimension.name if dimension else "" for text, dimension in names.items()}
    cells = checks.with_values(cells.assign(dimension=cells["dimension"].map(known)))
    faults = checks.find_faults(cells, rubric)
    if len(faults):
        off = cells.loc[faults.index[faults.str.startswith("is off")], "dimension"].value_counts()
        misfit = (off[off > 2] / cells["dimension"].value_counts() > _MISFIT_SHARE).any()
        starter = f"\n{starter_rubric(layouts)}" if misfit else ""
        raise InputError(checks.list_faults(cells, faults) + starter)
    again = cells.duplicated(["item", "rater", "dimension"])
    for (source, unit), rows in cells[again].groupby(["source", "unit"], sort=False)["row"]:
        where = row_list(str(unit), rows.unique(), 10)
        warn(f"Ratings that repeat earlier ones were counted once: {source}, {where}.")
    return cells.loc[~again, ["item", "rater", "dimension", "value"]].reset_index(drop=True)


def _text_rows(layout: Layout, items: "pd.Series[str]") -> pd.DataFrame:
    rows, source = item_rows(layout), layout.table.source
    matched = rows["item"].isin(items.unique())
    if not matched.any():
        raise InputError(
            f"{source} has none of the rated items. It has {some(rows['item'], 3)}, and the "
            f"ratings have {some(items.unique(), 3)}. Name the items alike in both."
        )
    note(f"Texts come from {count(matched.sum(), 'row')} of {source}.")
    if not matched.all():
        note(f"Its other rows match no rated item: {layout.table.rows(rows.index[~matched])}.")
    if len(lacking := items[~items.isin(rows["item"])].unique()):
        warn(f"{source} has no row for {count(len(lacking), 'item')}: {some(lacking)}.")
    return rows[matched]


def _sum_up(ratings: Ratings, layouts: list[Layout]) -> str:
    """Check that there is agreement to measure, and say what was read."""
    sizes = ratings.table.groupby(["item", "dimension"], sort=False).size()
    if sizes.max() < 2:
        raise InputError(
            f"No item has ratings from two raters. {' '.join(x.describe() for x in layouts)} The "
            f"raters are {some(ratings.raters)}. Give all raters' files, or name the columns, as "
            "in columns: {item: HEADER, rater: HEADER}."
        )
    if len(once := sizes[sizes == 1]):
        warn(
            f"Only one rating was given in {count(len(once), 'cell')}, of the items "
            f"{some(once.index.unique('item'))}. Such a cell shows no agreement, and its gold "
            "value is that rating."
        )
    if ratings.provenance:
        warn(f"These ratings are marked as {ratings.provenance}.")
    return (
        f"Read {count(len(ratings.table), 'rating')} of {count(len(ratings.items), 'item')} on "
        f"{count(len(ratings.rubric.dimensions), 'dimension')}, by "
        f"{count(len(ratings.raters), 'rater')} ({some(ratings.raters, 8)})."
    )
