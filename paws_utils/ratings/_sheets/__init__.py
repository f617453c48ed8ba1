"""From one or more files, in any layout, to checked ratings.

`files` finds the sheets, and `headers` and `columns` what their columns are for. `layouts` turns
each sheet into one long table, which `doubts` and `checks` then go over once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.checks import Names, Options, Text, Values, checked
from paws_utils._core.errors import InputError, count, list_some, unknown
from paws_utils._core.notes import note, remarks, warn
from paws_utils._tables import Source, answers_go_in, row_list, shown_source
from paws_utils.ratings._ratings import Ratings
from paws_utils.ratings._rubric import Rubric, load_rubric
from paws_utils.ratings._sheets import doubts, files, items
from paws_utils.ratings._sheets.checks import checked_ratings, rater_keys, with_values
from paws_utils.ratings._sheets.choices import parse_choices
from paws_utils.ratings._sheets.columns import RatedSheet
from paws_utils.ratings._sheets.layouts import long_table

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
    """Read people's ratings in any layout, and check them against a rubric.

    Parameters
    ----------
    ratings : "sample", a file, a DataFrame, a folder, a list of these, or {RATER: FILE}.
    rubric : The dimensions and their scales: a shipped rubric's name, a YAML file or a mapping.
    columns : What the columns are for, where their headers do not say, as in
        {"raters": ["KL", "MB"], "response": "Pupil answer"}.
    sheets : The worksheets to read. By default, all visible ones.
    texts : Further tables that give each item its target or response.
    missing : Codes that stand for no rating, such as ["NA", "99"].
    repeats : Where a rater rated an item more than once, take the "mean" or the "first". By
        default, such ratings are an error if they differ.
    exclude_raters : Raters to leave out.
    keep : Further columns to carry into `Ratings.items`.
    machines : Models' ratings, which are kept apart from the people's: names of raters in
        `ratings`, files of their own, or the output folder of 08_indices.

    Examples
    --------
    >>> marks = pd.DataFrame({"item": [1, 2], "correctness_R1": [5, 1], "correctness_R2": [4, 1]})
    >>> load_ratings(marks, "mohler").raters
    ['R1', 'R2']
    """
    parameters = {"ratings": ratings, "rubric": rubric, "columns": columns, "sheets": sheets}
    parameters |= {"texts": texts, "missing": missing, "repeats": repeats}
    parameters |= {"exclude_raters": exclude_raters}
    if (repeats := repeats.lower()) not in ("", "mean", "first"):
        raise unknown("value of repeats", repeats, ("mean", "first"))
    with remarks() as gathered, answers_go_in("columns", columns):
        rubric = load_rubric(rubric)
        choices = parse_choices(columns, rubric, keep)
        sources = files.find_files(ratings)
        rated_sheets = files.read_ratings(sources, rubric, choices, sheets)
        text_sheets = [files.read_texts(data, choices) for data in texts]
        files.check_named_headers(choices, rated_sheets + text_sheets)
        cells, rows = _read_cells(rated_sheets, missing)

        machine_names, machine_files = files.find_machines(machines, cells["rater"].unique())
        people = _people(cells, machine_names, exclude_raters)
        people = doubts.raters_only(people, rated_sheets, exclude_raters)
        table, repeated = checked_ratings(people, rubric, repeats)
        rows = items.rated_rows(rows, table["item"])
        joined = [items.joined_texts(sheet, rated_sheets[0], rows) for sheet in text_sheets]
        names = [SAMPLE_NAME if data is files.SAMPLE else shown_source(data) for data, _ in sources]
        found = Ratings(
            table,
            items.item_table(pd.concat([rows, *joined], ignore_index=True), choices.keep),
            _rated_dimensions(rubric, table),
            list_some(dict.fromkeys(names)),
            repeated=repeated,
            anonymous=bool((people["rater_from"] == "nothing").any()),
            parameters=parameters,
        )
        summary = _sum_up(found, rated_sheets)

        by_machines = [cells[_is_by(cells, machine_names)]] if machine_names else []
        if machine_files:
            choices = replace(choices, for_machines=True, one_value_a_row=True)
            machine_sheets = files.read_ratings(machine_files, rubric, choices)
            by_machines.append(_read_cells(machine_sheets, missing)[0])
        if by_machines:
            cells = pd.concat(by_machines, ignore_index=True)
            table, _ = checked_ratings(cells, rubric, repeats, by_machines=True)
            found = replace(found, machines=_beside_people(table, found))
    return replace(found, notes=[summary, *gathered.notes], warnings=gathered.warnings)


def _read_cells(
    sheets: list[RatedSheet], missing: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the sheets' cells that hold a rating, and what each row says of its item."""
    rubric, choices = sheets[0].rubric, sheets[0].choices
    cells, rows = [], []
    for sheet in sheets:
        doubts.refuse_misspelt_headers(sheet)
        sheet_cells, sheet_rows = long_table(sheet, is_only_sheet=len(sheets) == 1)
        cells.append(sheet_cells)
        rows.append(sheet_rows)
        if not choices.for_machines:
            doubts.warn_of_unread_numbers(sheet)
    filled = with_values(pd.concat(cells, ignore_index=True), rubric, choices, missing)
    return filled, pd.concat(rows, ignore_index=True)


