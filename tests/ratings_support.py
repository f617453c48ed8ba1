"""Small ratings studies for the tests."""

import csv
import re

import numpy as np
import openpyxl
import pandas as pd

from paws_utils.ratings import Ratings, load_rubric, measure_agreement
from support import ROOT

FOLDER = ROOT / "tests" / "ratings" / "cases"
ONE = {"dimensions": {"meaning": {"min": 1, "max": 5}}}


def blanks(error):
    """Return the parameters that a question asks to fill in, as a notebook would read them."""
    lines = re.search(r"(?s)Fill in the names[^\n]*\n(.*?)\nIn a study", str(error))[1]
    exec(lines, {}, parameters := {})
    return parameters


def filled_in(error, columns=None, rubric=None):
    """Answer a question as a user would: fill in some of its blanks, and delete the others."""
    asked, columns = blanks(error), columns or {}
    assert ("rubric" in asked) == bool(rubric)
    is_blank = {role: value in (..., [...]) for role, value in asked["columns"].items()}
    assert all(is_blank[role] for role in columns)
    proven = {role: value for role, value in asked["columns"].items() if not is_blank[role]}
    return {"columns": proven | columns} | ({"rubric": rubric} if rubric else {})


def study(matrix, low=1, high=6, *, groups=None, **settings):
    """Make ratings of one dimension, x, from a row an item and a column a rater."""
    wide = pd.DataFrame(np.array(matrix, dtype=float))
    wide = wide.rename(index=str, columns=lambda place: f"R{place + 1}")
    table = wide.stack().dropna().rename_axis(["item", "rater"]).reset_index(name="value")
    items = pd.DataFrame({"item": wide.index})
    if groups is not None:
        items["group"] = list(map(str, groups))
    rubric = load_rubric({"dimensions": {"x": {"min": low, "max": high, **settings}}})
    return Ratings(table.assign(dimension="x"), items, rubric, "test")


def coefficients(ratings, **options):
    table = measure_agreement(ratings, resamples=2, **options).table
    return dict(zip(table["coefficient"], table["value"], strict=True))


def write_rows(path, rows, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def write_book(path, sheets, merges=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
        for cells in merges:
            sheet.merge_cells(cells)
    book.save(path)
    return path


def edit_queue(path, changes, *, column="decision", save_as=None):
    """Type into a queue as a person would. `changes` maps an item to the new cell."""
    book = openpyxl.load_workbook(path)
    header, *rows = book["queue"].rows
    place = [cell.value for cell in header].index(column)
    for row in rows:
        if row[0].value in changes:
            row[place].value = changes[row[0].value]
    book.save(save_as or path)
    return save_as or path


def read_queue(path):
    header, *rows = openpyxl.load_workbook(path)["queue"].values
    return pd.DataFrame(rows, columns=header, dtype=object).set_index("item")
