"""From one or more files, in any layout, to checked ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.checks import Names, Options, Text, Values, checked
from paws_utils._core.errors import InputError, count, list_some, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils._tables import Source, answers_go_in, row_list, shown_source
from paws_utils.ratings._ratings import ITEM_FACTS, Ratings
from paws_utils.ratings._rubric import Rubric, load_rubric
from paws_utils.ratings._sheets import cells, items, sources
from paws_utils.ratings._sheets.headers import Choices, parse_choices
from paws_utils.ratings._sheets.layout import Layout
from paws_utils.ratings._sheets.raters import without_derived

SAMPLE_NAME = "the sample"
Sources = Source | Sequence[Source] | Mapping[str, Source]


@checked
def load_ratings(
    ratings: Sources = "sample",
    rubric: str | Path | Mapping[str, Any] | Rubric = "ulpc",
    *,
    columns: Options = {},
    sheets: Names = (),
    texts: Values = (),
    missing: Names = (),
    repeats: Text = "",
    exclude_raters: Names = (),
    keep: Names = (),
    machines: Sources = "",
) -> Ratings:
    """Read ratings in any layout: "sample", a file, a DataFrame, a folder, or one for each rater.

    `columns` names the columns that are not recognised, `sheets` the worksheets to read, `texts`
    a second table to join on the item, and `missing` the codes that stand for no rating. Where a
    rater rated an item again, `repeats` takes the "mean" or the "first"; without it, ratings that
    differ are an error. `exclude_raters` are left out, and `keep` names more columns for `items`.
    `machines` are raters of this sheet that are models, their own files, or 08_indices's folder.

    >>> marks = pd.DataFrame({"item": [1, 2], "correctness_R1": [5, 1], "correctness_R2": [4, 1]})
    >>> load_ratings(marks, "mohler").raters
    ['R1', 'R2']
    """
    given = {"ratings": ratings, "rubric": rubric, "columns": columns, "sheets": sheets}
    given |= {"texts": texts, "missing": missing, "repeats": repeats}
    rubric = load_rubric(rubric)
    choices = parse_choices(columns, keep, rubric)
    if (repeats := repeats.lower()) not in ("", "mean", "first"):
        raise unknown("value of repeats", repeats, ("mean", "first"))
    files = sources.find_files(ratings)
    with remarks() as said, answers_go_in("columns", columns):
        layouts = sources.read_layouts(files, rubric, choices, sheets)
        text_sheets = [sources.read_texts(data, choices) for data in texts]
        sources.check_choices(choices, layouts + text_sheets)
        filled, rows = _cells(layouts, rubric, choices, missing)
        models, model_files = sources.find_machines(machines, filled["rater"].unique())
        is_model = _by(filled, models)
        if (left_out := _by(filled, exclude_raters)).any():
            who = list_some(filled.loc[left_out, "rater"].unique(), 10)
            note(f"Left out, as asked: {count(left_out.sum(), 'rating')} by {who}.")
        if (people := filled[~is_model & ~left_out]).empty:
            raise InputError("Every rater is excluded or a machine. Leave two people or more.")
        people = _raters_only(people, layouts, rubric, choices)
        table, repeated = cells.checked(people, rubric, repeats)
        present = set(table["dimension"].unique())
        if absent := [each.name for each in rubric.dimensions if each.name not in present]:
            warn(f"The rubric has dimensions with no ratings: {list_some(absent, 10)}.")
        names = [SAMPLE_NAME if data is sources.SAMPLE else shown_source(data) for data, _ in files]
        found = Ratings(
            table,
            _items(rows, table, layouts[0], text_sheets, choices),
            replace(rubric, dimensions=tuple(x for x in rubric.dimensions if x.name in present)),
            list_some(dict.fromkeys(names)),
            repeated=repeated,
            anonymous=bool((people["by"] == "nobody").any()),
            parameters=given | {"exclude_raters": exclude_raters},
        )
        summary = _sum_up(found, layouts)
        by_models = [filled[is_model]] if is_model.any() else []
        if model_files:
            choices = replace(choices, whose="machines")
            layouts = sources.read_layouts(model_files, rubric, choices, [])
            by_models.append(_cells(layouts, rubric, choices, missing)[0])
        if by_models:
            every = pd.concat(by_models, ignore_index=True)
            table, _ = cells.checked(every, rubric, repeats, machines=True)
            found = replace(found, machines=_beside_people(table, found))
    return replace(found, notes=[summary, *said.notes], warnings=said.warnings)


def _cells(
    layouts: list[Layout], rubric: Rubric, choices: Choices, codes: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the cells that hold a rating, and what each row says of its item."""
    alone = len(layouts) == 1 and not layouts[0].roles.keys() & {"rater", "dimension"}
    rows, parts = [], []
    for layout in layouts:
        items.find_item(layout, alone=alone)
        rows.append(items.item_rows(layout, alone=alone))
        parts.append(cells.filled_cells(layout, rows[-1]["item"]))
        note(layout.describe())
        if "item" not in layout.roles and not layout.row_for_each_rater:
            warn(
                "No column names the items, so they go by their place or their text. Add a column "
                "called item before anyone fills in a queue."
            )
        if choices.whose == "people":
            _warn_of_unread_numbers(layout, rubric)
    filled = cells.parsed(pd.concat(parts, ignore_index=True), rubric, choices.words, codes)
    return filled, pd.concat(rows, ignore_index=True)