def _is_by(cells: pd.DataFrame, raters: Sequence[str]) -> "pd.Series[bool]":
    """Tell which cells these raters filled in."""
    present, wanted = rater_keys(cells["rater"]), rater_keys(pd.Series(raters, dtype="str"))
    if len(absent := wanted.index[~wanted.isin(present.unique())]):
        raise unknown("rater", raters[absent[0]], cells["rater"].unique())
    return present.isin(wanted)


def _people(cells: pd.DataFrame, machines: Sequence[str], excluded: Sequence[str]) -> pd.DataFrame:
    """Leave out the cells of machines and of excluded raters."""
    if not machines and not excluded:
        return cells
    if (is_excluded := _is_by(cells, excluded)).any():
        raters = list_some(cells.loc[is_excluded, "rater"].unique(), 10)
        note(f"Left out, as asked: {count(is_excluded.sum(), 'rating')} by {raters}.")
    if (people := cells[~is_excluded & ~_is_by(cells, machines)]).empty:
        raise InputError("Every rater is excluded or a machine. Leave two people or more.")
    return people


def _rated_dimensions(rubric: Rubric, table: pd.DataFrame) -> Rubric:
    rated = set(table["dimension"].unique())
    if unrated := [x.name for x in rubric.dimensions if x.name not in rated]:
        warn(f"The rubric has dimensions with no ratings: {list_some(unrated, 10)}.")
    return replace(rubric, dimensions=tuple(x for x in rubric.dimensions if x.name in rated))


def _sum_up(ratings: Ratings, sheets: list[RatedSheet]) -> str:
    """Check that there is agreement to measure, and say what was read."""
    is_shared = ratings.table.duplicated(["item", "dimension"], keep=False)
    if not is_shared.any():
        raise InputError(
            f"No item has ratings from two raters. {' '.join(x.describe() for x in sheets)} The "
            f"raters are {list_some(ratings.raters)}. Give all raters' files, or name the columns, "
            "as in columns: {item: HEADER, rater: HEADER}."
        )
    if len(single := ratings.table.loc[~is_shared, "item"]):
        warn(
            f"{count(len(single), 'rating')} had no second rating of the same item and dimension "
            f"(see {row_list('item', single.unique())}). Such a rating shows no agreement, and "
            "becomes the gold value as it is."
        )
    if ratings.provenance:
        opening = "This is a demonstration on the sample. " if ratings.name == SAMPLE_NAME else ""
        warn(f"{opening}These ratings are marked as {ratings.provenance}.")
    return (
        f"Read {count(len(ratings.table), 'rating')} of {count(len(ratings.items), 'item')} on "
        f"{count(len(ratings.rubric.dimensions), 'dimension')}, by "
        f"{count(len(ratings.raters), 'rater')} ({list_some(ratings.raters, 8)})."
    )


def _beside_people(machines: pd.DataFrame, people: Ratings) -> pd.DataFrame:
    """Keep the machines' ratings of the items and dimensions that people rated."""
    is_person = rater_keys(machines["rater"]).isin(rater_keys(people.table["rater"]).unique())
    if len(both := machines.loc[is_person, "rater"].unique()):
        raise InputError(
            f"Both the ratings and the machines have the rater {list_some(both)}. If that is a "
            "model, give its name in machines, in place of a file. If not, rename the machine."
        )
    shared = machines.merge(people.table[["item", "dimension"]].drop_duplicates())
    if apart := sorted(set(machines["rater"].unique()) - set(shared["rater"].unique())):
        its_items = machines.loc[machines["rater"] == apart[0], "item"].unique()
        raise InputError(
            f"The machine {apart[0]} rated nothing that people did. It has the items "
            f"{list_some(its_items, 3)}, and they have {list_some(people.items['item'], 3)}. Give "
            "the items and dimensions the same names in both."
        )
    names = list_some(shared["rater"].unique(), 8)
    note(f"Kept apart from the people's: {count(len(shared), 'rating')} by machines ({names}).")
    if spare := len(machines) - len(shared):
        note(f"Left out, as no person rated the same: {count(spare, 'rating')} by machines.")
    return shared
