"""Excel and OpenDocument workbooks.

calamine builds each sheet as a full grid, with a copy of the text in every cell, and ends the
process if memory runs out. So a workbook is measured before calamine sees it.
"""

import contextlib
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import IO, Any, Literal
from xml.etree import ElementTree

import pandas as pd
import xlrd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from paws_utils._core.errors import list_some
from paws_utils._core.notes import note
from paws_utils._tables._cells import as_text, name_key
from paws_utils._tables._sheet import (
    LIMITS,
    Sheet,
    check_limit,
    check_shape,
    text_column,
    without_blanks,
)
from paws_utils._tables._table import Column

# The first and the last cell of a merged block, each as (row, column) from 0.
Block = tuple[tuple[int, int], tuple[int, int]]
# Filled cells that are alike: their sheet, top, left, height and width, and the bytes copied.
# A plain tuple, since there is one for nearly every cell.
Filled = tuple[str, int, int, int, int, int]

_REPEATED = "bytes of repeated text"
_BYTES_IN_A_CELL = 32
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_SPACES = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}c"
# A row or a cell, its address, its type, and the digits of its value. These are patterns because
# calamine reads sheets that an XML parser refuses.
_XLSX_TAG = re.compile(
    rb"""<(?:\w+:)?(?:(row)|c)\b(?:\s+(?:r=["']([A-Za-z]{0,9})(\d{1,12})|t=["'](\w+)|"""
    rb"""[^\s>]*[^\s>/])["']?)*+\s*(/?)>\s*(?:<(?:\w+:)?v>(\d{1,12})<|(</))?"""
)
# Spreadsheet programs write each cell with its address first, which allows a much quicker count.
_UNUSUAL_CELL = re.compile(rb'<c\b(?! r="[A-Z]{1,3}\d{1,7}"(?: s="\d+")?(?: t="\w+")? ?/?>)')
_PREFIXED_CELL = re.compile(rb":c\b")
_FILLED_COLUMN = re.compile(rb'<c r="([A-Z]+)[^>/]*+>(?!\s*</)')
_FILLED_ROW = re.compile(rb'<c r="[A-Z]+(\d+)[^>/]*+>(?!\s*</)')
_SHARED_STRING = re.compile(rb' t="s" ?>\s*<(?:\w+:)?v>(\d{1,12})<')
_XLSX_STRING = re.compile(rb"<(?:\w+:)?si\b")


def read_workbook(
    content: bytes, source: str, hidden: Sequence[str] | Literal["all"]
) -> list[Sheet]:
    """Read each worksheet, and the `hidden` ones only by name. A damaged file is a ValueError."""
    ods_blocks: dict[str, list[Block]] = defaultdict(list)
    try:
        is_zip = content.startswith(b"PK")
        _check_size(_zipped(content, source, ods_blocks) if is_zip else _xls(content), source)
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
        copied += len(covered) * len(columns) * (len(text.encode()) + _BYTES_IN_A_CELL)
        check_limit(source, copied, _REPEATED, "Unmerge the large merged cells.")
        for row in covered:
            for column in columns:
                row[column] = as_text(row[column]) or text


def _check_size(cells: Iterable[Filled], source: str) -> None:
    rows: dict[str, int] = defaultdict(int)
    columns: dict[str, set[int]] = defaultdict(set)
    bottoms: dict[str, int] = defaultdict(int)
    copied, most_copied, most_columns = 0, LIMITS[_REPEATED], LIMITS["columns"]
    for sheet, top, left, height, width, size in cells:
        if top >= bottoms[sheet]:
            rows[sheet], bottoms[sheet] = rows[sheet] + height, top + height
        if (copied := copied + size) > most_copied or left + width > most_columns:
            check_limit(source, left + width, "columns")
            check_limit(source, copied, _REPEATED, "Shorten or remove the cells that repeat.")
        if width > 1 or left not in columns[sheet]:
            columns[sheet].update(range(left, left + width))
    blank = 0
    for sheet, bottom in bottoms.items():
        right = max(columns[sheet]) + 1
        blank += bottom * right - rows[sheet] * len(columns[sheet])
        corner = Column(right - 1, "").letter + str(bottom)
        fix = f"A sheet reaches to {corner}: delete the rows and columns beyond the table."
        check_limit(source, blank, "cells in blank rows and columns", fix)
        check_shape(source, bottom, right)