def _warn_of_unread_numbers(layout: Layout, rubric: Rubric) -> None:
    """Points of a scale among the ratings may be ratings under a misspelt header."""
    keys = list(layout.table.columns)
    near = set(keys[max(min(map(keys.index, layout.slots)) - 1, 0) :]) & set(layout.numbers)
    unread = [
        layout.numbers[key].dropna() for key in layout.unused if key in near and "." not in key
    ]
    fitting = (x for x in unread if any(scale.allows(x).all() for scale in rubric.scales))
    if doubtful := [str(column.name) for column in fitting if column.nunique() > 1]:
        warn(
            f"{layout.table.source} has numbers that were not read: "
            f"{list_some(layout.table.labels(doubtful), 10)}. If they are ratings, correct the header "
            "or the rubric; if not, list them in columns, as in {ignore: [HEADER]}."
        )


def _raters_only(
    filled: pd.DataFrame, layouts: list[Layout], rubric: Rubric, choices: Choices
) -> pd.DataFrame:
    """Keep the raters that the user listed, or else those who are not worked out from the rest."""
    in_order = [name or x.rater for x in layouts for _, name in x.slots.values()]
    listed = [rater for _, dimension, rater in choices.ratings if not dimension]
    if listed and set(listed) <= set(in_order):
        if unlisted := [name for name in dict.fromkeys(in_order) if name not in listed]:
            note(f"Left out, as not among the raters in columns: {list_some(unlisted)}.")
        return filled[~filled["rater"].isin(unlisted)]
    if choices.ratings:
        return filled
    return without_derived(filled, in_order, layouts[0].table, rubric)


def _by(filled: pd.DataFrame, raters: Sequence[str]) -> "pd.Series[bool]":
    """Tell which cells these raters filled in."""
    known, wanted = (cells.rater_keys(pd.Series(x, dtype="str")) for x in (filled["rater"], raters))
    for name in wanted.index[~wanted.isin(known)]:
        raise unknown("rater", raters[name], filled["rater"].unique())
    return known.isin(wanted)


def _items(
    rows: pd.DataFrame, table: pd.DataFrame, layout: Layout, texts: list[Layout], choices: Choices
) -> pd.DataFrame:
    """Return one row for each item that has a rating."""
    rated = rows["item"].isin(table["item"].unique())
    for (source, unit), unrated in rows[~rated].groupby(["source", "unit"], sort=False):
        left_out = row_list(str(unit), unrated["row"], 10)
        note(f"Left out of {source}, as nobody rated the item: {left_out}.")
    facts = [rows[rated], *(items.text_rows(each, layout, rows[rated]) for each in texts)]
    found = items.item_facts(pd.concat(facts, ignore_index=True), (*ITEM_FACTS, *choices.keep))
    return found.rename(columns=choices.keep)


def _beside_people(machines: pd.DataFrame, people: Ratings) -> pd.DataFrame:
    """Keep the machines' ratings of the cells that people rated."""
    is_person = cells.rater_keys(machines["rater"]).isin(cells.rater_keys(people.table["rater"]))
    if len(both := machines.loc[is_person, "rater"].unique()):
        raise InputError(
            f"Both the ratings and the machines have the rater {list_some(both)}. If that is a model, "
            "give its name in machines, in place of a file. If not, rename the machine."
        )
    shared = machines.merge(people.table[["item", "dimension"]].drop_duplicates())
    for name in sorted(set(machines["rater"]) - set(shared["rater"])):
        raise InputError(
            f"The machine {name} rated nothing that people did. It has the items "
            f"{list_some(machines.loc[machines['rater'] == name, 'item'].unique(), 3)}, and they have "
            f"{list_some(people.items['item'], 3)}. Name the items and dimensions alike in both."
        )
    names = list_some(shared["rater"].unique(), 8)
    note(f"Kept apart from the people's: {count(len(shared), 'rating')} by machines ({names}).")
    if spare := len(machines) - len(shared):
        note(f"Left out, as no person rated the same: {count(spare, 'rating')} by machines.")
    return shared


def _sum_up(ratings: Ratings, layouts: list[Layout]) -> str:
    """Check that there is agreement to measure, and say what was read."""
    sizes = ratings.table.groupby(["item", "dimension"], sort=False).size()
    if sizes.max() < 2:
        raise InputError(
            f"No item has ratings from two raters. {' '.join(x.describe() for x in layouts)} The "
            f"raters are {list_some(ratings.raters)}. Give all raters' files, or name the columns, as "
            "in columns: {item: HEADER, rater: HEADER}."
        )
    if len(once := sizes[sizes == 1]):
        warn(
            f"Only one rating was given in {count(len(once), 'cell')}, of the items "
            f"{list_some(once.index.unique('item'))}. Such a cell shows no agreement, and its gold "
            "value is that rating."
        )
    if ratings.provenance:
        demonstration = "This is a demonstration on the sample. " * (ratings.name == SAMPLE_NAME)
        warn(f"{demonstration}These ratings are marked as {ratings.provenance}.")
    return (
        f"Read {count(len(ratings.table), 'rating')} of {count(len(ratings.items), 'item')} on "
        f"{count(len(ratings.rubric.dimensions), 'dimension')}, by "
        f"{count(len(ratings.raters), 'rater')} ({list_some(ratings.raters, 8)})."
    )
