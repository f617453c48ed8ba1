"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any, Literal
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from paws_utils._core.errors import list_some
from paws_utils._core.notes import note
from paws_utils._tables._cells import as_text, name_key
from paws_utils._tables._sheet import Sheet, check_limit, check_shape, text_column, without_blanks
from paws_utils._tables._workbook_size import BYTES_IN_A_CELL, REPEATED, Block, measure_workbook


def read_workbook(
    content: bytes, source: str, hidden: Sequence[str] | Literal["all"]
) -> list[Sheet]:
    """Read each worksheet, and the `hidden` ones only by name. A damaged file is a ValueError."""
    try:
        ods_blocks = measure_workbook(content, source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        asked = set(map(name_key, book.sheet_names if hidden == "all" else hidden))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible or name_key(sheet.name) in asked
        ]
        if unread := [name for name in book.sheet_names if name not in names]:
            note(f"Hidden sheets of {source} were not read: {list_some(unread)}.")
        sheets = []
        for name in names:
            place = f"{source}, sheet {name!r}" if len(names) > 1 else source
            cells = _cells(book.get_sheet_by_name(name), ods_blocks[name], place)
            sheets.append(Sheet(cells, place, name))
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise ValueError(error) from error
    return sheets


def _cells(sheet: CalamineSheet, ods_blocks: list[Block], source: str) -> pd.DataFrame:
    last_row, last_column = sheet.end or (0, 0)
    check_shape(source, last_row + 1, last_column + 1)
    rows = sheet.to_python(skip_empty_area=False)
    _fill_merged(rows, sheet.merged_cell_ranges or ods_blocks, source)
    columns = {
        place: text_column(values)
        for place, values in enumerate(zip(*rows, strict=True))
        if values.count("") < len(values)
    }
    return without_blanks(pd.DataFrame(columns, pd.RangeIndex(1, len(rows) + 1)))


def _fill_merged(rows: list[list[Any]], blocks: list[Block], source: str) -> None:
    """Copy the text of each merged block to all the cells that it covers."""
    copied = 0
    for (top, left), (bottom, right) in blocks:
        covered = rows[top : bottom + 1]
        if not covered or left >= len(covered[0]):
            continue
        columns = range(left, min(right + 1, len(covered[0])))
        text = as_text(covered[0][left])
        copied += len(covered) * len(columns) * (len(text.encode()) + BYTES_IN_A_CELL)
        check_limit(source, copied, REPEATED, "Unmerge the large merged cells.")
        for row in covered:
            for column in columns:
                row[column] = as_text(row[column]) or text
