"""Workbooks that people fill in, such as a queue of disputed ratings or of pairs to label."""

import io
import re
import string
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from paws_utils._core.errors import InputError, count, list_some
from paws_utils._core.files import write_file
from paws_utils._core.fingerprint import fingerprint, record_input
from paws_utils._core.notes import note
from paws_utils._tables._cells import name_key
from paws_utils._tables._columns import assign_roles
from paws_utils._tables._formats import Source, read_sheets, shown_source
from paws_utils._tables._header import find_header, to_table

# XML cannot hold these, so a workbook shows them as spaces.
_UNWRITABLE = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"


def write_form(
    path: Path,
    rows: pd.DataFrame,
    *,
    widths: Mapping[str, int],
    answer: str,
    check: Mapping[str, Any],
    guide: Iterable[str],
    earlier: str,
) -> list[str]:
    """Write a workbook with a yellow column `answer` and a `guide`, and say what it replaced.

    `check` has the arguments of openpyxl's DataValidation, if any. A file that is there is first
    copied to the subfolder `earlier`, so that nothing that people put in it is lost.
    """
    content, sentences = _workbook(path.stem, rows, widths, answer, check, guide), []
    if path.exists():
        copy = f"{earlier}/{path.stem}-{fingerprint(path)[:12]}.xlsx"
        write_file(path.parent / copy, path.read_bytes())
        sentences.append(f"It was brought up to date; the one before is {copy}.")
    write_file(path, content)
    # A study is to run this again when people change the form, not because this run did.
    form_copies(record_input(path))
    return sentences


def _workbook(
    title: str,
    rows: pd.DataFrame,
    widths: Mapping[str, int],
    answer: str,
    check: Mapping[str, Any],
    lines: Iterable[str],
) -> bytes:
    # openpyxl is slow to import, and only this needs it.
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet, guide = book.worksheets[0], book.create_sheet("guide")
    sheet.title = title
    wrapped = Alignment(wrap_text=True, vertical="top")
    for page, table in ((sheet, [list(rows), *rows.to_numpy()]), (guide, [[x] for x in lines])):
        for row, values in enumerate(table, 1):
            for column, value in enumerate(values, 1):
                cell = page.cell(row, column)
                cell.alignment = wrapped
                if not isinstance(value, str):
                    cell.value = None if pd.isna(value) else value
                elif value:
                    cell.value = _writable(value)
                    # Text, and still text after someone edits the cell, even if it starts with =.
                    cell.data_type, cell.quotePrefix = "s", True

    letter = dict(zip(rows, string.ascii_uppercase, strict=False))
    yellow = PatternFill("solid", fgColor="FFF2CC")
    for row in range(2, len(rows) + 2):
        sheet[f"{letter[answer]}{row}"].fill = yellow
    if len(rows) and check:
        validation = DataValidation(**check, allow_blank=True, showErrorMessage=True)
        validation.add(f"{letter[answer]}2:{letter[answer]}{len(rows) + 1}")
        sheet.add_data_validation(validation)
    for name, width in widths.items():
        sheet[f"{letter[name]}1"].font = Font(bold=True)
        sheet.column_dimensions[letter[name]].width = width
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = sheet.dimensions
    guide.column_dimensions["A"].width = 110
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _writable(text: str) -> str:
    """Keep a text within XML, and keep _x0041_ from being read as the escape for a letter."""
    return re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", re.sub(_UNWRITABLE, " ", text))


def as_kept(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Return what a workbook keeps of each text: it cuts a very long one short."""
    composed = texts.fillna("").str.normalize("NFC")
    return composed.str.replace(f"({_UNWRITABLE}|\\s)+", " ", regex=True).str.strip().str[:1000]


def form_copies(path: Path) -> list[Path]:
    """List the files beside a form that have its name in theirs, less the programs' lock files."""
    pattern = record_input(path.with_name(f"*{path.stem}*"))
    found = (copy for copy in path.parent.glob(pattern.name) if copy.is_file() and copy != path)
    return sorted(copy for copy in found if not copy.name.startswith((".", "~$")))


def read_form(
    path: Source, needed: Sequence[str], optional: Sequence[str], kind: str
) -> pd.DataFrame:
    """Read as text every sheet with the `needed` columns: people split a form among themselves.

    Each row also gets its `sheet` and its `place`, as messages name them.
    """
    names, parts = (*needed, *optional), []
    for sheet in read_sheets(path, hidden="all"):
        at, _ = find_header(sheet, lambda text: name_key(text) in map(name_key, names))
        if not set(needed) <= set(map(name_key, sheet.cells.iloc[at])):
            if sheet.name != "guide":
                note(f"{sheet.source} was not read, as it lacks one of {list_some(needed)}.")
            continue
        part = pd.DataFrame()
        if at + 1 < len(sheet.cells):
            table = to_table(sheet, at)
            found = assign_roles(table, {name: name for name in names})
            part = pd.DataFrame({name: table.frame[key].str.strip() for name, key in found.items()})
        part = part.reindex(columns=names, fill_value="")
        places = [f"{sheet.source}, {sheet.unit} {row}" for row in part.index]
        parts.append(part.assign(sheet=sheet.source, place=places).astype("str"))
    if not parts:
        raise InputError(
            f"{shown_source(path)} is not {kind}: it needs the columns {list_some(needed)}."
        )
    return pd.concat(parts)


def refuse_answers(faults: Sequence[str], noun: str) -> None:
    """Stop if any answers are faulty, and list them all."""
    if faults:
        head = f"Refused {count(len(faults), noun)}. No sheet or result was changed."
        raise InputError("\n- ".join([head, *faults]))
