"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from paws_utils._core.errors import InputError, some
from paws_utils._tables._cells import as_text
from paws_utils._tables._sheet import Sheet, check_limit, check_shape, grid

# The first and the last cell of a merged block, each as (row, column) from 0.
Block = tuple[tuple[int, int], tuple[int, int]]

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(content: bytes, source: str, hidden: bool) -> list[Sheet]:
    """Read each worksheet, and the hidden ones only on request."""
    try:
        ods_blocks = _inspect_archive(content, source) if content.startswith(b"PK") else {}
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [
            entry.name
            for entry in book.sheets_metadata
            if hidden or entry.visible == SheetVisibleEnum.Visible
        ]
        unseen = [name for name in book.sheet_names if name not in names]
        notes = [f"Hidden sheets of {source} were not read: {some(unseen)}."] if unseen else []
        sheets = []
        for name in names:
            place = f"{source}, sheet {name!r}" if len(names) > 1 else source
            rows = _rows(book.get_sheet_by_name(name), ods_blocks.get(name, []), place)
            sheets.append(Sheet(grid(enumerate(rows, 1), place)[0], place, name, list(notes)))
    except (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError) as error:
        raise InputError(
            f"{source} is not a workbook that can be read ({error}). If it is an archive, unpack "
            "it. If it is damaged or has a password, save it again as plain xlsx or CSV."
        ) from None
    return sheets


def _rows(sheet: CalamineSheet, blocks: list[Block], source: str) -> list[list[str]]:
    last_row, last_column = sheet.end or (0, 0)
    check_shape(source, last_row + 1, last_column + 1)
    rows = [list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or blocks:
        for row in rows[top : bottom + 1]:
            for column in range(left, min(right + 1, len(row))):
                row[column] = row[column] or rows[top][left]
    return rows


def _inspect_archive(content: bytes, source: str) -> dict[str, list[Block]]:
    """Check the limits before anything is unpacked, and find the merged cells of an ods file."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise zipfile.BadZipFile("it is encrypted")
        check_limit(source, sum(member.file_size for member in members), "bytes when unpacked")
        for member in members:
            if member.filename.startswith("xl/worksheets/"):
                with archive.open(member) as stream:
                    _check_extent(stream.read(4096), source)
        document = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    return _ods_blocks(document) if b"-spanned=" in document else {}


def _check_extent(opening: bytes, source: str) -> None:
    # One stray cell far away makes a small file into a grid that fills the memory.
    if extent := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', opening):
        columns = sum(26**power * (code - 64) for power, code in enumerate(extent[1][::-1]))
        corner = (extent[1] + extent[2]).decode()
        fix = f"A sheet reaches to {corner}: delete the rows and columns beyond the table."
        check_limit(source, columns * int(extent[2]), "cells", fix)


def _ods_blocks(document: bytes) -> dict[str, list[Block]]:
    """Find the merged cells, which calamine reports for Excel's formats only."""
    blocks = defaultdict(list)
    name, top = "", 0
    for event, element in ElementTree.iterparse(io.BytesIO(document), ("start", "end")):
        if (event, element.tag) == ("start", f"{_ODS}table"):
            name, top = element.get(f"{_ODS}name", ""), 0
        elif (event, element.tag) == ("end", f"{_ODS}table-row"):
            left = 0
            for cell in element:
                height, width = _number(cell, "rows-spanned"), _number(cell, "columns-spanned")
                if height * width > 1:
                    blocks[name].append(((top, left), (top + height - 1, left + width - 1)))
                left += _number(cell, "columns-repeated")
            top += _number(element, "rows-repeated")
            element.clear()
    return blocks


def _number(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_ODS}number-{what}", 1))
