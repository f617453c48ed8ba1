"""The look of a workbook that people fill in. Users' text stays text in it."""

import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

GUIDE = "guide"
# XML cannot hold these characters, so a workbook shows them as spaces.
UNWRITABLE = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"
# A workbook would read _x0041_ as the escape for a letter.
_ESCAPE_START = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_USUAL_WIDTH, _GUIDE_WIDTH = 24, 110


def workbook_bytes(
    title: str,
    table: pd.DataFrame,
    widths: Mapping[str, int],
    answer: str,
    validation: Mapping[str, Any],
    guide: Iterable[str],
) -> bytes:
    """Make a workbook of the table, whose column `answer` is yellow, and a worksheet of `guide`."""
    # openpyxl is slow to import, and a run that changes no sheet does not need it.
    from openpyxl import Workbook
    from openpyxl.styles import Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet: Any = book.worksheets[0]
    sheet.title = title
    _fill(sheet, [list(table), *table.to_numpy(object)])
    yellow = PatternFill("solid", fgColor="FFF2CC")
    for name, (header, *cells) in zip(table.columns, sheet.columns, strict=True):
        header.font = Font(bold=True)
        sheet.column_dimensions[header.column_letter].width = widths.get(name, _USUAL_WIDTH)
        if name != answer:
            continue
        for cell in cells:
            cell.fill = yellow
        if cells and validation:
            check = DataValidation(**validation, allow_blank=True, showErrorMessage=True)
            check.add(f"{cells[0].coordinate}:{cells[-1].coordinate}")
            sheet.add_data_validation(check)
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = sheet.dimensions

    instructions = book.create_sheet(GUIDE)
    _fill(instructions, [[line] for line in guide])
    instructions.column_dimensions["A"].width = _GUIDE_WIDTH
    book.save(content := io.BytesIO())
    return content.getvalue()


def _fill(sheet: Any, rows: Iterable[Iterable[Any]]) -> None:
    from openpyxl.styles import Alignment

    wrapped = Alignment(wrap_text=True, vertical="top")
    for row, values in enumerate(rows, 1):
        for column, value in enumerate(values, 1):
            cell = sheet.cell(row, column)
            cell.alignment = wrapped
            if not isinstance(value, str):
                cell.value = None if pd.isna(value) else value
            elif value:
                cell.value = _ESCAPE_START.sub("_x005F_", re.sub(UNWRITABLE, " ", value))
                # Text, and still text after someone edits the cell, even if it starts with =.
                cell.data_type, cell.quotePrefix = "s", True