def _zipped(content: bytes, source: str, blocks: dict[str, list[Block]]) -> Iterator[Filled]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise zipfile.BadZipFile("it is encrypted")
        unpacked = sum(member.file_size for member in archive.infolist())
        check_limit(source, unpacked, "bytes when unpacked")
        names = [name for name in archive.namelist() if name.endswith(".xml")]
        strings = b"".join(archive.read(name) for name in names if "sharedstr" in name.lower())
        lengths = list(map(len, _XLSX_STRING.split(strings)[1:]))
        for name in names:
            if name == "content.xml":
                yield from _ods(archive.open(name), blocks)
            elif re.search("(?i)worksheets|sheet[^/]*$", name):
                document = archive.read(name)
                is_usual = not (_PREFIXED_CELL.search(document) or _UNUSUAL_CELL.search(document))
                yield from (_usual_xlsx if is_usual else _xlsx)(name, document, lengths)


def _usual_xlsx(sheet: str, document: bytes, lengths: list[int]) -> Iterator[Filled]:
    """Stand in for all cells by one in each filled row and one in each filled column."""
    rows = sorted(int(digits) - 1 for digits in _distinct(_FILLED_ROW, document))
    columns = [_column_number(letters) - 1 for letters in _distinct(_FILLED_COLUMN, document)]
    if not rows:
        return
    strings = (int(match[1]) for match in _SHARED_STRING.finditer(document))
    size = sum(lengths[string] for string in strings if string < len(lengths))
    yield sheet, rows[0], columns[0], 1, 1, size
    yield from ((sheet, rows[0], column, 1, 1, 0) for column in columns)
    yield from ((sheet, row, columns[0], 1, 1, 0) for row in rows)


def _distinct(pattern: re.Pattern[bytes], document: bytes) -> set[bytes]:
    return {match[1] for match in pattern.finditer(document)}


def _xlsx(sheet: str, document: bytes, lengths: list[int]) -> Iterator[Filled]:
    row = column = 0
    for tag in _XLSX_TAG.finditer(document):
        is_row, letters, digits, kind, is_empty, value, is_closed = tag.groups()
        # An address may be left out, and then it is the next one.
        if digits:
            row = int(digits)
        elif is_row:
            row += 1
        if letters:
            column = _column_number(letters)
        elif is_row:
            column = 0
        else:
            column += 1
        if not (is_row or is_empty or is_closed):
            is_shared = kind == b"s" and value and int(value) < len(lengths)
            yield sheet, row - 1, column - 1, 1, 1, lengths[int(value)] if is_shared else 0


@lru_cache
def _column_number(letters: bytes) -> int:
    """Count from 1, in either letter case."""
    return sum(letter % 32 * 26**power for power, letter in enumerate(reversed(letters)))


def _xls(content: bytes) -> Iterator[Filled]:
    # Whatever xlrd trips over, calamine goes on to read the file or to name the fault.
    with contextlib.suppress(Exception):
        book = xlrd.open_workbook(file_contents=content, ragged_rows=True, logfile=io.StringIO())
        for sheet in book:
            for row in range(sheet.nrows):
                for column, value in enumerate(sheet.row_values(row)):
                    if value != "":
                        yield sheet.name, row, column, 1, 1, len(str(value).encode())


def _ods(document: IO[bytes], blocks: dict[str, list[Block]]) -> Iterator[Filled]:
    """Also find the merged cells, which calamine reports for Excel's formats only."""
    sheet, top = "", 0
    for event, row in ElementTree.iterparse(document, ("start", "end")):
        if (event, row.tag) == ("start", f"{_ODS}table"):
            sheet, top = row.get(f"{_ODS}name", ""), 0
        elif (event, row.tag) == ("end", f"{_ODS}table-row"):
            left, height = 0, _number(row, f"{_ODS}number-rows-repeated")
            for cell in row:
                down = _number(cell, f"{_ODS}number-rows-spanned") - 1
                across = _number(cell, f"{_ODS}number-columns-spanned") - 1
                if down or across:
                    blocks[sheet].append(((top, left), (top + down, left + across)))
                width = _number(cell, f"{_ODS}number-columns-repeated")
                if values := [text for key, text in cell.items() if "value" in key]:
                    size = len("".join([*values, *cell.itertext()]).encode()) + _BYTES_IN_A_CELL
                    spaces = sum(_number(part, _ODS_SPACES) - 1 for part in cell.iter())
                    copies = height * width
                    yield sheet, top, left, height, width, (copies - 1) * size + copies * spaces
                left += width
            top += height
            row.clear()


def _number(element: ElementTree.Element, attribute: str) -> int:
    digits = element.get(attribute, "")
    return max(int(digits[:18]), 1) if digits.isdecimal() else 1
